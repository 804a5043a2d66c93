"""Shows that an integral, sum or product is defined: its body is, and it converges absolutely."""

from __future__ import annotations

from itertools import count
from typing import Protocol

from kernproof.checker.algebra.growth import falls_faster_than
from kernproof.checker.algebra.intervals import ANY, NONNEGATIVE, POSITIVE, Interval
from kernproof.checker.algebra.normal import Normaliser
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.binders import INTEGRAL, body_at, is_infinite, whole_fact
from kernproof.claim.expr import Expr, parameter, parameters, walk
from kernproof.claim.functions import FUNCTIONS

_CONTINUOUS = ("param", "+", "*", "/", "neg", "^", "@", "list", "index", "slice", "where")
_CONTINUOUS_REDUCTIONS = ("dot", "norm", "sum", "prod")


class Context(Protocol):
    """What is used here of a context, which itself asks this module for its totals."""

    normal: Normaliser

    def given(self, *comparisons: Expr) -> Context: ...
    def holds(self, comparison: Expr) -> bool: ...
    def require(self, *comparisons: Expr) -> None: ...
    def require_defined(self, expr: Expr) -> None: ...


def range_facts(node: Expr, t: Expr) -> list[Expr]:
    """That `t` is a value of the variable. An integral does not see its ends."""
    low, high = node.args[2:]
    is_open = node.op == INTEGRAL
    facts = [] if is_open else [whole_fact(t)]
    facts += [] if is_infinite(low) else [t > low if is_open else t >= low]
    return facts + ([] if is_infinite(high) else [t < high if is_open else t <= high])


def has_ordered_ends(context: Context, node: Expr) -> bool:
    low, high = node.args[2:]
    return is_infinite(low) or is_infinite(high) or context.holds(low <= high)


def identify(context: Context, given: tuple[Expr, ...], node: Expr) -> tuple[object, Interval]:
    """A key that only nodes of equal value share, and a range. Raises unless it is defined."""
    taken = {name for expr in (node, *given) for name in parameters(expr)}
    t = next(parameter(name) for n in count() if (name := f"·{n}") not in taken)
    ends = tuple(end if is_infinite(end) else context.normal(end) for end in node.args[2:])
    try:
        insist(node.op != INTEGRAL or has_ordered_ends(context, node), "its ends are in no order")
        inside = context.given(*range_facts(node, t))
        body = inside.normal(body_at(node, t))
        _require_convergence(context, node, t)
    except UnprovedError as error:
        reason = error.reason.replace(t.data, node.args[1].data)
        message = f"cannot show that {node} is defined: {reason}"
        raise UnprovedError(message, error.condition, error.exhausted) from None
    bounds = NONNEGATIVE if inside.normal.signs.by_intervals(body, ">=") else ANY
    if inside.normal.signs.by_intervals(body, ">") and _is_inhabited(context, node):
        bounds = POSITIVE
    return (t, body, ends), bounds


def _is_inhabited(context: Context, node: Expr) -> bool:
    low, high = node.args[2:]
    if is_infinite(low) or is_infinite(high):
        return True
    if node.op == INTEGRAL:
        return context.holds(low < high)
    return context.normal.is_integer(low) and context.holds(low <= high)


def _require_convergence(context: Context, node: Expr, t: Expr) -> None:
    low, high = node.args[2:]
    if node.op == INTEGRAL:
        require_continuous_in(context.given(*range_facts(node, t)), body_at(node, t), t)
    for end, outwards in ((low, -1), (high, 1)):
        if is_infinite(end):
            place, power = outwards * t, -1
        elif node.op == INTEGRAL and not _is_continuous_at(context, node, t, outwards):
            place, power = end - outwards / t, 1
        else:
            continue
        # As t grows, `place` runs to the end. The power is that at which the integral diverges.
        facts = range_facts(node, place) if node.op == INTEGRAL else range_facts(node, place)[1:]
        tail = context.given(*[whole_fact(t)] * (node.op != INTEGRAL), t > 1, *facts)
        converges = falls_faster_than(
            tail.normal.algebra, tail.normal(body_at(node, place)), t, power
        )
        insist(converges, f"it may diverge at {end}")


def _is_continuous_at(context: Context, node: Expr, t: Expr, side: int) -> bool:
    """At the lower end for a side of -1, at the upper end for 1."""
    closing = {">": ">="} if side < 0 else {"<": "<="}
    facts = [Expr(closing.get(fact.op, fact.op), fact.args) for fact in range_facts(node, t)]
    try:
        require_continuous_in(context.given(*facts), body_at(node, t), t)
    except UnprovedError:
        return False
    return True


def require_continuous_in(context: Context, expr: Expr, t: Expr) -> None:
    """As a function of the parameter `t`, with all else held."""
    context.require_defined(expr)
    for node in (each for each in walk(expr) if t.data in parameters(each)):
        if node.op == "^" and t.data in parameters(node.args[1]):
            context.require(node.args[0] > 0)  # 0^t jumps at t = 0
        is_known = node.op in FUNCTIONS and FUNCTIONS[node.op].continuous
        continuous = is_known or node.op in _CONTINUOUS + _CONTINUOUS_REDUCTIONS
        insist(continuous, f"cannot show that {node} is continuous")
