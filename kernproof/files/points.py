"""Reads a file of points, one a row: an npy or npz array, or a table with a header and labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.cells import (
    CellType,
    Dialect,
    NumberedLine,
    Row,
    content_lines,
    delimiters,
    dialect_of,
    is_numeric,
    read_rows,
)
from kernproof.files.decoding import decode
from kernproof.files.matrix_reader import is_binary, read_arrays, unpacked
from kernproof.files.table import cell_fault, without_footer

HEAD_LINES = 200  # read with care to learn the layout; a plain rest goes to NumPy's fast reader


class NoNumbersError(InputError):
    """A file of text, which may still be a file of strings."""


@dataclass(frozen=True, eq=False)
class Points:
    values: NDArray[Any]
    labels: Sequence[str] | None = None


def parse_points(data: bytes) -> Points:
    data = unpacked(data)
    if is_binary(data):
        array = read_arrays(data)
        return Points(array.values, array.rows)
    lines = content_lines(decode(data, "it"))
    if not lines:
        raise InputError("the file is empty")
    dialect = _dialect(lines)
    rows = read_rows(lines[:HEAD_LINES], dialect)
    if 2 * sum(map(is_numeric, rows)) < len(rows) - 2 or not any(map(is_numeric, rows)):
        raise NoNumbersError("there are no rows of numbers")
    if len(lines) > HEAD_LINES:
        head = _points(rows)
        if (
            head.labels is None
            and (rest := _read_quickly(lines[HEAD_LINES:], dialect, head)) is not None
        ):
            return Points(np.vstack([head.values, rest]))
        rows = read_rows(lines, dialect)
    return _points(without_footer(rows))


def _dialect(lines: list[NumberedLine]) -> Dialect:
    def faults(delimiter: str) -> int:
        rows = read_rows(lines[-HEAD_LINES:], dialect_of(lines, delimiter))
        return sum(not is_numeric(row) or row.count(CellType.TEXT, start=1) > 0 for row in rows)

    choices = delimiters(lines)
    return dialect_of(lines, min(choices, key=faults) if len(choices) > 1 else choices[0])


def _read_quickly(
    lines: list[NumberedLine], dialect: Dialect, head: Points
) -> NDArray[np.float64] | None:
    delimiter = None if dialect.delimiter == " " else dialect.delimiter
    try:
        values = np.loadtxt([text for _, text in lines], delimiter=delimiter, ndmin=2)
    except ValueError:
        return None
    fits = dialect.decimal == "." and values.shape[1] == head.values.shape[1]
    return values if fits and np.isfinite(values).all() else None


def _points(rows: list[Row]) -> Points:
    width = len(rows[-1])
    start = 0
    while start < len(rows) - 1 and _is_heading(rows[start], width):
        start += 1
    header, body = rows[start - 1] if start else None, rows[start:]
    # pandas leaves the corner above its row labels blank, and R leaves it out.
    corner = header is not None and (
        (header.kinds[0] == CellType.BLANK and len(header) == width)
        or (len(header) == width - 1 and header.text.startswith('"') and body[0].text[0] == '"')
    )
    named = sum(row.kinds[0] == CellType.TEXT for row in body)
    labelled = bool(width > 1 and (corner or 2 * named > len(body)))
    if header and header.count(CellType.TEXT) == width + 1 > 2 and header.dialect.delimiter != " ":
        raise InputError(f"line {header.line} names {len(header)} columns, and {width} have values")
    for row in body:
        if len(row) != width:
            raise InputError(f"line {row.line} has {len(row)} cells, where the last has {width}")
        if not (finite := np.isfinite(row.values[labelled:])).all():
            raise cell_fault(row, int(finite.argmin()) + labelled)
    values = np.array([row.values[labelled:] for row in body])
    labels = [row.labels(1)[0] for row in body] if labelled else None
    if (
        labels
        and labels[-1].lower() in ("total", "sum")
        and np.allclose(values[:-1].sum(axis=0), values[-1])
    ):
        raise InputError(f"line {body[-1].line} is a total, not a point: remove it")
    return Points(values, labels)


def _is_heading(row: Row, width: int) -> bool:
    if not is_numeric(row) or (row.kinds[0] == CellType.TEXT and len(row) != width):
        return True
    # What pandas writes above columns that have no names.
    cells = row.labels()[int(row.kinds[0] == CellType.BLANK) :]
    unnamed = cells == [str(place) for place in range(len(cells))]
    return unnamed and (len(cells) > 2 or row.kinds[0] == CellType.BLANK)
