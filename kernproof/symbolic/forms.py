"""Splits an expression into summands, factors and powers, and builds readable ones from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kernproof.checker.algebra import Context, Term
from kernproof.claim.expr import (
    ONE,
    ZERO,
    Expr,
    X,
    Z,
    add,
    at,
    call,
    multiply,
    number,
    parameter,
    substitute,
    transform,
)
from kernproof.claim.numbers import rational_value

BOTH = frozenset("xz")
MINUS_ONE, HALF = -ONE, ONE / 2
HOLE = parameter("·")  # holds the place of a part; no formula can have this name


def negated(expr: Expr) -> Expr:
    if expr == ZERO:
        return expr
    if expr.op == "+":
        return add(map(negated, expr.args))
    return expr.args[0] if expr.op == "neg" else -expr


def summands(expr: Expr) -> list[Expr]:
    if expr.op == "neg" and expr.args[0].op in ("+", "neg"):
        return [negated(each) for each in summands(expr.args[0])]
    return [part for arg in expr.args for part in summands(arg)] if expr.op == "+" else [expr]


def factors(expr: Expr) -> list[Expr]:
    """Its factors: a sign is the factor -1, and a divisor d the factor 1/d."""
    if expr.op == "*":
        return [part for arg in expr.args for part in factors(arg)]
    if expr.op == "neg":
        return [MINUS_ONE, *factors(expr.args[0])]
    if expr.op == "/":
        return [*factors(expr.args[0]), *map(_reciprocal, factors(expr.args[1]))]
    return [] if expr == ONE else [expr]


def _reciprocal(factor: Expr) -> Expr:
    if factor == MINUS_ONE:
        return factor
    return factor.args[1] if _is_reciprocal(factor) else 1 / factor


def _is_reciprocal(factor: Expr) -> bool:
    return factor.op == "/" and factor.args[0] == ONE


def product(parts: Iterable[Expr]) -> Expr:
    """The inverse of `factors`."""
    flat = [factor for part in parts for factor in factors(part)]
    above = multiply(f for f in flat if f != MINUS_ONE and not _is_reciprocal(f))
    below = [factor.args[1] for factor in flat if _is_reciprocal(factor)]
    whole = above / multiply(below) if below else above
    return -whole if flat.count(MINUS_ONE) % 2 else whole


def total(parts: Iterable[Expr]) -> Expr:
    return add(part for part in parts if part != ZERO)


def distributed(expr: Expr) -> list[Expr]:
    """Its summands, with c*(a + b) as c*a and c*b."""
    return [each for part in summands(expr) for each in _multiplied_in(part)]


def _multiplied_in(expr: Expr) -> list[Expr]:
    parts = factors(expr)
    varying = [part for part in parts if part.points]
    if len(varying) != 1:
        return [expr]
    return [product(each if p.points else p for p in parts) for each in summands(varying[0])]


def powers(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each way to read it as base^exponent, from the outside in: abs(u) is (u^2)^(1/2)."""
    op, args = expr.op, expr.args
    if op == "^" and not args[1].points:
        base, exponent = args
    elif op == "sqrt" or _is_reciprocal(expr):
        base, exponent = args[-1], HALF if op == "sqrt" else MINUS_ONE
    elif op == "abs" or (op == "norm" and len(args) == 1):
        yield (args[0] ** 2 if op == "abs" else expr**2), HALF
        return
    elif op == "norm" and args[1].op != "inf":
        yield call("sum", call("abs", args[0]) ** args[1]), folded(1 / args[1])
        return
    else:
        return
    yield base, exponent
    for inner, times in powers(base):
        yield inner, folded(product([times, exponent]))


def folded(expr: Expr) -> Expr:
    """The expression as one number, if it is a rational constant."""
    value = rational_value(expr)
    return expr if value is None else number(value)


def raised(base: Expr, exponent: Expr) -> Expr:
    if exponent in (ONE, MINUS_ONE, HALF):
        return base if exponent == ONE else call("sqrt", base) if exponent == HALF else 1 / base
    return base**exponent


def written(term: Term) -> Expr:
    """A normal form as an expression, with `dot` and `norm` in place of sums over the entries."""
    return transform(term.expr(), _familiar)


def tidy(context: Context, expr: Expr) -> Expr:
    """The shorter of the expression and its normal form."""
    return min(expr, written(context.term(expr)), key=lambda each: len(str(each)))


def is_defined(context: Context, expr: Expr) -> bool:
    return context.holds(call("==", expr, expr))


def _familiar(node: Expr) -> Expr:
    inner = node.args[0] if node.op == "sum" else ZERO
    if inner.op == "^" and inner.args[1] == number(2):
        return call("norm", inner.args[0]) ** 2
    if inner.op == "*" and [arg.points for arg in inner.args] == [{"x"}, {"z"}]:
        return call("dot", *inner.args)
    return node


def behind_a_map(expr: Expr) -> tuple[Expr, Expr] | None:
    """(k, f) if the expression has the form k(f(x), f(z)), with f as large as can be."""
    parts = dict.fromkeys(_of_one_point(expr, "x"))
    candidate = min(parts, key=lambda part: len(str(part)), default=None)
    while candidate is not None:
        holes = {candidate: Expr("param", (), "·x"), at(candidate, Z): Expr("param", (), "·z")}
        kernel = substitute(expr, holes)
        if not kernel.points:
            return substitute(kernel, dict(zip(holes.values(), (X, Z), strict=True))), candidate
        candidate = next((arg for arg in candidate.args if arg.points), None)
    return None


def _of_one_point(expr: Expr, point: str) -> Iterator[Expr]:
    if expr.points == {point}:
        yield expr
    elif point in expr.points:
        for arg in expr.args:
            yield from _of_one_point(arg, point)
