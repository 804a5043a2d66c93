"""Code with several outputs, run as a scalar kernel whose points end in an output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.code.fuzzing.calling import Convention, Points, as_array
from kernproof.code.libraries.adapted import CallSource, Paths

# The axes of a result: i and j count the points of the two batches, a and b their outputs.
# A matrix of blocks is "iajb" or "aibj", with each pair of axes made one.
_MATRICES, _TENSORS = ("iajb", "aibj"), ("ijab", "iajb", "abij", "aibj")
CLEARLY = 100  # times as far off must every other order be
AGREEMENT = 1e-3  # of a block in a batch with the same block alone, relative to the largest entry


def arranged(result: NDArray[Any], convention: Convention, rows: int, columns: int) -> Any:
    """With the axes i, j, a, b."""
    lengths = {"i": rows, "j": columns, "a": convention.outputs, "b": convention.outputs}
    whole = result.reshape([lengths[axis] for axis in convention.axes])
    return whole.transpose([convention.axes.index(axis) for axis in "ijab"])


def with_blocks(
    function: Callable[..., Any], convention: Convention, batches: Sequence[tuple[Points, Points]]
) -> Convention | None:
    """The convention with the outputs that the code gives, if it gives blocks."""

    def call(rows: Points, columns: Points) -> NDArray[Any]:
        return as_array(function(convention.specimen(rows), convention.specimen(columns)))

    single = call(*(each[:1] for each in batches[0])).squeeze()
    if single.ndim != 2 or len(single) != len(single.T):
        return None
    found = replace(convention, outputs=len(single))
    if convention.style == "pairwise":
        return found
    gaps: dict[Convention, float] = {}
    for rows, columns in batches:
        whole = call(rows, columns)
        blocks = np.array([[call([x], [z]).squeeze() for z in columns] for x in rows])
        size = np.abs(np.nan_to_num(blocks, posinf=0, neginf=0)).max() or 1
        for each in _layouts(found, whole.shape, len(rows), len(columns)):
            gap = np.abs(arranged(whole, each, len(rows), len(columns)) - blocks) / size
            gaps[each] = max(gaps.get(each, 0), np.nan_to_num(gap, posinf=0).max())
    if not gaps:
        return None
    best, *others = sorted(gaps, key=gaps.__getitem__)
    # Where two orders fit alike, the points tell too little, and a guess might be wrong.
    if any(gaps[each] <= CLEARLY * gaps[best] for each in others):
        return None
    return best if gaps[best] <= AGREEMENT else None


def _layouts(
    convention: Convention, shape: tuple[int, ...], rows: int, columns: int
) -> Iterator[Convention]:
    count = convention.outputs
    lengths = {"i": rows, "j": columns, "a": count, "b": count}
    if shape == (rows * count, columns * count):
        yield from (replace(convention, axes=axes) for axes in _MATRICES)
    for axes in _TENSORS:
        if shape == tuple(lengths[axis] for axis in axes):
            yield replace(convention, axes=axes)


def scalar_convention(convention: Convention) -> Convention:
    return Convention(convention.style, "vectors", convention.library)


def with_each_output(points: NDArray[Any], outputs: int) -> NDArray[Any]:
    """Each point once for each output."""
    return np.column_stack([points.repeat(outputs, 0), np.tile(np.arange(outputs), len(points))])


def scalar_paths(paths: Paths, convention: Convention, shares_points: bool = False) -> Paths:
    """With `shares_points`, neighbours that differ in their output alone are one point."""

    def parts(batch: Any) -> tuple[Any, NDArray[Any], NDArray[Any]]:
        """The code's argument, and for each row its place in that and its output."""
        rows = np.atleast_2d(np.asarray(batch))
        is_new = np.ones(len(rows), bool)
        if shares_points:
            is_new[1:] = (rows[1:, :-1] != rows[:-1, :-1]).any(1) | (np.diff(rows[:, -1]) <= 0)
        argument = convention.specimen([*rows[is_new, :-1]])
        return argument, is_new.cumsum() - 1, rows[:, -1].astype(int)

    def matrix(function: Callable[..., Any], *batches: Any) -> NDArray[Any]:
        arguments, places, outputs = zip(*map(parts, batches), strict=True)
        (i, j), (a, b) = (places[0], places[-1]), (outputs[0], outputs[-1])
        blocks = arranged(as_array(function(*arguments)), convention, i[-1] + 1, j[-1] + 1)
        return np.asarray(blocks[i[:, None], j, a[:, None], b])

    def diagonal(function: Callable[..., Any], batch: Any) -> Any:
        argument, i, a = parts(batch)
        values = as_array(function(argument))
        if convention.axes.startswith("a"):
            return values.reshape(convention.outputs, -1)[a, i]
        return values.reshape(-1, convention.outputs)[i, a]

    return Paths(
        partial(matrix, paths.cross),
        paths.alone and partial(matrix, paths.alone),
        paths.diagonal and partial(diagonal, paths.diagonal),
    )


def scalar_source(source: CallSource, convention: Convention) -> CallSource:
    """`scalar_paths` as Python."""
    is_matrix, count = convention.style == "matrix", convention.outputs
    point = "{}[..., 0]" if convention.form == "numbers" else "{}[..., :-1]"
    A, B = point.format("A"), point.format("B")
    lines = [*source.setup, "# The last entry of each point is its output."]
    if not is_matrix:
        value = f"np.asarray({source.cross.format(A, B)})[int(A[-1]), int(B[-1])]"
        return CallSource((*lines, f"entry = lambda A, B: {value}"), "entry({}, {})")
    lengths = {"i": "len(A)", "j": "len(B)", "a": str(count), "b": str(count)}
    rows = {"i": "np.arange(len(A))", "a": "np.asarray(A)[:, -1].astype(int)"}
    places = {axis: f"{text}[:, None]" for axis, text in rows.items()}
    places |= {"j": rows["i"].replace("A", "B"), "b": rows["a"].replace("A", "B")}
    shape, index = (", ".join(map(each.__getitem__, convention.axes)) for each in (lengths, places))
    first = [axis for axis in convention.axes if axis in rows]
    row_shape, row = (", ".join(map(each.__getitem__, first)) for each in (lengths, rows))
    lines += [
        f"pick = lambda K, A, B: np.asarray(K).reshape({shape})[{index}]",
        f"cross = lambda A, B: pick({source.cross.format(A, B)}, A, B)",
        f"alone = lambda A: pick({source.alone.format(A)}, A, A)",
        f"diagonal = lambda A: np.asarray({source.diagonal.format(A)}).reshape({row_shape})[{row}]",
    ]
    return CallSource(tuple(lines), "cross({}, {})", "alone({})", "diagonal({})")
