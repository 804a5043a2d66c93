"""Radial functions whose Fourier transform can be written down."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from functools import partial

from kernproof.checker.algebra import NOUGHT, UNIT, Context, Monomial, Term, interior
from kernproof.checker.rules import HALF_LINE, WAVES, radial
from kernproof.claim.expr import ZERO, Expr, X, Z, at, call, transform, walk
from kernproof.symbolic.forms import written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect, formal_inverse, ratio
from kernproof.symbolic.proof.tactics.radial import pieces_of, rate_of

MAX_PIECE_DEGREE = 10

Member = tuple[str, int, Term, Term]  # a family of the table of transforms, and its k, a and b
Members = dict[Member, Term]  # with their weights
Reading = list[tuple[Member, Term]]


def known_transform(goal: Goal) -> Derivation | None:
    members = members_of(goal.context, goal.term)
    if not members:
        return None
    return goal.by("bochner", **table(list(members)), weights=weights(members, list(members)))


def autoregression(goal: Goal) -> Derivation | None:
    """On the integers, a sum of damped waves of the lag."""
    domain = goal.context.scope.domain
    if domain.dimension != 1 or not domain.lines[0].integer:
        return None
    line = goal.context.on(HALF_LINE)
    members = members_of(line, line.term(at(goal.expr, X, ZERO))) or {}
    if not members or any(family not in ("cos", "sin") or k for family, k, _, _ in members):
        return None
    sums: dict[tuple[Term, Term], list[Term]] = defaultdict(lambda: [NOUGHT, NOUGHT])
    for (family, _, a, b), weight in members.items():
        sign = -1 if b.primitive[0] < 0 else 1
        sums[a, b.scaled(sign)][family == "sin"] += weight.scaled(sign if family == "sin" else 1)
    rows = (
        call("list", *map(written, (line.algebra.exp(-a), b, *pair)))
        for (a, b), pair in sums.items()
    )
    return goal.by("rational_spectrum", phi=X, rows=call("list", *rows))


def members_of(context: Context, function: Term) -> Members | None:
    """The function as a weighted sum of members of the table of transforms."""
    phases = (atom.args[0] for atom in function.atoms if atom.op in ("sin", "cos") and atom.points)
    if any(by_points(phase)[""] for phase in phases):
        function = context.term(transform(function.expr(), partial(_without_phase, context)))
    parts = collect(function, lambda atom: atom.points)
    if any(atom.op == "group" for monomial in parts for atom, _ in monomial):
        parts = collect(context.algebra.divide_out(function), lambda atom: atom.points)
    members: Members = defaultdict(lambda: NOUGHT)
    for monomial, c in parts.items():
        readers = (_damped_waves, _gaussian, _lorentzian, _band, _matern)
        found = next(filter(None, (read(context, monomial) for read in readers)), None)
        if not found:
            return None
        for member, weight in found:
            members[member] += c * weight
    return members


def _without_phase(context: Context, node: Expr) -> Expr:
    if node.op not in ("sin", "cos") or not node.points:
        return node
    parts = by_points(context.term(node.args[0]))
    c, s, cos, sin = (call(f, written(parts[p])) for p in ("", "x") for f in ("cos", "sin"))
    return cos * c - sin * s if node.op == "cos" else sin * c + cos * s


def table(members: list[Member]) -> dict[str, Expr | str]:
    rows = (call("list", k, written(a), written(b)) for _, k, a, b in members)
    return {"families": " ".join(member[0] for member in members), "rows": call("list", *rows)}


def weights(function: Members, members: list[Member]) -> Expr:
    return call("list", *(written(function.get(member, NOUGHT)) for member in members))


def _decay(context: Context, monomial: Monomial, shape: Expr) -> tuple[Term | None, int, Monomial]:
    """(a, k, rest) for x^k exp(-a*shape) rest; a is None if none fits."""
    logarithm = Term.sum(atom.args[0].scaled(e) for atom, e in monomial if atom.op == "exp")
    degree = next((e for atom, e in monomial if atom.op == "point"), 0)
    rest = tuple(power for power in monomial if power[0].op not in ("exp", "point"))
    rate = ratio(context, -logarithm, context.term(shape))
    return (rate if degree.denominator == 1 and degree >= 0 else None), int(degree), rest


def _damped_waves(context: Context, monomial: Monomial) -> Reading:
    a, degree, rest = _decay(context, monomial, X)
    waves = _harmonics(context, rest) if a else None
    return [
        (("sin" if is_sine else "cos", degree, a or NOUGHT, b), Term.number(weight))
        for (b, is_sine), weight in (waves or {}).items()
    ]


def _harmonics(context: Context, powers: Monomial) -> dict[tuple[Term, bool], Fraction] | None:
    """A product of sines and cosines of multiples of x, as a sum: weights by (rate, is a sine)."""
    waves = {(NOUGHT, False): Fraction(1)}
    for atom, count in powers:
        rate = _frequency(context, atom.args[0]) if atom.op in ("sin", "cos") else None
        if rate is None or count.denominator > 1 or count < 0:
            return None
        for _ in range(int(count)):
            last, waves = waves, defaultdict(Fraction)
            for (b, is_sine), weight in last.items():
                sine = atom.op == "sin"
                waves[b + rate, is_sine != sine] += weight * (-1 if is_sine and sine else 1) / 2
                waves[b - rate, is_sine != sine] += weight * (-1 if sine and not is_sine else 1) / 2
    return waves


def _gaussian(context: Context, monomial: Monomial) -> Reading:
    a, degree, rest = _decay(context, monomial, X**2)
    return [(("gaussian", degree // 2, a, NOUGHT), UNIT)] if a and not (rest or degree % 2) else []


def _lorentzian(context: Context, monomial: Monomial) -> Reading:
    if len(monomial) != 1 or monomial[0][0].op != "group":
        return []
    ((atom, exponent),) = monomial
    parts = collect(atom.args[0], lambda each: each.points)
    width = ratio(context, atom.args[0] - parts.get((), NOUGHT), context.term(X**2))
    if not width or () not in parts or exponent.denominator > 1 or exponent > 0:
        return []
    inverse, power = formal_inverse(context, width), int(-exponent)
    return [(("lorentzian", power - 1, parts[()] * inverse, NOUGHT), inverse**power)]


def _band(context: Context, monomial: Monomial) -> Reading:
    is_sinc = [(atom.op, e) for atom, e in monomial] == [("sinc", 1)]
    rate = rate_of(context, monomial[0][0].args[0]) if is_sinc else None
    return [(("band", 0, rate, NOUGHT), UNIT)] if rate else []


def _matern(context: Context, monomial: Monomial) -> Reading:
    """Any `where` that is a multiple of Matérn's function away from 0."""
    whole = Term({monomial: 1}).expr()
    bessels = [node for node in walk(whole) if node.op == "besselk" and node.points]
    if len(bessels) != 1 or bessels[0].args[0].points:
        return []
    away, (order, argument) = context.given(X > 0), bessels[0].args
    rate = rate_of(away, away.term(argument))
    weight = ratio(away, away.term(whole), away.term(argument**order * bessels[0]))
    if not (rate and weight):
        return []
    a, b, c = (context.term(each) for each in (written(rate), order, written(weight)))
    return [(("matern", 0, a, b), c)]


