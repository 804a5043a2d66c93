"""The status of a matrix at once, and its eigenvalues, rank and jitter when they are asked for."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh

from kernproof.errors import InputError
from kernproof.numeric.gram import exact, irrational
from kernproof.numeric.gram.band import Band, above_band, band, symmetric_part
from kernproof.numeric.gram.cholesky import definiteness, is_definite
from kernproof.numeric.gram.entries import FLOAT64, DenseMatrix, Floats, read_entries
from kernproof.numeric.gram.jitter import bisect_log_scale, jitter_above, least_jitter, shifted
from kernproof.numeric.gram.weights import MatrixWitness, asymmetric_witness, find_witness, rounded

FEW_ROWS = (2, 4, 16)  # the sizes of the blocks that are held to their own tolerance
EIGENVALUE_NOISE = 1e-14  # of the largest: LAPACK's smaller eigenvalues have few right digits


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of the dense test: definite, semidefinite, indefinite or asymmetric."""

    status: str
    witness: MatrixWitness | None
    band: Band
    rationals: exact.Rationals | None  # where the matrix was decided exactly

    @property
    def entries(self) -> DenseMatrix:
        return self.band.entries

    @property
    def n(self) -> int:
        return len(self.entries.values)

    @property
    def dimension(self) -> int:
        """The number of free weights: one less than n if they must sum to zero."""
        return self.n - self.conditional

    @property
    def conditional(self) -> bool:
        return self.band.conditional

    @property
    def precision(self) -> str:
        """Where the tolerance comes from."""
        if self.rationals is not None:
            return "exact"
        return "as given" if self.band.given else self.entries.precision.name

    @property
    def is_psd(self) -> bool:
        return self.witness is None

    @property
    def tolerance(self) -> float:
        return float(self.band.slack.max()) if self.rationals is None else 0.0

    @cached_property
    def eigenvalues(self) -> Floats:
        """In rising order. If conditional, those of the centred matrix, less its trivial zero."""
        matrix = symmetric_part(self.entries.values)
        unit = 2.0 ** (math.frexp(max(matrix.max(), -matrix.min()))[1] - 1)  # against overflow
        matrix /= unit
        if self.conditional:
            # The reflection that takes the first axis to the direction of equal weights.
            mirror = np.ones(self.n)
            mirror[0] += math.sqrt(self.n)
            mirror *= math.sqrt(2) / np.linalg.norm(mirror)
            matrix -= np.outer(mirror, mirror @ matrix)
            matrix -= np.outer(matrix @ mirror, mirror)
            matrix = matrix[1:, 1:]
        values = _eigenvalues(matrix.T) if matrix.size else np.zeros(0)
        with np.errstate(over="ignore"):
            return np.nan_to_num(values * unit)

    @cached_property
    def min_eigenvalue(self) -> float:
        """Its sign agrees with the status, even where it is below the rounding of the largest."""
        if not self.dimension or (self.rationals is not None and self.status == "semidefinite"):
            return 0.0
        least = float(self.eigenvalues[0])
        noise = EIGENVALUE_NOISE * float(abs(self.eigenvalues).max())
        if abs(least) > noise or self.status == "asymmetric":
            return least
        if self.status == "semidefinite":
            graded = self.band.slack.min() < -least
            return max(least, -self.jitter) if graded and self.jitter is not None else least
        return self._eigenvalue_below_noise(2 * noise)

    @cached_property
    def rank(self) -> int:
        if self.status == "definite":
            return self.dimension
        if self.rationals is not None:
            return exact.rank(self.rationals, self.conditional)
        if self.is_psd:
            above = int(above_band(_eigenvalues(self.band.triangle())).sum()) - self.conditional
            return max(0, min(above, self.dimension - 1))
        sizes = abs(self.eigenvalues)
        noise = max(self.tolerance, self.n * FLOAT64.relative * sizes.max(initial=0))
        return int(np.sum(sizes > noise))

    @cached_property
    def jitter(self) -> float | None:
        if self.conditional or self.status == "asymmetric":
            return None
        if self.status == "indefinite":
            return jitter_above(self.entries.values, -self.min_eigenvalue)
        return least_jitter(self.entries.values, float(self.band.slack.max()))

    def _eigenvalue_below_noise(self, bound: float) -> float:
        """By bisection with Cholesky, which stays accurate when rows differ greatly in size."""
        matrix = symmetric_part(self.entries.values)
        if self.witness is not None:
            length = sum(Fraction(weight) ** 2 for weight in self.witness.weights)
            quotient = rounded(Fraction(self.witness.value) / length)
            if self.conditional:
                return quotient
            slack = self.band.slack
            deficit = bisect_log_scale(
                lambda shift: is_definite(shifted(matrix, slack + shift)), bound
            )
            return min(quotient, -deficit)
        if self.conditional:
            return max(float(self.eigenvalues[0]), float(self.band.slack.min()))
        if self.rationals is not None:
            return exact.least_eigenvalue(self.rationals)
        return bisect_log_scale(lambda shift: not is_definite(shifted(matrix, -shift)), bound)


