"""Values of the parameters at which a kernel varies over about the size of its domain.

A length in metres, or a rate per second, may matter only many orders of magnitude away from 1.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from kernproof.claim.expr import parameters
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.parameters import Parameters, Values
from kernproof.numeric.witness.point_sets import round_scales
from kernproof.numeric.witness.space import FARTHEST, Space, fractions

MAGNITUDES = np.array(round_scales(1e-40, 1e40))  # wide enough for the square of any SI length
FACTORS = fractions("1 3 1/3 10 1/10")  # around the value that is found
ORDINARY_FACTOR = 10  # within this factor of 1, the plain values of a parameter serve
SMALL_WEIGHT = Fraction(1, 10**6)  # all but removes a summand, and meets `> 0`
DECAY = 1 / 8  # of the correlation across the domain; faults of geometry show at long range
MIN_VARIATION = 1e-3  # a parameter that changes the correlations less is not a scale
MAX_SCALES = 8  # parameters that are probed
MAX_AXES = 8  # along which they are probed


def fitted_to_domain(case: Case, allowed: Parameters) -> Iterator[Values]:
    """Each scale is fitted in turn; then all of them move together to either side."""
    pairs = _far_pairs(case.space)
    names = [n for n in parameters(case.formula) if n not in case.claim.assumptions.integers]
    scales: Values = {}
    for name in names[:MAX_SCALES]:
        value = _fitted_value(replace(case, parameters={**case.parameters, **scales}), name, pairs)
        if value is not None and not 1 / ORDINARY_FACTOR <= value <= ORDINARY_FACTOR:
            scales[name] = value
    if not scales:
        return
    changes = [{name: value * factor for name, value in scales.items()} for factor in FACTORS]
    # Noise or a second summand hides the fault, unless its weight is small.
    weights = [name for name in names[:MAX_SCALES] if name not in scales]
    for kept in (*weights, None) if weights else ():
        changes.append({**changes[0], **{name: SMALL_WEIGHT for name in weights if name != kept}})
    for change in changes:
        if values := allowed.completed({**case.parameters, **change}):
            yield values


def _far_pairs(space: Space) -> Array:
    """Pairs a third of the domain apart, or 1 where it has no bounds: along each axis, and all."""
    low, high = space.bounds
    reach = np.where(high - low < FARTHEST / 2, (high - low) / 3, 1)
    axes = np.eye(min(space.dimension, MAX_AXES), space.dimension)
    ends = space.project(space.middle + reach * np.vstack([axes, np.ones(space.dimension)]))
    return np.stack([np.broadcast_to(space.middle, ends.shape), ends], axis=1)


def _fitted_value(case: Case, name: str, pairs: Array) -> Fraction | None:
    """The value at which the correlation of the far pairs has dropped by the share DECAY."""
    sets = np.tile(pairs, (len(MAGNITUDES), 1, 1))
    grams = case.grams(sets, {**case.floats, name: np.repeat(MAGNITUDES, len(pairs))})
    here, there, between = grams[:, 0, 0], grams[:, 1, 1], grams[:, 0, 1]
    change = np.abs(here + there - 2 * between) / (np.abs(here) + np.abs(there))
    change = np.minimum(change, 1).reshape(len(MAGNITUDES), -1).mean(axis=1)
    defined = np.isfinite(change)
    values, change = MAGNITUDES[defined], change[defined]
    if not len(change) or np.ptp(change) < MIN_VARIATION:
        return None
    # An oscillating kernel does so at many values: take the one next to its flat end.
    beyond = np.flatnonzero(change > change.min() + np.ptp(change) * DECAY)
    return Fraction(f"{values[beyond[np.argmin(np.abs(beyond - np.argmin(change)))]]:g}")
