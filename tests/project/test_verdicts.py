"""Whole claims through `kp.check`, against known answers and an evaluator written apart."""

import random
from fractions import Fraction

import mpmath as mp
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kernproof as kp
from kernproof.checker.proof import check_proof
from kernproof.claim import parse_claim
from kernproof.numeric.witness import WitnessSearch
from kernproof.symbolic.proof.prove import QUICK_EFFORT, find_proof
from tests.corpus import read_claims
from tests.reference_evaluator import reference_form, reference_value

CORE = [record for record in read_claims("claims") if record["tier"] == "core"]
UNKNOWNS = ["kernel(k1)", "kernel(k2)", "function(f)", "map(phi)", "psd(B)"]


@pytest.mark.parametrize("record", CORE, ids=lambda record: record["id"])
def test_every_core_claim_is_decided_and_its_certificate_replays(record):
    verdict = kp.check(record["formula"], record["domain"], record["assume"], timeout=None)
    assert verdict.status == ("proved" if record["valid"] else "refuted")
    assert kp.verify(verdict.to_dict(hints=False), timeout=None).status == verdict.status


@pytest.mark.parametrize(
    ("formula", "status"),
    [
        ("k1(x,z) + k2(x,z)", "proved"),
        ("k1*k2", "proved"),
        ("a*k1(x,z)", "proved"),
        ("f(x)*f(z)", "proved"),
        ("k1(phi(x), phi(z))", "proved"),
        ("x @ B @ z", "proved"),
        ("exp(k1(x,z))", "proved"),
        ("k1(x,z) - k2(x,z)", "refuted"),
        ("-a*k1(x,z)", "refuted"),
        ("exp(-k1(x,z))", "refuted"),
        ("f(x) + f(z)", "refuted"),
    ],
)
def test_the_closure_exercises(formula, status):
    verdict = kp.check(formula, assume=[*UNKNOWNS, "a >= 0"], timeout=None)
    assert verdict.status == status
    assert kp.verify(verdict.to_dict(hints=False), timeout=None).status == status


LEAVES = [
    *("dot(x,z)", "norm(x-z)", "norm(x-z)^2", "sum(min(x,z))", "delta(x,z)", "cos(sum(x-z))"),
    *("sum(x)*sum(z)", "norm(x) + norm(z)", "sum(x+z)", "sum(abs(x-z))", "1", "1/2", "2", "c"),
]
UNARY = [
    *("exp({})", "exp(-({}))", "-({})", "({})^2", "sqrt({})", "1/(1 + {})", "log(1 + {})"),
    *("cosh({})", "abs({})", "max(0, 1 - ({}))", "sinc({})", "({})^c", "tanh({})"),
]
BINARY = ["({}) + ({})", "({})*({})", "({}) - ({})", "({})/({})"]
FORMULAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(str.format, st.sampled_from(UNARY), inner)
        | st.builds(str.format, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=4,
)
VALUES = [Fraction(k, 4) for k in (-8, -4, -2, -1, 0, 1, 2, 3, 4, 6)]


def contradicts_a_proof(claim):
    """Whether some Gram matrix is undefined, asymmetric or indefinite."""
    generator, (line, *_) = random.Random(0), claim.domain.lines
    entries = [value for value in VALUES if value in line]
    for c in (0, Fraction(1, 2), 3):
        size = claim.domain.dimension or generator.randint(1, 3)
        points = [[generator.choice(entries) for _ in range(size)] for _ in range(6)]
        rows = [
            [reference_value(claim.formula, x, z, {"c": Fraction(c)}) for z in points]
            for x in points
        ]
        if any(value is None for row in rows for value in row):
            return True
        gram = mp.matrix(rows)
        noise = mp.mnorm(gram, 1) * mp.mpf(10) ** -20
        if mp.mnorm(gram - gram.T, 1) > noise or min(mp.eigsy(gram, eigvals_only=True)) < -noise:
            return True
    return False


def confirms(claim, witness):
    if witness.kind == "negative":
        return reference_form(claim.formula, witness) < 0
    first, second = witness.points[0], witness.points[-1]
    value = reference_value(claim.formula, first, second, witness.parameters)
    if witness.kind == "undefined":
        return value is None
    return value != reference_value(claim.formula, second, first, witness.parameters)


@pytest.mark.parametrize("count", [30, pytest.param(300, marks=pytest.mark.thorough)])
def test_no_verdict_on_a_random_formula_is_contradicted(count):
    statuses = []

    @settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(FORMULAS, st.sampled_from(["R", "R^n", "[0,1]", "(0,inf)^2", "[-1,1]"]))
    def examine(formula, domain):
        claim = parse_claim(f"k(x, z) = {formula}", domain, ["c >= 0"])
        search, steps = WitnessSearch(claim), find_proof(claim, QUICK_EFFORT).steps
        refuted = search.advance() or search.advance()
        with mp.workdps(60):
            if steps:
                assert not refuted
                assert not contradicts_a_proof(check_proof(claim, steps).claim)
            elif refuted:
                assert confirms(claim, refuted.witness)
        statuses.append("proved" if steps else "refuted" if refuted else "undecided")

    examine()
    assert min(statuses.count("proved"), statuses.count("refuted")) >= count // 5
