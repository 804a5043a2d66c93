"""Kernels made from one process: its even and odd parts, its increments, and its posterior."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product as each_of

from kernproof.checker.algebra import Atom, Term
from kernproof.checker.rules import CND, origin_point
from kernproof.claim.domains import REALS, Line
from kernproof.claim.expr import ZERO, Expr, X, Z, at, call, number, walk
from kernproof.symbolic.forms import (
    BOTH,
    distributed,
    factors,
    negated,
    product,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, is_separable, ratio
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.domains import narrowed, widened

# The places at which the process is taken, and their weights.
Stencil = tuple[tuple[Expr, ...], tuple[int, ...]]

_REFLECTIONS: list[Stencil] = [((X, -X), (1, 1)), ((X, -X), (1, -1)), ((X, -X, 0 * X), (1, 1, -2))]
MAX_OBSERVATION_POINTS = 8


def combination(goal: Goal) -> Derivation | None:
    parts = distributed(goal.expr)
    joint = [part for part in parts if part.points == BOTH]
    stencils = list(dict.fromkeys(_stencils(goal)))
    if len(joint) < 2 or not stencils or not goal.first_try("combination", goal.term):
        return None
    bare = dict.fromkeys(product(f for f in factors(part) if f.points) for part in joint)
    options = each_of(list(bare)[:4], stencils)
    return goal.first(options, lambda option: _combined(goal, *option))


def _stencils(goal: Goal) -> Iterator[Stencil]:
    if goal.context.scope.domain.dimension == 2 and not goal.context.scope.generic:
        yield from (((X, call("list", X.entry(1), X.entry(0))), (1, sign)) for sign in (1, -1))
    for node in walk(goal.expr):
        if node in (X + Z, Z + X, -X, -Z):
            yield from _REFLECTIONS
        elif node.op == "+" and node.points and all(len(list(walk(a))) < 5 for a in node.args):
            shift = [arg for arg in node.args if not arg.points]
            if shift and len(shift) < len(node.args):
                step = written(by_points(goal.context.term(total(shift)))[""])
                yield from (((X + step, X), (1, sign)) for sign in (-1, 1))


def _combined(goal: Goal, kernel: Expr, stencil: Stencil) -> Derivation | None:
    wide, pairs = widened(goal.with_less_fuel(), REALS), list(zip(*stencil, strict=True))
    whole = total(v * w * at(kernel, p, at(q, Z)) for p, v in pairs for q, w in pairs)
    term = goal.context.term(whole)
    if _divisors(term) != _divisors(goal.term):  # a common denominator would be large, and in vain
        return None
    c = ratio(goal.context, goal.term, term)
    if not c:
        return None
    if goal.context.signs.shows(c, ">="):
        premise = wide.subgoal(kernel).attempt() or wide.subgoal(negated(kernel), CND).prove()
    else:
        premise, whole, c = wide.subgoal(kernel, CND).prove(), -whole, -c
    maps, weights = (call("list", *each) for each in stencil)
    tidied = written(wide.context.term(whole))
    found = wide.subgoal(tidied).by("combine", premise, maps=maps, weights=weights)
    return scaled(goal, written(c), narrowed(goal.subgoal(tidied), found))


def _divisors(term: Term) -> set[Atom]:
    return {a for m, _ in term for a, e in m if e < 0 and a.op == "group" and a.points == BOTH}


def conditioned(goal: Goal) -> Derivation | None:
    """k(x,z) - c k(x,o) k(o,z) with 0 <= c k(o,o) <= 1: the posterior after observing o."""
    parts = distributed(goal.expr)
    seen = [part for part in parts if part.points == BOTH and is_separable(goal.context.term(part))]
    if not 0 < len(seen) < len(parts) or not goal.first_try("conditioned", goal.term):
        return None
    kernel = total(part for part in parts if part not in seen)
    options = each_of(
        _on_wider_domains(goal),
        list(dict.fromkeys(_observation_points(goal)))[:MAX_OBSERVATION_POINTS],
    )
    return goal.first(options, lambda option: _conditioned(goal, kernel, total(seen), *option))


def _on_wider_domains(goal: Goal) -> Iterator[Goal]:
    """The goal on its own domain and on wider ones, which may hold the observed point."""
    yield goal
    line = goal.context.scope.domain.lines[0]
    closed = Line(line.low, line.high, line.low is None, line.high is None)
    for wider in dict.fromkeys([closed, REALS]):
        if (wide := widened(goal, wider)) is not goal:
            yield wide


def _observation_points(goal: Goal) -> Iterator[Expr]:
    """Guesses at o: constants next to x or z in the formula, and the domain's ends."""
    for node in walk(goal.expr):
        if len(node.points) == 1 and node.op in ("+", "min", "max", "kernel", "dot"):
            fixed = total(arg for arg in node.args if not arg.points)
            yield negated(fixed) if node.op == "+" and fixed.op == "neg" else fixed
    line = goal.context.scope.domain.lines[0]
    yield from (ZERO, *(number(end) for end in (line.high, line.low) if end is not None))


def _conditioned(
    goal: Goal, kernel: Expr, seen: Expr, wide: Goal, anchor: Expr
) -> Derivation | None:
    context, o = wide.context, origin_point(wide.context, anchor)
    section = tidy(context, at(kernel, X, o))
    square = section * at(section, Z)
    c = ratio(context, -context.term(seen), context.term(square))
    if not c:
        return None
    weight = written(c)
    unseen = context.term(weight * (1 - weight * at(kernel, o, o)))
    slack = written(context.algebra.canonical(unseen))
    context.require(slack >= 0)
    residual = wide.subgoal(kernel + seen - slack * square if slack != ZERO else kernel + seen)
    weights = call("list", 1, negated(product([weight, section])))
    stencil = {"maps": call("list", X, o), "weights": weights}
    found = [residual.by("combine", wide.subgoal(kernel).prove(), **stencil)]
    if slack != ZERO:
        found.append(scaled(wide, slack, wide.subgoal(square).by("rank_one", f=section)))
    return narrowed(goal, joined(wide, "plus", found))
