"""Copies everything that a function can reach, so that it can run on traced arrays.

No module is patched, so other threads are unaffected. Anything that could keep state or hide a
branch raises UntraceableError.
"""

from __future__ import annotations

import abc
import builtins
import dis
import enum
import functools
import inspect
import sys
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from itertools import pairwise
from types import (
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NoReturn

import numpy as np

from kernproof.code.tracing import stand_ins
from kernproof.code.tracing.array import MAX_CONSTANTS, Size, Traced
from kernproof.code.tracing.functions import type_test
from kernproof.code.tracing.scalar_ops import ExactFloat
from kernproof.code.tracing.session import UntraceableError, UsesTorchError, current

_IMMUTABLE = (
    *(type(None), type(...), int, str, bytes, slice, range, Fraction, enum.Enum),
    *(np.dtype, np.integer, np.bool_, ExactFloat, Size, Traced),
)
_COMPILED = ("numpy", "scipy", "torch", "jax", "jaxlib", "numba", "tensorflow", "pytensor")
_BUILDING_LISTS = ("BUILD_LIST", "list", "tuple", "tolist")  # instructions, and names
_SLICING = ("BUILD_SLICE", "BINARY_SLICE", "STORE_SLICE", "slice")
_INTROSPECTION = frozenset(["__class__", "__dict__", "__globals__", "__closure__", "__array__"])
_CACHED = type(functools.cache(abs))  # the cache of a pure function changes nothing
_FIELD = type(inspect.getattr_static(inspect.Attribute, "name"))  # of a named tuple
_MISSING = object()


class Cloner:
    def __init__(self) -> None:
        self._stand_ins = stand_ins.by_identity()
        self._clones: dict[int, tuple[object, Any]] = {}
        self._containers: list[tuple[Any, list[object]]] = []
        self._initialisers = {"__init__"}
        self._builtins = {
            **stand_ins.BUILTINS,
            "isinstance": type_test(lambda value, kind: isinstance(real(value), real(kind))),
            "hasattr": type_test(lambda value, name: hasattr(real(value), name)),
            "callable": lambda value: callable(real(value)),
            "getattr": getattr,
            "super": self._super,
            "__import__": lambda *args: self.clone_of(__import__(*args)),
        }

    def clone_of(self, value: Any) -> Any:
        """What traced code sees in place of a value from outside."""
        if not isinstance(value, Size):
            value = current().positions.seen(value)
        if isinstance(value, (*_IMMUTABLE, _Proxy)):
            return value
        if id(value) not in self._clones:
            self._clones[id(value)] = (
                value,
                self._stand_ins.get(id(value)) or self._make_clone(value),
            )
        return self._clones[id(value)][1]

    def replace(self, value: object, clone: object) -> None:
        self._clones[id(value)] = value, clone

    def initialise(self, owner: object, method: str) -> None:
        """Runs a method that derives attributes, on a copy that then stands for the owner."""
        copy = object.__new__(type(owner))
        vars(copy).update(vars(owner))
        self._initialisers.add(method)
        self.member(_Proxy(copy, self, writable=True), method)()
        self.replace(owner, _Proxy(copy, self))

    def require_no_state(self) -> None:
        for container, contents in self._containers:
            if list(map(id, _contents(container))) != list(map(id, contents)):
                raise UntraceableError("it keeps state between calls")

    def _make_clone(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray or isinstance(value, float | np.floating):
            return stand_ins.fixed(value)
        if _is_of_torch(value):
            raise UsesTorchError("it mixes arrays and tensors")
        if kind.__module__.startswith("jax") and hasattr(kind, "__array__"):
            return stand_ins.fixed(np.asarray(value))
        if kind in (tuple, frozenset, list, set, dict) and len(value) <= MAX_CONSTANTS:
            return self._container(value)
        if kind is functools.partial:
            options = {name: self.clone_of(each) for name, each in value.keywords.items()}
            return functools.partial(
                self.clone_of(value.func), *self.clone_of(value.args), **options
            )
        if kind is MethodType:
            return functools.partial(self.clone_of(value.__func__), self.clone_of(value.__self__))
        if kind is _CACHED:
            return self.clone_of(value.__wrapped__)
        if value is float or value is int:
            return self._builtins[value.__name__]
        if isinstance(value, type) and (value.__module__ in ("builtins", "numpy")):
            return value if value not in (np.vectorize, np.memmap) else _Proxy(value, self)
        name = getattr(value, "__name__", None) if inspect.isbuiltin(value) else None
        if name in self._builtins and getattr(builtins, name, None) is value:
            return self._builtins[name]
        return stand_ins.on_constants(value) or _Proxy(value, self)

    def _container(self, value: Any) -> Any:
        if isinstance(value, dict):
            copy: Any = {key: self.clone_of(each) for key, each in value.items()}
        else:
            copy = type(value)(map(self.clone_of, value))
        self._containers.append((copy, _contents(copy)))
        return copy

    def call(self, target: Any, *args: Any, **options: Any) -> Any:
        kind = target if isinstance(target, FunctionType | type) else type(target)
        if str(kind.__module__).partition(".")[0] in _COMPILED:
            raise UntraceableError(f"it calls {_name(target)}")
        if isinstance(target, FunctionType):
            return self._clone_function(target)(*args, **options)
        if type(target) in (type, abc.ABCMeta) and target.__new__ is object.__new__:
            made = _Proxy(object.__new__(target), self, writable=True)
            if target.__init__ is not object.__init__:
                self.member(made, "__init__")(*args, **options)
            return made
        if isinstance(inspect.getattr_static(kind, "__call__", None), FunctionType):
            return self.member(self.clone_of(target), "__call__")(*args, **options)
        raise UntraceableError(f"it calls {_name(target)}")

    def member(self, owner: _Proxy, name: str, classes: tuple[type, ...] = ()) -> Any:
        """An attribute, found as Python finds it, with any code that this runs being followed."""
        own = real(owner)
        if isinstance(own, ModuleType | type):
            return self.clone_of(getattr(own, name))
        if classes:
            found = next(vars(kind)[name] for kind in classes if name in vars(kind))
        else:
            found = inspect.getattr_static(own, name, _MISSING)
        if found is _MISSING:
            if hasattr(type(own), "__getattr__"):
                raise UntraceableError(f"it computes its attribute {name} on demand")
            raise AttributeError(name)
        if not classes and getattr(own, "__dict__", {}).get(name, _MISSING) is found:
            return self.clone_of(found)
        if isinstance(found, FunctionType):
            return functools.partial(self.clone_of(found), owner)
        if isinstance(found, property):
            return self.clone_of(found.fget)(owner)
        if isinstance(found, staticmethod | classmethod | MemberDescriptorType | _FIELD):
            return self.clone_of(found.__get__(own, type(own)))
        if name == "__init__" and found is object.__init__:
            return lambda: None
        if hasattr(type(found), "__get__"):
            raise UntraceableError(f"it uses {type(own).__name__}.{name}")
        return self.clone_of(found)

    def _super(self, kind: Any = None, owner: Any = None) -> Any:
        if kind is None:
            frame = sys._getframe(1)
            kind, owner = frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]
        order = type(real(owner)).__mro__
        rest = order[order.index(real(kind)) + 1 :]
        return _SuperProxy(lambda name: self.member(owner, name, rest))

    def _clone_function(self, function: FunctionType) -> FunctionType:
        if id(function.__code__) not in self._clones:
            _require_traceable(function.__code__, self._initialisers)
            self._clones[id(function.__code__)] = (
                function.__code__,
                _with_exact_literals(function.__code__),
            )
        code = self._clones[id(function.__code__)][1]
        closure = [
            CellType(self.clone_of(cell.cell_contents)) for cell in function.__closure__ or ()
        ]
        scope = _ClonedGlobals(function.__globals__, self.clone_of)
        scope["__builtins__"] = self._builtins
        defaults = self.clone_of(function.__defaults__)
        clone = FunctionType(code, scope, function.__name__, defaults, tuple(closure))
        clone.__kwdefaults__ = self.clone_of(function.__kwdefaults__)
        return clone


class _ClonedGlobals(dict[str, Any]):
    """The globals of a cloned function, each cloned when it is first read."""

    def __init__(self, names: dict[str, Any], clone_of: Callable[[Any], Any]) -> None:
        super().__init__({key: names.get(key) for key in ("__name__", "__package__", "__spec__")})
        self._real, self._clone_of = names, clone_of

    def __missing__(self, name: str) -> Any:
        if name not in self._real and name not in self["__builtins__"]:
            raise UntraceableError(f"it uses {name}")
        return self._clone_of(self._real[name])  # on a KeyError, Python turns to the builtins


class _Proxy:
    """Stands for a module, function, class or object, and clones whatever is read from it."""

    __slots__ = ("_kernproof",)

    def __init__(self, target: object, cloner: Cloner, writable: bool = False) -> None:
        state = SimpleNamespace(real=target, cloner=cloner, writable=writable)
        object.__setattr__(self, "_kernproof", state)

    def __getattr__(self, name: str) -> Any:
        return self._kernproof.cloner.member(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not self._kernproof.writable or hasattr(type(real(self)), name):
            raise UntraceableError("it keeps state between calls")
        vars(real(self))[name] = value

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._kernproof.cloner.call(real(self), *args, **options)

    def __bool__(self) -> bool:
        if hasattr(type(real(self)), "__bool__") or hasattr(type(real(self)), "__len__"):
            self._refuse()
        return True

    def __eq__(self, other: object) -> bool:
        if inspect.getattr_static(type(real(self)), "__eq__") is not object.__eq__:
            self._refuse()
        return self is other

    def _refuse(self, *_: object) -> NoReturn:
        raise UntraceableError(f"it uses a {type(real(self)).__name__}")

    __hash__ = __iter__ = __next__ = __getitem__ = __setitem__ = __repr__ = _refuse
    __enter__ = __exit__ = __len__ = __contains__ = _refuse


class _SuperProxy:
    def __init__(self, member: Callable[[str], Any]) -> None:
        self._member = member

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, "_member")(name)


def real(value: Any) -> Any:
    """The original that a proxy stands for."""
    if type(value) is tuple:
        return tuple(map(real, value))
    if isinstance(value, stand_ins.Conversion):
        return value.kind
    return value._kernproof.real if isinstance(value, _Proxy) else value


def _is_of_torch(value: Any) -> bool:
    """Whether it is a tensor, a module, or a function or package of PyTorch."""
    homes = [kind.__module__ for kind in type(value).__mro__]
    if isinstance(value, ModuleType) or inspect.isroutine(value):
        homes.append(value.__name__ if isinstance(value, ModuleType) else value.__module__)
    return any(str(home).partition(".")[0] == "torch" for home in homes)


def _name(target: Any) -> str:
    return str(getattr(target, "__name__", None) or type(target).__name__)


def _contents(container: Any) -> list[object]:
    return [*container, *container.values()] if isinstance(container, dict) else [*container]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def inline_integers(code: CodeType) -> list[int]:
    """From Python 3.14 on, those below 256 are part of an instruction, and not of `co_consts`."""
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_SMALL_INT"]


def _require_traceable(code: CodeType, initialisers: Collection[str]) -> None:
    """Refuses code that inspects types, catches exceptions or stores state.

    One trace cannot show what such code does on another input or a later call.
    """
    for part in nested_code(code):
        if _INTROSPECTION.intersection(part.co_names):
            raise UntraceableError("it looks into the type of a value")
        for step, following in pairwise(dis.get_instructions(part)):
            if step.opname == "PUSH_EXC_INFO" and following.opname != "WITH_EXCEPT_START":
                raise UntraceableError(f"{code.co_name} catches exceptions")
            if step.opname == "MATCH_CLASS":
                raise UntraceableError("it looks into the type of a value")
    require_stateless(code, initialisers)


def require_stateless(code: CodeType, initialisers: Collection[str] = ("__init__",)) -> None:
    for step in (step for part in nested_code(code) for step in dis.get_instructions(part)):
        if (
            step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL")
            or (step.opname in ("STORE_ATTR", "DELETE_ATTR") and code.co_name not in initialisers)
            or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
        ):
            raise UntraceableError("it keeps state between calls")


def _with_exact_literals(constant: Any) -> Any:
    """The code, with literals that remember the arithmetic done on them."""
    if isinstance(constant, CodeType):
        inline = inline_integers(constant)  # they cannot be replaced by floats
        current().positions.used(*inline)
        current().positions.integers.update(inline)
        words = {*constant.co_names, *(step.opname for step in dis.get_instructions(constant))}
        current().positions.builds_lists |= not words.isdisjoint(_BUILDING_LISTS)
        current().positions.has_slices |= not words.isdisjoint(_SLICING)
        return constant.replace(co_consts=tuple(map(_with_exact_literals, constant.co_consts)))
    constant = current().positions.seen(constant)
    if type(constant) is tuple:
        return tuple(map(_with_exact_literals, constant))
    return ExactFloat(constant) if isinstance(constant, float) else constant
