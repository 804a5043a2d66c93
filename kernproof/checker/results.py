"""What the checker has accepted. Each result holds its claim, and only a check can make one.

This module loads neither flint nor Z3, so the worker can send a result to its caller as it is.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any

from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import Claim

SEAL = object()  # no other package may import it


@dataclass(frozen=True)
class Checked:
    seal: InitVar[object]
    claim: Claim

    def __post_init__(self, seal: object) -> None:
        if seal is not SEAL:
            raise TypeError(f"only the checker makes a {type(self).__name__}")


@dataclass(frozen=True)
class Proved(Checked):
    """A claim, and a proof of it that was replayed."""

    steps: list[dict[str, Any]]
    strictness: Mapping[int, str] = field(default_factory=dict)  # of a strict claim, by step

    def body(self) -> list[dict[str, Any]]:
        """The proof, as a certificate holds it."""
        return copy.deepcopy(self.steps)


@dataclass(frozen=True)
class Refuted(Checked):
    """A claim, and a witness that was seen to break it at a precision of `bits`."""

    witness: ExactWitness
    bits: int
    value: str = ""  # w'Kw
    exact: bool = False  # whether `value` is not rounded
    cause: str = ""  # what is undefined, or why the witness is one
    lowered: Claim | None = None  # what was evaluated, where the claim needs lowering

    def body(self) -> dict[str, Any]:
        """The witness, as a certificate holds it."""
        return copy.deepcopy(self.witness.to_dict())
