"""Hints: neighbouring claims that the checker proves.

Each family guesses freely, and only a guess that the checker accepts becomes a hint.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import get_args

from kernproof.claim import Claim
from kernproof.engine.hints import conditions, domains, holes, near_misses, spectra
from kernproof.engine.hints.trials import Trials
from kernproof.engine.outcome import Advice, HintKind, Outcome, Refutation

ANY = get_args(HintKind)

# Each family of hints, and the kinds of earlier hint that make it needless.
FAMILIES: dict[Callable[[Trials], Advice | None], tuple[HintKind, ...]] = {
    spectra.by_the_spectrum: (),
    conditions.on_parameters: ("parameters",),
    domains.in_fewer_dimensions: (),
    holes.with_the_hole_filled: ("parameters",),
    near_misses.with_another_distance: ("parameters",),
    domains.on_a_smaller_domain: ("parameters", "dimension", "near miss"),
    conditions.on_parameters_and_domain: ANY,
    near_misses.conditionally: ("parameters", "dimension", "near miss"),
    near_misses.as_a_distance: ANY,
    near_misses.with_one_change: ANY,  # nearly any formula is a small edit away from some kernel
}


def advise(claim: Claim, outcome: Outcome, seed: int) -> Iterator[Advice]:
    trials = Trials(claim, outcome if isinstance(outcome, Refutation) else None, seed)
    found: set[HintKind] = set()
    for family, needless_after in FAMILIES.items():
        trials.renew_budget()
        if found.isdisjoint(needless_after) and (advice := _attempt(family, trials)):
            found.add(advice.kind)
            yield advice


def where_defined(claim: Claim, refutation: Refutation, seed: int) -> Advice | None:
    """A proof for the other values of the parameters, if some leave the formula undefined."""
    return _attempt(conditions.where_defined, Trials(claim, refutation, seed))


def _attempt(family: Callable[[Trials], Advice | None], trials: Trials) -> Advice | None:
    try:
        return family(trials)
    except Exception:  # a guess may fail in any way, in SymPy too; that must not cost the verdict
        return None
