"""Gathers what a Gram test is given: a matrix, a file, a Dask array, or a kernel with points."""

from __future__ import annotations

import numbers
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.files.atomic import STANDARD_STREAM
from kernproof.files.decoding import with_file_name
from kernproof.files.matrix_reader import read_matrix
from kernproof.files.points import NoNumbersError, read_point_table
from kernproof.files.table import UNSTATED, Layout, MatrixFile
from kernproof.files.texts import read_texts
from kernproof.numeric.gram.entries import (
    FLOAT32,
    FLOAT64,
    DenseMatrix,
    axis_labels,
    is_frame,
    read_entries,
)
from kernproof.numeric.gram.labels import Labels
from kernproof.numeric.lazy_matrix import LazyMatrix, from_dask, from_kernel, is_dask

if TYPE_CHECKING:
    from kernproof.code.evaluator import BatchEvaluator
    from kernproof.engine.verdict import Verdict

DENSE_POINTS = 2000  # up to here the whole matrix takes 32 MB and a tenth of a second to test
DENSE_DASK_ROWS = 8192  # up to here it takes 512 MB, and can be tested whole on any machine


@dataclass(frozen=True, eq=False)
class Labelled:
    """Points with the names that a file gave them."""

    points: Any
    labels: Labels | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class MatrixPath:
    """A file, with what the user has said of its header and row labels."""

    path: str | os.PathLike[str]
    layout: Layout = UNSTATED


