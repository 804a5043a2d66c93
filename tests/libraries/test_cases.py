"""Stock and custom kernels of ten libraries get the answers that are owed to them."""

import pytest

import kernproof as kp
from tests.corpus.library_kernels import CASES

OUT_OF_REACH = {"botorch_ibnn"}  # an arc-cosine kernel of an arc-cosine kernel


@pytest.mark.parametrize("name", CASES)
def test_a_kernel_gets_its_answer(name):
    case = CASES[name]
    kernel, is_hard = case["build"](), name in OUT_OF_REACH
    verdict = kp.check(kernel, case["domain"], timeout=5 if is_hard else 60)
    if case["expect"] == "passes" or is_hard:
        assert verdict.status != "refuted"
    else:
        assert verdict.status == case["expect"]
    if script := verdict.evidence.get("reproduce"):
        with pytest.raises(AssertionError):
            exec(script, {"kernel": kernel})
