"""Moves a goal to another domain: to one entry, behind a map, or to a wider set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from kernproof.checker.algebra import NOUGHT, Interval, Term, is_generic, negation
from kernproof.checker.rules import (
    CND,
    HALF_LINE,
    LESSER,
    OPEN_HALF_LINE,
    PSD,
    origin_point,
    without_origin,
)
from kernproof.claim.domains import REALS, Domain, Line
from kernproof.claim.expr import (
    ONE,
    ZERO,
    Expr,
    X,
    Z,
    at,
    call,
    number,
    substitute,
    transform,
    walk,
)
from kernproof.claim.functions import is_entrywise
from kernproof.symbolic.forms import (
    HOLE,
    behind_a_map,
    distributed,
    negated,
    product,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect, is_joint, ratio
from kernproof.symbolic.proof.tactics.closure import joined


def over_entries(goal: Goal) -> Derivation | None:
    op, args = goal.expr.op, goal.expr.args
    if op in ("dot", "@") and all(len(goal.context.shape(arg)) < 2 for arg in args):
        op, args = "sum", (product(args),)
    if op not in ("sum", "prod") or (op == "prod" and goal.kind != PSD):
        return None
    (body,) = args
    if not is_generic(goal.context.shape(body)):
        return goal.subgoal(
            (total if op == "sum" else product)(goal.context.entries(body))
        ).attempt()
    of_components = not any(map(goal.context.shape, _operands_with_points(body)))
    body = at_any_entry(goal, body)
    if op == "sum" and of_components:
        return goal.by("sum_of_components", goal.subgoal(body).prove())
    kernel, phi, line = body, X, goal.context.scope.domain.lines[0]
    if not all(is_entrywise(node) or not node.points for node in walk(body)):
        split = behind_a_map(body)
        if split is None:
            return None
        kernel, phi = split[0], transform(split[1], _whole_vector)
        line = range_of(goal, phi)
    rule = "sum_of_entries" if op == "sum" else "product_of_entries"
    return goal.by(rule, goal.subgoal(kernel, on=line).prove(), phi=phi)


def _operands_with_points(expr: Expr) -> list[Expr]:
    """Those in which the points enter an expression that acts entry by entry."""
    if expr.args and is_entrywise(expr):
        return [operand for arg in expr.args for operand in _operands_with_points(arg)]
    return [expr] if expr.points else []


def at_any_entry(goal: Goal, expr: Expr) -> Expr:
    """The expression with w[*] for each vector parameter w on which it acts entry by entry."""
    if (
        expr.op in ("array", "index", "entry")
        and not expr.points
        and len(goal.context.shape(expr)) == 1
    ):
        return call("any entry", expr)
    if not (expr.args and is_entrywise(expr)):
        return expr
    return expr.with_args(at_any_entry(goal, arg) for arg in expr.args)


def _whole_vector(node: Expr) -> Expr:
    return node.args[0] if node.op == "any entry" else node


def range_of(goal: Goal, expr: Expr) -> Line:
    """An interval with simple ends that holds its values."""
    bounds: Interval = goal.context.signs.range(goal.context.term(expr))
    low, high = (None if isinstance(end, float) else Fraction(end) for end in bounds[:2])
    if low is not None and low.denominator > 10**6:
        low = Fraction(0) if low > 0 else None
    if high is not None and (high.denominator > 10**6 or high == low):
        high = None
    return Line(low, high, low is None or bounds.low_open, high is None or bounds.high_open)


def behind_map(goal: Goal) -> Derivation | None:
    """k(f(x), f(z)) with a scalar f: proves k on the range of f, by the rules for the line."""
    split = behind_a_map(goal.expr)
    if split is None or goal.context.shape(split[1]):
        return None
    kernel, phi = split
    (block, *_) = goal.context.scope.domain.blocks
    if phi == X and not (block.line.integer or block.line.values):
        return None
    line = range_of(goal, phi)
    return goal.by("compose", goal.with_less_fuel().subgoal(kernel, on=line).prove(), phi=phi)


def shifted(goal: Goal) -> Derivation | None:
    """Removes the constant c of a denominator x + z + c, by shifting both points by c/2."""
    context = goal.context
    if context.scope.domain.dimension != 1:
        return None
    for atom in goal.term.atoms:
        parts = by_points(atom.args[0]) if atom.op == "group" and is_joint(atom) else None
        slope = parts and ratio(context, parts["x"] + parts["z"] + parts["xz"], context.term(X + Z))
        if parts and parts[""] and slope and goal.first_try("shifted", goal.term):
            step = written(context.term(written(parts[""]) / (2 * written(slope))))
            moved = goal.with_less_fuel().subgoal(
                at(goal.expr, X - step, Z - step), on=_above(goal, X + step)
            )
            plain = transform(moved.expr, partial(_plain_sum, moved))
            return goal.by("compose", moved.subgoal(plain).prove(), phi=X + step)
    return None


def _above(goal: Goal, expr: Expr) -> Line:
    return OPEN_HALF_LINE if goal.context.holds(expr > 0) else range_of(goal, expr)


def _plain_sum(goal: Goal, node: Expr) -> Expr:
    return tidy(goal.context, node) if node.op == "+" else node


def widened(goal: Goal, line: Line) -> Goal:
    """The goal on the box over `line`."""
    domain = goal.context.scope.domain
    box = Domain.box(line, domain.dimension)
    return goal if box == domain else goal.subgoal(goal.expr, on=box)


def narrowed(goal: Goal, found: Derivation) -> Derivation:
    """Restricts a derivation on a wider domain to the goal's own."""
    if found.step.scope == goal.context.scope:
        return found
    return goal.by("compose", found, phi=X)


