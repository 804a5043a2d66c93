"""Kernels with several outputs."""

from __future__ import annotations

from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.intervals import ANY
from kernproof.checker.algebra.square_matrices import rows_of
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    BLOCK,
    PSD,
    Conclusion,
    Judgement,
    at_both,
    premise_in_scope,
    premise_on_any_domain,
    rule,
)
from kernproof.checker.matrices import require_semidefinite
from kernproof.claim.expr import Expr, X, Z, at, call, multiply


@rule("a constant PSD matrix")
def constant_matrix(context: Context, *, matrix: Expr) -> Conclusion:
    """A PSD matrix is a kernel with several outputs. Its product with a scalar kernel is the
    intrinsic model of coregionalisation. Álvarez, Rosasco and Lawrence (2012), section 4.2."""
    insist(not matrix.points, f"{matrix} is not a constant")
    context.require_defined(matrix)
    if len(context.shape(matrix)) < 2 or context.normal.arrays.definiteness(matrix) == ANY:
        rows = rows_of(context, matrix)
        require_semidefinite(context, [list(map(context.term, row)) for row in rows])
    return BLOCK, matrix


@rule("F(x) F(z)', with F(x) = {f}")
def outer_product(context: Context, *, f: Expr) -> Conclusion:
    """outer(f(x), f(z)) is PSD for any map f: each quadratic form is a square."""
    return BLOCK, call("outer", *at_both(context, f, vector=True))


@rule("product of {all}, entry by entry")
def entrywise(context: Context, *factors: Judgement) -> Conclusion:
    """Schur's theorem, for the scalar kernels on pairs of a point and an output."""
    return BLOCK, multiply(premise_in_scope(context, each, PSD, BLOCK) for each in factors)


@rule("F(x) {0} F(z)', with F(x) = {f}")
def congruence(context: Context, premise: Judgement, *, f: Expr) -> Conclusion:
    """If K is PSD, so is F(x) K(x,z) F(z)' for any matrix F: the outputs are mixed linearly. A
    vector F gives one output. Álvarez, Rosasco and Lawrence (2012), section 4.2."""
    kernel = premise_in_scope(context, premise, BLOCK)
    insist("z" not in f.points, f"{f} is not a function of x alone")
    if len(context.shape(f)) < 2:
        return PSD, f @ kernel @ at(f, Z)
    return BLOCK, f @ kernel @ call("transpose", at(f, Z))


@rule("{0}, with the outputs taken at {maps}")
def delays(context: Context, premise: Judgement, *, maps: Expr) -> Conclusion:
    """If K is PSD and each p_i maps into its domain, the matrix of the K_ij(p_i(x), p_j(z)) is
    PSD: each of its Gram matrices is part of one of K. Li and Zhang (2011)."""
    kernel = premise_on_any_domain(context, premise, BLOCK)
    rows = rows_of(context.within(premise.scope), kernel)
    insist(maps.op == "list" and len(maps.args) == len(rows), "each output needs one map")
    places = [at_both(context, each, vector=True) for each in maps.args]
    for place, _ in places:
        insist(context.shape(place) == context.shape(X), f"{place} is not a point")
        context.require_within(place, premise.scope.domain)
    moved = (
        call("list", *(at(entry, p, q) for entry, (_, q) in zip(row, places, strict=True)))
        for row, (p, _) in zip(rows, places, strict=True)
    )
    return BLOCK, call("list", *moved)
