"""Shrinks a failure to the fewest and simplest points that still show it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from kernproof.code.fuzzing.calling import CallMeter, OutOfTimeError, Points
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.spelling import spelled
from kernproof.numeric.witness.space import Space

MAX_ATTEMPTS = 250  # each is a few small matrices
MAX_CALLS = 60_000  # of pairwise code, where a large witness needs many
MAX_REPLACED = 8  # points up to which each is made simpler on its own
SPARES = 40  # of the simplest points drawn, that are tried in place of each one


def complexity(point: Any) -> tuple[int, str]:
    text = spelled(point)
    return len(text), text


def _cost(failure: CodeFailure) -> tuple[int, bool, int]:
    distinct = {complexity(point) for point in failure.points}
    return len(failure.points), failure.test == "batch", sum(size for size, _ in distinct)


def shrink(
    failure: CodeFailure, space: Space | None, spares: Points, meter: CallMeter
) -> CodeFailure:
    """`spares` are points that were drawn, the simplest first."""
    attempts, improved, limit = 0, True, meter.calls + MAX_CALLS
    with suppress(OutOfTimeError):
        while improved and failure.again:
            improved = False
            removing = failure.kind != "negative"  # whose search has dropped what it can
            for points in _smaller(list(failure.points), space, spares, removing):
                if (attempts := attempts + 1) > MAX_ATTEMPTS or meter.calls > limit:
                    return failure
                found = failure.again(points)
                if found and _is_better(found, failure):
                    failure, improved = found, True
                    break
    return failure


def _is_better(found: CodeFailure, failure: CodeFailure) -> bool:
    if found.kind == "undefined" and found.test != failure.test:
        return found.test == "pair"
    return _cost(found) < _cost(failure) and (found.kind != "undefined" or len(found.points) > 1)


def _smaller(
    points: list[Any], space: Space | None, spares: Points, removing: bool
) -> Iterator[Points]:
    length = len(points) // 2 * removing
    while length:
        for start in range(0, len(points), length):
            yield points[:start] + points[start + length :]
        length //= 2
    size = sum(complexity(point)[0] for point in points)
    for simpler in _rounder(np.array(points), space) if space else _replaced(points, spares):
        if sum(complexity(point)[0] for point in simpler) < size:
            yield list(simpler)


def _replaced(points: list[Any], spares: Points) -> Iterator[Points]:
    for spare in spares[:SPARES] if len(points) <= MAX_REPLACED else ():
        for old in {complexity(point): None for point in points}:
            yield [spare if complexity(point) == old else point for point in points]


def _rounder(rows: Any, space: Space) -> Iterator[Any]:
    reach = np.abs(rows).max() or 1.0
    top = int(np.floor(np.log10(reach)))
    starts = [rows - rows.min(axis=0), rows]
    for digits in range(min(-top, 0), max(-top, 0) + 5):
        for start in starts:
            yield space.project(np.round(start, digits)) + 0.0
    if len(rows) > MAX_REPLACED:
        return
    for column in range(min(rows.shape[1], MAX_REPLACED)):
        yield space.project(np.where(np.arange(rows.shape[1]) == column, 0, rows))
    for value in np.unique(rows).tolist():
        for simple in dict.fromkeys([0.0, 1.0, *(round(value, digits) for digits in range(4))]):
            yield space.project(np.where(rows == value, simple, rows)) + 0.0
