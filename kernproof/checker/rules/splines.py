"""Conditional positivity of higher order, as for splines and radial basis functions."""

from __future__ import annotations

import math

from kernproof.checker.algebra.calculus import derivative, require_continuous
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.terms import Monomial
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    CND,
    HALF_LINE,
    MONOTONE,
    OPEN_HALF_LINE,
    PSD,
    Conclusion,
    Cone,
    Judgement,
    premise_in_scope,
    premise_on_any_domain,
    rule,
)
from kernproof.claim.expr import Expr, X, Z, at, call

DISTANCE = call("norm", X - Z)


@rule("{0}, for fewer weights")
def higher_order(context: Context, premise: Judgement, *, kind: Cone) -> Conclusion:
    """A PSD kernel, and minus a conditionally negative one, are conditionally positive of every
    order. Wendland (2005), Proposition 8.2."""
    kernel = premise_in_scope(context, premise, PSD, CND)
    insist(kind.order, "this is about conditional positivity")
    return kind, kernel if premise.kind == PSD else -kernel


@rule("each term is a polynomial of low degree in one point, which the weights annihilate")
def annihilated(context: Context, *, kind: Cone, kernel: Expr) -> Conclusion:
    """If each term of a symmetric k is a polynomial of degree below m in x, or in z, then w'Kw = 0
    for all weights of order m."""
    context.require_equal(kernel, at(kernel, Z, X))
    for monomial, _ in context.term(kernel):
        insist(least_degree(monomial) < kind.order, f"{kernel} has a term of too high a degree")
    return kind, kernel


def least_degree(monomial: Monomial) -> float:
    """The lower of its degrees in the two points; infinite if it is a polynomial in neither."""
    return min(_degree(monomial, "x"), _degree(monomial, "z"))


def _degree(monomial: Monomial, point: str) -> float:
    total = 0.0
    for atom, exponent in monomial:
        if point not in atom.points:
            continue
        if atom.op not in ("point", "sum") or exponent < 0 or exponent.denominator > 1:
            return math.inf
        inner = max(_degree(each, point) for each, _ in atom.args[0]) if atom.op == "sum" else 1
        total += inner * int(exponent)
    return total


@rule("{g} at the squared distance, whose derivative of that order is {0} up to sign (Micchelli)")
def micchelli(context: Context, premise: Judgement, *, kind: Cone, g: Expr) -> Conclusion:
    """If g is continuous on [0,inf), and (-1)^m times its m-th derivative is completely monotone,
    g(norm(x-z)^2) is conditionally positive of order m. Micchelli (1986), Theorem 2.1."""
    insist(kind.order and "z" not in g.points, "this needs an order and a function of one number")
    require_continuous(context.on(HALF_LINE), g)
    inside = context.on(OPEN_HALF_LINE)
    inside.require_equal(
        signed_derivative(inside, g, kind.order), premise_on_any_domain(context, premise, MONOTONE)
    )
    return kind, at(g, DISTANCE**2)


def signed_derivative(context: Context, g: Expr, order: int) -> Expr:
    """(-1)^m times the m-th derivative. Raises UnprovedError unless it exists throughout."""
    context.require_defined(g)
    for _ in range(order):
        g = context.term(-derivative(g)).expr()
    return g


@rule("a thin-plate spline (Duchon)")
def thin_plate(context: Context, *, kind: Cone, k: int) -> Conclusion:
    """(-1)^(k+1) r^(2k) log(r), taken as 0 at r = 0, is conditionally positive of every order
    above k >= 1. Wendland (2005), Corollary 8.18."""
    insist(1 <= k < kind.order, "the order must be above k >= 1")
    return kind, thin_plate_spline(k)


def thin_plate_spline(k: int) -> Expr:
    spline = DISTANCE ** (2 * k) * call("log", DISTANCE)
    return call("where", call("==", DISTANCE, 0), 0, spline if k % 2 else -spline)
