"""Reads a file of points, one a row, with or without a header and row labels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.atomic import PathLike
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
from kernproof.files.containers import read_numbers
from kernproof.files.table import (
    UNSTATED,
    Layout,
    MatrixFile,
    cell_fault,
    counts_up,
    without_footer,
)

HEAD_LINES = 200  # read with care to learn the layout; a plain rest goes to NumPy's fast reader
FAR = 10  # a header of years lies more than so many times a column's range away from it
_NAMES_OF_LABELS = "id name names label labels index key sample samples subject item row".split()


class NoNumbersError(InputError):
    """A file of text, which may still be a file of strings."""


def read_point_table(path: PathLike, layout: Layout = UNSTATED) -> MatrixFile:
    return read_numbers(path, partial(_from_text, layout=layout), square=False)


def _from_text(text: str, layout: Layout) -> MatrixFile:
    lines = content_lines(text)
    if not lines:
        raise InputError("the file is empty")
    dialect = _dialect(lines)
    rows = read_rows(lines[:HEAD_LINES], dialect)
    if 2 * sum(map(is_numeric, rows)) < len(rows) - 2 or not any(map(is_numeric, rows)):
        raise NoNumbersError("there are no rows of numbers")
    if len(lines) > HEAD_LINES:
        head = _points(rows, layout)
        if (
            head.rows is None
            and (rest := _read_quickly(lines[HEAD_LINES:], dialect, head)) is not None
        ):
            return replace(head, values=np.vstack([head.values, rest]))
        rows = read_rows(lines, dialect)
    return _points(without_footer(rows), layout)


def _dialect(lines: list[NumberedLine]) -> Dialect:
    def faults(delimiter: str) -> int:
        rows = read_rows(lines[-HEAD_LINES:], dialect_of(lines, delimiter))
        return sum(not is_numeric(row) or row.count(CellType.TEXT, start=1) > 0 for row in rows)

    choices = delimiters(lines)
    return dialect_of(lines, min(choices, key=faults) if len(choices) > 1 else choices[0])


def _read_quickly(
    lines: list[NumberedLine], dialect: Dialect, head: MatrixFile
) -> NDArray[np.float64] | None:
    delimiter = None if dialect.delimiter == " " else dialect.delimiter
    try:
        values = np.loadtxt([text for _, text in lines], delimiter=delimiter, ndmin=2)
    except ValueError:
        return None
    fits = dialect.decimal == "." and values.shape[1] == head.values.shape[1]
    return values if fits and np.isfinite(values).all() else None


def _points(rows: list[Row], layout: Layout) -> MatrixFile:
    width = len(rows[-1])
    start, notes = 0, []
    while start < len(rows) - 1 and _is_words(rows[start], width):
        start += 1
    has_header = start > 0 and len(rows[start - 1]) >= max(width - 1, 1 + (width > 1))
    if start < len(rows) - 1 and (not has_header or rows[start].kinds[0] == CellType.BLANK):
        is_header, doubt = _is_header_of_numbers(rows[start], rows[start + 1 :])
        if layout.header is None and doubt:
            what, other = ("a header", "--no-header") if is_header else ("a point", "--header")
            notes.append(f"line {rows[start].line} was read as {what}; if it is not, pass {other}")
        start += is_header if layout.header is None else layout.header
    header, body = rows[start - 1] if start else None, rows[start:]
    labelled = width > 1 and _has_labels(header, body) if layout.index is None else layout.index
    if header and header.count(CellType.TEXT) == width + 1 > 2 and header.dialect.delimiter != " ":
        raise InputError(f"line {header.line} names {len(header)} columns, and {width} have values")
    if labelled and width == 1:
        raise InputError("with --index, no column is left for the points")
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
    if layout.index is None and not labelled and width > 1 and _may_be_labels(header, body):
        notes.append("the first column was read as a coordinate; if it labels rows, pass --index")
    return MatrixFile(values, labels, notes=tuple(notes))


def _is_words(row: Row, width: int) -> bool:
    return not is_numeric(row) or (row.kinds[0] == CellType.TEXT and len(row) != width)


def _is_header_of_numbers(row: Row, body: list[Row]) -> tuple[bool, bool]:
    """Whether it is one, and whether the other reading is possible too."""
    if row.kinds[0] == CellType.BLANK or len(row) == len(body[0]) - 1:
        return _identifies_rows(body) or _numbers_columns(row.labels()[1:]), False
    if row.text.count('"') >= 2 * len(row) > body[0].text.count('"'):
        return True, False
    first = int(row.kinds[0] == CellType.TEXT)
    names, rest = row.values[first:], [each.values[first:] for each in body[:HEAD_LINES]]
    if {*map(len, rest)} != {len(names)} or row.count(CellType.NUMBER) < len(names):
        return False, False
    if first and row.labels(1)[0].lower() in _NAMES_OF_LABELS:
        return True, True
    if _numbers_columns(row.labels()):
        return len(names) > 2, True
    low, high = np.min(rest, axis=0), np.max(rest, axis=0)
    reach = FAR * np.max(high - low)
    is_far = len(rest) > 1 and bool(np.all((names < low - reach) | (names > high + reach)))
    is_sorted = len(names) > 1 and len({*np.sign(np.diff(names))}) == 1 and names[0] != names[1]
    stands_out = all(map(str.isdecimal, row.labels()[first:])) and bool(np.any(np.mod(rest, 1)))
    doubt = (is_sorted and (is_far or stands_out)) or (is_far and stands_out)
    return bool(first and is_far and counts_up(names) and doubt), bool(doubt)


def _numbers_columns(cells: list[str]) -> bool:
    """What pandas writes above columns that have no names."""
    return bool(cells) and cells == [str(place) for place in range(len(cells))]


def _has_labels(header: Row | None, body: list[Row]) -> bool:
    if 2 * sum(row.kinds[0] == CellType.TEXT for row in body) > len(body):
        return True
    if header is None:
        return False
    if len(header) == len(body[0]):  # pandas leaves the corner blank, and names it on reading back
        return bool(header.kinds[0] == CellType.BLANK) or header.labels(1) == ["Unnamed: 0"]
    if len(header) != len(body[0]) - 1:
        return False
    # R leaves the corner out, and so does a display. But a title can have as many words.
    if header.text.startswith('"') and body[0].text.startswith('"'):
        return True
    is_marked = header.text.startswith(" ") or is_numeric(header)
    is_marked |= len(header) > 1 and header.dialect.delimiter != " "
    is_likely = _counts_rows(body) and (len(header) > 1 or header.dialect.delimiter in " \t")
    return _identifies_rows(body) and (is_marked or is_likely)


def _may_be_labels(header: Row | None, body: list[Row]) -> bool:
    is_named = header is not None and (
        header.labels(1)[0].lower().rpartition("_")[2] in _NAMES_OF_LABELS
        or len(header) == len(body[0]) - 1
    )
    return _identifies_rows(body) and (is_named or (len(body) > 2 and _counts_rows(body)))


def _identifies_rows(body: list[Row]) -> bool:
    """Whether the first column holds words, or whole numbers that all differ."""
    firsts = [row.values[0] for row in body if row.kinds[0] != CellType.TEXT]
    return counts_up(np.sort(firsts))


def _counts_rows(body: list[Row]) -> bool:
    offsets = {row.values[0] - place for place, row in enumerate(body)}
    return offsets in ({0}, {1})
