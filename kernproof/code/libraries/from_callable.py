"""Adapts a function, a lambda, a partial or any object that can be called."""

from __future__ import annotations

import functools
import inspect
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from kernproof.claim.arrays import Array
from kernproof.claim.domains import REALS, Line
from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.instances import Template
from kernproof.code.libraries.ranges import Range, between, declared_ranges, ranges_of
from kernproof.errors import InputError
from kernproof.notation import read_domain

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def adapt_callable(kernel: Any, parameters: Mapping[str, Any], assumed: Iterable[str]) -> Adapted:
    """`assumed` are the names in the assumptions: they range as far as those allow."""
    name = name_of(kernel)
    keywords = _keywords(kernel, name)
    attributes = {} if inspect.isroutine(kernel) else _attributes(kernel)
    present = {**attributes, **{key: each.default for key, each in keywords.items()}}
    takes_any = any(each.kind == each.VAR_KEYWORD for each in keywords.values())
    ranges: list[Range] = []
    strategies, fixed = {}, {}
    for key, wanted in {**dict.fromkeys(assumed, REALS), **parameters}.items():
        if key not in present and not (takes_any and isinstance(key, str)):
            advice = f"it has {', '.join(present)}" if present else ""
            raise InputError(f"{name} has no parameter {key}", suggestion=advice)
        if isinstance(wanted, Array):
            ranges += declared_ranges(wanted, _numbers(present.get(key)))
        elif not isinstance(present.get(key), str) and (lines := _lines(key, wanted)):
            ranges += _ranges(key, lines, _numbers(present.get(key)), ranges)
        elif is_strategy(wanted):
            strategies[key] = wanted
        else:
            fixed[key] = wanted
    given = {*strategies, *fixed, *(each.key for each in ranges)}
    for key, each in keywords.items():
        if key not in given and each.default is each.empty and each.kind != each.VAR_KEYWORD:
            advice = f'assume "{key} > 0", say, or pass parameters={{"{key}": 1.0}}'
            raise InputError(f"{name} needs a value for {key}", suggestion=advice)
    template = Template(kernel, (given & attributes.keys()) - keywords.keys())

    def split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        values = {**fixed, **values}
        fields = {key: values[key] for key in values if key in attributes and key not in keywords}
        return fields, {key: values[key] for key in values if key not in fields}

    def paths(values: Mapping[str, Any]) -> Paths:
        fields, options = split(values)
        function = template.built(fields)
        function = functools.partial(function, **options) if options else function
        return Paths(function, function if _second_is_optional(kernel) else None)

    def source(values: Mapping[str, Any]) -> CallSource:
        fields, options = split(values)
        setup = [f"object.__setattr__(kernel, {key!r}, {literal(fields[key])})" for key in fields]
        setup += [f"vars(kernel).pop({name!r}, None)" for name in template.cached]
        if template.arguments:
            arguments = ", ".join(f"{name}=kernel.{name}" for name in template.arguments)
            setup.append(f"kernel = type(kernel)({arguments})")
        more = "".join(f", {key}={literal(value)}" for key, value in options.items())
        more = more.replace("{", "{{").replace("}", "}}")
        return CallSource(
            (*_import(kernel), *setup), f"kernel({{}}, {{}}{more})", f"kernel({{}}{more})"
        )

    held = {key: value for key, value in present.items() if key not in given}
    held = {key: value for key, value in held.items() if value is not inspect.Parameter.empty}
    return Adapted(name, paths, source, tuple(ranges), held | fixed, strategies)


def name_of(kernel: Any) -> str:
    while isinstance(kernel, functools.partial):
        kernel = kernel.func
    name = getattr(kernel, "__name__", None)
    return "the lambda" if name == "<lambda>" else str(name or type(kernel).__name__)


def is_strategy(value: object) -> bool:
    strategies = sys.modules.get("hypothesis.strategies")
    return strategies is not None and isinstance(value, strategies.SearchStrategy)


def literal(value: Any) -> str:
    """Python for a value, given `import numpy as np`."""
    if isinstance(value, np.ndarray):
        dtype = "" if value.dtype in (float, int) else f", dtype={value.dtype.name!r}"
        return f"np.array({value.tolist()}{dtype})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def capitalises_its_points(kernel: Callable[..., Any]) -> bool:
    """By custom, k(X, Z) takes batches and k(x, z) points."""
    signature = _signature(kernel)
    return signature is not None and next(iter(signature.parameters), "")[:1].isupper()


def _signature(kernel: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(kernel)
    except (TypeError, ValueError):  # some compiled functions have none
        return None


def _keywords(kernel: Any, name: str) -> dict[str, inspect.Parameter]:
    """The arguments beyond the two points."""
    if inspect.isclass(kernel):
        raise InputError(f"{name} is a class", suggestion=f"pass an instance, {name}()")
    if not callable(kernel):
        kind = type(kernel).__name__
        raise InputError(f"a kernel is a formula or can be called, unlike a value of type {kind}")
    if (signature := _signature(kernel)) is None:
        return {}
    try:
        points = signature.bind_partial(None, None).arguments
    except TypeError:
        raise InputError(f"{name}{signature} does not take two points, as in k(x, z)") from None
    return {
        key: each
        for key, each in signature.parameters.items()
        if key not in points and each.kind != each.VAR_POSITIONAL
    }


def _second_is_optional(kernel: Any) -> bool:
    signature = _signature(kernel)
    arguments = [*signature.parameters.values()] if signature else []
    return len(arguments) > 1 and arguments[1].kind in _POSITIONAL and arguments[1].default is None


def _attributes(kernel: Any) -> dict[str, Any]:
    fields = getattr(kernel, "__dict__", {})
    return {
        key: value
        for key, value in fields.items()
        if not key.startswith("_") and (isinstance(value, numbers.Real) or hasattr(value, "shape"))
    }


def _lines(key: str, wanted: Any) -> tuple[Line, ...]:
    if isinstance(wanted, Line):
        return (wanted,)
    if isinstance(wanted, tuple) and np.shape(_numbers(wanted)) == (2,):
        if not wanted[0] <= wanted[1]:
            raise InputError(f"the range of {key} is empty")
        return (between(*wanted, closed=True),)
    if not isinstance(wanted, str):
        return ()
    try:
        domain = read_domain(wanted)
    except InputError as error:
        raise InputError(f"the range of {key} cannot be read: {error}") from None
    if not domain.dimension or not domain.is_box:
        raise InputError(f'the range of {key} is an interval or a box, such as "(0,inf)^3"')
    return domain.lines


def _ranges(key: str, lines: Sequence[Line], present: Any, taken: Sequence[Range]) -> list[Range]:
    """One interval for a matrix holds for each of its entries."""
    if len(lines) == 1 and np.squeeze(present).ndim == 2:
        lines = [lines[0]] * present.size
    return ranges_of(key, key, lines, present if np.size(present) == len(lines) else None, taken)


def _numbers(value: Any) -> Any:
    """An array of floats, or None."""
    try:
        entries = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        return None
    return None if np.isnan(entries).any() else entries


def _import(kernel: Any) -> tuple[str, ...]:
    module, name = getattr(kernel, "__module__", None), getattr(kernel, "__name__", None)
    if getattr(sys.modules.get(str(module)), str(name), None) is not kernel or module == "__main__":
        return ()
    return (f"from {module} import {name} as kernel",)
