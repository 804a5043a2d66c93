"""Each criterion of strictness passes a strict kernel, and stops a valid one that is singular."""

from dataclasses import replace

import pytest

from kernproof.checker.proof import check_proof
from kernproof.claim import parse_claim
from kernproof.errors import CertificateError
from kernproof.symbolic.proof.prove import draft_proof

GAUSSIAN = "exp(-(x-z)^2)"
EVEN = "exp(-(x^2 - z^2)^2)"
LAGS = "where(x == z, 2*c, where(abs(x-z) == 1, -c, 0))"
POLYA = "where(abs(x-z) < 1, c - c*abs(x-z)/2, c/(2*abs(x-z)))"
# A strict kernel, and one with a like proof and a singular Gram matrix: formula ; domain ; assume.
PAIRS = [
    (f"{GAUSSIAN} + 1", "x*z + 1"),
    (f"c*{GAUSSIAN} ; R ; c > 0", f"c*{GAUSSIAN} ; R ; c >= 0"),
    (f"{GAUSSIAN}*cos(x-z)", f"{GAUSSIAN}*min(x,z) ; R+"),
    ("exp(-abs(x-z))*(1 + x*z)", "cos(x-z)*(1 + x*z)"),
    ("min(x,z)^n ; (0,1) ; integer(n) ; n > 0", "min(x,z)^n ; (0,1) ; integer(n) ; n >= 0"),
    ("exp(x*z)^2", "(1 + x*z)^2"),
    (f"(1 + x^2)*{GAUSSIAN}*(1 + z^2)", f"x*{GAUSSIAN}*z"),
    ("exp(-(x^3 - z^3)^2)", EVEN),
    ("exp(-abs(exp(x) - exp(z)))", "exp(-abs(cos(x) - cos(z)))"),
    ("min(2*x + 1, 2*z + 1) ; R+", "min(c*x + 1, c*z + 1) ; R+ ; c >= 0"),
    ("min(x^a, z^a) ; (0,inf) ; a > 0", "min(x^a, z^a) ; (0,inf) ; a >= 0"),
    ("min(x^2, z^2) ; (0,inf)", "min(1 + x^2, 1 + z^2)"),
    ("min(x + sin(x)/2, z + sin(z)/2) ; [1,9]", "min(x + 2*sin(x) + 9, z + 2*sin(z) + 9) ; [1,9]"),
    ("min(x,z) ; (0,inf)", "min(x,z) ; R+"),
    ("exp(min(x,z)) ; R+", "exp(min(floor(x), floor(z))) ; R+"),
    ("min(x,z) - x*z ; (0,1)", "min(x,z) - x*z ; (0,1]"),
    ("min(x,z)*(2 - max(x,z)) ; (0,1]", "min(x,z)*(2 - max(x,z)) ; [0,1]"),
    ("delta(x,z)", "delta(x^2, z^2)"),
    ("(1 + x^2)*delta(x,z)", "abs(x)*delta(x,z)"),
    ("exp(dot(x,z)) ; R^n", "exp(dot(x^2, z^2)) ; R^n"),
    ("1/(1 - x*z) ; (-1,1)", "(1 - x*z)^(-a) ; (-1,1) ; a >= 0"),
    ("sinh(exp(x*z))", "sinh(x*z)"),
    ("exp(-norm(x-z)) ; R^n", "exp(-a*norm(x-z)) ; R^n ; a >= 0"),
    ("exp(-norm(x-z)^a) ; R^n ; 0 < a <= 2", "exp(-norm(x-z)^a) ; R^n ; 0 <= a <= 2"),
    ("exp(-norm(x-z, 1)) ; R^n", "exp(-norm(x^2 - z^2, 1)) ; R^n"),
    ("(1 + (x-z)^2)^(-a) ; R ; a > 0", "(1 + (x-z)^2)^(-a) ; R ; a >= 0"),
    ("1/(1 + log(1 + (x-z)^2))", "1/(1 + log(1 + (x^2 - z^2)^2))"),
    ("1/(x+z) ; (0,inf)", "1/(1 + x^2 + z^2)"),
    ("1/(x+z)^2 ; (0,inf)", "exp(-(x+z)) ; (0,inf)"),
    ("r^abs(x-z) ; R ; 0 < r < 1", "r^abs(x-z) ; R ; 0 <= r <= 1"),
    ("r^abs(x-z) ; Z ; -1 < r < 1", "r^abs(x-z) ; Z ; -1 <= r <= 1"),
    ("prod(min(x,z)) ; (0,1)^n", "prod(1 + x*z) ; R^n"),
    ("prod(1/(1 + (x-z)^2)) ; R^n", "sum(1/(1 + (x-z)^2)) ; R^2"),
    ("max(0, 1 - abs(x-z))", "max(0, 1 - abs(x^2 - z^2))"),
    ("sinc(x-z)", "cos(abs(x-z))*cos(2*abs(x-z))"),
    ("sinc(a*norm(x-z)) ; R^3 ; a > 0", "sinc(a*norm(x-z)) ; R^3 ; a >= 0"),
    ("c*(1 - abs(x-z))*exp(-abs(x-z)) ; R ; c > 0", "c*(1 - abs(x-z))*exp(-abs(x-z)) ; R ; c >= 0"),
    ("max(0, 2 - abs(x-z))^3 ; Z", "max(0, c - c*abs(x-z)/2) ; Z ; c >= 0"),
    ("max(0, 1 - acos(dot(x,z)))^2 ; S^2", "1 + dot(x,z) ; S^2"),
    ("gamma(x+z) ; (0,inf)", "gamma(x^2 + z^2 + 1)"),
    ("integral(exp(-t*(x-z)^2), t, 1, 2)", "integral(exp(-t*(x-z)^2), t, 1, b) ; R ; b >= 1"),
    ("integral(t*exp(-t*abs(x-z)), t, 1, 2)", "integral(c*exp(-t*abs(x-z)), t, 1, 2) ; R ; c >= 0"),
    (
        "sum(exp(-j*abs(x-z)), j, 1, n) ; R ; integer(n) ; n >= 2",
        "sum(exp(-j*abs(x-z)), j, 1, n) ; R ; integer(n) ; n >= 0",
    ),
    ("exp(2^x*2^z)", "exp(c^x*c^z) ; R ; c > 0"),
    ("min(x^3, z^3) ; (0,1)", "min(x^2 + 1, z^2 + 1) ; [-1/2,1]"),
    ("exp(-norm([x, x^2] - [z, z^2]))", "exp(-norm([1, x^2] - [1, z^2]))"),
    ("exp(-abs(2*a*x - 2*a*z)) ; R ; a > 0", "exp(2*a*x*2*a*z)"),
    ("exp(-abs(atan(x) - atan(z)))", "exp(-abs(x - floor(x) - z + floor(z)))"),
    (f"(-1 - x^2)*{GAUSSIAN}*(-1 - z^2)", f"x^2*{GAUSSIAN}*z^2"),
    ("prod(exp(x*z)) ; R^n", "prod(exp(x^2*z^2)) ; R^n"),
    ("exp(sum(min(x,z))) ; R+^n", "exp(sum(min(x^2, z^2))) ; R^n"),
    ("(1 + min(x,z))*(3 - max(x,z)) ; [0,2]", "(1 + min(x,z))*(3 - max(x,z)) ; [0,3]"),
    ("sinh(min(x,z))*exp(-max(x,z)) ; (0,inf)", "sinh(min(x,z))*exp(-max(x,z)) ; R+"),
    ("exp(a*min(x,z))*exp(-max(x,z)) ; R ; a > 0", "min(x,z)^a*max(x,z) ; (0,inf) ; a >= 1"),
    ("r^abs(x-z) ; Z ; -1 < r <= 0", "r^abs(x-z) ; Z ; -1 <= r <= 0"),
    ("r^abs(x-z) ; R ; 0 <= r <= 1/2 ; r != 0", "r^(x-z)^2 ; R ; 0 <= r <= 1"),
    (f"{LAGS} ; Z ; c > 0", f"{LAGS} ; Z ; c >= 0"),
    ("1/(1 + x + z) ; R+", "1/(1 + x + z)^a ; R+ ; a >= 0"),
    (f"{POLYA} ; R ; c > 0", f"{POLYA} ; R ; c >= 0"),
    (
        "where(x == z, 1, gamma(a+1)*(2/abs(x-z))^a*besselj(a, abs(x-z))) ; R ; a > -1/2",
        "where(x == z, 1, gamma(a+1)*(2/abs(x-z))^a*besselj(a, abs(x-z))) ; R ; a >= -1/2",
    ),
    ("gamma(x + z + 1) ; R+", "gamma(x^2 + z^2 + 1) ; [-1,1]"),
    ("1 + x*z ; {0,1}", "1 + x*z ; {0,1,2}"),
    ("where(c > 0, exp(-(x-z)^2/c), delta(x,z))", "where(c > 0, exp(-(x-z)^2/c), x*z)"),
    (
        "exp(-norm(S @ x - S @ z)) ; R^n ; definite(S)",
        "exp(-norm(S @ x - S @ z)) ; R^n ; matrix(S)",
    ),
]


def check_strictly(text):
    formula, domain, *assume = [*text.split(" ; "), *["R"] * (" ; " not in text)]
    claim = parse_claim(formula, domain, assume)
    steps = draft_proof(claim, 600).steps
    assert steps
    check_proof(replace(claim, strict=True), steps)


@pytest.mark.parametrize("text", [strict for strict, _ in PAIRS])
def test_a_strict_kernel_is_shown_to_be_so(text):
    check_strictly(text)


@pytest.mark.parametrize("text", [singular for _, singular in PAIRS])
def test_a_singular_kernel_is_not(text):
    with pytest.raises(CertificateError, match="strict"):
        check_strictly(text)
