"""The verdict on a kernel that came with data: it answers for points like those, and no others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from kernproof.engine.verdict import Verdict, attributed_to
from kernproof.errors import InputError

if TYPE_CHECKING:
    from kernproof.code.evaluator import BatchEvaluator

NORMALISED = (
    1e-6  # of the norm or the sum of rows that were normalised, perhaps in single precision
)


def verdict_for_data(evaluator: BatchEvaluator, **options: Any) -> Verdict:
    """A kernel that is valid where the data lie, as min(x, z) above zero, is not at fault."""
    data = evaluator.data
    if isinstance(data, list):
        return evaluator.verdict(None, **options)
    try:
        verdict = evaluator.verdict(None, **options)
    except InputError:  # it takes the data, as their matrix shows, but no other points
        if evaluator.is_formula:
            raise
        return evaluator.verdict_on_points(**options)
    if verdict.witness is None:
        return verdict
    points = np.array(verdict.witness.points, dtype=float).reshape(-1, data.shape[1])
    has_no_value = verdict.witness.kind in ("undefined", "inconsistent")
    note = [f"it fails at points unlike the data, such as {points[0].tolist()}"]
    for domain, is_natural in _narrower(data, points):
        narrow = evaluator.verdict(domain, **options)
        if narrow.status == "proved":
            return attributed_to(narrow, notes=note)
        if is_natural and narrow.status == "undecided" and not evaluator.is_formula:
            return attributed_to(narrow, notes=note)
    if has_no_value and not evaluator.is_formula and not _are_rows_of(data, points):
        own = evaluator.verdict_on_points(**options)
        if own.status == "refuted" or not _lie_among(data, points):
            return own if own.status == "refuted" else attributed_to(own, notes=note)
    return verdict


def _narrower(data: Any, points: Any) -> Iterator[tuple[str, bool]]:
    """Domains that hold the data but not the points, and whether data seldom lie there by luck."""
    size = data.shape[1]
    if _are_binary(data) and not _are_binary(points):
        yield f"{{0,1}}^{size}", True
    if size > 1 and _on_simplex(data) and not _on_simplex(points):
        yield f"simplex^{size}", True
    if data.min() >= 0 > points.min():
        yield f"[0,inf)^{size}", True
    if data.min() >= 0 and data.max() <= 1 and (points.min() < 0 or points.max() > 1):
        yield f"[0,1]^{size}", False
    if size > 1 and _on_sphere(data) and not _on_sphere(points):
        yield f"S^{size - 1}", True


def _are_binary(rows: Any) -> bool:
    return bool(np.isin(rows, (0, 1)).all())


def _on_simplex(rows: Any) -> bool:
    return bool(rows.min() >= 0 and (np.abs(rows.sum(axis=1) - 1) <= NORMALISED).all())


def _on_sphere(rows: Any) -> bool:
    return bool((np.abs(np.linalg.norm(rows, axis=1) - 1) <= NORMALISED).all())


def _are_rows_of(data: Any, points: Any) -> bool:
    return all((data == point).all(axis=1).any() for point in points)


def _lie_among(data: Any, points: Any) -> bool:
    """Within the range of each column; a column of whole numbers holds labels, with no between."""
    inside = (data.min(axis=0) <= points).all() and (points <= data.max(axis=0)).all()
    labels = np.flatnonzero((data % 1 == 0).all(axis=0))
    known = all(np.isin(points[:, column], data[:, column]).all() for column in labels)
    # Kernels that normalise, as the cosine and Tanimoto's do, are not meant for a row of zeros.
    shapes = (_on_sphere, _on_simplex, lambda rows: rows.any(axis=1).all())
    return bool(inside and known and all(has(points) or not has(data) for has in shapes))
