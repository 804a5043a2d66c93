"""Describes a witness that is too large to list: as a lattice or a circle, with its weights."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from kernproof.checker import Point, write_number

SHORT = 8  # characters; a longer number is rounded
SAME_RADIUS = Fraction(1, 50)  # relative: the points of a circle were rounded
SPARSEST_LATTICE = 50  # cells for each point; any rational points lie on some very fine lattice


def describe_points(points: Sequence[Point]) -> str:
    count, dimension = f"{len(points):,} points", len(points[0])
    axes = [sorted(set(entries)) for entries in zip(*points, strict=True)]
    moving = [values for values in axes if len(values) > 1]
    if not moving:
        return f"{count}, all at {_point(points[0])}"
    ordered = sorted(points)
    gaps = {
        tuple(b - a for a, b in zip(*pair, strict=True)) for pair in itertools.pairwise(ordered)
    }
    span = f"from {_point(ordered[0])} to {_point(ordered[-1])}"
    if len(gaps) == 1 and len(moving) > 1:
        return f"{count} evenly spaced on the line {span}"
    steps = list(map(_common_step, moving))
    cells = math.prod((v[-1] - v[0]) / step + 1 for v, step in zip(moving, steps, strict=True))
    on_lattice = cells <= SPARSEST_LATTICE * len(points)
    apart = " by ".join(map(_number, steps if len(set(steps)) > 1 else steps[:1]))
    if len(moving) == 1:
        grid = f", on a grid {apart} apart" if on_lattice else ""
        return f"{count} {span}{f', {apart} apart' if len(gaps) == 1 else grid}"
    if all(len(values) == 2 for values in moving):
        return f"{count} at corners of a box in {len(moving):,} dimensions"
    if on_lattice:
        return f"{count} of a lattice in {len(moving)} dimensions, {apart} apart"
    squares = [sum((entry * entry for entry in point), Fraction(0)) for point in points]
    if max(squares) - min(squares) <= SAME_RADIUS * max(squares):
        radius = _decimal(max(squares)).sqrt()
        figure = "circle" if len(moving) == 2 else f"sphere in {len(moving):,} dimensions,"
        return f"{count} on a {figure} of radius {radius:.3g}"
    low, high = min(values[0] for values in axes), max(values[-1] for values in axes)
    return (
        f"{count} in {dimension:,} dimensions, with entries from {_number(low)} to {_number(high)}"
    )


def describe_weights(weights: Sequence[Fraction]) -> str:
    sizes = set(map(abs, weights))
    size = f"{'each' if len(sizes) == 1 else 'up to'} {_number(max(sizes))} in size"
    if all(weight > 0 for weight in weights) or all(weight < 0 for weight in weights):
        return f"all of one sign, {size}"
    if all(a * b < 0 for a, b in itertools.pairwise(weights)):
        return f"alternating in sign, {size}"
    return f"of both signs, {size}"


def _common_step(values: Sequence[Fraction]) -> Fraction:
    scale = math.lcm(*(value.denominator for value in values))
    return Fraction(math.gcd(*(int((value - values[0]) * scale) for value in values)), scale)


def _decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def _number(value: Fraction) -> str:
    text = write_number(value)
    return text if len(text) <= SHORT else f"about {_decimal(value):.4g}"


def _point(point: Point) -> str:
    entries = [*map(_number, point[:4]), *["..."] * (len(point) > 4)]
    return entries[0] if len(point) == 1 else f"({', '.join(entries)})"
