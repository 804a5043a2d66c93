"""Divides the time limit among the stages of checking code."""

from __future__ import annotations

import math
import time

# Shares of the time that is left. The fuzzer needs the rest if the formula stays undecided.
FOR_GUARD = 0.1
FOR_FIRST_LOOK = 0.4
FOR_FORMULA = 0.75
FOR_KNOWN_FAILURE = 0.3  # for the formula, once the code has failed


class Clock:
    def __init__(self, timeout: float | None) -> None:
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout

    def share(self, part: float) -> float | None:
        """That part of the time that is left, as a timeout."""
        left = self.deadline - time.monotonic()
        return None if left == math.inf else max(left * part, 1e-3)

    def halved(self) -> Clock:
        return Clock(self.share(0.5))

    def after(self, part: float) -> float:
        """The same as a deadline."""
        return time.monotonic() + (self.share(part) or math.inf)
