"""Shows that a condition which the spectrum gave is also necessary.

By the theorems of Bochner and Cramér, a valid kernel on all of R^d has a transform that is nowhere
negative. So the condition is necessary if it follows from that, at a few frequencies.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope, Term, rows_of
from kernproof.checker.proof import Step, read_step
from kernproof.checker.rules import HALF_LINE, weighted_sum
from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.expr import X, Z, at, call, number
from kernproof.engine.outcome import Proof
from kernproof.samples import SAMPLING
from kernproof.symbolic.proof.separation import collect


def is_necessary(
    claim: Claim, conditions: Sequence[Expr], proof: Proof, places: Sequence[Fraction]
) -> bool:
    """`proof` holds under the conditions. `places` are values of the transform's x."""
    step = read_step(proof.proved.body()[0], 1, claim.assumptions)
    is_everywhere = claim.domain == Domain.box(size=claim.domain.dimension or 1)
    if claim.asked or not is_everywhere or step.rule not in ("bochner", "cramer"):
        return False
    line = Context(Scope(Domain.box(HALF_LINE), claim.assumptions), SAMPLING)
    with suppress(UnprovedError):
        if spectrum := _spectrum(claim, step, line):
            valid = line.given(*(each >= 0 for each in _nonnegative_values(line, spectrum, places)))
            return all(map(valid.holds, conditions))
    return False


def _spectrum(claim: Claim, step: Step, line: Context) -> Term | None:
    """The transform of the whole formula, or for two outputs the determinant of those."""
    families, rows, weights = (step.data[name] for name in ("families", "rows", "weights"))
    assert isinstance(families, str) and isinstance(rows, Expr) and isinstance(weights, Expr)
    space = Context(Scope(claim.domain, claim.assumptions), SAMPLING)
    entries = [e for row in rows_of(space, claim.formula) for e in row] if claim.outputs else []
    sums = [
        weighted_sum(line, families, rows, each, claim.domain.dimension or 1)
        for each in (weights.args if step.rule == "cramer" else [weights])
    ]
    if len(sums) not in (1, 4) or len(sums) != len(entries := entries or [claim.formula]):
        return None
    for entry, (function, _) in zip(entries, sums, strict=True):
        space.require_equal(entry, at(function, call("norm", X - Z)))
    first, *others = (transform for _, transform in sums)
    return first * others[2] - others[0] * others[1] if others else first


def _nonnegative_values(
    line: Context, spectrum: Term, places: Sequence[Fraction]
) -> Iterator[Expr]:
    """Its numerator at 0 and at the places, and the coefficient that prevails far out."""
    top, bottom = spectrum.fraction
    line.require(Term({bottom: 1}).expr() > 0)
    yield from (at(top.expr(), number(place)) for place in (Fraction(0), *places))
    powers = collect(top, lambda atom: atom.points)
    if all(atom.op == "point" for monomial in powers for atom, _ in monomial):
        highest = max(powers, key=lambda monomial: sum(exponent for _, exponent in monomial))
        yield powers[highest].expr()
