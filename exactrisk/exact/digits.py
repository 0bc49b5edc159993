"""Decimals in which every digit is proved."""

from decimal import ROUND_HALF_UP, Context, Decimal

from flint import arb, fmpq, fmpz

from exactrisk import limits
from exactrisk.errors import InvalidProblem, Undecided
from exactrisk.exact.balls import ball, precision
from exactrisk.exact.numbers import Number, expression, is_infinite, minus, number
from exactrisk.exact.signs import ball_sign, efforts, sign

_EXPONENT = 10**17


def _rounded(value: fmpq, digits: int, exponent: int = 0) -> Decimal:
    """value * 10^exponent to `digits` significant digits, halves away from zero."""
    context = Context(prec=digits, rounding=ROUND_HALF_UP, Emin=-_EXPONENT, Emax=_EXPONENT)
    return context.scaleb(context.divide(Decimal(str(value.p)), Decimal(str(value.q))), exponent)


def _ends(enclosure: arb, digits: int) -> tuple[Decimal, Decimal]:
    middle, radius, exponent = enclosure.mid_rad_10exp(digits + 10)
    if abs(exponent) > _EXPONENT // 2:
        raise Undecided("a value is too small or too large to write as a decimal.")
    low, high = (_rounded(fmpq(end), digits, int(exponent)) for end in (middle - radius, middle + radius))
    return low, high


def _spelled(value: Decimal, digits: int) -> str:
    return f"{value:f}" if -7 < value.adjusted() < max(digits, 16) else f"{value:e}"


def _exact(value: Decimal) -> fmpq:
    return fmpq(*map(fmpz, value.as_integer_ratio()))


def decimal(value: Number, digits: int) -> str:
    """The value rounded to `digits` significant digits; shorter if it terminates sooner.

    >>> from sympy import pi, Rational
    >>> decimal(1 / pi, 5), decimal(Rational(13, 50), 5)
    ('0.31831', '0.26')
    """
    if digits < 1:
        raise InvalidProblem(f"at least 1 digit is needed, not {digits}.")
    limits.enforce(digits, limits.DIGITS + 20, "digits")
    value = number(value)
    if type(value) is fmpq:
        return _spelled(_rounded(value, digits), digits)
    if is_infinite(value):
        return str(value)
    for attempt, bits in enumerate(efforts(value, int(digits * 3.33) + 30)):
        enclosure = ball(value, bits)
        if not ball_sign(enclosure) and sign(value) == 0:
            return "0"
        if not enclosure.is_finite():
            continue
        with precision(bits):
            low, high = _ends(enclosure, digits)
        if low == high:
            padded = Decimal((low.is_signed(), (*low.as_tuple().digits, *[0] * digits)[:digits], 0))
            wide = Context(prec=digits, Emin=-_EXPONENT, Emax=_EXPONENT)
            return _spelled(wide.scaleb(padded, low.adjusted() - digits + 1), digits)
        if attempt and enclosure.rel_accuracy_bits() > digits * 4 + 20 and abs(low.adjusted()) < limits.NUMBER_DIGITS:
            # No precision separates a value from a rounding boundary on which it lies.
            halfway = (_exact(low) + _exact(high)) / 2
            side = sign(minus(value, halfway))
            return _spelled(_rounded(halfway, digits) if side == 0 else high if side > 0 else low, digits)
    raise Undecided(f"{digits} digits of {str(expression(value))[:200]} could not be certified; ask for fewer.")
