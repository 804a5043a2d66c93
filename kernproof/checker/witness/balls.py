"""An expression at exact points: a value, certainly undefined, or not known at this precision."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import TypeAlias

from flint import arb, ctx, fmpq

from kernproof.checker.witness.ball_functions import OPERATIONS
from kernproof.checker.witness.ball_integrals import enclose_integral
from kernproof.checker.witness.ball_matrices import determinant, inverse
from kernproof.checker.witness.ball_numbers import (
    EXACT_BITS,
    HALF,
    ONE,
    PI,
    ZERO,
    ImpreciseError,
    Real,
    Surd,
    UndefinedError,
    ball,
    rational,
    simplest,
)
from kernproof.claim.arrays import ARRAY_OPERATIONS
from kernproof.claim.binders import BINDERS, INTEGRAL, SUM, body_at, fixed_parts, is_infinite
from kernproof.claim.expr import INF, Expr
from kernproof.claim.functions import is_reduction
from kernproof.errors import CertificateError

PRECISIONS = (128, 512, 2048, 8192, 32768)  # bits; the last resolves numbers of 4,000 digits twice
MAX_REMEMBERED = 200_000  # results; some 100 MB at the most
MAX_IDENTITY = 1000  # rows, all of whose entries are listed
MAX_TERMS = 2000  # of a sum or product with a bound variable

_FLOAT_BITS = 53
_ARITHMETIC: dict[str, Callable[..., fmpq]] = {  # the common case, which needs no memory
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
}


@dataclass(frozen=True)
class NoValue:
    """An entry without a value. It is carried along, since `where` may yet discard it."""

    cause: str | None = None  # None: cannot tell


Entry: TypeAlias = Real | NoValue
Value: TypeAlias = list[Entry]  # a number is a vector of length 1


class Matrix(list[Entry]):
    """The entries, row by row."""

    def __init__(self, entries: Iterable[Entry], columns: int) -> None:
        super().__init__(entries)
        self.columns = columns


class Place:
    """A point, and the values of the expressions that depend on it alone."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self.known: dict[Expr, Value] = {}


