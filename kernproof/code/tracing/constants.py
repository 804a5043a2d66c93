"""Reads a float as the exact constant that its author meant."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from kernproof.claim.expr import PI, E, Expr, call, number, walk
from kernproof.code.tracing.session import UntraceableError

ULPS = 4  # what a short computation such as sqrt(5) / 3 loses
DOUBLE, SINGLE = 2.0**-52, 2.0**-23
# For each precision: the digits that mark a decimal as typed, and the largest denominator tried.
# Both leave a chance match rare, and such a match moves the value by a rounding error only.
_LIMITS = {DOUBLE: (12, 5000), SINGLE: (5, 12)}
MAX_NUMERATOR_RATIO = 100
PLAIN_DIGITS = 6  # a longer decimal is most likely something else, rounded
# A constant up to 1e-6 may be a guard against rounding. The excess allows for 1 - (1 - 1e-6).
MAX_GUARD = 1e-6 * (1 + 1e-9)


def _times(ratio: Fraction, unit: Expr) -> Expr:
    top = unit if ratio.numerator == 1 else ratio.numerator * unit
    return top if ratio.denominator == 1 else top / ratio.denominator


def _over(ratio: Fraction, unit: Expr) -> Expr:
    return ratio.numerator / (unit if ratio.denominator == 1 else ratio.denominator * unit)


def _root(ratio: Fraction) -> Expr:
    """sqrt(20/49) as 2*sqrt(5)/7."""
    inside, outside = ratio.numerator * ratio.denominator, Fraction(1, ratio.denominator)
    for factor in range(2, math.isqrt(max(ratio.numerator, ratio.denominator)) + 1):
        while inside % factor**2 == 0:
            inside, outside = inside // factor**2, outside * factor
    return _times(outside, call("sqrt", inside)) if inside > 1 else rational(outside)


def rational(value: Fraction) -> Expr:
    """As a decimal where that is short, else as a fraction."""
    if value < 0:
        return -rational(-value)
    return Expr("num", (), value) if 10**PLAIN_DIGITS % value.denominator == 0 else number(value)


# What makes a ratio of the value, the power to which that raises an error, and the way back.
_FORMS: tuple[tuple[Callable[[float], float], int, Callable[[Fraction], Expr]], ...] = (
    (lambda t: t, 1, rational),
    (lambda t: t * t, 2, _root),
    (lambda t: t / math.pi, 1, lambda ratio: _times(ratio, PI)),
    (lambda t: t * math.pi, 1, lambda ratio: _over(ratio, PI)),
    (lambda t: t / math.pi**2, 1, lambda ratio: _times(ratio, PI**2)),
    (lambda t: t * t / math.pi, 2, lambda ratio: call("sqrt", _times(ratio, PI))),
    (lambda t: t * t * math.pi, 2, lambda ratio: call("sqrt", _over(ratio, PI))),
    (lambda t: t / math.e, 1, lambda ratio: _times(ratio, E)),
    (lambda t: t / math.log(2), 1, lambda ratio: _times(ratio, call("log", 2))),
)


def decimal(value: float) -> Expr:
    """The shortest decimal that gives this float."""
    size = Expr("num", (), abs(Fraction(repr(float(value)))))
    return -size if value < 0 else size


@lru_cache(maxsize=4096)
def recognise(value: float, precision: float = DOUBLE) -> Expr:
    """A simple constant within a few ulps of the value, or else the value's own decimal."""
    if not math.isfinite(value):
        raise UntraceableError(f"it computes with {value}")
    typed_digits, denominator = _LIMITS[precision]
    if _digits(Fraction(repr(value))) <= typed_digits or not 1e-9 < abs(value) < 1e9:
        return decimal(value)
    for to_ratio, power, from_ratio in _FORMS:
        target = to_ratio(abs(value))
        ratio = Fraction(target).limit_denominator(denominator)
        simple = 0 < ratio.numerator <= MAX_NUMERATOR_RATIO * denominator
        if simple and abs(ratio - target) <= ULPS * power * precision * target:
            return from_ratio(ratio) if value > 0 else -from_ratio(ratio)
    return decimal(value)


def has_rounded_constant(formula: Expr) -> bool:
    return any(node.op == "num" and _digits(node.data) > PLAIN_DIGITS for node in walk(formula))


def has_tiny_or_rounded_constant(formula: Expr) -> bool:
    """Then a failure too small for floats to see may be due to that constant."""
    values = (node.data for node in walk(formula) if node.op == "num")
    return any(0 < value <= MAX_GUARD for value in values) or has_rounded_constant(formula)


def _digits(value: Fraction) -> int:
    return len((Decimal(value.numerator) / value.denominator).normalize().as_tuple().digits)
