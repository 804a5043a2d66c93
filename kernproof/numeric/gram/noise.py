"""Tells independent errors in the entries from a fault of the kernel, by the negative spectrum.

Such errors spread the small eigenvalues evenly about zero, as in Wigner's semicircle, with
eigenvectors that are alike on all rows. An invalid kernel's negative eigenvalues fall off fast, and
their eigenvectors agree on close points. `tests/numeric/gram/families.py` has matrices of both
sorts, and each limit below lies between them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.gram.band import symmetric_part
from kernproof.numeric.gram.entries import Floats

MOST_ROWS = 1000  # of which the eigenvectors are found; a part of a noisy matrix is as noisy
FEWEST_ROWS, FEWEST_NEGATIVE = 10, 3  # fewer show no pattern
NEGLIGIBLE = 1e-3  # of the least eigenvalue
LEAST_FLATNESS = 0.25  # the median negative eigenvalue over the least; 0.4 in a semicircle
# Positive eigenvalues that are as small, for each negative one.
MIRRORED = {"points": (0.7, 1.5), "counts": (0.6, 1.5), "variables": (0.45, 1.9)}
MOST_CONCENTRATION = 1.7  # of the negative part on some rows; 1 for noise that is even
# The correlation of that part between each row and the most similar other. Among close points
# noise makes it negative. Less is asked of counts, and of variables, which are seldom close.
MOST_SMOOTHNESS = {"points": -0.1, "counts": -0.05, "variables": 0.08}
LEAST_SEPARATION = 0.5  # of two rows, beside the least eigenvalue: noise alone puts them 0.7 apart
MOST_TIES = 0.03  # the share of entries that are one and the same number, unless all are counts
COUNT_DIGITS = 1e-3  # how far from a whole number a count may be

SIGNED = (-0.15, 0.03)  # a clearly negative correlation, and the share of them that variables have
PAIRWISE_ERROR = 0.008  # the least, beside the diagonal: gaps in some 10,000 observations


@dataclass(frozen=True)
class Noise:
    error: float  # of one entry, beside the diagonal
    is_counted: bool  # every entry is a count over one number of trials
    is_pairwise: bool  # as large as in correlations of variables, whose spectrum it runs into


def independent_errors(values: NDArray[Any]) -> Noise | None:
    step = -(-len(values) // MOST_ROWS)
    matrix = symmetric_part(values[::step, ::step])
    diagonal = matrix.diagonal()
    if len(matrix) < FEWEST_ROWS or not diagonal.min() > 1e-100 * abs(matrix).max():
        return None
    levels, counts = np.unique(matrix[np.triu_indices(len(matrix), 1)], return_counts=True)
    is_counted = _are_counts(levels / diagonal.max())
    if counts.max() > max(MOST_TIES * counts.sum(), 2) and not is_counted:
        return None
    correlations = matrix / np.sqrt(diagonal) / np.sqrt(diagonal)[:, None]
    is_signed = bool(np.mean(correlations < SIGNED[0]) >= SIGNED[1])
    sort = "variables" if is_signed else "counts" if is_counted else "points"
    for scaled in (correlations, matrix / diagonal.max()):
        eigenvalues, vectors = np.linalg.eigh(scaled)
        if _is_semicircle(eigenvalues, sort) and _is_patternless(
            scaled, eigenvalues, vectors, sort
        ):
            deficit = -eigenvalues[0]
            error = deficit / np.sqrt(len(matrix)) / scaled.diagonal().mean()
            has_no_gap = np.sum((eigenvalues > deficit) & (eigenvalues < 4 * deficit)) > 2
            is_pairwise = is_signed and has_no_gap and error >= PAIRWISE_ERROR
            return Noise(float(error), is_counted, bool(is_pairwise))
    return None


def _are_counts(levels: Floats) -> bool:
    if len(levels) < 2 * FEWEST_ROWS or not 0 <= levels[0] <= levels[-1] <= 1:
        return False
    counts = levels * np.round(1 / max(np.diff(levels).min(), 1e-6))
    return bool(abs(counts - counts.round()).max() < COUNT_DIGITS)


def _is_semicircle(eigenvalues: Floats, sort: str) -> bool:
    deficit = -eigenvalues[0]
    negative = eigenvalues[eigenvalues < -NEGLIGIBLE * deficit]
    if deficit <= 0 or len(negative) < FEWEST_NEGATIVE:
        return False
    mirrored = np.sum((eigenvalues > NEGLIGIBLE * deficit) & (eigenvalues < deficit))
    is_flat = -np.median(negative) >= LEAST_FLATNESS * deficit
    return bool(is_flat and MIRRORED[sort][0] <= mirrored / len(negative) <= MIRRORED[sort][1])


def _is_patternless(matrix: Floats, eigenvalues: Floats, vectors: Floats, sort: str) -> bool:
    kept = eigenvalues < NEGLIGIBLE * eigenvalues[0]
    features = vectors[:, kept] * np.sqrt(eigenvalues[kept] / eigenvalues[0])
    shares = np.vecdot(features, features) + np.finfo(float).eps
    concentration = np.mean(shares**2) / shares.mean() ** 2 / (1 + 2 / kept.sum())
    lengths = np.vecdot(matrix, matrix)
    gaps = lengths + lengths[:, None] - 2 * matrix @ matrix
    np.fill_diagonal(gaps, np.inf)
    directions = features / np.sqrt(shares)[:, None]
    smoothness = np.vecdot(directions, directions[gaps.argmin(axis=1)]).mean()
    return bool(
        concentration <= MOST_CONCENTRATION
        and smoothness <= MOST_SMOOTHNESS[sort]
        and np.quantile(gaps.min(axis=1), 0.1) >= (LEAST_SEPARATION * eigenvalues[0]) ** 2
    )
