"""Kernels on the integers, and moments."""

from __future__ import annotations

from fractions import Fraction

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import HALF_LINE, PSD, Conclusion, at_both, require_constant, rule
from kernproof.checker.rules.sphere import gegenbauer_polynomial
from kernproof.claim.domains import Line
from kernproof.claim.expr import Expr, X, add, at, call

MAX_LAGS = 32  # the degree of a polynomial whose sign Z3 must decide
COSINES = Line(Fraction(-1), Fraction(1), low_open=False, high_open=False)


@rule("a sum over the common prime powers{after}")
def common_divisors(context: Context, *, phi: Expr) -> Conclusion:
    """log(gcd(m,n)) is PSD on the positive integers: it is the sum of log(p) over the prime powers
    that divide both. So all powers of gcd are PSD. Smith (1876); Bhatia (2006)."""
    left, right = at_both(context, phi)
    context.require_integer(left)
    context.require(left >= 1)
    return PSD, call("log", call("gcd", left, right))


@rule("autoregression of order 1{after}")
def autoregression(context: Context, *, phi: Expr, base: Expr) -> Conclusion:
    """r^sum(abs(m - n)) is PSD on integer points for -1 <= r <= 1: on the line it is the
    covariance of Y(n+1) = r Y(n) + noise. Brockwell and Davis, Time Series."""
    left, right = at_both(context, phi, vector=True)
    context.require_integer(left)
    require_constant(context, base)
    context.require(base >= -1, base <= 1)
    return PSD, base ** call("sum", call("abs", left - right))


@rule("a moving average{after}: its spectrum is >= 0")
def herglotz(context: Context, *, phi: Expr, g: Expr, lags: int) -> Conclusion:
    """If g vanishes from the lag q on, g(abs(m - n)) is PSD on the integers where
    g(0) + 2 Sum_k g(k) cos(k*w) >= 0 for all w: that is its spectral density. Herglotz (1911)."""
    left, right = at_both(context, phi)
    context.require_integer(left)
    insist(1 <= lags <= MAX_LAGS, f"the lags must be from 1 to {MAX_LAGS}")
    at_both(context.on(HALF_LINE), g)
    context.on(HALF_LINE).given(X >= lags).require_equal(g, 0)
    waves = (2 * at(g, k) * gegenbauer_polynomial(k, 1, X) for k in range(1, lags))
    context.on(COSINES).require(add([at(g, 0), *waves]) >= 0)
    return PSD, at(g, call("abs", left - right))


@rule("Euler's integral of t^f(x) t^f(z), with f(x) = {f}")
def moments(context: Context, *, f: Expr) -> Conclusion:
    """gamma(f(x) + f(z)) is PSD for f > 0: it is the integral of t^f(x) t^f(z) exp(-t)/t, which
    converges at every pair. This gives binomial(x+z, x), as Vandermonde's identity does.
    Bhatia (2006)."""
    left, right = at_both(context, f)
    context.require(left > 0)
    return PSD, call("gamma", left + right)
