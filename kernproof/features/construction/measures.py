"""Quadrature for the measures of Bernstein, Lévy and Schoenberg, from the function alone.

Each theorem says that a function is a mixture of simple ones. The weights of a grid of those are
fitted by least squares with weights >= 0, and the grid is then refined around the ones in use.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import hyp0f1

from kernproof.features.construction.columns import Array

Function = Callable[[Array], Array]

ARGUMENTS = np.concatenate([[0], np.geomspace(1e-8, 1e8, 400)])
RATES = np.geomspace(1e-9, 1e9, 91)
REFINEMENTS, REFINED = 4, 8  # rounds, and the places that each looks at more closely
RIDGE = 1e-7  # neighbours in a grid are nearly alike, and would keep the solver going
REACH, BANDS = 16, 240  # of a radial function, in half widths; the bands of frequency that resolves
TERMS = 200  # of a sum or a quadrature
DECAYED = 0.1  # of its value at 0, at the far end of the reach: below this it has a density


class Measure(NamedTuple):
    places: Array
    weights: Array


def _weights(basis: Array, target: Array, scale: Array) -> Array:
    """Each row counts relative to its scale."""
    usable = np.isfinite(target) & (scale > 0) & np.isfinite(basis).all(axis=1)
    rows = basis[usable] / scale[usable, None]
    sizes = np.abs(rows).max(axis=0).clip(1e-150)
    count = basis.shape[1]
    rows, wanted = np.vstack([rows / sizes, RIDGE * np.eye(count)]), (target / scale)[usable]
    return nnls(rows, np.append(wanted, np.zeros(count)), maxiter=50 * count)[0] / sizes


def _fitted(basis: Function, places: Array, target: Array, scale: Array) -> Measure:
    for _ in range(REFINEMENTS):
        columns = basis(places)
        parts = np.nanmax(np.abs(columns) / scale[:, None], axis=0) * _weights(
            columns, target, scale
        )
        used = np.argsort(-parts)[: min(REFINED, np.count_nonzero(parts))]
        below, above = (places[(used + step).clip(0, len(places) - 1)] for step in (-1, 1))
        places = np.unique([*places, *(places[used] + below) / 2, *(places[used] + above) / 2])
    weights = _weights(basis(places), target, scale)
    return Measure(places[weights > 0], weights[weights > 0])


def of_monotone(function: Function, usual: Array) -> Measure:
    """function(t) is the sum of weight * exp(-place * t). `usual` are t's diagonal values."""
    least = max(float(usual.min()) * 1e-4, 0)
    t = ARGUMENTS + least
    target, floor = function(t), 1e-3 * np.nanmin(function(usual))
    scale = np.maximum(target, floor)
    return _fitted(lambda s: np.exp(-np.outer(t, s)), np.append(0, RATES), target, scale)


def of_bernstein(function: Function, least: float) -> tuple[float, Measure]:
    """function(least + t) is a constant, plus the sum of weight * (1 - exp(-place * t))."""
    values = function(least + ARGUMENTS)
    t, values = ARGUMENTS[np.isfinite(values)], values[np.isfinite(values)]
    target = values - values[0]
    scale = np.maximum(target, 1e-6 * np.abs(values[t <= 1]).max())
    return values[0], _fitted(lambda s: -np.expm1(-np.outer(t, s)), RATES / 100, target, scale)


def of_series(
    function: Function, reach: float, has_signs: bool, degrees: int, waves: bool
) -> Array:
    """The weights of t^n for n below `degrees`, then, with `waves`, of `hyperbolic` functions."""
    t = reach * np.cos(np.append(np.geomspace(1e-4, 1e-2, 40), np.linspace(0, np.pi / 2, 250)))
    t = np.append(t, -t) if has_signs else t
    basis = (t[:, None] / reach) ** np.arange(degrees)
    if waves:
        basis = np.hstack([basis, hyperbolic(t[:, None] / reach)])
    sizes = np.abs(function(np.abs(t)))
    scale = np.maximum(sizes, np.abs(function(np.array([min(reach, 1) / 4]))).clip(1e-9))
    return _weights(basis, function(t), scale)


STEEPNESS = np.concatenate([np.geomspace(0.5, 200, 200), np.geomspace(220, 1e7, 60)])


def hyperbolic(t: Array) -> Array:
    """cosh(s*t)/exp(s) for each steepness s, and then sinh(s*t)/exp(s)."""
    rising, falling = np.exp(STEEPNESS * (t - 1)), np.exp(-STEEPNESS * (t + 1))
    return np.hstack([rising + falling, rising - falling]) / 2


def of_planar_norm(order: float) -> Measure:
    """The norm of v is the sum of weight * |v . u|, for the unit vector u at each angle."""
    angles = np.linspace(0, np.pi, 720, endpoint=False)
    target = np.linalg.norm([np.cos(angles), np.sin(angles)], order, axis=0)
    weights = _weights(np.abs(np.cos(angles[:, None] - angles[::10])), target, target)
    return Measure(angles[::10][weights > 0], weights[weights > 0])


def of_radial(function: Function, dimension: int) -> tuple[Array, Array, Array]:
    """Bands of frequency with their weights: function(r) is a mixture of waves from those bands."""
    top, steps = function(np.zeros(1))[0], np.geomspace(1e-8, 1e8, 1601)
    width = steps[np.argmax(~(function(steps) > top / 2))] if top else 1.0
    r = width * np.concatenate([np.geomspace(1e-4, 0.1, 60), np.linspace(0, REACH, 700)])
    target, step = function(r), np.pi / (2 * REACH * width)

    def waves(frequencies: Array) -> Array:
        phases = np.outer(r, frequencies)
        return np.cos(phases) if dimension == 1 else hyp0f1(dimension / 2, -(phases**2) / 4)

    edges = step * np.concatenate([np.arange(BANDS), np.geomspace(BANDS, 1e5, 30)])
    if np.abs(target[-150:]).max() > DECAYED * top:
        places, weights = _fitted(waves, edges, target, np.ones_like(r))
        return places, places, weights
    inside = (np.arange(6) + 0.5) / 6
    basis = np.mean([waves(edges[:-1] + part * np.diff(edges)) for part in inside], axis=0)
    weights = _weights(np.hstack([np.ones((len(r), 1)), basis]), target, np.ones_like(r))
    used = weights > 0
    return np.append(0, edges[:-1])[used], np.append(0, edges[1:])[used], weights[used]


def nodes_between(low: float, high: float, is_sum: bool) -> Measure:
    """The first whole numbers of a sum; for an integral, a double-exponential rule."""
    if is_sum:
        terms = np.arange(max(low, -TERMS), min(high, max(low, 0) + TERMS) + 1)
        return Measure(terms, np.ones(len(terms)))
    steps = np.linspace(-3, 3, TERMS)
    inner, slope = np.pi / 2 * np.sinh(steps), np.pi / 2 * np.cosh(steps) * (steps[1] - steps[0])
    if np.isfinite([low, high]).all():
        half = (high - low) / 2
        return Measure(low + half * (1 + np.tanh(inner)), half * slope / np.cosh(inner) ** 2)
    if np.isinf([low, high]).all():
        return Measure(np.sinh(inner), slope * np.cosh(inner))
    return Measure(
        low + np.exp(inner) if np.isfinite(low) else high - np.exp(inner), slope * np.exp(inner)
    )
