"""The default seed and effort of a test run, and the listener that collects its verdicts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    seed: int = 0
    effort: float = 1.0
    listener: Callable[[str, str], None] | None = None  # gets a status and the kernel's name


# The last one holds. The plugin adds one for the length of a pytest session.
STACK = [Defaults()]
