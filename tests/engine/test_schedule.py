from kernproof.claim import parse_claim
from kernproof.engine import schedule
from kernproof.engine.outcome import Proof, Refutation, Undecided
from kernproof.numeric.witness import WitnessSearch
from kernproof.symbolic.proof.prove import find_proof


def decide(formula):
    *_, last = schedule.decide(parse_claim(formula), 0)
    return last


def test_a_fault_in_one_search_costs_only_its_own_answers(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schedule, "draft_proof", lambda *_: 1 / 0)
        assert isinstance(decide("tanh(x*z)"), Refutation)
    monkeypatch.setattr(WitnessSearch, "advance", lambda _: 1 / 0)
    assert isinstance(decide("exp(x*z)"), Proof)
    assert "ZeroDivisionError" in decide("-x*z").tried[-1]


def test_a_search_that_lies_proves_nothing(monkeypatch):
    proof_of_another = find_proof(parse_claim("x*z"))
    for search in ("draft_proof", "find_proof"):
        monkeypatch.setattr(schedule, search, lambda *_: proof_of_another)
    monkeypatch.setattr(WitnessSearch, "advance", lambda _: None)
    outcome = decide("x*z - 1")
    assert isinstance(outcome, Undecided)
    assert "the checker did not accept" in outcome.tried[-1]


def test_a_draft_that_the_checker_refuses_is_searched_for_again(monkeypatch):
    proof_of_another = find_proof(parse_claim("x*z"))
    monkeypatch.setattr(schedule, "draft_proof", lambda *_: proof_of_another)
    assert isinstance(decide("exp(x*z)"), Proof)
