"""Answers as they are typed or pasted from a book: chains of equalities, lists, labels, regions and rules."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

from flint import fmpq
from sympy import Basic, Expr, S, Symbol

from exactrisk import limits
from exactrisk.errors import InvalidProblem, suggest
from exactrisk.reading.arithmetic import bulk
from exactrisk.reading.formulas import read_condition
from exactrisk.reading.meaning import LOGICAL, bare
from exactrisk.reading.numerals import Numeral, python_number
from exactrisk.reading.objects import formula_of
from exactrisk.reading.scope import Scope
from exactrisk.reading.sets import Reader, both, compare
from exactrisk.reading.syntax import Node, parse
from exactrisk.regions.conditions import ALWAYS, Condition, Otherwise

Replace = Callable[[Numeral], Expr | None]
"""What to put in place of a decimal that may be rounded, or None to take it as it stands."""

_EQUALS = r"(?:&?(?<![<>!~])[:=]?=(?![<>])|[≈≃≅≐]|~=?|&?\\(?:approx|simeq|sim)(?![a-z]))"
_OPENERS = r"(?:[\s$]|\\[(\[]|\\(?:boxed|fbox)\{|\\displaystyle|\\begin\{(?:align|aligned|equation)\*?\})*+"
_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*+\}"
_ARGUMENT = r"(?:\\left|\\!)*+(?:\((?:[^()]|\([^()]*\))*+\)|\[(?:[^\[\]]|\[[^\[\]]*\])*+\])"
_SYMBOL = rf"(?:\\[A-Za-z]++(?:{_BRACED}| [A-Za-z])?+|[^\W\d][\w\u0302]*+(?: [^\W\d]\w*+){{0,3}}+)"
_NOTATION = rf"{_SYMBOL}(?:[_^](?:{_BRACED}|\\[A-Za-z]++|[\w*])|[*'∗⋆★])*+(?:{_ARGUMENT})?+"
_LABEL = re.compile(
    rf"({_OPENERS})((?:{_NOTATION})(?:\s*[-−]\s*{_NOTATION})?+|\|[^|=]*[A-Za-z][^|=]*\|)\s*+(?:{_EQUALS}|:(?= ))"
)
_ROUGHLY = re.compile(rf"({_OPENERS})(?:{_EQUALS}|(?:about|approximately|approx\.?|roughly|ca\.)\s)", re.IGNORECASE)
_CLOSING_MARK = re.compile(r"(?<![\\.{])[,;.](?=(?:[\s$]|\\[)\]])*$)")
_PLUS_MINUS = re.compile(r"±|\\pm(?![a-z])|\+/-")
_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|\\,|\\;|(?<!\{),|;|\\text\{\s*(?:and|or)\s*\}|\s(?:and|or)\s|\\q?quad")
_WRAPPED = re.compile(r"(?:\\left)?(?:\\?\{|[(\[])(.*?)(?:\\right)?(?:\\?\}|[)\]])", re.DOTALL)
_DRESSING = re.compile(r"\\(?:text[a-z]*|math[a-z]+|boxed)\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_RULE_WORDS = re.compile(r"(?i)\b(?:predict|choose|decide|assign|classify as|label|class)\s+(?=\S)")
_RULE_IFS = re.compile(r"(?i)\b(?:if and only if|iff|whenever|where|on|at)\b(?=[ \[({])|⟺|⇔|\\iff\b")
_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(("false", "no", "n", "f", "0"), False)


class _AnswerReader(Reader):
    def __init__(self, text: str, scope: Scope, replace: Replace | None = None) -> None:
        super().__init__(text, scope, answer=True)
        self.replace = replace

    def _term(self, node: Node) -> Expr:
        return self._manageable(super()._term(node))

    def _factors(self, node: Node) -> Expr:
        return self._manageable(super()._factors(node))

    def _power(self, node: Node) -> Expr:
        return self._manageable(super()._power(node))

    @staticmethod
    def _manageable(value: Expr) -> Expr:
        """A proof of equality multiplies everything out, inside FLINT, where no time limit can stop it."""
        limits.enforce(bulk(value)[0], limits.TERMS, "terms when multiplied out")
        return value

    def _number(self, node: Node) -> Expr:
        numeral = node.signs[0]
        replaced = self.replace(numeral) if self.replace and numeral.may_be_rounded and numeral.unit < 1 else None
        return super()._number(node) if replaced is None else replaced


@dataclass(frozen=True)
class Side:
    """One side of a chain `a = b ≈ c`. `decimal` is set if it is a lone decimal, which may be rounded."""

    text: str
    value: Expr
    decimal: Numeral | None = None
    roughly: bool = False
    """It follows a sign such as ≈."""
    source: tuple[str, Scope, Node] | None = field(default=None, repr=False, compare=False)

    def loosened(self) -> tuple[Expr, dict[Symbol, Numeral]]:
        """The formula with a symbol in place of each decimal that may be rounded, and those decimals."""
        decimals: dict[Symbol, Numeral] = {}

        def stand_in(decimal: Numeral) -> Expr:
            decimals[symbol := Symbol(f"_decimal{len(decimals)}", positive=True)] = decimal
            return symbol

        if self.source is None:
            return self.value, decimals
        text, scope, node = self.source
        return _AnswerReader(text, scope, stand_in).formula(node), decimals


def _blanked(text: str, start: int, end: int) -> str:
    """Spaces keep the positions that errors report."""
    return text[:start] + " " * (end - start) + text[end:]


@contextmanager
def _quoting(original: str, blanked: str) -> Iterator[None]:
    try:
        yield
    except InvalidProblem as error:
        error.message = error.message.replace(f'"{blanked}"', f'"{original}"')
        raise


def _without_names(text: str, is_name: Callable[[str], bool]) -> str:
    """Blank what only names the answer, as in "R(g) - R^* = ...", and the mark that ends a pasted sentence."""
    limits.enforce(len(text), limits.FORMULA_LENGTH, "characters in an answer")
    for _ in range(5):
        found = _LABEL.match(text)
        if not found or not is_name(found[2]):
            break
        text = _blanked(text, found.end(1), found.end())
    return _CLOSING_MARK.sub(" ", text)


def _has_no_value(text: str, scope: Scope) -> bool:
    """Whether text that looks like notation, such as R(g) or Φ(1), fails as a formula for want of a name."""
    if text in ("e", "E") and not scope.find(text):
        return True
    try:
        _AnswerReader(text, scope).formula(parse(text, scope))
    except InvalidProblem:
        return not re.match(r"\\[dt]?frac|\\sqrt|\\int|(?:\\?(?:sqrt|ln|log|exp|erfc?|Phi)|Φ|Q)\(", text)
    return False


def _as_text(value: Any) -> Any:
    """A Python float or Decimal as it was typed, so that it can count as a rounded decimal."""
    if getattr(value, "is_Float", False):
        value = float(value)
    if not isinstance(value, Decimal | Real) or isinstance(value, Rational):
        return value
    with suppress(InvalidProblem, ValueError):
        exact = python_number(value)
        if exact != python_number(Decimal(str(value))):
            return exact  # the float nearest a small fraction, such as 1/3
    return str(value)


def read_chain(value: Any, scope: Scope) -> tuple[Side, ...]:
    """The sides of `a = b ≈ c`. A single number or formula is a chain with one side."""
    value = _as_text(value)
    if not isinstance(value, str):
        return (Side(str(value), formula_of(value, scope, answer=True)),)
    text = _without_names(value, lambda name: _has_no_value(name, scope))
    if found := _ROUGHLY.match(text):
        text = _blanked(text, found.end(1), found.end())
    with _quoting(value, text):
        reader, tree = _AnswerReader(text, scope), parse(text, scope)
        nodes, signs = (tree.parts, ["=", *tree.signs]) if tree.kind == "chain" else ([tree], ["="])
        for node, sign in zip(nodes, signs, strict=True):
            if sign not in ("=", "≈"):
                raise reader.error(node, f"a value is needed, not a comparison with {sign}.")
        return tuple(
            Side(reader.source(node), reader.formula(node), _decimal(node), sign == "≈", (text, scope, node))
            for node, sign in zip(nodes, signs, strict=True)
        )


def _decimal(node: Node) -> Numeral | None:
    """The numeral that a node is, with its sign, percent sign or power of ten."""
    node = bare(node)
    if node.kind == "number":
        return node.signs[0]
    scale = None
    if node.kind == "signed":
        scale = fmpq(-1 if node.signs == ["-"] else 1)
    elif node.kind == "postfix" and node.signs == ["%"]:
        scale = fmpq(1, 100)
    elif node.kind == "term" and node.signs == ["*"] and node.parts[1].kind == "power":
        base, exponent = map(_decimal, node.parts[1].parts)
        if base and exponent and base.value == 10 and exponent.value.q == 1:
            scale = fmpq(10) ** int(exponent.value)
    inner = None if scale is None else _decimal(node.parts[0])
    if inner is None or scale is None or inner.unit is None:
        return None
    return inner._replace(value=inner.value * scale, unit=inner.unit * abs(scale))


def _undressed(text: str) -> str:
    """Without dollars, boxes, fonts, quotes and a closing full stop."""
    limits.enforce(len(text), limits.FORMULA_LENGTH, "characters in an answer")
    text = re.sub(r"(?<!\\)\$|\\[()\[\]]", "", text)
    for _ in range(3):
        text = _DRESSING.sub(r"\1", text)
    return re.sub(r"\\(?=[_%&#$])", "", text).strip().removesuffix(".").strip("\"'“”‘’ ")


def _parted(text: str, tight_commas: bool) -> list[str] | None:
    """The items of a list, or None if its brackets do not nest, as in "(a) + (b)" stripped of its ends."""
    items, depth, start = [], 0, 0
    for found in _SEPARATOR.finditer(text):
        mark = found[0]
        depth += (mark in "([{") - (mark in ")]}")
        decimal = mark == "," and re.fullmatch(r"\d,\d", text[max(found.start() - 1, 0) : found.end() + 1])
        if depth < 0:
            return None
        if depth == 0 and mark not in (")", "]", "}", "\\,", "\\;") and (tight_commas or not decimal):
            items.append(text[start : found.start()])
            start = found.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip(" \\")]


def read_list(value: Any, length: int) -> list[Any]:
    """The items of "1/3, 2/3", "{±2/3}" or "x = 1 and x = 2", still as text.

    A comma between digits parts items only if that gives the `length` that was asked for.
    """
    if not isinstance(value, str):
        listed = isinstance(value, Sequence | set | frozenset) or getattr(value, "is_FiniteSet", False)
        return list(value) if listed or getattr(value, "ndim", 0) else [] if value is S.EmptySet else [value]
    text = re.sub(r"^\s*\w+\s*(?:∈|\\in\b|\bin\b)", "", _without_names(value, lambda _: True))
    text = re.sub(r"(?<!\\)\$|\\[()\[\]]", "", text).strip()
    text = boxed[1].strip() if (boxed := re.fullmatch(r"\\boxed\{(.*)\}", text)) else text
    if not text:
        raise InvalidProblem("nothing is written.")
    if re.fullmatch(r"(?i)∅|Ø|\\emptyset|\\varnothing|none|empty|nothing|no boundary", _undressed(text)):
        return []
    if (wrapped := _WRAPPED.fullmatch(text)) and _parted(wrapped[1], False) is not None:
        text = wrapped[1]
    items = _parted(text, tight_commas=True)
    if items is None or (len(items) != length and "." not in text) or ";" in text:
        items = _parted(text, tight_commas=False)
    both_signs = []
    for item in [text] if items is None else items:
        if len(_PLUS_MINUS.findall(item)) > 1 and not re.search(_EQUALS, item):
            raise InvalidProblem("with more than one ±, the signs are ambiguous. Write each value out.")
        both_signs += [_PLUS_MINUS.sub(sign, item) for sign in "-+"] if _PLUS_MINUS.search(item) else [item]
    return both_signs


def read_truth(value: Any) -> bool:
    word = _undressed(str(value)).lower()
    if word not in _TRUTH:
        raise InvalidProblem("the answer should be yes or no.")
    return _TRUTH[word]


def read_label(value: Any, labels: Sequence[str]) -> str:
    """One of `labels` if the answer names it, as in "1", "class 1" or "Y = 1". Otherwise the word as typed."""
    typed = _undressed(str(value))
    if not typed:
        raise InvalidProblem("nothing is written.")
    short = _undressed(_RULE_WORDS.sub("", _without_names(typed, lambda _: True)))
    for word in (str(value).strip(), typed, short, re.sub(r"[.,]0+$", "", short)):
        matches = [label for label in labels if label.casefold() == word.casefold()]
        if word in labels or len(matches) == 1:
            return word if word in labels else matches[0]
    return short


def read_region(value: Any, scope: Scope, replace: Replace | None = None) -> Condition:
    """A region, perhaps after a name for it, as in "D = [0.4, 0.5)"."""
    if not isinstance(value, str) or value.strip() in scope.category_names:
        return read_condition(value, scope)
    text = _without_names(value, lambda name: _names_a_region(name, scope))
    with _quoting(value, text):
        return _AnswerReader(text, scope, replace).condition(parse(text, scope, lists=True))


def _names_a_region(name: str, scope: Scope) -> bool:
    return not scope.find(name) and name not in scope.category_names and _has_no_value(name, scope)


def read_rule(
    value: Any, scope: Scope, labels: Sequence[str], replace: Replace | None = None
) -> list[tuple[str | None, Condition]]:
    """Rows of a label and where it is predicted, of which the first that applies wins.

    The label is None for a bare region, such as "x > 1/2", which says where class 1 is predicted.
    """
    if isinstance(value, Mapping):
        return [(_known(label, labels), read_region(region, scope, replace)) for label, region in value.items()]
    if isinstance(value, Basic) and value.is_Piecewise:
        return [(_known(label, labels), read_condition(when, scope)) for label, when in value.args]
    if not isinstance(value, str) or value.strip() in scope.category_names:
        return [(None, read_condition(value, scope))]
    text = _without_names(value, lambda name: name not in labels and _names_a_region(name, scope))
    if not any(_RULE_IFS.search(name) or _RULE_WORDS.search(name) for name in (*scope.category_names, *labels)):
        text = re.sub(r"(?<=[,;] )and\b", "   ", _RULE_WORDS.sub(lambda found: " " * len(found[0]), text))
        text = _RULE_IFS.sub(lambda found: "if".ljust(len(found[0])), text)
    if constant := re.fullmatch(r"(?i)\s*(?:always\s+(.+?)|(.+?)\s+(?:always|everywhere|for all \w+))\s*", text):
        return [(_known(constant[1] or constant[2], labels), ALWAYS)]
    if text != value and text.strip(" $") in labels:
        return [(text.strip(" $"), ALWAYS)]
    # Labels are read whole, like categories, whatever characters they hold.
    wording = Scope(scope.features, scope.parameters, {**scope.categories, Symbol("_label"): tuple(labels)})
    with _quoting(value, text):
        return _rows(_AnswerReader(text, scope, replace), parse(text, wording, lists=True), labels)


def _rows(reader: Reader, tree: Node, labels: Sequence[str]) -> list[tuple[str | None, Condition]]:
    listing = tree.parts[0] if tree.brackets in ("{}", "casescases") and tree.parts else tree
    items = listing.items if listing.kind == "items" else [listing]
    first = items[0]
    set_builder = first.kind == "case" and tree.brackets == "{}" and first.signs == [":"]
    if first.kind != "case" or (set_builder and read_label(reader.source(first.parts[0]), labels) not in labels):
        is_indicator = tree.kind in ("call", "head", "factors") and any(
            n.kind in LOGICAL or n.kind == "head" for n in tree.walk()
        )
        return [(None, _indicated(reader, tree) if is_indicator else reader.condition(tree))]
    rows: list[tuple[str | None, Condition]] = []
    for item in items:
        if item.kind == "case" and len(item.parts) == 2:
            named = item.parts[0].parts[-1] if item.parts[0].signs == ["="] else item.parts[0]
            rows.append((_known(named.name or reader.source(named), labels), reader.condition(item.parts[1])))
        elif bare(item).kind in LOGICAL:
            rows[-1] = rows[-1][0], both([rows[-1][1], reader.condition(item)])
        elif item is items[-1] and rows:
            rows.append((_known(item.name or reader.source(item), labels), Otherwise()))
        else:
            raise reader.error(item, 'write each case as a label and its region, as in "1 if x > 0".')
    return rows


def _indicated(reader: Reader, tree: Node) -> Condition:
    """Where a formula such as 1{x > 0} is 1."""
    if tree.kind == "factors" and len(tree.parts) == 2 and reader.source(tree.parts[0]) == "1":
        return reader.condition(tree.parts[1])
    return compare(reader.formula(tree), ">", S.Zero)


def _known(value: Any, labels: Sequence[str]) -> str:
    label = read_label(value, labels)
    if label not in labels:
        raise InvalidProblem(f"{label} is not a label. {suggest(label, labels)}")
    return label
