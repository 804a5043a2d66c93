"""Concrete arrays, and functions that meet conditions, each laid out from two numbers.

The two are parameters of the search, under the conditions that hold entry by entry. So the
search moves them to the edges of those conditions, and shrinks them, like any other parameter.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from kernproof.claim import Claim, Expr, parse_expression
from kernproof.claim.arrays import POINT, Array, length_of
from kernproof.claim.expr import COMPARISONS, ZERO, X, add, call, parameter, substitute, walk
from kernproof.claim.functions import is_entrywise

MAX_ENTRIES = 2500  # of one array: each is a node of the formula
MAX_VARYING_SIZE = 12  # of an array whose size is a parameter
EXTRA_ROWS = 2  # where the rows are free: a wider image can break what holds in few dimensions

# Each takes the usual number, the odd one, the place, and the sizes.
_Layout = Callable[[Expr, Expr, Sequence[int], Sequence[int]], Expr]
_VECTORS: tuple[_Layout, ...] = (
    lambda a, b, at, sizes: a if at[0] else b,
    lambda a, b, at, sizes: a if at[0] + 1 < sizes[0] else b,
    lambda a, b, at, sizes: (a if at[0] else b) / (b + (sizes[0] - 1) * a),  # these sum to 1
    lambda a, b, at, sizes: b if at[0] % 2 else a,
    lambda a, b, at, sizes: (at[0] + 1) * a,
)
_MATRICES: tuple[_Layout, ...] = (
    lambda a, b, at, sizes: ZERO if at[0] != at[1] else a if at[0] else b,
    lambda a, b, at, sizes: a if any(at) else b,
    lambda a, b, at, sizes: a if at[0] == at[1] else b / 2,
    lambda a, b, at, sizes: a if at[0] == at[1] else b if at[0] < at[1] else ZERO,
    lambda a, b, at, sizes: a if at[0] == at[1] else b * (-1) ** sum(at),
    lambda a, b, at, sizes: a if at[0] == at[1] else b if at[0] > at[1] or at[0] % 2 else -b,
)
_FUNCTIONS = (
    "where(dot(x,x) == 0, b, a)",
    "a + (b-a)*exp(-dot(x,x))",
    "where(sum(x) > 0, b, a)",
    "a + b*dot(x,x)",
    "a*exp(b*sum(x))",
    "a + b*sum(x)",
)


def layouts(claim: Claim) -> dict[str, int]:
    """For each unknown that is laid out here, in how many ways."""
    assumed = {node.data for each in claim.assumptions.conditions for node in walk(each)}
    unknowns = claim.assumptions.unknowns
    counts = {n: len(_FUNCTIONS) for n, kind in unknowns if kind == "function" and n in assumed}
    return counts | {array.name: len(_layouts_of(array)) for array in claim.assumptions.arrays}


def _layouts_of(array: Array) -> tuple[_Layout, ...]:
    return _VECTORS if array.kind == "vector" else _MATRICES


def _numbers(name: str) -> tuple[Expr, Expr]:
    return parameter(f"{name} usual"), parameter(f"{name} odd")  # no claim has such names


@lru_cache(maxsize=64)
def with_numbers(claim: Claim) -> Claim:
    """A claim that has the parameters of the search, and the comparisons that bound them."""
    names, assumptions = layouts(claim), claim.assumptions
    if not names:
        return claim
    sizes = [parameter(n) for array in assumptions.arrays for n in array.size_parameters]
    bounds = [size <= MAX_VARYING_SIZE for size in sizes]
    for which in (0, 1):
        scalars = (_at_number(each, names, which) for each in assumptions.conditions)
        bounds += filter(None, scalars)
    for array in assumptions.arrays:
        if array.kind in ("psd", "definite"):
            bounds += [n >= 0 if array.kind == "psd" else n > 0 for n in _numbers(array.name)]
    used = add([claim.formula, *(n for name in names for n in _numbers(name)[::-1]), *sizes])
    comparisons = (*assumptions.comparisons, *dict.fromkeys(bounds))
    return replace(claim, formula=used, assumptions=replace(assumptions, comparisons=comparisons))


def _at_number(node: Expr, names: Mapping[str, int], which: int) -> Expr | None:
    """The condition on one of the two numbers; None unless it holds entry by entry."""
    if node.op in ("array", "function") and str(node.data) in names:
        return _numbers(str(node.data))[which]
    if node.op in ("kernel", "function") or not (is_entrywise(node) or node.op in COMPARISONS):
        return None
    args = [found for arg in node.args if (found := _at_number(arg, names, which))]
    return node.with_args(args) if len(args) == len(node.args) else None


def laid_out(
    array: Array, place: int, dimension: int, values: Mapping[str, Fraction]
) -> Expr | None:
    """The array as a list; None if that is too long."""
    layout = _layouts_of(array)[place]
    free = dimension + EXTRA_ROWS * (layout is _MATRICES[-1])
    known = {POINT: dimension, f"{array}()": free}
    known |= {str(length_of(name)): int(value) for name, value in values.items()}
    sizes = [size if isinstance(size, int) else known[size] for size in array.sizes]
    if min(sizes) < 1 or sizes[0] * (sizes[1] if sizes[1:] else 1) > MAX_ENTRIES:
        return None

    def part(*at: int) -> Expr:
        if len(at) == len(sizes):
            return layout(*_numbers(array.name), at, sizes)
        return call("list", *(part(*at, i) for i in range(sizes[len(at)])))

    return part()


def function(name: str, place: int) -> Expr:
    formula = parse_expression(_FUNCTIONS[place], names={"x": X})
    return substitute(formula, dict(zip(map(parameter, "ab"), _numbers(name), strict=True)))
