"""Whole certificates: the last step must be the claim, and tampering shows."""

import copy
import dataclasses
import random
from unittest.mock import patch

import pytest

from kernproof.checker.algebra.signs import Limits
from kernproof.checker.algebra.solver import Query
from kernproof.checker.failure import UnprovedError
from kernproof.checker.proof import MAX_STEPS, Proved, check_proof
from kernproof.checker.steps import data_types
from kernproof.claim import parse_claim
from kernproof.errors import BrokenCertificateError, CertificateError
from tests.checker.rules.instances import ROWS, Instance, record_of


def step(rule, statement, *premises, **data):
    return {"rule": rule, "from": list(premises), **data, **record_of(statement)}


BROWNIAN = parse_claim("c*min(x,z)", "R+", ["c >= 0"])
PROOF = [
    step("minimum", "min(x,z) on R+", phi="x"),
    step("scale", "c*min(x,z) on R+", 1, factor="c"),
]
DISTANCE = [step("squared_distance", "(x-z)^2 is cnd", phi="x")]


def changed(number, **fields):
    proof = copy.deepcopy(PROOF)
    proof[number - 1] |= fields
    return proof


def test_a_proof_is_accepted_and_its_steps_replay():
    proved = check_proof(BROWNIAN, PROOF)
    assert proved.claim == BROWNIAN
    assert check_proof(BROWNIAN, proved.steps) == proved


def test_only_the_checker_makes_a_proved():
    proved = check_proof(BROWNIAN, PROOF)
    with pytest.raises(TypeError):
        Proved(object(), BROWNIAN, PROOF)
    with pytest.raises((ValueError, TypeError), match="seal"):  # TypeError from Python 3.13 on
        dataclasses.replace(proved, claim=parse_claim("-1"))


@pytest.mark.parametrize(
    "claim",
    [
        ("c*max(x,z)", "R+", ["c >= 0"]),
        ("-c*min(x,z)", "R+", ["c >= 0"]),
        ("c*min(x,z) - 1e-300", "R+", ["c >= 0"]),
        ("c*min(x,z)*x/x", "R+", ["c >= 0"]),
        ("c*min(x,z)", "R", ["c >= 0"]),
        ("c*min(x,z)", "[-1e-300,inf)", ["c >= 0"]),
        ("c*min(x,z)", "R+", []),
        ("c*min(x,z)", "R+", ["c >= -1e-300"]),
        ("c*min(x,z)", "R+", ["b >= 0"]),
        ("-c*min(x,z)", "R+", ["c >= 0"], True),
    ],
    ids=str,
)
def test_a_proof_does_not_serve_another_claim(claim):
    with pytest.raises(CertificateError):
        check_proof(parse_claim(*claim), PROOF)


@pytest.mark.parametrize(
    "proof",
    [
        changed(1, phi="2*x"),
        changed(1, states="max(x,z)"),
        changed(1, rule="inner_product"),
        changed(1, on="(0,inf)"),
        changed(1, given=["c > 1"]),
        changed(2, factor="1"),
        changed(2, **{"is": "cnd"}),
        changed(2, **{"from": []}),
        changed(2, **{"from": [1, 1]}),
        PROOF[:1],
        [*PROOF, PROOF[0]],
        [step("constant", "-1", value="-1"), *changed(2, **{"from": [2]})],
    ],
)
def test_a_changed_step_is_rejected(proof):
    with pytest.raises(CertificateError):
        check_proof(BROWNIAN, proof)


def test_a_proof_of_one_case_is_no_proof():
    with pytest.raises(CertificateError, match=r"the conclusion .* one case only"):
        check_proof(parse_claim("k(x,z) = c", "R"), [step("constant", "c if c > 0", value="c")])


def test_conditional_negativity_proves_only_a_conditional_claim():
    assert check_proof(parse_claim("-(x-z)^2", "R", conditional=True), DISTANCE)
    for formula, conditional in [("-(x-z)^2", False), ("(x-z)^2", False), ("(x-z)^2", True)]:
        with pytest.raises(CertificateError):
            check_proof(parse_claim(formula, "R", conditional=conditional), DISTANCE)


@pytest.mark.parametrize("formula", ["exp(-x)", "-exp(-x)"])
@pytest.mark.parametrize("conditional", [False, True])
def test_a_statement_about_a_function_proves_no_kernel(formula, conditional):
    proof = [step("known", "exp(-x) is monotone", name="exp")]
    with pytest.raises(CertificateError):
        check_proof(parse_claim(formula, "R+", conditional=conditional), proof)


