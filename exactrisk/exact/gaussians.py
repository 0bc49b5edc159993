"""Probabilities of standard normal vectors: intervals, polygons by Owen's T, and orthants in three dimensions."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations, permutations

import sympy
from flint import acb, arb
from sympy import Expr, S, asin, pi

from exactrisk.exact.algebra import expanded
from exactrisk.exact.balls import ball, precision
from exactrisk.exact.evaluation import error_function, radical
from exactrisk.exact.fields import cancelled
from exactrisk.exact.named import Special
from exactrisk.exact.numbers import ONE, ZERO, Number, expression, is_infinite, minus, number, times, total
from exactrisk.exact.signs import compare, is_symbolic, sign


def root(value: Number) -> Expr:
    return radical(expression(value), S.Half)


def quotient(top: Number, bottom: Number) -> Expr:
    value = expression(top) / expression(bottom)
    return cancelled(value) if is_symbolic(value) else expanded(value)


def phi(z: Number) -> Number:
    """The standard normal distribution function."""
    return normal_between(-S.Infinity, z, ZERO, ONE)


@lru_cache(maxsize=1 << 14)
def _half_erf(z: Expr) -> Number:
    return number(error_function(z) / 2)


def normal_between(lo: Number, hi: Number, mean: Number, variance: Number) -> Number:
    """The probability of an interval under a normal law."""
    scale = root(2 * variance)
    low, high = (
        number(S.Half * sign(end)) if is_infinite(end) else _half_erf(quotient(minus(end, mean), scale))
        for end in (lo, hi)
    )
    return minus(high, low)


def _quadrature(integrand: Callable[[acb, bool], acb], end: arb, bits: int) -> arb:
    goal = arb(2) ** -bits
    return acb.integral(integrand, 0, end, rel_tol=goal, abs_tol=goal).real


class OwenT(Special):
    """T(h, a), the integral of exp(-h^2 (1 + t^2)/2) / (2 pi (1 + t^2)) over t from 0 to a."""

    is_positive = True

    def enclose(self, bits: int) -> arb:
        h, a = (ball(argument, bits + 20) for argument in self.args)
        with precision(bits + 20):
            rate = -h * h / 2
            found = _quadrature(lambda t, _: (rate * t * t).exp() / (1 + t * t), a, bits)
            return found * rate.exp() / (2 * arb.pi())


def owen_t(h: Expr, a: Number) -> Number:
    """T(h, a) for h > 0, reduced to 0 < a < 1 so that equal values look alike."""
    if (side := sign(a)) <= 0:
        return -owen_t(h, -a) if side else ZERO
    half, tail = number(S.Half), phi(-h)
    if is_infinite(a):
        return times(half, tail)
    if (side := compare(a, ONE)) <= 0:
        return OwenT(h, expression(a)) if side else times(half, times(tail, minus(ONE, tail)))
    far = expanded(h * expression(a))
    both = minus(times(half, total([tail, phi(-far)])), times(tail, phi(-far)))
    return minus(both, OwenT(far, quotient(ONE, a)))


HalfPlane = tuple[tuple[Expr, Expr], Expr]
"""(a, c) stands for a . z < c."""


def polygon_probability(sides: Sequence[HalfPlane], cov: Sequence[Sequence[Expr]]) -> Number:
    """The probability of a convex polygon, bounded or not, under a centred normal law in the plane.

    Seen from the mean, each edge hides a wedge whose probability is a difference of two values of Owen's T.
    """

    def inner(a: Sequence[Expr], b: Sequence[Expr]) -> Expr:
        return expanded(sum(a[i] * cov[i][j] * b[j] for i in (0, 1) for j in (0, 1)))

    spread = root(expanded(cov[0][0] * cov[1][1] - cov[0][1] ** 2))
    parts: list[Number] = []
    touching = []
    for i, (a, c) in enumerate(sides):
        variance = inner(a, a)
        ends: list[Number] = [-S.Infinity, S.Infinity]
        for j, (b, d) in enumerate(sides):
            cross, room = expanded(a[0] * b[1] - a[1] * b[0]), expanded(d - quotient(inner(a, b) * c, variance))
            if not (side := sign(cross)):
                # Of sides that coincide, the first counts.
                if sign(room) < 0 or (sign(room) == 0 and (j < i or sign(inner(a, b)) < 0)):
                    ends = [ZERO, ZERO]
            elif compare(end := quotient(room, cross), ends[side > 0]) == -side:
                ends[side > 0] = end
        if compare(*ends) >= 0:
            continue
        if side := sign(c):
            h = quotient(side * c, root(variance))
            low, high = (e if is_infinite(e) else quotient(expression(e) * variance, side * c * spread) for e in ends)
            parts.append(times(number(side), minus(owen_t(h, low), owen_t(h, high))))
        elif sign(ends[0]) <= 0 <= sign(ends[1]):
            touching.append(a)
    if len(touching) == 2:
        a, b = touching
        parts.append(S.One / 4 + asin(quotient(inner(a, b), root(expanded(inner(a, a) * inner(b, b))))) / (2 * pi))
    else:
        parts.append(number(S.Half) if touching else ONE if all(sign(c) > 0 for _, c in sides) else ZERO)
    return total(map(number, parts))


class Trivariate(Special):
    """P(Z1 < h1, Z2 < h2, Z3 < h3) for standard normals with correlations r12, r13 and r23."""

    is_positive = True

    def enclose(self, bits: int) -> arb:
        h, r = ([ball(argument, bits + 30) for argument in half] for half in (self.args[:3], self.args[3:]))

        def cdf(z: acb) -> acb:
            return (-z / arb(2).sqrt()).erfc() / 2

        def slope(t: acb, _: bool) -> acb:
            """Plackett's identity: the derivative as every correlation grows from zero in proportion."""
            whole = acb(0)
            for i, j in combinations(range(3), 2):
                k = 3 - i - j
                ij, ik, jk = t * r[i + j - 1], t * r[i + k - 1], t * r[j + k - 1]
                rest = 1 - ij * ij
                volume = rest - ik * ik - jk * jk + 2 * ij * ik * jk
                u = h[k] * rest - h[i] * (ik - ij * jk) - h[j] * (jk - ij * ik)
                width = rest.sqrt(analytic=True)
                density = ((2 * ij * h[i] * h[j] - h[i] * h[i] - h[j] * h[j]) / (2 * rest)).exp() / width
                whole += r[i + j - 1] * density * cdf(u / (width * volume.sqrt(analytic=True)))
            return whole

        with precision(bits + 30):
            apart = (cdf(acb(h[0])) * cdf(acb(h[1])) * cdf(acb(h[2]))).real
            return apart + _quadrature(slope, arb(1), bits + 10) / (2 * arb.pi())


