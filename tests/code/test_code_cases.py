"""Every labelled kernel gets its answer, and every refutation is seen again without kernproof."""

import copy

import numpy as np
import pytest

from kernproof import verify
from kernproof.testing import assertions, fuzz
from tests.corpus import more_kernels, user_kernels

ALLOWED = {"passes": ("proved", "undecided"), "fuzzed": ("undecided",)}
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(1, 5))]
THREE_POINTS_SUFFICE = ["boxcar", "too_smooth", "timestamps", "any_overlap", "nearest", "overlap"]
THREE_POINTS_SUFFICE += ["nan_for_twins", "molecules", "bags"]
CASES = {**user_kernels.CASES, **more_kernels.CASES}
SLOW = ["sklearn_any_nu", "cone_with_a_branch", "triangle_in_the_plane"]  # others are of their kind
NAMES = [pytest.param(name, marks=[pytest.mark.thorough] * (name in SLOW)) for name in CASES]


def decide(case, seed):
    # No effort turns a valid kernel into a proved one, and a little keeps the suite quick.
    effort = 0.15 if case["expect"] in ALLOWED and seed == 0 else 1
    timeout = 2 if case["kernel"] is more_kernels.guarded_root else 60  # its formula is invalid
    settings = (None, (), False, timeout, seed, None, case.get("parameters"), effort)
    kernel = copy.deepcopy(case["kernel"])  # some keep state from one seed to the next
    return assertions._decide(kernel, assertions._request(case["where"], *settings))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NAMES)
def test_the_answer(name, seed):
    case = CASES[name]
    verdict = decide(case, seed)
    assert verdict.status in ALLOWED.get(case["expect"], [case["expect"]]), verdict.describe(False)
    if verdict.status != "refuted":
        return
    if verdict.basis == "checked":
        assert verify(verdict).status == "refuted"
    if name in THREE_POINTS_SUFFICE:
        assert len(verdict.witness.points) <= 4
    script = verdict.evidence["reproduce"]
    assert "kernproof" not in script
    raised = "the code raises" in verdict.witness.detail or "Error" in verdict.witness.detail
    undefined = verdict.witness.kind == "undefined"
    expected = (
        (AssertionError, ValueError, ArithmeticError) if raised or undefined else AssertionError
    )
    with pytest.raises(expected), np.errstate(all="ignore"):
        exec(script, {"kernel": case["kernel"]})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "name", [name for name, case in user_kernels.CASES.items() if case["expect"] == "refuted"]
)
def test_the_fuzzer_alone_refutes(name, seed):
    case = user_kernels.CASES[name]
    verdict = fuzz(case["kernel"], case["where"], style=case["style"], seed=seed, timeout=60)
    assert (verdict.status, verdict.basis) == ("refuted", "observed")
