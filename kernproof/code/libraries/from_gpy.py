"""Adapts GPy's kernels: each parameter that is not fixed ranges over its constraint."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import FunctionType
from typing import Any

import GPy
import numpy as np

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.tunable import Tunable, moved, ranges_for, shaped
from kernproof.code.tracing.clone import Cloner
from kernproof.code.tracing.stand_ins import fixed

_ENDS = {"positive": (0, math.inf), "negative": (-math.inf, 0)}


def adapt(original: Any) -> Adapted:
    kernel = original.copy()
    parameters = {_path(each): each for each in kernel.flattened_parameters}
    free = (name for name, each in parameters.items() if not each.is_fixed)
    tunables = [_tunable(name, parameters[name]) for name in free]

    def paths(values: Mapping[str, Any]) -> Paths:
        changed = kernel.copy()
        own = {_path(each): each for each in changed.flattened_parameters}
        for name, value in moved(tunables, values).items():
            own[name][...] = value
        return Paths(changed.K, changed.K, changed.Kdiag)

    def array_paths(cloner: Cloner, values: Mapping[str, Any]) -> Paths:
        new = shaped(tunables, values, lambda value, shape: value.reshape(shape))
        for name, each in parameters.items():
            cloner.replace(each, new[name] if name in new else fixed(np.array(each)))
        _see_through_wrappers(cloner, kernel)
        return Paths(kernel.K, kernel.K)

    def source(values: Mapping[str, Any]) -> CallSource:
        changes = moved(tunables, values).items()
        setup = [
            "kernel = kernel.copy()",
            *(f"kernel.{name}[...] = {literal(v)}" for name, v in changes),
        ]
        return CallSource(tuple(setup), "kernel.K({}, {})", "kernel.K({})", "kernel.Kdiag({})")

    return Adapted(
        type(kernel).__name__,
        paths,
        source,
        ranges_for(tunables),
        {name: np.array(each).squeeze() for name, each in parameters.items() if each.is_fixed},
        style="matrix",
        parts=tuple(type(each).K for each in _kernels(kernel)),
        array_paths=array_paths,
        dimensions=(int(max(kernel._all_dims_active)) + 1,),
    )


def _path(parameter: Any) -> str:
    return str(parameter.hierarchy_name().partition(".")[2])


def _tunable(name: str, parameter: Any) -> Tunable:
    low, high = np.full(parameter.size, -math.inf), np.full(parameter.size, math.inf)
    for constraint, places in parameter.constraints.items():
        domain = getattr(constraint, "domain", None)
        ends = (
            (constraint.lower, constraint.upper) if domain == "bounded" else _ENDS.get(domain or "")
        )
        low[places], high[places] = ends or (-math.inf, math.inf)
    present, shape = np.array(parameter), parameter.shape
    is_fixed = np.isin(
        np.arange(parameter.size), dict(parameter.constraints.items()).get("fixed", ())
    )
    low, high = (np.where(is_fixed, present.ravel(), each) for each in (low, high))
    return Tunable(name, present, low.reshape(shape), high.reshape(shape))


def _kernels(owner: Any) -> Iterator[Any]:
    if isinstance(owner, GPy.kern.Kern):
        yield owner
        yield from (each for part in owner.parameters for each in _kernels(part))


def _see_through_wrappers(cloner: Cloner, kernel: Any) -> None:
    """GPy wraps its methods to cache them and to pick columns. Both keep state, so they go."""
    running: set[int] = set()

    def sliced(method: Any, owner: Any, *batches: Any, **options: Any) -> Any:
        columns = owner._all_dims_active
        if id(owner) in running or columns is None:
            return method(owner, *batches, **options)
        running.add(id(owner))
        picked = [each if each is None else each[:, columns] for each in batches[:2]]
        result = method(owner, *picked, *batches[2:], **options)
        running.remove(id(owner))
        return result

    cloner.replace(GPy.util.linalg.tdot, lambda matrix: matrix @ matrix.T)
    for kind in {kind for each in _kernels(kernel) for kind in type(each).__mro__}:
        for name, method in vars(kind).items():
            if isinstance(method, FunctionType) and hasattr(method, "__wrapped__"):
                inner: Callable[..., Any] = cloner.clone_of(inspect.unwrap(method))
                cloner.replace(method, partial(sliced, inner) if name in ("K", "Kdiag") else inner)
            elif name == "parameters_changed" and not issubclass(kind, GPy.kern.Kern):
                cloner.replace(method, lambda _: None)  # it only empties the caches
            elif name == "_K_cython":  # it has the same in NumPy
                cloner.replace(method, cloner.clone_of(vars(kind)["_K_numpy"]))
    for part in reversed([*_kernels(kernel)]):
        cloner.replace(part.parameters, [*map(cloner.clone_of, part.parameters)])
        if "parameters_changed" in vars(type(part)):
            cloner.initialise(part, "parameters_changed")
