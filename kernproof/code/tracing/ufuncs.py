"""The functions of NumPy that act entry by entry, on traced arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from kernproof.claim.functions import FUNCTIONS
from kernproof.code.tracing import dtypes, scalar_ops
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
    return of_type(entrywise(scalar_ops.choose, condition, chosen, otherwise), kind)


def _choice(chosen: Any, otherwise: Any) -> Any:
    return np.where(True, chosen, otherwise)


def declared_in(module: str) -> dict[str, str]:
    """The functions of the language that "np" or "special" has, by its names for them."""
    return {
        function.numpy.removeprefix(f"{module}."): name
        for name, function in FUNCTIONS.items()
        if isinstance(function.numpy, str) and function.numpy.startswith(f"{module}.")
    }


def _ufuncs(arity: int) -> Table:
    """Under each name that NumPy has for them, such as arcsin and asin."""
    ours = {getattr(np, theirs): name for theirs, name in declared_in("np").items()}
    return {
        alias: named(ours[ufunc])
        for alias, ufunc in vars(np).items()
        if isinstance(ufunc, np.ufunc) and ufunc in ours and ufunc.nin == arity
    }


UNARY: Table = {
    **_ufuncs(1),
    "fabs": named("abs"),
    **dict.fromkeys(["real", "conj", "positive"], lambda t: +as_traced(t)),
    **dict.fromkeys(["deg2rad", "radians"], lambda t: as_traced(t) * math.pi / 180),
    "negative": named("neg"),
    "ceil": lambda t: -operation("floor", -t),
    "square": lambda t: as_traced(t) ** 2,
    "log1p": lambda t: log(as_traced(1) + t),
    "expm1": lambda t: exp(t) - 1,
    "exp2": lambda t: operation("^", 2, t),
    "log2": lambda t: log(t) / log(2),
    "log10": lambda t: log(t) / log(10),
    "sinc": lambda t: operation("sinc", math.pi * as_traced(t)),
    "logical_not": partial(entrywise, scalar_ops.negation),
}
BINARY: Table = {
    **_ufuncs(2),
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
    **dict.fromkeys(["power", "pow", "float_power"], named("^")),
    "fmin": named("min"),
    "fmax": named("max"),
    "floor_divide": floor_divide,
    "remainder": remainder,
    "hypot": lambda a, b: sqrt(as_traced(a) ** 2 + as_traced(b) ** 2),
    "heaviside": lambda t, middle: where(operation("==", t, 0), middle, operation(">", t, 0)),
    "logical_and": partial(entrywise, scalar_ops.both),
    "logical_or": partial(entrywise, scalar_ops.either),
}


class Ufunc:
    """An entrywise function, with a ufunc's `out`, `where`, `outer` and `reduce`."""

    def __init__(self, name: str) -> None:
        self._real, self._arity = getattr(np, name), 1 if name in UNARY else 2
        self._function = partial(typed, self._real, UNARY.get(name) or BINARY[name])

    def __call__(self, *args: Any, out: Any = None, where: Any = True, dtype: Any = None) -> Traced:
        operands = args[: self._arity]
        if dtype is not None:
            operands = tuple(as_type(each, dtypes.scalar_type(dtype)) for each in operands)
        result = self._function(*operands)
        (target,) = args[self._arity :] or [out]
        if target is None and where is True:
            return result
        if not isinstance(target, Traced):
            raise UntraceableError("it writes into an array that is not traced")
        merged = entrywise(scalar_ops.choose, where, as_type(result, target._type), target)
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
