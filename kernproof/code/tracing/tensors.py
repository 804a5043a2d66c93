"""The transformations of JAX, on traced arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from kernproof.code.tracing.array import as_traced
from kernproof.code.tracing.functions import NUMPY
from kernproof.code.tracing.ufuncs import Table


def _vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: int = 0) -> Callable[..., Any]:
    def mapped(*args: Any) -> Any:
        axes = in_axes if isinstance(in_axes, tuple | list) else [in_axes] * len(args)
        moved = {
            place: NUMPY["moveaxis"](as_traced(arg), axis, 0)
            for place, (arg, axis) in enumerate(zip(args, axes, strict=True))
            if axis is not None
        }
        rows = (dict(zip(moved, row, strict=True)) for row in zip(*moved.values(), strict=True))
        results = [as_traced(function(*(dict(enumerate(args)) | row).values())) for row in rows]
        return NUMPY["stack"](results, out_axes)

    return mapped


JAX: Table = {"vmap": _vmap, "jit": lambda function: function}
