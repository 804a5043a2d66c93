"""Radial functions in a given dimension."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

from kernproof.checker.algebra.calculus import (
    interior,
    require_continuous,
    require_nonnegative,
    slope,
)
from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    MONOTONE,
    PSD,
    Conclusion,
    Cone,
    Judgement,
    at_both,
    premise_in_scope,
    premise_on_any_domain,
    radial,
    require_constant,
    rule,
)
from kernproof.claim.domains import Line
from kernproof.claim.expr import PI, ZERO, Expr, X, Z, add, at, call

DIAMETER = Line(Fraction(-1), Fraction(1), low_open=False, high_open=False)


def dimension_of(kind: Cone) -> int:
    insist(not _radial(kind).named, "this needs a dimension that is a number")
    return kind.dimension


def _radial(kind: Cone) -> Cone:
    insist(kind.name == "radial", "this is a rule about radial functions")
    return kind


def _two_lower(kind: Cone) -> Cone:
    insist(_radial(kind).dimension >= 3, "the premise needs three dimensions or more")
    return kind.higher(-2)


@rule("{function} at the distance{after}")
def isotropic(context: Context, function: Judgement, *, phi: Expr) -> Conclusion:
    """If g is positive definite in dimension d and phi maps into R^d or a lower dimension,
    g(norm(phi(x) - phi(z))) is PSD."""
    left, right = at_both(context, phi, vector=True)
    length = context.length(phi) or call("sum", left**0)
    fits = context.holds(_radial(function.kind).dimension_formula >= length)
    insist(fits, f"{phi} has too many dimensions")
    return PSD, at(premise_on_any_domain(context, function), call("norm", left - right))


@rule("{0}, at the square of the distance (Schoenberg)")
def every_dimension(context: Context, premise: Judgement, *, kind: Cone) -> Conclusion:
    """g(r^2) is positive definite in every dimension if g is completely monotone on [0,inf).
    Schoenberg (1938); Wendland, Theorem 7.13."""
    return _radial(kind), at(premise_in_scope(context, premise, MONOTONE), X**2)


@rule("{0}, in a subspace")
def lower_dimension(context: Context, premise: Judgement, *, kind: Cone) -> Conclusion:
    """What is positive definite in one dimension is so in every lower one."""
    insist(dimension_of(kind) <= dimension_of(premise.kind), "the dimension is higher")
    return kind, premise_in_scope(context, premise)


@rule("{0}, with the distance scaled by {factor}")
def dilate(context: Context, premise: Judgement, *, factor: Expr) -> Conclusion:
    """If g(r) is positive definite, so is g(a*r) for a >= 0."""
    require_constant(context, factor)
    context.require(factor >= 0)
    return _radial(premise.kind), at(premise_in_scope(context, premise), factor * X)


@rule("its derivatives alternate in sign far enough (Pólya, Askey)")
def polya(context: Context, *, kind: Cone, pieces: Expr, knots: Expr = ZERO) -> Conclusion:
    """A continuous g is positive definite in dimension d if, with k = floor(d/2), (-1)^j g^(j) is
    continuous and >= 0 for j <= k, and for j = k also falling and convex, across its kinks too.
    It is then a constant plus a mixture of Askey's functions. Pólya (1949); Gneiting (2001)."""
    order = dimension_of(kind) // 2
    spans = piecewise_spans(context, pieces, knots)
    signed = list(pieces.args)
    for j in range(order + 3):
        for (inside, closed), piece in zip(spans, signed, strict=True):
            require_nonnegative(inside, piece)
            if j == 0:
                require_continuous(closed, piece)
            elif j <= order + 1:
                require_continuous(closed.given(X > 0), piece)
        for knot, (left, right) in zip(knots.args, pairwise(signed), strict=True):
            if j <= order + 1:
                context.require(call("==" if j <= order else ">=", at(left, knot), at(right, knot)))
        if j < order + 2:
            signed = [
                -slope(inside, piece) for (inside, _), piece in zip(spans, signed, strict=True)
            ]
    return kind, piecewise(pieces, knots)


@rule("it is convex as a function of the root of the distance (Pasenchenko)")
def polya_in_the_plane(context: Context, *, pieces: Expr, knots: Expr = ZERO) -> Conclusion:
    """If h meets Pólya's criterion on the line, h(sqrt(r)) is positive definite in the plane: it is
    a constant plus a mixture of dilations of max(0, 1 - sqrt(r)). Pasenchenko (1996)."""
    _, h = polya(context, kind=radial(1), pieces=pieces, knots=knots)
    return radial(2), at(h, call("sqrt", X))


def piecewise_spans(context: Context, pieces: Expr, knots: Expr) -> list[tuple[Context, Context]]:
    """The open and the closed interval of each piece. `knots` is a list, or 0 for none."""
    insist(pieces.op == "list" and (knots.op == "list" or knots == ZERO), "expected lists")
    insist(len(pieces.args) == len(knots.args) + 1, "there is one more piece than knots")
    insist("z" not in pieces.points and len(context.shape(pieces)) < 2, "bad pieces")
    require_constant(context, *knots.args)
    ends = [ZERO, *knots.args]
    context.require(*(low < high for low, high in pairwise(ends)))
    spans = [
        (context.given(X > low, X < high), context.given(X >= low, X <= high))
        for low, high in pairwise(ends)
    ]
    return [*spans, (context.given(ends[-1] < X), context.given(ends[-1] <= X))]


