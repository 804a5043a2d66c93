"""Reads a certificate, and keeps only what the checker will look at."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernproof.claim import Claim
from kernproof.claim.reading import claim_from_dict
from kernproof.errors import BrokenCertificateError, CertificateError, InputError
from kernproof.files.atomic import STANDARD_STREAM, PathLike
from kernproof.files.decoding import decode, display_name, read_text
from kernproof.files.records import MAX_BYTES, copy_record, parse_record
from kernproof.files.retired_rules import with_present_rules

FORMAT = 1
MAX_PATH = 4096  # characters; longer text names no file
BODY_KEYS = {"proved": "proof", "refuted": "witness", "undecided": "evidence"}


class UnreplayableError(CertificateError):
    """A verdict that was reached by running code."""


@dataclass(frozen=True)
class Certificate:
    status: str
    claim: Claim
    body: Any  # the proof or the witness, not yet checked


def read_certificate(path: PathLike) -> Certificate:
    return _parse(display_name(path), read_text(path, MAX_BYTES))


def as_certificate(source: object) -> Certificate:
    """From a dict, from JSON text, or from the path of a file."""
    try:
        if isinstance(source, bytes):
            return _parse("this", decode(source, "the certificate"))
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file_name(source)):
            return read_certificate(source)
    except InputError as error:
        raise BrokenCertificateError(*error.args) from None
    return _parse("this", source)


def _is_file_name(text: str) -> bool:
    is_json = text.lstrip("\ufeff \t\r\n")[:1] in ("{", "[", "")
    return not is_json and text.isprintable() and len(text) <= MAX_PATH and text != STANDARD_STREAM


def _parse(name: str, source: object) -> Certificate:
    try:
        return _interpret(parse_record(source) if isinstance(source, str) else copy_record(source))
    except InputError as error:
        message = f"{name} cannot be read as a certificate: {error.message}"
        raise BrokenCertificateError(message, *error.args[1:]) from None


def _interpret(record: Any) -> Certificate:
    if not isinstance(record, Mapping) or "format" not in record:
        raise InputError('it has no "format"', suggestion="kernproof check --json writes one")
    if type(record["format"]) is not int or record["format"] != FORMAT:
        raise InputError(f"its format is {record['format']!r:.20}, and this version reads {FORMAT}")
    status, basis = record.get("status"), record.get("basis", "checked")
    if not isinstance(status, str) or status not in BODY_KEYS:
        raise InputError('its "status" is not proved, refuted or undecided')
    if basis == "observed":
        raise UnreplayableError(
            "this verdict was observed by running code, which cannot be replayed"
        )
    if basis != "checked":
        raise InputError('its "basis" is not checked or observed')
    claim = claim_from_dict(record.get("claim"))
    if status != "undecided" and record.get(BODY_KEYS[status]) is None:
        raise InputError(f'it says {status}, and has no "{BODY_KEYS[status]}"')
    body = record.get(BODY_KEYS[status])
    if status == "proved":
        body = with_present_rules(body, claim.assumptions.symbols)
    return Certificate(status, claim, body)
