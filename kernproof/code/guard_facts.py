"""Measures the parts of a traced formula on its domain, to tell a guard from a real cap."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kernproof.claim.arrays import arrays_in
from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr, parameter, parameters, substitute, walk
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.code.fuzzing.calling import Floats
from kernproof.code.obligations import are_shown
from kernproof.code.tracing.guards import Guard
from kernproof.numeric import evaluate
from kernproof.numeric.scalar_claims import exact_value
from kernproof.numeric.witness.space import Space

SAMPLE_DIMENSION = 3  # for a domain of every dimension
SAMPLE_SCALES = (1, 0.1, 10, 1000)
CANCELLED = 1e-9  # what rounding leaves of a difference that is 0, for terms up to 1000^2
ROUNDING = 1e-12  # relative: what the eigenvalues of a few thousand rows of doubles are off by
GROSS = 0.5  # of the largest value: a floor of 1e-6 does this only at a length scale as small
EXACT_CHECKS = 8  # for each pair, of the values at which floats overflow or cancel
_SIZES = np.concatenate([[0], np.logspace(-15, 15, 1501)])  # in steps of 5%
_SWEPT = parameter("#swept")

Values = Mapping[str, Any]


class SampledFacts:
    """`settings` gives values of the parameters for a dimension; `timeout` is the checker's."""

    def __init__(
        self,
        claim: Claim,
        settings: Callable[[int], Sequence[Values]],
        timeout: float | None,
    ) -> None:
        self._claim, self._draw, self._timeout = claim, settings, timeout
        self._space = Space(claim.domain, claim.domain.dimension or SAMPLE_DIMENSION)
        self._shape = Shapes(claim.domain.dimension)
        self._least: dict[Expr, float] = {}
        self._shown: dict[Expr, bool] = {}

    @cached_property
    def _settings(self) -> Sequence[Values]:
        return self._draw(self._space.dimension)

    @cached_property
    def _points(self) -> Floats:
        generator = np.random.default_rng(0)
        clouds = [self._space.random(generator, 6, scale) for scale in SAMPLE_SCALES]
        return np.vstack([*clouds, self._space.landmarks()])

    def constant(self, expr: Expr) -> float | None:
        if expr.points or parameters(expr) or arrays_in(expr) or self._shape(expr):
            return None
        return evaluate.constant(expr)

    def least_seen(self, expr: Expr) -> float:
        if expr not in self._least:
            x, z = self._points[np.indices((len(self._points),) * 2).reshape(2, -1)]
            values = np.array([evaluate.paired(expr, x, z, each) for each in self._settings])
            least = float(values[~np.isnan(values)].min(initial=math.inf))
            self._least[expr] = 0 if abs(least) <= CANCELLED else least
        return self._least[expr]

    def vanishes_on_diagonal(self, expr: Expr) -> bool:
        if len(expr.points) < 2:
            return False
        values = evaluate.diagonal(expr, self._points[:6], self._settings[0])
        return bool((np.abs(values) <= CANCELLED).all())

    def is_nonnegative(self, expr: Expr) -> bool:
        if expr.op in ("norm", "abs", "sqrt"):
            return True
        if expr not in self._shown:
            self._shown[expr] = are_shown(self._claim, (expr >= 0,), self._timeout)
        return self._shown[expr]

    def is_gross(self, formula: Expr, guard: Guard) -> bool:
        written, meant = (
            evaluate.gram(each, self._points[:6], None, self._settings[0])
            for each in (formula, substitute(formula, dict([guard])))
        )
        if not np.isfinite([written, meant]).all():
            return False
        return bool(np.abs(np.diag(written - meant)).min() > GROSS * np.abs(meant).max())

    def falls_within(self, formula: Expr, distance: Expr, reach: float) -> bool:
        swept = substitute(formula, {distance: _SWEPT})
        if not self._is_one_number(swept):
            return False
        values = _swept(swept, self._points[[0, 0]], self._settings[0], _SIZES)
        changes = np.nan_to_num(np.abs(values - values[0]))
        return bool(changes[_SIZES <= reach].max() > GROSS * changes.max())

    def is_below_rounding(self, formula: Expr, guard: Guard, active: Expr) -> bool:
        """Whether the guard changes the value only by rounding, at any size of its operand."""
        quantity = self._guarded_quantity(active)
        written, meant, active = (
            substitute(each, {quantity: _SWEPT})
            for each in (formula, substitute(formula, dict([guard])), active)
        )
        if active.points or not quantity.points or not self._is_one_number(written):
            return False
        sweep = _SIZES
        if self.least_seen(quantity) < 0 or not self.is_nonnegative(quantity):
            sweep = np.concatenate([-_SIZES[:0:-1], _SIZES])
        for index, setting in enumerate(self._settings):
            pair = self._points[[index, -1 - index]]
            acts = _swept(active, pair, setting, sweep) == 1
            # A guard acts near 0 or far out. A window in between might fall through the sweep.
            if not (acts[0] or acts[-1] or acts[sweep == 0].all()):
                return False
            scale = math.prod(np.sqrt(np.abs(evaluate.diagonal(formula, pair, setting))))
            if not self._agree(written, meant, pair, setting, sweep[acts], scale):
                return False
        return True

    def _guarded_quantity(self, expr: Expr) -> Expr:
        """The innermost part that holds every occurrence of x and z in the expression."""
        candidates = (node for node in walk(expr) if node.points)
        sole = [node for node in candidates if not substitute(expr, {node: _SWEPT}).points]
        numbers = [node for node in sole if not self._shape(node)]
        return (numbers or sole or [expr])[-1]

    def _is_one_number(self, expr: Expr) -> bool:
        """A swept vector is one entry long, so it must not be spread over other entries."""
        try:
            return not any(self._shape(n) and _SWEPT.data in parameters(n) for n in walk(expr))
        except ShapeError:
            return False

    def _agree(
        self, written: Expr, meant: Expr, pair: Floats, setting: Values, sweep: Floats, scale: float
    ) -> bool:
        def close(first: Any, second: Any) -> Any:
            size = np.fmax(np.abs(first), scale if math.isfinite(scale) else 0)
            return np.isfinite(first) & (np.abs(first - second) <= ROUNDING * size)

        with np.errstate(all="ignore"):
            doubtful = sweep[~close(*(_swept(e, pair, setting, sweep) for e in (written, meant)))]
        if any(map(callable, setting.values())):  # a network has no exact values
            return not len(doubtful)
        x, z = map(self._space.exact, pair)
        spread = np.linspace(0, 1, EXACT_CHECKS if len(doubtful) else 0) * (len(doubtful) - 1)
        for size in np.unique(doubtful[spread.astype(int)]):
            values = {**setting, _SWEPT.data: size}
            first, second = (exact_value(each, x, z, values) for each in (written, meant))
            if first is None or second is None or not close(first, second):
                return False
        return True


def _swept(expr: Expr, pair: Floats, setting: Values, sweep: Floats) -> Floats:
    x, z = (np.tile(point, (len(sweep), 1)) for point in pair)
    return evaluate.paired(expr, x, z, {**setting, _SWEPT.data: sweep})
