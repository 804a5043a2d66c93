"""Interprets the operations of a TensorFlow graph."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from kernproof.code.tracing import conditions, operators
from kernproof.code.tracing.graphs import values as ops
from kernproof.code.tracing.graphs.values import Value, cells, entrywise, move, numbers
from kernproof.code.tracing.session import UntraceableError

_SAME_NAMES = (
    "Exp Log Sqrt Rsqrt Abs Sign Floor Ceil Neg Sin Cos Tan Sinh Cosh Tanh Asin Acos Atan Asinh "
    "Acosh Atanh Atan2 Erf Erfc Log1p Expm1 Lgamma Square Reciprocal Sigmoid Softplus IsFinite "
    "IsNan IsInf"
)
ENTRYWISE = {name: name.lower() for name in _SAME_NAMES.split()} | {
    "Add": "+",
    "AddV2": "+",
    "BiasAdd": "+",
    "Sub": "-",
    "Mul": "*",
    "RealDiv": "/",
    "Pow": "^",
    "Minimum": "min",
    "Maximum": "max",
    "SelectV2": "where",
    "FloorDiv": "floor_divide",
    "FloorMod": "remainder",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": ">",
    "GreaterEqual": ">=",
    "Equal": "==",
    "NotEqual": "!=",
    "LogicalAnd": "and",
    "LogicalOr": "or",
    "LogicalNot": "not",
}
_IDENTITIES = ("Identity", "StopGradient", "ReadVariableOp", "EnsureShape", "Snapshot", "Conj")
# With constant positions, these only move entries. Beside each, the operands that hold entries.
MOVES: dict[str, Any] = {
    **dict.fromkeys(["Slice", "StridedSlice", "GatherV2", "GatherNd", "Tile", "Pad"], slice(1)),
    **dict.fromkeys(["MatrixBandPart", "MatrixDiagPartV3", "MatrixDiagV3", "ReverseV2"], slice(1)),
    **dict.fromkeys(["Unpack", "SplitV", "Diag", "DiagPart"], slice(1)),
    "Fill": slice(1, 2),
    "Split": slice(1, 2),
    "MatrixSetDiagV3": slice(2),
}


def run(function: Callable[..., Any], inputs: Sequence[Value], dtypes: Sequence[Any]) -> Value:
    """`function` takes tensors like the inputs, and gives one."""
    shapes = [tf.TensorSpec(each.shape, t) for each, t in zip(inputs, dtypes, strict=True)]
    graph = (
        tf.function(lambda *each: function(*each), autograph=False)
        .get_concrete_function(*shapes)
        .graph
    )
    (result,) = _evaluate(graph, [*inputs, *_captured(graph)])
    return result


def _captured(graph: Any) -> Iterator[Value]:
    variables = {id(each.handle): each for each in graph.variables}
    for outer in graph.external_captures:
        variable = variables.get(id(outer))
        if variable is None:
            yield ops.constant(outer.numpy())
        else:
            yield ops.constant(variable.numpy(), [name_of(variable)] * bool(variable.trainable))


def name_of(variable: Any) -> str:
    return str(getattr(variable, "path", None) or variable.name).removesuffix(":0")


def _evaluate(graph: Any, inputs: Sequence[Value]) -> list[Value]:
    known = {tensor.name: value for tensor, value in zip(graph.inputs, inputs, strict=True)}
    wanted = {tensor.op.name for tensor in graph.outputs}
    steps = graph.get_operations()
    for step in reversed(steps):
        if step.name in wanted:
            wanted |= {tensor.op.name for tensor in step.inputs}
    for step in steps:
        if step.name in wanted and step.type != "Placeholder":
            results = _step(step, [known[tensor.name] for tensor in step.inputs])
            known.update(zip((tensor.name for tensor in step.outputs), results, strict=True))
    return [known[tensor.name] for tensor in graph.outputs]


def _dtype(tensor: Any) -> Any:
    return np.dtype(tensor.dtype.as_numpy_dtype)


def _step(step: Any, inputs: list[Value]) -> list[Value]:
    name = step.type
    if name in _IDENTITIES or name == "IdentityN":
        return inputs
    if name == "Const":
        return [ops.constant(tf.make_ndarray(step.get_attr("value")))]
    if name in ("PartitionedCall", "StatefulPartitionedCall"):
        return _evaluate(_body(step, "f"), inputs)
    if name in ("StatelessIf", "If"):
        return _branches(step, inputs[0], inputs[1:])
    if step.op_def.is_stateful and name != "CheckNumerics":
        raise UntraceableError(f"it uses the operation {name}, which has a state or is random")
    if name in ENTRYWISE or name in OTHERS:
        result = (
            entrywise(ENTRYWISE[name], *inputs)
            if name in ENTRYWISE
            else OTHERS[name](step, *inputs)
        )
        return [ops.convert(result, _dtype(step.outputs[0]))]
    if all(map(ops.is_constant, inputs)):
        arrays = [numbers(value, _dtype(t)) for value, t in zip(inputs, step.inputs, strict=True)]
        return [ops.constant(each, ops.names_in(inputs)) for each in _really(step, arrays)]
    if name == "TopKV2" and not step.outputs[1].consumers():
        return [operators.ordered(cells(inputs[0]))[..., ::-1][..., : int(numbers(inputs[1]))]] * 2
    if name in MOVES:
        return _moved(step, inputs)
    raise UntraceableError(f"it uses the operation {name}")


def _body(step: Any, attribute: str) -> Any:
    from tensorflow.python.framework.function_def_to_graph import function_def_to_graph

    definitions = step.graph.as_graph_def().library.function
    wanted = step.get_attr(attribute).name
    with step.graph.as_default():
        return function_def_to_graph(next(f for f in definitions if f.signature.name == wanted))


def _branches(step: Any, test: Value, inputs: list[Value]) -> list[Value]:
    if ops.is_constant(test):
        return _evaluate(_body(step, "then_branch" if numbers(test) else "else_branch"), inputs)
    results = (_evaluate(_body(step, name), inputs) for name in ("then_branch", "else_branch"))
    return [entrywise("where", test, *pair) for pair in zip(*results, strict=True)]


def _really(step: Any, arrays: Sequence[Any]) -> list[Any]:
    function, remaining, given = getattr(tf.raw_ops, step.type), iter(map(tf.constant, arrays)), {}
    names = [*inspect.signature(function).parameters]
    for name, argument in zip(names, step.op_def.input_arg, strict=False):
        count = argument.number_attr and step.get_attr(argument.number_attr)
        given[name] = [next(remaining) for _ in range(count)] if count else next(remaining)
    given |= {name: step.get_attr(name) for name in names if name in step.node_def.attr}
    return [each.numpy() for each in tf.nest.flatten(function(**given))]


def _moved(step: Any, inputs: list[Value]) -> list[Value]:
    data = range(len(inputs))[MOVES[step.type]]
    if not all(ops.is_constant(each) for k, each in enumerate(inputs) if k not in data):
        return [_looked_up(step, inputs)]
    if step.type.startswith("MatrixDiag") and numbers(inputs[-1], float).any():
        raise UntraceableError(f"it uses the operation {step.type} to pad")

    def on_positions(index: int, *positions: Any) -> Any:
        arrays = dict(zip(data, positions, strict=True))
        if step.type.startswith("MatrixDiag"):
            arrays[len(inputs) - 1] = np.float64(0)
        for k, tensor in enumerate(step.inputs):
            arrays.setdefault(k, None if k in arrays else numbers(inputs[k], _dtype(tensor)))
        return _really(step, [arrays[k] for k in sorted(arrays)])[index]

    entries = [cells(inputs[k]) for k in data]
    return [operators.moved(partial(on_positions, k), *entries) for k in range(len(step.outputs))]


def _looked_up(step: Any, inputs: list[Value]) -> Value:
    table, indices = cells(inputs[0]), cells(inputs[1])
    if step.type == "GatherNd":
        return operators.lookup(table, [*np.moveaxis(indices, -1, 0)])
    if step.type != "GatherV2":
        raise UntraceableError("it selects entries by their values")
    axis, shared = int(numbers(inputs[2])) % table.ndim, step.get_attr("batch_dims")
    shared += indices.ndim * (shared < 0)
    grid = np.indices((*table.shape[:axis], *indices.shape[shared:], *table.shape[axis + 1 :]))
    end = axis + indices.ndim - shared
    chosen = indices[(*grid[:shared], *grid[axis:end])]
    return operators.lookup(table, [*grid[:axis], chosen, *grid[end:]])


def _reduce(name: str, step: Any, value: Value, axes: Value) -> Value:
    return ops.reduction(name, value, numbers(axes).ravel().tolist(), step.get_attr("keep_dims"))


def _product(options: tuple[str, str], step: Any, *factors: Value) -> Value:
    flips = map(step.get_attr, options)
    left, right = (ops.transposed(a) if flip else a for a, flip in zip(factors, flips, strict=True))
    return ops.matmul(left, right)


def _einsum(step: Any, *operands: Value) -> Value:
    return operators.einsum(step.get_attr("equation").decode(), *map(cells, operands))


def _cumulative(name: str, step: Any, value: Value, axis: Value) -> Value:
    if step.get_attr("exclusive") or step.get_attr("reverse"):
        raise UntraceableError(f"it uses the options of the operation {step.type}")
    return operators.cumulative(name, cells(value), int(numbers(axis)))


def _triangular_solve(step: Any, matrix: Value, right: Value) -> Value:
    is_flipped = step.get_attr("adjoint")
    matrix = ops.transposed(matrix) if is_flipped else matrix
    return ops.solve_triangular(matrix, right, step.get_attr("lower") != is_flipped)


def _checked(_: Any, value: Value) -> Value:
    for cell in cells(value).flat:
        conditions.require(operators.entrywise("isfinite", cell).item())
    return value


def _by(function: Callable[..., Any]) -> Callable[..., Value]:
    """A function of NumPy's that takes an array and a shape or axes."""
    return lambda _, value, how: move(lambda array: function(array, numbers(how).tolist()), value)


