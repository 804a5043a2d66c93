"""An expression on batches of points, in floats: NaN where it is undefined.

Every value has three trailing axes: the point set, the point x and the point z. A vector has one
axis in front of them and a matrix two, so NumPy's broadcasting is that of the language.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kernproof.claim.binders import BINDERS, INTEGRAL, PRODUCT, SUM, fixed_parts, free_variables
from kernproof.claim.expr import DIMENSION, INF, Expr, add, call, number, transform
from kernproof.claim.functions import is_entrywise
from kernproof.claim.numbers import rational_value
from kernproof.numeric import quadrature
from kernproof.numeric.float_functions import ENTRYWISE, Array
from kernproof.numeric.float_matrices import MATRIX_OPERATIONS

Parameters: TypeAlias = Mapping[str, Any]  # a float, or one for each pair or each point set

BLOCK_ENTRIES = 1 << 17  # 1 MB for each intermediate value: it stays in the cache
MATMUL_DIMENSION = 5  # from here on a matrix product finds distances faster than subtraction
# |a|^2 + |b|^2 - 2ab loses six bits at most above this share of |a|^2 + |b|^2.
CANCELLATION = 1 / 64

_NONE: Parameters = MappingProxyType({})
_TWO = number(2)


def gram(
    expr: Expr, xs: ArrayLike, zs: ArrayLike | None = None, parameters: Parameters = _NONE
) -> Array:
    """The matrix of expr(xs[i], zs[j]), worked out in blocks."""
    x = _entries_first(xs)[:, None, :, None]
    z = (_entries_first(xs) if zs is None else _entries_first(zs))[:, None, None, :]
    result = np.empty((x.shape[2], z.shape[3]))
    width = 1
    if result.size * len(x) > BLOCK_ENTRIES:
        expr = _with_matrix_products(expr) if len(x) >= MATMUL_DIMENSION else expr
        width = _Evaluation(x[:, :, :1], z[..., :1], parameters).width(expr)
    pairs = max(1, BLOCK_ENTRIES // width)
    columns = max(1, min(result.shape[1], max(math.isqrt(pairs), pairs // max(1, len(result)))))
    rows = max(1, pairs // columns)
    for i in range(0, result.shape[0], rows):
        for j in range(0, result.shape[1], columns):
            block = _Evaluation(x[:, :, i : i + rows], z[..., j : j + columns], parameters)
            result[i : i + rows, j : j + columns] = block.number(expr)[0]
    return result


def grams(expr: Expr, sets: Array, parameters: Parameters = _NONE) -> Array:
    """The Gram matrix of each point set in an array (sets, points, entries)."""
    count, size, dimension = sets.shape
    result = np.empty((count, size, size))
    step = BLOCK_ENTRIES // (size * size * dimension)
    if not step:
        for i in range(count):
            result[i] = gram(expr, sets[i], None, _part(parameters, slice(i, i + 1)))
        return result
    for i in range(0, count, step):
        part = slice(i, i + step)
        points = np.ascontiguousarray(sets[part].transpose(2, 0, 1))
        block = _Evaluation(points[..., None], points[:, :, None], _part(parameters, part))
        result[part] = block.number(expr)
    return result


def paired(expr: Expr, xs: ArrayLike, zs: ArrayLike, parameters: Parameters = _NONE) -> Array:
    """expr(xs[i], zs[i]) for each i: a row for each, if the expression is a vector."""
    x, z = (_entries_first(points)[..., None, None] for points in (xs, zs))
    value = _Evaluation(x, z, parameters).vector(expr)[..., 0, 0]
    value = np.broadcast_to(value, (len(value), x.shape[1]))
    return np.array(value[0] if len(value) == 1 else value.T)


def diagonal(expr: Expr, xs: ArrayLike, parameters: Parameters = _NONE) -> Array:
    return paired(expr, xs, xs, parameters)


def at_points(expr: Expr, xs: ArrayLike, parameters: Parameters = _NONE) -> Array:
    """An expression in one point, x or z, at each of the points."""
    return paired(expr, xs, xs, parameters)


def constant(expr: Expr, parameters: Parameters = _NONE) -> float:
    return float(at_points(expr, [[0.0]], parameters)[0])


def to_float(value: Fraction) -> float:
    """The nearest float, infinite where there is none."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _entries_first(points: ArrayLike) -> Array:
    array = np.asarray(points, dtype=float)
    return np.ascontiguousarray(array.T) if array.ndim == 2 else array[None]


def _part(parameters: Parameters, part: slice) -> Parameters:
    return {name: value[part] if np.ndim(value) else value for name, value in parameters.items()}


