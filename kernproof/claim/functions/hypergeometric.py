"""The hypergeometric functions, with the incomplete gamma functions and orthogonal polynomials."""

from __future__ import annotations

import math
from typing import Any

from kernproof.claim.expr import Expr, call
from kernproof.claim.functions.elementary import exp
from kernproof.claim.functions.record import Function, Range, all_of, any_of, whole
from kernproof.claim.functions.special import POSITIVE, UNIT_RANGE, off_the_poles
from kernproof.claim.numbers import rational_value

MAX_DEGREE = 1000  # of a polynomial that is summed term by term
MAX_TRICOMI = 100  # of a parameter of hyperu; past it SciPy and Arb can take minutes


def _counts_down(a: Expr) -> Expr:
    return all_of(whole(a), a <= 0)


def _terminates(a: Expr, below: Expr) -> Expr:
    """The series ends, by its parameter `a`, before it divides by zero."""
    return all_of(_counts_down(a), any_of(a >= below, off_the_poles(below)))


def _gauss_slope(a: Expr, b: Expr, c: Expr, t: Expr) -> Expr | None:
    """Where t^a hyp2f1 is an incomplete beta function, whose derivative is elementary."""
    for first, other in ((a, b), (b, a)):
        if rational_value(c - first) == 1:
            slope = first * ((1 - t) ** -other - call("hyp2f1", a, b, c, t)) / t
            return slope + 0 * call("log", 1 - t)
    return None


def _expint_ball(n: Any, t: Any) -> Any:
    if t.is_zero():
        return 1 / (n - 1)
    is_elementary = n.is_integer() and n <= 0
    return t ** (n - 1) * t.gamma_upper(1 - n) if is_elementary else t.expint(n)


def _hyperu_ball(a: Any, b: Any, t: Any) -> Any:
    if a.is_integer() and a <= 0:  # DLMF 13.2.7 and 13.6.19
        return (-1) ** -a * (1 - a).gamma() * t.laguerre_l(-a, b - 1)
    if not (abs(a) <= MAX_TRICOMI and abs(b) <= MAX_TRICOMI):
        return type(t)("nan")
    return (1 - b).gamma() * (a - b + 1).rgamma() if t.is_zero() else t.hypgeom_u(a, b)


def _hyperu_floats(np: Any, special: Any, a: Any, b: Any, t: Any) -> Any:
    is_quick = (abs(a) <= MAX_TRICOMI) & (abs(b) <= MAX_TRICOMI) & (t > 0)
    return special.hyperu(*(np.where(is_quick, each, np.nan) for each in (a, b, t)))


def _series_ball(above: list[Any], below: Any, t: Any) -> Any:
    """Arb has no value where the series ends just as `below` reaches a pole."""
    ends = [int(-a.unique_fmpz()) for a in above if a.is_integer() and a <= 0]
    if not (ends and below.is_integer() and below <= 0 and min(ends) <= MAX_DEGREE):
        return t.hypgeom_1f1(*above, below) if len(above) == 1 else t.hypgeom_2f1(*above, below)
    total = 0 * t + 1
    for k in reversed(range(min(ends))):
        total = 1 + total * t * math.prod(a + k for a in above) / ((below + k) * (k + 1))
    return total


def _degree(np: Any, n: Any) -> Any:
    """SciPy is accurate at a high degree only if that has an integer type."""
    return np.asarray(n).astype(int) if np.all(n % 1 == 0) else n


