"""The expression tree. Building a node never simplifies it: x/x stays x/x."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from operator import is_
from typing import Any, TypeAlias, TypeVar

from kernproof.claim.printer import COMPARISONS as COMPARISONS
from kernproof.claim.printer import to_text

Operand: TypeAlias = "Expr | int | Fraction"
Value = TypeVar("Value")

_NO_POINTS: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Expr:
    """One node: an operation, its operands, and for some operations a datum.

    op                         args                 data
    num                                             a Fraction >= 0 with a finite decimal form
    pi, e, inf                                      (inf only as the p of a norm, or as an end)
    point                                           "x" or "z"
    param, psd                                      the name of a parameter, or of a PSD matrix
    array                                           an arrays.Array
    +, *                       two or more
    neg                        one
    /, ^, @, the COMPARISONS   two
    list                       entries, or rows
    index, slice               a vector             an int; (start, stop), each an int or None
    entry                      an array, indices
    transpose, any entry       an array
    kernel, function, map      its arguments        the name of the unknown
    binders.BINDERS            body, variable, ends
    bound                                           the name of such a variable
    a name of functions.ARITY  its arguments
    """

    op: str
    args: tuple[Expr, ...] = ()
    data: Any = None
    span: tuple[int, int] | None = None  # its place in the text; no part of its identity
    points: frozenset[str] = field(init=False)
    _hash: int = field(init=False)

    def __post_init__(self) -> None:
        points = frozenset([self.data]) if self.op == "point" else _NO_POINTS
        for arg in self.args:
            if not arg.points <= points:
                points = points | arg.points if points else arg.points
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "_hash", hash((self.op, self.args, self.data)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and (self.op, self.data, self.args) == (other.op, other.data, other.args)
        )

    def __reduce__(self) -> tuple[type[Expr], tuple[object, ...]]:
        return Expr, (self.op, self.args, self.data)  # hashes of strings differ between processes

    def __repr__(self) -> str:
        return to_text(self)

    def __add__(self, other: Operand) -> Expr:
        return add([self, lift(other)])

    def __radd__(self, other: Operand) -> Expr:
        return lift(other) + self

    def __neg__(self) -> Expr:
        return Expr("neg", (self,))

    def __sub__(self, other: Operand) -> Expr:
        return self + -lift(other)

    def __rsub__(self, other: Operand) -> Expr:
        return lift(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return multiply([self, lift(other)])

    def __rmul__(self, other: Operand) -> Expr:
        return lift(other) * self

    def __truediv__(self, other: Operand) -> Expr:
        return call("/", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return call("/", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return call("^", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return call("^", other, self)

    def __matmul__(self, other: Expr) -> Expr:
        return call("@", self, other)

    def __lt__(self, other: Operand) -> Expr:
        return call("<", self, other)

    def __le__(self, other: Operand) -> Expr:
        return call("<=", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return call(">", self, other)

    def __ge__(self, other: Operand) -> Expr:
        return call(">=", self, other)

    def entry(self, index: int) -> Expr:
        return Expr("index", (self,), index)

    def with_args(self, args: Iterable[Expr]) -> Expr:
        """Where nothing changes it is the same object, which compares at once."""
        args = tuple(args)
        is_same = len(args) == len(self.args) and all(map(is_, args, self.args))
        return self if is_same else Expr(self.op, args, self.data)


@lru_cache(maxsize=4096)
def number(value: int | Fraction) -> Expr:
    if value < 0:
        return -number(-value)
    if value.denominator == 1:
        return Expr("num", (), Fraction(value))
    return number(value.numerator) / number(value.denominator)


def lift(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else number(value)


def parameter(name: str) -> Expr:
    return Expr("param", (), name)


def call(op: str, *args: Operand) -> Expr:
    return Expr(op, tuple(map(lift, args)))


def add(terms: Iterable[Expr]) -> Expr:
    return _joined("+", terms, ZERO)


def multiply(factors: Iterable[Expr]) -> Expr:
    return _joined("*", factors, ONE)


def _joined(op: str, operands: Iterable[Expr], empty: Expr) -> Expr:
    flat = [part for each in operands for part in (each.args if each.op == op else (each,))]
    return Expr(op, tuple(flat)) if len(flat) > 1 else flat[0] if flat else empty


ZERO, ONE = number(0), number(1)
PI, E, INF = Expr("pi"), Expr("e"), Expr("inf")
X, Z = Expr("point", (), "x"), Expr("point", (), "z")
# A parameter, so that it keeps its value in the steps of a proof that speak of other domains.
DIMENSION = parameter("dim(x)")


def walk(expr: Expr) -> Iterator[Expr]:
    """Every distinct node, parents first, from left to right."""
    seen, pending = set(), [expr]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            pending.extend(reversed(node.args))


def parameters(expr: Expr) -> tuple[str, ...]:
    return tuple(node.data for node in walk(expr) if node.op == "param")


def fold(
    expr: Expr, operations: Mapping[str, Callable[..., Value]], leaf: Callable[[Expr], Value]
) -> Value:
    """The value of a small expression, in any arithmetic."""
    if not expr.args:
        return leaf(expr)
    return operations[expr.op](*[fold(arg, operations, leaf) for arg in expr.args])


def transform(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Apply `change` to every node, operands first."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = change(node.with_args(map(visit, node.args)) if node.args else node)
        return done[node]

    return visit(expr)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replace the given subexpressions, all at once."""
    done = dict(values)

    def visit(node: Expr) -> Expr:
        if (found := done.get(node)) is None:
            found = done[node] = node.with_args(map(visit, node.args)) if node.args else node
        return found

    return visit(expr)


def at(expr: Expr, x: Operand, z: Operand = Z) -> Expr:
    """The expression with other values for its two points."""
    return substitute(expr, {X: lift(x), Z: lift(z)})
