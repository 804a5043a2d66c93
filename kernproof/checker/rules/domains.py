"""Changes of domain: maps, entries, dimensions and cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.normal import negation
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    BLOCK,
    CND,
    PSD,
    Conclusion,
    Cone,
    Judgement,
    at_both,
    premise_in_scope,
    premise_on_any_domain,
    rule,
)
from kernproof.claim.arrays import POINT
from kernproof.claim.domains import Domain
from kernproof.claim.expr import Expr, X, Z, add, at, call, walk
from kernproof.claim.functions import is_entrywise
from kernproof.claim.shapes import Shape

MAX_DISTINCT = 6  # the formula for m kernels has m! terms


@rule("{0}, after the map x -> {phi}")
def compose(context: Context, premise: Judgement, *, phi: Expr) -> Conclusion:
    """If phi maps into the domain of k, then k(phi(x), phi(z)) is PSD, or conditionally
    negative, when k is. Shawe-Taylor and Cristianini, Proposition 3.22."""
    kernel = premise_on_any_domain(context, premise, PSD, CND, BLOCK)
    left, right = at_both(context, phi, vector=True)
    context.require_within(left, premise.scope.domain)
    if premise.scope.domain.dimension is None and context.scope.assumptions.fix_the_length:
        same = context.scope.domain.dimension is None and context.shape(left) == (POINT,)
        insist(same, f"{left} is not as long as the vector parameters")
    return premise.kind, at(kernel, left, right)


@rule("{0} at the points {maps}, combined with the weights {weights}")
def combine(context: Context, premise: Judgement, *, maps: Expr, weights: Expr) -> Conclusion:
    """If k is PSD and each p_i maps its domain into itself, the sum of
    w_i(x) w_j(z) k(p_i(x), p_j(z)) is PSD: each of its quadratic forms is one of k. If the
    weights sum to 0, it is enough that -k is conditionally negative."""
    kernel = premise_in_scope(context, premise, PSD, CND)
    insist(maps.op == weights.op == "list" and len(maps.args) == len(weights.args), "bad lists")
    places = [at_both(context, each, vector=True) for each in maps.args]
    for place, _ in places:
        insist(context.shape(place) == context.shape(X), f"{place} is not a point")
        context.require_within(place, context.scope.domain)
    pairs = list(zip(places, (at_both(context, each) for each in weights.args), strict=True))
    if premise.kind == CND:
        context.require_equal(add(weights.args), 0)
        kernel = -kernel
    return PSD, add(v[0] * w[1] * at(kernel, p[0], q[1]) for p, v in pairs for q, w in pairs)


@rule("{0}, summed over the entries{after}")
def sum_of_entries(context: Context, premise: Judgement, *, phi: Expr) -> Conclusion:
    """If k is PSD, or conditionally negative, on the line, so is Sum_i k(phi(x)_i, phi(z)_i)."""
    return premise.kind, call("sum", _on_entries(context, premise, phi, [PSD, CND]))


@rule("{0}, multiplied over the entries{after}")
def product_of_entries(context: Context, premise: Judgement, *, phi: Expr) -> Conclusion:
    """If k is PSD on the line, so is Prod_i k(phi(x)_i, phi(z)_i)."""
    return PSD, call("prod", _on_entries(context, premise, phi, [PSD]))


@rule("{0}, summed over the components")
def sum_of_components(context: Context, premise: Judgement) -> Conclusion:
    """If k is PSD, or conditionally negative, at any one entry w[*] of some vector parameters, so
    is its sum over all their entries."""
    kernel = premise_in_scope(context, premise, PSD, CND)
    vectors = [node.args[0] for node in walk(kernel) if node.op == "any entry"]
    insist(vectors, f"{kernel} has no components")
    return premise.kind, call("sum", _for_all_entries(context, kernel, context.shape(vectors[0])))


@rule("the products of {all} at distinct entries, summed{after}")
def distinct_entries(context: Context, *premises: Judgement, phi: Expr) -> Conclusion:
    """If k_1, ..., k_m are PSD on the line, so is the sum, over all m-tuples of distinct entries,
    of the products of k_j at the j-th of them: the ANOVA kernels, written by Newton's identities.
    Shawe-Taylor and Cristianini, chapter 9."""
    insist(1 <= len(premises) <= MAX_DISTINCT, f"this takes 1 to {MAX_DISTINCT} kernels")
    insist(all(premise.expr.points for premise in premises), "a constant has no entries")
    return PSD, over_distinct([_on_entries(context, each, phi, [PSD]) for each in premises])


def over_distinct(kernels: Sequence[Expr]) -> Expr:
    """The first kernel at any entry, less the terms in which it shares its entry with another."""
    first, *rest = kernels
    if not rest:
        return call("sum", first)
    shared = ([*rest[:j], first * rest[j], *rest[j + 1 :]] for j in range(len(rest)))
    return call("sum", first) * over_distinct(rest) - add(map(over_distinct, shared))


def _on_entries(context: Context, premise: Judgement, phi: Expr, kinds: Sequence[Cone]) -> Expr:
    kernel, domain = premise_on_any_domain(context, premise, *kinds), premise.scope.domain
    insist(domain.dimension == 1 and domain.is_box, "this needs a line")
    left, right = at_both(context, phi, vector=True)
    in_points = (node for node in walk(kernel) if node.points)
    insist(all(map(is_entrywise, in_points)), f"{kernel} does not act entry by entry")
    kernel = _for_all_entries(context, kernel, context.shape(left))
    context.require_within(left, domain.with_dimension(None))
    return at(kernel, left, right)


def _for_all_entries(context: Context, kernel: Expr, shape: Shape) -> Expr:
    """The kernel of one entry, with each vector w in place of its entry w[*]."""
    if not _has_any_entry(kernel):
        return kernel
    insist(not any(map(_has_any_entry, context.scope.given)), "this case speaks of one entry only")
    if kernel.op == "any entry":
        (vector,) = kernel.args
        is_fixed = not (vector.points or _has_any_entry(vector))
        insist(is_fixed and context.shape(vector) == shape, f"{vector} does not fit")
        return vector
    insist(is_entrywise(kernel), f"{kernel} does not act entry by entry")
    return kernel.with_args(_for_all_entries(context, arg, shape) for arg in kernel.args)


def _has_any_entry(expr: Expr) -> bool:
    return any(node.op == "any entry" for node in walk(expr))


@rule("{0}, and the origin is orthogonal to every other point")
def with_origin(context: Context, premise: Judgement, *, kernel: Expr) -> Conclusion:
    """If k is PSD away from the origin, k(0,0) >= 0, and k is 0 between the origin and any other
    point, then k is PSD: its Gram matrices are block diagonal."""
    away, domain = premise_on_any_domain(context, premise, PSD), context.scope.domain
    insist(premise.scope.domain == without_origin(domain), "the premise is about another domain")
    x, z = (call("sum", point**2) > 0 for point in (X, Z))
    context.given(x, z).require_equal(kernel, away)
    context.given(x).require_equal(at(kernel, X, 0 * Z), 0)
    context.given(z).require_equal(at(kernel, 0 * X, Z), 0)
    context.require(at(kernel, 0 * X, 0 * Z) >= 0)
    return PSD, kernel


def without_origin(domain: Domain) -> Domain:
    block, *others = domain.blocks
    holds_both = all(Fraction(t) in block.line for t in (0, 1)) and not block.formulas
    insist(block.kind == "box" and holds_both and not others, "this needs a box around 0 and 1")
    return Domain((replace(block, kind="punctured"),))


@rule("{0} if {condition}, and {1} if not")
def cases(
    context: Context, then: Judgement, otherwise: Judgement, *, condition: Expr
) -> Conclusion:
    """What holds where a comparison of parameters is true, and where it is false, holds."""
    insist(not condition.points, f"{condition} is not about the parameters alone")
    for side in condition.args:
        context.require_defined(side)
    kernel = premise_in_scope(context.given(condition), then)
    other = premise_in_scope(context.given(negation(condition)), otherwise, then.kind)
    return then.kind, kernel if kernel == other else call("where", condition, kernel, other)
