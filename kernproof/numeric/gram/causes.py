"""Names the likely causes of a singular or failing matrix, each with its remedy."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.numeric.blocks import strips
from kernproof.numeric.gram import digits, triangles
from kernproof.numeric.gram.analysis import Analysis, analyse
from kernproof.numeric.gram.band import band, symmetric_part
from kernproof.numeric.gram.cholesky import passes
from kernproof.numeric.gram.entries import FLOAT32, DenseMatrix, Precision
from kernproof.numeric.gram.jitter import ROUND_JITTERS, jitter_above
from kernproof.numeric.gram.labels import listing
from kernproof.numeric.gram.noise import independent_errors

SLIGHT = 1e-6  # of the largest eigenvalue: a smaller fault may come from lost digits
SPOILED = 1e-2  # an entry that is further off than this share of itself is simply wrong
CENTRED = 0.03  # the sum of a centred row beside its norm, after rounding; 1 for random signs
SINGLE_ERROR = 3e-4  # of the diagonal: what float32 loses if it subtracts from 1,000 times as much
NEAR_SYMMETRY = 0.1  # of the largest entry; points in another order differ by far more

_TWO_ESTIMATES = "comes from computing or estimating each triangle on its own"
_CENTRING = "K - K.mean(0) - K.mean(1)[:, None] + K.mean()"


@dataclass(frozen=True)
class Cause:
    kind: str
    finding: str
    remedy: str


def causes(analysis: Analysis, *, is_computed: bool = False) -> tuple[Cause, ...]:
    """A matrix that `is_computed` here from a kernel was neither estimated nor typed in."""
    with np.errstate(all="ignore"):  # entries at the ends of the range show no pattern
        match analysis.status:
            case "semidefinite":
                return tuple(_singular(analysis))
            case "indefinite":
                return tuple(_indefinite(analysis, is_computed))
            case "asymmetric":
                return tuple(_with_centring(next(_asymmetric(analysis)), analysis))
    return ()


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
    is_centred = not analysis.conditional and _sums_to_zero(entries.values)
    if is_centred := is_centred and entries.values.sum(dtype=float) <= analysis.band.slack.sum():
        yield Cause(
            "centring",
            "every row sums to zero, as after centring or in a graph Laplacian: that makes one "
            "eigenvalue zero",
            "leave out one row and its column, use a pseudo-inverse, or add the jitter",
        )
    if analysis.rank < analysis.dimension - len(zeros) - len(pairs) - is_centred:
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


def _indefinite(analysis: Analysis, is_computed: bool) -> Iterator[Cause]:
    is_conditional = not analysis.conditional and analysis.n > 1 and _passes_centred(analysis)
    found = chain(
        _distances(analysis),
        _miscentred(analysis) if is_conditional else (),
        _lost_digits(analysis),
        _centred_fault(analysis),
        () if is_computed else _misordered(analysis),
        () if is_computed else _noise(analysis),
        _inconsistent(analysis, is_computed),
    )
    yield from _with_centring(next(found), analysis)
    if is_conditional:
        yield Cause(
            "conditional",
            "the centred matrix passes: it is conditionally positive semidefinite",
            "that is enough for an SVM with a bias and for kernel PCA; otherwise centre it",
        )


def _with_centring(cause: Cause, analysis: Analysis) -> Iterator[Cause]:
    yield cause
    values = analysis.entries.values
    if cause.kind == "cancellation" and _sums_to_zero(values) and _sums_to_zero(values.T):
        yield Cause(
            "centring",
            "every row sums to zero: centring subtracted the means, and lost digits there",
            "compute the kernel and centre it in float64, or add the jitter",
        )


def _centred_fault(analysis: Analysis) -> Iterator[Cause]:
    if _was_centred(analysis.entries.values):
        yield Cause(
            "centring",
            "every row sums to zero, so the matrix was centred, but the fault was there before: "
            "distances that are not Euclidean, or an invalid kernel",
            "repair the matrix with the method 'clip', as classical scaling does",
        )


def _inconsistent(analysis: Analysis, is_computed: bool) -> Iterator[Cause]:
    values = analysis.entries.values
    finding = "far beyond rounding: no set of points has these inner products"
    if _has_unit_diagonal(values):
        finding = (
            "far beyond rounding: no set of points has these correlations, as happens with an "
            "invalid kernel, or when entries are estimated pair by pair or edited"
        )
    elif not is_computed and values.diagonal().min() > 0:
        finding += ", as happens with an invalid kernel, or with covariances estimated pair by pair"
    yield Cause("inconsistent", finding, f"check the kernel, or {_repair(values, is_computed)}")


def _has_unit_diagonal(values: NDArray[Any]) -> bool:
    return bool(np.all(abs(values.diagonal() - 1.0) <= FLOAT32.relative))


def _repair(values: NDArray[Any], is_computed: bool = False) -> str:
    advice = "repair the matrix with the method"
    if _has_unit_diagonal(values):
        return f"{advice} 'correlation'"
    if is_computed or values.diagonal().min() <= 0:
        return f"{advice} 'clip'"
    return f"{advice} 'covariance', which keeps the variances on the diagonal"


def _sums_to_zero(values: NDArray[Any], offset: float = 0.0) -> bool:
    """Whether each row does, less the offset. Two rows can do so by chance."""
    sums = values.sum(axis=1, dtype=float) - offset
    norms = np.sqrt(np.einsum("ij,ij->i", values, values, dtype=float))
    return (
        len(values) > 2 and 0 < norms.max() < np.inf and bool(np.all(abs(sums) <= CENTRED * norms))
    )


def _was_centred(values: NDArray[Any], offset: float = 0.0) -> bool:
    """Equal correlations have equal sums too, but centring leaves a diagonal that varies."""
    return values.diagonal().max() > values.diagonal().min() and _sums_to_zero(values, offset)


def _miscentred(analysis: Analysis) -> Iterator[Cause]:
    """For a matrix that fails only with weights that do not sum to zero."""
    values = analysis.entries.values
    total, remedy = float(values.sum(dtype=float)), f"in float64, use {_CENTRING}"
    if values.diagonal().max() <= 0:
        return
    if _was_centred(values):
        finding = "centring makes one eigenvalue zero, and rounding has taken it below zero"
        yield Cause("centring", finding, f"add the jitter, or centre again: {remedy}")
    elif _was_centred(values, total / analysis.n):
        finding = "all rows have one negative sum, as when centring does not add the mean back"
        yield Cause("centring", finding, remedy)
    elif analysis.n > 3 and abs(total) <= SLIGHT**0.5 * float(np.linalg.norm(values.astype(float))):
        finding = "the entries sum to zero but the rows do not: centring took off only the mean"
        yield Cause("centring", finding, remedy)


def _misordered(analysis: Analysis) -> Iterator[Cause]:
    if not analysis.conditional and (code := triangles.passing_order(analysis.entries)):
        yield Cause(
            "triangle order",
            "a triangle seems to have been filled in the wrong order, by rows in place of columns "
            "or the reverse: in the other order the matrix passes",
            f"fill it in again: {code}",
        )


def _noise(analysis: Analysis) -> Iterator[Cause]:
    entries = analysis.entries
    if (noise := independent_errors(entries.values)) is None:
        return
    was_single = FLOAT32 in (entries.precision, digits.earlier_precision(entries))
    may_be_rounding = was_single and not noise.is_counted and noise.error <= SPOILED
    if noise.is_pairwise:
        yield Cause(
            "pairwise",
            "it looks like estimates made pair by pair from data with gaps (missing values), so "
            "that no two entries rest on the same observations",
            f"estimate it from complete or imputed rows, or {_repair(entries.values)}",
        )
    elif may_be_rounding and noise.error <= SINGLE_ERROR:
        yield _cancellation(analysis, "float32")
    else:
        yield Cause(
            "sampling noise",
            "it looks like sampling noise, as from shots or Monte Carlo: the small eigenvalues "
            f"lie evenly about zero, as independent errors near {noise.error:.1g} of the diagonal "
            "leave them" + "; cancellation in float32 can do the same" * may_be_rounding,
            f"take more samples for each entry, or {_repair(entries.values)}",
        )


def _cancellation(analysis: Analysis, dtype: str, operands: str = "larger numbers") -> Cause:
    values, mend = analysis.entries.values, "add the jitter"
    if analysis.status == "asymmetric":
        symmetric = symmetric_part(values).astype(values.dtype if dtype == "float32" else float)
        jitter = jitter_above(symmetric, max(-float(analysis.eigenvalues[0]), 0))
        ample = ROUND_JITTERS[min(bisect_left(ROUND_JITTERS, 1.5 * jitter), len(ROUND_JITTERS) - 1)]
        mend = "use (K + K')/2" + f" + {ample:g}*I" * (jitter > 0)
    return Cause(
        "cancellation",
        f"cancellation in {dtype}: entries of at most {abs(values).max():.2g} carry the rounding "
        f"of {operands} that were subtracted, as in a Gaussian process's predictive covariance",
        mend if dtype == "float64" else f"compute in float64, from the points on, or {mend}",
    )


def _subtracted(analysis: Analysis, error: float) -> Iterator[Cause]:
    """Where the digits show a subtraction that can leave so large an error in an entry."""
    found = digits.subtraction(analysis.entries)
    if found and error <= found.error:
        yield _cancellation(analysis, found.dtype, f"numbers near {found.size:.1g}")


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
    if (earlier := digits.earlier_precision(entries)) and passes_at(earlier):
        yield Cause(
            earlier.name,
            f"every entry is a {earlier.name} number, and the matrix passes at that precision",
            "compute the kernel in float64, from the points on, or add the jitter",
        )
    error = -analysis.min_eigenvalue / analysis.n**0.5  # of an entry, if errors are independent
    yield from _subtracted(analysis, error)
    places = (entries.exact is None and digits.decimals(entries.values)) or 0
    rounded = Precision("rounded", 0, 10.0**-places / 2)
    if places > 1 and error <= 10.0**-places and _errors_explain_witness(analysis, rounded):
        yield Cause(
            "rounding",
            f"the entries have {places} decimals, and rounding to those could explain the fault",
            "keep more digits, or add the jitter",
        )
    if -analysis.min_eigenvalue <= _slight(entries) * analysis.eigenvalues[-1]:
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
    if not np.triu(values, 1).any() or not np.tril(values, -1).any():
        yield Cause(
            "triangle",
            "one triangle is all zeros: it was left out, or this is a Cholesky factor",
            "use K + K' - diag(K), or L L'; in a file, leave the missing triangle blank",
        )
    if triangles.copied_in_order(values):
        yield Cause(
            "triangle order",
            "both triangles were filled from one list in the same order, so one is not the mirror "
            "image of the other",
            "fill one triangle and mirror it: np.triu(K) + np.triu(K, 1).T, or the same with tril",
        )
    halves = (abs(values[rows] / 2 - values.T[rows] / 2).max() for rows in strips(*values.shape))
    gap, largest = 2 * float(max(halves)), float(abs(values).max())
    is_slight = gap <= _slight(analysis.entries) * largest
    if _sums_to_zero(values) != _sums_to_zero(values.T) and not is_slight:
        yield Cause(
            "centring",
            "only the rows or only the columns sum to zero, as after centring on one side",
            f"centre both sides: {_CENTRING}",
        )
    yield from _subtracted(analysis, gap)
    if gap > NEAR_SYMMETRY * largest:
        yield Cause(
            "asymmetry",
            "the rows and the columns are not the same points in the same order, or the "
            "similarity has a direction",
            "compute k(X, X) on one list of points; or use (K + K')/2, or the repair 'square'",
        )
    mean = replace(analysis.entries, values=symmetric_part(values), exact=None)
    mend = "use (K + K')/2"
    if not passes(band(mean, analysis.conditional)):
        # Errors that differ between the triangles leave eigenvalues about as large as they are.
        is_explained = -analysis.eigenvalues[0] <= gap * analysis.n
        if is_explained and analysis.entries.precision == FLOAT32 and gap <= SPOILED * largest:
            yield _cancellation(analysis, "float32")
        mend += f", and then {_repair(values)}"
    source = "an inverse or a product of matrices leaves" if is_slight else _TWO_ESTIMATES
    yield Cause("slight asymmetry", f"a slight asymmetry, such as {source}", mend)
