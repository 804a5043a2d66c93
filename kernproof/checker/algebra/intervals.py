"""Intervals with exact ends, open or closed: the quick way to a sign."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from flint import arb, ctx, fmpq

from kernproof.claim.domains import Line

End: TypeAlias = int | Fraction | float  # a float is always an infinity

PRECISION = 128  # bits; constants closer than this to a boundary stay undecided
MAX_EXACT_BITS = 512  # a larger power is enclosed, not worked out
MAX_END_BITS = 4096  # ends are rounded outwards rather than grow past this


class Interval(NamedTuple):
    low: End = -math.inf
    high: End = math.inf
    low_open: bool = False
    high_open: bool = False

    @staticmethod
    def of(line: Line) -> Interval:
        low = -math.inf if line.low is None else int_if_whole(line.low)
        high = math.inf if line.high is None else int_if_whole(line.high)
        return Interval(low, high, line.low_open, line.high_open)

    @property
    def bounded(self) -> bool:
        return not (isinstance(self.low, float) or isinstance(self.high, float))

    def shows(self, relation: str) -> bool:
        """Whether every member stands in this relation to 0."""
        positive = self.low > 0 or (self.low == 0 and self.low_open)
        if relation == "!=":
            return positive or self.high < 0 or (self.high == 0 and self.high_open)
        return {">": positive, ">=": self.low >= 0, "==": self.low == self.high == 0}[relation]

    def plus(self, other: Interval) -> Interval:
        return Interval(
            _sum(self.low, other.low),
            _sum(self.high, other.high),
            self.low_open or other.low_open,
            self.high_open or other.high_open,
        )

    def scaled(self, factor: int | Fraction) -> Interval:
        if factor in (0, 1):
            return self if factor else exactly(0)
        low, high = _product(self.low, factor), _product(self.high, factor)
        if factor > 0:
            return Interval(low, high, self.low_open, self.high_open)
        return Interval(high, low, self.high_open, self.low_open)

    def times(self, other: Interval) -> Interval:
        corners = [
            (_product(a, b), (a_open and (b_open or b != 0)) or (b_open and a != 0))
            for a, a_open in self._ends()
            for b, b_open in other._ends()
        ]
        return _hull(corners)

    def hull(self, other: Interval) -> Interval:
        """The least interval that holds both."""
        return _hull([*self._ends(), *other._ends()])

    def meet(self, other: Interval) -> Interval:
        """The intersection."""
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not closed)

    def minimum(self, other: Interval) -> Interval:
        """The range of min(a, b)."""
        ceilings = Interval(high=self.high, high_open=self.high_open), other._replace(low=-math.inf)
        return self.hull(other).meet(ceilings[0]).meet(ceilings[1])

    def magnitude(self) -> Interval:
        """The range of |t|."""
        both = self.hull(self.scaled(-1))
        if self.low >= 0 or self.high <= 0:
            return self if self.low >= 0 else self.scaled(-1)
        return both.meet(NONNEGATIVE)

    def integers(self) -> Interval:
        """The least interval that holds the integers of this one."""
        low, high = self.low, self.high
        if not isinstance(low, float):
            low = math.floor(low) + 1 if self.low_open else math.ceil(low)
        if not isinstance(high, float):
            high = math.ceil(high) - 1 if self.high_open else math.floor(high)
        return Interval(low, high)

    def power(self, exponent: int | Fraction) -> Interval:
        """The range of t^exponent over the members t where that is defined."""
        if exponent in (0, 1):
            return self if exponent else exactly(1)
        if exponent < 0:
            return self.power(-exponent)._reciprocal()
        if exponent.denominator > 1:
            base = self.meet(NONNEGATIVE)
        else:
            base = self if exponent % 2 else self.magnitude()
        low, high = _raised(base.low, exponent).low, _raised(base.high, exponent).high
        return Interval(low, high, base.low_open, base.high_open)

    def image(self, rising: Callable[[arb], arb]) -> Interval:
        """The range of a strictly rising function."""
        low = -math.inf if isinstance(self.low, float) else exactly(self.low).enclose(rising).low
        high = math.inf if isinstance(self.high, float) else exactly(self.high).enclose(rising).high
        return Interval(low, high, self.low_open, self.high_open)

    def enclose(self, function: Callable[..., arb], *others: Interval) -> Interval:
        """A bound on the range of any function, by balls. `others` hold its further arguments."""
        if not all(each.bounded for each in (self, *others)):
            return ANY
        with ctx.workprec(PRECISION):
            ball = function(*(_ball(t.low).union(_ball(t.high)) for t in (self, *others)))
            if not ball.is_finite():
                return ANY
            return Interval(_enclosure(ball.lower()).low, _enclosure(ball.upper()).high)

    def _reciprocal(self) -> Interval:
        if self.low < 0:
            return self.scaled(-1)._reciprocal().scaled(-1) if self.high <= 0 else ANY
        low = 0 if isinstance(self.high, float) or not self.high else 1 / Fraction(self.high)
        high = 1 / Fraction(self.low) if self.low else math.inf
        return Interval(low, high, self.high_open or not low, self.low_open)

    def _ends(self) -> tuple[tuple[End, bool], tuple[End, bool]]:
        low_open = self.low_open or isinstance(self.low, float)
        return (self.low, low_open), (self.high, self.high_open or isinstance(self.high, float))


def exactly(value: End) -> Interval:
    return Interval(value, value)


ANY = Interval()
NONNEGATIVE = Interval(0)
POSITIVE = Interval(0, low_open=True)


def int_if_whole(value: int | Fraction) -> int | Fraction:
    """Arithmetic on an int is many times as fast as on a Fraction."""
    return value.numerator if value.denominator == 1 else value


def _sum(a: End, b: End) -> End:
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _product(a: End, b: End) -> End:
    if a == 0 or b == 0:
        return 0
    if isinstance(a, float) or isinstance(b, float):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return int_if_whole(a * b)


def _hull(ends: list[tuple[End, bool]]) -> Interval:
    low, low_open = min(ends)
    high, closed = max((value, not is_open) for value, is_open in ends)
    return Interval(low, high, low_open, not closed)


def _raised(end: End, exponent: int | Fraction) -> Interval:
    """end^exponent for an exponent > 0, which is odd if the end is negative."""
    if isinstance(end, float) or end in (0, 1, -1):
        return exactly(end)
    if end < 0:
        return _raised(-end, exponent).scaled(-1)
    bits = max(end.numerator.bit_length(), end.denominator.bit_length())
    if exponent.denominator == 1 and bits * exponent <= MAX_EXACT_BITS:
        return exactly(end ** int(exponent))
    return exactly(end).enclose(lambda t: t ** _ball(exponent)).meet(NONNEGATIVE)


def _ball(value: End) -> arb:
    return arb(fmpq(*value.as_integer_ratio()))


def _enclosure(exact: arb) -> Interval:
    """An interval around a binary number: the number itself, unless it is huge or tiny."""
    mantissa, exponent = map(int, exact.man_exp())
    sign, size = (1 if mantissa > 0 else -1), exponent + mantissa.bit_length()
    if size > MAX_END_BITS:
        return Interval(1).scaled(sign)
    if size < -MAX_END_BITS:
        return Interval(0, 1).scaled(sign)
    return exactly(mantissa * Fraction(2) ** exponent)
