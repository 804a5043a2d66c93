"""Finds the one table of numbers in a file of any format, for matrices and for points alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from kernproof.errors import InputError
from kernproof.files.arrays import read_matlab, read_numpy
from kernproof.files.atomic import PathLike
from kernproof.files.decoding import decode, read_unpacked, with_file_name
from kernproof.files.displays import as_table
from kernproof.files.formats import MATLAB, NUMPY, WORKBOOK, binary_format
from kernproof.files.table import MatrixFile
from kernproof.files.workbooks import sheets_as_text

TextReader = Callable[[str], MatrixFile]
MEMORY_PER_BYTE = 8  # of a text while it is read: its bytes, its lines, their cells and values


def read_numbers(path: PathLike, from_text: TextReader, *, square: bool) -> MatrixFile:
    data = read_unpacked(path)
    size = len(data)
    with with_file_name(path):
        format = binary_format(data)
        if format == NUMPY:
            return read_numpy(data, square)
        if format == MATLAB:
            return read_matlab(data, square)
        if format == WORKBOOK:
            return _only_sheet(sheets_as_text(data), from_text)
        if format is not None:
            raise InputError(
                f"this is {format}; kernproof does not read it",
                suggestion="save the numbers as CSV, npy, xlsx or mat",
            )
        try:
            text = decode(data, "it")
            del data
            if not text.strip():
                raise InputError("the file is empty")
            return from_text(text := as_table(text))
        except MemoryError as error:
            needed = f"about {MEMORY_PER_BYTE * size / 2**20:,.0f} MiB"
            raise MemoryError(str(error) or f"reading {path} needs {needed}") from error


def _only_sheet(sheets: dict[str, str], from_text: TextReader) -> MatrixFile:
    tables, faults = {}, {}
    for name, text in sheets.items():
        try:
            if text.strip():
                tables[name] = from_text(text)
        except InputError as fault:
            faults[name] = fault
    if not tables and not faults:
        raise InputError("the workbook is empty, or its formulas have no stored values")
    if not tables:
        name = max(faults, key=lambda name: sum(map(str.isdigit, sheets[name])))
        message = faults[name].message.replace("line", "row", 1)
        raise InputError(f"sheet {name!r}: {message}", suggestion=faults[name].suggestion)
    if len(tables) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, tables))} each hold a table that could be meant",
            suggestion="hide the other sheets, or save this one by itself",
        )
    [(name, table)] = tables.items()
    notes = (f"of the workbook's sheets, {name!r} was read",) if faults else ()
    return replace(table, notes=(*notes, *table.notes))
