"""Has the checker prove comparisons, such as that k(X) and k(X, X) give the traced formula."""

from __future__ import annotations

from contextlib import suppress

from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr
from kernproof.engine import worker


def are_shown(claim: Claim, comparisons: tuple[Expr, ...], timeout: float | None) -> bool:
    with suppress(worker.GaveUpError):
        return bool(worker.run(all_hold, claim, comparisons, timeout=timeout))
    return False


def all_hold(claim: Claim, comparisons: tuple[Expr, ...]) -> bool:
    from kernproof.checker import UnprovedError
    from kernproof.checker.algebra import Context, Scope
    from kernproof.samples import SAMPLING

    context = Context(Scope(claim.domain, claim.assumptions), SAMPLING)
    try:
        for comparison in comparisons:
            context.require_defined(comparison.args[0])
        return all(
            context.equal(each.args[0], each.args[1]) or (each.op != "==" and context.holds(each))
            for each in comparisons
        )
    except UnprovedError:
        return False
