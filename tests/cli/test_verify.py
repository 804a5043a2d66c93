import io
import json
import sys

import pytest

import kernproof as kp
from kernproof.cli import main
from kernproof.engine import jobs
from kernproof.engine.verdict import Witness, observed
from tests.engine import jobs as misbehaving

RECORD = {
    "format": 1,
    "status": "refuted",
    "basis": "checked",
    "claim": {"formula": "x*z - 1", "domain": "R", "assume": []},
    "witness": {"kind": "negative", "parameters": {}, "points": [["0"]], "weights": ["1"]},
    "hints": [],
}
MOVED = RECORD | {"witness": RECORD["witness"] | {"points": [["2"]]}}


@pytest.fixture
def verify(tmp_path, capsys):
    def run(content, *options):
        path = tmp_path / "certificate.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return main(["verify", str(path), *options]), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("content", "status", "text"),
    [
        (RECORD, 0, "The certificate holds."),
        (json.dumps(RECORD, indent=2).replace("\n", "\r\n").encode("utf-16"), 0, "REFUTED"),
        (MOVED, 1, "REJECTED"),
        (RECORD | {"status": "undecided"}, 3, "neither a proof nor a witness"),
        (observed("k", Witness("undefined", ["a", "b"])).to_dict(), 3, "running code"),
        (RECORD | {"format": 2}, 2, "its format is 2"),
        (b"PROVED  x*z", 2, "not JSON"),
        (b"[" * 100_000, 2, "nested too deeply"),
        (b" " * 10_000_001, 2, "limit"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, int | str) else "",
)
def test_exit_status(verify, content, status, text):
    found, output = verify(content)
    assert found == status
    assert text in output


def test_json(verify):
    assert json.loads(verify(RECORD, "--json")[1]) == RECORD
    assert json.loads(verify(MOVED, "--json")[1])["status"] == "rejected"


def test_a_checker_that_runs_out_of_time_could_not_tell(verify, monkeypatch):
    monkeypatch.setattr(jobs, "replay", misbehaving.hang)
    status, output = verify(RECORD, "--timeout", "0.1")
    assert (status, "time limit" in output) == (3, True)


def test_standard_input(monkeypatch):
    data = json.dumps(kp.check("exp(x*z)", timeout=120).to_dict()).encode()
    for padding, status in [(0, 0), (10_000_000, 2)]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data + b" " * padding)))
        assert main(["verify", "-"]) == status
