"""Tries out the claims that might become hints, as cheaply as it can."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from kernproof.checker import ExactWitness, UnprovedError
from kernproof.checker.witness import check_witness
from kernproof.claim import Claim, Expr
from kernproof.engine.assumptions import require_satisfiable
from kernproof.engine.outcome import Proof, Refutation
from kernproof.engine.schedule import Searches
from kernproof.engine.variations import restated
from kernproof.errors import CertificateError, InputError
from kernproof.symbolic.proof.prove import DEFAULT_EFFORT, QUICK_EFFORT, find_proof

MAX_REPLAYED = 40  # points; checking a larger witness costs more than the search that it saves


@dataclass(frozen=True)
class Depth:
    """A level of effort: stages of the witness search, and a proof search of similar cost."""

    stages: int
    effort: int
    allowed_failures: int  # failed proof searches for one family of hints


DEPTHS = (Depth(2, QUICK_EFFORT // 4, 30), Depth(9, QUICK_EFFORT, 10), Depth(11, DEFAULT_EFFORT, 2))
QUICK, MODEST, THOROUGH = range(len(DEPTHS))


@dataclass
class _Trial:
    searches: Searches
    stages: int = 0
    found: Proof | Refutation | None = None
    needs: dict[int, tuple[Expr, ...]] = field(default_factory=dict)  # by each depth searched


class Trials:
    """The claim to advise on, and the results so far for its variants."""

    def __init__(self, claim: Claim, refutation: Refutation | None, seed: int) -> None:
        self.claim, self.refutation, self.seed = claim, refutation, seed
        self._witnesses = [refutation.witness] if refutation else []
        self._trials: dict[Claim, _Trial] = {}
        self.renew_budget()

    def renew_budget(self) -> None:
        self._failures_left = [depth.allowed_failures for depth in DEPTHS]

    @property
    def failure(self) -> str:
        """The kind of the claim's own witness; empty if it is undecided."""
        return self.refutation.witness.kind if self.refutation else ""

    def variant(self, **changes: Any) -> Claim | None:
        """The claim with these changes; None if that is no valid claim, as x[2] on R^2 is not."""
        is_special = self.claim.variogram or self.claim.strict or self.claim.needs_lowering
        if is_special and changes.keys() & {"formula", "conditional"}:
            return None  # these guesses are made for plain kernels
        try:
            claim = restated(self.claim, **changes)
            if "assume" in changes:
                require_satisfiable(claim)
        except InputError:
            return None
        return claim

    def prove(self, claim: Claim | None, deepest: int = THOROUGH) -> Proof | None:
        if claim is None or claim == self.claim:
            return None
        trial = self._trial(claim)
        for depth in range(deepest + 1):
            if self._failures_left[depth] > 0 and not self.is_false(claim, depth):
                self._search(trial, depth)
        return trial.found if isinstance(trial.found, Proof) else None

    def depth_of(self, claim: Claim | None) -> int:
        """The depth at which its proof was found, and at which weaker conditions are tried."""
        return max([MODEST, *(self._trial(claim).needs if claim else ())])

    def needs(self, claim: Claim, depth: int) -> tuple[Expr, ...]:
        """The conditions on parameters that a proof search asked for and did not get."""
        trial = self._trial(claim)
        if self._failures_left[depth] > 0:
            self._search(trial, depth)
        return trial.needs.get(depth, ())

    def spectra(self) -> tuple[Expr, ...]:
        """The Fourier transforms that a proof search on the claim could not show to be >= 0."""
        return find_proof(self.claim, 2 * QUICK_EFFORT).spectra

    def is_false(self, claim: Claim, depth: int) -> bool:
        trial = self._trial(claim)
        while trial.found is None and trial.stages < DEPTHS[depth].stages:
            trial.stages += 1
            trial.found = trial.searches.run(trial.searches.refute)
            if isinstance(trial.found, Refutation):
                self._witnesses.append(trial.found.witness)
        return isinstance(trial.found, Refutation)

    def refute(self, claim: Claim) -> Refutation | None:
        """Tries the witnesses of other variants first, and then the whole search."""
        held = self._trial(claim).found or next(filter(None, self._replays(claim)), None)
        searches = self._trial(claim).searches
        found = held or next(filter(None, map(searches.run, searches.remaining_stages())), None)
        return found if isinstance(found, Refutation) else None

    def _trial(self, claim: Claim) -> _Trial:
        if claim not in self._trials:
            held = next(filter(None, self._replays(claim, MAX_REPLAYED)), None)
            self._trials[claim] = _Trial(Searches(claim, self.seed, shrink=False), found=held)
        return self._trials[claim]

    def _search(self, trial: _Trial, depth: int) -> None:
        if depth in trial.needs or isinstance(trial.found, Proof):
            return
        searches = trial.searches
        proof = searches.run(lambda: searches.prove(DEPTHS[depth].effort))
        trial.found = proof or trial.found
        trial.needs[depth] = searches.attempt.conditions if searches.attempt else ()
        self._failures_left[depth] -= proof is None

    def _replays(self, claim: Claim, limit: float = math.inf) -> Iterator[Refutation | None]:
        return (_replay(each, claim) for each in self._witnesses if len(each.points) <= limit)


def _replay(witness: ExactWitness, claim: Claim) -> Refutation | None:
    values = {name: value for name, value in witness.parameters.items() if name in claim.parameters}
    try:
        return Refutation.of(check_witness(claim, replace(witness, parameters=values)))
    except (CertificateError, InputError, UnprovedError):
        return None
