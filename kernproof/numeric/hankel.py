"""The Fourier transform of a radial function, in floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from kernproof.numeric.float_functions import Array

NODES = 12  # of Gauss-Legendre, in a panel that holds about one wave
HALVINGS = 30  # of the first panel, for what happens near 0
END_HALVINGS = 10  # of the last panel, where a kernel may end like a fractional power
PANELS = 64  # at least; 1/2, 1/4, ... of the radius are then ends of panels, where kinks tend to be


def radial_transform(
    profile: Callable[[Array], Array], dimension: int, radius: float, frequencies: Array
) -> tuple[Array, Array]:
    """The integral of profile(|h|) cos(w.h) over a ball, and that of its absolute value."""
    # Rounding lets the same grid at another scale share its waves.
    r, weights, waves = _rule(dimension, tuple(np.round(frequencies * radius, 10)))
    mass = profile(radius * r) * weights * radius**dimension
    return waves @ mass, np.abs(waves) @ np.abs(mass)


@lru_cache(maxsize=4)
def _rule(dimension: int, frequencies: tuple[float, ...]) -> tuple[Array, Array, Array]:
    """On the unit ball: the radii, their weights, and the mean of each wave over each sphere."""
    count = PANELS * math.ceil(max(1.0, max(frequencies) / (4 * PANELS)))
    near = 1 / count / 2.0 ** np.arange(HALVINGS, 0, -1)
    ends = np.concatenate(
        [[0], near, np.arange(1, count) / count, 1 - near[: -END_HALVINGS - 1 : -1], [1]]
    )
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    widths = np.diff(ends)[:, None] / 2
    r = (ends[:-1, None] + widths * (nodes + 1)).ravel()
    area = 2 * math.pi ** (dimension / 2) / math.gamma(dimension / 2)
    waves = _mean_wave(dimension, np.outer(frequencies, r))
    return r, area * r ** (dimension - 1) * (widths * weights).ravel(), waves


def _mean_wave(dimension: int, phases: Array) -> Array:
    """By the recurrence of Bessel functions where that is stable: it is many times as fast."""
    from scipy.special import hyp0f1, j0, j1

    far, waves = phases > dimension, np.empty_like(phases)
    waves[~far], t = hyp0f1(dimension / 2, -(phases[~far] ** 2) / 4), phases[far]
    wave, later = (np.cos(t), np.sin(t) / t) if dimension % 2 else (j0(t), 2 * j1(t) / t)
    for d in range(2 - dimension % 2, dimension, 2):
        wave, later = later, d * (d + 2) * (later - wave) / t**2
    waves[far] = wave
    return waves
