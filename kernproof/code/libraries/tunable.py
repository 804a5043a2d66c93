"""The learnable arrays of a library's kernel: their ranges, or other values to try."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.domains import Line
from kernproof.code.libraries.ranges import Range, between, ranges_of

MANY_WEIGHTS = 100_000  # each new set of them costs a copy of the network
SPREADS = (0.1, 0.3, 1, 3)  # of new weights, in units of the present ones: what fitting reaches
DIGITS = 3  # of a new weight, after the leading one of its spread


class Learnable:
    """An array that fitting changes. A subclass has a `name` and its `present` value."""

    name: Any
    present: Any

    def negated(self) -> NDArray[Any]:
        return self._inside(0 - self.present)  # unlike a sign, this makes no -0.0

    def drawn(self, generator: np.random.Generator) -> NDArray[Any]:
        """Noise about its present value, about the opposite, about zero, or about a constant."""
        present = self.present.astype(float)
        size = float(np.sqrt(np.mean(np.nan_to_num(present, posinf=0, neginf=0) ** 2))) or 1.0
        spread = size * generator.choice(SPREADS)
        centres = (present, -present, 0, 2 * size * generator.standard_normal())
        values = generator.normal(centres[generator.integers(len(centres))], spread, present.shape)
        short = np.round(values, DIGITS - math.floor(math.log10(spread)))
        return self._inside(np.where(short == 0, values, short))  # fitting never lands on 0

    def _inside(self, values: NDArray[Any]) -> NDArray[Any]:
        low, high = self._bounds()
        return np.where((low < values) & (values < high), values, self.present)

    def _bounds(self) -> tuple[Any, Any]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Tunable(Learnable):
    """`name` is its path in the kernel. A transform never reaches a bound, so those are open."""

    name: str
    present: NDArray[Any]
    low: Any = -math.inf
    high: Any = math.inf
    closed: tuple[bool, bool] = (False, False)

    def lines(self) -> Iterator[Line]:
        lows, highs, _ = np.broadcast_arrays(self.low, self.high, self.present)
        for low, high in zip(lows.flat, highs.flat, strict=True):
            line = between(low, high, closed=True)
            low_open, high_open = (not each and low < high for each in self.closed)
            yield replace(
                line, low_open=line.low_open or low_open, high_open=line.high_open or high_open
            )

    def _bounds(self) -> tuple[Any, Any]:
        return self.low, self.high


def ranges_for(tunables: Iterable[Tunable]) -> tuple[Range, ...]:
    ranges: list[Range] = []
    for each in tunables:
        label = re.findall(r"[^\W\d]\w*", each.name)[-1].lstrip("_")
        ranges += ranges_of(each.name, label, [*each.lines()], each.present, ranges)
    return tuple(ranges)


def shaped(
    tunables: Iterable[Tunable], values: Mapping[str, Any], reshape: Callable[..., Any] = np.reshape
) -> dict[str, Any]:
    """The value of each, in its own shape. That is its present one unless `values` has another."""
    return {
        each.name: reshape(values.get(each.name, each.present), each.present.shape)
        for each in tunables
    }


def moved(tunables: Iterable[Tunable], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from their present values."""
    present = shaped(tunables := [*tunables], {})
    return {k: v for k, v in shaped(tunables, values).items() if not np.array_equal(v, present[k])}


def variations(
    held: Sequence[Learnable], generator: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Other values, alternately for all weights and for a single one. Few for a large network."""
    if held:
        yield {each.name: each.negated() for each in held}
    while held:
        yield {each.name: each.drawn(generator) for each in held}
        one = held[int(generator.integers(len(held)))]
        yield {one.name: one.drawn(generator)}
        if sum(each.present.size for each in held) > MANY_WEIGHTS:
            return
