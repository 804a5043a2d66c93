"""Interprets the operations of a PyTensor graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant

from kernproof.code.tracing import conditions, operators
from kernproof.code.tracing.graphs import values as ops
from kernproof.code.tracing.graphs.values import Value, cells, entrywise, move, numbers
from kernproof.code.tracing.session import UntraceableError

_SAME_NAMES = (
    "Exp Log Sqrt Abs Sign Floor Ceil Trunc Neg Sin Cos Tan Sinh Cosh Tanh Erf Erfc Log1p Expm1 "
    "Exp2 Log2 Log10 Gamma Reciprocal Sigmoid Softplus IsNan IsInf AND OR XOR"
)
ENTRYWISE = {name: name.lower() for name in _SAME_NAMES.split()} | {
    **{f"Arc{name}": f"a{name.lower()}" for name in "Sin Cos Tan Sinh Cosh Tanh Tan2".split()},
    "Add": "+",
    "Sub": "-",
    "Mul": "*",
    "TrueDiv": "/",
    "Pow": "^",
    "Sqr": "square",
    "IntDiv": "floor_divide",
    "Mod": "remainder",
    "Switch": "where",
    "Invert": "not",
    "LT": "<",
    "LE": "<=",
    "GT": ">",
    "GE": ">=",
    "EQ": "==",
    "NEQ": "!=",
    "Minimum": "min",
    "Maximum": "max",
    "ScalarMinimum": "min",
    "ScalarMaximum": "max",
    "GammaLn": "lgamma",
    "Jv": "besselj",
    "Iv": "besseli",
}
_REDUCTIONS = {"+": "sum", "*": "prod", "min": "min", "max": "max", "and": "all", "or": "any"}
_IDENTITIES = (
    "SpecifyShape",
    "ScalarFromTensor",
    "TensorFromScalar",
    "Identity",
    "DeepCopyOp",
    "ViewOp",
)
_PICKS = ("Subtensor", "AdvancedSubtensor", "AdvancedSubtensor1")
# With constant positions, these only move entries. Beside each, the operands that hold entries.
MOVES: dict[str, slice] = {
    **dict.fromkeys([*_PICKS, "ExtractDiag", "Alloc", "Split", "Repeat"], slice(1)),
    **dict.fromkeys([name.replace("Sub", "IncSub") for name in _PICKS], slice(2)),
    "Join": slice(1, None),
    "MakeVector": slice(None),
}


def run(function: Callable[..., Any], inputs: Sequence[Value], dtypes: Sequence[Any]) -> Value:
    """`function` takes variables like the inputs, and gives one."""
    variables = [
        pt.tensor(dtype=np.dtype(dtype).name, shape=each.shape)
        for each, dtype in zip(inputs, dtypes, strict=True)
    ]
    known = dict(zip(variables, inputs, strict=True))
    result: Value = _value(pt.as_tensor(function(*variables)), known)
    return result


def _value(variable: Any, known: dict[Any, Any]) -> Any:
    if variable not in known:
        if node := variable.owner:
            inputs = [_value(each, known) for each in node.inputs]
            known.update(zip(node.outputs, _step(node, inputs), strict=True))
        elif isinstance(variable, Constant) and not hasattr(variable, "dtype"):
            return variable.data  # a slice, or None
        elif isinstance(variable, Constant) or hasattr(variable, "get_value"):
            data = variable.data if isinstance(variable, Constant) else variable.get_value()
            known[variable] = ops.constant(data)
        else:
            raise UntraceableError(f"it uses the variable {variable}, which has no value")
    return known[variable]


def _is_fixed(value: Any) -> bool:
    return not hasattr(value, "shape") or ops.is_constant(value)


def _real(value: Any, variable: Any) -> Any:
    return numbers(value, variable.dtype) if hasattr(variable, "dtype") else value


def _step(node: Any, inputs: list[Any]) -> list[Any]:
    op = getattr(node.op, "core_op", node.op)
    name, result = type(op).__name__, node.outputs[0]
    if name in _IDENTITIES:
        return inputs[:1]
    if hasattr(op, "inner_inputs") and name != "Scan" and op is node.op:
        known = dict(zip(op.inner_inputs, inputs, strict=True))
        return [_value(each, known) for each in op.inner_outputs]
    if name == "Elemwise" or name in ENTRYWISE:
        found = _entrywise(type(getattr(op, "scalar_op", op)).__name__, node, inputs)
    elif hasattr(op, "scalar_op"):
        kind = _REDUCTIONS.get(ENTRYWISE.get(type(op.scalar_op).__name__, ""))
        found = ops.reduction(kind, inputs[0], op.axis) if kind else None
    else:
        found = OTHERS[name](op, *inputs) if name in OTHERS else None
    if found is not None:
        return [ops.convert(found, result.dtype)]
    if all(map(_is_fixed, inputs)) and not hasattr(op, "rng_params"):
        results = _really(node, [*map(_real, inputs, node.inputs)])
        pairs = zip(results, node.outputs, strict=True)
        return [ops.constant(each) if hasattr(var, "dtype") else each for each, var in pairs]
    if name in MOVES and op is node.op:
        return _moved(node, inputs)
    raise UntraceableError(f"it uses the operation {node.op}")


def _really(node: Any, arrays: Sequence[Any]) -> list[Any]:
    storage: list[list[Any]] = [[None] for _ in node.outputs]
    node.op.perform(node, arrays, storage)
    return [each for (each,) in storage]


def _entrywise(name: str, node: Any, inputs: list[Value]) -> Value | None:
    if name in ("AND", "OR", "XOR", "Invert") and node.outputs[0].dtype != "bool":
        return None
    if name in ("Add", "Mul"):
        return reduce(partial(entrywise, ENTRYWISE[name]), inputs)
    if name in ENTRYWISE:
        return entrywise(ENTRYWISE[name], *inputs)
    if name in ("Cast", "Identity"):
        return ops.convert(inputs[0], node.outputs[0].dtype, node.inputs[0].dtype)
    if name == "Clip":
        return entrywise("min", entrywise("max", *inputs[:2]), inputs[2])
    if name == "Second":
        shape = np.broadcast_shapes(*(each.shape for each in inputs))
        return move(lambda array: np.broadcast_to(array, shape), inputs[1])
    return None


def _moved(node: Any, inputs: list[Any]) -> list[Value]:
    name = type(node.op).__name__
    data = range(len(inputs))[MOVES[name]]
    others = {k: each for k, each in enumerate(inputs) if k not in data}
    if not all(map(_is_fixed, others.values())):
        return [_looked_up(node, inputs)]
    if not getattr(node.op, "set_instead_of_inc", True):
        raise UntraceableError(f"it uses the operation {node.op} to add")

    def on_positions(index: int, *positions: Any) -> Any:
        arrays = {k: _real(each, node.inputs[k]) for k, each in others.items()}
        arrays |= dict(zip(data, positions, strict=True))
        return _really(node, [arrays[k] for k in sorted(arrays)])[index]

    entries = [cells(inputs[k]) for k in data]
    return [operators.moved(partial(on_positions, k), *entries) for k in range(len(node.outputs))]


def _looked_up(node: Any, inputs: list[Any]) -> Value:
    """Whole numbers that depend on the points, as the indices of the first axes."""
    places = getattr(node.op, "idx_list", ())
    are_whole = all(getattr(each, "dtype", "").startswith("int") for each in node.inputs[1:])
    if type(node.op).__name__ not in _PICKS or not are_whole or slice in map(type, places):
        raise UntraceableError("it selects entries by their values")
    return operators.lookup(cells(inputs[0]), [*map(cells, inputs[1:])])


def _shuffled(op: Any, value: Value) -> Value:
    kept = [axis for axis in op.new_order if axis != "x"]
    order = [*kept, *(axis for axis in range(len(value.shape)) if axis not in kept)]
    shape = [1 if axis == "x" else value.shape[axis] for axis in op.new_order]
    return move(lambda array: array.transpose(order).reshape(shape), value)


def _dot(_: Any, left: Value, right: Value) -> Value:
    if min(len(left.shape), len(right.shape)) > 1:
        return ops.matmul(left, right)
    return ops.contraction(left, right, ([len(left.shape) - 1], [0]))


def _asserted(_: Any, value: Value, *tests: Value) -> Value:
    for cell in (cell for test in tests for cell in cells(test).flat):
        conditions.require(cell)
    return value


OTHERS: dict[str, Callable[..., Value]] = {
    "DimShuffle": _shuffled,
    "Reshape": lambda _, value, shape: move(lambda array: array.reshape(numbers(shape)), value),
    "Shape": lambda _, value: ops.constant(np.array(value.shape, int)),
    "Shape_i": lambda op, value: ops.constant(value.shape[op.i]),
    "Dot": _dot,
    **dict.fromkeys(["CheckAndRaise", "Assert"], _asserted),
}
