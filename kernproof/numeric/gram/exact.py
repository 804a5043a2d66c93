"""Decides a matrix of rationals with no tolerance at all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from kernproof.numeric.gram.cholesky import is_definite
from kernproof.numeric.gram.entries import DenseMatrix
from kernproof.numeric.gram.weights import (
    SMALL_WEIGHTS,
    MatrixWitness,
    quadratic_form,
    rounded,
    witness_of,
)

# The numbers in an elimination grow to rows * bits, so both are bounded: seconds at worst.
MAX_EXACT_ROWS = 200
MAX_EXACT_WORK = 200**3 * 64  # rows^3 * bits of a row over its common denominator
PRUNED_ROWS = 40  # dropping a row from a witness costs an elimination

Rationals = NDArray[Any]  # of fmpq


def rationals(entries: DenseMatrix) -> Rationals | None:
    """The entries as rationals, if there are few enough and they are short enough to decide."""
    given = entries.values if entries.exact is None else entries.exact
    if len(given) > MAX_EXACT_ROWS:
        return None
    rows = [[entry.as_integer_ratio() for entry in row] for row in given.tolist()]
    for row in rows:
        common = lcm(*(q for _, q in row))
        if len(rows) ** 3 * max(abs(p) * common // q for p, q in row).bit_length() > MAX_EXACT_WORK:
            return None
    return np.array([[fmpq(p, q) for p, q in row] for row in rows], dtype=object)


def asymmetry(matrix: Rationals) -> tuple[int, int] | None:
    gaps = abs(matrix - matrix.T)
    i, j = divmod(int(gaps.argmax()), len(matrix))
    return (i, j) if gaps[i, j] else None


def rank(matrix: Rationals, conditional: bool) -> int:
    return len(_basis(_form(matrix, conditional)))


def least_eigenvalue(matrix: Rationals) -> float:
    """Of a definite matrix, from its exact inverse: right even far below the rounding of floats."""
    inverse = _array(_flint(matrix).inv())
    largest = inverse.diagonal().max()
    least = 1 / (_fraction(largest) * Fraction(np.linalg.eigvalsh(_floats(inverse / largest))[-1]))
    return rounded(least)


def find_witness(
    entries: DenseMatrix, matrix: Rationals, conditional: bool
) -> MatrixWitness | None:
    """A witness, or None exactly when the matrix is positive semidefinite."""
    weights = _negative_weights(matrix, conditional)
    if weights is None:
        return None
    rows = np.flatnonzero(weights)
    weights = weights[rows]
    for row in rows if len(rows) <= PRUNED_ROWS else ():
        others = rows[rows != row]
        if 0 < len(others) < len(rows):
            fewer = _negative_weights(matrix[np.ix_(others, others)], conditional)
            if fewer is not None:
                rows, weights = (others[np.flatnonzero(fewer)], fewer[np.flatnonzero(fewer)])
    for whole in _whole_roundings(list(map(_fraction, weights)), conditional):
        if (value := quadratic_form(entries, rows, whole)) < 0:
            return witness_of(entries, rows.tolist(), whole, value)
    raise AssertionError("the last rounding is the negative direction itself")


def _form(matrix: Rationals, conditional: bool) -> Rationals:
    """If conditional, the form in all weights but the first, which is then minus their sum."""
    if not conditional:
        return matrix
    form: Rationals = matrix[1:, 1:] - matrix[1:, :1] - matrix[:1, 1:] + matrix[:1, :1]
    return form


def _negative_weights(matrix: Rationals, conditional: bool) -> Rationals | None:
    form = _form(matrix, conditional)
    # A symmetric matrix is PSD exactly when it is definite on a basis of its columns.
    basis = _basis(form)
    found = _negative_direction(form[np.ix_(basis, basis)]) if basis else None
    if found is None:
        return None
    weights = np.full(len(form), fmpq(0))
    weights[basis] = found
    return np.insert(weights, 0, -weights.sum()) if conditional else weights


def _basis(matrix: Rationals) -> list[int]:
    if not matrix.size or _surely_definite(matrix):
        return list(range(len(matrix)))
    echelon, count = _flint(matrix).rref()
    return [next(j for j in range(i, len(matrix)) if echelon[i, j]) for i in range(count)]


def _negative_direction(matrix: Rationals) -> Rationals | None:
    """For a nonsingular matrix, by Schur complements; None if it is definite."""
    if matrix.diagonal().min() < 0:
        weights = np.full(len(matrix), fmpq(0))
        weights[matrix.diagonal().argmin()] = fmpq(1)
        return weights
    if matrix.diagonal().min() == 0:
        i = int(matrix.diagonal().argmin())
        j = int(abs(matrix[i]).argmax())
        weights = np.full(len(matrix), fmpq(0))
        weights[i], weights[j] = -(matrix[j, j] + abs(matrix[i, j])), matrix[i, j]
        return weights
    if _surely_definite(matrix):
        return None
    head = _basis(matrix[: len(matrix) // 2, : len(matrix) // 2])
    tail = sorted(set(range(len(matrix))) - set(head))
    corner, side = matrix[np.ix_(head, head)], _flint(matrix[np.ix_(head, tail)])
    weights = np.full(len(matrix), fmpq(0))
    if (found := _negative_direction(corner)) is not None:
        weights[head] = found
        return weights
    solution = _flint(corner).solve(side)
    found = _negative_direction(matrix[np.ix_(tail, tail)] - _array(side.transpose() * solution))
    if found is None:
        return None
    weights[head], weights[tail] = -(_array(solution) @ found), found
    return weights


def _surely_definite(matrix: Rationals) -> bool:
    """Whether Cholesky succeeds in floats with more taken off the diagonal than rounding can add.

    With a diagonal of at most 4, its backward error is below 4 n (n + 1) eps in norm: Higham,
    Accuracy and Stability of Numerical Algorithms, Theorem 10.5.
    """
    diagonal = matrix.diagonal()
    if diagonal.min() <= 0:
        return False
    scale = np.array([fmpq(2) ** ((d.q.bit_length() - d.p.bit_length()) // 2) for d in diagonal])
    scaled = matrix * scale * scale[:, None]
    n = len(matrix)
    margin = 4 * n * (n + 4) * np.finfo(float).eps
    return bool(abs(scaled).max() <= 4) and is_definite(_floats(scaled) - margin * np.eye(n))


def _whole_roundings(weights: Sequence[Fraction], conditional: bool) -> Iterator[list[int]]:
    largest = max(map(abs, weights))
    unit = [weight / largest for weight in weights]
    exact = lcm(*(weight.denominator for weight in unit))
    sizes = [*SMALL_WEIGHTS]
    while sizes[-1] < exact:
        sizes.append(sizes[-1] ** 2)
    for size in [*(size for size in sizes if size < exact), exact]:
        whole = [round(weight * size) for weight in unit]
        whole[0] -= sum(whole) if conditional else 0
        common = gcd(*whole) or 1
        yield [weight // common for weight in whole]


def _flint(matrix: Rationals) -> Any:
    return fmpq_mat(matrix.tolist())


def _array(matrix: Any) -> Rationals:
    return np.array(matrix.tolist(), dtype=object)


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _floats(matrix: Rationals) -> NDArray[np.float64]:
    return np.array([[int(entry.p) / int(entry.q) for entry in row] for row in matrix])
