"""Reads a file, or standard input, as bytes or as text."""

from __future__ import annotations

import bz2
import gzip
import lzma
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from typing import BinaryIO

from kernproof.errors import InputError
from kernproof.files.atomic import STANDARD_STREAM, PathLike
from kernproof.files.formats import binary_format, reporting_damage

MAX_FILE_BYTES = 4 * 2**30  # a file is held in memory whole, and text takes several times its size
CHUNK_BYTES = 2**24  # a read sets this much aside before it knows what is there

# In order of trust. Latin-1 differs from Windows-1252 in five bytes, which only it can read.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[BytesIO], BufferedIOBase]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bz2": (rb"BZh\d(1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == STANDARD_STREAM else os.fspath(path)


def read_bytes(path: PathLike, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if os.fspath(path) == STANDARD_STREAM:
            if sys.stdin is None:
                raise InputError("cannot read standard input: it is closed")
            return read_stream(sys.stdin.buffer, display_name(path), limit)
        if (size := os.path.getsize(path)) > limit:
            raise InputError(f"{path} has {size:,} bytes, and the limit is {limit:,}")
        with open(path, "rb") as stream:
            try:
                return stream.read() if size else read_stream(stream, display_name(path), limit)
            except MemoryError as error:
                needed = f"reading {path} needs more than {size / 2**20:,.0f} MiB"
                raise MemoryError(needed if size else "") from error
    except OSError as error:
        raise InputError(f"cannot read {display_name(path)}: {error.strerror or error}") from error


def read_stream(stream: BinaryIO | BufferedIOBase, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """For a pipe or a packed file, whose size shows only as it is read."""
    parts, size = [], 0
    while part := stream.read(min(CHUNK_BYTES, limit + 1 - size)):
        parts.append(part)
        if (size := size + len(part)) > limit:
            raise InputError(f"{name} has more than the limit of {limit:,} bytes")
    return b"".join(parts)


def read_unpacked(path: PathLike, limit: int = MAX_FILE_BYTES) -> bytes:
    data = read_bytes(path, limit)
    for format, (mark, unpack) in _COMPRESSIONS.items():
        if re.match(mark, data):
            with with_file_name(path), reporting_damage(format), unpack(BytesIO(data)) as stream:
                return read_stream(stream, "unpacked, it", limit)
    return data


@contextmanager
def with_file_name(path: PathLike) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        message = f"{display_name(path)}: {error.message}"
        raise InputError(message, suggestion=error.suggestion) from error


def decode(data: bytes, name: str) -> str:
    """Text with plain newlines, in the first of the ENCODINGS that fits."""
    from charset_normalizer import from_bytes  # slow to load, and most commands read no file

    if format := binary_format(data):
        raise InputError(f"{name} is {format}, and not text")
    # The library's own ranking is made for prose: it takes "x*z\n" for UTF-16, and "‖x−z‖²"
    # in UTF-8 for Windows-1252.
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    for match in sorted(matches, key=lambda match: ENCODINGS.index(match.encoding)):
        text = str(match)
        # Nearly any bytes are valid UTF-16, so without a mark it must start with a Latin character.
        if "\0" not in text and (match.encoding not in ENCODINGS[-2:] or text[0] <= "ÿ"):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{name} is not text: it is binary, of a format that kernproof does not know")


def read_text(path: PathLike, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_unpacked(path, limit), display_name(path))
