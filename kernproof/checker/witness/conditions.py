"""Checks that the definitions of a witness have the sizes and meet the conditions of a claim."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from flint import ctx

from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness.ball_numbers import ImpreciseError, UndefinedError
from kernproof.checker.witness.balls import PRECISIONS, BallEvaluator
from kernproof.claim import Assumptions, Claim, Domain, Expr
from kernproof.claim.arrays import POINT, Array, parameter_of
from kernproof.claim.expr import at, number, transform
from kernproof.errors import CertificateError


def require_conditions(
    claim: Claim,
    definitions: Mapping[str, Expr],
    parameters: Mapping[str, Fraction],
    dimension: int,
) -> None:
    for array in claim.assumptions.arrays:
        _require_sizes(array, definitions[array.name], parameters, dimension)
    for condition in claim.assumptions.conditions:
        holds = _holds_everywhere if condition.points else _holds
        if not holds(condition, definitions, parameters):
            raise CertificateError(f"the witness is not shown to meet the assumption {condition}")


def _require_sizes(
    array: Array, entries: Expr, parameters: Mapping[str, Fraction], dimension: int
) -> None:
    for size in array.sizes:
        wanted = dimension if size == POINT else parameters.get(parameter_of(size), size)
        if size != f"{array}()" and len(entries.args) != wanted:
            raise CertificateError(f"the definition of {array} has the wrong size")
        entries = entries.args[0]


def _holds(
    condition: Expr, definitions: Mapping[str, Expr], parameters: Mapping[str, Fraction]
) -> bool:
    with ctx.workprec(PRECISIONS[1]):
        try:
            truths = BallEvaluator(parameters, definitions)(condition)
        except (UndefinedError, ImpreciseError):
            return False
    return all(truth == 1 for truth in (truths if isinstance(truths, list) else [truths]))


def _holds_everywhere(
    condition: Expr, definitions: Mapping[str, Expr], parameters: Mapping[str, Fraction]
) -> bool:
    from kernproof.checker.algebra import Context, Scope  # few witnesses need normal forms

    try:
        everywhere = Context(Scope(Domain.box(size=None), Assumptions()))
        return everywhere.holds(with_definitions(condition, definitions, parameters))
    except UnprovedError:
        return False


def with_definitions(
    condition: Expr, definitions: Mapping[str, Expr], parameters: Mapping[str, Fraction]
) -> Expr:
    def concrete(node: Expr) -> Expr:
        if node.op in ("kernel", "function", "map"):
            return at(definitions[node.data], *node.args)
        if node.op == "array":
            return definitions[node.data.name]
        return number(parameters[node.data]) if node.op == "param" else node

    return transform(condition, concrete)
