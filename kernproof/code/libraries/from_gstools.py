"""Adapts the covariance models of GSTools, with their anisotropy and their coordinates."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.tunable import Tunable, moved, ranges_for, shaped

_CROSS = "kernel.covariance(cdist(*(kernel.isometrize(each.T).T for each in ({0}, {1}))))"


def adapt(model: Any, holds_shape: bool = False) -> Adapted:
    """With `holds_shape`, its optional arguments are held: its code may branch on them."""
    shapes = [_bounded(model, name) for name in model.opt_arg if name in vars(model)]
    tunables = [*_scales(model), *([] if holds_shape else shapes)]

    def rebuilt(values: Mapping[str, Any]) -> Any:
        changed = object.__new__(type(model))  # its setters would turn traced values into floats
        new = {_field(model, name): each for name, each in values.items()}
        vars(changed).update(copy.copy(vars(model)) | new)
        return changed

    def paths(values: Mapping[str, Any]) -> Paths:
        changed = rebuilt({key: each[()] for key, each in shaped(tunables, values).items()})
        return Paths(partial(_cross, changed), partial(_alone, changed))

    def array_paths(_: Any, values: Mapping[str, Any]) -> Paths:
        changed = rebuilt(shaped(tunables, values, lambda value, shape: value.reshape(shape)))
        return Paths(partial(_cross, changed), partial(_alone, changed))

    def source(values: Mapping[str, Any]) -> CallSource:
        setup = [
            "import copy",
            "from scipy.spatial.distance import cdist",
            "kernel = copy.copy(kernel)",
        ]
        setup += [
            f"kernel.{name} = {literal(each[()])}" for name, each in moved(tunables, values).items()
        ]
        alone = _CROSS.format("{0}", "{0}") + " + kernel.nugget * np.eye(len({0}))"
        return CallSource(tuple(setup), _CROSS, alone)

    return Adapted(
        model.name,
        paths,
        source,
        ranges_for(tunables),
        {name: getattr(model, name) for name in model.opt_arg if name not in shaped(tunables, {})},
        style="matrix",
        parts=(model,),
        array_paths=array_paths,
        learnable_held=tuple(each.name for each in shapes if each not in tunables),
        dimensions=(model.field_dim,),
        domain=("latlon x R" if model.temporal else "latlon") if model.latlon else "",
        holding_more=partial(adapt, model, True) if shapes and not holds_shape else None,
    )


def _cross(model: Any, X: Any, Z: Any) -> Any:
    """As its kriging does."""
    return model.covariance(cdist(model.isometrize(X.T).T, model.isometrize(Z.T).T))


def _alone(model: Any, X: Any) -> Any:
    return _cross(model, X, X) + model.nugget * np.eye(len(X))


def _field(model: Any, name: str) -> str:
    return name if name in vars(model) else f"_{name}"


def _scales(model: Any) -> Iterator[Tunable]:
    """Its bounds admit a length scale of 0, at which no model is defined."""
    names = [] if hasattr(model, "models") else ["var", "len_scale"]  # a sum derives them
    yield from (_bounded(model, name, closed=False) for name in names)
    if np.any(model.anis != 1):
        yield _bounded(model, "anis", closed=False)


def _bounded(model: Any, name: str, closed: bool = True) -> Tunable:
    low, high, ends = (*model.arg_bounds[name], "cc")[:3]
    is_closed = (closed and ends[0] == "c", closed and ends[1] == "c")
    return Tunable(name, np.asarray(getattr(model, name), float), low, high, is_closed)
