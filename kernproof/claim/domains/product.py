"""A domain is a product of blocks, and a block is some entries under one geometry."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from kernproof.claim.domains.geometry import GEOMETRIES, Geometry
from kernproof.claim.domains.line import REALS, Line

MAX_DIMENSION = 10_000


@dataclass(frozen=True)
class Block:
    """`size` entries (None for any number), each in `line`; all but a box tie them together."""

    kind: str  # a key of GEOMETRIES
    size: int | None
    line: Line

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
        power = self.size - geometry.extra_entries if self.size else "n"
        written = "" if power == 1 and geometry.line is None else f"^{power}"
        return geometry.spelling.format(line=self.line, power=written)


@dataclass(frozen=True)
class Domain:
    """A product of blocks. One block alone may be of every dimension."""

    blocks: tuple[Block, ...]

    @staticmethod
    def box(line: Line = REALS, size: int | None = 1) -> Domain:
        return Domain((Block("box", size, line),))

    @property
    def dimension(self) -> int | None:
        """The number of entries of a point; None for every dimension at once."""
        return sum(block.size or 0 for block in self.blocks) or None

    @property
    def lines(self) -> tuple[Line, ...]:
        """The line of each entry; of the one generic entry where the dimension is free."""
        return tuple(block.line for block in self.blocks for _ in range(block.size or 1))

    @property
    def is_box(self) -> bool:
        return all(block.kind == "box" for block in self.blocks)

    @property
    def least_dimension(self) -> int:
        return self.dimension or 1 + self.blocks[0].geometry.extra_entries

    def with_dimension(self, entries: int | None) -> Domain:
        """The member of the same family (R^n, S^n) whose points have so many entries."""
        (block,) = self.blocks
        return Domain((replace(block, size=entries),))

    def parts(self) -> Iterator[tuple[Block, slice]]:
        """Each block, with the entries of a point that it holds."""
        start = 0
        for block in self.blocks:
            yield block, slice(start, block.size and start + block.size)
            start += block.size or 0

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
        return " x ".join(map(str, self.blocks))
