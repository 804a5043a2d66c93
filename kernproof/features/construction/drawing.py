"""What the drawing of features needs at each step: values, random numbers and usual points."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from kernproof.claim import Expr
from kernproof.features.construction.columns import Array, Columns, side_by_side
from kernproof.numeric import evaluate

_T = TypeVar("_T")


@dataclass(frozen=True)
class Drawing:
    """`usual` holds points like those to come. More columns go to what matters at them."""

    values: Mapping[str, Any]
    generator: np.random.Generator
    usual: Array
    count: int
    _measures: dict[object, Any] = field(default_factory=dict)

    def at(self, expr: Expr, points: Array) -> Array:
        """A row for each point. A kernel is taken on its diagonal."""
        return evaluate.at_points(expr, points, self.values).reshape(len(points), -1)

    def number(self, expr: Expr) -> float:
        return float(self.at(expr, self.usual[:1]).item())

    def gram(self, kernel: Expr, rows: Array, columns: Array) -> Array:
        return evaluate.gram(kernel, rows, columns, self.values)

    def measure(self, fit: Callable[..., _T], function: Expr, *options: Any) -> _T:
        """What `fit` makes of a function of x. A step that is drawn many times is fitted once."""
        key = fit, function, repr(options)
        if key not in self._measures:
            self._measures[key] = fit(lambda t: self.at(function, t[:, None])[:, 0], *options)
        found: _T = self._measures[key]
        return found

    def with_count(self, count: int) -> Drawing:
        return replace(self, count=count)

    def with_value(self, name: str, value: float) -> Drawing:
        return replace(self, values={**self.values, name: value}, _measures={})

    def sum(self, diagonals: Array, draw: Callable[[int, Array], Columns]) -> Columns:
        """`diagonals` has a row for each usual point, and a column for each part."""
        return side_by_side(shares_of(diagonals), draw, self.count, self.generator)

    def through(self, phi: Expr, draw: Callable[[Drawing], Columns]) -> Columns:
        """Features of the image of a point."""
        inner = draw(replace(self, usual=self.at(phi, self.usual)))
        return lambda points: inner(self.at(phi, points))

    def of_entry(self, phi: Expr, index: int, draw: Callable[[Drawing], Columns]) -> Columns:
        inner = draw(replace(self, usual=self.at(phi, self.usual)[:, [index]]))
        return lambda points: inner(self.at(phi, points)[:, [index]])

    def width(self, phi: Expr) -> int:
        return int(self.at(phi, self.usual[:1]).shape[1])


def shares_of(diagonals: Array) -> Array:
    """The part that each column has of its row, on average."""
    sizes = np.nan_to_num(np.abs(diagonals), posinf=0)
    return (sizes / sizes.sum(axis=1, keepdims=True).clip(1e-300)).mean(axis=0)
