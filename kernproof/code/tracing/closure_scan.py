"""Looks at what a kernel's code can reach: the numbers written in it, and its state."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from kernproof.code.tracing.clone import inline_integers, nested_code

MAX_OBJECTS = 400  # nearest first, so a limit drops only the far ends of large programs
MAX_THRESHOLDS = 16
LIBRARIES = (
    *("numpy", "scipy", "sklearn", "jax", "tinygp", "kernproof"),
    *("torch", "gpytorch", "botorch", "linear_operator"),
    *("gpjax", "equinox", "paramax", "tensorflow", "keras", "tf_keras", "gpflow", "pytensor"),
    *("pymc", "GPy", "paramz", "gstools", "george"),
)
_STANDARD = ("builtins", "collections", "logging")
_FAST_GROWING = ("gamma", "factorial", "comb", "binom", "poch", "erfi", "expi", "i0", "i1", "iv")
_WRAPPED = ("__wrapped__", "pyfunc")  # by a cache or a compiler; by np.vectorize


def thresholds(*code: object) -> list[float]:
    """The numbers written in the code, since a rare branch may begin at one of them."""
    kinds = float | np.floating | np.integer
    numbers: Iterator[Any] = (
        each for each in _reachable(code) if type(each) is int or isinstance(each, kinds)
    )
    sizes = (
        float(abs(each)) for each in numbers if abs(each) < 1e15 and abs(each) not in (0, 1, 2)
    )
    return [*dict.fromkeys(sizes)][:MAX_THRESHOLDS]


def users_code(*code: object) -> list[CodeType]:
    functions = (each for each in _reachable(code) if isinstance(each, FunctionType))
    return [part for each in functions if _is_users(each) for part in nested_code(each.__code__)]


def may_overflow_unreported(*code: object) -> bool:
    """Whether it reaches a function of SciPy that gives inf in silence, as gamma(200) does."""
    special = sys.modules.get("scipy.special")
    growing = {id(getattr(special, name)) for name in _FAST_GROWING} if special else set()
    return any(id(each) in growing for each in _reachable(code))


def watch_for_changes(*code: object) -> Callable[[], bool]:
    """A function that tells whether the code's lists, dicts or arrays have changed since."""
    watched = [
        each
        for each in _reachable(code)
        if isinstance(each, dict | list | set | np.ndarray) or _is_tensor(each)
    ]
    before = [*map(_contents, watched)]
    return lambda: [*map(_contents, watched)] != before


def _is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _contents(container: Any) -> object:
    if _is_tensor(container):
        return container.detach().flatten()[:MAX_OBJECTS].tolist()
    if isinstance(container, np.ndarray):
        return container.flat[:MAX_OBJECTS].tobytes()
    values = container.values() if isinstance(container, dict) else container
    return len(container), [*map(id, islice(values, MAX_OBJECTS))]


def _reachable(code: tuple[object, ...]) -> Iterator[Any]:
    seen: set[int] = set()
    pending = [*code]
    for value in pending:
        if id(value) not in seen and len(seen) < MAX_OBJECTS:
            seen.add(id(value))
            pending.extend(_parts(value))
            yield value


def _parts(value: Any) -> Iterator[object]:
    if callable(value) and not isinstance(value, type):
        yield from filter(callable, map(getattr(value, "__dict__", {}).get, _WRAPPED))
    if isinstance(value, functools.partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, tuple | list | frozenset) and len(value) <= MAX_THRESHOLDS:
        yield from value
    elif isinstance(value, slice):  # a constant, from Python 3.14 on
        yield from (value.start, value.stop, value.step)
    elif isinstance(value, dict) and len(value) <= MAX_THRESHOLDS:
        yield from value.values()
    elif isinstance(value, FunctionType) and _is_users(value):
        yield from _of_function(value)
    elif not isinstance(value, type | FunctionType | ModuleType) and _is_users(type(value)):
        for kind in filter(_is_users, type(value).__mro__):
            yield from (
                each for name, each in vars(kind).items() if name == "__call__" or name[:2] != "__"
            )
        yield from getattr(value, "__dict__", {}).values()


def _of_function(function: FunctionType) -> Iterator[object]:
    enclosed = [*_enclosed(function)]
    for code in nested_code(function.__code__):
        yield from (*code.co_consts, *inline_integers(code))
        if {"finfo", "float32"} <= set(code.co_names):
            yield float(np.finfo(np.float32).eps)
        named = [function.__globals__.get(name) for name in code.co_names]
        yield from named
        for value in (*named, *enclosed):
            if isinstance(value, ModuleType):
                yield from (vars(value).get(name) for name in code.co_names)
    yield from (function.__defaults__, tuple((function.__kwdefaults__ or {}).values()), *enclosed)


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that is not bound yet
            yield cell.cell_contents


def _is_users(code: Any) -> bool:
    return str(code.__module__).partition(".")[0] not in (*LIBRARIES, *_STANDARD)
