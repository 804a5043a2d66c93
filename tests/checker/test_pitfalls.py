"""False claims that a carelessly written rule would prove. Their steps are in rules/steps.txt."""

from dataclasses import replace
from fractions import Fraction

import mpmath as mp
import pytest

from kernproof.checker import ExactWitness
from kernproof.checker.proof import check_proof
from kernproof.checker.witness import check_witness, lowered
from kernproof.checker.witness.spectrum import windowed_transform
from kernproof.claim import parse_claim
from kernproof.errors import CertificateError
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


# Each is false or undefined, whether or not a witness can show it.
NOT_PROVED = [
    ("atanh(x)*atanh(z)", "R"),
    ("dot(x,z)*l[0] - dot(x*l, z)", "R^n", ["vector(l)"]),
    ("integral(exp(-t*(x+z)), t, 0, inf)", "(-inf,0)"),
    ("integral(1, t, 0, max(x,z))", "[0,1]"),
    ("sum(cos(j*(x-z))/j, j, 1, inf)", "R"),
    ("diff(exp(-abs(x-z)), x, z)", "R"),
    ("diff(exp(-(x-z)^2), x, x)", "R"),
    ("[[1, 2], [2, 1]]*exp(-(x-z)^2)", "R"),
    ("[[1, x-z], [x-z, 1 - (x-z)^2]]*exp(-(x-z)^2/2)", "R"),
    ("where(x*z == 0, 1, exp(-(x-z)^2))", "R"),
]
NOT_STRICT = [
    ("exp(-g*(x-z)^2)", "R", ["g >= 0"]),
    ("exp(-(x^2 - z^2)^2)", "R"),
    ("exp(-greatcircle(x,z))", "latlon"),
    ("gamma(x^2 + z^2 + 1)", "R"),
]


@pytest.mark.parametrize("claim", sampled(NOT_PROVED, every=2))
def test_a_forgotten_hypothesis_proves_nothing(claim):
    assert find_proof(parse_claim(*claim), 2 * QUICK_EFFORT).steps is None


@pytest.mark.parametrize("claim", NOT_STRICT, ids=str)
def test_a_valid_kernel_with_a_singular_matrix_is_not_strict(claim):
    valid = parse_claim(*claim)
    with pytest.raises(CertificateError, match="strict"):
        check_proof(replace(valid, strict=True), find_proof(valid).steps)


@pytest.mark.parametrize(
    ("formula", "domain", "conditional", "frequency", "window"),
    [
        ("1 - abs(x-z)", "[0,1]", False, 0, (70, 10)),
        ("-abs(x-z)", "R", True, 0, (70, 10)),
        ("x*z", "R", False, 1, (7, 1)),
        ("exp(-norm(x-z)^2)*cos(3*(x[0]-z[0]))", "R^2", False, 0, (7, 1)),
        ("max(0, 1 - norm(x-z))", "R x {0}", False, 8, (1,)),
        ("exp(-(x-z)^2)", "R", False, 4, (1,)),
        ("exp(-(x-z)^2)", "R", False, 4, (1, 100)),
        ("max(0, 1 - norm(x-z))^2", "R^3", False, 16, (1,)),
    ],
)
def test_no_spectrum_refutes_a_valid_claim(formula, domain, conditional, frequency, window):
    claim = replace(parse_claim(formula, domain), conditional=conditional)
    point = (Fraction(frequency), *[Fraction(0)] * (claim.domain.dimension - 1))
    witness = ExactWitness("spectrum", (point,), (), window=tuple(map(Fraction, window)))
    with pytest.raises(CertificateError):
        check_witness(claim, witness)


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_the_enclosed_transform_agrees_with_quadrature(dimension):
    claim = parse_claim("max(0, 1 - norm(x-z)^2)", f"R^{dimension}")
    point = (Fraction(9), *[Fraction(0)] * (dimension - 1))
    found = windowed_transform(claim, ExactWitness("spectrum", (point,), (), window=(Fraction(1),)))
    wanted = mp.quad(
        lambda r: (1 - r**2) * r ** (dimension - 1) * mp.hyp0f1(dimension / 2, -((9 * r) ** 2) / 4),
        [0, 1],
    )
    assert float(found) == pytest.approx(float(wanted), rel=1e-5)


@pytest.mark.parametrize("radius", [3, 20])
def test_a_windowed_transform_counts_its_tail_in_full(radius):
    claim = parse_claim("[[2, 1], [1, 3]]/(1 + norm(x-z)^2)", "R^3")
    point, weights = (Fraction(1), *[Fraction(0)] * 3), (Fraction(3), Fraction(-2))
    witness = ExactWitness("spectrum", (point,), weights, window=(Fraction(radius), Fraction(2)))
    near = mp.quad(lambda r: r * mp.sin(r) * mp.exp(-(r**2) / 4) / (1 + r**2), [0, 3, radius])
    tail = mp.quad(lambda r: r**2 * mp.exp(-(r**2) / 4), [radius, mp.inf])
    found = windowed_transform(lowered(claim, 3, {}), witness)
    assert float(found) == pytest.approx(18 * float(near + tail), rel=1e-5)


@pytest.mark.parametrize(("frequency", "weights"), [((8, 1), ()), ((8, 0), (1,)), ((9000, 0), ())])
def test_a_malformed_spectrum_is_refused(frequency, weights):
    point, window = tuple(map(Fraction, frequency)), (Fraction(1),)
    witness = ExactWitness("spectrum", (point,), tuple(map(Fraction, weights)), window=window)
    with pytest.raises(CertificateError, match=r"first axis|each output"):
        windowed_transform(parse_claim("max(0, 1 - norm(x-z))", "R^2"), witness)
