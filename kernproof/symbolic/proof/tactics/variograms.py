"""The forms in which variograms are printed: with a nugget, and with a sill from some range on."""

from __future__ import annotations

from kernproof.checker.algebra import against_zero
from kernproof.checker.rules import DISTANCE, HALF_LINE, PSD
from kernproof.claim.expr import ZERO, Expr, X, Z, at, call, transform, walk
from kernproof.samples import Sample, samples_of
from kernproof.symbolic.forms import factors, is_defined, negated, product, summands, total, written
from kernproof.symbolic.proof.profiles import Profile
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points
from kernproof.symbolic.proof.tactics import profile
from kernproof.symbolic.proof.tactics.closure import joined, scaled

FAR = 1e6  # a distance past the range, at any sample of the parameters

_SAME = call("delta", X, Z)


def with_nugget(goal: Goal) -> Derivation | None:
    """A formula with its own case for x = z is the other case, and a multiple of delta."""
    cases = [node for node in walk(goal.expr) if node.op == "where" and len(node.points) == 2]
    if not cases or not all(
        node.args[0].args[1] == ZERO or node.args[0].op in ("==", "!=") for node in cases[:1]
    ):
        return None
    rest = apart(goal, goal.expr)
    if rest == goal.expr or not rest.points:
        return None
    jump = goal.context.term(at(goal.expr, X, X) - at(rest, X, X))
    if jump.points:
        return None
    found = [goal.subgoal(rest).prove()]
    if jump:
        noise, size = (_SAME, jump) if goal.kind == PSD else (-_SAME, -jump)
        found.append(scaled(goal, written(size), goal.subgoal(noise).prove()))
    return joined(goal, "plus", found)


def apart(goal: Goal, expr: Expr) -> Expr:
    """The expression at two distinct points."""
    context = goal.context.given(DISTANCE > 0)

    def choose(node: Expr) -> Expr:
        if node.op == "delta" and set(node.args) == {X, Z}:
            return ZERO
        if node.op != "where":
            return node
        test, then, otherwise = node.args
        is_false = test.op in ("==", "<=") and context.holds(
            call("!=", *test.args) if test.op == "==" else test.args[0] > test.args[1]
        )
        return otherwise if is_false else then if context.holds(test) else node

    return transform(expr, choose)


def with_sill(goal: Goal) -> Derivation | None:
    """A variogram that is constant from its range on is that constant less a covariance."""
    kinks = [n for n in walk(goal.expr) if n.op in ("where", "min", "max") and len(n.points) == 2]
    parts = [p for p in summands(goal.expr) if p.points]
    if not kinks or any(n.op == "delta" for n in walk(goal.expr)):
        return None
    if (
        len(parts) == 1
        and parts[0].op == "*"
        and len([f for f in factors(parts[0]) if f.points]) == 1
    ):
        return None  # the factor comes off first
    g, line = Profile(goal.context, DISTANCE)(goal.expr), goal.context.on(HALF_LINE)
    if g is None or not (samples := samples_of(line.signs)):
        return None
    far = Sample(samples[0].seed, [FAR], [FAR])

    def beyond(node: Expr) -> Expr:
        if node.op == "where":
            gap, relation = against_zero(node.args[0])
            return node.args[1 if far.meets(line.term(gap), relation) else 2]
        if node.op in ("min", "max") and len(node.args) == 2:
            pick = min if node.op == "min" else max
            return pick(node.args, key=lambda arg: far.value(line.term(arg)))
        return node

    sill = line.term(transform(g, beyond))
    if sill.points:
        return None
    covariance = goal.subgoal(written(sill) - goal.expr, PSD)
    found = covariance.restate_if_found(profile.function_of_inner_kernel(covariance))
    if found is None:
        return None
    less = goal.subgoal(negated(covariance.expr)).by("negate", found)
    return joined(goal, "plus", [goal.subgoal(written(sill)).prove(), less])


def sill_inside_cases(goal: Goal) -> Derivation | None:
    """A constant less a covariance, both inside a formula with its own case for x = z."""
    *constants, cases = factors(goal.expr)
    if cases.op != "where" or any(each.points for each in constants):
        return None
    sill = by_points(goal.context.given(DISTANCE > 0).term(goal.expr))[""]
    if not sill or is_defined(goal.context, apart(goal, goal.expr)):
        return None
    test, *branches = cases.args
    below = (total([written(sill), negated(product([*constants, each]))]) for each in branches)
    covariance = goal.subgoal(call("where", test, *below), PSD).prove()
    less = goal.subgoal(-covariance.expr).by("negate", covariance)
    return joined(goal, "plus", [goal.subgoal(written(sill)).prove(), less])
