"""Writing a value as briefly as a careful person would, by a few targeted rewritings."""

from functools import reduce

import sympy
from flint import fmpq
from sympy import Add, Expr, Integral, Mul, log

from exactrisk.errors import ExactRiskError
from exactrisk.exact.algebra import BINDERS, expanded, size, symbols_of
from exactrisk.exact.balls import ball, to_rational
from exactrisk.exact.fields import cancelled, factored
from exactrisk.exact.identities import is_zero
from exactrisk.exact.merging import merge_integrals
from exactrisk.exact.numbers import Number, expression, is_infinite, number
from exactrisk.exact.signs import simplest_between

_LONGEST_TO_FACTOR = 400
_LARGEST_POWER = 12


def _joined_logs(formula: Expr) -> Expr:
    """ln 5 - 2 ln 2 as ln(5/4), inside every sum."""
    if not formula.args or isinstance(formula, (*BINDERS, sympy.CRootOf)) or not formula.has(log):
        return formula
    arguments = tuple(map(_joined_logs, formula.args))
    if arguments != formula.args:
        formula = formula.func(*arguments) if not formula.is_Function else formula.func(*arguments, evaluate=False)
    if not formula.is_Add:
        return formula
    groups: dict[Expr, list[tuple[Expr, Expr]]] = {}
    others = []
    for term in formula.args:
        share, rest = term.as_coeff_Mul(rational=True)
        logs = [factor for factor in Mul.make_args(rest) if isinstance(factor, log)]
        if len(logs) == 1:
            groups.setdefault(rest / logs[0], []).append((share, logs[0].args[0]))
        else:
            others.append(term)
    for outside, parts in groups.items():
        apart = Add(*[share * log(inside) * outside for share, inside in parts])
        step = expression(reduce(fmpq.gcd, [number(share) for share, _ in parts]))
        if len(parts) > 1 and all(abs(share / step) <= _LARGEST_POWER for share, _ in parts):
            inside = Mul(*[inside ** (share / step) for share, inside in parts])
            if inside.is_Rational and inside < 1:
                inside, step = 1 / inside, -step
            apart = min(apart, step * log(inside, evaluate=False) * outside, key=size)
        others.append(apart)
    return Add(*others)


def _rationalised(value: Expr) -> Expr:
    """Clear one square root from a denominator."""
    top, bottom = sympy.fraction(value)
    rational, surd = bottom.as_coeff_Add(rational=True)
    if rational != 0 and (surd**2).is_Rational:
        return expanded(top * (rational - surd)) / (rational**2 - surd**2)
    return value


def _as_rational(value: Expr) -> Expr | None:
    """The simple fraction that a value is provably equal to, if there is one."""
    enclosure = ball(value, 128)
    if not enclosure.is_finite() or not enclosure.rad() < 2.0**-80 or not enclosure.abs_upper() < 2.0**40:
        return None
    if not (enclosure.contains(0) or enclosure.abs_lower() > 2.0**-40):
        return None
    middle, reach = to_rational(enclosure), fmpq(1, 2**79)
    guess = simplest_between(middle - reach, middle + reach)
    return expression(guess) if guess.q < 2**28 and is_zero(value - expression(guess)) else None


def _forms(value: Expr) -> list[Expr]:
    forms = [value, expanded(value)]
    has_denominator = any(power.exp.is_negative and power.base.is_Add for power in value.atoms(sympy.Pow))
    if size(value) < _LONGEST_TO_FACTOR and (symbols_of(value) or has_denominator):
        forms += [_rationalised(short := cancelled(value)), expanded(short), factored(value)]
    return forms


def tidy(value: Number) -> Expr:
    """The value as a sympy expression for people to read.

    >>> from sympy import log, S
    >>> tidy(S(1) / 4 + log(5) / 4 - log(2) / 2)
    log(5/4)/4 + 1/4
    """
    value = expression(value)
    if value.is_Atom or is_infinite(value):
        return value
    try:
        if value.has(Integral):
            top, bottom = (merge_integrals(part) for part in sympy.fraction(value))
            return _joined_logs(min(value, top / bottom, key=size))
        if not symbols_of(value) and (rational := _as_rational(value)) is not None:
            return rational
        return min(map(_joined_logs, _forms(value)), key=size)
    except (ExactRiskError, ZeroDivisionError):
        return value
