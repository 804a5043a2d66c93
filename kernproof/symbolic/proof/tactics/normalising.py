"""Kernels of wide networks: series in the cosine between two points, under some inner product."""

from __future__ import annotations

from fractions import Fraction

from kernproof.checker.algebra import NOUGHT, Atom, Context, Term
from kernproof.checker.rules import SERIES
from kernproof.claim.expr import Expr, X, Z, at, call, substitute, transform
from kernproof.symbolic.forms import HOLE, product, tidy, total, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    collect,
    factors_by_points,
    formal_inverse,
    is_joint,
    rank_one,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import scaled
from kernproof.symbolic.proof.tactics.normal_form import with_bases_joined
from kernproof.symbolic.proof.tactics.profile import series_interval


def series_in_the_cosine(goal: Goal) -> Derivation | None:
    """w(x) w(z) g(c) with c = k/(f(x) f(z)), where a part f(x)^2 f(z)^2 - k^2 shows k and f."""
    joint = [atom for atom in goal.term.nested_atoms if is_joint(atom)]
    leaves = [atom for atom in joint if atom.op in ("sum", "kernel")]
    if len(leaves) != 1 or not goal.first_try("cosine", goal.term):
        return None
    sums = (atom.args[0] for atom in joint if atom.op == "group")
    options = goal.each(sums, lambda each: _as_determinant(goal, each, leaves[0]))
    return goal.first(options, lambda option: _in_cosine(goal, leaves[0], *option))


def _as_determinant(goal: Goal, term: Term, leaf: Atom) -> tuple[Expr, Expr] | None:
    """(t, f), with the term a multiple of f(x)^2 f(z)^2 - (leaf + t)^2."""
    context, parts = goal.context, collect(term, is_joint)
    constant, linear = (parts.pop(key, NOUGHT) for key in ((), ((leaf, 1),)))
    if list(parts) != [((leaf, 2),)] or (square := parts[(leaf, 2),]).points or linear.points:
        return None
    shift = linear.scaled(Fraction(1, 2)) * formal_inverse(context, square)
    split = rank_one(context, shift * shift - constant * formal_inverse(context, square))
    if split is None or not split[1].points:
        return None
    f = call("sqrt", tidy(context, call("sqrt", split[0]) * call("abs", split[1])))
    return written(shift), f


def _in_cosine(goal: Goal, leaf: Atom, shift: Expr, f: Expr) -> Derivation | None:
    context, inside = goal.context, goal.context.given(HOLE > -1, HOLE < 1)
    whole = substitute(goal.term.expr(), {leaf.expr: HOLE * f * at(f, Z) - shift})
    parts = factors_by_points(inside.term(whole))
    split = rank_one(context, context.term(written_product(parts["x"] + parts["z"])))
    if parts["xz"] or split is None:
        return None
    profile = inside.term(written_product(parts[""]))
    cosine = product([total([written(leaf.term), shift]), 1 / f, 1 / at(f, Z)])
    line = goal.subgoal(X, SERIES, series_interval(goal, cosine))
    g = _with_whole_roots(line.context, substitute(profile.expr(), {HOLE: X}))
    found = goal.subgoal(at(g, cosine)).by(
        "series", line.subgoal(g).prove(), goal.subgoal(cosine).prove()
    )
    conjugated = goal.subgoal(product([split[1], found.expr, at(split[1], Z)]))
    return scaled(goal, split[0], conjugated.by("conjugate", found, f=split[1]))


def _with_whole_roots(context: Context, g: Expr) -> Expr:
    """With sqrt(1 - x^2) for sqrt(1-x)*sqrt(1+x), which does not factor at the cosine."""

    def joined(expr: Expr) -> Expr:
        return total(with_bases_joined(Term({m: c})) for m, c in context.term(expr))

    def inside(node: Expr) -> Expr:
        return call(node.op, joined(*node.args)) if node.op in ("atan", "asin", "log") else node

    return transform(joined(g), inside)
