"""The check of a counterexample, in exact and ball arithmetic."""

from kernproof.checker.witness.ball_numbers import ImpreciseError, UndefinedError, ball, rational
from kernproof.checker.witness.balls import PRECISIONS, BallEvaluator, Place, float_value
from kernproof.checker.witness.check import (
    DIGITS,
    check_witness,
    decimal_text,
    evaluator_for,
    exact_text,
)
from kernproof.checker.witness.conditions import require_conditions, with_definitions
from kernproof.checker.witness.definitions import read_definition
from kernproof.checker.witness.lowering import lowered
from kernproof.checker.witness.moments import monomial_values
from kernproof.checker.witness.terms import is_function_of_difference, is_function_of_inner_products
from kernproof.claim import Domain, Expr


def rank_bound(formula: Expr, domain: Domain, dimension: int) -> int | None:
    from kernproof.checker.witness import identities  # loads the normal forms

    return identities.rank_bound(formula, domain, dimension)
