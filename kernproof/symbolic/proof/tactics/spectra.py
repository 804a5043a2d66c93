"""Radial functions whose Fourier transform can be written down."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from kernproof.checker.algebra import NOUGHT, Context, Monomial, Term
from kernproof.checker.rules import WAVES, radial
from kernproof.claim.expr import ZERO, Expr, X, Z, call, number
from kernproof.symbolic.forms import written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import collect, formal_inverse, ratio
from kernproof.symbolic.proof.tactics.radial import pieces_of, rate_of

MAX_PIECE_DEGREE = 10


def known_transform(goal: Goal) -> Derivation | None:
    families = {
        "damped_waves": _damped_waves,
        "gaussians": _gaussians,
        "lorentzians": _lorentzians,
        "bands": _bands,
    }
    for rule, read in families.items():
        if rows := read(goal):
            table = call("list", *(call("list", *row) for row in rows))
            return goal.by(rule, terms=table)
    return None


def _by_decay(goal: Goal, shape: Expr) -> Iterator[tuple[Term | None, int, Monomial, Term]]:
    """(a, k, rest, c) for each monomial c x^k exp(-a*shape) rest; a is None if none fits."""
    for monomial, c in collect(goal.term, lambda atom: atom.points).items():
        logarithm = Term.sum(atom.args[0].scaled(e) for atom, e in monomial if atom.op == "exp")
        degree = next((e for atom, e in monomial if atom.op == "point"), 0)
        rest = tuple(power for power in monomial if power[0].op not in ("exp", "point"))
        rate = ratio(goal.context, -logarithm, goal.context.term(shape))
        yield (rate if degree.denominator == 1 and degree >= 0 else None), int(degree), rest, c


def _damped_waves(goal: Goal) -> list[list[Expr]] | None:
    rows: dict[tuple[int, Term, Term], list[Term]] = defaultdict(lambda: [NOUGHT, NOUGHT])
    for a, degree, rest, c in _by_decay(goal, X):
        waves = _harmonics(goal.context, rest)
        if not a or waves is None:
            return None
        for (b, is_sine), weight in waves.items():
            rows[degree, a, b][is_sine] += c.scaled(weight)
    return [[number(k), *map(written, (a, b, *pair))] for (k, a, b), pair in rows.items()]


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


def _gaussians(goal: Goal) -> list[list[Expr]] | None:
    rows = []
    for a, degree, rest, c in _by_decay(goal, X**2):
        if not a or rest or degree % 2:
            return None
        rows.append([number(degree // 2), written(a), written(c)])
    return rows


def _lorentzians(goal: Goal) -> list[list[Expr]] | None:
    context, rows = goal.context, []
    for monomial, c in collect(
        context.algebra.divide_out(goal.term), lambda atom: atom.points
    ).items():
        if len(monomial) != 1 or monomial[0][0].op != "group":
            return None
        ((atom, exponent),) = monomial
        parts = collect(atom.args[0], lambda each: each.points)
        width = ratio(context, atom.args[0] - parts.get((), NOUGHT), context.term(X**2))
        if not width or () not in parts or exponent.denominator > 1:
            return None
        inverse = formal_inverse(context, width)
        weight = c * inverse ** int(-exponent)
        rows.append([number(-exponent - 1), written(parts[()] * inverse), written(weight)])
    return rows


def _bands(goal: Goal) -> list[list[Expr]] | None:
    rows = []
    for monomial, c in collect(goal.term, lambda atom: atom.points).items():
        is_sinc = [(atom.op, e) for atom, e in monomial] == [("sinc", 1)]
        rate = rate_of(goal.context, monomial[0][0].args[0]) if is_sinc else None
        if rate is None:
            return None
        rows.append([ZERO, written(rate), written(c)])
    return sorted(rows, key=lambda row: sum(goal.context.holds(o[1] > row[1]) for o in rows))


def _frequency(context: Context, angle: Term) -> Term | None:
    """b, if the angle is b*x; b may depend on z."""
    rate = angle * formal_inverse(context, context.term(X))
    return None if "x" in rate.points else rate


def piecewise_transform(goal: Goal) -> Derivation | None:
    pieces, knots = pieces_of(goal)
    dimension = goal.kind.dimension | 1
    if not (goal.fuel and knots and pieces[-1] == ZERO and dimension in WAVES):
        return None
    context = goal.context
    expansions = [_waves(context, context.term(piece * WAVES[dimension])) for piece in pieces[:-1]]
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
