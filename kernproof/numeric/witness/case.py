"""One concrete kernel of a claim, and the work that evaluating it costs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from kernproof.checker.witness import is_function_of_difference
from kernproof.claim import Claim, Expr
from kernproof.claim.binders import has_binder
from kernproof.claim.expr import COMPARISONS, add, call, parameter, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.shapes import Shapes
from kernproof.numeric.evaluate import grams, paired, to_float
from kernproof.numeric.float_functions import ROUNDING, Array
from kernproof.numeric.witness.space import Space
from kernproof.numeric.witness.unknowns import Choice, are_allowed, at_values, substitute_unknowns

# The cost of each kind of step, in units of work. A unit is about a microsecond on a laptop.
NUMPY_CALL = 8
FLOAT_OPERATION = 0.004
BALL_OPERATION = 5
CONDITIONS_COST = 300
BINDER_PASSES, BINDER_TERMS = 5, 300  # the body of an integral or a sum is evaluated at many values
_SLOWNESS = {"^": 3} | {name: function.cost for name, function in FUNCTIONS.items()}

_PROBES = np.geomspace(1e-12, 1e12, 145)
_EXACT_ARGUMENTS = frozenset([*COMPARISONS, "floor", "sign", "delta", "gcd", "lcm"])
_EPSILON = "rounding error"  # no parameter of a claim has such a name


@dataclass
class WorkMeter:
    """The work done so far. Budgets count this and not the time, so a seed fixes the result."""

    work: float = 0


@dataclass(frozen=True, eq=False)
class Case:
    """One concrete kernel of a claim: a dimension, parameter values, and a formula for each
    unknown.
    """

    claim: Claim
    space: Space
    parameters: Mapping[str, Fraction]
    choice: Choice
    meter: WorkMeter

    @cached_property
    def fits(self) -> bool:
        assumptions, dimension = self.claim.assumptions, self.space.dimension
        if dimension != named_dimension(self.claim, self.parameters, dimension):
            return False
        if self._substituted is None or not (assumptions.arrays or assumptions.conditions):
            return self._substituted is not None
        self.meter.work += CONDITIONS_COST + self.float_cost(1)
        return are_allowed(self.claim, self.definitions, self.parameters, dimension)

    @cached_property
    def _substituted(self) -> tuple[Expr, dict[str, Expr]] | None:
        names = [name for each in self.claim.assumptions.arrays for name in each.size_parameters]
        sizes = tuple((name, self.parameters[name]) for name in names)
        return substitute_unknowns(self.claim, self.choice, self.space.dimension, sizes)

    @property
    def _concrete(self) -> tuple[Expr, dict[str, Expr]]:
        assert self._substituted is not None, "a case that does not fit is never evaluated"
        return self._substituted

    @property
    def formula(self) -> Expr:
        return self._concrete[0]

    @property
    def definitions(self) -> Mapping[str, Expr]:
        return {name: at_values(each, self.parameters) for name, each in self._concrete[1].items()}

    @cached_property
    def floats(self) -> dict[str, float]:
        return {name: to_float(value) for name, value in self.parameters.items()}

    def in_dimension(self, dimension: int) -> Case:
        return replace(self, space=Space(self.space.domain, dimension))

    def float_cost(self, pairs: int) -> float:
        nodes, operations, _ = _size(self.formula, self.space.dimension)
        return nodes * NUMPY_CALL + pairs * operations * FLOAT_OPERATION

    def ball_cost(self, pairs: int, bits: int) -> float:
        nodes, _, operations = _size(self.formula, self.space.dimension)
        return (nodes + pairs * operations * (1 + math.pow(bits / 2048, 1.5))) * BALL_OPERATION

    def grams(self, sets: Array, parameters: Mapping[str, object] | None = None) -> Array:
        self.meter.work += self.float_cost(len(sets) * sets.shape[1] ** 2)
        return grams(self.formula, sets, parameters or self.floats)

    def paired(self, xs: Array, zs: Array) -> Array:
        self.meter.work += self.float_cost(len(xs))
        return paired(self.formula, xs, zs, self.floats)

    def errors(self, sets: Array, matrices: Array) -> Array:
        """Estimates the cancellation error in each entry of the Gram matrices."""
        self.meter.work += 2 * self.float_cost(matrices.size)
        perturbed = grams(_perturb_sums(self.formula), sets, {**self.floats, _EPSILON: ROUNDING})
        with np.errstate(all="ignore"):
            return np.nan_to_num(np.abs(perturbed - matrices), posinf=0)

    @cached_property
    def scale(self) -> float:
        """The distance over which the kernel changes markedly; 1 if it has no such scale."""
        return self.scale_along(np.ones(self.space.dimension) / math.sqrt(self.space.dimension))

    def scale_along(self, direction: Array) -> float:
        space = self.space
        probes = _PROBES[:: 1 + space.dimension // 100]
        start = np.broadcast_to(space.middle, (len(probes), space.dimension))
        moved = space.project(start + probes[:, None] * direction)
        values = self.paired(np.vstack([start, moved, start]), np.vstack([start, moved, moved]))
        here, there, between = values.reshape(3, -1)
        with np.errstate(all="ignore"):
            change = np.abs(here + there - 2 * between) / (np.abs(here) + np.abs(there))
        change = np.minimum(np.nan_to_num(change), 1)
        first = int(np.argmax(change > 0.4 * change.max()))
        scale = float(probes[first]) if first and change.max() > 1e-9 else 1.0
        return max(scale, 1.0) if space.is_discrete else scale

    @cached_property
    def is_stationary(self) -> bool:
        """Whether it seems to depend on x - z alone."""
        if is_function_of_difference(self.formula):
            return True
        xs, zs, shifts = np.split(self.space.random(np.random.default_rng(0), 24, self.scale), 3)
        before, after = self.paired(xs, zs), self.paired(xs + shifts, zs + shifts)
        return bool(np.allclose(before, after, rtol=1e-7, atol=1e-10 * np.abs(before).max()))


def named_dimension(claim: Claim, values: Mapping[str, Fraction], otherwise: int) -> int:
    """The dimension that the values give to R^d or to dim(x)."""
    if not (named := claim.space.named_dimension):
        return otherwise
    name, *others = named.args or [named]
    return int(values[name.data] + sum(each.data for each in others))


@lru_cache(maxsize=256)
def _size(formula: Expr, dimension: int) -> tuple[int, float, float]:
    """The nodes; and the operations for one pair of points, in floats and in balls."""
    shapes, nodes = Shapes(dimension), [node for node in walk(formula) if node.op != "inf"]
    floats = balls = 1.0
    for node in nodes:
        if len(node.points) == 2:
            operands = [arg for arg in node.args if arg.op != "inf"]
            entries = max(math.prod(map(int, shapes(each))) for each in (node, *operands))
            slowness = _SLOWNESS.get(node.op, 1) + max(0, len(operands) - 2)
            floats += entries * slowness
            balls += (1 + entries / 3) * math.pow(slowness, 0.75)
    if has_binder(formula):
        return len(nodes) * BINDER_PASSES, floats * BINDER_TERMS, balls * BINDER_TERMS
    return len(nodes), floats, balls


@lru_cache(maxsize=256)
def _perturb_sums(node: Expr) -> Expr:
    """The formula with each sum moved by the rounding of its terms."""
    if node.op in _EXACT_ARGUMENTS or not node.args:
        return node
    perturbed = node.with_args(map(_perturb_sums, node.args))
    inexact = [term for term in node.args if (term.args[0] if term.op == "neg" else term).args]
    if node.op == "+" and inexact:
        return perturbed + parameter(_EPSILON) * add(call("abs", term) for term in inexact)
    if node.op == "dot":
        return (
            perturbed - parameter(_EPSILON) * call("dot", *(call("abs", a) for a in node.args)) / 4
        )
    return perturbed
