"""The entrywise functions of the language on exact numbers and balls.

A function's record gives its domain and its ball. Some have a sharper form here, which keeps exact
values exact.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce

from flint import acb, arb, fmpq, fmpz

from kernproof.checker.witness.ball_numbers import (
    EXACT_BITS,
    HALF,
    ONE,
    PI,
    ZERO,
    ImpreciseError,
    Real,
    UndefinedError,
    add,
    ball,
    compare,
    divide,
    is_zero,
    multiply,
    negate,
    power,
    rational,
    sign,
    subtract,
    whole,
)
from kernproof.claim.expr import Expr, fold
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.record import Function

EXACT_FACTORS = 2000  # a longer product of rationals would outgrow EXACT_BITS anyway
MAX_BESSEL_ORDER = 10_000  # Arb sums about as many terms, and cannot be interrupted

# acos(t) / pi at the only rationals t where it is rational (Niven's theorem).
_ANGLES = {ONE: ZERO, HALF: fmpq(1, 3), ZERO: HALF, -HALF: fmpq(2, 3), -ONE: ONE}


def _need(condition: bool, failure: str) -> None:
    if not condition:
        raise UndefinedError(failure)


def _comparison(test: Callable[[int, int], bool]) -> Callable[[Real, Real], Real]:
    return lambda a, b: ONE if test(compare(a, b), 0) else ZERO


def _abs(t: Real) -> Real:
    if isinstance(t, arb) and t.contains(0):
        return abs(t)
    return negate(t) if sign(t) < 0 else t


def _min(a: Real, b: Real) -> Real:
    try:
        return a if compare(a, b) <= 0 else b
    except ImpreciseError:
        return ball(a).min(ball(b))


def _max(a: Real, b: Real) -> Real:
    try:
        return a if compare(a, b) >= 0 else b
    except ImpreciseError:
        return ball(a).max(ball(b))


def _floor(t: Real) -> Real:
    if isinstance(t, fmpq):
        return fmpq(t.floor())
    if not abs(ball(t)) < arb(2) ** EXACT_BITS or ball(t).contains_integer():
        raise ImpreciseError
    return ball(t).mid().floor()


def _sqrt(t: Real) -> Real:
    _need(not ball(t) < 0, "takes the square root of a negative number")
    return power(t, HALF)


def _sin(t: Real) -> Real:
    turns = divide(t, PI)
    return arb.sin_pi_fmpq(turns) if isinstance(turns, fmpq) else ball(t).sin()


def _cos(t: Real) -> Real:
    turns = divide(t, PI)
    return arb.cos_pi_fmpq(turns) if isinstance(turns, fmpq) else ball(t).cos()


def _sinc(t: Real) -> Real:
    return ball(t).sinc() if isinstance(t, arb) or is_zero(t) else divide(_sin(t), t)


def _acos(t: Real) -> Real:
    if isinstance(t, fmpq) and t in _ANGLES:
        return multiply(_ANGLES[t], PI)
    size = ball(_abs(t))
    _need(not (abs(t) if isinstance(t, fmpq) else size) > 1, "has an argument outside [-1,1]")
    if size < 1:
        return ball(t).acos()
    near_zero = size.lower().acos().union(arb(0))
    raise ImpreciseError(near_zero if sign(t) > 0 else arb.pi() - near_zero)


def _asin(t: Real) -> Real:
    if abs(ball(t)) < 1 and not (isinstance(t, fmpq) and t in _ANGLES):
        return ball(t).asin()
    try:
        return subtract(multiply(HALF, PI), _acos(t))
    except ImpreciseError as error:
        angle = error.if_defined
        raise ImpreciseError(None if angle is None else arb.pi() / 2 - angle) from None


def _gamma(t: Real) -> Real:
    count = None if isinstance(t, arb) and t > 0 else whole(t)
    if count is not None and count <= EXACT_FACTORS:
        return fmpq(fmpz.fac_ui(int(count) - 1))
    return ball(t).gamma()


def _binomial(n: Real, k: Real) -> Real:
    count = whole(k) if isinstance(k, fmpq) else None
    if count is None:
        top, rest = ball(OPERATIONS["factorial"](n)), ball(add(subtract(n, k), ONE))
        return top * (ball(k) + 1).rgamma() * rest.rgamma()
    if count <= 0:
        return ONE if count == 0 else ZERO
    if isinstance(n, fmpq) and count <= EXACT_FACTORS and n.height_bits() * count <= EXACT_BITS:
        return math.prod(((n - i) / (i + 1) for i in range(int(count))), start=ONE)
    return (ball(n) - count + 1).rising(arb(count)) / arb(count + 1).gamma()


def _bessel(function: Callable[[arb, arb], arb]) -> Callable[[Real, Real], Real]:
    """J or I: both are t^nu times an even function."""

    def bessel(order: Real, t: Real) -> Real:
        if not abs(ball(order)) <= MAX_BESSEL_ORDER:
            raise ImpreciseError
        if sign(t) > 0:
            return function(ball(t), ball(order))
        if sign(t) == 0:
            _need(sign(order) >= 0 or whole(order) is not None, "is infinite at 0")
            return ONE if sign(order) == 0 else ZERO
        count = whole(order)
        if count is None:
            raise UndefinedError("has a negative argument and a fractional order")
        return function(-ball(t), ball(order)) * (-1 if count % 2 else 1)

    return bessel


def _besselk(order: Real, t: Real) -> Real:
    if not abs(ball(order)) <= MAX_BESSEL_ORDER:
        raise ImpreciseError
    # DLMF 10.39.6. Arb's own bessel_k falls back on a quadrature that can take seconds.
    nu, twice = ball(order), 2 * ball(t)
    kummer = acb(twice).hypgeom_u(nu + HALF, 2 * nu + 1).real
    return arb.pi().sqrt() * twice**nu * (-ball(t)).exp() * kummer


def _holds(condition: Expr, leaf: Callable[[Expr], Real]) -> bool | None:
    """None if the balls are too wide to tell."""
    if condition.op in ("and", "or"):
        decisive, answers = condition.op == "or", [_holds(part, leaf) for part in condition.args]
        return decisive if decisive in answers else None if None in answers else not decisive
    try:
        return bool(fold(condition, _IN_CONDITIONS, leaf) == ONE)
    except ImpreciseError:
        return None


def _on_its_domain(function: Function) -> Callable[..., Real]:
    value = _SHARPER.get(function.name) or (lambda *args: function.ball(*map(ball, args)))

    def checked(*args: Real) -> Real:
        known = dict(zip(function.arguments, args, strict=True))
        inside = _holds(
            function.condition, lambda leaf: known[leaf] if leaf in known else rational(leaf.data)
        )
        if inside is None:
            raise ImpreciseError
        _need(inside, function.failure)
        return value(*args)

    return value if function.is_total else checked


# These may take it that their arguments are in the domain.
_SHARPER: dict[str, Callable[..., Real]] = {
    "min": _min,
    "max": _max,
    "abs": _abs,
    "sign": lambda t: fmpq(sign(t)),
    "floor": _floor,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda t: divide(_sin(t), _cos(t)),
    "sinc": _sinc,
    "gamma": _gamma,
    "factorial": lambda t: _gamma(add(t, ONE)),
    "binomial": _binomial,
    "besselk": _besselk,
    "mod": lambda a, b: subtract(a, multiply(b, _floor(divide(a, b)))),
    "gcd": lambda a, b: fmpq(a.p.gcd(b.p)),
    "lcm": lambda a, b: fmpq(math.lcm(int(a.p), int(b.p))),
}
OPERATIONS: dict[str, Callable[..., Real]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "^": power,
    "neg": negate,
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    **{name: _on_its_domain(function) for name, function in FUNCTIONS.items()},
    # These see to their domain themselves, since they have more to say at its edge.
    "sqrt": _sqrt,
    "asin": _asin,
    "acos": _acos,
    "besselj": _bessel(arb.bessel_j),
    "besseli": _bessel(arb.bessel_i),
}
_IN_CONDITIONS: dict[str, Callable[..., Real]] = OPERATIONS | {
    "+": lambda *terms: reduce(add, terms),
    "*": lambda *factors: reduce(multiply, factors),
    "whole": lambda t: ZERO if whole(t) is None else ONE,
    "fractional": lambda t: ONE if whole(t) is None else ZERO,
}
