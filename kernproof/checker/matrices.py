"""Shows that a small matrix of constants is symmetric and positive semidefinite."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from flint import fmpq, fmpq_mat

from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.semidefinite import is_semidefinite
from kernproof.claim.expr import Expr

Matrix = list[list[Term]]

MAX_MINORS = 6  # rows; there are 2^rows principal minors


def read_square(context: Context, matrix: Expr) -> Matrix:
    shape = context.shape(matrix)
    insist(len(shape) == 2 and shape[0] == shape[1] and not matrix.points, "expected a matrix")
    insist(matrix.op == "list", "expected the entries of a matrix")
    return [[context.term(entry) for entry in row.args] for row in matrix.args]


def require_semidefinite(context: Context, matrix: Matrix) -> None:
    pairs = combinations(range(len(matrix)), 2)
    symmetric = all((matrix[i][j] - matrix[j][i]).is_zero for i, j in pairs)
    insist(symmetric, "the matrix is not symmetric")
    for block in _blocks(matrix):
        if not _by_enclosure(context, block):
            insist(any(entry.atoms for row in block for entry in row), "the matrix is indefinite")
            _eliminate(context, block)


def _blocks(matrix: Matrix) -> Iterator[Matrix]:
    left = set(range(len(matrix)))
    while left:
        rows = [min(left)]
        left.remove(rows[0])
        for i in rows:
            linked = [j for j in sorted(left) if matrix[i][j]]
            left.difference_update(linked)
            rows.extend(linked)
        yield [[matrix[i][j] for j in rows] for i in rows]


def _by_enclosure(context: Context, matrix: Matrix) -> bool:
    """M is PSD if M0 - D is, where M0 is near M and D holds the row sums of the errors."""
    ranges = [[context.signs.range(entry) for entry in row] for row in matrix]
    if not all(each.bounded for row in ranges for each in row):
        return False
    size, entries = len(matrix), []
    for i in range(size):
        row = [ranges[min(i, j)][max(i, j)] for j in range(size)]
        centres = [Fraction(each.low) for each in row]
        centres[i] -= sum(Fraction(e.high - e.low) for j, e in enumerate(row) if j != i)
        entries += [fmpq(*centre.as_integer_ratio()) for centre in centres]
    return is_semidefinite(fmpq_mat(size, size, entries))


def _eliminate(context: Context, matrix: Matrix) -> None:
    """Takes Schur complements while there is a pivot > 0, then looks at all principal minors."""
    matrix = _without_positive_pivots(context, matrix)
    for block in _blocks(matrix):
        insist(len(block) <= MAX_MINORS, "the matrix is too large to decide with parameters")
        for size in range(1, len(block) + 1):
            for chosen in combinations(range(len(block)), size):
                minor = determinant([[block[i][j] for j in chosen] for i in chosen])
                if not context.signs.shows(minor, ">="):
                    needed = minor.expr() >= 0
                    raise UnprovedError(f"cannot show that {needed}", needed)


def is_definite(context: Context, matrix: Matrix) -> bool:
    """For a symmetric matrix."""
    return not _without_positive_pivots(context, matrix)


def _without_positive_pivots(context: Context, matrix: Matrix) -> Matrix:
    algebra = context.algebra
    while matrix:
        rows = range(len(matrix))
        pivot = next((i for i in rows if context.signs.shows(matrix[i][i], ">")), None)
        if pivot is None:
            break
        inverse, rest = algebra.whole_power(matrix[pivot][pivot], -1), set(rows) - {pivot}
        matrix = [
            [
                algebra.canonical(matrix[i][j] - matrix[i][pivot] * matrix[pivot][j] * inverse)
                for j in sorted(rest)
            ]
            for i in sorted(rest)
        ]
    return matrix


def determinant(matrix: Matrix) -> Term:
    total = NOUGHT if matrix else UNIT
    for i, row in enumerate(matrix):
        minor = [other[1:] for j, other in enumerate(matrix) if j != i]
        total += (row[0] * determinant(minor)).scaled((-1) ** i) if row[0] else NOUGHT
    return total
