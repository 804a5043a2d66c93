"""Kernels on a sphere of a given dimension."""

from __future__ import annotations

from fractions import Fraction

from flint import fmpq_poly

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    HALF_LINE,
    PSD,
    Conclusion,
    Judgement,
    premise_on_any_domain,
    require_constant,
    rule,
)
from kernproof.checker.rules.bochner import dimension_of
from kernproof.claim.expr import PI, Expr, X, Z, add, at, call, number

MAX_DEGREE = 200

COSINE = call("dot", X, Z)


@rule("the Gegenbauer polynomial of degree {degree} (Schoenberg)")
def gegenbauer(context: Context, *, degree: int) -> Conclusion:
    """On S^d the Gegenbauer polynomials of index (d-1)/2 in dot(x,z) are PSD: Chebyshev's on the
    circle, Legendre's on S^2. Schoenberg (1942), Theorem 1."""
    insist(0 <= degree <= MAX_DEGREE, f"the degree is at most {MAX_DEGREE}")
    return PSD, gegenbauer_polynomial(degree, sphere_dimension(context), COSINE)


@rule("a Gegenbauer polynomial of index at least (d-1)/2 (Schoenberg)")
def ultraspherical(context: Context, *, degree: Expr, index: Expr) -> Conclusion:
    """On S^d, gegenbauer(n, a, dot(x,z)) is PSD if 2a >= d - 1: it is a sum, with weights >= 0, of
    the polynomials of each lower index. For a = 1/2 it is legendre(n, dot(x,z)). DLMF 18.18.16."""
    require_constant(context, degree, index)
    context.require_integer(degree)
    context.require(degree >= 0, 2 * index >= sphere_dimension(context) - 1)
    if context.equal(2 * index, 1):
        return PSD, call("legendre", degree, COSINE)
    return PSD, call("gegenbauer", degree, index, COSINE)


def gegenbauer_polynomial(degree: int, dimension: int, t: Expr) -> Expr:
    """In dimension 1 it is Chebyshev's: cos(degree*w), where t is cos(w)."""
    coefficients = gegenbauer_coefficients(degree, dimension)
    return add(number(c) * t**k for k, c in enumerate(coefficients) if c)


def gegenbauer_coefficients(degree: int, dimension: int) -> list[Fraction]:
    """Of the polynomial that is 1 at 1, lowest first."""
    t = fmpq_poly([0, 1])
    last, current = fmpq_poly([1]), t
    for n in range(1, degree + 1):
        last, current = (
            current,
            ((2 * n + dimension - 1) * t * current - n * last) / (n + dimension - 1),
        )
    return [Fraction(int(c.p), int(c.q)) for c in last.coeffs()]


@rule("{function} at the geodesic distance")
def geodesic(context: Context, function: Judgement) -> Conclusion:
    """If g is positive definite in an odd dimension d and vanishes from pi on, g(acos(dot(x,z)))
    is PSD on S^d and lower spheres. Gneiting (2013), Theorems 2 and 3; Nie and Ma (2019)."""
    g, dimension = premise_on_any_domain(context, function), dimension_of(function.kind)
    insist(sphere_dimension(context) <= dimension - 1 + dimension % 2, "the sphere is too large")
    context.on(HALF_LINE).given(X >= PI).require_equal(g, 0)
    return PSD, at(g, call("acos", COSINE))


@rule("the spherical model at the geodesic distance, at any range (Gneiting)")
def geodesic_spherical(context: Context, *, c: Expr) -> Conclusion:
    """With t = acos(dot(x,z))/c and c > 0, (1 + t/2) max(0, 1 - t)^2 is PSD on spheres up to S^3.
    Gneiting (2013), Table 1."""
    t = _scaled_angle(context, c)
    return PSD, (1 + t / 2) * call("max", 0, 1 - t) ** 2


@rule("Askey's function at the geodesic distance, at any range (Gneiting)")
def geodesic_askey(context: Context, *, c: Expr, a: Expr) -> Conclusion:
    """With t = acos(dot(x,z))/c and c > 0, max(0, 1 - t)^a is PSD for a >= 2 on spheres up to S^3.
    Gneiting (2013), Table 1."""
    require_constant(context, a)
    context.require(a >= 2)
    return PSD, call("max", 0, 1 - _scaled_angle(context, c)) ** a


def _scaled_angle(context: Context, c: Expr) -> Expr:
    insist(sphere_dimension(context) <= 3, "the sphere is too large")
    require_constant(context, c)
    context.require(c > 0)
    return call("acos", COSINE) / c


@rule("the mean of norm(x-z)^{a} over the sphere, less that power (Stolarsky)")
def mean_distance(context: Context, *, a: Expr) -> Conclusion:
    """On S^d, the mean of norm(x-z)^a less norm(x-z)^a is PSD for 0 < a <= 2: the power is
    conditionally negative, so its Gegenbauer coefficients past the mean are <= 0.
    Schoenberg (1942); Stolarsky (1973)."""
    require_constant(context, a)
    context.require(a > 0, a <= 2)
    return PSD, mean_power(sphere_dimension(context), a) - call("norm", X - Z) ** a


def mean_power(d: int, a: Expr) -> Expr:
    """The mean of norm(x-z)^a over two random points of S^d: a beta integral."""
    above = 2 ** (a + d - 1) * call("gamma", Fraction(d + 1, 2)) * call("gamma", (a + d) / 2)
    return above / (call("sqrt", PI) * call("gamma", a / 2 + d))


def sphere_dimension(context: Context) -> int:
    first, *others = context.scope.domain.blocks
    insist(first.kind == "sphere" and first.size and not others, "this needs one fixed sphere")
    return (first.size or 0) - 1
