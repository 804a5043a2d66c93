"""The special functions, and those of integers."""

from __future__ import annotations

import math

from kernproof.claim.expr import PI, Expr, call, number
from kernproof.claim.functions.elementary import SIGN_OF_ARGUMENT, exp, sqrt
from kernproof.claim.functions.record import (
    Function,
    Range,
    all_of,
    any_of,
    everywhere,
    fractional,
    whole,
)

POSITIVE, UNIT_RANGE = Range(0, low_open=True), Range(-1, 1)


def off_the_poles(t: Expr) -> Expr:
    return any_of(fractional(t), t > 0)


def _bessel(letter: str) -> Function:
    """J or I: both are t^order times an even function."""
    return Function(
        f"bessel{letter}",
        2,
        lambda order, t: any_of(whole(order), t > 0, all_of(t >= 0, order >= 0)),
        synonyms=(f"{letter}v",),
        ranges=lambda order, t: [(order >= 0, UNIT_RANGE)] * (letter == "j"),
        numpy=f"special.{letter}v",
        arb=lambda order, t: getattr(t, f"bessel_{letter}")(order),
        symbol=letter.upper(),
        subscripts=1,
        cost=100,
    )


def _of_integers(name: str) -> Function:
    return Function(
        name,
        2,
        lambda a, b: all_of(whole(a), whole(b)),
        failure="has an argument that is not an integer",
        numpy=f"np.{name}",
        # SymPy's own would take the arguments for polynomials, and answer 1.
        sympy=lambda sympy, a, b: sympy.Function(name)(a, b),
        mpmath=lambda _, a, b: getattr(math, name)(int(a), int(b)),
        cost=15,
    )


# In each: what it is, then what proofs may use, then its names elsewhere.
SPECIAL = (
    Function(
        "erf", 1, everywhere,
        range=Range(-1, 1, True, True), parity=-1, rising=True, continuous=True,
        derivatives=lambda t: [2 * exp(-(t**2)) / sqrt(PI)], values={0: 0},
        facts=SIGN_OF_ARGUMENT,
        numpy="special.erf", cost=15,
    ),
    Function(
        "erfc", 1, everywhere,
        definition=lambda t: 1 - call("erf", t), continuous=True,
        derivatives=lambda t: [number(-2) * exp(-(t**2)) / sqrt(PI)],
        numpy="special.erfc", cost=15,
    ),
    Function(
        "gamma", 1, off_the_poles, failure="is at a pole", synonyms=("Γ",),
        continuous=True,
        facts="(=> (> {u} 0) (> {v} 0)) (not (= {v} 0))",
        numpy="special.gamma", symbol="Γ", cost=15,
    ),
    Function(
        "factorial", 1, lambda t: off_the_poles(t + 1), failure="is at a pole",
        definition=lambda t: call("gamma", t + 1),
        numpy=lambda _, special, t: special.gamma(t + 1), arb=lambda t: (t + 1).gamma(), cost=15,
    ),
    Function(
        "binomial", 2, lambda n, k: any_of(whole(k), off_the_poles(n + 1)), failure="is at a pole",
        synonyms=("comb",),
        numpy="special.binom",
        arb=lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(), cost=15,
    ),
    Function(
        "beta", 2, lambda a, b: all_of(off_the_poles(a), off_the_poles(b)), failure="is at a pole",
        definition=lambda a, b: call("gamma", a) * call("gamma", b) / call("gamma", a + b),
        continuous=True,
        numpy="special.beta", arb=lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
        symbol="B", cost=15,
    ),
    Function(
        "zeta", 1, lambda t: call("!=", t, 1), failure="is at its pole",
        continuous=True, facts="(=> (> {u} 1) (> {v} 1))",
        numpy="special.zeta", symbol="ζ", cost=100,
    ),
    Function(
        "atan2", 2, lambda b, a: any_of(call("!=", b, 0), call("!=", a, 0), a * a + b * b > 0),
        failure="is the angle of the origin", synonyms=("arctan2",),
        definition=lambda b, a: call(
            "where", a > 0, call("atan", b / a),
            call("where", b >= 0, 1, -1) * call("acos", a / sqrt(a**2 + b**2)),
        ),
        numpy="np.arctan2", arb=lambda b, a: type(b).atan2(b, a), cost=3,
    ),
    Function(
        "mod", 2, lambda a, b: call("!=", b, 0), failure="divides by zero", synonyms=("Mod",),
        definition=lambda a, b: a - b * call("floor", a / b),
        numpy="np.mod", sympy="Mod", mpmath="fmod", arb=lambda a, b: a - b * (a / b).floor(),
    ),
    _bessel("j"),
    _bessel("i"),
    Function(
        "besselk", 2, lambda order, t: t > 0, failure="has an argument <= 0", synonyms=("kv",),
        range=POSITIVE, continuous=True,
        numpy="special.kv", arb=lambda order, t: t.bessel_k(order), symbol="K", subscripts=1,
        cost=100,
    ),
    _of_integers("gcd"),
    _of_integers("lcm"),
)  # fmt: skip
