"""What the checker knows of each function of the language, in one place.

A function is either defined by a formula in the others, or is basic and has a row of facts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from kernproof.checker.algebra.intervals import ANY, NONNEGATIVE, POSITIVE, Interval
from kernproof.claim.expr import PI, Expr, call, number

_UNIT = Interval(-1, 1)


def _exp(t: Expr) -> Expr:
    return call("exp", t)


def _sqrt(t: Expr) -> Expr:
    return call("sqrt", t)


# Each right-hand side is defined exactly where the function is.
DEFINITIONS: dict[str, Callable[..., Expr]] = {
    "sqrt": lambda t: t ** Fraction(1, 2),
    "tan": lambda t: call("sin", t) / call("cos", t),
    "acos": lambda t: PI / 2 - call("asin", t),
    "sinh": lambda t: (_exp(t) - _exp(-t)) / 2,
    "cosh": lambda t: (_exp(t) + _exp(-t)) / 2,
    "tanh": lambda t: call("sinh", t) / call("cosh", t),
    "erfc": lambda t: 1 - call("erf", t),
    "factorial": lambda t: call("gamma", t + 1),
    "min": lambda a, b: (a + b - call("abs", a - b)) / 2,
    "max": lambda a, b: (a + b + call("abs", a - b)) / 2,
    "dot": lambda a, b: call("sum", a * b),
    "delta": lambda a, b: call("where", call("==", call("sum", (a - b) ** 2), 0), 1, 0),
}

# Ranges that the definitions do not show at a glance.
RANGES = {"acos": NONNEGATIVE, "cosh": Interval(1), "tanh": Interval(-1, 1, True, True)}


@dataclass(frozen=True)
class Basic:
    """`facts` are for Z3, with {u} the argument and {v} the value. Parity 1 is even, -1 odd."""

    ball: Callable[[arb], arb]
    range: Interval = ANY
    rising: bool = False
    parity: int = 0
    facts: str = "true"


_SIGN_OF_ARGUMENT = "(= (> {v} 0) (> {u} 0)) (= (< {v} 0) (< {u} 0))"
_SHRINKS = _SIGN_OF_ARGUMENT + " (<= (* {v} {v}) (* {u} {u}))"

BASIC = {
    "exp": Basic(
        arb.exp,
        POSITIVE,
        rising=True,
        facts="(> {v} 0) (>= {v} (+ 1 {u})) (= (> {v} 1) (> {u} 0)) (= (< {v} 1) (< {u} 0))",
    ),
    "log": Basic(arb.log, rising=True, facts="(<= {v} (- {u} 1)) (>= (* {u} {v}) (- {u} 1))"),
    "sin": Basic(
        arb.sin,
        _UNIT,
        parity=-1,
        facts="(<= (* {v} {v}) (* {u} {u})) (=> (= (* {u} {u}) (* pi pi)) (= {v} 0))"
        " (=> (< 0 {u} pi) (> {v} 0)) (=> (< (- pi) {u} 0) (< {v} 0))",
    ),
    "cos": Basic(
        arb.cos,
        _UNIT,
        parity=1,
        facts="(>= (* 2 {v}) (- 2 (* {u} {u}))) (=> (< (- pi) (* 2 {u}) pi) (> {v} 0))"
        " (=> (= (* 4 {u} {u}) (* pi pi)) (= {v} 0)) (=> (< pi (* 2 {u}) (* 3 pi)) (< {v} 0))"
        " (=> (< 0 (* {u} {u}) (* 4 pi pi)) (< {v} 1)) (=> (< (- pi) {u} pi) (> {v} (- 1)))",
    ),
    "asin": Basic(
        arb.asin,
        Interval(-2, 2),
        rising=True,
        parity=-1,
        facts=_SIGN_OF_ARGUMENT + " (<= (- pi) (* 2 {v}) pi)"
        " (= (= {u} 1) (= (* 2 {v}) pi)) (= (= {u} (- 1)) (= (* 2 {v}) (- pi)))",
    ),
    "atan": Basic(arb.atan, Interval(-2, 2), True, -1, facts=_SHRINKS + " (< (- pi) (* 2 {v}) pi)"),
    "asinh": Basic(arb.asinh, rising=True, parity=-1, facts=_SHRINKS),
    "erf": Basic(arb.erf, Interval(-1, 1, True, True), True, -1, facts=_SIGN_OF_ARGUMENT),
    "sinc": Basic(arb.sinc, Interval(Fraction(-1, 4), 1), parity=1),
    "floor": Basic(arb.floor, facts="(<= {v} {u}) (< {u} (+ {v} 1))"),
    "gamma": Basic(arb.gamma, facts="(=> (> {u} 0) (> {v} 0)) (not (= {v} 0))"),
}

# Where one of these is defined on an interval, so is the function, and this is its derivative.
DERIVATIVES: dict[str, Callable[[Expr], Expr]] = {
    "exp": _exp,
    "log": lambda t: 1 / t,
    "sqrt": lambda t: 1 / (2 * _sqrt(t)),
    "abs": lambda t: t / call("abs", t),
    "sin": lambda t: call("cos", t),
    "cos": lambda t: -call("sin", t),
    "tan": lambda t: 1 / call("cos", t) ** 2,
    "asin": lambda t: 1 / _sqrt(1 - t**2),
    "acos": lambda t: -(1 / _sqrt(1 - t**2)),
    "atan": lambda t: 1 / (1 + t**2),
    "sinh": lambda t: call("cosh", t),
    "cosh": lambda t: call("sinh", t),
    "tanh": lambda t: 1 / call("cosh", t) ** 2,
    "asinh": lambda t: 1 / _sqrt(1 + t**2),
    "erf": lambda t: 2 * _exp(-(t**2)) / _sqrt(PI),
    "erfc": lambda t: number(-2) * _exp(-(t**2)) / _sqrt(PI),
}

# Continuous wherever they are defined, as functions of their last argument (or of both).
CONTINUOUS = frozenset([*DERIVATIVES, "+", "*", "/", "neg", "min", "max", "sinc", "gamma"])
