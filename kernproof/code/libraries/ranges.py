"""The parameters of code that range, each over a line, and the assumptions that say so."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from kernproof.claim.domains import Line
from kernproof.claim.expr import Expr, parameter
from kernproof.claim.numerals import write_rational
from kernproof.code.tracing.array import Traced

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

    @property
    def is_positive(self) -> bool:
        low = self.line.low
        return low is not None and (low > 0 or (low == 0 and self.line.low_open))

    def assumptions(self) -> list[str]:
        line, name = self.line, self.name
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
        inside = (value for value in values if exactly(value) in self.line)
        return map(int if self.line.integer else float, inside)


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
    """A range for each entry of a parameter, under names that no other range has."""
    stem = re.sub(r"\W", "_", label) + "_" * (label in RESERVED)
    used = {each.name for each in taken}
    suffixes = [f"_{index}" for index in range(len(lines))] if len(lines) > 1 else [""]
    stems = (stem + str(count if count > 1 else "") for count in range(1, len(used) + 2))
    stem = next(each for each in stems if not used & {each + suffix for suffix in suffixes})
    values = [None] * len(lines) if present is None else np.ravel(present).tolist()
    return [
        Range(stem + suffix, key, index if suffix else None, line, value)
        for index, (suffix, line, value) in enumerate(zip(suffixes, lines, values, strict=True))
    ]


def gathered(ranges: Sequence[Range], values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by their names in the formula, as the code takes them: numbers and vectors."""
    entries: dict[str, list[Any]] = {}
    for each in ranges:
        entries.setdefault(each.key, []).append(values[each.name])
    result: dict[str, Any] = {}
    for key, parts in entries.items():
        whole = parts if len(parts) > 1 else parts[0]
        symbolic = isinstance(parts[0], Expr)
        result[key] = Traced(whole) if symbolic else np.array(whole) if len(parts) > 1 else whole
    named = {each.name for each in ranges}
    return result | {name: value for name, value in values.items() if name not in named}


def symbols(ranges: Sequence[Range]) -> dict[str, Any]:
    return gathered(ranges, {each.name: parameter(each.name) for each in ranges})
