import itertools
import json
import pickle
import random
from fractions import Fraction
from pathlib import Path

import mpmath as mp
import pytest

from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness.check import Refuted, check_witness
from kernproof.checker.witness.terms import (
    is_function_of_difference,
    is_function_of_inner_products,
)
from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import parse_claim, parse_expression
from kernproof.claim.reading import claim_from_dict
from kernproof.errors import BrokenCertificateError, CertificateError
from kernproof.report.witness_gram import shown_gram
from kernproof.symbolic.proof.prove import find_proof
from tests.reference_evaluator import reference_form
from tests.sampling import sampled

CORPUS = Path(__file__).parents[1] / "corpus"
CLAIMS, WITNESSES = (
    {row["id"]: row for row in map(json.loads, (CORPUS / name).read_text().splitlines())}
    for name in ("claims.jsonl", "witnesses.jsonl")
)
GOOD = {"kind": "negative", "parameters": {"c": "-1"}, "points": [["1"], ["-1"]]}
GOOD["weights"] = ["1", "-1"]


def check(record, formula="(x*z + c)^2", domain="R", assume=(), conditional=False):
    claim = parse_claim(formula, domain, assume, conditional)
    return check_witness(claim, ExactWitness.from_dict(record))


def pair(kind, x, z):
    return {"kind": kind, "points": [[x], [z]]}


def at_one(**definitions):
    return {"kind": "negative", "points": [["1"]], "weights": ["1"], "definitions": definitions}


@pytest.mark.parametrize("name", sampled(WITNESSES, every=6))
def test_witnesses_of_another_program_hold(name):
    witness = ExactWitness.from_dict(WITNESSES[name]["witness"])
    assert check_witness(claim_from_dict(CLAIMS[name]), witness).witness == witness


def test_the_result_shows_the_calculation():
    refuted = check(GOOD)
    assert (refuted.value, refuted.exact) == ("-8", True)
    assert shown_gram(refuted) == (("0", "4"), ("4", "0"))
    assert refuted.witness.to_dict() == GOOD
    assert pickle.loads(pickle.dumps(refuted)) == refuted


def test_the_matrix_has_digits_enough_to_show_the_failure():
    record = {"kind": "negative", "points": [["0"], ["0.02"], ["0.04"]]}
    refuted = check({**record, "weights": ["1", "-2", "1"]}, "exp(-abs(x-z)^2.001)")
    weights = (1, -2, 1)
    by_hand = sum(
        weights[i] * weights[j] * Fraction(shown_gram(refuted)[i][j])
        for i in range(3)
        for j in range(3)
    )
    assert not refuted.exact
    assert float(by_hand) == pytest.approx(float(refuted.value), rel=0.05)


def test_nothing_else_makes_a_refuted():
    refuted = check(GOOD)
    with pytest.raises(TypeError):
        Refuted(object(), refuted.claim, refuted.witness, refuted.bits)


@pytest.mark.parametrize(
    ("change", "claim", "reason"),
    [
        ({"points": [["1"], ["1"]]}, {}, "= 0 is not negative"),
        ({"weights": ["1", "1"]}, {}, "= 8 is not negative"),
        ({"weights": ["0", "0"]}, {}, "not negative"),
        ({"parameters": {"c": "1"}}, {}, "not negative"),
        ({"parameters": {}}, {}, "has no value"),
        ({"parameters": {"c": "-1", "d": "1"}}, {}, "no parameter"),
        ({}, {"assume": ["c >= 0"]}, "breaks the assumption"),
        ({}, {"assume": ["c > -1"]}, "breaks the assumption"),
        ({}, {"assume": ["log(c) < 1"]}, "breaks the assumption"),
        ({"parameters": {"c": "-1/2"}}, {"assume": ["integer(c)"]}, "integer"),
        ({}, {"domain": "(-1,1]"}, "point 2 .* not in"),
        ({"points": [["1", "0"], ["-1", "0"]]}, {}, "not in R"),
        ({"weights": ["2", "-1"]}, {"conditional": True}, "sum to zero"),
        ({}, {"formula": "(x*z + c)^2 + 0*log(x)"}, "wrong kind"),
        ({"definitions": {"f": {"formula": "x"}}}, {}, "no unknown"),
    ],
)
def test_a_tampered_witness_is_rejected(change, claim, reason):
    with pytest.raises(CertificateError, match=reason) as caught:
        check({**GOOD, **change}, **claim)
    assert not isinstance(caught.value, BrokenCertificateError)


