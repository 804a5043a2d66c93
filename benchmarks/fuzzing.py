"""Faults found and false alarms, beside a plain Hypothesis test that calls `eigvalsh`.

Both run on the same labelled kernels. The plain test gets as long as `fuzz` took on each, and at
least MIN_SECONDS. Only the fuzzer is measured: nothing is proved here.
"""

from __future__ import annotations

import time
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st

from benchmarks.measure import Row
from kernproof.code.preparation import prepare
from kernproof.code.request import Request
from kernproof.testing import fuzz, strategies
from tests.corpus import more_kernels, user_kernels

MIN_SECONDS = 0.2  # so that a quick refutation of ours does not starve the plain test
TOLERANCE = 1e-8  # as such tests are commonly written
MAX_POINTS = 20


class _DoneError(BaseException):
    pass


def plain_test_fails(case: dict[str, Any], seconds: float) -> bool:
    """Random points, a Gram matrix, and the least eigenvalue."""
    kernel, where = case["kernel"], case["where"]
    if isinstance(where, str):
        sets, request = strategies.point_sets(where, max_size=MAX_POINTS), Request(where)
    else:
        sets, request = st.lists(where, min_size=1, max_size=MAX_POINTS), Request(points=where)
    convention = [*prepare(kernel, request).target.conventions.values()][-1]
    deadline = time.perf_counter() + seconds

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=10**9,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        database=None,
        deadline=None,
    )
    @hypothesis.given(sets)
    def test(points: Any) -> None:
        if time.perf_counter() > deadline:
            raise _DoneError(False)
        try:
            left, right = convention.argument(points), convention.argument(points)
            if convention.style == "matrix":
                gram = np.asarray(kernel(left, right), dtype=float)
            else:
                gram = np.array([[kernel(p, q) for q in right] for p in left], dtype=float)
            passes = np.allclose(gram, gram.T) and np.linalg.eigvalsh(gram)[0] >= -TOLERANCE
        except Exception:
            passes = False
        if not passes:
            raise _DoneError(True)

    try:
        with warnings.catch_warnings(action="ignore"):
            test()
    except _DoneError as done:
        return bool(done.args[0])
    return False


def rows() -> Iterator[Row]:
    counts: Counter[tuple[str, bool]] = Counter()
    for case in [*user_kernels.CASES.values(), *more_kernels.CASES.values()]:
        if case.get("parameters"):  # the plain test has no way to vary them
            continue
        start = time.perf_counter()
        verdict = fuzz(case["kernel"], case["where"])
        seconds = max(time.perf_counter() - start, MIN_SECONDS)
        invalid = case["expect"] == "refuted"
        counts["all", invalid] += 1
        counts["ours", invalid] += verdict.status == "refuted"
        counts["plain", invalid] += plain_test_fails(case, seconds)
    for invalid, task in (
        (True, "Faults found in invalid kernels written as code (model-labelled)"),
        (False, "False alarms on valid kernels written as code (model-labelled)"),
    ):
        ours, plain, total = (counts[who, invalid] for who in ("ours", "plain", "all"))
        peer = f"Hypothesis with eigvalsh, given the same time: {plain} of {total}"
        yield Row(task, f"{ours} of {total}", peer, f"{ours} against {plain}")
