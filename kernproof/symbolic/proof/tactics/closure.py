"""Follows the form of a formula: its sums, products, constants and factors of one point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import UNIT, Term
from kernproof.checker.rules import CND, PSD
from kernproof.claim.expr import ONE, ZERO, Expr, Z, at, walk
from kernproof.symbolic.forms import (
    BOTH,
    factors,
    negated,
    product,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    by_points,
    factors_by_points,
    is_joint,
    is_separable,
    rank_one,
    ratio,
)

MAX_GROUPINGS = 12  # ways to join the parts that fail alone with others


def constant(goal: Goal) -> Derivation | None:
    return goal.by("constant", value=goal.expr)


def scaled(goal: Goal, factor: Expr, found: Derivation) -> Derivation:
    if goal.context.term(factor) == UNIT:
        return found
    factor = tidy(goal.context, factor)
    return goal.subgoal(product([factor, found.expr])).by("scale", found, factor=factor)


def joined(goal: Goal, rule: str, parts: Sequence[Derivation]) -> Derivation:
    """The sum ("plus") or product ("times") of the parts."""
    combine = total if rule == "plus" else product
    return goal.subgoal(combine(p.expr for p in parts)).by(rule, *parts) if parts[1:] else parts[0]


def sum_of_parts(goal: Goal) -> Derivation | None:
    parts = summands(goal.expr)
    if len(parts) < 2:
        return None
    lone = [part for part in parts if part.points != BOTH]
    if goal.kind.of_kernels and any(part.points for part in lone):
        if len(lone) == len(parts):
            return None
        parts = [part for part in parts if part.points == BOTH]
        parts = [*parts, total(lone)] if goal.kind == CND else [*parts, *lone]
    found = _in_groups(goal, parts, total, whole=False)
    return joined(goal, "plus", found) if found else None


def product_of_parts(goal: Goal) -> Derivation | None:
    parts = factors(goal.expr)
    if len(parts) < 2:
        return None
    constants = [part for part in parts if _is_constant(goal, part)]
    varying = [part for part in parts if part not in constants]
    lone = [part for part in varying if goal.kind == PSD and _is_rank_one(goal, part)]
    rest = [part for part in varying if part not in lone]
    factor, f = product(constants), ONE
    if lone:
        split = _symmetric_factor(goal, lone)
        if split is None:
            return None
        factor, f = product([factor, split[0]]), split[1]
    factor = tidy(goal.context, factor)
    if not goal.context.holds(factor >= 0):
        negatable = [part for part in rest if part.op == "+"] or rest[:1]
        if not (negatable and goal.context.holds(factor <= 0)):
            goal.context.require(factor >= 0)
        factor = tidy(goal.context, negated(factor))
        with_one_negated = ([negated(p) if p is each else p for p in rest] for each in negatable)
        return goal.first(with_one_negated, lambda option: _product(goal, factor, f, option))
    return _product(goal, factor, f, rest)


def of_rank_one(goal: Goal) -> Derivation | None:
    """A power or an exponential that is f(x) f(z), as 2^(x+z) is."""
    if goal.expr.op not in ("exp", "^") or not _is_rank_one(goal, goal.expr):
        return None
    base, exponent = goal.expr.args[0], goal.expr.args[-1]
    parts = by_points(goal.context.term(exponent))
    if exponent.points and (goal.expr.op == "exp" or not base.points):
        half = written(parts["x"] + parts[""].scaled(Fraction(1, 2)))
        f = goal.expr.with_args([*goal.expr.args[:-1], half])
        return goal.by("rank_one", f=f)
    return None


def _product(goal: Goal, factor: Expr, f: Expr, rest: list[Expr]) -> Derivation | None:
    conjugated = product([f, *rest, at(f, Z)])
    if not rest:
        return scaled(goal, factor, goal.subgoal(conjugated).by("rank_one", f=f))
    stripped = factor != ONE or f != ONE
    if goal.kind.multiplicative:
        found = _in_groups(goal, rest, product, whole=stripped or len(rest) == 1)
    else:
        found = [goal.subgoal(product(rest)).prove()]
    if not found:
        return None
    core = joined(goal, "times", found)
    return scaled(
        goal, factor, core if f == ONE else goal.subgoal(conjugated).by("conjugate", core, f=f)
    )


def plus_slack(goal: Goal, parts: list[Derivation], slack: Term) -> Derivation | None:
    """The goal as the sum of the parts and of what they leave over."""
    rest = [goal.subgoal(written(slack)).prove()] if slack else []
    return joined(goal, "plus", [*parts, *rest])


def up_to_a_factor(goal: Goal, found: Derivation) -> Derivation | None:
    factor = ratio(goal.context, goal.term, goal.context.term(found.expr))
    return goal.restate(scaled(goal, written(factor), found)) if factor else None


def _is_constant(goal: Goal, part: Expr) -> bool:
    """The dimension is one, even where it is written sum(x^0)."""
    has_dimension = any(node.op == "^" and node.args[1] == ZERO for node in walk(part))
    return not (part.points and (not has_dimension or goal.context.term(part).points))


def _is_rank_one(goal: Goal, part: Expr) -> bool:
    """Whether it is a function of x times one of z."""
    if part.points != BOTH:
        return True
    term = _term_if_defined(goal, part)
    return bool(term) and is_separable(term) and not factors_by_points(term)["xz"]


def _symmetric_factor(goal: Goal, parts: list[Expr]) -> tuple[Expr, Expr] | None:
    """(c, f) with c f(x) f(z) equal to the product, in the user's notation where it shows f."""
    term, f = goal.context.term(product(parts)), product(p for p in parts if p.points == {"x"})
    c = ratio(goal.context, term, goal.context.term(f * at(f, Z)))
    return rank_one(goal.context, term) if c is None else (written(c), f)


