"""Shaped parameters, outputs, derivatives, strictness and catalogues, against known answers."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import jv

import kernproof as kp
from kernproof.kernels import Formula
from tests.corpus import UNDECIDED, read_claims
from tests.reference_arrays import gram_at
from tests.reference_evaluator import real
from tests.sampling import sampled

ENTRIES = read_claims("literature") + read_claims("catalogues")
QUESTIONS = ("domain", "assume", "conditional", "variogram", "strict")
DAMPED = "exp(-a*abs(x-z))*(cos(b*(x-z)) + c*sin(b*abs(x-z)))"
BIVARIATE = "[[exp(-abs(x-z)), r*exp(-2*abs(x-z))], [r*exp(-2*abs(x-z)), exp(-3*abs(x-z))]]"


def is_plainly_false(record):
    return not (record["valid"] or record.get("conditional") or record.get("variogram"))


def arrays_of(verdict):
    return {array.name for array in verdict.claim.assumptions.arrays}


def by_id(record):
    return record["id"]


def decide(record, timeout=None):
    asked = {key: record[key] for key in QUESTIONS if key in record}
    return kp.check(record["formula"], timeout=timeout, **asked)


@pytest.mark.parametrize("record", sampled(read_claims("shapes") + read_claims("strict"), 3, by_id))
def test_a_claim_gets_its_answer_and_its_certificate_replays(record):
    verdict = decide(record)
    assert verdict.status == ("proved" if record["valid"] else "refuted")
    assert kp.verify(verdict.to_dict(hints=False), timeout=None).status == verdict.status


@pytest.mark.parametrize(
    "record", sampled([r for r in ENTRIES if r["id"] not in UNDECIDED], 32, by_id)
)
def test_an_entry_of_a_catalogue_gets_its_answer(record):
    assert decide(record).status == ("proved" if record["valid"] else "refuted")


@pytest.mark.thorough
@pytest.mark.parametrize("record", [r for r in ENTRIES if r["id"] in UNDECIDED], ids=by_id)
def test_no_other_entry_gets_the_wrong_answer(record):
    if record.get("conditional") and record["formula"].startswith("[["):
        pytest.skip("a conditional claim has one output")
    assert decide(record, timeout=10).status != ("refuted" if record["valid"] else "proved")


@pytest.mark.thorough
def test_the_spectrum_of_a_witness_is_negative_by_quadrature():
    witness = kp.check("max(0, 1-norm(x-z))^2", "R^4", timeout=None).witness
    frequency = float(witness.points[0][0])
    transform, error = quad(lambda r: (1 - r) ** 2 * r**2 * jv(1, frequency * r), 0, 1, limit=500)
    assert witness.kind == "spectrum"
    assert transform + error < 0


@pytest.mark.parametrize("domain", ["R+^2", "R+ x {0,1}"])
def test_a_derivative_is_one_sided_at_the_end_of_an_interval(domain):
    verdict = kp.check("diff(abs(x[0])*abs(z[0]), x[0], z[0])", domain, timeout=None)
    assert verdict.status == "proved"


def test_a_derivative_in_an_empty_sum_refutes_nothing():
    assert kp.check("sum(diff(abs(x-z), x, z), j, 1, 0)", "R", timeout=None).status != "refuted"


@pytest.mark.parametrize("formula", ["[[1, 0], [0, 1]]*x*z", "diff((x*z + 1)^2, x, z)"])
@pytest.mark.parametrize("job", [Formula, kp.feature_map])
def test_jobs_that_need_one_number_refuse_outputs_and_derivatives(job, formula):
    with pytest.raises(kp.InputError, match="is not taken here"):
        job(formula)


FALSE_WITH_ARRAYS = [
    ("exp(-(x-z) @ inv(A) @ (x-z))*det(A)", "R^2", ["matrix(A, 2, 2)", "det(A) > 0"]),
    ("trace(A)*outer(x, z)", "R^2", ["matrix(A, 2, 2)"]),
    ("sum(w[q]*cos(q*(x-z)), q, 0, Q-1)", "R", ["vector(w, Q)"]),
    ("diff(exp(-norm(x-z)^2), x, x)", "R^2", []),
    ("-diff(exp(-norm(x-z)^2), x[0], z[0])", "R^2", []),
    ("(eye(2) + outer(x-z, x-z))*exp(-norm(x-z)^2)", "R^2", []),
    ("B[x[1], z[1]]*x[0]*z[0]", "R x {0,1}", ["matrix(B, 2, 2)"]),
]
FALSE_SHAPES = [
    *(
        (r["formula"], r["domain"], r["assume"])
        for r in read_claims("shapes")
        if is_plainly_false(r)
    ),
    *FALSE_WITH_ARRAYS,
]


@pytest.mark.parametrize(("formula", "domain", "assume"), FALSE_SHAPES)
def test_the_reference_evaluator_confirms_a_witness(formula, domain, assume):
    verdict = kp.check(formula, domain, assume, timeout=None)
    witness = verdict.witness
    if witness.kind == "spectrum" or verdict.claim.assumptions.symbols.keys() - arrays_of(verdict):
        pytest.skip("it has no Gram matrix of numbers and arrays alone")
    gram = gram_at(verdict.claim, witness)
    if witness.kind == "negative":
        weights = np.array([*map(real, witness.weights)])
        assert weights @ gram @ weights == pytest.approx(float(witness.value), rel=1e-3)
        assert witness.value < 0
    elif witness.kind == "asymmetric":
        assert abs(gram[0, 1] - gram[1, 0]) > 1e-12
    else:
        assert None in gram


@pytest.mark.parametrize(
    ("formula", "domain", "assume", "ending"),
    [
        (DAMPED, "R", ["a > 0", "b > 0"], "b*abs(c) <= a, by its spectrum; that is also necessary"),
        ("exp(-a*norm(x-z))*cos(b*norm(x-z))", "R^2", ["a > 0", "b > 0"], "proved if b <= a"),
        (BIVARIATE, "R", [], "r^2 <= 45/64, by its spectrum; that is also necessary"),
        (BIVARIATE, "[0,1]", [], "r^2 <= 45/64, by its spectrum"),
        (f"{DAMPED} + exp(-(x-z)^2)*x*z", "R", ["a > 0", "b > 0"], "by its spectrum"),
    ],
)
def test_a_hint_is_called_necessary_only_for_the_whole_kernel_on_the_whole_space(
    formula, domain, assume, ending
):
    assert kp.check(formula, domain, assume, timeout=None).hints[0].text.endswith(ending)


MATERN = "(1 + sqrt(5)*abs(x-z)/m + 5*(x-z)^2/(3*m^2))*exp(-sqrt(5)*abs(x-z)/m)"


@pytest.mark.parametrize(
    "formula",
    [
        f"c*exp(-2*sin(pi*abs(x-z)/p)^2)*{MATERN} + 1",
        f"(c*{MATERN}*cos(x-z) + 1)*exp(-abs(mod(x-z+p, 2*p) - p)) + x*z",
    ],
)
def test_a_part_is_proved_however_deep_it_lies(formula):
    assert kp.check(formula, "R", ["c > 0", "m > 0", "p > 0"], timeout=None).status == "proved"
