"""Puts an unknown map in place of a long warp of the points inside a distance.

A proof for every map holds for the warp, wherever that is defined, and is far quicker to find.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr, X, Z, add, at, call, substitute, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.reading import parse_claim
from kernproof.claim.shapes import Shapes
from kernproof.numeric import evaluate

LONG = 12  # distinct nodes of a warp; a shorter one reads better as it is
FEW_ENTRIES = 3  # up to here the map keeps its length, which a compact support needs
NAME = "warp"


@dataclass(frozen=True)
class Warp:
    gap: Expr  # as in the formula: the warp of x less that of z
    of_x: Expr
    unknown: Expr

    @property
    def definedness(self) -> Expr:
        return call("==", *[call("sum", self.of_x)] * 2)

    def replaced_in(self, expr: Expr) -> Expr:
        pairs = product((X, Z), repeat=2)
        gaps = {at(self.gap, a, b): at(self.unknown, a) - at(self.unknown, b) for a, b in pairs}
        return substitute(expr, gaps)

    def definitions(self) -> dict[str, Any]:
        """For each unknown, its values at points in rows."""
        if self.unknown.op == "map":
            return {NAME: partial(evaluate.at_points, self.of_x)}
        entries = enumerate(self.unknown.args)
        return {each.data: partial(evaluate.at_points, self.of_x.entry(k)) for k, each in entries}

    def generalised(self, claim: Claim) -> Claim:
        unknowns = (node for node in walk(self.unknown) if node.op in ("function", "map"))
        assume = [*claim.assumptions.texts, *(f"{node.op}({node.data})" for node in unknowns)]
        text = f"k(x, z) = {self.replaced_in(claim.formula)}"
        return parse_claim(text, str(claim.domain), assume, claim.conditional)


def warp_in(claim: Claim) -> Warp | None:
    if any(name.startswith(NAME) for name in (*claim.parameters, *claim.assumptions.symbols)):
        return None
    for gap in (node.args[0] for node in walk(claim.formula) if node.op == "norm"):
        nodes = [*walk(of_x)] if (of_x := _of_x(gap)) else []
        if of_x and len(nodes) >= LONG and any(n.op in (*FUNCTIONS, "^") for n in nodes):
            width, *_ = Shapes(claim.domain.dimension)(of_x) or (1,)
            is_short = isinstance(width, int) and width <= FEW_ENTRIES
            entries = [
                Expr("function", (X,), f"{NAME}_{k}") for k in range(int(width) if is_short else 0)
            ]
            return Warp(gap, of_x, call("list", *entries) if entries else Expr("map", (X,), NAME))
    return None


def _of_x(gap: Expr) -> Expr | None:
    """g, if the gap is g(x) - g(z), perhaps with constant factors taken out."""
    if gap.op == "+":
        first, last = add(gap.args[:-1]), gap.args[-1]
        return first if first.points == {"x"} and last == -at(first, Z) else None
    varying = [each for each in gap.args if each.points]
    is_linear = gap.op in ("*", "@") or (gap.op == "/" and not gap.args[1].points)
    inner = _of_x(varying[0]) if is_linear and len(varying) == 1 else None
    return inner and gap.with_args(inner if each.points else each for each in gap.args)