def orthant(levels: Sequence[Number], correlations: Sequence[Sequence[Expr]]) -> Number:
    """P(Z < levels) for at most three standard normals with a regular correlation matrix."""
    if any(is_infinite(h) and sign(h) < 0 for h in levels):
        return ZERO
    kept = [i for i, h in enumerate(levels) if not is_infinite(h)]
    h, r = [expression(levels[i]) for i in kept], [[correlations[i][j] for j in kept] for i in kept]
    if len(h) < 3:
        axes = (S.One, S.Zero), (S.Zero, S.One)
        return polygon_probability(list(zip(axes, h, strict=True)), r) if len(h) == 2 else phi(h[0]) if h else ONE
    if not any(map(sign, h)):
        return S.One / 8 + expanded(sum(asin(r[i][j]) for i, j in combinations(range(3), 2)) / (4 * pi))
    for i in range(3):
        if sign(h[i]) > 0:
            # Lower tails only, so that cells which mirror each other are written alike.
            flipped = [[-r[j][k] if (j == i) != (k == i) else r[j][k] for k in range(3)] for j in range(3)]
            whole = orthant([*h[:i], S.Infinity, *h[i + 1 :]], r)
            return minus(whole, orthant([*h[:i], -h[i], *h[i + 1 :]], flipped))
    spellings = ((h[i], h[j], h[k], r[i][j], r[i][k], r[j][k]) for i, j, k in permutations(range(3)))
    return Trivariate(*min(spellings, key=sympy.default_sort_key))
