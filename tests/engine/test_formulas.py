import copy
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kernproof as kp
from kernproof.checker.rules.known import TABLE
from kernproof.checker.steps import RULES
from kernproof.engine import jobs, worker
from kernproof.engine.retired_steps import RETIRED
from kernproof.engine.verdict import Witness, attributed_to, observed
from kernproof.errors import BrokenCertificateError
from kernproof.files.certificates import as_certificate
from tests.engine import jobs as misbehaving

STORED = Path(__file__).parents[1] / "certificates"
SAMPLES = sorted(STORED.glob("*.json"))
PROOFS = list(map(json.loads, (STORED / "every-rule.jsonl").read_text().splitlines()))
PATIENT = {"timeout": 120}


@pytest.fixture(scope="module")
def proved():
    return kp.check("min(x,z)*(x*z + c)^2", "[0,inf)", ["c >= 0"], **PATIENT).to_dict()


@pytest.fixture(scope="module")
def refuted():
    return kp.check("(x*z + c)^2", **PATIENT).to_dict(hints=False)


def test_the_record_has_the_documented_shape():
    record = kp.check("x*z - 1", **PATIENT).to_dict(hints=False)
    assert list(record) == ["format", "status", "basis", "claim", "witness", "hints"]
    assert record["claim"] == {"formula": "x*z - 1", "domain": "R", "assume": []}
    assert (record["format"], record["status"], record["basis"]) == (1, "refuted", "checked")


def test_a_witness_can_be_checked_by_hand():
    witness = kp.check("(x*z + c)^2", **PATIENT).witness
    c, pairs = witness.parameters["c"], list(zip(witness.points, witness.weights, strict=True))
    total = sum(v * w * (p[0] * q[0] + c) ** 2 for p, v in pairs for q, w in pairs)
    assert witness.value == total < 0


def test_a_seed_fixes_the_result_in_a_worker_in_the_caller_and_in_threads():
    def outcome(timeout):
        return kp.check("tanh(dot(x,z))", timeout=timeout, seed=7).to_dict(hints=False)

    with ThreadPoolExecutor(2) as pool:
        first, *others = pool.map(outcome, [120, None, 120, None])
    assert first["status"] == "refuted"
    assert others == [first] * 3


def test_the_caller_loads_nothing_heavy():
    code = """
import sys, kernproof as kp
assert "hint" in str(kp.check("(x*z + c)^2", timeout=120))
assert kp.verify(kp.check("x*z", timeout=120)).status == "proved"
assert not {"sympy", "numpy", "flint", "z3"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_time_limit_gives_undecided_and_leaves_no_time_for_hints(monkeypatch):
    monkeypatch.setattr(jobs, "decide", misbehaving.doubt_then_hang)
    worker.run(misbehaving.nap, 0, **PATIENT)  # the half second is not for starting a process
    verdict = kp.check("x*z", timeout=0.5)
    assert (verdict.status, verdict.hints) == ("undecided", ())
    assert verdict.evidence == {"reason": "the time limit of 0.5 s ran out", "tried": ["a start"]}


def test_a_claim_that_kills_its_worker_is_undecided(monkeypatch):
    monkeypatch.setattr(jobs, "decide", misbehaving.die)
    assert kp.check("x*z", **PATIENT).evidence["reason"] == "the worker process died"


@pytest.mark.parametrize(
    "options",
    [{"timeout": t} for t in (0, -1, float("nan"), "5", True)]
    + [{"seed": s} for s in (-1, 1.5, None)]
    + [{"assume": ["c > 1", "c < 0"]}],
)
def test_bad_settings(options):
    with pytest.raises(kp.InputError):
        kp.check("c*x*z", **options)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_certificates_of_format_1_hold_for_good(path):
    record = json.loads(path.read_text())
    assert kp.verify(path, **PATIENT).status == record["status"]
    assert all(kp.verify(hint, **PATIENT).status == "proved" for hint in record["hints"])


@pytest.mark.parametrize("record", PROOFS, ids=lambda record: record["claim"]["formula"])
def test_stored_proofs_hold_for_good(record):
    assert kp.verify(record, timeout=None).status == "proved"


def test_every_rule_and_known_function_is_in_a_stored_proof():
    steps = [step for record in PROOFS for step in as_certificate(record).body]
    assert {step["rule"] for step in steps} == {*RULES, *RETIRED}
    known = {(step["is"].split()[0], step["name"]) for step in steps if step["rule"] == "known"}
    assert known == {(kind, name) for kind, names in TABLE.items() for name in names}


def test_verify_takes_a_dict_text_bytes_or_a_verdict(proved):
    text = json.dumps(proved)
    for form in (proved, text, text.encode("utf-16"), kp.verify(proved)):
        assert kp.verify(form, **PATIENT).to_dict() == proved


def test_verify_runs_no_search(proved, refuted):
    code = """
