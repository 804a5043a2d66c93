"""Each row of the table of representations against quadrature, and the test of convergence."""

import random
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.rules import REPRESENTATIONS
from kernproof.claim import parse_assumptions, parse_domain, parse_expression
from kernproof.claim.binders import INTEGRAL, body_at
from kernproof.claim.expr import parameter
from tests.reference_evaluator import reference_value

VALUES = [Fraction(t) for t in ("0", "-3/4", "-1/2", "1/2", "3/4", "1", "3/2", "2", "7/2", "5")]
# The waves in these have a period of 2*pi/v, and fall too slowly for plain quadrature.
OSCILLATING = ("matern spectrum", "poisson")


def quadrature(name, total, values):
    body = body_at(total, parameter("t"))

    def at(t):
        mantissa, exponent = mp.frexp(t)
        exact = Fraction(int(mp.ldexp(mantissa, 200)), 2**200) * Fraction(2) ** exponent
        return reference_value(body, [], [], values | {"t": exact}) or 0

    low, high = (
        float(str(end)) if "inf" in str(end) else reference_value(end, [], [], values)
        for end in total.args[2:]
    )
    if total.op != INTEGRAL:
        slow = abs(at(mp.mpf(200))) > 1e-12 and abs(at(mp.mpf(201)) / at(mp.mpf(200))) > 0.9
        return (
            mp.nsum(at, [low, high], method="levin")
            if slow
            else mp.fsum(at(mp.mpf(j)) for j in range(int(low), 200))
        )
    if name in OSCILLATING and values["v"]:
        nodes, weights = np.polynomial.legendre.leggauss(12)
        return sum(
            weight * at(mp.mpf(t)) * mp.exp(-((t / 40) ** 8))
            for middle in range(1, 60, 2)
            for t, weight in zip(middle + nodes, weights, strict=True)
        )
    places = [-200, -5, 0, 5, 200] if low == -mp.inf else [low, high]
    return mp.quad(at, places, maxdegree=4)


def members(row, case, rng):
    while True:
        values = {name: rng.choice(VALUES) for name in row.arguments}
        if all(reference_value(each, [], [], values) for each in case):
            yield values


