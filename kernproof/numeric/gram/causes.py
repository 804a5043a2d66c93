"""Names the likely causes of a singular or failing matrix, each with its remedy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from kernproof.numeric.blocks import strips
from kernproof.numeric.gram.analysis import Analysis, analyse
from kernproof.numeric.gram.band import band
from kernproof.numeric.gram.cholesky import passes
from kernproof.numeric.gram.entries import FLOAT32, DenseMatrix, Precision
from kernproof.numeric.gram.labels import listing

SLIGHT = 1e-6  # of the largest eigenvalue: a smaller fault may come from lost digits
SPOILED = 1e-2  # an entry that is further off than this share of itself is simply wrong
PLAIN_BITS = 16  # a number this short is a float32 by chance, as 0.5 and 3 are


@dataclass(frozen=True)
class Cause:
    kind: str
    finding: str
    remedy: str


def causes(analysis: Analysis) -> tuple[Cause, ...]:
    explain = {"semidefinite": _singular, "indefinite": _indefinite, "asymmetric": _asymmetric}
    return tuple(explain[analysis.status](analysis)) if analysis.status in explain else ()


def _singular(analysis: Analysis) -> Iterator[Cause]:
    entries = analysis.entries
    zeros = [] if analysis.band.conditional else np.flatnonzero(~entries.values.any(1)).tolist()
    if zeros:
        yield Cause(
            "zero rows",
            f"only zeros in the rows {listing([entries.label(row) for row in zeros])}",
            "drop those points, or add the jitter",
        )
    pairs = [pair for pair in _duplicates(analysis) if pair[1] not in zeros]
    if pairs:
        named = [f"{entries.label(j)} repeats {entries.label(i)}" for i, j in pairs]
        yield Cause(
            "duplicate rows",
            f"duplicate rows: {listing(named)}",
            "drop the repeated points, or add the jitter",
        )
    if analysis.rank < analysis.dimension - len(zeros) - len(pairs):
        yield Cause(
            "low rank",
            f"low rank: {analysis.n:,} points span only {analysis.rank:,} "
            f"dimension{'s' * (analysis.rank != 1)}, as with few features or a smooth kernel on "
            "close points",
            "add the jitter, or work with the Mercer features",
        )
    if entries.precision.name in ("float32", "float16", "bfloat16"):
        yield Cause(
            entries.precision.name,
            f"in {entries.precision.name}, eigenvalues below {analysis.tolerance:.2g} are "
            "lost in rounding",
            "compute the kernel in float64, from the points on",
        )


def _indefinite(analysis: Analysis) -> Iterator[Cause]:
    entries, conditional = analysis.entries, analysis.band.conditional
    found = list(_distances(analysis)) or list(_lost_digits(analysis))
    yield from found
    if not found and np.all(entries.values.diagonal() == 1):
        yield Cause(
            "inconsistent",
            "far beyond rounding: no set of points has these correlations, as happens with an "
            "invalid kernel, or when entries are estimated pair by pair or edited",
            "check the kernel, or repair the matrix with the method 'correlation'",
        )
    elif not found:
        yield Cause(
            "inconsistent",
            "far beyond rounding: no set of points has these inner products",
            "check the kernel, or repair the matrix with the method 'clip'",
        )
    if not conditional and analysis.n > 1 and _passes_centred(analysis):
        yield Cause(
            "conditional",
            "the centred matrix passes: it is conditionally positive semidefinite",
            "that is enough for an SVM with a bias and for kernel PCA; otherwise centre it",
        )


def _distances(analysis: Analysis) -> Iterator[Cause]:
    values = analysis.entries.values
    noise = SLIGHT * float(values.max())
    if noise > 0 and values.min() >= -noise and values.diagonal().max() <= noise:
        negated = replace(analysis.entries, values=np.negative(values, dtype=float), exact=None)
        if passes(band(negated, conditional=True)):
            remedy = "exp(-g*D) is a valid Gram matrix for every g > 0, and so is -D/2, centred"
        else:
            remedy = "turn them into similarities, such as exp(-g*D), and test those"
        yield Cause(
            "distances", "a matrix of distances D: zero on the diagonal, none below", remedy
        )


def _lost_digits(analysis: Analysis) -> Iterator[Cause]:
    entries = analysis.entries

    def passes_at(precision: Precision) -> bool:
        return passes(band(replace(entries, precision=precision), analysis.band.conditional))

    rounding = entries.rounding
    if rounding and _errors_explain_witness(analysis, rounding) and passes_at(rounding):
        yield Cause(
            "rounding",
            f"the entries were taken as exact, but they are {rounding.name}, and "
            "rounding to that could explain the fault",
            "save the matrix with more digits, or as npy; if these are its true values, repair it",
        )
    elif _was_float32(entries) and passes_at(FLOAT32):
        yield Cause(
            "float32",
            "every entry is a float32 number, and the matrix passes at that precision",
            "compute the kernel in float64, from the points on, or add the jitter",
        )
    elif -analysis.min_eigenvalue <= _slight(entries) * analysis.eigenvalues[-1]:
        if _is_cancellation(analysis):
            yield Cause(
                "cancellation",
                "a slight negativity, such as cancellation leaves: |x|^2 + |z|^2 - 2 x.z far "
                "from the origin, or a difference of two matrices",
                "centre the data and compute differences directly, or add the jitter",
            )
        else:
            yield Cause(
                "slight",
                "the fault is small beside the largest eigenvalue, but it is not rounding",
                "look at the rows of the witness; if they are right, add the jitter",
            )


def _slight(entries: DenseMatrix) -> float:
    return max(SLIGHT, 100 * entries.precision.relative)


def _errors_explain_witness(analysis: Analysis, precision: Precision) -> bool:
    """Whether errors of this size in the entries can add up to the witness's value."""
    assert analysis.witness is not None
    rows, weights = analysis.witness.indices, analysis.witness.weights
    largest = max(map(abs, weights))
    shares = np.array([abs(weight) / largest for weight in weights])
    sizes = np.abs(analysis.entries.values[np.ix_(rows, rows)], dtype=float)
    reach = shares @ (precision.relative * sizes + precision.absolute) @ shares
    return -Fraction(analysis.witness.value) <= Fraction(reach) * Fraction(largest) ** 2


