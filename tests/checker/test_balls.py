import itertools
import math
from fractions import Fraction

import mpmath as mp
import pytest
from flint import arb, ctx, fmpq

from kernproof.checker.witness.ball_functions import OPERATIONS
from kernproof.checker.witness.ball_numbers import ImpreciseError, UndefinedError, ball, simplest
from kernproof.checker.witness.balls import BallEvaluator, float_value
from kernproof.claim import parse_expression
from kernproof.claim.arrays import MATRIX_ARITY
from kernproof.claim.functions import ARITY
from tests.reference_evaluator import reference_value
from tests.sampling import sampled

VALUES = [Fraction(t) for t in ("0", "1", "-1", "2", "-3", "1/2", "-1/2", "7/3", "-5/4", "12")]
ENTRYWISE = sorted(OPERATIONS.keys() & ARITY.keys())
ARGUMENTS = {1: "x", 2: "x,z", 3: "x,3/2,z", 4: "x,1/4,3/2,z"}
FORMULAS = [f"{name}({ARGUMENTS[max(ARITY[name])]})" for name in ENTRYWISE]
FORMULAS += ["x^z", "x/z", "where(x <= z, log(x), 1/z)"]
VECTOR_FORMULAS = [
    "norm(x-z) + norm(x,1) + norm(z,inf) + norm(x,2.5)",
    "sum(where(x > 0, log(x), z)) * prod(1 + x*z)",
    "x @ [[2,1,0],[1,-2,3],[0,5,1]] @ z + min(x) - max(z)",
    "dot(x[:2], z[1:]) + x[-1] + delta(x,z) + delta(x,0)",
    "log(x)[0]",
    "x[0]*(-z[0])",
    "z[:2] @ (x[:2] @ [[2,1],[0,3]]) + ([[2,1],[0,3]] @ x[1:]) @ z[1:]",
    "sum(where(x[0] > 0, 1, z))",
]


def evaluate(text, x=(), z=(), bits=128, **options):
    with ctx.workprec(bits):
        points = [[Fraction(t) for t in point] for point in (x, z)]
        return BallEvaluator({}, **options)(parse_expression(text), *points)


def assert_encloses_reference(text, x, z):
    with mp.workprec(300):
        expected = reference_value(parse_expression(text), x, z)
        if expected is None:
            with pytest.raises(UndefinedError):
                evaluate(text, x, z)
            return
        with ctx.workprec(128):
            value = ball(evaluate(text, x, z))
        middle, radius = (mp.ldexp(*map(int, t.man_exp())) for t in (value.mid(), value.rad()))
        assert abs(middle - expected) <= radius + 1e-70 * (1 + abs(expected)), (x, z)
        assert radius <= 1e-15 * (1 + abs(expected)), (x, z)


@pytest.mark.parametrize(
    "text", [pytest.param(t, marks=[pytest.mark.thorough] * ("besselk" in t)) for t in FORMULAS]
)
def test_each_function_agrees_with_mpmath(text):
    for x, z in itertools.product(VALUES, VALUES if "z" in text else VALUES[:1]):
        assert_encloses_reference(text, [x], [z])


@pytest.mark.parametrize("text", sampled(FORMULAS, every=3))
def test_each_function_agrees_with_mpmath_on_inexact_arguments(text):
    text = text.replace("(x", "(x*sqrt(2)").replace("z)", "z*e/3)")
    first = 2 if text.startswith("mod") else 0  # it jumps at 0, where no ball can say
    for x, z in itertools.product(VALUES[first:9:2], VALUES[1::3] if "z" in text else VALUES[:1]):
        assert_encloses_reference(text, [x], [z])


def wide_numbers():
    """Balls around and up to the places where functions jump or end, each with some members."""
    eighth = arb(0, 0.125).nonnegative_part()
    for centre in map(fmpq, (-2, -1, 0, 1, 2)):
        below, above = centre - fmpq(1, 16), centre + fmpq(1, 16)
        yield arb(centre, 0.125), [below, centre, above]
        yield centre + eighth, [centre, above]
        yield centre - eighth, [below, centre]
    for exact in (fmpq(-1), fmpq(-1, 2), fmpq(0), fmpq(1, 2), fmpq(3)):
        yield exact, [exact]


def outcome(name, args):
    """A ball that holds the value where there is one, and whether it is defined, if known."""
    try:
        return ball(simplest(OPERATIONS[name](*args))), True
    except UndefinedError:
        return None, False
    except ImpreciseError as error:
        return error.if_defined, None


