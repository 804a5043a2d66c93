"""Writes a kernel as a sum of squares, by elimination on its coefficients or on its values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TypeAlias

from kernproof.checker import insist
from kernproof.checker.algebra import NOUGHT, UNIT, Context, Monomial, Term, expand_angles
from kernproof.checker.features import multiplied_out
from kernproof.claim.expr import ZERO, Expr, X, at, call
from kernproof.symbolic.features.roots import root
from kernproof.symbolic.forms import product, written
from kernproof.symbolic.proof.separation import (
    coefficient_matrix,
    factors_by_points,
    formal_inverse,
    is_joint,
    is_separable,
    written_product,
)

MAX_PIVOT_ROW = 150  # entries in the row of a pivot; the work grows with their cube
MAX_CASES = 4  # nested distinctions on a pivot that may vanish; each doubles the work

Square: TypeAlias = tuple[Term, Expr]  # (w, f) stands for w f(x) f(z)
_Matrix: TypeAlias = dict[Expr, dict[Expr, Term]]


def separated(context: Context, kernel: Expr) -> Term:
    """The normal form, with cos(x - z) and the like expanded into products f(x) g(z)."""
    term = context.term(kernel)
    if any(atom.op == "group" and not atom.period for atom in term.atoms):
        term = multiplied_out(context, kernel)
    if not is_separable(term):
        term = context.algebra.canonical(term)  # a denominator may cancel
    if any(atom.op in ("sin", "cos") and atom.points for atom in term.nested_atoms):
        expanded = expand_angles(context.normal, term.expr())
        term = term if expanded is None else context.term(expanded)
    return term


def by_coefficients(context: Context, kernel: Expr) -> tuple[list[Square], list[Monomial]]:
    """LDL' of the coefficient matrix, and the functions of one point that the matrix is over.

    The squares are independent if those functions are.
    """
    term = separated(context, kernel)
    joint = next(filter(is_joint, term.atoms), None)
    insist(is_separable(term), f"{joint} is not a finite sum of products f(x)*g(z)")
    coefficients = coefficient_matrix(context, term)
    symmetric = all(f in coefficients.get(g, {}) for f, row in coefficients.items() for g in row)
    insist(symmetric, "the coefficient matrix is not symmetric")
    basis = sorted(coefficients, key=lambda f: -sum(e for _, e in f))
    names = {f: written(Term({f: 1})) for f in basis}
    matrix = {names[f]: {names[g]: c for g, c in coefficients[f].items()} for f in basis}
    return list(_squares(context, matrix, MAX_CASES)), basis


def _squares(context: Context, matrix: _Matrix, cases: int) -> Iterator[Square]:
    for f in [f for f, row in matrix.items() if row.keys() == {f}]:
        yield matrix.pop(f)[f], f
    while matrix:
        pivot = next((f for f, row in matrix.items() if _is_safe_pivot(context, f, row)), None)
        if pivot is None:
            yield from _by_cases(context, matrix, cases)
            return
        top = matrix.pop(pivot)
        insist(len(top) <= MAX_PIVOT_ROW, "the coefficient matrix is too large")
        context.require(top[pivot].expr() >= 0)
        ratios = _ratios(context, top, pivot)
        yield top[pivot], written(Term.sum(context.term(g) * c for g, c in ratios.items()))
        for f in top.keys() & matrix.keys():
            row = matrix[f]
            factor = row.get(pivot, NOUGHT)
            for g, c in ratios.items():
                row[g] = context.algebra.canonical(row.get(g, NOUGHT) - factor * c)
            matrix[f] = {g: c for g, c in row.items() if g != pivot and not c.is_zero}
            if not matrix[f]:
                del matrix[f]


def _ratios(context: Context, row: dict[Expr, Term], pivot: Expr) -> dict[Expr, Term]:
    inverse = formal_inverse(context, row[pivot])
    return {g: context.algebra.canonical(c * inverse) for g, c in row.items()}


def _is_safe_pivot(context: Context, f: Expr, row: dict[Expr, Term]) -> bool:
    """Whether the row can be divided by its diagonal entry, for all values of the parameters."""
    if f not in row:
        return False
    if context.signs.shows(row[f], "!="):
        return True
    divisors = (atom for c in _ratios(context, row, f).values() for atom, _ in c.fraction[1])
    return all(context.signs.shows(atom.term, "!=") for atom in divisors)


def _by_cases(context: Context, matrix: _Matrix, cases: int) -> Iterator[Square]:
    """Where a diagonal entry of a PSD matrix is zero, so is its row."""
    pivot = next((f for f, row in matrix.items() if f in row), None)
    if pivot is None:
        entries = (c for row in matrix.values() for c in row.values())
        insist(
            all(context.signs.shows(c, "==") for c in entries), "the coefficients are indefinite"
        )
        return
    insist(cases, "too many pivots can vanish")
    value = written(matrix[pivot][pivot])
    context.require(value >= 0)
    vanishes = call("==", value, 0)
    without = {f: {g: c for g, c in row.items() if g != pivot} for f, row in matrix.items()}
    del without[pivot]
    special = _features(context.given(vanishes), without, cases - 1)
    if context.holds(vanishes):
        yield from ((UNIT, feature) for feature in special)
        return
    usual = _features(context.given(value > 0), matrix, cases - 1)
    for rare, common in zip_longest([ZERO, *special], usual, fillvalue=ZERO):
        yield UNIT, common if rare == common else call("where", vanishes, rare, common)


def _features(context: Context, matrix: _Matrix, cases: int) -> list[Expr]:
    """The matrix comes from another context, whose normal forms mean nothing in this one."""
    moved = {
        f: {g: term for g, c in row.items() if not (term := context.term(c.expr())).is_zero}
        for f, row in matrix.items()
    }
    squares = _squares(context, {f: row for f, row in moved.items() if row}, cases)
    return [product([root(context, weight), f]) for weight, f in squares]


def by_values(context: Context, kernel: Expr, points: Iterable[Expr], most: int) -> list[Square]:
    """The Newton basis: k(x, p) for each point p in turn, minus its projection on the others."""
    squares: list[Square] = []
    for point in points:
        explained = (w * context.term(f) * context.term(at(f, point)) for w, f in squares)
        column = context.term(at(kernel, X, point)) - Term.sum(explained)
        pivot = context.algebra.canonical(context.term(at(column.expr(), point)))
        if not pivot.is_zero:
            insist(len(squares) < most, f"the rank is more than {most}")
            context.require(written(pivot) > 0)
            # Constant factors go to the weight: multiplied out, they would swell every later step.
            f = written_product(factors_by_points(context.algebra.canonical(column))["x"])
            inverse = formal_inverse(context, context.term(at(f, point)))
            squares.append((context.algebra.canonical(pivot * inverse * inverse), f))
    return squares
