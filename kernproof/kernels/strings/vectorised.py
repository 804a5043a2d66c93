"""Lays a subsequence Gram matrix out for the vector lanes, and shares it among the cores."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.strings import lanes
from kernproof.kernels.strings.lanes import LANES, Floats, Integers
from kernproof.kernels.strings.symbols import Encoded
from kernproof.kernels.threads import map_in_threads

CELLS_PER_TASK = 1 << 26  # a few milliseconds: long beside a hand-over, short enough to balance
MAX_STATE_BYTES = 1 << 32  # for one thread; a string that needs more would also take days

Side = tuple[Integers, Integers, Integers]


def matrix(rows: Encoded, columns: Encoded | None, weights: Floats, decay: float) -> Floats:
    """The sum over p of `weights[p - 1]` times the kernel of order p, counting only gaps.

    The factor decay^(2p), which every common subsequence has, is left to the weights.
    """
    triangle = columns is None
    columns = rows if columns is None else columns
    if not len(rows) or not len(columns):
        return np.zeros((len(rows), len(columns)))
    if not triangle and _sweep_cost(columns, rows) < _sweep_cost(rows, columns):
        return matrix(columns, rows, weights, decay).T
    out = np.empty((len(rows), len(columns)))
    left, right, floors = _by_length(rows), _by_length(columns), _floors(weights)
    _require_room(right, floors)
    heights = np.cumsum(left[1][::-1])[::-1] if triangle else left[1].sum()

    def fill(span: tuple[int, int]) -> None:
        lanes.fill_columns(out, rows.codes, left, right, span, triangle, floors, decay)

    _run(fill, heights * (right[1] + 1.0) * len(floors))
    return out


def diagonal(strings: Encoded, weights: Floats, decay: float) -> Floats:
    out = np.empty(len(strings))
    side, floors = _by_length(strings), _floors(weights)

    def fill(span: tuple[int, int]) -> None:
        lanes.fill_diagonal(out, strings.codes, side, span, floors, decay)

    if len(strings):
        _require_room(side, floors)
        _run(fill, (side[1] + 1.0) ** 2 * len(floors))
    return out


def _by_length(strings: Encoded) -> Side:
    """Neighbours in this order waste few cells on padding."""
    places = np.argsort(strings.lengths, kind="stable").astype(np.int64)
    return strings.starts[places], strings.lengths[places], places


def _floors(weights: Floats) -> Floats:
    """The weights from the highest order down, padded in front: `lanes` explains their use."""
    floors = np.zeros(lanes.banded(len(weights)))
    floors[-len(weights) :] = weights[::-1]
    return floors


def _require_room(columns: Side, floors: Floats) -> None:
    longest = int(columns[1][-1])
    if longest * floors.nbytes * LANES > MAX_STATE_BYTES:
        raise InputError(
            f"a string of {longest:,} symbols needs over {MAX_STATE_BYTES >> 30} GiB at this order",
            suggestion="lower the order, or use Spectrum, which takes linear time",
        )


def _sweep_cost(rows: Encoded, columns: Encoded) -> tuple[float, int]:
    """Vector steps, idle lanes included; then the longest column, which sets the memory."""
    widths = np.sort(columns.lengths)
    ends = np.append(widths[LANES - 1 : -1 : LANES], widths[-1])
    return float(rows.lengths.sum()) * float(ends.sum()), int(widths[-1])


def _run(fill: Callable[[tuple[int, int]], None], cells: Floats) -> None:
    """Cuts the columns, which take this many cells each, into tasks of whole vectors."""
    task = np.cumsum(cells)[::LANES] // CELLS_PER_TASK
    cuts = (np.flatnonzero(np.diff(task)) + 1) * LANES
    for _ in map_in_threads(fill, list(pairwise([0, *cuts.tolist(), len(cells)]))):
        pass
