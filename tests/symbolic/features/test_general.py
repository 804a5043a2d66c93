"""General terms, summed as they are printed, against the kernel itself."""

import itertools
import math
import re

import numpy as np
import pytest
import sympy

import kernproof as kp
from kernproof.checker.features import context_for
from kernproof.claim import parse_claim, parse_expression
from kernproof.features.jobs import other_maps
from kernproof.numeric.evaluate import at_points, gram
from kernproof.samples import SAMPLING
from kernproof.symbolic.features import coefficient_formulas as formulas
from kernproof.symbolic.features.taylor import Taylor

WHOLE = ["integer(d)", "d >= 1", "c >= 0"]
TERMS = 13


def instances(term, indices, values):
    """The features that a line of the output stands for, from its text alone."""

    def value(text, known):
        return int(at_points(parse_expression(text), [[0]], known)[0])

    endless = re.match(r"k = (\d+),", indices)
    ranged = re.match(r"k from (\d+) to (\w+)", indices)
    ks = range(int(endless[1]), TERMS) if endless else [0]
    for k in range(int(ranged[1]), value(ranged[2], values) + 1) if ranged else ks:
        known = values | {"k": k}
        if vector := re.search(r"vector a of (\w+) whole numbers with sum\(a\) == (.+)", indices):
            size, total = (value(text, known) for text in vector.groups())
            for a in itertools.product(range(total + 1), repeat=size):
                if sum(a) == total:
                    yield re.sub(r"\ba\b", str(list(a)), term), known
        elif "i from 0 to" in indices:
            yield from ((term.replace("[i]", f"[{i}]"), known) for i in range(values["n"]))
        else:
            yield term, known


@pytest.mark.parametrize(
    ("formula", "domain", "assume", "values"),
    [
        ("(dot(x,z) + c)^d", "R^n", WHOLE, {"c": 0.7, "d": 4}),
        ("(dot(x,z) + c)^d", "R^n", WHOLE, {"c": 0, "d": 3}),
        ("(2*x*z + c)^d", "R", WHOLE, {"c": 3, "d": 5}),
        ("(3*dot(x,z))^d", "R^n", WHOLE, {"d": 3}),
        ("(dot(x,z) + 1)^d - 1", "R^n", WHOLE, {"d": 3}),
        ("(dot(x,z) + 2)^6", "R^n", [], {}),
        ("(dot(x,z) + 1)^3 - 3*dot(x,z)", "R^n", [], {}),
        ("dot(x^2, z^2)^2 + sum(x)*sum(z)", "R^n", [], {}),
        ("sum(cos(x-z))", "R^n", [], {}),
        ("exp(-(x-z)^2/2)", "R", [], {}),
        ("s^2*exp(-norm(x-z)^2/(2*l^2))", "R^n", ["l > 0"], {"s": -2, "l": 1.3}),
        ("exp(-(x[0]-z[0])^2 - 2*(x[1]-z[1])^2)", "R^2", [], {}),
        ("exp(-(x-z)^2)^2", "R", [], {}),
        ("prod(exp(-(x-z)^2))", "R^n", [], {}),
        ("exp(dot(x,z)) - 1 - dot(x,z)", "R^n", [], {}),
        ("exp(dot(x,z)^2)", "R^n", [], {}),
        ("x*z*exp(x*z)", "R", [], {}),
        ("3^(x*z)", "R", [], {}),
        ("cosh(2*dot(x,z))", "R^2", [], {}),
        ("sinh(dot(x,z))", "R^n", [], {}),
        ("exp(x*z) + 1/(2 - x*z)", "(-1,1)", [], {}),
        ("1/(1 - dot(x,z))", "ball^n", [], {}),
        ("1/(3 - x*z)^2", "[-1,1]", [], {}),
        ("(1 - x*z)^(-p)", "(-1,1)", ["p > 0"], {"p": 2.5}),
        ("1/sqrt(1 - x*z)", "(-1,1)", [], {}),
        ("2 - sqrt(1 - x*z)", "[-1,1]", [], {}),
        ("-log(1 - x*z/2)", "[-1,1]", [], {}),
        ("pi - acos(x*z)", "[-1,1]", [], {}),
        ("exp(cos(x-z)/4)", "R", [], {}),
        ("exp(-(x-z)^2)*cos(x-z) + x*z", "R", [], {}),
    ],
)
def test_the_general_term_sums_to_the_kernel(formula, domain, assume, values):
    claim = parse_claim(formula, domain, assume)
    size = claim.domain.dimension or 2
    points = np.random.default_rng(0).uniform(-0.3, 0.3, (6, size))
    phi = kp.feature_map(formula, domain, assume, timeout=None)
    lines = phi.to_dict()["general"]
    terms = [each for line in lines for each in instances(*line.values(), values | {"n": size})]
    features = np.array([at_points(parse_expression(t), points, known) for t, known in terms])
    expected = gram(claim.formula, points, parameters=values)
    np.testing.assert_allclose(features.T @ features, expected, rtol=1e-9, atol=1e-12)
    assert phi.count.subs(values | {"n": size}) in (len(terms), sympy.oo)