def _term_if_defined(goal: Goal, expr: Expr) -> Term:
    """Its normal form, or 0: the proof of an inner kernel may yet show that it is defined."""
    try:
        return goal.context.term(expr)
    except UnprovedError:
        return Term({})


def _in_groups(
    goal: Goal, parts: list[Expr], combine: Callable[[list[Expr]], Expr], whole: bool
) -> list[Derivation] | None:
    """Proves each part alone, or else in a group with others.

    `whole` allows a single group of all the parts.
    """
    if len(parts) == 1:
        return [found] if (found := goal.subgoal(parts[0]).attempt()) else None
    alone = {index: goal.subgoal(part).attempt_part([part]) for index, part in enumerate(parts)}
    groups = []
    while failed := [index for index, found in alone.items() if found is None]:
        options = dict.fromkeys(_groupings(goal, parts, list(alone), failed))
        useful = [each for each in options if len(each) > 1 and (whole or len(each) < len(parts))]
        for group in useful[:MAX_GROUPINGS]:
            pieces = [parts[index] for index in group]
            if found := goal.subgoal(combine(pieces)).attempt_part(pieces):
                groups.append(found)
                alone = {index: each for index, each in alone.items() if index not in group}
                break
        else:
            return None
    return [*groups, *(found for found in alone.values() if found)]


def _groupings(
    goal: Goal, parts: list[Expr], free: list[int], failed: list[int]
) -> Iterator[tuple[int, ...]]:
    """Groups that hold the first failed part, the likeliest first."""
    terms = {index: _term_if_defined(goal, parts[index]) for index in free}
    first, proved = failed[0], [index for index in free if index not in failed]

    def varying_atoms(index: int, nested: bool) -> set[int]:
        atoms = terms[index].nested_atoms if nested else terms[index].atoms
        if not goal.kind.of_kernels:
            return {atom for atom in atoms if atom.points and atom.args}
        return {atom for atom in atoms if is_joint(atom)}

    for nested in (False, True):
        own = varying_atoms(first, nested)
        yield tuple(
            i for i in free if varying_atoms(i, nested) == own or varying_atoms(i, nested) & own
        )
    yield tuple(failed)
    yield tuple(free)
    yield from (tuple(sorted({*failed, other})) for other in proved)
    yield from (tuple(sorted({first, other})) for other in free)
    yield from (tuple(sorted({first, *others})) for others in combinations(free[:6], 2))
