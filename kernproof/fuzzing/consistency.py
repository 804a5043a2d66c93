"""Checks that a value depends on its two points alone: not on the batch, the path or the past."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kernproof.fuzzing.calling import Floats, Points, Run, Runner, take
from kernproof.fuzzing.failure import Failure
from kernproof.fuzzing.inspection import Inspector

SLACK = 30  # times the root of the precision, which is what the root of a rounded 0 is off by
MAX_TOLERANCE = 0.02

Sides = tuple[Floats, Run]  # what is expected, and what another way of calling gives


@dataclass(frozen=True)
class Comparison:
    name: str
    sides: Callable[[Runner, Points, Floats], Sides]
    complaint: str
    allows_noise: bool = False  # more on the diagonal
    by_chance: bool = False  # it need not fail alike each time


def _called(runner: Runner, function: object, points: Points, count: int, rank: int = 2) -> Run:
    """The function on one object, passed `count` times."""
    argument = runner.convention.specimen(points)
    size = len(points) if runner.convention.style == "matrix" else 1
    return runner.call(function, [argument] * count, (size,) * rank)


def _reused(runner: Runner, points: Points, gram: Floats) -> Sides:
    arguments = [runner.convention.specimen(each) for each in (points, points[::-1])]
    shape = gram.shape if runner.convention.style == "matrix" else (1, 1)
    return runner.call(runner.cross, arguments, shape).values, runner.call(
        runner.cross, arguments, shape
    )


def _refilled(runner: Runner, points: Points, gram: Floats) -> Sides:
    """A cache that goes by the identity of an array does not see its new contents."""
    expected = gram if runner.convention.style == "matrix" else gram[:1, :1]
    left, right = (runner.convention.specimen(each) for each in (points, points[::-1]))
    if not _are_alike(left, right):
        return expected, Run(expected, None, set())
    runner.call(runner.cross, (left, right), expected.shape)
    right[...] = left
    return expected, runner.call(runner.cross, (left, right), expected.shape)


def _are_alike(left: object, right: object) -> bool:
    if not (isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        return False
    return (left.shape, left.dtype) == (right.shape, right.dtype)


def _same_object(runner: Runner, points: Points, gram: Floats) -> Sides:
    run = _called(runner, runner.cross, points, 2)
    return gram[: len(run.values), : len(run.values)], run


def _diagonal(runner: Runner, points: Points, gram: Floats) -> Sides:
    whole = _called(runner, runner.alone, points, 1).values if runner.alone else gram
    run = _called(runner, runner.diagonal, points, 1, rank=1)
    return np.diag(whole)[None], run._replace(values=run.values[None])


_EARLIER = "its value depends on earlier calls, or on chance"
_AGAIN = Comparison("again", lambda run, p, K: (K, run.run(p)), _EARLIER, by_chance=True)
_REUSED = Comparison("reused", _reused, "it changes its arguments, so a second call differs")
_STALE = "it returns an earlier result for an array that has new contents"
_REFILLED = Comparison("refilled", _refilled, _STALE, by_chance=True)
_SAME = "k(X, X) differs from k(X, a copy of X)"
_FOR_POINTS = (
    _AGAIN,
    _REUSED,
    _REFILLED,
    Comparison("same", _same_object, _SAME.replace("X", "x"), allows_noise=True),
)
_BY_BATCH = "a value depends on the other points of the batch"
_FOR_BATCHES = (
    _AGAIN,
    _REUSED,
    _REFILLED,
    Comparison("single", lambda run, p, K: (K[:1, -1:], run.run(p[:1], p[-1:])), _BY_BATCH),
    Comparison("row", lambda run, p, K: (K[-1:], run.run(p[-1:], p)), _BY_BATCH),
    Comparison("column", lambda run, p, K: (K[:, -1:], run.run(p, p[-1:])), _BY_BATCH),
    Comparison(
        "order",
        lambda run, p, K: (K[::-1], run.run(p[::-1], p)),
        "a value depends on the order of the points",
    ),
    Comparison("same", _same_object, _SAME, allows_noise=True),
)
_ALONE = Comparison(
    "alone",
    lambda run, p, K: (K, _called(run, run.alone, p, 1)),
    "k(X) differs from k(X, X) by more than white noise",
    allows_noise=True,
)
_DIAGONAL = Comparison("diagonal", _diagonal, "its diagonal path differs from the diagonal of k(X)")


def tolerance(inspector: Inspector) -> float:
    return float(min(SLACK * inspector.gauge.epsilon**0.5, MAX_TOLERANCE))


def _comparisons(runner: Runner) -> Iterator[Comparison]:
    if runner.convention.style == "pairwise":
        yield from _FOR_POINTS
        return
    yield from _FOR_BATCHES
    yield from [_ALONE] * (runner.alone is not None) + [_DIAGONAL] * (runner.diagonal is not None)


def find_inconsistent(inspector: Inspector, points: Points, gram: Floats) -> Failure | None:
    failures = (_compare(inspector, each, points, gram) for each in _comparisons(inspector.runner))
    return next(filter(None, failures), None)


def find_changed(inspector: Inspector, points: Points, earlier: Floats) -> Failure | None:
    """Against a matrix that was computed many calls ago."""
    stale = Comparison(
        "later", _AGAIN.sides, "its value has changed since earlier calls", by_chance=True
    )
    return _compare(inspector, stale, points, earlier)


def find_size_dependent(
    inspector: Inspector, points: Points, rows: int, columns: int
) -> Failure | None:
    """Large batches, made by repeating a few points, must repeat their small matrix."""

    def sides(runner: Runner, few: Points, gram: Floats) -> Sides:
        left, right = (np.arange(count) % len(few) for count in (rows, columns))
        return gram[np.ix_(left, right)], runner.run(take(few, left), take(few, right))

    complaint = f"a value changes when the points are repeated to batches of {rows} and {columns}"
    return _compare(inspector, Comparison(f"sizes {rows} {columns}", sides, complaint), points)


def _compare(
    inspector: Inspector, comparison: Comparison, points: Points, gram: Floats | None = None
) -> Failure | None:
    runner, gauge = inspector.runner, inspector.gauge

    def deviations(points: Points, gram: Floats | None) -> tuple[Floats, Sides]:
        gram = runner.gram(points) if gram is None else gram
        expected, run = comparison.sides(runner, points, gram)
        with np.errstate(all="ignore"):
            gaps = (run.values - expected) / gauge.scales(gram, uniform=True)[0][0] ** 2
        if comparison.allows_noise:
            np.fill_diagonal(gaps, np.minimum(np.diag(gaps), 0))
        broken = not np.isfinite(run.values).all() and not inspector.is_excused(points, run)
        gaps = np.where(np.isfinite(gaps), np.abs(gaps), float(broken))
        return gaps * np.isfinite(gram).all(), (expected, run)

    def measure(points: Points) -> float:
        return float(deviations(points, None)[0].max())

    gaps, (expected, run) = deviations(points, gram)
    least = tolerance(inspector)
    if run.error and comparison is _DIAGONAL:  # the values of the kernel are not in doubt
        cause = f"{type(run.error).__name__} for a batch of {len(points)}"
        inspector.hints.setdefault("diagonal", f"its diagonal path raises {cause}")
        return None
    if np.isnan(run.values).any() and gaps.max() and (found := inspector.undefined_alone(points)):
        return found
    if gaps.max() <= least or not (comparison.by_chance or gauge.is_real(measure, points, least)):
        return None
    place = np.unravel_index(np.argmax(gaps), gaps.shape)
    seen = f"{type(run.error).__name__}: {run.error}" if run.error else f"{run.values[place]:.6g}"
    detail = f"{comparison.complaint}: {expected[place]:.6g} against {seen}"
    again = partial(_compare, inspector, comparison)
    kind = "undefined" if np.isnan(run.values[place]) and not run.error else "inconsistent"
    return Failure(kind, comparison.name, points, runner.gram(points), (), detail, again=again)


def find_random(inspector: Inspector, points: Points) -> Failure | None:
    return _compare(inspector, _AGAIN, points)
