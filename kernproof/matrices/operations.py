"""Tests, factors and repairs Gram matrices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from textwrap import indent
from typing import Any

from kernproof.engine.formulas import DEFAULT_TIMEOUT, require_settings
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError
from kernproof.matrices.expansion import mercer_expansion
from kernproof.matrices.mercer import MercerMap
from kernproof.matrices.on_domain import DEFAULT_RANK, DomainExpansion
from kernproof.matrices.report import GramReport
from kernproof.matrices.sources import (
    KernelOnPoints,
    as_the_user_runs_it,
    matrix_source,
    read_dense,
    subject_of,
)
from kernproof.numeric import repair as repairs
from kernproof.numeric.gram import analyse
from kernproof.numeric.gram.analysis import checked_tolerance
from kernproof.numeric.gram.entries import DenseMatrix, NotFiniteError, is_frame
from kernproof.numeric.lazy_matrix import Progress, silent
from kernproof.numeric.matrix_free import survey, with_spectrum
from kernproof.numeric.mercer import checked_rank

SURVEY_RANK = 200  # a million points then take 1.6 GB and some seconds


def check_gram(
    K: Any,
    X: Any = None,
    *,
    conditional: bool = False,
    tolerance: float | None = None,
    rank: int | None = None,
    full: bool | None = None,
    domain: str | None = None,
    style: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    seed: int = 0,
    progress: Progress | None = None,
) -> GramReport:
    """Test the matrix `K`, or the matrix of the kernel `K` on the points `X`.

    A matrix is an array, a DataFrame, a sparse or Dask array, nested lists, or a file's path. A
    kernel is anything that `check` takes, and the report then has its verdict too, for `domain`.

    With `conditional`, only weights that sum to zero count. `tolerance` is how negative an
    eigenvalue may be; by default it follows from the size, the scale and the precision.

    Past 2,000 points, or when `rank` is given, the matrix is never formed: it is factored to that
    rank, which can find a fault but not rule one out. A `full` pass over the entries may, and is
    the default only for a Dask array. `progress(stage, done, total)` is called along the way.
    """
    require_settings(timeout, seed)
    tolerance, rank = checked_tolerance(tolerance), checked_rank(rank)
    subject = subject_of(K, X, style)
    judge = None
    if isinstance(subject, KernelOnPoints):
        judge = partial(
            subject.verdict, domain, timeout=timeout, seed=seed, conditional=conditional
        )
        subject = as_the_user_runs_it(subject, X)
    with _explaining_nan(judge):
        source = matrix_source(subject, matrix_free=rank is not None)
        if isinstance(source.matrix, DenseMatrix):
            repeats = source.kernel is not None and source.kernel.has_repeats()
            analysis = analyse(source.matrix, conditional=conditional, tolerance=tolerance)
            return GramReport(analysis, source.labels, source.notes, judge, repeats)
        found, factor = survey(
            source.matrix,
            rank or SURVEY_RANK,
            full=X is None if full is None else full,
            conditional=conditional,
            tolerance=tolerance,
            labels=source.labels,
            seed=seed,
            progress=progress or silent,
        )
    return GramReport(with_spectrum(found, factor), source.labels, source.notes, judge)


def mercer_map(
    K: Any,
    X: Any = None,
    *,
    rank: int | None = None,
    domain: str | None = None,
    repair: str | None = None,
    orthogonal: bool | None = None,
    tolerance: float | None = None,
    style: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> MercerMap | DomainExpansion:
    """Features whose inner products are the matrix `K`, or the kernel `K` on the points `X`.

    With a `domain` in place of points, it gives the leading eigenvalues and eigenfunctions of the
    kernel's integral operator on that interval or box.

    `rank` keeps that many at most. A matrix that fails `check_gram` raises `IndefiniteError`,
    unless `repair` names a method of `kernproof.repair`, which new points then get too.

    Past 2,000 points the matrix is never formed, and `rank` must be given: the features come from
    a randomly pivoted Cholesky factor, in time and memory linear in the number of points.
    `orthogonal` turns that factor to eigenvectors, which is the default only where it is quick.
    """
    if domain is not None:
        if X is not None or repair is not None:
            raise InputError("on a domain, a kernel takes neither points nor a repair")
        return DomainExpansion(K, domain, checked_rank(rank) or DEFAULT_RANK, style)
    options = orthogonal, tolerance, style, seed, progress
    found = MercerMap(None if X is None else K, rank=rank, repair=repair)
    found._hold(*mercer_expansion(K, X, rank, repair, *options))
    return found


def repair(K: Any, method: str = "clip", *, return_distance: bool = False) -> Any:
    """A positive semidefinite matrix in place of `K`: an array, or a DataFrame for a DataFrame.

    The methods are `clip` (negative eigenvalues become zero: the nearest), `flip` (they change
    sign), `shift` (the diagonal rises), `square` (K'K), `correlation` (the nearest with a unit
    diagonal) and `covariance` (the same, scaled so that the variances stay). With
    `return_distance`, also how far it moved, in the Frobenius norm.
    """
    repairs.require_method(method)
    entries = read_dense(K)[0]
    repaired = repairs.repair(entries, method)
    matrix: Any = repaired.matrix
    if is_frame(K):
        axis = K.index if entries.labels in (None, tuple(K.index)) else K.columns
        matrix = type(K)(matrix, index=axis, columns=K.columns if axis.equals(K.columns) else axis)
    return (matrix, repaired.distance) if return_distance else matrix


@contextmanager
def _explaining_nan(judge: Callable[[], Verdict] | None) -> Iterator[None]:
    """Adds to the error for a NaN entry whether the kernel or the data are at fault."""
    try:
        yield
    except NotFiniteError as error:
        if judge is None:
            raise
        verdict = judge()
        cause = {
            "proved": "the data: these points overflow, or lie outside the kernel's domain",
            "refuted": "the kernel is not valid",
            "undecided": "the kernel was neither proved nor refuted",
        }[verdict.status]
        advice = indent(f"{cause}\n\n{verdict.describe(hints=False)}", "  ").lstrip()
        raise InputError(error.message, suggestion=advice) from error
