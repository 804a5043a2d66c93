"""A stored step whose rule is now a mixture verifies if it is true, and only then."""

import pytest

import kernproof as kp
from kernproof.errors import BrokenCertificateError, CertificateError
from tests.sampling import sampled

QUOTIENT = "where(x == z, a*x^(a-1), (x^a - z^a)/(x-z))"
HEIGHT = "(1 + abs(x[1]-z[1]))"
POISSON = f"{HEIGHT}/({HEIGHT}^2 + (x[0]-z[0])^2)^a"
# The rule, what it states, the domain, the assumption that it had, and one that is too wide.
STEPS = [
    ("moments", "gamma(x^2 + z^2 + a)", "R", "a > 0", "a > -1"),
    ("loewner", QUOTIENT, "(0,inf)", "0 < a <= 1", "0 < a <= 2"),
    ("loewner", QUOTIENT, "(0,inf)", "0 <= a <= 1", "-1 <= a <= 1"),
    ("convex_of_sum", "-(x+z)^a", "R+", "1 < a <= 2", "1 < a <= 3"),
    ("convex_of_sum", "-(x^2 + z^2)^a", "R", "1 <= a <= 2", "1/2 <= a <= 2"),
    ("poisson", POISSON, "R^2", "a >= 1", "a >= 1/4"),
]


def certificate(rule, states, domain, assumption):
    is_negative = rule == "convex_of_sum"
    claim = {"formula": f"-({states})" if is_negative else states, "domain": domain}
    claim |= {"assume": [assumption], "conditional": is_negative}
    step = {"rule": rule, "states": states, "is": "cnd" if is_negative else "psd", "on": domain}
    return {"format": 1, "status": "proved", "basis": "checked", "claim": claim, "proof": [step]}


@pytest.mark.parametrize("step", sampled(STEPS, 3))
def test_a_true_step_is_derived_anew(step):
    assert kp.verify(certificate(*step[:4]), timeout=None).status == "proved"


@pytest.mark.parametrize("step", sampled(STEPS, 6))
def test_a_false_step_is_refused(step):
    with pytest.raises(CertificateError, match="step 1 does not hold"):
        kp.verify(certificate(*step[:3], step[4]), timeout=None)


def test_a_malformed_step_is_refused():
    record = certificate("moments", "gamma(x+z)", "(0,inf)", "a > 0")
    record["proof"].append({"rule": "plus", "from": [5]})
    with pytest.raises(BrokenCertificateError):
        kp.verify(record, timeout=None)
