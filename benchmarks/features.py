"""Finding a feature map beside sympy.expand, and applying it beside PolynomialFeatures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import sympy
from sklearn.preprocessing import PolynomialFeatures
from sympy.core.cache import clear_cache

import kernproof as kp
from benchmarks.measure import Row, best_time, seconds

# Points, entries and degree: many features, many points, wide points, and a single prediction.
BATCHES = [(5_000, 10, 5), (200_000, 10, 2), (2_000, 100, 2), (1, 10, 5)]


def rows() -> Iterator[Row]:
    yield from _expansion(dimension=10, degree=5)
    for batch in BATCHES:
        yield _transform(*batch)


def _polynomial(dimension: int, degree: int) -> kp.FeatureMap:
    phi = kp.feature_map(f"(dot(x,z)+c)^{degree}", f"R^{dimension}", ["c >= 0"])
    assert len(phi) == math.comb(dimension + degree, degree) and phi.minimal
    return phi


def _expansion(dimension: int, degree: int) -> Iterator[Row]:
    """SymPy's cache is emptied before each run of either side; kernproof keeps no map."""
    x, z = (sympy.symbols(f"{point}:{dimension}") for point in "xz")
    kernel = (sum(a * b for a, b in zip(x, z, strict=True)) + sympy.Symbol("c")) ** degree
    peer = best_time(lambda: (clear_cache(), sympy.expand(kernel)))
    against = f"sympy.expand {seconds(peer)}"
    ours = best_time(lambda: _polynomial(dimension, degree), repeats=5)
    task = f"map of (dot(x,z)+c)^{degree} on R^{dimension}, confirmed"
    yield Row(task, seconds(ours), against, f"{peer / ours:.1f}x")
    ours = best_time(lambda: (clear_cache(), _polynomial(dimension, degree).features))
    yield Row("the same, as SymPy expressions", seconds(ours), against, f"{peer / ours:.1f}x")


def _transform(count: int, dimension: int, degree: int) -> Row:
    """Our result is in column order, which the peer gives on request, and faster."""
    points = np.random.default_rng(0).normal(size=(count, dimension))
    phi = _polynomial(dimension, degree)
    image = phi.transform(points[:50], c=1.0)
    assert np.allclose(image @ image.T, (points[:50] @ points[:50].T + 1) ** degree, atol=1e-6)
    ours = best_time(lambda: phi.transform(points, c=1.0), repeats=7)
    peers = (PolynomialFeatures(degree, order=layout).fit(points) for layout in "CF")
    peer, by_columns = (best_time(partial(p.transform, points), repeats=7) for p in peers)
    return Row(
        f"transform {count:,} x {dimension} to {len(phi):,} features",
        seconds(ours),
        f'PolynomialFeatures {seconds(peer)}; with order="F" {seconds(by_columns)}',
        f"{peer / ours:.1f}x; {by_columns / ours:.1f}x",
    )
