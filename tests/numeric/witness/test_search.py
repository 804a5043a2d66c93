import json
from fractions import Fraction
from pathlib import Path

import mpmath as mp
import pytest

from kernproof.checker.witness.check import check_witness
from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import parse_claim
from kernproof.claim.reading import claim_from_dict
from kernproof.numeric.witness import WitnessSearch
from kernproof.symbolic.proof.prove import find_proof
from tests.reference_evaluator import reference_form, reference_value
from tests.sampling import sampled
from tests.witness_search import find_witness

CORPUS = Path(__file__).parents[2] / "corpus"
ROWS = {
    row["id"]: row
    for name in ("claims.jsonl", "false.jsonl")
    for row in map(json.loads, (CORPUS / name).read_text().splitlines())
}
CORE = [name for name, row in ROWS.items() if row["tier"] == "core" and not row["valid"]]
QUICK = [name for name in ROWS if name.startswith(("pitfalls", "unknowns", "conditional"))]
# One claim for each late stage and each kind of domain or assumption. The benchmark runs them all.
HARDER = [
    "series-37",
    "bochner-15",
    "bochner-24",
    "bochner-25",
    "sphere-05",
    "mixed-14",
    "boundary-12",
    "boundary-14",
    "boundary-32",
    "boundary-38",
    "boundary-46",
    "boundary-58",
    "boundary-64",
    "literature-19",
    "literature-25",
    "literature-48",
    "literature-55",
    "rewriting-04",
    "rewriting-09",
    "rewriting-16",
    "rewriting-21",
    "rewriting-23",
    "rewriting-25",
    "rewriting-28",
    "rewriting-29",
    "parameters-02",
    "parameters-04",
    "parameters-05",
    "parameters-06",
    "parameters-09",
]


def prove(claim):
    return find_proof(claim).steps


@pytest.mark.parametrize("name", [*dict.fromkeys(CORE + QUICK), *sampled(HARDER, 8)])
def test_a_false_claim_is_refuted(name):
    claim = claim_from_dict(ROWS[name])
    witness = find_witness(claim, prove=prove).witness
    assert ExactWitness.from_dict(json.loads(json.dumps(witness.to_dict()))) == witness
    if witness.definitions or len(witness.points) > 40 or witness.kind == "spectrum":
        return
    with mp.workdps(400):
        if witness.kind == "negative":
            assert reference_form(claim.formula, witness) < 0
        elif witness.kind == "asymmetric":
            orders = (witness.points, witness.points[::-1])
            there, back = (reference_value(claim.formula, *p, witness.parameters) for p in orders)
            assert there != back
        else:
            value = reference_value(claim.formula, *witness.points, witness.parameters)
            assert value is None or abs(value) > 1e300  # 3/7 is rounded, and misses the pole


@pytest.mark.parametrize(
    ("formula", "domain", "points", "weights"),
    [
        ("(x*z + c)^2", "R", [["0"], ["1"]], ["1", "-1"]),
        ("tanh(dot(x,z))", "R^n", [["1"], ["2"]], ["1", "-1"]),
        ("exp(-abs(x-z)^3)", "R", [["0"], ["0.5"], ["1"]], ["1", "-2", "1"]),
        ("3*dot(x,z) - sum(x)*sum(z)", "R^n", [["1"] * 4], ["1"]),
        ("100*dot(x,z) - sum(x)*sum(z)", "R^n", [["1"] * 101], ["1"]),
    ],
)
def test_the_witness_is_the_one_a_person_would_give(formula, domain, points, weights):
    record = find_witness(parse_claim(formula, domain)).witness.to_dict()
    assert (record["points"], record["weights"]) == (points, weights)


def test_a_seed_fixes_the_witness():
    claim = parse_claim("exp(-norm(x-z,3))", "R^n")
    assert find_witness(claim, seed=3).witness == find_witness(claim, seed=3).witness


def test_an_unshrunk_witness_holds_too():
    claim = parse_claim("exp(-abs(x-z)^2.1)", "R")
    assert check_witness(claim, find_witness(claim, shrink=False).witness).value.startswith("-")


def test_suggested_parameters_are_tried_at_once():
    claim = parse_claim("where(abs(a*b - 1234) < 0.001, -1, 1)*x*z", "R", ["b > 0"])
    search = WitnessSearch(claim)
    assert search.advance() is None
    assert search.suggest([{"a": Fraction(617), "b": Fraction(-2)}]) is None
    assert search.suggest([{"a": Fraction(1234)}]).witness.parameters == {"a": 1234, "b": 1}


def test_a_valid_claim_goes_through_every_stage_and_says_so():
    search = WitnessSearch(parse_claim("exp(-abs(x-z))", "R"))
    while not search.finished:
        assert search.advance() is None
    assert "16,384 points" in search.evidence[0]
    assert "high precision" in search.evidence[1]


@pytest.mark.parametrize(
    ("formula", "place"), [("1/((x^2-2)*(z^2-2))", "1.41421"), ("tan(x)*tan(z)", "1.5708")]
)
def test_a_pole_at_an_irrational_point_is_named(formula, place):
    search = WitnessSearch(parse_claim(formula, "R"))
    assert not any(search.advance() for _ in range(4))
    assert "pole" in search.evidence[0]
    assert place in search.evidence[0]


@pytest.mark.parametrize(
    ("formula", "domain"),
    [("1/(x+z)", "(0,inf)"), ("1/(1-x*z)", "(-1,1)"), ("1/(1-dot(x,z))", "ball^2")],
)
def test_a_pole_just_outside_the_domain_is_not(formula, domain):
    search = WitnessSearch(parse_claim(formula, domain))
    assert not any(search.advance() for _ in range(4))
    assert "pole near" not in " ".join(search.evidence)


@pytest.mark.parametrize(
    ("formula", "domain", "assume"),
    [("0*exp(x*z)", "{1,1e400}", []), ("exp(-a*abs(x-z))", "{0,1}", ["a > 1e400"])],
)
def test_numbers_beyond_floats_do_no_harm(formula, domain, assume):
    assert find_witness(parse_claim(formula, domain, assume), stages=10) is None


def test_parameters_without_rational_values_are_reported():
    search = WitnessSearch(parse_claim("-a*x*z", "R", ["a^2 == 2", "a > 0"]))
    assert search.advance() is None
    assert "assumptions" in search.evidence[0]
