"""The stages that show the referee plain point sets: landmarks, figures, random points."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from kernproof.checker import Refuted
from kernproof.claim.domains import MAX_DIMENSION
from kernproof.claim.expr import walk
from kernproof.numeric.evaluate import to_float
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness import figures
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.point_sets import (
    FINE,
    LARGE,
    large_figures,
    round_scales,
    small_figures,
)
from kernproof.numeric.witness.referee import Referee

# A stage yields after each small step, so that the search can share its budget among the cases.
Steps: TypeAlias = Iterator[Refuted | None]

STEP = 30_000  # units of work that one batch of sets may take
HIGH_DIMENSIONS = (128, 1024, MAX_DIMENSION)
ROUNDS = 12  # of random sets for one case
WHOLE_DOMAIN = 512  # points of a finite domain that are taken all at once

_LOG_SPREADS = np.array([0.5, 2, 6]).reshape(3, 1, 1)


def inspect_in_batches(referee: Referee, case: Case, sets: Array) -> Steps:
    while sets.shape[1] > 2 and case.float_cost(sets.shape[1] ** 2) > 10 * STEP:
        sets = sets[:, : (sets.shape[1] + 1) // 2]
    each = case.float_cost(sets.shape[1] ** 2) - case.float_cost(0) + sets.shape[1] ** 2 / 20
    count = max(1, int(STEP / each))
    for start in range(0, len(sets), count):
        yield referee.inspect(case, sets[start : start + count])


def landmarks(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    yield from inspect_in_batches(referee, case, case.space.landmarks()[None])


def small_sets(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    """Regular figures at round scales, which make the plainest witnesses, and random sets."""
    space = case.space
    yield from landmarks(referee, case, rng)
    scales = _scales(case, 1e-3, 30)
    for index, (_, figure) in enumerate(small_figures(space.dimension, rng)):
        embedded = figures.embed(figure, space.dimension)
        yield from inspect_in_batches(referee, case, space.place(embedded, _origin(case), scales))
        if index % 3 == 1:
            sets = [space.random(rng, 8 + 2 * index, scale) for scale in scales[::2]]
            yield from inspect_in_batches(referee, case, np.array(sets))


def random_sets(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    """Random points, and figures at random places, angles and sizes."""
    space = case.space
    centres = _written_numbers(case)
    yield from inspect_in_batches(referee, case, np.vstack([space.landmarks(), centres])[None])
    for _ in range(ROUNDS):
        scales = np.array(_scales(case, 1e-4, 1e4)[::2]) * rng.uniform(0.5, 2)
        sets = [space.random(rng, 20, scale) for scale in scales]
        spread = np.exp(rng.standard_normal((3, 20, space.dimension)) * _LOG_SPREADS)
        sets += list(space.project(spread * rng.choice([1, 1, -1], spread.shape)))
        sets += list(space.project(np.array(sets[::4]) * (rng.random((20, space.dimension)) < 0.5)))
        yield from inspect_in_batches(referee, case, np.array(sets))
        choices = [figure for _, figure in small_figures(space.dimension, rng)]
        figure = figures.embed(choices[rng.integers(len(choices))], space.dimension, rng)
        places = [*space.random(rng, 2, float(rng.choice(scales))), rng.choice(centres)]
        sizes = case.scale * 10 ** rng.uniform(-3, 1, 6)
        yield from inspect_in_batches(
            referee, case, np.vstack([space.place(figure, place, sizes) for place in places])
        )


def high_dimensions(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    for dimension in HIGH_DIMENSIONS if case.claim.domain.dimension is None else ():
        if (higher := case.in_dimension(dimension)).fits:
            marks = higher.space.landmarks()
            case.meter.work += 5 * dimension
            few = np.vstack([marks[:3], marks[np.ptp(marks, axis=1) == 0][:4], marks[-5:-3]])
            yield from inspect_in_batches(referee, higher, few[None])


def large_sets(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    """Lattices, spheres and clouds of some hundred points; all of a small finite domain."""
    space = case.space
    domain = (
        space.domain if space.domain.dimension else space.domain.with_dimension(space.dimension)
    )
    if everything := domain.finite_points(WHOLE_DOMAIN):
        points = np.array([[list(map(to_float, point)) for point in everything]])
        yield referee.inspect(case, space.project(points))
        return
    shapes = [figures.embed(f, space.dimension) for f in large_figures(space.dimension, rng)]
    fine = _scales(case, 0.02, 4, FINE)
    seen: set[int] = set()
    for phase in range(4):  # a coarse sweep of the scales, then those in between
        for shape in shapes:
            scales = [*fine[phase::4], 1e6 if phase else case.scale / 1000]
            centre = space.middle if phase % 2 else _origin(case)
            sets = space.place(shape, centre, scales)
            if not space.is_box:  # as it stands, it may go round a sphere
                sets = np.vstack([space.place(shape, 0 * centre, [1, 0.1]), sets])
            distinct = {hash(points.tobytes()): points for points in sets}
            if fresh := [points for key, points in distinct.items() if key not in seen]:
                seen.update(distinct)
                yield from inspect_in_batches(referee, case, np.array(fresh))
        clouds = [space.random(rng, LARGE, case.scale * 3.0**k) for k in (phase - 2, 2 - phase)]
        yield from inspect_in_batches(referee, case, np.array(clouds))


def _origin(case: Case) -> Array:
    """The simplest point from which a figure along the first axes has room."""
    origin = np.array(case.space.landmarks()[0])
    for block, part in case.space.parts:
        if block.geometry.roomy_point:
            origin[part] = block.geometry.roomy_point(block.size or 1)
    return origin


def _scales(
    case: Case, low: float, high: float, mantissas: tuple[float, ...] = (1, 2, 5)
) -> list[float]:
    """Round multiples of the kernel's own scale, those near it first."""
    scales = round_scales(case.scale * low, case.scale * high, mantissas)
    if case.space.is_discrete:
        scales = [scale for scale in scales if scale >= 1 and scale % 1 == 0] or scales
    return sorted(scales, key=lambda scale: abs(np.log(scale / case.scale)))


def _written_numbers(case: Case) -> Array:
    """Points at the numbers that the claim holds, and beyond them: a formula changes there."""
    written = [to_float(node.data) for node in walk(case.formula) if node.op == "num"]
    numbers = sorted({1.0, *written, *case.floats.values()}, key=abs, reverse=True)[:8]
    values = [t * factor for t, factor in itertools.product(numbers, (1, -1, 2, -2))]
    return case.space.project(np.array(values)[:, None] * np.ones(case.space.dimension))
