"""Finds the kernels of a module, and checks each in a few dimensions."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any

from kernproof.code.checking import check_code
from kernproof.code.libraries.registry import is_kernel_class
from kernproof.code.preparation import adapt
from kernproof.code.request import Request
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError

DEFAULT_DOMAIN = "R^d"
# A constructor gets the dimension for these where it needs them; for the first two, always.
_DIMENSIONS = ("dim", "ndim", "input_dim", "num_dims", "n_dims", "dimension")
_POINT = re.compile(r"[xyzabstuvpq](_?([0-9]|s|p|prime|star|other|train|test))?", re.IGNORECASE)
_NO_KERNEL = re.compile(r"dist(?!.*(kernel|cov))|metric$|grad(ient)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    name: str
    build: Callable[[int], tuple[Any, str]]  # in a dimension: the kernel, and how it was built
    domain: str | None = None


@dataclass(frozen=True)
class Result:
    """A verdict, or else the reason why the kernel was left out."""

    name: str
    domain: str = ""
    verdict: Verdict | None = None
    reason: str = ""
    arguments: str = ""  # of its constructor

    @property
    def status(self) -> str:
        if self.verdict is None:
            return "left out"
        return "only fuzzed" if self.verdict.status == "undecided" else self.verdict.status


def candidates(module: ModuleType) -> list[Candidate]:
    """Its public kernels, classes of kernels and functions of two points, in dicts too."""
    names = getattr(module, "__all__", None) or [n for n in vars(module) if not n.startswith("_")]
    members: dict[str, Any] = {}
    for name in names:
        value = getattr(module, name, None)
        members |= value if isinstance(value, dict) and name.isupper() else {name: value}
    domains = getattr(module, "DOMAINS", {})
    distinct = {id(value): (name, value) for name, value in reversed(members.items())}
    return [
        Candidate(name, partial(_built, value), domains.get(name))
        for name, value in reversed(distinct.values())
        if isinstance(name, str) and _is_candidate(name, value, module)
    ]


def _is_candidate(name: str, value: Any, module: ModuleType) -> bool:
    maker = value.func if isinstance(value, partial) else value
    kind = maker if inspect.isclass(maker) else type(maker)
    home = getattr(maker, "__module__", None) or ""
    is_own = home.partition(".")[0] == module.__name__.partition(".")[0]
    is_imported = (inspect.isclass(value) or inspect.isroutine(value)) and not is_own
    if is_imported and name in vars(module) and name not in getattr(module, "__all__", ()):
        return False
    if is_kernel_class(kind):
        return True
    if inspect.isclass(maker):
        method = getattr(maker, "forward", None) or vars(maker).get("__call__")
        return _takes_two_points(partial(method, None)) if callable(method) else False
    method = getattr(value, "forward", value)
    return callable(method) and not _NO_KERNEL.search(name) and _takes_two_points(method)


def _takes_two_points(function: Any) -> bool:
    try:
        names = [*inspect.signature(function).parameters][:2]
    except (TypeError, ValueError):  # compiled code may have no signature
        return False
    return len(names) == 2 and all(map(_POINT.fullmatch, names))


def _built(value: Any, dimension: int) -> tuple[Any, str]:
    kind = value.func if isinstance(value, partial) else value
    if not inspect.isclass(kind):
        return value, ""
    if inspect.isabstract(kind):
        raise InputError("it is an abstract class")
    arguments = _arguments(value, dimension)
    return value(**arguments), ", ".join(f"{name}={each}" for name, each in arguments.items())


def _arguments(maker: Any, dimension: int) -> dict[str, int]:
    # A metaclass may hide the signature of the class, but not that of its __init__.
    plain = partial(maker.__init__, None) if inspect.isclass(maker) else maker
    parameters: Mapping[str, inspect.Parameter] = inspect.signature(plain).parameters
    named = (each for each in parameters.values() if each.kind.name.endswith(("_KEYWORD", "_ONLY")))
    needed = [
        each.name for each in named if each.default is each.empty and "VAR" not in each.kind.name
    ]
    if missing := [name for name in needed if name not in _DIMENSIONS]:
        raise InputError(f"it has no default for {', '.join(missing)}")
    return dict.fromkeys(
        [*needed, *(name for name in _DIMENSIONS[:2] if name in parameters)], dimension
    )


def audit(
    candidate: Candidate, dimensions: Iterable[int], domain: str, request: Request
) -> list[Result]:
    """A result for each domain on which it can be called; or one that says why there is none."""
    results: dict[str, Result] = {}
    reason = ""
    for dimension in dimensions:
        try:
            with warnings.catch_warnings(action="ignore"):
                kernel, arguments = candidate.build(dimension)
                where = _domain(kernel, candidate.domain or domain, dimension)
                if where not in results:
                    verdict = check_code(kernel, replace(request, domain=where))
                    results[where] = Result(candidate.name, where, verdict, "", arguments)
        except (Exception, SystemExit) as error:  # the user's constructor may raise anything
            cause = error.message if isinstance(error, InputError) else repr(error)
            reason = reason or " ".join(cause.split())
    return [*results.values()] or [Result(candidate.name, reason=reason)]


def _domain(kernel: Any, pattern: str, dimension: int) -> str:
    """A kernel that states its dimension is checked in that one."""
    adapted = adapt(kernel, {})
    if adapted.domain and pattern == DEFAULT_DOMAIN:
        return adapted.domain
    size = next(iter(adapted.dimensions), dimension)
    return re.sub(r"\^d\b", f"^{size}" if size > 1 else "", pattern)
