"""Tests a Gram matrix without forming it, and says exactly how much that showed."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from kernproof.numeric.blocks import largest_entry, spans, upper_tiles
from kernproof.numeric.gram import Analysis, MatrixWitness, analyse
from kernproof.numeric.gram.entries import DenseMatrix, Floats, Indices
from kernproof.numeric.gram.labels import Labels
from kernproof.numeric.lazy_matrix import LazyMatrix, Progress, anchored, silent
from kernproof.numeric.mercer import principal_axes
from kernproof.numeric.pivoted import Factor, factorise, noise_floor

SAMPLE_ROWS = 600  # tested whole beside the pivots: it finds asymmetry, and costs a few ms
PAIRS = 32  # the worst entries of K - F F', whose rows get the dense test


@dataclass(frozen=True, eq=False)
class Survey:
    """The result of a matrix-free test, and how many of the entries it evaluated."""

    status: str  # "indefinite", "asymmetric", "semidefinite" or "undecided"
    n: int
    conditional: bool
    precision: str
    witness: MatrixWitness | None
    failure: Analysis | None  # of the rows among which the witness was found
    pivots: int
    rank: int | None  # where a full pass found nothing but rounding beside the factor
    seen: float  # the share of the entries that were evaluated, or their mirror images
    remaining: float  # the share of the trace that the factor leaves
    tolerance: float
    bound: float | None  # from a full pass: no eigenvalue lies below this
    eigenvalues: Floats = field(default_factory=lambda: np.zeros(0))  # of the factor, if asked


class _SubmatrixTest:
    """Runs the dense test on some rows, and keeps the first failure. Only this can refute."""

    def __init__(
        self, matrix: LazyMatrix, labels: Labels | None, conditional: bool, tolerance: float | None
    ) -> None:
        self.matrix, self.labels = matrix, labels
        self.conditional, self.tolerance = conditional, tolerance
        self.failure: Analysis | None = None
        self.witness: MatrixWitness | None = None

    def __call__(self, rows: Indices) -> bool:
        if self.failure is None:
            rows = np.union1d(rows, 0) if self.conditional else rows
            names = tuple(str(i) if self.labels is None else self.labels[i] for i in rows)
            entries = DenseMatrix(self.matrix.block(rows, rows), names, self.matrix.precision)
            analysis = analyse(
                entries, conditional=self.conditional, tolerance=self.tolerance or None
            )
            if analysis.witness is not None:
                indices = tuple(rows[list(analysis.witness.indices)].tolist())
                self.failure, self.witness = (analysis, replace(analysis.witness, indices=indices))
        return self.failure is not None


def survey(
    matrix: LazyMatrix,
    rank: int,
    *,
    full: bool = False,
    conditional: bool = False,
    tolerance: float | None = None,
    labels: Labels | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[Survey, Factor]:
    """Factor to `rank`. A small remaining diagonal proves nothing of the entries beside it, so
    only a `full` pass, in quadratic time, can show that the matrix is PSD."""
    n, random = len(matrix), np.random.default_rng(seed)
    dense_test = _SubmatrixTest(matrix, labels, conditional, tolerance)
    matrix = anchored(matrix) if conditional else matrix
    factor = factorise(matrix, rank, random, dense_test, progress)
    count = len(factor.pivots)
    sample = np.union1d(factor.pivots, random.choice(n, min(n, SAMPLE_ROWS), replace=False))
    sampled = 0 if dense_test.failure else len(sample) - count
    dense_test(sample)

    slack = 2 * n * noise_floor(matrix)
    slack = slack if tolerance is None else np.maximum(slack / n, tolerance)
    status, bound, found_rank = "undecided", None, None
    unseen = (n - count) * (n - count - 1) - sampled * (sampled - 1)
    if full and dense_test.failure is None:
        remainder = _full_pass(matrix, factor, slack, progress)
        unseen, bound = 0, remainder.bound
        if not dense_test(np.union1d(factor.pivots, remainder.suspects)) and remainder.passes:
            status, found_rank = "semidefinite", count if remainder.negligible else None
    if dense_test.failure is not None:
        status, bound = dense_test.failure.status, None
    trace = float(abs(matrix.diagonal).sum())
    result = Survey(
        status=status,
        n=n,
        conditional=conditional,
        precision="as given" if tolerance else matrix.precision.name,
        witness=dense_test.witness,
        failure=dense_test.failure,
        pivots=count,
        rank=found_rank,
        seen=1 - unseen / n**2,
        remaining=float(abs(factor.remaining).sum()) / (trace or 1.0),
        tolerance=float(slack.max())
        if dense_test.failure is None
        else dense_test.failure.tolerance,
        bound=bound,
    )
    return result, factor


def with_spectrum(found: Survey, factor: Factor) -> Survey:
    """The survey with the eigenvalues of F F', so that F, which is large, can be freed."""
    return replace(found, eigenvalues=principal_axes(factor.features.T @ factor.features)[0])


@dataclass(frozen=True)
class _Remainder:
    passes: bool
    negligible: bool
    bound: float
    suspects: Indices


def _full_pass(matrix: LazyMatrix, factor: Factor, slack: Floats, progress: Progress) -> _Remainder:
    """Bound R = K - F F', and with it K, by Gershgorin's discs and by the Frobenius norm."""
    n, features = len(matrix), factor.features
    scale = 1 / np.sqrt(slack)
    centres, radii, squares = (np.zeros(n), np.zeros(n), 0.0)  # of R in units of the slack
    roots = np.sqrt(np.maximum(factor.remaining, 0) / slack + 1 / n)
    worst: list[tuple[float, int, int]] = []  # entries that break Cauchy-Schwarz the most
    skew = (0.0, 0, 0)
    triangle = upper_tiles(spans(n, matrix.side))
    for step, (rows, columns) in enumerate(triangle, 1):
        upper = matrix.block(rows, columns)
        lower = upper.T if rows == columns else matrix.block(columns, rows).T
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.array_equal(upper, lower):
                gaps = abs(upper - lower) * scale[columns] * scale[rows, None]
                skew = max(skew, largest_entry(gaps, rows.start, columns.start))
                upper = upper / 2 + lower / 2
            rest = upper - features[rows] @ features[columns].T
            rest *= scale[columns]
            rest *= scale[rows, None]
            if rows == columns:
                centres[rows] = rest.diagonal()
                np.fill_diagonal(rest, 0)
            np.abs(rest, out=rest)
            radii[rows] += rest.sum(axis=1)
            radii[columns] += 0 if rows == columns else rest.sum(axis=0)
            squares += float(np.vdot(rest, rest)) * (1 if rows == columns else 2)
            rest /= roots[columns]
            rest /= roots[rows, None]
        worst.append(largest_entry(rest, rows.start, columns.start))
        progress("checking every entry", step, len(triangle))

    least = max(float((centres - radii).min()), float(centres.min()) - squares**0.5)
    pairs = [skew, *sorted(worst, reverse=True)[:PAIRS]]
    return _Remainder(
        passes=least >= -1 and skew[0] <= 2,
        negligible=float(abs(centres).max()) + squares**0.5 <= 1,
        bound=min(least, 0) * float(slack.max()),
        suspects=np.unique([pair[1:] for pair in pairs]),
    )