def test_a_witness_may_meet_the_conditions_of_its_claim():
    assert check(GOOD, assume=["integer(c)"], conditional=True).value == "-8"


def test_a_point_must_lie_exactly_on_the_sphere():
    record = {"kind": "negative", "weights": ["1"]}
    assert check({**record, "points": [["0.6", "0.8"]]}, "-dot(x,z)", "S^1").value == "-1"
    with pytest.raises(CertificateError, match="not in S"):
        check({**record, "points": [["0.6", "0.80000000000000000001"]]}, "-dot(x,z)", "S^1")


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "inconsistent"},
        {"kind": ["negative"]},
        {"kind": "inconsistent", "weights": []},
        {"kind": "asymmetric"},
        {"kind": "undefined", "points": [["1"]] * 3, "weights": []},
        {"points": []},
        {"points": "12"},
        {"points": ["1", "-1"]},
        {"points": [[1], [-1]]},
        {"points": [["1"], ["nan"]]},
        {"points": [["1"], ["1/0"]]},
        {"points": [["1"], ["1e999999999"]]},
        {"points": [["1"], ["1", "2"]]},
        {"points": [["1"]] * 20_001, "weights": ["1"] * 20_001},
        {"weights": ["1"]},
        {"parameters": [["c", "1"]]},
        {"parameters": []},
        {"parameters": {1: "1"}},
        {"definitions": {"f": "x"}},
        {"definitions": {"f": {}}},
        {"weight": ["1", "-1"]},
    ],
)
def test_a_malformed_witness_is_bad_input(change):
    with pytest.raises(BrokenCertificateError):
        ExactWitness.from_dict({**GOOD, **change})


def test_asymmetry():
    gram = shown_gram(check(pair("asymmetric", "1", "2"), "exp(x*z) + 1e-300*x"))
    assert gram[0][1] != gram[1][0]
    with pytest.raises(CertificateError, match="both orders"):
        check(pair("asymmetric", "1", "2"), "exp(x*z)")


def test_undefined():
    assert "logarithm" in check(pair("undefined", "0", "2"), "x*z + 0*log(x*z)").cause
    with pytest.raises(CertificateError, match="is defined"):
        check(pair("undefined", "0", "2"), "where(x*z == 0, 0, log(x*z))")


@pytest.mark.parametrize(
    ("record", "formula"),
    [
        (at_one(), "sin(x*z)^2 + cos(x*z)^2 - 1"),
        (pair("undefined", "1", "1"), "sqrt(sin(x*z)^2 + cos(x*z)^2 - 1)"),
        (pair("asymmetric", "1", "2"), "sin(x)^2 + cos(x)^2 + 0*z"),
    ],
)
def test_a_zero_that_balls_cannot_see_is_not_a_failure(record, formula):
    with pytest.raises(UnprovedError) as caught:
        check(record, formula)
    assert caught.value.exhausted


def kernel(formula, domain="R^n"):
    return {"formula": formula, "proof": find_proof(parse_claim(formula, domain)).steps}


def test_an_unknown_kernel_needs_its_own_proof_for_every_dimension():
    claim = {"formula": "1 - k(x,z)", "assume": ["kernel(k)"]}
    assert check(at_one(k=kernel("2*dot(x,z)")), **claim).value == "-1"
    forged = [{**kernel("2*dot(x,z)"), "formula": "3 - dot(x,z)"}, {"formula": "2*dot(x,z)"}]
    for definition in (*forged, kernel("2*x*z", "R"), {"formula": "2", "proof": []}):
        with pytest.raises(CertificateError):
            check(at_one(k=definition), **claim)


@pytest.mark.parametrize("matrix", ["[[1,2],[2,1]]", "[[1,1],[0,1]]", "[[0,0],[0,-1]]", "[[1]]"])
def test_an_unknown_matrix_must_be_psd_and_fit(matrix):
    record = {"kind": "negative", "points": [["1", "-1"]], "weights": ["1"]}
    claim = {"formula": "x @ B @ z - 9", "domain": "R^2", "assume": ["psd(B)"]}
    assert check({**record, "definitions": {"B": {"formula": "[[1,1],[1,1]]"}}}, **claim).exact
    with pytest.raises(CertificateError):
        check({**record, "definitions": {"B": {"formula": matrix}}}, **claim)


