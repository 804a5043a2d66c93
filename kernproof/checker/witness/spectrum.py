"""The witness that the Fourier transform of a radial kernel is negative at some frequency.

If a measurable g(norm(x-z)) is PSD on R^d, then |g| <= g(0), and its integral against any
integrable PSD function is >= 0. One such is cos(w.h) exp(-|h|^2/s^2). Bochner (1933).
"""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise

from flint import acb, arb

from kernproof.checker.witness.ball_integrals import enclose, integrand_of
from kernproof.checker.witness.ball_numbers import ball, rational
from kernproof.checker.witness.balls import BallEvaluator
from kernproof.checker.witness.identities import concrete_formula, free_context
from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import Block, Claim, Domain, Expr
from kernproof.claim.binders import fixed_parts
from kernproof.claim.domains import NAMED_LINES, REALS
from kernproof.claim.expr import X, Z, add, at, call, number
from kernproof.errors import CertificateError

MAX_PANELS = 2000  # each holds about one wave
HALVINGS = 40  # of the first panel: a wide window must not hide what happens near 0

_R = Expr("bound", (), "r")


def windowed_transform(claim: Claim, witness: ExactWitness) -> arb:
    """A ball whose upper end is at least the transform, divided by the area of the unit sphere."""
    formula, blocks, (point,) = (
        concrete_formula(claim, witness),
        claim.domain.blocks,
        witness.points,
    )
    if witness.weights:
        formula, blocks, point = _mixed(formula, blocks[-1], witness), blocks[:-1], point[:-1]
    (frequency, *others), (radius, *widths), dimension = point, witness.window, len(point)
    if claim.conditional or any(b.kind != "box" or b.line != REALS or b.formulas for b in blocks):
        raise CertificateError("a spectrum refutes only a plain claim on the whole space")
    if any(others) or abs(frequency) * radius > MAX_PANELS:
        raise CertificateError("the frequency lies on the first axis, and is not too high")
    profile = radial_profile(formula, dimension)
    line = free_context(Domain.box(NAMED_LINES["R+"]))
    if not (widths or line.given(X > radius).equal(profile, 0)):
        raise CertificateError("without a width, the kernel must vanish beyond the radius")
    inside = at(line.given(X > 0, X < radius).term(profile).expr(), _R)
    value = BallEvaluator({})
    fixed = {part: ball(value(part)) for part in fixed_parts(inside, frozenset([_R]))}
    g, w = integrand_of(inside, _R, fixed), acb(_ball(frequency))
    decay = 1 / _ball(widths[0]) ** 2 if widths else arb(0)

    def integrand(r: acb, analytic: bool) -> acb:
        wave = _mean_wave(w * r, acb(dimension) / 2)
        return g(r, analytic) * wave * (-decay * r * r).exp() * r ** (dimension - 1)

    ends = [_ball(end) for end in _panels(radius, abs(frequency), bool(widths))]
    total = sum((enclose(integrand, *pair) for pair in pairwise(ends)), arb(0))
    if not widths:
        return total
    half = arb(dimension) / 2
    tail = (decay * ends[-1] ** 2).gamma_upper(half) / (2 * decay**half)
    return total + abs(ball(value(at(profile, 0)))) * tail


def _mean_wave(t: acb, half: acb) -> acb:
    """The mean of cos(t*u[0]) over the unit vectors. Far out its series cancels, and J does not."""
    if t.real > 1:
        return half.gamma() * (2 / t) ** (half - 1) * t.bessel_j(half - 1)
    return (-(t**2) / 4).hypgeom_0f1(half)


def _mixed(formula: Expr, labels: Block, witness: ExactWitness) -> Expr:
    """The kernel of a weighted sum of the outputs, on the other entries."""
    size, values = len(witness.points[0]) - 1, labels.line.values
    if labels.kind != "box" or labels.size != 1 or len(values) != len(witness.weights) or not size:
        raise CertificateError("a spectrum witness has one weight for each output")
    places = [call("list", *map(X.entry, range(size)), number(value)) for value in values]
    terms = list(zip(places, witness.weights, strict=True))
    return add(number(v * w) * at(formula, p, at(q, Z)) for p, v in terms for q, w in terms)


def radial_profile(formula: Expr, dimension: int) -> Expr:
    """g, with the formula equal to g(norm(x-z))."""
    rest = [number(0)] * (dimension - 1)
    line, space = free_context(Domain.box(NAMED_LINES["R+"])), Domain.box(size=dimension)
    profile = line.term(at(formula, call("list", X, *rest), call("list", 0, *rest))).expr()
    if not free_context(space).equal(formula, at(profile, call("norm", X - Z))):
        raise CertificateError("the formula is not shown to depend on the distance alone")
    return profile


def _panels(radius: Fraction, frequency: Fraction, is_wide: bool) -> list[Fraction]:
    count = max(1, math.ceil(frequency * radius / 6))
    near = [radius / count / 2**k for k in range(HALVINGS * is_wide, 0, -1)]
    return [Fraction(0), *near, *(radius * k / count for k in range(1, count + 1))]


def _ball(value: Fraction) -> arb:
    return ball(rational(value))
