"""Turns a negative direction into simple weights, and confirms them in exact arithmetic."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from math import lcm, ulp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.gram.band import Band, symmetric_part
from kernproof.numeric.gram.entries import DenseMatrix, Floats, Indices
from kernproof.numeric.gram.labels import listing
from kernproof.numeric.gram.subset import EIGENVECTOR_ROWS, direction, small_failing_subset

Weights = Sequence[int | float]

SMALL_WEIGHTS = (*range(1, 11), 20, 50, 100, 1000, 10**4, 10**6)  # the largest weight, in turn
WHOLE_DIGITS = 60  # weights that sum to zero stay whole, however unlike the rows are in size
ANCHORS = 4  # rows tried as the one that takes up the sum of the other weights
REANCHORED_ROWS = 200  # past this, other anchors search only the rows already found


@dataclass(frozen=True)
class MatrixWitness:
    """Rows and weights with w'Kw = value < 0, or two rows with K[i, j] - K[j, i] = value."""

    kind: str
    indices: tuple[int, ...]
    labels: tuple[Hashable, ...]
    weights: tuple[int | float, ...]
    value: float

    def __str__(self) -> str:
        if self.kind == "asymmetric":
            i, j = self.labels
            return f"K[{i}, {j}] - K[{j}, {i}] = {self.value:.6g}"
        if len(self.indices) == 1:
            return f"row {self.labels[0]} has {self.value:.6g} < 0 on the diagonal"
        rows, weights = listing(self.labels), listing(self.weights)
        return f"rows {rows} with weights {weights} give w'Kw = {self.value:.6g} < 0"


def witness_of(
    entries: DenseMatrix, rows: Sequence[int], weights: Weights, value: Fraction
) -> MatrixWitness:
    kept = [(int(row), weight) for row, weight in zip(rows, weights, strict=True) if weight]
    sign = 1 if kept[0][1] > 0 else -1
    indices = tuple(row for row, _ in kept)
    labels = tuple(map(entries.label, indices))
    return MatrixWitness(
        "negative", indices, labels, tuple(sign * w for _, w in kept), rounded(value)
    )


def asymmetric_witness(entries: DenseMatrix, i: int, j: int) -> MatrixWitness:
    values = entries.values if entries.exact is None else entries.exact
    gap = Fraction(values.item(i, j)) - Fraction(values.item(j, i))
    return MatrixWitness(
        "asymmetric", (i, j), (entries.label(i), entries.label(j)), (), rounded(gap)
    )


def rounded(value: Fraction) -> float:
    """The nearest finite float of the same sign."""
    size = float(min(abs(value), Fraction(sys.float_info.max)))
    return max(size, ulp(0)) * ((value > 0) - (value < 0))


def find_witness(band: Band) -> MatrixWitness | None:
    """A witness that is negative by more than rounding explains, if one can be confirmed."""
    rows = (
        _conditional_rows(band)
        if band.conditional
        else small_failing_subset(_shifted(band, slice(None)))
    )
    if rows is None:
        return None
    block = band.entries.values[np.ix_(rows, rows)].astype(float)
    slack = band.slack[rows]
    anchor = int(slack.argmin()) if band.conditional else None
    candidates = [roundings(w, anchor) for w in _directions(band, rows, block)]
    for weights in chain.from_iterable(zip(*candidates, strict=True)):
        floats = np.array(weights, dtype=float)
        largest = abs(floats).max() or 1.0
        floats /= largest
        # Rounding the weights may use up half of the margin.
        margin = slack * floats @ floats / 2
        with np.errstate(over="ignore", invalid="ignore"):
            if floats @ block @ floats >= -margin:
                continue
        value = quadratic_form(band.entries, rows, weights)
        if value < -Fraction(margin) * Fraction(largest) ** 2:
            return witness_of(band.entries, rows.tolist(), weights, value)
    return None