class BallEvaluator:
    """Evaluates at the precision of `flint.ctx`, which must not change while it is in use.

    The same operation on the same numbers gives the very same ball, so that log(x) - log(z) is
    exactly zero at x = z. With `assume_defined`, an argument that cannot be told from the edge of
    its function's domain, as in acos(1 + [-1e-99, 1e-99]), counts as inside: the result then
    encloses the value if there is one.
    """

    def __init__(
        self,
        parameters: Mapping[str, Fraction],
        definitions: Mapping[str, Expr] | None = None,
        assume_defined: bool = False,
    ) -> None:
        self._parameters = parameters
        self._definitions = definitions or {}
        self._assume_defined = assume_defined
        self._constants: dict[Expr, Value] = {}
        self._results: dict[tuple[object, ...], tuple[Real, tuple[Entry, ...]]] = {}
        self._image_lengths: dict[str, int] = {}
        self._of_definitions = BallEvaluator({}) if definitions else self

    def __call__(
        self, expr: Expr, x: Sequence[Fraction] = (), z: Sequence[Fraction] = ()
    ) -> Real | list[Real]:
        """Raises UndefinedError or ImpreciseError where there is no value to give."""
        value = _reals(self._value(expr, Place(map(rational, x)), Place(map(rational, z)), {}))
        return value[0] if len(value) == 1 else value

    def number(self, expr: Expr, x: Place, z: Place) -> Real:
        """For many pairs among the same points. A Place belongs to one evaluator."""
        (value,) = _reals(self._value(expr, x, z, {}))
        return value

    def _value(self, node: Expr, x: Place, z: Place, of_pair: dict[Expr, Value]) -> Value:
        points = node.points
        if len(points) == 2:
            known = of_pair
        else:
            known = (x.known if "x" in points else z.known) if points else self._constants
        value = known.get(node)
        if value is None:
            if node.op == "point":
                return (x if node.data == "x" else z).entries
            if node.op in BINDERS:
                known[node] = [self._binder(node, lambda part: self._value(part, x, z, of_pair))]
                return known[node]
            args = [self._value(arg, x, z, of_pair) for arg in _operands(node)]
            value = known[node] = self._compute(node, args)
        return value

    def _binder(self, node: Expr, value_of: Callable[[Expr], Value]) -> Entry:
        """Over an infinite range the balls cannot tell."""
        body, variable = node.args[:2]
        if any(map(is_infinite, node.args[2:])):
            return NoValue()
        low, high = (value_of(end)[0] for end in node.args[2:])
        if isinstance(low, NoValue) or isinstance(high, NoValue):
            return _failure([low, high]) or NoValue()
        if node.op == INTEGRAL:
            parts = {part: value_of(part) for part in fixed_parts(body, frozenset([variable]))}
            try:
                fixed = {p: ball(_reals(v)[0]) for p, v in parts.items() if len(v) == 1}
                return simplest(enclose_integral(body, variable, fixed, ball(low), ball(high)))
            except (ImpreciseError, UndefinedError):  # an undefined part may never be reached
                return NoValue()
        below, last = (self._apply(node, "floor", t) for t in (self._apply(node, "neg", low), high))
        if not (isinstance(below, fmpq) and isinstance(last, fmpq) and below + last < MAX_TERMS):
            return NoValue()
        terms = (value_of(body_at(node, j))[0] for j in range(-int(below.p), int(last.p) + 1))
        op, empty = ("+", ZERO) if node.op == SUM else ("*", ONE)
        return reduce(partial(self._apply, node, op), terms, empty)

    def _compute(self, node: Expr, args: list[Value]) -> Value:
        op = node.op
        if op in ("num", "param"):
            return [rational(node.data if op == "num" else self._parameters[node.data])]
        if op in ("pi", "e"):
            return [PI if op == "pi" else self._apply(node, "exp", ONE)]
        if op in ("+", "*"):
            total = args[0]
            for operand, value in zip(node.args[1:], args[1:], strict=True):
                total = self._entrywise(
                    node, "-" if op == "+" and operand.op == "neg" else op, total, value
                )
            return total
        if op == "where":
            return _shaped([_choose(*entries) for entries in _broadcast(args)], args)
        if op in OPERATIONS and not is_reduction(node):
            return self._entrywise(node, op, *args)
        if op == "list":
            entries = [entry for arg in args for entry in arg]
            return Matrix(entries, len(args[0])) if node.args[0].op == "list" else entries
        if op == "@":
            return self._product(node, *args)
        if op == "array":
            return self._of_definitions._value(
                self._definitions[node.data.name], Place(()), Place(()), {}
            )
        if op == "entry" or (op == "index" and _may_miss(args[0], node.data)):
            return _entry(node, args[0], [a[0] for a in args[1:]] or [fmpq(node.data)])
        if op in ARRAY_OPERATIONS:
            return self._of_matrices(node, args[0], args[-1])
        if op in ("index", "slice"):
            part = [args[0][node.data]] if op == "index" else args[0][slice(*node.data)]
            failure = _failure(args[0])
            return [failure] * len(part) if failure else part
        if op in ("kernel", "function", "map", "psd"):
            return self._unknown(node, args)
        return [self._reduce(node, args)]

    def _of_matrices(self, node: Expr, first: Value, last: Value) -> Value:
        op, size = node.op, first.columns if isinstance(first, Matrix) else len(first)
        if op == "transpose":
            return Matrix(
                (entry for j in range(size) for entry in first[j::size]), len(first) // size
            )
        if op == "outer":
            return Matrix((self._apply(node, "*", u, v) for u in first for v in last), len(last))
        if op in ("eye", "diag"):
            diagonal = [ONE] * _size(first[0]) if op == "eye" else first
            rows = range(len(diagonal))
            return Matrix((diagonal[i] if i == j else ZERO for i in rows for j in rows), len(rows))
        result: Entry | None = _failure(first)
        if op == "trace":
            return [result or reduce(partial(self._apply, node, "+"), first[:: size + 1])]
        try:
            if result is None:
                entries = (determinant if op == "det" else inverse)(_reals(first), size)
                return [*entries] if op == "det" else Matrix(entries, size)
        except UndefinedError as error:
            result = NoValue(f"{node} {error}")
        except ImpreciseError:
            result = NoValue()
        return [result] if op == "det" else Matrix([result] * len(first), size)

    def _reduce(self, node: Expr, args: list[Value]) -> Entry:
        op, apply = node.op, partial(self._apply, node)
        if op == "norm":
            return self._norm(node, *args)
        if op == "dot":
            return reduce(partial(apply, "+"), self._entrywise(node, "*", *args))
        if op == "delta":
            equal = self._entrywise(node, "==", *args)
            return reduce(partial(apply, "*"), equal)
        return reduce(partial(apply, {"sum": "+", "prod": "*"}.get(op, op)), args[0])

    def _norm(self, node: Expr, vector: Value, order: Value | None = None) -> Entry:
        apply = partial(self._apply, node)
        if INF in node.args:
            return reduce(partial(apply, "max"), self._entrywise(node, "abs", vector))
        if order is None:
            if len(vector) == 1:
                return apply("abs", vector[0])
            squares = reduce(partial(apply, "+"), self._entrywise(node, "*", vector, vector))
            return apply("^", squares, HALF)
        powers = self._entrywise(node, "^", self._entrywise(node, "abs", vector), order)
        norm = apply("^", reduce(partial(apply, "+"), powers), apply("/", ONE, order[0]))
        return _choose(apply(">", order[0], ZERO), norm, NoValue(f"{node} needs an order > 0"))

    def _product(self, node: Expr, left: Value, right: Value) -> Value:
        columns = right.columns if isinstance(right, Matrix) else 1
        inner = len(right) // columns
        if inner != (left.columns if isinstance(left, Matrix) else len(left)):
            raise CertificateError(f"with these definitions the shapes in {node} do not fit")
        entries = [
            reduce(
                partial(self._apply, node, "+"),
                self._entrywise(node, "*", left[start : start + inner], right[column::columns]),
            )
            for start in range(0, len(left), inner)
            for column in range(columns)
        ]
        is_matrix = isinstance(left, Matrix) and isinstance(right, Matrix)
        return Matrix(entries, columns) if is_matrix else entries

    def _unknown(self, node: Expr, args: list[Value]) -> Value:
        """A definition that fails is the witness's fault, and no failure of the claim."""
        failure = _failure(entry for arg in args for entry in arg)
        x, z = Place(args[0] if args else ()), Place(args[-1] if args else ())
        value = self._of_definitions._value(self._definitions[node.data], x, z, {})
        if node.op == "map" and self._image_lengths.setdefault(node.data, len(value)) != len(value):
            raise CertificateError(f"the values of {node.data} differ in length")
        if failure:
            return [failure] * len(value)
        if (own := _failure(value)) and own.cause:
            raise CertificateError(f"the definition of {node.data} fails: {own.cause}")
        return [own] * len(value) if own else value

    def _entrywise(self, node: Expr, op: str, *args: Value) -> Value:
        first, last = args[0], args[-1]
        if len(args) <= 2 and len(first) == len(last) == 1 and type(first) is type(last) is list:
            return [self._apply(node, op, *(first + last if len(args) > 1 else first))]
        return _shaped([self._apply(node, op, *entries) for entries in _broadcast(args)], args)

    def _apply(self, node: Expr, op: str, *args: Entry) -> Entry:
        if op in _ARITHMETIC and type(args[0]) is fmpq and type(args[-1]) is fmpq:
            exact: fmpq = _ARITHMETIC[op](*args)
            return exact if exact.height_bits() <= EXACT_BITS else ball(exact)
        key = (op, *map(_cache_key, args))
        if key in self._results:
            return self._results[key][0]
        if NoValue in map(type, args):
            return _failure(args) or NoValue()
        try:
            result = self._result(op, args)
        except UndefinedError as error:
            return NoValue(f"{node} {error}")
        except ImpreciseError:
            return NoValue()
        if len(self._results) >= MAX_REMEMBERED:
            self._results.clear()
        self._results[key] = result, args  # holding the operands keeps their ids from reuse
        return result

    def _result(self, op: str, args: tuple[Entry, ...]) -> Real:
        try:
            return simplest(OPERATIONS[op](*args))
        except ImpreciseError as error:
            if not self._assume_defined or error.if_defined is None:
                raise
            return simplest(error.if_defined)


