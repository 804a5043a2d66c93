"""Quadratic forms on the weights that annihilate the polynomials of degree below some order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq, fmpq_mat

from kernproof.checker import Point
from kernproof.checker.witness import monomial_values
from kernproof.numeric.float_functions import Array

MAX_MONOMIALS = 2000
RANK_TOLERANCE = 1e-13  # a smaller singular value of the polynomials' values is rounding
NOISE = 1e-12  # of an eigenvalue, for each point, relative to the largest entry

_WEIGHT_SIZES = (1, 2, 3, 4, 6, 10, 20, 100, 10**3, 10**5, 10**8, 10**12)


def admissible_basis(points: Array, order: int) -> Array:
    """Orthonormal columns that span the weights of this order; none if there are too many
    polynomials."""
    spread = np.ptp(points, axis=0)
    unit = (points - points.mean(axis=0))[:, spread > 0] / spread[spread > 0]
    if math.comb(unit.shape[1] + order - 1, order - 1) > MAX_MONOMIALS:
        return np.empty((len(points), 0))
    columns = [
        unit[:, list(factors)].prod(axis=1)
        for degree in range(order)
        for factors in combinations_with_replacement(range(unit.shape[1]), degree)
    ]
    left, values, _ = np.linalg.svd(np.column_stack(columns))
    return np.asarray(left[:, int((values > RANK_TOLERANCE * values[0]).sum()) :])


def negative_direction(matrix: Array, points: Array, order: int) -> Array | None:
    """Weights of this order with w'Kw < 0, by more than rounding."""
    basis, size = admissible_basis(points, order), np.abs(matrix).max()
    if not (basis.size and size):
        return None
    values, vectors = np.linalg.eigh(basis.T @ (matrix / size) @ basis)
    return basis @ vectors[:, 0] if values[0] < -NOISE * len(points) else None


def few_rows(matrix: Array, points: Array, order: int) -> list[int] | None:
    """Rows that fail, none of which can go."""

    def direction_on(rows: list[int]) -> Array | None:
        return negative_direction(matrix[np.ix_(rows, rows)], points[rows], order)

    if (direction := direction_on(list(range(len(points))))) is None:
        return None
    rows = np.argsort(-np.abs(direction), kind="stable").tolist()
    while len(rows) > order and direction_on(rows[: len(rows) * 3 // 4]) is not None:
        rows = rows[: len(rows) * 3 // 4]
    for row in rows[::-1]:
        if rows[1:] and direction_on(fewer := [each for each in rows if each != row]) is not None:
            rows = fewer
    return list(rows)


def exact_weights(direction: Array, points: Sequence[Point], order: int) -> Iterator[list[int]]:
    """Ever nearer whole weights that are exactly of this order: the free ones are rounded, and the
    others follow."""
    rows = [[fmpq(*v.as_integer_ratio()) for v in row] for row in monomial_values(points, order)]
    echelon, rank = fmpq_mat(rows).rref()
    table = [[Fraction(int(v.p), int(v.q)) for v in row] for row in echelon.tolist()[:rank]]
    pivots = [row.index(Fraction(1)) for row in table]
    free = direction.copy()
    free[pivots] = 0
    for size in _WEIGHT_SIZES if free.any() else ():
        weights = [Fraction(round(each)) for each in free * size / np.abs(free).max()]
        for pivot, row in zip(pivots, table, strict=True):
            weights[pivot] = -sum((a * w for a, w in zip(row, weights, strict=True)), Fraction(0))
        unit = math.lcm(*(weight.denominator for weight in weights))
        yield [int(weight * unit) for weight in weights]