def analyse(
    matrix: Any,
    *,
    conditional: bool = False,
    tolerance: float | None = None,
    labels: Sequence[Hashable] | None = None,
) -> Analysis:
    """Test a matrix. With `conditional`, only weights that sum to zero count."""
    tolerance = checked_tolerance(tolerance)
    entries = read_entries(matrix, labels)
    if tolerance == 0 and entries.symbolic is not None:
        tolerance = None  # their floats are not the entries, and must not be decided exactly
    scaled = band(entries, conditional, tolerance)
    wants_exact = tolerance == 0 or (tolerance is None and entries.exact is not None)
    rationals = exact.rationals(entries) if wants_exact else None

    place = scaled.asymmetry() if rationals is None else exact.asymmetry(rationals)
    if place is not None:
        return Analysis(
            "asymmetric", asymmetric_witness(entries, *sorted(place)), scaled, rationals
        )
    status = definiteness(scaled)
    witness = find_witness(scaled) if status == "indefinite" else None
    if witness is None and rationals is not None:
        witness = exact.find_witness(entries, rationals, conditional)
        singular = witness or exact.rank(rationals, conditional) < len(rationals) - conditional
        status = "semidefinite" if singular else "definite"
    in_doubt = witness is None and status != "definite" and tolerance is None
    if in_doubt and (decided := irrational.decide(entries, conditional)):
        status, (witness, rationals) = "definite", decided
    if witness is not None:
        return Analysis("indefinite", witness, scaled, rationals)
    if rationals is None and tolerance is None and (fault := _fault_in_few_rows(scaled)):
        return fault
    # If Cholesky failed and no witness confirms it, the fault is just at the tolerance.
    return Analysis("semidefinite" if status == "indefinite" else status, None, scaled, rationals)


def _fault_in_few_rows(whole: Band) -> Analysis | None:
    """The tolerance grows with the matrix, but a small block has only its own rounding."""
    for rows in FEW_ROWS:
        if (narrow := whole.for_blocks_of(rows)) is None:
            break
        if rows == 2 and (place := narrow.asymmetry()) is not None:
            witness = asymmetric_witness(whole.entries, *sorted(place))
            return Analysis("asymmetric", witness, narrow, None)
        if (found := find_witness(narrow)) is None:
            break
        if len(found.indices) <= rows:
            return Analysis("indefinite", found, narrow, None)
    return None


def checked_tolerance(tolerance: object) -> float | None:
    if tolerance is None:
        return None
    if not isinstance(tolerance, numbers.Real) or not 0 <= float(tolerance) < math.inf:
        raise InputError(f"the tolerance must be a finite number, 0 or more, not {tolerance!r}")
    return float(tolerance)


def _eigenvalues(lower: Floats) -> Floats:
    values: Floats = eigvalsh(lower, overwrite_a=True, check_finite=False, driver="ev")
    return values
