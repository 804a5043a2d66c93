"""Kernel objects, and those made from them. Each enforces the condition that makes it valid."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.base import KernelBase, PointType, pair_by_pair
from kernproof.kernels.batches import Batch, Floats, as_batch, dense, finite
from kernproof.kernels.parameters import (
    abridged,
    require_callable,
    require_nonnegative,
    require_whole,
)
from kernproof.kernels.rkhs import KernelFunction
from kernproof.kernels.statement import ClaimWriter, described, number
from kernproof.kernels.wide_array import WideArray


class Kernel(KernelBase):
    """A kernel k(x, z). A subclass gives `pair`, or for speed `_matrix` and perhaps `_diagonal`."""

    __array_ufunc__ = None  # so that `np.float64(2) * k` comes to `__rmul__`

    def function(self, points: Any, weights: Any) -> KernelFunction:
        """The function sum_i weights[i] k(., points[i]) of this kernel's Hilbert space."""
        return KernelFunction.of(self, points, weights)

    # The closure operations: Shawe-Taylor and Cristianini, Propositions 3.22 and 3.24.

    def __add__(self, other: Callable[..., Any] | float) -> Kernel:
        if isinstance(other, numbers.Real):
            return self if other == 0 else self + Constant(other)
        return Sum(self, _as_kernel(other)) if callable(other) else NotImplemented

    def __mul__(self, other: Callable[..., Any] | float) -> Kernel:
        if isinstance(other, numbers.Real):
            return Scaled(self, other)
        return Product(self, _as_kernel(other)) if callable(other) else NotImplemented

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Kernel:
        if isinstance(divisor, Kernel):
            raise InputError("a quotient of kernels need not be a kernel: 1/k seldom is")
        require_nonnegative("the divisor", divisor, "a negative multiple is not a kernel")
        if divisor == 0:
            raise InputError("a kernel cannot be divided by 0")
        return self * (1 / divisor)

    def __pow__(self, exponent: int) -> Kernel:
        return Power(self, exponent)

    def __neg__(self) -> Kernel:
        return -1 * self

    def __sub__(self, other: object) -> NoReturn:
        raise InputError(
            "a difference of kernels need not be a kernel: k - 2*k has a negative diagonal",
            suggestion="write it as a Formula, and kernproof.check will decide it",
        )

    __rsub__ = __sub__

    def exp(self) -> Kernel:
        """exp(k(x, z))."""
        return Exponential(self)

    def weighted(self, f: Callable[[Any], float]) -> Kernel:
        """f(x) k(x, z) f(z), for a real function of one point."""
        return self * Outer(f)

    def compose(self, phi: Callable[[Any], Any]) -> Kernel:
        """k(phi(x), phi(z)), for a map from one point to a point that this kernel takes."""
        return Composed(self, phi)

    def normalized(self) -> Kernel:
        """k(x, z) / sqrt(k(x, x) k(z, z)), and 0 where a point has the norm 0."""
        return Normalized(self)


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Kernel):
    """The same value, >= 0, for any two points."""

    value: float = 1.0

    def __post_init__(self) -> None:
        require_nonnegative("a constant kernel", self.value, "k(x, x) is a squared norm")

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return np.full((X.shape[0], (X if Z is None else Z).shape[0]), float(self.value))

    def _diagonal(self, X: Batch) -> Any:
        return np.full(X.shape[0], float(self.value))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return number(self.value)


@dataclass(frozen=True, eq=False, repr=False)
class Outer(Kernel):
    """f(x) f(z), for any real function f of one point."""

    f: Callable[[Any], float]

    def __post_init__(self) -> None:
        require_callable("f", self.f)

    def _values(self, X: Batch) -> Floats:
        values = finite([self.f(point) for point in dense(X)], "the values of f")
        if values.size != X.shape[0]:
            raise InputError(
                "f must give one number for a point",
                suggestion="for a map to vectors, write Linear().compose(f)",
            )
        return values.ravel()

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        left = self._values(X)
        return np.outer(left, left if Z is None else self._values(Z))

    def _diagonal(self, X: Batch) -> Any:
        return self._values(X) ** 2

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        f = writer.assume("function", described(self.f), user_code=True)
        return f"{f}({x})*{f}({z})"


