"""Mercer maps of large data beside scikit-learn's Nystroem."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.kernel_approximation import Nystroem

import kernproof as kp
from benchmarks.measure import Row, best_time, seconds
from kernproof.kernels import Gaussian

POINTS, DIMENSION, RANK = 1_000_000, 8, 200
GAMMA = 1 / DIMENSION  # scikit-learn's default
CLUSTERS, CLUSTER_POINTS = 50, 40


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    normal = random.normal(size=(POINTS, DIMENSION))
    tenth = normal[: POINTS // 10]
    task = f"rank-{RANK} Mercer map of {POINTS:,} points in R^{DIMENSION}"

    short = best_time(lambda: _ours(tenth))
    ours = best_time(lambda: _ours(normal), repeats=2)
    peer = best_time(lambda: _nystroem(normal), repeats=2)
    yield Row(task, seconds(ours), f"Nystroem {seconds(peer)}", f"{ours / peer:.2f} of its time")
    growth = f"{ours / short:.1f}-fold"
    yield Row("its time, from a tenth of the points", seconds(ours), seconds(short), growth)
    peak, result = peak_bytes(lambda: _ours(normal)), POINTS * RANK * 8
    size = f"the result {result / 1e9:.2f} GB"
    yield Row("its memory", f"{peak / 1e9:.2f} GB", size, f"{peak / result:.2f} of it")

    centres = np.repeat(5 * random.normal(size=(CLUSTERS, DIMENSION)), CLUSTER_POINTS, axis=0)
    clustered = np.vstack([tenth / 2, centres + random.normal(size=centres.shape) / 10])
    for name, points in (("normal", tenth), ("clustered", clustered)):
        mine, theirs = _lost_trace(_ours(points)), _lost_trace(_nystroem(points))
        yield Row(
            f"share of the trace lost at rank {RANK}, {len(points):,} {name} points",
            f"{mine:.4f}",
            f"Nystroem {theirs:.4f}",
            f"{mine / theirs:.2f} of its error",
        )


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _ours(points: np.ndarray) -> np.ndarray:
    return kp.mercer_map(Gaussian(gamma=GAMMA), points, rank=RANK).features


def _nystroem(points: np.ndarray) -> np.ndarray:
    return Nystroem(gamma=GAMMA, n_components=RANK, random_state=0).fit_transform(points)


def _lost_trace(features: np.ndarray) -> float:
    """The remainder is PSD, so its trace is its nuclear norm."""
    return 1 - float(np.vdot(features, features)) / len(features)
