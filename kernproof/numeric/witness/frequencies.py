"""The stage that looks for a frequency at which a radial kernel's transform is negative."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from kernproof.claim.domains import REALS
from kernproof.numeric.float_functions import Array
from kernproof.numeric.hankel import radial_transform
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.referee import Referee
from kernproof.numeric.witness.scans import Steps

WAVES = (40, 320)  # the highest frequency, times the radius: a first look, and a thorough one
WIDTHS = (4, 30, 1e3, 1e7)  # of the window, in units of the kernel's scale
REACH = 7  # widths; the window is 5e-22 there
ROUNDING = 1e-14  # of the transform, relative to that of the absolute value
MAX_DIMENSION = 16


def frequencies(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    space = case.space
    is_whole = space.is_box and all(block.line == REALS for block, _ in space.parts)
    if not is_whole or case.claim.conditional or space.dimension > MAX_DIMENSION:
        return
    if not _is_radial(case, rng):
        return
    for window, waves in _windows(case):
        radius = float(window[0])
        grid = np.arange(0, waves, 0.5) / radius
        profile = partial(_windowed, case, window[1:])
        values, sizes = radial_transform(profile, space.dimension, radius, grid)
        case.meter.work += 150 * len(grid) * (1 + 3 * (space.dimension > 1))
        depths = values / np.where(sizes > 0, sizes, 1)
        if not depths.min() < -ROUNDING:
            yield None
            continue
        # The first dip that is nearly as deep as any: a low frequency is quicker to check.
        dips = (depths < depths.min() / 100) & (depths <= np.roll(depths, -1))
        frequency = (Fraction(f"{grid[np.argmax(dips)]:.4g}"),)
        point = frequency + (Fraction(0),) * (space.dimension - 1)
        yield referee.submit(case, "spectrum", [point], window=window)


def _profile(case: Case, distances: Array) -> Array:
    points = np.zeros((len(distances), case.space.dimension))
    points[:, 0] = distances
    return case.paired(points, np.zeros_like(points))


def _windowed(case: Case, widths: tuple[Fraction, ...], r: Array) -> Array:
    return _profile(case, r) * (np.exp(-((r / float(widths[0])) ** 2)) if widths else 1)


def _is_radial(case: Case, rng: np.random.Generator) -> bool:
    xs, zs = rng.normal(size=(2, 8, case.space.dimension)) * case.scale / 3
    return np.allclose(case.paired(xs, zs), _profile(case, np.linalg.norm(xs - zs, axis=1)))


def _windows(case: Case) -> Iterator[tuple[tuple[Fraction, ...], int]]:
    """A radius alone where the kernel ends; else with the width of a Gaussian."""
    distances = case.scale * np.geomspace(0.01, 1e4, 1200)
    values = np.abs(_profile(case, distances))
    last = np.flatnonzero(values)[-1:]
    if last.size and last[0] + 1 < len(values) and values[last[0]] > 1e-100:
        candidates = (Fraction(f"{distances[last[0] + 1]:.{digits}g}") for digits in (1, 2, 3))
        end = next((c for c in candidates if c > distances[last[0]]), None)
        radius = end or Fraction(f"{distances[last[0] + 1] * 1.01:.3g}")
        yield from (((radius,), waves) for waves in WAVES)
        return
    for width in (Fraction(f"{case.scale * each:.1g}") for each in WIDTHS):
        yield (REACH * width, width), WAVES[1]
