"""Writes a vector or matrix of fixed shape as the list of its entries, each one number."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from kernproof.claim.arrays import ARRAY_OPERATIONS, entry
from kernproof.claim.expr import Expr, add, number, walk
from kernproof.claim.functions import is_entrywise
from kernproof.claim.shapes import Shapes


def is_generic(shape: tuple[int | str, ...]) -> bool:
    return any(isinstance(length, str) for length in shape)


def has_unknown_matrix(node: Expr) -> bool:
    return node.op == "@" and any(arg.op == "psd" for arg in node.args)


def needs_array_entries(node: Expr, shapes: Shapes) -> bool:
    """Whether `arrays.py` finds its entries: they are no mere selection from lists of entries."""
    if node.op == "@" and not has_unknown_matrix(node):
        has_matrix = any(len(shapes(arg)) == 2 for arg in node.args)
        return has_matrix and any(is_generic(shapes(arg)) or _is_array(arg) for arg in node.args)
    if node.op in ("index", "slice"):
        (owner,) = node.args
        shape = shapes(owner)
        return len(shape) == 2 or is_generic(shape) or needs_array_entries(owner, shapes)
    return node.op in ARRAY_OPERATIONS


def _is_array(node: Expr) -> bool:
    return any(each.op in ARRAY_OPERATIONS for each in walk(node))


class Entries:
    def __init__(self, shapes: Shapes, require_defined: Callable[[Expr], object]) -> None:
        self._shapes, self._require_defined = shapes, require_defined
        self._known: dict[Expr, list[Expr]] = {}

    def __call__(self, node: Expr) -> list[Expr]:
        """The entries, row by row. A number has one, and so has a vector of generic length."""
        if node not in self._known:
            self._known[node] = self._entries(node)
        return self._known[node]

    def _entries(self, node: Expr) -> list[Expr]:
        shape = self._shapes(node)
        if is_generic(shape) or (not shape and has_unknown_matrix(node)):
            return [node]
        if needs_array_entries(node, self._shapes):
            places = product(*(range(int(length)) for length in shape))
            return [entry(node, *map(number, place)) for place in places] if shape else [node]
        if shape and (node.op == "point" or has_unknown_matrix(node)):
            return [node.entry(i) for i in range(int(shape[0]))]
        if node.op == "list":
            return [each for arg in node.args for each in self(arg)]
        if node.op in ("index", "slice"):
            entries = self(node.args[0])
            if node.args[0].op != "point" and not has_unknown_matrix(node.args[0]):
                for each in entries:  # those that are left out must be defined all the same
                    self._require_defined(each)
            return [entries[node.data]] if node.op == "index" else entries[slice(*node.data)]
        if node.op == "@" and not is_generic(self._shapes(node.args[0])):
            return self._product(*node.args)
        if not shape or not is_entrywise(node):
            return [node]
        columns = [self(arg) if self._shapes(arg) else [arg] for arg in node.args]
        count = max(map(len, columns))
        return [node.with_args(c[i % len(c)] for c in columns) for i in range(count)]

    def _product(self, left: Expr, right: Expr) -> list[Expr]:
        inner = int((self._shapes(left) or (1,))[-1])
        a, b = self(left), self(right)
        rows, columns = len(a) // inner, len(b) // inner
        return [
            add(a[i * inner + k] * b[k * columns + j] for k in range(inner))
            for i in range(rows)
            for j in range(columns)
        ]
