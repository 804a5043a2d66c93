"""Reads the layers of a network in a graph as unknown functions of one point.

Only operations that are defined everywhere and keep the points of a batch apart count as layers.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.expr import Expr, parameter
from kernproof.code.tracing import operators
from kernproof.code.tracing.array import Cells
from kernproof.code.tracing.point_functions import PointFunction, of_rows
from kernproof.code.tracing.scalar_ops import as_expr
from kernproof.code.tracing.session import Session, running
from kernproof.code.tracing.unknowns import FEW_OUTPUTS
from kernproof.numeric import evaluate

TOTAL = frozenset(
    "+ - * neg abs min max square exp expm1 tanh sigmoid softplus logaddexp erf erfc sin cos "
    "where < <= > >=".split()
)
_STABLE: dict[str, Any] = {"softplus": lambda t: np.logaddexp(0, t), "logaddexp": np.logaddexp}


@dataclass(frozen=True, eq=False)
class Outputs:
    """An array that picks from the table of a function's columns at the points."""

    function: PointFunction
    points: tuple[str, ...]
    places: NDArray[Any]  # in the table, row by row

    @property
    def shape(self) -> tuple[int, ...]:
        return self.places.shape

    def cells(self) -> Cells:
        return np.asarray(self.function.cells(self.points).ravel()[self.places], dtype=object)


def in_floats(name: str, *operands: Any) -> NDArray[Any]:
    """The operation of this name, on arrays of numbers."""
    arrays = np.broadcast_arrays(*operands)
    if name in _STABLE:
        return np.asarray(_STABLE[name](*arrays))
    slots = {f"#{place}": each.ravel() for place, each in enumerate(arrays)}
    formula = _template(name, len(arrays))
    return evaluate.at_points(formula, np.zeros(arrays[0].size), slots).reshape(arrays[0].shape)


@cache
def _template(name: str, arity: int) -> Expr:
    with running(Session()):  # the trace may be over
        slots = [parameter(f"#{place}") for place in range(arity)]
        return as_expr(operators.entrywise(name, *slots).item())


def linear(rows: Cells | Outputs, matrix: NDArray[Any]) -> Outputs | None:
    """`rows @ matrix`, if each row is the same function of a point of its own."""
    found = _rows_of(rows) if isinstance(rows, Outputs) else of_rows(rows.reshape(-1, len(matrix)))
    if found is None:
        return None
    inner, points = found
    function = PointFunction(
        (inner.computation, _fingerprint(matrix)),
        matrix.shape[1],
        lambda at, values: inner.rows(at, values) @ matrix,
        inner.parameters,
    )
    places = np.arange(len(points) * function.width).reshape(*rows.shape[:-1], -1)
    return Outputs(function, points, places)


def _rows_of(outputs: Outputs) -> tuple[PointFunction, tuple[str, ...]] | None:
    width = outputs.function.width
    if outputs.shape[-1] != width or (outputs.places % width != np.arange(width)).any():
        return of_rows(outputs.cells().reshape(-1, outputs.shape[-1]))
    rows = outputs.places.reshape(-1, width) // width
    if (rows != rows[:, :1]).any():
        return None
    return outputs.function, tuple(outputs.points[row] for row in rows[:, 0])


def after(name: str, operands: Sequence[Any], has_weights: bool) -> Outputs | None:
    """An activation, a bias, a gate or a skip connection. The operands that vary are Outputs."""
    varying = [each for each in operands if isinstance(each, Outputs)]
    if not varying or not (name in TOTAL or _is_total_here(name, operands)):
        return None
    first, width = varying[0], varying[0].function.width
    if width <= FEW_OUTPUTS and not has_weights:
        return None  # as cells they keep what is known of them, such as a sign
    if any(np.broadcast_shapes(each.shape, first.shape) != first.shape for each in operands):
        return None
    parts = [_part(each, first) for each in operands]
    if any(part is None for part in parts):
        return None

    def compute(points: Any, values: Mapping[str, Any]) -> Any:
        inputs = (p.rows(points, values) if isinstance(p, PointFunction) else p for p in parts)
        return in_floats(name, *inputs)

    keys = (p.computation if isinstance(p, PointFunction) else _fingerprint(p) for p in parts)
    names = tuple(name for each in varying for name in each.function.parameters)
    return Outputs(PointFunction((name, *keys), width, compute, names), first.points, first.places)


def _is_total_here(name: str, operands: Sequence[Any]) -> bool:
    if name not in ("/", "^") or isinstance(last := operands[-1], Outputs):
        return False
    return bool(np.all(last != 0) if name == "/" else np.all((last > 0) & (last % 1 == 0)))


def _part(operand: Any, first: Outputs) -> Any:
    """The function of an operand that lies like the first; of a constant, its row. Else None."""
    width = first.function.width
    if isinstance(operand, Outputs):
        is_alike = (operand.points, operand.function.width) == (first.points, width)
        return (
            operand.function if is_alike and np.array_equal(operand.places, first.places) else None
        )
    row, columns = np.zeros(width), first.places % width
    row[columns] = operand
    covers = len(np.unique(columns)) == width
    return row if covers and (row[columns] == operand).all() else None


def _fingerprint(numbers: Any) -> Hashable:
    return numbers.shape, hash(numbers.tobytes())
