"""The pytest plugin: options for the seed and the effort, and a summary of the verdicts.

pytest loads it in every run, so it imports nothing of the checker.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Generator
from typing import Any

import pytest

from kernproof.testing.defaults import STACK, Defaults

_HEADINGS = {"proved": "proved", "undecided": "only fuzzed", "refuted": "refuted"}


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"a seed is a whole number from 0, not {text}")
    return int(text)


def _effort(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"an effort is a positive number, not {text}")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernproof")
    group.addoption(
        "--kernproof-seed",
        type=_seed,
        default=0,
        metavar="N",
        help="the seed of the searches (default 0)",
    )
    group.addoption(
        "--kernproof-effort",
        type=_effort,
        default=1.0,
        metavar="FACTOR",
        help="multiplies the work of the fuzzer, and above 1 the default time limit (default 1)",
    )


def pytest_configure(config: pytest.Config) -> None:
    summary = _Summary(config.getoption("kernproof_seed"), config.getoption("kernproof_effort"))
    config.pluginmanager.register(summary)
    STACK.append(summary.defaults)
    config.add_cleanup(lambda: STACK.remove(summary.defaults))


class _Summary:
    """Verdicts travel on the test reports, so that they arrive from pytest-xdist's workers too."""

    def __init__(self, seed: int, effort: float) -> None:
        self._pending: list[list[str]] = []
        self._verdicts: list[list[str]] = []
        self.defaults = Defaults(seed, effort, lambda *verdict: self._pending.append([*verdict]))

    @pytest.hookimpl(hookwrapper=True)  # pluggy 1.0 has no `wrapper`
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        outcome = yield
        if self._pending and outcome.excinfo is None:
            outcome.get_result().kernproof, self._pending = self._pending, []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._verdicts += [[*each, report.nodeid] for each in getattr(report, "kernproof", ())]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._verdicts:
            return
        terminalreporter.section("kernproof")
        counts = []
        for status, heading in _HEADINGS.items():
            # A test of Hypothesis gives a verdict for each example.
            found = dict.fromkeys(tuple(each[1:]) for each in self._verdicts if each[0] == status)
            counts.append(f"{len(found)} {heading}")
            for name, test in found if terminalreporter.verbosity >= 0 else ():
                terminalreporter.line(f"{heading:<12} {name}  ({test})")
        settings = f"seed {self.defaults.seed}, effort {self.defaults.effort:g}"
        terminalreporter.line(f"{', '.join(counts)} ({settings})")
