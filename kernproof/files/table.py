"""Finds the square matrix in a text table, among titles, a header, row labels and notes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.cells import (
    CellType,
    NumberedLine,
    Row,
    content_lines,
    delimiters,
    dialect_of,
    is_numeric,
    read_rows,
)
from kernproof.files.printed import SAMPLE_CELLS, Printed, printed_precision

MAX_ROWS = 20_000  # two copies of this size take 6 GB


@dataclass(frozen=True, eq=False)
class MatrixFile:
    values: NDArray[Any]  # Fractions where the text is exact and small
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    printed: Printed | None = None
    classes: Sequence[str] | None = None  # LIBSVM's first column
    serials: Sequence[int] | None = None  # and its second
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Whether the first row and the first column are labels. None leaves it to the content."""

    header: bool | None = None
    index: bool | None = None


UNSTATED = Layout()


def read_table(text: str, layout: Layout = UNSTATED) -> MatrixFile:
    """Try each reading that the text allows. If none fits, the likeliest says what is wrong."""
    faults = []
    for lines, comments in _line_choices(text):
        for delimiter in delimiters(lines):
            dialect = dialect_of(lines, delimiter)
            try:
                table = _matrix(read_rows(lines, dialect), layout)
            except InputError as fault:
                faults.append(fault)
                continue
            if comments or (table.rows is not None and table.rows == table.columns):
                return table
    raise faults[0]


def require_size(rows: int, columns: int) -> None:
    if rows != columns:
        raise InputError(
            f"the matrix is not square: it is {rows}x{columns}",
            suggestion="a Gram matrix is square; if these are points, give a kernel too",
        )
    if rows > MAX_ROWS:
        raise InputError(f"the matrix has {rows:,} rows, and the limit is {MAX_ROWS:,}")


def with_precision(table: MatrixFile, numbers: Iterable[str]) -> MatrixFile:
    """Adds what a sample of the printed numbers says of their precision."""
    printed, values = printed_precision(numbers), table.values
    small = values.dtype.kind == "f" and values.size <= SAMPLE_CELLS
    if printed.exact and small and np.all(abs(values) < 2**53):
        # A short decimal is the shortest text of its float.
        values = np.vectorize(lambda value: Fraction(repr(float(value))), otypes=[object])(values)
    return replace(table, values=values, printed=printed)


def without_footer(rows: list[Row]) -> list[Row]:
    end = len(rows)
    while end and rows[end - 1].kinds[0] == CellType.TEXT and _is_prose(rows[end - 1]):
        end -= 1
    if not any(map(is_numeric, rows[:end])):
        raise InputError("there are no rows of numbers")
    return rows[:end]


def cell_fault(row: Row, place: int) -> InputError:
    cell = row.cells()[place].strip() if place < len(row) else ""
    what = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
    column = row.columns[place] if row.columns and place < len(row) else place
    return InputError(f"line {row.line}, cell {column + 1}: {what}")


def _is_prose(row: Row) -> bool:
    words, numbers = row.count(CellType.TEXT), row.count(CellType.NUMBER, CellType.MISSING)
    return words > numbers


def _line_choices(text: str) -> Iterator[tuple[list[NumberedLine], bool]]:
    lines = content_lines(text)
    yield lines, True
    if len(everything := content_lines(text, comments=False)) > len(lines):
        yield everything, False  # a label may start with # or %


def _matrix(everything: list[Row], layout: Layout) -> MatrixFile:
    rows = without_footer(everything)
    faults = []
    choices = [True] if rows[-1].kinds[0] == CellType.TEXT else [False, True]
    for labelled in choices if layout.index is None else [layout.index]:
        for n in _sizes(rows, labelled):
            try:
                table = _last_rows_as_matrix(rows, n, labelled, layout)
            except InputError as fault:
                faults.append(fault)
                continue
            if table is not None and (n > 1 or len(everything) <= 1 + labelled):
                skipped = [
                    f"line {row.line} was skipped as text" for row in everything[len(rows) :]
                ]
                return replace(table, notes=(*table.notes, *skipped[:3]))
    raise faults[0] if faults else _shape_fault(rows[bool(layout.header) :] or rows, layout.index)


