"""The stage that looks where a denominator, a radicand or a comparison vanishes."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kernproof.checker import Point
from kernproof.claim.expr import substitute
from kernproof.numeric.evaluate import paired
from kernproof.numeric.float_functions import Array
from kernproof.numeric.membership import constraint_gaps
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.precise import PreciseKernel
from kernproof.numeric.witness.referee import FLOAT_BITS, Referee
from kernproof.numeric.witness.roots import Critical, critical_parts, find_roots, rational_guesses
from kernproof.numeric.witness.scans import Steps, inspect_in_batches
from kernproof.numeric.witness.space import simple_fraction

Mask = NDArray[np.bool_]

ROOT_SEARCH = 300  # units of work, besides the evaluations
NEAR_END = 1e-6  # a zero as close to an open end lies on it, outside the domain
MAX_DIMENSION = 200  # a line through a larger space has too many entries to scan

_BESIDE = np.array([0, 1e-1, -1e-1, 1e-3, -1e-3, 1e-7, -1e-7])


def poles(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    space = case.space
    parts = [part for part in critical_parts(case.formula) if part.expr.points]
    if space.dimension > MAX_DIMENSION:
        return
    seen: set[bytes] = set()
    for start, axes, partner in _lines(case):
        for part in parts:
            for root in _roots(case, part, start, axes, partner):
                point = space.project(np.where(axes, root, start))
                other = point if partner is None else partner
                if (key := point.tobytes() + other.tobytes()) in seen:
                    continue
                seen.add(key)
                kernel = PreciseKernel(case, FLOAT_BITS)
                for x in _exact_points(case, point, axes, root):
                    z = x if partner is None else space.exact(partner)
                    yield referee.confirm(kernel.pair_failure(x, z))
                if not referee.pole and _is_hidden_pole(case, part, point, other, axes):
                    referee.pole = _describe_pole(part, point, other)
                near = space.project(
                    point + axes * _BESIDE[:, None] * min(case.scale, abs(root) or 1)
                )
                points = np.vstack([space.landmarks()[:6], other, near])
                yield from inspect_in_batches(referee, case, points[None])
            yield None


def kinks(case: Case) -> Iterator[tuple[Point, Point]]:
    """Pairs of different points at which the formula changes its branch."""
    if case.space.dimension > MAX_DIMENSION or not case.space.is_box:
        return
    parts = [part for part in critical_parts(case.formula) if len(part.expr.points) == 2]
    axes = np.arange(case.space.dimension) == 0
    for start in (case.space.landmarks()[0], case.space.middle):
        z = case.space.exact(start)
        for part in parts:
            for root in _roots(case, part, start, axes, start)[:3]:
                x = next(_exact_points(case, np.where(axes, root, start), axes, root))
                if x != z:
                    yield x, z


def _lines(case: Case) -> Iterator[tuple[Array, Mask, Array | None]]:
    """Where x starts, the entries that move, and z: None where it moves with x."""
    size, marks = case.space.dimension, case.space.landmarks()
    moving = [np.arange(size) == i for i in range(min(size, 4))] + [np.ones(size, bool)] * (
        size > 1
    )
    for start in (marks[0], marks[-1])[: 1 + (size > 1)]:
        for partner in (None, *marks[:3]):
            for axes in moving:
                yield start, axes, partner


def _roots(
    case: Case, part: Critical, start: Array, axes: Mask, partner: Array | None
) -> list[float]:
    def along(t: Array) -> Array:
        xs = np.where(axes, t[:, None], start)
        xs = xs if case.space.is_box else case.space.project(xs)
        zs = xs if partner is None else np.broadcast_to(partner, xs.shape)
        case.meter.work += ROOT_SEARCH / 3 + case.float_cost(len(t)) / 2
        values = paired(part.expr, xs, zs, case.floats)
        return values if values.ndim == 1 else values[:, np.argmax(axes) % values.shape[1]]

    if partner is not None and len(part.expr.points) == 1:
        return []
    case.meter.work += ROOT_SEARCH
    low, high = case.space.bounds[:, axes]
    return find_roots(along, low.max(), high.min()) if low.max() < high.min() else []


def _exact_points(case: Case, point: Array, axes: Mask, root: float) -> Iterator[Point]:
    entries = list(map(simple_fraction, point))
    if not case.space.is_box:
        yield case.space.nearest([entry.limit_denominator(10_000) for entry in entries])
        return
    for guess in rational_guesses(root) or [Fraction(root)]:
        yield case.space.nearest([guess if on else e for on, e in zip(axes, entries, strict=True)])


def _is_hidden_pole(case: Case, part: Critical, x: Array, z: Array, axes: Mask) -> bool:
    """For a zero that is no short rational: whether the formula is undefined there."""
    space = case.space
    if not part.is_pole or space.is_discrete:
        return False
    at_end = np.isclose(x, space.bounds, rtol=NEAR_END, atol=NEAR_END**1.5)[:, axes].any()
    gaps = (gap for b, entries in space.parts for gap in constraint_gaps(b, x[None, entries]))
    if at_end or any(op in ("<", ">", "!=") and abs(gap[0]) < 2 * NEAR_END for op, gap in gaps):
        return False
    with_zero = substitute(case.formula, {part.expr: 0 * part.expr})
    if with_zero == case.formula:  # a pole of tan or gamma
        return True
    return bool(np.isnan(paired(with_zero, x[None], z[None], case.floats)[0]))


def _describe_pole(part: Critical, x: Array, z: Array) -> str:
    place = " and ".join(
        f"{name} = {', '.join(f'{entry:.6g}' for entry in point)}"
        for name, point in (("x", x), ("z", z))
        if name in part.expr.points
    )
    return (
        f"there seems to be a pole near {place}, where {part.expr} is 0; "
        "a witness can only name a rational point"
    )
