"""Exact real numbers: FLINT rationals where possible, sympy expressions otherwise."""

from collections.abc import Iterable
from typing import TypeAlias

from flint import fmpq
from sympy import Add, Expr, Rational, S

Number: TypeAlias = fmpq | Expr
"""A rational is best kept as an `fmpq`, which is some twenty times faster. Ends of intervals may be ±oo."""

ZERO = fmpq(0)
ONE = fmpq(1)
INFINITY = S.Infinity


def number(value: Number | int) -> Number:
    """The working form of a value: an `fmpq` if it is rational."""
    if type(value) is fmpq:
        return value
    exact = expression(value)
    return fmpq(exact.p, exact.q) if exact.is_Rational else exact


def expression(value: Number | int) -> Expr:
    """The sympy form of a value."""
    if isinstance(value, int):
        return Rational(value)
    return Rational.from_coprime_ints(int(value.p), int(value.q)) if type(value) is fmpq else value


def is_infinite(value: Number) -> bool:
    return value is S.Infinity or value is S.NegativeInfinity


def total(values: Iterable[Number]) -> Number:
    """The sum, in time linear in the number of terms."""
    rational, others = ZERO, []
    for value in values:
        if type(value) is fmpq:
            rational += value
        else:
            others.append(value)
    return number(Add(expression(rational), *others)) if others else rational


def times(factor: Number, value: Number) -> Number:
    """The product, multiplied out one level so that like terms meet in later sums."""
    if type(factor) is fmpq and type(value) is fmpq:
        return factor * value
    left, right = Add.make_args(expression(factor)), Add.make_args(expression(value))
    return number(Add(*[a * b for a in left for b in right]))


def dot(weights: Iterable[Number], values: Iterable[Number]) -> Number:
    return total(
        value if weight == 1 else times(weight, value)
        for weight, value in zip(weights, values, strict=True)
        if weight != 0
    )


def minus(left: Number, right: Number) -> Number:
    if type(left) is fmpq and type(right) is fmpq:
        return left - right
    return number(expression(left) - expression(right))