# In each: what it is, then what proofs may use, then its names elsewhere.
HYPERGEOMETRIC = (
    Function(
        "expint", 2,
        lambda n, t: any_of(
            all_of(t >= 0, n > 1), all_of(_counts_down(n), call("!=", t, 0)), t > 0
        ),
        ranges=lambda n, t: [(t >= 0, POSITIVE)], continuous=True,
        derivatives=lambda n, t: [None, -call("expint", n - 1, t) + 0 * call("log", t)],
        numpy=lambda np, special, n, t: np.where(
            t == 0, 1 / (n - 1), np.exp(-t) * special.hyperu(1.0, 2.0 - n, t)
        ),
        arb=_expint_ball, symbol="E", subscripts=1, cost=100,
    ),
    Function(
        "uppergamma", 2,
        lambda a, t: any_of(all_of(a > 0, any_of(t >= 0, whole(a))), t > 0),
        ranges=lambda a, t: [(t >= 0, POSITIVE)],
        derivatives=lambda a, t: [None, -exp((a - 1) * call("log", t) - t)],
        numpy=lambda _, special, a, t: special.gammaincc(a, t) * special.gamma(a),
        mpmath="gammainc", arb=lambda a, t: t.gamma_upper(a), symbol="Γ", cost=100,
    ),
    Function(
        "lowergamma", 2,
        lambda a, t: any_of(
            all_of(a > 0, any_of(t >= 0, whole(a))), all_of(off_the_poles(a), t > 0)
        ),
        definition=lambda a, t: call("gamma", a) - call("uppergamma", a, t),
        derivatives=lambda a, t: [None, exp((a - 1) * call("log", t) - t)],
        numpy=lambda _, special, a, t: special.gammainc(a, t) * special.gamma(a),
        mpmath=lambda mpmath, a, t: mpmath.gammainc(a, 0, t), arb=lambda a, t: t.gamma_lower(a),
        symbol="γ", cost=100,
    ),
    Function(
        "legendre", 2, lambda n, t: any_of(whole(n), t > -1),
        ranges=lambda n, t: [(all_of(whole(n), t >= -1, t <= 1), UNIT_RANGE)],
        numpy=lambda np, special, n, t: special.eval_legendre(_degree(np, n), t),
        arb=lambda n, t: t.legendre_p(n) if n.is_integer() and n >= 0
        else ((1 - t) / 2).hypgeom_2f1(-n, n + 1, 1),
        symbol="P", subscripts=1, cost=100,
    ),
    Function(
        "gegenbauer", 3, lambda n, a, t: all_of(whole(n), n >= 0),
        failure="has a degree that is not a whole number >= 0",
        numpy=lambda np, special, n, a, t: np.where(
            a > 0, special.eval_gegenbauer(_degree(np, n), a, t), np.nan
        ),
        arb=lambda n, a, t: t.gegenbauer_c(n, a), symbol="C", subscripts=2, cost=100,
    ),
    Function(
        "hyp1f1", 3, lambda a, b, t: any_of(_terminates(a, b), off_the_poles(b)),
        ranges=lambda a, b, t: [(all_of(a > 0, any_of(b >= a, all_of(b > 0, t >= 0))), POSITIVE)],
        derivatives=lambda a, b, t: [None, None, a / b * call("hyp1f1", a + 1, b + 1, t)],
        numpy="special.hyp1f1", sympy=lambda sympy, a, b, t: sympy.hyper([a], [b], t),
        arb=lambda a, b, t: _series_ball([a], b, t), symbol="M", cost=100,
    ),
    Function(
        "hyp2f1", 4,
        lambda a, b, c, t: any_of(
            _terminates(a, c), _terminates(b, c),
            all_of(off_the_poles(c), any_of(all_of(t <= 1, c > a + b), t < 1)),
        ),
        ranges=lambda a, b, c, t: [
            (all_of(t <= 1, any_of(all_of(a > 0, c > a), all_of(b > 0, c > b))), POSITIVE),
            (all_of(a >= 0, b >= 0, c > 0, t >= 0), Range(1)),
        ],
        continuous_in_last=True, derivatives=lambda *args: [None, None, None, _gauss_slope(*args)],
        numpy=lambda np, special, a, b, c, t: np.where(  # SciPy errs where c is a pole
            (c > 0) | (c % 1 != 0), special.hyp2f1(a, b, c, t), np.nan
        ),
        sympy=lambda sympy, a, b, c, t: sympy.hyper([a, b], [c], t),
        arb=lambda a, b, c, t: _series_ball([a, b], c, t), symbol="F", cost=100,
    ),
    Function(
        "hyperu", 3, lambda a, b, t: any_of(_counts_down(a), all_of(t >= 0, b < 1), t > 0),
        ranges=lambda a, b, t: [(a > 0, POSITIVE)],
        numpy=_hyperu_floats,
        sympy=lambda sympy, a, b, t: sympy.Function("hyperu")(a, b, t),
        arb=_hyperu_ball, symbol="U", cost=100,
    ),
)  # fmt: skip
