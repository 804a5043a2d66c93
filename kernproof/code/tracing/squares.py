"""Finds the distance in the way that libraries compute it: |a|^2 + |b|^2 - 2 a.b, about a centre.

The centre is the mean of a batch. It stays a node of its own until a difference cancels it, and
a formula in which one is left depends on the rest of the batch.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kernproof.claim.expr import ZERO, Expr, add, call, multiply, number, parameter
from kernproof.code.tracing.scalar_ops import Cell, apply, as_expr
from kernproof.code.tracing.session import current

_BATCH = parameter("#batch")
_TWO = number(2)


def centre(parts: Sequence[Cell]) -> Expr | None:
    """The mean of values that belong to different points."""
    values = [as_expr(each) for each in parts if isinstance(each, Expr) and each.points]
    owners = {_own_points(each) for each in values}
    is_batch = len(values) == len(parts) and len(parts) in current().sizes and len(owners) > 1
    return Expr("centre", (_BATCH, *values)) if is_batch else None


def _own_points(value: Expr) -> frozenset[str]:
    if value.op == "centre" or len(value.points) < 2:
        return frozenset() if value.op == "centre" else value.points
    return frozenset().union(*map(_own_points, value.args))


def difference(left: Cell, right: Cell) -> Cell:
    if isinstance(left, Expr) and isinstance(right, Expr) and (gap := _uncentred(left, right)):
        return gap
    return apply("+", left, apply("neg", right))


def _uncentred(left: Expr, right: Expr) -> Expr | None:
    """The difference of two values that were shifted by one centre, and then scaled alike."""
    if left.op != right.op or left.op not in ("+", "*", "/") or len(left.points) < 2:
        return None
    if left.op == "+":
        shift = left.args[-1]
        if shift != right.args[-1] or shift.op != "neg" or shift.args[0].op != "centre":
            return None
        first, second = add(left.args[:-1]), add(right.args[:-1])
        if {first, second}.isdisjoint(shift.args[0].args):
            return None  # so the centre is defined wherever the difference is
        return _uncentred(first, second) or first - second
    if len(left.args) != len(right.args):
        return None
    varying = [place for place, each in enumerate(left.args) if each.points]
    place = varying[0]
    before, after = left.args[:place], left.args[place + 1 :]
    is_alike = (before, after) == (right.args[:place], right.args[place + 1 :])
    if len(varying) > 1 or not is_alike or (left.op == "/" and place):
        return None
    gap = _uncentred(left.args[place], right.args[place])
    return gap and left.with_args((*before, gap, *after))


def completed(pairs: Sequence[tuple[Cell, Cell]]) -> Cell | None:
    """The inner product of (-2a, |a|^2, 1) and (b, 1, |b|^2), in any order, as |a - b|^2."""
    crossed: list[tuple[Expr, Expr]] = []
    others: Counter[Expr] = Counter()
    for left, right in pairs:
        if isinstance(left, Expr) and isinstance(right, Expr):
            if left.op != "*" or -_TWO not in left.args:
                return None
            place = len(left.args) - 1 - left.args[::-1].index(-_TWO)
            crossed.append((multiply(left.args[:place] + left.args[place + 1 :]), right))
            continue
        value, weight = (left, right) if isinstance(left, Expr) else (right, left)
        if not isinstance(value, Expr) or weight != 1:
            return None
        others.update(value.args if value.op == "+" else [value])
    if not crossed or others != Counter(each**_TWO for pair in crossed for each in pair):
        return None
    return add(as_expr(difference(*pair)) ** _TWO for pair in crossed)


def _is_sum_of_squares(cell: Cell) -> bool:
    if not isinstance(cell, Expr):
        return False
    terms = cell.args if cell.op == "+" else [cell]
    return all(each.op == "^" and each.args[1] == _TWO for each in terms)


def maximum(value: Cell, floor: Cell) -> Cell:
    is_idle = not isinstance(floor, Expr) and floor == 0 and _is_sum_of_squares(value)
    return value if is_idle else apply("max", value, floor)


def root(cell: Cell) -> Cell:
    """A floor on a squared distance is one on the distance."""
    if isinstance(cell, Expr) and cell.op == "max" and len(cell.args) == 2:
        value, floor = cell.args
        if _is_sum_of_squares(value) and floor.op == "num":
            size = float(f"{float(floor.data) ** 0.5:.6g}")
            if (length := as_expr(size)).op == "num" and length.data**2 == floor.data:
                return call("max", call("sqrt", value), length)
    return apply("sqrt", cell)


def is_zero_distance(cell: Cell) -> bool:
    """Whether it is the squared distance of a point from itself."""
    if not isinstance(cell, Expr) or not _is_sum_of_squares(cell):
        return False
    return all(_vanishes(each.args[0]) for each in (cell.args if cell.op == "+" else [cell]))


def _vanishes(value: Expr) -> bool:
    if value.op == "+":
        return value.args[-1] == -add(value.args[:-1])
    scaled = value.args if value.op == "*" else value.args[:1] if value.op == "/" else ()
    return value == ZERO or any(map(_vanishes, scaled))
