"""Rolls sums and products over the entries of points back into operations on whole vectors."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce

from kernproof.claim.expr import Expr, call, multiply, transform, walk
from kernproof.claim.functions import is_entrywise

FEW_TERMS = 6  # on the line they read better written out
_REDUCTIONS = {"+": "sum", "*": "prod", "max of": "max", "min of": "min"}


Maps = Mapping[tuple[str, ...], str]  # unknown maps, by the names of their entries


def roll(expr: Expr, dimension: int, maps: Maps | None = None) -> Expr:
    """x[0]*z[0] + x[1]*z[1] becomes sum(x*z). Every constant in a vector is spelled as a list."""
    return transform(expr, _Roller(dimension, maps or {}).visit)


class _Roller:
    def __init__(self, dimension: int, maps: Maps) -> None:
        self._dimension, self._maps = dimension, maps
        self._outlines: dict[Expr, Hashable] = {}

    def visit(self, node: Expr) -> Expr:
        if node.op not in _REDUCTIONS:
            return node
        name = _REDUCTIONS[node.op]
        groups: dict[Hashable, list[Expr]] = {}
        for position, operand in enumerate(node.args):
            groups.setdefault(self._outline(operand) or position, []).append(operand)
        rolled = {key: self._rolled(name, group) for key, group in groups.items()}
        if node.op in ("+", "*") and all(rolled[key] == groups[key] for key in groups):
            return node
        parts = [part for group in rolled.values() for part in group]
        if node.op in ("+", "*"):
            return Expr(node.op, tuple(parts)) if len(parts) > 1 else parts[0]
        return reduce(lambda left, right: call(name, left, right), parts)

    def _outline(self, node: Expr) -> Hashable:
        """What the terms of one sum have in common: all but their indices and constants."""
        if not node.points:
            return None
        if node not in self._outlines:
            operands = node.args if node.op == "index" else tuple(map(self._outline, node.args))
            stem = node.data.partition("_")[0] if node.op == "function" else None
            self._outlines[node] = hash((node.op, stem, operands)), node.op
        return self._outlines[node]

    def _rolled(self, name: str, terms: list[Expr]) -> list[Expr]:
        if self._dimension == 1 and len(terms) <= FEW_TERMS and not self._maps:
            return terms
        if len(set(terms)) > 1 and (vector := self._vector(terms)) and _has_entries(vector):
            return [call(name, vector)] if _fits_its_maps(vector) else terms
        step = self._dimension
        if 1 < step < len(terms) and len(terms) % step == 0:
            runs = [terms[start : start + step] for start in range(0, len(terms), step)]
            return [part for run in runs for part in self._rolled(name, run)]
        return terms

    def _vector(self, entries: Sequence[Expr]) -> Expr | None:
        """An expression that has these entries, if they follow a pattern."""
        first = entries[0]
        if not any(entry.points for entry in entries):
            return Expr("list", tuple(entries))
        if len(set(entries)) == 1:
            return first
        if any((entry.op, len(entry.args)) != (first.op, len(first.args)) for entry in entries):
            return None
        if first.op == "index":
            return self._run_of_entries(entries)
        if first.op == "function":
            name = self._maps.get(tuple(entry.data for entry in entries))
            is_one_point = len({entry.args for entry in entries}) == 1
            return Expr("map", first.args, name) if name and is_one_point else None
        if first.op == "sum":
            return _matrix_product([entry.args[0] for entry in entries])
        if not is_entrywise(first) or not first.args:
            return None
        columns = zip(*(entry.args for entry in entries), strict=True)
        operands = [vector for column in columns if (vector := self._vector(column))]
        return first.with_args(operands) if len(operands) == len(first.args) else None

    def _run_of_entries(self, entries: Sequence[Expr]) -> Expr | None:
        point, start = entries[0].args[0], entries[0].data
        stop = start + len(entries)
        if list(entries) != [point.entry(index) for index in range(start, stop)]:
            return None
        ends = (start or None, stop if stop < self._dimension else None)
        return point if ends == (None, None) else Expr("slice", (point,), ends)


def _has_entries(vector: Expr) -> bool:
    """Whether the points, and not only constants, make it a vector."""
    if vector.op in ("point", "slice", "@", "map"):
        return True
    return is_entrywise(vector) and any(map(_has_entries, vector.args))


def _fits_its_maps(vector: Expr) -> bool:
    """A map has any length, so it fits no other vector but a constant one."""
    nodes = list(walk(vector))
    lists = (node for node in nodes if node.op == "list" and len(set(node.args)) > 1)
    names = {node.data for node in nodes if node.op == "map"}
    return not names or (len(names) == 1 and not any(lists))


def _matrix_product(summands: list[Expr]) -> Expr | None:
    """The entries sum(v * column), for several columns of constants, are v @ matrix."""
    first = summands[0]
    if any(each.op != "*" or len(each.args) != len(first.args) for each in summands):
        return None
    factors = list(zip(*(each.args for each in summands), strict=True))
    varying = [place for place, column in enumerate(factors) if len(set(column)) > 1]
    if len(varying) != 1 or any(each.op != "list" for each in factors[varying[0]]):
        return None
    columns = factors.pop(varying[0])
    if len({len(column.args) for column in columns}) > 1:
        return None
    rows = zip(*(column.args for column in columns), strict=True)
    matrix = Expr("list", tuple(Expr("list", row) for row in rows))
    return multiply(column[0] for column in factors) @ matrix
