"""Shapes of values, and the errors for shapes that do not fit."""

from __future__ import annotations

from typing import TypeAlias

from kernproof.claim.binders import BINDERS, PRODUCT
from kernproof.claim.expr import INF, Expr
from kernproof.claim.functions import is_reduction
from kernproof.claim.numbers import rational_value

# A length is a number, or the name of one that varies: "n", or "phi()" for the image of a map.
Length: TypeAlias = int | str
# () is a number, and a vector of length 1 counts as one.
Shape: TypeAlias = tuple[Length, ...]

_ANY_SQUARE: Shape = ("psd", "psd")


class ShapeError(Exception):
    def __init__(self, message: str, node: Expr) -> None:
        super().__init__(message)
        self.node = node


def describe(shape: Shape) -> str:
    if len(shape) == 2:
        return "a matrix" if shape == _ANY_SQUARE else f"a {shape[0]}x{shape[1]} matrix"
    return f"a vector of length {str(shape[0]).removesuffix('()')}" if shape else "a number"


class Shapes:
    """The shape of any expression, for points of one dimension (None for every dimension)."""

    def __init__(self, dimension: int | None) -> None:
        self._point = _vector("n" if dimension is None else dimension)
        self._known: dict[Expr, Shape] = {}
        self._first_use: dict[str, Shape] = {}

    def __call__(self, node: Expr) -> Shape:
        if node not in self._known:
            self._known[node] = self._infer(node)
        return self._known[node]

    def _infer(self, node: Expr) -> Shape:
        op = node.op
        if op in BINDERS:
            return self._binder(node)
        if op == "inf":
            raise ShapeError("inf is no number: it is only an end, or the p of norm(v, p)", node)
        if op == "norm" and len(node.args) == 2:
            self._check_norm_order(node.args[1])
        shapes = [self(arg) for arg in (node.args[:1] if op == "norm" else node.args)]
        if op in ("point", "psd"):
            return self._point if op == "point" else _ANY_SQUARE
        if op == "@":
            return self._product(node, *shapes)
        if _ANY_SQUARE in shapes:
            raise ShapeError("an unknown matrix can only multiply a vector, as in x @ B @ z", node)
        if op == "list":
            return _literal(node, shapes)
        if not (is_reduction(node) or op in ("index", "slice", "map")):
            return _broadcast(node, shapes)
        if any(len(shape) == 2 for shape in shapes):
            raise ShapeError("this needs a vector, not a matrix", node)
        if op in ("index", "slice"):
            return _part(node, shapes[0])
        if op == "delta":
            _broadcast(node, shapes)
        elif shapes[0] != shapes[-1]:
            raise _mismatch(node, shapes[0], shapes[-1])
        return (f"{node.data}()",) if op == "map" else ()

    def _binder(self, node: Expr) -> Shape:
        body, _, low, high = node.args
        if node.op == PRODUCT and (low == -INF or high == INF):
            raise ShapeError("a product needs finite ends", node)
        parts = [body] + [low] * (low != -INF) + [high] * (high != INF)
        if any(map(self, parts)):
            raise ShapeError(f"the body and ends of {BINDERS[node.op]} must be numbers", node)
        return ()

    def _check_norm_order(self, order: Expr) -> None:
        if order.op == "inf":
            return
        value = rational_value(order)
        if order.points or self(order) or (value is not None and value <= 0):
            raise ShapeError("the p of norm(v, p) is a positive number or inf", order)

    def _product(self, node: Expr, left: Shape, right: Shape) -> Shape:
        if _ANY_SQUARE in (left, right):
            matrix, vector = (node.args[0], right) if left == _ANY_SQUARE else (node.args[1], left)
            if len(vector) == 2:
                raise ShapeError("an unknown matrix can only multiply a vector", node)
            if self._first_use.setdefault(matrix.data, vector) != vector:
                raise ShapeError(f"{matrix.data} multiplies vectors of different lengths", node)
            return vector
        left, right = left or (1,), right or (1,)
        if left[-1] != right[0]:
            raise _mismatch(node, left, right)
        shape = left[:-1] + right[1:]
        return () if shape == (1,) else shape


def _vector(length: Length) -> Shape:
    return () if length == 1 else (length,)


def _mismatch(node: Expr, left: Shape, right: Shape) -> ShapeError:
    return ShapeError(f"{describe(left)} does not fit {describe(right)}", node)


def _broadcast(node: Expr, shapes: list[Shape]) -> Shape:
    distinct = list(dict.fromkeys(shape for shape in shapes if shape))
    if len(distinct) > 1:
        raise _mismatch(node, *distinct[:2])
    return distinct[0] if distinct else ()


def _literal(node: Expr, shapes: list[Shape]) -> Shape:
    rows = [arg for arg in node.args if arg.op == "list"]
    if not rows and not any(shapes):
        return _vector(len(shapes))
    if len(rows) < len(shapes) or len(set(shapes)) > 1 or len(shapes[0]) > 1:
        raise ShapeError("a list holds numbers, or rows of numbers of one length", node)
    return len(rows), len(rows[0].args)


def _part(node: Expr, shape: Shape) -> Shape:
    length = shape[0] if shape else 1
    if isinstance(length, str):
        raise ShapeError("an index needs a fixed dimension, such as R^2", node)
    if node.op == "index":
        if not -length <= node.data < length:
            raise ShapeError(f"there is no such entry: they count from 0 to {length - 1}", node)
        return ()
    taken = len(range(length)[slice(*node.data)])
    if not taken or any(abs(end or 0) > length for end in node.data):
        raise ShapeError(f"this slice does not fit {describe(shape)}", node)
    return _vector(taken)
