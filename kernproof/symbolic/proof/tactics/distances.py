"""Powers of the distance on bounded sets."""

from __future__ import annotations

from fractions import Fraction

from kernproof.checker.rules import DIAMETER, DISTANCE, HALF_LINE, greatest_energy, mean_projection
from kernproof.claim.domains import REALS
from kernproof.claim.expr import ONE, ZERO, Expr, X, Z, at, call, number, walk
from kernproof.symbolic.forms import (
    BOTH,
    negated,
    powers,
    product,
    raised,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.profiles import Profile
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect, polynomial_degree, ratio
from kernproof.symbolic.proof.tactics.closure import plus_slack, scaled
from kernproof.symbolic.proof.tactics.domains import narrowed, widened


def constant_less_distance(goal: Goal) -> Derivation | None:
    """c - b*norm(x-z)^a, on a ball or on a box, which lies in one."""
    context, constant = goal.context, by_points(goal.term)[""]
    ball = _enclosing_ball(goal)
    if not (constant and ball and context.scope.domain.dimension):
        return None
    phi = product([total([X, negated(ball[0])]), 1 / ball[1]])
    exponents = (e for node in walk(goal.expr) if node.points == BOTH for _, e in powers(node))

    def with_exponent(a: Expr) -> Derivation | None:
        power = call("norm", phi - at(phi, Z)) ** a
        weight = ratio(context, constant - goal.term, context.term(power))
        if not weight:
            return None
        energy = greatest_energy(number(context.scope.domain.dimension or 1), a)
        found = goal.subgoal(tidy(context, energy) - power).by("riesz", phi=phi, a=a)
        slack = constant - weight * context.term(energy)
        return plus_slack(goal, [scaled(goal, written(weight), found)], slack)

    found = goal.first(dict.fromkeys(tidy(context, 2 * e) for e in exponents), with_exponent)
    return found or _cut_off_at_zero(goal)


def _cut_off_at_zero(goal: Goal) -> Derivation | None:
    """What is >= 0 on a bounded set is there its positive part, which may be valid everywhere."""
    if len(summands(goal.expr)) != 2 or not goal.context.holds(goal.expr >= 0):
        return None
    wide = widened(goal.with_less_fuel(2), REALS)
    return narrowed(goal, wide.subgoal(call("max", 0, goal.expr)).prove())


def powers_on_a_ball(goal: Goal) -> Derivation | None:
    """A polynomial in the distance, as the turning bands of one on a diameter."""
    context, ball = goal.context, _enclosing_ball(goal)
    dimension = context.scope.domain.dimension or 1
    g = Profile(context, DISTANCE**2)(goal.expr) if ball and dimension > 1 else None
    if not (g and ball):
        return None
    profile = context.on(HALF_LINE).term(at(g, (ball[1] * X) ** 2))
    if not polynomial_degree(profile):
        return None
    parts = collect(profile, lambda atom: atom.points)
    exponents = [number(monomial[0][1] if monomial else 0) for monomial in parts]
    weights = [
        written(c * context.term(1 / mean_projection(number(dimension), a)))
        for c, a in zip(parts.values(), exponents, strict=True)
    ]
    terms = zip(weights, exponents, strict=True)
    line = total(c if a == ZERO else product([c, raised(call("abs", X - Z), a)]) for c, a in terms)
    return goal.by(
        "projections",
        goal.with_less_fuel().subgoal(line, on=DIAMETER).prove(),
        phi=product([total([X, negated(ball[0])]), 1 / ball[1]]),
        weights=call("list", *weights),
        exponents=call("list", *exponents),
    )


def _enclosing_ball(goal: Goal) -> tuple[Expr, Expr] | None:
    """The entries of its centre, which are all alike, and its radius."""
    block, *others = goal.context.scope.domain.blocks
    low, high = block.line.low, block.line.high
    if others or low is None or high is None or low == high:
        return None
    if block.kind in ("ball", "sphere"):
        return number(0), ONE
    square = (high - low) ** 2 * Fraction(block.size or 1, 4)
    return number((low + high) / 2), tidy(goal.context, call("sqrt", number(square)))
