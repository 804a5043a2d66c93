"""Negative directions of a matrix of floats: beyond its rounding, on few rows, in whole numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from kernproof.numeric.float_functions import Array
from kernproof.numeric.thinning import Rows, thin_out

NOISE = 1e-12
TINY = 1e-300  # an entry below this may be an underflow
PLAIN = 1e-2  # a failure of this relative size shows in a calculation by hand
ALL_TRIPLES = 32  # rows; some 5,000 triples
ALL_REMOVALS = 40  # rows up to which each one is tried for removal

_WEIGHT_SIZES = (*range(1, 11), 12, 15, 20, 30, 50, 100, 300, *(10**k for k in range(3, 16)))


def with_rounding_margin(
    matrices: Array, noise: float, conditional: bool, error: Array | None = None
) -> Array:
    """The symmetric parts, with as much on the diagonal as the rounding of entries could take."""
    result = matrices / 2 + np.swapaxes(matrices, -1, -2) / 2
    sizes = np.abs(result)
    diagonal, largest = np.einsum("...ii->...i", sizes), sizes.max(axis=-1)
    scale = np.sqrt(np.where((diagonal == 0) | conditional, largest, diagonal) + TINY)
    with np.errstate(all="ignore"):
        uncertainty = noise * np.maximum(sizes, scale[..., None] * scale[..., None, :])
        if error is not None:
            uncertainty += np.maximum(error, np.swapaxes(error, -1, -2))
        margin = (uncertainty / scale[..., None, :]).sum(axis=-1) * scale + TINY
        np.einsum("...ii->...i", result)[...] += np.minimum(margin, 1 / TINY)
    return result


def normalised(matrices: Array, conditional: bool) -> tuple[Array, Array]:
    """Matrices of the same inertia with a diagonal of size 1, and the scale of each row.

    For weights that sum to zero, each point is taken relative to the first, whose row goes.
    """
    with np.errstate(all="ignore"):
        if conditional:
            matrices = matrices[..., 1:, :] - matrices[..., :1, :]
            matrices = matrices[..., 1:] - matrices[..., :1]
        scale = np.sqrt(np.abs(np.einsum("...ii->...i", matrices)) + TINY)
        result = matrices / scale[..., None] / scale[..., None, :]
    return np.nan_to_num(np.clip(result, -1e100, 1e100), copy=False), scale


def is_definite(matrices: Array) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def negative_direction(
    matrix: ArrayLike, noise: float = NOISE, conditional: bool = False
) -> Array | None:
    """Weights w with w'Kw < 0, by more than a relative error `noise` in the entries explains."""
    unit, scale = normalised(
        with_rounding_margin(np.asarray(matrix, float), noise, conditional), conditional
    )
    if is_definite(unit):
        return None
    values, vectors = np.linalg.eigh(unit)
    if values[0] >= 0:
        return None
    weights = vectors[:, 0] / scale
    weights = np.append(-weights.sum(), weights) if conditional else weights
    return np.asarray(weights / weights[np.argmax(np.abs(weights))])


def negative_subset(
    matrix: ArrayLike, noise: float = NOISE, conditional: bool = False
) -> tuple[Rows, Array] | None:
    """Few failing rows, preferring early ones, and their weights: small integers if possible."""
    full = np.asarray(matrix, float)
    direction = negative_direction(full, noise, conditional)
    if direction is None:
        return None

    def direction_on(rows: Rows) -> Array | None:
        return negative_direction(full[np.ix_(rows, rows)], noise, conditional)

    rows = _fewest_rows(full, noise, conditional)
    if rows is None or (found := direction_on(rows)) is None:
        sizes = np.sqrt(np.abs(full).max(axis=1) if conditional else np.abs(np.diag(full)))
        rows, found = thin_out(np.arange(len(full)), direction, sizes, direction_on, ALL_REMOVALS)
    weights = whole_direction(full[np.ix_(rows, rows)], found, noise, conditional)
    return rows[weights != 0], weights[weights != 0]


def whole_direction(matrix: Array, direction: Array, noise: float, conditional: bool) -> Array:
    """Small whole weights that are negative too; the direction itself if there are none."""
    form = with_rounding_margin(matrix, noise, conditional)
    with np.errstate(all="ignore"):
        form /= np.abs(form).max()
        starts = [direction, np.sign(direction)]
        if len(direction) <= ALL_REMOVALS and not conditional:
            starts.insert(0, np.linalg.eigh(form)[1][:, 0])
        for candidates in zip(*(whole_weights(s, conditional) for s in starts), strict=True):
            for weights in candidates:
                if weights @ form @ weights < 0:
                    return np.asarray(weights)
    return direction


def whole_weights(direction: Array, conditional: bool) -> Iterator[Array]:
    """Ever finer roundings of the direction to whole numbers, the first of which is positive."""
    top = np.argmax(np.abs(direction))
    for size in _WEIGHT_SIZES:
        weights = np.round(direction * (size / direction[top]))
        if conditional:
            excess = int(weights.sum())
            errors = (weights - direction * (size / direction[top])) * np.sign(excess)
            weights[np.argsort(-errors, kind="stable")[: abs(excess)]] -= np.sign(excess)
            weights[top] -= weights.sum()
        yield weights * np.sign(weights[np.argmax(weights != 0)]) + 0.0


@lru_cache(maxsize=64)
def _choices(count: int, size: int) -> Rows:
    """The subsets of a size, those among the first rows first."""
    if size == 2:
        return np.column_stack(np.tril_indices(count, -1)[::-1])
    subsets = sorted(itertools.combinations(range(count), size), key=lambda rows: rows[::-1])
    return np.array(subsets, dtype=np.intp).reshape(-1, size)


def _fewest_rows(matrix: Array, noise: float, conditional: bool) -> Rows | None:
    """Up to three rows that fail: the first to fail by PLAIN, or else those that fail most."""
    for size in range(1 + conditional, min(len(matrix), 3) + 1):
        choices = _choices(min(len(matrix), ALL_TRIPLES) if size == 3 else len(matrix), size)
        blocks = matrix[choices[:, :, None], choices[:, None, :]]
        unit, _ = normalised(with_rounding_margin(blocks, noise, conditional), conditional)
        least = _determinants(unit)
        if least.min() < 0:
            return np.asarray(choices[np.argmax(least <= max(least.min(), -PLAIN))])
    return None


def _determinants(unit: Array) -> Array:
    if unit.shape[-1] == 1:
        return unit[:, 0, 0]
    if unit.shape[-1] == 2:
        return 1 - unit[:, 0, 1] ** 2
    a, b, c = unit[:, 0, 1], unit[:, 0, 2], unit[:, 1, 2]
    return (1 - a * a) * (1 - b * b) - (c - a * b) ** 2 + 4 * math.ulp(1)
