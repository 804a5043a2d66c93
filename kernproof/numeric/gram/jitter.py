"""Finds the least multiple of the identity that lets a Cholesky factorisation succeed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.gram.cholesky import is_definite

# Near the threshold, success turns on the order of the sums, so finer steps would not carry over
# from one LAPACK to another.
ROUND_JITTERS = [float(f"{digit}e{power}") for power in range(-307, 308) for digit in (1, 2, 5)]
LOG_BISECTIONS = 30  # take the exponent from anywhere in the range of floats to six digits


def least_jitter(values: NDArray[Any], enough: float) -> float:
    """For a matrix that is PSD but for rounding, with a guess at a jitter that is enough."""
    if cholesky_succeeds(values, 0.0):
        return 0.0
    diagonal = values.diagonal().astype(float)
    lost = np.finfo(float).eps / 4 * (diagonal[diagonal > 0].min() if diagonal.max() > 0 else 1.0)
    low = bisect_left(ROUND_JITTERS, min(lost, diagonal.max() or lost))
    high = min(max(low, bisect_left(ROUND_JITTERS, enough)), len(ROUND_JITTERS) - 1)
    while high < len(ROUND_JITTERS) - 1 and not cholesky_succeeds(values, ROUND_JITTERS[high]):
        low, high = high + 1, min(high + 3, len(ROUND_JITTERS) - 1)
    return ROUND_JITTERS[
        bisect_left(
            ROUND_JITTERS, True, low, high, key=lambda step: cholesky_succeeds(values, step)
        )
    ]


def jitter_above(values: NDArray[Any], deficit: float) -> float:
    """For a matrix whose least eigenvalue is -deficit."""
    jitter = float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(deficit * 1.0001))
    return jitter if cholesky_succeeds(values, jitter) else least_jitter(values, jitter)


def cholesky_succeeds(values: NDArray[Any], jitter: float) -> bool:
    """Whether NumPy factors K + jitter * I, and SciPy too in the matrix's own precision."""
    try:
        np.linalg.cholesky(shifted(values, jitter, np.float64))
        if single := values.dtype == np.float32:
            np.linalg.cholesky(shifted(values, jitter, np.float32))
    except np.linalg.LinAlgError:
        return False
    dtype = np.float32 if single else np.float64
    sides = (False, True) if single else (False,)
    return all(is_definite(shifted(values, jitter, dtype), lower) for lower in sides)


def shifted(values: NDArray[Any], shift: Any, dtype: Any = np.float64) -> NDArray[Any]:
    matrix = np.array(values, dtype=dtype, order="F")
    with np.errstate(over="ignore"):
        matrix[np.diag_indices_from(matrix)] += shift
    return matrix


def bisect_log_scale(holds: Callable[[float], bool], high: float) -> float:
    """The least positive number, up to `high`, for which a monotone condition holds."""
    low = float(np.finfo(float).smallest_subnormal)
    for _ in range(LOG_BISECTIONS):
        middle = low**0.5 * high**0.5
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
