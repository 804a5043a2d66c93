"""The exact value of a constant expression."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache

from kernproof.claim.expr import Expr
from kernproof.claim.numerals import MAX_BITS, TOO_LARGE
from kernproof.errors import InputError


@lru_cache(maxsize=1 << 14)
def rational_value(expr: Expr) -> Fraction | None:
    """The value of plain arithmetic on numbers, else None. Raises InputError on a huge one."""
    if expr.op == "num":
        return Fraction(expr.data)
    if expr.points or expr.op not in ("+", "*", "neg", "/", "^", "factorial", "gamma"):
        return None
    values = [value for value in map(rational_value, expr.args) if value is not None]
    return _fold(expr.op, values) if len(values) == len(expr.args) else None


def _fold(op: str, values: list[Fraction]) -> Fraction | None:
    first, last = values[0], values[-1]
    if op == "neg":
        return -first
    if op in ("+", "*"):
        for value in values[1:]:
            first = first + value if op == "+" else first * value
            _limit(_bits(first))
        return first
    if op == "/":
        _limit(_bits(first / last) if last else 0)
        return first / last if last else None
    if op == "^":
        _limit(math.ceil(Fraction(_bits(first)) * abs(last)))
        return first ** int(last) if last.denominator == 1 and (first or last >= 0) else None
    count = first - (op == "gamma")
    _limit(math.ceil(count))
    if count.denominator != 1 or count < 0:
        return None
    _limit(math.lgamma(count + 1) / math.log(2))
    return Fraction(math.factorial(int(count)))


def _bits(value: Fraction) -> float:
    return math.log2(max(abs(value.numerator), value.denominator))


def _limit(bits: float) -> None:
    if bits > MAX_BITS:
        raise InputError(TOO_LARGE)
