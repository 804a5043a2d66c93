import pytest

import kernproof as kp
from kernproof.notation import read_claim
from kernproof.report.mathtext import typeset
from kernproof.report.wording import formula


def test_a_formula_is_typeset_and_a_users_text_is_not():
    title = typeset(["costs $1 or $2: ", formula(read_claim("abs(x-z)/2"))])
    assert title == r"costs \$1 or \$2: $\frac{| x-z| }{2}$"


def test_what_matplotlib_cannot_set_stays_text():
    assert typeset([formula(read_claim("[[1, 2], [2, 1]]*x*z", "R"))]) == "[[1, 2], [2, 1]]*x*z"


def test_an_entry_near_the_largest_is_not_painted_like_zero():
    (image,) = kp.check("tanh(dot(x,z))").plot().axes[1].images
    assert image.norm(0) == pytest.approx(0.5)
    assert image.norm(0.964) > 0.95
