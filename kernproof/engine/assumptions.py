"""Refuses assumptions that nothing satisfies, since everything would follow from them."""

from __future__ import annotations

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope
from kernproof.claim.claim import Claim
from kernproof.claim.domains import Domain
from kernproof.errors import InputError


def require_satisfiable(claim: Claim) -> None:
    assumed = ", ".join(claim.assumptions.texts)
    if not claim.assumptions.comparisons:
        return
    try:
        signs = Context(Scope(Domain.box(), claim.assumptions)).signs
    except UnprovedError as error:
        advice = f"assume also that {error.condition}" if error.condition else ""
        raise InputError(f"in the assumptions: {error}", suggestion=advice) from None
    if signs.contradictory():
        raise InputError(f"no values of the parameters satisfy the assumptions: {assumed}")
