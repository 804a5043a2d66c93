"""What every kernel object can do: evaluate itself, combine with others, and state itself."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import (
    Batch,
    Floats,
    as_batch,
    is_point,
    require_strings,
    require_vectors,
)
from kernproof.kernels.parameters import Parameterised, require_nonnegative
from kernproof.kernels.statement import Opaque, Statement, Writer

if TYPE_CHECKING:
    from kernproof.kernels.rkhs import KernelFunction

PointType = Literal["strings", "vectors"] | None

DIAGONAL_BLOCK = 32  # points whose whole matrix is formed where only its diagonal is wanted


class Kernel(Parameterised):
    """A kernel k(x, z). A subclass gives `_matrix`, and `_diagonal` if that can be had cheaply."""

    __array_ufunc__ = None  # so that `np.float64(2) * k` comes to `__rmul__`

    def __init_subclass__(cls) -> None:
        # A class that changes the values must not inherit its parent's short cut to them.
        if vars(cls).keys() & {"gram", "_matrix"} and "_diagonal" not in vars(cls):
            cls._diagonal = Kernel._diagonal  # type: ignore[method-assign]

    @property
    def takes(self) -> PointType:
        """What a point must be, where that is known."""
        return None

    def __call__(self, x: Any, z: Any = None) -> Any:
        """A number for two points, a matrix for two batches, and a vector for one of each."""
        if z is None:
            return self.gram(x)
        one_x, one_z = is_point(x), is_point(z)
        values = self.gram([x] if one_x else x, [z] if one_z else z)
        if one_x and one_z:
            return values.item()
        return values.ravel() if one_x or one_z else values

    def gram(self, X: Any, Z: Any = None, *, chunks: Any = None) -> Any:
        """The matrix of k(X[i], Z[j]), or of X with itself. With `chunks`, a lazy Dask array."""
        rows = self._checked(X)
        columns = None if Z is None or Z is X else self._checked(Z)
        other = rows if columns is None else columns
        shape = rows.shape[0], other.shape[0]
        if all(shape) and self.takes == "vectors" and rows.shape[1] != other.shape[1]:
            raise InputError(
                f"points of dimension {rows.shape[1]} cannot be compared with points of "
                f"dimension {other.shape[1]}"
            )
        if chunks is not None:
            from kernproof.kernels.tiles import lazy_gram

            return lazy_gram(self, rows, columns, chunks)
        return self._matrix(rows, columns) if all(shape) else np.zeros(shape)

    def diagonal(self, X: Any) -> Floats:
        """k(x, x) for each point, in time linear in their number."""
        points = self._checked(X)
        return self._diagonal(points) if points.shape[0] else np.zeros(0)

    def function(self, points: Any, weights: Any) -> KernelFunction:
        """The function sum_i weights[i] k(., points[i]) of this kernel's Hilbert space."""
        from kernproof.kernels.rkhs import KernelFunction

        return KernelFunction.of(self, points, weights)

    def statement(self, domain: str | None = None) -> Statement | None:
        """This kernel as a claim, or None if it holds code whose formula is not known."""
        writer = Writer(domain)
        try:
            return writer.statement(self)
        except Opaque:
            return None

    def _checked(self, points: Any) -> Batch:
        batch = as_batch(points)
        if batch.shape[0] and self.takes:
            require = require_strings if self.takes == "strings" else require_vectors
            require(type(self).__name__, batch)
        return batch

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        """A new array, for checked batches that are not empty. No `Z` means `X` with itself."""
        raise NotImplementedError

    def _diagonal(self, X: Batch) -> Any:
        starts = range(0, X.shape[0], DIAGONAL_BLOCK)
        return np.concatenate([self.gram(X[i : i + DIAGONAL_BLOCK]).diagonal() for i in starts])

    def _state(self, writer: Writer, x: str, z: str) -> str:
        """The formula at the points named `x` and `z`. It is never inherited: see `Writer.part`."""
        raise Opaque

    # The closure operations: Shawe-Taylor and Cristianini, Propositions 3.22 and 3.24.

    def __add__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, numbers.Real):
            return self if other == 0 else self + algebra.Constant(other)
        return algebra.Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, numbers.Real):
            return algebra.Scaled(self, other)
        return algebra.Product(self, other) if isinstance(other, Kernel) else NotImplemented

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
        return algebra.Power(self, exponent)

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
        return algebra.Exponential(self)

    def weighted(self, f: Callable[[Any], float]) -> Kernel:
        """f(x) k(x, z) f(z), for a real function of one point."""
        return self * algebra.Outer(f)

    def compose(self, phi: Callable[[Any], Any]) -> Kernel:
        """k(phi(x), phi(z)), for a map from one point to a point that this kernel takes."""
        return algebra.Composed(self, phi)

    def normalized(self) -> Kernel:
        """k(x, z) / sqrt(k(x, x) k(z, z)), and 0 where a point has the norm 0."""
        return algebra.Normalized(self)


# Last, since its classes are kernels themselves.
from kernproof.kernels import algebra  # noqa: E402
