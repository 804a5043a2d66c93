"""What each ATen operator computes, in terms of `operators`. Views need no entry here."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from kernproof.claim.expr import Expr
from kernproof.code.tracing import lookups, operators, scalar_ops, squares
from kernproof.code.tracing.array import Cells, cells_of
from kernproof.code.tracing.operators import entrywise, matmul, norm, reduction
from kernproof.code.tracing.session import UntraceableError

LINEAR_SOFTPLUS = 20  # from here on PyTorch takes t for softplus(t), which differs by 2e-9

_times, _over, _where = (partial(entrywise, op) for op in ("*", "/", "where"))


def _scaled(value: Any, factor: Any) -> Any:
    return value if factor == 1 else _times(factor, value)


def _add(a: Any, b: Any, alpha: Any = 1) -> Cells:
    return entrywise("+", a, _scaled(b, alpha))


def _subtract(a: Any, b: Any, alpha: Any = 1) -> Cells:
    return entrywise("-", a, _scaled(b, alpha))


def _divide(a: Any, b: Any, rounding: str | None = None) -> Cells:
    return entrywise(rounding, _over(a, b)) if rounding else _over(a, b)


def _clamp(t: Any, low: Any = None, high: Any = None) -> Any:
    t = t if low is None else entrywise("max", t, low)
    return t if high is None else entrywise("min", t, high)


def _softplus(t: Any, beta: float, threshold: float) -> Cells:
    smooth = entrywise("softplus", _scaled(t, beta))
    smooth = smooth if beta == 1 else _over(smooth, beta)
    if threshold >= LINEAR_SOFTPLUS:
        return smooth
    return _where(entrywise(">", _scaled(t, beta), threshold), t, smooth)


def _gelu(t: Any, approximate: str) -> Cells:
    if approximate == "none":
        step = entrywise("erf", _over(t, math.sqrt(2)))
    else:
        cubic = _add(t, entrywise("^", t, 3), 0.044715)
        step = entrywise("tanh", _times(math.sqrt(2 / math.pi), cubic))
    return _over(_times(t, _add(1, step)), 2)


def _elu(t: Any, alpha: float, scale: float, input_scale: float) -> Any:
    below = _scaled(entrywise("expm1", _scaled(t, input_scale)), alpha)
    return _scaled(_where(entrywise(">", t, 0), t, below), scale)


def _power(base: Any, exponent: Any) -> Any:
    """PyTorch takes 0^0 as 1."""
    if isinstance(exponent, int | float) and exponent == 0:
        return np.full(base.shape, 1.0, dtype=object)
    return entrywise("^", base, exponent)


def _fill(target: Cells, value: Any) -> Cells:
    """Libraries set the distance of a point from itself to 0, which it is but for rounding."""
    if isinstance(value, int | float) and value == 0:
        keeps = np.frompyfunc(squares.is_zero_distance, 1, 1)(target)
        return np.where(np.asarray(keeps, dtype=bool), target, cells_of(0.0))
    return np.broadcast_to(cells_of(value), target.shape)


_SAME_NAMES = (
    *("exp", "log", "sqrt", "abs", "sign", "floor", "erf", "neg", "sin", "cos", "tan", "sinh"),
    *("cosh", "tanh", "asin", "acos", "atan", "reciprocal", "rsqrt", "log1p", "expm1", "exp2"),
    *("log2", "log10", "lgamma", "erfc", "sigmoid", "logaddexp", "hypot", "atan2", "ceil"),
    *("trunc", "floor_divide", "remainder", "fmod", "where", "isnan", "isinf"),
    *("asinh", "acosh", "atanh"),
)
OUR_NAMES: dict[str, str] = {
    **{name: name for name in _SAME_NAMES},
    **{f"logical_{name}": name for name in ("and", "or", "xor", "not")},
    **{f"bitwise_{name}": name for name in ("and", "or", "xor", "not")},  # of masks alone
    "mul": "*",
    "sgn": "sign",
    "minimum": "min",
    "maximum": "max",
    "clamp_min": "max",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
    "clamp_max": "min",
}
_BESSEL = {
    "i0": ("besseli", 0),
    "special_i1": ("besseli", 1),
    **{f"special_bessel_j{order}": ("besselj", order) for order in (0, 1)},
    **{f"special_modified_bessel_k{order}": ("besselk", order) for order in (0, 1)},
}

# These take their arguments in the order of the schema.
ENTRYWISE: dict[str, Callable[..., Any]] = {
    **{name: partial(entrywise, ours) for name, ours in OUR_NAMES.items()},
    **{name: partial(entrywise, *ours) for name, ours in _BESSEL.items()},
    "add": _add,
    "sub": _subtract,
    "rsub": lambda a, b, alpha: _subtract(b, a, alpha),
    "div": _divide,
    "pow": _power,
    "clamp": _clamp,
    "hardtanh": _clamp,
    "relu": lambda t: entrywise("max", t, 0),
    "leaky_relu": lambda t, slope: _where(entrywise(">", t, 0), t, _times(slope, t)),
    "softplus": _softplus,
    "gelu": _gelu,
    "elu": _elu,
    "silu": lambda t: _times(t, entrywise("sigmoid", t)),
    "sinc": lambda t: entrywise("sinc", _times(math.pi, t)),
    "deg2rad": lambda t: _over(_times(t, math.pi), 180),
    "rad2deg": lambda t: _over(_times(t, 180), math.pi),
    "lerp": lambda a, b, weight: _add(a, _times(weight, _subtract(b, a))),
    "addcmul": lambda a, b, c, value: _add(a, _times(b, c), value),
    "addcdiv": lambda a, b, c, value: _add(a, _over(b, c), value),
    "masked_fill": lambda t, mask, value: _where(mask, value, t),
    "tanh_backward": lambda slope, t: _times(slope, _subtract(1, entrywise("square", t))),
    "sigmoid_backward": lambda slope, t: _times(slope, _times(t, _subtract(1, t))),
    "threshold_backward": lambda slope, t, edge: _where(entrywise("<=", t, edge), 0, slope),
    "fill": _fill,
    "zero": lambda t: _fill(t, 0),
    "clone": lambda t, memory_format: t,
}


def _axes(given: SimpleNamespace) -> list[int] | None:
    axes = getattr(given, "dim", None)
    return [axes] if isinstance(axes, int) else axes or None


def _reducing(name: str) -> Callable[[SimpleNamespace], Cells]:
    return lambda a: reduction(name, a.self, _axes(a), getattr(a, "keepdim", False))


def _extreme(name: str, a: SimpleNamespace) -> Any:
    return entrywise(name, a.self, a.other) if hasattr(a, "other") else _reducing(name)(a)


def _distances(left: Cells, right: Cells, order: float) -> Cells:
    return norm(_subtract(left[..., :, None, :], right[..., None, :, :]), order, [-1])


def _softmax(a: SimpleNamespace) -> Cells:
    powers = entrywise("exp", a.self)
    return _over(powers, reduction("sum", powers, [a.dim], keepdims=True))


def _plus_product(a: SimpleNamespace, product: Cells) -> Any:
    return _add(_scaled(product, a.alpha), a.self, a.beta) if a.beta else _scaled(product, a.alpha)


def _sparse(a: SimpleNamespace) -> Cells:
    """It is held as the dense tensor that it stands for."""
    if a.dense_dim:
        raise UntraceableError("it uses a sparse tensor with dense axes")
    dense = np.full(a.size, 0.0, dtype=object)
    for index, value in zip(a.indices.T, a.values, strict=True):
        spots = [_spots(*each) for each in zip(index, a.size, strict=True)]
        for choice in np.ndindex(*map(len, spots)):
            place, tests = zip(
                *(each[k] for each, k in zip(spots, choice, strict=True)), strict=True
            )
            factors = [each for each in (*tests, value) if isinstance(each, Expr) or each != 1]
            term = reduction("prod", np.array(factors, dtype=object)).item()
            is_empty = not isinstance(dense[place], Expr) and dense[place] == 0
            dense[place] = term if is_empty else scalar_ops.apply("+", dense[place], term)
    return dense


def _spots(index: scalar_ops.Cell, length: int) -> list[tuple[int, Any]]:
    """Where an index may point, each with its indicator."""
    if isinstance(index, Expr):
        return list(enumerate(lookups.indicators(index, length)))
    return [(int(index), 1.0)]


# These take their arguments by name, and give the cells of their first result.
OTHERS: dict[str, Callable[[SimpleNamespace], Any]] = {
    **{name: _reducing(name) for name in ("sum", "prod", "mean", "all", "any")},
    **{f"a{name}": _reducing(name) for name in ("max", "min")},
    **{name: partial(_extreme, name) for name in ("max", "min")},
    "cumsum": lambda a: operators.cumulative("sum", a.self, a.dim),
    "cumprod": lambda a: operators.cumulative("prod", a.self, a.dim),
    "logsumexp": lambda a: entrywise(
        "log", reduction("sum", entrywise("exp", a.self), _axes(a), a.keepdim)
    ),
    "_softmax": _softmax,
    "linalg_vector_norm": lambda a: norm(a.self, a.ord, _axes(a), a.keepdim),
    "_cdist_forward": lambda a: _distances(a.x1, a.x2, a.p),
    "_euclidean_dist": lambda a: _distances(a.x1, a.x2, 2),
    "dist": lambda a: norm(_subtract(a.self, a.other), a.p, None),
    "trace": lambda a: reduction("sum", np.diagonal(a.self)),
    "mm": lambda a: matmul(a.self, a.mat2),
    "bmm": lambda a: matmul(a.self, a.mat2),
    "mv": lambda a: matmul(a.self, a.vec[:, None])[:, 0],
    "dot": lambda a: matmul(a.self[None], a.tensor[:, None]).reshape(()),
    "addmm": lambda a: _plus_product(a, matmul(a.mat1, a.mat2)),
    "baddbmm": lambda a: _plus_product(a, matmul(a.batch1, a.batch2)),
    "addmv": lambda a: _plus_product(a, matmul(a.mat, a.vec[:, None])[:, 0]),
    "_sparse_coo_tensor_with_dims_and_tensors": _sparse,
}

# Operators that only move entries and pad with zeros, with the arguments that hold those entries.
MOVES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["cat", "stack"], ("tensors",)),
    **dict.fromkeys(["repeat", "flip", "roll", "tril", "triu", "diag_embed"], ("self",)),
    **dict.fromkeys(["index", "index_select", "gather", "take", "masked_select"], ("self",)),
    **dict.fromkeys(["slice_scatter", "select_scatter", "diagonal_scatter"], ("self", "src")),
    **dict.fromkeys(["slice_backward", "select_backward", "diagonal_backward"], ("grad_output",)),
    "index_put": ("self", "values"),
    "constant_pad_nd": ("self",),
}
COMPUTING_OPTIONS = ("accumulate", "value")  # with one of these set, it does more than move

# Their results depend on the shape of a tensor alone.
BY_SHAPE = frozenset(
    [
        *(f"{name}_like" for name in ("ones", "zeros", "empty", "full")),
        *(f"new_{name}" for name in ("ones", "zeros", "empty", "empty_strided", "full")),
        "is_same_size",
    ]
)
