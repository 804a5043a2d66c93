"""Each framework behind NumPy's names, and a trace of its code beside its real values."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytensor.tensor as pt
import tensorflow as tf
import torch

from kernproof.claim.domains import parse_domain
from kernproof.code.fuzzing.calling import Convention, as_array
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.trace import trace
from tests.code.tracing.programs import Namespace, traced_gram

LIBRARIES = {
    "torch": "torch.float64",
    "jax": "jax",
    "tensorflow": "tensorflow.float64",
    "pytensor": "pytensor",
}

_TORCH = {"max": torch.amax, "min": torch.amin}
_TENSORFLOW = {
    **{name: getattr(tf, f"reduce_{name}") for name in ("sum", "prod", "max", "min", "any", "all")},
    "concatenate": lambda parts: tf.concat(parts, 0),
    "clip": tf.clip_by_value,
}
NAMESPACES = {
    "torch": Namespace(
        SimpleNamespace(**vars(torch) | _TORCH), lambda a, dtype: a.to(getattr(torch, dtype))
    ),
    "jax": Namespace(jnp, lambda array, dtype: array.astype(dtype)),
    "tensorflow": Namespace(SimpleNamespace(**vars(tf) | _TENSORFLOW), tf.cast),
    "pytensor": Namespace(pt, lambda array, dtype: array.astype(dtype)),
}


def real_values(framework, kernel, points):
    convention = Convention("pairwise", "vectors", LIBRARIES[framework])
    arrays = [convention.specimen([point]) for point in points]
    return np.array([[as_array(kernel(x, z)).item() for z in arrays] for x in arrays])


def traced_values(framework, kernel, points):
    convention = Convention("pairwise", "vectors", LIBRARIES[framework])
    domain, specimen = parse_domain(f"R^{points.shape[1]}"), convention.specimen([points[0]])
    found = trace(adapt_callable(kernel, {}, ()), domain, convention, specimen)
    return traced_gram(found, points)
