"""Square roots of weights, written as a person would: sqrt(2*c), c, 1/sqrt(6)."""

from __future__ import annotations

import math
from fractions import Fraction

from flint import fmpz

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import SMOOTH_BITS, Context, Term
from kernproof.claim.expr import ONE, Expr, call
from kernproof.symbolic.forms import product, written
from kernproof.symbolic.proof.separation import written_product


def root(context: Context, weight: Term) -> Expr:
    """An expression whose square is the weight. Raises unless the weight is shown to be >= 0."""
    if not context.signs.shows(weight, ">="):
        condition = written(weight) >= 0
        raise UnprovedError(f"cannot show that {condition}", condition)
    content, monomial, sums = weight.factors
    top, bottom = map(_square_part, (abs(content.numerator), content.denominator))
    square = Fraction(top, bottom)
    halves = [(atom, e / Fraction(2) if atom.op == "exp" else int(e / 2)) for atom, e in monomial]
    left = [(atom, e - 2 * half) for (atom, e), (_, half) in zip(monomial, halves, strict=True)]
    outside = [(Term.of(halves, square), 1), *((s, k // 2) for s, k in sums if k > 1)]
    inside = [(Term.of(left, content / square**2), 1), *((s, 1) for s, k in sums if k % 2)]
    if content < 0 and len(inside) > 1:
        inside[:2] = [(-piece, 1) for piece, _ in inside[:2]]
    radicand = min(
        written_product(inside),
        written(math.prod((piece for piece, _ in inside), start=Term.number(1))),
        key=lambda each: len(str(each)),
    )
    if not context.holds(radicand >= 0):  # it may be negative where the square vanishes
        return call("sqrt", written(weight))
    return product([written_product(outside), square_root(radicand)])


def square_root(expr: Expr) -> Expr:
    if expr.op == "/" and expr.args[0] == ONE:
        return 1 / call("sqrt", expr.args[1])
    return expr if expr == ONE else call("sqrt", expr)


def _square_part(whole: int) -> int:
    factors = fmpz(whole).factor_smooth(SMOOTH_BITS)
    return math.prod(int(prime) ** (int(count) // 2) for prime, count in factors)