@dataclass(frozen=True, eq=False)
class KernelOnPoints:
    """A kernel with its data. Points are held in arrays, so that they can be indexed by one."""

    evaluator: BatchEvaluator
    names: Labels | None  # of the points
    notes: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> Labels | None:
        """Of the rows of its matrix."""
        if not (outputs := self.evaluator.outputs):
            return self.names
        names = self.names or [f"point {index}" for index in range(len(self.evaluator.data))]
        return tuple(f"{name} (output {output})" for name in names for output in range(outputs))

    @cached_property
    def points(self) -> NDArray[Any]:
        return _batch(self.evaluator.points)

    def has_repeats(self) -> bool:
        if self.points.dtype == object:
            return len(set(map(repr, self.points))) < len(self.points)
        return len(np.unique(self.points, axis=0)) < len(self.points)

    def block(self, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
        return self.evaluator.block(_unbatch(left), _unbatch(right))

    def diagonal(self, points: NDArray[Any]) -> NDArray[Any]:
        return self.evaluator.diagonal(_unbatch(points))

    def verdict(self, domain: str | None, **options: Any) -> Verdict:
        from kernproof.matrices.data_verdict import verdict_for_data

        if domain:
            return self.evaluator.verdict(domain, **options)
        return verdict_for_data(self.evaluator, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """The evaluator holds closures, so it is made again."""
        kernel = self.evaluator.kernel
        style = None if isinstance(kernel, str) else self.evaluator.convention.style
        return subject_of, (kernel, Labelled(self.evaluator.data, self.names), style)

    def new_points(self, new: Any) -> NDArray[Any]:
        """Other points for the same kernel."""
        from kernproof.kernels.batches import as_batch, dense

        if self.points.dtype == object:
            return _batch([new] if isinstance(new, str) else list(new))
        size = self.evaluator.data.shape[1]
        points = as_batch(new)
        if points.dtype == object or points.shape[1:] != (size,):
            raise InputError(
                f"expected a row for each new point, of {size} numbers like the old ones"
            )
        return np.asarray(self.evaluator.rows_for(dense(points)))


@dataclass(frozen=True, eq=False)
class MatrixSource:
    """Either all the entries, or the means to compute any block of them."""

    matrix: DenseMatrix | LazyMatrix
    labels: Labels | None = None
    notes: tuple[str, ...] = ()
    kernel: KernelOnPoints | None = None


def subject_of(matrix: Any, points: Any, style: str | None) -> Any:
    """The matrix as it was given, or the kernel on its points."""
    if points is None:
        if callable(matrix) and not hasattr(matrix, "shape"):
            raise InputError("a kernel needs points: pass them as the second argument")
        return matrix
    if isinstance(points, numbers.Number) or isinstance(matrix, np.ndarray | list):
        raise InputError("a second argument is the points of a kernel; give options by name")
    from kernproof.code.evaluator import batch_evaluator

    labels, notes = None, tuple[str, ...]()
    if isinstance(points, Labelled):
        points, labels, notes = points.points, points.labels, points.notes
    elif is_frame(points) or type(points).__name__ == "Series":
        labels = axis_labels(points.index)
    return KernelOnPoints(batch_evaluator(matrix, points, style=style), labels, notes)


def as_the_user_runs_it(subject: KernelOnPoints, points: Any) -> KernelOnPoints:
    """Rounding, and so the jitter, is that of the precision in which the kernel is used."""
    from kernproof.code.evaluator import at_own_precision

    given = points.points if isinstance(points, Labelled) else points
    evaluator = at_own_precision(subject.evaluator, given)
    note = "the kernel was run in float32, the precision of its weights or of the points"
    return replace(
        subject, evaluator=evaluator, notes=subject.notes + (note,) * evaluator.is_single
    )


def matrix_source(subject: Any, *, matrix_free: bool) -> MatrixSource:
    if isinstance(subject, KernelOnPoints):
        if matrix_free or len(subject.points) > DENSE_POINTS:
            matrix = from_kernel(subject.block, subject.points, subject.diagonal)
            return MatrixSource(matrix, subject.labels, subject.notes, subject)
        entries = read_entries(subject.evaluator.gram(subject.evaluator.points), subject.labels)
        return MatrixSource(entries, subject.labels, subject.notes, subject)
    if is_dask(subject):
        if np.isnan(subject.shape).any():
            subject = subject.copy().compute_chunk_sizes()
        if matrix_free or max(subject.shape, default=0) > DENSE_DASK_ROWS:
            return MatrixSource(from_dask(subject))
    entries, notes = read_dense(subject)
    return MatrixSource(entries, entries.labels, notes)


def read_dense(matrix: Any) -> tuple[DenseMatrix, tuple[str, ...]]:
    if isinstance(matrix, str) and "(" in matrix and not os.path.exists(matrix):
        raise InputError(f"there is no file {matrix}; if that is a kernel, it needs points too")
    if isinstance(matrix, str | os.PathLike):
        matrix = MatrixPath(matrix)
    if not isinstance(matrix, MatrixPath):
        return read_entries(matrix), ()
    table = read_matrix(matrix.path, matrix.layout)
    with with_file_name(matrix.path):
        return from_file(table), table.notes


def from_file(table: MatrixFile) -> DenseMatrix:
    entries = read_entries(table.values, table.rows, table.columns)
    entries.require_finite()
    printed = table.printed
    if printed is None or not printed.description:
        return entries
    base, name = FLOAT64, f"printed with {printed.description}"
    if printed.float32:
        base, name = FLOAT32, f"float32, {name}"
    precision = base.printed(name, printed.relative, printed.absolute)
    return (
        replace(entries, rounding=precision)
        if printed.exact
        else replace(entries, precision=precision)
    )


def read_points(path: str, kernel: Any, strings: bool, layout: Layout = UNSTATED) -> Labelled:
    """A table of numbers; or, for a kernel that can take them, lines of text or FASTA records."""
    takes = "vectors" if isinstance(kernel, str) else getattr(kernel, "takes", None)
    if not strings and takes != "strings":
        try:
            table = read_point_table(path, layout)
            labels = None if table.rows is None else tuple(table.rows)
            return Labelled(table.values, labels, table.notes)
        except InputError as error:
            if takes == "vectors" or isinstance(error.__cause__, OSError):
                raise
            if not isinstance(error.__cause__, NoNumbersError) or path == STANDARD_STREAM:
                advice = error.suggestion or "to read each line as a string, pass --strings"
                raise InputError(error.message, suggestion=advice) from error
    return Labelled(read_texts(path).strings, None)


def _batch(points: Any) -> NDArray[Any]:
    return np.fromiter(points, object, len(points)) if isinstance(points, list) else points


def _unbatch(points: NDArray[Any]) -> Any:
    return list(points) if points.dtype == object else points
