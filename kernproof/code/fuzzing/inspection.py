"""Looks at one set of points for NaN, exceptions, asymmetry and a negative direction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from kernproof.code.fuzzing.calling import Floats, Points, Run, Runner
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.overflow import overflows_in_scipy, overflows_in_torch
from kernproof.code.fuzzing.pools import origin, plain_points
from kernproof.code.fuzzing.rounding import (
    GROSS_ERROR,
    SINGLE,
    Calibration,
    coordinates,
    holds_huge_integers,
    with_coordinates,
)
from kernproof.numeric.witness.subsets import ALL_TRIPLES, negative_subset

ORDINARY_SIZES = (1e-12, 1e4)  # NaN at entries in this range is not put down to overflow
MODEST_SIZE = 4  # up to this size, only an overflow that was reported excuses NaN
OVERFLOW_MARGIN = (
    1.5  # points that overflow when moved out by this factor may have underflowed already
)
EXTRA_POINTS = 64  # more points, where NaN shows only in some batches
CLOSE_PAIRS = 32  # pairs of close points; careless code fails on about a quarter of them
MAX_SUSPECTS = 4  # pairs with a NaN or an asymmetry that are looked into, of one set of points


@dataclass(frozen=True)
class Inspector:
    runner: Runner
    calibration: Calibration
    conditional: bool
    remarks: dict[str, str] = field(default_factory=dict)  # by topic: the first of each is kept
    min_negativity: float = 0.0  # of a negative eigenvalue that counts, where rounding is unknown

    def undefined(self, points: Points) -> CodeFailure | None:
        run = self.runner.run(points)
        bad = np.argwhere(~np.isfinite(run.values))
        if not len(bad) or self.is_excused(points, run):
            return None
        i, j = bad[0]
        if run.error:
            detail = f"the code raises {type(run.error).__name__}: {run.error}"
        else:
            detail = f"the code gives {run.values[i, j]}"
        if len(points) <= 2 and not np.isfinite(self.runner.gram([points[i]], [points[j]])).all():
            pair = [points[i], points[j]]
            return CodeFailure("undefined", "pair", pair, None, (), detail, again=self.undefined)
        detail += " for these points as one batch"
        gram = None if run.error else run.values
        return CodeFailure("undefined", "batch", points, gram, (), detail, again=self.undefined)

    def find_undefined(self, points: Points, gram: Floats) -> CodeFailure | None:
        """The simplest pairs first: far ones overflow, and would excuse the whole set."""
        rows = coordinates(points)
        sizes = np.zeros(len(points)) if rows is None else np.abs(rows).max(axis=1)
        pairs = np.argwhere(~np.isfinite(gram))
        pairs = pairs[np.argsort(sizes[pairs].max(axis=1), kind="stable")]
        suspects = [[points[i] for i in dict.fromkeys(pair)] for pair in pairs[:MAX_SUSPECTS]]
        if len(pairs) == gram.size:  # one exception stands for the whole batch
            order = np.argsort(sizes, kind="stable")
            counts = [2**power for power in range(2, len(points).bit_length())]
            suspects += [[points[i] for i in order[:count]] for count in counts]
        found = next(filter(None, map(self.undefined, [*suspects, points])), None)
        if found is None or found.test == "pair":
            return found
        return self.undefined_alone(points) or self.undefined_nearby() or found

    def undefined_alone(self, points: Points) -> CodeFailure | None:
        """A point x at which k(x, x) fails, preferably one that fails outside a batch too."""
        space = self.calibration.space
        spares = [*points, *(plain_points(space, EXTRA_POINTS) if space else ())]
        twice = [*filter(None, (self.undefined([point, point]) for point in spares))]
        return min(twice, key=lambda each: each.test != "pair", default=None)

    def undefined_nearby(self) -> CodeFailure | None:
        """Two points so close that rounding may take their squared distance below zero."""
        space = self.calibration.space
        if space is None or space.is_discrete:
            return None
        points = plain_points(space, CLOSE_PAIRS)
        twins = space.project(
            points * (1 + 10.0 ** round(np.log10(self.calibration.epsilon) / 2 - 1))
        )
        pairs = zip(points, twins, strict=True)
        return next(filter(None, (self.undefined(list(pair)) for pair in pairs)), None)

    def is_excused(self, points: Points, run: Run) -> bool:
        """Whether overflow or underflow explains why the run failed."""
        rows = coordinates(points)
        sizes = np.zeros(1) if rows is None else np.abs(rows)
        reach = sizes.max()
        excused = (
            isinstance(run.error, OverflowError | MemoryError | Warning)
            or bool(run.flags & {"overflow", "underflow"})
            or not reach
            <= ORDINARY_SIZES[1] * max(1, self.calibration.length, self._domain_offset())
            or bool(((sizes > 0) & (sizes < ORDINARY_SIZES[0])).any())
            or (rows is None and holds_huge_integers(list(points)))
            or (rows is not None and self._leaves_domain(rows))
            or (rows is not None and self._overflows_unseen(points, rows, run))
            or (not run.error and overflows_in_torch(self.runner, points))
        )
        if excused:
            where = "" if rows is None else f" at points of size {reach:.3g}"
            self.remarks.setdefault("overflow", f"the code overflows or underflows{where}")
        return excused

    def is_beyond_rounding(
        self, measure: Callable[[Points], float], points: Points, least: float
    ) -> bool:
        """Whether a deviation is due neither to rounding nor to the range of floats."""
        return self.calibration.is_beyond_rounding(
            measure, points, least
        ) and not self.is_near_overflow(points)

    def is_near_overflow(self, points: Points) -> bool:
        """Then finite values may be wrong too, as a quotient with an infinite divisor is 0."""
        if "overflow" in (run := self.runner.run(points)).flags:
            return self.is_excused(points, run)
        rows, space = coordinates(points), self.calibration.space
        if rows is None or space is None or space.is_discrete:
            return False
        farther = with_coordinates(points, space.project(rows * OVERFLOW_MARGIN))
        run = self.runner.run(farther)
        broken = "overflow" in run.flags or not np.isfinite(run.values).all()
        return broken and self.is_excused(farther, run)

    def _domain_offset(self) -> float:
        return (
            float(np.abs(origin(self.calibration.space)).max()) if self.calibration.space else 0.0
        )

    def _leaves_domain(self, rows: Floats) -> bool:
        """Single precision rounds 1 - 1e-9 to an end that the domain leaves out."""
        space = self.calibration.space
        if space is None or self.calibration.epsilon < SINGLE:
            return False
        outward = rows * (1 + 4 * self.calibration.epsilon)
        is_open = any(line.low_open or line.high_open for line in space.domain.lines)
        return is_open and bool((space.project(outward) != outward).any())

    def _overflows_unseen(self, points: Points, rows: Floats, run: Run) -> bool:
        """Guesses at an overflow in Python, SciPy, PyTorch or JAX, which do not report it."""
        reach = np.abs(rows).max()
        if reach <= MODEST_SIZE * min(1, self.calibration.length):
            return False
        silent = self.runner.convention.library.startswith(
            ("torch", "jax", "tensorflow", "pytensor")
        )
        silent = (silent or self.runner.meter.silent) and not run.error
        silent |= isinstance(run.error, ZeroDivisionError)
        silent |= not run.error and not run.flags and bool(np.isinf(run.values).any())
        space = self.calibration.space

        def fails(factor: float) -> bool:
            moved = with_coordinates(
                points, space.project(rows * factor) if space else rows * factor
            )
            return not np.isfinite(self.runner.gram(moved)).all()

        grows = (
            not fails(min(1, self.calibration.length) / reach / MODEST_SIZE)
            and fails(1.1)
            and fails(2.3)
        )
        return grows and (silent or overflows_in_scipy(self.runner, points))

    def asymmetry(self, gram: Floats) -> Floats:
        return np.abs(self.calibration.relative(gram / 2 - gram.T / 2, gram))

    def asymmetric(self, points: Points) -> CodeFailure | None:
        def measure(pair: Points) -> float:
            return float(self.asymmetry(self.runner.gram(pair)).max())

        if len(points) != 2 or not self.is_beyond_rounding(measure, points, self.calibration.floor):
            return None
        return CodeFailure(
            "asymmetric", "swap", points, self.runner.gram(points), again=self.asymmetric
        )

    def find_asymmetric(self, points: Points, gram: Floats) -> CodeFailure | None:
        gaps = np.triu(self.asymmetry(gram))
        places = np.argsort(-np.minimum(gaps, GROSS_ERROR), axis=None, kind="stable")[:MAX_SUSPECTS]
        pairs = [
            divmod(int(place), len(gram))
            for place in places
            if gaps.flat[place] > self.calibration.floor
        ]
        return next(filter(None, (self.asymmetric([points[i], points[j]]) for i, j in pairs)), None)

    def negativity(self, gram: Floats) -> float:
        """Minus the least eigenvalue, with the entries scaled to at most 1."""
        return (
            float(-np.linalg.eigvalsh(self._scaled(gram))[0]) if np.isfinite(gram).all() else np.nan
        )

    def _scaled(self, gram: Floats) -> Floats:
        symmetric = gram / 2 + gram.T / 2
        scaled = self.calibration.relative(symmetric, symmetric, uniform=self.conditional)
        for axis in (0, 1) if self.conditional else ():
            scaled = scaled - scaled.mean(axis=axis, keepdims=True)
        return scaled

    def _gram(self, points: Points, test: str) -> Floats:
        if test == "form":
            return self.runner.gram(points)
        batch = self.runner.convention.argument(points)
        return self.runner.call(self.runner.alone, [batch], (len(points), len(points))).values

    def is_negative(self, points: Points, test: str = "form") -> bool:
        least = max(self.calibration.floor * len(points), self.min_negativity)
        return self.is_beyond_rounding(
            lambda each: self.negativity(self._gram(each, test)), points, least
        )

    def shows(self, failure: CodeFailure) -> bool:
        """Whether this copy of the code fails as another did, on the values of k(X, Z) or k(X)."""
        if failure.kind == "negative":
            weights = np.array(failure.weights)
            return bool(weights @ self._gram(failure.points, failure.test) @ weights < 0)
        gram = self.runner.gram(failure.points)
        if failure.kind == "asymmetric":
            return bool(self.asymmetry(gram).max() > self.calibration.floor)
        pair = self.runner.gram(failure.points[:1], failure.points[-1:])
        return not (np.isfinite(gram).all() and np.isfinite(pair).all())

    def negative(self, points: Points, test: str = "form") -> CodeFailure | None:
        """A failure on these very points, or on fewer."""
        gram = self._gram(points, test)
        return self.find_negative(points, gram, test) if np.isfinite(gram).all() else None

    def find_negative(
        self, points: Points, gram: Floats, test: str = "form", fewer_than: float = np.inf
    ) -> CodeFailure | None:
        depth = self.negativity(gram)
        if not depth > self.calibration.floor * len(gram):
            return None
        for rows, weights in self._subsets(gram, depth):
            if len(rows) >= fewer_than:
                return None
            chosen = [points[row] for row in rows]
            if self.is_negative(chosen, test):
                own = self._gram(chosen, test)
                if weights @ own @ weights < 0:
                    again = partial(self.negative, test=test)
                    return CodeFailure("negative", test, chosen, own, weights.tolist(), again=again)
        remark = f"a relative eigenvalue of {-depth:.1g} was seen, which rounding may explain"
        self.remarks.setdefault("rounding", remark)
        return None

    def _subsets(self, gram: Floats, depth: float) -> Iterator[tuple[list[int], Floats]]:
        """Small sets of rows that stay negative with a margin on the diagonal, then with a wider
        one.
        """
        sizes = self.calibration.scales(gram / 2 + gram.T / 2, self.conditional)[0] ** 2
        orders = [np.arange(len(gram))]
        if len(gram) > ALL_TRIPLES:
            orders.append(np.argsort(-np.abs(np.linalg.eigh(self._scaled(gram))[1][:, 0])))
        least = max(4 * self.calibration.floor, min(depth / 100, GROSS_ERROR / 10))
        for margin in (least, depth / 3) if depth > 30 * least else (min(least, depth / 2),):
            with_margin = gram + np.diag(margin * sizes)
            found = [
                (order[subset[0]].tolist(), subset[1])
                for order in orders
                if (
                    subset := negative_subset(
                        with_margin[np.ix_(order, order)], 0, self.conditional
                    )
                )
            ]
            yield from sorted(found, key=lambda subset: len(subset[0]))[:1]
