"""A line of a proof as a person reads it."""

from __future__ import annotations

from dataclasses import dataclass

from kernproof.claim.expr import Expr

Pieces = tuple[str | Expr, ...]  # prose and mathematics, to be joined


@dataclass(frozen=True)
class ProofLine:
    number: int
    statement: Pieces
    reason: Pieces
