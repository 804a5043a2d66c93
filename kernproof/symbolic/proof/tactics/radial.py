"""Radial functions in a given dimension: known ones, compact support, and spectra."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from kernproof.checker import insist
from kernproof.checker.algebra import Context, Term, interior, slope
from kernproof.checker.rules import HALF_LINE, MONOTONE, radial
from kernproof.claim.expr import ONE, ZERO, Expr, X, at, call, number, walk
from kernproof.symbolic.forms import product, tidy, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    collect,
    factors_by_points,
    formal_inverse,
    ratio,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import scaled, up_to_a_factor
from kernproof.symbolic.proof.tactics.functions import known
from kernproof.symbolic.proof.tactics.profile import simplify_substitution


def _dilated(goal: Goal, name: str, rate: Expr, *parameters: Expr) -> Derivation:
    found = known(goal, goal.kind, name, HALF_LINE, *parameters)
    rate = tidy(goal.context, rate if goal.context.holds(rate >= 0) else call("abs", rate))
    if rate == ONE:
        return found
    return goal.subgoal(at(found.expr, product([rate, X]))).by("dilate", found, factor=rate)


def rate_of(context: Context, argument: Term) -> Term | None:
    return ratio(context, argument, context.term(X))


def wave(goal: Goal) -> Derivation | None:
    """cos, sinc and Bessel functions of a multiple of x."""
    waves = [node for node in walk(goal.expr) if node.op in ("cos", "sinc", "besselj")]
    if not waves or (goal.expr != waves[0] and goal.expr.op != "where"):
        return None
    rate = rate_of(goal.context, goal.context.term(waves[0].args[-1]))
    order = waves[0].args[0] if waves[0].op == "besselj" else ZERO
    return None if rate is None else _dilated(goal, waves[0].op, written(rate), order)


def in_every_dimension(goal: Goal) -> Derivation | None:
    if any(
        atom.op in ("sin", "cos", "abs", ">") and atom.points for atom in goal.term.nested_atoms
    ):
        return None
    square = goal.subgoal(simplify_substitution(at(goal.expr, call("sqrt", X))), MONOTONE)
    return goal.by("every_dimension", square.prove())


def pieces_of(goal: Goal) -> tuple[list[Expr], list[Expr]]:
    """The smooth pieces of the function, and the places where they meet, in order."""
    context = goal.context
    kinks = [
        a.args[0] for a in goal.term.nested_atoms if a.op in ("abs", ">", "where") and a.points
    ]
    for atom in (atom for atom in goal.term.nested_atoms if atom.op == "where"):  # it hides more
        kinks += goal.each(walk(atom.expr), lambda node: _kink(context, node))
    knots = list(dict.fromkeys(knot for kink in kinks for knot in _roots(context, kink)))
    knots = sorted(knots, key=lambda knot: sum(context.holds(other < knot) for other in knots))
    bounds = [[X > ZERO], *([X > knot] for knot in knots)]
    spans = [[*low, X < high] for low, high in zip(bounds, knots, strict=False)] + bounds[-1:]
    return [_piece(context.given(*span), goal.expr) for span in spans], knots


def _kink(context: Context, node: Expr) -> Term | None:
    sides = node.args[0].args if node.op == "where" else node.args
    is_kink = node.op in ("where", "min", "max") and node.points
    return context.term(sides[0] - sides[-1]) if is_kink else None


def _piece(context: Context, expr: Expr) -> Expr:
    """The formula within one span, with its powers as they were typed where that is possible."""

    def resolved(node: Expr) -> Expr:
        if node.op == "where":
            return resolved(node.args[1] if context.holds(node.args[0]) else node.args[2])
        args = [resolved(arg) for arg in node.args]
        if node.op in ("min", "max") and len(args) == 2:
            return args[context.holds(args[0] >= args[1]) != (node.op == "max")]
        if node.op == "abs" and node.points:
            return args[0] if context.holds(args[0] >= 0) else -args[0]
        return node.with_args(args) if args else node

    return ZERO if not context.term(expr) else resolved(expr)


def _roots(context: Context, term: Term) -> Iterator[Expr]:
    """The positive roots of its factors that are a + b*u(x), for a power or an exponential u."""
    for factor, _ in term.factors[2]:
        parts = collect(factor, lambda atom: atom.points)
        if len(parts) == 2 and () in parts:
            (monomial,) = (m for m in parts if m)
            value = written(-parts[()] * formal_inverse(context, parts[monomial]))
            (atom, exponent), *others = monomial
            root = value ** number(1 / Fraction(exponent))
            if atom.op == "exp" and (rate := rate_of(context, atom.args[0])):
                root = call("log", root) / written(rate)
            if not others and context.holds(root > 0):
                yield written(context.term(root))


def polya(goal: Goal) -> Derivation | None:
    if any(atom.op in ("sin", "cos") and atom.points for atom in goal.term.nested_atoms):
        return None
    pieces, knots = pieces_of(goal)
    data = {"knots": call("list", *knots)} if knots else {}
    return goal.by("polya", pieces=call("list", *pieces), **data)


def polya_in_the_plane(goal: Goal) -> Derivation | None:
    if goal.kind != radial(2) or any(a.op in ("sin", "cos") for a in goal.term.nested_atoms):
        return None
    pieces, knots = pieces_of(goal)
    roots = [tidy(goal.context, call("sqrt", knot)) for knot in knots]
    data = {"knots": call("list", *roots)} if knots else {}
    return goal.by("polya_in_the_plane", pieces=at(call("list", *pieces), X**2), **data)


def compact_support(goal: Goal) -> Derivation | None:
    pieces, knots = pieces_of(goal)
    if len(knots) != 1 or pieces[1] != ZERO:
        return None
    return goal.first(
        [_askey, _wendland, _euclid_hat, _montee, _minus_askey],
        lambda way: goal.restate_if_found(way(goal, pieces[0], knots[0])),
    )


def _exponent(inside: Context, function: Expr, base: Expr) -> Expr | None:
    """a, if the function is a constant times base^a."""
    top = inside.term(slope(inside, function) * base)
    a = ratio(inside, top, inside.term(function * slope(inside, base)))
    return None if a is None else written(a)


def _askey(goal: Goal, piece: Expr, end: Expr) -> Derivation | None:
    a = _exponent(goal.context.given(X > 0, X < end), piece, 1 - X / end)
    if a is None:
        return None
    return scaled(goal, tidy(goal.context, at(piece, 0)), _dilated(goal, "askey", 1 / end, a))


def _wendland(goal: Goal, piece: Expr, end: Expr) -> Derivation | None:
    """Wendland's function of any smoothness, which is hypergeometric."""
    context, inside = goal.context, goal.context.given(X > 0, X < end)
    gauss = next((node for node in walk(piece) if node.op == "hyp2f1" and node.points), None)
    if gauss is None or not inside.equal(gauss.args[3], 1 - (X / end) ** 2):
        return None
    a = tidy(context, gauss.args[0] + gauss.args[1] - ONE / 2)
    found = _dilated(goal, "wendland", 1 / end, a, tidy(context, gauss.args[2] - a - 1))
    c = ratio(inside, inside.term(piece), inside.term(found.expr))
    return scaled(goal, written(c), found) if c else None


