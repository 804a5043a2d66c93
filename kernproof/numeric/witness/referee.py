"""Tests the point sets that the stages propose, and turns a failure into a checked witness."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from kernproof.checker import (
    MAX_ENTRIES,
    MAX_POINTS,
    Definition,
    ExactWitness,
    Point,
    Refuted,
    UnprovedError,
    WitnessKind,
)
from kernproof.checker.witness import (
    PRECISIONS,
    check_witness,
    is_function_of_difference,
    is_function_of_inner_products,
)
from kernproof.claim import Claim, parse_claim
from kernproof.claim.arrays import RANKS
from kernproof.claim.numerals import MAX_BITS
from kernproof.errors import CertificateError
from kernproof.numeric import higher_order
from kernproof.numeric.evaluate import to_float
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness import subsets
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.parameters import Parameters
from kernproof.numeric.witness.precise import Candidate, PreciseKernel
from kernproof.numeric.witness.shrink import shrink
from kernproof.numeric.witness.space import simple_fraction

Prover: TypeAlias = Callable[[Claim], list[dict[str, Any]] | None]

NOISE = 1e-13  # of an entry, relative to it; cancellation is estimated separately
ASYMMETRY = 1e-9  # anything smaller is left to the stage at high precision
FLOAT_BITS = 192  # enough to confirm whatever floats can see
SUSPECTS = 3  # sets or pairs of one batch that are followed up
FEW_POINTS = 24  # are shrunk at high precision; more only in floats
MAX_HIGHER_ORDER_POINTS = 400  # each step of thinning them out takes an SVD
MAX_CHECK = 4_000_000  # units of work for one witness: `verify` has a time limit too


class Referee:
    """Tests in floats (`inspect`), shrinks at high precision (`confirm`), asks the checker
    (`submit`), and counts what it has tested, for the evidence of an undecided verdict."""

    def __init__(
        self, claim: Claim, parameters: Parameters, prove: Prover | None, shrinks: bool
    ) -> None:
        self.parameters = parameters
        self.sets = 0
        self.most_points = 0
        self.highest_dimension = 0
        self.pole = ""  # a remark on a pole at an irrational point, which no witness can name
        self._claim, self._prove, self._shrinks = claim, prove, shrinks

    def note(self, case: Case, sets: int, points: int) -> None:
        self.sets += sets
        self.highest_dimension = max(self.highest_dimension, case.space.dimension)
        self.most_points = max(self.most_points, points)

    def inspect(self, case: Case, sets: Array) -> Refuted | None:
        """Looks for any failure in the Gram matrices of an array (sets, points, entries)."""
        count, size, _ = sets.shape
        self.note(case, count, size)
        matrices = case.grams(sets)
        case.meter.work += 200 + matrices.size * (0.04 + size / 20_000)
        if not np.isfinite(matrices).all():
            if found := self._pair_witness(case, sets, ~np.isfinite(matrices)):
                return found
            sets, matrices = _finite_part(sets, matrices)
        sizes = np.abs(matrices)
        tolerance = ASYMMETRY * sizes.max(axis=2, keepdims=True, initial=subsets.TINY)
        asymmetric = np.abs(matrices / 2 - matrices.transpose(0, 2, 1) / 2) > tolerance
        if asymmetric.any() and (found := self._pair_witness(case, sets, asymmetric)):
            return found
        if self._claim.variogram and (found := self._diagonal_witness(case, sets, matrices)):
            return found
        if self._claim.order > 1:
            tries = map(partial(self._witness_of_higher_order, case), sets, matrices)
            return next(filter(None, tries), None)
        for points, matrix in self._indefinite(case, sets, matrices):
            if found := self._negative_witness(case, points, matrix):
                return found
        return None

    def confirm(self, failure: Candidate | None) -> Refuted | None:
        """Shrinks a failure that was seen at high precision, and has the checker confirm it."""
        if failure is None:
            return None
        small = shrink(failure, self.parameters.allow) if self._shrinks else failure
        return self._submit_failure(small) or (
            None if small is failure else self._submit_failure(failure)
        )

    def submit(
        self,
        case: Case,
        kind: WitnessKind,
        points: Sequence[Point],
        weights: Sequence[int] = (),
    ) -> Refuted | None:
        exact_weights: list[Fraction] = []
        if weights:
            terms = sorted((p, w) for p, w in zip(points, weights, strict=True) if w)
            points = [point for point, _ in terms]
            exact_weights = [Fraction(w if terms[0][1] > 0 else -w) for _, w in terms]
        return self._checked(case, ExactWitness(kind, tuple(points), tuple(exact_weights)))

    def submit_spectrum(
        self, case: Case, frequency: Point, window: tuple[Fraction, ...], weights: Sequence[int]
    ) -> Refuted | None:
        mix = tuple(map(Fraction, weights))
        return self._checked(case, ExactWitness("spectrum", (frequency,), mix, window=window))

    def _checked(self, case: Case, witness: ExactWitness) -> Refuted | None:
        definitions, points = self._definitions(case), witness.points
        numbers = itertools.chain(case.parameters.values(), witness.weights, *points)
        if definitions is None or any(map(_is_too_long, numbers)):
            return None
        values = {name: case.parameters[name] for name in self._claim.parameters}
        witness = replace(witness, parameters=values, definitions=definitions)
        try:
            return check_witness(self._claim, witness, PRECISIONS[3 if len(points) < 150 else 1])
        except (CertificateError, UnprovedError):
            case.meter.work += min(check_cost(case, len(points)), MAX_CHECK)
            return None

    def _submit_failure(self, failure: Candidate) -> Refuted | None:
        if failure.kind != "negative":
            return self.submit(failure.case, failure.kind, failure.points)
        points = failure.points
        weights = PreciseKernel(failure.case, failure.bits).weights(points)
        return self.submit(failure.case, "negative", points, weights) if weights else None

    def _definitions(self, case: Case) -> dict[str, Definition] | None:
        definitions = {}
        for name, kind in self._claim.assumptions.unknowns:
            text, proof = str(case.definitions[name]), None
            if kind in RANKS:
                text = text.replace(" ", "")
            if kind == "kernel":
                proof = self._prove(parse_claim(text, "R^n")) if self._prove else None
                if proof is None:
                    return None
            definitions[name] = Definition(text, proof)
        return definitions

    def _pair_witness(self, case: Case, sets: Array, suspect: Any) -> Refuted | None:
        """Retests suspect pairs at high precision, first those nearest 1: others may overflow."""
        which, rows, columns = np.nonzero(suspect)
        sizes = np.abs(sets).max(axis=2)
        sizes = np.abs(np.log(np.where(sizes > 0, sizes, 1)))
        order = np.argsort(np.maximum(sizes[which, rows], sizes[which, columns]), kind="stable")
        kernel = PreciseKernel(case, FLOAT_BITS)
        for k in dict.fromkeys([*order[: SUSPECTS - 1], order[len(order) // 2]]):
            x, z = (case.space.exact(sets[which[k], i]) for i in (rows[k], columns[k]))
            if found := self.confirm(kernel.pair_failure(x, z)):
                return found
        return None

    def _diagonal_witness(self, case: Case, sets: Array, matrices: Array) -> Refuted | None:
        diagonals = np.abs(np.einsum("sii->si", matrices))
        plain = diagonals > NOISE * np.abs(matrices).max(axis=2, initial=0)
        points = (case.space.exact(point) for point in sets[plain][:SUSPECTS])
        return next(filter(None, (self.submit(case, "diagonal", [p, p]) for p in points)), None)

    def _witness_of_higher_order(self, case: Case, points: Array, matrix: Array) -> Refuted | None:
        order = self._claim.order
        case.meter.work += 300 + len(points) ** 3 / 500
        if len(points) > MAX_HIGHER_ORDER_POINTS:
            return None
        rows = higher_order.few_rows(matrix, points, order)
        for digits in (1, 2, 3, 6, None) if rows else ():
            case.meter.work += 2000
            exact = list(dict.fromkeys(case.space.exact(point, digits) for point in points[rows]))
            floats = np.array([list(map(to_float, point)) for point in exact])
            (gram,) = case.grams(floats[None])
            if not np.isfinite(gram).all():
                continue
            if (direction := higher_order.negative_direction(gram, floats, order)) is None:
                continue
            for weights in higher_order.exact_weights(direction, exact, order):
                top = max(map(abs, weights))
                unit = np.array([weight / top for weight in weights])
                if unit @ gram @ unit < -NOISE * np.abs(gram).max():
                    return self.submit(case, "negative", exact, weights)
        return None

    def _indefinite(
        self, case: Case, sets: Array, matrices: Array
    ) -> Iterator[tuple[Array, Array]]:
        """The sets whose matrix fails by more than rounding, the plainest failures first."""
        conditional = self._claim.conditional
        if sets.shape[1] <= conditional:
            return
        units, _ = subsets.normalised(
            subsets.with_rounding_margin(matrices, NOISE, conditional), conditional
        )
        if subsets.is_definite(units):
            return
        failing = [i for i, unit in enumerate(units) if not subsets.is_definite(unit)]
        sets, matrices = sets[failing], matrices[failing]
        matrices = subsets.with_rounding_margin(
            matrices, NOISE, conditional, case.errors(sets, matrices)
        )
        least = np.linalg.eigvalsh(subsets.normalised(matrices, conditional)[0])[:, 0]
        case.meter.work += 100 + matrices.size * (0.1 + sets.shape[1] / 4000)
        for i in np.argsort(np.maximum(least, -subsets.PLAIN), kind="stable")[:SUSPECTS]:
            if least[i] < 0:
                yield sets[i], matrices[i]

    def _negative_witness(self, case: Case, points: Array, matrix: Array) -> Refuted | None:
        case.meter.work += 2000 + len(points) ** 3 / 200
        found = subsets.negative_subset(matrix, NOISE, self._claim.conditional)
        if found is None:
            return None
        points = points[found[0]]
        if len(points) <= FEW_POINTS:
            exact = [case.space.exact(point) for point in points]
            return self.confirm(PreciseKernel(case, FLOAT_BITS).failure(exact))
        return self._large_witness(case, points)

    def _large_witness(self, case: Case, points: Array) -> Refuted | None:
        """A witness of many points, rounded to the fewest digits at which floats still fail."""
        if not is_checkable(case, len(points)):
            return None
        conditional = self._claim.conditional
        if case.space.is_box and case.is_stationary:
            points = (
                points
                - points.min(axis=0)
                + np.clip(0, case.space.bounds[0], case.space.bounds[1] - np.ptp(points, axis=0))
            )
            points = case.space.project(points)
        entries = [
            list(map(simple_fraction, point)) for point in points[np.lexsort(points.T[::-1])]
        ]
        top = int(np.floor(np.log10(np.ptp(points) + subsets.TINY)))
        for digits in (1, 2, 3, 4, 6, 9, 14):
            exact = [case.space.nearest(e, Fraction(10) ** (top - digits)) for e in entries]
            floats = np.array([[list(map(to_float, point)) for point in exact]])
            case.meter.work += 10 * floats.size + len(exact) ** 3 / 2000
            matrix = case.grams(floats)
            if not np.isfinite(matrix).all():
                continue
            (matrix,) = subsets.with_rounding_margin(
                matrix, NOISE, conditional, case.errors(floats, matrix)
            )
            if (direction := subsets.negative_direction(matrix, 0, conditional)) is not None:
                weights = subsets.whole_direction(matrix, direction, 0, conditional)
                if np.any(weights % 1):  # the rows differ so in size that 16 digits do not do
                    whole = [int(Fraction(weight) * 10**300) for weight in weights]
                    whole[0] -= sum(whole) * conditional
                    return self.submit(case, "negative", exact, whole)
                return self.submit(case, "negative", exact, list(map(int, weights)))
        return None


def check_cost(case: Case, points: int, differences: int | None = None) -> float:
    """The work of checking a witness; `differences` counts those of its points, on a grid."""
    pairs, formula = points * points, case.claim.formula
    if differences is not None and is_function_of_difference(formula):
        return case.ball_cost(min(pairs, differences), PRECISIONS[0])
    if is_function_of_inner_products(formula):  # a guess: regular figures have few distances
        return 3 * pairs + case.ball_cost(min(pairs, 20 * points), PRECISIONS[0])
    return case.ball_cost(pairs, PRECISIONS[0])


def is_checkable(case: Case, points: int, differences: int | None = None) -> bool:
    fits = points <= MAX_POINTS and points * case.space.dimension <= MAX_ENTRIES
    return fits and check_cost(case, points, differences) <= MAX_CHECK


def _is_too_long(value: Fraction) -> bool:
    """Whether a certificate could not hold it."""
    return max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS - 50


def _finite_part(sets: Array, matrices: Array) -> tuple[Array, Array]:
    """Each point with a value that overflowed is replaced by a copy of one without."""
    broken = ~np.isfinite(matrices)
    bad = np.einsum("sii->si", broken).copy()
    broken &= ~bad[:, :, None] & ~bad[:, None, :]
    bad |= np.tril(broken | broken.transpose(0, 2, 1)).any(axis=2)
    rows = np.where(bad, np.argmin(bad, axis=1)[:, None], np.arange(bad.shape[1]))
    kept = np.nonzero(~bad.all(axis=1))[0][:, None]
    rows = rows[kept[:, 0]]
    return sets[kept, rows], matrices[kept[:, :, None], rows[:, :, None], rows[:, None, :]]
