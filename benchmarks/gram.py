"""The Gram test beside eigenvalues, and the nearest correlation matrix beside statsmodels."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

import kernproof as kp
from benchmarks.measure import DATA, Row, best_time, seconds
from benchmarks.mercer import peak_bytes

SIZE = 4000


def rows() -> Iterator[Row]:
    points = np.random.default_rng(0).normal(size=(SIZE, 8))
    yield from _status("definite", np.exp(-cdist(points, points, "sqeuclidean") / 2))
    # The hardest singular case: nothing shows until the last row.
    points[-1] = points[0]
    yield from _status("semidefinite", np.exp(-cdist(points, points, "sqeuclidean") / 2))
    if (path := DATA / "correlation" / "usgs13.csv").exists():
        yield _nearest_correlation(np.loadtxt(path, delimiter=","))


def _status(status: str, matrix: np.ndarray) -> Iterator[Row]:
    assert kp.check_gram(matrix).status == status
    ours = best_time(lambda: kp.check_gram(matrix).status)
    peer = best_time(lambda: np.linalg.eigvalsh(matrix), repeats=2)
    task = f"status of a {status} {SIZE:,} x {SIZE:,} matrix"
    yield Row(task, seconds(ours), f"eigvalsh {seconds(peer)}", f"{peer / ours:.1f}x")
    peak = peak_bytes(lambda: kp.check_gram(matrix).status)
    size = f"the matrix {matrix.nbytes / 1e6:.0f} MB"
    copies = f"{peak / matrix.nbytes:.2f} copies"
    yield Row("its extra memory", f"{peak / 1e6:.0f} MB", size, copies)


def _nearest_correlation(matrix: np.ndarray) -> Row:
    from statsmodels.stats.correlation_tools import corr_nearest

    results = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it stops at its limit of iterations, and says so
        peer = best_time(lambda: results.append(corr_nearest(matrix)), repeats=1)
    assert np.allclose(kp.repair(matrix, "correlation"), results[0], atol=1e-6)
    ours = best_time(lambda: kp.repair(matrix, "correlation"), repeats=10)
    task = "nearest correlation matrix to usgs13"
    return Row(task, seconds(ours), f"statsmodels {seconds(peer)}", f"{peer / ours:,.0f}x")
