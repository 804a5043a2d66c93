"""Moves a goal to a plainer domain: one factor of a product, or an interval with rational ends."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from kernproof.claim.domains import Block, Domain, Line
from kernproof.claim.expr import ZERO, Expr, X, Z, at, substitute, transform, walk
from kernproof.symbolic.forms import tidy
from kernproof.symbolic.proof.search import Derivation, Goal


def on_one_factor(goal: Goal) -> Derivation | None:
    """A kernel of the entries of a sphere, or of R^n, in a product."""
    domain = goal.context.scope.domain
    parts = {n for n in walk(goal.expr) if n.op in ("slice", "index") and n.args[0].op == "point"}
    if len(domain.blocks) == 1 or len({node.data for node in parts}) != 1:
        return None
    if substitute(goal.expr, dict.fromkeys(parts, ZERO)).points:
        return None
    phi, entries = next(iter(parts)).with_args([X]), range(domain.least_dimension)
    taken = entries[slice(*phi.data)] if phi.op == "slice" else entries[phi.data :][:1]
    for block, part in domain.parts():
        if entries[part] == taken and (block.kind != "box" or domain.dimension is None):
            kernel = substitute(goal.expr, {node: node.args[0] for node in parts})
            alone = Domain((replace(block, power=""),))
            return goal.by("compose", goal.subgoal(kernel, on=alone).prove(), phi=phi)
    return None


def on_rational_ends(goal: Goal) -> Derivation | None:
    """A kernel on [a,b] is one on [0,1], rescaled, or one on a wider set."""
    domain = goal.context.scope.domain
    if not domain.has_formulas or not goal.first_try("ends", goal.expr):
        return None
    return goal.first([_widened, _rescaled], lambda way: way(goal, domain))


def _widened(goal: Goal, domain: Domain) -> Derivation | None:
    wide = Domain(tuple(replace(block, formulas=None) for block in domain.blocks))
    found = goal.subgoal(goal.expr, on=wide).attempt_doubtful()
    return found and goal.by("compose", found, phi=X)


def _rescaled(goal: Goal, domain: Domain) -> Derivation | None:
    block, *others = domain.blocks
    if others:
        return None
    (low, high), (low_open, high_open) = block.ends, block.open_ends
    if low and high:
        width = tidy(goal.context, high - low)
        line = Line(Fraction(0), Fraction(1), low_open, high_open)
        phi, back = (X - low) / width, low + width * X
    else:
        line = Line(Fraction(0), None, low_open if low else high_open)
        phi, back = (X - low, low + X) if low else ((high or ZERO) - X,) * 2
    phi = tidy(goal.context, phi)
    there = goal.subgoal(ZERO, on=Domain((Block("box", block.size, line, power=block.power),)))
    back = tidy(there.context, back) if block.size == 1 else back

    def plain(node: Expr) -> Expr:
        is_small = node.op in ("+", "min", "max", "abs") and not there.context.shape(node)
        return tidy(there.context, node) if is_small else node

    kernel = at(goal.expr, back, at(back, Z))
    options = (transform(kernel, plain), tidy(there.context, kernel))
    found = goal.first(options, lambda each: there.subgoal(each).attempt_doubtful())
    return found and goal.by("compose", found, phi=phi)
