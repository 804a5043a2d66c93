"""Decides a matrix of exact irrational numbers that floats cannot tell from a singular one."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx

from kernproof.numeric.gram import exact
from kernproof.numeric.gram.enclosures import BITS, enclosure
from kernproof.numeric.gram.entries import DenseMatrix
from kernproof.numeric.gram.weights import MatrixWitness

DIGITS = 100
MAX_EXPONENT = 2**18  # of 2; past it, an entry is too long as a fraction
MAX_ROWS = 30  # with numbers this long, exact elimination then takes seconds


def decide(
    entries: DenseMatrix, conditional: bool
) -> tuple[MatrixWitness | None, exact.Rationals] | None:
    """A witness (None if the matrix is definite), and the matrix to DIGITS digits.

    The result is None if the matrix is singular even to that many digits, or not quite symmetric.
    With E the diagonal matrix of the rows' total errors, the true matrix lies between the rounded
    one minus E and plus E, by Gershgorin's theorem.
    """
    if entries.symbolic is None or len(entries.symbolic) > MAX_ROWS:
        return None
    try:
        near = np.vectorize(_approximation, otypes=[object])(entries.symbolic)
    except ArithmeticError:  # an entry that may be 0 in disguise has no relative precision
        return None
    errors = (abs(near) + abs(near.T)).sum(axis=1) * Fraction(1, 10**DIGITS)
    near = (near + near.T) / 2
    above, below = (replace(entries, exact=near + sign * np.diag(errors)) for sign in (1, -1))
    upper, lower = exact.rationals(above), exact.rationals(below)
    if upper is None or lower is None:
        return None
    if witness := exact.find_witness(above, upper, conditional):
        return witness, upper
    if _is_asymmetric(entries.symbolic):
        return None
    full = exact.rank(lower, conditional) == len(lower) - conditional
    return (None, lower) if full and not exact.find_witness(below, lower, conditional) else None


def _is_asymmetric(matrix: Any) -> bool:
    """Whether some entry is shown to differ from its mirror image."""
    above = np.triu_indices(len(matrix), 1)
    pairs = zip(matrix[above], matrix.T[above], strict=True)
    return any(a != b and not enclosure(a - b).contains(0) for a, b in pairs)


def _approximation(entry: Any) -> Fraction:
    if isinstance(entry, int | Fraction):
        return Fraction(entry)
    ball = enclosure(entry)
    if not ball.is_finite() or ball.rel_accuracy_bits() < BITS:
        raise ArithmeticError
    with ctx.workprec(BITS):
        mantissa, exponent = (+ball.mid()).mid().man_exp()
    if abs(exponent) > MAX_EXPONENT:
        raise ArithmeticError
    return int(mantissa) * Fraction(2) ** int(exponent)
