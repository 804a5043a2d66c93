"""Tactics on the normal form, whatever way the formula is written: finite rank, factors, like
terms.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from kernproof.checker import insist
from kernproof.checker.algebra import (
    NOUGHT,
    UNIT,
    Monomial,
    Rational,
    Term,
    expand_angles,
    gather_sums,
)
from kernproof.checker.rules import (
    BERNSTEIN,
    CND,
    HALF_LINE,
    MAX_GRAM_POINTS,
    MONOTONE,
    POSITIVE_OF,
    PSD,
)
from kernproof.claim.expr import Expr, X, Z, at, call, multiply, number, transform
from kernproof.symbolic.forms import negated, product, raised, total, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    by_points,
    coefficient_matrix,
    collect,
    factors_by_points,
    is_joint,
    is_separable,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.domains import narrowed, widened

MAX_FEATURES = 150  # in one block of a coefficient matrix


def separable_form(goal: Goal) -> Term | None:
    """The goal as a sum of products f(x) g(z), if need be by the addition formulas."""
    if not all(atom.op in ("sin", "cos") for atom in goal.term.atoms if is_joint(atom)):
        return None
    expanded = expand_angles(goal.context.normal, goal.term.expr())
    term = goal.term if expanded is None else goal.context.term(expanded)
    return term if is_separable(term) else None


def finite_rank(goal: Goal) -> Derivation | None:
    term = separable_form(goal)
    if term is None or not goal.first_try("rank", term):
        return None
    matrix = coefficient_matrix(goal.context, term)
    blocks = [_block(goal, matrix, features) for features in _connected_blocks(matrix)]
    return joined(goal, "plus", blocks) if blocks else goal.by("constant", value=NOUGHT.expr())


def _connected_blocks(matrix: dict[Monomial, dict[Monomial, Term]]) -> Iterator[list[Monomial]]:
    left = dict.fromkeys(matrix)
    while left:
        features = [next(iter(left))]
        for f in features:
            left.pop(f, None)
            features += [g for g in matrix.get(f, {}) if g not in features]
        yield features


def _block(
    goal: Goal, matrix: dict[Monomial, dict[Monomial, Term]], features: list[Monomial]
) -> Derivation:
    insist(len(features) <= MAX_FEATURES, "the coefficient matrix is too large")
    maps = [written(Term({f: 1})) for f in features]
    rows = [[written(matrix.get(f, {}).get(g, NOUGHT)) for g in features] for f in features]
    if features == [()]:
        return goal.subgoal(rows[0][0]).by("constant", value=rows[0][0])
    if len(features) == 1:
        square = goal.subgoal(product([maps[0], at(maps[0], Z)])).by("rank_one", f=maps[0])
        return scaled(goal, rows[0][0], square)
    form = Term.sum(
        c * Term({f: 1}) * goal.context.term(at(maps[features.index(g)], Z))
        for f in features
        for g, c in matrix.get(f, {}).items()
    )
    square_matrix = call("list", *(call("list", *row) for row in rows))
    return goal.subgoal(written(form)).by(
        "quadratic_form", features=call("list", *maps), matrix=square_matrix
    )


def finite_domain(goal: Goal) -> Derivation | None:
    if not goal.context.scope.domain.finite_points(MAX_GRAM_POINTS):
        return None
    return goal.by("gram_matrix", kernel=goal.expr)


def additive_part(goal: Goal) -> Derivation | None:
    """Splits off f(x) + f(z), which does not affect conditional negativity."""
    term = separable_form(goal) or goal.term
    parts = by_points(term)
    lone = term - parts["xz"]
    if not lone or not goal.first_try("additive", term):
        return None
    f = written(parts["x"] + parts[""].scaled(Fraction(1, 2)))
    rule, data = ("additive", {"f": f}) if lone.points else ("constant", {"value": written(lone)})
    found = [goal.subgoal(written(lone)).by(rule, **data)]
    if parts["xz"]:
        found.append(goal.subgoal(written(parts["xz"])).prove())
    return joined(goal, "plus", found)


def hidden_additive_part(goal: Goal) -> Derivation | None:
    """Takes off psi(x,0) + psi(0,z), where a common denominator hides that additive part."""
    context = goal.context
    ops = {atom.op for atom in goal.term.nested_atoms if is_joint(atom)}
    if not (ops and ops <= {"group", "where"} and goal.fuel):
        return None
    f = context.term(at(goal.expr, X, 0 * X))
    lone = f + context.term(at(f.expr(), Z))
    if not f.points or not goal.first_try("anchored", goal.term):
        return None
    rest = goal.expr - written(lone)
    if all(atom.op != "where" for atom in goal.term.atoms):
        rest = written(context.algebra.canonical(goal.term - lone))
    additive = goal.subgoal(written(lone)).by("additive", f=written(f))
    return goal.by("plus", additive, opposite(goal.with_less_fuel().subgoal(rest)))


def constant_minus_kernel(goal: Goal) -> Derivation | None:
    """psi = c - k, where psi(x,0) is the constant c, as for the Canberra distance."""
    context = goal.context
    if not any(e < 0 and is_joint(atom) for monomial, _ in goal.term for atom, e in monomial):
        return None
    sill = context.algebra.canonical(context.term(at(goal.expr, X, 0 * X)))
    if sill.points or not sill or not goal.first_try("saturating", goal.term):
        return None
    below = written(context.algebra.canonical(goal.term - sill))
    return goal.by(
        "plus", goal.subgoal(written(sill)).prove(), opposite(goal.with_less_fuel().subgoal(below))
    )


def opposite(goal: Goal) -> Derivation:
    positive = goal.subgoal(negated(goal.expr), POSITIVE_OF[goal.kind])
    return goal.by("negate", positive.prove())


def capped_variogram(goal: Goal) -> Derivation | None:
    """min(u, c) as c - max(0, c - u): a variogram with a sill."""
    sills = [arg for arg in goal.expr.args if not arg.points]
    if goal.expr.op != "min" or len(goal.expr.args) != 2 or len(sills) != 1:
        return None
    (c,), (u,) = sills, (arg for arg in goal.expr.args if arg.points)
    below = opposite(goal.subgoal(-call("max", 0, c - u)))
    return goal.by("plus", goal.subgoal(c).prove(), below)


def rewritten(goal: Goal) -> Derivation | None:
    """Tries other forms of the goal: factored, or with like terms collected."""
    term = goal.term
    if not goal.first_try("rewritten", term):
        return None
    if not term.points:
        return goal.by("constant", value=written(term))
    return goal.first(_other_forms(goal, term), lambda form: goal.subgoal(form).attempt_doubtful())


def homogenise_on_simplex(goal: Goal) -> Derivation | None:
    """On a simplex, a constant is a sum over the entries too: 1 is sum(x + z)/2."""
    (block, *others), constant = goal.context.scope.domain.blocks, by_points(goal.term)[""]
    if (
        block.kind != "simplex"
        or others
        or not constant
        or not goal.first_try("simplex", goal.term)
    ):
        return None
    box = widened(goal.with_less_fuel(), HALF_LINE)
    form = written(goal.term - constant) + written(constant) * call("sum", X + Z) / 2
    return narrowed(goal, box.subgoal(form).prove())


def constant_among_entries(goal: Goal) -> Derivation | None:
    """A constant beside a sum over n entries, as the sum of its n-th parts."""
    context, (entries, rest) = goal.context, gather_sums(goal.term)
    if not (entries.axis == "n" and rest) or rest.points or not goal.first_try("mean", goal.term):
        return None
    count = call("sum", X**0)
    scaled_up = context.term(count) * entries + rest
    if any(atom.op == "length" for atom in scaled_up.atoms):
        return None
    return scaled(goal, 1 / count, goal.subgoal(call("sum", written(scaled_up))).prove())


def between_its_ends(goal: Goal) -> Derivation | None:
    """What is affine in a bounded constant is a mean of its values at the two bounds."""
    term = goal.term
    inner = {each for atom in term.atoms for arg in atom.args for each in arg.nested_atoms}
    for atom in term.atoms:
        low, high = atom.bounds[:2]
        if atom.op not in ("param", "sin", "cos") or atom.points or atom in inner:
            continue
        parts = collect(term, atom.__eq__)
        if isinstance(low, float) or isinstance(high, float) or low == high:
            continue
        if parts.keys() == {(), ((atom, 1),)} and goal.first_try("ends", term):
            shares = (high - atom.expr, low), (atom.expr - low, high)
            found = []
            for share, end in shares:
                value = written(parts[()] + parts[(atom, 1),].scaled(end))
                found.append(scaled(goal, share / (high - low), goal.subgoal(value).prove()))
            return joined(goal, "plus", found)
    return None


def with_signed_lag(goal: Goal) -> Derivation | None:
    """abs(abs(x-z) - 1) beside abs(x-z) + 1, as in fractional noise, with x - z for abs(x-z)."""
    lags = [call(op, gap) for op in ("abs", "norm") for gap in (X - Z, Z - X)]

    def signed(node: Expr) -> Expr:
        if node.op != "+" or not any(arg in lags for arg in node.args):
            return node
        return call("abs", total(X - Z if arg in lags else arg for arg in node.args))

    def plain(node: Expr) -> Expr:
        return node.args[0] if node.op == "abs" and node.args[0].op == "abs" else signed(node)

    if goal.context.shape(X) or (form := transform(goal.expr, plain)) == goal.expr:
        return None
    return goal.subgoal(form).attempt() if goal.context.equal(form, goal.expr) else None


def rewritten_without_derivatives(goal: Goal) -> Derivation | None:
    """Derivatives read better when they are taken of the formula as typed."""
    return rewritten(replace(goal, fuel=0))


def _other_forms(goal: Goal, term: Term) -> Iterator[Expr]:
    parts = factors_by_points(term)
    pieces = [piece for each in parts.values() for piece in each]
    if len(term) == 1 or len(pieces) > 2 or pieces[-1][1] > 1:
        yield written_product(pieces)
        yield _with_exponentials_apart(pieces)
        if parts["xz"] and any(atom.op == "exp" for piece, _ in parts["x"] for atom in piece.atoms):
            yield product(map(written_product, parts.values()))
    if len(term) == 1:
        yield with_bases_joined(term)
    if goal.kind in (MONOTONE, BERNSTEIN) and any(atom.op == "exp" for atom in term.atoms):
        yield written(goal.context.algebra.divide_out(term))
    if len(term) > 1 and goal.kind == MONOTONE:
        yield from _with_slowest_decay_outside(term)
    if len(term) > 1:
        varying = is_joint if goal.kind == PSD else lambda atom: atom.points
        groups = collect(term, varying)
        yield total(product([written(c), written(Term({m: 1}))]) for m, c in groups.items())
        entries, rest = gather_sums(term)
        if entries and goal.kind in (PSD, CND):
            yield total(
                [call("sum", written(goal.context.algebra.canonical(entries))), written(rest)]
            )


def _with_slowest_decay_outside(term: Term) -> Iterator[Expr]:
    """exp(-u) - exp(-2*u) as exp(-u)*(1 - exp(-u))."""
    decays = [atom for atom in term.atoms if atom.op == "exp" and atom.points]
    if len(decays) == 1 and (rate := max(dict(m).get(decays[0], 0) for m in term.parts)) < 0:
        outside, inverse = (Term.of([(decays[0], sign * rate)]) for sign in (1, -1))
        yield multiply([written(outside), written(term * inverse)])


def with_bases_joined(term: Term) -> Expr:
    """(1-x)^a (1+x)^a as (1-x^2)^a."""
    ((monomial, c),) = term
    bases: dict[Rational, Term] = {}
    for atom, exponent in monomial:
        if atom.op == "group" and atom.points:
            bases[exponent] = bases.get(exponent, UNIT) * atom.args[0]
    rest = Term({tuple(p for p in monomial if p[0].op != "group" or not p[0].points): c})
    return product([written(rest), *(raised(written(b), number(e)) for e, b in bases.items())])


def _with_exponentials_apart(pieces: list[tuple[Term, int]]) -> Expr:
    """exp(a + b) as exp(a) exp(b) where a is no polynomial: it may belong to another factor."""

    def stands_apart(piece: Term) -> bool:
        (atom, *others) = piece.atoms or (None,)
        return bool(atom is not None and not others and atom.op == "exp") and any(
            (inner.points and inner.op in ("group", "abs")) or e.denominator > 1
            for monomial, _ in atom.args[0]  # type: ignore[union-attr]
            for inner, e in monomial
        )

    apart = [piece for piece in pieces if len(piece[0]) == 1 and stands_apart(piece[0])]
    rest = written_product([piece for piece in pieces if piece not in apart])
    return product([rest, *(written(piece) for piece, _ in apart)])
