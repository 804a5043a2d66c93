"""The standard kernels on vectors."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.algebra import Kernel
from kernproof.kernels.base import PointType
from kernproof.kernels.batches import Batch, Floats, dense, finite
from kernproof.kernels.parameters import require_nonnegative, require_whole
from kernproof.kernels.products import inner_products, squared_distances, squared_norms, symmetrised
from kernproof.kernels.statement import ClaimWriter, number

LARGEST_WRITTEN_MATRIX = 6  # a larger one makes a formula that nobody can read


class VectorKernel(Kernel):
    @property
    def takes(self) -> PointType:
        return "vectors"


@dataclass(frozen=True, eq=False, repr=False)
class Linear(VectorKernel):
    """dot(x, z)."""

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return inner_products(X, Z)

    def _diagonal(self, X: Batch) -> Any:
        return squared_norms(X)

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return f"dot({x}, {z})"


@dataclass(frozen=True, eq=False, repr=False)
class Polynomial(VectorKernel):
    """(gamma * dot(x, z) + coef0)^degree, with scikit-learn's names."""

    degree: int = 2
    coef0: float = 1.0
    gamma: float = 1.0

    def __post_init__(self) -> None:
        require_whole("degree", self.degree, 0, "other powers are not kernels")
        require_nonnegative("coef0", self.coef0, "a negative one gives a negative coefficient")
        require_nonnegative("gamma", self.gamma, "a negative one gives a negative coefficient")

    def _of(self, dots: Floats) -> Floats:
        return (float(self.gamma) * dots + float(self.coef0)) ** self.degree

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        return self._of(inner_products(X, Z))

    def _diagonal(self, X: Batch) -> Any:
        return self._of(squared_norms(X))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        factor = "" if self.gamma == 1 else f"{number(self.gamma)}*"
        offset = f" + {number(self.coef0)}" if self.coef0 else ""
        return f"({factor}dot({x}, {z}){offset})^{self.degree}"


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(VectorKernel):
    """exp(-gamma * norm(x - z)^2). A width sigma is gamma = 1 / (2 sigma^2)."""

    gamma: float = 1.0

    def __post_init__(self) -> None:
        require_nonnegative("gamma", self.gamma, "k(x, z) would exceed k(x, x)")

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        exponent = squared_distances(X, Z)
        exponent *= -float(self.gamma)
        return np.exp(exponent, out=exponent)

    def _diagonal(self, X: Batch) -> Any:
        return np.ones(X.shape[0])

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        factor = "" if self.gamma == 1 else f"{number(self.gamma)}*"
        return f"exp(-{factor}norm({x} - {z})^2)"


@dataclass(frozen=True, eq=False, repr=False)
class Bilinear(VectorKernel):
    """x' B z, for a symmetric and positive semidefinite matrix B."""

    B: Any

    def __post_init__(self) -> None:
        from kernproof.numeric.gram import analyse

        analysis = analyse(self.B)
        if not analysis.is_psd:
            raise InputError(
                "x'Bz is a kernel only if B is symmetric and positive semidefinite, and this B "
                f"is {analysis.status}: {analysis.witness}"
            )
        vars(self)["_form"] = symmetrised(finite(dense(self.B), "B"))

    def _times_form(self, X: Batch) -> Any:
        form = vars(self)["_form"]
        if X.shape[1] != len(form):
            raise InputError(f"B has {len(form)} rows, but the points have dimension {X.shape[1]}")
        return X @ form

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        values = inner_products(self._times_form(X), X if Z is None else Z)
        if Z is None:
            np.fill_diagonal(values, self._diagonal(X))
        return symmetrised(values) if Z is None else values

    def _diagonal(self, X: Batch) -> Any:
        # Rounding can take a point in the null space of B just below 0.
        return np.maximum(np.einsum("ij,ij->i", self._times_form(X), dense(X)), 0)

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        form = vars(self)["_form"]
        if x == "x":
            writer.dimension_domain = f"R^{len(form)}"
            if len(form) <= LARGEST_WRITTEN_MATRIX and _exactly_psd(form):
                rows = ", ".join(f"[{', '.join(map(number, row))}]" for row in form)
                return f"{x} @ [{rows}] @ {z}"
        meaning = f"the {len(form)} x {len(form)} matrix, which passed the Gram test"
        return f"{x} @ {writer.assume('psd', meaning)} @ {z}"


def _exactly_psd(form: Floats) -> bool:
    """Rounding often leaves a singular matrix just indefinite, which must not refute it."""
    from kernproof.numeric.gram import analyse

    return analyse([[Fraction(repr(entry)) for entry in row] for row in form.tolist()]).is_psd
