"""Adapts PyMC's covariance functions. A random variable in one ranges over its support."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.distributions.transforms import _default_transform
from pymc.gp.cov import BaseCovariance
from pymc.logprob.abstract import MeasurableOp
from pytensor.graph.replace import graph_replace

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import literal
from kernproof.code.libraries.tunable import Tunable, ranges_for, shaped
from kernproof.errors import InputError

FAR = 700.0  # where a transform has reached its bound, or shows that it has none
_PLAIN = pytensor.Mode("py", None)  # compiling to C takes far longer than the calls


def adapt(kernel: Any) -> Adapted:
    parts = [*_parts(kernel)]
    variables = dict.fromkeys(each for part in parts for each in _random_variables(part))
    by_name = {each.name or f"variable{index}": each for index, each in enumerate(variables)}
    tunables = [_tunable(name, each) for name, each in by_name.items()]

    def graph(values: Mapping[str, Any], *batches: Any, diag: bool = False) -> Any:
        with warnings.catch_warnings(action="ignore"):  # of columns that a factor does not use
            matrix = pt.as_tensor(kernel(*batches, diag=diag))
        new = shaped(tunables, values, pt.reshape)
        given = {
            each: each.type.filter_variable(new[name].astype(each.dtype))
            for name, each in by_name.items()
        }
        return graph_replace(matrix, given, strict=False) if given else matrix

    def tensor_paths(values: Mapping[str, Any]) -> Paths:
        return Paths(partial(graph, values), partial(graph, values))

    @cache
    def compiled(count: int, width: int, diag: bool) -> Callable[..., Any]:
        batches = [pt.matrix(shape=(None, width)) for _ in range(count)]
        values = {each.name: pt.tensor(shape=each.present.shape) for each in tunables}
        inputs, matrix = [*batches, *values.values()], graph(values, *batches, diag=diag)
        function: Callable[..., Any] = pytensor.function(
            inputs, matrix, _PLAIN, on_unused_input="ignore", allow_input_downcast=True
        )
        return function

    def run(values: Mapping[str, Any], *batches: Any, diag: bool = False) -> Any:
        arrays = [each.data for each in batches]
        function = compiled(len(arrays), arrays[0].shape[-1], diag)
        return function(*arrays, *shaped(tunables, values).values())

    def source(values: Mapping[str, Any]) -> CallSource:
        given = ", ".join(
            f"{name!r}: {literal(each)}" for name, each in shaped(tunables, values).items()
        )
        setup = f"at = lambda K: K.eval({{{given}}}, on_unused_input='ignore')"
        return CallSource(
            (setup,), "at(kernel({}, {}))", "at(kernel({}))", "at(kernel({}, diag=True))"
        )

    return Adapted(
        type(kernel).__name__,
        lambda values: Paths(*(partial(run, values, diag=diag) for diag in (False, False, True))),
        source,
        ranges_for(tunables),
        style="matrix",
        libraries=("pytensor",),
        parts=tuple(parts),
        tensor_paths=tensor_paths,
        dimensions=tuple(each.input_dim for each in parts if hasattr(each, "input_dim")),
    )


def _parts(owner: Any) -> Iterator[Any]:
    """It and all that it holds."""
    if isinstance(owner, list | tuple):
        yield from (each for part in owner for each in _parts(part))
    else:
        yield owner
        yield from _parts([*vars(owner).values()]) if isinstance(owner, BaseCovariance) else ()


def _random_variables(part: Any) -> Iterator[Any]:
    """The outermost ones: what their own priors depend on does not narrow their support."""
    pending, seen = [part] * isinstance(part, pt.TensorVariable), set()
    for variable in pending:
        if variable.owner and isinstance(variable.owner.op, MeasurableOp):
            yield variable
        elif variable.owner and variable not in seen:
            seen.add(variable)
            pending += variable.owner.inputs


def _is_stock(op: Any, transform: Any) -> bool:
    """Such as HalfCauchy or Kumaraswamy, which PyMC builds from other variables."""
    is_continuous = type(op).__module__ == "pymc.distributions.continuous"
    return is_continuous and transform is not None


def _tunable(name: str, variable: Any) -> Tunable:
    present = np.asarray(support_point(variable).eval(mode=_PLAIN))
    transform, op = _default_transform(variable.owner.op, variable), variable.owner.op
    # Only for a plain distribution does the transform tell the support: not for a truncated one.
    is_plain = hasattr(op, "rng_fn") and "Custom" not in type(op).__name__
    is_box = transform is None or (
        transform.name in ("log", "logodds", "interval") and not op.ndim_supp
    )
    if present.dtype.kind != "f" or not (is_box and (is_plain or _is_stock(op, transform))):
        advice = "put a number in its place, or a variable of a plain distribution"
        raise InputError(f"the support of {name} is not known as an interval", suggestion=advice)
    if transform is None:
        return Tunable(name, present)
    raws = (pt.as_tensor(np.full(present.shape, raw)) for raw in (-FAR, FAR))
    graphs = [transform.backward(raw, *variable.owner.inputs) for raw in raws]
    if any(True for each in graphs for _ in _random_variables(each)):
        raise InputError(
            f"the bounds of {name} are random", suggestion="put numbers in their place"
        )
    ends = np.array([each.eval(mode=_PLAIN) for each in graphs])
    ends = np.where(abs(ends) > 1e100, np.copysign(math.inf, ends), ends * (abs(ends) > 1e-100))
    return Tunable(name, present, ends.min(axis=0), ends.max(axis=0))
