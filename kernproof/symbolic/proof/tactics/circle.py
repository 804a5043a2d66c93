"""Periodic kernels: of the fractional part of a difference, or of the distance around a circle."""

from __future__ import annotations

from kernproof.checker.algebra import NOUGHT, Term
from kernproof.checker.rules import CIRCLE, COSINE, REPRESENTATIONS
from kernproof.claim.expr import ONE, PI, Expr, X, at, call, parameter, substitute, transform, walk
from kernproof.symbolic.forms import BOTH, HOLE, product, total, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect
from kernproof.symbolic.proof.tactics.closure import plus_slack, scaled
from kernproof.symbolic.proof.tactics.mixtures import represented

DEGREES = (6, 4, 2)
ARCS = ("acos", "min", "abs")


def bernoulli_polynomials(goal: Goal) -> Derivation | None:
    """Korobov's kernels and periodic splines: sums of Bernoulli polynomials, and a constant."""
    floors = {atom for atom in goal.term.atoms if atom.op == "floor" and atom.points == BOTH}
    if len(floors) != 1:
        return None
    u = written(floors.pop().args[0])
    whole, context = call("floor", u), goal.context
    rest, found = goal.term, []
    for degree in DEGREES:
        row = f"bernoulli {degree}"
        basis = context.term(substitute(REPRESENTATIONS[row].sides[0], {parameter("u"): u}))
        (top,) = (context.term(whole) ** degree).parts
        weight = collect(rest, lambda atom: atom.points).get(top, NOUGHT).scaled(basis.parts[top])
        if weight:
            found.append(scaled(goal, written(weight), represented(goal, row, u)))
            rest -= weight * basis
    if rest.points or not found:
        return None
    return plus_slack(goal, found, rest)


def around_a_circle(goal: Goal) -> Derivation | None:
    """A function of acos(cos(x - z)), or of the lesser of the two arcs between the points."""
    nodes = (node for node in walk(goal.expr) if node.op in ARCS and node.points == BOTH)
    return goal.first(nodes, lambda node: _of_arc(goal, node))


def _of_arc(goal: Goal, arc: Expr) -> Derivation | None:
    context, g = goal.context, substitute(goal.expr, {arc: HOLE})
    if g.points or context.shape(arc):
        return None
    if arc.op == "acos":
        gaps, scale = [node.args[0] for node in arc.args if node.op == "cos"], ONE
    else:
        floors = [atom for atom in context.term(arc).nested_atoms if atom.op == "floor"]
        gaps = [2 * PI * written(atom.args[0]) for atom in floors]
        period = total(arc.args)
        if arc.op == "abs" and floors:  # mod(u, p) is u - p*floor(u/p)
            parts = collect(context.term(arc.args[0]), lambda atom: atom.op == "floor")
            period = call("abs", written(parts.get(((floors[0], 1),), Term({}))))
        scale = written(context.term(period / (2 * PI))) if floors else ONE
    if len(gaps) != 1 or scale.points:
        return None
    gap = transform(gaps[0], lambda node: node.args[0] if node.op == "abs" else node)
    g = substitute(g, {HOLE: product([scale, X])})
    premise = goal.with_less_fuel().subgoal(at(g, call("acos", COSINE)), on=CIRCLE).prove()
    phi = written(by_points(context.term(gap))["x"])
    return goal.by("wound", premise, g=g, phi=phi, angle=product([arc, 1 / scale]))
