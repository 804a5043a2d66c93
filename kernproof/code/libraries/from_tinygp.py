"""Adapts tinygp's kernels. Their `evaluate` is what gets traced."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths, is_instance
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.tracing.array import Traced
from kernproof.code.tracing.clone import Cloner
from kernproof.code.tracing.session import UntraceableError, current

BLOCK = 64  # JAX compiles anew for each shape, so every matrix is made of tiles of this size


def is_tinygp(kernel: object) -> bool:
    return is_instance(kernel, "tinygp.kernels", "Kernel")


def adapt_tinygp(kernel: Any, parameters: Mapping[str, Any], assumed: Iterable[str]) -> Adapted:
    """tinygp has no bounds, so only what `parameters` names will range."""
    plain = adapt_callable(kernel, parameters, assumed)
    mapped = type(kernel).__call__ is sys.modules["tinygp.kernels"].Kernel.__call__

    compiled = sys.modules["equinox"].filter_jit(lambda kernel, *batches: kernel(*batches))

    def paths(values: Mapping[str, Any]) -> Paths:
        if not mapped:
            return Paths(plain.paths(values).cross)
        # As arrays, new values need no new compilation.
        changed = plain.paths({key: np.asarray(value) for key, value in values.items()}).cross

        def cross(X: Any, Z: Any) -> Any:
            tiles = [[compiled(changed, a, b) for b in _blocks(Z)] for a in _blocks(X)]
            return np.block([[*map(np.asarray, row)] for row in tiles])[: len(X), : len(Z)]

        def diagonal(X: Any) -> Any:
            return np.concatenate([compiled(changed, a) for a in _blocks(X)])[: len(X)]

        return Paths(cross, diagonal=diagonal)

    def formula(values: Mapping[str, Any], x: Traced, z: Traced) -> Any:
        if not mapped:
            raise UntraceableError("it overrides __call__")
        cloner = Cloner()
        points = (x[0], z[0]) if np.ndim(current().specimen) == 1 else (x, z)
        value = cloner.clone_of(plain.paths(values).cross).evaluate(*points)
        cloner.require_no_state()
        return value

    def source(values: Mapping[str, Any]) -> CallSource:
        return plain.source(values)._replace(diagonal="kernel({})")

    return replace(
        plain,
        paths=paths,
        source=source,
        formula=formula,
        style="matrix",
        dimensions=tuple(_stated_dimensions(kernel)),
    )


def _stated_dimensions(kernel: Any) -> Iterator[int]:
    """By the scales of a linear transform, in it or in a term or factor."""
    transforms = sys.modules["tinygp.transforms"]
    if isinstance(kernel, transforms.Linear | transforms.Cholesky):
        scales = kernel.scale if isinstance(kernel, transforms.Linear) else kernel.factor
        yield from np.shape(scales)[-1:] or _stated_dimensions(kernel.kernel)
    for name in ("kernel1", "kernel2"):
        if hasattr(kernel, name):
            yield from _stated_dimensions(getattr(kernel, name))


def _blocks(X: Any) -> list[Any]:
    starts = range(0, len(X), BLOCK)
    return [X[np.arange(start, start + BLOCK) % len(X)] for start in starts]