import json, sys, kernproof as kp
for record in json.load(sys.stdin):
    assert kp.verify(record, timeout=None).status == record["status"]
assert not [name for name in sys.modules if name.startswith(("kernproof.symbolic", "numpy"))]
"""
    records = json.dumps([proved, refuted])
    subprocess.run([sys.executable, "-c", code], input=records, text=True, check=True)


def changed(record, *path, to):
    record = place = copy.deepcopy(record)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = to
    return record


def test_tampering_is_rejected(proved, refuted):
    points = refuted["witness"]["points"]
    for forged in [
        changed(proved, "claim", "formula", to="min(x,z)*(x*z - c)^2"),
        changed(proved, "claim", "domain", to="R"),
        changed(proved, "claim", "assume", to=[]),
        changed(proved, "claim", "assume", to=["c > 1", "c < 0"]),
        changed(proved, "proof", to=proved["proof"][:-1]),
        changed(proved, "proof", to=proved["proof"][1:]),
        changed(proved, "status", to="refuted"),
        changed(refuted, "status", to="proved"),
        changed(refuted, "witness", "points", to=[["0"]] * len(points)),
        changed(refuted, "witness", "parameters", "c", to="1"),
        changed(refuted, "claim", "assume", to=["c >= 0"]),
        changed(refuted, "claim", "domain", to="[100,101]"),
    ]:
        with pytest.raises(kp.CertificateError):
            kp.verify(forged, **PATIENT)


def test_what_was_not_checked_is_not_repeated(refuted):
    extra = {
        "hints": [{"text": "LIE"}],
        "notes": ["LIE"],
        "kernel": "LIE",
        "evidence": {"a": "LIE"},
    }
    verdict = kp.verify(refuted | extra | {"proof": "LIE"}, **PATIENT)
    assert verdict.to_dict() == refuted
    assert "LIE" not in str(verdict) + verdict._repr_html_()
    doubt = kp.verify(refuted | extra | {"status": "undecided"})
    assert doubt.status == "undecided"
    assert "LIE" not in json.dumps(doubt.to_dict())


def test_a_traced_proof_replays_but_an_observation_does_not(proved):
    assert kp.verify(attributed_to(kp.verify(proved), "my_kernel")).to_dict() == proved
    with pytest.raises(kp.CertificateError, match="observed"):
        kp.verify(observed("k", Witness("undefined", ["a", "b"])))


@pytest.mark.parametrize(
    ("key", "value"),
    [("format", v) for v in (2, "1", True, None)]
    + [("status", v) for v in ("PROVED", [], None)]
    + [("claim", v) for v in (None, [], {"formula": '__import__("os")'}, {"formula": 1})]
    + [("proof", v) for v in (None, [], {}, "qed", [1], [{}], [{"rule": "trust me"}])]
    + [("basis", "hearsay")],
)
def test_a_broken_certificate_is_bad_input(proved, key, value):
    with pytest.raises(kp.InputError) as caught:
        kp.verify(proved | {key: value}, **PATIENT)
    assert isinstance(caught.value, kp.CertificateError)


@pytest.mark.parametrize("source", [None, 5, [], "", "-", "\0", "no such file", b"\xff\xfe\0"])
def test_what_is_no_certificate_at_all(source):
    with pytest.raises(BrokenCertificateError):
        kp.verify(source)
