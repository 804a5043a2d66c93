"""Sampled feature maps beside scikit-learn's: the error of the Gram matrix, and the time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_approximation import AdditiveChi2Sampler, RBFSampler

import kernproof as kp
from benchmarks.measure import Row, best_time, seconds
from kernproof.kernels import Formula

POINTS, COMPARED, SEEDS = 20_000, 500, 5


def rows() -> Iterator[Row]:
    generator = np.random.default_rng(0)
    for dimension in (3, 50):
        X = generator.normal(size=(POINTS, dimension))
        peer = partial(RBFSampler, gamma=1 / dimension, n_components=1000)
        formula = f"exp(-norm(x-z)^2/{dimension})"
        yield compared(formula, "R", X, 1000, lambda seed, peer=peer: peer(random_state=seed))
    X = generator.dirichlet(np.ones(100), POINTS)
    yield compared("sum(2*x*z/(x+z))", "(0,inf)", X, 300, lambda _: AdditiveChi2Sampler())


def compared(formula: str, line: str, X: Any, count: int, peer: Callable[[int], Any]) -> Row:
    domain = f"{line}^{X.shape[1]}"
    ours = partial(kp.feature_map(formula, domain).sample, count)
    gram = Formula(formula).gram(X[:COMPARED])

    def error(make: Callable[[int], Any]) -> float:
        features = (make(seed).fit(X).transform(X[:COMPARED]) for seed in range(SEEDS))
        return float(
            np.mean([np.linalg.norm(F @ F.T - gram) for F in features]) / np.linalg.norm(gram)
        )

    times = [best_time(lambda make=make: make(0).fit_transform(X), 5) for make in (ours, peer)]
    return Row(
        f"{count:,} features of `{formula}` on {domain}, {POINTS:,} points",
        f"error {error(ours):.2g}, {seconds(times[0])}",
        f"{type(peer(0)).__name__}: error {error(peer):.2g}, {seconds(times[1])}",
        f"{times[0] / times[1]:.2f} times as long",
    )
