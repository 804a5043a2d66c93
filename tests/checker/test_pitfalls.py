"""False claims that a carelessly written rule would prove. Their steps are in rules/steps.txt."""

import pytest

from kernproof.claim import parse_claim
from kernproof.symbolic.proof.prove import QUICK_EFFORT, find_proof
from tests.sampling import sampled
from tests.witness_search import find_witness

PITFALLS = {
    "what a step brings in is defined": ("c*x*z", "R"),
    "a sum over the entries counts them": ("sum(x*z-1) + 1", "R^n"),
    "a function equals its series": ("abs(1+x*z)", "R"),
    "the value at 0 is the limit": ("where(x==z, 1, 1/abs(x-z))", "R"),
    "the origin lies in the domain": ("1/(x+z) - 1/(x-1) - 1/(z-1) - 1/2", "[2,3]"),
    "a derivative misses jumps": ("min(x,z) - floor(min(x,z))", "[0,2]"),
    "Bochner needs continuity": ("where(x==z, 0, exp(-(x-z)^2))", "R"),
    "Bochner needs integrability": ("-exp(abs(x-z))", "R"),
    "Polya needs convexity at kinks": ("min(1, max(0, 2-abs(x-z)))", "R"),
    "a mixture converges": ("1/(x+z)", "(-inf,0)"),
    "a mixed derivative misses the kink": ("-min(x,z)", "[0,inf)"),
    "gcd needs positive integers": ("gcd(x,z)", "N"),
}


@pytest.mark.parametrize("name", sampled(PITFALLS, every=3))
def test_a_pitfall_is_refuted_and_not_proved(name):
    claim = parse_claim(*PITFALLS[name])
    assert find_proof(claim, QUICK_EFFORT).steps is None
    assert find_witness(claim, shrink=False)
