"""A claim with several outputs or derivatives, in the form that the evaluators take."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from kernproof.checker import UnprovedError
from kernproof.claim import Claim
from kernproof.claim.arrays import arrays_in
from kernproof.claim.expr import Expr, call, number, substitute
from kernproof.errors import InputError
from kernproof.numeric import evaluate
from kernproof.numeric.float_functions import Array


@lru_cache(maxsize=32)
def scalar_claim(claim: Claim, width: int) -> Claim:
    """For points of `width` entries, the last of which is an output where there are several."""
    if not claim.needs_lowering:
        return claim
    from kernproof.checker.witness import lowered

    try:
        return lowered(claim, width - bool(claim.outputs), {})
    except UnprovedError as error:
        raise InputError(f"its derivatives cannot be written out: {error}") from None


def scalar_gram(claim: Claim, xs: Any, zs: Any, parameters: evaluate.Parameters) -> Array:
    return evaluate.gram(scalar_claim(claim, np.shape(xs)[1]).formula, xs, zs, parameters)


def exact_value(
    formula: Expr, x: Sequence[Fraction], z: Sequence[Fraction], parameters: evaluate.Parameters
) -> float | None:
    """In ball arithmetic, rounded at the end. NaN where it is undefined, and None if in doubt."""
    from kernproof.checker.witness import float_value

    arrays = {each.expr: literal(parameters[each.name]) for each in arrays_in(formula)}
    numbers = {name: Fraction(value) for name, value in parameters.items() if not np.ndim(value)}
    return float_value(substitute(formula, arrays), x, z, numbers)


def literal(value: Any) -> Expr:
    if np.ndim(value):
        return call("list", *map(literal, value))
    return number(Fraction(value))
