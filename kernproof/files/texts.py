"""Reads strings: the lines of a text, or the records of a FASTA file."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass

from kernproof.errors import InputError
from kernproof.files.atomic import PathLike
from kernproof.files.decoding import display_name, read_text

FORMATS = ("auto", "lines", "fasta")

_END_OF_FILE = "\x1a"  # which old Windows programs append
_LAYOUT = re.compile(r"[\s\d]+")  # sequences are often pasted in numbered blocks of ten
_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-?]")


@dataclass(frozen=True)
class Texts:
    strings: list[str]
    is_fasta: bool = False


def read_texts(path: PathLike, format: str = "auto") -> Texts:
    """An empty line is a string too, so that row i of a result is line i of the file."""
    if format not in FORMATS:
        raise InputError(f"there is no input format {format!r}: choose from {', '.join(FORMATS)}")
    name, lines = display_name(path), _lines(path)
    first = next((line for line in map(str.strip, lines) if line and not _is_comment(line)), "")
    if format == "fasta" or (format == "auto" and first.startswith(">")):
        return _fasta_records(lines, name)
    if format == "auto" and (start := _fasta_start(lines)):
        raise InputError(
            f"{name} looks like FASTA from line {start}, but has other text before that",
            suggestion="start those lines with ; or else pass --input-format lines",
        )
    return Texts(lines)


def read_classes(path: PathLike, count: int) -> list[str]:
    """A number on each line: the classes of a LIBSVM file."""
    classes = [line.strip() for line in _lines(path)]
    if len(classes) != count:
        raise InputError(f"{display_name(path)} has {len(classes)} labels for {count} strings")
    for number, label in enumerate(classes, 1):
        try:
            valid = label.isascii() and "_" not in label and math.isfinite(float(label))
        except ValueError:
            valid = False
        if not valid:
            place = f"{display_name(path)}, line {number}"
            raise InputError(f"{place}: a LIBSVM label is a number, not {label[:40]!r}")
    return classes


def _lines(path: PathLike) -> list[str]:
    """The lines in Unicode normal form C, without trailing blanks or empty lines at the end."""
    text = unicodedata.normalize("NFC", read_text(path)).removesuffix(_END_OF_FILE)
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    # Not `splitlines`, which also breaks at form feeds and other characters that lines may hold.
    # Joining files leaves their byte-order marks at the starts of lines.
    lines = [line.removeprefix("\ufeff").rstrip(" \t") for line in text.split("\n")]
    while lines and not lines[-1].strip():
        lines.pop()
    if not lines:
        raise InputError(f"{display_name(path)} is empty")
    return lines


def _is_comment(line: str) -> bool:
    return line.startswith((";", "#"))


def _fasta_start(lines: list[str]) -> int:
    """The number of the line from which all is FASTA, as it is under a title; else 0."""
    start = next((i for i, line in enumerate(lines) if line.startswith(">")), len(lines))
    body = [line.strip() for line in lines[start:] if line.strip() and not line.startswith(">")]
    return start + 1 if body and not any(map(_NOT_A_RESIDUE.search, body)) else 0


def _fasta_records(lines: list[str], name: str) -> Texts:
    """Residues come out in capitals: small letters mark repeats, and are the same residues."""
    pieces: list[list[str]] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(">"):
            pieces.append([])
        elif line and not _is_comment(line):
            residues = _LAYOUT.sub("", line)
            stray = _NOT_A_RESIDUE.search(residues)
            if stray or not pieces:
                cause = f"{stray[0]!r} is no residue" if stray else "a sequence needs a >header"
                raise InputError(
                    f"{name}, line {number}: {cause} in a FASTA file",
                    suggestion="to read each line as a string, pass --input-format lines",
                )
            pieces[-1].append(residues.upper())
    if not any(pieces):
        raise InputError(
            f"{name} has no sequences under its FASTA headers",
            suggestion="to read each line as a string, pass --input-format lines",
        )
    return Texts(["".join(record) for record in pieces], is_fasta=True)
