"""Vector and matrix parameters, and the operations on matrices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from kernproof.claim.expr import DIMENSION, Expr, number, walk

# A length is a number, or the name of one that varies: POINT, "phi()" for the image of a map or
# the rows of a matrix, or "Q[]" for the value of a parameter.
Length: TypeAlias = int | str
POINT = "n"
MAX_SIZE = 10_000  # along one axis, as for a point

RANKS = {"vector": 1, "matrix": 2, "definite": 2, "psd": 2}
MATRIX_ARITY = {"inv": 1, "det": 1, "trace": 1, "outer": 2, "eye": 1, "diag": 1, "sqrtm": 1}
ARRAY_OPERATIONS = frozenset([*MATRIX_ARITY, "array", "entry", "any entry", "transpose"])
# sqrtm(B) is the PSD root of B. `w[*]` is any one entry, the same in all vectors of its length.
ONLY_IN_PROOFS = ("sqrtm", "any entry")


@dataclass(frozen=True)
class Array:
    """A parameter that is a vector, or a matrix of one of the other kinds of RANKS."""

    name: str
    kind: str
    sizes: tuple[Length, ...]

    def __str__(self) -> str:
        return self.name

    @property
    def expr(self) -> Expr:
        return Expr("array", (), self)

    @property
    def size_parameters(self) -> list[str]:
        return [name for name in map(parameter_of, self.sizes) if name]

    def resized(self, lengths: Mapping[Length, Length]) -> Array:
        return replace(self, sizes=tuple(lengths.get(size, size) for size in self.sizes))


def length_of(parameter: str) -> Length:
    return POINT if parameter == DIMENSION.data else f"{parameter}[]"


def parameter_of(length: Length) -> str:
    """The parameter that is this length; empty if there is none."""
    return length[:-2] if isinstance(length, str) and length.endswith("[]") else ""


def length_text(length: Length) -> str:
    return str(length).rstrip("()[]")


def arrays_in(expr: Expr) -> list[Array]:
    return [node.data for node in walk(expr) if node.op == "array"]


def resized(expr: Expr, lengths: Mapping[Length, Length]) -> Expr:
    """The expression, with other lengths for its arrays. Its nodes keep their spans."""
    if expr.op == "eye" and expr.args[0].op == "param":
        size = lengths.get(length_of(expr.args[0].data), length_of(expr.args[0].data))
        written = number(size) if isinstance(size, int) else DIMENSION if size == POINT else None
        return Expr("eye", (written or expr.args[0],), None, expr.span)
    if all(node.op not in ("array", "eye") for node in walk(expr)):
        return expr
    data = expr.data.resized(lengths) if expr.op == "array" else expr.data
    return Expr(expr.op, tuple(resized(arg, lengths) for arg in expr.args), data, expr.span)


def entry(owner: Expr, *indices: Expr) -> Expr:
    """An entry or a row, in the form in which the parser reads its text."""
    first = indices[0]
    if len(indices) == 1 and first.op == "num" and first.data.denominator == 1:
        return owner.entry(int(first.data))
    return Expr("entry", (owner, *indices))


def transposed(matrix: Expr) -> Expr:
    return matrix.args[0] if matrix.op == "transpose" else Expr("transpose", (matrix,))