def _frequency(context: Context, angle: Term) -> Term | None:
    """b, if the angle is b*x; b may depend on z."""
    rate = angle * formal_inverse(context, context.term(X))
    return None if "x" in rate.points else rate


def piecewise_transform(goal: Goal) -> Derivation | None:
    pieces, knots = pieces_of(goal)
    dimension = goal.kind.dimension | 1
    if goal.kind.named or not (goal.fuel and knots and pieces[-1] == ZERO and dimension in WAVES):
        return None
    context = goal.context
    away = interior(context)  # a piece further out may have a pole at 0
    integrands = (written(away.term(piece * WAVES[dimension])) for piece in pieces[:-1])
    expansions = [_waves(context, context.term(each)) for each in integrands]
    if any(each is None for each in expansions):
        return None
    orders: dict[Term, int] = defaultdict(int)
    for degree, rate, _, _ in (wave for each in expansions for wave in each or ()):
        orders[rate] = max(orders[rate], degree + 2 - degree % 2)
    poles = [
        written(context.term(Z) - rate) for rate, order in orders.items() for _ in range(order // 2)
    ]
    integrals = [written(_integral(context, each or [], orders)) for each in expansions]
    data = {"pieces": pieces, "knots": knots, "integrals": integrals, "poles": poles}
    lists = {name: call("list", *values) for name, values in data.items()}
    found = goal.subgoal(goal.expr, radial(dimension)).by("compact_spectrum", **lists)
    return found if dimension == goal.kind.dimension else goal.by("lower_dimension", found)


Wave = tuple[int, Term, bool, Term]  # c x^degree sin(rate*x) or cos: degree, rate, is a sine, c


def _waves(context: Context, term: Term) -> list[Wave] | None:
    """The term as a sum of waves, each with a rate z + b."""
    found, z = [], next(iter(context.term(Z).parts))
    for monomial, c in collect(term, lambda atom: "x" in atom.points).items():
        degree = next((e for atom, e in monomial if atom.op == "point"), 0)
        harmonics = _harmonics(context, tuple(p for p in monomial if p[0].op != "point"))
        if harmonics is None or degree not in range(MAX_PIECE_DEGREE + 1):
            return None
        for (rate, is_sine), weight in harmonics.items():
            sign = rate.parts.get(z, 1)
            found.append(
                (int(degree), rate.scaled(sign), is_sine, c.scaled(weight * sign**is_sine))
            )
    return found


def _integral(context: Context, waves: list[Wave], orders: dict[Term, int]) -> Term:
    """Their antiderivative, by parts, times the product of each rate to its order."""
    parts, x = [], context.term(X)
    for degree, rate, is_sine, c in waves:
        others = math.prod((r**order for r, order in orders.items() if r != rate), start=c)
        for j in range(degree + 1):
            turns = -is_sine - j - 1  # each integration turns the cosine back by a quarter
            wave = context.algebra.function(
                "cos", rate * x + context.algebra.pi.term.scaled(Fraction(turns, 2))
            )
            factor = (x ** (degree - j) * rate ** (orders[rate] - j - 1)).scaled(
                (-1) ** j * math.perm(degree, j)
            )
            parts.append(others * factor * wave)
    return Term.sum(parts)
