"""The terms of w'Kw: pairs of points that the formula cannot tell apart make one term."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mat, fmpz_mpoly_ctx

from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness.ball_numbers import ZERO, rational
from kernproof.checker.witness.balls import Place
from kernproof.checker.witness_format import Point
from kernproof.claim.arrays import ARRAY_OPERATIONS
from kernproof.claim.expr import Expr, X, Z, at, number, walk

MAX_WORK = 4_000_000  # terms times entries of a point: about a minute
FEW_POINTS = 12  # grouping their pairs saves nothing
MAX_GRID_CELLS = 1 << 22  # of the box of all differences, which bounds the memory of grouping


def weighted_pairs(
    formula: Expr, points: Sequence[Point], weights: Sequence[Fraction]
) -> Iterator[tuple[fmpq, Place, Place]]:
    """Triples (c, x, z) such that w'Kw is the sum of c * formula(x, z)."""
    dimension = len(points[0])
    if len(points) > FEW_POINTS and is_function_of_difference(formula):
        differences = _autocorrelation(points, weights)
        if differences is not None:
            origin = Place([ZERO] * dimension)
            return ((weight, Place(gap), origin) for weight, gap in differences)
    by_geometry = len(points) > FEW_POINTS and is_function_of_inner_products(formula)
    if len(points) ** 2 * (1 if by_geometry else dimension) > MAX_WORK:
        raise UnprovedError("the witness has too many points to check", exhausted=True)
    terms = [(rational(w), Place(map(rational, p))) for w, p in zip(weights, points, strict=True)]
    if by_geometry:
        return _by_inner_products(points, terms)
    return ((u * v, x, z) for u, x in terms for v, z in terms)


def is_function_of_difference(expr: Expr) -> bool:
    """Whether the points appear only as in x - z, z[0] - x[0] or x[:2] - z[:2]."""
    if expr.op == "+" and len(expr.args) == 2:
        first, second = expr.args
        point = first.args[0] if first.op in ("index", "slice") else first
        if point.op == "point" and second == -at(first, Z, X):
            return True
    return expr.op != "point" and all(map(is_function_of_difference, expr.args))


def is_function_of_inner_products(expr: Expr) -> bool:
    """Whether the points appear only as in dot(x,z), norm((x-z)/l) or sum((x-z)^2)."""
    vectors = expr.args if expr.op in ("dot", "@", "delta", "norm") else ()
    if expr.op == "sum" and expr.args[0].op == "^" and expr.args[0].args[1] == number(2):
        vectors = expr.args[0].args[:1]
    if vectors and all(map(_is_combination_of_points, vectors)):
        return expr.op != "norm" or len(vectors) == 1
    return expr.op != "point" and all(map(is_function_of_inner_products, expr.args))


def _is_combination_of_points(expr: Expr) -> bool:
    """Whether it is a*x + b*z, for numbers a and b."""
    if expr.op in ("+", "neg"):
        return all(map(_is_combination_of_points, expr.args))
    if expr.op == "*" or (expr.op == "/" and not expr.args[1].points):
        varying = [arg for arg in expr.args if arg.points]
        scales = [node for arg in expr.args if not arg.points for node in walk(arg)]
        are_numbers = all(
            node.op not in ("list", "map", "psd", *ARRAY_OPERATIONS) for node in scales
        )
        return are_numbers and len(varying) == 1 and _is_combination_of_points(varying[0])
    return expr.op == "point"


def _by_inner_products(
    points: Sequence[Point], terms: Sequence[tuple[fmpq, Place]]
) -> Iterator[tuple[fmpq, Place, Place]]:
    matrix = fmpq_mat([list(map(rational, point)) for point in points])
    products = [list(map(str, row)) for row in (matrix * matrix.transpose()).tolist()]
    groups: dict[tuple[str, str, str], tuple[fmpq, Place, Place]] = {}
    for i, (u, x) in enumerate(terms):
        for j, (v, z) in enumerate(terms):
            key = products[i][i], products[i][j], products[j][j]
            groups[key] = (groups[key][0] + u * v if key in groups else u * v), x, z
    return iter(groups.values())


def _autocorrelation(
    points: Sequence[Point], weights: Sequence[Fraction]
) -> Iterator[tuple[fmpq, list[fmpq]]] | None:
    """Each difference of two points, with the sum of w_i w_j over the pairs that have it.

    On a grid these are the terms of the product of sum w_i t^p_i and sum w_j t^-p_j.
    None if the points lie on no small grid. Differences whose sum is zero are left out.
    """
    steps, axes = [], []
    for entries in zip(*points, strict=True):
        low = min(entries)
        scale = math.lcm(*(entry.denominator for entry in entries))
        offsets = [int((entry - low) * scale) for entry in entries]
        unit = math.gcd(*offsets) or 1
        steps.append(fmpq(unit, scale))
        axes.append([offset // unit for offset in offsets])
    tops = list(map(max, axes))
    if math.prod(2 * top + 1 for top in tops) > MAX_GRID_CELLS:
        return None
    scale = math.lcm(*(weight.denominator for weight in weights))
    forward: dict[tuple[int, ...], int] = {}
    for cell, weight in zip(zip(*axes, strict=True), weights, strict=True):
        forward[cell] = forward.get(cell, 0) + int(weight * scale)
    backward = {
        tuple(top - index for top, index in zip(tops, cell, strict=True)): weight
        for cell, weight in forward.items()
    }
    ring = fmpz_mpoly_ctx.get(("t", len(tops)))
    product = ring.from_dict(forward) * ring.from_dict(backward)
    return (
        (
            fmpq(total, scale**2),
            [s * (i - top) for s, i, top in zip(steps, cell, tops, strict=True)],
        )
        for cell, total in product.terms()
    )
