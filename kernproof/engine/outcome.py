"""What the worker sends back. The caller reads it without loading flint or Z3."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from kernproof.checker import ExactWitness, Proved, Refuted
from kernproof.claim import Claim
from kernproof.report.lines import ProofLine


@dataclass(frozen=True)
class Proof:
    """The checker's result, with its proof in words."""

    proved: Proved
    lines: tuple[ProofLine, ...]

    @staticmethod
    def of(proved: Proved) -> Proof:
        from kernproof.report.narration import narrate

        return Proof(proved, narrate(proved))


@dataclass(frozen=True)
class Refutation:
    """The checker's result, with its Gram matrix as it is shown."""

    refuted: Refuted
    gram: tuple[tuple[str, ...], ...]
    valid_if: Advice | None = None  # where the formula is undefined at some parameters only

    @staticmethod
    def of(refuted: Refuted) -> Refutation:
        from kernproof.report.witness_gram import shown_gram

        return Refutation(refuted, shown_gram(refuted))

    @property
    def witness(self) -> ExactWitness:
        return self.refuted.witness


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
