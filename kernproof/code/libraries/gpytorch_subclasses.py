"""Traces the `forward` of a user's own GPyTorch kernel, with symbols for its parameters."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from kernproof.code.libraries.learnable import weights_of
from kernproof.code.tracing.array import Traced, as_traced
from kernproof.code.tracing.clone import Cloner, real
from kernproof.code.tracing.distances import cdist
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.tracing.stand_ins import fixed

_PLAIN_CALL = {"diag": False, "last_dim_is_batch": False}


@dataclass(frozen=True, eq=False)
class _Raw:
    """A parameter before its constraint's transform, which is all that may be done with it."""

    constraint: Any
    value: Traced


def trace_forward(
    kernel: Any, symbols: Mapping[int, Any], called: Callable[..., Any], X: Traced, Z: Traced
) -> Any:
    """`symbols` are by the id of a raw parameter; `called` gives the matrix of an inner kernel."""

    def inner(part: Any, left: Traced, right: Traced, **options: Any) -> Any:
        _require_plain(options)
        batches = [each[:, None] if each.ndim == 1 else each for each in (left, right)]
        if any(each.ndim != 2 for each in batches):
            raise UntraceableError("it passes an inner kernel something that is no batch")
        return called(real(part), *batches)

    base, cloner = sys.modules["gpytorch.kernels"].Kernel, Cloner()
    cloner.replace(base.__call__, inner)
    cloner.replace(base.covar_dist, _distances)
    for weight in weights_of(kernel):
        raw, constraint = weight.raw, weight.constraint
        constraint = constraint if constraint and constraint.enforced else None
        value = as_traced(symbols[id(raw)] if id(raw) in symbols else fixed(weight.present))
        value = value.reshape(tuple(raw.shape))
        value._cells.flags.writeable = False
        cloner.replace(raw, _Raw(constraint, value) if constraint else value)
        if constraint:
            cloner.replace(constraint, SimpleNamespace(transform=_transform(constraint)))
    result = cloner.clone_of(kernel).forward(X, Z, **_PLAIN_CALL)
    cloner.require_no_state()
    return result


def _transform(constraint: Any) -> Callable[[Any], Traced]:
    def transform(raw: Any) -> Traced:
        if not isinstance(raw, _Raw) or raw.constraint is not constraint:
            raise UntraceableError("it applies a constraint to another value than its parameter")
        return raw.value

    return transform


def _distances(_: Any, x1: Traced, x2: Traced, *, square_dist: bool = False, **options: Any) -> Any:
    _require_plain(options)
    return cdist(x1, x2, "sqeuclidean" if square_dist else "euclidean")


def _require_plain(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if _PLAIN_CALL.get(name, ...) is not value:
            raise UntraceableError(f"it passes {name}= to GPyTorch")
