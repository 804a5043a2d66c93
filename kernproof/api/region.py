"""Decides a claim on a grid over one or two parameters, or the dimension."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from kernproof.claim import Claim
from kernproof.claim.domains import MAX_DIMENSION
from kernproof.claim.numerals import read_rational
from kernproof.engine.formulas import check_claim
from kernproof.engine.variations import pinned, restated
from kernproof.errors import InputError
from kernproof.notation.names import spelling_key
from kernproof.report.region import Axis

MAX_VALUES = 101  # along one axis; a table of more cannot be read
MAX_END = 10**100  # the picture is drawn in floats
STEPS_ALONE, STEPS_IN_A_GRID = 20, 10
DIMENSION_NAMES = ("n", "dim", "dimension")
_FORM = "--vary looks like a=0:2, or a=0:2:5 for five values"


def read_axes(claim: Claim, texts: Sequence[str]) -> tuple[Axis, ...]:
    if not 1 <= len(texts) <= 2:
        raise InputError("vary one or two things", suggestion=_FORM)
    steps = STEPS_ALONE if len(texts) == 1 else STEPS_IN_A_GRID
    axes = tuple(_read_axis(claim, text, steps) for text in texts)
    if len({axis.is_dimension or axis.name for axis in axes}) < len(axes):
        raise InputError(f"{axes[0].label} is varied twice")
    return axes


def _read_axis(claim: Claim, text: str, steps: int) -> Axis:
    name, _, span = (part.strip().removeprefix("\\") for part in text.partition("="))
    spellings = (each for each in claim.parameters if spelling_key(each) == spelling_key(name))
    name = name if name in claim.parameters else next(spellings, name)
    fields = span.split(":")
    if len(fields) not in (2, 3):
        raise InputError(f"cannot read the range {text!r}", suggestion=_FORM)
    is_dimension = _is_dimension(claim, name)
    low, high, *count = map(read_rational, fields)
    if not -MAX_END <= low <= high <= MAX_END:
        raise InputError(f"the range of {name} must rise, within ±1e100", text)
    whole = is_dimension or name in claim.assumptions.integers
    values = _evenly(low, high, count[0]) if count else _round_values(low, high, steps, whole)
    values = [value for value in values if value.denominator == 1 or not whole]
    if not values:
        raise InputError(f"{name} is a whole number, and this range has none", text)
    if is_dimension and not 1 <= low <= high < MAX_DIMENSION:
        raise InputError(f"a dimension is from 1 to {MAX_DIMENSION - 1:,}", text)
    return Axis(name, tuple(values), is_dimension)


def _is_dimension(claim: Claim, name: str) -> bool:
    if name in claim.parameters:
        return False
    if name not in DIMENSION_NAMES:
        known = f"its parameters are {', '.join(claim.parameters)}" if claim.parameters else ""
        advice = "; ".join(filter(None, [known, "n is the dimension"]))
        raise InputError(f"the formula has no parameter {name}", suggestion=advice)
    if claim.domain.dimension is not None:
        advice = "to vary it, use a domain with ^n, such as R^n"
        raise InputError(f"the dimension of {claim.domain} is fixed", suggestion=advice)
    return True


def _evenly(low: Fraction, high: Fraction, count: Fraction) -> list[Fraction]:
    if count.denominator != 1 or not 2 <= count <= MAX_VALUES:
        raise InputError(f"the number of values is a whole number from 2 to {MAX_VALUES}")
    return sorted({low + (high - low) * index / (count - 1) for index in range(int(count))})


def _round_values(low: Fraction, high: Fraction, steps: int, whole: bool) -> list[Fraction]:
    """Both ends, and the multiples of a round step: boundaries tend to lie at round numbers."""
    if low == high:
        return [low]
    least = (high - low) / steps
    unit = Fraction(10) ** math.floor(math.log10(least.numerator) - math.log10(least.denominator))
    sizes = (1, 2, 5, 10, 20) if whole else (1, 2, Fraction(5, 2), 5, 10, 20)
    step = max(next(unit * size for size in sizes if unit * size >= least), Fraction(whole))
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return sorted({low, high, *(step * multiple for multiple in multiples)})


def places(axes: Sequence[Axis]) -> list[tuple[Fraction, ...]]:
    return list(product(*(axis.values for axis in axes)))


def status_at(
    place: tuple[Fraction, ...], claim: Claim, axes: Sequence[Axis], timeout: float, seed: int
) -> str:
    values = {}
    for axis, value in zip(axes, place, strict=True):
        if axis.is_dimension:
            entries = int(value) + claim.domain.blocks[0].geometry.extra_entries
            claim = restated(claim, domain=claim.domain.with_dimension(entries))
        else:
            values[axis.name] = value
    try:
        return check_claim(pinned(claim, values), timeout=timeout, seed=seed).status
    except InputError:
        return "excluded"