def test_an_origin_of_another_dimension_is_rejected():
    proof = [
        step("constant", "-(sum(x^0) - sum(z^0))^2 is cnd on R^n", value="0"),
        step("centre", "-2*(sum(x^0) - 2)^2 on R^n", 1, origin="[0,0]"),
    ]
    with pytest.raises(CertificateError, match="step 2"):
        check_proof(parse_claim("-2*(sum(x^0) - 2)*(sum(z^0) - 2)", "R^n"), proof)


@pytest.mark.parametrize(
    "proof",
    [
        None,
        {},
        tuple(PROOF),
        [],
        PROOF[:1] * (MAX_STEPS + 1),
        ["minimum"],
        [{}],
        *(changed(2, **{"from": value}) for value in ([0], [2], [3], [-1], [True], ["1"], 1)),
        changed(2, rule="trust_me"),
        changed(2, context="1"),
        changed(2, premise="1"),
        changed(2, factor=1),
        changed(2, factor="__import__('os')"),
        changed(2, states="9^9^9"),
        changed(2, on="Q"),
        changed(2, given="c > 0"),
        changed(2, given=[1]),
        changed(2, given=["c"]),
        changed(2, given=["0 < c < 1"]),
        changed(2, generic=1),
        *(changed(2, **{"is": kind}) for kind in ("true", "radial", "radial 0", "radial 10001")),
        [step("constant", "1", value="1", kind="cnd")],
    ],
    ids=lambda proof: str(proof)[-40:] if len(proof or ()) < 3 else "long",
)
def test_a_malformed_proof_is_bad_input(proof):
    with pytest.raises(BrokenCertificateError):
        check_proof(BROWNIAN, proof)


@pytest.mark.thorough
def test_odd_data_never_crashes_a_rule():
    oddities = ["x", "z", "0", "-1", "inf", "[1]", "[x,z]", "[[1]]", "[[x,1],[1,z]]", "[[1],[2]]"]
    rng, rejected = random.Random(0), 0
    for instance in (Instance.of(row) for row in ROWS if row.mark == "+"):
        for name in instance.data:
            if data_types(instance.rule)[name] != "Expr" or name == "condition":
                continue
            odd = dataclasses.replace(instance, data=instance.data | {name: rng.choice(oddities)})
            try:
                odd.conclude()
            except UnprovedError:
                rejected += 1
    assert rejected > 100


def test_running_out_of_resources_is_no_rejection():
    value = "a^2 - a*b + b^2"
    claim = parse_claim(f"k(x,z) = {value}", "R+")
    small = patch("kernproof.checker.algebra.signs.MAX_SOLVED_SIZE", 0)
    with small, pytest.raises(UnprovedError) as caught:
        check_proof(claim, [step("constant", f"{value} on R+", value=value)])
    assert caught.value.exhausted
    assert "a limit on the checker's work" in str(caught.value)


SQUARES = "a^2 - a*b + b^2"  # only Z3 shows that this is >= 0


@pytest.mark.parametrize(
    ("assume", "given"),
    [([], ""), ([f"(1 + {SQUARES})^-1 < 2"], ""), ([], f"1/(1 + {SQUARES}) < 2")],
)
def test_a_stall_in_z3_does_not_cost_the_proof(monkeypatch, assume, given):
    solve = Query.solve

    def stalled(query, seconds):
        return solve(query, seconds=None) if seconds is None else ("unknown", {})

    monkeypatch.setattr(Query, "solve", stalled)
    claim = parse_claim(f"k(x,z) = {SQUARES}", "R", assume)
    aside = [step("constant", f"1 if {given}", value="1")] if given else []
    assert check_proof(claim, [*aside, step("constant", SQUARES, value=SQUARES)]).claim == claim


def test_what_earlier_steps_left_behind_cannot_fail_a_step():
    def spoilt_by_first_step(signs, term, relation):
        return len(signs._answers) > 0

    other = f"{SQUARES} + a^2"
    proof = [step("constant", value, value=value) for value in (other, SQUARES)]
    claim = parse_claim(f"k(x,z) = {SQUARES}", "R")
    assert check_proof(claim, proof, Limits(spoilt_by_first_step)).claim == claim


def test_a_limit_reached_in_one_step_does_not_excuse_another(monkeypatch):
    monkeypatch.setattr("kernproof.checker.algebra.signs.MAX_SOLVED_SIZE", 0)
    value = f"abs({SQUARES})"
    proof = [step("constant", value, value=value), step("constant", "-1", value="-1")]
    with pytest.raises(CertificateError, match="step 2 does not hold"):
        check_proof(parse_claim("-1", "R"), proof)
