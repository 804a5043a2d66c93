"""Places a matrix against its tolerance band, as a rule with one Cholesky factorisation."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import get_lapack_funcs

from kernproof.numeric.gram.band import Band
from kernproof.numeric.gram.entries import Floats

INVERSE_STEPS = 8  # more cost as much as the second factorisation that they might save
LEAST_OVERLAP = 1e-10  # of a random unit vector with a given one, but for one start in 10^8


def factor(matrix: NDArray[Any], lower: bool = True) -> tuple[NDArray[Any], int | None]:
    """The Cholesky factor, in place if the order is LAPACK's, and the row where it broke down."""
    (potrf,) = get_lapack_funcs(("potrf",), (matrix,))
    triangle, info = potrf(matrix, lower=lower, overwrite_a=True, clean=False)
    done = info - 1 if info else len(matrix)
    overflowed = np.flatnonzero(~np.isfinite(triangle.diagonal()[:done]))  # OpenBLAS lets NaN by
    if overflowed.size:
        return triangle, int(overflowed[0])
    return triangle, done if info else None


def is_definite(matrix: NDArray[Any], lower: bool = True) -> bool:
    """Whether Cholesky succeeds. It may overwrite the matrix."""
    return factor(matrix, lower)[1] is None


def passes(band: Band) -> bool:
    """Whether the matrix is positive semidefinite to within its tolerance."""
    return is_definite(band.triangle(+1))


def definiteness(band: Band) -> str:
    """Definite, semidefinite or indefinite: the least eigenvalue is above, in or below the band."""
    lower, breakdown = factor(band.triangle(+1))
    if breakdown is not None:
        return "indefinite"
    clear = _is_above_band(lower)
    del lower  # so that there is never more than one copy
    if clear is None:
        clear = is_definite(band.triangle(-1))
    return "definite" if clear else "semidefinite"


def _is_above_band(lower: Floats) -> bool | None:
    """Whether the least eigenvalue of L L' passes 2, by inverse iteration; None if it is close."""
    if lower.diagonal().min() ** 2 <= 2:
        return False
    vector = np.random.default_rng(0).standard_normal(len(lower))
    for step in range(1, INVERSE_STEPS + 1):
        vector /= np.linalg.norm(vector)
        vector = dtrsv(lower, dtrsv(lower, vector, lower=1), lower=1, trans=1)
        growth = float(np.linalg.norm(vector))  # at most 1/least, at least overlap^(1/step)/least
        if not growth < 1 / 2:
            return False
        if growth < LEAST_OVERLAP ** (1 / step) / 2:
            return True
    return None
