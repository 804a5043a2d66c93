"""The sets of points that are tried on a domain, before Hypothesis steers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Runner
from kernproof.code.fuzzing.rounding import SAFETY, Calibration
from kernproof.numeric.witness.point_sets import structured_sets
from kernproof.numeric.witness.space import Space

CLOUD = 24  # points
LATTICE_SIDES = (100, 12, 5)  # in 1, 2 and 3 dimensions
_LATTICE_STEPS = 2 ** np.arange(-2, 4.5, 0.25)  # of the kernel's own length
_SCALES = (1, 0.3, 3, 0.1, 10, 0.03, 100, 1000)
_AROUND = np.array([0, 1, 2, -1, -2, 0.5, -0.5, 1e-3, -1e-3])
_BESIDE = np.array([0.5, -0.5, 0.25, -0.25])


def origin(space: Space) -> Floats:
    """A plain point of the space: off its boundary if it is continuous, and small if not."""
    return space.landmarks()[0] if space.is_discrete else space.middle


def plain_points(space: Space, count: int) -> Floats:
    """Points of size about 1 with nothing special about them, the same for every seed."""
    return space.random(np.random.default_rng(0), count, 1.0)


def sweep(
    space: Space, generator: np.random.Generator, length: float, thresholds: Sequence[float]
) -> Iterator[tuple[str, Floats]]:
    """The kinds take turns, so that a short sweep has seen some of each."""
    kinds: dict[str, list[Floats]] = {}
    for name, points in structured_sets(space, generator):
        kinds.setdefault(name, []).append(points)
    kinds = {"landmarks": kinds.pop("landmarks"), "cloud": [], **kinds}
    kinds["cloud"] = [space.random(generator, CLOUD, scale) for scale in _SCALES]
    turns = [[(name, points) for points in sets] for name, sets in kinds.items()]
    if not 0.03 <= length <= 10:  # the structured sets were laid out for a length near 1
        start = space.landmarks()[0]
        scaled = (start + (points - start) * 3 * length for _, points in _in_turn(turns))
        turns += [[("own scale", space.project(points)) for points in scaled]]
    near = [
        ("threshold", points) for value in thresholds for points in _near(space, value, generator)
    ]
    ordered = _in_turn(turns)
    return iter([*ordered[: len(turns)], *near, *ordered[len(turns) :]])


def _in_turn(turns: list[list[tuple[str, Floats]]]) -> list[tuple[str, Floats]]:
    return [each for each in chain.from_iterable(zip_longest(*turns)) if each is not None]


def _near(space: Space, value: float, generator: np.random.Generator) -> Iterator[Floats]:
    """Points whose entries, gaps, norms or products are about this value, on either side."""
    ones, axes = np.ones(space.dimension), np.eye(min(space.dimension, 3), space.dimension)
    for sign in (1, -1):
        around = (sign * value + _AROUND * min(1, 10 * value))[:, None] * ones
        others = sign * np.array([0, value**0.5 + 0.1, value * 1.5, value * 0.9])[:, None] * axes[0]
        spread = sign * value * (1.1 + 0.05 * generator.standard_normal((2, space.dimension)))
        yield space.project(np.vstack([around, others, sign * value * axes, spread]))
    # A fault that involves a point on the threshold goes with a nudge, and passes for rounding.
    yield space.project((value + _BESIDE * min(1, 10 * value))[:, None] * ones)


def failing_lattice(runner: Runner, calibration: Calibration, space: Space) -> Floats | None:
    """For a kernel of x - z, one row gives a large lattice's matrix. Many steps are tried."""
    if space.is_discrete or not space.is_box:
        return None
    plain = plain_points(space, 4) * calibration.length
    moved = [
        runner.gram(list(space.project(plain + shift * calibration.length))) for shift in (0, 0.7)
    ]
    if not np.allclose(moved[0], moved[1], rtol=calibration.floor**0.5, atol=0):
        return None
    used = min(space.dimension, len(LATTICE_SIDES))
    side, axes = LATTICE_SIDES[used - 1], np.eye(used, space.dimension)
    grid = np.indices((side,) * used).reshape(used, -1).T
    gaps = np.indices((2 * side - 1,) * used).reshape(used, -1).T - (side - 1)
    places = np.ravel_multi_index(
        tuple((grid[:, None] - grid + side - 1).T), (2 * side - 1,) * used
    )
    worst, found = SAFETY * calibration.floor * len(grid), None
    for step in (float(f"{calibration.length * factor:.2g}") for factor in _LATTICE_STEPS):
        points = space.middle + step * gaps[len(gaps) // 2 :] @ axes
        if (space.project(points) != points).any():
            continue
        half = runner.gram([space.middle], list(points))[0]
        gram = np.concatenate([half[:0:-1], half])[places] / np.abs(half).max()
        if np.isfinite(gram).all() and (depth := -np.linalg.eigvalsh(gram)[0]) > worst:
            worst, found = depth, space.project(space.middle + step * grid @ axes)
    return found
