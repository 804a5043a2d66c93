"""Tells a fault from rounding, for code that can only be run.

A deviation counts if it is far above the code's own precision, if cancellation at these points
cannot explain it, and if it stays when the points move by a few ulps, which redraws every
rounding error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Points, Runner
from kernproof.code.tracing.constants import MAX_GUARD
from kernproof.numeric.witness.space import Space

SINGLE = float(np.finfo(np.float32).eps)
GROSS_ERROR = 1e-3  # relative to the entries: no careless sum of doubles is off by so much
MAX_CANCELLATION = 1e-2  # where cancellation may cost this much, nothing that is seen counts
SMALL_ROW = 1e-4  # of a typical value: smaller entries may be all that cancellation has left
SAFETY = 10  # by which a deviation must exceed an estimate of rounding
NUDGE_ULPS = 16
PERTURBATION = 0.02  # of the least gap: a larger move, for errors that a few ulps do not change
# A rounding error survives one move with a chance of under 2/3; a large set has many errors.
MOVES, MIN_MOVES = 20, 3
HUGE_INTEGER = 10**4
SINGLE_PRECISION_NOISE = (
    1e-11  # third differences above this come from single precision inside the code
)


@dataclass(frozen=True)
class Calibration:
    """What is measured of the code: its precision, a typical value and its length scale."""

    epsilon: float
    typical: float
    length: float
    blur: float  # gaps below it get values that are nothing but rounding
    # A tiny constant in the code, as in dot / (norms + 1e-12), counts as a rounding error.
    guard: float
    space: Space | None
    # The change in its values when points move by a few ulps; large for d^(1/4) near d = 0.
    noise: float = 0.0
    clipped_angle: float = 0.0  # what acos(min(c, 1 - 1e-9)) makes of an angle of 0

    @property
    def floor(self) -> float:
        """The relative error granted to any entry: a third of the digits may be lost."""
        return float(self.epsilon ** (2 / 3))

    def scales(self, gram: Floats, uniform: bool = False) -> tuple[Floats, Floats]:
        """Sizes of the rows and of the columns, whose products bound the entries."""
        sizes = np.where(np.isfinite(gram), np.abs(gram), 0)
        tiny = 1e-30 if self.epsilon >= SINGLE else 1e-280  # below it, digits are lost to underflow
        sizes = np.maximum(sizes.max() if uniform else sizes, max(SMALL_ROW * self.typical, tiny))
        sizes = np.broadcast_to(sizes, gram.shape)
        return np.sqrt(sizes.max(axis=1)), np.sqrt(sizes.max(axis=0))

    def relative(self, values: Floats, gram: Floats, uniform: bool = False) -> Floats:
        rows, columns = self.scales(gram, uniform)
        return values / rows[:, None] / columns

    def is_beyond_rounding(
        self, measure: Callable[[Points], float], points: Points, least: float
    ) -> bool:
        """Whether `measure(points)`, a relative deviation, exceeds `least` and is no rounding."""
        value, rows = measure(points), coordinates(points)
        if not value > least or rows is None or (self.space and self.space.is_discrete):
            return value > least and not (rows is None and holds_huge_integers(points))
        reach, gap = np.abs(rows).max(), np.float64(least_gap(rows))
        # What code may lose here: in a squared distance or a formula near 0/0, and in a root.
        lost = self.epsilon * (max(reach, self.length) / gap) ** 2 + (self.blur / gap) ** 2
        sizes = np.abs(rows).max(axis=1)
        lost += self.guard / sizes[sizes > 0].min(initial=min(gap, 1)) ** 2
        lost += self.clipped_angle / min(self.length, 1)
        lost_in_root = self.epsilon**0.5 * reach / self.length
        if not (lost + lost_in_root <= MAX_CANCELLATION and value > SAFETY * lost):
            return False
        gross = value >= max(GROSS_ERROR, SAFETY * max(self.floor, lost_in_root, self.noise))
        count = max(MIN_MOVES, round(MOVES * min(1, 4 / len(points))))
        nudged = []
        for moved in self._moved(points, rows, count, NUDGE_ULPS * self.epsilon * np.abs(rows)):
            nearby = measure(moved)
            if gross and self.space is None and np.isnan(nearby):
                continue  # a lookup by label has no value beside the given points
            nudged.append(nearby)
            # A fault at special values goes altogether. Noise differs from nudge to nudge.
            special = gross and np.ptp(np.nan_to_num(nudged)) <= value / 100
            if not (special or abs(nudged[-1] - value) <= value / 8):
                return False
        if gross and gap >= PERTURBATION * self.length:
            return True
        step = PERTURBATION * min(gap, self.length) / math.sqrt(rows.shape[1])
        perturbed = map(measure, self._moved(points, rows, count, step))
        return all(value / 2 <= each <= value * 2 for each in perturbed)

    def noise_of(self, runner: Runner, points: Points) -> float:
        rows = coordinates(points)
        if rows is None or self.space is None or self.space.is_discrete:
            return 0.0
        nudged = self._moved(points, rows, MIN_MOVES + 1, NUDGE_ULPS * self.epsilon * np.abs(rows))
        grams = np.nan_to_num([runner.gram(each) for each in nudged], posinf=0, neginf=0)
        return float(self.relative(np.ptp(grams, axis=0), grams[0]).max())

    def _moved(self, points: Points, rows: Floats, count: int, step: Any) -> Iterator[Points]:
        """Equal entries stay equal, since code may test for that."""
        generator = np.random.default_rng(0)
        values, places = np.unique(rows, return_inverse=True)
        for _ in range(count):
            moved = rows + step * generator.uniform(-1, 1, len(values))[places.reshape(rows.shape)]
            yield with_coordinates(points, self.space.project(moved) if self.space else moved)


def coordinates(points: Points) -> Floats | None:
    """Points made of floats as rows, padded to one length; None for any other kind."""
    try:
        arrays = [np.asarray(point) for point in points]
    except (ValueError, TypeError, RuntimeError):  # ragged, or no array at all
        return None
    filled = [array for array in arrays if array.size]
    if not filled or any(array.dtype.kind != "f" for array in filled):
        return None
    rows = np.zeros((len(arrays), max(array.size for array in filled)))
    for row, array in zip(rows, arrays, strict=True):
        row[: array.size] = array.ravel()
    return rows


def holds_huge_integers(value: Any) -> bool:
    """Products of these overflow NumPy's integers, and nothing says so."""
    value = value.tolist() if isinstance(value, np.ndarray | np.integer) else value
    if isinstance(value, list | tuple):
        return any(map(holds_huge_integers, value))
    return isinstance(value, int) and abs(value) > HUGE_INTEGER


