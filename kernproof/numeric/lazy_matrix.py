"""A Gram matrix that is never formed: any block of it is computed when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.numeric.blocks import spans
from kernproof.numeric.gram.entries import (
    Floats,
    Indices,
    NotFiniteError,
    Precision,
    require_square,
)

BlockFunction = Callable[[Any, Any], NDArray[Any]]
Progress = Callable[[str, int, int], None]  # the stage, the work done, and the whole of it
Rows = slice | Indices

STRIP_ROWS = 2048  # by a hundred columns, this stays in cache, and the calls are still few
DASK_TILE = 2048  # each fetch runs a task graph, so it has to be large


@dataclass(frozen=True, eq=False)
class LazyMatrix:
    """The diagonal of a square matrix, and a function that computes any block of it."""

    fetch: Callable[[Rows, Rows], NDArray[Any]]
    diagonal: Floats
    sizes: Floats  # of the numbers that a diagonal entry was computed from
    precision: Precision
    strip: int  # rows to fetch at once, for a few columns
    side: int  # of a square to fetch at once

    def __len__(self) -> int:
        return len(self.diagonal)

    def block(self, rows: Rows, columns: Rows) -> Floats:
        values = np.asarray(self.fetch(rows, columns), dtype=float)
        if not np.isfinite(values.sum()) and not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            n = len(self)
            raise _not_finite(values[i, j], _indices(rows, n)[i], _indices(columns, n)[j])
        return values


def from_kernel(block: BlockFunction, points: Any, diagonal: Callable[[Any], Any]) -> LazyMatrix:
    """`block(A, B)` is the kernel on two batches, and `points` can be indexed by an array.

    Entry (i, i) always comes from `diagonal`, since `block` leaves out a kernel's white noise.
    """
    n = points.shape[0]
    given = np.concatenate([np.ravel(diagonal(points[rows])) for rows in spans(n, STRIP_ROWS)])
    entries = _finite_diagonal(given)

    def fetch(rows: Rows, columns: Rows) -> NDArray[Any]:
        values = block(points[rows], points[columns])
        left, right = _indices(rows, n), _indices(columns, n)
        same, i, j = np.intersect1d(left, right, assume_unique=True, return_indices=True)
        if np.any(values[i, j] != entries[same]):
            values = values.astype(float)  # a copy: the array may be the kernel's own
            values[i, j] = entries[same]
        return values

    dtypes = (given.dtype, block(points[:1], points[:1]).dtype)
    precision = max(map(Precision.of, dtypes), key=lambda p: p.relative)
    return LazyMatrix(fetch, entries, abs(entries), precision, STRIP_ROWS, STRIP_ROWS // 2)


def from_dask(array: Any) -> LazyMatrix:
    require_square(array.shape)
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected a matrix of real numbers, not of {array.dtype}")
    import dask.array

    def fetch(rows: Rows, columns: Rows) -> NDArray[Any]:
        return np.asarray(array[rows][:, columns])

    chunk = max(array.chunks[0])
    diagonal = _finite_diagonal(np.asarray(dask.array.diagonal(array)))
    side = chunk * (DASK_TILE // chunk) or DASK_TILE
    return LazyMatrix(
        fetch, diagonal, abs(diagonal), Precision.of(array.dtype), len(diagonal), side
    )


def anchored(matrix: LazyMatrix) -> LazyMatrix:
    """K_ij - K_i0 - K_0j + K_00, which is PSD exactly when K is conditionally so."""
    n = len(matrix)
    first = np.concatenate(
        [matrix.block(rows, slice(0, 1))[:, 0] for rows in spans(n, matrix.strip)]
    )
    offsets = first - first[0] / 2

    def fetch(rows: Rows, columns: Rows) -> Floats:
        both: Floats = np.add.outer(offsets[rows], offsets[columns])
        return matrix.block(rows, columns) - both

    sizes = matrix.sizes + 2 * abs(first) + abs(first[0])
    return replace(matrix, fetch=fetch, diagonal=matrix.diagonal - 2 * offsets, sizes=sizes)


def is_dask(matrix: object) -> bool:
    return hasattr(matrix, "__dask_graph__") and hasattr(matrix, "chunks")


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that reports nothing."""


def _indices(rows: Rows, n: int) -> Indices:
    return np.arange(*rows.indices(n)) if isinstance(rows, slice) else rows


def _finite_diagonal(diagonal: NDArray[Any]) -> Floats:
    if (bad := np.flatnonzero(~np.isfinite(diagonal))).size:
        raise _not_finite(diagonal[bad[0]], bad[0], bad[0])
    return diagonal.astype(float)


def _not_finite(value: float, row: int, column: int) -> NotFiniteError:
    what = "NaN" if np.isnan(value) else "infinite"
    return NotFiniteError(f"the entry at row {row}, column {column} (counted from 0) is {what}")
