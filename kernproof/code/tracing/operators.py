"""The operators that every framework's primitives come down to, on arrays of cells.

A front end lists the primitives of a call and interprets each with these. They take and give NumPy
arrays of cells (or plain numbers), and compute exactly. A framework states the type of each result,
and `convert` applies it. What only moves entries is done by NumPy on the cells, or by `moved`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from kernproof.claim.expr import Expr
from kernproof.claim.functions import FUNCTIONS
from kernproof.code.tracing import conditions, dtypes, lookups, scalar_ops, squares
from kernproof.code.tracing.array import DIMENSION, Cells, Traced, cells_of
from kernproof.code.tracing.functions import NUMPY
from kernproof.code.tracing.scalar_ops import Cell, apply, choose
from kernproof.code.tracing.session import current


def _mapped(function: Callable[..., Cell], *operands: Any) -> Cells:
    arrays = [cells_of(each) for each in operands]
    current().spend(math.prod(np.broadcast_shapes(*(each.shape for each in arrays))))
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def _on(op: str) -> Callable[..., Cell]:
    return partial(apply, op)


_add, _times, _over, _power, _neg = map(_on, ("+", "*", "/", "^", "neg"))
_exp, _log, _floor = map(_on, ("exp", "log", "floor"))


def _sigmoid(t: Cell) -> Cell:
    return _over(1.0, _add(1.0, _exp(_neg(t))))


def _truncate(t: Cell) -> Cell:
    return _times(apply("sign", t), _floor(apply("abs", t)))


def _is_finite(t: Cell) -> bool:
    if isinstance(t, Expr):
        conditions.require_defined(t)
    return isinstance(t, Expr) or math.isfinite(t)


def _hypot(a: Cell, b: Cell) -> Cell:
    return apply("sqrt", _add(_power(a, 2.0), _power(b, 2.0)))


_ENTRYWISE: dict[str, Callable[..., Cell]] = {
    **{name: _on(name) for name in FUNCTIONS},  # exp, sin, erf, besselk, ...
    **{op: _on(op) for op in ("+", "*", "/", "^", "neg", "<", "<=", ">", ">=", "==", "!=", "min")},
    "-": squares.difference,
    "max": squares.maximum,
    "sqrt": squares.root,
    "where": choose,
    "not": scalar_ops.negation,
    "and": scalar_ops.both,
    "or": scalar_ops.either,
    "xor": lambda a, b: apply("!=", apply("!=", a, 0.0), apply("!=", b, 0.0)),
    "square": lambda t: _power(t, 2.0),
    "reciprocal": lambda t: _over(1.0, t),
    "rsqrt": lambda t: _over(1.0, squares.root(t)),
    "log1p": lambda t: _log(_add(1.0, t)),
    "expm1": lambda t: _add(_exp(t), -1.0),
    "exp2": lambda t: _power(2.0, t),
    "log2": lambda t: _over(_log(t), _log(2.0)),
    "log10": lambda t: _over(_log(t), _log(10.0)),
    "lgamma": lambda t: _log(apply("abs", apply("gamma", t))),
    "erfc": lambda t: _add(1.0, _neg(apply("erf", t))),
    "sigmoid": _sigmoid,
    "softplus": lambda t: _log(_add(1.0, _exp(t))),
    "logaddexp": lambda a, b: _log(_add(_exp(a), _exp(b))),
    "hypot": _hypot,
    "ceil": lambda t: _neg(_floor(_neg(t))),
    "trunc": _truncate,
    "floor_divide": lambda a, b: _floor(_over(a, b)),
    "remainder": lambda a, b: _add(a, _neg(_times(_floor(_over(a, b)), b))),  # of the sign of b
    "fmod": lambda a, b: _add(a, _neg(_times(_truncate(_over(a, b)), b))),  # of the sign of a
    "isfinite": _is_finite,
    "isnan": lambda t: not _is_finite(t) and not isinstance(t, Expr) and math.isnan(t),
    "isinf": lambda t: not _is_finite(t) and not isinstance(t, Expr) and math.isinf(t),
}


def entrywise(name: str, *operands: Any) -> Cells:
    """With broadcasting. The names are those of the claim language, and of the table above."""
    return _mapped(_ENTRYWISE[name], *operands)


def _extreme(op: str, parts: list[Cell]) -> Cell:
    if len(parts) > 1 and all(isinstance(part, Expr) for part in parts):
        return Expr(f"{op} of", tuple(map(scalar_ops.as_expr, parts)))
    return reduce(_on(op), parts)


def _joined(op: str, empty: Cell, parts: list[Cell]) -> Cell:
    if len(parts) > 1 and any(isinstance(part, Expr) for part in parts):
        return apply(op, *parts)
    return reduce(_on(op), parts) if parts else empty


def _mean(parts: list[Cell]) -> Cell:
    count = DIMENSION if len(parts) == current().free_dimension else float(len(parts))
    return squares.centre(parts) or _over(_joined("+", 0.0, parts), count)


_REDUCTIONS: dict[str, Callable[[list[Cell]], Cell]] = {
    "sum": partial(_joined, "+", 0.0),
    "prod": partial(_joined, "*", 1.0),
    "mean": _mean,
    "max": partial(_extreme, "max"),
    "min": partial(_extreme, "min"),
    "all": lambda parts: reduce(scalar_ops.both, [True, *parts]),
    "any": lambda parts: reduce(scalar_ops.either, [False, *parts]),
}


def reduction(
    name: str, array: Cells, axes: Iterable[int] | None = None, keepdims: bool = False
) -> Cells:
    """sum, prod, mean, max, min, all or any, over these axes or over every one."""
    current().spend(array.size)
    every = range(array.ndim)
    chosen = sorted(every if axes is None or not array.ndim else (every[each] for each in axes))
    last = np.moveaxis(array, chosen, range(-len(chosen), 0))
    result = np.empty(last.shape[: array.ndim - len(chosen)], dtype=object)
    for place in np.ndindex(result.shape):
        result[place] = _REDUCTIONS[name](list(last[(*place, ...)].flat))
    return np.expand_dims(result, tuple(chosen)) if keepdims else result


def cumulative(name: str, array: Cells, axis: int) -> Cells:
    """The running sum, prod, max or min."""
    rows = np.moveaxis(array, axis, 0)
    heads = [reduction(name, rows[: count + 1], [0]) for count in range(len(rows))]
    return np.moveaxis(np.stack(heads), 0, axis)


def ordered(array: Cells, axis: int = -1) -> Cells:
    """Sorted upwards, by exchanges of neighbours."""
    rows = [*np.moveaxis(array, axis, 0)]
    for end in range(len(rows) - 1, 0, -1):
        for i in range(end):
            rows[i : i + 2] = [entrywise(op, *rows[i : i + 2]) for op in ("min", "max")]
    return np.moveaxis(np.stack([*map(cells_of, rows)]), 0, axis)


def norm(array: Cells, order: float, axes: Iterable[int] | None, keepdims: bool = False) -> Cells:
    def total(terms: Cells) -> Cells:
        return reduction("sum", terms, axes, keepdims)

    if order == 2:
        return entrywise("sqrt", total(entrywise("square", array)))
    if order == 0:
        return total(entrywise("!=", array, 0.0))
    sizes = entrywise("abs", array)
    if math.isinf(order):
        return reduction("max" if order > 0 else "min", sizes, axes, keepdims)
    if order == 1:
        return total(sizes)
    return entrywise("^", total(entrywise("^", sizes, order)), entrywise("reciprocal", order))


def matmul(left: Cells, right: Cells) -> Cells:
    """Of matrices, or of stacks of them that broadcast."""
    rows, columns = np.broadcast_arrays(
        left[..., :, None, :], right.swapaxes(-1, -2)[..., None, :, :]
    )
    current().spend(rows.size)
    result = np.empty(rows.shape[:-1], dtype=object)
    for place in np.ndindex(result.shape):
        result[place] = _inner_product(list(zip(rows[place], columns[place], strict=True)))
    return result


def einsum(subscripts: str, *operands: Cells) -> Cells:
    return cells_of(NUMPY["einsum"](subscripts, *map(Traced, operands)))


def _inner_product(pairs: list[tuple[Cell, Cell]]) -> Cell:
    if (distance := squares.completed(pairs)) is not None:
        return distance
    points = {frozenset().union(*(getattr(each, "points", ()) for each in pair)) for pair in pairs}
    if len(points) > 1:  # along a batch, where zeros and ones only pick entries
        pairs = [pair for pair in pairs if not any(_is(each, 0) for each in pair)]
        terms = [b if _is(a, 1) else a if _is(b, 1) else _times(a, b) for a, b in pairs]
        return _joined("+", 0.0, terms)
    return _joined("+", 0.0, [_times(a, b) for a, b in pairs])


def _is(cell: Cell, value: float) -> bool:
    return not isinstance(cell, Expr) and float(cell) == value


def lookup(table: Cells, indices: Sequence[Any]) -> Cells:
    """`table[tuple(indices)]`, for whole numbers that broadcast and may depend on the points."""
    return lookups.picked(table, [*map(cells_of, indices)])


def moved(function: Callable[..., Any], *arrays: Cells) -> Cells:
    """An operator that only moves entries and pads with zeros, by running it on their positions."""
    pool = np.concatenate([cells_of([0.0]), *(each.ravel() for each in arrays)])
    ends = np.cumsum([1, *(each.size for each in arrays)])
    positions = (
        np.arange(end, end + each.size, dtype=float).reshape(each.shape)
        for end, each in zip(ends, arrays, strict=False)
    )
    return np.asarray(pool[np.asarray(function(*positions)).astype(int)], dtype=object)


def convert(array: Any, dtype: Any, source: Any = None) -> Cells:
    """As values of this dtype of NumPy's. Give `source` where floats may become integers."""
    kind = dtypes.scalar_type(dtype)
    if issubclass(kind, np.integer) and source is not None and np.dtype(source).kind == "f":
        array = _mapped(partial(dtypes.whole, kind=kind), array)
    return _mapped(partial(dtypes.cast, kind=kind), array)
