"""Double integrals over regions whose boundary cannot be solved for. Nothing here is a proof.

Each slice is scanned for crossings in floats, which are then polished at full precision. The range of slices is
cut where their pattern changes, and integrated adaptively. A part of the region finer than the scan can be missed.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import sympy
from flint import acb, arb
from sympy import Expr, Lambda, Symbol, Tuple

from exactrisk.errors import ExactRiskError, Undecided
from exactrisk.exact.algebra import coefficients, parts_in
from exactrisk.exact.antiderivatives import Place, antiderivative
from exactrisk.exact.balls import ball, evaluator, hull, precision, rigorous_integral
from exactrisk.exact.floats import vectorised
from exactrisk.exact.named import Special
from exactrisk.exact.numbers import Number, expression, is_infinite, number
from exactrisk.exact.signs import between

_SCAN = 801
_SLICES = 161
_NODES = 24
_MOST_PANELS = 2000
_MOST_VALUES = 3_000_000
_ENTIRE = (sympy.exp, sympy.erf, sympy.sin, sympy.cos)

Crossing = tuple[arb, int]
"""A place on a slice, and the curve that passes there; -1 for an end of the slice."""


class PlaneIntegral(Special):
    """The integral of f over the part of a box in which each of some formulas is positive.

    The arguments are (x, y) -> (f, formulas...), the ends for x, and the ends for y.
    """

    proved = False

    def enclose(self, bits: int) -> arb:
        return _estimate(self, min(max(bits, 128), 320) * 3 // 5)


def plane_integral(f: Expr, tests: Sequence[Expr], box: dict[Symbol, tuple[Number, Number]]) -> Expr:
    twins = {x: Symbol(x.name) for x in box}
    body = Lambda(tuple(twins.values()), Tuple(f, *tests).xreplace(twins))
    return PlaneIntegral(body, *(Tuple(*map(expression, ends)) for ends in box.values()))


class _Range:
    """A feature as a function of u. An endless range is stretched by sinh, and ends where the integrand is nothing."""

    def __init__(self, ends: Sequence[Expr], centre: float, scale: float) -> None:
        self.endless = [is_infinite(end) for end in ends]
        finite = [float(ball(end)) for end in ends if not is_infinite(end)]
        inside = all(
            endless or side * (centre - finite[0]) > 0 for endless, side in zip(self.endless, (1, -1), strict=True)
        )
        self.centre, self.scale, self.ends = centre if inside else finite[0], scale, ends
        self.reach = [-3.0, 3.0]

    def at(self, u: Any) -> Any:
        stretched = np.sinh(u) if isinstance(u, np.ndarray) else u.sinh()
        return self.centre + self.scale * stretched if any(self.endless) else u

    def speed(self, u: Any) -> Any:
        return self.scale * (np.cosh(u) if isinstance(u, np.ndarray) else u.cosh()) if any(self.endless) else 1

    def limits(self, bits: int) -> list[arb]:
        ends = [ball(end, bits).mid() for end in self.ends]
        if not any(self.endless):
            return ends
        found = zip(ends, self.endless, self.reach, strict=True)
        return [
            arb(far) if endless else ((end - self.centre) / self.scale).asinh().mid() for end, endless, far in found
        ]

    def grid(self, count: int) -> np.ndarray:
        lo, hi = map(float, self.limits(64))
        return np.linspace(lo, hi, count)


def _bell(f: Expr, x: Symbol, y: Symbol) -> tuple[float, float]:
    """The centre and spread along x of a normal factor, or 0 and 1."""
    exponent = sympy.Add(*[factor.args[0] for factor in sympy.Mul.make_args(f) if isinstance(factor, sympy.exp)])
    if len(across := coefficients(exponent, y) or ()) == 3:
        exponent = across[0] - across[1] ** 2 / (4 * across[2])
    along = coefficients(exponent, x) or ()
    if len(along) != 3 or any(c.free_symbols for c in along) or not ball(along[2]) < 0:
        return 0.0, 1.0
    return float(ball(-along[1] / (2 * along[2]))), 3 * float(ball(-2 * along[2])) ** -0.5


def _widen(f: Callable[..., np.ndarray], xs: _Range, ys: _Range, bits: int) -> None:
    """Move the far ends out until the integrand along them is negligible."""
    for _ in range(400):
        u, v = xs.grid(101)[:, None], ys.grid(101)[None, :]
        sizes = np.nan_to_num(np.abs(f(xs.at(u), ys.at(v)) * xs.speed(u) * ys.speed(v) + 0 * u * v), posinf=0)
        edges = [(xs, 0, sizes[0]), (xs, 1, sizes[-1]), (ys, 0, sizes[:, 0]), (ys, 1, sizes[:, -1])]
        heavy = [(r, i) for r, i, edge in edges if r.endless[i] and edge.max() > sizes.max() * 2.0 ** -(bits + 10)]
        if not heavy:
            return
        for far, index in heavy:
            far.reach[index] *= 1.1
    raise Undecided("a double integral converges too slowly for its digits to be found.")


class _Curve:
    def __init__(self, h: Expr, x: Symbol, y: Symbol) -> None:
        self.rough = vectorised(h, (x, y))
        self.orders = [evaluator(h.diff(y, k), (x, y)) for k in range(3)]

    def _zero(self, order: int, x: arb, lo: arb, hi: arb, bits: int) -> arb | None:
        """Newton's method, kept between two points at which the derivative of that order has opposite signs."""
        f, slope = self.orders[order : order + 2]
        rising = f([x, hi]).mid() > 0
        if rising == (f([x, lo]).mid() > 0):
            return None
        at, small = ((lo + hi) / 2).mid(), (hi - lo) * arb(2) ** -(bits * 3 // 5)
        for _ in range(2 * bits):
            value = f([x, at]).mid()
            lo, hi = (lo, at) if (value > 0) == rising else (at, hi)
            step = (value / slope([x, at])).mid()
            if abs(step) < small:
                return (at - step).mid()
            at = (at - step if lo < at - step < hi else (lo + hi) / 2).mid()
        return at

    def zeros(self, x: arb, grid: np.ndarray, ends: Sequence[arb], bits: int) -> list[arb]:
        values = self.rough(float(x), grid) + 0 * grid
        size = np.abs(np.concatenate([[np.inf], values, [np.inf]]))
        # Floats only say where to look: at a change of sign, and where the formula dips close to zero.
        around = np.maximum(*(np.where(np.isinf(side), 0, side) for side in (size[:-2], size[2:])))
        dips = (size[1:-1] <= np.minimum(size[:-2], size[2:])) & (2 * size[1:-1] < around)
        found = []
        for i in np.flatnonzero((values[:-1] * np.sign(values[1:]) < 0) | dips[:-1] | dips[1:]).tolist():
            lo, hi = ends[0] if i == 0 else arb(grid[i]), ends[1] if i == len(grid) - 2 else arb(grid[i + 1])
            if (zero := self._zero(0, x, lo, hi, bits)) is not None:
                found.append(zero)
            elif (turn := self._zero(1, x, lo, hi, bits)) is not None:
                found += [z for a, b in ((lo, turn), (turn, hi)) if (z := self._zero(0, x, a, b, bits)) is not None]
        return found


def _inner(f: Expr, x: Symbol, y: Symbol, ends: Sequence[Expr], bits: int) -> Callable[[arb, arb, arb], arb]:
    """The integral of f along part of a slice."""
    try:
        primitive, rest = antiderivative(f, Place(y, between(*map(number, ends))))
    except ExactRiskError:
        primitive, rest = f, f
    parts = parts_in(primitive, y) + parts_in(primitive, x)
    singular = (
        p for p in parts if (p.is_Function and not isinstance(p, _ENTIRE)) or (p.is_Pow and not p.exp.is_positive)
    )
    if rest == 0 and not any(singular):
        whole = evaluator(primitive, (x, y))
        return lambda at, lo, hi: whole([at, hi]) - whole([at, lo])
    integrand, goal = evaluator(f, (x, y)), arb(2) ** -(bits + 8)
    calls = itertools.count()

    def over(at: arb, lo: arb, hi: arb) -> arb:
        if next(calls) > _MOST_VALUES:
            raise Undecided("a double integral is too irregular for so many digits to be found; ask for fewer.")

        def value(z: acb, _: bool) -> acb:
            next(calls)
            return acb(integrand([at, z]))

        return rigorous_integral(value, lo, hi, rel_tol=goal, abs_tol=goal).real

    return over


def _changes(pattern: Callable[[arb], object], lo: arb, hi: arb, bits: int) -> list[arb]:
    """The places at which the pattern of the slices changes. An error of e there costs the integral e^(3/2)."""
    places = [(lo + (hi - lo) * (k + arb(0.381966)) / _SLICES).mid() for k in range(_SLICES)]
    margin = (hi - lo) * arb(2) ** -30
    marked = [(at, pattern(at)) for at in [(lo + margin).mid(), *places, (hi - margin).mid()]]
    waiting = [pair for pair in pairwise(marked) if pair[0][1] != pair[1][1]]
    found: list[arb] = []
    while waiting and len(found) < _SLICES:
        left, right = waiting.pop()
        middle = ((left[0] + right[0]) / 2).mid()
        if right[0] - left[0] < (hi - lo) * arb(2) ** -(bits * 3 // 4):
            found.append(middle)
        else:
            centre = middle, pattern(middle)
            waiting += [pair for pair in ((left, centre), (centre, right)) if pair[0][1] != pair[1][1]]
    return sorted(found, key=lambda at: at.mid().fmpq())


@cache
def _rule(bits: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(_NODES, k, weight=True) for k in range(_NODES)]


def _adaptive(f: Callable[[arb], arb], places: Sequence[arb], bits: int) -> arb:
    """Gauss's rule on panels that are halved until they agree. A cubic map undoes the square roots at each place."""

    def panel(lo: arb, hi: arb, a: arb, b: arb) -> arb:
        nodes = (((a + b + (b - a) * node) / 2, weight) for node, weight in _rule(bits))
        terms = (weight * t * (1 - t) * f((lo + (hi - lo) * t * t * (3 - 2 * t)).mid()) for t, weight in nodes)
        return sum(terms) * 3 * (b - a) * (hi - lo)

    waiting = [(lo, hi, arb(0), arb(1), panel(lo, hi, arb(0), arb(1))) for lo, hi in pairwise(places)]
    tolerance = sum(abs(item[-1].mid()) for item in waiting) * arb(2) ** -bits
    result = arb(0)
    for count in range(_MOST_PANELS):
        if not waiting:
            break
        lo, hi, a, b, whole = waiting.pop(0)
        halves = [(lo, hi, *ends, panel(lo, hi, *ends)) for ends in pairwise([a, (a + b) / 2, b])]
        both = halves[0][-1] + halves[1][-1]
        if (
            abs((both - whole).mid()) > tolerance + both.rad() + whole.rad()
            and 2 * count + len(places) < _MOST_PANELS - 2
        ):
            waiting += halves
        else:
            result += both + hull(-1, 1) * (both - whole)
    return result + hull(-1, 1) * tolerance


@lru_cache(maxsize=1 << 10)
def _estimate(value: PlaneIntegral, bits: int) -> arb:
    body, *box = value.args
    x, y = (Symbol(twin.name, real=True) for twin in body.variables)
    f, *tests = body.expr.xreplace(dict(zip(body.variables, (x, y), strict=True)))
    xs, ys = _Range(box[0], *_bell(f, x, y)), _Range(box[1], *_bell(f, y, x))
    with precision(working := 2 * bits), np.errstate(all="ignore"):
        _widen(vectorised(f, (x, y)), xs, ys, bits)
        curves, over = [_Curve(h, x, y) for h in tests], _inner(f, x, y, box[1], bits)
        grid, ends = ys.at(ys.grid(_SCAN)), [ys.at(end).mid() for end in ys.limits(working)]

        def inside(u: arb) -> list[tuple[Crossing, Crossing]]:
            at = xs.at(u).mid()
            found = [(z, i) for i, curve in enumerate(curves) for z in curve.zeros(at, grid, ends, bits)]
            pairs = pairwise([(ends[0], -1), *sorted(found, key=lambda z: z[0].fmpq()), (ends[1], -1)])
            return [
                (a, b)
                for a, b in pairs
                if all(c.orders[0]([at, a[0] + (b[0] - a[0]) * 0.4142]).mid() > 0 for c in curves)
            ]

        def along(u: arb) -> arb:
            return sum((over(xs.at(u), a[0], b[0]) for a, b in inside(u)), arb(0)) * xs.speed(u)

        lo, hi = xs.limits(working)
        changes = _changes(lambda u: [(a[1], b[1]) for a, b in inside(u)], lo, hi, bits) if curves else []
        return _adaptive(along, [lo, *changes, hi], bits)
