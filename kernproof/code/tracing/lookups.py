"""Picks from a table at positions that depend on the points, as a sum over all of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.expr import Expr
from kernproof.code.tracing import conditions
from kernproof.code.tracing.scalar_ops import Cell, apply, as_expr
from kernproof.code.tracing.session import current


def indicators(index: Expr, length: int) -> list[Expr]:
    """For each position, 1 if the index is that and else 0. It must stay in range."""
    conditions.require(apply(">=", index, 0.0))
    conditions.require(apply("<=", index, float(length - 1)))
    return [as_expr(apply("==", index, float(position))) for position in range(length)]


def picked(table: NDArray[Any], indices: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """`table[tuple(indices)]`, for arrays of cells."""
    arrays = np.broadcast_arrays(*indices)
    result = np.empty(arrays[0].shape + table.shape[len(arrays) :], dtype=object)
    for place in np.ndindex(arrays[0].shape):
        part = table
        for index in (each[place] for each in arrays):
            part = _mixed(part, index) if isinstance(index, Expr) else part[int(index), ...]
        result[place] = part[()]
    return result


def _mixed(rows: NDArray[Any], index: Expr) -> NDArray[Any]:
    current().spend(rows.size)
    weights = indicators(index, len(rows))

    def total(*entries: Cell) -> Cell:
        terms = (apply("*", *pair) for pair in zip(weights, entries, strict=True))
        return apply("+", *terms)

    result = np.empty(rows.shape[1:], dtype=object)
    for place in np.ndindex(result.shape):
        result[place] = total(*rows[(slice(None), *place)])
    return result
