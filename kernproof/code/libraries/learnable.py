"""The parameters of a PyTorch module: their values, their constraints, and others to try."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.domains import Line
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.ranges import between, bounded
from kernproof.code.libraries.tunable import Learnable
from kernproof.code.tracing.constants import SINGLE

FAR_RAW = 40.0  # where a sigmoid or a softplus has reached its bound, to double precision
PROBE_SLACK = 1e-2  # far above rounding, and far below the error of a wrong transform
_LENGTH_SCALE = re.compile(r"length_?scale")


@dataclass(frozen=True, eq=False)
class Weight(Learnable):
    """One tensor. Its values and bounds are those after its constraint's transform."""

    key: str
    raw: Any
    constraint: Any
    is_opaque: bool = False  # its transform does not match its bounds: the values are raw ones

    @property
    def name(self) -> str:
        return self.key.replace("raw_", "") if self.constraint else self.key

    @property
    def is_learnable(self) -> bool:
        return bool(self.raw.requires_grad and self.raw.is_floating_point() and self.raw.numel())

    @cached_property
    def present(self) -> NDArray[Any]:
        return self._array(self.constraint.transform(self.raw) if self.constraint else self.raw)

    def lines(self) -> list[Line]:
        """A transform never reaches a bound. Without one, the optimiser is held to the bounds."""
        lows, highs = (map(_as_typed, ends.ravel()) for ends in self._bounds())
        if self.constraint and self.constraint.enforced:
            return [between(*ends, closed=False) for ends in zip(lows, highs, strict=True)]
        if not self.constraint:
            return [*map(bounded, lows, highs, self.present.ravel())]
        # A raw value starts at 0, even outside its bounds. Fitting first moves it inside them.
        return [bounded(low, high, low or high) for low, high in zip(lows, highs, strict=True)]

    def install(self, module: Any, value: Any | None) -> None:
        """In a copy of its module, makes its constraint give this tensor, or else its own value."""
        path, _, name = self.key.rpartition(".")
        owner, constraint = module.get_submodule(path), _constraint_of(module, self.key)
        is_transformed = bool(self.constraint and self.constraint.enforced)
        if value is not None:
            value = value.reshape(self.raw.shape)
            old = owner._parameters[name]
            raw = constraint.inverse_transform(value) if is_transformed else value
            for part in module.modules():  # it may be shared under other names
                part._parameters.update({k: raw for k, v in part._parameters.items() if v is old})
        elif is_transformed and not self.is_learnable:
            value = owner._parameters[name].new_tensor(_without_noise(self.present))
        if is_transformed and value is not None:
            others, raw = constraint.transform, owner._parameters[name]
            constraint.transform = lambda tensor: value if tensor is raw else others(tensor)

    def matches_its_bounds(self) -> bool:
        """Whether its transform runs from bound to bound, and has the inverse that it states."""
        if not (self.constraint and self.constraint.enforced):
            return True
        transform, inverse = self.constraint.transform, self.constraint.inverse_transform
        probes = [self.raw.new_full(self.raw.shape, value) for value in (-2.0, 3.0)]
        if not all(inverse(transform(each)).allclose(each, atol=PROBE_SLACK) for each in probes):
            return False
        ends = [self._array(transform(sign * FAR_RAW + 0 * probes[0])) for sign in (-1, 1)]
        slack = PROBE_SLACK * np.minimum(1, abs(ends[1] - ends[0]))
        return all(
            np.all(
                (abs(end - bound) <= slack) | (np.isinf(bound) & (abs(end - other) > FAR_RAW / 2))
            )
            for end, other, bound in zip(ends, ends[::-1], self._bounds(), strict=True)
        )

    def to_raw(self, value: Any) -> Any:
        tensor = self.raw.new_tensor(value).reshape(self.raw.shape)
        return (self.constraint.inverse_transform(tensor) if self.constraint else tensor).detach()

    def _bounds(self) -> tuple[NDArray[Any], NDArray[Any]]:
        low, high = self.constraint or (-math.inf, math.inf)
        return self._array(low), self._array(high)

    def _array(self, value: Any) -> NDArray[Any]:
        tensor = sys.modules["torch"].as_tensor(value).detach().cpu().expand(self.raw.shape)
        return np.array((tensor.double() if tensor.is_floating_point() else tensor).numpy())


def weights_of(module: Any) -> list[Weight]:
    is_lazy = sys.modules["torch"].nn.parameter.is_lazy
    weights = (
        Weight(key, raw, _constraint_of(module, key))
        for key, raw in module.named_parameters()
        if not is_lazy(raw)
    )
    return [
        each if each.matches_its_bounds() else Weight(each.key, each.raw, None, is_opaque=True)
        for each in weights
    ]


def _constraint_of(module: Any, key: str) -> Any:
    """GPyTorch's, if the parameter has one."""
    path, _, name = key.rpartition(".")
    constraint = getattr(module.get_submodule(path), f"{name}_constraint", None)
    constraints = sys.modules.get("gpytorch.constraints")
    return constraint if constraints and isinstance(constraint, constraints.Interval) else None


def assignments(raws: Mapping[str, Any], module: str = "kernel") -> list[str]:
    """Python that gives a module these raw values."""
    values = {key: f"torch.tensor({literal(np.array(raw.tolist()))})" for key, raw in raws.items()}
    return [f"{module}.get_parameter({key!r}).data[...] = {each}" for key, each in values.items()]


def stated_dimensions(module: Any) -> Iterator[int]:
    """What it and its parts say of their inputs, outermost first. A part may see other inputs."""
    if getattr(module, "active_dims", None) is not None:
        return
    for name in ("ard_num_dims", "num_dims", "in_features"):
        if isinstance(size := getattr(module, name, None), int | np.integer) and size > 0:
            yield int(size)
    for name, tensor in (*module._parameters.items(), *module._buffers.items()):
        if _LENGTH_SCALE.search(name) and math.prod(getattr(tensor, "shape", ())[-1:]) > 1:
            yield tensor.shape[-1]
    for part in module.children():
        yield from stated_dimensions(part)


def _without_noise(values: NDArray[Any]) -> NDArray[Any]:
    """1, set in single precision, comes back from its transform as 0.9999999995."""
    short = values.round(2)
    return np.where(abs(short - values) <= SINGLE * abs(values), short, values)


def _as_typed(bound: float) -> float:
    """Bounds are kept in single precision: 0.1 comes back as 0.10000000149."""
    return float(str(np.float32(bound))) if np.float32(bound) == bound else float(bound)
