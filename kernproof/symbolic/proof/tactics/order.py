"""Kernels on an interval that have one formula for x <= z: Markov kernels and splines."""

from __future__ import annotations

from dataclasses import replace

from kernproof.checker.algebra import Term, interval_of, slope
from kernproof.checker.rules import GREATER, LESSER
from kernproof.claim.domains import REALS
from kernproof.claim.expr import ZERO, Expr, X, Z, at, call, number
from kernproof.symbolic.forms import negated, product, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    collect,
    factors_by_points,
    is_joint,
    polynomial_degree,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import scaled
from kernproof.symbolic.proof.tactics.domains import narrowed, widened

MAX_SPLINE_DEGREE = 12


def markov_or_spline(goal: Goal) -> Derivation | None:
    if goal.context.scope.domain.dimension != 1:
        return None
    kinks = [a for a in goal.term.nested_atoms if is_joint(a) and a.op in ("abs", ">", "where")]
    if not kinks or not goal.first_try("ordered", goal.term):
        return None
    line, strict = interval_of(goal.context), goal.context.given(X < Z)
    term = strict.term(goal.expr)
    if any(is_joint(a) and a.op in ("abs", ">", "where") for a in term.nested_atoms):
        return None
    piece = written(term)
    if found := goal.first([piece], lambda each: _markov(goal, each)):
        return found
    if line.low is None:
        return None
    closed = widened(goal, replace(line, low_open=False))
    return narrowed(goal, closed.restate(_spline(closed, piece)))


def _as_kernel(goal: Goal, piece: Expr) -> Goal:
    return goal.subgoal(at(piece, LESSER, GREATER))


def _markov(goal: Goal, piece: Expr) -> Derivation | None:
    parts = factors_by_points(goal.context.given(X <= Z).term(piece))
    if parts["xz"]:
        return None
    u, v = written_product(parts[""] + parts["x"]), at(written_product(parts["z"]), X, X)
    if goal.context.holds(v <= 0):
        u, v = negated(u), negated(v)
    return _as_kernel(goal, piece).by("markov", u=u, v=v)


def _spline(goal: Goal, piece: Expr) -> Derivation:
    """Takes out the value at the left end, then differentiates."""
    context, start = goal.context, number(interval_of(goal.context).low or 0)
    triangle = context.given(X <= Z)
    whole = _as_kernel(goal, piece)
    if (triangle.term(piece) - triangle.term(at(piece, Z, X))).is_zero:
        return goal.subgoal(piece).prove()
    if found := goal.first([piece], lambda each: _markov(goal, each)):
        return found
    corner = context.term(at(piece, start, start))
    if not corner.is_zero:
        f, weight = written(context.term(at(piece, start, X))), 1 / written(corner)
        square = scaled(goal, weight, goal.subgoal(product([f, at(f, Z)])).by("rank_one", f=f))
        rest = triangle.algebra.canonical(triangle.term(piece - square.expr))
        return whole.by("plus", square, _spline(goal, written(rest)))
    if found := goal.first([piece], lambda each: _bessel(goal, each, start)):
        return found
    mixed = written(triangle.term(slope(triangle, slope(triangle, piece, X), Z)))
    lower = goal if _is_polynomial(triangle.term(piece)) else goal.with_less_fuel(2)
    return whole.by("mixed_derivative", _spline(lower, mixed), piece=piece)


def _is_polynomial(term: Term) -> bool:
    degree = polynomial_degree(term)
    return degree is not None and degree <= MAX_SPLINE_DEGREE


def _bessel(goal: Goal, piece: Expr, start: Expr) -> Derivation | None:
    """w*(min(x,z) - a) less a symmetric polynomial."""
    line = goal.context.on(REALS)
    shifted = line.term(at(piece, X + start, Z + start))
    if interval_of(goal.context).high is None or not _is_polynomial(shifted):
        return None
    entries = {
        tuple(next((int(e) for a, e in m if a.points == {p}), 0) for p in "xz"): written(c)
        for m, c in collect(shifted, lambda atom: atom.points).items()
    }
    w = entries.pop((1, 0), None)
    if w is None or not entries or any(0 in powers for powers in entries):
        return None
    powers = range(1, max(map(max, entries)) + 1)
    rows = [[written(line.term(-entries.get((i, j), ZERO) / w)) for j in powers] for i in powers]
    matrix = call("list", *(call("list", *row) for row in rows))
    unit = _as_kernel(goal, written(line.term(piece / w))).by("bessel_inequality", matrix=matrix)
    return scaled(goal, w, unit)
