"""Evaluates the features of a table on a batch of points."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from kernproof.checker.features import Table, Word
from kernproof.checker.witness import float_value
from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.domains import REALS
from kernproof.claim.expr import X, parameters, walk
from kernproof.engine import worker
from kernproof.errors import InputError
from kernproof.numeric.evaluate import at_points, constant
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness.space import Space

BLOCK_POINTS = 16_384  # their entries stay in the cache; NumPy's loops are slow on far fewer
SMALL_RESULT = 1 << 16  # entries; up to here the cost is in the number of NumPy calls
SAFE_SCALE = 1e100  # a ratio of two scales within this, either way, is still a float
SAME_RATIO = 1e-15  # two ratios of scales this close differ by their rounding alone
DOMAIN_TOLERANCE = 1e-6  # a point that was normalised in float32 still lies on its sphere

# (letter, ratio, source, target, length): the rows from `target` on are those from `source` on,
# times the letter and the ratio of their scales.
_Run: TypeAlias = tuple[int, float, int, int, int]


class Plan:
    """Each word is its first letter times a shorter word, and neighbours share one NumPy call.

    A row is written once, with its scale: a second pass over a large result doubles the time.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        nodes = [node for part in (*table.scales, *table.letters) for node in walk(part)]
        self.parameters = tuple(sorted({n.data for n in nodes if n.op == "param"}))
        self._unknown = next((n.data for n in nodes if n.op in ("function", "kernel")), None)
        words = [word for _, word in table.rows]
        places: dict[Word, int] = {}
        for place, word in enumerate(words):
            places.setdefault(word, place)
        pending = {word[1:] for word in words}
        while pending := pending - places.keys():  # the shorter words that are no features
            places.update((word, place) for place, word in enumerate(sorted(pending), len(words)))
            words += sorted(pending)
            pending = {word[1:] for word in pending}
        self._size = len(words)
        self._ones = [place for place, word in enumerate(words) if not word]
        steps = [(len(w), w[0], places[w[1:]], place) for place, w in enumerate(words) if w]
        steps.sort(key=lambda step: step[0])
        self._steps = np.array(steps, dtype=np.intp).reshape(-1, 4)
        self._used = sorted({letter for _, letter, _, _ in steps})
        self._plain = self._runs(np.ones(self._size))
        self._latest: tuple[object, Array, list[_Run] | None] = (None, np.empty(0), None)

    def __call__(self, points: Array, values: Mapping[str, float]) -> Array:
        if self._unknown:
            raise InputError(f"{self._unknown} is unknown, so the features have no values")
        count, (scales, runs) = len(self._table.rows), self._scaled(values)
        runs = runs if count * len(points) > SMALL_RESULT else None
        result = np.empty((count, len(points)))
        spare = np.empty((self._size - count, min(BLOCK_POINTS, len(points))))

        def rows(first: int, length: int) -> Array:
            if first < count:
                return block[first : first + length]
            return spare[first - count : first - count + length, : block.shape[1]]

        for start in range(0, len(points), BLOCK_POINTS):
            block = result[:, start : start + BLOCK_POINTS]
            letters = self._letters(points[start : start + BLOCK_POINTS], values)
            for place in self._ones:
                rows(place, 1)[:] = scales[place] if runs else 1
            for letter, ratio, source, target, length in runs or self._plain:
                factor = letters[letter] if ratio == 1 else letters[letter] * ratio
                np.multiply(rows(source, length), factor, out=rows(target, length))
            if not runs:
                block *= scales[:count, None]
        return result.T

    def _scaled(self, values: Mapping[str, float]) -> tuple[Array, list[_Run] | None]:
        """The scale of each word, and the runs that include them, unless one is 0 or extreme."""
        key, scales, runs = self._latest
        if key != values:
            distinct = np.array([_value(scale, values) for scale in self._table.scales])
            scales = np.ones(self._size)
            scales[: len(self._table.rows)] = distinct[[s for s, _ in self._table.rows]]
            safe = all(1 / SAFE_SCALE < abs(scale) < SAFE_SCALE for scale in distinct)
            runs = self._runs(scales) if safe else None
            self._latest = dict(values), scales, runs
        return scales, runs

    def _runs(self, scales: Array) -> list[_Run]:
        _, letters, sources, targets = self._steps.T
        ratios, count = scales[targets] / scales[sources], len(self._table.rows)
        starts = np.ones(len(ratios), dtype=bool)
        starts[1:] = (np.diff(self._steps, axis=0) != (0, 0, 1, 1)).any(axis=1)
        starts[1:] |= np.abs(ratios[1:] / ratios[:-1] - 1) > SAME_RATIO
        (first,) = np.nonzero(starts | (sources == count) | (targets == count))
        columns = [each[first] for each in (letters, ratios, sources, targets)]
        columns.append(np.diff(first, append=len(ratios)))
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _letters(self, points: Array, values: Mapping[str, float]) -> dict[int, Array]:
        columns, letters = np.ascontiguousarray(points.T), {}
        for index in self._used:
            letter = self._table.letters[index]
            is_entry = letter.op == "index" and letter.args[0] == X
            letters[index] = columns[letter.data] if is_entry else at_points(letter, points, values)
            if not is_entry and (undefined := np.isnan(letters[index])).any():
                raise InputError(f"{letter} has no value at x = {points[undefined][0].tolist()}")
        return letters


