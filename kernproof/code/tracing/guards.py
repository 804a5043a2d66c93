"""Finds the guards against rounding in a traced formula, and gives the formula without them.

A guard is a floor, clip or epsilon of at most 1e-6 on a distance, on a divisor, or on an argument
at the edge of its function's domain; a cap on a distance at a million times the kernel's own scale;
or a branch or cap whose effect is below rounding. A term that is added to the result is never one,
and nor is a floor as wide as the kernel's own scale.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Protocol

from kernproof.claim.expr import (
    ZERO,
    Expr,
    add,
    call,
    multiply,
    number,
    substitute,
    transform,
    walk,
)
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.numbers import rational_value
from kernproof.code.tracing.constants import MAX_GUARD

NEAR_EDGE = 1e-2  # an argument that stays farther from the edge needs no epsilon
_EDGES = (-1, 0, 1)  # where the domains of the language's functions end
_SCALINGS = ("*", "/", "^", "sqrt", "abs", "list", "min", "max")
_ARITHMETIC = (*_SCALINGS, "+", "neg", "sum", "norm")


class Guard(NamedTuple):
    written: Expr
    meant: Expr


class Facts(Protocol):
    """What is known of expressions on the domain, for the parameters' ranges."""

    def constant(self, expr: Expr) -> float | None:
        """The value of a number that depends on no point and no parameter."""

    def least_seen(self, expr: Expr) -> float:
        """The least value at a sample of pairs of points, or 0 if that is 0 but for rounding."""

    def vanishes_on_diagonal(self, expr: Expr) -> bool: ...

    def is_nonnegative(self, expr: Expr) -> bool:
        """Whether the checker shows it."""

    def is_gross(self, formula: Expr, guard: Guard) -> bool:
        """Whether it changes k(x, x) by much of the kernel's size, at the present parameters."""

    def falls_within(self, formula: Expr, distance: Expr, reach: float) -> bool:
        """Whether the kernel makes most of its change before the distance is at `reach`."""

    def is_below_rounding(self, formula: Expr, guard: Guard, active: Expr) -> bool:
        """Whether the guard, which acts where `active` holds, leaves the formula's value alone."""


@dataclass(frozen=True)
class _Place:
    """How the value of a node is used in the rest of the formula."""

    in_result: bool = False  # it is only added and scaled
    in_divisor: bool = False
    in_argument: bool = False  # of a divisor, or of a function whose domain has an edge
    in_length: bool = False  # it is the operand of a norm, an absolute value or a square
    # The formula is undefined as soon as the value passes these.
    low: Fraction | int | None = None
    high: Fraction | int | None = None


def without_guards(formula: Expr, facts: Facts) -> tuple[Expr, tuple[Guard, ...]]:
    guards: list[Guard] = []
    while guard := next(_guards(formula, facts), None):
        guards.append(guard)
        formula = _dropped(formula, guard)
    return formula, tuple(guards)


def has_stray_epsilon(formula: Expr) -> bool:
    """Whether a constant as small as a guard does more than add a term to the result."""
    sizes = (
        node.data for node, place in _places(formula) if node.op == "num" and not place.in_result
    )
    return any(0 < size <= MAX_GUARD for size in sizes)


def _guards(formula: Expr, facts: Facts) -> Iterator[Guard]:
    for node, place in _places(formula):
        rule = _RULES.get(node.op)
        meant = rule(node, place, facts) if rule else None
        if meant is not None and not facts.is_gross(formula, Guard(node, meant)):
            yield Guard(node, meant)
    for node in walk(formula):
        for meant, active in _without_branch(node, facts):
            if facts.is_below_rounding(formula, Guard(node, meant), active):
                yield Guard(node, meant)
        if distance := _under_far_cap(formula, node, facts):
            yield Guard(node, distance)


def _under_far_cap(formula: Expr, node: Expr, facts: Facts) -> Expr | None:
    """cos(min(r/l, 1e8)), where the cap keeps later powers of the distance from overflowing."""
    bound = _clip_bound(node, facts)
    if bound is None or bound.is_floor or (reach := bound.limit * MAX_GUARD) < 1:
        return None
    is_distance = facts.vanishes_on_diagonal(bound.value) and facts.least_seen(bound.value) >= 0
    return bound.value if is_distance and facts.falls_within(formula, node, reach) else None


