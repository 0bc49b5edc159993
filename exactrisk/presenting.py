"""How a problem and a solution show themselves."""


class Presentable:
    """The written forms of a `Solution`, which has `problem` and `outcome`."""


class Posed:
    """The written forms of a `Problem`, which has `statement`."""
