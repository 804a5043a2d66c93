"""The functions of NumPy that act entry by entry, on traced arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from kernproof.code.tracing import dtypes
from kernproof.code.tracing import scalar_ops as cells
from kernproof.code.tracing.array import (
    Traced,
    as_array,
    as_traced,
    as_type,
    cells_of,
    entrywise,
    floor_divide,
    named,
    of_type,
    operation,
    remainder,
    subtract,
    typed,
)
from kernproof.code.tracing.session import UntraceableError

Table = dict[str, Callable[..., Any]]


exp, log, sqrt = named("exp"), named("log"), named("sqrt")


def where(condition: Any, chosen: Any, otherwise: Any) -> Traced:
    kind = dtypes.result_type(_choice, *(as_traced(each)._type for each in (chosen, otherwise)))
    return of_type(entrywise(cells.choose, condition, chosen, otherwise), kind)


def _choice(chosen: Any, otherwise: Any) -> Any:
    return np.where(True, chosen, otherwise)


UNARY: Table = {
    **{
        name: named(name)
        for name in ["abs", "sign", "floor", "sqrt", "exp", "log", "sin", "cos", "tan"]
    },
    **{name: named(name) for name in ["sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh"]},
    **{f"arc{name}": named(f"a{name}") for name in ("sin", "cos", "tan", "sinh")},
    **dict.fromkeys(["absolute", "fabs"], named("abs")),
    **dict.fromkeys(["real", "conj", "positive"], lambda t: +as_traced(t)),
    **dict.fromkeys(["deg2rad", "radians"], lambda t: as_traced(t) * math.pi / 180),
    **dict.fromkeys(["arctanh", "atanh"], lambda t: log((1 + t) / (1 - t)) / 2),
    **dict.fromkeys(["arccosh", "acosh"], lambda t: log(t + sqrt(t - 1) * sqrt(t + 1))),
    "negative": named("neg"),
    "ceil": lambda t: -operation("floor", -t),
    "square": lambda t: as_traced(t) ** 2,
    "log1p": lambda t: log(as_traced(1) + t),
    "expm1": lambda t: exp(t) - 1,
    "exp2": lambda t: operation("^", 2, t),
    "log2": lambda t: log(t) / log(2),
    "log10": lambda t: log(t) / log(10),
    "sinc": lambda t: operation("sinc", math.pi * as_traced(t)),
    "logical_not": partial(entrywise, cells.negation),
}
BINARY: Table = {
    "add": named("+"),
    "subtract": subtract,
    "multiply": named("*"),
    "divide": named("/"),
    "less": named("<"),
    "less_equal": named("<="),
    "equal": named("=="),
    "not_equal": named("!="),
    "greater": named(">"),
    "greater_equal": named(">="),
    "gcd": named("gcd"),
    "lcm": named("lcm"),
    **dict.fromkeys(["power", "pow", "float_power"], named("^")),
    **dict.fromkeys(["minimum", "fmin"], named("min")),
    **dict.fromkeys(["maximum", "fmax"], named("max")),
    "floor_divide": floor_divide,
    "remainder": remainder,
    "hypot": lambda a, b: sqrt(as_traced(a) ** 2 + as_traced(b) ** 2),
    "heaviside": lambda t, middle: where(operation("==", t, 0), middle, operation(">", t, 0)),
    "logical_and": partial(entrywise, cells.both),
    "logical_or": partial(entrywise, cells.either),
}


class Ufunc:
    """An entrywise function, with a ufunc's `out`, `where`, `outer` and `reduce`."""

    def __init__(self, name: str) -> None:
        self._real, self._arity = getattr(np, name), 1 if name in UNARY else 2
        self._function = partial(typed, self._real, UNARY.get(name) or BINARY[name])

    def __call__(self, *args: Any, out: Any = None, where: Any = True) -> Traced:
        result = self._function(*args[: self._arity])
        (target,) = args[self._arity :] or [out]
        if target is None and where is True:
            return result
        if not isinstance(target, Traced):
            raise UntraceableError("it writes into an array that is not traced")
        merged = entrywise(cells.choose, where, as_type(result, target._type), target)
        target[...] = of_type(merged, target._type)
        return target

    def outer(self, left: Any, right: Any) -> Traced:
        spread = (..., *[None] * cells_of(right).ndim)
        return self._function(as_array(left)[spread], as_array(right))

    def reduce(self, array: Any, axis: int = 0) -> Traced:
        array = as_traced(array)
        kind = dtypes.scalar_type(self._real.reduce(np.ones(1, array.dtype)).dtype)
        rows = Traced(np.moveaxis(cells_of(array), axis, 0), array._type)
        return +reduce(self._function, as_type(rows, kind))
