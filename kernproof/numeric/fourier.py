"""The spectral density of a stationary kernel, by quadrature."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kernproof.claim import Expr
from kernproof.errors import InputError
from kernproof.numeric import evaluate
from kernproof.numeric.float_functions import Array
from kernproof.numeric.hankel import radial_transform

STEPS = np.geomspace(1e-9, 1e9, 1801)
NEGLIGIBLE, SLOW = 1e-9, 0.02  # of k(x,x): where the kernel has ended, and where it has no density
MAX_REACH = 400  # half widths; a kernel that lasts longer is tapered off
GRID_POINTS = {2: 600, 3: 100}  # along each axis, for a kernel that is not radial
BANDWIDTH = 8  # over the half width


class Transform:
    def __init__(self, kernel: Expr, dimension: int, values: Mapping[str, Any]) -> None:
        self._kernel, self._dimension, self._values = kernel, dimension, values
        axes = np.eye(dimension)
        profiles = np.array([self._at(np.outer(STEPS, axis)) for axis in axes[:3]])
        top = self._at(np.zeros((1, dimension)))[0]
        with np.errstate(all="ignore"):  # a top of 0 is refused below
            sizes = np.abs(np.nan_to_num(profiles)) / abs(top)
            self._widths = STEPS[np.argmax(profiles / top < 0.5, axis=1)]
        self._require_stationary(top)
        if not np.isfinite(top) or (sizes[:, STEPS > MAX_REACH * self._widths.max()] > SLOW).any():
            raise InputError(
                "this kernel does not fall to 0 far away, so its spectrum has atoms or poles",
                suggestion="feature_map shows its waves",
            )
        self._ends = STEPS[::-1][np.argmax(sizes[:, ::-1] > NEGLIGIBLE, axis=1)] * 1.03
        self.bandwidth = BANDWIDTH / self._widths[0]

    def _at(self, gaps: Array) -> Array:
        return evaluate.paired(self._kernel, gaps, np.zeros_like(gaps), self._values)

    def _probes(self) -> Array:
        return np.random.default_rng(0).normal(0, self._widths.min(), (2, 24, self._dimension))

    def _require_stationary(self, top: float) -> None:
        for scale in (1 / self._widths.min(), 1, 30):
            gaps, shifts = self._probes() * scale
            moved = evaluate.paired(self._kernel, gaps + shifts, shifts, self._values)
            if not np.allclose(moved, self._at(gaps), 1e-6, 1e-7 * abs(top), equal_nan=True):
                raise InputError("this kernel is not stationary: it depends on more than x - z")

    def __call__(self, frequencies: Array) -> Array:
        """At the vectors in the rows."""
        size, gaps = self._dimension, self._probes()[0]
        first = np.eye(size)[0]
        if not np.allclose(self._at(gaps), self._at(np.outer(np.linalg.norm(gaps, axis=1), first))):
            return self._on_a_grid(frequencies)
        radius = min(self._ends[0], MAX_REACH * self._widths[0])

        def profile(r: Array) -> Array:
            return self._at(np.outer(r, first)) * _taper(r / radius, radius < self._ends[0])

        lengths = np.linalg.norm(frequencies, axis=1)
        return radial_transform(profile, size, radius, lengths)[0] / (2 * math.pi) ** size

    def _on_a_grid(self, frequencies: Array) -> Array:
        size = self._dimension
        if size not in GRID_POINTS:
            raise InputError("past 3 dimensions, a density is found for radial kernels only")
        radii = np.minimum(self._ends, 2 * BANDWIDTH * self._widths)
        sides = [np.linspace(-radius, radius, GRID_POINTS[size] + 1) for radius in radii]
        grid = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1)
        values = self._at(grid.reshape(-1, size)).reshape(grid.shape[:-1])
        values = values * _taper(np.abs(grid / radii), radii < self._ends).prod(axis=-1)
        waves = [
            np.exp(1j * np.outer(w, side)) for w, side in zip(frequencies.T, sides, strict=True)
        ]
        letters = "abc"[:size]
        total = np.einsum(
            f"{letters},{','.join('w' + a for a in letters)}->w", values, *waves, optimize=True
        )
        return np.asarray(total.real * np.prod(2 * radii / GRID_POINTS[size] / (2 * math.pi)))


def _taper(share: Array, is_cut: Any) -> Array:
    """1, and then smoothly down to 0 over the outer half of a kernel that is cut off."""
    return np.where(is_cut, np.cos(np.pi * (share - 0.5).clip(0)) ** 2, 1)
