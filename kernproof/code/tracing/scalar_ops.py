"""Arithmetic on one entry of a traced array, which is a constant or an expression."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partialmethod
from typing import Any, TypeAlias

import numpy as np

from kernproof.claim.expr import COMPARISONS, ONE, ZERO, Expr, add, call, multiply, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.numbers import rational_value
from kernproof.code.tracing.constants import SINGLE, decimal, rational, recognise
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.errors import InputError

Cell: TypeAlias = "float | bool | Expr"

MAX_OPERANDS = 5000  # of one sum or product: `s = s + s` in a loop doubles them each time
MAX_CONSTANT_NODES = 24  # beyond this a constant reads better as a decimal
MAX_FOLDED = 10**6  # a longer numerator or denominator reads better as it was computed
CANCELLATION = 1e-6  # a sum this small beside its terms may be a rounding error of the code

_ON_FLOATS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "abs": abs,
    "min": min,
    "max": max,
    "sign": np.sign,
}
_KEEP_TRUTHS = ("*", "min", "max", "abs")
_JUMPS = (*COMPARISONS, "min", "max", "floor", "sign", "abs")
_OPPOSITE = dict(zip(COMPARISONS, (">=", ">", "<=", "<", "!=", "=="), strict=True))


def comparisons(compare: Callable[[Any, Any, str], Any]) -> Any:
    """The six methods, for a class whose `compare` takes the sign."""
    return [partialmethod(compare, sign=sign) for sign in COMPARISONS]


class ExactFloat(float):
    """A float that remembers how it was computed, so that sqrt(5) / 0.37 stays exact."""

    expr: Expr | None = None

    def __add__(self, other: Any) -> Any:
        return _on_numbers("+", self, other)

    def __mul__(self, other: Any) -> Any:
        return _on_numbers("*", self, other)

    def __sub__(self, other: Any) -> Any:
        return self + -other if _is_plain(other) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return _on_numbers("+", other, -self)

    def __truediv__(self, other: Any) -> Any:
        return _on_numbers("/", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return _on_numbers("/", other, self)

    def __pow__(self, other: Any, modulus: None = None) -> Any:
        return _on_numbers("^", self, other)

    def __rpow__(self, other: Any, modulus: None = None) -> Any:
        return _on_numbers("^", other, self)

    def __neg__(self) -> Any:
        return _on_numbers("neg", self)

    def _compare(self, other: Any, sign: str) -> Any:
        return _on_numbers(sign, self, other)  # a traced length answers for itself

    __radd__, __rmul__ = __add__, __mul__
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = comparisons(_compare)
    __hash__ = float.__hash__


def known(value: float, expr: Expr | None = None) -> ExactFloat:
    result = ExactFloat(value)
    result.expr = expr
    return result


def constant(value: Any) -> Cell:
    """A number of any type as a cell."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, ExactFloat):
        return value
    if isinstance(value, np.float32) and np.isfinite(value):
        return known(float(value), recognise(float(str(value)), SINGLE))
    if isinstance(value, Fraction):
        return known(float(value), rational(value))
    if isinstance(value, int | float | np.integer | np.floating):
        return known(float(value))
    raise UntraceableError(f"it computes with a {type(value).__name__}")


def apply(op: str, *cells: Cell) -> Cell:
    """An operation of the claim language. A comparison gives a node "truth" around 0 or 1."""
    if not any(isinstance(cell, Expr) for cell in cells):
        return _on_constants(op, *cells)
    if op in ("min", "max") and (math.inf if op == "min" else -math.inf) in cells:
        return next(cell for cell in cells if isinstance(cell, Expr))
    operands = [as_expr(cell) for cell in cells]
    if op in COMPARISONS:
        return _truth(call("where", call(op, *operands), 1, 0))
    join = {"+": add, "*": multiply}.get(op)
    result = join(operands) if join else call(op, *operands)
    if len(result.args) > MAX_OPERANDS:
        raise UntraceableError("its formula is too long")
    return _truth(result) if op in _KEEP_TRUTHS and all(map(is_truth, cells)) else result


def as_expr(cell: Cell) -> Expr:
    """The cell as a number. A constant that is not read digit for digit goes on record."""
    if isinstance(cell, Expr):
        return cell.args[0] if cell.op == "truth" else cell
    exact = _exact(cell)
    if exact != decimal(cell):
        current().readings.setdefault(str(exact).lstrip("-"), repr(abs(float(cell))))
    return exact


def is_truth(cell: Cell) -> bool:
    return isinstance(cell, bool) or (isinstance(cell, Expr) and cell.op == "truth")


def choose(condition: Cell, chosen: Cell, otherwise: Cell) -> Cell:
    if not isinstance(condition, Expr):
        return chosen if condition else otherwise
    return call("where", comparison(condition), as_expr(chosen), as_expr(otherwise))


def negation(cell: Cell) -> Cell:
    if not isinstance(cell, Expr):
        return not cell
    test = comparison(cell)
    return apply(_OPPOSITE[test.op], *test.args)


def both(first: Cell, second: Cell) -> Cell:
    if not isinstance(first, Expr) and not isinstance(second, Expr):
        return bool(first and second)
    return apply(
        "*", *(cell if is_truth(cell) else apply("!=", cell, 0.0) for cell in (first, second))
    )


def either(first: Cell, second: Cell) -> Cell:
    return negation(both(negation(first), negation(second)))


def _truth(indicator: Expr) -> Expr:
    return Expr("truth", (indicator,))


def comparison(cell: Expr) -> Expr:
    value = as_expr(cell)
    if value.op == "where" and value.args[1:] == (ONE, ZERO):
        return value.args[0]
    return call("==", value, 1) if is_truth(cell) else call("!=", value, 0)


def _is_plain(value: object) -> bool:
    return type(value) in (int, bool) or isinstance(value, float)


def _on_numbers(op: str, *values: Any) -> Any:
    return _on_constants(op, *values) if all(map(_is_plain, values)) else NotImplemented


def _on_constants(op: str, *cells: Any) -> Cell:
    if op == "*" and all(isinstance(cell, bool) for cell in cells):
        return all(cells)
    values = [float(cell) for cell in cells]
    result = (_ON_FLOATS.get(op) or getattr(math, op, None) or _special(op))(*values)
    if op in _JUMPS:
        current().positions.compared.add(tuple(filter(math.isfinite, values)))
    if op in COMPARISONS:
        return bool(result)
    if op in ("min", "max"):
        return constant(cells[values.index(result)])
    cancelled = op == "+" and abs(result) <= CANCELLATION * abs(values[0])
    if cancelled or result == 0 or not all(map(math.isfinite, [result, *values])):
        return known(result)
    expr = _folded(call(op, *map(_exact, cells)))
    simple = recognise(float(result))
    if simple != decimal(result) or len(repr(float(result))) < len(str(MAX_FOLDED)):
        return known(result, simple)
    return known(result, expr if sum(1 for _ in walk(expr)) <= MAX_CONSTANT_NODES else None)


def _special(op: str) -> Callable[..., Any]:
    from scipy import special

    function: Callable[..., Any] = FUNCTIONS[op].in_numpy(np, special)
    return function


def _exact(cell: float) -> Expr:
    return (cell.expr if isinstance(cell, ExactFloat) else None) or recognise(float(cell))


def _folded(expr: Expr) -> Expr:
    try:
        value = rational_value(expr)
    except InputError:  # too many digits
        return expr
    short = value is not None and max(abs(value.numerator), value.denominator) <= MAX_FOLDED
    return rational(value) if value is not None and short else expr
