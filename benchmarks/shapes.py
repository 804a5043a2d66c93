"""How the time of a proof grows with the dimension."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import kernproof as kp
from benchmarks.measure import Row, best_time, seconds


def rows() -> Iterator[Row]:
    yield growth("scikit-learn's Matérn with a scale for each input, plus noise", matern, 100)
    yield growth("`x[0]*z[0] + exp(-norm(x-z)^2)`", with_one_entry, 1000)


def matern(dimension: int) -> kp.Verdict:
    return kp.check(ConstantKernel() * Matern(np.ones(dimension), nu=2.5) + WhiteKernel())


def with_one_entry(dimension: int) -> kp.Verdict:
    return kp.check("x[0]*z[0] + exp(-norm(x-z)^2)", f"R^{dimension}")


def growth(name: str, check: Callable[[int], kp.Verdict], dimension: int) -> Row:
    small, large = (len(check(each).proof or ()) for each in (3, dimension))
    assert small and large, "it was not proved"
    low, high = (best_time(partial(check, each), repeats=5) for each in (3, dimension))
    return Row(
        f"{name}, on R^{dimension}",
        f"{seconds(high)}, {large} steps",
        f"on R^3 {seconds(low)}, {small} steps",
        f"{high / low:.1f} times as long",
    )
