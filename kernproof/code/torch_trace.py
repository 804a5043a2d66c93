"""One traced call of an adapted kernel that computes with PyTorch."""

from __future__ import annotations

import sys
from typing import Any

from kernproof.code.libraries.adapted import Adapted
from kernproof.code.libraries.ranges import gathered, symbols
from kernproof.code.tracing.array import Traced
from kernproof.code.tracing.closure_scan import thresholds
from kernproof.code.tracing.executed import LARGE_BATCH, reading_sizes, require_plain_dimension
from kernproof.code.tracing.session import UntraceableError, current


def call_with_tensors(kernel: Adapted, path: str, left: Traced, right: Traced) -> Traced | None:
    """`path` is "cross", "same" or "alone". None if the kernel has no k(X)."""
    from kernproof.code.tracing.pytorch.modes import SymbolicCall

    torch, session = sys.modules["torch"], current()
    call, dtype = SymbolicCall(kernel.weights), getattr(session.specimen, "dtype", None)
    dtype = dtype if dtype is torch.float32 else torch.float64
    first = gathered(kernel.ranges, {each.name: each.first() for each in kernel.ranges})
    values = {
        key: call.tensor(each, first[key], dtype) for key, each in symbols(kernel.ranges).items()
    }
    X = call.tensor(left, session.specimen, dtype)
    Z = call.tensor(right, session.specimen, dtype) if path == "cross" else X

    def numbers() -> list[float]:
        return thresholds(kernel.paths(first).cross, *kernel.parts)

    if session.free_dimension:
        require_plain_dimension(reading_sizes(kernel.paths(first).cross, *kernel.parts))
        session.positions.integers.update(int(each) for each in numbers() if each.is_integer())

    def run() -> Any:
        paths = (kernel.tensor_paths or kernel.paths)(values)
        if path == "alone":
            return paths.alone and paths.alone(X)
        return paths.cross(X, Z)

    traced = call.run(run)
    # Sizes are plain integers and the mode is a plain flag, so no operator shows these branches.
    if call.may_branch_on_size and any(each >= LARGE_BATCH for each in numbers()):
        raise UntraceableError("it may branch on the size of the batch")
    if call.may_depend_on_mode and kernel.is_training:
        raise UntraceableError("it comes in training mode, and computes otherwise after eval()")
    return traced
