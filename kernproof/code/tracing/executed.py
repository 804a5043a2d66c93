"""Looks at the user's own Python as it runs, which no operator of a framework shows."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType

from kernproof.code.tracing.clone import inline_integers, require_stateless
from kernproof.code.tracing.closure_scan import LIBRARIES
from kernproof.code.tracing.session import current


@contextmanager
def inspecting_users_code() -> Iterator[None]:
    """Refuses functions that store state, and notes the integers that a dimension may pass."""
    executed: set[CodeType] = set()

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            package = _package(frame)
            if package not in LIBRARIES and package not in sys.stdlib_module_names:
                executed.add(frame.f_code)

    with profiled_by(note):
        yield
    for code in executed:
        require_stateless(code)
        for each in (*code.co_consts, *inline_integers(code)):
            if type(each) is int:
                current().positions.seen(each)


def is_called_by_gpytorch() -> bool:
    """Whether GPyTorch, and not the user's code, called the operator that is being followed."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    callers = (each for each in map(_package, frames) if each not in ("kernproof", "torch"))
    return next(callers) == "gpytorch"


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


@contextmanager
def profiled_by(function: object) -> Iterator[None]:
    """For this thread alone. None pauses the inspection, which slows every call."""
    before = sys.getprofile()
    sys.setprofile(function)  # type: ignore[arg-type]
    try:
        yield
    finally:
        sys.setprofile(before)
