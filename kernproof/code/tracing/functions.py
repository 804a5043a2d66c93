"""The functions of NumPy that make, move or reduce arrays, and the methods of an array."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from kernproof.claim.expr import Expr
from kernproof.code.tracing import conditions, dtypes, scalar_ops
from kernproof.code.tracing.array import (
    METHODS,
    Size,
    Traced,
    as_array,
    as_floats,
    as_traced,
    as_type,
    cells_of,
    concrete,
    entrywise,
    is_constant,
    of_type,
    operation,
    size_of,
    specimens,
    subtract,
    type_of,
    typed,
)
from kernproof.code.tracing.scalar_ops import Cell
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.ufuncs import BINARY, UNARY, Table, Ufunc, sqrt, where


def _reduction(
    real: Callable[..., Any], combine: Callable[[list[Cell]], Cell]
) -> Callable[..., Traced]:
    def reduced(array: Any, axis: Any = None, *, keepdims: bool = False, **others: Any) -> Traced:
        array, kind = _accumulated(real, array, others.pop("dtype", None))
        refuse_options(others)
        entries = cells_of(array)
        current().spend(entries.size)
        axes = range(entries.ndim) if axis is None else np.atleast_1d(axis).tolist()
        axes = sorted(range(entries.ndim)[each] for each in axes)
        moved = np.moveaxis(entries, axes, range(-len(axes), 0))
        result = np.empty(moved.shape[: entries.ndim - len(axes)], dtype=object)
        for place in np.ndindex(result.shape):
            result[place] = combine(list(moved[(*place, ...)].flat))
        return of_type(Traced(np.expand_dims(result, tuple(axes)) if keepdims else result), kind)

    return reduced


def _accumulated(
    real: Callable[..., Any], array: Any, dtype: Any
) -> tuple[Traced, dtypes.ScalarType]:
    """The operand of a sum or the like, and the type of its result."""
    if dtype is None:
        return as_traced(array), dtypes.result_type(real, as_array(array)._type)
    if real is np.mean and np.dtype(dtype).kind != "f":
        raise UntraceableError(f"it takes a mean in {np.dtype(dtype)}")
    return as_type(array, dtypes.scalar_type(dtype)), dtypes.scalar_type(dtype)


def _joined(op: str, empty: Cell, parts: list[Cell]) -> Cell:
    if any(isinstance(part, Expr) for part in parts):
        return scalar_ops.apply(op, empty, *parts)
    return reduce(partial(scalar_ops.apply, op), parts, empty)


def _extreme(op: str, parts: list[Cell]) -> Cell:
    if len(parts) > 1 and all(isinstance(part, Expr) for part in parts):
        return Expr(f"{op} of", tuple(map(scalar_ops.as_expr, parts)))
    return reduce(partial(scalar_ops.apply, op), parts)


def _mean(parts: list[Cell]) -> Cell:
    return scalar_ops.apply("/", _joined("+", 0.0, parts), cells_of(size_of(len(parts))).item())


total = _reduction(np.sum, partial(_joined, "+", 0.0))
greatest = _reduction(np.max, partial(_extreme, "max"))
least = _reduction(np.min, partial(_extreme, "min"))
_REDUCTIONS: Table = {
    "sum": total,
    "prod": _reduction(np.prod, partial(_joined, "*", 1.0)),
    "mean": _reduction(np.mean, _mean),
    "max": greatest,
    "amax": greatest,
    "min": least,
    "amin": least,
    "all": _reduction(np.all, lambda parts: reduce(scalar_ops.both, [True, *parts])),
    "any": _reduction(np.any, lambda parts: reduce(scalar_ops.either, [False, *parts])),
}


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_floats(x)
    over_one_axis = x.ndim <= 1 or isinstance(axis, int)
    if ord is not None and not over_one_axis:
        raise UntraceableError("it takes the norm of a matrix")
    fixed = 2 if ord is None else float(ord) if is_constant(as_traced(ord)) else None
    if fixed == 2:
        return sqrt(total(x**2, axis, keepdims=keepdims))
    if fixed == math.inf:
        return greatest(abs(x), axis, keepdims=keepdims)
    return total(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / as_traced(ord))


class _Term:
    """A cell with operators, so that NumPy's own products work out where each entry goes."""

    def __init__(self, cell: Any) -> None:
        self.cell: Cell = cell.cell if isinstance(cell, _Term) else cell

    def _with(self, op: str, other: Any) -> _Term:
        current().spend(1)
        return _Term(scalar_ops.apply(op, self.cell, _Term(other).cell))

    def __add__(self, other: Any) -> _Term:
        return self._with("+", other)

    def __sub__(self, other: _Term) -> _Term:
        return self._with("+", scalar_ops.apply("neg", other.cell))

    def __mul__(self, other: Any) -> _Term:
        return self._with("*", other)

    def conjugate(self) -> _Term:
        return self

    __radd__, __rmul__ = __add__, __mul__


