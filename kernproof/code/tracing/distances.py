"""The distances of SciPy and the kernels of `sklearn.metrics.pairwise`, on traced arrays."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kernproof.code.tracing.array import Traced, as_floats, as_traced, cells_of, operation, subtract
from kernproof.code.tracing.functions import NUMPY, norm, total
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.tracing.ufuncs import Table, exp, sqrt, where


def _weighted(terms: Traced, w: Any) -> Traced:
    return total(terms if w is None else terms * w, -1)


def _sqeuclidean(u: Any, v: Any, w: Any = None) -> Traced:
    return _weighted(subtract(u, v) ** 2, w)


def _cosine(u: Any, v: Any) -> Any:
    return total(as_traced(u) * v, -1) / (norm(u, axis=-1) * norm(v, axis=-1))


def _mahalanobis(u: Any, v: Any, VI: Any) -> Traced:
    gap = subtract(u, v)
    return sqrt(total(NUMPY["matmul"](gap, VI) * gap, -1))


METRICS: Table = {
    "sqeuclidean": _sqeuclidean,
    "euclidean": lambda u, v, w=None: sqrt(_sqeuclidean(u, v, w)),
    "cityblock": lambda u, v, w=None: _weighted(abs(subtract(u, v)), w),
    "chebyshev": lambda u, v: norm(subtract(u, v), math.inf, -1),
    "minkowski": lambda u, v, p=2: norm(subtract(u, v), p, -1),
    "seuclidean": lambda u, v, V: sqrt(total(subtract(u, v) ** 2 / V, -1)),
    "mahalanobis": _mahalanobis,
    "cosine": lambda u, v: 1 - _cosine(u, v),
    "hamming": lambda u, v: NUMPY["mean"](operation("!=", u, v), -1),
}
_OTHER_NAMES = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}


def over_pairs(function: Callable[..., Traced], X: Any, Y: Any = None, **options: Any) -> Traced:
    left, right = (cells_of(as_floats(each)) for each in (X, X if Y is None else Y))
    if left.ndim != 2 or right.ndim != 2:
        raise UntraceableError("it passes something that is no batch to a pairwise function")
    return function(Traced(left[:, None]), Traced(right[None]), **options)


def cdist(XA: Any, XB: Any = None, metric: Any = "euclidean", **options: Any) -> Traced:
    if callable(metric):
        XB = XA if XB is None else XB
        return as_traced([[metric(u, v, **options) for v in as_traced(XB)] for u in as_traced(XA)])
    if (name := _OTHER_NAMES.get(metric, metric)) not in METRICS:
        raise UntraceableError(f"it uses the metric {metric}")
    return over_pairs(METRICS[name], XA, XB, **options)


def _pdist(X: Any, metric: Any = "euclidean", **options: Any) -> Traced:
    square = cdist(X, X, metric, **options)
    return square[np.triu_indices(len(square), 1)]


def _squareform(condensed: Any) -> Traced:
    size = math.isqrt(2 * len(condensed)) + 1
    square: Traced = NUMPY["zeros"]((size, size))
    upper = np.triu_indices(size, 1)
    square[upper] = square[upper[::-1]] = condensed
    return square


SCIPY: Table = {**METRICS, "cdist": cdist, "pdist": _pdist, "squareform": _squareform}


def _linear(X: Any, Y: Any = None) -> Traced:
    return over_pairs(lambda u, v: total(u * v, -1), X, Y)


def _gamma(gamma: Any, X: Any) -> Any:
    return 1 / as_traced(X).shape[1] if gamma is None else gamma


def _cosine_similarity(X: Any, Y: Any = None) -> Traced:
    def unit(u: Traced) -> Any:
        length = norm(u, axis=-1, keepdims=True)
        return u / where(operation("==", length, 0), 1, length)

    return over_pairs(lambda u, v: total(unit(u) * unit(v), -1), X, Y)


def _additive_chi2(X: Any, Y: Any = None) -> Traced:
    def terms(u: Traced, v: Traced) -> Traced:
        return -total(where(operation("==", u + v, 0), 0, (u - v) ** 2 / (u + v)), -1)

    return over_pairs(terms, X, Y)


def _polynomial(X: Any, Y: Any = None, degree: Any = 3, gamma: Any = None, coef0: Any = 1) -> Any:
    return (_gamma(gamma, X) * _linear(X, Y) + coef0) ** degree


def _sigmoid(X: Any, Y: Any = None, gamma: Any = None, coef0: Any = 1) -> Traced:
    return operation("tanh", _gamma(gamma, X) * _linear(X, Y) + coef0)


def _decaying(metric: str, X: Any, Y: Any = None, gamma: Any = None) -> Traced:
    return exp(-_gamma(gamma, X) * cdist(X, Y, metric))


_KERNELS: Table = {
    "linear": _linear,
    "polynomial": _polynomial,
    "sigmoid": _sigmoid,
    "rbf": partial(_decaying, "sqeuclidean"),
    "laplacian": partial(_decaying, "cityblock"),
    "additive_chi2": _additive_chi2,
    "chi2": lambda X, Y=None, gamma=1: exp(gamma * _additive_chi2(X, Y)),
}


def _pairwise_kernels(
    X: Any, Y: Any = None, metric: Any = "linear", *, filter_params: bool = False, **options: Any
) -> Any:
    if callable(metric):
        return cdist(X, Y, metric, **options)
    kernel = {**_KERNELS, "poly": _polynomial, "cosine": _cosine_similarity}[metric]
    if filter_params:
        taken = inspect.signature(kernel).parameters
        options = {name: value for name, value in options.items() if name in taken}
    return kernel(X, Y, **options)


def _euclidean(X: Any, Y: Any = None, *, squared: bool = False) -> Traced:
    return cdist(X, Y, "sqeuclidean" if squared else "euclidean")


SKLEARN: Table = {
    **{f"{name}_kernel": kernel for name, kernel in _KERNELS.items()},
    "cosine_similarity": _cosine_similarity,
    "pairwise_kernels": _pairwise_kernels,
    "pairwise_distances": cdist,
    "manhattan_distances": partial(cdist, metric="cityblock"),
    "euclidean_distances": _euclidean,
    "check_pairwise_arrays": lambda X, Y: (X, X if Y is None else Y),
}
