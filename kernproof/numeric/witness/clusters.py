"""The stage at high precision. A tight cluster exposes one bad Taylor coefficient, and a
lattice a stretch of the spectrum that is negative by less than a float can see."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from kernproof.checker import Point
from kernproof.claim.expr import walk
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.point_sets import round_scales
from kernproof.numeric.witness.poles import kinks
from kernproof.numeric.witness.precise import PreciseKernel
from kernproof.numeric.witness.referee import Referee
from kernproof.numeric.witness.scans import Steps
from kernproof.numeric.witness.space import fractions, simple_fraction

LONGEST = 130  # points in a row: as many Taylor coefficients
MAX_BITS = 8192
TWINS = 3  # kinks that get a pair of clusters
PLANS_BEFORE_TWINS = 4  # the cheapest ones
LARGEST_STEP = 1_200_000  # units of work for one set

_Figure = Sequence[Sequence[int]]
_TIGHT = Fraction(1, 1000)


def clusters(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    space = case.space
    kernel = PreciseKernel(case, 512)
    points = [
        space.exact(point, 2)
        for scale in (1, 10)
        for point in space.random(rng, 3, scale * case.scale)
    ]
    for x, z in itertools.pairwise(points):
        yield referee.confirm(kernel.pair_failure(x, z))
    marks = space.landmarks()[: 2 + 2000 // space.dimension]
    yield referee.confirm(kernel.failure(list(dict.fromkeys([*map(space.exact, marks), *points]))))
    for points, bits in _sets(case, rng):
        if len(points) > 1 and case.ball_cost(len(points) ** 2 // 2, bits) <= LARGEST_STEP:
            referee.note(case, 1, len(points))
            yield referee.confirm(PreciseKernel(case, bits).failure(points))


def _sets(case: Case, rng: np.random.Generator) -> Iterator[tuple[list[Point], int]]:
    seen = set()
    for index, (centre, figure, spacing) in enumerate(_plans(case, rng)):
        if index == PLANS_BEFORE_TWINS:
            yield from _twins(case)
        points = _placed(case, centre, figure, spacing * _round_scale(case))
        if tuple(points) not in seen:
            seen.add(tuple(points))
            yield points, _bits(max(map(max, figure)), spacing)


def _bits(order: int, spacing: Fraction) -> int:
    """The last pivot of a cluster is about spacing^(2 order) / order!."""
    loss = math.log2(math.ceil(1 / spacing)) + math.log2(order + 1)
    return min(MAX_BITS, 256 * math.ceil(1 + 2.2 * order * loss / 256))


def _twins(case: Case) -> Iterator[tuple[list[Point], int]]:
    """Two clusters, a kink apart. A valid kernel is nowhere rougher than on its diagonal."""
    space = case.space
    pairs = list(itertools.islice(dict.fromkeys(kinks(case)), TWINS))
    if not space.is_box:
        first = space.exact(space.landmarks()[0])
        opposite = tuple(-entry for entry in first)
        pairs += [(opposite, first)] * (opposite != first and opposite in space.domain)
    for count, power in ((4, 1), (6, 4), (3, 13), (12, 13), (3, 70)):
        for x, z in pairs:
            near = _placed(case, z, _row(count), _TIGHT**power * _round_scale(case))
            if space.is_box:
                far = [space.nearest([p[0] + x[0] - z[0], *p[1:]]) for p in near]
            else:
                far = [tuple(-entry for entry in point) for point in near]
            both = itertools.chain.from_iterable(zip(near, far, strict=True))
            yield list(dict.fromkeys(both)), _bits(count, _TIGHT**power)


def _plans(case: Case, rng: np.random.Generator) -> Iterator[tuple[Point, _Figure, Fraction]]:
    """A centre, a figure of whole offsets, and its spacing as a share of the kernel's scale."""
    space, size = case.space, case.space.dimension
    marks = space.landmarks()
    first = space.exact(marks[0])
    others = [space.middle, *marks[1:4], *space.bounds[np.abs(space.bounds).max(axis=1) < 1e9]]
    others += list(space.random(rng, 2, 3 * case.scale))
    centres = [first]
    if not (case.is_stationary and space.is_box):
        centres = list(dict.fromkeys([first, *(space.exact(space.project(c), 6) for c in others)]))
    for spacing in (_TIGHT, _TIGHT**4, _TIGHT**13):
        yield first, _row(6), spacing
    yield first, _row(16), _TIGHT
    for own in range(2, min(size, 4) + 1):
        yield first, _corner(own, 16), _TIGHT**2
    for centre in centres[1:]:
        yield centre, _row(8), _TIGHT**2
        if size > 1:
            yield centre, _corner(min(size, 3), 10), _TIGHT**2
    yield first, _row(_points_needed(case)), _TIGHT
    for spacing in fractions("1/5 1/2 1/20 1"):
        yield first, _row(40), spacing
    if size > 1:
        yield first, [[i] * min(size, 8) for i in range(24)], _TIGHT
    for own in range(min(size, 6), 1, -1):
        yield first, _corner(own, 56), _TIGHT**2
    for centre in centres[1:3]:
        yield centre, _row(32), _TIGHT
    yield first, _row(72), _TIGHT
    for spacing in fractions("1/10 1/4 2"):
        yield first, _row(90), spacing


def _row(count: int) -> _Figure:
    return [[i] for i in range(count)]


def _corner(dimension: int, count: int) -> _Figure:
    """The first exponents of monomials by degree: as points, they tell those monomials apart."""
    degrees = (
        [indices.count(axis) for axis in range(dimension)]
        for degree in itertools.count()
        for indices in itertools.combinations_with_replacement(range(dimension), degree)
    )
    return list(itertools.islice(degrees, count))


def _points_needed(case: Case) -> int:
    """Enough to reach the highest power that the formula names."""
    exponents = (node.args[1] for node in walk(case.formula) if node.op == "^")
    written = [each.data for exponent in exponents for each in walk(exponent) if each.op == "num"]
    return max([32, *(int(n) + 4 for n in (*written, *case.parameters.values()) if n < LONGEST)])


def _round_scale(case: Case) -> Fraction:
    width = np.ptp(case.space.bounds, axis=0).max() or 1
    scale = min(case.scale, width)
    return simple_fraction(round_scales(scale / 3, scale * 1.01)[-1])


def _placed(case: Case, centre: Point, figure: _Figure, step: Fraction) -> list[Point]:
    """The figure from the centre on, turned inwards and shrunk where the domain ends."""
    space = case.space
    low, high = space.bounds
    # On a sphere or a simplex the largest entry follows from the others.
    axes = sorted(range(space.dimension), key=lambda i: abs(centre[i]) * (not space.is_box))
    steps = {}
    for axis, reach in zip(axes, map(max, zip(*figure, strict=True)), strict=False):
        above, below = high[axis] - float(centre[axis]), float(centre[axis]) - low[axis]
        own = step
        while own * reach > max(above, below) > 0:
            own /= 2
        own = max(Fraction(1), own) if space.is_discrete else own
        steps[axis] = own if own * reach <= above or above >= below else -own
    points = []
    for offsets in figure:
        entries = list(centre)
        for (axis, own), offset in zip(steps.items(), offsets, strict=False):
            entries[axis] += own * offset
        points.append(space.nearest(entries, None if space.is_box else step / 1000))
    case.meter.work += 10 * len(figure) * space.dimension
    return list(dict.fromkeys(points))
