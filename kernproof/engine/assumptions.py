"""Refuses assumptions that nothing satisfies, since everything would follow from them."""

from __future__ import annotations

from kernproof.checker import UnprovedError
from kernproof.checker.proof import root_context
from kernproof.claim.claim import Claim
from kernproof.errors import InputError
from kernproof.samples import SAMPLING


def require_satisfiable(claim: Claim) -> None:
    assumed = ", ".join(claim.assumptions.texts)
    if not claim.assumptions.comparisons:
        return
    try:
        signs = root_context(claim.assumptions, SAMPLING).signs
    except UnprovedError as error:
        advice = f"assume also that {error.condition}" if error.condition else ""
        raise InputError(f"in the assumptions: {error}", suggestion=advice) from None
    if signs.contradictory():
        raise InputError(f"no values of the parameters satisfy the assumptions: {assumed}")
