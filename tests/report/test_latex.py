from xml.etree import ElementTree

import pytest

import kernproof as kp
from kernproof.claim import parse_claim, parse_domain, parse_expression
from kernproof.report.latex import LATEX, escape
from kernproof.report.mathml import MATHML, math
from tests.engine.corpus import CLAIMS


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(dot(x,z)+c)^d", r"(\langle x,z\rangle +c)^{d}"),
        ("exp(-norm(x-z,1)/l)", r"\mathrm{exp}\left(-\frac{\lVert x-z\rVert _{1}}{l}\right)"),
        ("x-(z-1)", "x-(z-1)"),
        ("(-x)^2 - x^2", "(-x)^{2}-x^{2}"),
        ("(x^2)^3", "(x^{2})^{3}"),
        ("(x/z)^2", r"\left(\frac{x}{z}\right)^{2}"),
        ("2*3*x", r"2\cdot 3\,x"),
        ("2*(1/2)", r"2\cdot \frac{1}{2}"),
        ("x*(-z)", r"x\,(-z)"),
        ("1e-20^x", "(10^{-20})^{x}"),
        ("x[0]^2", "x_{0}^{2}"),
        ("factorial(x+z)", "(x+z)!"),
        ("besselk(nu,x)", r"K_{\nu }(x)"),
        ("x @ z", r"x^{\top }z"),
    ],
)
def test_brackets_and_signs_keep_the_meaning(formula, expected):
    assert LATEX(parse_expression(formula)).strip() == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lambda", r"\lambda"),
        ("σ", r"\sigma"),
        ("sigma_f", r"\sigma _{f}"),
        ("k1", "k_{1}"),
        ("length_scale", r"\mathit{length\_scale}"),
        ("é", r"\textit{\'{e}}"),
    ],
)
def test_names(name, expected):
    assert LATEX.name(name).strip() == expected


def test_domains():
    assert LATEX.piece(parse_domain("R^2 x [0,inf)")).strip() == r"\mathbb{R}^{2}\times [0,\infty )"
    assert LATEX.piece(parse_domain("{0,1}^n")).strip() == r"\{0,1\}^{n}"


def test_prose_stays_text():
    assert escape(r"\input 5% & $x_1$") == r"\ensuremath{\backslash}input 5\% \& \$x\_1\$"


def test_mathml_is_well_formed_for_the_whole_corpus():
    for record in CLAIMS:
        claim = parse_claim(record["formula"], record["domain"], record["assume"])
        tree = ElementTree.fromstring(math(MATHML(claim.formula)))
        for element in tree.iter():
            assert element.tag not in ("msup", "msub", "mfrac") or len(element) == 2
        assert set(claim.formula.points) <= {element.text for element in tree.iter("mi")}


def test_the_number_of_a_line_does_not_read_as_a_value():
    verdict = kp.check("exp(-norm(x-z)^2)", timeout=None)
    assert "exp of (2)" in verdict.latex() and "exp of (2)" in verdict._repr_html_()
    assert "exp of (2)" in str(verdict)
