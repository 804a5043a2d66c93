"""A classifier made of two-class "machines", each f(x) = sum_i a_i k(x_i, x) + b."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kernproof.code.libraries.adapted import is_instance
from kernproof.code.libraries.registry import is_kernel_class
from kernproof.errors import InputError
from kernproof.kernels import Custom, Formula, Kernel, KernelFunction, Linear
from kernproof.kernels.batches import Batch, Floats, dense, finite
from kernproof.kernels.rkhs import expand
from kernproof.learners.classifier import Classifier

PRECOMPUTED = "precomputed"
_SCIKIT_LEARN_NAMES = {
    "linear": "Linear()",
    "poly": "Polynomial(degree)",
    "rbf": "Gaussian(gamma)",
    "sigmoid": 'Formula("tanh(dot(x, z))")',
}


_Function = Custom  # stored learners know it by this name


@dataclass(frozen=True, eq=False, repr=False)
class _LibraryKernel(Kernel):
    """A kernel of GPyTorch, GPflow or the like, called as `check_gram` calls it."""

    code: Any

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        from kernproof.code.evaluator import batch_evaluator

        evaluator = batch_evaluator(self.code, dense(X))
        if evaluator.outputs:
            raise InputError(f"{evaluator.name} has several outputs, and a classifier takes one")
        values = evaluator.block(evaluator.points, dense(X if Z is None else Z))
        return finite(values, "the kernel's values")


class KernelExpansion(Classifier):
    """After `fit`, machine m is `dual_coef_[m] @ k(support_vectors_, x) + intercept_[m]`."""

    kernel: Any

    def function(self, machine: int | None = None) -> KernelFunction:
        """A machine without its intercept, as a function in the kernel's Hilbert space."""
        index = self._machine(machine)
        if self.kernel_ is None:
            raise InputError("a precomputed matrix does not say which functions it came from")
        used = np.flatnonzero(self.dual_coef_[index])
        return self.kernel_.function(self.support_vectors_[used], self.dual_coef_[index, used])

    def polynomial(self, machine: int | None = None) -> Any:
        """A machine as a SymPy polynomial in x0, x1, ..., whose zeros are the decision boundary."""
        from kernproof.learners.polynomial import expanded

        return expanded(self.function(machine), self.intercept_[self._machine(machine)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == PRECOMPUTED
        tags.input_tags.string = getattr(self.kernel, "takes", None) == "strings"
        return tags

    def _machine(self, machine: int | None) -> int:
        check_is_fitted(self)
        count = len(self.intercept_)
        if machine is None and count == 1:
            return 0
        if machine is None or machine not in range(count):
            raise InputError(f"choose one of the {count} machines, from 0 to {count - 1}")
        return machine

    def _read_points(self, X: Any, reset: bool) -> Batch:
        if reset:
            self.kernel_ = _resolved(self.kernel)
        if self.kernel_ is not None and self.kernel_.takes != "vectors":
            points = self.kernel_._checked(X)
            if points.dtype == object:
                return points
        return super()._read_points(X, reset)

    def _gram(self, points: Batch) -> Floats:
        if self.kernel_ is not None:
            return finite(self.kernel_.gram(points), "the kernel's values")
        if points.shape[0] != points.shape[1]:
            raise InputError(f"a precomputed matrix must be square, not of shape {points.shape}")
        self._drawn = None
        return np.asarray(dense(points))

    def _keep_support(self, points: Batch, weights: Floats) -> Floats:
        """Keeps the points that some machine uses, and returns their columns of `weights`."""
        self.support_ = np.flatnonzero(weights.any(axis=0))
        self.support_vectors_: Batch = None if self.kernel_ is None else points[self.support_]
        return weights[:, self.support_]

    def _sums(self, X: Batch, weights: Floats) -> Floats:
        """For each point and each row of `weights`, the sum of kernels."""
        if self.kernel_ is None:
            return np.asarray(X[:, self.support_] @ weights.T)
        sums = expand(self.kernel_, X, self.support_vectors_, weights.T)
        return finite(sums, "the kernel's values")


def _is_of_a_library(kernel: Any) -> bool:
    """Unlike scikit-learn's kernels, these do not take and give arrays of NumPy's."""
    is_foreign = is_kernel_class(type(kernel)) or is_instance(kernel, "torch.nn", "Module")
    return is_foreign and not is_instance(kernel, "sklearn.gaussian_process.kernels", "Kernel")


def _resolved(kernel: Any) -> Kernel | None:
    """A copy of the kernel, so that a fitted model outlives changes to it. None is precomputed."""
    if kernel is None:
        return Linear()
    if isinstance(kernel, Kernel):
        return kernel._snapshot()
    if isinstance(kernel, str):
        if kernel in _SCIKIT_LEARN_NAMES:
            raise InputError(
                f"for {kernel!r}, pass kernproof.kernels.{_SCIKIT_LEARN_NAMES[kernel]}"
            )
        return None if kernel == PRECOMPUTED else Formula(kernel)
    if _is_of_a_library(kernel):
        return _LibraryKernel(kernel)
    if callable(kernel) and not isinstance(kernel, type):
        return Custom(kernel)
    raise InputError(
        f'a kernel is a kernel object, a formula, a function or "precomputed", not {kernel!r:.60}'
    )
