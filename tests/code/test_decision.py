"""Each condition of a verdict on code is needed: without it, the verdict changes."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from kernproof.code.decision import Decision, FormulaEvidence, decide

PROVED = FormulaEvidence("proved", covers_every_call=True)
SHOWN = FormulaEvidence("refuted", code_fails_at_witness=True)
HIDDEN = FormulaEvidence("refuted", is_exact=True, code_agrees_at_witness=True)


@pytest.mark.parametrize(
    ("formula", "runs", "expected"),
    [
        (PROVED, {}, "PROVED"),
        (replace(PROVED, status="undecided"), {}, "UNDECIDED"),
        (replace(PROVED, covers_every_call=False), {}, "UNDECIDED"),
        (PROVED, {"compared": 0}, "UNDECIDED"),
        (PROVED, {"mismatch": "by 0.1"}, "UNDECIDED"),
        (PROVED, {"failure": object()}, "REFUTED_BY_RUNNING"),
        (SHOWN, {}, "REFUTED_BY_CHECKER"),
        (SHOWN, {"mismatch": "by 0.1"}, "UNDECIDED"),
        (HIDDEN, {}, "REFUTED_BY_CHECKER"),
        (replace(HIDDEN, is_exact=False), {}, "UNDECIDED"),
        (replace(HIDDEN, code_agrees_at_witness=False), {}, "UNDECIDED"),
        (HIDDEN, {"failure": object()}, "REFUTED_BY_RUNNING"),
    ],
)
def test_decide(formula, runs, expected):
    clean = {"compared": 1, "mismatch": "", "failure": None}
    assert decide(formula, SimpleNamespace(**clean | runs)) is Decision[expected]