def _dropped(formula: Expr, guard: Guard) -> Expr:
    """With r = d + eps, the sum 1 + r holds the guard too, though not as a node of its own."""
    written, meant = guard

    def merged(node: Expr) -> Expr:
        if node.op == "+" and set(written.args) < set(node.args):
            others = list(node.args)
            for term in set(written.args):
                others.remove(term)
            return add([*others, meant])
        return node

    formula = substitute(formula, {written: meant})
    is_plain_sum = written.op == "+" and len(set(written.args)) == len(written.args)
    return transform(formula, merged) if is_plain_sum else formula


def _places(formula: Expr) -> Iterator[tuple[Expr, _Place]]:
    seen, pending = set(), [(formula, _Place(in_result=True))]
    while pending:
        if (item := pending.pop()) not in seen:
            seen.add(item)
            yield item
            node, place = item
            pending += [(arg, _operand_place(node, i, place)) for i, arg in enumerate(node.args)]


def _operand_place(node: Expr, index: int, place: _Place) -> _Place:
    op, power = node.op, rational_value(node.args[1]) if node.op == "^" else None
    if (op, index) == ("/", 1):
        return _Place(in_divisor=True, in_argument=True)
    if (op, index) in (("^", 1), ("where", 0)):
        return _Place()
    if op == "where":
        return replace(place, low=None, high=None)
    if op in ("min", "max") and len(node.args) == 2:
        return place
    if op == "sqrt":
        return _Place(in_divisor=place.in_divisor, in_argument=True, low=0, high=place.high)
    if op in FUNCTIONS and (bounds := FUNCTIONS[op].bounds(index)):
        ends = {sign[0]: end for sign, end in bounds.items()}
        return _Place(in_argument=True, low=ends.get(">"), high=ends.get("<"))
    if op == "^" and (power is None or power < 0 or power.denominator > 1):
        divides = place.in_divisor or node.args[1].op == "neg" or (power or 0) < 0
        is_root = power is not None and power.denominator > 1
        return _Place(in_divisor=divides, in_argument=True, low=0 if is_root else None)
    return _Place(
        in_result=place.in_result and op in ("+", "*", "/", "neg", "sum"),
        in_divisor=place.in_divisor and op in _SCALINGS,
        in_argument=place.in_argument and op in _ARITHMETIC,
        in_length=(op in ("norm", "abs") or power == 2) and index == 0,
    )


def _epsilon(node: Expr, place: _Place, facts: Facts) -> Expr | None:
    """sqrt(r2 + 1e-12), dot/(norms + 1e-12), norm(x - z + 1e-6)."""
    terms = [term for term in node.args if not 0 < (facts.constant(term) or 0) <= MAX_GUARD]
    rest = add(terms)
    if len(terms) == len(node.args) or place.in_result or facts.constant(rest) is not None:
        return None
    is_guard = (
        place.in_divisor
        or (place.in_argument and 0 <= facts.least_seen(rest) <= NEAR_EDGE)
        or (facts.vanishes_on_diagonal(rest) and (place.in_length or facts.least_seen(rest) >= 0))
    )
    return rest if is_guard else None


def _shrinking_factor(node: Expr, place: _Place, facts: Facts) -> Expr | None:
    """acos((1 - 1e-7)*c), acos(c/(1 + 1e-7))."""
    if place.high is None:
        return None
    if node.op == "/":
        return node.args[0] if 0 < (facts.constant(node.args[1]) or 0) - 1 <= MAX_GUARD else None
    factors = [each for each in node.args if not 0 < 1 - (facts.constant(each) or 0) <= MAX_GUARD]
    return multiply(factors) if len(factors) < len(node.args) else None


class _Bound(NamedTuple):
    """A value is held to, or compared with, a constant. `is_floor`: it acts on low values."""

    value: Expr
    limit: float
    is_floor: bool

    @property
    def edge(self) -> int | None:
        """The edge of a domain that the limit lies on, or just inside."""
        inward = 1 if self.is_floor else -1
        return next((e for e in _EDGES if 0 <= inward * (self.limit - e) <= MAX_GUARD), None)

    def room(self, edge: int) -> Expr:
        """How far the value is inside the edge."""
        excess = self.value - edge if edge else self.value
        return excess if self.is_floor else -excess


def _bound(left: Expr, right: Expr, is_floor: bool, facts: Facts) -> _Bound | None:
    """`is_floor` is for a constant on the right."""
    first, second = facts.constant(left), facts.constant(right)
    if first is None:
        return None if second is None else _Bound(left, second, is_floor)
    return _Bound(right, first, not is_floor) if second is None else None


