"""Reads a matrix that has a line `id id value` for each entry."""

from __future__ import annotations

from collections import Counter

import numpy as np

from kernproof.errors import InputError
from kernproof.files.cells import CellType, Dialect, NumberedLine, delimiters, dialect_of
from kernproof.files.matrix_writer import unescape_formula
from kernproof.files.printed import SAMPLE_CELLS
from kernproof.files.table import MatrixFile, require_size, with_precision

HEAD_LINES = 4  # a title and a header may stand above the entries
Entry = tuple[int, str, str, str]  # the number of its line, two ids, and the value as it is spelled


def read_pairs(lines: list[NumberedLine], counted: bool = False) -> MatrixFile | None:
    """None if the lines are no list of entries. GCTA's are `counted`: `id id count value`."""
    for delimiter in delimiters(lines):
        if len(Dialect(delimiter).split(lines[-1][1].strip(" ,;"))) in (3, 4):
            dialect = dialect_of(lines, delimiter)
            if (entries := _entries(lines, dialect, counted)) and _names_pairs(entries, dialect):
                return _matrix(entries, dialect)
    return None


def _entries(lines: list[NumberedLine], dialect: Dialect, counted: bool) -> list[Entry]:
    rows = [
        (number, [cell.strip() for cell in dialect.split(text.rstrip(" ,;\t"))])
        for number, text in lines
    ]
    width = len(rows[-1][1])

    def is_heading(cells: list[str]) -> bool:
        is_unnamed = not any(cells[-3:-1]) or cells[-3:] == ["level_0", "level_1", "0"]  # pandas
        return len(cells) != width or is_unnamed or dialect.read(cells[-1])[0] == CellType.TEXT

    start = next((i for i, (_, cells) in enumerate(rows[:HEAD_LINES]) if not is_heading(cells)), 0)
    rows = rows[start:]
    if len({cells[0] for _, cells in rows}) < len(rows) and width == 4 and not counted:
        return []  # a fourth column can only be the row numbers that pandas and R put first
    usual = Counter(len(cells) for _, cells in rows)[width]
    if usual < len(rows):
        number, cells = next(row for row in rows if len(row[1]) != width)
        if usual > HEAD_LINES and dialect.read(rows[-1][1][-2])[0] == CellType.TEXT:
            raise InputError(f"line {number} has {len(cells)} cells, where others have {width}")
        return []
    first = int(width == 4 and not counted)
    return [(number, cells[first], cells[first + 1], cells[-1]) for number, cells in rows]


def _names_pairs(entries: list[Entry], dialect: Dialect) -> bool:
    """Three columns of numbers are entries only if they give each id its diagonal entry."""
    lefts, rights = {entry[1] for entry in entries}, {entry[2] for entry in entries}
    readings = [dialect.read(name) for name in rights]
    if sum(kind == CellType.TEXT for kind, _ in readings) > max(1, len(readings) // 2):
        return bool(lefts & rights)
    return lefts | rights == {left for _, left, right, _ in entries if left == right}


def _matrix(entries: list[Entry], dialect: Dialect) -> MatrixFile:
    names = [*dict.fromkeys(name for entry in entries for name in entry[1:3])]
    if all(map(str.isdecimal, names)):
        names.sort(key=int)
    require_size(n := len(names), n)
    place = {name: index for index, name in enumerate(names)}
    values, given = np.zeros((n, n)), np.zeros((n, n), bool)
    for number, left, right, cell in entries:
        kind, value = dialect.read(cell)
        if kind >= CellType.BLANK:
            raise InputError(f"line {number}: {cell[:40]!r} is not a number")
        pair = place[left], place[right]
        if given[pair] and values[pair] != value:
            raise InputError(f"line {number} gives the pair {left}, {right} a second value")
        values[pair], given[pair] = value, True
    if not given.diagonal().all():
        name = names[given.diagonal().argmin()]
        raise InputError(f"no line gives the diagonal entry of {name}, as `{name} {name} value`")
    values = np.where(given, values, values.T)
    notes = ["each line was read as two ids and their entry"]
    if missing := np.count_nonzero(~(given | given.T)) // 2:
        notes.append(f"{missing:,} of the {n * (n - 1) // 2:,} pairs have no line, and count as 0")
    labels = [*map(unescape_formula, names)]
    sample = entries[:: max(1, len(entries) // SAMPLE_CELLS)]
    table = MatrixFile(values, labels, labels, notes=tuple(notes))
    return with_precision(table, (dialect.spelling(entry[3]) for entry in sample))
