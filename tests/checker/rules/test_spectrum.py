"""Each family of the table of Fourier transforms agrees with quadrature."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.special import jv, roots_legendre

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.rules.spectrum import _require_spectrum
from kernproof.checker.rules.transforms import TRANSFORMS, spectrum_of
from kernproof.claim import Assumptions, parse_domain, parse_expression
from tests.reference_evaluator import reference_value

DECAYING = [
    *((wave, "[0, 3, 2]", d) for wave in ("cos", "sin") for d in (1, 2, 3)),
    *((wave, "[2, 3, -1]", d) for wave in ("cos", "sin") for d in (1, 4)),
    ("gaussian", "[0, 1/2, 0]", 2),
    ("gaussian", "[2, 1/2, 0]", 3),
    ("matern", "[0, 3, 3/2]", 1),
    ("matern", "[0, 3, 2]", 2),
]
# These decay slowly, so their transforms are integrated instead, up to the given frequency.
SLOW = [("lorentzian", "[0, 9, 0]", 12), ("lorentzian", "[2, 9, 0]", 12), ("band", "[0, 2, 0]", 2)]


def on_the_half_line():
    return Context(Scope(parse_domain("R+"), Assumptions()))


def value(expr, x):
    return float(reference_value(expr, [Fraction(x)], []))


def radial_transform(function, frequency, dimension, end):
    nodes, weights = roots_legendre(80)
    r, half = (nodes + 1) * end / 2, dimension / 2
    waves = (2 * np.pi * r) ** half * frequency ** (1 - half) * jv(half - 1, frequency * r)
    return end / 2 * weights @ (waves * [function(each) for each in r])


@pytest.mark.parametrize(("family", "row", "dimension"), DECAYING)
def test_the_transform_is_the_integral_of_the_function(family, row, dimension):
    pair = spectrum_of(on_the_half_line(), family, parse_expression(row), dimension)
    integral = radial_transform(lambda r: value(pair.function, r), 1.5, dimension, end=12)
    assert value(pair.unit * pair.transform, 1.5**2) == pytest.approx(integral, rel=1e-7)


@pytest.mark.parametrize(("family", "row", "end"), SLOW)
def test_the_function_is_the_integral_of_the_transform(family, row, end):
    pair = spectrum_of(on_the_half_line(), family, parse_expression(row), 1)
    integral = radial_transform(lambda w: value(pair.unit * pair.transform, w * w), 1.25, 1, end)
    assert value(pair.function, 1.25) == pytest.approx(integral / (2 * np.pi), rel=1e-7)


def test_every_family_is_tested():
    assert {case[0] for case in DECAYING + SLOW} == set(TRANSFORMS)


def test_a_spectrum_is_divided_only_by_what_is_positive():
    context = on_the_half_line()
    with pytest.raises(UnprovedError):
        _require_spectrum(context, context.term(parse_expression("cos(x)*exp(-x)")))
