"""Reads LIBSVM's form of a precomputed kernel."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from kernproof.errors import InputError
from kernproof.files.cells import NumberedLine
from kernproof.files.printed import SAMPLE_CELLS
from kernproof.files.table import MatrixFile, require_size, with_precision

_LIBSVM = re.compile(r"\s*(\S+\s+)?\d+:[-+.\deE]+(\s+\d+:\S+)*\s*")


def is_libsvm(lines: list[NumberedLine]) -> bool:
    return bool(lines and _LIBSVM.fullmatch(lines[0][1]) and _LIBSVM.fullmatch(lines[-1][1]))


def read_libsvm(lines: list[NumberedLine]) -> MatrixFile:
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
    table = MatrixFile(values, classes=classes, serials=[*map(int, serials)])
    if serials != sorted(serials):
        names = [str(int(serial)) for serial in serials]
        table = replace(table, rows=names, columns=sorted(names, key=int))
    return with_precision(table, numbers)
