"""Drops rows from a matrix that is not positive semidefinite, for as long as it stays so."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Floats = NDArray[np.float64]


def thin_out(
    rows: Rows,
    direction: Floats,
    sizes: Floats,
    direction_on: Callable[[Rows], Floats | None],
    tries: int,
) -> tuple[Rows, Floats]:
    """Fewer rows and their negative direction. `direction_on` gives one, or None if rows pass.

    The rows of least |weight| * size go first: half of them, then a quarter, and so on. Once at
    most `tries` are left, each is tried alone.
    """
    needed: set[int] = set()  # without such a row the others pass, and so does any part of them
    count = len(rows) // 2
    while count:
        order = np.argsort(np.abs(direction) * sizes[rows], kind="stable")
        drops = [order[:count]]
        if count == 1 and len(rows) <= tries:
            drops = [order[i : i + 1] for i in range(len(rows))]
        for drop in (drop for drop in drops if needed.isdisjoint(rows[drop])):
            fewer = np.delete(rows, drop)
            if (found := direction_on(fewer)) is not None:
                rows, direction = fewer, found
                count = min(count, len(rows) // 2)
                break
            needed.update(rows[drop] if count == 1 else ())
        else:
            count = count // 2 if count // 2 > len(rows) // (2 * tries) else 0
    return rows, direction