class _Evaluation:
    def __init__(self, x: Array, z: Array, parameters: Parameters) -> None:
        self._points = {"x": x, "z": z}
        self._parameters = parameters
        self._known: dict[Expr, Array] = {}

    def vector(self, expr: Expr) -> Array:
        with np.errstate(all="ignore"):
            return _as_vector(self._value(_with_settled_radicands(expr)))

    def number(self, expr: Expr) -> Array:
        value: Array = self.vector(expr)[0]
        return value

    def width(self, expr: Expr) -> int:
        """The most numbers that any part of the expression needs for one pair of points."""
        self.vector(expr)
        sizes = (value.size for node, value in self._known.items() if len(node.points) == 2)
        return max(sizes, default=1)

    def _value(self, node: Expr) -> Array:
        value = self._known.get(node)
        if value is None:
            value = self._known[node] = self._compute(node)
        return value

    def _compute(self, node: Expr) -> Any:
        op = node.op
        if op == "point":
            return self._points[node.data]
        if node == DIMENSION and node.data not in self._parameters:
            return np.full((1, 1, 1), float(len(self._points["x"])))
        if op == "param":
            return np.asarray(self._parameters[node.data], dtype=float).reshape(-1, 1, 1)
        if op == "array":
            return np.asarray(self._parameters[node.data.name], dtype=float)[..., None, None, None]
        if not node.args:
            return np.full((1, 1, 1), to_float(node.data) if op == "num" else getattr(math, op))
        if op in BINDERS:
            return self._binder(node)
        args = [self._value(arg) for arg in node.args]
        if op in ENTRYWISE and is_entrywise(node):
            return ENTRYWISE[op](*args)
        if op in ("function", "map") and callable(definition := self._parameters.get(node.data)):
            point = _as_vector(args[0])  # code defines it, for points in rows
            values = definition(point.reshape(len(point), -1).T, self._parameters)
            return values.T.reshape(*values.shape[1:], *point.shape[1:])
        if op == "list":
            return _literal(node, args)
        if op in MATRIX_OPERATIONS:
            return MATRIX_OPERATIONS[op](*args)
        if op == "@":
            return _matrix_product(*args)
        vectors = [_as_vector(arg) for arg in args]
        if op in ("index", "slice"):
            part = vectors[0][node.data if op == "index" else slice(*node.data)]
            if node.args[0].op == "point":
                return part
            return np.where(
                np.isnan(vectors[0]).any(axis=(0, -4)[: vectors[0].ndim - 3]), np.nan, part
            )
        return _REDUCTIONS[op](*vectors)

    def _binder(self, node: Expr) -> Any:
        """The values of the variable are laid along the axis of the point sets."""
        body, variable = node.args[:2]
        low, high = (_as_vector(self._value(end))[0] for end in node.args[2:])
        fixed = {part: self._value(part) for part in fixed_parts(body, frozenset([variable]))}
        shape = np.broadcast_shapes(low.shape, high.shape, *(v.shape[-3:] for v in fixed.values()))

        def at(nodes: Array) -> Array:
            count, sets = len(nodes), shape[0]
            inner = _Evaluation(self._points["x"], self._points["z"], self._parameters)
            for part, value in fixed.items():
                inner._known[part] = np.tile(value, (count, 1, 1)) if value.shape[-3] > 1 else value
            spread = np.broadcast_to(nodes, (count, sets, *nodes.shape[2:]))
            inner._known[variable] = spread.reshape(count * sets, *nodes.shape[2:])
            values = np.broadcast_to(_as_vector(inner._value(body))[0], (count * sets, *shape[1:]))
            return values.reshape(count, *shape)

        return _BINDERS[node.op](at, low, high, math.prod(shape))


_BINDERS = {INTEGRAL: quadrature.integral, SUM: quadrature.series, PRODUCT: quadrature.product}


def _as_vector(value: Array) -> Array:
    return value if value.ndim > 3 else value[None]


def _literal(node: Expr, args: list[Array]) -> Array:
    is_matrix = node.args[0].op == "list"
    return np.stack(np.broadcast_arrays(*(a if is_matrix else _as_vector(a)[0] for a in args)))


def _matrix_product(left: Array, right: Array) -> Any:
    left, right = _as_vector(left), _as_vector(right)
    if left.ndim == right.ndim == 4:
        return _dot(left, right)
    rows, columns = "i" * (left.ndim - 4), "k" * (right.ndim - 4)
    return np.einsum(f"{rows}j...,j{columns}...->{rows}{columns}...", left, right)


