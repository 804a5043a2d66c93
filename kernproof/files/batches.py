"""Reads a file of claims."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kernproof import notation
from kernproof.claim.claim import Claim
from kernproof.claim.reading import claim_fields
from kernproof.errors import InputError
from kernproof.files.atomic import PathLike
from kernproof.files.decoding import display_name, read_text
from kernproof.files.records import parse_record

MAX_BATCH_BYTES = 2**30  # some ten million claims; the file is held in memory
KEYS = ("formula", "domain", "assume", "conditional", "variogram", "strict")
_OTHER_NAMES = {"assumptions": "assume", "assumption": "assume", "assuming": "assume"}


@dataclass(frozen=True)
class Entry:
    """One line of a batch, not yet parsed: an error in it must not stop the other lines."""

    line: int
    text: str

    def record(self) -> Mapping[str, Any]:
        try:
            record = parse_record(self.text)
        except InputError as error:
            raise InputError(error.message.replace("it", "the line", 1)) from None
        if not isinstance(record, dict):
            raise InputError('a line is an object such as {"formula": "x*z", "domain": "R"}')
        return record


def read_entries(path: PathLike) -> list[Entry]:
    """JSON Lines. A file that is one JSON array of claims, or one claim, is read as well."""
    text = read_text(path, MAX_BATCH_BYTES)
    with suppress(InputError):
        whole = parse_record(text) if text.lstrip()[:1] == "[" or text.startswith("{\n") else None
        records = whole if isinstance(whole, list) else [whole]
        if records and all(isinstance(record, dict) for record in records):
            return [Entry(index, json.dumps(each)) for index, each in enumerate(records, 1)]
    lines = (line.strip("\ufeff\x1a").strip() for line in text.split("\n"))
    entries = [Entry(index, line) for index, line in enumerate(lines, 1) if line]
    if not entries:
        raise InputError(f"{display_name(path)} holds no claims")
    return entries


def read_claim(record: Mapping[str, Any], defaults: Mapping[str, Any]) -> Claim:
    """Other keys are ignored, unless one looks like ours: dropping it would change the claim."""
    missing = [key for key in KEYS if key not in record]
    for key in record:
        name = key.strip().lower()[:40]
        meant = difflib.get_close_matches(_OTHER_NAMES.get(name, name), missing, 1, cutoff=0.85)
        if meant and key not in KEYS:
            raise InputError(f"unknown key {key[:40]!r}", suggestion=f'did you mean "{meant[0]}"?')
    return notation.read_claim(*claim_fields({**defaults, **record}))
