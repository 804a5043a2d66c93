"""Adapts GPflow's kernels: each trainable parameter ranges over the image of its transform."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf
from check_shapes import disable_check_shapes

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.tunable import Tunable, moved, ranges_for, shaped, variations
from kernproof.code.tracing.array import MAX_CONSTANTS
from kernproof.code.tracing.graphs.tensorflow_graph import name_of

_KERAS = ("keras", "tf_keras")
FAR = 1e3  # an image beyond this that still moves has no bound
RAW = (-1e6, -1e3, -30, -3, -1, -0.1, 0.1, 1, 3, 30, 1e3, 1e6)


def adapt(kernel: Any) -> Adapted:
    found = gpflow.utilities.parameter_dict(kernel).items()
    leaves = dict(
        {id(each): (key.lstrip("."), each) for key, each in found}.values()
    )  # some are shared
    learnable = [_tunable(key, each) for key, each in leaves.items() if _is_learnable(each)]
    ranging = [each for each in learnable if _can_range(leaves[each.name])]
    weights = [each for each in learnable if each not in ranging]
    variables = [each for each in weights if not isinstance(leaves[each.name], gpflow.Parameter)]
    present = {key: each.numpy() for key, each in leaves.items()}
    options = (
        {"full_output_cov": True} if isinstance(kernel, gpflow.kernels.MultioutputKernel) else {}
    )

    networks = [each for each in kernel.submodules if type(each).__module__.startswith(_KERAS)]

    def paths(values: Mapping[str, Any]) -> Paths:
        own = (each for each in leaves.items() if isinstance(each[1], gpflow.Parameter))
        memo = {id(leaf): _tensor(values.get(key, present[key]), leaf) for key, leaf in own}
        if not (new := moved(variables, values)):
            memo |= {id(each): each for each in (*networks, *(leaves[v.name] for v in variables))}
        changed = copy.deepcopy(kernel, memo)
        for key, value in new.items():
            gpflow.utilities.parameter_dict(changed)[f".{key}"].assign(value)

        def call(*batches: Any, full_cov: bool = True) -> Any:
            with disable_check_shapes():  # which take most of the time of a call
                return changed(*batches, full_cov=full_cov, **dict.fromkeys(options, full_cov))

        return Paths(call, call, partial(call, full_cov=False))

    def source(values: Mapping[str, Any]) -> CallSource:
        setup = ["import gpflow", "kernel = gpflow.utilities.deepcopy(kernel)"]
        setup += [
            f"kernel.{key}.assign({literal(each)})"
            for key, each in moved(learnable, values).items()
        ]
        whole, marginal = (
            (", full_output_cov=True", ", full_output_cov=False") if options else ("", "")
        )
        return CallSource(
            tuple(setup),
            f"kernel({{}}, {{}}, full_cov=True{whole})",
            f"kernel({{}}, full_cov=True{whole})",
            f"kernel({{}}, full_cov=False{marginal})",
        )

    parts = [kernel, *kernel.submodules]
    scaled = (each for each in parts if getattr(each, "active_dims", None) == slice(None))
    sizes = (math.prod(getattr(getattr(each, "lengthscales", 1), "shape", ())) for each in scaled)
    return Adapted(
        type(kernel).__name__,
        paths,
        source,
        ranges_for(ranging),
        {key: each for key, each in present.items() if key not in shaped(ranging, {})},
        style="matrix",
        libraries=(f"tensorflow.{np.dtype(gpflow.default_float()).name}",),
        parts=tuple(parts),
        learnable_held=tuple(
            name_of(leaves[w.name]) if w in variables else w.name for w in weights
        ),
        variations=partial(variations, variables),
        dimensions=tuple(size for size in sizes if size > 1),
    )


def _tensor(value: Any, parameter: Any) -> Any:
    return tf.reshape(tf.convert_to_tensor(value, parameter.dtype), parameter.shape)


def _is_learnable(leaf: Any) -> bool:
    return bool(leaf.trainable) and tf.as_dtype(leaf.dtype).is_floating


def _can_range(leaf: Any) -> bool:
    """A plain variable is a weight of a network. A transform may tie the entries together."""
    if not isinstance(leaf, gpflow.Parameter) or math.prod(leaf.shape) > MAX_CONSTANTS:
        return False
    return not leaf.transform or (
        not leaf.transform.forward_min_event_ndims and _ends(leaf) is not None
    )


def _tunable(key: str, leaf: Any) -> Tunable:
    present = np.asarray(leaf.numpy())
    if not (_can_range(leaf) and leaf.transform):
        return Tunable(key, present)
    return Tunable(key, present, *_ends(leaf))


def _ends(leaf: Any) -> Any:
    """Those of the image of its transform. None unless that is monotone, with plain ends."""
    with np.errstate(all="ignore"):
        try:
            images = np.array(
                [
                    leaf.transform.forward(np.full(leaf.shape, t, leaf.dtype.as_numpy_dtype))
                    for t in RAW
                ]
            )
        except tf.errors.InvalidArgumentError:
            return None
    if np.isnan(images).any():
        return None
    images = np.where((images[0] <= images[-1]), images, images[::-1])
    if (images[1:] < images[:-1]).any():
        return None
    low = np.where(np.isclose(images[0], images[1], atol=1e-30), images[0], -math.inf)
    high = np.where(np.isclose(images[-1], images[-2], atol=1e-30), images[-1], math.inf)
    is_plain = (np.isfinite(low) | (images[0] < -FAR)) & (np.isfinite(high) | (images[-1] > FAR))
    return (low, high) if is_plain.all() else None
