"""Goals of conditional positivity from order 2 on."""

from __future__ import annotations

from kernproof.checker.algebra import Term
from kernproof.checker.rules import (
    CND,
    DISTANCE,
    MONOTONE,
    OPEN_HALF_LINE,
    PSD,
    least_degree,
    signed_derivative,
    thin_plate_spline,
)
from kernproof.claim.expr import Expr, X, at, call, substitute, walk
from kernproof.symbolic.forms import negated, written
from kernproof.symbolic.proof.profiles import Profile
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import collect
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.variograms import apart


def polynomial(goal: Goal) -> Derivation | None:
    return goal.by("annihilated", kernel=goal.expr)


def of_lower_order(goal: Goal) -> Derivation | None:
    options = (goal.subgoal(goal.expr, PSD), goal.subgoal(negated(goal.expr), CND))
    found = goal.first(options, Goal.attempt_doubtful)
    return found and goal.by("higher_order", found)


def _of_squared_distance(goal: Goal, expr: Expr) -> Expr | None:
    if g := Profile(goal.context, DISTANCE**2)(expr):
        return g
    g = Profile(goal.context, DISTANCE)(expr)
    return g and at(g, call("sqrt", X))


def radial_function(goal: Goal) -> Derivation | None:
    g = _of_squared_distance(goal, goal.expr)
    if g is None:
        return None
    slope = signed_derivative(goal.context.on(OPEN_HALF_LINE), g, goal.kind.order)
    return goal.by("micchelli", goal.subgoal(slope, MONOTONE, OPEN_HALF_LINE).prove(), g=g)


def with_logarithm(goal: Goal) -> Derivation | None:
    """Thin-plate splines, however their value at r = 0 is written, and the rest."""
    if not any(node.op == "log" and len(node.points) == 2 for node in walk(goal.expr)):
        return None
    g = _of_squared_distance(goal, apart(goal, goal.expr))
    if g is None:
        return None
    line, found = goal.context.on(OPEN_HALF_LINE), []
    parts, rest = collect(line.term(g), lambda atom: atom.points), line.term(g)
    for k in range(1, goal.kind.order):
        basis = line.term(X**k * call("log", X))
        if weight := parts.get(next(iter(basis))[0]):
            spline = goal.subgoal(thin_plate_spline(k)).by("thin_plate", k=k)
            found.append(scaled(goal, written(weight.scaled(2 if k % 2 else -2)), spline))
            rest -= weight * basis
    if found and rest:
        found.append(goal.subgoal(substitute(written(rest), {X: DISTANCE**2})).prove())
    return joined(goal, "plus", found) if found else None


def without_polynomial(goal: Goal) -> Derivation | None:
    """Sets aside the terms that the weights annihilate."""
    term = goal.context.algebra.canonical(goal.term)
    idle = Term.total((m, c) for m, c in term if least_degree(m) < goal.kind.order)
    if not idle or idle == term:
        return None
    rest = goal.subgoal(written(term - idle)).prove()
    return joined(goal, "plus", [rest, goal.subgoal(written(idle)).prove()])
