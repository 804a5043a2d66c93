"""A domain in one dimension, as the search sees it: ways to get points that lie in it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from kernproof.checker import Point
from kernproof.claim.domains import Block, Domain, Line
from kernproof.claim.domains.line import INSET
from kernproof.numeric.concrete_domain import concrete
from kernproof.numeric.evaluate import to_float
from kernproof.numeric.float_functions import LARGEST_WHOLE, Array

FREE_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 16, 64)  # tried for ^n; landmarks alone go higher
LANDMARKS = 24
FARTHEST = 1e150  # its square is still a float


def fractions(text: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, text.split()))


_SIMPLE = fractions("0 1 -1 2 1/2 -2 3 -1/2 4 -3 3/2 1/4 5 3/4 1/10 6 10 -10 1/3 100")


def dimensions(domain: Domain) -> tuple[int, ...]:
    """The dimensions worth trying, rising."""
    if domain.dimension:
        return (domain.dimension,)
    return tuple(size for size in FREE_DIMENSIONS if size >= domain.least_dimension)


@dataclass(frozen=True)
class Space:
    domain: Domain
    dimension: int

    @cached_property
    def parts(self) -> tuple[tuple[Block, slice], ...]:
        fixed = self.domain if self.domain.dimension else self.domain.with_dimension(self.dimension)
        return tuple(concrete(fixed).parts())

    @cached_property
    def bounds(self) -> Array:
        """The least and the greatest float of each entry, as two rows."""
        ends = [_float_ends(block.line) for block, _ in self.parts]
        return np.repeat(np.array(ends).T, [block.size or 0 for block, _ in self.parts], axis=1)

    @property
    def is_discrete(self) -> bool:
        return all(block.line.integer or block.line.values for block, _ in self.parts)

    @property
    def is_box(self) -> bool:
        return self.domain.is_box

    @cached_property
    def middle(self) -> Array:
        """A plain point, away from the boundary where there is room."""
        low, high = self.bounds
        point = np.where(high - low < FARTHEST / 2, (low + high) / 2, np.clip(0, low + 1, high - 1))
        return self.project(point)

    def project(self, points: Array) -> Array:
        """Nearby floats in the domain. The entries of a point run along the last axis."""
        result: Array = np.clip(np.asarray(points, dtype=float), -FARTHEST, FARTHEST)
        for block, part in self.parts:
            result[..., part] = _project(block, result[..., part])
        return result

    def place(self, figure: Array, centre: Array, scales: Iterable[float]) -> Array:
        """The figure at each scale around the centre, moved and shrunk to fit where it must."""
        low, high = self.bounds
        boxed = np.concatenate([[b.kind == "box"] * (b.size or 0) for b, _ in self.parts])
        extent = np.ptp(figure, axis=0) * boxed
        room = min((high - low)[extent > 0] / extent[extent > 0], default=math.inf)
        fitting = list(dict.fromkeys(min(scale, room) for scale in scales))
        sets = centre + np.array(fitting)[:, None, None] * figure
        sets += boxed * np.maximum(0, low - sets.min(axis=1, keepdims=True))
        sets -= boxed * np.maximum(0, sets.max(axis=1, keepdims=True) - high)
        return self.project(sets)

    def random(self, rng: np.random.Generator, count: int, scale: float) -> Array:
        """Points spread about `scale` wide, or over all of a smaller domain."""
        points = np.empty((count, self.dimension))
        for block, part in self.parts:
            points[:, part] = _random(block, rng, count, scale)
        return self.project(points)

    def landmarks(self) -> Array:
        """Zeros, ends, corners and small numbers, the simplest first."""
        return _landmarks(self)

    def exact(self, row: Iterable[float], digits: int | None = None) -> Point:
        """A point exactly in the domain, for a row of floats that is in it but for rounding."""
        entries = [float(entry if digits is None else f"{entry:.{digits}g}") for entry in row]
        return self.nearest(list(map(simple_fraction, entries)))

    def nearest(self, entries: Sequence[Fraction], step: Fraction | None = None) -> Point:
        """A point of the domain near these entries; with a step, one as round as that."""
        return tuple(e for block, part in self.parts for e in block.nearest(entries[part], step))


@lru_cache(maxsize=4096)
def simple_fraction(value: float) -> Fraction:
    """A short rational that rounds to this float: 1/3 or 0.1, and not their binary expansions."""
    decimal = Fraction(repr(float(value)))
    short = decimal.limit_denominator(1000) if decimal.denominator > 1000 else decimal
    return short if float(short) == value else decimal


@lru_cache(maxsize=256)
def _float_ends(line: Line) -> tuple[float, float]:
    ends = [end for end in (line.low, line.high) if end is not None]
    size = ends[1] - ends[0] if len(ends) == 2 else max([Fraction(1), *map(abs, ends)])
    low, high = line.inner_ends(INSET * size if all(ends) else INSET * min(size, Fraction(1)))
    far = LARGEST_WHOLE if line.integer else FARTHEST
    floats = -far if low is None else to_float(low), far if high is None else to_float(high)
    return min(max(floats[0], -FARTHEST), FARTHEST), min(max(floats[1], -FARTHEST), FARTHEST)


def _project(block: Block, points: Array) -> Array:
    line = block.line
    if block.geometry.line is None:
        points = np.clip(points, *_float_ends(line))
    if line.values:
        values = np.clip([to_float(value) for value in line.values], -FARTHEST, FARTHEST)
        points = values[np.searchsorted((values[1:] + values[:-1]) / 2, points)]
    elif line.integer:
        points = np.round(points)
    return np.asarray(block.geometry.project(np, points))


def _random(block: Block, rng: np.random.Generator, count: int, scale: float) -> Array:
    shape = count, block.size or 1
    normal, (low, high) = rng.standard_normal(shape), _float_ends(block.line)
    if block.geometry.scatter:
        return np.asarray(block.geometry.scatter(np, rng, normal, scale))
    if block.line.values:
        return rng.choice([to_float(value) for value in block.line.values], shape)
    scale = max(scale, 2) if block.line.integer else scale
    if high - low <= 4 * scale:
        return rng.uniform(low, high, shape)
    points = np.clip(0, low, high) + scale * normal
    return np.asarray(2 * np.clip(points, low, high) - points)  # reflected at the ends


def _simple_values(line: Line) -> list[float]:
    ends = [end for end in (line.low, line.high) if end is not None]
    values = [*_SIMPLE[:3], *ends, *_SIMPLE[3:8], *line.values]
    if len(ends) == 2:
        shares = fractions("1/2 1/4 3/4 1/10 9/10 1/1000 999/1000")
        values += [ends[0] + share * (ends[1] - ends[0]) for share in shares]
    values += _SIMPLE[8:]
    if len(ends) == 1:
        values += [ends[0] + gap for gap in (*_SIMPLE, Fraction(1, 1000), Fraction(-1, 1000))]
    inside = dict.fromkeys(value for value in values if value in line)
    return [to_float(value) for value in itertools.islice(inside, LANDMARKS)]


def _block_landmarks(block: Block) -> Array:
    size = block.size or 1
    values = _simple_values(block.line)
    if block.kind == "box" and size == 1:
        return np.array(values)[:, None]
    if block.geometry.landmarks:
        starts: Sequence[Sequence[float]] = block.geometry.landmarks
        values = values[:3]
    else:
        ranks = sorted(itertools.product(range(min(4, len(values))), repeat=min(size, 3)), key=sum)
        starts = [[values[rank] for rank in reversed(each)] for each in ranks[: LANDMARKS // 2]]
    rows = [[*head, *[values[0]] * (size - len(head))] for head in starts if len(head) <= size]
    rows += [[value] * size for value in values[1:6]]
    rows += [
        list(np.resize(values[i : i + period], size))
        for i, period in ((0, 2), (1, 2), (1, 5), (2, 7))
        if i < len(values)
    ]
    rows += [row[::-1] for row in rows[1:4]]
    return _project(block, np.array(rows, dtype=float))


@lru_cache(maxsize=64)
def _landmarks(space: Space) -> Array:
    blocks = [_block_landmarks(block) for block, _ in space.parts]
    picks = [[0] * len(blocks)]
    for rank in range(1, LANDMARKS):
        picks += [[rank * (i == j) for i in range(len(blocks))] for j in range(len(blocks))[:4]]
        picks.append([rank] * len(blocks))
    rows = (np.hstack([b[i % len(b)] for b, i in zip(blocks, p, strict=True)]) for p in picks)
    distinct = {row.tobytes(): row for row in rows}
    points = space.project(np.array(list(distinct.values())[:LANDMARKS]))
    points.flags.writeable = False
    return points
