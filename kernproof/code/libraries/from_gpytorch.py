"""Adapts the kernels and models of GPyTorch and BoTorch: each parameter ranges over its constraint.

A model stands for the covariance of its prior, so with its input transform and its feature map.
"""

from __future__ import annotations

import math
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import TRAINING, Adapted, CallSource, Paths, is_instance
from kernproof.code.libraries.learnable import (
    Weight,
    assignments,
    stated_dimensions,
    weights_of,
)
from kernproof.code.libraries.modules import (
    Refitted,
    has_single_weights,
    is_layer,
    modes_of,
    private_copy,
)
from kernproof.code.libraries.ranges import Range, ranges_of
from kernproof.code.libraries.tunable import variations
from kernproof.code.tracing.array import MAX_CONSTANTS

STEP_POINTS = 4  # of the call in training mode that renews a cache; its result is not used

_NOT_OF_THE_KERNEL = ("likelihood.", "mean_module.", "outcome_transform.", "variational_strategy.")
_QUIET = threading.RLock()  # the filter of warnings is shared between threads


@dataclass(frozen=True)
class Member:
    """One kernel of a batch."""

    batch: Any
    index: int


def is_gpytorch(kernel: object) -> bool:
    return isinstance(kernel, Member) or _is_kernel(kernel) or _is_model(kernel)


def _is_kernel(kernel: object) -> bool:
    return is_instance(kernel, "gpytorch.kernels", "Kernel")


def _is_model(kernel: object) -> bool:
    return is_instance(kernel, "gpytorch.models", "GP")


def members_of(kernel: Any) -> list[Member]:
    """Empty unless it is a batch of kernels."""
    if not (_is_kernel(kernel) or _is_model(kernel)):
        return []
    shape = getattr(kernel, "covar_module", kernel) if _is_model(kernel) else kernel
    shape = getattr(shape, "batch_shape", ()) if _is_kernel(shape) else ()
    return [Member(kernel, index) for index in range(math.prod(shape))] if shape else []


def adapt(given: Any) -> Adapted:
    """It is read and run in evaluation mode, the only one in which every kernel has k(X, Z)."""
    original, member = (given.batch, given.index) if isinstance(given, Member) else (given, None)
    modes, calls = modes_of(original), _Calls(_is_model(original), member)
    kernel = private_copy(original).cpu().double().eval()  # copied for each run, and never run
    weights = [each for each in weights_of(kernel) if not each.key.startswith(_NOT_OF_THE_KERNEL)]
    ranging = [each for each in weights if _can_range(kernel, each)]
    ranges: list[Range] = []
    for each in ranging:
        label = each.key.rpartition(".")[2].removeprefix("raw_")
        ranges += ranges_of(each.key, label, each.lines(), each.present, ranges)
    held = [each for each in weights if each not in ranging]
    learnable = [each for each in held if each.is_learnable]
    by_key = {each.name if each in held else each.key: each for each in weights}
    traced = private_copy(kernel)  # one for all runs, so that what it remembers of a batch shows

    def changes(values: Mapping[str, Any]) -> dict[str, Any]:
        given = ((each, values[key]) for key, each in by_key.items() if key in values)
        return {
            each.key: each.to_raw(value)
            for each, value in given
            if not np.array_equal(np.ravel(value), each.present.ravel())
        }

    def paths(values: Mapping[str, Any]) -> Paths:
        is_training = bool(values.get(TRAINING))
        copy = Refitted(kernel, changes(values), modes if is_training else modes_of(kernel))
        return calls.paths(partial(_ready, copy, calls), is_training)

    def tensor_paths(values: Mapping[str, Any]) -> Paths:
        for each in weights:
            each.install(traced, values.get(each.key))
        return calls.traced_paths(traced)

    def source(values: Mapping[str, Any]) -> CallSource:
        is_training = bool(values.get(TRAINING))
        copied = "kernel = copy.deepcopy(kernel).double()" + ".eval()" * (not is_training)
        return calls.source(("import copy", copied, *assignments(changes(values))), is_training)

    def varied(generator: np.random.Generator) -> Iterator[Mapping[str, Any]]:
        yield from [{TRAINING: True}] * any(modes.values())
        yield from variations(learnable, generator)

    return Adapted(
        _name(original) + ("" if member is None else f"[{member}]"),
        paths,
        source,
        tuple(ranges),
        {each.name: each.present.squeeze() for each in held} | _orders(kernel),
        style="matrix",
        libraries=("torch.float64", "torch.float32"),
        is_single=has_single_weights(original),
        parts=tuple(each for each in kernel.modules() if _is_users(each)),
        tensor_paths=tensor_paths,
        weights={each.name: traced.get_parameter(each.key) for each in learnable},
        is_training=any(modes.values()),
        dimensions=(*_training_dimension(original), *stated_dimensions(kernel)),
        learnable_held=tuple(each.name for each in learnable),
        variations=varied,
    )


