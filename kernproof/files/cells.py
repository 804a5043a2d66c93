"""Splits text into rows of cells, and reads numbers as people write them."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.matrix_writer import unescape_formula

NumberedLine = tuple[int, str]  # its number in the file, and its text

DELIMITERS = ("\t", ";", "|", ",", " ")  # in order of trust; the last is any run of white space
SAMPLE_LINES = 40  # from which the delimiter and the decimal mark are told
SAMPLE_CHARACTERS = 2000  # of each, for the delimiter
QUOTED_LINES = 4  # that a quoted label may span; a stray quote must not swallow the file

# #N/A and #REF! are cells of a spreadsheet, and start no comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//|!|```)")
_RULE = re.compile(r"[\s,;|\"=+:_*-]*")
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|\d{1,300}/0*[1-9]\d{0,300}|inf(inity)?)")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+({re.escape(mark)}\d*)?")
    for mark, marks in ((".", ", '"), (",", ". '"))
}
_ACCOUNTING = re.compile(r"\(([\d,.]*[,.]\d+%?|\d+%)\)|(\d[\d,.]*)-")  # but (1) is a label
_NOT_AVAILABLE = {"nan", "-nan", "+nan", "na", "n/a", "#n/a", "<na>", "null", "none"}
_LEFT_BLANK = {"", "-", "--", "."}


class CellType(IntEnum):
    NUMBER = 0
    MISSING = 1
    BLANK = 2
    TEXT = 3


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal: str = "."

    def split(self, text: str) -> list[str]:
        blanks = self.delimiter == " "
        if '"' in text:
            line = re.sub(r"\s", " ", text.strip()) if blanks else text
            with suppress(csv.Error):  # a stray quote is then part of its cell
                return next(
                    csv.reader(
                        [line],
                        delimiter=self.delimiter,
                        skipinitialspace=True,
                        strict=blanks,
                    )
                )
        return text.split(None if blanks else self.delimiter)

    def spelling(self, cell: str) -> str:
        """The cell as Python writes a number, if it is one."""
        if not cell.isascii():
            cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
        cell = cell.strip().lower()
        if cell.endswith((")", "-")) and (accounted := _ACCOUNTING.fullmatch(cell)):
            cell = "-" + (accounted[1] or accounted[2])
        if cell.endswith("%"):
            return self.spelling(cell.rstrip("% ")) + "e-2"
        if _GROUPED[self.decimal].fullmatch(cell):
            cell = re.sub(rf"[^\d+\-{self.decimal}]", "", cell)
        if "d" in cell:
            cell = re.sub(r"(?<=[\d.])d(?=[+-]\d+$)", "e", cell)  # Fortran's exponent
        if self.decimal == ",":
            return cell.translate({ord(","): ".", ord("."): ","})
        return cell

    def read(self, cell: str) -> tuple[CellType, float]:
        spelling = self.spelling(cell)
        if _NUMBER.fullmatch(spelling):
            top, _, bottom = spelling.partition("/")
            return CellType.NUMBER, float(top) / float(bottom or 1)
        if spelling in _NOT_AVAILABLE:
            return CellType.MISSING, np.nan
        return CellType.BLANK if spelling in _LEFT_BLANK else CellType.TEXT, np.nan


@dataclass(frozen=True, eq=False)
class Row:
    """One line. Its cells are split again when they are needed: millions would fill the memory."""

    line: int
    text: str
    dialect: Dialect
    values: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    columns: list[int] | None = None  # where its cells stand in the line, if some were moved

    def __len__(self) -> int:
        return len(self.kinds)

    def count(self, *kinds: CellType, start: int = 0) -> int:
        return sum(int(np.count_nonzero(self.kinds[start:] == int(kind))) for kind in kinds)

    def cells(self) -> list[str]:
        cells = self.dialect.split(self.text)
        return [cells[column] for column in self.columns or range(len(self))]

    def labels(self, stop: int | None = None) -> list[str]:
        return [unescape_formula(cell.strip()) for cell in self.cells()[:stop]]

    def picked(self, columns: list[int]) -> Row:
        kept = [column for column in columns if column < len(self)]
        return replace(self, values=self.values[kept], kinds=self.kinds[kept], columns=kept)


def content_lines(text: str, comments: bool = True) -> list[NumberedLine]:
    """The lines that hold something: no comments, rules, blank rows or Excel's `sep=` line."""
    return [
        (number, line if '"' in line or "#" not in line else re.sub(r"\s#\s.*", "", line))
        for number, line in _with_quoted_lines_joined(text.split("\n"))
        if not (comments and _COMMENT.match(line))
        and not _RULE.fullmatch(line)
        and not re.fullmatch(r'"?sep=.?"?\W*', line, re.IGNORECASE)
    ]


