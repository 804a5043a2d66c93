"""Everything that Hypothesis draws: points, and sets of points steered towards a failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st

from kernproof.code.fuzzing.calling import Floats
from kernproof.errors import InputError
from kernproof.numeric.witness.space import Space

POINTS_PER_EXAMPLE = 6
OCTAVES = 12  # a set is scaled by up to 2^12 either way, in quarters of an octave


class StopDrawing(BaseException):
    """Ends a run at once. Hypothesis would take an Exception for a failure, and replay it."""


def explore(
    strategy: Any,
    score: Callable[[Any], float | None],
    examples: int,
    seed: int,
    backend: str = "hypothesis",
) -> None:
    """Draws examples, climbing towards a high score, until the score is None."""
    if hypothesis.currently_in_test_context():  # of the user's own; tests nest only across threads
        with ThreadPoolExecutor(1) as other:
            return other.submit(
                copy_context().run, explore, strategy, score, examples, seed, backend
            ).result()
    raised: list[Exception] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=max(examples, 1),
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.target] * (backend == "hypothesis")],
        backend=backend,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        database=None,
        deadline=None,
        derandomize=False,
    )
    @hypothesis.given(strategy)
    def run(example: Any) -> None:
        try:
            value = score(example)
        except Exception as error:  # raised again below, unchanged
            raised.append(error)
            value = None
        if value is None:
            raise StopDrawing
        hypothesis.target(value, label="minus the least eigenvalue")

    try:
        with suppress(StopDrawing):
            run()
    except Exception as error:  # the user's strategy may raise anything
        raise InputError(f"the strategy fails: {type(error).__name__}: {error}") from error
    if raised:
        raise raised[0]


def collect(strategy: Any, examples: int, seed: int) -> list[Any]:
    """Draws from a strategy, with repeats."""
    drawn: list[Any] = []

    def keep(batch: Sequence[Any]) -> float:
        drawn.extend(batch)
        return 0.0

    explore(st.tuples(*[strategy] * POINTS_PER_EXAMPLE), keep, examples, seed)
    return drawn


def object_sets(strategy: Any, largest: int) -> st.SearchStrategy[list[Any]]:
    return st.lists(strategy, min_size=min(4, largest), max_size=largest)


def placed_sets(
    figures: Sequence[tuple[Space, Floats]],
) -> st.SearchStrategy[tuple[Space, Floats]]:
    """A structured set, with its scale, its place and its disorder for Hypothesis to move."""

    def placed(
        index: int, quarters: int, shift: int, disorder: int, seed: int
    ) -> tuple[Space, Floats]:
        space, points = figures[index]
        generator = np.random.default_rng(seed)
        figure = (points - points[0]) / (np.ptp(points, axis=0).max() or 1)
        figure += generator.standard_normal(points.shape) * (disorder / 16) ** 3
        centre = (
            space.random(generator, 1, 2.0 ** (shift - 3))[0] if shift else space.landmarks()[0]
        )
        return space, space.place(figure, centre, [2.0 ** (quarters / 4 + 1)])[0]

    return st.builds(
        placed,
        st.integers(0, len(figures) - 1),
        st.integers(-12, 12) | st.integers(-4 * OCTAVES, 4 * OCTAVES),
        st.integers(0, OCTAVES),
        st.integers(0, 12),
        st.integers(0, 255),
    )


def with_parameters(sets: Any, strategies: Mapping[str, Any], ranging: bool) -> Any:
    """A set of points, values from the strategies, and a seed for the parameters that range."""
    return st.tuples(sets, st.fixed_dictionaries(dict(strategies)), st.integers(0, 255 * ranging))
