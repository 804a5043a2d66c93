"""The functions of PyTorch and JAX, and the methods of a tensor, on traced arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from kernproof.code.tracing import distances
from kernproof.code.tracing.array import METHODS, Traced, as_traced, operation
from kernproof.code.tracing.functions import NUMPY, clip, norm
from kernproof.code.tracing.session import current
from kernproof.code.tracing.ufuncs import Table, exp


def _norm(x: Any, p: Any = None, dim: Any = None, keepdim: bool = False) -> Any:
    return norm(x, None if p == 2 else p, dim, keepdim)


def _in_place(function: Callable[..., Any]) -> Callable[..., Traced]:
    def method(tensor: Traced, *args: Any, **options: Any) -> Traced:
        tensor[...] = function(tensor, *args, **options)
        return tensor

    return method


def _transpose(array: Traced, *axes: Any) -> Any:
    """A tensor swaps two axes, where an array takes their new order."""
    if current().library == "torch":
        return NUMPY["swapaxes"](array, *axes)
    return METHODS["permute"](array, *axes)


def _vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: int = 0) -> Callable[..., Any]:
    def mapped(*args: Any) -> Any:
        axes = in_axes if isinstance(in_axes, tuple | list) else [in_axes] * len(args)
        moved = {
            place: NUMPY["moveaxis"](as_traced(arg), axis, 0)
            for place, (arg, axis) in enumerate(zip(args, axes, strict=True))
            if axis is not None
        }
        rows = (dict(zip(moved, row, strict=True)) for row in zip(*moved.values(), strict=True))
        results = [as_traced(function(*(dict(enumerate(args)) | row).values())) for row in rows]
        return NUMPY["stack"](results, out_axes)

    return mapped


_SAME_NAME = "exp log sqrt abs sin cos tanh square pow log1p acos asin atan add minimum maximum"
_ENTRYWISE: Table = {
    **{name: NUMPY[name] for name in _SAME_NAME.split()},
    "mul": NUMPY["multiply"],
    "div": NUMPY["divide"],
    "sub": NUMPY["subtract"],
    "neg": NUMPY["negative"],
    "reciprocal": lambda t: 1 / as_traced(t),
    "relu": lambda t: operation("max", t, 0),
    "sigmoid": lambda t: 1 / (1 + exp(-t)),
    "clamp": clip,
    "clamp_min": clip,
}
_SHARED: Table = {
    **_ENTRYWISE,
    "unsqueeze": NUMPY["expand_dims"],
    "norm": _norm,
    "mm": NUMPY["matmul"],
    "t": NUMPY["transpose"],
    "clone": NUMPY["copy"],
    "transpose": _transpose,
}
METHODS.update(
    _SHARED,
    **{f"{name}_": _in_place(function) for name, function in _ENTRYWISE.items()},
    **dict.fromkeys(["contiguous", "detach", "to_dense"], as_traced),
    **dict.fromkeys(["float", "double"], lambda t: NUMPY["asarray"](t, float)),
    view=METHODS["reshape"],
    dim=NUMPY["ndim"],
    where=lambda chosen, test, otherwise: NUMPY["where"](test, chosen, otherwise),
)

_LIKE_NUMPY = "sum prod mean dot matmul einsum outer inner where ones_like zeros_like"
TORCH: Table = {
    **{name: NUMPY[name] for name in _LIKE_NUMPY.split()},
    **_SHARED,
    **dict.fromkeys(["tensor", "as_tensor"], lambda data, dtype=None: NUMPY["array"](data, dtype)),
    "cat": lambda parts, dim=0: NUMPY["concatenate"](parts, dim),
    "stack": lambda parts, dim=0: NUMPY["stack"](parts, dim),
    "cdist": lambda X, Z, p=2: distances.cdist(X, Z, "minkowski", p=p),
}
TORCH_LINALG: Table = dict.fromkeys(
    ["norm", "vector_norm"], lambda x, ord=None, dim=None, keepdim=False: norm(x, ord, dim, keepdim)
)
JAX: Table = {"vmap": _vmap, "jit": lambda function: function}
