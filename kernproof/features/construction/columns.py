"""Sampled features. The mean of F(x) conj(F(z)) over the columns F tends to the kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import ndtri

LEAST_SHARE = 0.05  # of the columns, spread evenly: points unlike the usual ones need every part
FEW_DIMENSIONS = 8  # up to here quasi-random directions do better, and beyond orthogonal ones

Array: TypeAlias = Any


class Values(NamedTuple):
    """size * exp(growth + i*phase). Each has a row for each point and a column for each feature,
    or broadcasts to that. Factors of a product may leave the floats, and their growths cancel."""

    size: Array = 1.0
    phase: Array = 0.0
    growth: Array = 0.0

    @property
    def is_real(self) -> bool:
        return not np.iscomplexobj(self.size) and np.ndim(self.phase) == 0

    def scaled(self, factor: Array) -> Values:
        return self._replace(size=self.size * factor)

    def grown(self) -> Values:
        return Values(self.size * np.exp(self.growth), self.phase)

    def whole(self) -> Array:
        size = self.grown().size
        return size if np.ndim(self.phase) == 0 else size * np.exp(1j * self.phase)


Columns: TypeAlias = Callable[[Array], Values]  # of points in rows


def product(factors: Sequence[Columns]) -> Columns:
    """The factors must have been drawn independently."""

    def columns(points: Array) -> Values:
        first, *others = [*(factor(points) for factor in factors)] or [Values()]
        for each in others:
            first = Values(
                first.size * each.size, first.phase + each.phase, first.growth + each.growth
            )
        return first

    return columns


def uniform(count: int, generator: np.random.Generator) -> Array:
    """One number in each of `count` equal parts of (0,1), in random order."""
    return (generator.permutation(count) + generator.uniform(1e-9, 1, count)) / count


def choices(shares: Array, count: int, generator: np.random.Generator) -> tuple[Array, Array]:
    """An index for each column, drawn about in proportion to the shares, and its probability."""
    shares = np.nan_to_num(np.asarray(shares, dtype=float), posinf=0)
    chances = (1 - LEAST_SHARE) * shares / (shares.sum() or 1) + LEAST_SHARE / len(shares)
    chances /= chances.sum()
    chosen = np.searchsorted(np.cumsum(chances)[:-1], uniform(count, generator))
    counts = np.bincount(chosen, minlength=len(shares))
    return chosen, (counts / count if counts.all() else chances)[chosen]


def side_by_side(
    shares: Array, draw: Callable[[int, Array], Columns], count: int, generator: np.random.Generator
) -> Columns:
    """A sum of kernels. `draw` gives those of one part, for the columns at some places."""
    chosen, chances = choices(shares, count, generator)
    places = {int(part): np.flatnonzero(chosen == part) for part in np.unique(chosen)}
    parts = [(own, draw(part, own)) for part, own in places.items()]

    def columns(points: Array) -> Values:
        found = [(own, each(points).grown()) for own, each in parts]
        size = np.empty((len(points), count), np.result_type(*(each.size for _, each in found)))
        phase = np.zeros(size.shape) if any(np.ndim(each.phase) for _, each in found) else 0.0
        for own, each in found:
            size[:, own] = each.size / np.sqrt(chances[own])
            if isinstance(phase, np.ndarray):
                phase[:, own] = each.phase
        return Values(size, phase)

    return columns


def normal_vectors(dimension: int, count: int, generator: np.random.Generator) -> Array:
    """A standard normal vector in each column, spread more evenly than independent ones."""
    if dimension == 1:
        return ndtri(uniform(count, generator))[None]
    if dimension <= FEW_DIMENSIONS:
        from scipy.stats import qmc

        cube = qmc.Sobol(dimension, seed=generator).random_base2((count - 1).bit_length())[:count]
        return ndtri(generator.permutation(cube).clip(1e-12, 1 - 1e-12)).T
    width = min(dimension, count)
    blocks, triangles = np.linalg.qr(
        generator.standard_normal((-(-count // width), dimension, width))
    )
    blocks = blocks * np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None]
    directions = generator.permutation(np.hstack([*blocks])[:, :count], axis=1)
    return directions * np.sqrt(generator.chisquare(dimension, count))
