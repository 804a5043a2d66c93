"""Adapts GPJax's kernels: each array that fitting changes ranges over its constraint."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import equinox
import jax
import numpy as np
import paramax
from gpjax.kernels import AbstractKernel
from gpjax.parameters import Real

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.tiles import tiled
from kernproof.code.libraries.tunable import Tunable, moved, ranges_for, shaped, variations
from kernproof.code.tracing.array import MAX_CONSTANTS

_CALLS = Paths(
    lambda kernel, X, Z: kernel.cross_covariance(X, Z),
    lambda kernel, X: kernel.gram(X).as_matrix(),
    lambda kernel, X: kernel.diagonal(X).as_matrix().diagonal(),
)
_COMPILED = [*map(equinox.filter_jit, _CALLS)]


def adapt(kernel: Any) -> Adapted:
    leaves, structure = jax.tree_util.tree_flatten_with_path(kernel, _is_wrapped)
    named = {jax.tree_util.keystr(path).lstrip("."): leaf for path, leaf in leaves}
    learnable = [_tunable(name, leaf) for name, leaf in named.items() if _is_learnable(leaf)]
    layers = tuple(name for name, part in _parts(kernel) if _is_layer(part))
    ranging = [each for each in learnable if _can_range(each, named[each.name], layers)]
    weights = [each for each in learnable if each not in ranging]

    def rebuilt(values: Mapping[str, Any]) -> Any:
        new = shaped(
            learnable, values, lambda value, shape: jax.numpy.asarray(value, float).reshape(shape)
        )
        new = {name: Real(each) if _is_wrapped(named[name]) else each for name, each in new.items()}
        return structure.unflatten({**named, **new}.values())

    def tensor_paths(values: Mapping[str, Any]) -> Paths:
        return Paths(*(partial(each, rebuilt(values)) for each in _CALLS if each))

    def paths(values: Mapping[str, Any]) -> Paths:
        if not type(kernel.compute_engine).__module__.startswith("gpjax.") or _has_outputs(kernel):
            return tensor_paths(values)
        changed = rebuilt(values)
        return tiled(*(partial(each, changed) for each in _COMPILED))

    def source(values: Mapping[str, Any]) -> CallSource:
        setup = ["import equinox, gpjax, jax"]
        setup += ['jax.config.update("jax_enable_x64", True)'] * jax.config.jax_enable_x64
        for name, value in moved(learnable, values).items():
            new = "gpjax.parameters.Real({})" if _is_wrapped(named[name]) else "jax.numpy.array({})"
            new = new.format(literal(value))
            setup.append(f"kernel = equinox.tree_at(lambda k: k.{name}, kernel, {new})")
        calls = (
            "cross_covariance({}, {})",
            "gram({}).as_matrix()",
            "diagonal({}).as_matrix().diagonal()",
        )
        return CallSource(tuple(setup), *(f"kernel.{each}" for each in calls))

    parts = [part for _, part in _parts(kernel)]
    sized = (each for each in parts if isinstance(each, AbstractKernel) and each.n_dims)
    return Adapted(
        type(kernel).__name__,
        paths,
        source,
        ranges_for(ranging),
        {
            name: paramax.unwrap(leaf)
            for name, leaf in named.items()
            if name not in shaped(ranging, {})
        },
        style="matrix",
        libraries=("jax",),
        parts=tuple(parts),
        tensor_paths=tensor_paths,
        graph_weights=shaped(weights, {}),
        learnable_held=tuple(each.name for each in weights),
        variations=partial(variations, [each for each in weights if _is_free(named[each.name])]),
        dimensions=tuple(each.n_dims for each in sized if each.active_dims == slice(None)),
    )


def _is_wrapped(leaf: Any) -> bool:
    return isinstance(leaf, paramax.AbstractUnwrappable)


def _is_learnable(leaf: Any) -> bool:
    arrays = jax.tree.leaves(leaf, is_leaf=lambda each: isinstance(each, paramax.NonTrainable))
    return any(map(equinox.is_inexact_array, arrays))


def _is_free(leaf: Any) -> bool:
    return isinstance(leaf, Real) or not _is_wrapped(leaf)


def _is_layer(part: Any) -> bool:
    return type(part).__module__.startswith("equinox.nn.")


def _has_outputs(kernel: Any) -> bool:
    return hasattr(kernel, "num_outputs")


def _tunable(name: str, leaf: Any) -> Tunable:
    constraint = getattr(leaf, "_constraint", None)
    low, high = (
        getattr(constraint, "lower_bound", -math.inf),
        getattr(constraint, "upper_bound", math.inf),
    )
    return Tunable(name, np.asarray(paramax.unwrap(leaf)), low, high)


def _can_range(tunable: Tunable, leaf: Any, layers: tuple[str, ...]) -> bool:
    """Only a constraint on each entry alone is a range. A layer's weights are varied as wholes."""
    is_box = _is_free(leaf) or bool(np.isfinite([tunable.low, tunable.high]).any())
    return is_box and not tunable.name.startswith(layers) and tunable.present.size <= MAX_CONSTANTS


def _parts(owner: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """It, and the modules and functions inside it, each after the path to its attributes."""
    if isinstance(owner, list | tuple):
        for index, part in enumerate(owner):
            yield from _parts(part, f"{path[:-1]}[{index}].")
    elif isinstance(owner, equinox.Module) or callable(owner):
        yield path, owner
        for name, part in vars(owner).items() if isinstance(owner, equinox.Module) else ():
            yield from _parts(part, f"{path}{name}.")
