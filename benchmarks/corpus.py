"""How many claims of each set are decided at the default time limit, and how fast."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import kernproof as kp
from benchmarks.claims import decide, is_wrong, spread, timed
from benchmarks.measure import Row
from tests.corpus import read_claims

DEVELOPED_ON = {
    "public catalogues": ["literature"],
    "more catalogue entries": ["catalogues"],
    "arrays, outputs and the globe": ["shapes"],
    "strictness": ["strict"],
    "general": ["claims", "true", "false", "assorted"],
}


def rows() -> Iterator[Row]:
    kp.check("tanh(dot(x,z))")  # starts the worker
    held_out = read_claims("held_out")
    for kind in dict.fromkeys(record["kind"] for record in held_out):
        yield decided(f"held out: {kind}", [each for each in held_out if each["kind"] == kind])
    for title, names in DEVELOPED_ON.items():
        records = [record for name in names for record in read_claims(name)]
        yield decided(f"developed on: {title}", records)


def decided(title: str, records: list[dict[str, Any]]) -> Row:
    outcomes, times = zip(*(timed(partial(outcome, record)) for record in records), strict=True)
    for record, each in zip(records, outcomes, strict=True):
        if each != "right":
            print(f"{each}: {record['id']}", file=sys.stderr)
    median, _, high = spread(list(times))
    count = f"{outcomes.count('right'):,} of {len(records):,} decided"
    return Row(title, count, "", f"{outcomes.count('wrong')} wrong; {median}, {high}")


def outcome(record: dict[str, Any]) -> str:
    try:
        verdict = decide(record)
    except kp.InputError:
        return "refused"
    if verdict.status == "undecided":
        return "undecided"
    return "wrong" if is_wrong(record, verdict) else "right"
