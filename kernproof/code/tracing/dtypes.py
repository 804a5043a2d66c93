"""NumPy's types for traced values: what an operation gives, and how a cell is cast to it."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from kernproof.claim.expr import Expr, call, number
from kernproof.claim.numbers import rational_value
from kernproof.code.tracing import conditions, scalar_ops
from kernproof.code.tracing.scalar_ops import Cell
from kernproof.code.tracing.session import UntraceableError, current

# A scalar type of NumPy, or Python's bool, int or float. They differ: True + True is 2.
# Every float type of NumPy is float64 here, since a lower precision is only more rounding.
ScalarType: TypeAlias = type
Bounds: TypeAlias = tuple[float, float]

MAX_EXACT = 2.0**53  # floats hold every integer up to here
LONGEST_AXIS = 2**15  # on R^n, integers are followed through their overflow up to this dimension
_UNBOUNDED = (-math.inf, math.inf)


def is_boolean(kind: ScalarType) -> bool:
    return kind in (bool, np.bool_)


def is_floating(kind: ScalarType) -> bool:
    return kind in (float, np.float64)


def scalar_type(dtype: Any) -> ScalarType:
    """The type of the entries of an array with this dtype."""
    dtype = np.dtype(dtype)
    if dtype in (np.float64, np.float32):
        return np.float64
    if dtype.kind not in "biu":
        raise UntraceableError(f"it converts values to {dtype}")
    kind: ScalarType = dtype.type
    return kind


def common_type(*kinds: ScalarType) -> ScalarType:
    """The type of an array that is put together from values of these types."""
    return scalar_type(np.result_type(*set(kinds))) if kinds else np.float64


@lru_cache(maxsize=1024)
def result_type(function: Callable[..., Any], *kinds: ScalarType) -> ScalarType:
    """Found by running the real function, so the installed NumPy's own rules hold."""
    with np.errstate(all="ignore"):
        result = function(*(kind(1) for kind in kinds))
    if type(result) in (bool, int, float):
        return type(result)
    if result.dtype == np.float16 and all(map(is_boolean, kinds)):  # exp(mask): only rounding
        return np.float64
    return scalar_type(result.dtype)


def cast(cell: Cell, kind: ScalarType) -> Cell:
    """The cell as a value of this type. For an integer type it must be whole already."""
    if is_boolean(kind):
        return cell if scalar_ops.is_truth(cell) else scalar_ops.apply("!=", cell, 0.0)
    if scalar_ops.is_truth(cell):
        return scalar_ops.as_expr(cell) if isinstance(cell, Expr) else scalar_ops.known(float(cell))
    return _wrapped(cell, np.iinfo(kind)) if issubclass(kind, np.integer) else cell


def whole(cell: Cell, kind: ScalarType) -> Cell:
    """A float as an integer. Beyond the range of the type, the result depends on the machine."""
    limits = np.iinfo(kind)
    if isinstance(cell, Expr):
        value = scalar_ops.as_expr(cell)
        conditions.require(scalar_ops.apply("==", call("floor", value), value))
        return _within(value, limits)
    if not limits.min <= float(cell) <= limits.max:
        raise UntraceableError(f"it converts values to {limits.dtype}")
    return scalar_ops.known(math.trunc(cell))


def _within(value: Expr, limits: np.iinfo[Any]) -> Expr:
    """Its form does not bound it, but the domain may."""
    conditions.require(scalar_ops.apply(">=", value, number(limits.min)))
    conditions.require(scalar_ops.apply("<=", value, number(limits.max)))
    return value


def _wrapped(cell: Cell, limits: np.iinfo[Any]) -> Cell:
    low, high = _bounds(cell, {}) if isinstance(cell, Expr) else (float(cell), float(cell))
    if limits.min <= low and high < limits.max + 1:
        return cell
    period = 2**limits.bits
    if not max(-low, high, period) < MAX_EXACT:
        if isinstance(cell, Expr) and not current().free_dimension:
            return _within(cell, limits)
        raise UntraceableError(f"its {limits.dtype} values may overflow")
    if not isinstance(cell, Expr):
        return scalar_ops.known((int(cell) - limits.min) % period + limits.min)
    return cell - number(period) * call("floor", (cell + number(-limits.min)) / number(period))


def _bounds(node: Expr, known: dict[Expr, Bounds]) -> Bounds:
    """An interval that holds the value of an expression made of masks and whole numbers."""
    if node not in known:
        operands = node.args[1:] if node.op == "where" else node.args
        try:
            known[node] = _combined(node, [_bounds(each, known) for each in operands])
        except OverflowError:
            known[node] = _UNBOUNDED
    return known[node]


def _combined(node: Expr, operands: list[Bounds]) -> Bounds:
    if node.op == "param" and node.data.startswith("#"):  # a length or a position
        return 0, LONGEST_AXIS
    if not node.points and (value := rational_value(node)) is not None:
        return float(value), float(value)
    if not operands or not all(math.isfinite(end) for ends in operands for end in ends):
        return _UNBOUNDED
    lows, highs = zip(*operands, strict=True)
    size = max(-min(lows), max(highs))
    dimension = current().free_dimension
    grows = dimension is not None and len(operands) >= dimension  # an operand for each entry
    match node.op:
        case "+":
            growth = LONGEST_AXIS / len(operands) if grows else 1
            return min(sum(lows), sum(lows) * growth), max(sum(highs), sum(highs) * growth)
        case "*":
            return _UNBOUNDED if grows and size > 1 else reduce(_times, operands)
        case "^" if lows[1] >= 0:
            greatest = math.pow(max(1, -lows[0], highs[0]), highs[1])
            return -greatest if lows[0] < 0 else 0, greatest
        case "/" if lows[1] > 0 or highs[1] < 0:
            return _times(operands[0], (1 / lows[1], 1 / highs[1]))
        case "neg":
            return -highs[0], -lows[0]
        case "abs" | "gcd":
            return 0, size
        case "floor":
            return math.floor(lows[0]), highs[0]
        case "sign":
            return -1 if lows[0] < 0 else 0, 1
        case "where" | "min" | "max" | "min of" | "max of":
            return min(lows), max(highs)
    return _UNBOUNDED


def _times(left: Bounds, right: Bounds) -> Bounds:
    corners = [a * b for a, b in product(left, right)]
    return min(corners), max(corners)
