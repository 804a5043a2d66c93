"""Works out how much of a matrix is rounding, and scales it so that this much is 1.

Each row i gets a slack t_i in proportion to its own diagonal entry. K passes when K + diag(t) is
definite, and is itself definite when K - diag(t) is. Neither changes when rows and columns are
scaled, so a large row cannot hide a fault among small ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.blocks import largest_entry, spans, strips, upper_tiles
from kernproof.numeric.gram.entries import FLOAT64, DenseMatrix, Floats, Indices

TILE = 128  # two tiles of this side stay in cache while one is read across
PLAIN_FAULT = 1e-2  # of the diagonal; finer faults in a small block may be a kernel's own rounding
BALANCING_ROUNDS = 40  # each about halves the exponent by which the rows differ


@dataclass(frozen=True, eq=False)
class Band:
    """A matrix with its tolerance: once it is scaled, eigenvalues in [-1, 1] count as zero."""

    entries: DenseMatrix
    slack: Floats
    relative: float
    conditional: bool
    given: float | None  # the tolerance that the user chose
    sizes: Floats  # of the rows

    @cached_property
    def scale(self) -> Floats:
        return 1 / np.sqrt(self.slack)

    @cached_property
    def normal(self) -> Floats:
        """The unit vector to which scaled weights are orthogonal when the weights sum to zero."""
        direction: Floats = self.scale / self.scale.max()
        return direction / float(np.linalg.norm(direction))

    @cached_property
    def is_exactly_symmetric(self) -> bool:
        """Whether the matrix equals its transpose bit for bit."""
        return all(np.array_equal(a, b) for _, _, a, b in _mirror_tiles(self.entries.values))

    def for_blocks_of(self, rows: int) -> Band | None:
        """With the tolerance of a block of so many rows; None if that is no narrower."""
        precision = self.entries.precision
        relative = max(rows * precision.relative, PLAIN_FAULT)
        slack = relative * self.sizes + rows * precision.absolute
        if not np.any((slack < self.slack) & (self.sizes > 0)):
            return None
        return replace(self, slack=slack, relative=relative)

    def asymmetry(self) -> tuple[int, int] | None:
        """The entry that differs most from its mirror image, if that is more than rounding."""
        if self.is_exactly_symmetric:
            return None
        worst, place = 1.0, None
        root = np.sqrt(self.slack)
        for rows, columns, upper, lower in _mirror_tiles(self.entries.values):
            half = np.multiply(upper, 0.5, dtype=float)
            allowed = np.outer(root[rows], root[columns]) + self.relative * abs(half)
            with np.errstate(over="ignore"):
                excess = abs(half - np.multiply(lower, 0.5, dtype=float)) / allowed
            size, i, j = largest_entry(excess, rows.start, columns.start)
            if size > worst:
                worst, place = size, (i, j)
        return place

    def block(self, rows: Indices | slice = slice(None)) -> Floats:
        """The scaled matrix on these rows."""
        values = self.entries.values
        part = values[rows, rows] if isinstance(rows, slice) else values[np.ix_(rows, rows)]
        with np.errstate(over="ignore"):
            scaled: Floats = (
                part if self.is_exactly_symmetric else symmetric_part(part)
            ) * self.scale[rows]
            scaled *= self.scale[rows, None]
        return scaled

    def triangle(self, shift: float = 0.0) -> Floats:
        """The scaled matrix plus shift * I, in the lower triangle of an array in LAPACK's order.

        If conditional, the direction of equal weights is excluded by giving it a large eigenvalue.
        """
        values, scale = _row_major(self.entries.values), self.scale
        work = np.zeros(values.shape)
        with np.errstate(over="ignore"):
            for rows in strips(*values.shape):
                rest = slice(rows.start, None)
                part = values[rows, rest]
                if not self.is_exactly_symmetric:
                    part = _mean(part, values[rest, rows].T)
                np.multiply(part, scale[rest], out=work[rows, rest])
                work[rows, rest] *= scale[rows, None]
        lower = _centre(work.T, self.normal) if self.conditional else work.T
        lower[np.diag_indices_from(lower)] += shift
        return lower


def band(entries: DenseMatrix, conditional: bool = False, tolerance: float | None = None) -> Band:
    """Entries with a relative error r move the eigenvalues of the scaled matrix S by at most
    r |S|_F, and factoring in float64 adds a few eps a row. A `tolerance` replaces the first."""
    n, precision = len(entries.values), entries.precision
    if conditional:
        entries.require_finite()
        sizes = _balanced_sizes(entries.values)
    else:
        sizes = abs(entries.values.diagonal().astype(float))
    norm = _scaled_norm(entries.values, sizes)
    if not np.isfinite(norm):
        entries.require_finite()
    relative = n * FLOAT64.relative
    if tolerance is None:
        # No entry of a PSD matrix with a unit diagonal passes 1, so its norm is at most n.
        relative += precision.relative * float(np.fmin(norm, n))
        slack = relative * sizes + n * precision.absolute
    else:
        slack = np.maximum(relative * sizes + n * FLOAT64.absolute, tolerance)
    return Band(entries, slack, relative, conditional, tolerance, sizes)


def above_band(eigenvalues: Floats) -> NDArray[np.bool_]:
    """Which eigenvalues of the scaled matrix are neither in the band nor the solver's noise."""
    noise = len(eigenvalues) * np.finfo(float).eps * eigenvalues.max()
    return np.asarray(eigenvalues > max(1.0, noise))


