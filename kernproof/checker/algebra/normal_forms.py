"""What the parts of the normaliser that have files of their own may ask of it."""

from __future__ import annotations

from typing import Protocol

from kernproof.checker.algebra.entries import Entries
from kernproof.checker.algebra.operations import Algebra
from kernproof.checker.algebra.signs import Signs
from kernproof.checker.algebra.terms import Term
from kernproof.claim.expr import Expr
from kernproof.claim.shapes import Shape


class NormalForms(Protocol):
    algebra: Algebra
    signs: Signs
    entries: Entries

    def __call__(self, node: Expr) -> Term: ...
    def shape(self, expr: Expr) -> Shape: ...
    def assume(self, fact: Expr) -> None: ...
    def shows(self, comparison: Expr) -> bool: ...
    def need(self, comparison: Expr, node: Expr) -> None: ...
    def is_integer(self, node: Expr) -> bool: ...
    def coordinate(self, node: Expr, index: int) -> Term: ...
