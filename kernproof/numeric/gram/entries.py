"""Turns anything that holds a square matrix into its entries, labels and precision."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.numeric.gram.enclosures import nearest_float
from kernproof.numeric.gram.labels import Labels, align

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

ULPS = 4  # "right to a few ulps": what a sum, a product and an exp leave between them
MAX_SPARSE_ROWS = 20_000  # a sparse matrix is made dense, and two copies of this size take 6 GB


class NotFiniteError(InputError):
    """An entry is NaN or infinite."""


@dataclass(frozen=True)
class Precision:
    """How far an entry may be from the number that was meant."""

    name: str
    relative: float
    absolute: float

    @classmethod
    def of(cls, dtype: Any) -> Precision:
        limits = np.finfo(dtype if dtype in (np.float16, np.float32) else np.float64)
        underflow = float(limits.smallest_subnormal)
        return cls(limits.dtype.name, ULPS * float(limits.eps), ULPS * underflow)

    def printed(self, name: str, relative: float, absolute: float) -> Precision:
        return Precision(name, self.relative + relative, self.absolute + absolute)


FLOAT64 = Precision.of(np.float64)
FLOAT32 = Precision.of(np.float32)
FLOAT16 = Precision.of(np.float16)
BFLOAT16 = Precision("bfloat16", 2.0**-7, FLOAT32.absolute)  # one ulp is already near 1%


@dataclass(frozen=True, eq=False)
class DenseMatrix:
    values: NDArray[Any]  # as given where that is a real dtype: a large matrix is not copied
    labels: Labels | None = None
    precision: Precision = FLOAT64
    exact: NDArray[Any] | None = None  # integers or Fractions, where the entries are exact
    rounding: Precision | None = None  # if short decimals, taken as exact, were in fact rounded
    symbolic: NDArray[Any] | None = None  # exact entries, of which some are SymPy's irrationals

    def label(self, index: int) -> Hashable:
        return str(index) if self.labels is None else self.labels[index]

    def place(self, row: int, column: int) -> str:
        if self.labels is None:
            return f"row {row}, column {column} (counted from 0)"
        return f"row {self.labels[row]!r}, column {self.labels[column]!r}"

    def require_finite(self) -> None:
        bad = ~np.isfinite(self.values)
        if count := int(np.count_nonzero(bad)):
            row, column = divmod(int(bad.argmax()), len(bad))
            value = self.values[row, column]
            what = "NaN" if np.isnan(value) else "infinite" if value > 0 else "minus infinity"
            others = f", and {count - 1:,} more are not finite" if count > 1 else ""
            raise NotFiniteError(f"the entry at {self.place(row, column)} is {what}{others}")


def read_entries(
    matrix: Any, rows: Sequence[Hashable] | None = None, columns: Sequence[Hashable] | None = None
) -> DenseMatrix:
    if isinstance(matrix, DenseMatrix):
        return matrix
    if is_frame(matrix):
        rows = axis_labels(matrix.index) if rows is None else rows
        columns = axis_labels(matrix.columns) if columns is None else columns
    array = as_array(matrix)
    require_square(array.shape)
    if rows is not None and len(rows) != len(array):
        raise InputError(f"there are {len(rows):,} labels for {len(array):,} rows")
    labels, order = align(*(None if axis is None else tuple(axis) for axis in (rows, columns)))
    if order is not None:
        array = array[:, order]
    if array.dtype == object:
        return _from_objects(DenseMatrix(array, labels))
    if array.dtype.kind in "biu":
        array = array.view(np.uint8) if array.dtype == bool else array
        return DenseMatrix(array, labels, exact=array)
    return DenseMatrix(array, labels, _precision(matrix, array))


def require_square(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise InputError("the matrix is empty")
    if len(shape) != 2:
        raise InputError(f"a matrix has 2 dimensions, and this has {len(shape)}: shape {shape}")
    if shape[0] != shape[1]:
        raise InputError(
            f"the matrix is not square: it is {shape[0]}x{shape[1]}",
            suggestion="a Gram matrix is square; if these are points, give a kernel too",
        )


def is_frame(matrix: Any) -> bool:
    return all(hasattr(matrix, name) for name in ("index", "columns", "to_numpy"))


def axis_labels(axis: Any) -> Labels | None:
    made_up = type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1)
    return None if made_up else tuple(axis.tolist())


def as_array(matrix: Any) -> NDArray[Any]:
    """An array of a real dtype, or of objects that are still to be looked at."""
    if isinstance(matrix, str | bytes | dict) or matrix is None:
        raise InputError(f"expected a matrix of numbers, not {type(matrix).__name__}")
    if hasattr(matrix, "toarray"):
        if max(matrix.shape) > MAX_SPARSE_ROWS:
            size = "x".join(f"{side:,}" for side in matrix.shape)
            raise InputError(f"this sparse matrix is {size}: the limit is {MAX_SPARSE_ROWS:,} rows")
        matrix = matrix.toarray()
    elif hasattr(matrix, "detach"):
        matrix = matrix.to_dense().detach().cpu()
        matrix = matrix.float() if _is_bfloat16(matrix) else matrix
    elif isinstance(matrix, np.ma.MaskedArray) and np.ma.is_masked(matrix):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    try:
        array = np.asarray(matrix)
    except ValueError as error:
        raise InputError(_ragged(matrix)) from error
    if _is_bfloat16(array):
        return array.astype(np.float32)
    if array.dtype.kind == "c":
        if np.any(array.imag):
            raise InputError("the matrix is complex: only real matrices are tested")
        return array.real
    # NumPy makes text of a list with one string in it, and floats of integers near 2^63.
    if array.dtype.kind not in "biuf" or _lost_integers(matrix, array):
        return np.asarray(matrix, dtype=object)
    return array.astype(np.float64) if array.dtype.itemsize > 8 else array


def _lost_integers(matrix: Any, array: NDArray[Any]) -> bool:
    return isinstance(matrix, list | tuple) and bool(np.any(abs(array) >= 2.0**63))


def _is_bfloat16(matrix: Any) -> bool:
    return str(getattr(matrix, "dtype", "")).endswith("bfloat16")


def _precision(matrix: Any, array: NDArray[Any]) -> Precision:
    if _is_bfloat16(matrix):
        return BFLOAT16
    dtypes = {array.dtype, *getattr(matrix, "dtypes", ())}
    return max((Precision.of(getattr(d, "type", d)) for d in dtypes), key=lambda p: p.relative)


def _ragged(rows: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            return f"the rows differ in length: row 0 has {lengths[0]}, row {index} has {length}"
    return "the entries of a matrix must be numbers, not lists"


def _from_objects(given: DenseMatrix) -> DenseMatrix:
    values = np.empty(given.values.shape)
    exact = np.empty_like(given.values)
    is_exact, is_rational, precision = True, True, FLOAT64
    for (row, column), entry in np.ndenumerate(given.values):
        try:
            exact[row, column] = number = _number(entry)
            values[row, column] = float(number)
        except (TypeError, ValueError, OverflowError) as error:
            fault = "too large for a float" if isinstance(error, OverflowError) else None
            fault = fault or f"not a real number: {str(entry)[:40]!r}"
            raise InputError(f"the entry at {given.place(row, column)} is {fault}") from error
        if isinstance(number, float):
            is_exact &= _is_irrational(entry)
            is_rational, exact[row, column] = False, entry
        precision = FLOAT32 if isinstance(entry, np.float32) else precision
    if is_rational:
        return DenseMatrix(values, given.labels, precision, exact)
    return DenseMatrix(values, given.labels, precision, symbolic=exact if is_exact else None)


def _is_irrational(entry: Any) -> bool:
    """Whether it is a SymPy expression with no float in it."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(entry, sympy.Expr) and not entry.has(sympy.Float)


def _number(entry: Any) -> int | Fraction | float:
    if isinstance(entry, numbers.Integral):
        return int(entry)
    if isinstance(entry, numbers.Rational):
        return Fraction(int(entry.numerator), int(entry.denominator))
    if isinstance(entry, Decimal) and entry.is_finite():
        return Fraction(entry)
    if entry is None or type(entry).__name__ == "NAType":
        return np.nan
    if isinstance(entry, str | bytes):
        raise TypeError(entry)
    return nearest_float(entry) if _is_irrational(entry) else float(entry)
