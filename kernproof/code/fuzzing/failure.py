"""A failure that running the code has shown."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Points


@dataclass(frozen=True)
class CodeFailure:
    """`test` names the check that found it, which the reproduction script repeats.

    "form" is w'Kw < 0 for k(X, X), and "form alone" for k(X). "swap" is k(x, z) != k(z, x). "pair"
    and "batch" are an exception, NaN or infinity for two points or only in a batch. Any other is
    the name of a Comparison in `consistency.py`.
    """

    kind: str  # negative, asymmetric, undefined or inconsistent
    test: str
    points: Points
    gram: Floats | None = None
    weights: Sequence[float] = ()
    detail: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    dimension: int | None = None
    gap: float = math.inf  # between the two results of a Comparison
    # The same test on other points, for shrinking.
    again: Callable[[Points], CodeFailure | None] | None = field(default=None, repr=False)

    @property
    def depth(self) -> float:
        """How far w'Kw is below 0, beside the sizes of w and K. Infinite for another failure."""
        if self.kind != "negative" or self.gram is None:
            return math.inf
        weights = np.array(self.weights)
        return float(-weights @ self.gram @ weights / (weights @ weights) / np.abs(self.gram).max())
