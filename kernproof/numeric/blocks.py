"""Cuts a matrix into strips and tiles, so that it can be worked on a piece at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHED_ENTRIES = 2**16  # temporary arrays of this size stay in the cache
DIAGONAL_BLOCK = 32  # points; more would waste entries beside the diagonal, and fewer calls


def spans(n: int, length: int) -> Iterator[slice]:
    """Consecutive slices of that length, which cover range(n)."""
    return (slice(start, min(start + length, n)) for start in range(0, n, length))


def strips(rows: int, columns: int, entries: int = CACHED_ENTRIES) -> Iterator[slice]:
    """Slices of whole rows, each with about that many entries."""
    return spans(rows, max(1, entries // max(1, columns)))


def upper_tiles(parts: Iterable[slice]) -> list[tuple[slice, slice]]:
    """The rows and the columns of each tile on or above the diagonal."""
    return list(combinations_with_replacement(parts, 2))


def largest_entry(tile: NDArray[Any], top: int = 0, left: int = 0) -> tuple[float, int, int]:
    """Its value, row and column, in a matrix in which the tile starts at (top, left)."""
    i, j = divmod(int(tile.argmax()), tile.shape[1])
    return float(tile[i, j]), top + i, left + j


def blockwise_diagonal(
    gram: Callable[[slice], NDArray[Any]], n: int, block: int = DIAGONAL_BLOCK
) -> NDArray[Any]:
    """k(x, x) for n points in linear time, for a kernel that can only give whole matrices."""
    return np.concatenate([gram(rows).diagonal() for rows in spans(n, block)])
