"""The stage that looks for a frequency at which a radial kernel's transform is negative."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement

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
MAX_OUTPUTS = 4


def frequencies(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    """A last entry with a few values is taken for the output."""
    blocks = [block for block, _ in case.space.parts]
    labels = blocks.pop().line.values if blocks[1:] and blocks[-1].size == 1 else ()
    kernel = _Radial(case, labels)
    is_whole = all(block.kind == "box" and block.line == REALS for block in blocks)
    fits = kernel.dimension == sum(block.size or 0 for block in blocks) <= MAX_DIMENSION
    if case.claim.conditional or len(labels) > MAX_OUTPUTS or not (is_whole and fits):
        return
    if not kernel.is_radial(rng):
        return
    for window, waves in _windows(kernel):
        grid = np.arange(0, waves, 0.5) / float(window[0])
        values, sizes = kernel.transforms(window, grid)
        case.meter.work += 8 * values.size
        if not np.isfinite(values).all():
            return
        least, directions = np.linalg.eigh(values)
        depths = least[:, 0] / np.where(sizes > 0, sizes, 1)
        if not depths.min() < -ROUNDING:
            yield None
            continue
        # The first dip that is nearly as deep as any: a low frequency is quicker to check.
        dip = np.argmax((depths < depths.min() / 100) & (depths <= np.append(depths[1:], np.inf)))
        point = (Fraction(f"{grid[dip]:.4g}"), *[Fraction(0)] * (case.space.dimension - 1))
        weights = [round(1000 * each) for each in directions[dip, :, 0]] if labels else []
        yield referee.submit_spectrum(
            case, (*point[: kernel.dimension], *labels[:1]), window, weights
        )


@dataclass(frozen=True)
class _Radial:
    case: Case
    labels: tuple[Fraction, ...]

    @property
    def dimension(self) -> int:
        return self.case.space.dimension - bool(self.labels)

    def at(self, xs: Array, zs: Array, outputs: tuple[int, int] = (0, 0)) -> Array:
        if self.labels:
            columns = (np.full(len(xs), float(self.labels[each])) for each in outputs)
            xs, zs = map(np.column_stack, zip((xs, zs), columns, strict=True))
        return self.case.paired(xs, zs)

    def profile(self, r: Array, outputs: tuple[int, int] = (0, 0), width: float = np.inf) -> Array:
        points = np.outer(r, np.eye(self.dimension)[0])
        return self.at(points, 0 * points, outputs) * np.exp(-((r / width) ** 2))

    def is_radial(self, rng: np.random.Generator) -> bool:
        xs, zs = rng.normal(size=(2, 8, self.dimension)) * self.case.scale / 3
        return np.allclose(self.at(xs, zs), self.profile(np.linalg.norm(xs - zs, axis=1)))

    def transforms(self, window: tuple[Fraction, ...], grid: Array) -> tuple[Array, Array]:
        """The matrix at each frequency, and the size of the terms that made it."""
        count, (radius, width) = len(self.labels) or 1, (*map(float, window), np.inf)[:2]
        values, sizes = np.empty((len(grid), count, count)), np.zeros(len(grid))
        for i, j in combinations_with_replacement(range(count), 2):
            profile = partial(self.profile, outputs=(i, j), width=width)
            values[:, i, j], size = radial_transform(profile, self.dimension, radius, grid)
            values[:, j, i], sizes = values[:, i, j], sizes + size
        return values, sizes


def _windows(kernel: _Radial) -> Iterator[tuple[tuple[Fraction, ...], int]]:
    """A radius alone where the kernel ends; else with the width of a Gaussian."""
    case = kernel.case
    distances = case.scale * np.geomspace(0.01, 1e4, 1200)
    values = np.abs(kernel.profile(distances))
    last = np.flatnonzero(values)[-1:]
    if last.size and last[0] + 1 < len(values) and values[last[0]] > 1e-100:
        candidates = (Fraction(f"{distances[last[0] + 1]:.{digits}g}") for digits in (1, 2, 3))
        end = next((c for c in candidates if c > distances[last[0]]), None)
        radius = end or Fraction(f"{distances[last[0] + 1] * 1.01:.3g}")
        yield from (((radius,), waves) for waves in WAVES)
        return
    for width in (Fraction(f"{case.scale * each:.1g}") for each in WIDTHS):
        yield (REACH * width, width), WAVES[1]
