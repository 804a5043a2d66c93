"""One traced call of an adapted kernel that computes with JAX, TensorFlow or PyTensor."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from kernproof.code.fuzzing.blocks import scalar_paths
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.libraries.adapted import Adapted, Paths
from kernproof.code.libraries.ranges import gathered, symbols
from kernproof.code.tracing.array import Traced, cells_of
from kernproof.code.tracing.closure_scan import thresholds
from kernproof.code.tracing.executed import (
    LARGE_BATCH,
    branches_by_order,
    reading_sizes,
    require_plain_dimension,
)
from kernproof.code.tracing.graphs import values
from kernproof.code.tracing.positions import MAX_TRACED_DIMENSION
from kernproof.code.tracing.session import UntraceableError, current

FRONT_ENDS = {"jax": "jaxpr", "tensorflow": "tensorflow_graph", "pytensor": "pytensor_graph"}


class _NoPathError(Exception):
    pass


def call_as_graph(
    kernel: Adapted, framework: str, path: str, left: Traced, right: Traced
) -> Traced | None:
    """`path` is "cross", "same" or "alone". None if the kernel has no k(X)."""
    _inspect_users_code(kernel)
    specimen = current().specimen
    dtype = np.dtype(getattr(specimen.dtype, "name", specimen.dtype))
    named: dict[str, Any] = {key: cells_of(each) for key, each in symbols(kernel.ranges).items()}
    named |= {name: values.constant(each, [name]) for name, each in kernel.graph_weights.items()}
    batches = [cells_of(each) for each in (left, right)[: 1 + (path == "cross")]]

    def function(*tensors: Any) -> Any:
        paths = (kernel.tensor_paths or kernel.paths)(dict(zip(named, tensors, strict=False)))
        X, Z = tensors[len(named)], tensors[-1]
        if path == "alone" and not paths.alone:
            raise _NoPathError
        return paths.alone(X) if path == "alone" and paths.alone else paths.cross(X, Z)

    inputs = [*named.values(), *batches]
    front_end = import_module(f"kernproof.code.tracing.graphs.{FRONT_ENDS[framework]}")
    try:
        return Traced(values.cells(front_end.run(function, inputs, [dtype] * len(inputs))))
    except _NoPathError:
        return None


def compiled_paths(
    kernel: Adapted, library: str, blocks: Convention | None
) -> Callable[[Mapping[str, Any]], Paths] | None:
    """For plain JAX code that was traced: it runs a hundred times faster as one graph."""
    if library != "jax" or kernel.tensor_paths or any(each.line.integer for each in kernel.ranges):
        return None

    @partial(sys.modules["jax"].jit, static_argnums=0)
    def run(path: str, values: Mapping[str, Any], *batches: Any) -> Any:
        return getattr(kernel.paths(values), path)(*batches)

    def paths(values: Mapping[str, Any]) -> Paths:
        own = gathered(kernel.ranges, values)
        found = Paths(
            partial(run, "cross", own), kernel.paths(own).alone and partial(run, "alone", own)
        )
        return scalar_paths(found, blocks) if blocks else found

    return paths


def _inspect_users_code(kernel: Adapted) -> None:
    """A graph is built for given sizes, so none of its operations shows what depends on those."""
    first = gathered(kernel.ranges, {each.name: each.first() for each in kernel.ranges})
    code = kernel.parts or (kernel.paths(first).cross,)
    whole = [int(each) for each in thresholds(*code) if each.is_integer()]
    if current().free_dimension:
        current().positions.counts_entries = True
        current().positions.used(*(each for each in whole if each < MAX_TRACED_DIMENSION))
    sized = reading_sizes(*code)
    require_plain_dimension(sized)
    if max(whole, default=0) >= LARGE_BATCH and any(map(branches_by_order, sized)):
        raise UntraceableError("it may branch on the size of the batch")
