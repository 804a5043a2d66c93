"""Continuity, and signs that follow from a derivative."""

from fractions import Fraction

import mpmath as mp
import pytest

from kernproof.checker.algebra.calculus import require_continuous, require_nonnegative, slope
from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.claim import Assumptions, parse_domain, parse_expression
from tests.reference_evaluator import reference_value


def apply(check, formula, domain):
    return check(Context(Scope(parse_domain(domain), Assumptions())), parse_expression(formula))


@pytest.mark.parametrize(
    "formula", ["abs(x) + min(x, 1)", "2^x", "sqrt(x)", "floor(a)*x", "x^0", "hyp2f1(1, 2, 3, -x)"]
)
def test_continuous(formula):
    assert apply(require_continuous, formula, "R+") is None


@pytest.mark.parametrize(
    "formula",
    [
        "0^x",
        "x^x*0^x",
        "floor(x)",
        "sign(x)^2",
        "where(x > 1, 1, 0)",
        "1/x",
        "delta(x, 1)",
        "hyp2f1(x, 2, 3, 1/2)",
    ],
)
def test_not_continuous(formula):
    with pytest.raises(UnprovedError):
        apply(require_continuous, formula, "R+")


@pytest.mark.parametrize(
    "formula", ["abs(x)", "sqrt(x^2)", "floor(x)", "max(x, 0)", "log(-1 - x^2)", "x + 1/0"]
)
def test_no_derivative_throughout_the_line(formula):
    with pytest.raises(UnprovedError):
        apply(slope, formula, "R")


@pytest.mark.parametrize(
    ("formula", "domain"),
    [("exp(x) - 1 - x - x^2/2", "R+"), ("1 + x + x^2/2 - exp(x)", "(-inf,0]")],
)
def test_a_sign_follows_from_an_end_and_a_derivative(formula, domain):
    assert apply(require_nonnegative, formula, domain) is None


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("x - 1/2", "[0,1]"),
        ("1/2 - x", "[0,1]"),
        ("-x", "[0,1]"),
        ("x - 1", "[0,1]"),
        ("x - 1 + 0^x", "[0,1]"),
        ("x - 1 + 0^x", "(0,1)"),
        ("x - 2*floor(x)", "[0,2]"),
        ("x", "R"),
        ("x*z - z", "[0,1]"),
        ("exp(x) - 1 - x - x^2", "R+"),
    ],
)
def test_a_negative_function_is_not_shown_to_be_nonnegative(formula, domain):
    with pytest.raises(UnprovedError):
        apply(require_nonnegative, formula, domain)


def test_a_derivative_gives_a_sign_only_with_continuity_at_the_end():
    with pytest.raises(UnprovedError):
        apply(require_nonnegative, "exp(x) - 1 - x - x^2/2 + x^x - x^x", "R+")


@pytest.mark.parametrize("arguments", ["1/2, -3/4, 3/2", "2, 1/3, 4/3", "1/2, -2, 3/2"])
def test_the_derivative_of_an_incomplete_beta_function_agrees_with_mpmath(arguments):
    found = apply(slope, f"hyp2f1({arguments}, x)", "(0,1)")
    a, b, c = (
        mp.mpf(each.numerator) / each.denominator for each in map(Fraction, arguments.split(","))
    )
    wanted = mp.diff(lambda t: mp.hyp2f1(a, b, c, t), 0.25)
    assert reference_value(found, [Fraction(1, 4)], [0], {}) == pytest.approx(wanted)


def test_other_hypergeometric_functions_are_not_differentiated():
    with pytest.raises(UnprovedError):
        apply(slope, "hyp2f1(1/2, 1, 5/2, x)", "(0,1)")
