"""Interprets the primitives of JAX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
from jax.extend.core import Literal

from kernproof.code.tracing import operators
from kernproof.code.tracing.graphs import values as ops
from kernproof.code.tracing.graphs.values import Value, cells, entrywise, move
from kernproof.code.tracing.session import UntraceableError, current

_SAME_NAMES = (
    "exp log sqrt rsqrt abs sign floor ceil neg sin cos tan sinh cosh tanh asin acos atan asinh "
    "acosh atanh atan2 erf erfc log1p expm1 exp2 lgamma square min max and or xor not"
)
ENTRYWISE = {name: name for name in _SAME_NAMES.split()} | {
    "add": "+",
    "add_any": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "pow": "^",
    "rem": "fmod",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
    "logistic": "sigmoid",
    "is_finite": "isfinite",
}
_REDUCTIONS = {"and": "all", "or": "any", **{name: name for name in ("sum", "prod", "max", "min")}}
_BODIES = ("jaxpr", "call_jaxpr", "fun_jaxpr")
_CALLS = ("jit", "pjit", "closed_call", "core_call", "custom_jvp_call", "custom_vjp_call")
# With constant positions, these only move entries. Beside each, how many operands hold entries.
MOVES = {"gather": 1, "dynamic_slice": 1, "dynamic_update_slice": 2, "scatter": 3, "pad": 2}


def run(function: Callable[..., Any], inputs: Sequence[Value], dtypes: Sequence[Any]) -> Value:
    """`function` takes arrays like the inputs, and gives one."""
    shapes = [jax.ShapeDtypeStruct(each.shape, t) for each, t in zip(inputs, dtypes, strict=True)]
    (result,) = _evaluate(jax.make_jaxpr(function)(*shapes), inputs)
    return result


def _evaluate(closed: Any, inputs: Sequence[Value]) -> list[Value]:
    graph, constants = getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())
    known = dict(zip(graph.invars, inputs, strict=True))
    known |= {var: ops.constant(each) for var, each in zip(graph.constvars, constants, strict=True)}

    def read(var: Any) -> Value:
        is_literal = isinstance(var, Literal)
        return ops.constant(np.asarray(var.val, var.aval.dtype)) if is_literal else known[var]

    for step in _needed(graph):
        known.update(zip(step.outvars, _step(step, [*map(read, step.invars)]), strict=True))
    return [*map(read, graph.outvars)]


def _needed(graph: Any) -> list[Any]:
    wanted, steps = {var for var in graph.outvars if not isinstance(var, Literal)}, []
    for step in reversed(graph.eqns):
        if not wanted.isdisjoint(step.outvars):
            wanted |= {var for var in step.invars if not isinstance(var, Literal)}
            steps.append(step)
    return steps[::-1]


def _step(step: Any, inputs: list[Value]) -> list[Value]:
    name, given = step.primitive.name, SimpleNamespace(**step.params)
    dtypes = [var.aval.dtype for var in (*step.invars, *step.outvars)]
    if name in _CALLS or name == "remat2":
        return _call(next(step.params[key] for key in _BODIES if key in step.params), inputs)
    if name in CONTROL:
        return CONTROL[name](given, inputs)
    if name in ENTRYWISE:
        return [ops.convert(_entrywise(name, inputs, dtypes[-1]), dtypes[-1])]
    if name == "convert_element_type":
        return [ops.convert(inputs[0], dtypes[-1], dtypes[0])]
    if name in OTHERS:
        given.result = step.outvars[0].aval.shape
        results = OTHERS[name](given, *inputs)
        return [ops.convert(each, dtypes[-1]) for each in _as_list(results)]
    if all(map(ops.is_constant, inputs)) and not step.effects:
        results = _really(step, [ops.numbers(*each) for each in zip(inputs, dtypes, strict=False)])
        return [ops.constant(each, ops.names_in(inputs)) for each in results]
    if name == "sort" and len(inputs) == 1:
        return [operators.ordered(cells(inputs[0]), given.dimension)]
    if name in (*MOVES, "scatter-add"):
        return [_moved(step, inputs, dtypes)]
    raise UntraceableError(f"it uses the primitive {name}")


def _as_list(results: Any) -> list[Any]:
    return results if isinstance(results, list) else [results]


def _really(step: Any, arrays: Sequence[Any]) -> list[Any]:
    return _as_list(step.primitive.bind(*map(jax.numpy.asarray, arrays), **step.params))


def _call(body: Any, inputs: list[Value]) -> list[Value]:
    source = getattr(body, "jaxpr", body).debug_info.func_src_info or ""
    if source.startswith("logaddexp at ") and "/jax/_src/" in source.replace("\\", "/"):
        return [entrywise("logaddexp", *inputs)]  # its code avoids overflow by branches
    return _evaluate(body, inputs)


def _entrywise(name: str, inputs: list[Value], dtype: Any) -> Value:
    if name in ("and", "or", "xor", "not") and dtype != np.bool_:
        raise UntraceableError("it works on the bits of a number")
    result = entrywise(ENTRYWISE[name], *inputs)
    return entrywise("trunc", result) if name == "div" and dtype.kind != "f" else result


def _broadcast(a: SimpleNamespace, value: Value) -> Value:
    lengths = dict(zip(a.broadcast_dimensions, value.shape, strict=True))
    spread = [lengths.get(axis, 1) for axis in range(len(a.shape))]
    return move(lambda array: np.broadcast_to(array.reshape(spread), a.shape), value)


def _slice(a: SimpleNamespace, value: Value) -> Value:
    steps = a.strides or [1] * len(value.shape)
    parts = tuple(map(slice, a.start_indices, a.limit_indices, steps))
    return move(lambda array: array[parts], value)


def _select(_: SimpleNamespace, which: Value, *cases: Value) -> Value:
    if len(cases) == 2:
        return entrywise("where", which, cases[1], cases[0])
    result = cases[-1]
    for index, case in reversed([*enumerate(cases[:-1])]):
        result = entrywise("where", entrywise("<=", which, index), case, result)
    return result


def _integer_power(a: SimpleNamespace, value: Value) -> Value:
    return entrywise("^", value, a.y) if a.y else ops.constant(np.ones(value.shape))


def _triangular_solve(a: SimpleNamespace, matrix: Value, right: Value) -> Value:
    if a.unit_diagonal:
        matrix = np.where(np.eye(matrix.shape[-1], dtype=bool), cells(1.0), cells(matrix))
    is_flipped = bool(a.transpose_a) == bool(a.left_side)
    matrix = ops.transposed(matrix) if is_flipped else matrix
    right = right if a.left_side else ops.transposed(right)
    solved = ops.solve_triangular(matrix, right, a.lower != is_flipped)
    return solved if a.left_side else ops.transposed(solved)


def _cumulative(name: str, a: SimpleNamespace, value: Value) -> Value:
    flip = partial(np.flip, axis=a.axis) if a.reverse else np.asarray
    return flip(operators.cumulative(name, flip(cells(value)), a.axis))


def _reduce(name: str, a: SimpleNamespace, value: Value) -> Value:
    return ops.reduction(name, value, a.axes)


def _reshape(a: SimpleNamespace, value: Value) -> Value:
    order = getattr(a, "dimensions", None) if hasattr(a, "new_sizes") else None
    return move(lambda array: (array.transpose(order) if order else array).reshape(a.result), value)


OTHERS: dict[str, Callable[..., Any]] = {
    **{f"reduce_{theirs}": partial(_reduce, ours) for theirs, ours in _REDUCTIONS.items()},
    **{f"cum{name}": partial(_cumulative, name) for name in ("sum", "prod", "max", "min")},
    **dict.fromkeys(["reshape", "squeeze", "expand_dims", "copy", "stop_gradient"], _reshape),
    "broadcast_in_dim": _broadcast,
    "transpose": lambda a, value: move(lambda array: array.transpose(a.permutation), value),
    "rev": lambda a, value: move(lambda array: np.flip(array, a.dimensions), value),
    "slice": _slice,
    "concatenate": lambda a, *parts: np.concatenate([*map(cells, parts)], a.dimension),
    "stack": lambda a, *parts: np.stack([*map(cells, parts)], a.axis),
    "unstack": lambda a, value: [np.array(row) for row in np.moveaxis(cells(value), a.axis, 0)],
    "split": lambda a, value: np.split(cells(value), np.cumsum(a.sizes)[:-1], a.axis),
    "tile": lambda a, value: move(lambda array: np.tile(array, a.reps), value),
    "iota": lambda a: ops.constant(np.indices(a.shape)[a.dimension]),
    "select_n": _select,
    "clamp": lambda _, low, value, high: entrywise("min", entrywise("max", value, low), high),
    "integer_pow": _integer_power,
    "dot_general": lambda a, left, right: ops.contraction(left, right, *a.dimension_numbers),
    "triangular_solve": _triangular_solve,
}


def _moved(step: Any, inputs: list[Value], dtypes: Sequence[Any]) -> Value:
    name = step.primitive.name
    data = [0, 2] if name.startswith("scatter") else [*range(MOVES[name])]
    if not all(ops.is_constant(each) for k, each in enumerate(inputs) if k not in data):
        return _looked_up(step, inputs)
    if name == "scatter-add":
        return _scatter_add(step, inputs, dtypes)

    def on_positions(*positions: Any) -> Any:
        own = dict(zip(data, positions, strict=True))
        arrays = [own[k] if k in own else ops.numbers(x, dtypes[k]) for k, x in enumerate(inputs)]
        if np.isnan(moved := np.asarray(_really(step, arrays)[0])).any():
            raise UntraceableError("it indexes past the end of an array")
        return moved

    return operators.moved(on_positions, *(cells(inputs[k]) for k in data))


def _scatter_add(step: Any, inputs: list[Value], dtypes: Sequence[Any]) -> Value:
    """Each update is scattered alone, to see where it lands."""
    target, updates = cells(inputs[0]).copy(), cells(inputs[2])
    indices, units = ops.numbers(inputs[1], dtypes[1]), np.eye(updates.size)
    current().spend(updates.size * target.size)
    landings = jax.vmap(lambda unit: _really(step, [np.zeros(target.shape), indices, unit])[0])(
        units.reshape(-1, *updates.shape)
    )
    for update, *place in np.argwhere(np.asarray(landings)):
        target[tuple(place)] = operators.entrywise("+", target[tuple(place)], updates.flat[update])[
            ()
        ]
    return target


def _looked_up(step: Any, inputs: list[Value]) -> Value:
    """Single entries or rows of a table, at positions that depend on the points."""
    table, shape = cells(inputs[0]), step.outvars[0].aval.shape
    if step.primitive.name == "dynamic_slice":
        offsets = np.indices(shape)
        places = [
            _shifted(cells(start), each) for start, each in zip(inputs[1:], offsets, strict=True)
        ]
        return operators.lookup(table, places)
    if step.primitive.name != "gather":
        raise UntraceableError("it selects entries by their values")
    axes, grid = step.params["dimension_numbers"], np.indices(shape)
    batch = [grid[axis] for axis in range(len(shape)) if axis not in axes.offset_dims]
    dropped = (*axes.collapsed_slice_dims, *axes.operand_batching_dims)
    kept = iter(grid[axis] for axis in axes.offset_dims)
    places = [0 * grid[0] if axis in dropped else next(kept) for axis in range(table.ndim)]
    for own, other in zip(
        axes.operand_batching_dims, axes.start_indices_batching_dims, strict=True
    ):
        places[own] = batch[other]
    for k, axis in enumerate(axes.start_index_map):
        places[axis] = _shifted(cells(inputs[1])[(*batch, k)], places[axis])
    return operators.lookup(table, places)


def _shifted(start: Any, offsets: Any) -> Any:
    return np.where(offsets == 0, start, operators.entrywise("+", start, offsets))


def _cond(a: SimpleNamespace, inputs: list[Value]) -> list[Value]:
    which, *operands = inputs
    if ops.is_constant(which):
        return _evaluate(a.branches[int(ops.numbers(which))], operands)
    results = zip(*(_evaluate(branch, operands) for branch in a.branches), strict=True)
    return [_select(a, which, *cases) for cases in results]


def _scan(a: SimpleNamespace, inputs: list[Value]) -> list[Value]:
    start = a.num_consts + a.num_carry
    fixed, carried, rows = inputs[: a.num_consts], inputs[a.num_consts : start], {}
    for index in range(a.length)[:: -1 if a.reverse else 1]:
        sliced = [move(lambda array, i=index: array[i], each) for each in inputs[start:]]
        results = _evaluate(a.jaxpr, [*fixed, *carried, *sliced])
        carried, rows[index] = results[: a.num_carry], results[a.num_carry :]
    columns = zip(*(rows[index] for index in range(a.length)), strict=True)
    return [*carried, *(np.stack([*map(cells, column)]) for column in columns)]


def _while(a: SimpleNamespace, inputs: list[Value]) -> list[Value]:
    start = a.cond_nconsts + a.body_nconsts
    carried = inputs[start:]
    while True:
        current().spend(1)
        (test,) = _evaluate(a.cond_jaxpr, [*inputs[: a.cond_nconsts], *carried])
        if not ops.is_constant(test):
            raise UntraceableError("a loop ends by a value")
        if not ops.numbers(test, bool):
            return carried
        carried = _evaluate(a.body_jaxpr, [*inputs[a.cond_nconsts : start], *carried])


def _linear_solve(a: SimpleNamespace, inputs: list[Value]) -> list[Value]:
    start = a.const_lengths.matvec + a.const_lengths.vecmat
    own, right = inputs[start:][: a.const_lengths.solve], inputs[sum(a.const_lengths) :]
    return _evaluate(a.jaxprs.solve, [*own, *right])


CONTROL: dict[str, Callable[[SimpleNamespace, list[Value]], list[Value]]] = {
    "cond": _cond,
    "scan": _scan,
    "while": _while,
    "custom_linear_solve": _linear_solve,
}
