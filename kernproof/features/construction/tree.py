"""A proof as a tree, whose steps are constructions of features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernproof.checker.proof import Step, read_step
from kernproof.claim import Claim, Expr
from kernproof.errors import InputError


class NoConstructionError(InputError):
    """A step of the proof shows that features exist, and does not say which."""


@dataclass(frozen=True, eq=False)
class Node:
    number: int
    step: Step
    premises: tuple[Node, ...]

    @property
    def rule(self) -> str:
        return self.step.rule

    @property
    def states(self) -> Expr:
        return self.step.states

    def __getitem__(self, name: str) -> Expr:
        datum = self.step.data[name]
        assert isinstance(datum, Expr)
        return datum

    @property
    def is_exponential(self) -> bool:
        return self.rule == "known" and self.step.data["name"] == "exp"

    def refusal(self) -> NoConstructionError:
        return NoConstructionError(
            f"step {self.number} of its proof, {self.states} by the rule `{self.rule}`, "
            "gives no explicit map"
        )


def tree_of(claim: Claim, proof: Sequence[Mapping[str, Any]]) -> Node:
    nodes: list[Node] = []
    for number, record in enumerate(proof, 1):
        step = read_step(record, number, claim.assumptions)
        nodes.append(Node(number, step, tuple(nodes[each - 1] for each in step.premises)))
    return nodes[-1]