OTHERS: dict[str, Callable[..., Value]] = {
    **{name: partial(_reduce, name.lower()) for name in "Sum Prod Mean Max Min All Any".split()},
    **{f"Cum{name}": partial(_cumulative, name) for name in ("sum", "prod")},
    "Shape": lambda _, value: ops.constant(np.array(value.shape, int)),
    "Rank": lambda _, value: ops.constant(len(value.shape)),
    "Size": lambda _, value: ops.constant(np.prod(value.shape, dtype=int)),
    "ZerosLike": lambda _, value: ops.constant(np.zeros(value.shape, int)),
    "OnesLike": lambda _, value: ops.constant(np.ones(value.shape, int)),
    "Reshape": _by(np.reshape),
    "Transpose": _by(np.transpose),
    "ExpandDims": _by(np.expand_dims),
    "BroadcastTo": _by(np.broadcast_to),
    "Squeeze": lambda step, value: move(
        lambda array: array.squeeze(tuple(step.get_attr("squeeze_dims")) or None), value
    ),
    "Pack": lambda step, *parts: np.stack([*map(cells, parts)], step.get_attr("axis")),
    "ConcatV2": lambda _, *parts: np.concatenate(
        [*map(cells, parts[:-1])], int(numbers(parts[-1]))
    ),
    "Cast": lambda step, value: ops.convert(value, _dtype(step.outputs[0]), _dtype(step.inputs[0])),
    "AddN": lambda _, *terms: ops.reduction("sum", np.stack([*map(cells, terms)]), [0]),
    "SquaredDifference": lambda _, a, b: entrywise("square", entrywise("-", a, b)),
    "Relu": lambda _, value: entrywise("max", value, 0),
    "LeakyRelu": lambda step, t: entrywise(
        "where", entrywise(">", t, 0), t, entrywise("*", np.float32(step.get_attr("alpha")), t)
    ),
    "Elu": lambda _, t: entrywise("where", entrywise(">", t, 0), t, entrywise("expm1", t)),
    "MatMul": partial(_product, ("transpose_a", "transpose_b")),
    **dict.fromkeys(["BatchMatMul", "BatchMatMulV2"], partial(_product, ("adj_x", "adj_y"))),
    "Einsum": _einsum,
    "MatrixTriangularSolve": _triangular_solve,
    "CheckNumerics": _checked,
}