@dataclass(frozen=True, eq=False, repr=False)
class Custom(Kernel):
    """Your own function of two points, or of two batches. It is not assumed to be valid."""

    code: Callable[[Any, Any], Any]

    def __post_init__(self) -> None:
        require_callable("a kernel", self.code)
        if isinstance(self.code, type):
            name = self.code.__name__
            raise InputError(f"{name} is a class, not a kernel", suggestion=f"write {name}()")

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        if self._takes_batches(X):
            return finite(dense(self.code(X, X if Z is None else Z)), "the kernel's values")
        return pair_by_pair(self.code, X, Z)

    def _diagonal(self, X: Batch) -> Any:
        if self._takes_batches(X):
            return super()._diagonal(X)
        return np.ravel([pair_by_pair(self.code, X[[i]], None) for i in range(X.shape[0])])

    def _takes_batches(self, X: Batch) -> bool:
        # No size is the dimension, or `x @ z` would give the right shape by chance.
        rows, columns = (4, 5) if X.shape[1:] in ((2,), (3,)) else (2, 3)
        try:
            return bool(np.shape(self.code(X[[0] * rows], X[[0] * columns])) == (rows, columns))
        except Exception:  # it expected two points, and may complain in any way
            return False


@dataclass(frozen=True, eq=False, repr=False)
class _Pair(Kernel):
    k1: Kernel
    k2: Kernel

    def __post_init__(self) -> None:
        _require_kernel(self.k1)
        _require_kernel(self.k2)
        if {self.k1.takes, self.k2.takes} == {"strings", "vectors"}:
            raise InputError(
                "a kernel on strings cannot be combined with a kernel on vectors",
                suggestion="give each its part of a point with .compose(...)",
            )

    @property
    def takes(self) -> PointType:
        return self.k1.takes or self.k2.takes


class Sum(_Pair):
    """k1(x, z) + k2(x, z)."""

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return self.k1.gram(X, Z) + self.k2.gram(X, Z)

    def _diagonal(self, X: Batch) -> Any:
        return self.k1.diagonal(X) + self.k2.diagonal(X)

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"{writer.part(self.k1, x, z)} + {writer.part(self.k2, x, z)}"

    def __repr__(self) -> str:
        return f"{self.k1!r} + {_bracketed(self.k2, Sum)}"


class Product(_Pair):
    """k1(x, z) k2(x, z)."""

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return self.k1.gram(X, Z) * self.k2.gram(X, Z)

    def _diagonal(self, X: Batch) -> Any:
        return self.k1.diagonal(X) * self.k2.diagonal(X)

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"({writer.part(self.k1, x, z)})*({writer.part(self.k2, x, z)})"

    def __repr__(self) -> str:
        return f"{_bracketed(self.k1, Sum)} * {_bracketed(self.k2, Sum, Product, Scaled)}"


@dataclass(frozen=True, eq=False, repr=False)
class _Derived(Kernel):
    kernel: Kernel

    def __post_init__(self) -> None:
        _require_kernel(self.kernel)

    @property
    def takes(self) -> PointType:
        return self.kernel.takes

    def _operand(self) -> str:
        return _bracketed(self.kernel, Sum, Product, Scaled, Power)


class _Entrywise(_Derived):
    def _apply(self, values: Any) -> Any:
        raise NotImplementedError

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return self._apply(self.kernel.gram(X, Z))

    def _diagonal(self, X: Batch) -> Any:
        return self._apply(self.kernel.diagonal(X))