def _on_terms(
    function: Callable[..., Any], operands: list[Any], *args: Any, **options: Any
) -> Traced:
    terms = [
        each if isinstance(each, str) else np.frompyfunc(_Term, 1, 1)(cells_of(each))
        for each in operands
    ]
    if {"out", "dtype", "prepend", "append"} & options.keys():
        refuse_options(options)
    return Traced(
        np.frompyfunc(lambda term: _Term(term).cell, 1, 1)(function(*terms, *args, **options))
    )


def _product(function: Callable[..., Any], arrays: int | None) -> Callable[..., Traced]:
    """Unlike a sum, it stays in the type of its operands: a product of masks is a mask."""

    def traced(*args: Any, dtype: Any = None, optimize: Any = False, **options: Any) -> Traced:
        kinds = [type_of(arg) for arg in args[:arrays] if not isinstance(arg, str)]
        kind = dtypes.common_type(*kinds) if dtype is None else dtypes.scalar_type(dtype)
        if optimize and not all(map(dtypes.is_floating, kinds)):  # each step has its own type
            raise UntraceableError("it optimizes an einsum of masks or integers")
        operands = [arg if isinstance(arg, str) else as_type(arg, kind) for arg in args[:arrays]]
        return of_type(_on_terms(function, operands, *args[len(operands) :], **options), kind)

    return traced


def _running(function: Callable[..., Any]) -> Callable[..., Traced]:
    def traced(array: Any, axis: Any = None, dtype: Any = None) -> Traced:
        array, kind = _accumulated(np.sum, array, dtype)
        return of_type(_on_terms(function, [array], axis), kind)

    return traced


def _trace(
    matrix: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None
) -> Traced:
    return total(NUMPY["diagonal"](matrix, offset, axis1, axis2), -1, dtype=dtype)


def _diff(array: Any, n: int = 1, axis: int = -1) -> Any:
    rows = NUMPY["moveaxis"](as_array(array), axis, 0)
    for _ in range(n):
        rows = rows[1:] != rows[:-1] if rows.dtype == bool else rows[1:] - rows[:-1]
    return NUMPY["moveaxis"](rows, 0, axis)


_BY_POSITION = ("roll", "take", "delete", "diag", "diagonal")


def _rearranging(name: str) -> Callable[..., Any]:
    """A function that only moves entries: NumPy does it, with the same views and copies."""

    def unwrapped(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(unwrapped, value))
        return cells_of(value) if isinstance(value, Traced | float) else value

    def wrapped(result: Any, *sources: Any) -> Any:
        if np.asarray(result).dtype.kind in "iu":
            return result
        return of_type(as_traced(result), type_of(sources))

    def moved(*args: Any, **options: Any) -> Any:
        if {"out", "dtype", "values"} & options.keys():
            refuse_options(options)
        if name in _BY_POSITION:
            current().note_counting(max(cells_of(args[0]).shape, default=0))
            current().positions.used(*args[1:], *options.values())
        result = getattr(np, name)(*unwrapped(args), **options)
        if isinstance(result, list | tuple):
            return type(result)(map(wrapped, result, args))
        return wrapped(result, *args[: 2 if name == "append" else 1])

    return moved


