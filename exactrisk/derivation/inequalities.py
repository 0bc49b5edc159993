"""The steps by which a person solves `left ≥ right` on one smooth piece. The solution itself is the engine's."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import pairwise

import sympy
from flint import fmpq
from sympy import Add, Expr, Mul, S, Symbol

from exactrisk.derivation.formulas import Inequality
from exactrisk.derivation.working import SHORT, exact, is_short
from exactrisk.errors import ExactRiskError
from exactrisk.exact.algebra import expanded, is_polynomial, rational_polynomial, terms
from exactrisk.exact.charts import Chart
from exactrisk.exact.evaluation import logarithm
from exactrisk.exact.fields import factored, fraction
from exactrisk.exact.numbers import Number, expression, number
from exactrisk.exact.signs import sign
from exactrisk.exact.zeros import sign_chart
from exactrisk.regions.intervals import FIRST, LAST, Intervals, span

Sider = Callable[[Expr], int]


def steps(left: Expr, right: Expr, x: Symbol, lo: Number, hi: Number) -> list[Inequality]:
    """Simpler inequalities that hold at the same points of (lo, hi) as `left ≥ right`. There may be none."""

    def side(factor: Expr) -> int:
        """The sign that a factor keeps on the whole piece, or 0."""
        chart = sign_chart(factor, x, lo, hi)
        return 0 if chart.zeros else chart.signs[0]

    try:
        found = list(_by_logarithms(left, right, x, side)) or list(_by_clearing(left - right, x, side))
    except ExactRiskError:  # a step that cannot be justified is left out
        return []
    return [step for step in found if is_short(step.left - step.right, 2 * SHORT)]  # type: ignore[operator]


def _facing(left: Expr, side: int, right: Expr) -> Inequality:
    return Inequality(left, ">=" if side > 0 else "<=", right)


def _by_logarithms(left: Expr, right: Expr, x: Symbol, side: Sider) -> Iterator[Inequality]:
    """For exponential families: divide, then take logarithms."""
    if left == 0 or right == 0 or len(quotient := terms(left / right, x)) != 1:
        return
    ((kernel, constant),) = quotient.items()
    powers = [(S.Exp1, f.args[0]) if isinstance(f, sympy.exp) else f.as_base_exp() for f in Mul.make_args(kernel)]
    if not any(x in exponent.free_symbols for _, exponent in powers) or sign(constant) <= 0:
        return
    if not all(side(base) > 0 if x in base.free_symbols else sign(base) > 0 for base, _ in powers):
        return
    if not all(side(factor) > 0 for factor in Mul.make_args(right) if factor.is_Add or factor.as_base_exp()[0] == x):
        return
    if all(base is not S.Exp1 and x not in base.free_symbols and exponent == x for base, exponent in powers):
        kernel = sympy.Pow(Mul(*(base for base, _ in powers)), x, evaluate=False)
    bound = exact(1 / constant)
    yield Inequality(kernel, ">=", bound)
    logs = Add(*(power * (sympy.log(base) if x in base.free_symbols else logarithm(base)) for base, power in powers))
    logs, level = expanded(logs), exact(logarithm(bound))
    if len(linear := terms(logs, x)) == 1 and x in linear:
        yield Inequality(exact(linear[x]) * x, ">=", level)
        return
    yield Inequality(logs, ">=", level)
    if is_polynomial(logs, x):
        yield from _normalised(logs - level, 1, x)


def _by_clearing(h: Expr, x: Symbol, side: Sider) -> Iterator[Inequality]:
    """Clear denominators of one sign, and bring everything to one side."""
    top, bottom = fraction(h)
    if x in top.free_symbols and (facing := side(bottom) if x in bottom.free_symbols else sign(bottom)):
        yield from _normalised(top, facing, x)


def _normalised(h: Expr, facing: int, x: Symbol) -> Iterator[Inequality]:
    """`facing * h ≥ 0`, with whole coefficients and a positive leading one; a lone term is set against a constant."""
    found = terms(h, x)
    constant = found.pop(S.One, S.Zero)
    if not found:
        return
    if len(found) == 1:
        ((kernel, coefficient),) = found.items()
        if kernel != x:
            yield _facing(kernel, facing * sign(coefficient), exact(-constant / coefficient))
        return
    lead = found[max(found, key=lambda kernel: kernel.exp if kernel.is_Pow and kernel.exp.is_Integer else 0)]
    shares = [number(term.as_coeff_Mul(rational=True)[0]) for term in Add.make_args(expanded(h))]
    scale = sign(lead) / expression(reduce(fmpq.gcd, shares))
    whole = expanded(scale * h)
    yield _facing(whole, facing * sign(lead), S.Zero)
    if rational_polynomial(whole, x) is not None and not (product := factored(whole)).is_Add:
        yield _facing(product, facing * sign(lead), S.Zero)


def solution(chart: Chart, strict: bool) -> Intervals:
    """Where the charted function is positive, or not negative, with the outer pieces left unbounded."""
    edges = [FIRST[0], *chart.zeros, LAST[0]]
    pieces = zip(pairwise(edges), chart.signs, strict=True)
    spans = [span(a, b, (False, False)) for (a, b), side in pieces if side > 0 or (side == 0 and not strict)]
    return Intervals.of([*spans, *(span(zero, zero) for zero in chart.zeros if not strict)])
