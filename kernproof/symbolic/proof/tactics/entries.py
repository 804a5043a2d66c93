"""Moves a kernel of a few discrete entries to the domain of those entries."""

from __future__ import annotations

from kernproof.claim.domains import Block, Domain
from kernproof.claim.expr import ZERO, Expr, X, call, substitute, walk
from kernproof.symbolic.proof.search import Derivation, Goal


def on_discrete_entries(goal: Goal) -> Derivation | None:
    """A factor of a product that reads only labels or counts, such as the task of a point."""
    domain = goal.context.scope.domain
    parts = [n for n in walk(goal.expr) if n.op in ("slice", "index") and n.args[0].op == "point"]
    if not domain.dimension or substitute(goal.expr, dict.fromkeys(parts, ZERO)).points:
        return None
    every, lines = range(domain.dimension), domain.lines
    read = {n: every[slice(*n.data)] if n.op == "slice" else [every[n.data]] for n in parts}
    used = sorted({index for indices in read.values() for index in indices})
    if len(used) == len(every) or not all(lines[i].values or lines[i].integer for i in used):
        return None

    def renumbered(node: Expr) -> Expr:
        point, start, count = node.args[0], used.index(read[node][0]), len(read[node])
        if count == len(used):
            return point
        return point.entry(start) if count == 1 else Expr("slice", (point,), (start, start + count))

    kernel = substitute(goal.expr, {node: renumbered(node) for node in parts})
    alone = Domain(tuple(Block("box", 1, lines[index]) for index in used))
    phi = call("list", *map(X.entry, used)) if used[1:] else X.entry(used[0])
    return goal.by("compose", goal.subgoal(kernel, on=alone).prove(), phi=phi)
