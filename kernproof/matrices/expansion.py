"""Finds the Mercer features of a matrix, or of a kernel on points."""

from __future__ import annotations

from typing import Any

from kernproof.engine.formulas import require_settings
from kernproof.errors import InputError
from kernproof.matrices.report import GramReport, IndefiniteError
from kernproof.matrices.sources import (
    MatrixSource,
    matrix_source,
    subject_of,
)
from kernproof.numeric import repair as repairs
from kernproof.numeric.gram import analyse
from kernproof.numeric.gram.analysis import checked_tolerance
from kernproof.numeric.gram.entries import DenseMatrix
from kernproof.numeric.lazy_matrix import Progress, silent
from kernproof.numeric.matrix_free import survey
from kernproof.numeric.mercer import Expansion, checked_rank, expand
from kernproof.numeric.pivoted import expansion


def mercer_expansion(
    K: Any,
    X: Any,
    rank: int | None,
    repair: str | None,
    orthogonal: bool | None = None,
    tolerance: float | None = None,
    style: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> tuple[Expansion, MatrixSource, Any, repairs.Repair | None]:
    """With its source, the pivots if the matrix was never formed, and the repair if any."""
    require_settings(None, seed)
    tolerance, rank = checked_tolerance(tolerance), checked_rank(rank)
    if repair is not None:
        repairs.require_method(repair)
    source = matrix_source(subject_of(K, X, style), matrix_free=False)
    if isinstance(matrix := source.matrix, DenseMatrix):
        repaired = None if repair is None else repairs.repair(matrix, repair)
        if repaired is not None:
            matrix = DenseMatrix(repaired.matrix, matrix.labels)
        analysis = analyse(matrix, tolerance=tolerance if repaired is None else None)
        if not analysis.is_psd:
            raise IndefiniteError(GramReport(analysis, source.labels, source.notes))
        return expand(analysis, rank), source, None, repaired
    if repair is not None:
        raise InputError(
            f"a repair needs the whole matrix, which is not formed for {len(matrix):,} points",
            suggestion="make the map on a sample of the points, and transform the others",
        )
    if rank is None:
        raise InputError(f"the matrix of {len(matrix):,} points is not formed, so give a rank")
    progress = progress or silent
    found, factor = survey(
        matrix, rank, tolerance=tolerance, labels=source.labels, seed=seed, progress=progress
    )
    if found.witness is not None:
        raise IndefiniteError(GramReport(found, source.labels))
    trace = float(matrix.diagonal.sum())
    return expansion(factor, trace, orthogonal, progress), source, factor.pivots, None
