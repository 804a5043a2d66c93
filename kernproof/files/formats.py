"""Tells a binary format by its first bytes, to read it or to say what it is."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from lzma import LZMAError
from tokenize import TokenError

from kernproof.errors import InputError

NUMPY, MATLAB, WORKBOOK = "a NumPy file", "a MATLAB file", "an Excel workbook"
PICKLE = "a pickle, which could run code"

_SIGNATURES = {
    rb"\x93NUMPY": NUMPY,
    rb"MATLAB 5\.0 MAT": MATLAB,
    rb"MATLAB 7\.3 MAT": "a MATLAB file of version 7.3, where save(..., '-v7') is needed",
    rb"\x80[\x02-\x05]": PICKLE,
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"PAR1\x15": "a Parquet file",
    rb"ARROW1\0|FEA1\0": "a Feather file",
    rb"(RD[XA]\d\n)?X\n\0\0\0": "an RDS or RData file of R",
    rb"\xd0\xcf\x11\xe0": "an xls workbook or another old or encrypted Office file",
    rb"<stata_dta>": "a Stata file",
    rb"\$FL[23]@": "an SPSS file",
    rb"SQLite format 3\0": "an SQLite database",
    rb'.{4}\0{4}\{"': "a safetensors file",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb".{257}ustar(\x0000|  \0)": "a tar archive",
}
# Many formats are zip archives, and differ in the names of their members.
_MEMBERS = {
    r"xl/workbook\.xml": WORKBOOK,
    r"xl/workbook\.bin": "an xlsb workbook",
    r"word/document\.xml": "a Word document",
    r"content\.xml": "an OpenDocument file",
    r".*/data\.pkl": "a PyTorch file, which holds a pickle that could run code",
}
# What the libraries were seen to raise on files with a few bytes changed.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, AttributeError),
    *(OSError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error, LZMAError),
)


def binary_format(data: bytes) -> str | None:
    """What the file is, in words, if it is of a binary format that we know of."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        names = [member.filename for member in zip_members(data)]
        if all(name.endswith(".npy") for name in names):
            return NUMPY
        found = (
            format for mark, format in _MEMBERS.items() for n in names if re.fullmatch(mark, n)
        )
        return next(found, "a zip archive")
    found = (format for mark, format in _SIGNATURES.items() if re.match(mark, data, re.DOTALL))
    return next(found, None)


def zip_members(data: bytes) -> list[zipfile.ZipInfo]:
    with reporting_damage("zip"), zipfile.ZipFile(BytesIO(data)) as archive:
        return archive.infolist()


@contextmanager
def reporting_damage(format: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"this {format} file is damaged: {error}") from error
