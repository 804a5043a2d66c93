"""A domain is a product of blocks, and a block is some entries under one geometry."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from kernproof.claim.domains.geometry import GEOMETRIES, Geometry
from kernproof.claim.domains.line import REALS, Line
from kernproof.claim.expr import DIMENSION, Expr, number, parameter, parameters

MAX_DIMENSION = 10_000


@dataclass(frozen=True)
class Ends:
    """An interval whose ends are formulas, such as [0,2*pi] or [0,T). None is infinite."""

    low: Expr | None
    high: Expr | None
    low_open: bool
    high_open: bool

    def bounds(self, value: Expr) -> Iterator[Expr]:
        if self.low:
            yield value > self.low if self.low_open else value >= self.low
        if self.high:
            yield value < self.high if self.high_open else value <= self.high

    def __str__(self) -> str:
        inside = f"{self.low or '-inf'},{self.high or 'inf'}"
        return f"{'(' if self.low_open else '['}{inside}{')' if self.high_open else ']'}"


@dataclass(frozen=True)
class Block:
    """`size` entries (None for any number), each in `line`; all but a box tie them together."""

    kind: str  # a key of GEOMETRIES
    size: int | None
    line: Line
    formulas: Ends | None = None  # they narrow `line`, which has only their rational ends
    power: str = ""  # the parameter that names a free dimension, as in R^d

    @property
    def ends(self) -> tuple[Expr | None, Expr | None]:
        """Those of `formulas`."""
        return (self.formulas.low, self.formulas.high) if self.formulas else (None, None)

    @property
    def open_ends(self) -> tuple[bool, bool]:
        interval = self.formulas or self.line
        return interval.low_open, interval.high_open

    def bounds(self, entries: Expr) -> list[Expr]:
        """What `formulas` ask of each entry."""
        return list(self.formulas.bounds(entries)) if self.formulas else []

    @property
    def geometry(self) -> Geometry:
        return GEOMETRIES[self.kind]

    def nearest(self, entries: Sequence[Fraction], step: Fraction | None) -> list[Fraction]:
        """A member near these entries; with a step, one about as round as that."""
        rounded, geometry = [self.line.nearest(entry, step) for entry in entries], self.geometry
        if geometry.contains(rounded) and not (step and geometry.equation_degree):
            return rounded
        return geometry.nearest(entries, rounded, step)

    def __contains__(self, point: Sequence[Fraction]) -> bool:
        return all(entry in self.line for entry in point) and self.geometry.contains(point)

    def __str__(self) -> str:
        geometry = self.geometry
        power = self.size - geometry.extra_entries if self.size else self.power or "n"
        written = "" if power == 1 and geometry.line is None else f"^{power}"
        return geometry.spelling.format(line=self.formulas or self.line, power=written)


@dataclass(frozen=True)
class Domain:
    """A product of blocks. One of them may be of every dimension."""

    blocks: tuple[Block, ...]

    @staticmethod
    def box(line: Line = REALS, size: int | None = 1) -> Domain:
        return Domain((Block("box", size, line),))

    @property
    def dimension(self) -> int | None:
        """The number of entries of a point; None for every dimension at once."""
        sizes = [block.size or 0 for block in self.blocks]
        return sum(sizes) if all(sizes) else None

    def with_outputs(self, dimension: int, outputs: int) -> Domain:
        """Its product with {0, ..., outputs - 1}."""
        labels = tuple(map(Fraction, range(outputs)))
        last = Block("box", 1, Line(labels[0], labels[-1], False, False, True, labels))
        return Domain((*(self if self.dimension else self.with_dimension(dimension)).blocks, last))

    @property
    def named_dimension(self) -> Expr | None:
        """The number of entries, where a parameter gives it."""
        name = next((block.power for block in self.blocks if block.power), "")
        others = 0 if name == DIMENSION.data else self.least_dimension - 1
        return None if not name else parameter(name) + number(others) if others else parameter(name)

    @property
    def parameters(self) -> tuple[str, ...]:
        ends = (end for block in self.blocks for end in block.ends if end)
        powers = (block.power for block in self.blocks if block.power)
        return tuple(dict.fromkeys([*(name for end in ends for name in parameters(end)), *powers]))

    @property
    def has_formulas(self) -> bool:
        """If so, `in` and `lines` speak of a wider set, and `Block.bounds` has the rest."""
        return any(block.formulas for block in self.blocks)

    @property
    def lines(self) -> tuple[Line, ...]:
        """The line of each entry; of the one generic entry where the dimension is free."""
        if self.dimension is None and len(self.blocks) > 1:
            return (REALS,)
        return tuple(block.line for block in self.blocks for _ in range(block.size or 1))

    @property
    def is_box(self) -> bool:
        return all(block.kind == "box" for block in self.blocks)

    @property
    def least_dimension(self) -> int:
        return sum(block.size or 1 + block.geometry.extra_entries for block in self.blocks)

    def with_dimension(self, entries: int | None) -> Domain:
        """The member of the same family (R^n, S^n) whose points have so many entries."""
        free = next((block for block in self.blocks if block.size is None), self.blocks[0])
        place = self.blocks.index(free)
        before, after = self.blocks[:place], self.blocks[place + 1 :]
        size = entries and entries - sum(block.size or 0 for block in before + after)
        return Domain((*before, replace(free, size=size, power=""), *after))

    def parts(self) -> Iterator[tuple[Block, slice]]:
        """Each block, with the entries of a point that it holds."""
        start = 0
        for block in self.blocks:
            if block.size is None:  # the blocks after it are counted from the end
                stop = start - sum(each.size or 0 for each in self.blocks)
            else:
                stop = start + block.size
            yield block, slice(start, stop or None)
            start = stop

    def finite_points(self, limit: int) -> list[tuple[Fraction, ...]] | None:
        """All points, if there are at most `limit`."""
        count = math.prod(len(line.values) for line in self.lines)
        if self.dimension is None or not 0 < count <= limit:
            return None
        points = itertools.product(*(line.values for line in self.lines))
        return [point for point in points if point in self]

    def __contains__(self, point: Sequence[Fraction]) -> bool:
        fits = self.least_dimension <= len(point) <= (self.dimension or math.inf)
        return fits and all(point[part] in block for block, part in self.parts())

    def __str__(self) -> str:
        return " x ".join(map(str, self.blocks)).replace(" x ".join(map(str, LATLON)), "latlon")


# Latitude and longitude, in degrees.
LATLON = tuple(Block("box", 1, Line(Fraction(-a), Fraction(a), False, False)) for a in (90, 180))
