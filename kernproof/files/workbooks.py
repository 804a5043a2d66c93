"""Gives the sheets of an Excel workbook as text, so that they are read as any other table."""

from __future__ import annotations

import csv
import warnings
from io import BytesIO, StringIO
from typing import Any

from kernproof.files.arrays import require_unzipped_size
from kernproof.files.formats import reporting_damage


def sheets_as_text(data: bytes) -> dict[str, str]:
    """The visible sheets by name, with tabs between cells. A formula gives its stored value."""
    from openpyxl import load_workbook

    require_unzipped_size(data)
    with reporting_damage("xlsx"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(BytesIO(data), read_only=True, data_only=True)
        return {s.title: _as_text(s) for s in book.worksheets if s.sheet_state == "visible"}


def _as_text(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs state a wrong size, and the rest would be cut off
    text = StringIO()
    rows = ([*map(_spelling, row)] for row in sheet.iter_rows(values_only=True))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _spelling(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
