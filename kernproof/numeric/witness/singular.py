"""The stage for strict claims: distinct points whose Gram matrix is singular."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

import numpy as np

from kernproof.checker import Point, UnprovedError
from kernproof.checker.witness import rank_bound
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.referee import Referee
from kernproof.numeric.witness.scans import WHOLE_DOMAIN, Steps
from kernproof.numeric.witness.unknowns import at_values

ROUNDING = 1e-12  # of an entry, relative to the largest of its rows
MAX_DENOMINATOR = 1000  # of a weight, relative to the first
LARGEST = 1e12  # of a diagonal entry; a larger one may overflow beside another
MAX_RANK = 2000
MAX_SUBMITTED = 4  # dependent rows of one kind; floats also see them where a kernel is very flat
SYMBOLIC_COST = 5000  # units of work for one normal form


def singular(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    whole = case.space.domain.finite_points(WHOLE_DOMAIN) or []
    points = np.array(whole, dtype=float) if whole else _with_mirror_images(case)
    points = points[np.abs(case.paired(points, points)) < LARGEST]
    (gram,) = case.grams(points[None]) if len(points) else [np.zeros((0, 0))]
    referee.note(case, 1, len(points))
    exact = [case.space.exact(point) for point in points]
    if np.isfinite(gram).all():
        for rows, weights in _dependent_rows(gram):
            case.meter.work += SYMBOLIC_COST
            yield referee.submit(case, "singular", [exact[i] for i in rows], weights)
    case.meter.work += SYMBOLIC_COST
    try:
        formula = at_values(case.formula, case.parameters)
        rank = rank_bound(formula, case.claim.domain, case.space.dimension)
    except UnprovedError:
        return
    if rank is not None and rank < MAX_RANK:
        enough = _distinct(case, exact, rank + 1, rng)
        yield referee.submit(case, "singular", enough) if len(enough) > rank else None


def _with_mirror_images(case: Case) -> Array:
    """The landmarks, their reflections, which an even kernel confuses, and points on the faces."""
    space = case.space
    near, axes = space.landmarks(), np.eye(space.dimension, dtype=bool)[:4, None]
    on_faces = [np.where(axis, end, near[:4]) for axis in axes for end in space.bounds]
    points = np.vstack([near, -near[:8], *on_faces])
    points = space.project(points[np.abs(points).max(axis=1) < 1e6])
    return points[np.sort(np.unique(points + 0.0, axis=0, return_index=True)[1])]


def _dependent_rows(gram: Array) -> Iterator[tuple[list[int], list[int]]]:
    """Rows that are 0, pairs that are proportional, and then the first rows that are dependent."""
    sizes = np.sqrt(np.abs(np.diag(gram)))
    yield from (([int(i)], [1]) for i in np.flatnonzero(sizes == 0)[:MAX_SUBMITTED])
    kept = np.flatnonzero(sizes > 0)
    cosines = gram / np.outer(np.where(sizes > 0, sizes, 1), np.where(sizes > 0, sizes, 1))
    pairs = [[i, j] for i, j in combinations(kept, 2) if abs(cosines[i, j]) > 1 - ROUNDING]
    first = [list(kept[:count]) for count in range(3, min(len(kept), 64) + 1)]
    dependent = (
        rows for rows in first if np.linalg.eigvalsh(cosines[np.ix_(rows, rows)])[0] < ROUNDING
    )
    for rows in (*pairs[:MAX_SUBMITTED], *[next(dependent, [])]):
        if rows:
            null = np.linalg.eigh(cosines[np.ix_(rows, rows)])[1][:, 0] / sizes[rows]
            ratios = [Fraction(w).limit_denominator(MAX_DENOMINATOR) for w in null / null[-1]]
            unit = int(np.lcm.reduce([each.denominator for each in ratios], dtype=object))
            yield rows, [int(each * unit) for each in ratios]


def _distinct(case: Case, known: list[Point], count: int, rng: np.random.Generator) -> list[Point]:
    more = case.space.random(rng, 4 * count, float(count))
    return list(dict.fromkeys([*known, *(case.space.exact(p, 3) for p in more)]))[:count]
