"""Takes turns between the two searches, cheap stages first.

Every stage is budgeted by work and not by the clock, so a seed fixes the result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from kernproof.checker import UnprovedError
from kernproof.checker.proof import NOT_STRICT, check_proof
from kernproof.claim import Claim
from kernproof.claim.binders import has_binder
from kernproof.engine.assumptions import require_satisfiable
from kernproof.engine.outcome import Outcome, Proof, Refutation, Undecided
from kernproof.errors import CertificateError
from kernproof.samples import SAMPLING
from kernproof.symbolic.proof.prove import (
    DEFAULT_EFFORT,
    QUICK_EFFORT,
    Attempt,
    draft_proof,
    find_proof,
)

if TYPE_CHECKING:
    from kernproof.numeric.witness import LoweredSearch, WitnessSearch

Stage = Callable[[], Proof | Refutation | None]

NOTHING_FOUND = "neither a proof nor a counterexample was found"
CHEAP_STAGES = 9  # together they cost about a tenth of a full proof search that fails
MAX_STAGES = 50  # more than the witness search has; stops one that raises at every stage


def decide(claim: Claim, seed: int) -> Iterator[Outcome]:
    """Yields the outcome so far after each stage, so that a deadline still finds one."""
    require_satisfiable(claim)
    searches = Searches(claim, seed)
    for stage in searches.stages():
        if found := searches.run(stage):
            yield found
            return
        yield searches.undecided()


def prove(claim: Claim) -> Proof | None:
    """The proof search alone, where a counterexample would add nothing."""
    searches = Searches(claim, seed=0)
    stages = (partial(searches.prove, effort) for effort in (QUICK_EFFORT, DEFAULT_EFFORT))
    return next((found for found in map(searches.run, stages) if isinstance(found, Proof)), None)


class Searches:
    """Both searches on one claim, and what they have learnt so far."""

    def __init__(self, claim: Claim, seed: int, shrink: bool = True) -> None:
        self.claim, self.seed, self.shrink = claim, seed, shrink
        self.attempt: Attempt | None = None
        self.tried: list[str] = []
        self.errors: list[str] = []
        self.exhausted = False

    def stages(self) -> Iterator[Stage]:
        if has_binder(self.claim.formula):  # no value of an integral or a series is cheap
            yield from (partial(self.prove, QUICK_EFFORT), self.refute)
        else:
            yield from (self.refute, partial(self.prove, QUICK_EFFORT))
            yield self.try_counter_parameters
            yield from [self.refute] * CHEAP_STAGES
        yield partial(self.prove, DEFAULT_EFFORT)
        yield self.try_counter_parameters
        yield from self.remaining_stages()

    def remaining_stages(self) -> Iterator[Stage]:
        for _ in range(MAX_STAGES):
            yield self.refute
            if self.exhausted:
                return

    def run(self, stage: Stage) -> Proof | Refutation | None:
        try:
            return stage()
        except (CertificateError, UnprovedError) as error:
            message = f"the checker did not accept what a search found: {error}"
            message = NOT_STRICT if NOT_STRICT in message else message
        except Exception as error:  # a fault in one search must not cost the other's answer
            message = f"a search broke down with {type(error).__name__}: {error}"
        if message not in self.errors:
            self.errors.append(message)
        return None

    def prove(self, effort: int) -> Proof | None:
        try:
            return self._checked(draft_proof(self.claim, effort))
        except (CertificateError, UnprovedError) as error:
            if NOT_STRICT in str(error):
                raise
            return self._checked(find_proof(self.claim, effort))

    def _checked(self, attempt: Attempt) -> Proof | None:
        self.attempt, steps = attempt, attempt.steps
        return None if steps is None else Proof.of(check_proof(self.claim, steps, SAMPLING))

    def refute(self) -> Refutation | None:
        refuted = self.witness_search.advance()
        self.tried, self.exhausted = (
            list(self.witness_search.evidence),
            self.witness_search.finished,
        )
        return None if refuted is None else Refutation.of(refuted)

    def try_counter_parameters(self) -> Refutation | None:
        """Tries the parameter values that broke a side condition of the proof."""
        values = self.attempt.counter_parameters if self.attempt else ()
        refuted = self.witness_search.suggest(values) if values else None
        return None if refuted is None else Refutation.of(refuted)

    def undecided(self) -> Undecided:
        stuck = self.attempt.stuck if self.attempt else ""
        if NOT_STRICT in self.errors:
            return Undecided(NOT_STRICT, tuple(self.tried))
        return Undecided(NOTHING_FOUND, (*self.tried, *self.errors), stuck)

    @cached_property
    def witness_search(self) -> WitnessSearch | LoweredSearch:
        # NumPy is most of a cold start.
        from kernproof.numeric.witness import LoweredSearch, WitnessSearch

        search = LoweredSearch if self.claim.needs_lowering else WitnessSearch
        return search(self.claim, self.seed, _proof_steps, self.shrink)


def _proof_steps(claim: Claim) -> list[dict[str, Any]] | None:
    return find_proof(claim).steps
