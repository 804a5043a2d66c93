"""Domains: every form, its members, and its errors."""

from fractions import Fraction

import pytest

from kernproof.claim import parse_domain
from kernproof.errors import InputError


def points(text):
    return [tuple(map(Fraction, point.split(","))) for point in text.split()]


@pytest.mark.parametrize(
    ("text", "dimension", "inside", "outside"),
    [
        ("R", 1, "0 -7/3", "0,0"),
        ("R^3", 3, "1,2,3", "1,2 1,2,3,4"),
        ("R^n", None, "1 1,2,3,4", ""),
        ("R+", 1, "0 9", "-1e-99"),
        ("[0,1]", 1, "0 1 1/3", "-1e-99 1.01"),
        ("(0,1]", 1, "1", "0"),
        ("[-1/3,0.5)", 1, "-1/3", "1/2 -0.34"),
        ("(0,inf)", 1, "1e-99 1e99", "0"),
        ("(-inf,0)", 1, "-1", "0"),
        ("[0,inf)^n", None, "0 0,1", "0,-1"),
        ("(-1,1)^2", 2, "0,1/2", "0,1 -1,0"),
        ("[2,2]", 1, "2", "1"),
        ("Z", 1, "-1 0", "1/2"),
        ("N", 1, "0 3", "-1 1/2"),
        ("N+^2", 2, "1,1", "0,1 1,3/2"),
        ("{0,1}^n", None, "0 1,0,1", "0,2 1/2"),
        ("{3, 1, 0.5}", 1, "1/2 1 3", "2"),
        ("S^1", 2, "1,0 -3/5,4/5", "0,0 1 0.6,0.8001"),
        ("S^2", 3, "0,0,1", "0,1"),
        ("S^n", None, "0,1 1/2,1/2,1/2,1/2", "1 1,1"),
        ("ball^3", 3, "0,0,0 0.6,0.79,0", "0.6,0.8,0 0,0"),
        ("ball^n", None, "0.9 0,0", "1 0.8,0.8"),
        ("simplex^3", 3, "1,0,0 1/3,1/3,1/3", "1,1,-1 0,0,0 1/2,1/2,1/2"),
        ("simplex^n", None, "1 1/2,1/2", "1/2"),
        ("R^2 x [0,inf)", 3, "-1,-1,0", "0,0,-1 0,0"),
        ("N x S^1", 3, "2,0,1", "0,2,0 1/2,0,1"),
    ],
)
def test_members(text, dimension, inside, outside):
    domain = parse_domain(text)
    assert domain.dimension == dimension
    assert all(point in domain for point in points(inside))
    assert not any(point in domain for point in [(), *points(outside)])
    assert parse_domain(str(domain)) == domain


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        *[("R+", "[0,inf)"), ("ℝ³", "R^3"), ("ℝⁿ", "R^n"), (" R ** 2 ", "R^2"), ("R^1", "R")],
        *[("(−∞,∞)", "R"), ("[0,oo]", "R+"), ("R×N", "R x N"), ("{1,0,1}", "{0,1}")],
    ],
)
def test_spellings(typed, plain):
    assert parse_domain(typed) == parse_domain(plain)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *[("", "unknown domain"), ("Q", "unknown domain Q"), ("r^2", "did you mean R?")],
        *[("R^e", "^n"), ("R^0", "at least 1"), ("R^-1", "unknown domain"), ("R x", "unknown")],
        *[("S", "needs a dimension"), ("S^0", "at least 1"), ("R^n x R^d", "only one")],
        *[("[1,0]", "empty"), ("(1,1]", "empty"), ("[1,1)", "empty"), ("{}", "empty")],
        *[("[0]", "two ends"), ("[0,x]", "cannot be the end"), ("[inf,0]", "exact number")],
        *[("{1,,2}", "exact number"), ("[0,1/0]", "zero"), ("[0,1", "unknown"), (3, "text")],
        *[("R^10001", "limit"), ("R^10000 x R", "limit"), ("[0,1e99999]", "limit")],
        *[("R^" + "9" * 5000, "limit"), ("R x " * 3000 + "R", "limit")],
    ],
    ids=lambda value: str(value)[:16],
)
def test_errors(text, words):
    with pytest.raises(InputError) as caught:
        parse_domain(text)
    assert words in str(caught.value)


def test_the_largest_dimension():
    assert parse_domain("R^10000").dimension == 10_000


def test_only_a_small_finite_domain_lists_its_points():
    assert parse_domain("{0,1} x {2}").finite_points(2) == points("0,2 1,2")
    for text in ("{0,1}^2", "{0,1}^n", "{0,1} x N"):
        assert parse_domain(text).finite_points(2) is None