def _dot(a: Array, b: Array) -> Any:
    if a.shape[2] == 1 < b.shape[2]:
        a, b = b, a
    if len(a) == len(b) > 1 and a.shape[3] == b.shape[2] == 1 and a.shape[2] * b.shape[3] > 1:
        return a[..., 0].transpose(1, 2, 0) @ b[:, :, 0].transpose(1, 0, 2)
    return (a * b).sum(axis=0)


def _norm(vector: Array, order: Array | None = None) -> Any:
    if order is None:
        return np.abs(vector[0]) if len(vector) == 1 else np.sqrt(np.square(vector).sum(axis=0))
    sizes, order = np.abs(vector), order[0]
    if np.all(order == 1):
        return sizes.sum(axis=0)
    largest = sizes.max(axis=0)
    scaled = sizes / np.where(largest > 0, largest, 1)  # so that no power overflows
    return np.where(order > 0, largest * (scaled**order).sum(axis=0) ** (1 / order), np.nan)


def _squared_distance(a: Array, b: Array) -> Any:
    """For one set of points x and one of points z. Close pairs are subtracted, for accuracy."""
    length = max(len(a), len(b))
    left, right = (np.broadcast_to(v.reshape(len(v), -1), (length, v[0].size)).T for v in (a, b))
    centre = left.mean(axis=0)
    u, v = left - centre, right - centre
    size = np.square(u).sum(axis=1)[:, None] + np.square(v).sum(axis=1)
    result = size - 2 * (u @ v.T)
    rows, columns = np.nonzero(~(result > CANCELLATION * size))
    step = max(1, BLOCK_ENTRIES // length)
    for start in range(0, len(rows), step):
        i, j = rows[start : start + step], columns[start : start + step]
        result[i, j] = np.square(left[i] - right[j]).sum(axis=1)
    return result[None]


_REDUCTIONS: dict[str, Any] = {
    "sum": lambda vector: vector.sum(axis=0),
    "prod": lambda vector: vector.prod(axis=0),
    "min": lambda vector: vector.min(axis=0),
    "max": lambda vector: vector.max(axis=0),
    "delta": lambda a, b: ENTRYWISE["=="](a, b).min(axis=0),
    "dot": _dot,
    "norm": _norm,
    "squared distance": _squared_distance,
}


@lru_cache(maxsize=256)
def _with_settled_radicands(expr: Expr) -> Expr:
    """Keeps rounding from making NaN of sqrt(dot(x,x) - 2*dot(x,z) + dot(z,z)) at x = z."""

    def settle(node: Expr) -> Expr:
        is_root = node.op == "sqrt" or (node.op == "^" and not _is_whole(node.args[1]))
        if is_root and node.args[0].op == "+":
            return node.with_args([Expr("settled sum", node.args[0].args), *node.args[1:]])
        return node

    return transform(expr, settle)


def _is_whole(expr: Expr) -> bool:
    value = rational_value(expr)
    return value is not None and value.denominator == 1


@lru_cache(maxsize=256)
def _with_matrix_products(expr: Expr) -> Expr:
    """The same value, with sums over the entries of both points left to BLAS where they can be."""

    def rewrite(node: Expr) -> Expr:
        if node.op not in ("norm", "sum", "dot") or len(node.points) < 2 or INF in node.args:
            return node
        if free_variables(node):
            return node
        inside = node.args[0]
        if node.op == "sum" and inside.op == "^" and inside.args[1] == _TWO:
            return _distance(inside.args[0]) or node
        if node.op == "sum" and inside.op == "*" and len(inside.args) == 2:
            return call("dot", *inside.args)
        if node.op == "dot" and inside == node.args[1]:
            return _distance(inside) or node
        if node.op == "norm" and node.args[1:] in ((), (_TWO,)) and (square := _distance(inside)):
            return call("sqrt", square)
        return node

    return transform(expr, rewrite)


def _distance(gap: Expr) -> Expr | None:
    sides = _sides(gap)
    return call("squared distance", sides[0], -sides[1]) if sides else None


def _sides(expr: Expr) -> tuple[Expr, Expr] | None:
    """u(x) and v(z) whose sum is the expression."""
    varying = [arg for arg in expr.args if arg.points]
    if expr.op == "+" and len(expr.points) == 2 and all(len(a.points) == 1 for a in varying):
        return (
            add(arg for arg in expr.args if "z" not in arg.points),
            add(arg for arg in expr.args if "z" in arg.points),
        )
    is_linear = expr.op in ("neg", "*") or (expr.op == "/" and not expr.args[1].points)
    if is_linear and len(varying) == 1 and (sides := _sides(varying[0])):
        u, v = (expr.with_args(side if a.points else a for a in expr.args) for side in sides)
        return u, v
    return None
