"""Shaped parameters, outputs, derivatives, strictness and catalogues, against known answers."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import jv

import kernproof as kp
from kernproof.kernels import Formula
from tests.corpus import read_claims
from tests.sampling import sampled

QUESTIONS = ("domain", "assume", "conditional", "variogram", "strict")


def by_id(record):
    return record["id"]


def decide(record, timeout=None):
    asked = {key: record[key] for key in QUESTIONS if key in record}
    return kp.check(record["formula"], timeout=timeout, **asked)


@pytest.mark.parametrize("record", sampled(read_claims("shapes") + read_claims("strict"), 2, by_id))
def test_a_claim_gets_its_answer_and_its_certificate_replays(record):
    verdict = decide(record)
    assert verdict.status == ("proved" if record["valid"] else "refuted")
    assert kp.verify(verdict.to_dict(hints=False), timeout=None).status == verdict.status


@pytest.mark.thorough
@pytest.mark.parametrize("record", read_claims("literature"), ids=by_id)
def test_no_entry_of_a_catalogue_gets_the_wrong_answer(record):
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
@pytest.mark.parametrize(
    "job", [Formula, kp.feature_map, lambda formula: kp.check_gram(formula, np.eye(3)[:, :1])]
)
def test_jobs_that_need_one_number_refuse_outputs_and_derivatives(job, formula):
    with pytest.raises(kp.InputError, match="only check takes"):
        job(formula)
