"""Chooses the dimensions in which code must be traced before its formula counts for R^n.

Code that only acts on whole vectors does the same in every dimension. Code that reads the length or
counts entries may behave differently past any integer or length that it can see, as `x[:10]` does
past 10. So it is also traced in a dimension above all of those.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

CHEAP_DIMENSION = 64  # tracing up to here takes a few hundredths of a second
MAX_TRACED_DIMENSION = 1024  # a higher one exceeds the operations that a trace may use
_PAST = 3  # a last block has several entries, so that it shows as a vector


@dataclass
class Positions:
    """The integers and lengths that the code met, over all its runs in one dimension."""

    # A large integer is nearly always a coefficient. Handed to the code as a float, it still
    # serves as one, but raises an error as an index or a count.
    large_as_floats: bool = False
    lengths_are_numbers: bool = False  # a constant of a graph that equals the dimension is that
    reads_length: bool = False
    counts_entries: bool = False
    # The ends of a slice of a Python list are not seen, and may be computed, as 28 * 28 is.
    builds_lists: bool = False
    has_slices: bool = False
    integers: set[int] = field(default_factory=set)  # in the code, or in the values that it read
    lengths: set[int] = field(default_factory=set)  # of sequences; also positions that were used
    # The operands of each comparison of constants. A counter makes them differ by dimension.
    compared: set[tuple[float, ...]] = field(default_factory=set)

    def seen(self, value: Any) -> Any:
        """Takes note of a value from outside the run, and gives what the code gets for it."""
        if isinstance(value, tuple | list | set | frozenset | dict):
            self.lengths.add(len(value))
        elif isinstance(value, range | slice):
            self.used(value.start, value.stop, value.step)
        elif isinstance(value, int | np.integer | np.ndarray):
            numbers = np.asarray(value)
            if numbers.dtype.kind in "biu":
                self.lengths.update(numbers.shape)
                sizes = {abs(int(each)) for each in np.unique(numbers)}
                self.integers |= sizes
                if self.large_as_floats and max(sizes, default=0) > CHEAP_DIMENSION:
                    return numbers.astype(float)[()]
        return value

    def used(self, *positions: object) -> None:
        whole = (each for each in positions if isinstance(each, int | np.integer))
        self.lengths.update(abs(int.__int__(operator.index(each))) for each in whole)

    def further_dimensions(self, traced: int, with_large: bool) -> list[int]:
        """Those that must give the same formula, if the greatest so far is `traced`."""
        if not (self.reads_length or self.counts_entries):
            return []
        near = {each for each in self.integers if each <= CHEAP_DIMENSION}
        reach = max([0, *self.lengths, *(self.integers if with_large else near)])
        if self.counts_entries and self.builds_lists and self.has_slices:
            reach = max(reach, math.prod(near - {0}) * max(near, default=0))
        if self.counts_entries:  # a count may equal an integer, or pass one that was computed
            return [
                *sorted(each for each in near if each > traced),
                max(reach, CHEAP_DIMENSION) + _PAST,
            ]
        has_large = near != self.integers
        return [max(reach, traced) + _PAST] if reach >= traced or has_large else []