def _euclid_hat(goal: Goal, piece: Expr, end: Expr) -> Derivation | None:
    inside, base = goal.context.given(X > 0, X < end), end**2 - X**2
    fall = written(inside.algebra.canonical(-inside.term(slope(inside, piece))))
    a = _exponent(inside, fall, base)
    c = None if a is None else ratio(inside, inside.term(fall), inside.term(base**a))
    if a is None or not c:
        return None
    unit = product([piece, 1 / written(c)])
    hat = goal.subgoal(call("where", X < end, unit, 0)).by("euclid_hat", piece=unit, end=end, a=a)
    return scaled(goal, written(c), hat)


def _montee(goal: Goal, piece: Expr, end: Expr) -> Derivation:
    inside = goal.context.given(X > 0, X < end)
    fall = inside.algebra.canonical(-inside.term(slope(inside, piece) / X))
    lower = _with_symbolic_powers(inside, fall, piece)
    goal.context.given(X < end).require_defined(lower)
    endless = any(atom.op == "exp" and atom.args[0].fraction[1] for atom in fall.atoms)
    insist(not endless, "this has derivatives of every order at its end")
    premise = goal.subgoal(call("where", X < end, lower, 0), goal.kind.higher(2))
    return goal.subgoal(call("where", X < end, piece, 0)).by(
        "montee", premise.prove(), piece=piece, end=end
    )


