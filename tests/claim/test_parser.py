"""Formulas: their forms, their other spellings, their errors and their limits."""

from fractions import Fraction

import pytest

from kernproof.claim import parse_claim, parse_expression
from kernproof.claim.expr import PI, E, X, Z, call, number, parameter
from kernproof.claim.numbers import rational_value
from kernproof.errors import InputError

UNARY = (
    "abs sign floor sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh sinc erf erfc "
    "gamma factorial sum prod norm min max"
)
BINARY = "dot norm min max binomial besselj besseli besselk gcd lcm delta"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[
            ("0.1", "1/10"),
            ("1/3", "1/3"),
            ("1e-9", "1/1000000000"),
            ("1_000", 1000),
            (".5", "1/2"),
        ],
        *[("2.", 2), ("2E+2", 200), ("0**0", 1), ("½", "1/2"), ("2³", 8), ("2⁻¹", "1/2")],
        *[("-2^2", -4), ("2^3^2", 512), ("2^-1", "1/2"), ("2^-1*4", 2), ("(-2)^3", -8)],
        *[("8/4/2", 1), ("8/4*2", 4), ("8 - 4 - 2", 2), ("1 + 2*3", 7), ("2*-3", -6), ("--2", 2)],
        *[("1 - -1", 2), ("6÷2×3", 9), ("2·3", 6), ("3−1", 2), ("2*3^2", 18), ("1/2²", "1/4")],
    ],
)
def test_numbers_are_exact_and_precedence_is_pythons(text, value):
    assert rational_value(parse_expression(text)) == Fraction(value)


def test_every_function_is_read():
    for name in UNARY.split():
        assert parse_expression(f"{name}(x)") == call(name, X)
    for name in BINARY.split():
        assert parse_expression(f"{name}(x, 2)") == call(name, X, 2)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("pi*e", PI * E),
        ("x[0] + z[-1]", X.entry(0) + Z.entry(-1)),
        ("x @ [[2,1],[1,2]] @ z", X @ call("list", call("list", 2, 1), call("list", 1, 2)) @ Z),
        ("where(x <= z, 1, 2)", call("where", X <= Z, 1, 2)),
        ("gamma*lambda*σ", parameter("gamma") * parameter("lambda") * parameter("σ")),
        ("x/x", call("/", X, X)),
        ("0*x", call("*", number(0), X)),
    ],
)
def test_forms_are_read_without_simplifying(text, tree):
    assert parse_expression(text) == tree


SPELLINGS = {
    "dot(x,z)": [
        *("dot(x,y)", "dot(x,x')", "dot(x,x′)", "xᵀz", "xᵀy", "xᵀx'", "x^T z", "x·z", "x⋅z"),
        *("<x, z>", "⟨x, z⟩", "np.dot(x, z)", "x.dot(z)", "np.inner(x, y)", "k(s, t) = dot(s,t)"),
        *("K(u,v)=uᵀv", "k(x, x') = x·x'", "k(z, x) = dot(z,x)", "dot(𝑥,𝑧)"),
    ],
    "x @ z": ["x.T @ z", "xᵀ@z"],
    "(dot(x,z) + c)^d": ["(xᵀz+c)^d", "(x·z + c)**d", "pow(dot(x,z) + c, d)"],
    "norm(x-z)": ["‖x−z‖", "||x-z||", "∥x-y∥", "np.linalg.norm(x - z)"],
    "norm(x-z, 1)": ["‖x-z‖₁", "||x-z||_1"],
    "norm(x-z, inf)": ["‖x-z‖_∞", "norm(x-z, np.inf)"],
    "exp(-norm(x-z)^2/(2*σ^2))": ["exp(−‖x−z‖²/(2·σ²))", "np.exp(-||x-z||**2/(2*σ**2))"],
    "abs(x-z)": ["|x-z|", "np.abs(x-z)", "math.fabs(x - z)"],
    "abs(abs(x) - abs(z))": ["||x| - |z||"],
    "abs(x)*abs(z)": ["|x|*|z|"],
    "sqrt(x*z)": ["√(x*z)", "math.sqrt(x*z)"],
    "sqrt(x)*z": ["√x*z"],
    "pi*x*z": ["π*x*z", "np.pi*x*z", "math.pi*x*z"],
    "log(acos(x*z))": ["ln(arccos(x*z))", "np.log(np.arccos(x*z))"],
    "sinc(pi*(x-z))": ["np.sinc(x-z)"],
    "where(0 < x, where(x < z, 1, 2), 2)": ["where(0 < x < z, 1, 2)"],
}


