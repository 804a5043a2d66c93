"""Real numbers that stay exact where they can, and are enclosed in an Arb ball where not."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from flint import arb, fmpq, fmpz

EXACT_BITS = 1 << 15  # a rational that outgrows this goes on as a ball


class UndefinedError(ArithmeticError):
    """The value is certainly not a finite real number."""


class ImpreciseError(ArithmeticError):
    """The balls are too wide to tell. `if_defined` encloses the value, should there be one."""

    def __init__(self, if_defined: arb | None = None) -> None:
        super().__init__()
        self.if_defined = if_defined


@dataclass(frozen=True, slots=True)
class Surd:
    """sign(square) * sqrt(|square|) * pi^pi_power, and not rational.

    With these norm(x)*norm(x) equals dot(x,x), and tan(pi*x) has a pole at 1/2.
    """

    square: fmpq
    pi_power: int = 0


# A ball stands for one real number, so a ball `is` equal to itself.
Real: TypeAlias = fmpq | Surd | arb

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
PI = Surd(ONE, 1)


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def ball(value: Real) -> arb:
    """A ball that holds the value."""
    if not isinstance(value, Surd):
        return arb(value)
    size = arb(abs(value.square)).sqrt() * arb.pi() ** value.pi_power
    return size if value.square > 0 else -size


def simplest(value: Real) -> Real:
    """The form that is kept: a ball without width as a rational, a huge rational as a ball."""
    if isinstance(value, arb):
        if not value.is_finite():
            raise ImpreciseError
        if value.is_exact():
            mantissa, exponent = value.man_exp()
            if abs(exponent) < EXACT_BITS:
                return fmpq(mantissa) * fmpq(2) ** int(exponent)
        return value
    exact = value.square if isinstance(value, Surd) else value
    return value if exact.height_bits() <= EXACT_BITS else ball(value)


def exact_root(value: fmpq, degree: int) -> fmpq | None:
    """The rational root of a value >= 0, if it has one."""
    root = fmpq(value.p.root(degree), value.q.root(degree))
    return root if root**degree == value else None


def surd(square: fmpq, pi_power: int = 0) -> fmpq | Surd:
    root = exact_root(abs(square), 2) if not (pi_power and square) else None
    if root is None:
        return Surd(square, pi_power)
    return root if square > 0 else -root


def _as_surd(value: fmpq | Surd) -> Surd:
    return value if isinstance(value, Surd) else Surd(value * abs(value))


def is_zero(value: Real) -> bool:
    """Whether it is known to be exactly zero."""
    return isinstance(value, fmpq) and not value


def sign(value: Real) -> int:
    """-1, 0 or 1. Raises ImpreciseError if the ball cannot tell."""
    if isinstance(value, Surd):
        value = value.square
    if value > 0 or value < 0 or value == 0:  # of a ball, each is true only if certain
        return int(value > 0) - int(value < 0)
    raise ImpreciseError


def whole(value: Real) -> fmpz | None:
    """The value if it is an integer, None if it is certainly not."""
    if isinstance(value, fmpq):
        return value.p if value.q == 1 else None
    if ball(value).contains_integer():
        raise ImpreciseError
    return None


def multiply(a: Real, b: Real) -> Real:
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return a * b
    if isinstance(a, arb) or isinstance(b, arb):
        return b if a == ONE else a if b == ONE else ball(a) * ball(b)
    a, b = _as_surd(a), _as_surd(b)
    return surd(a.square * b.square, a.pi_power + b.pi_power)


def negate(a: Real) -> Real:
    return Surd(-a.square, a.pi_power) if isinstance(a, Surd) else -a


def divide(a: Real, b: Real) -> Real:
    if sign(b) == 0:
        raise UndefinedError("divides by zero")
    if a is b:
        return ONE
    if isinstance(b, arb):
        return ball(a) / b
    return multiply(a, Surd(1 / b.square, -b.pi_power) if isinstance(b, Surd) else 1 / b)


def add(a: Real, b: Real) -> Real:
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return a + b
    if is_zero(a) or is_zero(b):
        return b if is_zero(a) else a
    if isinstance(a, Surd) and isinstance(b, Surd) and isinstance(ratio := divide(a, b), fmpq):
        return multiply(ratio + 1, b)
    return ball(a) + ball(b)


def subtract(a: Real, b: Real) -> Real:
    return ZERO if a is b else add(a, negate(b))


def compare(a: Real, b: Real) -> int:
    return sign(subtract(a, b))


def power(base: Real, exponent: Real) -> Real:
    if isinstance(exponent, fmpq) and exponent.q == 1:
        return _whole_power(base, exponent.p)
    if isinstance(base, arb) and base.contains(0) and sign(exponent) > 0:
        raise ImpreciseError(arb(0, (base.abs_upper() ** ball(exponent)).upper()))
    if sign(base) < 0:
        whole(exponent)
        raise UndefinedError("takes a fractional power of a negative number")
    if sign(base) == 0:
        return _whole_power(ZERO, fmpz(sign(exponent)))
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q < EXACT_BITS:
        root = surd(base) if exponent.q == 2 else exact_root(base, int(exponent.q))
        if root is not None:
            return _whole_power(root, exponent.p)
    return ball(base) ** ball(exponent)


def _whole_power(base: Real, count: fmpz) -> Real:
    if count < 0:
        return _whole_power(divide(ONE, base), -count)
    if count <= 1:
        return base if count else ONE
    if isinstance(base, fmpq) and base.height_bits() * count <= EXACT_BITS:
        return base ** int(count)
    if isinstance(base, Surd) and base.square.height_bits() * count <= EXACT_BITS:
        return surd(base.square ** int(count), base.pi_power * int(count))
    if isinstance(base, arb) and base.contains(0):
        return arb(0, (base.abs_upper() ** count).upper())
    size = abs(ball(base)) ** count
    return -size if sign(base) < 0 and count % 2 else size
