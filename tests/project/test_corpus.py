from pathlib import Path

import pytest

from tests import corpus
from tests.corpus import fingerprint, read_claims

SETS = {path.stem for path in Path(corpus.__file__).parent.glob("*.jsonl")} - {"witnesses"}


@pytest.mark.parametrize("name", sorted(SETS - {"held_out"}))
def test_no_held_out_claim_is_in_a_set_that_was_developed_on(name):
    developed_on = set(map(fingerprint, read_claims(name)))
    assert [r["id"] for r in read_claims("held_out") if fingerprint(r) in developed_on] == []


def test_renaming_a_parameter_makes_no_new_claim():
    one, other, third = (
        fingerprint({"formula": formula, "domain": "R"})
        for formula in ("exp(-g*(x - z)**2)", "exp(-a*(x-z)^2)", "cos(-a*(x-z)^2)")
    )
    assert one == other != third
