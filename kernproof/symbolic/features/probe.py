"""Shows, from exact points of the domain, that functions are independent or that kernels differ."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, arb_mat, ctx

from kernproof.checker.features import Table
from kernproof.checker.witness import (
    BallEvaluator,
    ImpreciseError,
    Place,
    UndefinedError,
    ball,
    rational,
)
from kernproof.claim import Claim, Domain
from kernproof.claim.expr import ONE, Expr, X, call

MAX_PROBED = 250  # features; the determinant of so many takes a second or two
SPARE_POINTS = 40  # beyond one a feature: a piecewise function needs a point in each piece
BITS = 1024  # the determinant of the Gram matrix of 250 monomials loses most of them

Point: TypeAlias = tuple[Fraction, ...]
Values: TypeAlias = Mapping[str, Fraction]


@dataclass(frozen=True)
class Probe:
    """`points(m)` lie exactly in the domain, and each of `settings()` meets the assumptions."""

    claim: Claim
    points: Callable[[int], Sequence[Point]]
    settings: Callable[[], Sequence[Values]]

    def _evaluator(self, values: Values) -> BallEvaluator:
        """Each unknown function is replaced by a sine of its own frequency."""
        unknowns = enumerate(self.claim.assumptions.unknowns, 2)
        waves = {
            name: call("sin", call("sum", (X + 1 / (ONE * k)) ** 2) * k)
            for k, (name, _) in unknowns
        }
        return BallEvaluator(values, waves)

    def _at_some_setting(self, test: Callable[[BallEvaluator], bool]) -> bool:
        for values in self.settings():
            with ctx.workprec(BITS), suppress(UndefinedError, ImpreciseError):
                if test(self._evaluator(values)):
                    return True
        return False

    def nonzero(self, scales: Iterable[Expr]) -> bool:
        return self._at_some_setting(lambda value: all(_nonzero(value(s)) for s in scales))

    def independent(self, table: Table, points: Sequence[Point] = ()) -> bool:
        """Whether that is shown for some values of the parameters: then no shorter map serves."""
        if len(table.rows) > MAX_PROBED:
            return False

        def full_rank(evaluator: BallEvaluator) -> bool:
            if not all(_nonzero(evaluator(scale)) for scale in table.scales):
                return False
            rows = []
            for point in points or self.points(len(table.rows) + SPARE_POINTS):
                place = Place(map(rational, point))
                letters = [ball(evaluator.number(f, place, place)) for f in table.letters]
                rows.append(
                    [math.prod((letters[i] for i in w), start=arb(1)) for _, w in table.rows]
                )
            matrix = arb_mat(rows)
            return _nonzero((matrix.transpose() * matrix).det())

        return not table.rows or self._at_some_setting(full_rank)

    def nonzero_place(self) -> tuple[Values, Point, Point] | None:
        """Parameters and points at which the claim's formula is certainly not 0, or undefined."""
        points = self.points(SPARE_POINTS)
        pairs = [(p, q) for i, p in enumerate(points) for q in points[: i + 2]]
        for values in self.settings():
            with ctx.workprec(BITS):
                evaluator = self._evaluator(values)
                for p, q in pairs:
                    try:
                        if _nonzero(evaluator(self.claim.formula, p, q)):
                            return values, p, q
                    except UndefinedError:
                        return values, p, q
                    except ImpreciseError:
                        continue
        return None


def _nonzero(value: Any) -> bool:
    return not ball(value).contains(0)


def has_interior(domain: Domain) -> bool:
    """Whether no nonzero polynomial vanishes on all of it. This holds for the integers too."""
    return not any(block.geometry.equation_degree or block.line.values for block in domain.blocks)


def are_reduced(domain: Domain, monomials: Iterable[Iterable[int]]) -> bool:
    """Whether distinct monomials, each a list of entries of x, are independent by their degrees.

    They are if none is divisible by a leading term of the domain's equations, for some order:
    x^m on a set of m values, the square of an entry on a sphere, an entry on a simplex.
    """
    if has_interior(domain):
        return True
    if domain.dimension is None:
        return False
    highest: Counter[int] = Counter()
    for monomial in monomials:
        for entry, count in Counter(monomial).items():
            highest[entry] = max(highest[entry], count)
    for block, part in domain.parts():
        degrees = [highest[entry] for entry in range(part.start, part.stop)]
        if block.line.values and max(degrees) >= len(block.line.values):
            return False
        if min(degrees) >= (block.geometry.equation_degree or math.inf):
            return False
    return True
