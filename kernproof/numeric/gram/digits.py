"""What the last digits of a matrix tell of the way in which it was computed."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.gram.entries import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    DenseMatrix,
    Floats,
    Precision,
)

SAMPLED_ROWS = 300  # show the digits as well as all rows do
MOST_DECIMALS = 8  # more are not told from the digits of a float
LOST_BITS_EVIDENCE = 12  # so many bits are all zero by chance once in 4,096
COARSEST_STEP = 2.0**-8  # a coarser grid is that of counts, halves and quarters

PLAIN_BITS = 16  # a number this short is a float32 by chance, as 0.5 and 3 are
FINEST_SINGLE_STEP = 1e-12  # a finer grid in a float64 matrix is what is left of float64 numbers


class Subtraction(NamedTuple):
    dtype: str
    size: float  # of the numbers that were subtracted, at most
    step: float  # their last place

    @property
    def error(self) -> float:
        """What an entry can be off by, if a solve before the subtraction lost half the digits."""
        return float(np.sqrt(self.size) * np.sqrt(self.step))


def sample(values: NDArray[Any]) -> Floats:
    step = -(-len(values) // SAMPLED_ROWS)
    return np.asarray(values[::step, ::step], dtype=float)


def earlier_precision(entries: DenseMatrix) -> Precision | None:
    """The narrower type of float that every entry fits, and was probably cast from."""
    values = sample(entries.values)
    if entries.exact is not None:
        return None
    for precision, bits in ((BFLOAT16, 8), (FLOAT16, 11)):
        if precision.relative > entries.precision.relative and _fit_in(values, bits):
            # Counts over 2,048 fit as well, but use the last bit at one magnitude only.
            mantissas, exponents = np.frexp(values)
            if len(np.unique(exponents[np.ldexp(mantissas, bits) % 2 == 1])) > 1:
                return replace(precision, absolute=FLOAT32.absolute)
    is_wide = entries.precision.relative < FLOAT32.relative
    return FLOAT32 if is_wide and _fit_in(values, 24) and not _fit_in(values, PLAIN_BITS) else None


def decimals(values: NDArray[Any]) -> int | None:
    """The fewest decimals that write every entry, if they are few."""
    noise = 2 * Precision.of(values.dtype).relative
    entries = sample(values)
    for count in range(MOST_DECIMALS + 1):
        if abs(entries).max() > 0.01 / noise / 10**count:
            break
        scaled = entries * 10**count
        if np.all(abs(scaled - scaled.round()) <= noise * abs(scaled)):
            return count
    return None


def subtraction(entries: DenseMatrix) -> Subtraction | None:
    """The larger numbers of which the diagonal is a difference, if it shows that it is one.

    A difference of close floats is a multiple of their last place, so it ends in zero bits.
    """
    diagonal = np.unique(abs(entries.values.diagonal().astype(float)))
    diagonal = diagonal[diagonal > 0]
    if not diagonal.size or entries.precision.name.endswith("float16"):
        return None
    mantissas, exponents = np.frexp(diagonal)
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    step = float(np.ldexp((whole & -whole).astype(float), exponents - 53).min())
    if step > COARSEST_STEP:
        return None
    is_single = entries.precision.name.startswith("float32") or (
        step > FINEST_SINGLE_STEP and _fit_in(diagonal, 24)
    )
    dtype, bits = ("float32", 24) if is_single else ("float64", 53)
    lost = np.log2(step) + bits - exponents
    shows = lost.min() >= 0 and lost.sum() >= LOST_BITS_EVIDENCE and len(diagonal) > 2
    return Subtraction(dtype, step * 2.0**bits, step) if shows else None


def _fit_in(values: NDArray[Any], bits: int) -> bool:
    return not np.any(np.ldexp(np.frexp(values)[0], bits) % 1)
