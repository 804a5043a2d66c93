"""The check of a witness: the only way to a `Refuted`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass
from fractions import Fraction
from typing import TypeVar

from flint import arb, ctx, fmpq

from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness.ball_numbers import (
    ZERO,
    ImpreciseError,
    Real,
    UndefinedError,
    add,
    ball,
    compare,
    multiply,
    rational,
    settle,
    sign,
)
from kernproof.checker.witness.balls import PRECISIONS, BallEvaluator, Place
from kernproof.checker.witness.definitions import read_definitions
from kernproof.checker.witness.format import Definition, ExactWitness, Point, write_number
from kernproof.checker.witness.terms import weighted_pairs
from kernproof.claim import Claim, Expr
from kernproof.errors import CertificateError

__all__ = ["Definition", "ExactWitness", "Refuted", "check_witness"]

SHOWN_POINTS = 8  # a larger matrix is not checked by hand
SHOWN_DIGITS = 4
MAX_SHOWN_DIGITS = 16  # a matrix that needs more is not checked by hand either
SHOWN_EXACT = 12  # characters; a longer number reads worse than a rounded one
# From this precision on, an entry that is either undefined or within its ball may be used:
# the claim is false in both cases.
ASSUME_DEFINED_BITS = 512

_SEAL = object()
_T = TypeVar("_T")


@dataclass(frozen=True)
class Refuted:
    """A claim, and a witness that was seen to break it. The other fields are for display."""

    seal: InitVar[object]
    claim: Claim
    witness: ExactWitness
    value: str = ""  # w'Kw
    exact: bool = False  # whether that is not rounded
    gram: tuple[tuple[str, ...], ...] = ()
    cause: str = ""  # what is undefined

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only check_witness makes a Refuted")


def check_witness(claim: Claim, witness: ExactWitness, max_bits: int = PRECISIONS[-1]) -> Refuted:
    """Raises CertificateError if it is no witness, and UnprovedError if the balls cannot tell."""
    _require_allowed_parameters(claim, witness.parameters)
    for number, point in enumerate(witness.points, 1):
        if point not in claim.domain:
            raise CertificateError(f"point {number} of the witness is not in {claim.domain}")
    definitions = read_definitions(claim, witness.definitions)
    check = {"negative": _negative, "asymmetric": _asymmetric, "undefined": _undefined}[
        witness.kind
    ]

    def attempt() -> Refuted:
        lenient = witness.kind != "undefined" and ctx.prec >= ASSUME_DEFINED_BITS
        return check(claim, witness, BallEvaluator(witness.parameters, definitions, lenient))

    try:
        return _at_rising_precision(attempt, max_bits)
    except UndefinedError as error:
        raise CertificateError(f"the witness is of the wrong kind: at its points {error}") from None


def meets(comparison: Expr, parameters: Mapping[str, Fraction]) -> bool:
    """Whether the parameters meet one assumption. Raises UnprovedError if the balls cannot tell."""
    try:
        return _at_rising_precision(
            lambda: BallEvaluator(parameters)(comparison) == 1, PRECISIONS[-1]
        )
    except UndefinedError:
        return False


def _require_allowed_parameters(claim: Claim, parameters: Mapping[str, Fraction]) -> None:
    for name in sorted(parameters.keys() ^ set(claim.parameters)):
        fault = "is no parameter of the claim" if name in parameters else "has no value"
        raise CertificateError(f"in the witness, {name[:40]!r} {fault}")
    for name in sorted(claim.assumptions.integers):
        if parameters[name].denominator != 1:
            raise CertificateError(f"the witness breaks the assumption integer({name})")
    for comparison in claim.assumptions.comparisons:
        if not meets(comparison, parameters):
            raise CertificateError(f"the witness breaks the assumption {comparison}")


def _at_rising_precision(attempt: Callable[[], _T], max_bits: int) -> _T:
    for bits in PRECISIONS:
        if bits <= max_bits:
            with ctx.workprec(bits):
                try:
                    return attempt()
                except ImpreciseError:
                    continue
    raise UnprovedError(f"{max_bits:,} bits do not settle the witness", exhausted=True)


def _negative(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    if claim.conditional and sum(witness.weights) != 0:
        raise CertificateError("the claim is conditional, and the weights do not sum to zero")
    total: Real = ZERO
    for weight, x, z in weighted_pairs(claim.formula, witness.points, witness.weights):
        total = settle(add(total, multiply(weight, evaluator.number(claim.formula, x, z))))
    if sign(total) >= 0:
        raise CertificateError(f"w'Kw = {_show(total)} is not negative")
    if ball(total).rel_accuracy_bits() < 4 * SHOWN_DIGITS and ctx.prec < PRECISIONS[-1]:
        raise ImpreciseError  # negative, but its digits could not be shown
    gram: tuple[tuple[str, ...], ...] = ()
    if len(witness.points) <= SHOWN_POINTS:
        matrix = _gram(claim.formula, witness.points, evaluator)
        largest = max(ball(entry).abs_upper() for row in matrix for entry in row)
        weight = sum(map(abs, witness.weights), Fraction(0))
        digits = _digits_to_see(ball(total), largest * rational(weight) ** 2)
        if digits <= MAX_SHOWN_DIGITS or all(_exact_text(e) for row in matrix for e in row):
            gram = tuple(tuple(_show(entry, digits) for entry in row) for row in matrix)
    return Refuted(_SEAL, claim, witness, _show(total), bool(_exact_text(total)), gram)


def _asymmetric(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    x, z = (Place(map(rational, point)) for point in witness.points)
    there, back = (evaluator.number(claim.formula, x, z), evaluator.number(claim.formula, z, x))
    if compare(there, back) == 0:
        raise CertificateError(f"both orders of the two points give {_show(there)}")
    digits = _digits_to_see(ball(there) - ball(back), ball(there))

    def diagonal(place: Place) -> str:
        try:
            return _show(evaluator.number(claim.formula, place, place))
        except (UndefinedError, ImpreciseError):
            return "?"

    gram = (diagonal(x), _show(there, digits)), (_show(back, digits), diagonal(z))
    return Refuted(_SEAL, claim, witness, gram=gram)


def _undefined(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    try:
        value = evaluator.number(claim.formula, *(Place(map(rational, p)) for p in witness.points))
    except UndefinedError as error:
        return Refuted(_SEAL, claim, witness, cause=str(error))
    raise CertificateError(f"the formula is defined at the two points: it gives {_show(value)}")


def _gram(formula: Expr, points: Sequence[Point], evaluator: BallEvaluator) -> list[list[Real]]:
    places = [Place(map(rational, point)) for point in points]
    return [[evaluator.number(formula, x, z) for z in places] for x in places]


def _digits_to_see(effect: arb, size: arb) -> int:
    """How many digits numbers of this size need for the effect to survive their rounding."""
    lost = float((1 + size.abs_upper() / effect.abs_lower()).log()) / math.log(10)
    return max(SHOWN_DIGITS, math.ceil(min(ctx.dps, lost)) + 2)


def _exact_text(value: Real) -> str:
    """Empty unless the number is rational and short."""
    if not isinstance(value, fmpq) or value.height_bits() > 1000:
        return ""
    text = write_number(Fraction(int(value.p), int(value.q)))
    return text if len(text) <= SHOWN_EXACT else ""


def _show(value: Real, digits: int = SHOWN_DIGITS) -> str:
    if text := _exact_text(value):
        return text
    enclosure = ball(value)
    return "0" if enclosure.contains(0) else enclosure.mid().str(digits, radius=False)
