"""Adapts GPyTorch's kernels: every trained parameter ranges over its constraint."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import TRAINING, Adapted, CallSource, Paths, is_instance
from kernproof.code.libraries.gpytorch_formulas import Reader, is_own
from kernproof.code.libraries.learnable import (
    Weight,
    assignments,
    stated_dimensions,
    variations,
    weights_of,
)
from kernproof.code.libraries.modules import Refitted, is_layer, modes_of, private_copy
from kernproof.code.libraries.ranges import Range, ranges_of

MAX_ENTRIES = 32  # of one parameter that ranges; a formula in more is too long to decide
STEP_POINTS = 4  # of the call in training mode that renews a cache; its result is not used

_BLOCK = "kernel(torch.cat([{0}, {1}])).to_dense().detach()[: len({0}), len({0}) :]"
_QUIET = threading.RLock()  # the filter of warnings is shared between threads


def is_gpytorch(kernel: object) -> bool:
    return is_instance(kernel, "gpytorch.kernels", "Kernel")


def adapt_gpytorch(original: Any) -> Adapted:
    """It is read and run in evaluation mode, the only one in which every kernel has k(X, Z)."""
    modes = modes_of(original)
    kernel = private_copy(original).cpu().double().eval()  # copied for each run, and never run
    weights = weights_of(kernel)
    ranges: list[Range] = []
    for each in filter(partial(_can_range, kernel), weights):
        label = each.key.rpartition(".")[2].removeprefix("raw_")
        ranges += ranges_of(each.key, label, each.lines(), each.present, ranges)
    held = [each for each in weights if not _can_range(kernel, each)]
    learnable = [each for each in held if each.is_learnable]
    by_key = {each.name if each in held else each.key: each for each in weights}

    def changes(values: Mapping[str, Any]) -> dict[str, Any]:
        given = ((each, values[key]) for key, each in by_key.items() if key in values)
        return {
            each.key: each.to_raw(value)
            for each, value in given
            if not np.array_equal(np.ravel(value), each.present.ravel())
        }

    def paths(values: Mapping[str, Any]) -> Paths:
        if values.get(TRAINING):
            fitted = Refitted(kernel, changes(values), modes)
            return Paths(partial(_block, fitted), partial(_alone, fitted))
        changed = Refitted(kernel, changes(values), modes_of(kernel))
        return Paths(
            partial(_cross, changed), partial(_alone, changed), partial(_run, changed, diag=True)
        )

    def source(values: Mapping[str, Any]) -> CallSource:
        alone, diagonal = "kernel({}).to_dense().detach()", "kernel({}, diag=True).detach()"
        mode, cross = ("", _BLOCK) if values.get(TRAINING) else (".eval()", alone.format("{}, {}"))
        setup = (f"kernel = copy.deepcopy(kernel).double(){mode}", *assignments(changes(values)))
        return CallSource(("import copy", *setup), cross, alone, diagonal)

    def varied(generator: np.random.Generator) -> Iterator[Mapping[str, Any]]:
        yield from [{TRAINING: True}] * any(modes.values())
        yield from variations(learnable, generator)

    subclasses = tuple(each for each in kernel.modules() if is_gpytorch(each) and not is_own(each))
    return Adapted(
        _name(original),
        paths,
        source,
        tuple(ranges),
        {each.name: each.present.squeeze() for each in held} | _orders(kernel),
        style="matrix",
        libraries=("torch.float64", "torch.float32"),
        parts=subclasses,
        formula=lambda values, x, z: Reader(kernel, values).called(kernel, x, z),
        formula_takes_batches=bool(subclasses),
        dimensions=tuple(stated_dimensions(kernel)),
        learnable_held=tuple(each.name for each in learnable),
        variations=varied,
    )


def _can_range(kernel: Any, weight: Weight) -> bool:
    """The weights of a network's layers mean nothing one by one, and are varied as wholes."""
    owner = kernel.get_submodule(weight.key.rpartition(".")[0])
    is_plain = not (weight.is_opaque or is_layer(owner))
    return weight.is_learnable and is_plain and weight.raw.numel() <= MAX_ENTRIES


def _orders(kernel: Any) -> dict[str, Any]:
    return {
        f"{path}.{name}".lstrip("."): vars(part)[name]
        for path, part in kernel.named_modules()
        for name in ("nu", "q", "power")
        if name in vars(part)
    }


def _cross(kernel: Refitted, X: Any, Z: Any) -> Any:
    """k(X, Z). GPyTorch treats equal batches as k(X), so an extra point makes them differ."""
    if not X.equal(Z):
        return _run(kernel, X, Z)
    return _run(kernel, X, Z[[*range(len(Z)), 0]])[..., :-1]


def _block(kernel: Refitted, X: Any, Z: Any) -> Any:
    """Fitting calls k(X) alone, so k(X, Z) is a block of the matrix for both batches."""
    return _alone(kernel, sys.modules["torch"].cat([X, Z]))[..., : len(X), len(X) :]


def _alone(kernel: Refitted, X: Any) -> Any:
    """A product factors its matrices here, which rounding defeats on repeated points."""
    failures = sys.modules["linear_operator.utils.errors"]
    with _QUIET, warnings.catch_warnings(action="ignore"), suppress(failures.NotPSDError):
        return _run(kernel, X)
    return _cross(kernel, X, X)


def _run(kernel: Refitted, *batches: Any, diag: bool = False) -> Any:
    module, X = kernel.module, batches[0]
    if next(module.parameters(), X).dtype != X.dtype:
        module.to(X.dtype)  # a subclass that works in single precision only
    with sys.modules["torch"].no_grad():
        return kernel.ready(partial(_step, module, X))(*batches, diag=diag).to_dense()


def _step(module: Any, X: Any) -> None:
    with _QUIET, warnings.catch_warnings(action="ignore"):
        module(X[:STEP_POINTS]).to_dense()


def _name(kernel: Any) -> str:
    parts = getattr(kernel, "kernels", None) or [
        part for part in kernel.children() if is_gpytorch(part)
    ]
    return f"{type(kernel).__name__}({', '.join(map(_name, parts))})"