def _is_cancellation(analysis: Analysis) -> bool:
    """Cancellation can take a diagonal entry to zero or below, or spoil the last digits."""
    assert analysis.witness is not None
    diagonal = analysis.entries.values.diagonal()[list(analysis.witness.indices)]
    spoiled = Precision("spoiled", SPOILED, 0.0)
    return analysis.entries.exact is None and (
        diagonal.min() <= 0 or _errors_explain_witness(analysis, spoiled)
    )


def _was_float32(entries: DenseMatrix) -> bool:
    values = entries.values
    if values.dtype != np.float64 or entries.exact is not None:
        return False
    with np.errstate(over="ignore"):
        single = np.array_equal(values.astype(np.float32), values)
    return single and bool(np.any(np.frexp(values)[0] * 2**PLAIN_BITS % 1))


def _passes_centred(analysis: Analysis) -> bool:
    tolerance = analysis.band.given
    if analysis.rationals is not None:
        return analyse(analysis.entries, conditional=True, tolerance=tolerance).is_psd
    return passes(band(analysis.entries, conditional=True, tolerance=tolerance))


def _duplicates(analysis: Analysis) -> Iterator[tuple[int, int]]:
    """Pairs i < j of rows that are one point, to the tolerance; each j with its first i."""
    values, slack = analysis.entries.values, analysis.band.slack
    halves = values.diagonal().astype(float) / 2
    # The slack is for a whole row, and one entry has its share of it.
    allowed = 2 * slack / analysis.n
    for rows in strips(*values.shape):
        gaps = halves[rows, None] + halves - values[rows]
        close = np.tril(gaps <= allowed[rows, None], rows.start - 1)
        for j in (np.flatnonzero(close.any(axis=1)) + rows.start).tolist():
            i = int(close[j - rows.start].argmax())
            if analysis.rationals is None or all(analysis.rationals[i] == analysis.rationals[j]):
                yield i, j


def _asymmetric(analysis: Analysis) -> Iterator[Cause]:
    values = analysis.entries.values
    assert analysis.witness is not None
    if not np.triu(values, 1).any() or not np.tril(values, -1).any():
        yield Cause(
            "triangle",
            "one triangle is all zeros: it was left out, or this is a Cholesky factor",
            "use K + K' - diag(K), or L L'; in a file, leave the missing triangle blank",
        )
    elif abs(analysis.witness.value) <= _slight(analysis.entries) * float(abs(values).max()):
        yield Cause(
            "slight asymmetry",
            "a slight asymmetry, such as an inverse or a product of matrices leaves",
            "use (K + K')/2",
        )
    else:
        yield Cause(
            "asymmetry",
            "the rows and the columns are not the same points in the same order, or the "
            "similarity has a direction",
            "compute k(X, X) on one list of points; or use (K + K')/2, or the repair 'square'",
        )
