"""Structured point sets of a space: where kernels that are not valid tend to show it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness import figures
from kernproof.numeric.witness.space import Space

SMALL = 64  # points: an eigenvalue problem of well under a millisecond
LARGE = 200  # points: the checker takes about a second over all their pairs
FAR_OFFSETS = (1e3, 1e6)

COARSE = (1, 2, 5)
FINE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)


def round_scales(low: float, high: float, mantissas: Sequence[float] = COARSE) -> list[float]:
    """The round numbers between two bounds, rising."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    numbers = (float(f"{mantissa}e{power}") for power in powers for mantissa in mantissas)
    return [number for number in numbers if low <= number <= high]


def small_figures(dimension: int, rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    """Each in at most `dimension` dimensions, those with few points first."""
    for count in (3, 5, 12):
        yield "line", figures.line(count)
    if dimension >= 2:
        yield "diagonal", figures.line(6) * np.ones(dimension)
        yield "lattice", figures.grid(3, 3) - 1
        yield "circle", figures.with_centre(figures.circle(8))
        yield "circle", figures.with_centre(figures.circle(6))
    if dimension >= 3:
        yield "simplex", figures.with_centre(figures.simplex(min(dimension + 1, SMALL - 1)))
        yield "cross", figures.with_centre(figures.cross(min(dimension, SMALL // 2 - 1)))
        yield "lattice", figures.grid(3, 3, 3) - 1
        yield "cube", figures.cube(min(dimension, 5))
        yield "sphere", figures.with_centre(figures.sphere(min(dimension, 8), 40, rng))
    if dimension >= 2:
        yield "circle", figures.circle(30)
        yield "lattice", figures.grid(6, 6)
    yield "line", figures.line(40) - 20


def large_figures(dimension: int, rng: np.random.Generator) -> Iterator[Array]:
    """Those that fill the dimension come first. Each has about LARGE points."""
    if dimension >= 6:
        yield figures.cube(min(dimension, 8))
        yield figures.with_centre(figures.roots(min(dimension, 10)))
        yield figures.with_centre(figures.sphere(dimension, LARGE, rng))
        corners = figures.simplex(min(dimension - 1, LARGE // 4))
        yield figures.product(figures.cube(2), corners)
    for own in range(min(dimension, 6), 1, -1)[:2]:
        yield figures.lattice_ball(own, LARGE)
        yield figures.lattice_ball(own, LARGE, even=True) if own > 2 else figures.honeycomb(LARGE)
        yield figures.sphere(own, LARGE, rng) * 3 if own > 2 else figures.circle(LARGE) * 10
    if dimension > 3:
        yield figures.circle(LARGE) * 10
    yield figures.line(LARGE)


def structured_sets(space: Space, rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    """Named sets of at most SMALL points in the space, for a kernel of unknown scale."""
    landmarks, origin = space.landmarks(), space.landmarks()[0]
    yield "landmarks", np.array(landmarks)
    yield "duplicates", np.repeat(space.random(rng, 4, 1.0), 2, axis=0)
    for name, figure in small_figures(space.dimension, rng):
        embedded = figures.embed(figure, space.dimension)
        for points in space.place(embedded, origin, (1, 0.5, 0.1, 3, 0.01, 20)):
            yield name, points
    cloud = rng.standard_normal((8, space.dimension))
    for centre in (origin, space.random(rng, 1, 1.0)[0]):
        for points in space.place(cloud, centre, (1e-2, 1e-4, 1e-8)):
            yield "cluster", points
    for offset in FAR_OFFSETS:
        centre = space.project(np.full(space.dimension, offset))
        for points in space.place(cloud, centre, (1, 1e-2)):
            yield "far offset", points
