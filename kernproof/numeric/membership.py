"""Whether points in floats lie in a domain."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from kernproof.claim import Block
from kernproof.claim.expr import X
from kernproof.numeric.evaluate import at_points
from kernproof.numeric.float_functions import Array

OFF_SURFACE = 2e-6  # points scaled onto a sphere or a simplex in float32 miss its equation by less

_HOLDS = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "!=": np.not_equal,
}


def constraint_gaps(block: Block, points: Array) -> Iterator[tuple[str, Array]]:
    """Each constraint's relation, and its left side less its right at each point."""
    for constraint in block.geometry.constraints(X):
        yield constraint.op, at_points(constraint.args[0] - constraint.args[1], points)


def are_inside(points: Array, block: Block) -> Any:
    line, slack = block.line, OFF_SURFACE if block.geometry.equation_degree else 0
    inside = points == np.rint(points) if line.integer else np.ones(points.shape, bool)
    if line.values:
        inside &= np.isin(points, [float(value) for value in line.values])
    for end, is_open, sign in ((line.low, line.low_open, ">"), (line.high, line.high_open, "<")):
        if end is not None:
            at_end = np.abs(points - float(end)) <= slack * abs(float(end))
            inside &= _HOLDS[sign](points, float(end)) | (at_end & (not is_open))
    for op, gap in constraint_gaps(block, points):
        inside &= (np.abs(gap) <= slack if op == "==" else _HOLDS[op](gap, 0))[:, None]
    return inside.all(axis=1)
