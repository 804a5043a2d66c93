"""Polynomials in the fractional part of a difference, by their Fourier series."""

from __future__ import annotations

from kernproof.checker.algebra import NOUGHT
from kernproof.checker.rules import REPRESENTATIONS
from kernproof.claim.expr import call, parameter, substitute
from kernproof.symbolic.forms import BOTH, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import collect
from kernproof.symbolic.proof.tactics.closure import plus_slack, scaled
from kernproof.symbolic.proof.tactics.mixtures import represented

DEGREES = (6, 4, 2)


def bernoulli_polynomials(goal: Goal) -> Derivation | None:
    """Korobov's kernels and periodic splines: sums of Bernoulli polynomials, and a constant."""
    floors = {atom for atom in goal.term.atoms if atom.op == "floor" and atom.points == BOTH}
    if len(floors) != 1:
        return None
    u = written(floors.pop().args[0])
    whole, context = call("floor", u), goal.context
    rest, found = goal.term, []
    for degree in DEGREES:
        row = f"bernoulli {degree}"
        basis = context.term(substitute(REPRESENTATIONS[row].sides[0], {parameter("u"): u}))
        (top,) = (context.term(whole) ** degree).parts
        weight = collect(rest, lambda atom: atom.points).get(top, NOUGHT).scaled(basis.parts[top])
        if weight:
            found.append(scaled(goal, written(weight), represented(goal, row, u)))
            rest -= weight * basis
    if rest.points or not found:
        return None
    return plus_slack(goal, found, rest)
