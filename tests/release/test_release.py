"""What commit 3810e13 stored opens, whole. Never regenerate these files."""

import json
import pickle
import zipfile
from pathlib import Path

import pytest

import kernproof as kp
from tests.release.observations import observe

HERE = Path(__file__).parent
PICKLES = zipfile.Path(HERE / "3810e13.zip")
EXPECTED = json.loads((PICKLES / "expected.json").read_text())
CERTIFICATES = [*map(json.loads, (HERE / "3810e13.jsonl").read_text().splitlines())]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_object_answers_as_it_did(name):
    loaded = pickle.loads((PICKLES / f"{name}.pickle").read_bytes())
    for stored in (loaded, pickle.loads(pickle.dumps(loaded))):
        observed = observe(stored, takes=name.split("-")[0])
        assert observed["facts"] == EXPECTED[name]["facts"]
        assert observed["numbers"] == pytest.approx(EXPECTED[name]["numbers"], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("record", CERTIFICATES, ids=lambda record: record["claim"]["formula"])
def test_a_stored_certificate_verifies(record):
    assert kp.verify(record, timeout=None).status == record["status"]
