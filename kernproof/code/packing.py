"""Writes the entries of the code's arrays as vector and matrix parameters of the formula."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from kernproof.claim.arrays import Array, arrays_in, entry, transposed
from kernproof.claim.expr import Expr, number, parameter, parameters, substitute, walk
from kernproof.claim.functions import is_entrywise
from kernproof.code.libraries.ranges import Range, by_array, shape_of

FEW_ENTRIES = 8  # where a formula only picks from so few, each reads better under its own name

Grid = Any  # an array of expressions, with one or two axes


class Packing:
    """`apart` holds the entries that an assumption names, and `declared` the arrays."""

    def __init__(
        self, ranges: Sequence[Range], apart: Collection[str], declared: Collection[str]
    ) -> None:
        self._ranges, self._declared = ranges, declared
        self._groups = {
            array: group
            for array, group in by_array(ranges).items()
            if not any(
                each.name in apart or each.line.integer or each.line.values for each in group
            )
        }
        self._parts = dict(part for array in self._groups for part in self._parts_of(array))

    def _entries(self, array: Array) -> Grid:
        names = [parameter(each.name) for each in self._groups[array]]
        return np.array(names, dtype=object).reshape(shape_of(array))

    def _parts_of(self, array: Array) -> Iterator[tuple[Any, Expr]]:
        """The whole, and each row and column."""
        grid = self._entries(array)
        yield _key(grid), array.expr
        if grid.ndim == 2:
            yield _key(grid.T), transposed(array.expr)
            for rows, matrix in ((grid, array.expr), (grid.T, transposed(array.expr))):
                yield from ((_key(row), matrix.entry(index)) for index, row in enumerate(rows))

    def packed(self, exprs: Sequence[Expr]) -> tuple[list[Expr], list[Array]]:
        """The expressions, and the arrays that they now hold in place of entries."""
        nodes = [node for each in exprs for node in walk(each) if node.op == "list"]
        wholes = {node: whole for node in nodes if (whole := self._of_list(node))}
        matrices = {node: node for node in nodes if node.args[0].op == "list"}  # rows stay lists
        used = {array for whole in wholes.values() for array in arrays_in(whole)}
        arrays = [
            array
            for array, group in self._groups.items()
            if array in used or array.name in self._declared or len(group) > FEW_ENTRIES
        ]
        picked = {
            name: entry(array.expr, *map(number, place))
            for array in arrays
            for place, name in np.ndenumerate(self._entries(array))
        }
        return [substitute(substitute(each, matrices | wholes), picked) for each in exprs], arrays

    def _of_list(self, node: Expr) -> Expr | None:
        if node.points or not parameters(node):
            return None
        rows = [row.args if row.op == "list" else row for row in node.args]
        whole = self._whole(np.array(rows, dtype=object))
        return whole if whole and arrays_in(whole) else None

    def _whole(self, grid: Grid) -> Expr | None:
        """An expression that has these entries, if they follow a pattern."""
        first: Expr = grid.flat[0]
        if len(set(grid.flat)) == 1:
            return first
        if first.op == "param":
            return self._parts.get(_key(grid))
        outlines = {(each.op, len(each.args)) for each in grid.flat}
        if len(outlines) > 1 or not (first.args and is_entrywise(first)):
            return None
        operands = [self._whole(_operand(grid, place)) for place in range(len(first.args))]
        return first.with_args(filter(None, operands)) if all(operands) else None

    def assumptions(self, arrays: Collection[Array]) -> list[str]:
        """That each parameter lies in its range. Entries with the same range share one."""
        texts: dict[str, None] = {}
        for each in self._ranges:
            if each.array not in arrays:
                texts |= dict.fromkeys(each.assumptions())
            elif each.array and each.index == 0:
                texts |= dict.fromkeys(self._of_array(each.array))
        return [*texts]

    def _of_array(self, array: Array) -> Iterator[str]:
        group = self._groups[array]
        if array.name not in self._declared:
            yield f"{array.kind}({array}, {', '.join(map(str, array.sizes))})"
        if len({each.line for each in group}) == 1:
            yield from group[0].assumptions(array.name)
            return
        yield from [f"{array} > 0"] * all(each.is_positive for each in group)
        for place, each in zip(np.ndindex(shape_of(array)), group, strict=True):
            yield from each.assumptions(str(entry(array.expr, *map(number, place))))


def _key(grid: Grid) -> tuple[Any, ...]:
    return (grid.shape, *grid.flat)


def _operand(grid: Grid, place: int) -> Grid:
    return np.frompyfunc(lambda each: each.args[place], 1, 1)(grid)
