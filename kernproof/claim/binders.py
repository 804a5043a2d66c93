"""Integrals, sums and products with a bound variable.

Each is a node with the operands (body, variable, low, high). The variable is a leaf "bound", which
is no parameter. A sum or product runs over the integers between its ends, and may be empty.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache

from kernproof.claim.expr import INF, Expr, Operand, call, lift, parameter, substitute, walk
from kernproof.claim.printer import BINDERS as BINDERS

INTEGRAL, SUM, PRODUCT = BINDERS


def bind(op: str, body: Expr, name: str, low: Operand, high: Operand) -> Expr:
    """The node in which the parameter of that name is the bound variable."""
    variable = Expr("bound", (), name)
    return call(op, substitute(body, {parameter(name): variable}), variable, low, high)


def body_at(node: Expr, value: Operand) -> Expr:
    """The body, with a value that has no free variable in place of the bound variable."""
    body, variable = node.args[:2]

    @cache
    def visit(part: Expr) -> Expr:
        if variable not in free_variables(part):
            return part
        if part.op in BINDERS and part.args[1] == variable:
            return part.with_args([*part.args[:2], *map(visit, part.args[2:])])
        return lift(value) if part == variable else part.with_args(map(visit, part.args))

    return visit(body)


@lru_cache(maxsize=1 << 14)
def free_variables(expr: Expr) -> frozenset[Expr]:
    """The variables in it that are bound further out."""
    if expr.op == "bound":
        return frozenset([expr])
    if expr.op in BINDERS:
        body, variable, low, high = expr.args
        return free_variables(body) - {variable} | free_variables(low) | free_variables(high)
    return frozenset().union(*map(free_variables, expr.args))


def fixed_parts(expr: Expr, variables: frozenset[Expr]) -> Iterator[Expr]:
    """The largest parts that are free of these variables, and of those bound inside."""
    if not variables & free_variables(expr):
        yield from [] if is_infinite(expr) else [expr]
        return
    for index, arg in enumerate(expr.args):
        is_inside = expr.op in BINDERS and index < 2
        yield from fixed_parts(arg, variables | {expr.args[1]} if is_inside else variables)


def is_infinite(end: Expr) -> bool:
    return end in (INF, -INF)


def whole_fact(variable: Expr) -> Expr:
    """The comparison by which a scope says that a parameter is a whole number."""
    return call("==", call("floor", variable), variable)


def has_binder(expr: Expr) -> bool:
    return any(node.op in BINDERS for node in walk(expr))
