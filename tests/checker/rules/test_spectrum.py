"""The closed form of a damped wave's transform agrees with complex arithmetic in mpmath."""

from fractions import Fraction

import mpmath as mp
import pytest

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.algebra.terms import Term
from kernproof.checker.failure import UnprovedError
from kernproof.checker.rules.spectrum import _Complex, _require_spectrum, _wave_transform
from kernproof.claim import Assumptions, parse_domain, parse_expression
from tests.reference_evaluator import reference_value


@pytest.mark.parametrize(("degree", "dimension"), [(0, 2), (1, 2), (2, 1), (1, 3)])
@pytest.mark.parametrize("imaginary", [0, -2])
def test_the_transform_of_a_damped_wave(degree, dimension, imaginary):
    context = Context(Scope(parse_domain("R+"), Assumptions()))
    rate = _Complex(Term.number(3), Term.number(imaginary))
    transform = _wave_transform(context, rate, degree, dimension)
    parts = (transform.real, transform.imaginary)
    value = complex(*(reference_value(part.expr(), [Fraction(7)], []) for part in parts))
    slope = mp.diff(lambda m: m / (m * m + 7) ** ((dimension + 1) / 2), 3 + imaginary * 1j, degree)
    assert value == pytest.approx(complex((-1) ** degree * slope), rel=1e-9)


def test_a_spectrum_is_divided_only_by_what_is_positive():
    context = Context(Scope(parse_domain("R+"), Assumptions()))
    with pytest.raises(UnprovedError):
        _require_spectrum(context, context.term(parse_expression("cos(x)*exp(-x)")))
