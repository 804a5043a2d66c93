"""Mercer features of a whole Gram matrix, from its eigendecomposition."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh, norm

from kernproof.errors import InputError
from kernproof.numeric.gram import Analysis
from kernproof.numeric.gram.band import above_band
from kernproof.numeric.gram.entries import Floats

EXACT_NOISE = 0.5  # in units of the band: what a float64 eigenvalue of an exact matrix can be off


@dataclass(frozen=True, eq=False)
class Expansion:
    """K = F F' up to `error`."""

    features: Floats
    projection: Floats  # takes the kernel values k(x, landmarks) to the features of x
    error: float
    explained: float  # the share of the trace
    orthogonal: bool  # the columns of F are eigenvectors, the longest first

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues of F F', and the rotation that takes F to its eigenvectors."""
        if not self.orthogonal:
            return principal_axes(self.features.T @ self.features)
        return np.vecdot(self.features.T, self.features.T), np.eye(self.features.shape[1])


def expand(analysis: Analysis, rank: int | None = None) -> Expansion:
    """For a matrix that passed. It is decomposed as scaled, so that small rows stay accurate."""
    band = analysis.band
    driver = "evd" if len(band.slack) > 1 else "ev"  # SciPy 1.13.0's evd fails on one row
    values, vectors = eigh(band.triangle(), overwrite_a=True, check_finite=False, driver=driver)
    if analysis.status == "definite":
        kept = values > 0
    elif analysis.rationals is not None:
        kept = (np.arange(analysis.n) >= analysis.n - analysis.rank) & (values > EXACT_NOISE)
    else:
        kept = above_band(values)
    roots, vectors = np.sqrt(values[kept][::-1]), vectors[:, kept][:, ::-1]
    features = vectors * roots / band.scale[:, None]
    projection = vectors / roots * band.scale[:, None]
    if np.ptp(band.scale) > 0:
        axes = principal_axes(features.T @ features)[1]
        features, projection = features @ axes, projection @ axes
    signs = orientation(features[:, :rank])
    features, projection = features[:, :rank] * signs, projection[:, :rank] * signs
    remainder = features @ features.T
    remainder -= analysis.entries.values
    trace = float(analysis.entries.values.trace(dtype=float))
    explained = min(1.0, float(np.sum(features**2)) / trace) if trace > 0 else 1.0
    error = float(norm(remainder.ravel()))
    return Expansion(features, projection, error, explained, orthogonal=True)


def principal_axes(moments: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of F'F, falling, and the rotation that makes the columns of F orthogonal."""
    values, vectors = np.linalg.eigh(moments)
    return np.maximum(values[::-1], 0), vectors[:, ::-1].copy()


def orientation(features: Floats) -> Floats:
    """Signs that make each column's first sizeable entry positive, whichever LAPACK is in use."""
    sizes = abs(features)
    first = (sizes >= 0.3 * sizes.max(axis=0, initial=0)).argmax(axis=0)
    return np.where(features[first, np.arange(features.shape[1])] < 0, -1.0, 1.0)


def checked_rank(rank: object) -> int | None:
    if rank is None:
        return None
    if not isinstance(rank, numbers.Integral) or isinstance(rank, bool) or int(rank) < 1:
        raise InputError(f"the rank must be a whole number, 1 or more, not {rank!r}")
    return int(rank)
