import numpy as np
import pytest

from kernproof.claim import parse_claim
from kernproof.numeric.witness.parameters import Parameters


@pytest.mark.parametrize(
    ("assume", "solution"),
    [
        ("a + b == 7; a*b == 12; a < b", {"a": 3, "b": 4}),
        ("integer(a, b); a*b == 391; 1 < a < b", {"a": 17, "b": 23}),
    ],
)
def test_assumptions_that_no_single_move_meets_are_solved(assume, solution):
    parameters = Parameters(parse_claim("a*x*z", "R", assume.split(";")))
    assert parameters.completed({}) is None
    assert next(parameters.settings(np.random.default_rng(0))) == solution