@dataclass(frozen=True, eq=False, repr=False)
class Scaled(_Entrywise):
    """factor * k(x, z), with factor >= 0."""

    factor: float

    def __post_init__(self) -> None:
        super().__post_init__()
        reason = "a negative multiple makes k(x, x) negative, and that is a squared norm"
        require_nonnegative("the factor of a kernel", self.factor, reason)

    def _apply(self, values: Any) -> Any:
        return values * (self.factor if values.dtype == object else float(self.factor))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"{number(self.factor)}*({writer.part(self.kernel, x, z)})"

    def __repr__(self) -> str:
        return f"{self.factor} * {_bracketed(self.kernel, Sum, Product, Scaled)}"


@dataclass(frozen=True, eq=False, repr=False)
class Power(_Entrywise):
    """k(x, z)^exponent, for a whole exponent."""

    exponent: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("the exponent", self.exponent, 0, "other powers need not be kernels")

    def _apply(self, values: Any) -> Any:
        return values**self.exponent

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"({writer.part(self.kernel, x, z)})^{self.exponent}"

    def __repr__(self) -> str:
        return f"{self._operand()} ** {self.exponent}"


class Exponential(_Entrywise):
    """exp(k(x, z))."""

    def _apply(self, values: Any) -> Any:
        return np.exp(np.asarray(values, float))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"exp({writer.part(self.kernel, x, z)})"

    def __repr__(self) -> str:
        return f"{self._operand()}.exp()"


@dataclass(frozen=True, eq=False, repr=False)
class Composed(_Derived):
    """k(phi(x), phi(z))."""

    phi: Callable[[Any], Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        require_callable("phi", self.phi)

    @property
    def takes(self) -> PointType:
        return None

    def _images(self, X: Batch) -> Batch:
        return as_batch([self.phi(point) for point in dense(X)])

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return self.kernel.gram(self._images(X), None if Z is None else self._images(Z))

    def _diagonal(self, X: Batch) -> Any:
        return self.kernel.diagonal(self._images(X))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        phi = writer.assume("map", described(self.phi), user_code=True)
        return writer.part(self.kernel, f"{phi}({x})", f"{phi}({z})")

    def __repr__(self) -> str:
        return f"{self._operand()}.compose({abridged(self.phi)})"


class Normalized(_Derived):
    """k(x, z) / sqrt(k(x, x) k(z, z)), and 0 where a point has the norm 0."""

    def _squared_norms(self, diagonal: Any) -> Floats:
        squares = finite(diagonal, "the values k(x, x) of a kernel that is normalised").copy()
        if (squares < 0).any():
            index = int(squares.argmin())
            raise InputError(
                f"cannot normalise: k(x, x) = {squares[index]:.6g} < 0 at point {index}, "
                "so this is not a kernel"
            )
        return squares

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        values = self.kernel.gram(X, Z)
        if Z is None:
            rows = columns = self._squared_norms(values.diagonal())
        else:
            rows, columns = (self._squared_norms(self.kernel.diagonal(side)) for side in (X, Z))
        return WideArray(np.array(values, float)).cosines(WideArray(rows), WideArray(columns))

    def _diagonal(self, X: Batch) -> Any:
        return np.sign(self._squared_norms(self.kernel.diagonal(X)))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        inner = writer.part(self.kernel, x, z)
        f = writer.assume("function", "the normaliser: 1/sqrt(k(x, x)), or 0 where k(x, x) = 0")
        return f"{f}({x})*({inner})*{f}({z})"

    def __repr__(self) -> str:
        return f"{self._operand()}.normalized()"


def _bracketed(kernel: Kernel, *looser: type) -> str:
    return f"({kernel!r})" if isinstance(kernel, looser) else repr(kernel)


def _as_kernel(value: Callable[..., Any]) -> Kernel:
    return value if isinstance(value, Kernel) else Custom(value)


def _require_kernel(value: object) -> None:
    if not isinstance(value, Kernel):
        raise InputError(f"expected a kernel object, not {value!r:.40}")
