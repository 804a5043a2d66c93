"""What the worker sends back: plain data, which the caller reads without loading flint or Z3."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from kernproof.checker.lines import ProofLine
    from kernproof.checker.proof import Proved
    from kernproof.checker.witness.check import Refuted
    from kernproof.checker.witness.format import ExactWitness
    from kernproof.claim import Claim


@dataclass(frozen=True)
class Proof:
    steps: list[dict[str, Any]]
    lines: tuple[ProofLine, ...]

    @staticmethod
    def of(proved: Proved) -> Proof:
        return Proof(list(proved.steps), proved.lines)


@dataclass(frozen=True)
class Refutation:
    witness: ExactWitness
    gram: tuple[tuple[str, ...], ...]
    value: str
    exact: bool
    cause: str
    valid_if: Advice | None = None  # where the formula is undefined at some parameters only

    @staticmethod
    def of(refuted: Refuted) -> Refutation:
        return Refutation(
            refuted.witness, refuted.gram, refuted.value, refuted.exact, refuted.cause
        )


@dataclass(frozen=True)
class Undecided:
    """Why there is no verdict, so far or at all."""

    reason: str
    tried: tuple[str, ...] = ()
    stuck: str = ""

    def to_dict(self) -> Mapping[str, Any]:
        evidence = {"reason": self.reason, "tried": list(self.tried)}
        return {**evidence, "stuck": self.stuck} if self.stuck else evidence


Outcome: TypeAlias = Proof | Refutation | Undecided
HintKind: TypeAlias = Literal[
    "parameters", "dimension", "domain", "hole", "near miss", "conditional"
]


@dataclass(frozen=True)
class Advice:
    """A neighbouring claim that is proved; for the dimension, also the first that is refuted."""

    kind: HintKind
    text: str
    claim: Claim
    proof: Proof
    limit: tuple[Claim, Refutation] | None = None
