"""Finds the nearest correlation matrix in the Frobenius norm.

The answer is the positive part of K + diag(y), for the y that gives it a unit diagonal. That y
minimises a convex dual function, here by the semismooth Newton method of Qi and Sun (2006).
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from kernproof.numeric.gram.entries import Floats

NEWTON_STEPS = 200  # about 6 are needed near a correlation matrix, and more far from any
HALVINGS = 40  # of a step, after which it is lost in rounding
CG_STEPS = 200  # the Newton system need only be solved roughly
DIAGONAL_ERROR = 1e-11  # what is left is removed by scaling, and moves the result no further
STAGE = 10.0  # how much the target shrinks at a time; Newton follows it in a few steps


@dataclass(frozen=True)
class _Point:
    """The dual function at `shift`, for the target diagonal `level`."""

    shift: Floats
    level: float
    eigenvalues: Floats
    vectors: Floats

    @property
    def value(self) -> float:
        positive = np.maximum(self.eigenvalues, 0)
        return float(positive @ positive / 2 - self.level * self.shift.sum())

    @property
    def gradient(self) -> Floats:
        return self.vectors**2 @ np.maximum(self.eigenvalues, 0) - self.level


def correlation_shift(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The y of the nearest correlation matrix, and the eigenvalues and vectors of K + diag(y)."""
    # Far from any correlation matrix Newton crawls, so it starts with a larger diagonal.
    largest = abs(matrix - np.diag(matrix.diagonal())).max()
    stages = int(np.log(max(largest, 1.0)) / np.log(STAGE))
    shift = STAGE**stages - matrix.diagonal()
    for stage in range(stages, -1, -1):
        point = _minimise(matrix, shift, STAGE**stage, 1e-2 if stage else DIAGONAL_ERROR)
        shift = point.shift
    if (error := abs(point.gradient).max()) > DIAGONAL_ERROR**0.5:
        warnings.warn(
            f"the result is a correlation matrix, but may be {error:.1g} an entry from the "
            "nearest: a covariance matrix needs the method 'covariance'",
            RuntimeWarning,
            stacklevel=2,
        )
    return point.shift, point.eigenvalues, point.vectors


def _minimise(matrix: Floats, shift: Floats, level: float, accuracy: float) -> _Point:
    def at(shift: Floats) -> _Point:
        return _Point(shift, level, *np.linalg.eigh(matrix + np.diag(shift)))

    point = at(shift)
    for _ in range(NEWTON_STEPS):
        gradient = point.gradient
        noise = 8 * np.finfo(float).eps * abs(point.eigenvalues).max()
        if abs(gradient).max() <= max(accuracy * level, noise):
            break
        step = _newton_step(point)
        for _ in range(HALVINGS):
            trial = at(point.shift + step)
            # Near the end the value changes by less than its rounding, and the gradient decides.
            allowance = noise * len(matrix) * level
            if trial.value <= point.value + 1e-4 * gradient @ step + allowance:
                break
            step = step / 2
        else:
            break
        point = trial
    return point


def _newton_step(point: _Point) -> Floats:
    values, vectors, gradient = point.eigenvalues, point.vectors, point.gradient
    positive, sizes = np.maximum(values, 0), abs(values)
    # The divided differences of max(t, 0) between eigenvalues.
    slopes = np.add.outer(positive, positive) / (np.add.outer(sizes, sizes) + np.finfo(float).tiny)
    error = float(np.linalg.norm(gradient)) / point.level
    damping = min(1e-4, error) * point.level / max(sizes.max(), point.level)

    def hessian(h: Floats) -> Floats:
        inner = slopes * (vectors.T * h @ vectors)
        product: Floats = np.vecdot(vectors @ inner, vectors) + damping * h
        return product

    diagonal = np.vecdot(vectors**2 @ slopes, vectors**2) + damping
    step: Floats = cg(
        LinearOperator(vectors.shape, hessian, dtype=float),
        -gradient,
        rtol=min(1e-2, error),
        maxiter=CG_STEPS,
        M=LinearOperator(vectors.shape, lambda h: h / diagonal, dtype=float),
    )[0]
    return step
