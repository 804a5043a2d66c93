"""Every record of a kind of domain, held against exact membership."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from kernproof.checker.witness.balls import BallEvaluator
from kernproof.claim import Block, Domain, Line, parse_domain
from kernproof.claim.domains.geometry import GEOMETRIES
from kernproof.claim.expr import call, number
from kernproof.numeric.membership import are_inside
from kernproof.numeric.witness.space import Space

CHOSEN_LINE = Line(Fraction(-1), Fraction(2), low_open=False)
GRID = [Fraction(t) for t in "-3/2 -1 -3/5 0 1/5 1/2 4/5 1 2".split()]

every_block = pytest.mark.parametrize(
    "block",
    [
        Block(kind, power + geometry.extra_entries, geometry.line or CHOSEN_LINE)
        for kind, geometry in GEOMETRIES.items()
        for power in range(1, 4 - geometry.extra_entries)
    ],
    ids=str,
)


def grid(block):
    return list(itertools.product(GRID, repeat=block.size))


def vector(point):
    return call("list", *map(number, point))


def hold(comparisons):
    return all(BallEvaluator({})(each) == fmpq(1) for each in comparisons)


@every_block
def test_the_spelling_reads_back(block):
    for domain in (Domain((block,)), Domain((block,)).with_dimension(None), Domain((block, block))):
        assert parse_domain(str(domain)) == domain


@every_block
def test_the_constraints_hold_on_members_and_nowhere_else(block):
    geometry, members = block.geometry, [point for point in grid(block) if point in block]
    assert 0 < len(members) < len(grid(block))
    for point in grid(block):
        on_line = geometry.implies_line or all(entry in block.line for entry in point)
        assert (on_line and hold(geometry.constraints(vector(point)))) == (point in block)
    for x, z in itertools.product(members[:: 1 + len(members) // 12], repeat=2):
        assert hold(geometry.consequences(vector(x), vector(z)))
    if block.size == 1 and geometry.is_line_at_size_one:
        assert members == [(entry,) for entry in GRID if entry in block.line]


@every_block
def test_the_degree_is_that_of_the_lowest_polynomial_that_vanishes(block):
    points = Space(Domain((block,)), block.size).random(np.random.default_rng(0), 60, 1.0)

    def has_an_equation(degree):
        powers = itertools.product(range(degree + 1), repeat=block.size)
        monomials = [np.prod(points**each, axis=1) for each in powers if sum(each) <= degree]
        return np.linalg.matrix_rank(monomials, 1e-9) < len(monomials)

    assert next(filter(has_an_equation, (1, 2, 3)), None) == block.geometry.equation_degree


@every_block
def test_samples_are_members(block):
    space, rng = Space(Domain((block,)), block.size), np.random.default_rng(0)
    rows = [space.random(rng, 10, width) for width in (0.1, 1, 10)] + [space.landmarks()]
    rows.append(space.project(np.array(grid(block)[::7], dtype=float)))
    if block.geometry.roomy_point:
        rows.append([block.geometry.roomy_point(block.size)])
    assert are_inside(np.vstack(rows), block).all()
    for row in np.vstack(rows):
        assert space.exact(row) in block
        np.testing.assert_allclose(np.array(space.exact(row), dtype=float), row, atol=1e-8)
    for point, step in itertools.product(grid(block)[::5], (None, Fraction(1), Fraction(1, 8))):
        assert block.nearest(point, step) in block


@every_block
def test_membership_in_floats_agrees(block):
    inside = are_inside(np.array(grid(block), dtype=float), block)
    assert list(inside) == [point in block for point in grid(block)]
