"""Sampled feature maps beside scikit-learn's: the error of the Gram matrix, and the time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_approximation import AdditiveChi2Sampler, RBFSampler

import kernproof as kp
from benchmarks.claims import random_points
from benchmarks.measure import Row, best_time, seconds
from kernproof.claim import Claim
from kernproof.kernels import Formula
from kernproof.notation import read_claim
from kernproof.numeric.concrete_domain import concrete
from kernproof.numeric.evaluate import constant, gram
from kernproof.numeric.witness.parameters import Parameters
from tests.corpus import read_claims

POINTS, COMPARED, SEEDS = 20_000, 500, 5
SAMPLED, DRAWS = 40_000, 2000


def rows() -> Iterator[Row]:
    yield from map(coverage, ("claims", "held_out"))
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
    exact = Formula(formula).gram(X[:COMPARED])

    def error(make: Callable[[int], Any]) -> float:
        features = (make(seed).fit(X).transform(X[:COMPARED]) for seed in range(SEEDS))
        return float(
            np.mean([np.linalg.norm(F @ F.T - exact) for F in features]) / np.linalg.norm(exact)
        )

    times = [best_time(lambda make=make: make(0).fit_transform(X), 5) for make in (ours, peer)]
    return Row(
        f"{count:,} features of `{formula}` on {domain}, {POINTS:,} points",
        f"error {error(ours):.2g}, {seconds(times[0])}",
        f"{type(peer(0)).__name__}: error {error(peer):.2g}, {seconds(times[1])}",
        f"{times[0] / times[1]:.2f} times as long",
    )


def coverage(name: str) -> Row:
    records = [record for record in read_claims(name) if has_values(record)]
    errors = [sample_error(record) for record in records]
    return Row(
        f"valid claims of `{name}.jsonl` with a map whose {SAMPLED:,} features are within a tenth",
        f"{sum(error < 0.1 for error in errors)} of {len(records)}",
        "",
        f"{sum(error == math.inf for error in errors)} have no map or no sample",
    )


def has_values(record: dict[str, Any]) -> bool:
    """Whether it is a valid kernel with one output, and with nothing unknown but numbers."""
    if not record["valid"] or record.get("conditional") or record.get("variogram"):
        return False
    claim = read_claim(record["formula"], record["domain"], record["assume"])
    return not (claim.assumptions.unknowns or claim.needs_lowering)


def sample_error(record: dict[str, Any], timeout: float | None = 60) -> float:
    """The largest error in the Gram matrix of 8 random points, over its largest diagonal entry."""
    stated = record["formula"], record["domain"], record["assume"]
    claim, generator = read_claim(*stated), np.random.default_rng(1)
    values = random_values(claim, generator)
    domain = concrete(claim.domain, values) if claim.domain.has_formulas else claim.domain
    X = np.hstack([random_points(block, generator) for block in domain.blocks])[:8]
    try:
        features = kp.feature_map(*stated, timeout=timeout).sample(SAMPLED).transform(X, **values)
    except kp.InputError:
        return math.inf
    expected = gram(claim.formula, X, None, values)
    return float(np.abs(features @ features.T - expected).max() / (np.diag(expected).max() or 1))


def random_values(claim: Claim, generator: np.random.Generator) -> dict[str, float]:
    """Normal draws that meet the assumptions; if those are too narrow, the witness search's."""
    whole, comparisons = claim.assumptions.integers, claim.assumptions.comparisons
    for _ in range(DRAWS):
        draws = ((name, generator.normal()) for name in claim.parameters)
        values = {name: float(round(3 * t) if name in whole else t) for name, t in draws}
        if all(constant(each, values) == 1 for each in comparisons):
            return values
    return {name: float(t) for name, t in next(Parameters(claim).settings(generator)).items()}
