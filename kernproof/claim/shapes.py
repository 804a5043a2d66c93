"""Shapes of values, and the errors for shapes that do not fit."""

from __future__ import annotations

from typing import TypeAlias

from kernproof.claim.arrays import (
    ARRAY_OPERATIONS,
    MAX_SIZE,
    POINT,
    length_of,
    length_text,
    parameter_of,
)
from kernproof.claim.arrays import Length as Length
from kernproof.claim.binders import BINDERS, PRODUCT
from kernproof.claim.expr import INF, Expr
from kernproof.claim.functions import is_reduction
from kernproof.claim.numbers import rational_value

# () is a number, and a vector of length 1 counts as one.
Shape: TypeAlias = tuple[Length, ...]

_ANY_SQUARE: Shape = ("psd", "psd")


class ShapeError(Exception):
    def __init__(self, message: str, node: Expr) -> None:
        super().__init__(message)
        self.node = node


def describe(shape: Shape) -> str:
    if len(shape) == 2:
        size = ("x" if all(isinstance(n, int) for n in shape) else " x ").join(
            map(length_text, shape)
        )
        return "a matrix" if shape == _ANY_SQUARE else f"a {size} matrix"
    return f"a vector of length {length_text(shape[0])}" if shape else "a number"


class Shapes:
    """The shape of any expression, for points of one dimension (None for every dimension).

    With `generic`, the fixed lengths of points, slices and arrays are names too: POINT, or their
    digits. `of_claim` is the length of the arrays that are as long as a point of the claim, where
    these points are other ones.
    """

    def __init__(
        self, dimension: int | None, generic: bool = False, of_claim: Length | None = None
    ) -> None:
        self._dimension, self._generic = dimension, generic
        self._point = _vector(self._named(dimension or POINT))
        self._of_claim = of_claim or self._named(dimension or POINT)
        self._known: dict[Expr, Shape] = {}
        self._first_use: dict[str, Shape] = {}

    def __call__(self, node: Expr) -> Shape:
        if node not in self._known:
            self._known[node] = self._infer(node)
        return self._known[node]

    def count(self, length: Length) -> int | None:
        """The number of entries, if that is fixed."""
        return (
            self._dimension if length == POINT else int(length) if str(length).isdigit() else None
        )

    def _named(self, length: Length) -> Length:
        if not self._generic or length == 1:
            return length
        return POINT if length == self._dimension else str(length)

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
        if op == "diff":
            return _derivative(node, shapes)
        if _ANY_SQUARE in shapes:
            message = "without a size, as in psd(B, 3), a matrix can only multiply a vector"
            raise ShapeError(message, node)
        if op == "list":
            return _literal(node, shapes)
        if op in ARRAY_OPERATIONS or (op == "index" and len(shapes[0]) == 2):
            return self._of_arrays(node, shapes)
        if not (is_reduction(node) or op in ("index", "slice", "map")):
            return _broadcast(node, shapes)
        if any(len(shape) == 2 for shape in shapes):
            raise ShapeError("this needs a vector, not a matrix", node)
        if op in ("index", "slice"):
            return self._part(node, shapes[0])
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

    def _of_arrays(self, node: Expr, shapes: list[Shape]) -> Shape:
        op = node.op
        if op == "array":
            sizes = [self._of_claim if n == POINT else self._named(n) for n in node.data.sizes]
            return _vector(sizes[0]) if len(sizes) == 1 else tuple(sizes)
        first = shapes[0]
        if op in ("entry", "index"):
            return self._entry(node, first or (1,))
        if op == "eye":
            return (self._size(node.args[0]),) * 2
        if op in ("outer", "diag", "any entry"):
            if any(len(shape) == 2 for shape in shapes):
                raise ShapeError("this needs a vector, not a matrix", node)
            return () if op == "any entry" else (first or (1,)) + (shapes[-1] or (1,))
        if len(first) != 2 or (op != "transpose" and first[0] != first[1]):
            wanted = "a matrix" if op == "transpose" else "a square matrix"
            raise ShapeError(f"{op} needs {wanted}, not {describe(first)}", node)
        if op == "sqrtm":  # its columns are never listed
            return first[0], str(first[1])
        return () if op in ("det", "trace") else first[::-1]

    def _size(self, size: Expr) -> Length:
        if size.op == "param":
            return self._of_claim if length_of(size.data) == POINT else length_of(size.data)
        if size.op != "num" or size.data.denominator > 1 or not 1 <= size.data <= MAX_SIZE:
            message = f"a size is dim(x), a parameter, or a whole number from 1 to {MAX_SIZE:,}"
            raise ShapeError(message, size)
        return self._named(int(size.data))

    def _entry(self, node: Expr, shape: Shape) -> Shape:
        indices = node.args[1:]
        if len(indices) > len(shape):
            raise ShapeError(f"{describe(shape)} takes one index", node)
        if node.op == "index":
            self._check_index(node, node.data, shape[0])
        for index, length in zip(indices, shape, strict=False):
            value = rational_value(index)
            if self(index) or (value is not None and (value.denominator > 1 or value < 0)):
                raise ShapeError("this index is no whole number from 0", index)
            if value is not None:
                self._check_index(node, int(value), length)
        return _vector(shape[1]) if len(shape) > max(len(indices), 1) else ()

    def _check_index(self, node: Expr, index: int, length: Length) -> None:
        count = self.count(length)
        if count is not None and not -count <= index < count:
            raise ShapeError(f"there is no such entry: they count from 0 to {count - 1}", node)
        may_fit = index == 0 or (index > 0 and parameter_of(length))
        if count is None and (node.args[0].points or not may_fit):
            raise ShapeError("an index needs a fixed dimension, such as R^2", node)

    def _part(self, node: Expr, shape: Shape) -> Shape:
        length = shape[0] if shape else 1
        if node.op == "index":
            self._check_index(node, node.data, length)
            return ()
        if (count := self.count(length)) is None:
            raise ShapeError("an index needs a fixed dimension, such as R^2", node)
        taken = len(range(count)[slice(*node.data)])
        if not taken or any(abs(end or 0) > count for end in node.data):
            raise ShapeError(f"this slice does not fit {describe(shape)}", node)
        return _vector(self._named(taken) if isinstance(length, str) else taken)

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


def _derivative(node: Expr, shapes: list[Shape]) -> Shape:
    for variable in node.args[1:]:
        if (variable.args[0] if variable.op in ("index", "slice") else variable).op != "point":
            raise ShapeError(
                "a derivative is by a point or its entries, as in diff(k, x)", variable
            )
    shape = sum(shapes, ())
    if len(shape) > 2 or _ANY_SQUARE in shapes:
        raise ShapeError("this derivative would have more than two axes", node)
    return shape


def _literal(node: Expr, shapes: list[Shape]) -> Shape:
    rows = [arg for arg in node.args if arg.op == "list"]
    if not rows and not any(shapes):
        return _vector(len(shapes))
    if len(rows) < len(shapes) or len(set(shapes)) > 1 or len(shapes[0]) > 1:
        raise ShapeError("a list holds numbers, or rows of numbers of one length", node)
    return len(rows), len(rows[0].args)
