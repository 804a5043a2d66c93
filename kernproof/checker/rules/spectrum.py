"""Bochner's theorem, for families whose Fourier transform has a closed form.

In a transform, x stands for the square of the frequency unless a rule says otherwise.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise

from kernproof.checker.algebra.calculus import (
    derivative,
    require_continuous,
    require_nonnegative,
    slope,
)
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.rewrites import expand_angles
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.judgements import Conclusion, Cone, require_constant, rule
from kernproof.checker.rules.bochner import dimension_of, piecewise, piecewise_spans
from kernproof.claim.expr import ZERO, Expr, X, Z, add, at, call, multiply, number
from kernproof.claim.numbers import rational_value

MAX_DEGREE = 16

_COS, _SIN = call("cos", Z * X), call("sin", Z * X)
WAVES = {1: _COS, 3: X * _SIN, 5: X * (_SIN - Z * X * _COS)}


@rule("its Fourier transform is >= 0 (Bochner)")
def damped_waves(context: Context, *, kind: Cone, terms: Expr) -> Conclusion:
    """A sum of r^k exp(-a*r) (c cos(b*r) + s sin(b*r)) with a > 0, one for each row k, a, b, c, s,
    is positive definite if its transform is >= 0. Up to a positive factor, that of exp(-m*r) is
    m/(m^2 + w^2)^((d+1)/2), also for complex m = a - ib, and r^k is (-d/dm)^k.
    Bochner; Stein and Weiss, Theorem I.1.14."""
    waves, spectrum = [], NOUGHT
    for k, (a, b, c, s) in _rows(context, terms, 4):
        context.require(a > 0)
        waves.append(
            X**k * call("exp", -(a * X)) * (c * call("cos", b * X) + s * call("sin", b * X))
        )
        rate = _Complex(context.term(a), -context.term(b))
        transform = _wave_transform(context, rate, k, dimension_of(kind))
        spectrum += context.term(c) * transform.real + context.term(s) * transform.imaginary
    _require_spectrum(context, spectrum)
    return kind, add(waves)


@rule("its Fourier transform is >= 0 (Bochner)")
def gaussians(context: Context, *, kind: Cone, terms: Expr) -> Conclusion:
    """A sum of c r^(2k) exp(-a*r^2) with a > 0, one for each row k, a, c, is positive definite if
    its transform is >= 0. Up to a positive factor, that of exp(-a*r^2) is a^(-d/2) exp(-w^2/(4a)),
    and r^(2k) is (-d/da)^k. Bochner; Stein and Weiss, Theorem I.1.13."""
    plain = Z ** number(Fraction(-dimension_of(kind), 2)) * call("exp", -(X / (4 * Z)))
    bells, spectrum = [], NOUGHT
    for k, (a, c) in _rows(context, terms, 2):
        context.require(a > 0)
        bells.append(c * X ** (2 * k) * call("exp", -(a * X**2)))
        spectrum += context.term(c * at(_derivative_by_rate(context, plain, k), X, a))
    _require_spectrum(context, spectrum)
    return kind, add(bells)


@rule("its Fourier transform is >= 0 (Bochner)")
def lorentzians(context: Context, *, kind: Cone, terms: Expr) -> Conclusion:
    """On the line, a sum of c/(a + r^2)^(k+1) with a > 0, one for each row k, a, c, is positive
    definite if its transform is >= 0. That of 1/(a + r^2) is pi exp(-sqrt(a) |w|)/sqrt(a), and the
    higher powers are its derivatives by a. Bochner."""
    insist(dimension_of(kind) == 1, "this holds on the line only")
    plain = call("exp", -(call("sqrt", Z) * X)) / call("sqrt", Z)  # here x is |w| itself
    bells, spectrum = [], NOUGHT
    for k, (a, c) in _rows(context, terms, 2):
        context.require(a > 0)
        bells.append(c / (a + X**2) ** (k + 1))
        spectrum += context.term(
            c * at(_derivative_by_rate(context, plain, k), X, a) / call("factorial", k)
        )
    _require_spectrum(context, spectrum)
    return kind, add(bells)


@rule("its Fourier transform is >= 0 (Bochner)")
def bands(context: Context, *, kind: Cone, terms: Expr) -> Conclusion:
    """On the line, a sum of c sinc(a*r) with falling a > 0, one for each row 0, a, c, is positive
    definite if every partial sum of the c/a is >= 0: these are the steps of its transform.
    Bochner."""
    insist(dimension_of(kind) == 1, "this holds on the line only")
    rows = [row for _, row in _rows(context, terms, 2)]
    context.require(*(a > b for a, b in pairwise([*(a for a, _ in rows), ZERO])))
    context.require(*(step >= 0 for step in accumulate(c / a for a, c in rows)))
    return kind, add(c * call("sinc", a * X) for a, c in rows)


@rule("its Fourier transform, found piece by piece, is >= 0 (Bochner)")
def compact_spectrum(
    context: Context, *, kind: Cone, pieces: Expr, knots: Expr, integrals: Expr, poles: Expr
) -> Conclusion:
    """A continuous g that vanishes past its last knot is positive definite in dimension 1, 3 or 5
    if the integral of g(r) W(r, z) over r is >= 0 at every frequency z, where W is cos(z*r),
    r sin(z*r) or r (sin(z*r) - z*r cos(z*r)). Each of `integrals` is an antiderivative of that for
    one piece, times the product of (z - p)^2 over the `poles`. Bochner; Wendland, Theorem 5.26."""
    *spans, _ = piecewise_spans(context, pieces, knots)
    insist(pieces.args[-1] == ZERO and len(integrals.args) == len(spans), "the pieces do not fit")
    insist(integrals.op == poles.op == "list" and dimension_of(kind) in WAVES, "this does not fit")
    require_constant(context, *poles.args)
    weight = WAVES[kind.dimension] * multiply((Z - pole) ** 2 for pole in poles.args)
    ends, spectrum = [ZERO, *knots.args], []
    for i, (inside, closed) in enumerate(spans):
        require_continuous(closed, pieces.args[i] + integrals.args[i])
        context.require_equal(at(pieces.args[i] - pieces.args[i + 1], ends[i + 1]), 0)
        inside.require_equal(slope(inside, integrals.args[i]), pieces.args[i] * weight)
        spectrum += [at(integrals.args[i], ends[i + 1]), -at(integrals.args[i], ends[i])]
    total = context.term(add(spectrum)).expr()
    context.require((expand_angles(context.normal, total) or total) >= 0)
    return kind, piecewise(pieces, knots)


def _rows(context: Context, terms: Expr, width: int) -> Iterator[tuple[int, tuple[Expr, ...]]]:
    """Each row of a table of constants, as its degree and its other `width` entries."""
    insist(terms.op == "list" and context.shape(terms)[1:] == (width + 1,), "the rows do not fit")
    for row in terms.args:
        require_constant(context, *row.args)
        degree = rational_value(row.args[0])
        insist(degree in range(MAX_DEGREE + 1), f"a degree is a whole number up to {MAX_DEGREE}")
        yield int(degree or 0), row.args[1:]


def _derivative_by_rate(context: Context, transform: Expr, count: int) -> Expr:
    """(-d/dz)^count, for z > 0."""
    positive = context.given(Z > 0)
    for _ in range(count):
        transform = positive.term(-derivative(transform, Z)).expr()
    return transform


def _require_spectrum(context: Context, spectrum: Term) -> None:
    """The spectrum is >= 0; dividing it by one of its exponentials can make that plain."""
    decays = [
        Term.of((atom, -e) for atom, e in monomial if atom.op == "exp" and atom.points)
        for monomial, _ in spectrum
    ]
    failure = None
    for decay in dict.fromkeys(decays):
        try:
            return require_nonnegative(context, (spectrum * decay).expr())
        except UnprovedError as error:
            failure = error
    if failure:
        raise UnprovedError("cannot show that the Fourier transform is >= 0", failure.condition)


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
