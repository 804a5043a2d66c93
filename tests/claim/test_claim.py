"""Claims: assumptions, shapes, the domain that is inferred, and records."""

import pytest

from kernproof.claim import parse_assumptions, parse_claim
from kernproof.claim.reading import claim_from_dict
from kernproof.errors import InputError

UNKNOWNS = ["kernel(k1)", "function(f)", "map(phi)", "psd(B)"]


@pytest.mark.parametrize(
    ("text", "comparisons"),
    [
        ("c >= 0", ["c >= 0"]),
        ("0 < p <= 2", ["0 < p", "p <= 2"]),
        ("a*b ≥ 1", ["a*b >= 1"]),
        ("l == 0.5", ["l == 0.5"]),
        ("a != 0, b > 0 and c < 0", ["a != 0", "b > 0", "c < 0"]),
        ("0 < a < inf", ["0 < a"]),
        ("-inf < a <= 1", ["a <= 1"]),
    ],
)
def test_comparisons(text, comparisons):
    assert list(map(str, parse_assumptions(text).comparisons)) == comparisons


def test_declarations():
    assumptions = parse_assumptions(["integer(d, m)", *UNKNOWNS])
    assert assumptions.integers == {"d", "m"}
    assert dict(assumptions.unknowns) == {"k1": "kernel", "f": "function", "phi": "map", "B": "psd"}


@pytest.mark.parametrize(
    ("assume", "words"),
    [
        *[("c", "expected a comparison"), ("c = 1", "write =="), ("c >", "ends"), ("", "ends")],
        *[("x > 0", "the domain restricts"), ("[a,b] > 0", "not vectors"), ("a > inf", "inf")],
        *[("integer(x)", "name of your own"), ("integer(2*a)", "name of your own")],
        *[("kernel(exp)", "name of your own"), ("integer()", "name of your own")],
        (["kernel(k)", "function(k)"], "cannot be both"),
        (["function(f)", "f(1) > 0"], "holds at every point"),
        *[(3, "list of texts"), ({"c": 1}, "list of texts"), ([3], "is text")],
        (["a > 0"] * 1001, "limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_assumptions(assume, words):
    with pytest.raises(InputError) as caught:
        parse_assumptions(assume)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("exp(-norm(x-z)^2)", "R^n"),
        ("min(x,z)", "R"),
        ("x[0]*z[2]", "R^3"),
        ("x @ [[2,1],[1,2]] @ z", "R^2"),
        ("norm((x-z)/[1,2,3])", "R^3"),
        ("k1(phi(x), phi(z))*f(x)*f(z) + x @ B @ z + k1", "R^n"),
    ],
)
def test_without_a_domain_the_widest_that_fits_is_taken(formula, domain):
    claim = parse_claim(formula, None, UNKNOWNS)
    assert (str(claim.domain), claim.domain_inferred) == (domain, True)


@pytest.mark.parametrize(
    ("formula", "domain", "words"),
    [
        ("exp(-(x-z)^2)", "R^3", "gives 3 numbers, not one"),
        ("exp(-(x-z)^2)", "R^3", "did you mean exp(-norm(x-z)^2)?"),
        ("x*z", "R^n", "did you mean dot(x,z)?"),
        ("x[0]*z[0]", "R^n", "fixed dimension"),
        ("x[2]*z[0]", "R^2", "no such entry"),
        ("x[-3]*z[0]", "R^2", "no such entry"),
        ("dot(x[:3], z)", "R^2", "slice does not fit"),
        ("dot(x[1:1], z)", "R^2", "slice does not fit"),
        ("dot(x, z[0])", "R^2", "does not fit"),
        ("sum(x*z*[1,2,3])", "R^2", "does not fit"),
        ("sum(x*z*[1,2])", "R^n", "does not fit"),
        ("delta(x, [1,2,3])*z[0]", "R^2", "does not fit"),
        ("x @ [[1,2],[3,4]] @ z", "R^3", "does not fit"),
        ("x @ [[1,2],[3]] @ z", "R^2", "rows"),
        ("sum([x, z])", "R^2", "a list holds numbers"),
        ("sum([[x,z],[z,x]])", "R", "not a matrix"),
        ("norm(x-z, 0)", "R^2", "positive number"),
        ("norm(x, z)", "R", "positive number"),
        ("dot(phi(x), z)", "R^n", "does not fit"),
        ("k1(x, z[0])", "R^2", "does not fit"),
        ("B*x*z", "R", "only multiply a vector"),
        ("x @ B @ z + x[0] @ B @ z[0]", "R^2", "different lengths"),
        ("f*x*z", "R", "needs an argument"),
    ],
)
def test_shapes_that_do_not_fit(formula, domain, words):
    with pytest.raises(InputError) as caught:
        parse_claim(formula, domain, UNKNOWNS)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ("(xᵀz + c)^d", None, ["c >= 0", "integer(d)"]),
        ("-‖x - y‖", "S^n", [], True),
        ("k(s, t) = s*y", "R"),
        ("k(s, t) = s*y", "R", ["y > 0"]),
        ("k(s, t) = c", "R"),
        ("k1 + x @ B @ z", None, UNKNOWNS),
    ],
    ids=str,
)
def test_a_record_reads_back(arguments):
    claim = parse_claim(*arguments)
    assert claim_from_dict(claim.to_dict()) == claim


@pytest.mark.parametrize(
    "record",
    [
        None,
        [],
        {},
        {"formula": 1},
        {"formula": "1", "conditional": "1"},
        {"formula": "1", "domain": 1},
    ],
    ids=str,
)
def test_a_broken_record(record):
    with pytest.raises(InputError):
        claim_from_dict(record)
