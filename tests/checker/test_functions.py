"""What Z3 is told of each function, and the chain rule, against mpmath."""

from fractions import Fraction

import mpmath as mp
import pytest
import z3

from kernproof.checker.algebra.calculus import derivative
from kernproof.checker.algebra.functions import BASIC
from kernproof.claim import parse_expression
from kernproof.claim.expr import X, call
from tests.reference_evaluator import reference_value

GRID = [Fraction(k, 4) for k in range(-30, 31)]


def graph(name):
    with mp.workdps(30):
        values = {t: reference_value(call(name, X), [t], []) for t in GRID}
        return {t: Fraction(mp.nstr(v, 28)) for t, v in values.items() if v is not None}


@pytest.mark.parametrize("name", BASIC)
def test_what_z3_is_told_is_true(name):
    symbols = {each: z3.Real(each) for each in ("u", "v", "pi")}
    (facts,) = z3.parse_smt2_string(
        f"(assert (and true {BASIC[name].facts.format(u='u', v='v')}))", decls=symbols
    )
    pi = 2 * graph("asin")[1]
    quarter_turns = {"sin": [0, 1, 0, -1], "cos": [1, 0, -1, 0]}.get(name, [])
    special = {k * pi / 2: quarter_turns[k % 4] for k in range(-5, 6) if quarter_turns}
    for u, v in (graph(name) | special).items():
        values = zip(symbols.values(), map(z3.RealVal, (u, v, pi)), strict=True)
        assert z3.is_true(z3.simplify(z3.substitute(facts, *values))), (u, v)


@pytest.mark.parametrize(
    "formula",
    ["asin(x^2 - 1/8)", "acosh(x + z)", "x^x", "2^x", "x^z", "-x*z*x/(1 + x) + z"],
)
def test_a_derivative_agrees_with_a_difference_quotient(formula):
    f, t, h = parse_expression(formula), Fraction(3, 4), Fraction(1, 2**40)
    with mp.workdps(50):
        rise = reference_value(f, [t + h], [3]) - reference_value(f, [t - h], [3])
        assert abs(rise * 2**39 - reference_value(derivative(f), [t], [3])) < 1e-18