def _minus_askey(goal: Goal, piece: Expr, end: Expr) -> Derivation | None:
    """Subtracts the multiple of Askey's function that leaves slope 0 at 0, as montée needs."""
    inside = goal.context.given(X > 0, X < end)
    vanishing = inside.term(end - X).primitive[1]
    order = next((count for f, count in inside.term(piece).factors[2] if f == vanishing), 0)
    if not order:
        return None
    weight = goal.context.term(-at(slope(inside, piece), 0) * end / order)
    if weight.is_zero:
        return None
    askey = scaled(goal, written(weight), _dilated(goal, "askey", 1 / end, number(order)))
    rest = written(inside.term(piece - written(weight) * (1 - X / end) ** order))
    return goal.by("plus", askey, _montee(goal, rest, end))


def _with_symbolic_powers(inside: Context, term: Term, model: Expr) -> Expr:
    """The term with exp(a*log(b)) as a power of b again, which is defined where b is 0 too."""
    for node in walk(model):
        if node.op == "^" and node.args[0].points and inside.term(node.args[1]).atoms:
            for drop in (1, 2, 0):
                power = node.args[0] ** tidy(inside, node.args[1] - drop)
                rest = inside.algebra.canonical(term * inside.term(1 / power))
                if not any(atom.points for atom, _ in rest.fraction[1]):
                    return product([written(rest), power])
    return written_product([each for pieces in factors_by_points(term).values() for each in pieces])


def damped_cosine(goal: Goal) -> Derivation | None:
    """exp(-a*x) cos(b*x), whose transform in an even dimension holds a complex root."""
    context = goal.context
    waves = [atom for atom in goal.term.atoms if atom.op == "cos" and atom.points]
    if len(goal.term) != 1 or len(waves) != 1:
        return None
    decay = Term.sum(a.args[0].scaled(-e) for m, _ in goal.term for a, e in m if a.op == "exp")
    a, b = rate_of(context, decay), rate_of(context, waves[0].args[0])
    if not (a and b):
        return None
    found = _dilated(
        goal, "damped cos", written(b), tidy(context, written(a) / call("abs", written(b)))
    )
    return up_to_a_factor(goal, found)


def turning_bands(goal: Goal) -> Derivation | None:
    """g + c x g', where g is a power or an exponential in the function."""
    context, inside = goal.context, interior(goal.context)
    nodes = [node for node in walk(goal.expr) if node.op in ("^", "exp") and node.points]
    shifted = [
        n.args[0] ** tidy(context, n.args[1] + 1)
        for n in nodes
        if n.args[0].op == "+" and n.args[1:]
    ]

    def of(g: Expr) -> Derivation | None:
        weight = ratio(inside, inside.term(goal.expr - g), inside.term(X * slope(inside, g)))
        if not weight:
            return None
        context.require(written(weight) >= 0, written(weight) * goal.kind.dimension_formula <= 1)
        premise = goal.with_less_fuel(3).subgoal(g, goal.kind.higher(2)).prove()
        return goal.by("turning_bands", premise, f=goal.expr, weight=written(weight))

    return goal.first([*shifted, *(node for node in nodes if node.op == "exp")], of)
