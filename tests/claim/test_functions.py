"""Every record of a function, and every layer that reads it, against mpmath."""

import itertools
import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
import sympy
from flint import arb
from scipy import special

import kernproof
from kernproof.checker.witness.balls import float_value
from kernproof.claim import parse_expression
from kernproof.claim.expr import call, number, parameter, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.record import Function
from kernproof.code.from_sympy import read_with_roles
from kernproof.numeric.float_functions import ENTRYWISE
from tests.reference_evaluator import reference_value

GRID = [Fraction(t) for t in ("0", "1", "-1", "1/2", "-2", "9/4", "-5/4", "3", "-1/2", "1/8", "2")]
STEP = Fraction(1, 2**30)

every_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)


def places(function):
    """Fewer values for each argument, the more arguments there are."""
    return itertools.product(
        GRID[: {1: None, 2: 7, 3: 5}.get(function.arity, 4)], repeat=function.arity
    )


def truth(expr):
    """By the reference evaluator, which reads no record. None where there is no value."""
    return reference_value(expr, [], [])


def at(function, args):
    return call(function.name, *args)


def close(value, expected):
    return abs(value - expected) <= 1e-11 * (1 + abs(expected))


def holds(condition):
    if condition.op in ("and", "or"):
        return (all if condition.op == "and" else any)(map(holds, condition.args))
    if condition.op in ("whole", "fractional"):
        return mp.isint(truth(condition.args[0])) == (condition.op == "whole")
    return truth(condition) == 1


@pytest.fixture(autouse=True)
def thirty_digits():
    with mp.workdps(30), np.errstate(all="ignore"):
        yield


@every_function
def test_a_record_agrees_with_mpmath(function):
    for args in places(function):
        operands = list(map(number, args))
        expected, floats = truth(at(function, args)), [np.array([float(t)]) for t in args]
        values = {
            "balls": float_value(at(function, args), [], [], {}),
            "floats": ENTRYWISE[function.name](*floats).item(),
        }
        assert holds(function.domain(*operands)) == (expected is not None), args
        if expected is None:
            assert all(map(math.isnan, values.values())), (args, values)
            continue
        if function.definition:
            values["definition"] = truth(function.definition(*operands))
        if min(args) > 0:  # elsewhere libraries have conventions of their own
            whole = [t.astype(int) if t % 1 == 0 else t for t in floats]
            exact = function.in_library(sympy)(*map(sympy.Rational, args))
            values["numpy"] = function.in_numpy(np, special)(*whole).item()
            values["mpmath"] = function.in_library(mp)(*(mp.mpf(float(t)) for t in args))
            if not exact.atoms(sympy.core.function.AppliedUndef):  # as gcd is
                values["arb"] = float(function.ball(*(arb(float(t)) for t in args)))
                values["sympy"] = float(exact)
        if function.name == "hyperu":  # SciPy has seven digits of it where b is whole
            rough = [values.pop(name) for name in ("floats", "numpy") if name in values]
            assert rough == pytest.approx([float(expected)] * len(rough), rel=1e-6), args
        assert all(close(value, expected) for value in values.values()), (args, values)
        for case, (least, most, *_) in function.ranges(*operands) if function.ranges else ():
            assert not holds(case) or least - 1e-25 <= expected <= most + 1e-25, args
        low, high, low_open, high_open = function.range
        assert float(low) < expected or (float(low) == expected and not low_open), args
        assert expected < float(high) or (float(high) == expected and not high_open), args


@every_function
def test_the_derivatives_agree_with_difference_quotients(function):
    for args in places(function) if function.derivatives else ():
        for index, partial in enumerate(function.partials(*map(number, args))):
            if partial is None or None in (truth(partial), truth(at(function, args))):
                continue
            above, below = (
                truth(at(function, [*args[:index], args[index] + step, *args[index + 1 :]]))
                for step in (STEP, -STEP)
            )
            assert close((above - below) * 2**29, truth(partial)), (args, index)


