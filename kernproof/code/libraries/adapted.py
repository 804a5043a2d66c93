"""A kernel written as code, in the one form that the tracer and the fuzzer work on."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kernproof.code.libraries.ranges import Range

TRAINING = "training"  # among the values for `paths` and `source`: run it as fitting does


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for the class of an optional library, without importing that library."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


class Paths(NamedTuple):
    """The ways to call a kernel: k(X, Z), and where it has them, k(X) and its diagonal."""

    cross: Callable[..., Any]
    alone: Callable[..., Any] | None = None
    diagonal: Callable[..., Any] | None = None


class CallSource(NamedTuple):
    """The same, as Python that needs only the kernel's own library and the name `kernel`."""

    setup: tuple[str, ...] = ()
    cross: str = "kernel({}, {})"
    alone: str = "kernel({})"
    diagonal: str = "kernel.diag({})"


@dataclass(frozen=True)
class Adapted:
    """`paths` and `source` take values for the keys of `ranges` and `strategies`."""

    name: str
    paths: Callable[[Mapping[str, Any]], Paths]
    source: Callable[[Mapping[str, Any]], CallSource]
    ranges: tuple[Range, ...] = ()
    held: Mapping[str, Any] = field(default_factory=dict)
    strategies: Mapping[str, Any] = field(default_factory=dict)
    style: str | None = None
    libraries: tuple[str, ...] = ()  # the kinds of array that it takes, where that is known
    is_single: bool | None = None  # whether its weights are float32; None if it has none
    parts: tuple[Any, ...] = ()  # the user's own code inside a library's kernel, as it is run
    # `paths` for the NumPy tracer, which first tell its cloner what stands for what.
    array_paths: Callable[[Any, Mapping[str, Any]], Paths] | None = None
    # `paths` for tensors in place of the ranges' values, on the same `weights` at each call.
    tensor_paths: Callable[[Mapping[str, Any]], Paths] | None = None
    weights: Mapping[str, Any] = field(default_factory=dict)  # of `learnable_held`, by name
    graph_weights: Mapping[str, Any] = field(default_factory=dict)  # `tensor_paths` takes them too
    # Parameters that training changes, but a proof takes at their present values.
    learnable_held: tuple[str, ...] = ()
    is_training: bool = False  # it came in training mode, though it is traced after eval()
    dimensions: tuple[int, ...] = ()  # that it or its parts state: the first to fit is the default
    domain: str = ""  # where it states more than a dimension
    # The same kernel with more of its parameters held, for when this one cannot be traced.
    holding_more: Callable[[], Adapted] | None = None
    # For the fuzzer alone: values for some of `learnable_held`, or for TRAINING, without end.
    variations: Callable[[np.random.Generator], Iterable[Mapping[str, Any]]] = lambda _: ()

    def vector_lengths(self) -> list[int]:
        """Of its parameters. One of them may be the dimension, as with several length scales."""
        ranging = Counter(each.key for each in self.ranges).values()
        shapes = (getattr(value, "shape", ()) for value in self.held.values())
        held = [shape[-1] for shape in shapes if shape]
        held += [len(value) for value in self.held.values() if isinstance(value, list | tuple)]
        return [length for length in dict.fromkeys([*ranging, *held]) if length > 1]
