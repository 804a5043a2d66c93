"""How the checker says that it could not show something."""

from __future__ import annotations

from kernproof.claim.expr import Expr


class UnprovedError(Exception):
    """Something was not shown. That never means that it is false.

    `condition` is the comparison that was needed, if it was one, and `exhausted` says that a
    limit on resources was in the way.
    """

    def __init__(self, reason: str, condition: Expr | None = None, exhausted: bool = False) -> None:
        super().__init__(reason, condition, exhausted)
        self.reason, self.condition, self.exhausted = reason, condition, exhausted

    def __str__(self) -> str:
        return self.reason


def insist(fact: object, reason: str) -> None:
    """Raises UnprovedError with the reason, unless the fact is true."""
    if not fact:
        raise UnprovedError(reason)
