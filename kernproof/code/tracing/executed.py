"""Looks at the user's own Python that calls a framework, since no operator shows what it does."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import CodeType, FrameType

from kernproof.code.tracing.clone import inline_integers, require_stateless
from kernproof.code.tracing.closure_scan import LIBRARIES, users_code
from kernproof.code.tracing.session import UntraceableError, current

ORDERS = ("<", "<=", ">", ">=")
_SIZES = frozenset(["shape", "len", "size", "numel"])
_STEPWISE = frozenset(["min", "max", "round", "int", "abs"])
LARGE_BATCH = 8  # the fuzzer compares smaller batches with single points in any case


def users_code_on_stack(entry: FrameType | None) -> Iterator[CodeType]:
    """Of the calls that are in progress below the frame in which the trace began."""
    frame: FrameType | None = sys._getframe()
    while frame and frame is not entry:
        if _package(frame) not in LIBRARIES and _package(frame) not in sys.stdlib_module_names:
            yield frame.f_code
        frame = frame.f_back


def inspect_code(executed: Iterable[CodeType]) -> None:
    """Refuses functions that store state, and notes the integers that a dimension may pass."""
    for code in executed:
        require_stateless(code)
        for each in (*code.co_consts, *inline_integers(code)):
            if type(each) is int:
                current().positions.seen(each)


def branches_by_order(code: CodeType) -> bool:
    """Whether an `if` or a `while` tests one of < <= > >=."""
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    return any(
        test.opname == "COMPARE_OP" and test.argval in ORDERS and "JUMP" in after.opname
        for test, after in pairwise(steps)
    )


def reading_sizes(*code: object) -> list[CodeType]:
    return [each for each in users_code(*code) if not _SIZES.isdisjoint(each.co_names)]


def require_plain_dimension(sized: Iterable[CodeType]) -> None:
    """Python may make of a length what stays the same up to any dimension, and then changes."""
    for code in sized if current().free_dimension else ():
        used = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        if branches_by_order(code) or used & _STEPWISE or {"floor", "ceil"} & {*code.co_names}:
            raise UntraceableError("it may depend on the dimension: give a fixed one, such as R^3")


def is_called_by_gpytorch() -> bool:
    """Whether GPyTorch, and not the user's code, called the operator that is being followed."""
    return _calling_package() == "gpytorch"


def is_called_by_user() -> bool:
    return _calling_package() not in LIBRARIES


def _calling_package() -> str:
    frame = sys._getframe()
    while frame.f_back and _package(frame) in ("kernproof", "torch"):
        frame = frame.f_back
    return _package(frame)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