@every_function
def test_the_facts_of_one_argument_are_true(function):
    if function.arity > 1:
        assert not (function.parity or function.rising or function.values)
        assert not function.positive_series and function.facts == "true"
        return
    values = {t: truth(at(function, [t])) for t in (Fraction(k, 4) for k in range(-20, 21))}
    graph = {t: value for t, value in values.items() if value is not None}
    if function.parity:
        assert all(close(graph[-t], function.parity * value) for t, value in graph.items())
    if function.rising:
        assert list(graph.values()) == sorted(set(graph.values()))
    if function.positive_series:
        series = mp.taylor(function.in_library(mp), 0, 12)
        assert min(series) > -1e-25
    for t in function.values:
        assert close(truth(function.exact_value(t)), graph[t])


@every_function
def test_a_domain_compares_only_what_is_defined_everywhere(function):
    for node in walk(function.condition):
        assert node.op not in ("/", "^", "pi", "e")
        assert node.op not in FUNCTIONS or FUNCTIONS[node.op].is_total


@every_function
def test_sympy_gets_it_and_gives_it_back(function):
    symbols = sympy.symbols("x z a b")[: function.arity]
    form = function.in_library(sympy)(*symbols)
    if not form.atoms(sympy.core.function.AppliedUndef):
        read = read_with_roles(form, {each: parameter(each.name) for each in symbols}).formula
        assert read == call(function.name, *(parameter(each.name) for each in symbols))


def test_a_function_needs_a_domain():
    with pytest.raises(TypeError, match="domain"):
        Function("cbrt", 1, numpy="np.cbrt")


@pytest.mark.parametrize(
    ("formula", "domain", "status"),
    [
        ("atanh(x)*atanh(z)", "(-1,1)", "proved"),
        ("atanh(x*z)", "(-1,1)", "proved"),
        ("acosh(x)*acosh(z)", "[1,inf)", "proved"),
        ("min(acosh(x), acosh(z))", "[1,inf)", "proved"),
        ("atanh(x)*atanh(z)", "R", "refuted"),
        ("atanh(x)*atanh(z)", "[-1,1]", "refuted"),
        ("acosh(x)*acosh(z)", "[0,inf)", "refuted"),
        ("acosh(x*z)", "[1,inf)", "refuted"),
        ("atanh^2*x*z + arccosh^2", "R", "proved"),
    ],
)
def test_a_record_is_enough_for_verdicts(formula, domain, status):
    assert kernproof.check(formula, domain, timeout=None).status == status


def test_a_record_is_enough_for_code_and_sympy():
    x, z = sympy.symbols("x z")
    kernels = [
        lambda x, z: np.arccosh(2 + x[0]) * math.acosh(2 + z[0]) + np.arctanh(x[0] * z[0]),
        sympy.acosh(2 + x) * sympy.acosh(2 + z) + sympy.atanh(x * z),
    ]
    for kernel in kernels:
        verdict = kernproof.check(kernel, "(-1,1)", timeout=None)
        assert verdict.status == "proved"
        assert {"acosh", "atanh"} <= {node.op for node in walk(verdict.claim.formula)}


def test_a_record_is_enough_for_latex():
    latex = kernproof.check("atanh(x)*atanh(z)*acosh(2)", "(-1,1)", timeout=None).latex()
    assert r"\mathrm{artanh}" in latex and r"\mathrm{arcosh}" in latex


def test_a_record_is_enough_for_feature_maps():
    features = kernproof.feature_map("acosh(2+x)*acosh(2+z) + atanh(x)*atanh(z)", "(-1,1)")
    x = np.array([[-0.5], [0.25]])
    values = features.transform(x)
    expected = np.arccosh(2 + x) * np.arccosh(2 + x.T) + np.arctanh(x) * np.arctanh(x.T)
    assert np.allclose(values @ values.T, expected)


def test_a_name_that_is_not_called_is_a_parameter():
    assert parse_expression("atanh*atanh(x)").args[0].op == "param"
