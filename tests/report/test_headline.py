import numpy as np
import pytest

import kernproof as kp
from kernproof.engine.verdict import attributed_to, label, summary


def check(*arguments, **options):
    return kp.check(*arguments, timeout=120, **options)


@pytest.mark.parametrize(
    ("held", "ending"),
    [
        ("M", "M held at its present value"),
        ("AB", "A and B held at their present values"),
        ("ABCDEF", "A, B, C and 3 more parameters held at their present values"),
    ],
)
def test_a_proof_names_the_parameters_that_it_held(held, ending):
    verdict = attributed_to(check("x*z"), "mine", held=list(held))
    assert summary(verdict) == f"PROVED  mine is a valid kernel on R, with {ending}"
    assert verdict.to_dict()["held"] == list(held)


@pytest.mark.parametrize(
    ("formula", "domain", "ending"),
    [
        ("exp(-norm(x-z)^2/(2*s^2))", None, "is undefined at s = 0; it is valid for s != 0"),
        ("min(x,z)/s^2", "[0,inf)", "is undefined at s = 0; it is valid for s != 0 on [0,inf)"),
        ("sqrt(a)*x*z", None, "is undefined at a = -1; it is valid for a >= 0 on R"),
        ("sin(x-z)/(x-z)", None, "is undefined at x = 0, z = 0"),
        ("(x*z + c)^2", None, "is not a valid kernel on R for c = -1"),
        ("x*z^2", None, "is not a valid kernel on R: it is not symmetric"),
        ("sum(x)*sum(z) - dot(x,z)", "R^n", "is not a valid kernel on R^n: it fails on R^2"),
    ],
)
def test_a_refutation_says_no_more_than_its_witness_shows(formula, domain, ending):
    opening = "as written, " * ("undefined" in ending)
    assert summary(check(formula, domain)) == f"REFUTED  {opening}{formula} {ending}"


def test_what_is_called_valid_has_a_certificate_and_is_shown_in_every_medium():
    verdict = check("exp(-norm(x-z)^2/(2*s^2))")
    valid = kp.verify(verdict.to_dict(hints=False)["valid"], timeout=None)
    assert (valid.status, valid.claim.formula) == ("proved", verdict.claim.formula)
    assert valid.claim.to_dict()["assume"] == ["s != 0"]
    for text in (verdict.latex(), verdict._repr_html_(), repr(verdict), label(verdict)):
        assert "it is valid for" in text and "not a valid" not in text
    assert "valid" not in summary(kp.verify(verdict, timeout=None))


def test_a_formula_that_fails_elsewhere_too_is_not_called_valid():
    verdict = check("exp(-norm(x-z)^2/s^2)/norm(x-z)")
    assert verdict.witness.kind == "undefined"
    assert "valid" not in summary(verdict) and "valid" not in verdict.to_dict(hints=False)


def laplacian(x, z):
    return np.exp(-np.sqrt(x @ x - 2 * (x @ z) + z @ z))


def test_code_that_fails_is_told_apart_from_its_formula():
    verdict = check(laplacian, "R^3")
    assert summary(verdict) == (
        "REFUTED  the formula of laplacian is valid on R^3, "
        "but its code returns NaN at these points"
    )
    assert kp.verify(verdict.to_dict()["valid"], timeout=None).status == "proved"