def zero_at_the_end(goal: Goal) -> Derivation | None:
    """A kernel that is 0 at the left end of its interval, where its formula has a special case."""
    context, line = goal.context, goal.context.scope.domain.lines[0]
    if (
        context.scope.domain != Domain.box(line)
        or line.low is None
        or line.low_open
        or line.integer
    ):
        return None
    if all(atom.op != "where" for atom in goal.term.nested_atoms):
        return None
    end, inside = number(line.low), replace(line, low_open=True)
    context.require_equal(at(goal.expr, X, end), 0)
    core = goal.subgoal(
        written(context.on(inside).algebra.canonical(context.on(inside).term(goal.expr))), on=inside
    )
    phi = call(
        "where",
        X > end,
        X,
        number(line.low + 1 if line.high is None else (line.low + line.high) / 2),
    )
    moved = goal.subgoal(at(core.expr, phi, at(phi, Z))).by("compose", core.prove(), phi=phi)
    return goal.by("conjugate", moved, f=call("where", X > end, 1, 0))


def centred(goal: Goal) -> Derivation | None:
    """k(x,z) = psi(x,o) + psi(o,z) - psi(x,z) - psi(o,o) + c, where psi is -k."""
    if len(goal.term) < 2 or not goal.first_try("centred", goal.term):
        return None
    return goal.first(_origins(goal), lambda place: _centred(goal, *place))


def _origins(goal: Goal) -> Iterator[tuple[Goal, Expr]]:
    domain = goal.context.scope.domain
    lines = set(domain.lines)
    line = domain.lines[0] if len(lines) == 1 else REALS
    positive = all(each.low is not None and each.low >= 0 for each in lines)
    if [Fraction(0)] * domain.least_dimension in domain:
        yield goal, ZERO
    else:
        yield widened(goal, HALF_LINE if positive else REALS), ZERO
    for end in (line.low, line.high, Fraction(1)):
        if end and end in line and domain.is_box:
            yield goal, number(end)
    if line == REALS:
        yield from ((goal, node) for node in walk(goal.expr) if node.op == "param")
    kinks = (node.args[0] for node in walk(goal.expr) if node.op == "abs" and node.points == {"x"})
    for kink in kinks if domain.dimension == 1 else ():
        if not (centre := goal.context.term(X - kink)).points and centre:
            yield widened(goal, REALS), written(centre)