def roundings(weights: Floats, anchor: int | None) -> Iterator[Weights]:
    """Ever closer copies of the weights. An anchor takes up whatever makes the sum zero."""
    unit = (weights / abs(weights).max()).tolist()
    finer = () if anchor is None else (10**digits for digits in range(8, WHOLE_DIGITS, 2))
    for largest in (*SMALL_WEIGHTS, *finer):
        whole = [round(weight * largest) for weight in unit]
        if anchor is not None:
            whole[anchor] -= sum(whole)
        yield whole
    if anchor is None:
        for digits in (0, 1, 2, 4, 8, 12, 16):
            yield [float(f"{weight:.{digits}e}") for weight in unit]


def quadratic_form(entries: DenseMatrix, rows: Indices, weights: Weights) -> Fraction:
    """w'Kw with no rounding at all, on the entries as they were given."""
    fractions = [Fraction(weight) for weight in weights]
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    whole = np.array([int(fraction * denominator) for fraction in fractions], dtype=object)
    total = Fraction(0)
    for row, weight in zip(rows, whole, strict=True):
        if entries.exact is None:
            total += weight * _exact_dot(entries.values[row, rows], whole)
        else:
            total += weight * (entries.exact[row, rows].astype(object) @ whole)
    return total / denominator**2


def _exact_dot(floats: NDArray[Any], whole: NDArray[Any]) -> Fraction:
    mantissas, exponents = np.frexp(floats.astype(float))
    least = int(exponents.min())
    digits = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    total: int = (digits << (exponents - least).astype(object)) @ whole
    return total * Fraction(2) ** (least - 53)


def _shifted(band: Band, rows: Indices | slice) -> Floats:
    """The scaled block plus its tolerance: it is definite unless these rows fail."""
    block = band.block(rows)
    block[np.diag_indices_from(block)] += 1
    return block


def _directions(band: Band, rows: Indices, block: Floats) -> Iterator[Floats]:
    """The unscaled direction is the one a person would pick; the scaled one is sure to work."""
    scale = band.scale[rows] / band.scale[rows].max()
    if band.conditional:
        anchor = int(scale.argmax())
        free = direction(_anchored(_shifted(band, rows), scale, anchor)) * np.delete(scale, anchor)
        yield np.insert(free, anchor, -free.sum())
        return
    if len(rows) <= EIGENVECTOR_ROWS:
        yield direction(symmetric_part(block))
    if len(rows) == 2:  # beside a zero on the diagonal, the scaled entry can overflow
        roots = np.sqrt(abs(block.diagonal()) + band.slack[rows])
        yield roots[::-1] * [1, -np.sign(block[0, 1])]
    elif len(rows) > 2:
        yield direction(_shifted(band, rows)) * scale


def _anchored(matrix: Floats, normal: Floats, anchor: int) -> Floats:
    """The form on the vectors orthogonal to `normal`, in the coordinates other than the anchor."""
    ratios = np.delete(normal, anchor) / normal[anchor]
    column = np.delete(matrix[anchor], anchor) - matrix[anchor, anchor] / 2 * ratios
    others = np.delete(np.arange(len(matrix)), anchor)
    reduced = matrix[np.ix_(others, others)]
    reduced -= np.outer(ratios, column)
    reduced -= np.outer(column, ratios)
    return reduced


def _conditional_rows(band: Band) -> Indices | None:
    def search(pool: Indices, anchor: int) -> Indices | None:
        place = int(np.searchsorted(pool, anchor))
        if len(pool) < 2:
            return None
        found = small_failing_subset(_anchored(_shifted(band, pool), band.scale[pool], place))
        return None if found is None else np.union1d(np.delete(pool, place)[found], anchor)

    everything = np.arange(len(band.slack))
    best = search(everything, int(band.scale.argmax()))
    if best is None or not 2 < len(best) <= REANCHORED_ROWS:
        return best
    pool = everything if len(everything) <= REANCHORED_ROWS else best
    for anchor in best[:ANCHORS]:
        if (rows := search(pool[band.scale[pool] <= 10 * band.scale[anchor]], anchor)) is not None:
            best = min(best, rows, key=len)
    return best