def _clip_bound(node: Expr, facts: Facts) -> _Bound | None:
    if node.op not in ("min", "max") or len(node.args) != 2:
        return None
    bound = _bound(node.args[0], node.args[1], True, facts)
    return bound and bound._replace(is_floor=node.op == "max")


def _clip(node: Expr, place: _Place, facts: Facts) -> Expr | None:
    """max(r2, 1e-36), acos(min(c, 1 - 1e-9)). What cuts off real values is part of the kernel."""
    bound = _clip_bound(node, facts)
    if bound is None or (edge := bound.edge) is None:
        return None
    room = bound.room(edge)
    if not (place.in_argument or facts.vanishes_on_diagonal(room)):
        return None
    at_edge = edge == (place.low if bound.is_floor else place.high)
    if facts.least_seen(room) < 0:
        is_inside = at_edge and bound.limit != edge and not place.in_divisor
        return call(node.op, bound.value, edge) if is_inside else None
    # At the edge a sample is enough: were it passed elsewhere, no proof would be found.
    return bound.value if at_edge or facts.is_nonnegative(room) else None


def _branches(node: Expr, facts: Facts) -> Iterator[tuple[_Bound, Expr, Expr]]:
    """A `where` on a threshold, from both sides: a bound, the value past it, the value within."""
    if node.op == "where" and node.args[0].op in ("<", "<=", ">", ">="):
        test, chosen, otherwise = node.args
        if bound := _bound(test.args[0], test.args[1], test.op[0] == "<", facts):
            yield bound, chosen, otherwise
            yield bound._replace(is_floor=not bound.is_floor), otherwise, chosen


def _threshold(node: Expr, place: _Place, facts: Facts) -> Expr | None:
    """where(r < 1e-9, a, b) stands for where(r == 0, a, b), and where(r == 0, 1e-9, r) for r."""
    test, chosen, otherwise = node.args
    if test.op == "==" and _is_zero_where(test, otherwise):
        stand_in = facts.constant(substitute(chosen, _zeros(otherwise))) or 0
        is_guarded = place.in_argument or facts.vanishes_on_diagonal(otherwise)
        return otherwise if 0 < stand_in <= MAX_GUARD and is_guarded else None
    for bound, past, within in _branches(node, facts):
        if (edge := bound.edge) is None or bound.limit == edge:
            continue
        room, sources = bound.room(edge), _zeros(bound.value)
        is_guarded = (
            place.in_argument
            or facts.vanishes_on_diagonal(room)
            or any(each in sources and inner.in_argument for each, inner in _places(within))
        )
        if is_guarded and facts.least_seen(room) >= 0 and facts.is_nonnegative(room):
            return _only_at(edge, bound.value, past, within)
    return None


def _is_zero_where(equality: Expr, value: Expr) -> bool:
    left, right = equality.args
    known = _zeros(left) if right == ZERO else {left - right: ZERO, right - left: ZERO}
    is_length = value.op in ("abs", "norm") and value.args[0] in known
    return value in known or is_length


def _only_at(edge: int, value: Expr, special: Expr, general: Expr) -> Expr:
    known = {value: number(edge)} if edge else _zeros(value)
    return call("where", call("==", value, edge), substitute(special, known), general)


def _zeros(value: Expr) -> dict[Expr, Expr]:
    """Expressions that are 0 whenever the value is: for abs(t)/2, also abs(t) and t."""
    is_kept = value.op in ("abs", "sqrt", "/", "^", "neg")
    if value.op == "*" and all(rational_value(each) for each in value.args[:-1]):
        return {value: ZERO} | _zeros(value.args[-1])
    return {value: ZERO} | (_zeros(value.args[0]) if is_kept else {})


def _without_branch(node: Expr, facts: Facts) -> Iterator[tuple[Expr, Expr]]:
    """What a cap or a branch may stand for, and the test for where it differs from that."""
    if bound := _clip_bound(node, facts):
        active = call("!=", node, bound.value)
        yield bound.value, active
        if 0 < abs(bound.limit) <= MAX_GUARD:
            yield call(node.op, bound.value, 0), active
    if node.op == "where" and all(facts.constant(arm) is not None for arm in node.args[1:]):
        return  # an indicator, however small its weight
    for bound, past, within in _branches(node, facts):
        active = call("==", call("where", node.args[0], 1, 0), int(past is node.args[1]))
        yield within, active
        if bound.is_floor and bound.limit > 0:
            yield _only_at(0, bound.value, past, within), active


_RULES = {
    "+": _epsilon,
    "*": _shrinking_factor,
    "/": _shrinking_factor,
    "min": _clip,
    "max": _clip,
    "where": _threshold,
}