def _centred(goal: Goal, wide: Goal, origin: Expr) -> Derivation | None:
    kernel, o = goal.expr, origin_point(wide.context, origin)
    rest = wide.context.term(at(kernel, X, o) + at(kernel, o, Z) - at(kernel, o, o))
    if any(atom.op == "where" for atom in rest.atoms):  # its cases may cancel
        corner = at(kernel, o, o)
        rest = wide.context.term(corner) if wide.context.equal(at(kernel, X, o), corner) else rest
    if rest.points:
        return None
    psi = wide.subgoal(negated(kernel), CND)
    psi = psi.subgoal(_without_lone_summands(psi.expr))
    found = [wide.subgoal(total([kernel, written(-rest)])).by("centre", psi.prove(), origin=origin)]
    found += [wide.subgoal(written(rest)).prove()] if rest else []
    return narrowed(goal, joined(wide, "plus", found))


def _without_lone_summands(expr: Expr) -> Expr:
    """Centring does not see the summands that depend on one point alone."""
    return total(part for part in distributed(expr) if len(part.points) == 2)


def with_logarithms_filled_in(goal: Goal) -> Derivation | None:
    """Terms u log(u) as continuous at u = 0, where a kernel of entropies is centred."""
    context, line = goal.context, goal.context.scope.domain.lines[0]
    parts = collect(goal.term, lambda atom: atom.op == "log" and atom.points)
    rest = parts.pop((), NOUGHT)
    if context.shape(X) or line.low != 0 or not any(is_joint(a) for m in parts for a, _ in m):
        return None
    terms = [written(rest)]
    for monomial, c in parts.items():
        u = written(monomial[0][0].args[0])
        weight = ratio(context, Term({monomial: 1}) * c, context.term(u * call("log", u)))
        if weight is None:
            return None
        terms.append(
            product([written(weight), call("where", call("==", u, 0), 0, u * call("log", u))])
        )
    wide = widened(goal.with_less_fuel(), HALF_LINE).subgoal(total(terms))
    found = wide.restate_if_found(centred(wide)) if goal.kind == PSD else None
    return narrowed(goal, found or wide.prove())


def apart_from_the_origin(goal: Goal) -> Derivation | None:
    """A normalised kernel, with a special case where a point is 0."""
    if not any(node.op == "where" for node in walk(goal.expr)) or not goal.context.shape(X):
        return None
    away = goal.with_less_fuel().subgoal(goal.expr, on=without_origin(goal.context.scope.domain))

    def resolved(node: Expr) -> Expr:
        if node.op == "where" and not away.context.shape(node.args[0]):
            for test, branch in zip(
                (node.args[0], negation(node.args[0])), node.args[1:], strict=True
            ):
                if away.context.holds(test):
                    return branch
        return node

    plain = transform(goal.expr, resolved)
    if plain == goal.expr:
        return None
    return goal.by("with_origin", away.subgoal(plain).prove(), kernel=goal.expr)


def in_exponential_time(goal: Goal) -> Derivation | None:
    """On [0,inf), a polynomial in exp(-b*x), exp(-b*z) and their least, as a stable spline is."""
    context, greater = goal.context, call("max", X, Z)
    if context.scope.domain != Domain.box(HALF_LINE) or greater not in walk(goal.expr):
        return None
    exponents = (at(n.args[0], X, X) for n in walk(goal.expr) if n.op == "exp" and n.points)
    rates = filter(None, (ratio(context, -context.term(e), context.term(X)) for e in exponents))
    if not (rate := next(rates, None)):
        return None
    b = written(rate.primitive[1])
    times = {each: -call("log", u) / b for each, u in ((X, X), (Z, Z), (greater, HOLE))}
    positive = context.on(OPEN_HALF_LINE).given(HOLE > 0)
    kernel = substitute(written(positive.term(substitute(goal.expr, times))), {HOLE: LESSER})
    unit = goal.with_less_fuel().subgoal(kernel, on=Line(Fraction(0), Fraction(1), False, False))
    return goal.by("compose", unit.prove(), phi=call("exp", product([-ONE, b, X])))
