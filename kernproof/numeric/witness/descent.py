"""The stage that moves a few points, and the parameters, to lower the least eigenvalue."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np

from kernproof.claim.expr import parameters
from kernproof.numeric.evaluate import at_points
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness import subsets
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.referee import NOISE, Referee
from kernproof.numeric.witness.scans import STEP, Steps

SIZES = (2, 3, 1, 5, 4, 8, 12)
POPULATION = 96
SURVIVORS = 12
GENERATIONS = 30


def descent(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    """An evolution strategy, which needs no gradient and so works across kinks."""
    for size in SIZES:
        if size > case.claim.conditional and case.float_cost(POPULATION * size**2) < STEP:
            yield from _evolve(referee, case, rng, size)


def _evolve(referee: Referee, case: Case, rng: np.random.Generator, size: int) -> Steps:
    space, names = case.space, parameters(case.formula)
    moves = np.array([name not in case.claim.assumptions.integers for name in names], dtype=bool)
    spreads = case.scale * 10 ** rng.uniform(-1, 1.5, POPULATION)
    sets = np.array([space.random(rng, size, spread) for spread in spreads])
    values = np.tile([case.floats[name] for name in names], (POPULATION, 1))
    case.meter.work += 50 * POPULATION
    for _ in range(GENERATIONS):
        scores = _scores(case, sets, dict(zip(names, values.T, strict=True)))
        best = np.argsort(scores, kind="stable")[:SURVIVORS]
        if scores[best[0]] < 0:
            found = {n: Fraction(f"{v:.12g}") for n, v in zip(names, values[best[0]], strict=True)}
            moved = replace(case, parameters={**case.parameters, **found})
            if referee.parameters.allow(moved.parameters):
                yield referee.inspect(moved, sets[best[:1]])
            return
        yield None
        parents = np.resize(best, POPULATION)
        strength = 10 ** rng.uniform(-3, 0, (POPULATION, 1))
        strength[:SURVIVORS] = 0
        sets, values = sets[parents], values[parents]
        reach = np.ptp(sets, axis=1, keepdims=True) + (size == 1) * np.abs(sets) + 1e-3 * case.scale
        noise = rng.standard_normal(sets.shape) + rng.standard_normal((POPULATION, 1, 1))
        sets = space.project(sets + strength[:, None] * noise * (reach + space.is_discrete))
        values = values + moves * strength * rng.standard_normal(values.shape) * (
            np.abs(values) + 0.1
        )


def _scores(case: Case, sets: Array, values: dict[str, Array]) -> Array:
    """The least eigenvalue over that of the closest pair, so that merging points gains nothing."""
    conditional, floats = case.claim.conditional, {**case.floats, **values}
    matrices = case.grams(sets, floats)
    case.meter.work += 400 + matrices.size * 0.4
    usable = np.isfinite(matrices).all(axis=(1, 2))
    for comparison in case.claim.assumptions.comparisons:
        usable &= at_points(comparison, np.zeros((len(sets), 1)), floats) == 1
        case.meter.work += 50
    matrices[~usable] = 0
    if sets.shape[1] == 1:
        return np.where(usable & (matrices[:, 0, 0] != 0), matrices[:, 0, 0], np.inf)
    units, _ = subsets.normalised(
        subsets.with_rounding_margin(matrices, 1e3 * NOISE, conditional), conditional
    )
    least = np.linalg.eigvalsh(units)[:, 0]
    if units.shape[1] > 2:
        gap = 1 - np.abs(np.tril(units, -1)).max(axis=(1, 2))
    else:
        gap = np.minimum(1, np.square(np.ptp(sets, axis=1) / case.scale).sum(axis=1))
    return np.where(usable, least / (np.abs(gap) + 1e-6), np.inf)
