"""Tells from the digits of printed numbers whether they are exact, and if not, how far off."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

ROUNDED_DIGITS = 6  # a person types fewer digits; a program that rounds prints this many or more
FLOAT32_DIGITS = 8  # with fewer, printing loses more than float32 does
FLOAT32_EVIDENCE = 12  # so many long numbers are all float32 by chance once in a million times
SAMPLE_CELLS = 50_000  # every cell of a matrix that can be decided exactly, and enough of any

_DECIMAL = re.compile(r"[+-]?(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?")


@dataclass(frozen=True)
class Printed:
    """What rounding to the printed digits can have done to an entry."""

    description: str
    relative: float
    absolute: float
    exact: bool  # the numbers are short, so they are taken as they stand
    float32: bool = False


def printed_precision(numbers: Iterable[str]) -> Printed:
    """For numbers as Python spells them. Whole numbers and fractions are exact."""
    shapes: dict[str, tuple[int, int]] = {}  # significant digits, and decimal places
    whole = True
    for number in set(numbers):
        if match := _DECIMAL.fullmatch(number):
            head, tail, exponent = match.groups("")
            whole &= not exponent and not tail.strip("0")
            if digits := len((head + tail).lstrip("0")):
                shapes[number] = digits, len(tail) - int(exponent or 0)
    if whole or not shapes:
        return Printed("", 0.0, 0.0, exact=True)
    most = max(digits for digits, _ in shapes.values())
    finest = max(places for _, places in shapes.values())
    # With fixed decimals even the largest numbers reach the finest place. A bare 1 shows nothing.
    sizes = [(d - p, p) for number, (d, p) in shapes.items() if abs(float(number)) != 1] or [
        (1, finest)
    ]
    shortfall = max(size for size, _ in sizes) - max(
        (size for size, p in sizes if p == finest), default=-np.inf
    )
    absolute = 0.5 * 10.0**-finest if finest > 0 and shortfall <= 1 else 0.0
    if absolute and shortfall == 0:
        description, relative = f"{finest} decimal{'s' * (finest > 1)}", 0.0
    else:
        description, relative = f"{most} digit{'s' * (most > 1)}", 5 * 10.0**-most
    return Printed(description, relative, absolute, most < ROUNDED_DIGITS, _from_float32(shapes))


def _from_float32(shapes: dict[str, tuple[int, int]]) -> bool:
    long = {number: shape for number, shape in shapes.items() if shape[0] >= FLOAT32_DIGITS}
    values = np.array(list(long), dtype=float)
    places = np.array([places for _, places in long.values()])
    with np.errstate(over="ignore", invalid="ignore"):
        close = abs(values.astype(np.float32) - values) <= 0.5001 * 10.0**-places
        telling = np.frexp(values)[0] * 2**16 % 1 != 0  # 0.50000000 is a float32 and says nothing
    return bool(close.all() and telling.sum() >= FLOAT32_EVIDENCE)