def refuse_options(options: dict[str, Any]) -> None:
    if options:
        raise UntraceableError(f"it passes {next(iter(options))}= to an array function")


def _convert(value: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Any:
    if _is_whole(value) and (dtype is None or np.dtype(dtype).kind != "f"):
        return np.array(value, dtype, ndmin=ndmin)
    array = as_array(value) if dtype is None else as_type(value, dtypes.scalar_type(dtype))
    if array is value and array.ndim and not copy and not ndmin and dtype is not np.float32:
        return value
    return Traced(np.array(cells_of(array), ndmin=ndmin), array._type)


def _is_whole(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_whole, value))
    plain = isinstance(value, int | np.integer | np.ndarray) and not isinstance(value, Size)
    return plain and np.asarray(value).dtype.kind in "iub"


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    fill = as_array(fill_value) if dtype is None else as_type(fill_value, dtypes.scalar_type(dtype))
    return Traced(np.full(shape, cells_of(fill), dtype=object), fill._type)


def _full_like(model: Any, fill_value: Any, dtype: Any = None) -> Traced:
    return _full(cells_of(model).shape, fill_value, type_of(model) if dtype is None else dtype)


def _eye(rows: int, columns: int | None = None, *, dtype: Any = None) -> Traced:
    return as_type(np.eye(rows, columns, dtype=bool), dtypes.scalar_type(dtype))


def _fill_diagonal(matrix: Traced, value: Any) -> None:
    matrix[np.diag_indices(min(cells_of(matrix).shape))] = value


def clip(value: Any, min: Any = None, max: Any = None, **bounds: Any) -> Traced:
    low, high = bounds.pop("a_min", min), bounds.pop("a_max", max)
    refuse_options(bounds)
    value = +as_array(value)
    value = value if low is None else typed(np.maximum, BINARY["maximum"], value, low)
    return value if high is None else typed(np.minimum, BINARY["minimum"], value, high)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Traced:
    return operation("<=", abs(subtract(a, b)), atol + rtol * abs(as_floats(b)))


def _array_equal(a: Any, b: Any) -> Any:
    if as_traced(a).shape != as_traced(b).shape:
        return False
    return _REDUCTIONS["all"](operation("==", a, b))


def _finite(value: Any) -> Any:
    """A value is finite wherever it is defined, which the checker must then show."""

    def finite(cell: Cell) -> bool:
        if isinstance(cell, Expr):
            conditions.require_defined(cell)
        return isinstance(cell, Expr) or math.isfinite(cell)

    return entrywise(finite, value)


def _nan_to_num(value: Any, **_: Any) -> Any:
    if not cells_of(_finite(value)).all():
        raise UntraceableError("it replaces values that are not finite")
    return +as_traced(value)


def _unusual(test: Callable[..., Any], value: Any) -> Any:
    value = as_traced(value)
    return as_traced(test(concrete(value, ""))) if is_constant(value) else ~_finite(value)


def _tile(array: Any, reps: Any) -> Any:
    """NumPy's own code compares the counts with 1, which a length that varies refuses."""
    counts = [*map(int.__int__, reps if isinstance(reps, tuple | list) else [reps])]
    return _rearranging("tile")(array, counts)


def _joined_type(*parts: Any) -> Any:
    return np.r_[parts]


class _Joiner:
    """`np.r_` and `np.c_`, for numbers and arrays."""

    def __init__(self, join: Callable[[list[Any]], Any]) -> None:
        self._join = join

    def __getitem__(self, parts: Any) -> Any:
        parts = parts if isinstance(parts, tuple) else (parts,)
        whole = all(map(_is_whole, parts))
        joined = self._join([np.atleast_1d(each if whole else cells_of(each)) for each in parts])
        return (
            joined
            if whole
            else of_type(Traced(joined), dtypes.result_type(_joined_type, *map(type_of, parts)))
        )


