"""Moves a matrix to a positive semidefinite one, and gives new points the same repair."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import norm

from kernproof.errors import InputError
from kernproof.numeric.correlation import correlation_shift
from kernproof.numeric.gram.band import band, symmetric_part
from kernproof.numeric.gram.cholesky import passes
from kernproof.numeric.gram.entries import DenseMatrix, Floats, read_entries

SAME_POINT = 1e-9  # rows this close, for their size, are one point evaluated twice
LARGEST_ENTRY = 1e150  # its square is still a float


@dataclass(frozen=True, eq=False)
class Repair:
    """Every method is matrix = (original + diag(shift)) V diag(gains) V'.

    With a `scale`, V is that of the matrix whose rows and columns were divided by it.
    """

    method: str
    original: Floats
    matrix: Floats
    shift: Floats | None = None
    vectors: Floats | None = None
    gains: Floats | None = None
    scale: Floats | None = None

    @property
    def distance(self) -> float:
        return float(norm((self.matrix - self.original).ravel()))

    def extend(self, rows: Any) -> Floats:
        """Repair rows k(new point, old points). A shift belongs to an old point with itself."""
        extended: Floats = np.array(rows, dtype=float, ndmin=2)
        if self.shift is not None:
            lengths = np.vecdot(self.original, self.original)
            nearest = (lengths - 2 * extended @ self.original.T).argmin(axis=1)
            gaps = np.sum((extended - self.original[nearest]) ** 2, axis=1)
            old = np.flatnonzero(gaps <= SAME_POINT**2 * lengths[nearest])
            extended[old, nearest[old]] += self.shift[nearest[old]]
        if self.method == "square":
            return extended @ self.original
        if self.vectors is None or self.gains is None:
            return extended
        scale = np.ones(len(self.gains)) if self.scale is None else self.scale
        return extended * _reciprocal(scale) @ self.vectors * self.gains @ self.vectors.T * scale


def repair(matrix: Any, method: str = "clip") -> Repair:
    """The result is in float64, and passes the Gram test at that precision."""
    require_method(method)
    entries = read_entries(matrix)
    entries.require_finite()
    original = entries.values.astype(float)
    if method in ("square", "correlation") and abs(original).max() > LARGEST_ENTRY:
        raise InputError(f"entries above {LARGEST_ENTRY:g} are too large for the method {method}")
    unchanged = Repair(method, original, symmetric_part(original))
    wanted = method == "square" or (method == "correlation" and np.any(original.diagonal() != 1))
    return _METHODS[method](unchanged) if wanted or not _passes(unchanged.matrix) else unchanged


def require_method(method: object) -> None:
    if method not in METHODS:
        raise InputError(f"there is no repair {method!r}: choose from {', '.join(METHODS)}")


def _clip(start: Repair) -> Repair:
    """Negative eigenvalues become zero: the nearest PSD matrix in the Frobenius norm."""
    values, vectors = np.linalg.eigh(start.matrix)
    return _spectral(start, values, vectors, (values > 0).astype(float))


def _flip(start: Repair) -> Repair:
    """Negative eigenvalues change sign."""
    values, vectors = np.linalg.eigh(start.matrix)
    return _spectral(start, values, vectors, np.sign(values))


def _shift(start: Repair) -> Repair:
    """The diagonal rises until the least eigenvalue is zero; no other entry changes."""
    values = np.linalg.eigvalsh(start.matrix)
    shift = np.full(len(values), max(-values[0], 0.0))
    step = max(np.finfo(float).eps * abs(values).max(), np.finfo(float).smallest_subnormal)
    while not _passes(matrix := start.matrix + np.diag(shift)):
        shift, step = shift + step, 2 * step
    return replace(start, matrix=matrix, shift=shift)


def _square(start: Repair) -> Repair:
    """K'K: each point's similarities are taken as its features."""
    return replace(start, matrix=start.original.T @ start.original)


def _correlation(start: Repair) -> Repair:
    """The nearest PSD matrix with a unit diagonal."""
    shift, values, vectors = correlation_shift(start.matrix)
    clipped = _spectral(start, values, vectors, (values > 0).astype(float))
    lengths = np.sqrt(clipped.matrix.diagonal())
    lengths[lengths == 0] = 1
    matrix = np.clip(clipped.matrix / np.outer(lengths, lengths), -1, 1)
    np.fill_diagonal(matrix, 1)
    return replace(clipped, matrix=matrix, shift=shift)


def _covariance(start: Repair) -> Repair:
    """The variances stay: the nearest correlation matrix, scaled back."""
    variances = start.matrix.diagonal()
    if variances.min() < 0:
        raise InputError(
            f"row {variances.argmin()} (counted from 0) has the variance {variances.min():.3g}, "
            "which no covariance matrix can keep",
            suggestion="the method clip changes the diagonal too",
        )
    scale = np.sqrt(variances)
    with np.errstate(over="ignore"):
        correlations = symmetric_part(
            start.matrix * _reciprocal(scale) * _reciprocal(scale)[:, None]
        )
    if not abs(correlations).max() <= LARGEST_ENTRY:
        raise InputError(f"correlations above {LARGEST_ENTRY:g} are too large to repair")
    np.fill_diagonal(correlations, 1)
    nearest = _correlation(replace(start, matrix=correlations))
    assert nearest.shift is not None
    matrix = nearest.matrix * np.outer(scale, scale)
    np.fill_diagonal(matrix, variances)
    return replace(nearest, matrix=matrix, shift=nearest.shift * variances, scale=scale)


def _reciprocal(scale: Floats) -> Floats:
    """A variable without variance has no covariances either."""
    return np.divide(1, scale, out=np.zeros(len(scale)), where=scale > 0)


def _spectral(start: Repair, values: Floats, vectors: Floats, gains: Floats) -> Repair:
    # As F F', which is symmetric and PSD to the rounding of each row's own size.
    features = vectors * np.sqrt(values * gains)
    return replace(start, matrix=features @ features.T, vectors=vectors, gains=gains)


def _passes(matrix: Floats) -> bool:
    return passes(band(DenseMatrix(matrix)))


_METHODS: dict[str, Callable[[Repair], Repair]] = {
    "clip": _clip,
    "flip": _flip,
    "shift": _shift,
    "square": _square,
    "correlation": _correlation,
    "covariance": _covariance,
}
METHODS = tuple(_METHODS)
