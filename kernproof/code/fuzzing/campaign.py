"""Runs the fuzzer: a sweep of structured sets, then a search that Hypothesis steers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from kernproof.code.fuzzing import consistency, pools, scales
from kernproof.code.fuzzing.calling import (
    CallMeter,
    Convention,
    Floats,
    OutOfTimeError,
    Points,
    Runner,
    take,
)
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.inspection import Inspector
from kernproof.code.fuzzing.pools import origin
from kernproof.code.fuzzing.rounding import GROSS_ERROR, calibrate
from kernproof.code.fuzzing.shrinking import complexity, shrink
from kernproof.code.fuzzing.spelling import spelled
from kernproof.numeric.witness.space import Space

# Work is counted in calls of the code, so that a seed fixes the result. At an effort of 1:
CALLS = {"pairwise": 36_000, "matrix": 900}
STEERED_EXAMPLES = 100  # examples
SETTINGS = 12  # of the parameters, beside the present one
SET_SIZE = {"pairwise": 30, "matrix": 64}  # points of one set; pairwise code pays for each pair
OBJECT_SET_SIZES = (8, 24, 64, 100)
SLOWNESS = {"torch": 3, "jax": 8, "tensorflow": 8, "pytensor": 8}  # of one call, beside NumPy
CALIBRATION_POINTS = 8  # points for calibration; also the one size of batch that JAX is given most
MIN_POINTS = 10  # with finite values; a run on fewer says nothing, unless there are no others
# At far parameters the code may cancel in ways that no calibration sees, so only this much counts.
FAR_MIN_NEGATIVITY = GROSS_ERROR / 10
SMALL_WITNESS = 4  # points; a larger one is kept while the search goes on for a while
# For code on integers. Beyond, factorials take for ever and arrays overflow without a word.
MAX_WHOLE = {"numbers": 200, "vectors": 12}
LARGE_BATCH, MAX_BATCH, MAX_SQUARE = 300, 20_000, 1_100

Values = Mapping[str, Any]


@dataclass(frozen=True)
class FuzzTarget:
    """The code to fuzz, with its parameters and points.

    The points are those of each Space in `conventions`. Without a Space they are `objects`, or come
    from `strategy`.
    """

    paths: Callable[[Values], Sequence[Any]]  # k(X, Z), k(X) or None, the diagonal or None
    conventions: dict[Any, Convention]  # for each Space, or for None
    first: Values = field(default_factory=dict)
    draw: Callable[[np.random.Generator], Values] | None = None
    strategies: Values = field(default_factory=dict)
    objects: Points = ()
    strategy: Any = None
    thresholds: Sequence[float] = ()
    conditional: bool = False
    formula: Callable[[Values, Floats], Floats] | None = None  # the Gram matrix that it should give
    faster_paths: Callable[[Values], Sequence[Any]] | None = None  # a failure is confirmed without
    is_excused: Callable[[CodeFailure], bool] = lambda _: False
    silent: bool = False  # whether it overflows without a word from NumPy
    # Each takes one scale parameter through many magnitudes.
    parameter_sweeps: Callable[[], Iterable[Iterable[Values]]] = tuple
    # Values for what the formula holds fixed, such as the weights of a network.
    variations: Callable[[np.random.Generator], Iterable[Values]] = lambda _: ()

    def is_varied(self, values: Values) -> bool:
        """Whether they include weights or a mode that the formula holds fixed, so it does not
        apply.
        """
        return not values.keys() <= self.first.keys()


class _SmallFailureFoundError(Exception):
    pass


class Campaign:
    """One fuzzing of one target. Keeps the smallest failure, and counts what was tried."""

    def __init__(self, target: FuzzTarget, seed: int) -> None:
        self.target, self._seed = target, seed
        self.meter = CallMeter(silent=target.silent)
        self.failure: CodeFailure | None = None
        self.mismatch = ""  # how the code differs from its formula
        self.remarks: dict[str, str] = {}
        self.kinds: dict[str, None] = {}
        self.sets = self.largest = self.compared = self.examples = 0
        self.settings: set[str] = set()
        self.finished = True
        self._offered: set[str] = set()
        self._judged: set[str] = set()  # the points among those that had finite values
        self._generator = np.random.default_rng(seed)
        self._convention = next(iter(target.conventions.values()))
        self._inspectors: dict[object, Inspector] = {}
        self._sweeps: dict[Space | None, Iterator[tuple[str, Points]]] = {}
        self._figures: list[tuple[Space, Floats]] = []
        self._earliest: tuple[Inspector, Points, Floats] | None = None

    def run(self, effort: float, deadline: float, steered: bool) -> None:
        """May be called again, and then goes on with sets that it has not tried."""
        self.meter.deadline, self.finished = deadline, True
        library = self._convention.library.partition(".")[0]
        calls = effort * CALLS[self._convention.style] / SLOWNESS.get(library, 1)
        try:
            with np.errstate(all="ignore"):
                self._sweep(calls)
                self._try_close_pairs()
                self._vary_parameters(round(SETTINGS * max(effort, 0.5)))
                if not self.failure:
                    self._vary_batches()
                self._vary_held(round(2 * SETTINGS * max(effort, 0.5)))
                if steered:
                    self._vary_scales(calls)
                    self._steer(round(STEERED_EXAMPLES * effort), calls)
                    self._try_lattices(effort)
                if self._earliest and not self.failure:
                    found = consistency.find_changed(*self._earliest)
                    self._record_failure(
                        found, self._earliest[0].calibration.space, self.target.first
                    )
        except OutOfTimeError:
            self.finished = False
        except _SmallFailureFoundError:
            pass

    @property
    def points_judged(self) -> int:
        return len(self._judged)

    @property
    def is_too_short(self) -> bool:
        exhaustive = self.finished and self._judged == self._offered and len(self._judged) > 1
        return len(self._judged) < MIN_POINTS and not exhaustive

    def _runner(self, space: Space | None, values: Values, is_fresh: bool = False) -> Runner:
        paths = self.target.paths if is_fresh else self.target.faster_paths or self.target.paths
        cross, alone, diagonal = paths(values)
        return Runner(cross, alone, diagonal, self.target.conventions[space], self.meter)

    def fresh_inspector(self, space: Space | None, values: Values) -> Inspector:
        """On a copy of the code that is built anew, and that no earlier call has touched."""
        return replace(
            self.inspector(space, values), runner=self._runner(space, values, is_fresh=True)
        )

    def inspector(self, space: Space | None, values: Values) -> Inspector:
        key = space, *((name, _fingerprint(value)) for name, value in values.items())
        if key not in self._inspectors:
            runner = self._runner(space, values)
            calibration = calibrate(runner, self._plain(space), space, self.target.thresholds)
            self._inspectors[key] = Inspector(
                runner, calibration, self.target.conditional, self.remarks
            )
        return self._inspectors[key]

    def _plain(self, space: Space | None) -> Points:
        return (
            list(pools.plain_points(space, CALIBRATION_POINTS))
            if space
            else self.target.objects[:CALIBRATION_POINTS]
        )

    def _sets(self, space: Space | None, values: Values) -> Iterator[tuple[str, Points]]:
        if space is None:
            return self._object_sets(values)
        length = self.inspector(space, values).calibration.length
        sets = pools.sweep(space, self._generator, length, self.target.thresholds)
        return ((name, list(self._thinned(points))) for name, points in sets)

    def _thinned(self, points: Floats) -> Floats:
        if self._convention.library == "jax":  # which compiles anew for each size
            return points[
                np.arange(CALIBRATION_POINTS * (1 if len(points) <= 12 else 3)) % len(points)
            ]
        return points[: SET_SIZE[self._convention.style]]

    def _object_sets(self, values: Values) -> Iterator[tuple[str, Points]]:
        objects = self.target.objects
        first, *larger = dict.fromkeys(min(size, len(objects)) for size in OBJECT_SET_SIZES)
        yield "simplest", objects[:first]
        if self.target.strategy is not None:
            from kernproof.code.fuzzing.small_worlds import close_pools

            yield from close_pools(self.target.strategy, self._seed)
        for size in larger:
            yield "simplest", objects[:size]
        runner, size = self.inspector(None, values).runner, OBJECT_SET_SIZES[-2]
        for _ in range(len(objects) // size * 4):
            yield (
                "sample",
                take(objects, np.sort(self._generator.permutation(len(objects))[:size])),
            )
            likeness = runner.gram(
                take(objects, self._generator.integers(len(objects), size=1)), objects
            )[0]
            yield "neighbours", take(objects, np.sort(np.argsort(-likeness)[:size]))

    def _sweep(self, calls: float) -> None:
        for space in self.target.conventions:
            limit = self.meter.calls + calls / min(len(self.target.conventions), 3)
            if space not in self._sweeps:
                self._sweeps[space] = self._sets(space, self.target.first)
            for count, (name, points) in enumerate(self._sweeps[space]):
                self._inspect(name, points, space, self.target.first, thorough=count < 4)
                if space and name not in ("threshold", "far offset", "cluster", "duplicates"):
                    self._figures.append((space, np.array(points)))
                if (
                    self.meter.calls > limit
                    and name not in ("landmarks", "threshold")
                    and count > 2
                ):
                    break

    def _try_close_pairs(self) -> None:
        for space in [*self.target.conventions][:3]:
            if not self.failure:
                found = self.inspector(space, self.target.first).undefined_nearby()
                self._record_failure(found, space, self.target.first)

    def _vary_parameters(self, count: int) -> None:
        spaces = list(self.target.conventions)
        for index in range(count if self.target.draw and not self.failure else 0):
            assert self.target.draw
            values = {**self.target.first, **self.target.draw(self._generator)}
            space = spaces[index % len(spaces)]
            for name, points in islice(self._sets(space, values), 2):
                self._inspect(name, points, space, values, thorough=False)

    def _vary_held(self, count: int) -> None:
        """Tries other weights. Batches are not compared: in training, they may matter."""
        spaces = list(self.target.conventions)[::-1]
        variations = () if self.failure else self.target.variations(self._generator)
        for index, varied in enumerate(islice(variations, count)):
            values, space = {**self.target.first, **varied}, spaces[index % len(spaces)]
            for _, points in islice(self._sets(space, values), 2):
                self._inspect("varied weights", points, space, values, thorough=False)
            found = consistency.find_random(self.inspector(space, values), self._plain(space))
            self._record_failure(found, space, values)

    def _vary_scales(self, calls: float) -> None:
        """At extreme parameters only a negative eigenvalue counts: NaN there is no failure."""
        space, limit = [*self.target.conventions][:3][-1], self.meter.calls + calls
        size = SET_SIZE[self._convention.style]
        if self.failure or self._convention.library == "integers":
            return
        points = self.target.objects[:size]
        if space:
            spanning = scales.spanning_points(space, np.random.default_rng(self._seed), size)
            points = list(self._thinned(spanning))
        for sweep_values in self.target.parameter_sweeps():
            for values in scales.steps_that_change_the_matrix(
                sweep_values, partial(self._runner, space), points
            ):
                if self.failure or self.meter.calls > limit:
                    return
                inspector = replace(
                    self.inspector(space, values), remarks={}, min_negativity=FAR_MIN_NEGATIVITY
                )
                gram = inspector.runner.gram(points)
                self._count("far parameters", points, values)
                if inspector.negativity(gram) > GROSS_ERROR:
                    self._record_failure(inspector.find_negative(points, gram), space, values)

    def _count(self, name: str, points: Points, values: Values) -> None:
        self.kinds[name] = None
        self.settings.add(repr(values))
        self.sets, self.largest = self.sets + 1, max(self.largest, len(points))

    def _vary_batches(self) -> None:
        if self._convention.style == "pairwise":
            return
        space, values = next(iter(self.target.conventions)), self.target.first
        named = [
            int(each) + 1
            for each in self.target.thresholds
            if CALIBRATION_POINTS <= each < MAX_BATCH
        ]
        shapes = [(2, 3), (LARGE_BATCH, 3), (3, LARGE_BATCH)]
        for size in named:
            square = size if size <= MAX_SQUARE else int(size**0.5) + 1
            shapes += [(size, 2), (2, size), (square, square)]
        for shape in shapes:
            inspector = self.inspector(space, values)
            found = consistency.find_size_dependent(inspector, self._plain(space), *shape)
            self._record_failure(found, space, values)

    def _try_lattices(self, effort: float) -> None:
        values = self.target.first
        for space in [*self.target.conventions][:3] if effort >= 0.5 else ():
            if space and not self.failure and self._convention.library != "jax":
                inspector = self.inspector(space, values)
                lattice = pools.failing_lattice(inspector.runner, inspector.calibration, space)
                if lattice is not None:
                    self._inspect("large lattice", list(lattice), space, values, thorough=False)

    def _steer(self, examples: int, calls: float) -> None:
        from kernproof.code.fuzzing import drawing

        target, limit = self.target, self.meter.calls + calls
        if self._figures:
            sets: Any = drawing.placed_sets(self._figures)
        elif target.strategy is not None:
            sets = drawing.object_sets(target.strategy, 2 * CALIBRATION_POINTS).map(
                lambda each: (None, each)
            )
        else:
            return

        def score(example: Any) -> float | None:
            (space, points), drawn, seed = example
            moved = target.draw(np.random.default_rng(seed)) if target.draw and seed else {}
            self.examples += 1
            values = {**target.first, **moved, **drawn}
            depth = self._inspect("steered", list(points), space, values, thorough=False)
            return depth if self.meter.calls <= limit else None

        strategy = drawing.with_parameters(sets, target.strategies, target.draw is not None)
        drawing.explore(strategy, score, examples, self._seed)

    def _inspect(
        self, name: str, points: Points, space: Space | None, values: Values, thorough: bool
    ) -> float:
        """Looks for each kind of failure on one set. Returns minus the least scaled eigenvalue."""
        inspector = self.inspector(space, values)
        if space and self._convention.library == "integers":
            reach = MAX_WHOLE[self._convention.form] + np.abs(origin(space)).max()
            points = [point for point in points if np.abs(point).max() <= reach] or [origin(space)]
        points = points[: self.meter.affordable_size()]
        gram = inspector.runner.gram(points)
        self._count(name, points, values)
        is_counting = len(self._judged) < MIN_POINTS
        self._offered.update(map(spelled, points) if is_counting else ())
        if not np.isfinite(gram).all():
            self._record_failure(inspector.find_undefined(points, gram), space, values)
            points, gram = _finite_part(points, gram)
            if not len(points):
                return -1.0
        self._judged.update(map(spelled, points) if is_counting else ())
        self._earliest = self._earliest or (
            inspector,
            points[:CALIBRATION_POINTS],
            gram[:CALIBRATION_POINTS, :CALIBRATION_POINTS],
        )
        fewer_than = len(self.failure.points) if self.failure else np.inf
        found = inspector.find_asymmetric(points, gram)
        found = found or inspector.find_negative(points, gram, fewer_than=fewer_than)
        if thorough or found or name == "threshold":
            count = len(points) if self._convention.style == "matrix" else 3
            found = (
                consistency.find_inconsistent(inspector, points[:count], gram[:count, :count])
                or found
            )
        is_drawn = len(self.settings) <= 2 * SETTINGS and repr(values) != repr(self.target.first)
        if self._convention.style == "matrix" and (thorough or is_drawn):
            if not (found or thorough):
                found = consistency.find_path_dependent(inspector, points, gram)
            if not found and inspector.runner.alone:
                found = inspector.negative(points, test="form alone")
        self._record_failure(found, space, values)
        if self.target.formula and not self.mismatch and not self.target.is_varied(values):
            self._compare(inspector, points, gram, values)
        return inspector.negativity(gram)

    def _compare(self, inspector: Inspector, points: Points, gram: Floats, values: Values) -> None:
        def measure(points: Points, gram: Floats | None = None) -> float:
            assert self.target.formula
            gram = inspector.runner.gram(points) if gram is None else gram
            gaps = np.abs(
                inspector.calibration.relative(
                    gram - self.target.formula(values, np.array(points)), gram
                )
            )
            return float(np.where(np.isfinite(gaps), gaps, 0).max())

        self.compared += 1
        gap, least = measure(points, gram), consistency.tolerance(inspector)
        if gap > least and inspector.calibration.is_beyond_rounding(measure, points, least):
            self.mismatch = f"the code differs from the formula read from it, by {gap:.2g}"

    def _record_failure(
        self, found: CodeFailure | None, space: Space | None, values: Values
    ) -> None:
        """Shrinks it, and keeps it if it is the smallest and a fresh copy shows it too."""
        if found is None or (self.failure and len(found.points) >= len(self.failure.points)):
            return
        setting = partial(replace, parameters=values, dimension=space.dimension if space else None)
        if self.target.is_excused(setting(found)):
            return
        shrunk = shrink(found, space, self.target.objects, self.meter)
        found = found if self.target.is_excused(setting(shrunk)) else shrunk
        if not self._recurs(found, space, values):
            self.remarks.setdefault("copy", "a failure was seen that a fresh copy does not show")
            return
        self.failure = setting(found)
        if found.kind != "negative" or len(found.points) <= SMALL_WITNESS:
            raise _SmallFailureFoundError

    def _recurs(self, found: CodeFailure, space: Space | None, values: Values) -> bool:
        """These few calls are made even if shrinking has used up the time."""
        deadline, self.meter.deadline = self.meter.deadline, np.inf
        try:
            return consistency.recurs(self.fresh_inspector(space, values), found)
        finally:
            self.meter.deadline = deadline


def _finite_part(points: Points, gram: Floats) -> tuple[Points, Floats]:
    kept = np.arange(len(points))
    while (bad := ~np.isfinite(gram[np.ix_(kept, kept)])).any():
        kept = np.delete(kept, np.argmax(bad.sum(axis=0) + bad.sum(axis=1)))
    return take(points, kept), gram[np.ix_(kept, kept)]


def simplest_first(points: Points) -> list[Any]:
    """Without repeats."""
    distinct = {complexity(point): point for point in points}
    return [distinct[key] for key in sorted(distinct)]


def _fingerprint(value: Any) -> object:
    """The repr of a large array is slow, and leaves out most of its entries."""
    return (value.shape, hash(value.tobytes())) if isinstance(value, np.ndarray) else repr(value)