@pytest.mark.parametrize(
    ("formula", "domain", "count"),
    [
        ("exp(-norm(x-z)^2)", "R^2", math.comb(14, 2)),
        ("exp(-norm(x-z)^2)", "R^n", math.comb(14, 2)),
        ("exp(exp(x*z))", "R", 13),
        ("prod(1/(2 - x*z))", "[-1,1]^2", 13**2),
        ("tan(x*z)", "[-1,1]", 6),
    ],
)
def test_the_first_terms_and_what_is_left_out_make_up_the_kernel(formula, domain, count):
    claim = parse_claim(formula, domain)
    points = np.random.default_rng(0).uniform(-0.8, 0.8, (6, claim.domain.dimension or 2))
    phi = kp.feature_map(formula, domain, order=12, timeout=None)
    features = phi.transform(points)
    rest = gram(parse_expression(phi.to_dict()["left_out"]), points)
    assert features.shape[1] == count
    np.testing.assert_allclose(features @ features.T + rest, gram(claim.formula, points))
    assert np.abs(rest).max() < 1e-3


@pytest.mark.parametrize(
    "function", ["exp(exp(x))", "tan(x)/(2 - x)", "sqrt(4 + x^2)*asin(x)", "2^x*log(3 + x)^2"]
)
def test_taylor_coefficients_are_those_of_sympy(function):
    t = sympy.Symbol("x")
    exact = Taylor(context_for(parse_claim("x*z", "R"), SAMPLING))(parse_expression(function), 6)
    expr = kp.FeatureMap([function], "[0,0.5]", timeout=None).features[0].subs("x0", t)
    expected = [float(expr.diff(t, k).subs(t, 0)) / math.factorial(k) for k in range(6)]
    np.testing.assert_allclose([at_points(c.expr(), [[0]])[0] for c in exact], expected, atol=1e-14)


def test_a_wrong_formula_fails_its_test(monkeypatch):
    context, function = context_for(parse_claim("x*z", "R"), SAMPLING), parse_expression("exp(x)")
    right = formulas.find_coefficient_formula(context, function)
    assert right is not None
    monkeypatch.setattr(
        formulas,
        "_formula_for",
        lambda *_: formulas.CoefficientFormula(right.constant, right.core, step=2),
    )
    assert formulas.find_coefficient_formula(context, function) is None


def test_a_series_is_not_offered_where_it_diverges():
    (reason,) = other_maps(parse_claim("1/(1 - x*z)^2", "(2,3)"), order=3, ordered=False)
    assert "converges" in reason


def test_the_result_says_what_it_rests_on():
    formulas = ["dot(x,z)^2", "exp(dot(x,z))", "exp(exp(dot(x,z)))", "sum(x)*sum(z)"]
    bases = [kp.feature_map(formula, timeout=None).to_dict()["basis"] for formula in formulas]
    assert bases == ["multinomial", "tested", "first terms", "checked"]
