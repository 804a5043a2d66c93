"""The stages in their order, and how each shares its budget among the cases of a claim."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from kernproof.checker import Refuted
from kernproof.claim import Claim
from kernproof.claim.domains import MAX_DIMENSION
from kernproof.numeric.concrete_domain import concrete
from kernproof.numeric.witness import scans
from kernproof.numeric.witness.arrays import with_numbers
from kernproof.numeric.witness.case import Case, WorkMeter, named_dimension
from kernproof.numeric.witness.clusters import clusters
from kernproof.numeric.witness.descent import descent
from kernproof.numeric.witness.frequencies import frequencies
from kernproof.numeric.witness.magnitudes import fitted_to_domain
from kernproof.numeric.witness.parameters import Parameters, Values
from kernproof.numeric.witness.poles import poles
from kernproof.numeric.witness.referee import Prover, Referee
from kernproof.numeric.witness.simplices import simplices
from kernproof.numeric.witness.singular import singular
from kernproof.numeric.witness.space import Space, dimensions
from kernproof.numeric.witness.spectrum import waves
from kernproof.numeric.witness.unknowns import Choice, choices

MAX_SUGGESTIONS = 8
HEAD_START = 1 / 4000  # share of the budget charged in advance for each step of rank
SUGGESTION_BUDGET = 20_000
PLAIN_STAGES = 2  # run before scales are fitted to the domain, so that easy claims do not pay


@dataclass(frozen=True)
class Stage:
    """One kind of point set, and how much may be spent on it."""

    looks_at: str  # for the evidence of an undecided verdict
    steps: Callable[[Referee, Case, np.random.Generator], scans.Steps]
    budget: int  # units of work, each about a microsecond
    settings: int  # of the parameters and the unknowns, at most
    dimensions: int  # at most, where the claim is about all of them


# Valid claims pay for the first two before their proof is found, and undecided ones for all.
STAGES = (
    Stage("zeros, ends and small numbers", scans.landmarks, 2_500, 4, 3),
    Stage("small figures and random points", scans.small_sets, 30_000, 12, 4),
    Stage("more parameters and dimensions", scans.landmarks, 150_000, 300, 9),
    Stage("poles and kinks", poles, 100_000, 4, 3),
    Stage("figures at many scales", scans.small_sets, 300_000, 60, 9),
    Stage("clusters at high precision", clusters, 200_000, 12, 4),
    Stage("random points", scans.random_sets, 150_000, 40, 9),
    Stage("up to 10,000 dimensions", scans.high_dimensions, 100_000, 4, 1),
    Stage("cubes and simplices in many dimensions", simplices, 50_000, 20, 1),
    Stage("the Fourier transform", frequencies, 100_000, 4, 1),
    Stage("lattices and spheres", scans.large_sets, 800_000, 10, 9),
    Stage("that at more parameters and dimensions", frequencies, 300_000, 12, 6),
    Stage("the spectrum on large lattices", waves, 2_000_000, 16, 6),
    Stage("descent on the least eigenvalue", descent, 250_000, 4, 4),
    Stage("larger sets at high precision", clusters, 1_200_000, 8, 4),
)

# For a strict claim, after the first stage and again after the third.
SINGULAR_STAGES = {
    1: Stage("singular matrices", singular, 60_000, 6, 2),
    3: Stage("singular matrices at more parameters", singular, 600_000, 60, 4),
}

# The other stages make their own weights, which at best sum to zero.
_FOR_HIGHER_ORDERS = (scans.landmarks, scans.small_sets, scans.random_sets, scans.large_sets, poles)


class WitnessSearch:
    """Runs stage by stage, so that the caller can look for a proof in between."""

    def __init__(
        self, claim: Claim, seed: int = 0, prove: Prover | None = None, shrink: bool = True
    ) -> None:
        self._claim, self._seed = claim, abs(seed)
        self._meter = WorkMeter()
        self._parameters = Parameters(with_numbers(claim))
        self._referee = Referee(claim, self._parameters, prove, shrink)
        self._done = 0
        self._suggested: list[tuple[Values, Choice]] = []
        self._known: list[tuple[Values, Choice]] = []
        self._more = self._settings()
        self._cases: dict[tuple[object, ...], Case] = {}
        self._begun: dict[tuple[object, Case], scans.Steps] = {}

    @property
    def finished(self) -> bool:
        return self._done == len(STAGES)

    def advance(self) -> Refuted | None:
        """Runs the next stage."""
        if self.finished:
            return None
        stage = STAGES[self._done]
        self._done += 1
        if self._claim.order > 1 and stage.steps not in _FOR_HIGHER_ORDERS:
            stage = replace(stage, steps=scans.random_sets)
        if self._claim.assumptions.unknowns:  # few of these claims need more than landmarks
            stage = replace(stage, settings=2 * stage.settings, budget=max(stage.budget, 10_000))
        self._known += itertools.islice(self._more, max(0, stage.settings - len(self._known)))
        plainest, others = self._known[:1], self._known[1 : stage.settings]
        fitted = self._fitted if self._done > PLAIN_STAGES else []
        # The fitted settings take turns with the others, and come after the plainest.
        mixed = filter(None, itertools.chain(*itertools.zip_longest(fitted, others)))
        found = self._run(stage, [*self._suggested, *plainest, *mixed])
        if not found and self._claim.strict and (extra := SINGULAR_STAGES.get(self._done)):
            self._known += itertools.islice(self._more, max(0, extra.settings - len(self._known)))
            return self._run(extra, self._known[: extra.settings])
        return found

    def suggest(self, counter_parameters: Iterable[Mapping[str, Fraction]]) -> Refuted | None:
        """Tries values that broke a side condition of a proof: now, and first in later stages."""
        plainest = (0,) * len(self._claim.assumptions.unknowns)
        for some in itertools.islice(counter_parameters, MAX_SUGGESTIONS):
            values = self._parameters.completed(some)
            if values and (values, plainest) not in self._suggested:
                self._suggested.append((values, plainest))
        return self._run(replace(STAGES[1], budget=SUGGESTION_BUDGET), self._suggested)

    @property
    def evidence(self) -> list[str]:
        referee, begun = self._referee, [case for _, case in self._begun]
        if not begun:
            tried = "the search for a counterexample found no values that meet the assumptions"
            return [tried] if self._done else []
        sets = f"{referee.sets:,} set{'s' * (referee.sets != 1)}"
        scope = f"{sets} of up to {referee.most_points:,} points"
        if self._claim.domain.dimension is None:
            scope += f", in up to {referee.highest_dimension:,} dimensions"
        if self._claim.parameters:
            count = len({tuple(case.parameters.values()) for case in begun})
            scope += f", for {count:,} setting{'s' * (count > 1)} of the parameters"
        stages = "; ".join(
            stage.looks_at
            for stage in STAGES[: self._done]
            if self._claim.order < 2 or stage.steps in _FOR_HIGHER_ORDERS
        )
        return list(filter(None, [referee.pole, f"no counterexample among {scope}", stages]))

    @cached_property
    def _fitted(self) -> list[tuple[Values, Choice]]:
        if not (self._known and self._claim.parameters):
            return []
        values, choice = self._known[0]
        cases = (self._case(values, choice, size) for size in dimensions(self._claim.domain))
        if (case := next((each for each in cases if each.fits), None)) is None:
            return []
        with np.errstate(all="ignore"):
            fitted = {tuple(v.values()): v for v in fitted_to_domain(case, self._parameters)}
        return [(each, choice) for each in fitted.values() if each != values]

    def _settings(self) -> Iterator[tuple[Values, Choice]]:
        """Values of the parameters, each with formulas for the unknowns, the simplest first."""
        rng = np.random.default_rng(self._seed)
        every_choice = list(choices(self._claim, rng))
        values: list[Values] = []
        more = self._parameters.settings(rng)
        for total in itertools.count():  # along the diagonals of the table of both
            values += itertools.islice(more, 1)
            if total > len(values) + len(every_choice):
                return
            for j, choice in enumerate(every_choice[: total + 1]):
                if total - j < len(values):
                    yield values[total - j], choice

    def _run(self, stage: Stage, settings: list[tuple[Values, Choice]]) -> Refuted | None:
        """Runs the case that has used the least budget; a less likely one is charged more."""
        sizes = dimensions(self._claim.domain)[
            : 1 if self._claim.space.named_dimension else stage.dimensions
        ]
        places = itertools.product(range(len(settings)), range(len(sizes)))
        ranks = sorted(((i + 2) * (j + 2), i, j) for i, j in places)
        queue = [(rank * stage.budget * HEAD_START, rank, i, j) for rank, i, j in ranks]
        limit = self._meter.work + stage.budget
        with np.errstate(all="ignore"):
            while queue and self._meter.work < limit:
                spent, rank, i, j = heapq.heappop(queue)
                before = self._meter.work
                for found in itertools.islice(self._steps(stage, *settings[i], sizes[j]), 1):
                    if found:
                        return found
                    spent += (self._meter.work - before + 1) * rank**0.5
                    heapq.heappush(queue, (spent, rank, i, j))
        return None

    def _case(self, values: Values, choice: Choice, dimension: int) -> Case:
        dimension = min(named_dimension(self._claim, values, dimension), MAX_DIMENSION)
        key = (dimension, choice, *values.values())
        if key not in self._cases:
            space = Space(concrete(self._claim.domain, values), dimension)
            self._cases[key] = Case(self._claim, space, values, choice, self._meter)
        return self._cases[key]

    def _steps(self, stage: Stage, values: Values, choice: Choice, dimension: int) -> scans.Steps:
        """The steps of a stage on one case. A later stage of the same kind resumes them."""
        case = self._case(values, choice, dimension)
        if not case.fits:
            return iter(())
        if (stage.steps, case) not in self._begun:
            rng = np.random.default_rng([self._seed, len(self._begun)])
            self._begun[stage.steps, case] = stage.steps(self._referee, case, rng)
        return self._begun[stage.steps, case]
