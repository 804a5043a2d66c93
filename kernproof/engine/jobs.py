"""Entry points that run in the worker. They import the searches there, never in the caller."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kernproof.claim import Claim
from kernproof.engine.outcome import Advice, Outcome, Proof, Refutation


def decide(claim: Claim, seed: int) -> Iterator[Outcome]:
    from kernproof.engine import schedule

    outcome = None
    for outcome in schedule.decide(claim, seed):
        yield outcome
    if isinstance(outcome, Refutation) and outcome.witness.kind == "undefined" and claim.parameters:
        from kernproof.engine import hints

        if advice := hints.where_defined(claim, outcome, seed):
            yield replace(outcome, valid_if=advice)


def prove(claim: Claim) -> Proof | None:
    from kernproof.engine import schedule

    return schedule.prove(claim)


def advise(claim: Claim, outcome: Outcome, seed: int) -> Iterator[Advice]:
    from kernproof.engine import hints

    return hints.advise(claim, outcome, seed)


def replay(claim: Claim, status: str, body: Any) -> Outcome:
    from kernproof.engine import replaying

    return replaying.replay(claim, status, body)
