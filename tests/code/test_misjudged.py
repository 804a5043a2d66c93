import pytest

import kernproof as kp
from tests.corpus.misjudged import CASES


def is_quick(case):
    """Text that may be refused starts no search."""
    return "error" in case["allowed"] and isinstance(case["kernel"], str)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=name, marks=() if is_quick(case) else pytest.mark.thorough)
        for name, case in CASES.items()
    ],
)
def test_the_answer_is_an_allowed_one(case):
    try:
        status = kp.check(case["kernel"], timeout=120, **case["options"]).status
    except kp.InputError:
        status = "error"
    assert status in case["allowed"]
