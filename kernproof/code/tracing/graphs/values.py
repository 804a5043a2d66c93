"""What flows along a graph, and the operations that every front end maps its primitives to.

A value is an array of cells, an array of `Weights`, or the `Outputs` of a network. The last two
become cells only where an operation needs that, so a network costs nothing for each weight.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.expr import Expr
from kernproof.code.tracing import operators
from kernproof.code.tracing.array import DIMENSION, MAX_CONSTANTS, Cells, cells_of
from kernproof.code.tracing.graphs import layers
from kernproof.code.tracing.graphs.layers import Outputs
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.unknowns import MAX_PLAIN_WEIGHTS


@dataclass(frozen=True, eq=False)
class Weights:
    """A constant that is large, or that holds the learnable parameters in `names`."""

    numbers: NDArray[Any]
    names: frozenset[str] = frozenset()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape


Value: TypeAlias = "Cells | Weights | Outputs"


def constant(numbers: Any, names: Iterable[str] = ()) -> Value:
    array, names = np.asarray(numbers), frozenset(names)
    if array.dtype.kind not in "biuf" or (array.dtype.kind == "f" and array.itemsize < 4):
        raise UntraceableError(f"it computes with {array.dtype}")
    if names or (array.dtype.kind == "f" and array.size > MAX_PLAIN_WEIGHTS):
        return Weights(array, names)
    return _by_dimension(array) if array.size == 1 else cells_of(array)


def _by_dimension(number: NDArray[Any]) -> Cells:
    """A graph holds the length of a point as a plain number. Another dimension will confirm it."""
    session = current()
    if (
        session.positions.lengths_are_numbers
        and session.free_dimension
        and number.dtype.kind == "f"
    ):
        size, root = float(session.free_dimension), Expr("sqrt", (DIMENSION,))
        forms = {size: DIMENSION, 1 / size: 1 / DIMENSION, size**0.5: root, size**-0.5: 1 / root}
        for value, form in forms.items():
            if np.isclose(number, value, rtol=1e-6, atol=0):
                return np.full(number.shape, form, dtype=object)
    return cells_of(number)


def cells(value: Any) -> Cells:
    if isinstance(value, Weights):
        current().unknowns.read |= value.names
        return cells_of(value.numbers)
    return value.cells() if isinstance(value, Outputs) else cells_of(value)


def is_constant(value: Value) -> bool:
    if isinstance(value, Weights | Outputs):
        return isinstance(value, Weights)
    return not any(isinstance(cell, Expr) for cell in value.flat)


def numbers(value: Value, dtype: Any = int) -> NDArray[Any]:
    """Of a constant, such as a shape or an axis."""
    if not is_constant(value):
        raise UntraceableError("a shape or a position depends on its values")
    return np.asarray(value.numbers if isinstance(value, Weights) else value).astype(dtype)


def names_in(values: Iterable[Value]) -> frozenset[str]:
    return frozenset().union(*(each.names for each in values if isinstance(each, Weights)))


def move(function: Callable[..., Any], value: Value) -> Value:
    """`function` only rearranges the entries of one array of NumPy's."""
    if isinstance(value, Weights):
        return replace(value, numbers=np.asarray(function(value.numbers)))
    if isinstance(value, Outputs):
        return replace(value, places=np.asarray(function(value.places)))
    return np.asarray(function(value), dtype=object)


def convert(value: Value, dtype: Any, source: Any = None) -> Value:
    if np.dtype(dtype) in (np.float32, np.float64) and isinstance(value, Weights | Outputs):
        return value
    if (
        np.dtype(dtype).kind == "f"
        and source
        and np.dtype(source).kind in "iu"
        and value.shape == ()
    ):
        value = _by_dimension(numbers(value, float)) if is_constant(value) else value
    return operators.convert(cells(value), dtype, source)


def entrywise(name: str, *operands: Any) -> Value:
    if not any(isinstance(each, Weights | Outputs) for each in operands):
        return operators.entrywise(name, *operands)
    values = [each if isinstance(each, Weights | Outputs) else cells_of(each) for each in operands]
    if all(isinstance(each, Outputs) or is_constant(each) for each in values):
        plain = [each if isinstance(each, Outputs) else numbers(each, float) for each in values]
        if all(map(is_constant, values)) and name in layers.TOTAL:
            return Weights(layers.in_floats(name, *plain), names_in(values))
        if found := layers.after(name, plain, has_weights=bool(names_in(values))):
            current().unknowns.absorbed |= names_in(values)
            return found
    return operators.entrywise(name, *map(cells, values))


def reduction(name: str, value: Value, axes: Iterable[int] | None, keepdims: bool = False) -> Value:
    if axes is not None and not (axes := [*axes]):
        return value
    return operators.reduction(name, cells(value), axes, keepdims)


def matmul(left: Value, right: Value) -> Value:
    """Of matrices, or of stacks of them that broadcast."""
    if isinstance(left, Weights) and not is_constant(right) and len(left.shape) == 2:
        flipped = _layer(transposed(right), Weights(left.numbers.T, left.names))
        if flipped:
            return transposed(flipped)
    if isinstance(right, Weights) and not is_constant(left) and (found := _layer(left, right)):
        return found
    return operators.matmul(cells(left), cells(right))


def transposed(value: Value) -> Value:
    return move(lambda array: array.swapaxes(-1, -2), value)


def _layer(rows: Value, weights: Weights) -> Outputs | None:
    is_square = len(set(weights.shape)) == 1  # the proof of x @ M @ z needs M itself
    is_small = is_square and weights.numbers.size <= MAX_CONSTANTS
    is_plain = is_small and not weights.names and not isinstance(rows, Outputs)
    if isinstance(rows, Weights) or len(weights.shape) != 2 or is_plain:
        return None
    found = layers.linear(rows, weights.numbers)
    if found:
        current().unknowns.absorbed |= weights.names
    return found


def contraction(
    left: Value, right: Value, summed: tuple[Any, Any], shared: tuple[Any, Any] = ((), ())
) -> Value:
    """`summed` and `shared` list axes of each side. The result has the shared axes first."""
    sides, shapes = [], []
    for value, own, batch in zip((left, right), summed, shared, strict=True):
        free = [axis for axis in range(len(value.shape)) if axis not in (*own, *batch)]
        groups = ([*batch], free, [*own])[not len(batch) :]
        sizes = [int(np.prod([value.shape[axis] for axis in group])) for group in groups]
        order = [axis for group in groups for axis in group]
        sides.append(move(lambda a, o=order, s=sizes: a.transpose(o).reshape(s), value))
        shapes.append([value.shape[axis] for axis in free])
    shape = [*(left.shape[axis] for axis in shared[0]), *shapes[0], *shapes[1]]
    return move(lambda array: array.reshape(shape), matmul(sides[0], transposed(sides[1])))


def solve_triangular(matrix: Value, right: Value, is_lower: bool) -> Cells:
    """Of `matrix @ result = right`, by substitution. The other triangle is not read."""
    triangle, rows = cells(matrix), np.moveaxis(cells(right), -2, 0)
    solved: dict[int, Cells] = {}
    for i in range(len(rows))[:: 1 if is_lower else -1]:
        rest = rows[i]
        for j, row in solved.items():
            term = operators.entrywise("*", triangle[..., i, j, None], row)
            rest = operators.entrywise("-", rest, term)
        solved[i] = operators.entrywise("/", rest, triangle[..., i, i, None])
    return np.stack([solved[i] for i in range(len(rows))], axis=-2)