def piecewise(pieces: Expr, knots: Expr) -> Expr:
    """The function that is pieces[0] below knots[0], pieces[1] below knots[1], and so on."""
    whole = pieces.args[-1]
    for knot, piece in reversed(list(zip(knots.args, pieces.args, strict=False))):
        whole = call("where", X < knot, piece, whole)
    return whole


@rule("minus its derivative, over the distance, is {0} (montée)")
def montee(context: Context, premise: Judgement, *, piece: Expr, end: Expr) -> Conclusion:
    """If h is positive definite in dimension d + 2 and vanishes from b on, the integral of s h(s)
    from r to b is positive definite in dimension d: they have the same Fourier transform.
    Wendland, Theorem 9.6."""
    h, kind = premise_in_scope(context, premise), _two_lower(premise.kind)
    inside = _support(context, piece, end)
    inside.require_equal(-slope(inside, piece), X * h)
    context.given(X > end).require_equal(h, 0)
    return kind, call("where", X < end, piece, 0)


@rule("the volume that two balls share (Euclid's hat)")
def euclid_hat(context: Context, *, kind: Cone, piece: Expr, end: Expr, a: Expr) -> Conclusion:
    """The function that vanishes from b on and has the derivative -(b^2 - r^2)^a before is
    positive definite in dimension d if 2a >= d - 1: for 2a = d - 1 it is the volume that two
    balls share, and beyond that a mixture of those. Gneiting (1999)."""
    require_constant(context, a)
    context.require(2 * a >= _radial(kind).dimension_formula - 1)
    inside = _support(context, piece, end)
    inside.require_equal(-slope(inside, piece), (end**2 - X**2) ** a)
    return kind, call("where", X < end, piece, 0)


def _support(context: Context, piece: Expr, end: Expr) -> Context:
    """The open interval up to `end`, on whose closure the piece is continuous and ends at 0."""
    (inside, closed), _ = piecewise_spans(context, call("list", piece, 0), call("list", end))
    require_continuous(closed, piece)
    context.require_equal(at(piece, end), 0)
    return inside


@rule("{0} plus {weight} times the distance times its derivative (turning bands)")
def turning_bands(context: Context, premise: Judgement, *, f: Expr, weight: Expr) -> Conclusion:
    """If g is positive definite in dimension d + 2, then g + c r g' is so in dimension d for
    0 <= c <= 1/d. The continuous f must equal it for r > 0. Matheron (1973); Gneiting (1999)."""
    g, kind = premise_in_scope(context, premise), _two_lower(premise.kind)
    require_constant(context, weight)
    context.require(weight >= 0, weight * kind.dimension_formula <= 1)
    require_continuous(context, f)
    inside = interior(context)
    inside.require_equal(f, g + weight * X * slope(inside, g))
    return kind, f


@rule("a large enough constant less a power of the distance, on a ball{after} (Riesz)")
def riesz(context: Context, *, phi: Expr, a: Expr) -> Conclusion:
    """On the unit ball of R^d, c - norm(x-z)^a is PSD for 0 < a < 2 and
    c = gamma(1 - a/2) gamma((d+a)/2)/gamma(d/2), the greatest energy of a signed measure of mass 1.
    Gneiting (2000); Carando, Galicer and Pinasco (2015)."""
    left, right = at_both(context, phi, vector=True)
    require_constant(context, a)
    context.require(a > 0, a < 2, call("sum", left**2) <= 1)
    return PSD, greatest_energy(call("sum", left**0), a) - call("norm", left - right) ** a


def greatest_energy(d: Expr, a: Expr) -> Expr:
    return call("gamma", 1 - a / 2) * call("gamma", (d + a) / 2) / call("gamma", d / 2)


@rule("the mean of {0} over the projections on all lines{after} (turning bands)")
def projections(
    context: Context, premise: Judgement, *, phi: Expr, weights: Expr, exponents: Expr
) -> Conclusion:
    """If a weighted sum of powers abs(x-z)^a with a >= 0 is PSD on [-1,1], then so on the unit ball
    is its mean at dot(u,x) and dot(u,z) over the unit vectors u. That is the same sum of the powers
    of norm(x-z), each times the mean of abs(u[0])^a. Matheron (1973)."""
    kernel, line = premise_on_any_domain(context, premise, PSD), context.on(DIAMETER)
    insist(premise.scope.domain == line.scope.domain, "the premise must hold on [-1,1]")
    fits = weights.op == exponents.op == "list" and len(weights.args) == len(exponents.args)
    insist(fits, "each exponent needs one weight")
    require_constant(context, *weights.args, *exponents.args)
    left, right = at_both(context, phi, vector=True)
    context.require(call("sum", left**2) <= 1)
    terms, d = list(zip(weights.args, exponents.args, strict=True)), call("sum", left**0)
    line.require_equal(kernel, add(c * call("abs", X - Z) ** a for c, a in terms))
    return PSD, add(c * mean_projection(d, a) * call("norm", left - right) ** a for c, a in terms)


def mean_projection(d: Expr, a: Expr) -> Expr:
    """The mean of abs(u[0])^a over the unit vectors of R^d: a beta integral."""
    above = call("gamma", d / 2) * call("gamma", (a + 1) / 2)
    return above / (call("sqrt", PI) * call("gamma", (a + d) / 2))
