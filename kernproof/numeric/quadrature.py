"""Integrals, sums and products of arrays of floats: NaN where they do not settle."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from kernproof.numeric.float_functions import Array

# The values of the body at many values of its variable, which the first axis counts.
Body: TypeAlias = Callable[[Array], Array]

TOLERANCE = 1e-5  # between two estimates; the finer one of a smooth integral has twice the digits
LEVELS = range(3, 8)  # the step of the double exponential rule is 2^-level
REACH = 4.5  # of that rule's nodes: within 1e-60 of a finite end, and out to 1e30
MAX_TERMS = 1 << 16  # of a finite sum
SERIES_TERMS = (64, 2048)  # enough if the terms fall geometrically; enough to extrapolate
SLOWEST_DECAY = 0.98  # of the tail, when the number of terms doubles
BATCH_ENTRIES = 1 << 17


def integral(body: Body, low: Array, high: Array, size: int) -> Any:
    """By the double exponential rule of Takahasi and Mori. `size` is that of one value."""
    total: Any = 0.0
    mass: Any = 0.0
    for level in LEVELS:
        step, before = 2.0**-level, total
        counts = np.arange(-int(REACH / step), int(REACH / step) + 1)
        total, mass = total / 2, mass / 2
        for u in _batches(step * (counts if level == LEVELS[0] else counts[counts % 2 == 1]), size):
            nodes, weights = _nodes(u, low, high)
            terms = body(nodes) * weights * step
            # Far out, a product of an overflow and an underflow stands for a vanishing term.
            terms = np.where(~np.isfinite(terms) & ((abs(u) > 1.5) | (low == high)), 0.0, terms)
            total, mass = total + terms.sum(axis=0), mass + abs(terms).sum(axis=0)
        unsettled = abs(total - before) > TOLERANCE * mass
        if level > LEVELS[0] and not np.any(abs(total - before) > TOLERANCE**2 * mass):
            break
    return np.where(unsettled, np.nan, total)


def _nodes(u: Array, low: Array, high: Array) -> tuple[Any, Any]:
    v, slope = np.pi / 2 * np.sinh(u), np.pi / 2 * np.cosh(u)
    if np.isinf(low).all() and np.isinf(high).all():
        return np.sinh(v), slope * np.cosh(v)
    if np.isinf(low).all() or np.isinf(high).all():
        return low + np.exp(v) if np.isinf(high).all() else high - np.exp(v), slope * np.exp(v)
    gap = (high - low) / (1 + np.exp(2 * abs(v)))
    return np.where(u < 0, low + gap, high - gap), (high - low) * slope / (2 * np.cosh(v) ** 2)


def series(body: Body, low: Array, high: Array, size: int) -> Any:
    if np.isinf(low).all():
        split = np.zeros_like(high) if np.isinf(high).all() else high
        upper = series(body, split + 1, high, size) if np.isinf(high).all() else 0.0
        return series(lambda j: body(-j), -split, -low, size) + upper
    if not np.isinf(high).all():
        return sum(terms.sum(axis=0) for terms in _terms(body, low, high, size, 0.0))
    for count in SERIES_TERMS:
        sums: Any = [0.0, 0.0, 0.0]
        mass: Any = 0.0
        for j in _batches(np.arange(count, dtype=float), size):
            terms = body(np.ceil(low) + j)
            terms = np.where(np.isnan(terms) & (j >= SERIES_TERMS[0]), 0.0, terms)  # inf / inf
            mass = mass + abs(terms).sum(axis=0)
            for k in range(3):
                sums[k] = sums[k] + (terms * _taper(j * 2**k / count)).sum(axis=0)
        last, earlier = sums[0] - sums[1], sums[1] - sums[2]
        settled = abs(last) <= TOLERANCE**3 * mass
        if np.all(settled):
            break
    # A smooth cut leaves a tail like a power of the count, which Aitken's formula removes.
    ratio = last / earlier
    tail = np.where(abs(ratio) < SLOWEST_DECAY, last * ratio / (1 - ratio), np.nan)
    return sums[0] + np.where(abs(last) <= TOLERANCE**2 * mass, 0.0, tail)


def product(body: Body, low: Array, high: Array, size: int) -> Any:
    total: Any = 1.0
    for terms in _terms(body, low, high, size, 1.0):
        total = total * terms.prod(axis=0)
    return total


def _terms(body: Body, low: Array, high: Array, size: int, empty: float) -> Iterator[Any]:
    counts = np.floor(high) - np.ceil(low) + 1
    usable = counts <= MAX_TERMS
    for j in _batches(np.arange(max(1.0, np.where(usable, counts, 0).max())), size):
        yield np.where(usable, np.where(j < counts, body(np.ceil(low) + j), empty), np.nan)


def _taper(share: Array) -> Any:
    """Falls smoothly from 1 at 1/2 to 0 at 1."""
    s = np.clip(2 * share - 1, 0, 1)
    return 1 / (1 + np.exp(1 / (1 - s) - 1 / s))


def _batches(values: Any, size: int) -> Iterator[Array]:
    step = max(1, BATCH_ENTRIES // max(1, size))
    for start in range(0, len(values), step):
        yield values[start : start + step, None, None, None]
