"""The cells behind each tensor that holds symbols. Views share them, as they share a storage."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

from kernproof.code.tracing.array import MAX_CONSTANTS, Cells, cells_of
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.stand_ins import fixed

_NUMBERS = ("bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64")
_DTYPES = {getattr(torch, name): np.dtype(name) for name in _NUMBERS}


def dtype_of(dtype: Any) -> np.dtype[Any]:
    if dtype not in _DTYPES:
        raise UntraceableError(f"it converts values to {dtype}")
    return _DTYPES[dtype]


def storage_of(tensor: Any) -> int:
    """A sparse tensor has no storage, and stands for itself."""
    return int(tensor._cdata if tensor.is_sparse else tensor.untyped_storage()._cdata)


class Memory:
    """It keeps alive every tensor that it knows, so that no storage's address is used twice."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._cells: dict[int, tuple[Any, Cells]] = {}
        self._fresh: dict[int, Any] = {}
        self._weights = {storage_of(tensor): name for name, tensor in weights.items()}
        # `a[mask]` is held as all entries of `a`, with the mask. It may only be used entrywise.
        self.masks: dict[int, Cells] = {}
        # For what an unknown operator made, its name. The trace ends if such a value is needed.
        self.unknown: dict[int, str] = {}

    def holds(self, tensor: Any) -> bool:
        return storage_of(tensor) in self._cells

    def unknown_among(self, tensors: list[Any]) -> str | None:
        return next(filter(None, (self.unknown.get(storage_of(each)) for each in tensors)), None)

    def is_fresh(self, tensor: Any) -> bool:
        """Whether this call made it."""
        return storage_of(tensor) in self._fresh

    def add_fresh(self, tensor: Any) -> None:
        self._fresh[storage_of(tensor)] = tensor

    def weights_among(self, tensors: list[Any]) -> set[str]:
        return {self._weights[key] for key in map(storage_of, tensors) if key in self._weights}

    def read(self, tensor: Any) -> Cells:
        if operator := self.unknown_among([tensor]):
            raise UntraceableError(f"it uses the operator {operator}")
        return self._view(tensor).copy() if self.holds(tensor) else _constants(tensor)

    def prepare_write(self, tensor: Any) -> None:
        """Before symbols go into a part of a constant: the rest of its storage stays."""
        if not self.holds(tensor):
            whole = tensor.as_strided([_capacity(tensor)], [1], 0)
            self._cells[storage_of(tensor)] = tensor, _constants(whole).copy()

    def write(self, tensor: Any, cells: Cells) -> None:
        if not self.holds(tensor):
            shape = tuple(tensor.shape) if tensor.is_sparse else _capacity(tensor)
            self._cells[storage_of(tensor)] = tensor, np.full(shape, 0.0, dtype=object)
        self._view(tensor)[...] = cells

    def _view(self, tensor: Any) -> Cells:
        owner, cells = self._cells[storage_of(tensor)]
        if tensor.is_sparse:
            return cells
        if tensor.dtype != owner.dtype or len(cells) != _capacity(tensor):
            raise UntraceableError("it works on the bytes of a tensor")
        strides = [stride * cells.itemsize for stride in tensor.stride()]
        return as_strided(cells[tensor.storage_offset() :], tuple(tensor.shape), strides)


def _capacity(tensor: Any) -> int:
    return int(tensor.untyped_storage().nbytes() // tensor.element_size())


def _constants(tensor: Any) -> Cells:
    dtype_of(tensor.dtype)
    if tensor.numel() > MAX_CONSTANTS:
        raise UntraceableError("its formula is too long")
    current().spend(tensor.numel())
    return cells_of(fixed((tensor.to_dense() if tensor.is_sparse else tensor).numpy(force=True)))