@pytest.mark.parametrize(
    ("plain", "typed"), [(plain, typed) for plain, each in SPELLINGS.items() for typed in each]
)
def test_a_spelling_reads_as_its_plain_form_and_shows_it(plain, typed):
    claim = parse_claim(typed, "R")
    assert claim.formula == parse_expression(plain) == parse_expression(claim.text)
    assert claim.typed == typed


def test_y_is_a_parameter_where_there_is_a_z():
    assert parse_claim("y*x*z", "R").parameters == ("y",)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("2x*z", "x", "2*x*z"),
        ("x z", "z", "x*z"),
        ("(x+1)(z+1)", "(", "(x+1)*(z+1)"),
        ("x*t", "t", "k(x, t) ="),
        ("x1*z1", "z1", "x[0]"),
        ("expp(x*z)", "expp", "did you mean exp?"),
        ("f(x)*f(z)", "f", "function(f)"),
        ("exp(x, z)", "exp", "takes 1 argument, not 2"),
        ("where(x < z, 1)", "where", "takes 3 arguments"),
        ("where(x, 1, z)", ",", "expected a comparison"),
        ("exp(x*z", "(", "never closed"),
        ("x*z)", ")", "unexpected"),
        ("x*z +", "", "the text ends"),
        ("x < z", "<", "where("),
        ("x if x > z else z", "if", "where("),
        ("x[0.5]*z", "0.5", "whole number"),
        ("x[0.5]*z", "0.5", "whole number"),
        ("x*z + []", "[", "empty"),
        ("x!*z", "!", "factorial"),
        ("x % z", "%", "floor"),
        ("e^{x*z}", "{", "round brackets"),
        (r"\exp(x*z)", "\\", "LaTeX"),
        ("xᵀz^2", "^", "not clear"),
        ("x*z*x'", "'", "no z"),
        ("k(s, s) = s", "k", "two different names"),
        ("k(s, t) = s*t*x", "x", "name of a point"),
        ("np.tau*x*z", "np.tau", "not a constant"),
        ("x.__class__", "__class__", "not part of the formula language"),
        ("__import__(x)", "__import__", "not Python code"),
        ('__import__("os")', '"', "unexpected character"),
        ("x*z\0", "\0", "unexpected character"),
        ("x*z + inf", "inf", "inf is no number"),
    ],
)
def test_an_error_names_the_place_and_the_cause(text, place, words):
    with pytest.raises(InputError) as caught:
        parse_claim(text, "R")
    assert text[slice(*caught.value.span)] == place
    assert words in str(caught.value)


@pytest.mark.parametrize("formula", ["", " \n", None, 3, b"x*z"])
def test_what_is_no_formula(formula):
    with pytest.raises(InputError):
        parse_claim(formula)


@pytest.mark.parametrize(
    ("within", "past"),
    [
        ("x*z" + " " * 9997, "x*z" + " " * 9998),
        ("(" * 100 + "x" + ")" * 100, "(" * 101 + "x" + ")" * 101),
        ("sin(" * 100 + "x" + ")" * 100, "sin(" * 101 + "x" + ")" * 101),
        ("x" + "/2" * 100, "x" + "/2" * 101),
        ("x" + "+1" * 4000, "(" * 9000),
        ("|x|", "|" * 9000),
        ("x^x^x", "x^" * 4000 + "x"),
        ("√√x", "√" * 9000 + "x"),
        ("9^9", "9^9^9"),
        ("1e3000", "1e999999999"),
        ("1e-3000", "1e-999999999"),
        ("9" * 3000, "9" * 5000),
        ("x[0]", "x[" + "9" * 5000 + "]"),
        ("factorial(1000)", "factorial(10^9)"),
        ("1e2000*1e1000", "1e3000*1e3000"),
        ("(1/2)^1000", "(1/2)^(10^9)"),
    ],
    ids=lambda text: f"{text[:12]}...{len(text)}",
)
def test_limits(within, past):
    assert parse_claim(within, "R")
    with pytest.raises(InputError, match=r"limit|expected|ends"):
        parse_claim(past, "R")
