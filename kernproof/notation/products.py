"""Multiplies factors that stand side by side: numbers, vectors, their transposes and matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn, TypeAlias

from kernproof.claim.arrays import transposed
from kernproof.claim.expr import Expr, call, walk
from kernproof.claim.parser import has_matrix, is_vector

Fail: TypeAlias = Callable[[str, "Factor", str], NoReturn]


@dataclass(frozen=True)
class Factor:
    expr: Expr
    start: int
    end: int
    is_row: bool = False  # a vector with the mark of a transpose
    sign: str = ""  # the one before it, if there is one


def varies(expr: Expr) -> bool:
    return bool(expr.points) or any(node.op == "indexed" for node in walk(expr))


def is_linear(expr: Expr) -> bool:
    """Whether print shows it as a vector: true of `(x - z)/l`, and false of `exp(x)`."""
    if expr.op in ("+", "*", "/", "neg"):
        vectors = list(filter(is_vector, expr.args))
        is_scaled = sum(bool(each.points) for each in vectors) <= 1
        is_shifted = all(is_vector(arg) or arg.op == "param" for arg in expr.args)
        is_allowed = is_shifted if expr.op == "+" else is_scaled
        return bool(vectors) and is_allowed and all(map(is_linear, vectors))
    return expr.op in ("point", "list", "map", "array", "slice", "@") and is_vector(expr)


def transpose(factor: Factor) -> Factor:
    if factor.expr.op == "psd":
        return factor
    if has_matrix(factor.expr):
        return replace(factor, expr=transposed(factor.expr))
    return replace(factor, is_row=True)


def multiply(factors: Sequence[Factor], fail: Fail) -> Expr:
    done: list[Expr] = []
    rest = list(factors)
    while rest:
        factor = rest.pop(0)
        if factor.is_row and not rest and done:
            done.append(_with_row_vectors(done.pop(), factor, fail))
        elif factor.is_row:
            done.append(_bilinear_form(factor, rest, fail))
        elif done and _is_matrix_product(done[-1], factor):
            done[-1] @= factor.expr
        elif done and factor.sign == "·" and is_linear(done[-1]) and is_linear(factor.expr):
            done[-1] = call("dot", done[-1], factor.expr)
        else:
            done.append(factor.expr)
    return call("*", *done) if len(done) > 1 else done[0]


def _is_matrix_product(left: Expr, right: Factor) -> bool:
    both = left, right.expr
    are_arrays = all(has_matrix(each) or is_linear(each) for each in both)
    return right.sign == "@" or (right.sign != "*" and are_arrays and any(map(has_matrix, both)))


def _bilinear_form(row: Factor, rest: list[Factor], fail: Fail) -> Expr:
    """Takes the `A B z` of `xᵀ A B z` from `rest`."""
    left, matrices = row.expr, 0
    while rest and has_matrix(rest[0].expr) and not rest[0].is_row:
        left, matrices = left @ rest.pop(0).expr, matrices + 1
    if not rest or rest[0].is_row:
        fail("no vector follows this transpose", row, "write dot(x,z), or x @ B @ z with a matrix")
    column = rest.pop(0)
    if not is_vector(column.expr):
        name = next((node.data for node in walk(column.expr) if node.op == "param"), "B")
        advice = f"for a matrix, assume psd({name}), definite({name}) or matrix({name})"
        fail("a vector or a matrix must follow a transpose, and this is a number", column, advice)
    if column.expr.op == "^":
        base, power = column.expr.args
        advice = f"write {call('dot', left, base) ** power} or {call('dot', left, column.expr)}"
        fail("it is not clear what is raised to this power", column, advice)
    return left @ column.expr if matrices else call("dot", left, column.expr)


def _with_row_vectors(left: Expr, last: Factor, fail: Fail) -> Expr:
    """`x zᵀ` and `x A zᵀ`, as texts have them in which the points are rows."""
    if not is_linear(left):
        fail("no vector follows this transpose", last, "write dot(x,z), or x @ B @ z with a matrix")
    if left == last.expr:
        advice = f"write {call('dot', left, left)} or {call('outer', left, left)}"
        fail("this could be an inner or an outer product", last, advice)
    return left @ last.expr if left.op == "@" else call("dot", left, last.expr)
