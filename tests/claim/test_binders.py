"""Integrals, sums and products with a bound variable, in every layer that reads a formula."""

from fractions import Fraction

import numpy as np
import pytest

import kernproof as kp
from kernproof.checker.witness.balls import float_value
from kernproof.claim import parse_claim, parse_expression
from kernproof.claim.binders import body_at
from kernproof.numeric.evaluate import gram, grams
from kernproof.report.latex import LATEX
from tests.reference_evaluator import reference_value

FINITE = [
    "sum(cos(j*(x-z))/j, j, 1, 5)",
    "sum(j*x, j, 1/2, 7*z)",
    "sum(j*x*z, j, 3, 2)",
    "prod(1 + x*z/j, j, 1, 4)",
    "sum(sum(x^i*z^j, i, 0, j), j, 0, 3)",
    "sum(sum(x*j, j, 0, j)*z, j, 0, 3)",
    "integral(cos(w*(x-z))/w, w, 1, 3)",
    "integral((x-u)*(z-u), u, 0, min(x,z))",
    "integral(sqrt(u)*exp(u), u, x, z + 1)",
]
INFINITE = [
    "integral(exp(-t*(x+z))/sqrt(t), t, 0, inf)",
    "integral(exp(-t^2)*cos(t*(x-z)), t, -inf, inf)",
    "sum((x*z)^j/factorial(j), j, 0, inf)",
    "sum(exp(-(x-z+j)^2), j, -inf, inf)",
    "sum(1/((j+x)*(j+z)), j, 0, inf)",
]
POINTS = [Fraction(1, 4), Fraction(5, 4)]


@pytest.mark.parametrize("text", FINITE + INFINITE)
def test_values_agree_with_mpmath(text):
    expr = parse_expression(text)
    assert parse_expression(str(expr)) == expr
    wanted = [[float(reference_value(expr, [x], [z])) for z in POINTS] for x in POINTS]
    points = np.array(POINTS, dtype=float)
    np.testing.assert_allclose(gram(expr, points), wanted, rtol=1e-5)
    np.testing.assert_allclose(grams(expr, np.tile(points[:, None], (3, 1, 1)))[2], wanted, 1e-5)
    in_balls = float_value(expr, POINTS[:1], POINTS[1:], {})
    assert in_balls == (pytest.approx(wanted[0][1]) if text in FINITE else None)


@pytest.mark.parametrize("text", ["sum(x*z/j, j, 1, inf)", "integral(x*z/t, t, 0, 1)"])
def test_what_diverges_has_no_value(text):
    assert np.isnan(gram(parse_expression(text), [1.0])).all()


def test_a_bound_variable_is_no_parameter():
    assert parse_claim("j*sum(x*z*a^j, j, 0, m)").parameters == ("j", "a", "m")
    inner = body_at(parse_expression("sum(j*sum(j, j, 0, j), j, 0, 3)"), 2)
    assert str(inner) == "2*sum(j,j,0,2)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("integral(x*z, x, 0, 1)", "cannot be the variable"),
        ("prod(x*z, j, 1, inf)", "finite ends"),
        ("sum(x*z, j, inf, 1)", "inf is no number"),
        ("sum([x*z, j], j, 0, 1)", "must be numbers"),
    ],
)
def test_malformed_ones_are_refused(text, cause):
    with pytest.raises(kp.InputError, match=cause):
        parse_claim(text, "R")


def test_they_are_typeset():
    assert LATEX(parse_expression("sum(x^j, j, 0, inf)")) == r"\sum _{j=0}^{\infty }x^{j}"


@pytest.mark.parametrize(
    ("text", "status"),
    [("sum(cos(j*(x-z))/j, j, 1, 3)", "proved"), ("integral(1, t, 0, max(x,z))", "refuted")],
)
def test_they_are_decided(text, status):
    assert kp.check(text, domain="[0,1]").status == status