JOINERS = {"r_": _Joiner(np.concatenate), "c_": _Joiner(np.column_stack)}


def type_test(test: Callable[..., Any]) -> Callable[..., Any]:
    """A question about the type, answered as it would be for the real value."""

    def answer(value: Any, *args: Any) -> Any:
        real = [0] if isinstance(value, Size) else [0.0] if isinstance(value, float) else [value]
        answers = {
            test(each, *args) for each in (specimens(value) if isinstance(value, Traced) else real)
        }
        if len(answers) > 1:
            raise UntraceableError("it asks for the type of a value")
        return answers.pop()

    return answer


_MOVES = (
    "reshape transpose squeeze ravel swapaxes moveaxis expand_dims atleast_1d atleast_2d "
    "concatenate stack hstack vstack column_stack append broadcast_to repeat roll flip "
    "take delete diag diagonal meshgrid"
)
_PRODUCTS = "dot matmul inner outer vdot tensordot kron"

NUMPY: Table = {
    **{name: Ufunc(name) for name in (*UNARY, *BINARY)},
    **_REDUCTIONS,
    **{name: _rearranging(name) for name in _MOVES.split()},
    **{name: _product(getattr(np, name), 2) for name in _PRODUCTS.split()},
    **{name: _running(getattr(np, name)) for name in ("cumsum", "cumprod")},
    "trace": _trace,
    "diff": _diff,
    **dict.fromkeys(["array", "copy"], _convert),
    **dict.fromkeys(["asarray", "asanyarray", "ascontiguousarray"], partial(_convert, copy=False)),
    "einsum": _product(np.einsum, None),
    "zeros": lambda shape, dtype=None: _full(shape, 0.0, dtype),
    "ones": lambda shape, dtype=None: _full(shape, 1.0, dtype),
    "empty": lambda shape, dtype=None: _full(shape, math.nan, dtype),
    "zeros_like": lambda model, dtype=None: _full_like(model, 0.0, dtype),
    "ones_like": lambda model, dtype=None: _full_like(model, 1.0, dtype),
    "empty_like": lambda model, dtype=None: _full_like(model, math.nan, dtype),
    "full": _full,
    "full_like": _full_like,
    "eye": _eye,
    "identity": _eye,
    "fill_diagonal": _fill_diagonal,
    "where": where,
    "clip": clip,
    "tile": _tile,
    "isfinite": _finite,
    "nan_to_num": _nan_to_num,
    **{name: partial(_unusual, getattr(np, name)) for name in ("isnan", "isinf")},
    "isclose": _isclose,
    "isscalar": type_test(np.isscalar),
    "iterable": type_test(np.iterable),
    "allclose": lambda *args, **options: _REDUCTIONS["all"](_isclose(*args, **options)),
    "array_equal": _array_equal,
    "diag_indices": np.diag_indices,
    "diag_indices_from": lambda matrix: np.diag_indices_from(cells_of(matrix)),
    "ndim": lambda value: cells_of(value).ndim,
    "shape": lambda value: as_traced(value).shape,
    "size": lambda value: as_traced(value).size,
}


def _spread(name: str) -> Callable[..., Any]:
    """A method that takes a shape as one tuple or as several numbers."""
    return lambda array, *sizes: NUMPY[name](array, sizes[0] if len(sizes) == 1 else sizes or None)


def _item(value: Any) -> Any:
    number = concrete(as_traced(value), "it turns a value into a float").item()
    return scalar_ops.constant(number) if isinstance(number, float) else number


METHODS.update(
    _REDUCTIONS,
    **{
        name: NUMPY[name]
        for name in ["dot", "matmul", "squeeze", "ravel", "swapaxes", "diagonal", "trace"]
    },
    **{name: NUMPY[name] for name in ("clip", "copy", "conj", "cumsum", "take")},
    reshape=_spread("reshape"),
    transpose=_spread("transpose"),
    flatten=lambda array: Traced(cells_of(array).flatten(), array._type),
    astype=_convert,
    fill=lambda array, value: array.__setitem__(..., value),
    item=_item,
)
