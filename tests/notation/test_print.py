"""Formulas as books and papers print them."""

import random
import re
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

import kernproof as kp
from kernproof.claim import parse_claim
from kernproof.claim.expr import PI, X, Z, call, number, parameter, transform
from kernproof.cli import main
from kernproof.kernels import Formula
from kernproof.notation import read_claim
from tests.corpus import read_claims

LINES = (Path(__file__).parent / "readings.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if line and line[0] != "#"])
def test_a_reading(line):
    typed, expected = line.split(" ==> ")
    formula, domain, *assume = [part.strip() for part in (typed + "##").split("##")]
    arguments = formula, domain or None, list(filter(None, assume))
    if expected.startswith("error: "):
        with pytest.raises(kp.InputError, match=re.escape(expected.removeprefix("error: "))):
            read_claim(*arguments)
        return
    claim = read_claim(*arguments)
    parts = claim.text, str(claim.domain), "; ".join(claim.assumptions.texts)
    assert " | ".join(filter(None, parts)) == expected


@pytest.mark.parametrize("row", read_claims("notation"), ids=lambda row: row["id"])
def test_the_corpus_gets_its_answers(row):
    verdict = kp.check(row["formula"], row["domain"], row["assume"], timeout=None)
    assert verdict.status == ("proved" if row["valid"] else "refuted")
    assert kp.verify(verdict.to_dict(hints=False), timeout=None).status == verdict.status


@pytest.mark.parametrize(
    ("typed", "first", "second"),
    [
        ("1/2‖x-z‖²", "1/2*norm(x-z)^2", "1/(2*norm(x-z)^2)"),
        ("2/π asin(xz)", "2/pi*asin(x*z)", "2/(pi*asin(x*z))"),
        ("e^xz", "exp(x*z)", "exp(x)*z"),
        ("z|x|^2H", "z*abs(x)^(2*H)", "z*abs(x)^2*H"),
    ],
)
def test_an_error_shows_both_readings_and_each_can_be_pasted_back(typed, first, second):
    with pytest.raises(kp.InputError) as raised:
        read_claim(typed)
    assert raised.value.span
    options = raised.value.suggestion.removeprefix("write ").split(" or ")
    assert [read_claim(each).text for each in options] == [first, second]


def test_two_names_between_bounds_get_a_note():
    verdict = kp.check("a*x*z", assume="0 < a, b < 1")
    assert "to bound both names, write 0 < a < 1, 0 < b < 1" in str(verdict)


@pytest.mark.parametrize(
    "text",
    [
        r"\frac{" * 200 + "x",
        r"\sqrt " * 1000 + "x",
        "|" * 5000,
        "x " * 6000,
        "a0 where " + ", ".join(f"a{i} = a{i + 1} a{i + 1}" for i in range(30)) + ", a30 = xz",
    ],
    ids=["fractions", "roots", "bars", "length", "definitions"],
)
def test_the_limits_hold(text):
    with pytest.raises(kp.InputError, match="limit"):
        read_claim(text)


def test_print_works_wherever_a_formula_goes(capsys):
    points = np.array([[0.0, 1.0], [2.0, 3.0]])
    inner = points @ points.T
    assert Formula(r"\frac{c}{n}\sum_{i=1}^n x_i y_i", c=4)(points) == pytest.approx(2 * inner)
    assert kp.check_gram("-xᵀy", points).status == "indefinite"
    assert len(kp.feature_map("(x₁y₁ + x₂y₂)²")) == 3
    assert kp.check(lambda x, z: np.minimum(x, z).sum(), "ℝ_+").status == "proved"
    assert main(["region", "min(x,y) - cxy", "--assume", "c ∈ ℝ", "--vary", "c=0:1:2",
                 "--domain", "0 ≤ x ≤ 1"]) == 0  # fmt: skip
    assert "min(x,z) - c*x*z" in capsys.readouterr().out


def test_a_textbook_map_counts_from_one():
    phi = kp.FeatureMap(["x1²", "√2 x1 x2", "x2²"])
    assert phi.matches("(xᵀz)²") and phi.matches("(x1z1 + x2z2)²")
    assert phi.matches("(x[1]*z[1] + x[2]*z[2])^2")
    assert str(phi.difference("(xᵀz)² + x1z1 + x2z2")) == "x1*z1 + x2*z2"
    for point in ([[2.0, 3.0]], [[9.0, 2.0, 3.0]]):
        assert phi.transform(np.array(point))[0] == pytest.approx([4, 6 * 2**0.5, 9])


GREEK = {"σ": "sigma", "α": "alpha"}
RAISED = str.maketrans("234", "²³⁴")


def random_formula(rng, depth):
    if not depth:
        return rng.choice([X, Z, PI, number(rng.randrange(2, 9)), *map(parameter, "abσα")])
    left, right = (random_formula(rng, rng.randrange(depth)) for _ in range(2))
    options = [left + right, left - right, left * right, left * right, left / right]
    options += [left ** rng.randrange(2, 5), left**right, call("max", left, right)]
    return rng.choice([*options, *(call(f, left) for f in ("exp", "cos", "sqrt", "abs"))])


def printed(expr, latex):
    """A printer that shares nothing with the reader."""

    def show(node):
        return printed(node, latex)

    def bracketed(text):
        return rf"\left({text}\right)" if latex else f"({text})"

    def operand(node, loose=("+", "neg", "/", "*", "sqrt")):
        return bracketed(show(node)) if node.op in loose else show(node)

    op, args = expr.op, expr.args
    if not args:
        name = "π" if op == "pi" else str(expr).replace("z", "y")
        return rf"\{GREEK.get(name, 'pi')} " if latex and not name.isascii() else name
    if op == "+":
        return " + ".join(map(show, args)).replace("+ −", "− ")
    if op == "neg":
        return "−" + operand(args[0], ("+", "neg"))
    if op == "*":
        texts = [operand(each) for each in args]
        return " ".join([texts[0], *(bracketed(t) if t[0].isdigit() else t for t in texts[1:])])
    if op == "/":
        above, below = map(show, args)
        return rf"\frac{{{above}}}{{{below}}}" if latex else f"({above})/({below})"
    if op == "^":
        base = bracketed(show(args[0])) if args[0].args else show(args[0])
        if not latex and str(args[1]) in "234":
            return base + str(args[1]).translate(RAISED)
        return f"{base}^{{{show(args[1])}}}"
    if op == "sqrt":
        return rf"\sqrt{{{show(args[0])}}}" if latex else f"√({show(args[0])})"
    if op == "abs":
        inside = operand(args[0], ("abs", "*", "+"))
        return rf"\left|{inside}\right|" if latex else f"|{bracketed(inside)}|"
    return "\\" * latex + op + bracketed(", ".join(map(show, args)))


def flat(expr):
    """Without the grouping of sums and products, which print does not show."""

    def join(node):
        parts = (arg.args if arg.op == node.op else [arg] for arg in node.args)
        return node.with_args(chain(*parts)) if node.op in "+*" else node

    return transform(expr, join)


@pytest.mark.parametrize("latex", [False, True])
def test_random_claims_read_back(latex):
    rng = random.Random(1)
    for _ in range(300):
        expr = X * Z + random_formula(rng, 4)
        try:
            expected = parse_claim(str(expr), "R", ["a*b*σ*α > 0"])
        except kp.InputError:  # a number past the limit
            continue
        text = "$" * latex + f"k(x,y) = {printed(expr, latex)}" + "$" * latex
        claim = read_claim(text, "ℝ", ["a b σ α > 0"])
        assert flat(claim.formula) == flat(expected.formula), text
        assert (claim.domain, claim.assumptions) == (expected.domain, expected.assumptions)
