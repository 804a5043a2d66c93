"""Writes a matrix in the format that the file's name asks for."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.atomic import PathLike, atomic_write, check_output

FORMATS = {
    ".npy": "npy",
    ".npz": "npz",
    ".mtx": "mtx",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".txt": "tsv",
    ".dat": "tsv",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    "": "csv",
}

# A spreadsheet runs a cell that starts like this, quoted or not; an apostrophe makes it text.
# Apostrophes that the label already has are part of the pattern, so that reading undoes writing.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def output_format(path: PathLike, inputs: Iterable[PathLike] = ()) -> str:
    """The format that `path` names. Call it before long work: it refuses what cannot be written."""
    check_output(path, inputs)
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        known = ", ".join(filter(None, FORMATS))
        raise InputError(f"cannot write a {suffix} file: end the name with one of {known}")
    return FORMATS[suffix]


def write_matrix(
    path: PathLike,
    matrix: NDArray[Any],
    *,
    rows: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    serials: Sequence[int] | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write every digit, atomically. Text and npz keep the labels, LIBSVM classes and serials."""
    format = output_format(path)
    with atomic_write(path, inputs) as stream:
        if format == "npy":
            np.save(stream, matrix, allow_pickle=False)
        elif format == "npz" and rows is not None:
            np.savez(stream, matrix=matrix, labels=np.array(rows, dtype=str))
        elif format == "npz":
            np.savez(stream, matrix=matrix)
        elif format == "mtx":
            _write_matrix_market(stream, matrix)
        elif format == "libsvm":
            stream.writelines(line.encode() for line in _libsvm(matrix, classes, serials))
        else:
            _write_table(stream, matrix, rows, columns, "\t" if format == "tsv" else ",")


def escape_formula(label: str) -> str:
    """The label as a spreadsheet shows it without running it."""
    runs = _FORMULA.match(label) and not _NEGATIVE_NUMBER.fullmatch(label)
    return "'" + label if runs else label


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


def _write_table(
    stream: BinaryIO,
    matrix: NDArray[Any],
    rows: Sequence[str] | None,
    columns: Sequence[str] | None,
    delimiter: str,
) -> None:
    text = codecs.getwriter("utf-8")(stream, "replace")
    table = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    if columns is not None:
        table.writerow(map(escape_formula, columns if rows is None else ["", *columns]))
    for index, row in enumerate(matrix):
        table.writerow(
            row.tolist() if rows is None else [escape_formula(rows[index]), *row.tolist()]
        )


def _libsvm(
    matrix: NDArray[Any], classes: Sequence[str] | None, serials: Sequence[int] | None
) -> Iterator[str]:
    """Test files name a training point by its serial, which is also the number of its column."""
    by_serial = slice(None) if serials is None else np.argsort(serials)
    for index, row in enumerate(matrix):
        cells = (f"{column}:{value!r}" for column, value in enumerate(row[by_serial].tolist(), 1))
        serial = index + 1 if serials is None else serials[index]
        yield f"{0 if classes is None else classes[index]} 0:{serial} {' '.join(cells)}\n"


def _write_matrix_market(stream: BinaryIO, matrix: NDArray[Any]) -> None:
    from scipy.io import mmwrite

    # As a real number, 1234567 is written 1.234567E6, which would read back as a rounded one.
    whole = np.all((matrix == np.rint(matrix)) & (abs(matrix) < 2**53))
    mmwrite(stream, matrix.astype(np.int64 if whole else float), symmetry="general")
