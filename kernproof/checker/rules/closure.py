"""Closure and finite rank."""

from __future__ import annotations

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    PSD,
    Conclusion,
    Cone,
    Judgement,
    at_both,
    premise_in_scope,
    require_constant,
    rule,
)
from kernproof.checker.matrices import read_square, require_semidefinite
from kernproof.claim.expr import ZERO, Expr, X, Z, add, at, call, multiply, number

MAX_GRAM_POINTS = 128  # the characteristic polynomial of a larger matrix takes seconds


@rule("a constant")
def constant(context: Context, *, kind: Cone, value: Expr) -> Conclusion:
    """A constant c >= 0 lies in every cone; any constant is conditionally negative."""
    _require_same_everywhere(context, value)
    if kind.multiplicative:
        context.require(value >= 0)
    return kind, value


@rule("sum of {all}")
def plus(context: Context, first: Judgement, *others: Judgement) -> Conclusion:
    """Each cone is closed under sums. Shawe-Taylor and Cristianini, Proposition 3.22."""
    return first.kind, add(premise_in_scope(context, each, first.kind) for each in (first, *others))


@rule("{0}, scaled by {factor} >= 0")
def scale(context: Context, premise: Judgement, *, factor: Expr) -> Conclusion:
    """Each cone is closed under factors a >= 0. Shawe-Taylor and Cristianini, Proposition 3.22."""
    _require_same_everywhere(context, factor)
    context.require(factor >= 0)
    return premise.kind, factor * premise_in_scope(context, premise)


def _require_same_everywhere(context: Context, value: Expr) -> None:
    """As a constant is, and also the dimension, where that is written sum(x^0)."""
    insist(
        not context.shape(value) and not context.term(value).points, f"{value} is not a constant"
    )


@rule("product of {all}")
def times(context: Context, first: Judgement, *others: Judgement) -> Conclusion:
    """Products of PSD kernels are PSD (Schur), and the same holds of series, completely monotone
    and radial functions. Berg, Christensen and Ressel, Theorem 3.1.12."""
    insist(first.kind.multiplicative, f"{first.kind} is not closed under products")
    return first.kind, multiply(
        premise_in_scope(context, each, first.kind) for each in (first, *others)
    )


@rule("{0} to the whole power {exponent}")
def power(context: Context, premise: Judgement, *, exponent: Expr) -> Conclusion:
    """A power with an integer exponent d >= 0 is a product."""
    insist(premise.kind.multiplicative, f"{premise.kind} is not closed under products")
    require_constant(context, exponent)
    context.require_integer(exponent)
    context.require(exponent >= 0)
    return premise.kind, premise_in_scope(context, premise) ** exponent


@rule("f(x) * f(z), with f(x) = {f}")
def rank_one(context: Context, *, f: Expr) -> Conclusion:
    """f(x) f(z) is PSD for any real f. Shawe-Taylor and Cristianini, Proposition 3.22."""
    return PSD, multiply(at_both(context, f))


@rule("f(x) * {0} * f(z), with f(x) = {f}")
def conjugate(context: Context, premise: Judgement, *, f: Expr) -> Conclusion:
    """If k is PSD, so is f(x) k(x,z) f(z): its product with a kernel of rank one."""
    left, right = at_both(context, f)
    return PSD, left * premise_in_scope(context, premise, PSD) * right


@rule("inner product{after}")
def inner_product(context: Context, *, phi: Expr) -> Conclusion:
    """dot(phi(x), phi(z)) is PSD for any map phi. Shawe-Taylor and Cristianini, Theorem 3.11."""
    return PSD, call("dot", *at_both(context, phi, vector=True))


@rule("the inner product of the features cos({f}) and sin({f})")
def plane_wave(context: Context, *, f: Expr) -> Conclusion:
    """cos(f(x) - f(z)) is PSD for any real f, by the addition formula."""
    left, right = at_both(context, f)
    return PSD, call("cos", left - right)


@rule("f(x)' B f(z), with f(x) = {features} and the PSD matrix B = {matrix}")
def quadratic_form(context: Context, *, features: Expr, matrix: Expr) -> Conclusion:
    """f(x)' B f(z) is PSD if the matrix B is. Shawe-Taylor and Cristianini, Proposition 3.22."""
    left, right = map(context.entries, at_both(context, features, vector=True))
    entries = read_square(context, matrix)
    insist(features.op == "list" and len(entries) == len(left), "the matrix does not fit")
    require_semidefinite(context, entries)
    return PSD, add(
        entry * left[i] * right[j]
        for i, row in enumerate(matrix.args)
        for j, entry in enumerate(row.args)
        if entry != ZERO
    )


@rule("its Gram matrix on the whole domain is PSD")
def gram_matrix(context: Context, *, kernel: Expr) -> Conclusion:
    """On a finite domain, k is PSD if its one whole Gram matrix is."""
    points = context.scope.domain.finite_points(MAX_GRAM_POINTS)
    insist(points, "the domain is not a small finite set")
    places = [call("list", *map(number, point)) for point in points or ()]
    gram = [[context.term(at(kernel, x, z)) for z in places] for x in places]
    require_semidefinite(context, gram)
    return PSD, kernel


@rule("the identity matrix, up to repeated points{after}")
def white_noise(context: Context, *, phi: Expr) -> Conclusion:
    """delta(phi(x), phi(z)) is PSD: w'Kw is the sum of the squared total weight at each value."""
    return PSD, call("delta", *at_both(context, phi, vector=True))


@rule("a diagonal matrix with the entries {variance} >= 0, up to repeated points")
def varying_noise(context: Context, *, variance: Expr) -> Conclusion:
    """v(x) delta(x, z) is PSD for v >= 0: it is white noise between the factors sqrt(v)."""
    left, _ = at_both(context, variance)
    context.require(left >= 0)
    return PSD, left * call("delta", X, Z)


@rule("assumed{after}")
def assumed(context: Context, *, unknown: Expr, phi: Expr) -> Conclusion:
    """k(phi(x), phi(z)) is PSD where kernel(k) is assumed, and phi(x)' B phi(z) where psd(B) is."""
    left, right = at_both(context, phi, vector=True)
    insist((unknown.data, unknown.op) in context.scope.assumptions.unknowns, "this is not assumed")
    insist(unknown.op in ("kernel", "psd"), f"{unknown} is neither a kernel nor a matrix")
    return PSD, left @ unknown @ right if unknown.op == "psd" else unknown.with_args([left, right])
