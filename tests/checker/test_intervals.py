"""Every interval operation holds the result for every member, open ends included."""

import math
from fractions import Fraction
from itertools import combinations_with_replacement, product

import mpmath as mp
import pytest
from flint import arb

from kernproof.checker.algebra.intervals import Interval, exactly

ENDS = [-math.inf, -2, Fraction(-1, 2), 0, Fraction(1, 2), math.inf]
VALUES = [Fraction(t) for t in "-9 -2 -1 -1/2 -1/9 0 1/9 1/2 1 9".split()]


def contains(interval, t):
    above = interval.low < t or (interval.low == t and not interval.low_open)
    return above and (t < interval.high or (interval.high == t and not interval.high_open))


MEMBERS = {
    interval: members
    for ends in combinations_with_replacement(ENDS, 2)
    for flags in product((False, True), repeat=2)
    for interval in [Interval(*ends, *flags)]
    if (members := [t for t in VALUES if contains(interval, t)])
}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("operation", "values"),
    [
        (Interval.plus, lambda s, t: [s + t]),
        (Interval.times, lambda s, t: [s * t]),
        (Interval.minimum, lambda s, t: [min(s, t)]),
        (Interval.hull, lambda s, t: [s, t]),
        (Interval.meet, lambda s, t: [s] * (s == t)),
    ],
)
def test_operations_on_two_intervals(operation, values):
    for (a, left), (b, right) in product(MEMBERS.items(), repeat=2):
        result = operation(a, b)
        for s, t in product({left[0], left[-1]}, {right[0], right[-1]}):
            assert all(contains(result, each) for each in values(s, t)), (a, b, s, t)


def test_operations_on_one_interval():
    for interval, members in MEMBERS.items():
        for t in members:
            assert contains(interval.magnitude(), abs(t))
            assert t.denominator > 1 or contains(interval.integers(), t)
            assert all(contains(interval.scaled(c), c * t) for c in (-2, 0, Fraction(1, 2)))
            assert all(contains(interval.power(k), t**k) for k in range(-3 if t else 0, 4))
            for relation, true in {">": t > 0, ">=": t >= 0, "==": t == 0, "!=": t != 0}.items():
                assert true or not interval.shows(relation)


def test_irrational_ends_are_rounded_outwards():
    def exact(value):
        return Fraction(int(mp.nint(value * 2**300)), 2**300)

    with mp.workprec(400):
        for interval, members in MEMBERS.items():
            for t in members:
                real = mp.mpf(t.numerator) / t.denominator
                assert contains(interval.image(arb.exp), exact(mp.exp(real)))
                assert contains(interval.enclose(arb.sin), exact(mp.sin(real)))
                if t > 0:
                    assert contains(interval.power(Fraction(-1, 2)), exact(1 / mp.sqrt(real)))


@pytest.mark.parametrize("base", [Fraction(t) for t in "3 -3 1/3 -1/3 2 1/2".split()])
@pytest.mark.parametrize("exponent", [2049, 5001])
def test_ends_past_the_limit_are_rounded_outwards(base, exponent):
    assert contains(exactly(base).power(exponent), base**exponent)


@pytest.mark.parametrize("size", [Fraction(2) ** 5000, Fraction(2) ** -5000], ids=["huge", "tiny"])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_end_beyond_the_floats_keeps_its_sign(size, sign):
    assert contains(exactly(sign * size).enclose(lambda t: t), sign * size)
    assert contains(Interval(1).scaled(sign * size), sign * size)
