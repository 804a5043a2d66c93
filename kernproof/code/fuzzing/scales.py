"""Moves a parameter over many orders of magnitude, to where it matters on the domain."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Points, Runner
from kernproof.code.fuzzing.pools import origin
from kernproof.numeric.witness.space import FARTHEST, Space

Values = Mapping[str, Any]

# From the inverse square of the Earth's radius in metres to beyond that square.
MAGNITUDES = tuple(float(f"{digit}e{power}") for power in range(-15, 16) for digit in (1, 3))
PROBE_POINTS = 4  # points that tell whether a step has changed the kernel
MIN_CHANGE = 1e-3  # a change of the matrix, relative to its largest entry
MAX_UNCHANGED_STEPS = 4  # in a row, once the matrix has changed; then the sweep ends
MAX_PROBE_SECONDS = 0.5  # a parameter may set the amount of work, which no clock interrupts
OPEN_REACH = 3.0  # of the points, along a line without ends


def spanning_points(space: Space, generator: np.random.Generator, count: int) -> Floats:
    """Spread over the whole of each line that has two ends."""
    points = space.random(generator, count, OPEN_REACH)
    low, high = space.bounds
    bounded = (high - low < FARTHEST / 2) & space.is_box
    points[:, bounded] = generator.uniform(low[bounded], high[bounded], (count, bounded.sum()))
    points[0] = origin(space)
    return space.project(points)


def steps_that_change_the_matrix(
    sweep_values: Iterable[Values], runner_for: Callable[[Values], Runner], points: Points
) -> Iterator[Values]:
    """The values that change it by more than a factor: others add nothing."""
    last, quiet = None, None
    for values in sweep_values:
        runner, start = runner_for(values), time.monotonic()
        gram = runner.gram(points[:PROBE_POINTS])
        is_slow = last is not None and time.monotonic() - start > MAX_PROBE_SECONDS
        if is_slow or not np.isfinite(gram).all():
            return
        shape = gram / (np.abs(gram).max() or 1)
        if last is not None and np.abs(shape - last).max() > MIN_CHANGE:
            quiet = 0
            yield values
        elif quiet is not None and (quiet := quiet + 1) >= MAX_UNCHANGED_STEPS:
            return
        last = shape