def float_value(
    expr: Expr, x: Sequence[Fraction], z: Sequence[Fraction], parameters: Mapping[str, Fraction]
) -> float | None:
    """The value to a float's precision, NaN if there is none, None if the balls cannot tell."""
    for bits in PRECISIONS[:3]:
        with ctx.workprec(bits):
            try:
                places = Place(map(rational, x)), Place(map(rational, z))
                value = ball(BallEvaluator(parameters).number(expr, *places))
            except UndefinedError:
                return math.nan
            except ImpreciseError:
                continue
            if value.rel_accuracy_bits() >= _FLOAT_BITS or abs(value) < math.ulp(0):
                return float(value)
    return None


def _operands(node: Expr) -> Sequence[Expr]:
    """Those to evaluate: a + (-b) is subtracted, so that it can be seen to cancel."""
    if node.op == "+":
        return [node.args[0], *(a.args[0] if a.op == "neg" else a for a in node.args[1:])]
    return node.args[:1] if node.op == "norm" and INF in node.args else node.args


def _size(value: Entry) -> int:
    if not (isinstance(value, fmpq) and value.q == 1 and 1 <= value <= MAX_IDENTITY):
        raise CertificateError(f"the size of eye(...) is no whole number from 1 to {MAX_IDENTITY}")
    return int(value.p)


