"""Where parts of a formula vanish: its poles, the edges of its functions' domains, its kinks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from kernproof.claim.binders import free_variables
from kernproof.claim.expr import COMPARISONS, PI, ZERO, Expr, call, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.record import conjuncts
from kernproof.claim.numbers import rational_value
from kernproof.numeric.float_functions import Array

MAX_ROOTS = 6  # of one expression along one line: sin(x) has no end of them
ZOOMS = 11  # each narrows a bracket 32-fold: together, down to a float's precision
VANISHED = 1e-7  # relative to the values at the bracket's ends; a square root falls this far

_POSITIVE = np.concatenate(
    [np.geomspace(1e-12, 0.05, 60), np.arange(0.06, 12, 0.047), np.geomspace(12, 1e12, 200)]
)
_GRID = np.concatenate([-_POSITIVE[::-1], [0.0], _POSITIVE])


@dataclass(frozen=True)
class Critical:
    """Where `expr` is zero, the formula has a kink, an edge of its domain, or a pole."""

    expr: Expr
    is_pole: bool


def critical_parts(formula: Expr) -> list[Critical]:
    """Poles first."""
    found = (
        Critical(factor, is_pole)
        for node in walk(formula)
        for part, is_pole in _critical(node)
        for factor in _factors(part)
        if any(leaf.op in ("point", "param") for leaf in walk(factor))
        if not free_variables(factor)
    )
    return sorted(dict.fromkeys(found), key=lambda each: not each.is_pole)


def _critical(node: Expr) -> Iterator[tuple[Expr, bool]]:
    op, args = node.op, node.args
    if op == "/":
        yield args[-1], True
    elif op == "^":
        exponent = rational_value(args[1])
        if exponent is None or exponent < 0 or exponent.denominator > 1:
            yield args[0], exponent is not None and exponent < 0
    elif op in ("gamma", "factorial"):
        yield call("sin", PI * call("min", args[0] + (op == "factorial"), Fraction(1, 2))), True
    elif op in ("abs", "sign"):
        yield args[-1], False
    elif op in (*COMPARISONS, "min", "max", "delta") and len(args) == 2:
        yield args[0] - args[1], False
    elif op in FUNCTIONS:
        domain = FUNCTIONS[op].domain(*args)
        for edge in _comparisons(domain):
            left, right = edge.args
            is_pole = edge.op in ("<", ">", "!=") and edge in conjuncts(domain)
            yield left if right == ZERO else left - right, is_pole


def _comparisons(condition: Expr) -> list[Expr]:
    if condition.op in ("and", "or"):
        return [each for part in condition.args for each in _comparisons(part)]
    return [condition] if condition.op in COMPARISONS else []


def _factors(expr: Expr) -> Iterator[Expr]:
    if expr.op in ("*", "neg", "abs", "sqrt", "^", "/"):
        for arg in expr.args if expr.op == "*" else expr.args[:1]:
            yield from _factors(arg)
    elif expr.op != "exp":
        yield expr


def find_roots(
    function: Callable[[Array], Array], low: float = -math.inf, high: float = math.inf
) -> list[float]:
    """Some isolated zeros of a vectorised function, the smallest first. Double ones too."""
    grid = _GRID
    if high - low < _GRID[-1]:
        grid = np.concatenate([grid, np.linspace(low, high, 257)])
    elif 0 < min(abs(low), abs(high)) < _GRID[-1]:
        grid = np.concatenate([grid, min(low, high, key=abs) + grid])
    grid = np.unique(np.clip(grid, low, high))
    sizes = np.pad(np.abs(function(grid)), 1, constant_values=np.nan)
    left, middle, right = sizes[:-2], sizes[1:-1], sizes[2:]
    around = np.fmax(left, right)
    # Near a zero the values fall steeply; elsewhere a dip is only rounding.
    dips = np.nonzero(~(middle > left) & ~(middle > right) & (middle < 0.9 * around))[0]
    dips = dips[np.lexsort((grid[dips] < 0, np.abs(grid[dips])))][: 2 * MAX_ROOTS]
    best, least = grid[dips], middle[dips]
    starts, ends = grid[np.maximum(dips - 1, 0)], grid[np.minimum(dips + 1, len(grid) - 1)]
    each = np.arange(len(dips))
    for _ in range(ZOOMS if least.any() else 0):
        fine = starts[:, None] + (ends - starts)[:, None] * np.linspace(0, 1, 65)
        values = np.abs(function(fine.ravel())).reshape(fine.shape)
        at = np.argmin(np.where(values == values, values, np.inf), axis=1)
        better = values[each, at] < least
        best, least = np.where(better, fine[each, at], best), np.fmin(least, values[each, at])
        starts, ends = fine[each, np.maximum(at - 1, 0)], fine[each, np.minimum(at + 1, 64)]
    return [float(root) for root in best[least <= VANISHED * around[dips]][:MAX_ROOTS]]


def rational_guesses(root: float) -> list[Fraction]:
    """What a computed root may be exactly. A double root has only half of a float's digits."""
    exact = Fraction(root)
    guesses = [exact.limit_denominator(10**power) for power in (0, 2, 4, 7)]
    guesses += [Fraction(f"{root:.{digits}g}") for digits in (6, 14)]
    return [each for each in dict.fromkeys(guesses) if abs(each - exact) <= 1e-6 * abs(root)]
