"""The Gram matrix of a checked witness, with enough digits to check it by hand."""

from __future__ import annotations

import math
from fractions import Fraction

from flint import arb, ctx

from kernproof.checker import Refuted
from kernproof.checker.witness import (
    DIGITS,
    ImpreciseError,
    Place,
    UndefinedError,
    ball,
    decimal_text,
    evaluator_for,
    exact_text,
    rational,
)

MAX_POINTS = 8  # a larger matrix is not checked by hand
MAX_DIGITS = 16  # nor is one that needs more digits

Rows = tuple[tuple[str, ...], ...]


def shown_gram(refuted: Refuted) -> Rows:
    """Empty if the matrix is undefined, or too large or too delicate to be of use."""
    witness = refuted.witness
    if witness.kind in ("undefined", "diagonal", "spectrum") or len(witness.points) > MAX_POINTS:
        return ()
    with ctx.workprec(refuted.bits):
        return _asymmetric(refuted) if witness.kind == "asymmetric" else _matrix(refuted)


def _matrix(refuted: Refuted) -> Rows:
    evaluator, witness = evaluator_for(refuted.claim, refuted.witness), refuted.witness
    places = [Place(map(rational, point)) for point in witness.points]
    matrix = [
        [evaluator.number((refuted.lowered or refuted.claim).formula, x, z) for z in places]
        for x in places
    ]
    if witness.kind == "singular":
        return tuple(tuple(map(decimal_text, row)) for row in matrix)
    largest = max(ball(entry).abs_upper() for row in matrix for entry in row)
    weight = sum(map(abs, witness.weights), Fraction(0))
    digits = _digits_to_see(arb(refuted.value), largest * rational(weight) ** 2)
    if digits > MAX_DIGITS and not all(exact_text(entry) for row in matrix for entry in row):
        return ()
    return tuple(tuple(decimal_text(entry, digits) for entry in row) for row in matrix)


def _asymmetric(refuted: Refuted) -> Rows:
    evaluator, formula = (
        evaluator_for(refuted.claim, refuted.witness),
        (refuted.lowered or refuted.claim).formula,
    )
    x, z = (Place(map(rational, point)) for point in refuted.witness.points)
    there, back = evaluator.number(formula, x, z), evaluator.number(formula, z, x)
    digits = _digits_to_see(ball(there) - ball(back), ball(there))

    def diagonal(place: Place) -> str:
        try:
            return decimal_text(evaluator.number(formula, place, place))
        except (UndefinedError, ImpreciseError):
            return "?"

    return (diagonal(x), decimal_text(there, digits)), (decimal_text(back, digits), diagonal(z))


def _digits_to_see(effect: arb, size: arb) -> int:
    """How many digits numbers of this size need for the effect to survive their rounding."""
    lost = float((1 + size.abs_upper() / effect.abs_lower()).log()) / math.log(10)
    return max(DIGITS, math.ceil(min(ctx.dps, lost)) + 2)
