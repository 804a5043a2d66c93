"""Writes the features of a finite domain as products of entries, or as indicators."""

from __future__ import annotations

import itertools
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Term
from kernproof.checker.features import Table, confirm
from kernproof.claim.expr import E, Expr, X, Z, call, multiply, number, substitute, transform, walk
from kernproof.symbolic.forms import product, tidy, written
from kernproof.symbolic.proof.separation import ratio

MAX_VALUES = 64  # of the entries that one factor of a feature depends on
BINARY = (Fraction(0), Fraction(1))

Grid = dict[tuple[Fraction, ...], Term]


def as_products(context: Context, kernel: Expr) -> Expr:
    """On zeros and ones, b^dot(x,z) is the product of 1 + (b - 1) x z over the entries."""

    def rewritten(node: Expr) -> Expr:
        if node.op == "exp" or (node.op == "^" and not node.args[0].points):
            base, exponent = node.args if node.op == "^" else (E, node.args[0])
            if factor := ratio(context, context.term(exponent), context.term(call("dot", X, Z))):
                return call("prod", 1 + product([tidy(context, base ** written(factor) - 1), X, Z]))
        return node

    if all(line.values == BINARY for line in context.scope.domain.lines):
        with suppress(UnprovedError):
            return transform(kernel, rewritten)
    return kernel


def tidied(context: Context, kernel: Expr, table: Table) -> Table:
    """The table as it was, unless the checker confirms the new one."""
    domain = context.scope.domain
    if domain.dimension and all(line.values for line in domain.lines):
        with suppress(UnprovedError):
            letters = tuple(_letter(context, each) for each in table.letters)
            if letters != table.letters:
                new = _constants_in_scales(context, replace(table, letters=letters))
                confirm(context, kernel, new)
                return new
    return table


def _constants_in_scales(context: Context, table: Table) -> Table:
    parts = [each.args if each.op == "*" else (each,) for each in table.letters]
    constants = [[factor for factor in each if not factor.points] for each in parts]
    if not any(constants):
        return table
    scales = [
        tidy(context, multiply([table.scales[scale], *(c for i in word for c in constants[i])]))
        for scale, word in table.rows
    ]
    letters = [multiply(factor for factor in each if factor.points) for each in parts]
    rows = [(index, word) for index, (_, word) in enumerate(table.rows)]
    return Table(tuple(scales), tuple(letters), tuple(rows))


def _letter(context: Context, letter: Expr) -> Expr:
    lines = dict(zip(context.entries(X), context.scope.domain.lines, strict=True))
    nodes = set(walk(letter))
    entries = [entry for entry in lines if entry in nodes]
    points = [
        *itertools.islice(itertools.product(*(lines[e].values for e in entries)), MAX_VALUES + 1)
    ]
    if (
        letter in lines
        or len(points) > MAX_VALUES
        or substitute(letter, dict.fromkeys(entries, E)).points
    ):
        return letter
    places = {p: dict(zip(entries, map(number, p), strict=True)) for p in points}
    grid = {point: context.term(substitute(letter, place)) for point, place in places.items()}
    if all(lines[entry].values == BINARY for entry in entries):
        return _multilinear(context, entries, grid)
    return _indicator(context, entries, grid) or letter


def _multilinear(context: Context, entries: list[Expr], grid: Grid) -> Expr:
    def through(point: tuple[Fraction, ...]) -> Term:
        return context.term(
            multiply(e if v else 1 - e for e, v in zip(entries, point, strict=True))
        )

    polynomial = Term.sum(value * through(point) for point, value in grid.items())
    return written(-polynomial if all(c < 0 for _, c in polynomial) else polynomial)


def _indicator(context: Context, entries: list[Expr], grid: Grid) -> Expr | None:
    """Of a point, or of all values up to one or from one on; times a constant."""
    support = [point for point, value in grid.items() if value]
    if len({grid[point] for point in support}) != 1 or len(support) == len(grid):
        return None
    size = tidy(context, call("abs", written(grid[support[0]])))
    if len(support) == 1:
        tests = [call("==", e, number(v)) for e, v in zip(entries, support[0], strict=True)]
    elif len(entries) == 1 and support == [*grid][-len(support) :]:
        tests = [entries[0] >= number(support[0][0])]
    elif len(entries) == 1 and support == [*grid][: len(support)]:
        tests = [entries[0] <= number(support[-1][0])]
    else:
        return None
    return product([size, *(call("where", test, 1, 0) for test in tests)])
