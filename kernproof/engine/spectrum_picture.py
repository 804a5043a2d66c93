"""Draws the Fourier transform that a spectrum witness shows to be negative."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from kernproof.claim import Claim
from kernproof.numeric.evaluate import paired
from kernproof.numeric.float_functions import Array
from kernproof.numeric.hankel import radial_transform
from kernproof.report.finding import Finding, Witness
from kernproof.report.mathtext import verdict_title
from kernproof.report.spectrum_plot import draw_spectrum

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_transform(finding: Finding, claim: Claim, witness: Witness) -> Figure:
    (point,), (radius, *widths) = witness.points, map(float, witness.window)
    values = {name: float(value) for name, value in witness.parameters.items()}

    def profile(r: Array) -> Array:
        xs = np.outer(r, np.eye(len(point))[0])
        window = np.exp(-((r / widths[0]) ** 2)) if widths else 1
        if not witness.weights:
            return paired(claim.formula, xs, 0 * xs, values) * window
        mixed = np.zeros(len(r))
        for (i, v), (j, w) in product(enumerate(map(float, witness.weights)), repeat=2):
            ends = (np.column_stack([p, np.full(len(r), k)]) for p, k in ((xs, i), (0 * xs, j)))
            mixed += v * w * paired(claim.formula, next(ends), next(ends), values)
        return mixed * window

    frequencies = np.linspace(0, max(1.5 * float(point[0]), 30 / radius), 600)
    transform, _ = radial_transform(profile, len(point), radius, frequencies)
    marked = float(point[0]), float(witness.value)
    return draw_spectrum(
        verdict_title(finding), frequencies, transform, "Fourier transform", marked
    )
