"""Randomly pivoted Cholesky: a low-rank factor in time and memory linear in the rows.

Each round draws rows in proportion to the remaining diagonal (Chen, Epperly, Tropp and Webber),
which finds small clusters that uniform landmarks miss. Of those it keeps the ones that explain
most of the others, which passes over lone outliers.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular

from kernproof.errors import InputError
from kernproof.numeric.background import background
from kernproof.numeric.blocks import spans
from kernproof.numeric.gram.entries import FLOAT64, Floats, Indices
from kernproof.numeric.lazy_matrix import STRIP_ROWS, LazyMatrix, Progress, silent
from kernproof.numeric.mercer import Expansion, orientation, principal_axes

DRAWS = 512  # rows drawn in a round; their block costs little beside a pass over all rows
ROUND_PIVOTS = 70  # kept in a round; more would fit the drawn rows rather than all the data
LEAST_PIVOT = 0.2  # of its size when it was drawn: a smaller pivot would magnify rounding
SUSPECTS = 16  # rows with a negative pivot that get the dense test in one round
FACTOR_ROUNDING = 64  # times the rounding of an entry: what a few hundred updates leave
CHEAP_ROTATION = 1e9  # rows * rank^2: rotating doubles the time, so it is done only up to here
MANY_STRIPS = 8  # on fewer, a second thread saves less than it costs to start
MAX_FACTOR_ENTRIES = 4 * 10**9  # 32 GB


@dataclass(frozen=True, eq=False)
class Factor:
    """K = F F' + R, where R is zero in the rows of the pivots and has the diagonal `remaining`."""

    features: Floats
    pivots: Indices
    remaining: Floats


def noise_floor(matrix: LazyMatrix) -> Floats:
    """For each row, the remaining diagonal that is only rounding."""
    share = 2 * matrix.precision.relative + FACTOR_ROUNDING * FLOAT64.relative
    return share * matrix.sizes + matrix.precision.absolute


def factorise(
    matrix: LazyMatrix,
    rank: int,
    random: np.random.Generator,
    fails: Callable[[Indices], bool],
    progress: Progress = silent,
) -> Factor:
    """Stops at `rank`, when only rounding is left, or when `fails` confirms a negative pivot."""
    n, rank = len(matrix), min(rank, len(matrix))
    if n * rank > MAX_FACTOR_ENTRIES:
        raise InputError(
            f"{n:,} points at rank {rank:,} need {n * rank * 8 / 1e9:,.0f} GB, and the limit is "
            f"{MAX_FACTOR_ENTRIES * 8 // 10**9} GB: lower the rank"
        )
    features = np.empty((n, rank), order="F")  # a round then writes to one stretch of memory
    pivots = np.zeros(0, dtype=np.intp)
    remaining, floor = matrix.diagonal.copy(), noise_floor(matrix)
    while True:
        done = len(pivots)
        negative = np.flatnonzero(remaining < -floor)
        worst = negative[np.argsort(remaining[negative] / floor[negative])[:SUSPECTS]]
        if worst.size and fails(np.union1d(pivots, worst)):
            break
        chances = np.where(remaining > floor, remaining, 0)
        if done == rank or not chances.any():
            break
        chances /= chances.max()
        drawn = random.choice(n, DRAWS, p=chances / chances.sum())
        most = min(ROUND_PIVOTS, rank - done)
        chosen, lower = _select(matrix, features[:, :done], drawn, remaining, floor, most)
        end = done + len(chosen)
        # One product takes off what the earlier pivots explain, and divides by the new ones.
        update = np.linalg.solve(lower, np.hstack([-features[chosen, :done], np.eye(len(chosen))]))
        with background(n > MANY_STRIPS * matrix.strip) as start:
            for rows in spans(n, matrix.strip):
                strip = features[rows, :end].T
                strip[done:] = matrix.block(chosen, rows)
                start(partial(_eliminate, update, strip, remaining[rows]))
                progress("factoring", done * n + len(chosen) * rows.stop, rank * n)
        remaining[chosen] = 0
        pivots = np.concatenate([pivots, chosen])
    return Factor(features[:, : len(pivots)], pivots, remaining)


def _eliminate(update: Floats, strip: Floats, remaining: Floats) -> None:
    """Turns the kernel's values, the last rows of the strip, into features, in place."""
    strip[-len(update) :] = columns = update @ strip
    remaining -= np.einsum("ij,ij->j", columns, columns)


def _select(
    matrix: LazyMatrix,
    features: Floats,
    drawn: Indices,
    remaining: Floats,
    floor: Floats,
    most: int,
) -> tuple[Indices, Floats]:
    """Pivots among the drawn rows, and the Cholesky factor of what remains of their block."""
    rows, counts = np.unique(drawn, return_counts=True)
    # With a unit diagonal, the counts are the weights that make the draw stand for all rows.
    root = np.sqrt(remaining[rows])
    block = (matrix.block(rows, rows) - features[rows] @ features[rows].T) / root / root[:, None]
    block = block.clip(-1, 1)
    np.fill_diagonal(block, 1)
    least = np.maximum(floor[rows] / remaining[rows], LEAST_PIVOT)
    places, columns = [], []
    for _ in range(most):
        left = block.diagonal()
        gains = np.where(left > least, counts @ block**2 / np.maximum(left, least), 0)
        if not gains.any():
            break
        places.append(place := int(gains.argmax()))
        columns.append(column := block[:, place] / left[place] ** 0.5)
        block -= np.outer(column, column)
    lower = np.tril((np.array(columns) * root)[:, places].T)
    return rows[places], lower


def expansion(
    factor: Factor, trace: float, orthogonal: bool | None = None, progress: Progress = silent
) -> Expansion:
    """The factor as features. `orthogonal` turns it, in place, to the eigenvectors of F F'."""
    features = factor.features
    n, rank = features.shape
    if orthogonal is None:
        orthogonal = n * rank**2 <= CHEAP_ROTATION
    axes = principal_axes(features.T @ features)[1] if orthogonal else np.eye(rank)
    axes *= orientation(features[:STRIP_ROWS] @ axes) if orthogonal else 1
    projection = solve_triangular(features[factor.pivots], axes, lower=True, trans="T")
    for rows in spans(n, STRIP_ROWS) if orthogonal else ():
        features[rows] = (axes.T @ features[rows].T).T
        progress("rotating", rows.stop, n)
    error = float(np.maximum(factor.remaining, 0).sum())
    return Expansion(features, projection, error, 1 - error / (trace or 1.0), orthogonal)
