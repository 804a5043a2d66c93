"""Assumptions that nothing satisfies are bad input, not a proof of everything."""

import pytest

from kernproof.claim import parse_claim
from kernproof.engine.assumptions import require_satisfiable
from kernproof.errors import InputError


def check(assumptions):
    return require_satisfiable(parse_claim("x*z", "R", assumptions.split(";")))


@pytest.mark.parametrize(
    "assumptions",
    [
        *("a > 0; a < 0", "a > 0; a <= 0", "a >= 0; a < 0", "1 > 2", "pi < 3", "a^2 < 0"),
        *("a == 1; a == 2", "a != a", "a < b; b < a", "a*b > 0; a > 0; b < 0", "sin(a) > 2"),
        *("exp(a) <= 0", "integer(a); 0 < a < 1", "integer(a); 2*a == 1", "integer(a); a^2 == 2"),
        *("1/0 > a", "log(-1 - a^2) > 0", "sqrt(a) >= 0; a < 0", "1/a > 0; a == 0"),
        *("a > 0; a < 0; b > 0", "a != 0; a >= 0; a <= 0"),
    ],
)
def test_assumptions_that_nothing_satisfies(assumptions):
    with pytest.raises(InputError):
        check(assumptions)


@pytest.mark.parametrize(
    "assumptions",
    [
        *("a >= 0; a <= 0", "a^2 == 2", "integer(a); 0 < a < 2", "a/b >= 1", "log(a) > 1"),
        *("integer(a)", "a^b > 2; a > 0", "where(a > 0, log(a), 1) >= 0"),
        *("a > 0", "integer(a); a^2 == 4"),
    ],
)
def test_assumptions_that_something_satisfies(assumptions):
    assert check(assumptions) is None
