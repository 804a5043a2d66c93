import pytest

from kernproof.checker.proof import check_proof
from kernproof.claim import parse_claim
from kernproof.claim.reading import claim_from_dict
from kernproof.report.narration import narrate
from kernproof.symbolic.proof.prove import QUICK_EFFORT, find_proof
from tests.corpus import UNDECIDED, read_claims
from tests.sampling import sampled
from tests.symbolic.rewritings import rewritten

CORPUS = read_claims("claims")
VALID = [record for record in CORPUS if record["valid"]]
# Valid, and beyond the search: docs/rules.md lists their kinds.
OUT_OF_REACH = {"survey-152"}
MORE = [record for record in read_claims("true") if record["id"] not in OUT_OF_REACH]
(GASPARI_COHN,) = (r["formula"] for r in read_claims("literature") if "gasparicohn" in r["id"])
RECIPES = [
    ["expanded", "reordered"],
    ["factored", "swapped"],
    ["norms", "rescaled", "expanded"],
    ["stretched", "norms", "reordered"],
]


def name(record):
    return record["id"]


def proof_of(claim):
    attempt = find_proof(claim)
    assert attempt.steps, attempt.stuck
    return check_proof(claim, attempt.steps)


@pytest.mark.parametrize("record", sampled(VALID, 2, name) + sampled(MORE, 24, name))
def test_valid_claims_are_proved(record):
    claim = claim_from_dict(record)
    assert proof_of(claim).claim == claim


@pytest.mark.parametrize("record", sampled(VALID, 10, name))
def test_a_claim_is_proved_however_it_is_written(record):
    claim = claim_from_dict(rewritten(record, RECIPES[VALID.index(record) % len(RECIPES)]))
    assert proof_of(claim).claim == claim


# Multiplied out, these no longer show the quotient or the layer on which their proofs rest.
ONLY_AS_TYPED = {"lsq-bart-depth1", "rf-ave", "nt-relu-ntk-depth2"}
RESPELLED = [
    (record, RECIPES[index % len(RECIPES)])
    for index, record in enumerate(r for r in read_claims("literature") if r["valid"])
    if record["id"] not in UNDECIDED | ONLY_AS_TYPED
]


@pytest.mark.parametrize("case", sampled(RESPELLED, 25, lambda case: case[0]["id"]))
def test_an_entry_of_a_catalogue_is_proved_however_it_is_written(case):
    claim = claim_from_dict(rewritten(*case))
    assert proof_of(claim).claim == claim


@pytest.mark.parametrize(
    ("rule", "formula", "domain"),
    [
        ("polya", "where(abs(x-z) < 1, 1 - abs(x-z)/2, 1/(2*abs(x-z)))", "R"),
        ("every_dimension", "(1 - norm(x-z)^2)*(1 + norm(x-z)^2)^(-3)", "R^2"),
        ("lower_dimension", GASPARI_COHN, "R^2"),
        ("even_series", "cosh(sqrt(dot(x,z)))", "(0,inf)^n"),
    ],
)
def test_the_search_reaches_a_rare_rule(rule, formula, domain):
    assert rule in {step["rule"] for step in proof_of(parse_claim(formula, domain)).steps}


FALSE = [record for record in CORPUS if not record["valid"]]
NEAR_MISSES = [record for record in read_claims("false") if record["family"] == "boundary"]


@pytest.mark.parametrize("record", sampled(FALSE + NEAR_MISSES, 16, name))
def test_false_claims_are_not_proved(record):
    attempt = find_proof(claim_from_dict(record), effort=2 * QUICK_EFFORT)
    assert attempt.steps is None
    assert attempt.stuck


def test_the_gaussian_reads_like_an_exercise_solution():
    lines = narrate(proof_of(parse_claim("exp(-g*norm(x-z)^2)", assume="g > 0")))
    assert [
        tuple("".join(map(str, p)) for p in (line.statement, line.reason)) for line in lines
    ] == [
        ("dot(x,z)", "inner product"),
        ("2*g*dot(x,z)", "(1), scaled by 2*g >= 0"),
        ("exp(2*g*dot(x,z))", "exp of (2)"),
        ("exp(-g*norm(x-z)^2)", "f(x) * (3) * f(z), with f(x) = exp(-g*norm(x)^2)"),
    ]


def test_a_failed_side_condition_comes_back_with_values_that_break_it():
    attempt = find_proof(parse_claim("(dot(x,z) + c)^2"))
    assert "c >= 0" in map(str, attempt.conditions)
    assert any(values["c"] < 0 for values in attempt.counter_parameters)


def test_what_is_not_defined_is_named():
    assert "x*z > 0" in find_proof(parse_claim("x*z + 0*log(x*z)")).stuck


def test_the_search_repeats_itself():
    claim = parse_claim("(1 + norm(x-z))*exp(-norm(x-z)) + cos(sum(x-z))")
    assert find_proof(claim).steps == find_proof(claim).steps is not None
