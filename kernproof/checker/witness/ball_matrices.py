"""Determinants and inverses of square matrices whose entries are exact numbers or balls."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb_mat, fmpq, fmpq_mat

from kernproof.checker.witness.ball_numbers import ImpreciseError, Real, UndefinedError, ball


def determinant(entries: Sequence[Real], size: int) -> list[Real]:
    return [_matrix(entries, size).det()]


def inverse(entries: Sequence[Real], size: int) -> list[Real]:
    matrix = _matrix(entries, size)
    try:
        return list(matrix.inv().entries())
    except ZeroDivisionError:
        if isinstance(matrix, fmpq_mat):
            raise UndefinedError("needs a matrix that is not singular") from None
        raise ImpreciseError from None


def _matrix(entries: Sequence[Real], size: int) -> fmpq_mat | arb_mat:
    exact = [entry for entry in entries if isinstance(entry, fmpq)]
    if len(exact) == len(entries):
        return fmpq_mat(size, size, exact)
    return arb_mat(size, size, list(map(ball, entries)))
