"""Makes a failure easy to check by hand: fewer points, a lower dimension, rounder numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from kernproof.checker import Point, write_number
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.parameters import PLAIN
from kernproof.numeric.witness.precise import Candidate, PreciseKernel
from kernproof.numeric.witness.space import fractions

BUDGET = 50_000  # units of work; small, since the verdict waits for it
WEIGHTS_COST = 600  # units of work to find the weights of a few points
MAX_DIGITS = 14
FEW_ENTRIES = 48  # in all; beyond that they are rounded together, not one by one

_FACTORS = fractions("1000000 1000 10 2 5 1/10 1/2 1/100 -1")
_SPACINGS = fractions("1 1/2 1/10 1/100 1/1000 1/1000000")
_SIMPLE = fractions("0 1 -1 2 -2 3 1/2")

_Move = tuple[Case, Sequence[Point]]


class _Shrinker:
    def __init__(self, failure: Candidate, allow: Callable[[Mapping[str, Fraction]], bool]) -> None:
        self.failure, self._allow = failure, allow
        self._kernel = PreciseKernel(failure.case, failure.bits)
        self._limit = failure.case.meter.work + BUDGET
        self._complexity = self._complexity_with_weights(failure, self._kernel)
        self._tried: set[tuple[object, ...]] = set()

    def take_first(self, moves: Iterator[_Move]) -> bool:
        """Whether one of the moves gave a simpler failure of the same kind."""
        now, meter = self.failure, self.failure.case.meter
        for case, points in moves:
            meter.work += 10 + 5 * len(points) * case.space.dimension
            if meter.work > self._limit:
                break
            key = (*case.parameters.values(), *points)
            if _complexity(case, points) >= self._complexity or key in self._tried:
                continue
            self._tried.add(key)
            if case is not now.case and not (case.fits and self._allow(case.parameters)):
                continue
            kernel = self._kernel if case is now.case else PreciseKernel(case, now.bits)
            found = (
                kernel.failure(points) if now.kind == "negative" else kernel.pair_failure(*points)
            )
            if (
                found
                and found.kind == now.kind
                and (new := self._complexity_with_weights(found, kernel)) < self._complexity
            ):
                self.failure, self._kernel, self._complexity = found, kernel, new
                return True
        return False

    def _complexity_with_weights(
        self, failure: Candidate, kernel: PreciseKernel
    ) -> tuple[float, ...]:
        if failure.kind != "negative" or len(failure.points) == 1:
            return _complexity(failure.case, failure.points)
        failure.case.meter.work += WEIGHTS_COST
        weights = kernel.weights(failure.points)
        return (
            (math.inf,) if weights is None else _complexity(failure.case, failure.points, weights)
        )


def shrink(failure: Candidate, allow: Callable[[Mapping[str, Fraction]], bool]) -> Candidate:
    """Takes any simpler failure that is one move away, until there is none."""
    shrinker = _Shrinker(failure, allow)
    before = None
    while before is not shrinker.failure:
        before = shrinker.failure
        for moves in (_lower, _evenly_spaced, _fewer, _parameters, _all_points_moved, _one_entry):
            while shrinker.take_first(moves(shrinker.failure)):
                pass
    return shrinker.failure


@lru_cache(maxsize=4096)
def _length(value: Fraction) -> float:
    """How hard it is to calculate with by hand: 1 is easier than 2, 2 than -1, -1 than 1/2."""
    size = abs(value)
    digits = len(write_number(size)) + math.log10(value.denominator) / 2
    return digits + 0.5 * (value < 0) + 0.4 * float(size / (1 + size))


def _complexity(
    case: Case, points: Sequence[Point], weights: Sequence[int] = ()
) -> tuple[float, ...]:
    numbers = [*case.parameters.values(), *(entry for point in points for entry in point)]
    effort = sum(map(_length, numbers)) + sum(2 * math.log10(abs(w) or 1) for w in weights)
    return len(points), case.space.dimension, round(effort, 9)


def _evenly_spaced(failure: Candidate) -> Iterator[_Move]:
    """Evenly spaced points in their place, whose weights are those of a finite difference."""
    case, first = failure.case, min(failure.points)
    if failure.kind == "negative" and len(failure.points) > 2:
        for count in sorted({3, 4, len(failure.points)}):
            for step in _SPACINGS:
                row = ((first[0] + i * step, *first[1:]) for i in range(count))
                yield case, list(dict.fromkeys(map(case.space.nearest, row)))


def _lower(failure: Candidate) -> Iterator[_Move]:
    case, size = failure.case, failure.case.space.dimension
    least = case.claim.domain.least_dimension
    if size <= least:
        return
    cuts = [
        slice(size - max(1, size >> halvings), size) for halvings in range(1, size.bit_length())
    ]
    for cut in cuts + [slice(i, i + 1) for i in range(min(size, 8))]:
        points = [point[: cut.start] + point[cut.stop :] for point in failure.points]
        if len(points[0]) >= least:
            lower = case.in_dimension(len(points[0]))
            yield lower, [lower.space.nearest(point) for point in points]


def _fewer(failure: Candidate) -> Iterator[_Move]:
    points = failure.points
    if failure.kind == "negative" and len(points) > 1:
        for i in range(len(points) if len(points) <= 16 else 2):
            yield failure.case, points[:i] + points[i + 1 :]
    elif failure.kind == "undefined":
        yield from ((failure.case, [point, point]) for point in points)


def _roundings(value: Fraction) -> Iterator[Fraction]:
    for digits in range(MAX_DIGITS):
        step = Fraction(10) ** (_magnitude(value) - digits)
        below = value // step * step
        if below == value:
            return
        yield from sorted((below, below + step), key=lambda each: abs(each - value))


def _magnitude(value: Fraction) -> int:
    """Its power of ten, or the next."""
    return round(math.log10(abs(value.numerator) or 1) - math.log10(value.denominator))


def _parameters(failure: Candidate) -> Iterator[_Move]:
    values = failure.case.parameters
    for name, value in values.items():
        for other in (*PLAIN[:6], *_roundings(value)):
            if _length(other) < _length(value):
                yield replace(failure.case, parameters={**values, name: other}), failure.points


def _all_points_moved(failure: Candidate) -> Iterator[_Move]:
    """All points rounded, moved or scaled at once."""
    case, points = failure.case, failure.points
    nearest, first = case.space.nearest, min(points)
    gaps = [[a - b for a, b in zip(point, first, strict=True)] for point in points]
    if any(first):
        for start in (0, 1):
            yield case, [nearest([start + entry for entry in gap]) for gap in gaps]
    largest = max(abs(entry) for point in points for entry in point)
    finest = max(entry.denominator for point in points for entry in point)
    step = Fraction(10) ** _magnitude(largest)
    for _ in range(3 * MAX_DIGITS):
        if step * finest < 1:
            break
        for size in (step, step / 2):
            yield case, [nearest(point, size) for point in points]
        step /= 10
    for factor in (*_FACTORS, Fraction(finest)):
        moved = ([a + factor * b for a, b in zip(first, gap, strict=True)] for gap in gaps)
        yield case, list(map(nearest, moved))
        if any(first):
            yield case, [nearest([factor * entry for entry in point]) for point in points]


def _one_entry(failure: Candidate) -> Iterator[_Move]:
    case, points = failure.case, failure.points
    if len(points) * case.space.dimension > FEW_ENTRIES:
        return
    for i, point in enumerate(points):
        others = [] if case.space.is_box else list(map(case.space.exact, case.space.landmarks()))
        for j, entry in enumerate(point):
            values = (v for v in (*_SIMPLE, *_roundings(entry)) if _length(v) < _length(entry))
            others += [case.space.nearest((*point[:j], v, *point[j + 1 :])) for v in values]
        for other in others:
            if other not in points or failure.kind == "undefined":
                yield case, (*points[:i], other, *points[i + 1 :])
