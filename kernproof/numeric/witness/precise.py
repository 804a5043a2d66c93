"""Gram matrices of exact points at high precision, where floats see only rounding."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import mul

import numpy as np
from flint import arb, arb_mat, ctx

from kernproof.checker import Point, WitnessKind
from kernproof.checker.witness import (
    BallEvaluator,
    ImpreciseError,
    Place,
    UndefinedError,
    ball,
    rational,
)
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.subsets import negative_subset

GUARD_BITS = 40  # of the working precision, given up to the rounding of the factorisation
LOST_PIVOTS = 3  # consecutive pivots of rounding size mean that rank or precision is used up
PIVOT_OPERATION = 0.5  # units of work


@dataclass(frozen=True)
class Candidate:
    """Points at which a case seems to fail, as seen at some precision."""

    kind: WitnessKind
    case: Case
    points: tuple[Point, ...]
    bits: int


class PreciseKernel:
    """One case at one precision. Remembers its values, since shrinking asks for many again."""

    def __init__(self, case: Case, bits: int) -> None:
        self.case, self.bits = case, bits
        self._evaluator = BallEvaluator(case.parameters, assume_defined=True)
        self._places: dict[Point, Place] = {}
        self._values: dict[tuple[Place, Place], arb] = {}
        self._entry_cost = case.ball_cost(1, bits) - case.ball_cost(0, bits)
        case.meter.work += case.ball_cost(0, bits)

    def pair_failure(self, x: Point, z: Point) -> Candidate | None:
        """Whether the kernel is undefined or asymmetric at this pair."""
        values = []
        with ctx.workprec(self.bits):
            for pair in ((x, z), (z, x)):
                try:
                    values.append(self._value(*map(self._place, pair)))
                except UndefinedError:
                    return Candidate("undefined", self.case, pair, self.bits)
                except ImpreciseError:
                    return None
        if values[0].overlaps(values[1]):
            return None
        return Candidate("asymmetric", self.case, (x, z), self.bits)

    def failure(self, points: Sequence[Point]) -> Candidate | None:
        """The shortest prefix of the points that has a negative direction, or an undefined pair."""
        with ctx.workprec(self.bits):
            try:
                direction = self._direction(points)
            except UndefinedError:
                pairs = ((x, z) for i, x in enumerate(points) for z in points[: i + 1])
                return next(filter(None, (self.pair_failure(*pair) for pair in pairs)), None)
            except ImpreciseError:
                return None
        if direction is None:
            return None
        return Candidate("negative", self.case, tuple(points[: len(direction)]), self.bits)

    def weights(self, points: Sequence[Point]) -> list[int] | None:
        """Small whole weights with w'Kw < 0, for the points of a negative failure."""
        with ctx.workprec(self.bits):
            places = list(map(self._place, points))
            try:
                matrix = arb_mat([[self._value(x, z) for z in places] for x in places])
            except (UndefinedError, ImpreciseError):
                return None
            for weights in self._candidates(points, matrix):
                row = arb_mat([weights])
                if (row * matrix * row.transpose())[0, 0] < 0:
                    unit = math.gcd(*weights) * (1 if next(filter(None, weights)) > 0 else -1)
                    return [weight // unit for weight in weights]
        return None

    def _candidates(self, points: Sequence[Point], matrix: arb_mat) -> Iterator[list[int]]:
        count, conditional = len(points), self.case.claim.conditional
        largest = _size(matrix.entries())
        floats = np.array([[float(entry / largest) for entry in row] for row in matrix.tolist()])
        small: list[list[int]] = []
        if found := negative_subset(floats, 1e-15, conditional):
            weights = np.zeros(count)
            weights[found[0]] = found[1]
            if not np.any(weights % 1):
                small.append(list(map(int, weights)))
        if count > 1:  # a finite difference, which picks out one Taylor coefficient
            ranks = np.argsort(sorted(range(count), key=points.__getitem__))
            small.append([(-1) ** int(rank) * math.comb(count - 1, rank) for rank in ranks])
        yield from sorted(small, key=lambda weights: max(map(abs, weights)))
        direction = self._direction(points) or []
        top = _size(direction)
        digits = 0
        while direction and digits < self.bits / 3:
            whole = [
                int((w / top * 10**digits + 0.5).mid().floor().mid().fmpz()) for w in direction
            ]
            whole[0] -= sum(whole) * conditional
            yield whole + [0] * (count - len(whole))
            digits += 1 + digits // 8

    def _direction(self, points: Sequence[Point]) -> list[arb] | None:
        """LDL' row by row, up to the first negative pivot. The diagonal is raised by its error."""
        places = list(map(self._place, points))
        conditional = self.case.claim.conditional
        anchor, rest = places[0], places[conditional:]
        lower: list[list[arb]] = []
        pivots: list[arb] = []
        lost = 0
        for i, x in enumerate(rest):
            row = [self._value(x, z) for z in rest[: i + 1]]
            if conditional:
                shift = self._value(anchor, anchor) - self._value(x, anchor)
                row = [e + shift - self._value(z, anchor) for e, z in zip(row, rest, strict=False)]
            size = _size(row if row[i].is_zero() else row[i:])
            uncertainty = size / arb(2) ** (self.bits - GUARD_BITS)
            uncertainty += 4 * len(points) * max(entry.rad() for entry in row)
            solved: list[arb] = []
            for j in range(i):
                solved.append((row[j] - sum(map(mul, solved, lower[j]))).mid())
            lower.append([(s / pivot).mid() for s, pivot in zip(solved, pivots, strict=True)])
            pivots.append((row[i] + uncertainty - sum(map(mul, solved, lower[i]))).mid())
            self.case.meter.work += 20 + i * i / 2 * PIVOT_OPERATION * (
                1 + (self.bits / 1500) ** 1.6
            )
            if pivots[i] <= 0:
                weights = _last_row_of_inverse(lower)
                return [-sum(weights, arb(0)), *weights] if conditional else weights
            lost = lost + 1 if pivots[i] < uncertainty * 2**GUARD_BITS else 0
            if lost >= LOST_PIVOTS + self.case.space.dimension and i >= 2 * LOST_PIVOTS:
                break
        return None

    def _place(self, point: Point) -> Place:
        self.case.meter.work += len(point)
        place = self._places.get(point)
        if place is None:
            place = self._places[point] = Place(map(rational, point))
        return place

    def _value(self, x: Place, z: Place) -> arb:
        if (x, z) not in self._values:
            self.case.meter.work += self._entry_cost
            self._values[x, z] = ball(self._evaluator.number(self.case.formula, x, z))
        return self._values[x, z]


def _size(entries: Sequence[arb]) -> arb:
    """The largest of them, or 1 if they are all zero."""
    return max((entry.abs_upper() for entry in entries if not entry.is_zero()), default=arb(1))


def _last_row_of_inverse(lower: list[list[arb]]) -> list[arb]:
    """For a unit lower triangular matrix, given without its diagonal."""
    weights = [arb(0)] * (len(lower) - 1) + [arb(1)]
    for j in reversed(range(len(lower) - 1)):
        later = range(j + 1, len(lower))
        weights[j] = (-sum((weights[i] * lower[i][j] for i in later), arb(0))).mid()
    return weights
