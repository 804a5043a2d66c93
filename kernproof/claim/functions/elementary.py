"""The elementary functions."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial

from kernproof.claim.expr import PI, call
from kernproof.claim.functions.record import Function, Range, all_of, everywhere

exp, sqrt = partial(call, "exp"), partial(call, "sqrt")

SIGN_OF_ARGUMENT = "(= (> {v} 0) (> {u} 0)) (= (< {v} 0) (< {u} 0))"
_SHRINKS = SIGN_OF_ARGUMENT + " (<= (* {v} {v}) (* {u} {u}))"

# In each: what it is, then what proofs may use, then its names elsewhere.
ELEMENTARY = (
    Function(
        "abs", 1, everywhere, synonyms=("fabs", "absolute", "Abs"),
        continuous=True, derivatives=lambda t: [t / call("abs", t)], values={0: 0},
        numpy="np.abs", sympy="Abs", mpmath="fabs", arb=abs,
    ),
    Function("sign", 1, everywhere, numpy="np.sign", arb=lambda t: t.sgn()),
    Function("floor", 1, everywhere, facts="(<= {v} {u}) (< {u} (+ {v} 1))", numpy="np.floor"),
    Function(
        "min", 2, everywhere, synonyms=("minimum", "Min"),
        definition=lambda a, b: (a + b - call("abs", a - b)) / 2, continuous=True,
        numpy="np.minimum", sympy="Min", mpmath=lambda _, a, b: min(a, b),
    ),
    Function(
        "max", 2, everywhere, synonyms=("maximum", "Max"),
        definition=lambda a, b: (a + b + call("abs", a - b)) / 2, continuous=True,
        numpy="np.maximum", sympy="Max", mpmath=lambda _, a, b: max(a, b),
    ),
    Function(
        "sqrt", 1, lambda t: t >= 0,
        definition=lambda t: t ** Fraction(1, 2), continuous=True,
        derivatives=lambda t: [1 / (2 * sqrt(t))], values={0: 0},
        numpy="np.sqrt",
    ),
    Function(
        "exp", 1, everywhere,
        range=Range(0, low_open=True), rising=True, continuous=True, derivatives=lambda t: [exp(t)],
        values={0: 1},
        facts="(> {v} 0) (>= {v} (+ 1 {u})) (= (> {v} 1) (> {u} 0)) (= (< {v} 1) (< {u} 0))",
        numpy="np.exp", cost=3,
    ),
    Function(
        "log", 1, lambda t: t > 0, failure="takes the logarithm of a number <= 0", synonyms=("ln",),
        rising=True, continuous=True, derivatives=lambda t: [1 / t],
        facts="(<= {v} (- {u} 1)) (>= (* {u} {v}) (- {u} 1))",
        numpy="np.log", cost=3,
    ),
    Function(
        "sin", 1, everywhere,
        range=Range(-1, 1), parity=-1, continuous=True, derivatives=lambda t: [call("cos", t)],
        values={0: 0},
        facts="(<= (* {v} {v}) (* {u} {u})) (=> (= (* {u} {u}) (* pi pi)) (= {v} 0))"
        " (=> (< 0 {u} pi) (> {v} 0)) (=> (< (- pi) {u} 0) (< {v} 0))",
        numpy="np.sin", cost=3,
    ),
    Function(
        "cos", 1, everywhere,
        range=Range(-1, 1), parity=1, continuous=True, derivatives=lambda t: [-call("sin", t)],
        values={0: 1},
        facts="(>= (* 2 {v}) (- 2 (* {u} {u}))) (=> (< (- pi) (* 2 {u}) pi) (> {v} 0))"
        " (=> (= (* 4 {u} {u}) (* pi pi)) (= {v} 0)) (=> (< pi (* 2 {u}) (* 3 pi)) (< {v} 0))"
        " (=> (< 0 (* {u} {u}) (* 4 pi pi)) (< {v} 1)) (=> (< (- pi) {u} pi) (> {v} (- 1)))",
        numpy="np.cos", cost=3,
    ),
    Function(
        "tan", 1, lambda t: call("!=", call("cos", t), 0), failure="is at a pole",
        definition=lambda t: call("sin", t) / call("cos", t), continuous=True,
        derivatives=lambda t: [1 / call("cos", t) ** 2], values={0: 0},
        numpy="np.tan", cost=3,
    ),
    Function(
        "sinc", 1, everywhere,
        range=Range(Fraction(-1, 4), 1), parity=1, continuous=True, values={0: 1},
        numpy=lambda np, _, t: np.sinc(t / math.pi), cost=3,
    ),
    Function(
        "asin", 1, lambda t: all_of(t >= -1, t <= 1), synonyms=("arcsin",),
        range=Range(-2, 2), parity=-1, rising=True, continuous=True,
        derivatives=lambda t: [1 / sqrt(1 - t**2)], positive_series=True, values={0: 0, 1: PI / 2},
        facts=SIGN_OF_ARGUMENT + " (<= (- pi) (* 2 {v}) pi)"
        " (= (= {u} 1) (= (* 2 {v}) pi)) (= (= {u} (- 1)) (= (* 2 {v}) (- pi)))",
        numpy="np.arcsin", symbol="arcsin", cost=3,
    ),
    Function(
        "acos", 1, lambda t: all_of(t >= -1, t <= 1), synonyms=("arccos",),
        definition=lambda t: PI / 2 - call("asin", t), range=Range(0), continuous=True,
        derivatives=lambda t: [-(1 / sqrt(1 - t**2))],
        numpy="np.arccos", symbol="arccos", cost=3,
    ),
    Function(
        "atan", 1, everywhere, synonyms=("arctan",),
        range=Range(-2, 2), parity=-1, rising=True, continuous=True,
        derivatives=lambda t: [1 / (1 + t**2)], values={0: 0, 1: PI / 4},
        facts=_SHRINKS + " (< (- pi) (* 2 {v}) pi)",
        numpy="np.arctan", symbol="arctan", cost=3,
    ),
    Function(
        "sinh", 1, everywhere,
        definition=lambda t: (exp(t) - exp(-t)) / 2, continuous=True,
        derivatives=lambda t: [call("cosh", t)], positive_series=True, values={0: 0},
        numpy="np.sinh",
    ),
    Function(
        "cosh", 1, everywhere,
        definition=lambda t: (exp(t) + exp(-t)) / 2, range=Range(1), continuous=True,
        derivatives=lambda t: [call("sinh", t)], positive_series=True, values={0: 1},
        numpy="np.cosh",
    ),
    Function(
        "tanh", 1, everywhere,
        definition=lambda t: call("sinh", t) / call("cosh", t), range=Range(-1, 1, True, True),
        continuous=True, derivatives=lambda t: [1 / call("cosh", t) ** 2], values={0: 0},
        numpy="np.tanh",
    ),
    Function(
        "asinh", 1, everywhere, synonyms=("arcsinh",),
        parity=-1, rising=True, continuous=True, derivatives=lambda t: [1 / sqrt(1 + t**2)],
        values={0: 0},
        facts=_SHRINKS,
        numpy="np.arcsinh", symbol="arsinh",
    ),
    Function(
        "acosh", 1, lambda t: t >= 1, failure="has an argument < 1", synonyms=("arccosh",),
        range=Range(0), rising=True, continuous=True, derivatives=lambda t: [1 / sqrt(t**2 - 1)],
        values={1: 0},
        facts="(= (> {v} 0) (> {u} 1))",
        numpy="np.arccosh", symbol="arcosh", cost=3,
    ),
    Function(
        "atanh", 1, lambda t: all_of(t > -1, t < 1), failure="has an argument outside (-1,1)",
        synonyms=("arctanh",),
        definition=lambda t: call("log", (1 + t) / (1 - t)) / 2, continuous=True,
        derivatives=lambda t: [1 / (1 - t**2)], positive_series=True, values={0: 0},
        numpy="np.arctanh", symbol="artanh", cost=3,
    ),
)  # fmt: skip
