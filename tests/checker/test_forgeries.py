"""Certificates, maps and spellings that would pass one claim off as another."""

import pytest

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.features import Table, confirm, context_for
from kernproof.checker.proof import check_proof
from kernproof.checker.witness.check import check_witness
from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import parse_claim, parse_expression
from kernproof.engine.assumptions import require_satisfiable
from kernproof.errors import BrokenCertificateError, CertificateError, InputError
from kernproof.samples import SAMPLING

SIGNS = "{-1,1}^n"
ENTRIES_OF_MINUS_ONE = "cos(2*asin(x))"


def constant(value, on, **more):
    return [{"rule": "constant", "value": value, "states": value, "is": "psd", "on": on, **more}]


def test_a_false_claim_is_not_proved_by_counting_equal_entries_once():
    # The first factor hides the fault from samples in three dimensions.
    claim = parse_claim(f"-(sum(x^0) - 3)^2*(sum({ENTRIES_OF_MINUS_ONE}) + 1)^2", SIGNS)
    witness = ExactWitness.from_dict({"kind": "negative", "points": [["1", "1"]], "weights": ["1"]})
    assert check_witness(claim, witness).value == "-1"
    with pytest.raises(CertificateError):
        check_proof(claim, constant("0", SIGNS))


@pytest.mark.parametrize("reduction", ["sum", "prod", "norm"])
def test_the_addition_formulas_keep_a_vector_a_vector(reduction):
    claim = parse_claim(f"{reduction}({ENTRIES_OF_MINUS_ONE})", SIGNS)
    context = Context(Scope(claim.domain, claim.assumptions))
    assert not context.equal(claim.formula, parse_expression(f"{reduction}(-1)"))


def test_a_case_of_a_feature_keeps_a_vector_a_vector():
    table = Table.of([parse_expression("where(c > 0, 1, 2)*sum(where(c > 0, 1, x))")])
    right, wrong = (parse_claim(kernel, "R^2", ["c > 0"]) for kernel in ("4", "1"))
    confirm(context_for(right, SAMPLING), right.formula, table)
    with pytest.raises(UnprovedError):
        confirm(context_for(wrong, SAMPLING), wrong.formula, table)


def test_a_division_by_zero_in_an_impossible_case_is_rejected():
    with pytest.raises(CertificateError, match="divides by 0"):
        check_proof(parse_claim("1", "R"), constant("1/0", "R", given=["0 != 0"]))
    with pytest.raises(InputError, match="divides by 0"):
        require_satisfiable(parse_claim("c*x*z", "R", ["c == 0", "1/c > 0"]))


def test_a_matrix_before_another_is_transposed():
    claim = parse_claim("x @ [[1,2],[0,1]]ᵀ[[1,2],[0,1]]z")
    assert claim == parse_claim("x @ ([[1,0],[2,1]] @ [[1,2],[0,1]] @ z)")


@pytest.mark.parametrize(
    ("formula", "assume", "message"),
    [
        ("k(s, t) = min(s,t)", ["s > 0"], "s is a point"),
        ("gcd(x,y)", ["integer(y)"], "y is a point"),
        ("k(s, t) = ‖s-t‖_x", [], "x is the name of a point"),
        ("‖x-z‖_z", [], "the p of norm"),
        ("‖x-z‖_B", ["psd(B)"], "the p of norm"),
        ("exp(-xᵗz)", [], "a raised letter"),
        ("exp(-xʼz)", [], "a raised letter"),
        ("xⁿ*zⁿ + x*z", ["integer(n)", "n >= 0"], "a raised letter"),
        ("(x*z).max(0)", [], "takes no argument"),
        ("x*z/c^2", ["1/c < inf"], "inf is no number"),
        ("x*z", ["0 < x < inf"], "parameters only"),
        ("x*z", ["x < inf"], "parameters only"),
        ("x*z", ["inf < inf"], "inf is no number"),
    ],
)
def test_what_would_be_read_as_another_claim_is_refused(formula, assume, message):
    with pytest.raises(InputError, match=message):
        parse_claim(formula, None, assume)


@pytest.mark.parametrize(("text", "unknowns"), [("2^(T(x))", {"T": "function"}), ("x^(T[0])", {})])
def test_an_exponent_is_not_printed_as_a_transpose(text, unknowns):
    power = parse_expression(text, unknowns)
    assert power.op == "^"
    assert parse_expression(str(power), unknowns) == power


def test_a_quotient_past_the_limit_on_digits_is_refused():
    with pytest.raises(InputError, match="too large"):
        parse_claim("x*z", "[0,1e3000/1e-3000]")
    with pytest.raises(BrokenCertificateError, match="too large"):
        ExactWitness.from_dict(
            {"kind": "negative", "points": [["1e-3000/1e3000"]], "weights": ["1"]}
        )


def test_a_step_that_multiplies_out_past_that_limit_is_still_rejected():
    decay = {"rule": "known", "name": "exp", "states": "exp(-x)", "is": "monotone", "on": "R+"}
    cube = {"rule": "integrate", "from": [1], "f": "(1e3000*x + 1)^3", "states": "1"}
    with pytest.raises(CertificateError, match="step 2 does not hold"):
        check_proof(parse_claim("1", "R+"), [decay, cube | {"is": "bernstein", "on": "R+"}])
