"""The state of one run of code on symbols, and the error that ends a trace."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from kernproof.claim.expr import Expr
from kernproof.code.tracing.positions import Positions
from kernproof.code.tracing.unknowns import Unknowns

MAX_OPERATIONS = 150_000  # about a second; a longer computation has no formula worth reading


class UntraceableError(Exception):
    """The code does something that no formula follows. The message completes "not traced: "."""


class UsesTorchError(UntraceableError):
    """Code that takes arrays hands them to PyTorch, whose front end may follow it."""


@dataclass
class Session:
    sizes: dict[int, Expr] = field(default_factory=dict)  # lengths that differ from call to call
    specimen: Any = None  # an argument as the code really gets it
    readings: dict[str, str] = field(default_factory=dict)  # a float, and what it was read as
    free_dimension: int | None = None  # the dimension of this run, if it stands for every other
    positions: Positions = field(default_factory=Positions)
    unknowns: Unknowns = field(default_factory=Unknowns)
    conditions: dict[Expr, None] = field(default_factory=dict)  # comparisons taken for granted
    operations: int = 0

    @property
    def library(self) -> str:
        return type(self.specimen).__module__.partition(".")[0]

    @property
    def framework(self) -> str:
        """The library, if it gives a call as a graph."""
        library = self.library.removesuffix("lib")  # the arrays of JAX are those of jaxlib
        return library if library in ("jax", "tensorflow", "pytensor") else ""

    def may_be_dimension(self, length: int) -> bool:
        """Whether an axis of this length may grow with the dimension."""
        return self.free_dimension is not None and length >= self.free_dimension

    def note_length(self, length: int) -> None:
        if self.may_be_dimension(length):
            self.positions.reads_length = True
            self.positions.counts_entries |= length not in self.sizes  # the code gets a plain int

    def note_counting(self, length: int) -> None:
        self.positions.counts_entries |= self.may_be_dimension(length)

    def spend(self, operations: int) -> None:
        self.operations += operations
        if self.operations > MAX_OPERATIONS:
            raise UntraceableError("its formula is too long")


_CURRENT: ContextVar[Session] = ContextVar("session")  # one for each thread


def current() -> Session:
    return _CURRENT.get()


@contextmanager
def running(session: Session) -> Iterator[None]:
    token = _CURRENT.set(session)
    try:
        yield
    finally:
        _CURRENT.reset(token)
