"""What the kernels on strings and documents share."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.algebra import Kernel
from kernproof.kernels.base import PointType
from kernproof.kernels.batches import Batch
from kernproof.kernels.statement import ClaimWriter
from kernproof.kernels.wide_array import WideArray


class TextKernel(Kernel):
    """A kernel on strings that can normalise itself. A subclass gives the values before that."""

    normalize: bool

    @property
    def takes(self) -> PointType:
        return "strings"

    def _checked(self, points: Any) -> Batch:
        batch = super()._checked(points)
        if not getattr(self, "words", True) and not all(isinstance(each, str) for each in batch):
            raise InputError(
                f"{type(self).__name__} compares strings by their characters, not lists of tokens",
                suggestion="with words=True, each token is a symbol",
            )
        return batch

    def _unnormalised(self, X: Batch, Z: Batch | None) -> WideArray:
        raise NotImplementedError

    def _unnormalised_diagonal(self, X: Batch) -> WideArray:
        raise NotImplementedError

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        raw = self._unnormalised(X, Z)
        if not self.normalize:
            return raw.floats()
        if Z is not None:
            return raw.cosines(self._unnormalised_diagonal(X), self._unnormalised_diagonal(Z))
        exponents = np.broadcast_to(raw.exponent, raw.mantissa.shape).diagonal()
        diagonal = WideArray(np.maximum(raw.mantissa.diagonal(), 0), exponents)
        return raw.cosines(diagonal, diagonal)

    def _diagonal(self, X: Batch) -> Any:
        raw = self._unnormalised_diagonal(X)
        return np.sign(raw.mantissa) if self.normalize else raw.floats()

    def normalized(self) -> Kernel:
        # Its own normalisation works where the raw values are beyond the range of floats.
        return self._with(normalize=True) if "_state" in vars(type(self)) else super().normalized()

    def _as_assumed_kernel(self, writer: ClaimWriter, x: str, z: str, why: str) -> str:
        name = writer.assume("kernel", f"{self!r}, {why}")
        return f"{name}({x}, {z})"