def _is_users(part: Any) -> bool:
    return is_gpytorch(part) and not type(part).__module__.startswith(("gpytorch.", "botorch."))


def _can_range(kernel: Any, weight: Weight) -> bool:
    """The weights of a network's layers mean nothing one by one, and are varied as wholes."""
    owner = kernel.get_submodule(weight.key.rpartition(".")[0])
    is_plain = not (weight.is_opaque or is_layer(owner))
    return weight.is_learnable and is_plain and weight.raw.numel() <= MAX_CONSTANTS


def _orders(kernel: Any) -> dict[str, Any]:
    return {
        f"{path}.{name}".lstrip("."): vars(part)[name]
        for path, part in kernel.named_modules()
        for name in ("nu", "q", "power")
        if name in vars(part)
    }


def _training_dimension(model: Any) -> list[int]:
    inputs = getattr(model, "_original_train_inputs", None)  # BoTorch's, before the transform
    inputs = [inputs] if inputs is not None else getattr(model, "train_inputs", None) or []
    return [each.shape[-1] for each in inputs[:1]]


@dataclass(frozen=True)
class _Calls:
    """How the library is asked for a matrix. `ready` gives the module for a batch."""

    is_model: bool
    member: int | None

    def matrix(self, module: Any, *batches: Any, diag: bool = False) -> Any:
        with sys.modules["torch"].no_grad():
            result = _prior(module, *batches) if self.is_model else module(*batches, diag=diag)
            result = result.to_dense()
        if self.member is None:
            return result
        return result.reshape(-1, *result.shape[-1 if diag else -2 :])[self.member]

    def traced_paths(self, module: Any) -> Paths:
        run = partial(self.matrix, module)
        return Paths(partial(_block, run) if self.is_model else run, run)

    def paths(self, ready: Callable[[Any], Any], is_training: bool) -> Paths:
        def run(X: Any, *others: Any, diag: bool = False) -> Any:
            return self.matrix(ready(X), X, *others, diag=diag)

        def cross(X: Any, Z: Any) -> Any:
            """GPyTorch treats equal batches as k(X), so an extra point makes them differ."""
            if not X.equal(Z):
                return run(X, Z)
            matrix = run(X, Z[[*range(len(Z)), 0]])
            return matrix[..., : matrix.shape[-2]]

        def alone(X: Any) -> Any:
            """A product factors its matrices here, which rounding defeats on repeated points."""
            failures = sys.modules["linear_operator.utils.errors"]
            with _QUIET, warnings.catch_warnings(action="ignore"), suppress(failures.NotPSDError):
                return run(X)
            return run(X) if self.is_model else cross(X, X)

        if is_training or self.is_model:
            return Paths(partial(_block, alone), alone)
        return Paths(cross, alone, partial(run, diag=True))

    def source(self, setup: tuple[str, ...], is_training: bool) -> CallSource:
        picked = "" if self.member is None else f".flatten(0, -3)[{self.member}]"
        dense = f".to_dense().detach(){picked}"
        alone = "kernel({})" + dense
        if self.is_model:
            inputs = "{}" if is_training else "getattr(kernel, 'transform_inputs', lambda X: X)({})"
            alone = f"kernel.forward({inputs}).lazy_covariance_matrix{dense}"
        block = f"corner({alone.format('torch.cat([{0}, {1}])')}, len({{0}}), len({{1}}))"
        if is_training or self.is_model:
            setup += (
                "corner = lambda K, n, m: K[: len(K) * n // (n + m), len(K) * n // (n + m) :]",
            )
        cross = block if is_training or self.is_model else alone.format("{}, {}")
        diagonal = "kernel({}, diag=True).detach()" + picked.replace("-3", "-2")
        return CallSource(setup, cross, alone, diagonal)


def _prior(model: Any, X: Any) -> Any:
    """BoTorch transforms the points in `forward` while it trains, and before that otherwise."""
    if hasattr(model, "transform_inputs") and not model.training:
        X = model.transform_inputs(X)
    return model.forward(X).lazy_covariance_matrix


def _block(alone: Callable[[Any], Any], X: Any, Z: Any) -> Any:
    """Fitting calls k(X) alone, so k(X, Z) is a block of the matrix for both batches."""
    matrix = alone(sys.modules["torch"].cat([X, Z]))
    rows = len(X) * matrix.shape[-1] // (len(X) + len(Z))  # a point has one for each output
    return matrix[..., :rows, rows:]


def _ready(kernel: Refitted, calls: _Calls, X: Any) -> Any:
    module = kernel.module
    if next(module.parameters(), X).dtype != X.dtype:
        module.to(X.dtype)  # a subclass that works in single precision only

    def step() -> None:
        with _QUIET, warnings.catch_warnings(action="ignore"):
            calls.matrix(module, X[:STEP_POINTS])

    return kernel.ready(step)


def _name(kernel: Any) -> str:
    parts = getattr(kernel, "kernels", None) or [*filter(_is_kernel, kernel.children())]
    return f"{type(kernel).__name__}({', '.join(map(_name, parts))})"
