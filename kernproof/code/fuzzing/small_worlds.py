"""Pools of a strategy's points that lie close together, as its ordinary draws seldom do.

A strategy builds a point from primitive choices. A backend of Hypothesis that has only a few
answers to each gives all the small points, or the neighbours of one point. The strategy still
builds and filters each of them, so none lies outside it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from random import Random
from typing import Any

from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from kernproof.code.fuzzing.drawing import StopDrawing, explore
from kernproof.code.fuzzing.shrinking import complexity
from kernproof.errors import InputError

BACKEND = "kernproof-small-worlds"
# The values that a choice has, the length of a string's free part, whether the points lie around
# one other, and how many of them are kept. 1/(1 + edit distance) fails only on the last pool.
WORLDS = (
    (2, 3, False, 48),
    (2, 4, False, 48),
    (2, 4, True, 48),
    (3, 3, False, 48),
    (4, 2, False, 48),
    (3, 3, True, 48),
    (2, 6, False, 127),
)
MOST_DRAWS, PATIENCE = 400, 60  # in all, and in a row that bring no new point
GOING_ON = 0.7  # the chance of one more item, so that a list has two or three
STRAYING = 0.25  # the chance that a neighbour makes a choice in its own way
STEM, SPREAD = 6, 16  # around a point: the further length of its strings, and values of a choice


@dataclass
class _World:
    width: int
    depth: int
    size: int
    centre: int | None  # the seed of the point whose neighbours these are
    random: Random
    draws: int = 0
    last_new: int = 0
    points: dict[tuple[int, str], Any] = field(default_factory=dict)

    def keep(self, point: Any) -> float | None:
        if (key := complexity(point)) not in self.points:
            self.points[key], self.last_new = point, self.draws
        return 0.0 if len(self.points) < 2 * self.size else None


_world: ContextVar[_World] = ContextVar("world")


def close_pools(strategy: Any, seed: int) -> Iterator[tuple[str, list[Any]]]:
    AVAILABLE_PROVIDERS[BACKEND] = f"{__name__}.{FewChoices.__name__}"
    random = Random(seed)
    for width, depth, is_centred, size in WORLDS:
        world = _World(width, depth, size, random.getrandbits(32) if is_centred else None, random)
        token = _world.set(world)
        try:
            with suppress(InputError):  # its filters may let no such point through
                explore(strategy, world.keep, MOST_DRAWS, seed, BACKEND)
        finally:
            _world.reset(token)
        if len(world.points) > 2:
            pool = [world.points[key] for key in sorted(world.points)[:size]]
            yield "near neighbours" if is_centred else "small points", pool


class FewChoices(PrimitiveProvider):
    """Makes the choices of one point."""

    lifetime = "test_case"

    def __init__(self, data: Any, /) -> None:
        super().__init__(data)
        self._world = world = _world.get()
        self._choices = 0
        world.draws += 1
        if world.draws > min(MOST_DRAWS, world.last_new + PATIENCE):
            raise StopDrawing

    def _shared(self) -> Random:
        """Makes the next choice alike for all points of the world."""
        self._choices += 1
        return Random(f"{self._world.centre} {self._choices}")

    def _index(self, count: float) -> int:
        world = self._world
        own = world.random.randrange(int(min(world.width, count)))
        if world.centre is None:
            return own
        start = self._shared().randrange(int(min(SPREAD, count)))
        return int((start + own * (world.random.random() < STRAYING)) % count)

    def _sequence(self, symbols: int, min_size: int, max_size: float) -> list[int]:
        """A free part of a few symbols, at one place of a stem that all points share."""
        world, shared = self._world, self._shared()
        if not symbols:
            return []
        is_centred = world.centre is not None
        longest = int(min(max_size, min_size + world.depth + STEM * is_centred))
        letters = min(symbols, SPREAD) if is_centred else 1
        stem = [shared.randrange(letters) for _ in range(max(longest - world.depth, 0))]
        lengths = range(max(min_size - len(stem), 0), longest - len(stem) + 1)
        width = min(world.width, symbols)
        (length,) = world.random.choices(lengths, [width**each for each in lengths])
        place = shared.randint(0, len(stem))
        return [*stem[:place], *world.random.choices(range(width), k=length), *stem[place:]]

    def draw_boolean(self, p: float = 0.5, **_: Any) -> bool:
        if not 0 < p < 1:
            return p >= 1
        if self._world.centre is None:
            return self._world.random.random() < min(p, GOING_ON)
        return (self._shared().random() < p) != (self._world.random.random() < STRAYING / 2)

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        low = -math.inf if min_value is None else min_value
        high = math.inf if max_value is None else max_value
        start = max(low, min(0, high - SPREAD))
        return int(start) + self._index(min(high, start + 2 * SPREAD) - start + 1)

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        smallest_nonzero_magnitude: float,
        **_: Any,
    ) -> float:
        step = min(1.0, max_value / 4 - min_value / 4)
        value = max(min_value, min(0.0, max_value - 4 * step)) + step * self._index(5)
        is_allowed = value == 0 or abs(value) >= smallest_nonzero_magnitude
        return (
            value
            if is_allowed and min_value < value < max_value
            else _plainest(min_value, max_value)
        )

    def draw_string(
        self, intervals: Any, *, min_size: int = 0, max_size: float = math.inf, **_: Any
    ) -> str:
        indices = self._sequence(len(intervals), min_size, max_size)
        return "".join(map(intervals.char_in_shrink_order, indices))

    def draw_bytes(self, min_size: int = 0, max_size: float = math.inf, **_: Any) -> bytes:
        return bytes(self._sequence(256, min_size, max_size))


def _plainest(low: float, high: float) -> float:
    return low if low >= 0 else high if high <= 0 else 0.0
