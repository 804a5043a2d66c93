"""The checker confirms a right map, and no wrong one."""

from fractions import Fraction

import pytest

from kernproof.checker.failure import UnprovedError
from kernproof.checker.features import Table, confirm, context_for, require_defined
from kernproof.claim import parse_claim, parse_expression
from kernproof.claim.expr import ONE, X, Z, call
from kernproof.samples import SAMPLING
from tests.checker.differential import is_false

PSD = ["a >= 0", "c >= 0", "a*c >= b^2"]
FIRST = "where(a == 0, 0, sqrt(a)*x[0] + b*x[1]/sqrt(a))"


def run(kernel, domain, assume, features):
    claim = parse_claim(kernel, domain, assume)
    confirm(
        context_for(claim, SAMPLING), claim.formula, Table.of(list(map(parse_expression, features)))
    )


@pytest.mark.parametrize(
    "case",
    [
        ("dot(x,z)^2", "R^2", [], ["x[0]^2", "x[1]^2", "sqrt(2)*x[0]*x[1]"]),
        ("dot(x,z)", "R^2", [], ["(x[0]+x[1])/sqrt(2)", "(x[0]-x[1])/sqrt(2)"]),
        ("cos(x-z)", "R", [], ["sin(x+1)", "cos(x+1)"]),
        ("x*z + 1/(x*z)", "(0,1)", [], ["x", "1/x"]),
        ("x^3*z^3", "{-1,0,1}", [], ["x"]),
        ("cos(pi*(x-z))", "Z", [], ["cos(pi*x)"]),
        ("min(x,z)", "{1,2}", [], ["1", "x-1"]),
        ("x @ [[a,b],[b,c]] @ z", "R^2", PSD, [FIRST, "x[1]*sqrt(where(a == 0, c, c - b^2/a))"]),
    ],
)
def test_a_right_map_is_confirmed_and_not_with_a_feature_more(case):
    *claim, features = case
    run(*claim, features)
    with pytest.raises(UnprovedError):
        run(*claim, [*features, "1e-30"])


@pytest.mark.parametrize(
    "case",
    [
        ("dot(x,z)^2", "R^2", [], ["x[0]^2", "x[1]^2", "x[0]*x[1]"]),
        ("c*x*z", "R", [], ["sqrt(c)*x"]),
        ("x*z", "R", [], ["sqrt(x)^2"]),
        ("x*z", "R", [], ["x^2/x"]),
        ("x^2*z/x", "R", [], ["x"]),
        ("(x + 1/z)^0*x*z", "R", [], ["x"]),
        ("x*z", "R", [], ["abs(x)"]),
        ("x*z", "(0,1)", [], ["1/x"]),
        ("x*z", "(0,1)", [], ["sqrt(x)"]),
        ("x^3*z^3", "{-1,0,2}", [], ["x"]),
        ("cos(pi*(x-z))", "R", [], ["cos(pi*x)"]),
        ("cos(pi*(x-z)/2)", "Z", [], ["cos(pi*x/2)"]),
        ("min(x,z)", "{1,2,3}", [], ["1", "x-1"]),
        ("x*z^3", "R", [], ["z*sqrt(x/z)*sqrt(z)"]),
        ("dot(x,z)", "R^2", [], ["x"]),
        ("dot(x,z)", "R^n", [], ["sum(x)"]),
        ("x*z", "R", [], ["x", "0*z"]),
        ("x*z + 1", "R", [], ["x"]),
        ("x + z", "{1,2}", [], ["x"]),
        ("-x*z", "{1,2}", [], ["x"]),
        ("x[0]*z[0]", "{0,1}^2", [], ["max(x)"]),
        ("1", "R", [], ["where(x > 0, 1, -1)"]),
        ("1", "R", [], ["where(a > 0, 1, 0) + where(b > 0, 0, 1)"]),
        ("(1 + x*z)^(1/2)", "(0,1)", [], ["1"]),
        ("(1 + x*z)^(-1)", "(0,1)", [], ["1"]),
        ("(1 + x*z)^a", "(0,1)", [], ["1"]),
        ("x @ [[a,b],[b,c]] @ z", "R^2", PSD, [FIRST, "x[1]*where(a == 0, 0, sqrt(c - b^2/a))"]),
        ("x @ [[a,b],[b,c]] @ z", "R^2", PSD, [FIRST, "x[1]*sqrt(c - b^2/a)"]),
    ],
)
def test_a_wrong_or_undefined_map_is_not(case):
    with pytest.raises(UnprovedError):
        run(*case)


def test_a_scale_may_not_depend_on_the_point():
    claim = parse_claim("k(x, z) = x^2", "R")
    with pytest.raises(UnprovedError):
        confirm(context_for(claim, SAMPLING), claim.formula, Table((X, ONE), (), ((0, ()),)))


@pytest.mark.parametrize("feature", ["z[0]", "x", "1/x[0]"])
def test_a_feature_is_a_number_that_is_defined_at_every_x(feature):
    context = context_for(parse_claim("dot(x,z)", "R^2"), SAMPLING)
    with pytest.raises(UnprovedError):
        require_defined(context, Table.of([parse_expression(feature)]))


def test_a_row_is_its_scale_times_its_letters():
    table = Table((parse_expression("1/2"),), (X, 1 / (1 + X)), ((0, (0, 0, 1)),))
    kernel = X**2 * Z**2 / (4 * (1 + X) * (1 + Z))
    assert context_for(parse_claim("x*z", "R+"), SAMPLING).equal(table.kernel(), kernel)


@pytest.mark.parametrize("domain", ["Z", "{-1,0,2}"])
def test_the_identities_of_a_discrete_set_are_true(domain):
    context = context_for(parse_claim("cos(pi*(x-z))", domain), SAMPLING)
    for fact in (*context.scope.given, call("==", X**3, context.term(X**3).expr())):
        assert not is_false(fact, (Fraction(2),), (Fraction(-1),), {})
