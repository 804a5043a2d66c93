"""Encloses an integral between finite ends, by Arb's rigorous quadrature."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from flint import acb, arb, ctx

from kernproof.checker.witness.ball_numbers import ImpreciseError
from kernproof.claim.expr import Expr
from kernproof.claim.functions import FUNCTIONS

Integrand = Callable[[acb, bool], acb]

MAX_BITS = 512  # quadrature slows down steeply with precision, and cannot be interrupted
MAX_EVALUATIONS = 3000

# Meromorphic functions: at a pole the ball is not finite, which is all that Arb needs to know.
_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sinc", "erf", "erfc", "gamma")
# With `analytic`, these are not finite on a ball that meets a kink or a jump.
_PIECEWISE = {"abs": "real_abs", "sign": "real_sgn", "floor": "real_floor"}
_PIECEWISE |= {"min": "real_min", "max": "real_max"}


def enclose_integral(
    body: Expr, variable: Expr, fixed: Mapping[Expr, arb], low: arb, high: arb
) -> arb:
    """`fixed` has the values of the parts of the body that are free of the variable."""
    return enclose(integrand_of(body, variable, fixed), low, high)


def integrand_of(body: Expr, variable: Expr, fixed: Mapping[Expr, arb]) -> Integrand:
    def integrand(t: acb, analytic: bool) -> acb:
        def value(node: Expr) -> acb:
            if node == variable or node in fixed:
                return t if node == variable else acb(fixed[node])
            return _apply(node, value, analytic)

        return value(body)

    return integrand


def enclose(integrand: Integrand, low: arb, high: arb) -> arb:
    if ctx.prec > MAX_BITS:
        raise ImpreciseError
    integrand(acb(low), False)  # raises for an unknown operation, which must not happen inside Arb
    goal = arb(2) ** -(ctx.prec // 2)  # the full precision is out of reach beside a root's zero
    total = acb.integral(integrand, low, high, goal, goal, eval_limit=MAX_EVALUATIONS)
    if not (total.is_finite() and total.imag.contains(0)):
        raise ImpreciseError
    return total.real


def _apply(node: Expr, value: Callable[[Expr], acb], analytic: bool) -> acb:
    op, args = node.op, [value(arg) for arg in node.args]
    if op in ("+", "*"):
        return sum(args, acb(0)) if op == "+" else math.prod(args, start=acb(1))
    if op in ("neg", "/"):
        return -args[0] if op == "neg" else args[0] / args[1]
    if op in _MEROMORPHIC or (op in _PIECEWISE and len(args) == FUNCTIONS[op].arity):
        extra = [analytic] if op in _PIECEWISE else []
        result: acb = getattr(args[0], _PIECEWISE.get(op, op))(*args[1:], *extra)
        return result
    if op not in ("^", "sqrt", "log"):
        raise ImpreciseError
    base, exponent = args[0], args[1] if op == "^" else acb(0.5)
    if exponent.is_exact() and exponent.imag.is_zero() and exponent.real.is_integer():
        return base**exponent
    if base.real > 0:
        return base.log() if op == "log" else base**exponent
    if analytic or op == "log" or base.real < 0 or not exponent.real > 0:
        return acb("nan")
    return acb(arb(0, (base.abs_upper() ** exponent.real).upper()))
