"""Finds the adapter for an object of a library. An adapter is imported when it is first needed."""

from __future__ import annotations

import sys
from importlib import import_module
from types import MethodType
from typing import Any, NamedTuple

from kernproof.code.libraries.adapted import Adapted, is_instance
from kernproof.errors import InputError


class Library(NamedTuple):
    module: str  # that has the base class of its kernels
    base: str
    adapter: str
    methods: tuple[str, ...] = ()  # that stand for the kernel itself


LIBRARIES = (
    Library("sklearn.gaussian_process.kernels", "Kernel", "from_sklearn"),
    Library("gpytorch.kernels", "Kernel", "from_gpytorch"),
    Library("gpytorch.models", "GP", "from_gpytorch"),
    Library("kernproof.code.libraries.from_gpytorch", "Member", "from_gpytorch"),
    Library("gpjax.kernels", "AbstractKernel", "from_gpjax", ("cross_covariance",)),
    Library("gpflow.kernels", "Kernel", "from_gpflow"),
    Library("pymc.gp.cov", "BaseCovariance", "from_pymc", ("full",)),
    Library("gstools", "CovModel", "from_gstools"),
    Library("GPy.kern", "Kern", "from_gpy", ("K",)),
    Library("george.kernels", "Kernel", "from_george", ("get_value",)),
)
_PACKAGES = ("gpjax.gps", "gpjax.variational", "gpflow.models", "gstools", "pymc", "GPy.models")
_HOLDERS = ("kernel_", "kernel", "kern", "cov_func", "covar_module", "model", "prior")


def library_of(kernel: object) -> Library | None:
    return next((each for each in LIBRARIES if is_instance(kernel, each.module, each.base)), None)


def is_kernel_class(kind: type) -> bool:
    bases = [(each.module, each.base) for each in LIBRARIES if each.base != "GP"]
    bases += [("tinygp.kernels", "Kernel"), ("kernproof.kernels", "Kernel")]
    loaded = (getattr(sys.modules[module], base) for module, base in bases if module in sys.modules)
    return issubclass(kind, tuple(loaded))


def adapt_library(kernel: Any) -> Adapted | None:
    """None unless it is a kernel of a library that says what its parameters range over."""
    if isinstance(kernel, MethodType) and (owner := library_of(kernel.__self__)):
        kernel = kernel.__self__ if kernel.__name__ in owner.methods else kernel
    if not (library := library_of(kernel)):
        return None
    try:
        adapted: Adapted = import_module(f"{__package__}.{library.adapter}").adapt(kernel)
        adapted.paths({})
    except InputError:
        raise
    except Exception as error:  # a subclass may break its library's rules in any way
        cause = f"{type(error).__name__}: {error}"
        message = f"the parameters of {type(kernel).__name__} cannot be read: {cause}"
        raise InputError(message) from error
    return adapted


def refuse_holder(model: Any) -> None:
    """A model is no kernel, even where it can be called."""
    if (path := _path_to_kernel(model, 2)) and not is_instance(model, "torch.nn", "Module"):
        name = type(model).__name__
        if not callable(model) or type(model).__module__.startswith(_PACKAGES):
            raise InputError(f"a {name} is no kernel", suggestion=f"pass its {path}")


def _path_to_kernel(model: Any, depth: int) -> str:
    for name in _HOLDERS if depth else ():
        part = getattr(model, name, None)
        if library_of(part) or is_instance(part, "tinygp.kernels", "Kernel"):
            return f".{name}"
        if part is not None and (rest := _path_to_kernel(part, depth - 1)):
            return f".{name}{rest}"
    return ""