def _value(scale: Expr, values: Mapping[str, float]) -> float:
    """In ball arithmetic, since 1/sqrt(180!) is a float though 180! is none."""
    exact = {name: Fraction(value) for name, value in values.items()}
    precise = worker.run(float_value, scale, (), (), exact, timeout=None)
    return constant(scale, values) if precise is None else precise


def read_values(claim: Claim, given: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, float]:
    values = {}
    for name, value in given.items():
        if name not in known:
            has = f"its parameters are {', '.join(known)}" if known else "it has none"
            raise InputError(f"this map has no parameter {name}: {has}")
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise InputError(f"{name} must be a finite number, not {value!r}")
        if name in claim.assumptions.integers and value != math.floor(value):
            raise InputError(f"{name} must be an integer, not {value!r}")
        values[name] = float(value)
    _require_assumptions(claim.assumptions.comparisons, tuple(values.items()))
    return values


@lru_cache(maxsize=32)
def _require_assumptions(facts: tuple[Expr, ...], values: tuple[tuple[str, float], ...]) -> None:
    known = dict(values)
    for fact in facts:
        if set(parameters(fact)) <= known.keys() and constant(fact, known) != 1:
            shown = ", ".join(f"{name} = {known[name]:g}" for name in parameters(fact))
            raise InputError(f"the map assumes {fact}, which fails for {shown}")


def read_points(data: Any, domain: Domain) -> Array:
    """An array (points, entries). On the line, a flat one holds a point in each entry."""
    try:
        array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
        if array.dtype.kind == "c":
            raise InputError("they are complex")
        points = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the points are not an array of real numbers: {error}") from None
    size = domain.dimension
    points = points.reshape(-1, 1) if points.ndim == 1 and size == 1 else points
    if points.ndim != 2 or not points.shape[1] or points.shape[1] != (size or points.shape[1]):
        wanted = f"(points, {size or 'entries'})"
        raise InputError(f"on {domain} the points need the shape {wanted}, not {points.shape}")
    if not np.isfinite(points).all():
        raise InputError(f"point {np.argwhere(~np.isfinite(points))[0, 0]} is not finite")
    if len(points) and any(block.line != REALS for block in domain.blocks):
        nearest = Space(domain, points.shape[1]).project(points.copy())
        outside = np.abs(nearest - points) > DOMAIN_TOLERANCE
        if outside.any():
            raise InputError(f"point {np.argwhere(outside)[0, 0]} does not lie in {domain}")
    return points
