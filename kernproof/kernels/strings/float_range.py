"""The subsequence kernel in floats, and again in wide numbers where it overflows or underflows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.kernels.batches import Floats
from kernproof.kernels.strings import vectorised, wide
from kernproof.kernels.strings.symbols import Encoded
from kernproof.kernels.threads import map_in_threads
from kernproof.kernels.wide_array import WideArray

LEAST_EXPONENT = -1020  # of a float that still has all its bits, with two to spare


@dataclass(frozen=True)
class _Coefficients:
    """For order p, `weights[p - 1] * decay**(2 * p)` is `scaled[p - 1] * 2**shift`."""

    weights: Floats
    decay: float
    scaled: Floats
    shift: int
    least_exponent: int

    @classmethod
    def of(cls, weights: dict[int, Any], decay: float) -> _Coefficients:
        listed = np.array([float(weights.get(p, 0)) for p in range(1, max(weights) + 1)])
        mantissas, exponents = np.frexp(listed)
        fraction, power = math.frexp(decay)
        mantissa, exponent = 1.0, 0
        for index in range(len(listed)):
            mantissa, carry = math.frexp(mantissa * fraction * fraction)
            exponent += carry + 2 * power
            mantissas[index] *= mantissa
            exponents[index] += exponent
        used = exponents[listed > 0]
        with np.errstate(under="ignore"):
            scaled = np.ldexp(mantissas, exponents - used.max())
        return cls(listed, decay, scaled, int(used.max()), int(used.min() - used.max()))

    def trusted_from(self, n: Any, m: Any) -> Any:
        """The least result, for strings of these lengths, that underflow cannot have changed."""
        decay, orders = self.decay, len(self.weights)
        feed = 2 * math.log2(1 - decay) if decay < 1 else 0
        smallest_term = self.least_exponent + feed + (n + m) * math.log2(decay)
        # At each order, what underflow dropped grows by at most a sum of decays each way.
        reach = 1 / (1 - decay) if decay < 1 else math.inf
        growth = orders * np.log2(np.clip(n, 1, reach) * np.clip(m, 1, reach))
        with np.errstate(over="ignore"):
            bound = np.exp2(LEAST_EXPONENT + growth + np.log2(orders * (n + 1.0) * (m + 1.0)))
        return np.where(smallest_term < LEAST_EXPONENT, bound, 0.0)


def matrix(
    rows: Encoded, columns: Encoded | None, weights: dict[int, Any], decay: float
) -> WideArray:
    """No `columns` means the rows with themselves. Both sides share their array of codes."""
    other = rows if columns is None else columns
    n, m = int(rows.lengths.max()), int(other.lengths.max())
    weights = {p: weight for p, weight in weights.items() if p <= min(n, m)}
    if not weights:
        return WideArray(np.zeros((len(rows), len(other))))
    coefficients = _Coefficients.of(weights, decay)
    values = vectorised.matrix(rows, columns, coefficients.scaled, decay)
    trusted = coefficients.trusted_from(n, m)
    if values.min() >= trusted and values.max() < math.inf:
        return WideArray(values, coefficients.shift)
    suspects = (values < trusted) | np.isinf(values)
    i, j = np.nonzero(np.tril(suspects) if columns is None else suspects)
    exponents = np.full(values.shape, coefficients.shift, np.intc)
    values[i, j], exponents[i, j] = _recomputed_where_out_of_range(
        rows.select(i), other.select(j), values[i, j], coefficients
    )
    if columns is None:
        values[j, i], exponents[j, i] = values[i, j], exponents[i, j]
    return WideArray(values, exponents)


def diagonal(strings: Encoded, weights: dict[int, Any], decay: float) -> WideArray:
    longest = strings.lengths.max()
    weights = {p: weight for p, weight in weights.items() if p <= longest}
    if not weights:
        return WideArray(np.zeros(len(strings)))
    coefficients = _Coefficients.of(weights, decay)
    values = vectorised.diagonal(strings, coefficients.scaled, decay)
    return WideArray(*_recomputed_where_out_of_range(strings, strings, values, coefficients))


def _recomputed_where_out_of_range(
    left: Encoded, right: Encoded, values: Floats, coefficients: _Coefficients
) -> tuple[Floats, Any]:
    """The mantissa and the exponent for each pair of `left[k]` and `right[k]`."""
    lowest_order = np.flatnonzero(coefficients.weights)[0] + 1
    out_of_range = np.isinf(values) | (
        values < coefficients.trusted_from(left.lengths, right.lengths)
    )
    out_of_range &= np.minimum(left.lengths, right.lengths) >= lowest_order
    pairs = np.flatnonzero(out_of_range).tolist()

    def in_wide_numbers(k: int) -> tuple[float, int]:
        weights, decay = coefficients.weights, coefficients.decay
        return wide.kernel_value(left.string(k), right.string(k), weights, decay)

    exponents = np.full(len(values), coefficients.shift, np.intc)
    for k, result in zip(pairs, map_in_threads(in_wide_numbers, pairs), strict=True):
        values[k], exponents[k] = result
    return values, exponents
