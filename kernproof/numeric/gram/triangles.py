"""Finds a triangle that was listed row by row and filled in column by column, or the reverse."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.gram.band import band
from kernproof.numeric.gram.cholesky import passes
from kernproof.numeric.gram.entries import DenseMatrix

MOST_ROWS = 4000  # each order that is tried costs a copy and a factorisation
SHUFFLES, SHUFFLED_ENTRIES = 200, 10**6  # at most, each and in all
LUCKY_SHARE = 0.03  # if more random orders pass, then one that passes shows nothing


def copied_in_order(values: NDArray[Any]) -> bool:
    """Whether an asymmetric matrix has the same list in both triangles, each read row by row."""
    if len(values) > MOST_ROWS:
        return False
    below = np.tri(len(values), k=-1, dtype=bool)
    return np.array_equal(values[below], values[below.T]) or np.array_equal(
        values[~below], values[~below.T]
    )


def passing_order(entries: DenseMatrix) -> str | None:
    """NumPy code that puts the entries in the other order, if the matrix then passes."""
    n, values = len(entries.values), entries.values
    if n > MOST_ROWS:
        return None
    for offset, is_upper in product((1, 0), (True, False)):
        lower = np.tri(n, k=-offset, dtype=bool)
        target = lower.T if is_upper else lower
        listed = values[target.T]
        if _passes_filled(entries, target, listed) and not _passes_by_luck(entries, target, listed):
            sides = f"np.triu_indices({n}, {offset})", f"np.tril_indices({n}, {-offset})"
            written, read = sides if is_upper else sides[::-1]
            return f"i = {written}; K[i] = K.T[i] = K[{read}]"
    return None


def _passes_filled(entries: DenseMatrix, target: NDArray[Any], listed: NDArray[Any]) -> bool:
    matrix = entries.values.copy()
    matrix[target] = matrix.T[target] = listed
    return matrix.diagonal().min() > 0 and passes(band(replace(entries, values=matrix, exact=None)))


def _passes_by_luck(entries: DenseMatrix, target: NDArray[Any], listed: NDArray[Any]) -> bool:
    random, count = np.random.default_rng(0), min(SHUFFLES, SHUFFLED_ENTRIES // len(listed) + 1)
    lucky = sum(_passes_filled(entries, target, random.permutation(listed)) for _ in range(count))
    return lucky > LUCKY_SHARE * count
