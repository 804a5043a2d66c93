"""How fast claims are decided and replayed, and what the usual numerical tests get wrong."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

import kernproof as kp
from benchmarks.measure import Row, seconds
from kernproof.claim import Block, Claim
from kernproof.claim.reading import claim_from_dict
from kernproof.numeric.evaluate import constant, gram
from tests.corpus import read_claims

T = TypeVar("T")

COLD_RUNS = 7
# The usual test, as people write it: 100 normal points, in 3 dimensions unless told otherwise.
POINTS, DIMENSION, TOLERANCE = 100, 3, 1e-10


def decide(record: dict[str, Any]) -> kp.Verdict:
    claim = record["formula"], record["domain"], record["assume"]
    question = {key: record[key] for key in ("conditional", "variogram", "strict") if key in record}
    return kp.check(*claim, **question)


def is_wrong(record: dict[str, Any], verdict: kp.Verdict) -> bool:
    return verdict.status == ("refuted" if record["valid"] else "proved")


def rows() -> Iterator[Row]:
    yield from cold_start()
    records = read_claims("claims")
    kp.check("tanh(dot(x,z))")
    kp.check("exp(c*x*z)", assume="c > 0")
    checks = [timed(partial(decide, record)) for record in records]
    verdicts, times = [verdict for verdict, _ in checks], [took for _, took in checks]
    yield Row(f"warm `kp.check`, the {len(times)} claims of `claims.jsonl`", *spread(times))
    certificates = [each.to_dict(hints=False) for each in verdicts if each.status != "undecided"]
    replays = [timed(partial(kp.verify, certificate))[1] for certificate in certificates]
    yield Row(f"`kp.verify`, {len(replays)} certificates", *spread(replays))
    yield from accuracy(records, verdicts)
    advised = [
        timed(partial(getattr, each, "hints")) for each in verdicts if each.status != "proved"
    ]
    found = sum(bool(hints) for hints, _ in advised)
    yield Row(
        f"hints, on request: found for {found} of {len(advised)} claims",
        *spread([took for _, took in advised]),
    )


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def spread(times: list[float]) -> tuple[str, str, str]:
    middle, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return f"median {seconds(middle)}", "", f"95% within {seconds(high)}"


def cold_start() -> Iterator[Row]:
    check = [sys.executable, "-m", "kernproof", "check"]
    commands = {
        "peer": [sys.executable, "-c", "import sympy"],
        "a proof": [*check, "exp(-g*norm(x-z)^2)", "--assume", "g > 0"],
        "a refutation with its hint": [*check, "(x*z + c)^2"],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(COLD_RUNS):  # in turn, so that a busy moment hits all alike
        for name, command in commands.items():
            run, took = timed(partial(subprocess.run, command, capture_output=True))
            assert run.returncode in (0, 1) and not run.stderr, run.stderr
            times[name].append(took)
    peer = statistics.median(times.pop("peer"))
    for name, ours in ((name, statistics.median(each)) for name, each in times.items()):
        yield Row(
            f"cold `kernproof check`, {name}",
            seconds(ours),
            f"`import sympy` {seconds(peer)}",
            f"{ours / peer:.1f} times as long",
        )


def accuracy(records: list[dict[str, Any]], verdicts: list[kp.Verdict]) -> Iterator[Row]:
    pairs = list(zip(records, verdicts, strict=True))
    ours = sum(is_wrong(*pair) for pair in pairs)
    rng = np.random.default_rng(0)
    matrices = [random_gram(claim_from_dict(record), rng) for record in records]
    for name, test in USUAL_TESTS.items():
        answers = [np.isfinite(K).all() and np.allclose(K, K.T) and test(K) for K in matrices]
        wrong = Counter(
            r["valid"] for r, said in zip(records, answers, strict=True) if said != r["valid"]
        )
        yield Row(
            f"wrong answers on {len(records)} claims, beside {name}",
            str(ours),
            f"{wrong.total()}, from one Gram matrix of {POINTS} points",
            f"that test passes {wrong[False]} invalid kernels and fails {wrong[True]} valid ones",
        )


def eigenvalues_pass(matrix: np.ndarray, tolerance: float) -> bool:
    values = np.linalg.eigvalsh(matrix)
    return bool(values[0] >= -tolerance * np.abs(values).max())


def cholesky_passes(matrix: np.ndarray, jitter: float) -> bool:
    try:
        np.linalg.cholesky(matrix + jitter * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


USUAL_TESTS = {
    "eigenvalues >= 0": partial(eigenvalues_pass, tolerance=0),
    "eigenvalues >= -1e-10 times the largest": partial(eigenvalues_pass, tolerance=TOLERANCE),
    "Cholesky": partial(cholesky_passes, jitter=0),
    "Cholesky with a jitter of 1e-6": partial(cholesky_passes, jitter=1e-6),
}


def random_gram(claim: Claim, rng: np.random.Generator) -> np.ndarray:
    points = np.hstack([random_points(block, rng) for block in claim.domain.blocks])
    while True:
        values = {
            name: float(rng.integers(-5, 6) if name in claim.assumptions.integers else rng.normal())
            for name in claim.parameters
        }
        if all(constant(each, values) == 1 for each in claim.assumptions.comparisons):
            return gram(claim.formula, points, parameters=values)


def random_points(block: Block, rng: np.random.Generator) -> np.ndarray:
    line, shape = block.line, (POINTS, block.size or DIMENSION)
    normal = rng.normal(size=shape)
    if block.kind in ("sphere", "ball"):
        radii = rng.uniform(size=(POINTS, 1)) if block.kind == "ball" else 1
        return radii * normal / np.linalg.norm(normal, axis=1, keepdims=True)
    if block.kind == "simplex":
        return rng.dirichlet(np.ones(shape[1]), POINTS)
    if line.values:
        return rng.choice(np.array(line.values, dtype=float), shape)
    if line.low is not None and line.high is not None:
        return rng.uniform(float(line.low), float(line.high), shape)
    normal = np.round(10 * normal) if line.integer else normal
    if line.high is not None:
        return float(line.high) - np.abs(normal)
    return normal if line.low is None else float(line.low) + np.abs(normal)