def symmetric_part(values: NDArray[Any]) -> Floats:
    return _mean(values, values.T)


def _mean(a: NDArray[Any], b: NDArray[Any]) -> Floats:
    mean: Floats = np.multiply(a, 0.5, dtype=float, order="C")  # halved first: a + b can overflow
    mean += np.multiply(b, 0.5, dtype=float)
    return mean


def _row_major(values: NDArray[Any]) -> NDArray[Any]:
    return values.T if values.flags.f_contiguous else values


def _mirror_tiles(values: NDArray[Any]) -> Iterator[tuple[slice, slice, Any, Any]]:
    for rows, columns in upper_tiles(spans(len(values), TILE)):
        yield rows, columns, values[rows, columns], values[columns, rows].T


def _scaled_norm(values: NDArray[Any], sizes: Floats) -> float:
    """The Frobenius norm with each row and column over the root of its size. NaN shows in it."""
    values, total = _row_major(values), 0.0
    with np.errstate(all="ignore"):
        scale = np.where(sizes > 0, 1 / np.sqrt(sizes), 0.0)
        for rows in strips(*values.shape):
            part = values[rows] * scale
            total += float(np.vecdot(part, part) * scale[rows] @ scale[rows])
    return float(np.sqrt(total))


def _balanced_sizes(values: NDArray[Any]) -> Floats:
    """The size of each row by Sinkhorn's scaling, since the diagonal may be zero (distances)."""
    magnitudes = np.abs(values, dtype=float)
    largest = magnitudes.max()
    if largest == 0:
        return np.zeros(len(values))
    magnitudes /= largest
    scale = np.ones(len(values))
    for _ in range(BALANCING_ROUNDS):
        sums = scale * (magnitudes @ scale)
        live = sums > 0
        if sums.max() < 2 * sums[live].min():
            break
        scale[live] /= np.sqrt(sums[live])
    scale[~live] = scale[live].max()
    magnitudes *= scale
    sizes: Floats = largest * ((magnitudes.max(axis=1) * scale).max() / scale / scale)
    return sizes


def _centre(lower: Floats, normal: Floats) -> Floats:
    """P A P + a u u' in place, where P projects away the unit vector u and a is well above 1."""
    from scipy.linalg.blas import dsymv, dsyr2

    image = dsymv(1.0, lower, normal, lower=1)
    lift = np.linalg.norm(image) + 1e3
    image -= (normal @ image + lift) / 2 * normal
    centred: Floats = dsyr2(-1.0, normal, image, lower=1, a=lower, overwrite_a=1)
    return centred