def _sizes(rows: list[Row], labelled: bool) -> Iterator[int]:
    """Possible sizes of the matrix: the width of the last row, or of an upper triangle's first."""
    n = len(rows[-1]) - labelled
    if n == 1:
        while n < len(rows) and len(rows[-n - 1]) - labelled == n + 1 and is_numeric(rows[-n - 1]):
            n += 1
        yield from ([n, n - 1] if n > 1 else [1])  # the widest row may be a header of numbers
    elif n > 1:
        yield n


def _last_rows_as_matrix(
    rows: list[Row], n: int, labelled: bool, layout: Layout
) -> MatrixFile | None:
    """The last n rows as the matrix, or None if they do not have the shape for it."""
    above, body = rows[:-n], rows[-n:]
    widths = [len(row) - labelled for row in body]
    rising = list(range(1, n + 1))
    if widths not in ([n] * n, rising, rising[::-1]) or not all(map(is_numeric, body)):
        return None
    require_size(n, n)
    labels = [row.labels(1)[0] for row in body] if labelled else None
    if layout.header and not (above and len(above[-1]) in (n, n + labelled)):
        return None
    header = None if layout.header is False else _header(above, n, labels)
    header = above[-1] if layout.header and header is None else header
    columns = None if header is None else header.labels()[-n:]
    titles = [row for row in above if row is not header]
    if any(_belongs_to_matrix(row, n, labels) for row in titles):
        return None
    numbered = labelled and not layout.index and all(row.kinds[0] != CellType.TEXT for row in body)
    if numbered and not _first_column_is_labels(header, labels, body):
        return None
    values, notes = _values(body, labelled, aligned_right=widths != rising)
    # Numbers with nothing to mark them as labels: only a symmetric rest shows that they are.
    guessed_header = header and not layout.header and not labelled and is_numeric(header)
    if (numbered and header is None) or guessed_header:
        if not np.allclose(values, values.T, rtol=1e-4, atol=0):
            return None
        notes.append(f"the first {'column' if numbered else 'row'} was read as labels")
    elif numbered and any(row.values[0] % 1 for row in body):
        notes.append("the numbers of the first row and column were read as labels")
    notes += [f"line {row.line} was skipped as text" for row in titles[:3]]
    printed = printed_precision(_spellings(body[:: max(1, n * n // SAMPLE_CELLS)], labelled))
    if printed.exact and n * n <= SAMPLE_CELLS and np.isfinite(values).all():
        values = _fractions(body, labelled, values)
    return MatrixFile(values, labels, columns, printed, notes=tuple(notes))


def _header(above: list[Row], n: int, labels: list[str] | None) -> Row | None:
    fitting = [row for row in reversed(above) if len(row) in (n, n + (labels is not None))]
    fitting = [row for row in fitting if len(row) == n or _has_corner(row)]
    for row in fitting:
        if labels is not None and sorted(row.labels()[-n:]) == sorted(labels):
            return row
    for row in fitting:
        if row.count(CellType.BLANK, start=len(row) - n):
            continue
        if 2 * row.count(CellType.TEXT, start=len(row) - n) >= n:
            return row
        if counts_up(row.values[-n:]) if labels is None else row.kinds[0] == CellType.BLANK:
            return row
        if labels is not None and (len(row) == n or counts_up(row.values[-n:])):
            return row if len(row) == n or row.kinds[0] == CellType.TEXT else None
    return None


def _has_corner(row: Row) -> bool:
    """Whether the row starts with the blank or the title that stands above row labels."""
    if not row.count(CellType.NUMBER, start=1) or row.kinds[0] == CellType.BLANK:
        return True
    return row.kinds[0] == CellType.TEXT and not re.search(r"^#|\d", row.labels(1)[0])


def _belongs_to_matrix(row: Row, n: int, labels: list[str] | None) -> bool:
    """Whether skipping this row as a title would hide that the table is not square."""
    if labels is not None and n > 1 and set(labels) <= set(row.labels()):
        return True
    numbers = row.count(CellType.NUMBER, CellType.MISSING)
    if row.kinds[0] == CellType.TEXT:
        return numbers >= n if labels is not None else numbers >= max(2, n - 1)
    states_size = len(row) <= 2 and n > len(row) and bool(np.all(row.values == n))
    return is_numeric(row) and not states_size and (numbers > 1 or n <= 2)


def _first_column_is_labels(header: Row | None, labels: list[str] | None, body: list[Row]) -> bool:
    firsts = np.array([row.values[0] for row in body])
    if header is None:
        return len(body) > 1 and counts_up(firsts)
    n = len(body)
    if sorted(header.values[-n:]) == sorted(firsts):
        return True
    if sorted(header.labels()[-n:]) == sorted(labels or ()):
        return True
    return counts_up(np.sort(firsts)) and (len(header) > n or not is_numeric(header))


def counts_up(values: NDArray[np.float64]) -> bool:
    whole = np.isfinite(values).all() and np.all(values % 1 == 0)
    return bool(whole and np.all(np.diff(values) > 0))


def _values(
    body: list[Row], labelled: bool, aligned_right: bool
) -> tuple[NDArray[np.float64], list[str]]:
    n = len(body)
    values, kinds = np.full((n, n), np.nan), np.full((n, n), CellType.BLANK, dtype=np.uint8)
    starts = [n - len(row) + labelled if aligned_right else 0 for row in body]
    for index, (row, start) in enumerate(zip(body, starts, strict=True)):
        cells = slice(start, start + len(row) - labelled)
        values[index, cells], kinds[index, cells] = (row.values[labelled:], row.kinds[labelled:])
    # In a 2x2 matrix, a triangle of NaN is just one NaN.
    absent = (kinds == CellType.BLANK) | ((kinds == CellType.MISSING) & (n > 2))
    notes = []
    below = np.tri(n, k=-1, dtype=bool)
    for name, gap, other in (("lower", below.T, below), ("upper", below, below.T)):
        if n > 1 and absent[gap].all() and not absent[other].all():
            values[gap], kinds[gap] = values.T[gap], CellType.NUMBER
            notes.append(f"only the {name} triangle was given, and it was mirrored")
            break
    if (faulty := kinds >= CellType.BLANK).any():
        index, place = divmod(int(faulty.argmax()), n)
        raise cell_fault(body[index], max(0, place - starts[index]) + labelled)
    return values, notes


def _spellings(rows: list[Row], labelled: bool) -> Iterator[str]:
    for row in rows:
        yield from map(row.dialect.spelling, set(row.cells()[labelled:]))


def _fractions(body: list[Row], labelled: bool, values: NDArray[np.float64]) -> NDArray[Any]:
    """The numbers as they were typed, with a missing triangle mirrored."""
    exact = np.full(values.shape, None)
    n, known = len(body), dict[str, Fraction]()
    for index, row in enumerate(body):
        cells = row.cells()[labelled:]
        start = n - len(cells) if len(cells) == n - index and len(body[0]) - labelled == n else 0
        for place, cell in enumerate(cells):
            if row.kinds[place + labelled] == CellType.NUMBER:
                if cell not in known:
                    known[cell] = Fraction(
                        row.dialect.spelling(cell) if row.values[place + labelled] else 0
                    )
                exact[index, start + place] = known[cell]
    return np.where(np.equal(exact, np.array(None)), exact.T, exact)


def _shape_fault(rows: list[Row], index: bool | None) -> InputError:
    labelled = bool(rows[-1].kinds[0] == CellType.TEXT) if index is None else index
    usual = Counter(len(row) for row in rows if is_numeric(row)).most_common(1)[0][0]
    first = next(i for i, row in enumerate(rows) if is_numeric(row) and len(row) >= usual - 1)
    body = rows[first:]
    if len(body) > 1 and body[0].kinds[0] == CellType.BLANK and body[1].kinds[0] != CellType.BLANK:
        body, labelled = body[1:], True
    elif first and rows[first - 1].kinds[0] == CellType.BLANK and len(rows[first - 1]) == usual:
        labelled = True
    for row in body:
        if row.count(CellType.TEXT, start=labelled):
            return cell_fault(row, int((row.kinds[labelled:] == CellType.TEXT).argmax()) + labelled)
        if len(row) != usual:
            found, expected = len(row) - labelled, usual - labelled
            return InputError(f"line {row.line} has {found} numbers, where others have {expected}")
    require_size(len(body), usual - labelled)
    return InputError(
        f"the lines before line {body[0].line} do not fit a matrix of {len(body)} rows"
    )
