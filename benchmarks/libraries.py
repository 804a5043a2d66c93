"""How fast the kernels of real libraries are decided."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

import gpytorch
import torch

import kernproof as kp
from benchmarks.claims import spread, timed
from benchmarks.measure import Row, seconds
from tests.corpus.library_kernels import CASES


class Deep(gpytorch.kernels.Kernel):
    def __init__(self, width: int) -> None:
        super().__init__()
        sizes = [(3, width), (width, width), (width, 2)]
        first, second, last = (torch.nn.Linear(*each) for each in sizes)
        self.net = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.Tanh(), last)
        self.base = gpytorch.kernels.RBFKernel()

    def forward(self, x1: Any, x2: Any, **options: Any) -> Any:
        return self.base.forward(self.net(x1), self.net(x2), **options)


def rows() -> Iterator[Row]:
    yield from cases()
    small, large = (Deep(width).eval() for width in (7, 1000))
    assert all(kp.check(each, "R^3").status == "proved" for each in (small, large))
    (low, low_runs), (high, high_runs) = (
        min(check_and_runs(each) for _ in range(3)) for each in (small, large)
    )
    yield Row(
        "a deep kernel with a million weights, less the time in its layers",
        f"{seconds(high - high_runs)} of {seconds(high)}",
        f"with a hundred weights {seconds(low - low_runs)} of {seconds(low)}",
        f"{(high - high_runs) / (low - low_runs):.1f} times as long",
    )


def check_and_runs(kernel: Deep) -> tuple[float, float]:
    """The time of a check, and the part of it that PyTorch spends in the linear layers."""
    linear, runs = torch.nn.functional.linear, []

    def timed_linear(*arguments: Any) -> Any:
        result, took = timed(partial(linear, *arguments))
        runs.append(took)
        return result

    with mock.patch.object(torch.nn.functional, "linear", timed_linear):
        verdict, took = timed(partial(kp.check, kernel, "R^3"))
    assert verdict.status == "proved"
    return took, sum(runs)


def cases() -> Iterator[Row]:
    """Each is checked twice, and the second time counts: the libraries load and compile lazily."""
    times, right, wrong = [], 0, 0
    for case in CASES.values():
        kp.check(case["build"](), case["domain"])
        verdict, took = timed(partial(kp.check, case["build"](), case["domain"]))
        allowed = ("proved", "undecided") if case["expect"] == "passes" else (case["expect"],)
        times.append(took)
        right += verdict.status in allowed
        wrong += verdict.status not in (*allowed, "undecided")
    yield Row("library kernels with their answer", f"{right} of {len(CASES)}", "", f"{wrong} wrong")
    yield Row("warm `kp.check` of those kernels", *spread(times))