def with_coordinates(points: Points, rows: Floats) -> Points:
    """Points of the same types and shapes, with other coordinates."""
    result = []
    for point, row in zip(points, rows, strict=True):
        model = np.asarray(point)
        array = row[: model.size].reshape(model.shape).astype(model.dtype)
        plain = array.tolist()
        result.append(
            array
            if isinstance(point, np.ndarray)
            else tuple(plain)
            if type(point) is tuple
            else plain
        )
    return result


def least_gap(rows: Floats) -> float:
    rows = np.unique(rows, axis=0)
    gaps = [
        np.abs(rows[index + 1 :] - row).max(axis=1).min() for index, row in enumerate(rows[:-1])
    ]
    return float(min(gaps, default=math.inf))


def calibrate(
    runner: Runner, plain: Points, space: Space | None, thresholds: Sequence[float]
) -> Calibration:
    """Measures the code on a few plain points."""
    few = plain[:4] if runner.convention.style == "pairwise" else plain
    gram = np.abs(runner.gram(few))
    sizes = gram[np.isfinite(gram) & (gram > 0)]
    diagonal = np.diag(gram)[np.isin(np.diag(gram), sizes)]
    typical = float(np.median(diagonal if diagonal.size else sizes)) if sizes.size else 0.0
    epsilon, length, blur = runner.meter.epsilon, 1.0, 0.0
    with np.errstate(all="ignore"):
        long = sizes[sizes * 2**12 % 1 != 0]
        if long.size > 2 and (long.astype(np.float32) == long).all():
            epsilon = max(epsilon, SINGLE)
        rows = coordinates(plain)
        if rows is not None and np.isfinite(rows).all() and not (space and space.is_discrete):
            epsilon = max(epsilon, SINGLE * _has_single_precision_noise(runner, plain, rows, space))
            length, blur = _lengths(runner, plain[-1], rows[-1], space, epsilon)
    guard = max((each for each in thresholds if each <= MAX_GUARD), default=0.0)
    calibration = Calibration(epsilon, typical, length, blur, guard * (guard < length / 100), space)
    below_one = [each for each in thresholds if 0 < 1 - each <= MAX_GUARD]
    angle = math.acos(min(below_one, default=1))
    return replace(calibration, noise=calibration.noise_of(runner, few), clipped_angle=angle)


def _along(point: Any, row: Floats, steps: Any, space: Space | None) -> Points:
    direction = np.cos(np.arange(1, len(row) + 1))
    moved = row + steps[:, None] * direction / np.linalg.norm(direction)
    return with_coordinates([point] * len(steps), space.project(moved) if space else moved)


def _has_single_precision_noise(
    runner: Runner, plain: Points, rows: Floats, space: Space | None
) -> bool:
    """Steps of 3e-7 leave a smooth function of doubles no third difference to speak of."""
    line = _along(plain[-1], rows[-1], 3e-7 * np.arange(len(plain)), space)
    near = _along(plain[-1], rows[-1], 0.7 ** np.arange(len(plain)), space)
    values = runner.gram(line, near)
    roughness = np.abs(np.diff(values, 3, axis=0)).max(axis=0, initial=0) / np.abs(values).max()
    return bool(
        np.sum((roughness > SINGLE_PRECISION_NOISE) & (roughness < 100 * SINGLE)) > len(near) // 3
    )


def _lengths(
    runner: Runner, point: Any, row: Floats, space: Space | None, epsilon: float
) -> tuple[float, float]:
    """The step that first changes the value by a tenth, and `blur`. A jump at 0 is ignored."""
    steps = 10.0 ** np.arange(-3 if epsilon >= SINGLE else -7, 9, 0.5)
    values = runner.gram([point], [point, *_along(point, row, steps[steps < 100], space)])[0]
    if (
        abs(values[-1] - values[1]) < abs(values[1]) / 10
    ):  # far points only if need be: they may be slow
        values = np.append(
            values, runner.gram([point], _along(point, row, steps[steps >= 100], space))
        )
    for baseline in values[:2]:
        same = np.abs(values[1:] - baseline) < np.abs(baseline) / 10
        plateau = same[:-1] & same[1:]
        start = int(np.argmax(plateau))
        if plateau[start] and steps[start] <= PERTURBATION:
            length = steps[start + np.argmin(same[start:])] if not same[start:].all() else 1
            return float(length), float(steps[start]) if start else 0.0
    return 1.0, 0.0
