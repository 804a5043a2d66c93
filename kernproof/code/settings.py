"""Values for the parameters of code that lie in their ranges and meet the assumptions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernproof.claim.arrays import arrays_in
from kernproof.claim.claim import Assumptions
from kernproof.claim.domains import Line
from kernproof.claim.expr import Expr, call, parameter
from kernproof.claim.numbers import rational_value
from kernproof.code.fuzzing.scales import MAGNITUDES
from kernproof.code.libraries.ranges import Range, array_values, by_array, exactly, shape_of
from kernproof.errors import InputError
from kernproof.numeric import evaluate

MAX_REJECTIONS = 2000  # draws of parameters that the assumptions may refuse in a row
MAX_SCALES = 8  # parameters that are moved far, one at a time
MAX_DRAWN = 8  # entries of one array: the others repeat them
_SEMIDEFINITE = ("psd", "definite")


def satisfies(values: Mapping[str, Any], ranges: Sequence[Range], assumptions: Assumptions) -> bool:
    arrays = array_values(ranges, values) if assumptions.arrays else {}
    for array in assumptions.arrays:
        if array.kind in _SEMIDEFINITE and not _is_definite(arrays[array.name]):
            return False
    return all(
        evaluate.constant(_everywhere(each), {**values, **arrays}) == 1
        for each in (*assumptions.comparisons, *assumptions.conditions)
    )


def _everywhere(comparison: Expr) -> Expr:
    """1 if it holds for each entry."""
    return call("min", call("min", comparison)) if arrays_in(comparison) else comparison


def _is_definite(matrix: Any) -> bool:
    """A singular one is left to the checker: in floats it may be slightly indefinite."""
    eigenvalues = np.linalg.eigvalsh(matrix)
    return bool((matrix == matrix.T).all() and eigenvalues[0] > 1e-9 * eigenvalues[-1])


def parameter_sweeps(
    ranges: Sequence[Range], first: Mapping[str, Any], assumptions: Assumptions
) -> Iterator[Iterator[dict[str, Any]]]:
    """Up and down from its first value: each parameter alone, then all positive ones at once."""
    groups: dict[str, list[Range]] = {}
    for each in sorted(ranges, key=lambda each: not each.is_positive):
        if not (each.line.integer or each.line.values):
            groups.setdefault(each.key, []).append(each)
    chosen = [*groups.values()][:MAX_SCALES]
    positive = [each for group in chosen for each in group if each.is_positive]

    def steps(group: Sequence[Range], magnitudes: Sequence[float]) -> Iterator[dict[str, Any]]:
        yield dict(first)
        for magnitude in magnitudes:
            moved = {each.name: magnitude for each in group if exactly(magnitude) in each.line}
            if moved and satisfies(values := {**first, **moved}, ranges, assumptions):
                yield values

    for group in chosen + [positive] * (len({each.key for each in positive}) > 1):
        start = abs(first[group[0].name]) or 1
        yield steps(group, [magnitude for magnitude in MAGNITUDES if magnitude > start])
        yield steps(group, [magnitude for magnitude in MAGNITUDES[::-1] if magnitude < start])


def sampler(
    ranges: Sequence[Range], assumptions: Assumptions
) -> Callable[[np.random.Generator], dict[str, Any]]:
    narrowed = [replace(each, line=_narrowed(each, assumptions)) for each in ranges]

    def draw(generator: np.random.Generator) -> dict[str, Any]:
        for _ in range(MAX_REJECTIONS):
            values = {each.name: each.draw(generator) for each in narrowed if not each.array}
            for group in by_array(narrowed).values():
                values |= _entries(group, generator)
            values = {each.name: values[each.name] for each in ranges}
            if satisfies(values, ranges, assumptions):
                return values
        raise InputError("no values of the parameters were found that meet the assumptions")

    return draw


def _entries(group: Sequence[Range], generator: np.random.Generator) -> dict[str, float]:
    array, names = group[0].array, [each.name for each in group]
    if array and array.kind in _SEMIDEFINITE:
        factor = generator.integers(-8, 9, shape_of(array)) / 4
        return dict(zip(names, (factor @ factor.T).ravel().tolist(), strict=True))
    if len(group) <= MAX_DRAWN or len({each.line for each in group}) > 1:
        return {each.name: each.draw(generator) for each in group}
    drawn = [each.draw(generator) for each in group[:MAX_DRAWN]]
    return dict(zip(names, generator.choice(drawn, len(group)).tolist(), strict=True))


def _narrowed(own: Range, assumptions: Assumptions) -> Line:
    """The line, with the ends that plain assumptions such as `0 < p <= 2` give it."""
    line, names = own.line, (parameter(own.name), own.array and own.array.expr)
    for comparison in (*assumptions.comparisons, *assumptions.conditions):
        for side, other in (comparison.args, comparison.args[::-1]):
            value = rational_value(other)
            if side not in names or value is None or comparison.op == "!=" or line.values:
                continue
            is_low = (comparison.op[0] == ">") == (side is comparison.args[0])
            is_open = comparison.op in ("<", ">")
            if (is_low or comparison.op == "==") and (line.low is None or value >= line.low):
                line = replace(line, low=value, low_open=is_open)
            if (not is_low or comparison.op == "==") and (line.high is None or value <= line.high):
                line = replace(line, high=value, high_open=is_open)
    return line if replace(own, line=line).has_values() else own.line
