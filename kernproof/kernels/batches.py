"""Turns what users pass as points into batches: arrays with one point along the first axis."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
# A 2-D array of floats, a SciPy CSR array, or a 1-D array of objects such as strings.
Batch: TypeAlias = Any


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # if it is not loaded, nothing can be sparse
    return sparse is not None and bool(sparse.issparse(value))


def is_point(value: Any) -> bool:
    """A string, a number, a vector or a set is one point. A list of any of them is a batch."""
    if isinstance(value, str | bytes):
        return True
    if hasattr(value, "ndim") and value.ndim != 1:
        return bool(value.ndim == 0)
    if isinstance(value, Sequence) or hasattr(value, "ndim"):
        return len(value) > 0 and all(
            isinstance(entry, numbers.Number | np.bool_) for entry in value
        )
    return isinstance(value, set | frozenset | Mapping) or not isinstance(value, Iterable)


def as_batch(points: Any) -> Batch:
    """A flat list of numbers is that many points on the line."""
    if is_sparse(points):
        from scipy.sparse import csr_array

        rows = csr_array(points)
        return csr_array((finite(rows.data, "the points"), rows.indices, rows.indptr), rows.shape)
    if hasattr(points, "__array__") and getattr(points, "ndim", 1) > 0:
        points = np.asarray(points)
    elif isinstance(points, Iterable) and not isinstance(
        points, str | bytes | Mapping | np.ndarray
    ):
        points = list(points)
    else:
        raise InputError(f"expected a list of points, not one {type(points).__name__}")
    if any(isinstance(point, str | bytes) for point in points[:1]):
        return _objects(points)
    try:
        array = np.asarray(points)
    except ValueError:  # of different lengths, as time series may be
        return _objects(points)
    if array.dtype.kind == "O" and all(isinstance(entry, numbers.Real) for entry in array.flat):
        array = array.astype(float)
    if array.dtype.kind in "biufc" and array.ndim <= 2:
        return finite(array[:, None] if array.ndim == 1 else array, "the points")
    if array.shape[1:] == (1,):  # one column of a table
        return _objects([row[0] for row in points])
    return _objects(points)


def finite(values: Any, what: str) -> Floats:
    """`values` as an array of real, finite floats."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("Complex data not supported")
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be real numbers: {error}") from error
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{what} must be finite, but there is NaN or inf at {place}")
    return array


def dense(batch: Batch) -> Any:
    return batch.toarray() if is_sparse(batch) else batch


def joined(first: Batch, second: Batch) -> Batch:
    if not first.shape[0] or not second.shape[0]:
        return first if first.shape[0] else second
    if first.shape[1:] != second.shape[1:]:
        raise InputError("the two sets of points are of different kinds or dimensions")
    if is_sparse(first) or is_sparse(second):
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(first), csr_array(second)], format="csr")
    return np.concatenate([first, second])


def require_strings(name: str, batch: Batch) -> None:
    if batch.dtype != object:
        raise InputError(f"{name} compares strings, not numbers")
    for index, point in enumerate(batch):
        if not isinstance(point, str) and not is_token_list(point):
            raise InputError(f"{name} compares strings, but point {index} is {point!r:.40}")


def is_token_list(value: Any) -> bool:
    is_flat = isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1
    return is_flat and all(isinstance(token, str) for token in value)


def batch_of_one(point: Any) -> Batch:
    """`as_batch([point])` would take a list of one token for a row of a table."""
    return _objects([point]) if is_token_list(point) else [point]


def require_vectors(name: str, batch: Batch) -> None:
    if batch.dtype == object:
        raise InputError(
            f"{name} compares vectors of numbers, all of one length, not {batch[0]!r:.40}"
        )


def _objects(points: Any) -> Batch:
    if isinstance(points, np.ndarray) and points.ndim == 1:
        return points.astype(object, copy=False)
    return np.fromiter(points, object, len(points))