@pytest.mark.parametrize("draws", [1, pytest.param(6, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", REPRESENTATIONS)
def test_a_row_agrees_with_quadrature(name, draws):
    row, rng = REPRESENTATIONS[name], random.Random(f"{name} {draws}")
    for case in row.conditions:
        for values, _ in zip(members(row, case, rng), range(draws), strict=False):
            with mp.workdps(15 if name in OSCILLATING else 25):
                wanted = reference_value(row.sides[0], [], [], values)
                found = quadrature(name, row.sides[1], values)
            assert float(found) == pytest.approx(float(wanted), rel=2e-3, abs=1e-5), values


def is_defined(text, domain="(0,inf)", *assume):
    context = Context(Scope(parse_domain(domain), parse_assumptions(assume)))
    try:
        context.require_defined(parse_expression(text))
    except UnprovedError:
        return False
    return True


@pytest.mark.parametrize(
    ("converges", "diverges"),
    [
        ("sum(1/j^1.01, j, 1, inf)", "sum(1/j, j, 1, inf)"),
        ("sum(1/j^2, j, 1, inf)", "sum(1/j^2, j, 0, inf)"),
        ("sum(1/(1+j^2), j, -inf, inf)", "sum(2^(-j), j, -inf, inf)"),
        ("sum(log(j)/j^2, j, 1, inf)", "sum(log(1 + 2^j)/j^2, j, 1, inf)"),
        ("sum(1/(1 + x*j^2), j, 0, inf)", "sum(1/(1 + (x-z)^2*j^2), j, 0, inf)"),
        ("sum(cos(j*x)/j^2, j, 1, inf)", "sum(1/(j^2*(1 + exp(-j) - cos(j*x))), j, 1, inf)"),
        ("sum((x-z)^j/factorial(j), j, 0, inf)", "sum((x-z)^j, j, 0, inf)"),
        ("sum(gamma(j)/gamma(j + 3/2), j, 1, inf)", "sum(gamma(j)/gamma(j+1), j, 1, inf)"),
        ("sum(gamma(2*j)/gamma(j)^2/5^j, j, 1, inf)", "sum(gamma(2*j)/gamma(j)^2/4^j, j, 1, inf)"),
        ("sum(legendre(j, cos(x))/j^2, j, 1, inf)", "sum(legendre(j,x)/j^2, j, 1, inf)"),
        ("integral(exp(-t*x), t, 0, inf)", "integral(exp(-t*(x-z)^2), t, 0, inf)"),
        ("integral(exp(-t^2 + t*x), t, -inf, inf)", "integral(exp(-t), t, -inf, inf)"),
        ("integral(t^(x-1)*exp(-t), t, 0, inf)", "integral(exp(-t)/t, t, 0, inf)"),
        ("integral(1/sqrt(1-t), t, 0, 1)", "integral(1/(1-t), t, 0, 1)"),
        ("integral(exp(-1/t)/t^3, t, 0, 1)", "integral(exp(1/t), t, 0, 1)"),
        ("integral(exp(-t/(1+t))/t^2, t, 1, inf)", "integral(exp(t^2/(1+t))/t^2, t, 1, inf)"),
        ("integral(abs(t), t, -1, 1)", "integral(where(t == 0, 0, 1/t^2), t, -1, 1)"),
        ("sum(1/j^2 + 1/j^3, j, 1, inf)", "sum(1/j^2 + 1/j, j, 1, inf)"),
        ("sum(1/(j^3 + j), j, 1, inf)", "sum(1/(j^2 + j^2*cos(j) + 1), j, 1, inf)"),
        ("sum(1/(j^2 + cos(j)/2), j, 1, inf)", "sum(1/(1 + j^2*sin(j)^2), j, 1, inf)"),
        ("sum(1/(1 + j)^(2+x), j, 1, inf)", "sum((1 + j)^(x-2), j, 1, inf)"),
        ("sum(exp(-sqrt(1 + j^2))/j^2, j, 1, inf)", "sum(exp(sqrt(1 + j^2))/j^2, j, 1, inf)"),
        ("sum(cos(x)^j/2^j, j, 0, inf)", "sum((3*cos(x))^j/2^j, j, 0, inf)"),
        ("sum(cos(x)^j/j^2, j, 1, inf)", "sum((j*cos(x))^j/j^2, j, 1, inf)"),
        ("sum(2^j*gamma(j)/j^j, j, 1, inf)", "sum(3^j*gamma(j)/j^j, j, 1, inf)"),
        ("sum(e^j*gamma(j)/j^(j+1), j, 1, inf)", "sum(e^j*gamma(j)/j^(j+1/2), j, 1, inf)"),
        ("sum(1/gamma(j), j, 1, inf)", "sum(1/gamma(1 + (x-z)^2*j), j, 1, inf)"),
        ("sum(gamma(j+1)/gamma(2*j), j, 1, inf)", "sum(gamma(j^2 + j)/gamma(2*j), j, 1, inf)"),
        ("1/integral(exp(t), t, 0, x)", "1/integral(exp(t), t, 0, abs(x-z))"),
        ("1/integral(x, t, 0, 1)", "1/integral((x-z)^2, t, 0, 1)"),
        ("1/sum(exp(j), j, 0, x)", "1/sum(exp(j), j, 1/4, 1/2 + x)"),
        ("1/sum(exp(j), j, 1, 1 + x)", "1/sum(exp(j), j, 1, x)"),
        ("integral(2^t, t, 0, 1)", "integral(1/(t - floor(t)), t, 1/2, 3/2)"),
        ("integral(1/t, t, x, x+1)", "integral(1/t, t, 1, -1)"),
    ],
)
def test_convergence_is_shown_only_where_it_holds(converges, diverges):
    assert is_defined(converges)
    assert not is_defined(diverges)
