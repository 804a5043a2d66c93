"""Adapts a plain PyTorch module: a proof holds its weights, and the fuzzer varies them."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.libraries.learnable import (
    assignments,
    stated_dimensions,
    weights_of,
)
from kernproof.code.libraries.modules import (
    Refitted,
    has_single_weights,
    is_module,
    modes_of,
    private_copy,
)
from kernproof.code.libraries.tunable import variations
from kernproof.code.tracing.clone import nested_code


def is_torch(kernel: object) -> bool:
    """Whether it is a module, or a method of one."""
    return is_module(kernel.__self__ if isinstance(kernel, MethodType) else kernel)


def adapt_torch(kernel: Any, parameters: Mapping[str, Any], assumed: Iterable[str]) -> Adapted:
    """It is run in the mode and the precision that it came in, and always as a copy."""
    is_method, assumed = isinstance(kernel, MethodType), tuple(assumed)
    module = private_copy(kernel.__self__ if is_method else kernel)

    def as_callable(owner: Any) -> Adapted:
        function = MethodType(kernel.__func__, owner) if is_method else owner
        return adapt_callable(function, parameters, assumed)

    plain, weights = as_callable(module), weights_of(module)
    learnable = {each.name: each for each in weights if each.is_learnable}

    traced = private_copy(module)  # one for all runs, so that what it remembers of a batch shows

    def split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        moved = (each for name, each in learnable.items() if name in values)
        raws = {each.key: each.to_raw(values[each.name]) for each in moved}
        return raws, {key: value for key, value in values.items() if key not in learnable}

    def paths(values: Mapping[str, Any]) -> Paths:
        raws, others = split(values)
        if not raws:
            return as_callable(private_copy(module)).paths(others)
        refitted = Refitted(module, raws, modes_of(module))
        adapted = as_callable(refitted.module)

        def cross(*points: Any) -> Any:
            refitted.ready(lambda: current()(*points))
            return current()(*points)

        def current() -> Any:
            return adapted.paths(others).cross  # with attributes to set, this copies the mode

        return Paths(cross)

    def source(values: Mapping[str, Any]) -> CallSource:
        raws, others = split(values)
        written = plain.source(others)
        copied = ["import copy", "import torch", "kernel = copy.deepcopy(kernel)"] * bool(raws)
        cross = f"torch.as_tensor({written.cross}).detach()"
        setup = dict.fromkeys(
            [
                "import torch",
                *copied,
                *assignments(raws, "kernel" + ".__self__" * is_method),
                *written.setup,
            ]
        )
        return written._replace(setup=tuple(setup), cross=cross)

    return replace(
        plain,
        paths=paths,
        source=source,
        is_single=has_single_weights(module),
        tensor_paths=as_callable(traced).paths,
        weights={name: traced.get_parameter(each.key) for name, each in learnable.items()},
        held={**plain.held, **{each.name: each.present for each in weights}},
        learnable_held=tuple(learnable),
        variations=partial(variations, [*learnable.values()]),
        dimensions=tuple(stated_dimensions(module)),
    )


def learnable_around(kernel: Any) -> dict[str, Any]:
    """The learnable tensors that a function or an object refers to, alone or in a module."""
    torch = sys.modules.get("torch")
    found: dict[str, Any] = {}
    for name, value in _named_values(kernel) if torch else ():
        if is_module(value):
            found |= {f"{name}.{w.name}": w.raw for w in weights_of(value) if w.is_learnable}
        elif torch and isinstance(value, torch.Tensor) and value.requires_grad:
            found[name] = value
    return found


def _named_values(kernel: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(kernel, partial):
        yield from kernel.keywords.items()
        yield from ((f"args[{index}]", each) for index, each in enumerate(kernel.args))
        yield from _named_values(kernel.func)
    elif isinstance(kernel, MethodType):
        yield from (("self", kernel.__self__), *_named_values(kernel.__self__))
    elif isinstance(kernel, FunctionType):
        with suppress(ValueError):  # a variable that is not bound yet
            yield from inspect.getclosurevars(kernel).nonlocals.items()
        used = (name for code in nested_code(kernel.__code__) for name in code.co_names)
        yield from ((name, kernel.__globals__.get(name)) for name in used)
        arguments = inspect.signature(kernel).parameters
        yield from ((name, each.default) for name, each in arguments.items())
    else:
        yield from getattr(kernel, "__dict__", {}).items()
