"""Finds few rows on which a symmetric matrix is not positive definite.

The fewest is NP-hard to find. So: every row and pair, then several greedy orders, each pruned,
and last every smaller subset where there are few enough.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np
from scipy.linalg import eigh, solve_triangular

from kernproof.numeric.blocks import largest_entry, strips
from kernproof.numeric.gram.cholesky import factor, is_definite
from kernproof.numeric.gram.entries import Floats, Indices
from kernproof.numeric.thinning import thin_out

EIGENVECTOR_ROWS = 1000  # past this an eigenvector takes long, and Cholesky's direction serves
GREEDY_STARTS = 12  # on random indefinite matrices, more starts seldom saved a row
GREEDY_ROWS = 64  # a greedy order that has not failed by now is no better than the others
PRUNED_ROWS = 600  # past this, pruning takes longer than all the rest and saves few rows
ALL_REMOVALS = 200  # rows up to which each one is tried for removal: a fraction of a second
EXHAUSTIVE_SUBSETS = 50_000  # about a tenth of a second of small eigenvalue problems
TRIPLE_ROWS = 300  # likewise for all triples, which are searched without eigenvalues


def small_failing_subset(matrix: Floats) -> Indices | None:
    """Sorted rows whose principal submatrix fails Cholesky, or None if the whole matrix passes."""
    if (rows := _one_or_two(matrix)) is not None:
        return rows
    best = _failing_prefix(matrix, np.arange(len(matrix)))
    if best is None:
        return None
    pool = np.arange(len(matrix)) if len(matrix) <= EIGENVECTOR_ROWS else best
    leading = _by_weight(matrix, pool)
    best = _pruned(matrix, best)
    for order in _orders(matrix, leading):
        if len(best) <= 3:
            break
        rows = _failing_prefix(matrix, order)
        if rows is not None and len(rows) < len(matrix):
            best = min(best, _pruned(matrix, rows), key=len)
    return np.sort(_exhaustive(matrix, best))


def direction(block: Floats) -> Floats:
    """Weights that make the quadratic form of a failing block negative, or as small as it gets."""
    if len(block) > EIGENVECTOR_ROWS:
        lower, row = factor(block.copy().T)
        if row:
            head = lower[:row, :row]
            half = solve_triangular(head, block[:row, row], lower=True, check_finite=False)
            weights = solve_triangular(head, half, lower=True, trans="T", check_finite=False)
            return np.concatenate([-weights, [1.0], np.zeros(len(block) - row - 1)])
    vectors: Floats = eigh(block, subset_by_index=(0, 0), check_finite=False)[1]
    return vectors[:, 0]


def closest_pair(matrix: Floats) -> tuple[float, int, int]:
    """The greatest correlation, in size, between two rows, and those rows."""
    root = np.sqrt(matrix.diagonal())
    best = (0.0, 0, 0)
    for rows in strips(*matrix.shape):
        with np.errstate(over="ignore"):
            sizes = np.triu(abs(matrix[rows]) / root / root[rows, None], rows.start + 1)
        best = max(best, largest_entry(sizes, rows.start), key=lambda entry: entry[0])
    return best


def _one_or_two(matrix: Floats) -> Indices | None:
    if matrix.diagonal().min() <= 0:
        return np.array([matrix.diagonal().argmin()])
    correlation, i, j = closest_pair(matrix)
    return np.array([i, j]) if correlation > 1 else None


def _failing_prefix(matrix: Floats, order: Indices) -> Indices | None:
    row = factor(matrix[np.ix_(order, order)].T)[1]
    return None if row is None else order[: row + 1]


def _by_weight(matrix: Floats, rows: Indices) -> Indices:
    return rows[np.argsort(-abs(direction(matrix[np.ix_(rows, rows)])), kind="stable")]


def _orders(matrix: Floats, leading: Indices) -> Iterator[Indices]:
    yield leading
    for start in leading[:GREEDY_STARTS]:
        yield _greedy_order(matrix, int(start))


def _greedy_order(matrix: Floats, start: int) -> Indices:
    """Cholesky that always takes the row best explained so far, which is the nearest to failing."""
    diagonal = matrix.diagonal()
    remaining = diagonal.copy()
    lower = np.zeros((min(GREEDY_ROWS, len(matrix)), len(matrix)))
    order = [start]
    for step in range(len(lower) - 1):
        pivot = order[-1]
        if remaining[pivot] <= 0:
            break
        lower[step] = (matrix[pivot] - lower[:step, pivot] @ lower[:step]) / remaining[pivot] ** 0.5
        remaining -= lower[step] ** 2
        remaining[pivot] = np.inf
        order.append(int((remaining / diagonal).argmin()))
    return np.array(order)


def _pruned(matrix: Floats, rows: Indices) -> Indices:
    def direction_on(kept: Indices) -> Floats | None:
        block = matrix[np.ix_(kept, kept)]
        return None if is_definite(block.copy().T) else direction(block)

    if not 3 < len(rows) <= PRUNED_ROWS:  # no single row or pair fails
        return rows
    start = direction(matrix[np.ix_(rows, rows)])
    return thin_out(rows, start, np.ones(len(matrix)), direction_on, ALL_REMOVALS)[0]


def _exhaustive(matrix: Floats, best: Indices) -> Indices:
    n = len(matrix)
    if len(best) > 3 and n <= TRIPLE_ROWS:
        for first in range(n - 2):
            column = matrix[first + 1 :, first] / matrix[first, first] ** 0.5
            rows = _one_or_two(matrix[first + 1 :, first + 1 :] - np.outer(column, column))
            if rows is not None:
                return np.array([first, *(rows + first + 1)])
    # If no subset of one size fails, no smaller one does.
    while len(best) > 4 and comb(n, len(best) - 1) * len(best) <= 5 * EXHAUSTIVE_SUBSETS:
        subsets = np.array(list(combinations(range(n), len(best) - 1)))
        if subsets.size * len(best) > 100 * EXHAUSTIVE_SUBSETS:
            break
        least = np.linalg.eigvalsh(matrix[subsets[:, :, None], subsets[:, None, :]])[:, 0]
        if least.min() >= 0:
            break
        best = subsets[least.argmin()]
    return best
