"""The Fourier transform of a radial function, in floats."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from kernproof.numeric.float_functions import Array

NODES = 12  # of Gauss-Legendre, in a panel that holds about one wave
HALVINGS = 30  # of the first panel, for what happens near 0
PANELS = 64  # at least; 1/2, 1/4, ... of the radius are then ends of panels, where kinks tend to be


def radial_transform(
    profile: Callable[[Array], Array], dimension: int, radius: float, frequencies: Array
) -> tuple[Array, Array]:
    """The integral of profile(|h|) cos(w.h) over a ball, and that of its absolute value."""
    from scipy.special import hyp0f1

    count = PANELS * math.ceil(max(1.0, frequencies.max() * radius / (4 * PANELS)))
    near = radius / count / 2.0 ** np.arange(HALVINGS, 0, -1)
    ends = np.concatenate([[0], near, radius * np.arange(1, count + 1) / count])
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    widths = np.diff(ends)[:, None] / 2
    r = (ends[:-1, None] + widths * (nodes + 1)).ravel()
    area = 2 * math.pi ** (dimension / 2) / math.gamma(dimension / 2)
    mass = area * profile(r) * r ** (dimension - 1) * (widths * weights).ravel()
    phases = np.outer(frequencies, r)
    waves = np.cos(phases) if dimension == 1 else hyp0f1(dimension / 2, -(phases**2) / 4)
    return waves @ mass, np.abs(waves) @ np.abs(mass)
