"""Reads a square matrix from a file, whose format is told by its content. Nothing is unpickled."""

from __future__ import annotations

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.atomic import PathLike
from kernproof.files.cells import NumberedLine, content_lines
from kernproof.files.decoding import MAX_FILE_BYTES, decode, display_name, read_bytes, read_stream
from kernproof.files.printed import SAMPLE_CELLS, printed_precision
from kernproof.files.table import MatrixFile, read_table, require_size

_LIBSVM = re.compile(r"\s*(\S+\s+)?\d+:[-+.\deE]+(\s+\d+:\S+)*\s*")
_REAL = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf(inity)?)"
_MARKET_VALUES = {
    "real": _REAL,
    "double": _REAL,
    "complex": rf"{_REAL}\s+{_REAL}",
    "integer": r"[+-]?\d+",
    "unsigned-integer": r"\d+",
    "pattern": "",
}
_PICKLES = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
# What NumPy, SciPy, zipfile and gzip were seen to raise on files with a few bytes changed.
_DAMAGE = (
    *(ValueError, TypeError, KeyError, OverflowError, MemoryError, SyntaxError, TokenError),
    *(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
)


def read_matrix(path: PathLike) -> MatrixFile:
    data = read_bytes(path)
    with with_file_name(path):
        data = unpacked(data)
        if is_binary(data):
            return read_arrays(data)
        text = decode(data, "it")
        del data
        if not text.strip():
            raise InputError("the file is empty")
        if text.lstrip()[:14].lower() == "%%matrixmarket":
            return _matrix_market(text)
        lines = content_lines(text)
        if lines and _LIBSVM.fullmatch(lines[0][1]) and _LIBSVM.fullmatch(lines[-1][1]):
            return _libsvm(lines)
        del lines
        return read_table(text)


@contextmanager
def with_file_name(path: PathLike) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        message = f"{display_name(path)}: {error.message}"
        raise InputError(message, suggestion=error.suggestion) from error


def unpacked(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    with _reporting_damage("gzip"), gzip.GzipFile(fileobj=BytesIO(data)) as stream:
        return read_stream(stream, "unpacked, it")


def is_binary(data: bytes) -> bool:
    if data.startswith(_PICKLES):
        raise InputError("this is a pickle, which could run code: save it with numpy.save instead")
    return data.startswith((b"\x93NUMPY", b"PK\x03\x04", b"PK\x05\x06"))


def read_arrays(data: bytes) -> MatrixFile:
    """An npy file, or an npz file with one matrix (dense, or SciPy's sparse) and perhaps labels."""
    with _reporting_damage("NumPy"):
        loaded = np.load(BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return MatrixFile(_numeric(loaded))
        members = loaded.zip.infolist()
        if not all(member.filename.endswith(".npy") for member in members):
            raise InputError("this is a workbook or an archive: save the matrix as CSV or npy")
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes")
        if {"format", "shape", "data"} <= set(loaded.files):
            return MatrixFile(_sparse(data, loaded["shape"].tolist()))
        arrays = {name: loaded[name] for name in loaded.files}
    tables = {name: a for name, a in arrays.items() if a.ndim == 2 and a.dtype.kind in "biufc"}
    found = [name for name, a in tables.items() if len(a) == a.shape[1]] or list(tables)
    if len(found) != 1:
        names = ", ".join(found or arrays) or "none"
        raise InputError(f"expected one matrix, and found {len(found)} (arrays: {names})")
    matrix, labels = tables[found[0]], arrays.get("labels")
    named = labels is not None and labels.shape == (len(matrix),) and labels.dtype.kind in "US"
    return MatrixFile(matrix, labels.astype(str).tolist() if labels is not None and named else None)


@contextmanager
def _reporting_damage(format: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds pickled Python objects, which could run code: save an array of numbers"
            ) from error
        raise InputError(f"this {format} file is damaged: {error}") from error


def _numeric(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "biufc":
        raise InputError(f"the array holds {array.dtype}, not numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _sparse(data: bytes, shape: Sequence[int]) -> NDArray[Any]:
    from scipy.sparse import load_npz

    require_size(shape[0], shape[-1])
    matrix = load_npz(BytesIO(data))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy trusts the indices when it fills the array
    return _numeric(matrix.toarray())


def _matrix_market(text: str) -> MatrixFile:
    from scipy.io import mminfo, mmread

    banner, _, rest = text.lstrip().replace("\xa0", " ").partition("\n")
    lines = [line for line in rest.lower().replace("d", "e").split("\n") if line.strip()]
    lines = [line.strip() for line in lines if not line.lstrip().startswith("%")]
    clean = "\n".join(["%%MatrixMarket" + banner[14:].lower(), *lines, ""]).encode()
    with _reporting_damage("Matrix Market"):
        rows, columns, count, layout, field, symmetry = mminfo(BytesIO(clean))
        require_size(rows, columns)
        if not rows or count > 2 * len(lines) + rows:
            raise InputError(f"it announces {count:,} entries, and has {len(lines) - 1:,}")
        # SciPy reads as much of a number as it can, and drops the rest in silence.
        form = re.compile(r"\d+\s+\d+\b\s*" * (layout == "coordinate") + _MARKET_VALUES[field])
        if stray := next((line for line in lines[1:] if not form.fullmatch(line)), None):
            raise InputError(f"{stray[:40]!r} is not an entry of a matrix of {field} numbers")
        matrix = mmread(BytesIO(clean))
    if layout == "coordinate" and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise InputError(f"it is marked {symmetry}, but has an entry twice or in both triangles")
    values = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    sample = lines[1 :: max(1, len(lines) // SAMPLE_CELLS)]
    first = 2 * (layout == "coordinate")
    numbers = [number for line in sample for number in line.split()[first:]]
    return _with_precision(MatrixFile(values), numbers)


def _libsvm(lines: list[NumberedLine]) -> MatrixFile:
    """Each line is `class 0:serial 1:K(x, x1) 2:K(x, x2) ...`, in any order of the serials."""
    serials, classes, rows, numbers = [], [], [], []
    for place, (number, text) in enumerate(lines):
        cells = text.split()
        classes.append("0" if ":" in cells[0] else cells.pop(0))
        try:
            row = {int(key): value for key, value in (cell.split(":") for cell in cells)}
            if 0 not in row or min(row) < 0 or len(row) < len(cells):
                raise InputError(
                    f"line {number} is not in LIBSVM's precomputed form, which starts with "
                    "0:serial and has each column once"
                )
            serials.append(float(row.pop(0)))
            rows.append((np.array(list(row), np.intp) - 1, np.array(list(row.values()), float)))
        except InputError:
            raise
        except (ValueError, OverflowError) as error:
            raise InputError(f"line {number}: expected cells such as 2:0.5 ({error})") from error
        if place % max(1, len(lines) ** 2 // SAMPLE_CELLS) == 0:
            numbers += [value.lower() for value in row.values()]
    n = len(rows)
    require_size(n, max(n, *(int(columns.max(initial=0)) + 1 for columns, _ in rows)))
    if sorted(serials) != list(range(1, n + 1)):
        raise InputError(f"the serial numbers after 0: must be 1 to {n}, each once")
    if len({len(columns) for columns, _ in rows}) == 1 and all(
        np.array_equal(columns, rows[0][0]) for columns, _ in rows
    ):
        require_size(n, len(rows[0][0]) or n)
    values = np.zeros((n, n))
    for target, (columns, entries) in zip(values, rows, strict=True):
        target[columns] = entries
    table = MatrixFile(values, classes=classes)
    if serials != sorted(serials):
        names = [str(int(serial)) for serial in serials]
        table = replace(table, rows=names, columns=sorted(names, key=int))
    return _with_precision(table, numbers)


def _with_precision(table: MatrixFile, numbers: list[str]) -> MatrixFile:
    printed, values = printed_precision(numbers), table.values
    small = values.dtype.kind == "f" and values.size <= SAMPLE_CELLS
    if printed.exact and small and np.all(abs(values) < 2**53):
        # A short decimal is the shortest text of its float.
        values = np.vectorize(lambda value: Fraction(repr(float(value))), otypes=[object])(values)
    return replace(table, values=values, printed=printed)
