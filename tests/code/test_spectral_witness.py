"""A witness that is a frequency, and not a set of points, wherever a kernel can come from."""

import numpy as np
import pytest
import sympy

import kernproof as kp
from kernproof.testing import assert_valid_kernel


def askey(x, z):
    return np.maximum(0, 1 - np.linalg.norm(x - z)) ** 2


def test_code_is_refuted_by_the_spectrum_of_its_formula():
    verdict = kp.check(askey, "R^4", timeout=None)
    assert (verdict.status, verdict.witness.kind) == ("refuted", "spectrum")


@pytest.mark.parametrize(
    ("formula", "domain", "options"),
    [
        ("max(0, 1-norm(x-z))^2", "R^4", {}),
        ("cos(x-z)", "R", {"strict": True}),
        ("1 + abs(x-z)", "R", {"variogram": True}),
    ],
)
def test_an_assertion_fails_plainly_with_any_kind_of_witness(formula, domain, options):
    with pytest.raises(AssertionError, match="REFUTED"):
        assert_valid_kernel(formula, domain, timeout=None, **options)


def test_a_rounded_factor_does_not_excuse_a_negative_spectrum():
    pairs = zip(sympy.symbols("x0:3"), sympy.symbols("z0:3"), strict=True)
    r = sympy.sqrt(sum((a - b) ** 2 for a, b in pairs))
    kernel = 0.7312345678912345 * sympy.exp(-r) * sympy.cos(r)
    assert kp.check(kernel, "R^3", timeout=None).status == "refuted"


def test_a_named_dimension_is_varied_though_the_formula_does_not_use_it():
    assert kp.check("cos(norm(x-z))", "R^d", timeout=None).status == "refuted"