def _may_miss(owner: Value, index: int) -> bool:
    """Whether it takes a row, or an entry that a vector of varying length lacks."""
    return isinstance(owner, Matrix) or index >= len(owner)


def _entry(node: Expr, owner: Value, indices: Sequence[Entry]) -> Value:
    """An entry or a row. Only an index that is written out counts from the end."""
    failure, width = _failure([*owner, *indices]), owner.columns if isinstance(owner, Matrix) else 1
    count = width if len(indices) == 1 else 1
    for index, step in zip(indices, (width, 1), strict=False):
        length = len(owner) // step
        if failure or not isinstance(index, fmpq):
            return [failure or NoValue()] * count
        if index.q != 1 or not -length * (node.op == "index") <= index < length:
            return [NoValue(f"{node} needs a whole index from 0 to {length - 1}")] * count
        owner = owner[int(index.p) % length * step :][:step]
    return owner


def _cache_key(value: Entry) -> object:
    if isinstance(value, Surd):
        return _cache_key(value.square), value.pi_power
    return (int(value.p), int(value.q)) if isinstance(value, fmpq) else id(value)


def _broadcast(args: Sequence[Value]) -> Iterable[tuple[Entry, ...]]:
    length = max(map(len, args))
    if length > 1:
        args = [arg * length if len(arg) == 1 else arg for arg in args]
    return zip(*args, strict=True)


def _shaped(entries: Value, args: Sequence[Value]) -> Value:
    """The entries as a matrix, if one of the operands is a matrix."""
    for arg in args:
        if type(arg) is Matrix:
            return Matrix(entries, arg.columns)
    return entries


def _choose(test: Entry, first: Entry, second: Entry) -> Entry:
    return test if isinstance(test, NoValue) else first if test == ONE else second


def _failure(entries: Iterable[Entry]) -> NoValue | None:
    """The failure that they pass on: a certain one, if there is one."""
    failures = [entry for entry in entries if type(entry) is NoValue]
    return min(failures, key=lambda each: each.cause is None) if failures else None


def _reals(value: Value) -> list[Real]:
    if failure := _failure(value):
        raise UndefinedError(failure.cause) if failure.cause else ImpreciseError()
    return [entry for entry in value if isinstance(entry, fmpq | Surd | arb)]
