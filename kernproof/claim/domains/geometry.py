"""One record for each kind of domain."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from kernproof.claim.domains.line import INSET, Line, bounds_of, round_to
from kernproof.claim.expr import Expr, call

Entries: TypeAlias = Sequence[Fraction]


@dataclass(frozen=True, kw_only=True)
class Geometry:
    """How the entries of a block are tied together. The checker trusts all above `nearest`."""

    spelling: str  # with a place for the {power}, and for the {line} if the user chooses it
    line: Line | None  # holds every entry; None if the user chooses it
    contains: Callable[[Entries], bool]  # given that each entry is on the line
    constraints: Callable[[Expr], list[Expr]]  # the same, as comparisons
    equation_degree: int | None  # None if the constraints leave an open set
    consequences: Callable[[Expr, Expr], Iterable[Expr]] = lambda x, z: ()  # true of two members
    implies_line: bool = False  # the constraints alone keep each entry on the line
    is_line_at_size_one: bool = False
    extra_entries: int = 0  # beyond the power: a point of S^2 has three

    # (entries, the same rounded onto the line, step): a member near them, about as round as step.
    nearest: Callable[[Entries, list[Fraction], Fraction | None], list[Fraction]]
    # (NumPy, floats with the entries along the last axis): members near them, up to rounding.
    project: Callable[[Any, Any], Any]
    # (NumPy, generator, normal deviates, width): floats to project. None draws from the line.
    scatter: Callable[[Any, Any, Any, float], Any] | None = None
    landmarks: tuple[tuple[int, ...], ...] = ()  # the first entries of simple points, unscaled
    # (size): a point with room along the first axes, if the simplest point has none.
    roomy_point: Callable[[int], list[float]] | None = None


def _scaled(np: Any, points: Any, order: int) -> Any:
    size = np.linalg.norm(points, order, axis=-1, keepdims=True)
    return np.where(size > 0, points / np.where(size > 0, size, 1), np.eye(1, points.shape[-1])[0])


def _into_ball(np: Any, points: Any) -> Any:
    return points / np.maximum(1, np.linalg.norm(points, axis=-1, keepdims=True) / float(1 - INSET))


def _largest(entries: Entries) -> int:
    return max(range(len(entries)), key=lambda i: abs(entries[i]))


def _in_ball(_: Entries, rounded: list[Fraction], step: Fraction | None) -> list[Fraction]:
    radius = 1 - max(INSET, min(step or INSET, Fraction(1, 2)))
    return [round_to(e * radius / Fraction(math.hypot(*rounded)), INSET**2) for e in rounded]


def _on_sphere(entries: Entries, _: list[Fraction], step: Fraction | None) -> list[Fraction]:
    """Stereographic projection takes rational points of a plane to rational ones of the sphere."""
    top, grid = _largest(entries), step / 2 if step else Fraction(1, 10**30)
    plane = [round_to(entry / (1 + abs(entries[top])), grid) for entry in entries]
    plane[top] = Fraction(0)
    square = sum((t * t for t in plane), Fraction(0))
    point = [2 * t / (1 + square) for t in plane]
    point[top] = (1 - square) / (1 + square) * (1 if entries[top] > 0 else -1)
    return point


def _on_simplex(entries: Entries, rounded: list[Fraction], _: Fraction | None) -> list[Fraction]:
    top = _largest(entries)
    rounded[top] = max(Fraction(0), rounded[top] + 1 - sum(rounded))
    total = sum(rounded)
    return [entry / total for entry in rounded]


_OPEN_UNIT = Line(Fraction(-1), Fraction(1))
_CLOSED_UNIT = Line(Fraction(-1), Fraction(1), False, False)

GEOMETRIES = {
    "ball": Geometry(
        spelling="ball{power}",
        line=_OPEN_UNIT,
        contains=lambda point: sum(entry**2 for entry in point) < 1,
        constraints=lambda x: [call("sum", x**2) < 1],
        equation_degree=None,
        consequences=lambda x, z: bounds_of(call("dot", x, z), _OPEN_UNIT),  # by Cauchy-Schwarz
        implies_line=True,
        is_line_at_size_one=True,
        nearest=_in_ball,
        project=_into_ball,
        scatter=lambda np, rng, normal, width: (
            _into_ball(np, normal * 1e9) * rng.random((len(normal), 1)) ** (1 / 3) * min(width, 1)
        ),
    ),
    "sphere": Geometry(
        spelling="S{power}",
        line=_CLOSED_UNIT,
        contains=lambda point: sum(entry**2 for entry in point) == 1,
        constraints=lambda x: [call("==", call("sum", x**2), 1)],
        equation_degree=2,
        consequences=lambda x, z: bounds_of(call("dot", x, z), _CLOSED_UNIT),  # by Cauchy-Schwarz
        implies_line=True,
        extra_entries=1,
        nearest=_on_sphere,
        project=lambda np, points: _scaled(np, points, 2),
        scatter=lambda np, _, normal, width: (
            normal * width + np.eye(1, len(normal.T)) * (width < 1)
        ),
        landmarks=(
            *((1, 0), (0, 1), (-1, 0), (0, -1), (3, 4), (4, 3), (-3, 4), (4, -3), (-3, -4)),
            *((0, 0, 1), (0, 0, -1), (1, 2, 2), (2, -2, 1)),
        ),
        roomy_point=lambda size: [0.0] * (size - 1) + [1.0],
    ),
    "simplex": Geometry(
        spelling="simplex{power}",
        line=Line(Fraction(0), Fraction(1), False, False),
        contains=lambda point: sum(point) == 1,
        constraints=lambda x: [call("==", call("sum", x), 1)],
        equation_degree=1,
        consequences=lambda x, z: (call("sum", x**2) <= 1, call("sum", z**2) <= 1),
        nearest=_on_simplex,
        project=lambda np, points: _scaled(np, np.maximum(points, 0), 1),
        scatter=lambda np, _, normal, width: np.abs(normal) ** min(4 * width, 8),
        roomy_point=lambda size: [1 / size] * size,
    ),
    "punctured": Geometry(
        spelling="{line}{power} \\ {{0}}",
        line=None,  # holds 0 and 1
        contains=any,
        constraints=lambda x: [call("sum", x**2) > 0],
        equation_degree=None,
        nearest=lambda _, rounded, step: [Fraction(1), *rounded[1:]],
        project=lambda np, points: (
            points + ~points.any(axis=-1, keepdims=True) * np.eye(1, points.shape[-1])[0]
        ),
    ),
    # Last, since its spelling takes any name, to say that it is unknown.
    "box": Geometry(
        spelling="{line}{power}",
        line=None,
        contains=lambda _: True,
        constraints=lambda _: [],
        equation_degree=None,
        is_line_at_size_one=True,
        nearest=lambda _, rounded, step: rounded,
        project=lambda _, points: points,
    ),
}
