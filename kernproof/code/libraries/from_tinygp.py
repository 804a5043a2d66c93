"""Adapts tinygp's kernels. It has no bounds, so only what `parameters` names will range."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import equinox
import numpy as np
from tinygp import transforms

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.libraries.tiles import tiled

_compiled = equinox.filter_jit(lambda kernel, *batches: kernel(*batches))


def adapt(kernel: Any, parameters: Mapping[str, Any], assumed: Iterable[str]) -> Adapted:
    plain = adapt_callable(kernel, parameters, assumed)
    is_mapped = type(kernel).__call__.__module__.startswith("tinygp.")

    def paths(values: Mapping[str, Any]) -> Paths:
        if not is_mapped:
            return Paths(plain.paths(values).cross)
        # As arrays, new values need no new compilation.
        changed = plain.paths({key: np.asarray(value) for key, value in values.items()}).cross
        return tiled(partial(_compiled, changed), None, partial(_compiled, changed))

    def source(values: Mapping[str, Any]) -> CallSource:
        return plain.source(values)._replace(diagonal="kernel({})")

    return replace(
        plain,
        paths=paths,
        source=source,
        tensor_paths=lambda values: Paths(plain.paths(values).cross),
        style="matrix",
        libraries=("jax",),
        parts=tuple(_parts(kernel)),
        dimensions=tuple(_stated_dimensions(kernel)),
    )


def _parts(kernel: Any) -> Iterator[Any]:
    yield kernel
    for part in vars(kernel).values():
        yield from _parts(part) if isinstance(part, equinox.Module) else [part] * callable(part)


def _stated_dimensions(kernel: Any) -> Iterator[int]:
    """By the scales of a linear transform, in it or in a term or factor."""
    if isinstance(kernel, transforms.Linear | transforms.Cholesky):
        scales = kernel.scale if isinstance(kernel, transforms.Linear) else kernel.factor
        yield from np.shape(scales)[-1:] or _stated_dimensions(kernel.kernel)
    for name in ("kernel1", "kernel2"):
        if hasattr(kernel, name):
            yield from _stated_dimensions(getattr(kernel, name))
