"""The values that one entry of a point may take."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from kernproof.claim.expr import Expr
from kernproof.claim.numerals import write_rational

INSET = Fraction(1, 10**9)  # how near floats come to an open end: far above their rounding


@dataclass(frozen=True)
class Line:
    """The values of one entry: an interval, its integers, or a finite set. None is infinite."""

    low: Fraction | None = None
    high: Fraction | None = None
    low_open: bool = True
    high_open: bool = True
    integer: bool = False
    values: tuple[Fraction, ...] = ()  # sorted; empty unless the set is finite

    def __contains__(self, value: Fraction) -> bool:
        if self.values:
            return value in self.values
        above = self.low is None or value > self.low or (value == self.low and not self.low_open)
        below = (
            self.high is None or value < self.high or (value == self.high and not self.high_open)
        )
        return above and below and (value.denominator == 1 or not self.integer)

    def __str__(self) -> str:
        if self.values:
            return "{" + ",".join(map(_write_end, self.values)) + "}"
        if self.integer or self == REALS:
            return next(name for name, line in NAMED_LINES.items() if line == self)
        low = "-inf" if self.low is None else _write_end(self.low)
        high = "inf" if self.high is None else _write_end(self.high)
        return f"{'(' if self.low_open else '['}{low},{high}{')' if self.high_open else ']'}"

    def inner_ends(self, inset: Fraction) -> tuple[Fraction | None, Fraction | None]:
        """The ends, each moved inwards if it is open."""
        low, high = self.low, self.high
        if low is not None and high is not None:
            inset = min(inset, (high - low) / 2)
        return (
            None if low is None else low + inset * self.low_open,
            None if high is None else high - inset * self.high_open,
        )

    def nearest(self, value: Fraction, step: Fraction | None) -> Fraction:
        if self.values:
            place = bisect.bisect(self.values, value)
            return min(self.values[max(0, place - 1) : place + 1], key=lambda v: abs(v - value))
        value = Fraction(round(value)) if self.integer else round_to(value, step)
        if value in self:
            return value
        low, high = self.inner_ends(step or INSET)
        return low if low is not None and value <= low else high if high is not None else value


REALS = Line()
NAMED_LINES = {
    "R": REALS,
    "R+": Line(Fraction(0), low_open=False),
    "Z": Line(integer=True),
    "N": Line(Fraction(0), low_open=False, integer=True),
    "N+": Line(Fraction(1), low_open=False, integer=True),
}


def bounds_of(value: Expr, line: Line) -> Iterator[Expr]:
    if line.low is not None:
        yield value > line.low if line.low_open else value >= line.low
    if line.high is not None:
        yield value < line.high if line.high_open else value <= line.high


def round_to(value: Fraction, step: Fraction | None) -> Fraction:
    return round(value / step) * step if step and value else value


def _write_end(value: Fraction) -> str:
    return min(write_rational(value), str(value), key=len)
