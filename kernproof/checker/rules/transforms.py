"""The Fourier transforms of radial functions that have one in closed form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from kernproof.checker.algebra.calculus import derivative
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Term
from kernproof.checker.failure import insist
from kernproof.checker.judgements import require_constant
from kernproof.claim.expr import ONE, PI, Expr, X, Z, at, call, number
from kernproof.claim.numbers import rational_value

MAX_DEGREE = 16


@dataclass(frozen=True)
class Pair:
    """A function of the distance x, and its transform, which is `unit` times `transform`."""

    function: Expr
    transform: Expr  # of x, the square of the frequency
    unit: Expr  # a positive constant that a whole family shares


def spectrum_of(context: Context, family: str, row: Expr, dimension: int) -> Pair:
    """The member of a family with the degree k and the constants a > 0 and b of the row."""
    insist(family in TRANSFORMS, f"no family is called {family[:40]!r}")
    insist(row.op == "list" and len(row.args) == 3, "a row is [k, a, b]")
    require_constant(context, *row.args)
    degree, (a, b) = rational_value(row.args[0]), row.args[1:]
    insist(degree in range(MAX_DEGREE + 1), f"a degree is a whole number up to {MAX_DEGREE}")
    context.require(a > 0)
    return TRANSFORMS[family](context, int(degree or 0), a, b, dimension)


def _cos(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """r^k exp(-a*r) cos(b*r). The transform of exp(-m*r) is a multiple of m/(m^2 + w^2)^((d+1)/2),
    also for complex m = a - ib, and r^k is (-d/dm)^k. Stein and Weiss, Theorem I.1.14."""
    return _damped(context, k, a, b, d, "cos")


def _sin(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """r^k exp(-a*r) sin(b*r), likewise."""
    return _damped(context, k, a, b, d, "sin")


def _damped(context: Context, k: int, a: Expr, b: Expr, d: int, wave: str) -> Pair:
    both = _wave_transform(context, _Complex(context.term(a), -context.term(b)), k, d)
    unit = 2**d * PI ** number(Fraction(d - 1, 2)) * call("gamma", Fraction(d + 1, 2))
    transform = both.real if wave == "cos" else both.imaginary
    return Pair(X**k * call("exp", -(a * X)) * call(wave, b * X), transform.expr(), unit)


def _gaussian(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """r^(2k) exp(-a*r^2). The transform of exp(-a*r^2) is (pi/a)^(d/2) exp(-w^2/(4a)), and r^(2k)
    is (-d/da)^k. Stein and Weiss, Theorem I.1.13."""
    half = number(Fraction(d, 2))
    plain = Z**-half * call("exp", -(X / (4 * Z)))
    transform = at(_derivative_by_rate(context, plain, k), X, a)
    return Pair(X ** (2 * k) * call("exp", -(a * X**2)), transform, PI**half)


def _lorentzian(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """1/(a + r^2)^(k+1), on the line. The transform of 1/(a + r^2) is pi exp(-sqrt(a) |w|)/sqrt(a),
    and the higher powers are its derivatives by a."""
    insist(d == 1, "this holds on the line only")
    plain = call("exp", -(call("sqrt", Z) * call("sqrt", X))) / call("sqrt", Z)
    transform = at(_derivative_by_rate(context, plain, k), X, a) / call("factorial", k)
    return Pair(ONE / (a + X**2) ** (k + 1), transform, PI)


def _band(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """sinc(a*r), on the line. Its transform is pi/a up to the frequency a, and 0 beyond."""
    insist(d == 1, "this holds on the line only")
    return Pair(call("sinc", a * X), call("where", call("sqrt", X) < a, 1 / a, 0), PI)


def _matern(context: Context, k: int, a: Expr, b: Expr, d: int) -> Pair:
    """(a*r)^b besselk(b, a*r) for b > 0, with its limit at 0. Its transform is a multiple of
    a^(2b)/(a^2 + w^2)^(b + d/2). Rasmussen and Williams, (4.15)."""
    context.require(b > 0)
    half, t = number(Fraction(d, 2)), a * X
    limit = 2 ** (b - 1) * call("gamma", b)
    function = call("where", call("==", X, 0), limit, t**b * call("besselk", b, t))
    transform = 2**b * call("gamma", b + half) * a ** (2 * b) / (a**2 + X) ** (b + half)
    return Pair(function, transform, 2 ** (d - 1) * PI**half)


TRANSFORMS: dict[str, Callable[[Context, int, Expr, Expr, int], Pair]] = {
    family.__name__[1:]: family for family in (_cos, _sin, _gaussian, _lorentzian, _band, _matern)
}


def _derivative_by_rate(context: Context, transform: Expr, count: int) -> Expr:
    """(-d/dz)^count, for z > 0."""
    positive = context.given(Z > 0)
    for _ in range(count):
        transform = positive.term(-derivative(transform, Z)).expr()
    return transform


@dataclass(frozen=True)
class _Complex:
    real: Term
    imaginary: Term = NOUGHT

    def __add__(self, other: _Complex) -> _Complex:
        return _Complex(self.real + other.real, self.imaginary + other.imaginary)

    def __mul__(self, other: _Complex) -> _Complex:
        (a, b), (c, d) = (self.real, self.imaginary), (other.real, other.imaginary)
        return _Complex(a * c - b * d, a * d + b * c)

    def __pow__(self, count: int) -> _Complex:
        return self * self ** (count - 1) if count else _Complex(UNIT)


def _wave_transform(context: Context, rate: _Complex, degree: int, dimension: int) -> _Complex:
    """(-d/dm)^degree of m/(m^2 + x)^((d+1)/2) at m = rate, whose real part is positive."""
    # Coefficients of m^p/(m^2 + x)^(q/2), by (p, q).
    parts: dict[tuple[int, int], int] = {(1, dimension + 1): 1}
    for _ in range(degree):
        last, parts = parts, defaultdict(int)
        for (p, q), c in last.items():
            parts[max(p - 1, 0), q] -= c * p
            parts[p + 1, q + 2] += c * q
    base = rate * rate + _Complex(context.term(X))
    inverse = _inverse(context, base)
    odd_part = _inverse(context, _root(context, base)) if dimension % 2 == 0 else _Complex(UNIT)
    total = _Complex(NOUGHT)
    for (p, q), c in parts.items():
        total += _Complex(Term.number(c)) * rate**p * inverse ** (q // 2) * odd_part
    return total


def _inverse(context: Context, value: _Complex) -> _Complex:
    """1/value, for m^2 + x or its root. Neither vanishes, since m^2 is never real and <= 0."""
    if not value.imaginary:
        return _Complex(context.algebra.whole_power(value.real, -1))
    size = context.algebra.whole_power(value.real**2 + value.imaginary**2, -1)
    return _Complex(value.real * size, -value.imaginary * size)


def _root(context: Context, value: _Complex) -> _Complex:
    """The principal square root of a number that is never real and <= 0."""
    algebra, half = context.algebra, Term.number(Fraction(1, 2))
    if not value.imaginary:
        return _Complex(algebra.magnitude_power(value.real, half))
    size = algebra.magnitude_power(value.real**2 + value.imaginary**2, half)
    real = algebra.magnitude_power((size + value.real) * half, half)
    return _Complex(real, value.imaginary * half * algebra.whole_power(real, -1))
