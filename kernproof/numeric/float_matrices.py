"""Entries and matrix operations in floats. Each value has three trailing axes, as in `evaluate`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kernproof.numeric.float_functions import Array

_TRAILING = 3


def _entry(owner: Array, *indices: Array) -> Any:
    """NaN for an index that is not whole or not in range."""
    failed = np.isnan(owner).any(axis=tuple(range(owner.ndim - _TRAILING)))
    value = _as_vector(owner)
    for index in (_as_vector(each)[0] for each in indices):
        fits = (index % 1 == 0) & (index >= 0) & (index < len(value))
        place = np.where(fits, index, 0).astype(int)
        value = np.take_along_axis(value, place[(None,) * (value.ndim - _TRAILING)], axis=0)[0]
        failed = failed | ~fits
    return np.where(failed, np.nan, value)


def _as_vector(value: Array) -> Array:
    return value if value.ndim > _TRAILING else value[None]


def _identity(size: int) -> Array:
    return np.eye(size)[..., None, None, None]


def _determinant(matrix: Array) -> Any:
    return np.linalg.det(np.moveaxis(matrix, (0, 1), (-2, -1)))


def _inverse(matrix: Array) -> Any:
    """NaN where the matrix is singular."""
    sign, logarithm = np.linalg.slogdet(np.moveaxis(matrix, (0, 1), (-2, -1)))
    regular = (sign != 0) & np.isfinite(logarithm)
    safe = np.moveaxis(np.where(regular, matrix, _identity(len(matrix))), (0, 1), (-2, -1))
    return np.where(regular, np.moveaxis(np.linalg.inv(safe), (-2, -1), (0, 1)), np.nan)


def _root(matrix: Array) -> Any:
    """Of a PSD matrix, whose least eigenvalue may be below 0 by rounding."""
    values, vectors = np.linalg.eigh(np.moveaxis(matrix, (0, 1), (-2, -1)))
    root = (vectors * np.sqrt(values.clip(0))[..., None, :]) @ vectors.swapaxes(-2, -1)
    return np.moveaxis(root, (-2, -1), (0, 1))


MATRIX_OPERATIONS: dict[str, Callable[..., Any]] = {
    "entry": _entry,
    "transpose": lambda matrix: matrix.swapaxes(0, 1),
    "inv": _inverse,
    "det": _determinant,
    "sqrtm": _root,
    "trace": lambda matrix: np.trace(matrix) + 0 * matrix.sum(axis=(0, 1)),  # NaN passes on
    "outer": lambda left, right: _as_vector(left)[:, None] * _as_vector(right),
    "eye": lambda size: _identity(int(size.flat[0])),
    "diag": lambda vector: _identity(len(_as_vector(vector))) * _as_vector(vector),
}
