"""Kernels on the integers."""

from __future__ import annotations

from fractions import Fraction

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import HALF_LINE, PSD, Conclusion, at_both, require_constant, rule
from kernproof.checker.rules.sphere import gegenbauer_polynomial
from kernproof.claim.domains import Line
from kernproof.claim.expr import ONE, ZERO, Expr, X, add, at, call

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


@rule("an autoregression{after}: its spectrum is >= 0")
def rational_spectrum(context: Context, *, phi: Expr, rows: Expr) -> Conclusion:
    """A sum of terms r^h (c cos(w*h) + s sin(w*h)) of the lag h = abs(m - n), one for each row
    [r, w, c, s] with 0 < r < 1, is PSD on the integers where its spectral density is >= 0. That of
    one term is the real part of (c - is)(1 - p^2)/(1 - 2p cos(u) + p^2), where p = r exp(iw).
    Herglotz (1911); Brockwell and Davis, Time Series."""
    left, right = at_both(context, phi)
    context.require_integer(left)
    insist(rows.op == "list" and context.shape(rows)[1:] == (4,), "a row is [r, w, c, s]")
    lag, terms, top, bottom = call("abs", left - right), [], ZERO, ONE
    for row in rows.args:
        r, w, c, s = row.args
        require_constant(context, *row.args)
        context.require(r > 0, r < 1)
        terms.append(r**lag * (c * call("cos", w * lag) + s * call("sin", w * lag)))
        above, below = _density(r * call("cos", w), r * call("sin", w), c, s)
        if context.equal(w, 0):
            above, below = c * (1 - r**2), 1 - 2 * r * X + r**2
        top, bottom = top * below + above * bottom, bottom * below
    context.on(COSINES).require(top >= 0)
    return PSD, add(terms)


def _density(a: Expr, b: Expr, c: Expr, s: Expr) -> tuple[Expr, Expr]:
    """For p = a + ib and x = cos(u), as a quotient whose divisor is positive."""
    real, imaginary = 1 - a**2 + b**2, -2 * a * b
    above = c * real + s * imaginary, c * imaginary - s * real
    below = 1 - 2 * a * X + a**2 - b**2, 2 * b * (a - X)
    return above[0] * below[0] + above[1] * below[1], below[0] ** 2 + below[1] ** 2
