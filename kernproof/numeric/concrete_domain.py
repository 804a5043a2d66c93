"""A domain whose ends are formulas, as one whose ends are numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from kernproof.claim import Block, Domain, Expr, Line
from kernproof.claim.expr import number, parameter, parameters, substitute
from kernproof.claim.numbers import rational_value
from kernproof.errors import InputError
from kernproof.numeric.evaluate import constant

END_DIGITS = 9  # an irrational end is moved inwards to so many digits, far above its rounding


def concrete(domain: Domain, values: Mapping[str, Fraction | float] | None = None) -> Domain:
    """Nearly all of the domain, at these values of its parameters, and nothing outside it."""
    return Domain(tuple(_block(block, values or {}) for block in domain.blocks))


def _block(block: Block, values: Mapping[str, Fraction | float]) -> Block:
    if not block.formulas:
        return block
    low, high = block.ends
    start = _end(low, values, 1) if low else None
    stop = _end(high, values, -1) if high else None
    line = Line(start, stop, *block.open_ends)
    if start is not None and stop is not None and start >= stop:
        if start not in line:
            raise InputError(f"the interval {block} is empty")
        line = replace(line, values=(start,))
    return replace(block, line=line, formulas=None)


def _end(end: Expr, values: Mapping[str, Fraction | float], inwards: int) -> Fraction:
    for name in sorted(set(parameters(end)) - values.keys()):
        raise InputError(f"the domain depends on {name}, and here it needs numbers for its ends")
    end = substitute(
        end, {parameter(name): number(Fraction(values[name])) for name in parameters(end)}
    )
    if (exact := rational_value(end)) is not None:
        return exact
    if not math.isfinite(value := constant(end)):
        raise InputError(f"the end {end} of the domain has no value")
    step = Fraction(10) ** (math.floor(math.log10(abs(value) or 1)) - END_DIGITS)
    return (round(Fraction(value) / step) + inwards) * step
