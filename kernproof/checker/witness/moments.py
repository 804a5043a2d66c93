"""The polynomials that the weights of a conditional witness must annihilate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness_format import Point

MAX_VALUES = 2_000_000  # monomials times points: some seconds of exact arithmetic


def monomial_values(points: Sequence[Point], order: int) -> Iterator[list[Fraction]]:
    """Each monomial of degree below the order, at the points. An entry that never varies adds
    nothing to their span."""
    varying = [i for i, column in enumerate(zip(*points, strict=True)) if len(set(column)) > 1]
    if order and math.comb(len(varying) + order - 1, order - 1) * len(points) > MAX_VALUES:
        raise UnprovedError("the witness has too many moments to check", exhausted=True)
    for degree in range(order):
        for factors in combinations_with_replacement(varying, degree):
            yield [math.prod((point[i] for i in factors), start=Fraction(1)) for point in points]


def annihilates(weights: Sequence[Fraction], points: Sequence[Point], order: int) -> bool:
    return not any(
        sum(weight * value for weight, value in zip(weights, values, strict=True))
        for values in monomial_values(points, order)
    )
