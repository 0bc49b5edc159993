"""Classification risks in closed form."""

__version__ = "0.1.0"
