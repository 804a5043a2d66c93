"""Reads a square matrix from a file, whose format is told by its content."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kernproof.errors import InputError
from kernproof.files.arrays import read_grm
from kernproof.files.atomic import PathLike
from kernproof.files.cells import content_lines
from kernproof.files.containers import read_numbers
from kernproof.files.decoding import read_text, read_unpacked, with_file_name
from kernproof.files.libsvm import is_libsvm, read_libsvm
from kernproof.files.matrix_market import is_matrix_market, read_matrix_market
from kernproof.files.pairs import HEAD_LINES, read_pairs
from kernproof.files.table import UNSTATED, Layout, MatrixFile, read_table

# GCTA's files have no mark but their names.
_GCTA = re.compile(r"(?P<stem>.*\.grm)(?P<binary>\.bin)?(\.gz|\.bz2|\.xz)?", re.DOTALL)


def read_matrix(path: PathLike, layout: Layout = UNSTATED) -> MatrixFile:
    gcta = _GCTA.fullmatch(os.fspath(path))
    if gcta and gcta["binary"]:
        data = read_unpacked(path)
        with with_file_name(path):
            table = read_grm(data)
    else:
        from_text = partial(_from_text, layout=layout, counted=bool(gcta))
        table = read_numbers(path, from_text, square=True)
    return _with_individuals(table, gcta["stem"] + ".id") if gcta else table


def _from_text(text: str, layout: Layout, counted: bool) -> MatrixFile:
    if is_matrix_market(text):
        return read_matrix_market(text)
    lines = content_lines(text)
    if is_libsvm(lines):
        return read_libsvm(lines)
    if not lines or len(lines) > HEAD_LINES + 4:  # more than a matrix of four columns can have
        pairs = read_pairs(lines, counted) if lines else None
        del lines
        return pairs or read_table(text, layout)
    try:
        table = read_table(text, layout)
    except InputError:
        if pairs := read_pairs(lines, counted):
            return pairs
        raise
    with suppress(InputError):
        if len(table.values) == 3 and (pairs := read_pairs(lines)) and len(pairs.values) == 2:
            note = "this was read as a 3 x 3 matrix; its lines could also be `id id value`"
            return replace(table, notes=(*table.notes, note))
    return table


def _with_individuals(table: MatrixFile, path: str) -> MatrixFile:
    """Labels from a .grm.id file, which has a family and an individual on each line."""
    if not os.path.exists(path):
        return replace(table, notes=(*table.notes, f"there is no {path} to name the rows"))
    ids = [line.split() for _, line in content_lines(read_text(path))]
    if len(ids) != len(table.values):
        raise InputError(f"{path} names {len(ids):,} individuals, for {len(table.values):,} rows")
    names = [cells[-1] for cells in ids]
    if len(set(names)) < len(names):
        names = [*map(":".join, ids)]
    return replace(table, rows=names, columns=names)
