"""Kernel values with an exponent of their own, so that no float range bounds them."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import Floats
from kernproof.numeric.blocks import strips

TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True)
class WideArray:
    """`mantissa * 2**exponent`, with one exponent for all entries or an array of them.

    Both methods write their result over the mantissa.
    """

    mantissa: Floats
    exponent: Any = 0

    def floats(self) -> Floats:
        """Too large a value is an error, and too small a one a warning."""
        exponent = np.broadcast_to(np.asarray(self.exponent, np.intc), self.mantissa.shape)
        lost = sum(_shift(self.mantissa[rows], exponent[rows]) for rows in self._slices())
        if lost:
            warnings.warn(
                f"underflow: {lost:,} of this kernel's values lie between 0 and 1e-308, and lose "
                "their digits as floats; normalise it, or raise the decay",
                RuntimeWarning,
                stacklevel=3,
            )
        return self.mantissa

    def cosines(self, rows: WideArray, columns: WideArray) -> Floats:
        """Each k(x, z) over sqrt(k(x, x) k(z, z)), given the two diagonals; 0 where one is 0.

        Underflow needs no warning here: it is negligible beside the 1 on the diagonal.
        """
        exponent = np.broadcast_to(np.asarray(self.exponent, np.intc), self.mantissa.shape)
        (left, left_half), (right, right_half) = rows._squares(), columns._squares()
        for part in self._slices():
            block = self.mantissa[part]
            # One root of the product, not two roots, so that equal points give exactly 1.
            block /= np.sqrt(np.multiply.outer(left[part], right))
            _shift(block, exponent[part] - np.add.outer(left_half[part], right_half))
        return self.mantissa

    def _squares(self) -> tuple[Floats, Any]:
        """(m, h) with the value m * 4**h and m in [1, 4). A zero gets m = inf, to divide to 0."""
        mantissa, exponent = np.frexp(self.mantissa)
        half, odd = np.divmod(exponent + np.asarray(self.exponent, np.intc) - 1, 2)
        return np.where(mantissa == 0, np.inf, np.ldexp(mantissa, odd + 1)), half

    def _slices(self) -> Iterator[slice]:
        return strips(len(self.mantissa), math.prod(self.mantissa.shape[1:]))


def _shift(values: Floats, exponent: Any) -> int:
    """Scales in place by 2**exponent, and counts the values that fell below the range of floats."""
    before = np.count_nonzero(values)
    try:
        with np.errstate(over="raise", under="ignore"):
            np.ldexp(values, exponent, out=values)
    except FloatingPointError as error:
        raise InputError(
            "a value of this kernel is above 1e308, the largest float",
            suggestion="normalise it, which works at any size, or lower the decay or the order",
        ) from error
    return int(before - np.count_nonzero(~(np.abs(values) < TINY)))