def delimiters(lines: Sequence[NumberedLine]) -> list[str]:
    """Those that could be meant, the likeliest first."""
    texts = [text[:SAMPLE_CHARACTERS].strip(" ") for _, text in _sample(lines)]
    present = [d for d in DELIMITERS if any(d in text for text in texts)]
    if "\t" in present and " " not in present:
        present.append(" ")

    def numbers(delimiter: str) -> int:
        dialects = Dialect(delimiter), Dialect(delimiter, ",")
        cells = [cell for text in texts for cell in dialects[0].split(text)]
        return sum(any(d.read(cell)[0] == CellType.NUMBER for d in dialects) for cell in cells)

    scores = {delimiter: numbers(delimiter) for delimiter in present}
    best = max(scores.values(), default=0)
    likely = [d for d in present if 3 * scores[d] >= best]
    return sorted(likely, key=lambda d: 2 * scores[d] <= best) or [" "]


def dialect_of(lines: Sequence[NumberedLine], delimiter: str) -> Dialect:
    """Tell the decimal mark from a cell that reads in one way only."""
    point, comma = Dialect(delimiter), Dialect(delimiter, ",")
    marked = [line for line in lines if "," in line[1] and (delimiter != "," or '"' in line[1])]
    if not marked:
        return point
    votes, ambiguous = {point: 0, comma: 0}, None
    for number, text in _sample(marked) + _sample(lines):
        for cell in point.split(text)[:SAMPLE_CHARACTERS]:
            readings = {d: d.read(cell) for d in votes}
            fits = [d for d, (kind, _) in readings.items() if kind == CellType.NUMBER]
            if len(fits) == 1:
                votes[fits[0]] += 1
            elif fits and "," in cell:
                ambiguous = ambiguous or (number, cell.strip())
    if ambiguous and not any(votes.values()):
        raise InputError(
            f"line {ambiguous[0]}: the comma in {ambiguous[1]!r} could mark decimals or thousands",
            suggestion="save the numbers with a decimal point and no thousands separator",
        )
    return comma if votes[comma] > votes[point] else point


def read_rows(lines: Sequence[NumberedLine], dialect: Dialect) -> list[Row]:
    """Without blank cells at the ends of rows, or blank columns, and with any labels first."""
    rows = [row for line in lines if len(row := _read_row(line, dialect))]
    numeric = list(filter(is_numeric, rows))
    width = max(map(len, numeric), default=0)
    filled, words = np.zeros(width, dtype=bool), np.zeros(width, dtype=int)
    for row in rows:
        if len(row) >= width or is_numeric(row):
            filled[: len(row)] |= row.kinds[:width] != CellType.BLANK.value
    for row in numeric:
        words[: len(row)] += row.kinds == CellType.TEXT.value
    order = np.flatnonzero(filled).tolist()
    if len(numeric) > 1 and len(named := np.flatnonzero(words == len(numeric)).tolist()) == 1:
        order.sort(key=lambda column: column not in named)
    if order == list(range(width)):
        return rows
    return [kept for row in rows if len(kept := row.picked([*order, *range(width, len(row))]))]


def is_numeric(row: Row) -> bool:
    """Whether this is a row of numbers, perhaps with a label or a faulty cell."""
    numbers = row.count(CellType.NUMBER, CellType.MISSING)
    return numbers > 0 and numbers >= row.count(CellType.TEXT, start=1)


def _read_row(line: NumberedLine, dialect: Dialect) -> Row:
    number, text = line
    cells = dialect.split(text)
    while cells and not cells[-1].strip():
        cells.pop()
    kinds, values = np.zeros(len(cells), np.uint8), np.empty(len(cells))
    careful = len(cells)
    # Python's float reads nearly every cell, but also takes the label 1_2 for twelve.
    if dialect.decimal == "." and "_" not in "".join(cells[1:]):
        try:
            values[1:] = np.fromiter(map(float, cells[1:]), float)
            kinds[1:][np.isnan(values[1:])] = CellType.MISSING
            careful = 1
        except ValueError:
            pass
    for place, cell in enumerate(cells[:careful]):
        kinds[place], values[place] = dialect.read(cell)
    return Row(number, text, dialect, values, kinds)


def _with_quoted_lines_joined(lines: list[str]) -> Iterator[NumberedLine]:
    place = 0
    while place < len(lines):
        end = place + 1
        if lines[place].count('"') % 2 and not _COMMENT.match(lines[place]):
            ahead = range(end, min(end + QUOTED_LINES, len(lines)))
            for last in ahead if re.search(r'(^|[,;\t ])"[^"]*$', lines[place]) else ():
                if lines[last].count('"') % 2:
                    end = last + 1
                    break
        yield place + 1, " ".join(lines[place:end])
        place = end


def _sample(lines: Sequence[NumberedLine]) -> list[NumberedLine]:
    return list(lines[:: -max(1, len(lines) // SAMPLE_LINES)])[::-1]
