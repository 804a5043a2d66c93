"""Decides whether a matrix of rationals is symmetric and positive semidefinite."""

from __future__ import annotations

from flint import fmpq_mat


def is_semidefinite(matrix: fmpq_mat) -> bool:
    """The eigenvalues of a symmetric M are >= 0 exactly if det(t + M) has coefficients >= 0."""
    return matrix == matrix.transpose() and all(c >= 0 for c in (-matrix).charpoly().coeffs())
