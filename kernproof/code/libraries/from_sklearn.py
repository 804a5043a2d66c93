"""Adapts scikit-learn's Gaussian-process kernels. Their own code is what gets traced."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths, is_instance
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.ranges import Range, bounded, ranges_of

MAX_NAME = 100  # characters of a repr that still make a headline
_LENGTH_SCALES = re.compile(r"length_?scales?$")


def is_sklearn(kernel: object) -> bool:
    return is_instance(kernel, "sklearn.gaussian_process.kernels", "Kernel")


def adapt(kernel: Any) -> Adapted:
    settings = kernel.get_params()
    ranges: list[Range] = []
    for each in kernel.hyperparameters:
        if each.fixed or each.value_type != "numeric":
            continue
        present = np.ravel(settings[each.name]).astype(float)
        bounds = np.broadcast_to(each.bounds.astype(float), (len(present), 2))
        lines = [
            bounded(low, high, value) for (low, high), value in zip(bounds, present, strict=True)
        ]
        ranges += ranges_of(each.name, each.name.rpartition("__")[2], lines, present, ranges)
    ranging = {each.key for each in ranges}
    held = {
        key: value
        for key, value in settings.items()
        if key not in ranging and not key.endswith("_bounds") and not is_sklearn(value)
    }

    def paths(values: Mapping[str, Any]) -> Paths:
        changed = _unshared(kernel).set_params(**values)
        return Paths(changed, changed, changed.diag)

    def source(values: Mapping[str, Any]) -> CallSource:
        moved = {key: value for key, value in values.items() if np.any(value != settings[key])}
        changes = ", ".join(f"{key}={literal(value)}" for key, value in moved.items())
        return CallSource(
            (f"kernel = kernel.clone_with_theta(kernel.theta).set_params({changes})",) * bool(moved)
        )

    scales = (np.size(value) for key, value in settings.items() if _LENGTH_SCALES.search(key))
    return Adapted(
        _name(kernel),
        paths,
        source,
        tuple(ranges),
        held,
        style="matrix",
        parts=tuple(filter(callable, settings.values())),
        dimensions=tuple(size for size in scales if size > 1),
    )


def _name(kernel: Any) -> str:
    with np.errstate(invalid="ignore"):  # a negative constant is written as nan**2
        text = repr(kernel)
    return text if len(text) <= MAX_NAME and "nan**" not in text else type(kernel).__name__


def _unshared(kernel: Any) -> Any:
    """A copy in which the two factors of `k * k` can move apart, as they do in training.

    It has containers of its own, so what one copy caches reaches no other.
    """
    result = copy.copy(kernel)
    for key, part in vars(kernel).items():
        if is_sklearn(part):
            setattr(result, key, _unshared(part))
        elif isinstance(part, dict | list | set):
            setattr(result, key, copy.copy(part))
    return result
