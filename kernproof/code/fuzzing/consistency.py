"""Checks that k(x, z) depends on x and z alone: not on the batch, the call or past calls."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Points, Run, Runner, take
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.inspection import Inspector
from kernproof.code.fuzzing.spelling import spelled

TOLERANCE_FACTOR = 30  # times sqrt(epsilon), the error of sqrt(d) where d should be 0
MAX_TOLERANCE = 0.02

ExpectedAndActual = tuple[Floats, Run]  # what is expected, and what another way of calling gives


@dataclass(frozen=True)
class Comparison:
    name: str
    evaluate: Callable[[Runner, Points, Floats], ExpectedAndActual]
    complaint: str
    call: str  # what was run, for when it raises
    allows_noise: bool = False  # more on the diagonal
    by_chance: bool = False  # it need not fail alike each time


def _called(runner: Runner, function: object, points: Points, count: int, rank: int = 2) -> Run:
    """The function on one object, passed `count` times."""
    argument = runner.convention.specimen(points)
    size = len(points) if runner.convention.style == "matrix" else 1
    return runner.call(function, [argument] * count, (size,) * rank)


def _reversed(runner: Runner, points: Points, gram: Floats) -> ExpectedAndActual:
    return gram[:, ::-1], runner.run(points, points[::-1])


def _reused(runner: Runner, points: Points, gram: Floats) -> ExpectedAndActual:
    arguments = [runner.convention.specimen(each) for each in (points, points[::-1])]
    shape = gram.shape if runner.convention.style == "matrix" else (1, 1)
    first = runner.call(runner.cross, arguments, shape).values
    if not np.isfinite(first).all():  # a second call has nothing to differ from
        return gram, Run(gram, None, set())
    return first, runner.call(runner.cross, arguments, shape)


def _refilled(runner: Runner, points: Points, gram: Floats) -> ExpectedAndActual:
    """Calls again after changing an array in place, which a cache keyed by id() misses."""
    expected = gram if runner.convention.style == "matrix" else gram[:1, :1]
    left, right = (runner.convention.specimen(each) for each in (points, points[::-1]))
    if not _are_alike(left, right):
        return expected, Run(expected, None, set())
    runner.call(runner.cross, (left, right), expected.shape)
    right[...] = left
    return expected, runner.call(runner.cross, (left, right), expected.shape)


def _keeps_its_argument(runner: Runner, points: Points) -> bool:
    """Whether the code holds a reference to it, so that its id() cannot be reused."""
    left, right = (runner.convention.specimen(each) for each in (points, points[::-1]))
    size = len(points) if runner.convention.style == "matrix" else 1
    before = sys.getrefcount(right)
    runner.call(runner.cross, (left, right), (size, size))
    return sys.getrefcount(right) > before or weakref.getweakrefcount(right) > 0


def _are_alike(left: object, right: object) -> bool:
    if not (isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        return False
    return (left.shape, left.dtype) == (right.shape, right.dtype)


def _same_object(runner: Runner, points: Points, gram: Floats) -> ExpectedAndActual:
    run = _called(runner, runner.cross, points, 2)
    return gram[: len(run.values), : len(run.values)], run


def _diagonal(runner: Runner, points: Points, gram: Floats) -> ExpectedAndActual:
    whole = _called(runner, runner.alone, points, 1).values if runner.alone else gram
    run = _called(runner, runner.diagonal, points, 1, rank=1)
    return np.diag(whole)[None], run._replace(values=run.values[None])


_EARLIER = "its value depends on earlier calls, or on chance"
_AGAIN = Comparison(
    "again", lambda run, p, K: (K, run.run(p)), _EARLIER, "on a second call", by_chance=True
)
_REUSED = Comparison(
    "reused",
    _reused,
    "a second call on the same arrays differs from the first",
    "on a second call on the same arrays",
)
_STALE = "it returns an earlier result for an array that has new contents"
_REFILLED = Comparison(
    "refilled", _refilled, _STALE, "on an array that has new contents", by_chance=True
)
_SAME = "k(X, X) differs from k(X, a copy of X)"
_FOR_POINTS = (
    _AGAIN,
    _REUSED,
    _REFILLED,
    Comparison("same", _same_object, _SAME.replace("X", "x"), "for k(x, x)", allows_noise=True),
)
_BY_BATCH = "a value depends on the other points of the batch"
_BY_ORDER = "a value depends on the order of the points"
_FOR_BATCHES = (
    _AGAIN,
    _REUSED,
    Comparison(
        "single",
        lambda run, p, K: (K[:1, -1:], run.run(p[:1], p[-1:])),
        _BY_BATCH,
        "for the first point against the last",
    ),
    Comparison(
        "row",
        lambda run, p, K: (K[-1:], run.run(p[-1:], p)),
        _BY_BATCH,
        "for the last point against all",
    ),
    Comparison(
        "column",
        lambda run, p, K: (K[:, -1:], run.run(p, p[-1:])),
        _BY_BATCH,
        "for all points against the last",
    ),
    Comparison(
        "order",
        lambda run, p, K: (K[::-1], run.run(p[::-1], p)),
        _BY_ORDER,
        "for the points in reverse against the points",
    ),
    Comparison("reversed", _reversed, _BY_ORDER, "for the points against the points in reverse"),
    _REFILLED,
    Comparison("same", _same_object, _SAME, "for k(X, X)", allows_noise=True),
)
_ALONE = Comparison(
    "alone",
    lambda run, p, K: (K, _called(run, run.alone, p, 1)),
    "k(X) differs from k(X, X) by more than white noise",
    "for k(X)",
    allows_noise=True,
)
_DIAGONAL = Comparison(
    "diagonal", _diagonal, "its diagonal path differs from the diagonal of k(X)", "for the diagonal"
)


def tolerance(inspector: Inspector) -> float:
    return float(min(TOLERANCE_FACTOR * inspector.calibration.epsilon**0.5, MAX_TOLERANCE))


def _comparisons(runner: Runner) -> Iterator[Comparison]:
    if runner.convention.style == "pairwise":
        yield from _FOR_POINTS
        return
    yield from _FOR_BATCHES
    yield from _other_paths(runner)


def _other_paths(runner: Runner) -> list[Comparison]:
    return [_ALONE] * (runner.alone is not None) + [_DIAGONAL] * (runner.diagonal is not None)


def find_path_dependent(inspector: Inspector, points: Points, gram: Floats) -> CodeFailure | None:
    """Compares k(X) and the diagonal with k(X, Z): they may differ at some parameters."""
    failures = (_compare(inspector, each, points, gram) for each in _other_paths(inspector.runner))
    return next(filter(None, failures), None)


def recurs(inspector: Inspector, failure: CodeFailure) -> bool:
    """Whether another copy of the code fails too; true if that needs chance or past calls."""
    if failure.test in ("form", "form alone", "swap", "pair", "batch"):
        return inspector.shows(failure)
    same = [each for each in _comparisons(inspector.runner) if each.name == failure.test]
    return all(each.by_chance or _compare(inspector, each, failure.points) for each in same)


def find_inconsistent(inspector: Inspector, points: Points, gram: Floats) -> CodeFailure | None:
    failures = (_compare(inspector, each, points, gram) for each in _comparisons(inspector.runner))
    return next(filter(None, failures), None)


def find_changed(inspector: Inspector, points: Points, earlier: Floats) -> CodeFailure | None:
    """Computes a matrix again that was computed many calls ago, and compares the two."""
    stale = Comparison(
        "later",
        _AGAIN.evaluate,
        "its value has changed since earlier calls",
        "on a later call",
        by_chance=True,
    )
    return _compare(inspector, stale, points, earlier)


def find_size_dependent(
    inspector: Inspector, points: Points, rows: int, columns: int
) -> CodeFailure | None:
    """Repeats a few points to make large batches; the matrix must repeat likewise."""

    def evaluate(runner: Runner, few: Points, gram: Floats) -> ExpectedAndActual:
        left, right = (np.arange(count) % len(few) for count in (rows, columns))
        return gram[np.ix_(left, right)], runner.run(take(few, left), take(few, right))

    call = f"when the points are repeated to batches of {rows} and {columns}"
    comparison = Comparison(f"sizes {rows} {columns}", evaluate, f"a value changes {call}", call)
    return _compare(inspector, comparison, points)


def _compare(
    inspector: Inspector, comparison: Comparison, points: Points, gram: Floats | None = None
) -> CodeFailure | None:
    runner, calibration = inspector.runner, inspector.calibration

    def deviations(points: Points, gram: Floats | None) -> tuple[Floats, ExpectedAndActual]:
        gram = runner.gram(points) if gram is None else gram
        expected, run = comparison.evaluate(runner, points, gram)
        with np.errstate(all="ignore"):
            gaps = (run.values - expected) / calibration.scales(gram, uniform=True)[0][0] ** 2
        if comparison.allows_noise:
            np.fill_diagonal(gaps, np.minimum(np.diag(gaps), 0))
        # Noise may belong to a point in k(X, X), and to a row in k(X).
        if comparison is _ALONE and (gaps < -(np.finfo(float).eps ** 0.5)).any():
            spellings = np.array([*map(spelled, points)])
            repeats = (spellings[:, None] == spellings) & ~np.eye(len(points), dtype=bool)
            gaps = np.where(repeats, np.maximum(gaps, 0), gaps)
        broken = not np.isfinite(run.values).all() and not inspector.is_excused(points, run)
        gaps = np.where(np.isfinite(gaps), np.abs(gaps), float(broken))
        return gaps * np.isfinite(gram).all(), (expected, run)

    def measure(points: Points) -> float:
        return float(deviations(points, None)[0].max())

    gaps, (expected, run) = deviations(points, gram)
    least = tolerance(inspector)
    if run.error and comparison is _DIAGONAL:  # the values of the kernel are not in doubt
        cause = f"{type(run.error).__name__} for a batch of {len(points)}"
        inspector.remarks.setdefault("diagonal", f"its diagonal path raises {cause}")
        return None
    if np.isnan(run.values).any() and gaps.max() and (found := inspector.undefined_alone(points)):
        return found
    if gaps.max() <= least or not (
        comparison.by_chance or inspector.is_beyond_rounding(measure, points, least)
    ):
        return None
    if comparison is _REFILLED and _keeps_its_argument(runner, points):
        inspector.remarks.setdefault("cache", f"{_STALE}: its cache misses an edit in place")
        return None
    place = np.unravel_index(np.argmax(gaps), gaps.shape)
    if run.error:
        detail = f"the code raises {type(run.error).__name__} {comparison.call}: {run.error}"
    elif np.isnan(run.values[place]):
        detail = f"the code gives nan {comparison.call}, and {expected[place]:.6g} otherwise"
    else:
        detail = f"{comparison.complaint}: {expected[place]:.6g} against {run.values[place]:.6g}"
    again = partial(_compare, inspector, comparison)
    kind = "undefined" if np.isnan(run.values[place]) and not run.error else "inconsistent"
    found = CodeFailure(kind, comparison.name, points, runner.gram(points), (), detail, again=again)
    return replace(found, gap=float(abs(expected[place] - run.values[place])))


def find_random(inspector: Inspector, points: Points) -> CodeFailure | None:
    return _compare(inspector, _AGAIN, points)
