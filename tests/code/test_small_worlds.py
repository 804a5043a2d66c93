"""Pools of close points find what ordinary draws miss, and stay within the strategy."""

import math
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernproof.code.fuzzing.small_worlds import close_pools
from kernproof.testing import fuzz


def edit_distance(s, t):
    row = list(range(len(t) + 1))
    for i, a in enumerate(s, 1):
        above, row = row, [i]
        for j, b in enumerate(t):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (a != b)))
    return row[-1]


def by_edits(s, t):
    return math.exp(-0.3 * edit_distance(s, t))


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


@pytest.mark.parametrize("seed", [0, *map(thorough, range(1, 10))])
@pytest.mark.parametrize(
    "strategy",
    [st.text(), st.lists(st.integers()), thorough(st.text("ACGT", min_size=10, max_size=30))],
    ids=["text", "lists", "dna"],
)
def test_a_kernel_of_the_edit_distance_is_refuted(strategy, seed):
    witness = fuzz(by_edits, points=strategy, seed=seed, timeout=120).witness
    K = np.array([[by_edits(s, t) for t in witness.points] for s in witness.points])
    weights = np.array(witness.weights, float)
    assert weights @ K @ weights < 0


def test_the_first_pool_is_all_short_strings_of_two_letters():
    _, pool = next(close_pools(st.text("ab"), 0))
    assert {"".join(each) for n in range(4) for each in product("ab", repeat=n)} == set(pool)


@pytest.mark.parametrize(
    ("strategy", "holds"),
    [
        (st.text("xyz", min_size=7, max_size=8), lambda s: re.fullmatch("[xyz]{7,8}", s)),
        (st.text().filter(lambda s: len(s) != 2), lambda s: len(s) != 2),
        (st.binary(min_size=2, max_size=3), lambda b: 2 <= len(b) <= 3),
        (
            st.integers(-99, -97) | st.integers(min_value=10**30),
            lambda i: i >= 10**30 or -99 <= i <= -97,
        ),
        (
            st.floats(0, 1e-3, exclude_min=True) | st.floats(max_value=-5),
            lambda x: 0 < x <= 1e-3 or x <= -5,
        ),
        thorough(
            st.frozensets(st.integers(3, 9), min_size=2),
            lambda s: len(s) > 1 and s <= {*range(3, 10)},
        ),
        thorough(st.from_regex(r"a[0-9]+z", fullmatch=True), lambda s: re.fullmatch("a[0-9]+z", s)),
    ],
)
def test_pools_stay_within_the_strategy(strategy, holds):
    points = [point for _, pool in close_pools(strategy, 0) for point in pool]
    assert points and all(map(holds, points))


def test_a_strategy_without_small_points_has_no_pools():
    assert not [*close_pools(st.integers().filter(lambda i: abs(i) ** 0.5 > 100), 0)]


@settings(max_examples=1, deadline=None, database=None)
@given(st.none())
def test_pools_are_drawn_inside_a_users_own_test(_):
    assert next(close_pools(st.text("ab"), 0))
