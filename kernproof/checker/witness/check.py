"""The check of a witness: the only way to a `Refuted`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from flint import arb, ctx, fmpq

from kernproof.checker.failure import UnprovedError
from kernproof.checker.results import SEAL, Refuted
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
    sign,
    simplest,
)
from kernproof.checker.witness.balls import PRECISIONS, BallEvaluator, Place
from kernproof.checker.witness.conditions import require_conditions
from kernproof.checker.witness.definitions import read_definitions
from kernproof.checker.witness.lowering import lowered, missing_derivative
from kernproof.checker.witness.moments import annihilates
from kernproof.checker.witness.terms import weighted_pairs
from kernproof.checker.witness_format import ExactWitness, Point, write_number
from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.expr import call, number
from kernproof.errors import CertificateError

DIGITS = 4  # of a rounded number in a result or a message
MAX_EXACT_TEXT = 12  # characters; a longer number reads worse than a rounded one
# From this precision on, an entry that is either undefined or within its ball may be used:
# the claim is false in both cases.
ASSUME_DEFINED_BITS = 512

_T = TypeVar("_T")


def check_witness(claim: Claim, witness: ExactWitness, max_bits: int = PRECISIONS[-1]) -> Refuted:
    """Raises CertificateError if it is no witness, and UnprovedError if the balls cannot tell."""
    _require_allowed_parameters(claim, witness.parameters)
    if claim.needs_lowering:
        return _check_lowered(claim, witness, max_bits)
    for place, point in enumerate(witness.points, 1):
        if not _is_member(point, claim.space, witness.parameters):
            raise CertificateError(f"point {place} of the witness is not in {claim.domain}")
    if claim.assumptions.arrays or claim.assumptions.conditions:
        definitions = read_definitions(claim, witness.definitions)
        require_conditions(claim, definitions, witness.parameters, len(witness.points[0]))
    check = {
        "negative": _negative,
        "asymmetric": _asymmetric,
        "undefined": _undefined,
        "diagonal": _diagonal,
        "singular": _singular,
        "spectrum": _spectrum,
    }[witness.kind]

    try:
        return _at_rising_precision(
            lambda: check(claim, witness, evaluator_for(claim, witness)), max_bits
        )
    except UndefinedError as error:
        raise CertificateError(f"the witness is of the wrong kind: at its points {error}") from None


def _check_lowered(claim: Claim, witness: ExactWitness, max_bits: int) -> Refuted:
    dimension = len(witness.points[0]) - bool(claim.outputs)
    try:
        scalar = lowered(claim, dimension, witness.parameters)
    except UnprovedError:
        inside = (
            _is_member(p[:dimension], claim.space, witness.parameters) for p in witness.points
        )
        is_plain = witness.kind == "undefined" and all(inside) and not claim.assumptions.unknowns
        if is_plain and (cause := missing_derivative(claim, witness)):
            return Refuted(SEAL, claim, witness, ctx.prec, cause=cause)
        raise
    values = {name: witness.parameters[name] for name in scalar.parameters}
    found = check_witness(scalar, replace(witness, parameters=values), max_bits)
    return Refuted(SEAL, claim, witness, found.bits, found.value, found.exact, found.cause, scalar)


def evaluator_for(claim: Claim, witness: ExactWitness) -> BallEvaluator:
    """Evaluates with the witness's parameters and definitions, at flint's present precision."""
    lenient = witness.kind != "undefined" and ctx.prec >= ASSUME_DEFINED_BITS
    return BallEvaluator(witness.parameters, read_definitions(claim, witness.definitions), lenient)


def meets(comparison: Expr, parameters: Mapping[str, Fraction]) -> bool:
    """Whether the parameters meet one assumption. Raises UnprovedError if the balls cannot tell."""
    try:
        return _at_rising_precision(
            lambda: BallEvaluator(parameters)(comparison) == 1, PRECISIONS[-1]
        )
    except UndefinedError:
        return False


def _is_member(point: Point, domain: Domain, parameters: Mapping[str, Fraction]) -> bool:
    if point not in domain:
        return False
    conditions = [
        bound
        for block, part in domain.parts()
        if block.formulas
        for entry in set(point[part])
        for bound in block.bounds(number(entry))
    ]
    if named := domain.named_dimension:
        conditions.append(call("==", named, len(point)))
    return all(meets(condition, parameters) for condition in conditions)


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
    if claim.order > 1 and not annihilates(witness.weights, witness.points, claim.order):
        raise CertificateError(f"the weights are not of order {claim.order}")
    total: Real = ZERO
    for weight, x, z in weighted_pairs(claim.formula, witness.points, witness.weights):
        total = simplest(add(total, multiply(weight, evaluator.number(claim.formula, x, z))))
    if sign(total) >= 0:
        raise CertificateError(f"w'Kw = {decimal_text(total)} is not negative")
    if ball(total).rel_accuracy_bits() < 4 * DIGITS and ctx.prec < PRECISIONS[-1]:
        raise ImpreciseError  # negative, but its digits could not be shown
    return Refuted(SEAL, claim, witness, ctx.prec, decimal_text(total), bool(exact_text(total)))


def _asymmetric(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    x, z = (Place(map(rational, point)) for point in witness.points)
    there, back = (evaluator.number(claim.formula, x, z), evaluator.number(claim.formula, z, x))
    if compare(there, back) == 0:
        raise CertificateError(f"both orders of the two points give {decimal_text(there)}")
    return Refuted(SEAL, claim, witness, ctx.prec)


def _diagonal(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    if not claim.variogram or witness.points[0] != witness.points[1]:
        raise CertificateError("only a variogram is refuted by its value at two equal points")
    x = Place(map(rational, witness.points[0]))
    value = evaluator.number(claim.stated, x, Place(x.entries))
    if sign(value) == 0:
        raise CertificateError("the variogram is 0 at this point")
    cause = f"at x = z it is {decimal_text(value)}, and a variogram is 0 there"
    return Refuted(SEAL, claim, witness, ctx.prec, cause=cause)


def _undefined(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    try:
        value = evaluator.number(claim.formula, *(Place(map(rational, p)) for p in witness.points))
    except UndefinedError as error:
        return Refuted(SEAL, claim, witness, ctx.prec, cause=str(error))
    raise CertificateError(
        f"the formula is defined at the two points: it gives {decimal_text(value)}"
    )


def _singular(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    from kernproof.checker.witness.identities import why_singular  # loads the normal forms

    return Refuted(SEAL, claim, witness, ctx.prec, cause=why_singular(claim, witness))


def _spectrum(claim: Claim, witness: ExactWitness, evaluator: BallEvaluator) -> Refuted:
    from kernproof.checker.witness.spectrum import windowed_transform  # likewise

    value = windowed_transform(claim, witness)
    if sign(value) >= 0:
        raise CertificateError("the transform is not negative at this frequency")
    half = arb(len(witness.points[0]) - bool(witness.weights)) / 2
    area = 2 * arb.pi() ** half / half.gamma()
    return Refuted(SEAL, claim, witness, ctx.prec, decimal_text(area * value.mid()))


def exact_text(value: Real) -> str:
    """Empty unless the number is rational and short."""
    if not isinstance(value, fmpq) or value.height_bits() > 1000:
        return ""
    text = write_number(Fraction(int(value.p), int(value.q)))
    return text if len(text) <= MAX_EXACT_TEXT else ""


def decimal_text(value: Real, digits: int = DIGITS) -> str:
    """The number, rounded unless it is rational and short."""
    if text := exact_text(value):
        return text
    enclosure = ball(value)
    return "0" if enclosure.contains(0) else enclosure.mid().str(digits, radius=False)
