"""Kernels that are written as a difference of two terms, and are valid all the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import permutations
from operator import mul

from kernproof.checker.algebra import Term
from kernproof.checker.rules import (
    BERNSTEIN,
    HALF_LINE,
    MAX_DISTINCT,
    MONOTONE,
    OPEN_HALF_LINE,
    over_distinct,
)
from kernproof.claim.expr import Expr, X, at, substitute, walk
from kernproof.symbolic.forms import (
    BOTH,
    HOLE,
    distributed,
    factors,
    negated,
    powers,
    tidy,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect, ratio
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.domains import at_any_entry
from kernproof.symbolic.proof.tactics.leaves import half_of


def increment(goal: Goal) -> Derivation | None:
    """g(f(x) + f(z)) - g(psi), as in bifractional Brownian motion."""
    parts = distributed(goal.expr)
    if len(parts) != 2 or not goal.first_try("increment", goal.term):
        return None
    options = (each for pair in permutations(parts) for each in _two_values(goal, *pair))
    return goal.first(options, lambda option: _increment(goal, *option))


def _two_values(goal: Goal, first: Expr, second: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """(g, a, b), where a is additive, the first is g(a) and the second may be -g(b)."""
    for a in (node for node in walk(first) if node.op == "+" and node.points == BOTH):
        g = substitute(first, {a: HOLE})
        if g.points or goal.context.shape(a) or by_points(goal.context.term(a))["xz"]:
            continue
        g = substitute(g, {HOLE: X})
        inner = [n for n in walk(second) if n.points == BOTH and not goal.context.shape(n)]
        exponents = [e for factor in factors(g) for base, e in powers(factor) if base == X]
        roots = [
            base ** tidy(goal.context, e / outer)
            for outer in exponents
            for factor in factors(second)
            for base, e in list(powers(factor))[:1]
        ]
        yield from ((g, a, b) for b in [*roots, *inner])


def _increment(goal: Goal, g: Expr, a: Expr, b: Expr) -> Derivation | None:
    context = goal.context
    context.require_equal(at(g, a) - at(g, b), goal.expr)
    line = OPEN_HALF_LINE if context.holds(a > 0) and context.holds(b > 0) else HALF_LINE
    function = goal.subgoal(g, BERNSTEIN, line).attempt()
    function = function or goal.subgoal(negated(g), MONOTONE, line).prove()
    step = goal.with_less_fuel().subgoal(a + negated(b)).prove()
    return goal.by("increment", function, step, f=half_of(goal, a))


def difference_of_shifts(goal: Goal) -> Derivation | None:
    """g(t + c) - g(t), or its opposite, as in sqrt(t + 4) - sqrt(t + 1)."""
    parts = distributed(goal.expr)
    if len(parts) != 2 or not goal.first_try("translates", goal.term):
        return None
    options = (
        (early, step)
        for early, late in permutations(parts)
        for step in _steps(goal, early, late)
        if goal.context.holds(step > 0) and goal.context.equal(at(early, X + step), -late)
    )

    def with_step(option: tuple[Expr, Expr]) -> Derivation:
        early, step = option
        g = goal.subgoal(early).attempt() or goal.subgoal(negated(early), BERNSTEIN).prove()
        return goal.by("difference", g, step=step)

    return goal.first(options, with_step)


def _steps(goal: Goal, early: Expr, late: Expr) -> Iterator[Expr]:
    """Guesses at the shift c: differences between the offsets of linear parts of the two."""

    def offsets(expr: Expr) -> Iterator[Term]:
        for node in (each for each in walk(expr) if each.op in ("+", "point")):
            term = goal.context.term(node)
            offset = by_points(term)[""]
            if slope := ratio(goal.context, term - offset, goal.context.term(X)):
                yield goal.context.term(written(offset) / written(slope))

    return iter(dict.fromkeys(written(b - a) for a in offsets(early) for b in offsets(late)))


def symmetric_polynomial(goal: Goal) -> Derivation | None:
    """A polynomial in sums over the entries, with the terms sorted by which entries coincide."""
    monomials = collect(goal.term, lambda atom: atom.points)
    sums = all(a.op == "sum" and e == int(e) > 0 for m in monomials for a, e in m)
    if not (sums and len(monomials) > 1 and goal.first_try("distinct", goal.term)):
        return None
    weights: dict[tuple[Term, ...], list[Term]] = defaultdict(list)
    for monomial, c in monomials.items():
        bodies = [atom.args[0] for atom, e in monomial for _ in range(int(e))]
        if len(bodies) > MAX_DISTINCT:
            return None
        for blocks in _partitions(bodies):
            weights[tuple(sorted((reduce(mul, block) for block in blocks), key=repr))].append(c)
    totals = {bodies: Term.sum(each) for bodies, each in weights.items()}
    kept = {bodies: written(c) for bodies, c in totals.items() if not c.is_zero}
    goal.context.require(*(c >= 0 for c in kept.values()))
    found = [_at_distinct_entries(goal, bodies, c) for bodies, c in kept.items()]
    return joined(goal, "plus", found) if found else None


def _partitions(items: list[Term]) -> Iterator[list[list[Term]]]:
    if not items:
        yield []
        return
    for blocks in _partitions(items[1:]):
        yield [items[:1], *blocks]
        for i, block in enumerate(blocks):
            yield [*blocks[:i], [items[0], *block], *blocks[i + 1 :]]


def _at_distinct_entries(goal: Goal, bodies: tuple[Term, ...], weight: Expr) -> Derivation:
    if not bodies:
        return goal.subgoal(weight).prove()
    kernels, line = list(map(written, bodies)), goal.context.scope.domain.lines[0]
    premises = [goal.subgoal(at_any_entry(goal, kernel), on=line).prove() for kernel in kernels]
    whole = goal.subgoal(written(goal.context.term(over_distinct(kernels))))
    return scaled(goal, weight, whole.by("distinct_entries", *premises, phi=X))
