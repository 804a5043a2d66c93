"""Kernels that one rule gives outright."""

from __future__ import annotations

from collections.abc import Iterator

from kernproof.checker.algebra import gather_sums
from kernproof.checker.rules import CND, HALF_LINE, MAX_LAGS
from kernproof.claim.arrays import arrays_in
from kernproof.claim.expr import (
    INF,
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
from kernproof.symbolic.forms import BOTH, negated, powers, product, total, written
from kernproof.symbolic.proof.profiles import embedding
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    by_points,
    factors_by_points,
    rank_one,
    ratio,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import scaled

_RULE_OF_PAIR = {
    "dot": "inner_product",
    "@": "inner_product",
    "delta": "white_noise",
    "min": "minimum",
}


def map_of(left: Expr, right: Expr) -> Expr | None:
    """f, if the two are f(x) and f(z) in either order."""
    mirrored = len(left.points) == 1 and at(left, Z, X) == right
    return at(left, X, X) if mirrored else None


def basic_kernel(goal: Goal) -> Derivation | None:
    """dot, delta, min or an assumed kernel, of f(x) and f(z)."""
    expr = goal.expr
    if expr.op == "sum" and expr.args[0].op == "*":
        expr = call("dot", *expr.args[0].args)
    phi = map_of(*expr.args) if len(expr.args) == 2 else None
    if phi is not None and expr.op == "kernel":
        return goal.by("assumed", unknown=expr.with_args([X, Z]), phi=phi)
    if phi is not None and expr.op in _RULE_OF_PAIR:
        return goal.by(_RULE_OF_PAIR[expr.op], phi=phi)
    return None


def plane_wave(goal: Goal) -> Derivation | None:
    if goal.expr.op != "cos" or goal.expr.points != BOTH:
        return None
    angle = goal.context.term(goal.expr.args[0])
    if any(atom.op == "abs" for atom in angle.atoms):
        angle = goal.context.term(transform(written(angle), _without_abs))
    parts = by_points(angle)
    return None if parts["xz"] else goal.by("plane_wave", f=written(parts["x"]))


def _without_abs(node: Expr) -> Expr:
    return node.args[0] if node.op == "abs" and node.points == BOTH else node


def unknown_matrix(goal: Goal) -> Derivation | None:
    products = [node for node in walk(goal.expr) if any(arg.op == "psd" for arg in node.args)]
    if not products or goal.expr.op not in ("@", "dot", "sum"):
        return None
    matrix, vector = sorted(products[0].args, key=lambda arg: arg.op != "psd")
    if vector.points != BOTH:
        return goal.by("assumed", unknown=matrix, phi=at(vector, X, X))
    return None


def of_matrices(goal: Goal) -> Derivation | None:
    """A PSD matrix between f(x) and f(z), or at the row f(x) and the column f(z)."""
    if goal.expr.op not in ("@", "dot", "entry", "index", "trace") or not arrays_in(goal.expr):
        return None
    entries, rest = gather_sums(goal.term)
    parts = factors_by_points(entries)
    if rest or parts["xz"] or not parts["x"]:
        return None
    phi = written_product(parts["x"])
    inner = goal.subgoal(call("dot", phi, at(phi, Z)))
    c = ratio(goal.context, goal.term, inner.term)
    return scaled(goal, written(c), inner.by("inner_product", phi=phi)) if c else None


def indicator(goal: Goal) -> Derivation | None:
    """where(u == 0, a, b) with constants, for a difference or a conditionally negative u."""
    expr = goal.expr
    if expr.op != "where" or expr.args[0].op != "==" or any(arg.points for arg in expr.args[1:]):
        return None
    test, a, b = expr.args
    if (a, b) != (ONE, ZERO):
        rise = product([total([a, negated(b)]), call("where", test, 1, 0)])
        return goal.subgoal(total([b, rise])).attempt()
    u = expr.args[0].args[0] - expr.args[0].args[1]
    maps = [X, written(by_points(goal.context.term(u))["x"])]
    return goal.first(maps, lambda phi: goal.by("white_noise", phi=phi)) or goal.first(
        (u, negated(u)), lambda psi: goal.by("geometric", goal.subgoal(psi, CND).prove(), base=ZERO)
    )


def hidden_constant(goal: Goal) -> Derivation | None:
    """Cases that all have one value, as those of a divided difference of x do."""
    if all(atom.op != "where" for atom in goal.term.atoms):
        return None
    value = goal.context.term(at(goal.expr, X, X))
    return None if value.points else goal.by("constant", value=written(value))


def same_side(goal: Goal) -> Derivation | None:
    """where(f(x)*f(z) > 0, a, b), by the indicators of f > 0 and of f < 0."""
    if goal.expr.op != "where" or goal.expr.args[0].op not in ("<", "<=", ">", ">="):
        return None
    test, a, b = goal.expr.args
    split = rank_one(goal.context, goal.context.term(test.args[0] - test.args[1]))
    if split is None or not test.points:
        return None
    c, f = split
    if goal.context.holds(c > 0) != test.op.startswith(">"):
        a, b = b, a
    sides = (call("where", side, 1, 0) for side in (f > 0, f < 0))
    together = total(side * at(side, Z) for side in sides)
    return (
        goal.with_less_fuel()
        .subgoal(total([b, product([total([a, negated(b)]), together])]))
        .attempt()
    )


def noise_of_varying_size(goal: Goal) -> Derivation | None:
    """delta(x,z) times anything that is >= 0 on the diagonal."""
    term, noise = goal.term, goal.context.term(call("delta", X, Z))
    if len(noise.atoms) != 1 or any((noise.atoms[0], 1) not in m for m in term.parts):
        return None
    variance = written(goal.context.term(at(goal.expr, X, X)))

    def by_conjugation() -> Derivation:
        white = goal.subgoal(call("delta", X, Z)).prove()
        return goal.by("conjugate", white, f=call("sqrt", variance))

    ways = [lambda: goal.by("varying_noise", variance=variance), by_conjugation]
    return goal.first(ways, lambda way: way())


def binomial_by_factorials(goal: Goal) -> Derivation | None:
    if goal.expr.op != "binomial":
        return None
    a, b = goal.expr.args
    below = (1 / call("factorial", written(goal.context.term(each))) for each in (b, a - b))
    return goal.subgoal(product([call("factorial", a), *below])).attempt()


def zonal_polynomial(goal: Goal) -> Derivation | None:
    op, args = goal.expr.op, goal.expr.args
    if op not in ("legendre", "gegenbauer"):
        return None
    return goal.by("ultraspherical", degree=args[0], index=ONE / 2 if op == "legendre" else args[1])


def half_of(goal: Goal, additive: Expr) -> Expr:
    """f, from f(x) + f(z)."""
    return written(goal.context.term(at(additive, X, X) / 2))


def gcd_as_exponential(goal: Goal) -> Derivation | None:
    """gcd as exp(log(gcd)), since its logarithm is the kernel from which the others come."""
    nodes = list(walk(goal.expr))
    bare = [node for node in nodes if node.op == "gcd" and call("log", node) not in nodes]
    if not bare or goal.expr.op not in ("gcd", "+"):
        return None
    exponentials = {node: call("exp", call("log", node)) for node in bare}
    return goal.subgoal(substitute(goal.expr, exponentials)).attempt()


def moving_average(goal: Goal) -> Derivation | None:
    """A function of the lag, on the integers, that is 0 from some lag on."""
    domain = goal.context.scope.domain
    if (
        domain.dimension != 1
        or not domain.lines[0].integer
        or not goal.first_try("lags", goal.term)
    ):
        return None
    g, line = at(goal.expr, X, ZERO), goal.context.on(HALF_LINE)
    lags = [lag + 1 for lag in range(MAX_LAGS) if not line.term(at(g, lag)).is_zero]
    if not lags or lags[-1] == MAX_LAGS:
        return None
    return goal.by("herglotz", phi=X, g=g, lags=lags[-1])


def squared_distance(goal: Goal) -> Derivation | None:
    expr = goal.expr
    if expr.op in ("sum", "dot", "@", "+") or any(e == number(2) for _, e in powers(expr)):
        found = embedding(goal.context, expr) if expr.points == BOTH else None
        if found and (found[1].op != "list" or expr.op != "+"):
            c, phi = found
            square = written_distance(goal, phi)
            return scaled(goal, c, goal.subgoal(square).by("squared_distance", phi=phi))
    return None


def written_distance(goal: Goal, phi: Expr) -> Expr:
    gap = phi - at(phi, Z)
    return (call("norm", gap) if goal.context.shape(phi) else gap) ** 2


def arc_length(goal: Goal) -> Derivation | None:
    """min(u, L - u), for a distance u on the line."""
    if goal.expr.op != "min" or len(goal.expr.args) != 2:
        return None
    period = goal.context.term(total(goal.expr.args))
    gaps = [node.args[0] for node in walk(goal.expr) if node.op in ("abs", "norm")]
    if period.points or not gaps:
        return None
    phi = written(by_points(goal.context.term(gaps[0]))["x"])
    return goal.by("arc_length", phi=phi, period=written(period))


def planar_norm(goal: Goal) -> Derivation | None:
    return goal.first(_norms(goal.expr), lambda norm: _planar_norm(goal, *norm))


def _norms(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    if expr.op == "norm" and len(expr.args) == 2:
        yield expr.args[0], expr.args[1]
    if expr.op == "max" and all(arg.op == "abs" for arg in expr.args):
        entries = [arg.args[0] for arg in expr.args]
        yield (call("list", *entries) if entries[1:] else entries[0]), INF


def _planar_norm(goal: Goal, gap: Expr, p: Expr) -> Derivation | None:
    if goal.context.length(gap) != 2:
        return None
    if goal.context.scope.generic:
        return goal.by("planar_norm", phi=X, p=p)
    entries = [written(by_points(goal.context.term(e))["x"]) for e in goal.context.entries(gap)]
    return goal.by("planar_norm", phi=call("list", *entries), p=p)
