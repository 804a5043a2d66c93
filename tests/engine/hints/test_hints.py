from fractions import Fraction

import pytest

import kernproof as kp
from kernproof.engine import jobs
from kernproof.engine.hints.bounds import Bound, simplest_between, weakest_bound


def hints(formula, domain=None, *assume):
    return kp.check(formula, domain, assume, timeout=300).hints


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        (["(dot(x,z)+c)^2"], "proved if c >= 0"),
        (["exp(-norm(x-z)^p)"], "proved if 0 < p <= 2"),
        (["(3*c-1)*x*z"], "proved if c >= 1/3"),
        (["s*exp(-norm(x-z)^2/(2*l^2))"], "proved if l != 0 and s >= 0"),
        (["(x*z+1)^d"], "proved if d is an integer and d >= 0"),
        (["x @ [[1,r],[r,1]] @ z", None, "r >= 0"], "proved if r <= 1"),
        (["a*k1(x,z)", None, "kernel(k1)"], "proved if a >= 0"),
        (["a*min(x,z)"], "proved on [0,inf) if a >= 0"),
        (["max(0, 1-norm(x-z))"], "proved on R, refuted from R^2"),
        (["3*dot(x,z) - sum(x)*sum(z)"], "proved on R^3, refuted from R^4"),
        (["2*dot(x,z)^2 - 1", "S^2"], "proved on S^1, refuted from S^2"),
        (["min(x,z)"], "proved on [0,inf)"),
        (["exp(x[0]*z[0])*min(x[1],z[1])"], "proved on R x [0,inf)"),
        (["gcd(x,z)", "N"], "proved on N+"),
        (["1/(1-dot(x,z))"], "proved on ball^n"),
        (
            ["sin(x-z)/(x-z)"],
            "undefined at x = z, and proved once its limit fills the hole: sinc(x-z)",
        ),
        (["abs(x-z)*besselk(1,abs(x-z))"], "the hole: where(x-z == 0, 1, "),
        (["(1+norm(x-z,1))*exp(-norm(x-z,1))", "R^2"], "proved with the Euclidean norm"),
        (["-norm(x-z)"], "conditionally positive, which is enough for an SVM with a bias"),
        (["norm(x-z)^2"], "exp(-norm(x-z)^2) is proved"),
        (["exp(-abs(x-z)^3)"], "exp(-abs(x-z)^2)"),
        (["(1+x*z)^4 - 6.001*(x*z)^2"], "proved with 6 in place of 6.001"),
        (["exp(norm(x-z)^2)"], "proved with one change: exp(-norm(x-z)^2)"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_hint_is_a_certificate(claim, text):
    found = hints(*claim)
    assert any(text in hint.text for hint in found), [hint.text for hint in found]
    for record in (hint.to_dict() for hint in found):
        assert kp.verify(record, timeout=300).status == "proved"
        assert "limit" not in record or kp.verify(record["limit"], timeout=300).status == "refuted"


def test_a_hint_keeps_the_assumptions_it_adds_to():
    (hint,) = hints("a*b*x*z", "[0,1]", "a > 0")
    assert hint.to_dict()["claim"] == {
        "formula": "a*b*x*z",
        "domain": "[0,1]",
        "assume": ["a > 0", "b >= 0"],
    }


def test_one_bad_dimension_says_nothing_of_the_next_unless_the_witness_embeds():
    (hint,) = (each for each in hints("prod(-1 + 0*x*z)*(-1)") if each.kind == "dimension")
    assert hint.text == "proved on R, refuted on R^2"


def test_a_pole_is_no_hole():
    assert not [hint for hint in hints("1/(x-z)^2") if hint.kind == "hole"]


def test_hints_are_sought_once_and_only_on_request(monkeypatch):
    calls = []
    monkeypatch.setattr(jobs, "advise", lambda *arguments: calls.append(arguments) or ())
    verdict = kp.check("(x*z + c)^2", timeout=None)
    assert (verdict.to_dict(hints=False)["hints"], repr(verdict)[:8], calls) == ([], "<Verdict", [])
    assert verdict.hints == verdict.hints == kp.check("x*z", timeout=None).hints == ()
    assert len(calls) == 1


@pytest.mark.parametrize("end", ["1", "2", "3/2", "7/3", "6"])
def test_a_bound_moves_out_to_a_simple_end(end):
    start = Bound("p", 1, Fraction(1))
    assert weakest_bound(start, lambda b: b.value <= Fraction(end), whole=False).value == Fraction(
        end
    )


def test_simplest_between_agrees_with_brute_force():
    fractions = sorted({Fraction(a, b) for a in range(-9, 10) for b in range(1, 6)})
    finer = {Fraction(a, b) for a in range(-99, 100) for b in range(1, 11)}
    for low, high in zip(fractions, fractions[2:], strict=False):
        found = simplest_between(low, high)
        assert low < found < high
        assert found.denominator == min(f.denominator for f in finer if low < f < high)
