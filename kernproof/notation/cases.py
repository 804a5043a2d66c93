"""Turns a definition by cases into `where`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from kernproof.claim.expr import ONE, ZERO, Expr, call

Row = tuple[Expr, Sequence[Expr]]  # a value, and the comparisons that must all hold for it

_MIRRORED = {">": "<", ">=": "<="}


def where(comparisons: Sequence[Expr], value: Expr, otherwise: Expr) -> Expr:
    def nest(inner: Expr, comparison: Expr) -> Expr:
        if comparison.op in ("==", "!=") and all(arg.op == "point" for arg in comparison.args):
            comparison = call(comparison.op, call("delta", *comparison.args), ONE)
        return call("where", comparison, inner, otherwise)

    needed = [each for each in comparisons if not _always_holds(each)]
    return reduce(nest, reversed(needed), value)


def piecewise(rows: Sequence[Row]) -> Expr | None:
    """None unless the cases plainly cover everything. The first that applies counts."""
    if any(not comparisons for _, comparisons in rows[:-1]) or not _are_exhaustive(rows):
        return None
    result = rows[-1][0]
    for value, comparisons in reversed(rows[:-1]):
        result = where(comparisons, value, result)
    return result


def _are_exhaustive(rows: Sequence[Row]) -> bool:
    """Each comparison of a row must follow once an earlier row has failed, in either order."""
    return not rows[-1][1] or _are_chained(rows) or _are_chained(rows[::-1])


def _are_chained(rows: Sequence[Row]) -> bool:
    failed: list[Expr] = []
    for _, comparisons in rows:
        new = [
            each
            for each in comparisons
            if not _always_holds(each) and not any(_follows(each, old) for old in failed)
        ]
        if len(new) != 1:
            return not new
        failed += new
    return False


def _follows(comparison: Expr, failed: Expr) -> bool:
    (op, left, right), (failed_op, *failed_sides) = _upright(comparison), _upright(failed)
    if failed_op in ("<", "<="):
        return [right, left] == failed_sides and (op == "<=" or (op, failed_op) == ("<", "<="))
    if {left, right} != {*failed_sides}:
        return False
    is_positive = op == "<" and left == ZERO and _is_length(right)
    return op == "==" if failed_op == "!=" else op == "!=" or is_positive


def _upright(comparison: Expr) -> tuple[str, Expr, Expr]:
    left, right = comparison.args
    op = comparison.op
    return (_MIRRORED[op], right, left) if op in _MIRRORED else (op, left, right)


def _always_holds(comparison: Expr) -> bool:
    op, left, right = _upright(comparison)
    return op == "<=" and left == ZERO and _is_length(right)


def _is_length(expr: Expr) -> bool:
    return expr.op in ("norm", "abs", "sqrt")
