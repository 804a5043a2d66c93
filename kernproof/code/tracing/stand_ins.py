"""What traced code gets in place of each function of a library, and of Python's own."""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

import numpy as np

from kernproof.code.tracing import distances, dtypes, scalar_ops, special
from kernproof.code.tracing.array import (
    POSITION,
    Size,
    Traced,
    as_traced,
    as_type,
    cells_of,
    concrete,
    is_constant,
    is_parameter,
    of_type,
    operation,
    requested_length,
    type_of,
)
from kernproof.code.tracing.constants import DOUBLE, ULPS
from kernproof.code.tracing.functions import JOINERS, NUMPY, norm, type_test
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.ufuncs import Table, exp, sqrt, where

# Their functions give the same for the same arguments, so constants may be handed to them.
_PURE_MODULES = ("math", "numpy", "numpy.linalg", "scipy.special", "scipy.linalg")
_IMPURE_PREFIXES = ("load", "save", "from", "genfrom", "set", "get", "memmap")


def _nothing(*_: object, **__: object) -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


def _matern(self: Any, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
    """scikit-learn's Matern, whose code stands in for the limit at 0 with a step of one ulp."""
    Y, scale = X if Y is None else Y, NUMPY["squeeze"](self.length_scale)
    r = distances.cdist(X / scale, Y / scale)
    if self.nu == np.inf:
        return exp(-(r**2) / 2)
    t = sqrt(2 * self.nu) * r
    if self.nu in (0.5, 1.5, 2.5):
        return {0.5: 1, 1.5: 1 + t, 2.5: 1 + t + t**2 / 3}[self.nu] * exp(-t)
    factor = operation("^", 2, 1 - self.nu) / operation("gamma", self.nu)
    return where(operation("==", r, 0), 1, factor * t**self.nu * operation("besselk", self.nu, t))


def _solve(matrix: Any, right: Any) -> Any:
    numbers = concrete(as_traced(matrix), "it solves a system that depends on the points")
    return NUMPY["matmul"](fixed(np.linalg.inv(numbers)), right)


_LINALG: Table = {"norm": norm, "solve": _solve}
_LEVELS = ("debug", "info", "warning")

_TABLES: dict[str, dict[str, Any]] = {
    "numpy": {**NUMPY, **JOINERS, "errstate": _nothing},
    "numpy.linalg": _LINALG,
    "math": special.MATH,
    "scipy.linalg": _LINALG,
    "scipy.special": special.SPECIAL,
    "scipy.spatial": {"distance_matrix": lambda X, Z, p=2: distances.cdist(X, Z, "minkowski", p=p)},
    "scipy.spatial.distance": distances.SCIPY,
    "sklearn.metrics.pairwise": distances.SKLEARN,
    "sklearn.utils.validation": {
        "_num_samples": lambda X: as_traced(X).shape[0],
        "check_array": NUMPY["asarray"],
    },
    "sklearn.gaussian_process.kernels": {"Matern.__call__": _matern},
    "warnings": {"catch_warnings": _nothing, "simplefilter": _nothing, "warn": _nothing},
    "logging": {f"{owner}{level}": _nothing for owner in ("", "Logger.") for level in _LEVELS},
    "functools": {"reduce": functools.reduce, "partial": functools.partial},
    "operator": {name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv")},
    "itertools": {name: getattr(itertools, name) for name in ("product", "combinations", "chain")},
}


def by_identity() -> dict[int, Any]:
    """The stand-in for each function of the modules in use, whatever name it is imported as."""
    found = {}
    for module_name, table in _TABLES.items():
        if module := sys.modules.get(module_name):
            for name, stand_in in table.items():
                owner, _, member = name.rpartition(".")
                members = vars(getattr(module, owner) if owner else module)
                if member in members:
                    found[id(members[member])] = stand_in
    return found


def on_constants(function: Any) -> Callable[..., Any] | None:
    """For a pure function that we cannot follow: itself, as long as it gets only constants."""
    name = getattr(function, "__name__", "") if callable(function) else ""
    if not isinstance(name, str) or name.startswith(_IMPURE_PREFIXES):
        return None
    homes = [home for home in _PURE_MODULES if home in sys.modules]
    home = next((each for each in homes if vars(sys.modules[each]).get(name) is function), None)
    if home is None:
        return None

    def real(value: Any) -> Any:
        if isinstance(value, Size):
            value.refuse()
        if isinstance(value, list | tuple):
            return type(value)(map(real, value))
        return concrete(value, f"it calls {home}.{name}") if isinstance(value, Traced) else value

    def call(*args: Any, **options: Any) -> Any:
        varying = any(isinstance(arg, Traced) and not is_constant(arg) for arg in args)
        if home == "math" and varying and name in special.MATH_ON_VALUES:
            return special.MATH_ON_VALUES[name](*args)
        result = function(*real(args), **{key: real(value) for key, value in options.items()})
        return tuple(map(fixed, result)) if isinstance(result, tuple) else fixed(result)

    return call


def fixed(value: Any) -> Any:
    """Floats as traced constants, and any array as one that cannot be written to."""
    if isinstance(value, float | np.floating):
        return scalar_ops.constant(value)
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind not in "fiubc":
        raise UntraceableError(f"it uses an array of {value.dtype}")
    entries = cells_of(_symmetrised(value)) if value.dtype.kind == "f" else value.copy()
    entries.flags.writeable = False
    return Traced(entries) if value.dtype.kind == "f" else entries


def _symmetrised(matrix: Any) -> Any:
    """The inverse of a symmetric matrix, say, is symmetric but for rounding."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or (matrix == matrix.T).all():
        return matrix
    if np.abs(matrix - matrix.T).max() > ULPS * len(matrix) * DOUBLE * np.abs(matrix).max():
        return matrix
    current().readings["symmetric"] = "a matrix that is symmetric but for rounding"
    return (matrix + matrix.T) / 2


def _extreme(op: str, *values: Any, **options: Any) -> Any:
    items = list(values[0] if len(values) == 1 else values)
    if options or not any(isinstance(item, Traced) for item in items):
        return getattr(builtins, op)(items, **options)
    if any(cells_of(item).size != 1 for item in items):
        raise UntraceableError(f"it calls {op} on arrays")
    kinds = set(map(type_of, items))
    if len(kinds) > 1 and not kinds <= {int, float, np.int64, np.float64}:
        raise UntraceableError(f"the type of its {op} depends on the values")
    kind = dtypes.result_type(_sum, *kinds) if len(kinds) > 1 else kinds.pop()
    return of_type(operation(op, *items) if len(values) == 2 else NUMPY[op](items), kind)


def _sum(*terms: Any) -> Any:
    return sum(terms)


def _length(value: Any) -> int:
    if isinstance(value, Traced) and is_parameter(value):
        return len(value)
    rows = isinstance(value, list) and any(isinstance(each, Traced | list) for each in value)
    return requested_length(len(value)) if rows or isinstance(value, Traced) else len(value)


def _range(*ends: int) -> Iterable[int]:
    if not (sizes := [end for end in ends if isinstance(end, Size)]):
        return range(*ends)
    current().note_counting(len(range(*ends)) + 1)  # it may leave out the first entry
    if any(abs(end) > 1 for end in ends if not isinstance(end, Size)):
        sizes[0].refuse()  # work in blocks, of which a small batch shows only the first
    return [Size(position, POSITION) for position in range(*ends)]


def _enumerate(items: Any, start: int = 0) -> Iterator[tuple[int, Any]]:
    items = list(items)
    varies = len(items) in current().sizes
    return ((Size(i, POSITION) if varies else i, item) for i, item in enumerate(items, start))


def _zip(*sequences: Any, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    """It ends with the shortest, which need not be the same one in a higher dimension."""
    lengths = {len(each) for each in sequences if isinstance(each, Sized)}
    if len(lengths) > 1:
        current().positions.used(*(each for each in lengths if each not in current().sizes))
    return zip(*sequences, strict=strict)


class Conversion:
    """`float` or `int`, for values that vary too. As a dtype it is the type itself."""

    def __init__(self, kind: type) -> None:
        self.kind, self.dtype = kind, np.dtype(kind)

    def __call__(self, *args: Any) -> Any:
        if len(args) != 1 or not isinstance(args[0], Traced) or is_constant(args[0]):
            return self.kind(*args)
        return Traced(cells_of(as_type(args[0], self.dtype.type)).item(), self.kind)

    def __eq__(self, other: object) -> bool:
        return other is self or other == self.kind

    def __hash__(self) -> int:
        return hash(self.kind)


_CONVERSIONS = {kind: Conversion(kind) for kind in (float, int)}
_HARMLESS = (
    "abs all any bool callable dict divmod filter frozenset iter list map next object "
    "pow reversed round set slice sorted str sum tuple Ellipsis NotImplemented"
)
BUILTINS: dict[str, Any] = {
    **{name: getattr(builtins, name) for name in _HARMLESS.split()},
    **{
        name: value
        for name, value in vars(builtins).items()
        if inspect.isclass(value) and issubclass(value, Exception)
    },
    **{name: functools.partial(_extreme, name) for name in ("min", "max")},
    **{kind.__name__: each for kind, each in _CONVERSIONS.items()},
    "len": _length,
    "range": _range,
    "enumerate": _enumerate,
    "zip": _zip,
    "print": _nothing,
    "type": type_test(lambda value: _CONVERSIONS.get(type(value), type(value))),
}
