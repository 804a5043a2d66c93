"""Reads the binary files of arrays: NumPy's, MATLAB's and GCTA's. Nothing is unpickled."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.decoding import MAX_FILE_BYTES
from kernproof.files.formats import reporting_damage, zip_members
from kernproof.files.table import MatrixFile, require_size


def read_numpy(data: bytes, square: bool) -> MatrixFile:
    """An npy file, or an npz file with one matrix (dense, or SciPy's sparse) and perhaps labels."""
    with reporting_damage("NumPy"):
        try:
            loaded = np.load(BytesIO(data), allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return MatrixFile(_numeric(loaded))
            require_unzipped_size(data)
            if {"format", "shape", "data"} <= set(loaded.files):
                from scipy.sparse import load_npz

                return MatrixFile(_dense(load_npz(BytesIO(data)), square))
            return _only_matrix(dict(loaded), square)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                "it holds pickled Python objects, which could run code: save an array of numbers"
            ) from error
        except MemoryError as error:
            raise InputError(f"it is damaged, or too large for the memory: {error}") from error


def read_matlab(data: bytes, square: bool) -> MatrixFile:
    """The one matrix among the variables and the fields of structs, and perhaps `labels`."""
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    with reporting_damage("MATLAB"), warnings.catch_warnings(action="ignore"):
        try:
            dense = [shape for _, shape, kind in whosmat(BytesIO(data)) if kind != "sparse"]
            require_unpacked_size(8 * sum(map(math.prod, dense)))
            variables = dict(_fields(loadmat(BytesIO(data))))
        except MatReadError as error:
            raise ValueError(error) from error
        if "labels" in variables:
            names = [np.ravel(cell)[0] for cell in variables["labels"].ravel()]
            variables["labels"] = np.char.strip(np.array(names, str))
        return _only_matrix(variables, square)


def read_grm(data: bytes) -> MatrixFile:
    """GCTA's relationship matrix: the lower triangle, row by row, in float32."""
    n = math.isqrt(len(data) // 2)
    if not n or 2 * n * (n + 1) != len(data):
        raise InputError(f"its {len(data):,} bytes are not a triangle of float32 numbers")
    require_size(n, n)
    values, lower = np.zeros((n, n), np.float32), np.tri(n, dtype=bool)
    values[lower] = values.T[lower] = np.frombuffer(data, "<f4")
    return MatrixFile(values)


def require_unzipped_size(data: bytes) -> None:
    require_unpacked_size(sum(member.file_size for member in zip_members(data)))


def require_unpacked_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes")


def _fields(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if name.startswith("__"):  # the file's header
            continue
        if value.dtype.names and value.size == 1:
            fields = dict(zip(value.dtype.names, value.item(), strict=True))
            yield from _fields(fields, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _only_matrix(arrays: Mapping[str, Any], square: bool) -> MatrixFile:
    tables = {name: a for name, a in arrays.items() if a.ndim == 2 and a.dtype.kind in "biufc"}
    # MATLAB keeps its numbers and vectors in two dimensions too.
    found = [name for name, a in tables.items() if min(a.shape) > 1]
    found = found or [name for name, a in tables.items() if max(a.shape) > 1] or [*tables]
    if square:
        found = [name for name in found if len({*tables[name].shape}) == 1] or found
    if len(found) != 1:
        names = ", ".join(found or arrays) or "none"
        raise InputError(f"expected one matrix, and found {len(found)} (arrays: {names})")
    table = MatrixFile(_dense(tables[found[0]], square))
    labels = arrays.get("labels", np.empty(0))
    if labels.shape == table.values.shape[:1] and labels.dtype.kind in "US":
        table = replace(table, rows=labels.astype(str).tolist())
    if len(tables) > 1:
        table = replace(table, notes=(f"of the arrays in the file, {found[0]} was read",))
    return table


def _dense(matrix: Any, square: bool) -> NDArray[Any]:
    if isinstance(matrix, np.ndarray):
        return _numeric(matrix)
    if square:
        require_size(matrix.shape[0], matrix.shape[-1])
    require_unpacked_size(math.prod(matrix.shape) * matrix.dtype.itemsize)
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy trusts the indices when it fills the array
    return _numeric(matrix.toarray())


def _numeric(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "biufc":
        raise InputError(f"the array holds {array.dtype}, not numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
