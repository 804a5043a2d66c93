"""Concrete kernels, functions, maps and matrices to substitute for the unknowns of a claim."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from kernproof.checker import Definition
from kernproof.checker.witness import read_definition, require_conditions, with_definitions
from kernproof.claim import Claim, Expr, parse_expression
from kernproof.claim.arrays import entry as entry_of
from kernproof.claim.expr import at, call, number, parameter, substitute, transform
from kernproof.claim.numbers import rational_value
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import CertificateError, InputError
from kernproof.numeric.evaluate import gram
from kernproof.numeric.witness import arrays

Choice: TypeAlias = tuple[int, ...]  # for each unknown, its place in the list for its kind

MAX_MATRIX = 48  # rows: written out, a larger one passes the limit on a formula's length
RANDOM_CHOICES = 200

_PROBES = (0, 1, -1, 0.3, -0.3, 2, 5, -5)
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
    own, unknowns = arrays.layouts(claim), claim.assumptions.unknowns
    counts = [own.get(name) or len(_FORMULAS.get(kind, _MATRICES)) for name, kind in unknowns]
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
    claim: Claim, choice: Choice, dimension: int, sizes: tuple[tuple[str, Fraction], ...] = ()
) -> tuple[Expr, dict[str, Expr]] | None:
    """The formula without unknowns, and that of each. None if the shapes do not fit."""
    if not choice:
        return claim.formula, {}
    unknowns, own = claim.assumptions.unknowns, arrays.layouts(claim)
    places = {name: place for (name, _), place in zip(unknowns, choice, strict=True)}
    formulas = {
        name: arrays.function(name, places[name])
        if name in own
        else parse_expression(_FORMULAS[kind][places[name]] if kind in _FORMULAS else "[[1]]")
        for name, kind in unknowns
        if kind == "function" or name not in own
    }
    for array in claim.assumptions.arrays:
        if (listed := arrays.laid_out(array, places[array.name], dimension, dict(sizes))) is None:
            return None
        formulas[array.name] = listed
    shapes = Shapes(dimension)

    def concrete(node: Expr) -> Expr:
        if node.op in _FORMULAS:
            return at(formulas[node.data], *node.args)
        if node.op == "array":
            return formulas[node.data.name]
        if node.op == "eye":
            return substitute(node, {parameter(name): number(size) for name, size in sizes})
        if node.op == "index" and node.args[0].op == "list" and node.data >= len(node.args[0].args):
            return entry_of(node.args[0], call("floor", node.data))  # undefined
        matrix = next((arg for arg in node.args if arg.op == "psd"), None)
        if matrix is None:
            return node
        (size,) = shapes(node.args[node.args[0] == matrix]) or (1,)
        if int(size) > MAX_MATRIX:
            raise ShapeError("the matrix is too large to write out", node)
        entry, indices = _MATRICES[places[matrix.data]], range(int(size))
        rows = str([[entry(i, j) for j in indices] for i in indices])
        literal = formulas[matrix.data] = parse_expression(rows, max_length=len(rows))
        return node.with_args(literal if arg == matrix else arg for arg in node.args)

    try:
        formula = transform(claim.formula, concrete)
        return None if shapes(formula) else (formula, formulas)
    except ShapeError:
        return None


def at_values(formula: Expr, values: Mapping[str, Fraction]) -> Expr:
    """The formula of an unknown, with numbers in place of the parameters of the search."""

    def concrete(node: Expr) -> Expr:
        value = values[node.data] if node.op == "param" else rational_value(node)
        return node if value is None else number(value)

    return transform(formula, concrete)


def are_allowed(
    claim: Claim, formulas: Mapping[str, Expr], values: Mapping[str, Fraction], dimension: int
) -> bool:
    """Whether the formulas for the unknowns are what the claim assumes."""
    try:
        for array in claim.assumptions.arrays:
            read_definition(array.name, array.kind, Definition(str(formulas[array.name])))
        conditions = claim.assumptions.conditions
        on_arrays = replace(
            claim.assumptions, conditions=tuple(c for c in conditions if not c.points)
        )
        require_conditions(replace(claim, assumptions=on_arrays), formulas, values, dimension)
    except (CertificateError, InputError):
        return False
    # Floats at a few points will do for the others: the checker proves them for a witness.
    stated = (with_definitions(c, formulas, values) for c in conditions if c.points)
    return all((gram(each, _PROBES) == 1).all() for each in stated)
