"""Bochner's theorem, for functions whose Fourier transform has a closed form."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations

from kernproof.checker.algebra.calculus import require_continuous, require_nonnegative, slope
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.rewrites import expand_angles
from kernproof.checker.algebra.terms import Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.judgements import BLOCK, HALF_LINE, Conclusion, Cone, require_constant, rule
from kernproof.checker.matrices import determinant
from kernproof.checker.rules.bochner import dimension_of, piecewise, piecewise_spans
from kernproof.checker.rules.transforms import spectrum_of
from kernproof.claim.expr import ZERO, Expr, X, Z, add, at, call, multiply

NEGATIVE_TRANSFORM = "cannot show that the Fourier transform is >= 0"
MAX_OUTPUTS = 5  # each principal minor is a question of its own

_COS, _SIN = call("cos", Z * X), call("sin", Z * X)
WAVES = {1: _COS, 3: X * _SIN, 5: X * (_SIN - Z * X * _COS)}


@rule("its Fourier transform{transform} is >= 0 (Bochner)")
def bochner(
    context: Context, *, kind: Cone, families: str, rows: Expr, weights: Expr
) -> Conclusion:
    """A weighted sum of functions from the table below is positive definite if the same sum of
    their transforms is >= 0. Bochner (1933)."""
    function, spectrum = weighted_sum(context, families, rows, weights, dimension_of(kind))
    _require_spectrum(context, spectrum)
    return kind, function


@rule("the matrix of its Fourier transforms is PSD at every frequency (Cramér)")
def cramer(context: Context, *, families: str, rows: Expr, weights: Expr) -> Conclusion:
    """A symmetric matrix of such sums, at the distance, is a kernel with several outputs if the
    matrix of their transforms is PSD at every frequency. `weights` has those of each entry, row by
    row. Cramér (1940); Yaglom (1987), section 20."""
    dimension, line = context.scope.domain.dimension, context.on(HALF_LINE)
    size = math.isqrt(len(weights.args))
    insist(dimension and 0 < size <= MAX_OUTPUTS, "this needs a fixed dimension and few outputs")
    insist(weights.op == "list" and len(weights.args) == size**2, "the weights are no square")
    sums = [weighted_sum(line, families, rows, each, dimension or 1) for each in weights.args]
    matrix = [sums[i : i + size] for i in range(0, size**2, size)]
    for i, j in combinations(range(size), 2):
        line.require_equal(matrix[i][j][0], matrix[j][i][0])
    for chosen in (c for count in range(size) for c in combinations(range(size), count + 1)):
        _require_spectrum(line, determinant([[matrix[i][j][1] for j in chosen] for i in chosen]))
    kernels = (call("list", *(at(g, call("norm", X - Z)) for g, _ in row)) for row in matrix)
    return BLOCK, call("list", *kernels)


def weighted_sum(
    context: Context, families: str, rows: Expr, weights: Expr, dimension: int
) -> tuple[Expr, Term]:
    """The function, and its transform up to a positive factor that the weights do not affect. The
    x of the transform is the square of the frequency, or with a root in it, the frequency."""
    names = families.split()
    fits = rows.op == weights.op == "list" and 0 < len(names) == len(rows.args) == len(weights.args)
    insist(fits, "each family needs one row and one weight")
    require_constant(context, *weights.args)
    pairs = [spectrum_of(context, *each, dimension) for each in zip(names, rows.args, strict=True)]
    terms = list(zip(weights.args, pairs, strict=True))
    transform = add(c * pair.transform * pair.unit / pairs[0].unit for c, pair in terms)
    if has_root(families):
        transform = at(transform, X**2)
    return add(c * pair.function for c, pair in terms), context.term(transform)


def has_root(families: str) -> bool:
    return not {"lorentzian", "band"}.isdisjoint(families.split())


@rule("its Fourier transform, found piece by piece, is >= 0 (Bochner)")
def compact_spectrum(
    context: Context, *, kind: Cone, pieces: Expr, knots: Expr, integrals: Expr, poles: Expr
) -> Conclusion:
    """A continuous g that vanishes past its last knot is positive definite in dimension 1, 3 or 5
    if the integral of g(r) W(r, z) over r is >= 0 at every frequency z, where W is cos(z*r),
    r sin(z*r) or r (sin(z*r) - z*r cos(z*r)). Each of `integrals` is an antiderivative of that for
    one piece, times the product of (z - p)^2 over the `poles`. Bochner; Wendland, Theorem 5.26."""
    *spans, _ = piecewise_spans(context, pieces, knots)
    insist(pieces.args[-1] == ZERO and len(integrals.args) == len(spans), "the pieces do not fit")
    insist(integrals.op == poles.op == "list" and dimension_of(kind) in WAVES, "this does not fit")
    require_constant(context, *poles.args)
    weight = WAVES[kind.dimension] * multiply((Z - pole) ** 2 for pole in poles.args)
    ends, spectrum = [ZERO, *knots.args], []
    for i, (inside, closed) in enumerate(spans):
        require_continuous(closed, pieces.args[i] + integrals.args[i])
        context.require_equal(at(pieces.args[i] - pieces.args[i + 1], ends[i + 1]), 0)
        inside.require_equal(slope(inside, integrals.args[i]), pieces.args[i] * weight)
        spectrum += [at(integrals.args[i], ends[i + 1]), -at(integrals.args[i], ends[i])]
    total = context.term(add(spectrum)).expr()
    context.require((expand_angles(context.normal, total) or total) >= 0)
    return kind, piecewise(pieces, knots)


def _require_spectrum(context: Context, spectrum: Term) -> None:
    """The spectrum is >= 0; dividing it by a positive factor of one term can make that plain."""
    failure = None
    for factor in dict.fromkeys(_positive_factors(spectrum)):
        try:
            return require_nonnegative(context, (spectrum * factor).expr())
        except UnprovedError as error:
            failure = failure or error
    if failure:
        raise UnprovedError(NEGATIVE_TRANSFORM, failure.condition)


def _positive_factors(spectrum: Term) -> Iterator[Term]:
    """The reciprocal of each term's exponentials; of two terms, also that of all that varies."""
    varying = [[(a, -e) for a, e in m if a.points and a.bounds.shows(">")] for m, _ in spectrum]
    yield from (Term.of(power for power in each if power[0].op == "exp") for each in varying)
    if len(varying) == 2:
        yield from map(Term.of, varying)
