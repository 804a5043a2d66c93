"""Kernels with several outputs: products with constant matrices, shifts, and spectra."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from kernproof.checker.algebra import NOUGHT, Term, rows_of
from kernproof.checker.rules import BLOCK, HALF_LINE, PSD
from kernproof.claim.expr import (
    ZERO,
    Expr,
    X,
    Z,
    at,
    call,
    number,
    parameter,
    parameters,
    substitute,
    transform,
    walk,
)
from kernproof.symbolic.forms import (
    BOTH,
    distributed,
    factors,
    product,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, ratio
from kernproof.symbolic.proof.tactics import spectra
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.leaves import map_of


def matrix_of(rows: list[list[Expr]]) -> Expr:
    return call("list", *(call("list", *row) for row in rows))


def basic_matrix(goal: Goal) -> Derivation | None:
    expr = goal.expr
    if not expr.points:
        return goal.by("constant_matrix", matrix=expr)
    if expr.op == "outer" and (f := map_of(*expr.args)):
        return goal.by("outer_product", f=f)
    return mixed_outputs(goal)


def mixed_outputs(goal: Goal) -> Derivation | None:
    """F(x) @ K @ F(z).T, and with a vector F, a scalar kernel."""
    if goal.expr.op != "@" or goal.expr.args[0].op != "@":
        return None
    f, inner = goal.expr.args[0].args
    if len(goal.context.shape(inner)) < 2 or inner.op == "psd" or inner.points != BOTH:
        return None
    return goal.by("congruence", goal.subgoal(inner, BLOCK).prove(), f=at(f, X, X))


def sum_of_matrices(goal: Goal) -> Derivation | None:
    parts = summands(goal.expr)
    if len(parts) < 2 or not all(map(goal.context.shape, parts)):
        return None
    found = [goal.subgoal(part).attempt_doubtful() for part in parts]
    return goal.by("plus", *filter(None, found)) if all(found) else None


def product_with_matrices(goal: Goal) -> Derivation | None:
    parts = factors(goal.expr)
    matrices = [part for part in parts if goal.context.shape(part)]
    if len(parts) < 2:
        return None
    found = [goal.subgoal(matrix).attempt_doubtful() for matrix in matrices]
    if scalars := [part for part in parts if part not in matrices]:
        found.append(goal.subgoal(product(scalars), PSD).attempt() if all(found) else None)
    return goal.by("entrywise", *filter(None, found)) if all(found) else None


def coregionalisation(goal: Goal) -> Derivation | None:
    """A sum of constant matrices, each times one scalar kernel, that is written entry by entry."""
    context, rows = goal.context, rows_of(goal.context, goal.expr)
    groups: dict[Expr, list[list[Term]]] = {}
    for i, j, part in _summands_of_entries(goal, rows):
        kernel = product(each for each in factors(part) if each.points)
        weights = (
            (k, ratio(context, context.term(part), context.term(k))) for k in (*groups, kernel)
        )
        kernel, weight = next((k, c) for k, c in weights if c is not None)
        groups.setdefault(kernel, [[NOUGHT] * len(rows) for _ in rows])[i][j] += weight
    found = []
    for kernel, weights_of_kernel in groups.items():
        matrix = matrix_of([list(map(written, row)) for row in weights_of_kernel])
        constant = goal.subgoal(matrix).by("constant_matrix", matrix=matrix)
        scalar = goal.subgoal(kernel, PSD).prove()
        found.append(goal.subgoal(matrix * kernel).by("entrywise", constant, scalar))
    return joined(goal, "plus", found) if found else None


def _summands_of_entries(goal: Goal, rows: list[list[Expr]]) -> Iterator[tuple[int, int, Expr]]:
    for i, row in enumerate(rows):
        for j, entry in enumerate(row):
            yield from ((i, j, part) for part in distributed(entry) if goal.context.term(part))


def scaled_outputs(goal: Goal) -> Derivation | None:
    """f_i(x) K_ij f_j(z), where the diagonal shows each f_i."""
    rows = rows_of(goal.context, goal.expr)
    diagonal = (row[i] for i, row in enumerate(rows))
    scales = [product(p for p in factors(entry) if p.points == {"x"}) for entry in diagonal]
    if not any(scale.points for scale in scales) or not goal.first_try("scaled outputs", goal.expr):
        return None
    inner = [
        [product(part for part in factors(entry) if len(part.points) != 1) for entry in row]
        for row in rows
    ]
    f = call("list", *scales)
    outer = goal.subgoal(call("outer", f, at(f, Z))).by("outer_product", f=f)
    return goal.by("entrywise", outer, goal.subgoal(matrix_of(inner)).prove())


def delayed(goal: Goal) -> Derivation | None:
    """On the line, outputs that are shifted against each other, as k(x - z + s) shows."""
    context, rows = goal.context, rows_of(goal.context, goal.expr)
    if context.shape(X) or not goal.first_try("delayed", goal.expr):
        return None
    shifts = [_shift(goal, entry) for entry in rows[0]]
    if all(shift == ZERO for shift in shifts):
        return None

    def plain(node: Expr) -> Expr:
        is_gap = node.op == "+" and node.points == BOTH and len(context.term(node)) == 2
        return tidy(context, node) if is_gap else node

    undone = [
        [transform(at(entry, X + a, Z + b), plain) for entry, b in zip(row, shifts, strict=True)]
        for row, a in zip(rows, shifts, strict=True)
    ]
    premise = goal.with_less_fuel().subgoal(matrix_of(undone)).prove()
    return goal.by("delays", premise, maps=call("list", *(total([X, -s]) for s in shifts)))


def _shift(goal: Goal, entry: Expr) -> Expr:
    """s, from the innermost x - z + s."""
    for node in sorted(walk(entry), key=lambda each: len(str(each))):
        if node.op == "+" and node.points == BOTH:
            term = goal.context.term(node)
            constant = by_points(term)[""]
            slope = ratio(goal.context, term - constant, goal.context.term(X - Z))
            if slope and constant:
                return written(goal.context.term(written(constant) / written(slope)))
    return ZERO


def by_spectra(goal: Goal) -> Derivation | None:
    context, line = goal.context, goal.context.on(HALF_LINE)
    rest = [ZERO] * ((context.scope.domain.dimension or 1) - 1)
    ends = call("list", X, *rest), call("list", 0, *rest)
    entries = [entry for row in rows_of(context, goal.expr) for entry in row]
    sums = [spectra.members_of(line, line.term(at(entry, *ends))) for entry in entries]
    if any(each is None for each in sums):
        return None
    members = list(dict.fromkeys(member for each in sums for member in each or ()))
    weights = call("list", *(spectra.weights(each or {}, members) for each in sums))
    return goal.by("cramer", **spectra.table(members), weights=weights)


def between_its_ends(goal: Goal) -> Derivation | None:
    """A matrix that is affine in a bounded parameter is a mean of its values at the two bounds."""
    context = goal.context
    for a in map(parameter, parameters(goal.expr)):
        low, high = context.signs.range(context.term(a))[:2]
        if isinstance(low, float) or isinstance(high, float) or low == high:
            continue
        shares = (high - a) / (high - low), (a - low) / (high - low)
        ends = [substitute(goal.expr, {a: number(end)}) for end in (low, high)]
        mean = context.entries(shares[0] * ends[0] + shares[1] * ends[1])
        if all(map(context.equal, mean, context.entries(goal.expr))):
            found = (goal.subgoal(end).prove() for end in ends)
            return goal.by("plus", *map(partial(scaled, goal), shares, found))
    return None
