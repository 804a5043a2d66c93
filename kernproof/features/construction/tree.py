"""A proof as a tree, whose steps are constructions of features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernproof.checker.algebra import Context, slope
from kernproof.checker.proof import Step, read_step
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import ZERO, X, Z, at, number
from kernproof.errors import InputError
from kernproof.samples import SAMPLING
from kernproof.symbolic.forms import tidy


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
        assert isinstance(datum, Expr | int)
        return datum if isinstance(datum, Expr) else number(datum)

    @property
    def is_exponential(self) -> bool:
        return self.rule == "known" and self.step.data["name"] == "exp"

    @property
    def start(self) -> Expr:
        """Of a step that integrates its premise: where the integrals begin."""
        (line,) = self.step.scope.domain.lines
        return self["origin"] if self.rule == "integrated" else number(line.low or 0)

    @property
    def kink(self) -> Expr:
        """Of such a step: how far its slope jumps across the diagonal, at x."""
        if self.rule == "integrated":
            return ZERO
        context = Context(self.step.scope, SAMPLING)
        by_x, by_z = (slope(context.given(X <= Z), self["piece"], each) for each in (X, Z))
        return tidy(context, at(by_x - by_z, X, X))

    def refusal(self) -> NoConstructionError:
        return NoConstructionError(
            f"step {self.number} of its proof, {self.states} by the rule `{self.rule}`, "
            "gives no explicit map"
        )


def tree_of(claim: Claim, proof: Sequence[Mapping[str, Any]]) -> Node:
    nodes: list[Node] = []
    for place, record in enumerate(proof, 1):
        step = read_step(record, place, claim.assumptions)
        nodes.append(Node(place, step, tuple(nodes[each - 1] for each in step.premises)))
    return nodes[-1]
