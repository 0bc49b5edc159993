"""Short names for roots and long numbers, each introduced once, where it first appears."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import sympy
from flint import fmpq, fmpz_poly
from sympy import Basic, Expr, Symbol

from exactrisk.derivation.formulas import Digits, Formula, Held, Math, tex
from exactrisk.derivation.steps import Block, Display, Items, Paragraph, Table, Words, say
from exactrisk.exact.balls import precision, real_roots, to_rational
from exactrisk.exact.digits import decimal
from exactrisk.exact.named import Root
from exactrisk.exact.numbers import expression
from exactrisk.exact.signs import simplest_between

NAMED = (Held, Root, sympy.CRootOf)


def length(value: Basic) -> int:
    """Roughly how many signs it takes to write a value, once its roots have names."""
    if value.is_Rational:
        return 1 + (value.q != 1) + (value.p.bit_length() + value.q.bit_length()) // 6
    if isinstance(value, sympy.erf | sympy.erfc):
        return max(3, length(value.args[0]) - 4)  # Φ absorbs a square root of 2
    if isinstance(value, sympy.LambertW):
        return 8 + length(value.args[0])  # its name r_1 is much the easier to read
    return 1 if isinstance(value, NAMED) else 1 + sum(map(length, value.args))


def _roots(item: Any) -> Iterator[Expr]:
    """What needs a name in a block, from left to right."""
    if isinstance(item, Root | Held):
        yield from _roots(item.args)
    if isinstance(item, NAMED):
        yield item
    elif isinstance(item, Basic | tuple):
        for part in item if isinstance(item, tuple) else item.args:
            yield from _roots(part)
    elif isinstance(item, Formula):
        for place, argument in enumerate(item.arguments, 1):
            yield from _roots(argument) if f"#{place}" in item.template else ()
    elif dataclasses.is_dataclass(item):
        for field in dataclasses.fields(item):
            yield from _roots(getattr(item, field.name))


def _isolated(root: Expr) -> tuple[Expr, Expr]:
    """Simple fractions between which a polynomial has no other root."""
    with precision(128):
        balls = real_roots(fmpz_poly([int(c) for c in reversed(root.poly.all_coeffs())]))
        lows, highs = ([to_rational(end(ball)) for ball in balls] for end in (lambda b: b.lower(), lambda b: b.upper()))
    index, step = root.index, fmpq(1)
    below = max([lows[index] - step, *highs[:index]])
    above = min([highs[index] + step, *lows[index + 1 :]])
    return expression(simplest_between(below, lows[index])), expression(simplest_between(highs[index], above))


def _definition(root: Expr, name: Math, digits: int, letter: Symbol) -> Words:
    about = () if root.free_symbols else (Digits(decimal(root.args[0] if isinstance(root, Held) else root, digits)),)
    if isinstance(root, Held):
        return say(r"$#1 = #2 \approx #3$" if about else "$#1 = #2$", name, root.args[0], *about)
    if isinstance(root, Root):
        h, _, lo, hi = root.args
    else:
        h, (lo, hi) = root.expr.xreplace({root.poly.gen: letter}), _isolated(root)
    subject = say(r"$#1 \approx #2$", name, *about) if about else (name,)
    return say("#1 is the only solution of $#2 = 0$ between #3 and #4", subject, h, lo, hi)


def ends_a_sentence(block: Block) -> bool:
    if isinstance(block, Paragraph):
        return isinstance(block.words[-1], str) and block.words[-1].endswith(".")
    return block.stop == "." if isinstance(block, Display) else isinstance(block, Table | Items)


class Names:
    """Names r_1, r_2, ... for one document. `taken` are the problem's own symbols, the feature first."""

    def __init__(self, digits: int, taken: Iterable[Symbol] = ()) -> None:
        symbols = list(taken)
        stems = {symbol.name.rstrip("_0123456789") for symbol in symbols}
        self.stem = next((stem for stem in ("r", "s", "w", r"\rho") if stem not in stems), r"\zeta")
        self.letter = symbols[0] if symbols else Symbol("x")
        self.digits = digits
        self.given: dict[Expr, Math] = {}

    def introduce(self, blocks: Iterable[Block]) -> tuple[Block, ...]:
        """The blocks, with each new name explained after the sentence in which it first stands."""
        result: list[Block] = []
        waiting: list[Words] = []
        for block in blocks:
            result.append(block)
            for root in _roots(block) if isinstance(block, Paragraph | Display | Table | Items) else ():
                if root not in self.given:
                    self.given[root] = name = tex(self.stem + "_{#1}", len(self.given) + 1)
                    waiting.append(_definition(root, name, self.digits, self.letter))
            if waiting and ends_a_sentence(block):
                result += _explained(waiting)
                waiting = []
        return (*result, *_explained(waiting))

    @property
    def names(self) -> tuple[tuple[Expr, Math], ...]:
        """For the document's `Style`, once every block has been through `introduce`."""
        return tuple(self.given.items())


def _explained(definitions: list[Words]) -> list[Block]:
    if len(definitions) > 2:
        return [Paragraph(say("Here:")), Items(tuple((*words, ".") for words in definitions))]
    return [Paragraph(say("Here #1, and #2." if definitions[1:] else "Here #1.", *definitions))] if definitions else []
