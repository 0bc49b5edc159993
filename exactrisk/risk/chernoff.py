"""Chernoff's bound: the least value over 0 <= s <= 1 of the integral of g_0^s g_1^(1-s), which is convex in s."""

from collections.abc import Sequence
from functools import cache

import sympy
from flint import fmpq
from sympy import Dummy, Expr, S, Symbol, exp, log

from exactrisk.errors import Unsupported
from exactrisk.exact.algebra import expanded, parts_in, size, symbols_of
from exactrisk.exact.evaluation import logarithm, value_at
from exactrisk.exact.fields import cancelled
from exactrisk.exact.named import is_closed
from exactrisk.exact.nested import fresh, monotone_root
from exactrisk.exact.numbers import ONE, ZERO, Number, expression
from exactrisk.exact.signs import sign
from exactrisk.exact.sweeps import sweep
from exactrisk.exact.tails import Divergent, limit
from exactrisk.laws import pointwise
from exactrisk.laws.arcs import HALF
from exactrisk.laws.line import Line
from exactrisk.laws.measures import Measures
from exactrisk.risk.analysis import Analysis
from exactrisk.risk.answers import Answer, two_classes
from exactrisk.risk.functionals import Function

EXPONENT = Dummy("s", real=True)
_USABLE = (exp, log, sympy.erf, sympy.gamma)


def _blend(s: Expr, negative: int, slope: bool = False) -> Function:
    """g_0^s g_1^(1-s), or its derivative in s. It is zero where either class is absent, even at s = 0 and 1."""

    def function(g: Sequence[Expr]) -> Expr:
        a, b = g[negative], g[1 - negative]
        if a == 0 or b == 0:
            return S.Zero
        blend = a**s * b ** (1 - s)
        if not (s.is_Rational or a.is_Dummy or b.is_Dummy) and symbols_of(a * b) == frozenset():
            blend = b * exp(expanded(s * (logarithm(a) - logarithm(b))))
        return blend * (log(a) - log(b)) if slope else blend

    return function


def bound_formula(measures: Measures, negative: int) -> Expr | None:
    """The bound as a closed function of EXPONENT, if it is one."""
    s = EXPONENT
    try:
        stages = [expression(t.result) for t in sweep(lambda: measures.expectation(_blend(s, negative)), s, ZERO, ONE)]
    except Unsupported:
        return None
    special = any(part.is_Function and not isinstance(part, _USABLE) for part in parts_in(stages[0], s))
    return stages[0] if len(stages) == 1 and is_closed(stages[0]) and not special else None


def _closed(formula: Expr) -> tuple[Number, Number]:
    s = fresh("s", [formula.xreplace({EXPONENT: S.Half})])
    formula = formula.xreplace({EXPONENT: s})
    slope = formula.diff(s)
    if not (side := sign(limit(slope, s, HALF, 1))):
        best: Number = HALF
    else:
        end = ZERO if side > 0 else ONE
        inside = sign(limit(slope, s, end, side)) == -side
        # The bound is positive, so one of a single term can be divided out.
        slope = slope if formula.is_Add else cancelled(slope / formula)
        best = monotone_root(slope, s, *(end, HALF)[::side], 1) if inside else end
    if type(best) is fmpq:
        return best, limit(formula, s, best, 1 if best == 0 else -1)
    as_it_is = formula.xreplace({s: best})
    return best, min(expression(value_at(formula, {s: best})), as_it_is, key=size) if is_closed(best) else as_it_is


def _named(line: Line, negative: int) -> tuple[Number, Number]:
    @cache
    def slope(s: Number) -> Number:
        return line.expectation(_blend(expression(s), negative, slope=True))

    if not (side := sign(slope(HALF))):
        return HALF, line.expectation(_blend(S.Half, negative))
    end = ZERO if side > 0 else ONE
    try:
        if sign(slope(end)) != -side:
            return end, line.expectation(_blend(expression(end), negative))
    except Divergent:
        pass
    s = fresh("s", [line.x, expression(slope(HALF))])
    h = expression(pointwise.expectation(line, _blend(s, negative, slope=True), named=True))
    # The exponent will stand inside an integral over x, so its own integrals take another variable.
    h = h.xreplace({Symbol(line.x.name): Symbol(fresh("y", [h]).name)})
    best = monotone_root(h, s, *(end, HALF)[::side], 1)
    return best, pointwise.expectation(line, _blend(expression(best), negative), named=True)


def chernoff(analysis: Analysis) -> Answer:
    negative, measures = two_classes(analysis)[0], analysis.measures.reduced()
    analysis.results["chernoff formula"] = formula = bound_formula(measures, negative)
    if formula is None and not isinstance(measures, Line):
        raise Unsupported("Chernoff's bound cannot be found for a law of this kind yet; bhattacharyya may be.")
    best, value = _named(measures, negative) if formula is None else _closed(formula)  # type: ignore[arg-type]
    return Answer(value, {"exponent": best})
