"""The stage for radial kernels f(|x-z|^2) in many dimensions.

To be valid in all of them, f must be completely monotone (Schoenberg). The corners of an m-cube
with alternating weights give its m-th difference at 0, and N copies of that cube at the corners of
a simplex with squared edge t give the difference at t too, N - 1 times over.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from kernproof.checker import Refuted
from kernproof.claim.domains import MAX_DIMENSION
from kernproof.numeric.witness import figures
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.point_sets import FINE, round_scales
from kernproof.numeric.witness.referee import NOISE, Referee, is_checkable
from kernproof.numeric.witness.scans import Steps
from kernproof.numeric.witness.space import simple_fraction

MAX_ORDER = 9  # 512 corners


def simplices(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    space, free = case.space, case.claim.domain.dimension is None
    if (
        not space.is_box
        or space.is_discrete
        or (space.dimension > 1) == free
        or not case.is_stationary
    ):
        return
    width = min(float(np.ptp(space.bounds, axis=0).min()), case.scale * 20)
    if width < case.scale / 50:
        return
    sizes = np.array(round_scales(case.scale / 100, width, FINE))
    edges, arms = (each.ravel() for each in np.meshgrid(sizes, np.append(0, sizes)))
    radii = np.sqrt(2 * arms**2 + np.arange(MAX_ORDER + 1)[:, None] * edges**2)
    gaps = figures.embed(radii.reshape(-1, 1), min(space.dimension, 8))
    low = (
        case.in_dimension(gaps.shape[1]) if space.dimension > 8 and len(space.parts) == 1 else case
    )
    if low.space.dimension != gaps.shape[1] or (low is not case and not low.fits):
        return
    values = np.nan_to_num(low.paired(gaps, 0 * gaps[:1])).reshape(MAX_ORDER + 1, -1, len(sizes))
    plans = []
    for order in range(case.claim.conditional, MAX_ORDER + 1):
        signs = np.array([(-1) ** j * math.comb(order, j) for j in range(order + 1)], dtype=float)
        with np.errstate(all="ignore"):
            differences = np.tensordot(signs, values[: order + 1], 1)
            differences += NOISE * np.tensordot(np.abs(signs), np.abs(values[: order + 1]), 1)
            copies = np.where(differences < 0, 2 + np.floor(differences[0] / -differences), np.inf)
        copies = np.maximum(np.nan_to_num(copies, nan=np.inf, posinf=np.inf), 1).ravel()
        best = int(np.argmin(copies))
        if copies[best] + order <= (MAX_DIMENSION if free else space.dimension):
            plans.append(
                (2**order * copies[best], order, int(copies[best]), edges[best], arms[best])
            )
    referee.note(case, len(edges), 0)
    for _, *plan in sorted(plans)[:2]:
        yield _witness(referee, case, *plan)


def _witness(
    referee: Referee, case: Case, order: int, copies: int, edge: float, arm: float
) -> Refuted | None:
    case = case.in_dimension(order + copies) if case.claim.domain.dimension is None else case
    if not case.fits or not is_checkable(case, 2**order * copies):
        return None
    corners = figures.product(
        figures.grid(*[2] * order) if order else np.zeros((1, 0)), np.eye(copies)
    )
    lengths = [simple_fraction(edge)] * order + [simple_fraction(arm)] * copies
    lengths += [Fraction(0)] * (case.space.dimension - len(lengths))
    low, high = case.space.bounds
    origin = case.space.exact(np.clip(0, low, high - max(edge, arm)), 12)
    points = [
        tuple(
            o + length if on else o for o, length, on in zip(origin, lengths, corner, strict=True)
        )
        for corner in figures.embed(corners, case.space.dimension)
    ]
    weights = [(-1) ** int(corner[:order].sum()) for corner in corners]
    return referee.submit(case, "negative", points, weights)
