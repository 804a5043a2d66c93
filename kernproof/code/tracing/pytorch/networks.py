"""Reads the layers of a network as unknown functions of one point, at no cost for each weight.

Only operators that are defined everywhere, are deterministic and keep the rows of a batch apart
count as layers. Two outputs are the same function if the same layers and weights made them.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from kernproof.code.tracing.array import MAX_CONSTANTS
from kernproof.code.tracing.point_functions import PointFunction, Sign, of_rows
from kernproof.code.tracing.pytorch.calls import Call, tensors_in
from kernproof.code.tracing.pytorch.memory import Memory, storage_of
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.unknowns import FEW_OUTPUTS, MAX_PLAIN_WEIGHTS

# An output of known sign is written as this function of an unknown; beside it, the inverse.
_POSITIVE, _NONNEGATIVE = ("exp", np.log), ("abs", np.abs)
_SIGNS = {"softplus": _POSITIVE, "sigmoid": _POSITIVE, "exp": _POSITIVE, "relu": _NONNEGATIVE}
_ACTIVATIONS = (
    *_SIGNS,
    *("tanh", "gelu", "silu", "elu", "celu", "mish", "leaky_relu", "hardtanh", "hardswish"),
    *("sin", "cos", "_prelu_kernel", "clone", "_to_copy"),
)
_FACTORS = {"mm": ("self", "mat2"), "addmm": ("mat1", "mat2")}  # the rows, and the weights

Values = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Activations:
    """A row of `tensor` for each of `points`, all by the same function."""

    tensor: Any
    points: tuple[str, ...]
    function: PointFunction

    @property
    def width(self) -> int:
        return self.function.width

    @property
    def sign(self) -> Sign | None:
        return self.function.sign

    def rows(self, points: Any, values: Values) -> Any:
        return torch.tensor(self.function.rows(points, values), dtype=self.tensor.dtype)


class Networks:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._activations: dict[int, Activations] = {}
        self._layers: dict[int, Any] = {}

    def add_layer(self, weight: Any) -> None:
        self._layers[storage_of(weight)] = weight

    def holds(self, tensor: Any) -> bool:
        return storage_of(tensor) in self._activations

    def expand(self, tensor: Any) -> None:
        """Gives it cells, for an operator that is no layer."""
        if (found := self._activations.get(storage_of(tensor))) and not self._memory.holds(tensor):
            whole = tensor.as_strided([len(found.points), found.width], [found.width, 1], 0)
            self._memory.write(whole, found.function.cells(found.points))

    def forget(self, tensor: Any) -> None:
        self._activations.pop(storage_of(tensor), None)

    def follow(self, step: Call) -> Any:
        """Runs a layer and gives its result. For any other operator: None."""
        varying = {
            name: value
            for name, value in step.arguments.items()
            if any(self.holds(each) or self._memory.holds(each) for each in tensors_in(value))
        }
        if not self._is_layer(step, varying):
            return None
        found = {name: self._input(value) for name, value in varying.items()}
        inputs = {name: each for name, each in found.items() if each}
        if len(inputs) < len(found) or len({each.points for each in inputs.values()}) > 1:
            return None
        constants = [each for each in step.tensors if not any(each is v for v in varying.values())]
        current().unknowns.absorbed |= self._memory.weights_among(constants)
        others = Call(step.operator, {**step.arguments, **dict.fromkeys(inputs)})
        frozen = Call(step.operator, others.with_tensors(self._frozen))

        def compute(points: Any, values: Values) -> Any:
            rows = {name: each.rows(points, values) for name, each in inputs.items()}
            with torch.no_grad():
                return next(tensors_in(frozen.run(**rows))).numpy(force=True)

        result = step.run()
        tensor = next(tensors_in(result))
        if not tensor.is_contiguous() or self._memory.holds(tensor):
            raise UntraceableError("it changes the output of a network in place")
        first, *_ = inputs.values()
        parts = tuple((name, each.function.computation) for name, each in inputs.items())
        function = PointFunction(
            (step.name, repr(others.with_tensors(self._identity)), parts),
            tensor.numel() // len(first.points),
            compute,
            tuple(name for each in inputs.values() for name in each.function.parameters),
            first.sign if step.name in ("clone", "_to_copy") else _sign(step),
        )
        self._activations[storage_of(tensor)] = Activations(tensor, first.points, function)
        return result

    def _is_layer(self, step: Call, varying: Mapping[str, Any]) -> bool:
        given = step.arguments
        if step.name in _FACTORS:
            rows, weights = _FACTORS[step.name]
            is_square = len(set(given[weights].shape)) == 1  # the proof of x @ M @ z needs M itself
            is_large = given[weights].numel() > (MAX_CONSTANTS if is_square else MAX_PLAIN_WEIGHTS)
            is_layer = is_large or storage_of(given[weights]) in self._layers
            has_bias_row = step.name == "mm" or given["self"].ndim == 1
            return [*varying] == [rows] and is_layer and has_bias_row and not step.written
        known = [self._whole(value) for value in varying.values()]
        if not all(known) or any(map(self._memory.holds, step.written)) or "out" in given:
            return False
        is_scaling = step.name == "div" and [*varying] == ["self"] and _has_no_zero(given["other"])
        if is_scaling or step.name in ("add", "sub", "mul"):  # a bias, a gate or a skip connection
            shapes = {each.shape for each in varying.values()}
            by_column = all(each.ndim <= 1 or self.holds(each) for each in step.tensors)
            fits = {torch.broadcast_shapes(*(each.shape for each in step.tensors))} == shapes
            # Cells keep a known sign, which a sum or product of layers would lose.
            is_signed = all(each and each.sign and each.width <= FEW_OUTPUTS for each in known)
            return by_column and fits and not is_signed and all(map(self.holds, step.written))
        if len(varying) > 1 or next(iter(varying)) != next(iter(given)):
            return False
        if step.name == "native_layer_norm":
            return len(given["normalized_shape"]) == 1 and given["eps"] > 0
        if step.name == "native_batch_norm":
            return not given["training"] and given["input"].ndim == 2
        dtype = given.get("dtype") or torch.float64
        return step.name in _ACTIVATIONS and dtype in (torch.float32, torch.float64)

    def _whole(self, tensor: Any) -> Activations | None:
        """The activations that it is all of, row by row."""
        if not isinstance(tensor, torch.Tensor) or not (tensor.ndim and self.holds(tensor)):
            return None
        found = self._activations[storage_of(tensor)]
        is_all = tensor.numel() == found.tensor.numel() and tensor.shape[-1] == found.width
        return found if is_all and tensor.is_contiguous() else None

    def _input(self, tensor: Any) -> Activations | None:
        if found := self._whole(tensor):
            return found
        self.expand(tensor)
        if storage_of(tensor) in self._memory.masks:
            return None
        rows = of_rows(self._memory.read(tensor))
        return rows and Activations(tensor, rows[1], rows[0])

    def _frozen(self, constant: Any) -> Any:
        return constant.detach().clone() if self._memory.is_fresh(constant) else constant

    def _identity(self, constant: Any) -> Hashable:
        """What outlives the call cannot change, so its place tells it."""
        if self._memory.is_fresh(constant):
            return tuple(constant.shape), hash(constant.numpy(force=True).tobytes())
        return storage_of(constant), constant.storage_offset(), constant.shape, constant.stride()


def _has_no_zero(divisor: Any) -> bool:
    return bool(torch.as_tensor(divisor).all())


def _sign(step: Call) -> Sign | None:
    is_usual = step.arguments.get("beta", 1) > 0 and step.arguments.get("threshold", 0) >= 0
    return _SIGNS.get(step.name) if is_usual else None
