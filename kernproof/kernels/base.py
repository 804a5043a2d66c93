"""How a kernel object is evaluated and written as a claim. `algebra` adds its operators."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import (
    Batch,
    Floats,
    as_batch,
    batch_of_one,
    dense,
    finite,
    is_point,
    is_token_list,
    require_strings,
    require_vectors,
)
from kernproof.kernels.parameters import Parameterised
from kernproof.kernels.statement import ClaimWriter, NoFormulaError, Statement
from kernproof.kernels.tiles import lazy_gram
from kernproof.numeric.blocks import DIAGONAL_BLOCK, blockwise_diagonal

PointType = Literal["strings", "vectors"] | None


class KernelBase(Parameterised):
    """The values of a kernel: on a pair of points, on batches, and on the diagonal."""

    def __init_subclass__(cls) -> None:
        # A class that changes the values must not inherit its parent's short cut to them.
        if "pair" in vars(cls) and "_matrix" not in vars(cls):
            cls._matrix = KernelBase._matrix  # type: ignore[method-assign]
        if vars(cls).keys() & {"gram", "_matrix"} and "_diagonal" not in vars(cls):
            cls._diagonal = KernelBase._diagonal  # type: ignore[method-assign]

    @property
    def takes(self) -> PointType:
        """What a point must be, where that is known."""
        return None

    def __call__(self, x: Any, z: Any = None) -> Any:
        """A number for two points, a matrix for two batches, and a vector for one of each."""
        if z is None:
            return self.gram(x)
        if self._are_token_lists(x, z):
            return self.gram(batch_of_one(x), batch_of_one(z)).item()
        one_x, one_z = is_point(x), is_point(z)
        values = self.gram([x] if one_x else x, [z] if one_z else z)
        if one_x and one_z:
            return values.item()
        return values.ravel() if one_x or one_z else values

    def pair(self, x: Any, z: Any) -> Any:
        """The value at two points. A subclass may define this alone."""
        if self._goes_pair_by_pair():
            raise InputError(f"{type(self).__name__} must define pair(self, x, z)")
        return self.gram(batch_of_one(x), batch_of_one(z)).item()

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
            return lazy_gram(self._snapshot().gram, rows, columns, chunks)
        return self._matrix(rows, columns) if all(shape) else np.zeros(shape)

    def diagonal(self, X: Any) -> Floats:
        """k(x, x) for each point, in time linear in their number."""
        points = self._checked(X)
        return self._diagonal(points) if points.shape[0] else np.zeros(0)

    def statement(self, domain: str | None = None) -> Statement | None:
        """This kernel as a claim, or None if it holds code whose formula is not known."""
        writer = ClaimWriter(domain)
        try:
            return writer.statement(self)
        except NoFormulaError:
            return None

    def _word_orders(self) -> list[int]:
        """For each part on strings, the most words in one of its features; 0 if it has none."""
        parts = (each for each in vars(self).values() if isinstance(each, KernelBase))
        return [order for each in parts if each.takes for order in each._word_orders()] or [0]

    def _are_token_lists(self, x: Any, z: Any) -> bool:
        """As batches, two lists of single words would hold no pair of words to compare."""
        if self.takes != "strings" or not (is_token_list(x) and is_token_list(z)):
            return False
        if max(len(x), len(z)) < 2 or any(len(word.split()) != 1 for word in (*x, *z)):
            return False
        orders = self._word_orders()
        if min(orders) == max(orders) == 1:
            warnings.warn(
                "each word was read as a document of its own: for two lists of tokens write "
                "k.pair(x, z), and for two batches k.gram(X, Z)",
                stacklevel=3,
            )
        return min(orders) > 0 and max(orders) > 1

    def _checked(self, points: Any) -> Batch:
        batch = as_batch(points)
        if batch.shape[0] and self.takes:
            require = require_strings if self.takes == "strings" else require_vectors
            require(type(self).__name__, batch)
        return batch

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        """A new array, for checked batches that are not empty. No `Z` means `X` with itself."""
        return pair_by_pair(self.pair, X, Z)

    def _diagonal(self, X: Batch) -> Any:
        step = 1 if self._goes_pair_by_pair() else DIAGONAL_BLOCK
        return blockwise_diagonal(lambda rows: self.gram(X[rows]), X.shape[0], step)

    def _goes_pair_by_pair(self) -> bool:
        return type(self)._matrix is KernelBase._matrix and type(self).gram is KernelBase.gram

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        """The formula at the points named `x` and `z`. A subclass does not inherit it."""
        raise NoFormulaError


def pair_by_pair(value: Callable[[Any, Any], Any], X: Batch, Z: Batch | None) -> Floats:
    """Both triangles are computed, so that an asymmetry shows."""
    rows, columns = dense(X), dense(X if Z is None else Z)
    values = finite([[value(x, z) for z in columns] for x in rows], "the kernel's values")
    if values.size != len(rows) * len(columns):
        raise InputError(f"a kernel gives one number for two points, not {values[0, 0]!r:.40}")
    return values.reshape(len(rows), len(columns))