@pytest.mark.parametrize("formula", ["1/sum(x)", "sum(z)", "c*sum(x)", "[1,2]", "__import__('os')"])
def test_a_bad_definition_refutes_nothing(formula):
    record = {**pair("undefined", "0", "0"), "definitions": {"f": {"formula": formula}}}
    with pytest.raises(CertificateError):
        check(record, "f(x)*f(z)", assume=["function(f)"])


@pytest.mark.parametrize("matrix", ["[[1,0],[0,pi]]", "-[[1,0],[0,1]]"])
def test_an_unknown_matrix_lists_rational_numbers(matrix):
    with pytest.raises(BrokenCertificateError):
        check(at_one(B={"formula": matrix}), "x @ B @ z - 9", assume=["psd(B)"])


@pytest.mark.parametrize("formula", ["x", "sum(x)"])
def test_a_map_gives_a_vector_or_a_number(formula):
    assert check(at_one(phi={"formula": formula}), "-dot(phi(x), phi(z))", assume=["map(phi)"])


def test_an_unknown_function_of_what_is_undefined_is_undefined():
    record = {**pair("undefined", "0", "0"), "definitions": {"f": {"formula": "1"}}}
    assert "divides by zero" in check(record, "f(1/x)*f(z)", assume=["function(f)"]).cause


def test_a_map_has_one_length():
    record = {**at_one(phi={"formula": "x"}), "points": [["1", "2"]]}
    with pytest.raises(CertificateError, match="differ in length"):
        check(record, "-sum(phi(x)*phi(z[0]))", "R^2", ["map(phi)"])


@pytest.mark.parametrize(
    ("text", "of_difference", "of_inner_products"),
    [
        ("exp(-norm(x-z))", True, True),
        ("sum(((z-x)/2)^2)", True, True),
        ("x[0]-z[0]", True, False),
        ("norm(x-z, 1)", True, False),
        ("norm((x-z)*[1,2])", True, False),
        ("dot(x,z)/norm(x+2*z)", False, True),
        ("x[0]-z[1]", False, False),
        ("norm(x-z+1)", False, False),
        ("dot(x,x*z)", False, False),
        ("dot(x,[1,2])", False, False),
        ("dot(x,-z)", False, True),
        ("exp(x[0]) - exp(z[0])", False, False),
        ("sum((x-z)^4)", True, False),
        ("norm(1/x)", False, False),
        ("norm(2*exp(x))", False, False),
        ("norm(x-z) + sum(x)", False, False),
    ],
)
def test_which_formulas_may_have_their_pairs_grouped(text, of_difference, of_inner_products):
    expr = parse_expression(text)
    assert is_function_of_difference(expr) == of_difference
    assert is_function_of_inner_products(expr) == of_inner_products


@pytest.mark.parametrize(
    "formula", ["-exp(-norm((x-z)*[1,2])) + sin(x[0]-z[0])", "-exp(dot(x,z)/9) + norm(x)/100"]
)
def test_grouped_pairs_give_the_plain_sum(formula):
    rng = random.Random(0)
    grid = [(Fraction(i, 3) + 1, Fraction(j, 2)) for i, j in itertools.product(range(6), repeat=2)]
    points = (*rng.sample(grid, 20), *grid[:3], *grid[:3])
    witness = ExactWitness(
        "negative", points, tuple(Fraction(rng.randint(-9, 9), 4) for _ in points)
    )
    claim = parse_claim(formula, "R^2")
    with mp.workdps(30):
        expected = float(reference_form(claim.formula, witness))
    assert float(check_witness(claim, witness).value) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("formula", ["-exp(x[0] + z[0])", "-exp(x[0] - z[0])"])
def test_pairs_are_not_grouped_by_a_symmetry_that_the_formula_lacks(formula):
    points = tuple((Fraction(i, 7), Fraction(0)) for i in range(-7, 8))
    witness = ExactWitness("negative", points, tuple(map(Fraction, range(15))))
    claim = parse_claim(formula, "R^2")
    expected = float(reference_form(claim.formula, witness))
    assert float(check_witness(claim, witness).value) == pytest.approx(expected, rel=1e-3)
