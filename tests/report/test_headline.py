import pytest

import kernproof as kp
from kernproof.api.verdict import about, summary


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
    verdict = about(check("x*z"), "mine", held=list(held))
    assert summary(verdict) == f"PROVED  mine is a valid kernel on R, with {ending}"
    assert verdict.to_dict()["held"] == list(held)
