"""Derives anew, by today's rules, the steps of a stored proof whose rule is now a mixture."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from kernproof.checker import UnprovedError
from kernproof.checker.proof import Step, read_step, write_step
from kernproof.claim.claim import Assumptions
from kernproof.errors import CertificateError

RETIRED = ("moments", "loewner", "poisson", "convex_of_sum")
_STATEMENT = ("states", "is", "on", "given", "generic")


def without_retired_rules(proof: Any, assumptions: Assumptions) -> Any:
    """Whatever is malformed stays so, for the checker to refuse."""
    if not isinstance(proof, list) or not any(map(_is_retired, proof)):
        return proof
    steps: list[Step] = []
    numbers = [0]  # in the new proof, by those in the old
    for number, record in enumerate(proof, 1):
        if _is_retired(record):
            start = len(steps)
            derived = _derived(record, number, assumptions)
            steps += [replace(s, premises=tuple(start + n for n in s.premises)) for s in derived]
        else:
            step = read_step(record, number, assumptions)
            steps.append(replace(step, premises=tuple(numbers[n] for n in step.premises)))
        numbers.append(len(steps))
    return list(map(write_step, steps))


def _is_retired(record: object) -> bool:
    return isinstance(record, dict) and record.get("rule") in RETIRED


def _derived(record: dict[str, Any], number: int, assumptions: Assumptions) -> list[Step]:
    from kernproof.symbolic.proof.prove import derive  # no other replay loads the search

    statement = {key: record[key] for key in _STATEMENT if key in record}
    step = read_step({"rule": "mixture", **statement}, number, assumptions)
    try:
        return derive(step.scope, step.kind, step.states).steps()
    except UnprovedError:
        reason = f"its rule {record['rule']} is retired, and no mixture gives what it states"
        raise CertificateError(f"step {number} does not hold: {reason}") from None
