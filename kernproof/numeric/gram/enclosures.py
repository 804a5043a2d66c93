"""Evaluates SymPy's exact numbers in ball arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from kernproof.claim.functions import FUNCTIONS

BITS = 350  # a hundred digits, and a few to spare
PRECISIONS = (512, 2048, 8192)  # bits, of which cancellation may take most

# By SymPy's names. Its own evalf can be wrong in every digit, even when told to be strict.
_ONLY_IN_SYMPY = "cot sec csc coth sech csch erfi zeta"
_OPERATIONS: dict[str, Callable[..., arb]] = {
    **{name: getattr(arb, name) for name in _ONLY_IN_SYMPY.split()},
    **{
        each.sympy or name: each.ball
        for name, each in FUNCTIONS.items()
        if not callable(each.sympy)
    },
    "Add": lambda *terms: sum(terms, arb(0)),
    "Mul": lambda *factors: math.prod(factors, start=arb(1)),
    "Pow": pow,
    "Pi": arb.pi,
    "Exp1": arb.const_e,
    "EulerGamma": arb.const_euler,
    "Catalan": arb.const_catalan,
    "GoldenRatio": lambda: (1 + arb(5).sqrt()) / 2,
}


def nearest_float(entry: Any) -> float:
    """SymPy's own is used only for a form that is unknown here."""
    ball = enclosure(entry)
    is_sharp = ball.is_finite() and (ball.rel_accuracy_bits() >= BITS or not float(ball.rad()))
    return float(ball.mid() if is_sharp else entry)


def enclosure(entry: Any) -> arb:
    """A ball that holds the number, right to BITS bits if any of the PRECISIONS gets that far."""
    for precision in PRECISIONS:
        with ctx.workprec(precision):
            ball = _ball(entry)
        if ball.is_finite() and ball.rel_accuracy_bits() >= BITS:
            break
    return ball


def _ball(node: Any) -> arb:
    """It is not finite if a part is unknown, or may not be real."""
    if isinstance(node, int | Fraction) or node.is_Rational:
        return arb(fmpq(int(node.numerator), int(node.denominator)))
    operation = _OPERATIONS.get(type(node).__name__)
    if operation is None:
        return arb("nan")
    balls = [_ball(arg) for arg in node.args]
    try:
        return operation(*balls) if all(ball.is_finite() for ball in balls) else arb("nan")
    except TypeError:  # a form with more arguments, such as a logarithm with a base
        return arb("nan")
