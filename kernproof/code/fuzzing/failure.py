"""A failure that running the code has shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernproof.code.fuzzing.calling import Floats, Points


@dataclass(frozen=True)
class CodeFailure:
    kind: str  # negative, asymmetric, undefined or inconsistent
    test: str  # which comparison showed it; the reproduction does the same
    points: Points
    gram: Floats | None = None
    weights: Sequence[float] = ()
    detail: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    dimension: int | None = None
    # The same test on other points, for shrinking.
    again: Callable[[Points], CodeFailure | None] | None = field(default=None, repr=False)
