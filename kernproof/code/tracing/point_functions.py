"""A function of one point that code computes, such as a network, and that stays unknown."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernproof.claim.expr import Expr, X, call, parameters, substitute
from kernproof.code.tracing import conditions
from kernproof.code.tracing.array import Cells
from kernproof.code.tracing.scalar_ops import as_expr
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.unknowns import FEW_OUTPUTS, Definition
from kernproof.numeric import evaluate

MAX_OUTPUTS = 512  # of a network: a kernel of more takes more operations than a trace may

Sign = tuple[str, Callable[[Any], Any]]  # an output is this function of an unknown; and its inverse


@dataclass(frozen=True, eq=False)
class PointFunction:
    """Two are the same function if the same `computation` made them."""

    computation: Hashable
    width: int
    compute: Definition  # a row for each point
    parameters: tuple[str, ...]
    sign: Sign | None = None
    _latest: dict[Hashable, Any] = field(default_factory=dict)

    def rows(self, points: Any, values: Mapping[str, Any]) -> Any:
        key = (points.tobytes(), *(np.asarray(values[name]).tobytes() for name in self.parameters))
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = self.compute(points, values)
        return self._latest[key]

    def cells(self, points: Sequence[str]) -> Cells:
        """A row for each of the points with these names."""
        if self.width > MAX_OUTPUTS:
            raise UntraceableError("its formula is too long")
        is_signed = self.sign and self.width <= FEW_OUTPUTS
        outer, inverse = self.sign if self.sign and is_signed else (None, np.asarray)

        def definition(points: Any, values: Mapping[str, Any]) -> Any:
            return inverse(np.asarray(self.rows(points, values), dtype=float))

        outputs = current().unknowns.outputs(self.computation, self.width, definition)
        outputs = [call(outer, each) if outer else each for each in outputs]
        places = ({X: Expr("point", (), name)} for name in points)
        return np.array([[substitute(each, place) for each in outputs] for place in places], object)


def of_rows(table: Cells) -> tuple[PointFunction, tuple[str, ...]] | None:
    """The function that gives each row from a point of its own, and those points."""
    rows = [call("list", *map(as_expr, row)) for row in table]
    if any(len(row.points) != 1 for row in rows):
        return None
    points = tuple(min(row.points) for row in rows)
    forms = {substitute(row, {Expr("point", (), min(row.points)): X}) for row in rows}
    if len(forms) > 1:
        return None
    for cell in rows[0].args:
        conditions.require_defined(cell)
    (form,) = forms

    def compute(points: Any, values: Mapping[str, Any]) -> Any:
        return evaluate.at_points(form, points, values).reshape(len(points), -1)

    return PointFunction(form, len(form.args), compute, parameters(form)), points
