"""The identities inside rules, against direct evaluation."""

import cmath
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import hyp2f1

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.rules import with_arccosines, without_origin
from kernproof.checker.rules.discrete import _density
from kernproof.checker.rules.spectrum import _positive_factors
from kernproof.claim import Assumptions, parse_domain, parse_expression
from kernproof.claim.expr import number, walk
from kernproof.numeric.hankel import radial_transform
from tests.reference_evaluator import reference_value


def context_on(domain):
    return Context(Scope(parse_domain(domain), Assumptions()))


def value(expr, x):
    return float(reference_value(expr, [Fraction(x)], [Fraction(0)], {}))


@pytest.mark.parametrize(
    ("formula", "domain", "gone"),
    [
        ("acos(sqrt(x))", "[0,1]", "sqrt"),
        ("acos(-sqrt(x))", "[0,1]", None),
        ("acos(x^(1/2) - 1/2)", "[0,1]", None),
        ("acos(x)", "[-1,1]", None),
        ("asin(x)", "[0,1]", "asin"),
        ("asin(x)", "[-1,1]", None),
        ("atan(x) + exp(x)", "[0,1]", None),
        ("atan2(x, 1 - 2*x)", "[0,1]", "atan2"),
        ("atan2(x + 1/4, x - 1/2)", "[0,1]", "atan2"),
        ("atan2(x/2, 1/2)", "[0,1]", "atan2"),
        ("atan2(x, 1)", "[-1/2,1]", None),
        ("sin(acos(x)/2)", "[-1,1]", "sin"),
        ("cos(acos(x)/2)", "[-1,1]", "cos"),
        ("sin(acos(x))", "[-1,1]", None),
        ("cos(acos(x)/2 + 1)", "[-1,1]", None),
        ("sin(asin(x)/2)", "[-1,1]", None),
    ],
)
def test_an_angle_keeps_its_value_as_an_arccosine(formula, domain, gone):
    expr, context = parse_expression(formula), context_on(domain)
    found, (line,) = with_arccosines(context, expr), context.scope.domain.lines
    assert gone not in {node.op for node in walk(found)}
    for x in (line.low, line.low + Fraction(1, 8), Fraction(2, 3), line.high):
        assert value(found, x) == pytest.approx(value(expr, x), abs=1e-7)


def test_the_density_of_a_damped_wave_is_its_fourier_series():
    a, b, c, s, u = Fraction(1, 3), Fraction(1, 2), 2, 5, 0.7
    terms = (complex(c, -s) * complex(a, b) ** abs(h) * cmath.cos(u * h) for h in range(-99, 100))
    above, below = (value(each, cmath.cos(u).real) for each in _density(*map(number, (a, b, c, s))))
    assert below > 0
    assert above / below == pytest.approx(sum(terms).real)


@pytest.mark.parametrize("spectrum", ["x - 2", "x*exp(-x) - sin(x)", "(1+x)^(-1/2) - (x-3)*exp(x)"])
def test_a_spectrum_is_only_divided_by_what_is_positive(spectrum):
    context = context_on("R+")
    for factor in _positive_factors(context.term(parse_expression(spectrum))):
        assert context.holds(factor.expr() > 0)


@pytest.mark.parametrize("domain", ["[1,3]", "[-1,1/2]", "S^1", "simplex^2", "R x Z", "[0,T]"])
def test_the_origin_is_only_taken_out_of_a_box_around_0_and_1(domain):
    with pytest.raises(UnprovedError):
        without_origin(parse_domain(domain))


@pytest.mark.parametrize(
    ("profile", "dimension"),
    [
        (lambda r: 1 - np.sqrt(r), 2),
        (lambda r: (1 - r**2) ** 2.5 * hyp2f1(1, 1.5, 3.5, 1 - r**2), 2),
        (lambda r: (1 - r**2) ** 2.5 * hyp2f1(1.125, 1.625, 3.5, 1 - r**2), 3),
    ],
    ids=["Pasenchenko", "Wendland 1/2", "Wendland 1/4"],
)
def test_a_function_at_the_edge_of_its_range_is_valid_up_to_that_dimension(profile, dimension):
    frequencies = np.arange(0, 150, 0.5)
    assert radial_transform(profile, dimension, 1, frequencies)[0].min() > 0
    assert radial_transform(profile, dimension + 2, 1, frequencies)[0].min() < 0
