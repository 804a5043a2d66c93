"""How many false claims the witness search refutes, how fast, and on how few points."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator

from benchmarks.measure import Row, seconds
from kernproof.claim import Claim
from kernproof.claim.reading import claim_from_dict
from kernproof.symbolic.proof.prove import find_proof
from tests.corpus import read_claims
from tests.witness_search import find_witness

BY_HAND = 4  # points
VALID_SAMPLE = 12  # every so many valid claims: each takes a second or two


def rows() -> Iterator[Row]:
    for name, title in (
        ("claims", "false claims of the corpus"),
        ("false", "further false claims"),
    ):
        claims = read(name, valid=False)
        sizes, times = zip(*map(search, claims), strict=True)
        refuted = [size for size in sizes if size]
        small = sum(size <= BY_HAND for size in refuted)
        yield Row(
            f"witness search, {len(claims)} {title}",
            f"median {seconds(statistics.median(times))}, at most {seconds(max(times))}",
            "",
            f"{len(refuted)} refuted, {small} on at most {BY_HAND} points",
        )
    sizes, times = zip(*map(search, read("claims", valid=True)[::VALID_SAMPLE]), strict=True)
    yield Row(
        f"all stages of the witness search, {len(times)} valid claims",
        f"median {seconds(statistics.median(times))}, at most {seconds(max(times))}",
        "",
        f"{sum(map(bool, sizes))} refuted",
    )


def read(name: str, valid: bool) -> list[Claim]:
    return [claim_from_dict(row) for row in read_claims(name) if row["valid"] == valid]


def search(claim: Claim) -> tuple[int, float]:
    """The points of the witness, 0 if there is none, and the time that it took."""
    start = time.perf_counter()
    found = find_witness(claim, prove=lambda kernel: find_proof(kernel).steps)
    return len(found.witness.points) if found else 0, time.perf_counter() - start
