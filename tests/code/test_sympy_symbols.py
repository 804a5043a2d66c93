import pytest
import sympy as sp
from sympy import Lambda, Symbol

import kernproof as kp
from kernproof.code.sympy_claims import sympy_claim

x, y, z, x0, x1, x2, z0, z1, c, n = sp.symbols("x y z x0 x1 x2 z0 z1 c n")
s, t, p0, q0 = sp.symbols("s t x0 z0", positive=True)
u, v = (sp.MatrixSymbol(name, n, 1) for name in "xz")
a, b = (sp.IndexedBase(name, positive=True) for name in "xz")


def unordered(formula):
    return sp.sympify(formula.replace("[", "_").replace("]", "").replace("@", "*"))


@pytest.mark.parametrize(
    ("expression", "formula", "domain"),
    [
        ((x - x0) * (z - x0), "(x - x0)*(z - x0)", "R"),
        (x * y * z0, "x*z*z0", "R"),
        (x * Symbol("x'"), "x*z", "R"),
        (x1 * z1 * Symbol("y0"), "x[0]*y0*z[0]", "R"),
        (p0 * q0 + x1 * z1, "x[0]*z[0] + x[1]*z[1]", "(0,inf) x R"),
        (a[1] * b[1], "x[1]*z[1]", "(0,inf)^2"),
        (u.T * v, "x @ z", "R^n"),
        (Lambda((x, z), x * z * Symbol("x", real=True)), "x_*x*z", "R"),
        (Lambda((x1, x2), x1 * x2), "x*z", "R"),
        (Lambda(((x, y), (c, n)), x * c + y * n), "z[0]*x[0] + z[1]*x[1]", "R^2"),
    ],
)
def test_the_points_are_found(expression, formula, domain):
    claim, _ = sympy_claim(expression, None, (), False)
    assert (unordered(claim.text), str(claim.domain)) == (unordered(formula), domain)


@pytest.mark.parametrize(
    "names", ["w^+ w^-", "l ℓ", "a1 a₁", "e e_", "pi π", r"\mu mu", "c c' c_prime", "1 2", "c c c_"]
)
def test_different_symbols_are_different_parameters(names):
    symbols = [sp.Dummy(name) for name in names.split()]
    claim, _ = sympy_claim(x * z + sum(symbols), None, (), False)
    assert len(claim.parameters) == len(symbols)


@pytest.mark.parametrize(
    ("expression", "options", "message"),
    [
        (x * z * Symbol("x", real=True), {}, "both would be x"),
        (x1 * z1 + Symbol("x_1"), {}, "both would be x"),
        ((x - x0) * (z - z0), {}, "both whole and with subscripts"),
        (sp.exp(-((x1 - x2) ** 2)), {}, "which of x1, x2"),
        (sp.Abs(s - t), {}, "which of s, t"),
        (sp.sympify("(1 - xy)**2"), {}, "product of points"),
        (x * Symbol("z", positive=True), {}, "other point"),
        (x * z * Symbol("c", imaginary=True) ** 2, {}, "not to be a real number"),
        (x * z + c - Symbol("c", real=True), {"assume": "c > 0"}, "could be 2 symbols"),
        (x * z + c - Symbol("e"), {"assume": "c > e"}, "is the constant"),
        (n * u.T * v, {}, "is the dimension"),
        (u * v.T, {}, "not one number"),
    ],
)
def test_a_doubtful_reading_is_refused(expression, options, message):
    with pytest.raises(kp.InputError, match=message):
        kp.check(expression, **options)


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        (x * z / Symbol("c", nonzero=True) ** 2, "proved"),
        (x * z / c**2, "refuted"),
        (x * z * (Symbol("p", prime=True) - 2), "proved"),
        (x * z * (Symbol("k", even=True) ** 2 - 1) ** 3, "refuted"),
        (x * z / (Symbol("k", even=True) - 1) ** 2, "undecided"),
        (1 / (Symbol("x", nonzero=True) * Symbol("z", nonzero=True)), "undecided"),
    ],
)
def test_a_counterexample_satisfies_the_declarations(expression, status):
    assert kp.check(expression, timeout=None).status == status


def test_a_feature_keeps_its_symbols_apart():
    with pytest.raises(kp.InputError, match="one name"):
        kp.FeatureMap([x0 * (c - Symbol("c", real=True))])