@pytest.mark.parametrize("name", [*(name for name in ENTRYWISE if name != "besselk"), "^", "/"])
def test_what_is_said_of_a_wide_ball_is_true_of_its_members(name):
    arity, exact = max(ARITY.get(name, [2])), [(fmpq(3, 2), [fmpq(3, 2)])]
    places = (wide_numbers() if place in (0, arity - 1) else exact for place in range(arity))
    for numbers in itertools.product(*places):
        enclosure, defined = outcome(name, [number for number, _ in numbers])
        for members in itertools.product(*(members for _, members in numbers)):
            value, exists = outcome(name, members)
            assert defined in (None, exists), members
            assert not exists or enclosure is None or enclosure.overlaps(value), members


@pytest.mark.parametrize("text", sampled(VECTOR_FORMULAS, every=2))
def test_vectors_agree_with_mpmath(text):
    points = [VALUES[i : i + 3] for i in range(8)] + [[Fraction(0)] * 3, [Fraction(2)] * 3]
    for x, z in itertools.product(points, points[::3]):
        assert_encloses_reference(text, x, z)


def test_every_entrywise_function_of_the_language_has_an_entry():
    reductions = {"sum", "prod", "dot", "norm", "delta", "where"}
    assert (
        ARITY.keys() - OPERATIONS.keys()
        == reductions | {"integral", "greatcircle", "diff"} | MATRIX_ARITY.keys()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0^0", 1),
        ("sinc(0)", 1),
        ("sinc(pi*x[0])", 0),
        ("norm(x)^2", 5),
        ("acos(dot(x,z)/(norm(x)*norm(z)))", 0),
        ("acos(-1)/pi + asin(1/2)*6/pi", 2),
        ("floor(norm(x)*norm(z))", 5),
        ("sqrt(sum((log(x)-log(z))^2))", 0),
        ("where(sum(exp(x)) == sum(exp(z)), 1, 0)", 1),
        ("where(sqrt(8) <= 2*sqrt(2), 1, 0)", 1),
        ("sign(sin(pi*x[0] - pi*x[1]))", 0),
        ("8^(2/3) + (-2)^3", -4),
        ("floor(-sqrt(2)) + floor(exp(1))", 0),
        ("where(1 > 0, 3, 1/0)", 3),
    ],
)
def test_exact_decisions(text, expected):
    value = evaluate(text, [1, 2], [1, 2])
    assert isinstance(value, fmpq)
    assert value == expected


@pytest.mark.parametrize(
    "text",
    ["tan(pi*x/2)", "1/sin(pi*x)", "0*log(x-1)", "1/(exp(x)-exp(z))", "acos(x+1e-300)", "(-x)^pi"],
)
def test_certainly_undefined(text):
    with pytest.raises(UndefinedError):
        evaluate(text, [1], [1])


@pytest.mark.parametrize("template", ["1/({})", "sign({})", "floor({})", "where({} < 0, 1, 2)"])
def test_an_unseen_zero_is_neither_a_value_nor_undefined(template):
    with pytest.raises(ImpreciseError):
        evaluate(template.format("sin(x)^2 + cos(x)^2 - 1"), [1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [("sqrt({} - 1)", 0), ("acos({})", 0), ("acos(-({}))", math.pi), ("asin({})", math.pi / 2)],
)
def test_the_edge_of_a_domain_counts_as_inside_only_on_request(text, expected):
    text = text.format("sin(x)^2 + cos(x)^2")
    with pytest.raises(ImpreciseError):
        evaluate(text, [1])
    assert float(evaluate(text, [1], assume_defined=True)) == pytest.approx(expected, abs=1e-15)


def test_huge_powers_stay_small():
    assert evaluate("x^(z^z)", [9], [9]) > 0
    assert evaluate("(-x)^(z^z)", [9], [9]) < 0
    with pytest.raises(ImpreciseError):
        evaluate("floor(x^(z^z))", [9], [9])
    with pytest.raises(ImpreciseError):
        evaluate("exp(exp(exp(exp(x))))", [9])


def test_float_value_survives_cancellation():
    tiny, formula = [Fraction(1, 10**40)], parse_expression("(1-cos(x))/x^2")
    assert float_value(formula, tiny, tiny, {}) == 0.5
    assert math.isnan(float_value(formula, [Fraction(0)], tiny, {}))
    assert float_value(parse_expression("1/(sin(x)^2+cos(x)^2-1)"), tiny, tiny, {}) is None
