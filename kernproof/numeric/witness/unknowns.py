"""Concrete kernels, functions, maps and matrices to substitute for the unknowns of a claim."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from kernproof.claim import Claim, Expr, parse_expression
from kernproof.claim.expr import at, transform
from kernproof.claim.shapes import ShapeError, Shapes

Choice: TypeAlias = tuple[int, ...]  # for each unknown, its place in the list for its kind

MAX_MATRIX = 48  # rows: written out, a larger one passes the limit on a formula's length
RANDOM_CHOICES = 200

_FORMULAS = {
    "kernel": (
        "dot(x,z)",
        "1",
        "0",
        "2",
        "exp(-norm(x-z)^2)",
        "delta(x,z)",
        "1/2",
        "cos(sum(x) - sum(z))",
        "(1 + dot(x,z))^2",
        "100*dot(x,z)",
        "dot(x,z)/100",
    ),
    "function": ("sum(x)", "1", "-1", "0", "2", "dot(x,x)", "-sum(x)", "exp(sum(x))", "1/2"),
    "map": ("x", "-x", "2*x", "0*x", "x + 1", "[sum(x), 1]", "[cos(sum(x)), sin(sum(x))]"),
}
_MATRICES: tuple[Callable[[int, int], int], ...] = (
    lambda i, j: int(i == j),
    lambda i, j: 0,
    lambda i, j: 2 * (i == j),
    lambda i, j: 1,
    lambda i, j: (-1) ** (i + j),
    lambda i, j: int(i == j == 0),
    lambda i, j: (i + 1) * (j + 1),
)


def choices(claim: Claim, rng: np.random.Generator) -> Iterator[Choice]:
    """The plainest first, then one unknown changed at a time, then all at random."""
    counts = [len(_FORMULAS.get(kind, _MATRICES)) for _, kind in claim.assumptions.unknowns]
    single = (
        tuple(place * (i == j) for j in range(len(counts)))
        for place in range(max(counts, default=0))
        for i, count in enumerate(counts)
        if place < count
    )
    mixed = (tuple(map(int, rng.integers(counts))) for _ in range(RANDOM_CHOICES))
    yield from dict.fromkeys(itertools.chain(single, mixed) if counts else [()])


@lru_cache(maxsize=256)
def substitute_unknowns(
    claim: Claim, choice: Choice, dimension: int
) -> tuple[Expr, dict[str, str]] | None:
    """The formula without unknowns, and the text of each. None if the shapes do not fit."""
    if not choice:
        return claim.formula, {}
    places = {
        name: place for (name, _), place in zip(claim.assumptions.unknowns, choice, strict=True)
    }
    texts = {
        name: _FORMULAS[kind][places[name]] if kind in _FORMULAS else "[[1]]"
        for name, kind in claim.assumptions.unknowns
    }
    shapes = Shapes(dimension)

    def replace(node: Expr) -> Expr:
        if node.op in _FORMULAS:
            return at(parse_expression(texts[node.data]), *node.args)
        matrix = next((arg for arg in node.args if arg.op == "psd"), None)
        if matrix is None:
            return node
        (size,) = shapes(node.args[node.args[0] == matrix]) or (1,)
        if int(size) > MAX_MATRIX:
            raise ShapeError("the matrix is too large to write out", node)
        entry, indices = _MATRICES[places[matrix.data]], range(int(size))
        rows = str([[entry(i, j) for j in indices] for i in indices])
        texts[matrix.data] = rows.replace(" ", "")
        literal = parse_expression(texts[matrix.data], max_length=len(rows))
        return node.with_args(literal if arg == matrix else arg for arg in node.args)

    try:
        formula = transform(claim.formula, replace)
        return None if shapes(formula) else (formula, texts)
    except ShapeError:
        return None
