"""Kernels of min(x,z) and max(x,z)."""

from __future__ import annotations

from fractions import Fraction

from flint import fmpq, fmpq_mat

from kernproof.checker.algebra.calculus import (
    interior,
    interval_of,
    require_continuous,
    require_nonnegative,
    slope,
)
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.terms import Term
from kernproof.checker.failure import insist
from kernproof.checker.judgements import PSD, Conclusion, Judgement, at_both, premise_in_scope, rule
from kernproof.checker.matrices import read_square, require_semidefinite
from kernproof.claim.expr import Expr, X, Z, add, at, call, number

LESSER, GREATER = call("min", X, Z), call("max", X, Z)


@rule("Brownian motion{after}")
def minimum(context: Context, *, phi: Expr) -> Conclusion:
    """min(f(x), f(z)) is PSD for f >= 0: it is the inner product of the indicators of [0, f]."""
    left, right = at_both(context, phi)
    context.require(left >= 0)
    return PSD, call("min", left, right)


@rule("u(min) v(max), with u(x) = {u}, v(x) = {v} and u/v rising")
def markov(context: Context, *, u: Expr, v: Expr) -> Conclusion:
    """u(min(x,z)) v(max(x,z)) is PSD if u, v >= 0 and u(s) v(t) <= u(t) v(s) for s <= t: it is
    v(x) v(z) times the lesser value of u/v. Mehr and McFadden (1965)."""
    (u_s, u_t), (v_s, v_t) = at_both(context, u), at_both(context, v)
    interval_of(context)
    require_nonnegative(context, u)
    require_nonnegative(context, v)
    if not context.given(X <= Z).holds(u_s * v_t <= u_t * v_s):
        require_continuous(context, u * v)
        inside = interior(context)
        inside.require(v > 0)
        require_nonnegative(inside, slope(inside, u) * v - u * slope(inside, v))
    return PSD, at(u, LESSER) * at(v, GREATER)


@rule("it vanishes at the left end, and its mixed derivative is {0}")
def mixed_derivative(context: Context, premise: Judgement, *, piece: Expr) -> Conclusion:
    """On an interval that starts at a, let k = p(min, max), where p, p_x, p_z and p_xz are
    continuous for x <= z and p(a, z) = 0. If p_xz(min, max) is PSD and p_x >= p_z on the diagonal,
    k is PSD: it is the double integral of that kernel from a, plus the integral of the kink
    p_x - p_z up to min(x,z). See Berlinet and Thomas-Agnan."""
    start, ordered = _left_end(context), context.given(X <= Z)
    by_x, by_z = slope(ordered, piece, X), slope(ordered, piece, Z)
    mixed = slope(ordered, by_x, Z)
    for function in (piece, by_x, by_z, mixed):
        require_continuous(ordered, function)
    context.require_equal(at(piece, start, Z), 0)
    require_nonnegative(context, at(by_x - by_z, X, X))
    ordered.require_equal(premise_in_scope(context, premise, PSD), mixed)
    return PSD, at(piece, LESSER, GREATER)


@rule("Brownian motion less a polynomial part that Bessel's inequality allows")
def bessel_inequality(context: Context, *, matrix: Expr) -> Conclusion:
    """On [a,b], min(x,z) - a - sum_ij C_ij (x-a)^i (z-a)^j is PSD if inverse(G) - C is, where G
    is the Gram matrix of the (x-a)^i, i >= 1, in the space of Brownian motion: a projection is
    at most the identity. Aronszajn (1950)."""
    start, end = _left_end(context), interval_of(context).high
    insist(end is not None, "this needs a bounded interval")
    entries = read_square(context, matrix)
    length, powers = fmpq(*((end or 0) - start).as_integer_ratio()), range(1, len(entries) + 1)
    gram = fmpq_mat([[i * j * length ** (i + j - 1) / (i + j - 1) for j in powers] for i in powers])
    slack = [
        [Term.number(Fraction(int(g.p), int(g.q))) - c for g, c in zip(*rows, strict=True)]
        for rows in zip(gram.inv().tolist(), entries, strict=True)
    ]
    require_semidefinite(context, slack)
    a = number(start)
    return PSD, LESSER - a - add(
        entry * (X - a) ** i * (Z - a) ** j
        for i, row in enumerate(matrix.args, 1)
        for j, entry in enumerate(row.args, 1)
    )


def _left_end(context: Context) -> Fraction:
    line = interval_of(context)
    insist(line.low is not None and not line.low_open, "the interval must hold its left end")
    return line.low or Fraction(0)
