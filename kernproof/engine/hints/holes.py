"""Fills a removable hole with its limit. SymPy guesses the limit; the checker proves the kernel."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

from kernproof.checker import ExactWitness
from kernproof.checker.witness import float_value
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import COMPARISONS, X, Z, call, substitute, walk
from kernproof.claim.shapes import Shapes
from kernproof.engine.hints.trials import Trials
from kernproof.engine.outcome import Advice

MAX_GUESSES = 4  # a limit may take SymPy a second
MAX_NODES = 200  # in a formula whose every part is evaluated


def with_the_hole_filled(trials: Trials) -> Advice | None:
    if trials.refutation is None or trials.failure != "undefined":
        return None
    for gap, guess in islice(_fillings(trials.claim, trials.refutation.witness), MAX_GUESSES):
        claim = trials.variant(formula=guess)
        if claim and (proof := trials.prove(claim)):
            text = f"undefined at {_place(gap)}, and proved once its limit fills the hole: {guess}"
            return Advice("hole", text, claim, proof)
    return None


def _place(gap: Expr) -> str:
    while gap.op in ("norm", "abs", "sqrt", "^"):
        gap = gap.args[0]
    return "x = z" if gap in (X - Z, Z - X) else f"{gap} = 0"


def _fillings(claim: Claim, witness: ExactWitness) -> Iterator[tuple[Expr, Expr]]:
    """A part that is 0 at the witness, and the formula with its limit as that part goes to 0."""
    values = _values(claim, witness)
    broken = [node for node, value in values.items() if math.isnan(value)]
    zeros = {node for node, value in values.items() if value == 0}
    for gap in (node for node in reversed(values) if node in zeros):
        holes = (n for n in broken if gap in walk(n) and _divides_only_by(n, gap, zeros))
        hole = next(holes, None)  # the largest
        if hole is None:
            continue
        from kernproof.symbolic.limits import limit_at_zero, without_the_hole

        if (limit := limit_at_zero(hole, gap)) is not None:
            for filled in (
                without_the_hole(hole, gap),
                call("where", call("==", gap, 0), limit, hole),
            ):
                if filled is not None:
                    yield gap, substitute(claim.formula, {hole: filled})


def _values(claim: Claim, witness: ExactWitness) -> dict[Expr, float]:
    """Of each part that is one number, at the pair of points where the formula fails."""
    nodes, shapes = list(walk(claim.formula)), Shapes(claim.domain.dimension)
    if len(nodes) > MAX_NODES or claim.assumptions.unknowns:
        return {}
    x, z = witness.points[0], witness.points[-1]
    numbers = (n for n in nodes if n.points and n.op not in COMPARISONS and not shapes(n))
    values = {node: float_value(node, x, z, witness.parameters) for node in numbers}
    return {node: value for node, value in values.items() if value is not None}


def _divides_only_by(node: Expr, gap: Expr, zeros: set[Expr], below: bool = False) -> bool:
    """Whether every zero in a denominator comes from the gap."""
    if node == gap:
        return True
    if gap not in walk(node):
        return not (below and node in zeros)
    return all(
        _divides_only_by(arg, gap, zeros, below or (node.op == "/" and index == 1))
        for index, arg in enumerate(node.args)
    )
