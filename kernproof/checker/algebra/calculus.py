"""Continuity, derivatives, and signs that follow from the sign of a derivative."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.domains import Line
from kernproof.claim.expr import ONE, ZERO, Expr, X, add, at, call, multiply, number, walk
from kernproof.claim.functions import FUNCTIONS, is_reduction

MAX_SIGN_DERIVATIVES = 3


def derivative(expr: Expr, point: Expr = X) -> Expr:
    """The derivative by a point that is a number, or by an entry in a normal form. It is true on
    any open set where it and the function are defined: nothing is simplified, so no singularity
    is lost."""
    known: dict[Expr, Expr] = {point: ONE}

    def by_point(node: Expr) -> Expr:
        is_other_entry = node.op == "index" and node.args[0].op == "point" and node != point
        if is_other_entry or point.points.isdisjoint(node.points):
            return ZERO
        if node not in known:
            known[node] = _chain_rule(node, [by_point(arg) for arg in node.args])
        return known[node]

    return by_point(expr)


def _chain_rule(node: Expr, slopes: list[Expr]) -> Expr:
    op, args = node.op, node.args
    if op in ("+", "neg"):
        return node.with_args(slopes)
    if op == "*":
        varying = (i for i, slope in enumerate(slopes) if slope != ZERO)
        return add(multiply([*args[:i], slopes[i], *args[i + 1 :]]) for i in varying)
    if op == "/":
        return slopes[0] / args[1] - node * slopes[1] / args[1]
    if op == "^" and args[1].points:
        return node * (slopes[1] * call("log", args[0]) + args[1] * slopes[0] / args[0])
    if op == "^":
        return args[1] * args[0] ** (args[1] - 1) * slopes[0]
    return add(partial * slopes[i] for i, partial in partials(node, slopes))


def partials(node: Expr, slopes: Sequence[Expr]) -> Iterator[tuple[int, Expr]]:
    """A function's derivative by each argument whose slope is not 0, with the argument's index."""
    insist(node.op in FUNCTIONS and not is_reduction(node), f"cannot differentiate {node}")
    for index, partial in enumerate(FUNCTIONS[node.op].partials(*node.args)):
        if slopes[index] != ZERO:
            if partial is None:
                raise UnprovedError(f"cannot differentiate {node}")
            yield index, partial


def slope(context: Context, expr: Expr, point: Expr = X) -> Expr:
    """The derivative in normal form, once it is shown to exist throughout the context."""
    context.require_defined(expr)
    return context.term(derivative(expr, point)).expr()


def require_continuous(context: Context, expr: Expr) -> None:
    context.require_defined(expr)
    for node in walk(expr):
        if node.op == "^" and node.args[1].points:
            context.require(node.args[0] > 0)  # 0^t jumps at t = 0
        elif node.points and node.op not in ("point", "index", "^", "+", "*", "/", "neg"):
            insist(_is_continuous(node), f"cannot show that {node} is continuous")


def _is_continuous(node: Expr) -> bool:
    if node.op not in FUNCTIONS:
        return False
    function, last_alone = FUNCTIONS[node.op], not any(arg.points for arg in node.args[:-1])
    return function.continuous or (function.continuous_in_last and last_alone)


def interval_of(context: Context) -> Line:
    """The domain, which must be an interval of the line."""
    domain = context.scope.domain
    (block, *_) = domain.blocks
    is_interval = domain.dimension == 1 and block.geometry.is_line_at_size_one
    insist(not domain.has_formulas, "this needs an interval whose ends are rational")
    insist(is_interval and not (block.line.integer or block.line.values), "this needs an interval")
    return block.line


def interior(context: Context) -> Context:
    """The same context, on its interval without the ends."""
    return context.on(replace(interval_of(context), low_open=True, high_open=True))


def require_nonnegative(context: Context, function: Expr) -> None:
    """f(x) >= 0 on an interval: directly, or since f is so at an end and rises from there."""
    if not _nonnegative(context, function, MAX_SIGN_DERIVATIVES):
        context.require(function >= 0)


def _nonnegative(context: Context, function: Expr, derivatives: int) -> bool:
    if context.holds(function >= 0):
        return True
    if not derivatives or function.points != {"x"}:
        return False
    if context.signs.looks_false(context.term(function), ">="):
        return False
    line = interval_of(context)
    ends = [
        (line.low, 1, replace(line, low_open=False)),
        (line.high, -1, replace(line, high_open=False)),
    ]
    for end, inwards, closed in ends:
        if end is not None and context.holds(at(function, end) >= 0):
            try:
                require_continuous(context.on(closed), function)
                rise = number(inwards) * slope(interior(context), function)
            except UnprovedError:
                continue
            if _nonnegative(interior(context), rise, derivatives - 1):
                return True
    return False
