"""Reads the Matrix Market format."""

from __future__ import annotations

import re
from io import BytesIO

from kernproof.errors import InputError
from kernproof.files.formats import reporting_damage
from kernproof.files.printed import SAMPLE_CELLS
from kernproof.files.table import MatrixFile, require_size, with_precision

_BANNER = re.compile(r"\A\s*+(%.*\s++)*?%* *matrixmarket(?=\s+(matrix|vector)\s)", re.IGNORECASE)
_REAL = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf(inity)?)"
_MARKET_VALUES = {
    "real": _REAL,
    "double": _REAL,
    "complex": rf"{_REAL}\s+{_REAL}",
    "integer": r"[+-]?\d+",
    "unsigned-integer": r"\d+",
    "pattern": "",
}


def is_matrix_market(text: str) -> bool:
    return bool(_BANNER.match(text))


def read_matrix_market(text: str) -> MatrixFile:
    from scipy.io import mminfo, mmread

    banner, _, rest = _BANNER.sub("", text, 1).replace("\xa0", " ").partition("\n")
    lines = [line for line in rest.lower().replace("d", "e").split("\n") if line.strip()]
    lines = [line.strip() for line in lines if not line.lstrip().startswith("%")]
    clean = "\n".join(["%%MatrixMarket" + banner.lower(), *lines, ""]).encode()
    with reporting_damage("Matrix Market"):
        rows, columns, count, layout, field, symmetry = mminfo(BytesIO(clean))
        require_size(rows, columns)
        if not rows or count > 2 * len(lines) + rows:
            raise InputError(f"it announces {count:,} entries, and has {len(lines) - 1:,}")
        # SciPy reads as much of a number as it can, and drops the rest in silence.
        form = re.compile(r"\d+\s+\d+\b\s*" * (layout == "coordinate") + _MARKET_VALUES[field])
        if stray := next((line for line in lines[1:] if not form.fullmatch(line)), None):
            raise InputError(f"{stray[:40]!r} is not an entry of a matrix of {field} numbers")
        matrix = mmread(BytesIO(clean))
    if layout == "coordinate" and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise InputError(f"it is marked {symmetry}, but has an entry twice or in both triangles")
    values = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    sample = lines[1 :: max(1, len(lines) // SAMPLE_CELLS)]
    first = 2 * (layout == "coordinate")
    numbers = [number for line in sample for number in line.split()[first:]]
    return with_precision(MatrixFile(values), numbers)
