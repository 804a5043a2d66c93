"""Functions in the reproducing kernel Hilbert space of a kernel."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.base import KernelBase
from kernproof.kernels.batches import Batch, Floats, finite, is_point, joined
from kernproof.numeric.blocks import strips

CELLS_AT_ONCE = 1 << 22  # so that a function can be evaluated on any number of points
# A squared norm may fall below 0 by this share of |a|'|K||a|, from rounding in the kernel itself.
ROUNDING = 1e-12


def expand(kernel: KernelBase, X: Batch, points: Batch, weights: Floats) -> Floats:
    """`kernel.gram(X, points) @ weights`, without ever holding the whole matrix."""
    sums = np.empty((X.shape[0], *weights.shape[1:]))
    for rows in strips(len(sums), len(weights), CELLS_AT_ONCE):
        sums[rows] = kernel.gram(X[rows], points) @ weights
    return sums


@dataclass(frozen=True, eq=False)
class KernelFunction:
    """f = sum_i weights[i] k(., points[i]). `Kernel.function` makes one."""

    kernel: KernelBase
    points: Batch
    weights: Floats

    __array_ufunc__ = None  # so that `np.float64(2) * f` comes to `__rmul__`

    @classmethod
    def of(cls, kernel: KernelBase, points: Any, weights: Any) -> KernelFunction:
        points, weights = kernel._checked(points), finite(weights, "the weights")
        if weights.shape != points.shape[:1]:
            raise InputError(
                f"{points.shape[0]} points need a list of as many weights, "
                f"not one of shape {weights.shape}"
            )
        return cls(kernel._snapshot(), points.copy(), weights.copy())

    def __call__(self, x: Any) -> Any:
        """A number for a point, and an array for a batch. On the line, a flat list is a batch."""
        on_line = len(self.weights) > 0 and self.points.shape[1:] == (1,)
        flat = on_line and np.ndim(x) == 1 and len(x) > 1
        if is_point(x) and not flat:
            return self([[x]] if isinstance(x, numbers.Real) else [x]).item()
        return expand(self.kernel, self.kernel._checked(x), self.points, self.weights)

    def inner(self, other: KernelFunction) -> float:
        """<f, g> = a' K b."""
        self._require_same_space(other)
        return float(other.weights @ self(other.points)) if len(other.weights) else 0.0

    def norm(self) -> float:
        """sqrt(<f, f>). A square that is truly negative shows that the kernel is not valid."""
        square = self.inner(self)
        if square < 0:
            sizes = np.abs(self.weights)
            if square < -ROUNDING * (sizes @ np.abs(self.kernel.gram(self.points)) @ sizes):
                raise InputError(
                    f"this function has the squared norm {square:.6g} < 0, so the kernel is not "
                    "valid: the function's points and weights are the witness"
                )
        return math.sqrt(max(square, 0.0))

    def __add__(self, other: KernelFunction) -> KernelFunction:
        if isinstance(other, int) and other == 0:  # where `sum` starts
            return self
        self._require_same_space(other)
        weights = np.concatenate([self.weights, other.weights])
        return KernelFunction(self.kernel, joined(self.points, other.points), weights)

    def __mul__(self, factor: float) -> KernelFunction:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return KernelFunction(self.kernel, self.points, finite(factor, "the factor") * self.weights)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> KernelFunction:
        return self * (1 / divisor)

    def __neg__(self) -> KernelFunction:
        return self * -1

    def __sub__(self, other: KernelFunction) -> KernelFunction:
        return self + -other

    def _require_same_space(self, other: object) -> None:
        if not isinstance(other, KernelFunction):
            raise InputError(f"expected a function made by kernel.function, not {other!r:.40}")
        if other.kernel != self.kernel:
            raise InputError(
                f"these functions lie in different spaces: of {self.kernel} and of {other.kernel}"
            )
