"""The parameters of code that range, each over a line, and the assumptions that say so."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from kernproof.claim.arrays import Array
from kernproof.claim.domains import REALS, Line
from kernproof.claim.expr import Expr, parameter
from kernproof.claim.numerals import write_rational
from kernproof.code.tracing.array import Traced
from kernproof.errors import InputError

RESERVED = frozenset(["x", "y", "z", "e", "pi", "inf"])
USUAL_DECADES = 1.5  # most draws lie within 10^-1.5 and 10^1.5 of an end or of zero
_PLAIN_VALUES = (1, 2, 0.5, 0, -1, 3, 10, 0.1, -0.5, -2)


@dataclass(frozen=True)
class Range:
    """One number that ranges: a parameter of the code, or an entry of one."""

    name: str  # in the formula
    key: str  # in the code
    index: int | None
    line: Line
    present: float | None
    array: Array | None = None  # that it is an entry of

    @property
    def is_positive(self) -> bool:
        low = self.line.low
        return low is not None and (low > 0 or (low == 0 and self.line.low_open))

    def assumptions(self, name: str = "") -> list[str]:
        line, name = self.line, name or self.name
        low, high = (end if end is None else write_rational(end) for end in (line.low, line.high))
        below, above = ("<" if is_open else "<=" for is_open in (line.low_open, line.high_open))
        texts = [f"integer({name})"] if line.integer else []
        if low and high:
            texts.append(f"{low} {below} {name} {above} {high}")
        elif low or high:
            texts.append(
                f"{name} {below.replace('<', '>')} {low}" if low else f"{name} {above} {high}"
            )
        if line.values and not (line.integer and np.ptp(np.array(line.values)) < len(line.values)):
            factors = (f"({name} - ({write_rational(value)}))" for value in line.values)
            texts.append("*".join(factors) + " == 0")
        return texts

    def has_values(self) -> bool:
        return bool([*self._inside([*_PLAIN_VALUES, *self._landmarks()])])

    def first(self) -> float:
        """Its present value if that is in the range, else a plain one."""
        present = [] if self.present is None else [self.present]
        return next(self._inside([*present, *_PLAIN_VALUES, *self._landmarks()]))

    def draw(self, generator: np.random.Generator) -> float:
        anchors = [float(end) for end in (self.line.low, self.line.high, 0) if end is not None]
        steps = 10 ** generator.uniform(-USUAL_DECADES, USUAL_DECADES, 4)
        usual = [
            round(anchor + sign * step, 0 if self.line.integer else 3)
            for anchor in anchors
            for step, sign in zip(steps.tolist(), (1, 1, -1, -1), strict=True)
        ]
        special = [*_PLAIN_VALUES, *self._landmarks()]
        values = [*self._inside(usual if generator.random() < 0.5 else [])] or [
            *self._inside(special)
        ]
        return values[int(generator.integers(len(values)))]

    def _landmarks(self) -> list[float]:
        low, high = self.line.low, self.line.high
        values = [*self.line.values]
        if low is not None and high is not None:
            values += [(low + high) / 2, low + (high - low) / 16, high - (high - low) / 16]
        values += [] if low is None else [low, low + 1 + abs(low)]
        values += [] if high is None else [high, high - 1 - abs(high)]
        return [float(math.floor(value) if self.line.integer else value) for value in values]

    def _inside(self, values: Iterable[float]) -> Iterator[float]:
        inside = (value for value in values if _holds(self.line, value))
        return map(int if self.line.integer else float, inside)


@lru_cache(maxsize=4096)  # the entries of an array share their line
def _holds(line: Line, value: float) -> bool:
    return exactly(value) in line


def exactly(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def between(low: float, high: float, *, closed: bool) -> Line:
    ends = [exactly(end) if math.isfinite(end) else None for end in (low, high)]
    return Line(ends[0], ends[1], not closed or ends[0] is None, not closed or ends[1] is None)


def bounded(low: float, high: float, present: float) -> Line:
    """What an optimiser with these bounds may reach. A bound of 0 stands for "positive".

    A value outside its bounds is still used, until the optimiser has run.
    """
    line = between(min(low, present), max(high, present), closed=True)
    if present == 0:
        return line
    return replace(
        line, low_open=line.low_open or line.low == 0, high_open=line.high_open or line.high == 0
    )


def ranges_of(
    key: str, label: str, lines: Sequence[Line], present: Any, taken: Sequence[Range]
) -> list[Range]:
    """A range for each entry of a parameter, under names that no other range has.

    It is a matrix if `present` has two axes, apart from those of length 1.
    """
    label = unicodedata.normalize("NFKC", label)  # as the parser does, so that ℓ is l
    stem = re.sub(r"\W", "_", label) + "_" * (label in RESERVED)
    used = {each.name for each in taken} | {each.array.name for each in taken if each.array}
    suffixes = [f"_{index}" for index in range(len(lines))] if len(lines) > 1 else [""]
    stems = (stem + str(count if count > 1 else "") for count in range(1, len(used) + 2))
    stem = next(each for each in stems if not used & {each + end for end in ("", *suffixes)})
    values = [None] * len(lines) if present is None else np.ravel(present).tolist()
    if any(value != value for value in values):
        raise InputError(f"the parameter {label} is NaN", suggestion="give it a value")
    if len(lines) == 1:
        return [Range(stem, key, None, lines[0], values[0])]
    shape = np.squeeze(present).shape
    array = (
        Array(stem, "matrix", shape) if len(shape) == 2 else Array(stem, "vector", (len(lines),))
    )
    return [
        Range(stem + suffix, key, index, line, value, array)
        for index, (suffix, line, value) in enumerate(zip(suffixes, lines, values, strict=True))
    ]


def by_array(ranges: Iterable[Range]) -> dict[Array, list[Range]]:
    groups: dict[Array, list[Range]] = {}
    for each in ranges:
        if each.array:
            groups.setdefault(each.array, []).append(each)
    return groups


def shape_of(array: Array) -> tuple[int, ...]:
    return tuple(map(int, array.sizes))


def array_values(ranges: Iterable[Range], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each array under its name in the formula, from the values of its entries."""
    return {
        array.name: np.array([values[each.name] for each in group]).reshape(shape_of(array))
        for array, group in by_array(ranges).items()
    }


def gathered(ranges: Sequence[Range], values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by their names in the formula, as the code takes them: numbers and arrays."""
    arrays, result = array_values(ranges, values), {}
    for each in {each.key: each for each in ranges}.values():
        whole = arrays[each.array.name] if each.array else values[each.name]
        result[each.key] = Traced(whole) if isinstance(values[each.name], Expr) else whole
    named = {each.name for each in ranges}
    return result | {name: value for name, value in values.items() if name not in named}


def symbols(ranges: Sequence[Range]) -> dict[str, Any]:
    return gathered(ranges, {each.name: parameter(each.name) for each in ranges})


def declared_ranges(array: Array, present: Any) -> list[Range]:
    """For the entries of an array that an assumption declares, such as psd(B, 2)."""
    if not all(isinstance(size, int) for size in array.sizes):
        example = f"{array.kind}({array}, {'3, 2' if array.kind == 'matrix' else '3'})"
        raise InputError(f"to be run, {array} needs a size in numbers, as in {example}")
    count = math.prod(shape_of(array))
    values = np.ravel(present).tolist() if np.shape(present) == array.sizes else [None] * count
    return [
        Range(f"{array}_{index}", array.name, index, REALS, value, array)
        for index, value in enumerate(values)
    ]
