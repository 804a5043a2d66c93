"""The search for a witness against a claim with derivatives or several outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

import numpy as np

from kernproof.checker import ExactWitness, Refuted, UnprovedError
from kernproof.checker.witness import check_witness, lowered
from kernproof.claim import Claim
from kernproof.claim.arrays import parameter_of
from kernproof.errors import CertificateError
from kernproof.numeric.concrete_domain import concrete
from kernproof.numeric.witness.parameters import Parameters
from kernproof.numeric.witness.referee import Prover
from kernproof.numeric.witness.search import WitnessSearch
from kernproof.numeric.witness.space import Space, dimensions

DIMENSIONS = 3  # of a claim about all of them
OUTPUTS = (2, 3)  # where a parameter counts them
CORNERS = 3  # points at which a derivative that may not exist is tested


class LoweredSearch:
    """Runs a search on the scalar claim of each dimension. It is used as a `WitnessSearch` is."""

    def __init__(self, claim: Claim, seed: int, prove: Prover | None, shrink: bool) -> None:
        self._claim = claim
        self._searches = [WitnessSearch(each, seed, prove, shrink) for each in self._scalars()]
        self._has_run = False

    def _scalars(self) -> Iterator[Claim]:
        name = parameter_of(self._claim.outputs)
        counts = [{name: Fraction(count)} for count in OUTPUTS] if name else [{}]
        for dimension, values in product(dimensions(self._claim.domain)[:DIMENSIONS], counts):
            with suppress(UnprovedError, CertificateError):
                yield lowered(self._claim, dimension, values)

    @property
    def finished(self) -> bool:
        return self._has_run and all(search.finished for search in self._searches)

    @property
    def evidence(self) -> list[str]:
        return [text for search in self._searches[-1:] for text in search.evidence]

    def advance(self) -> Refuted | None:
        is_first, self._has_run = not self._has_run, True
        if is_first and not self._searches:
            return self._missing_derivative()
        return self._first(WitnessSearch.advance)

    def suggest(self, counter_parameters: Iterable[Mapping[str, Fraction]]) -> Refuted | None:
        values = list(counter_parameters)
        return self._first(lambda search: search.suggest(values))

    def _first(self, step: Callable[[WitnessSearch], Refuted | None]) -> Refuted | None:
        for found in filter(None, map(step, self._searches)):
            # A parameter that the lowered claim lacks has cancelled, and may have any value.
            given = found.witness.parameters
            values = {name: given.get(name, Fraction(1)) for name in self._claim.parameters}
            return check_witness(self._claim, replace(found.witness, parameters=values))
        return None

    def _missing_derivative(self) -> Refuted | None:
        claim, output = self._claim, (Fraction(0),) * bool(self._claim.outputs)
        for values in islice(Parameters(claim).settings(np.random.default_rng(0)), 1):
            space = Space(concrete(claim.domain, values), dimensions(claim.domain)[0])
            points = [space.exact(point) + output for point in space.landmarks()[:CORNERS]]
            for pair in product(points, repeat=2):
                with suppress(UnprovedError, CertificateError):
                    return check_witness(claim, ExactWitness("undefined", pair, (), values))
        return None
