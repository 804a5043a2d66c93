from fractions import Fraction

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from kernproof import InputError
from kernproof.claim.domains import parse_domain
from kernproof.claim.reading import parse_claim
from kernproof.numeric.evaluate import gram
from kernproof.testing import strategies

quick = settings(max_examples=20, derandomize=True, deadline=None, database=None)


def is_psd(matrix):
    symmetric = np.allclose(matrix, matrix.T)
    return symmetric and np.linalg.eigvalsh(matrix)[0] >= -1e-10 * np.abs(matrix).max()


@pytest.mark.parametrize(
    "domain", ["R^n", "(0,0.001)^2", "(-inf,-50]", "N+^2", "{1,2.5}^3", "ball^n", "R x [0,1]"]
)
@quick
@given(data=st.data())
def test_points_lie_in_their_domain(domain, data):
    for point in data.draw(strategies.point_sets(domain, max_size=3)):
        assert [Fraction(entry) for entry in point] in parse_domain(domain)


@quick
@given(strategies.points("S^2 x simplex^4"))
def test_spheres_and_simplices_hold_to_rounding(point):
    assert np.linalg.norm(point[:3]) == pytest.approx(1)
    assert point[3:].sum() == pytest.approx(1)
    assert point[3:].min() >= 0


def test_point_sets_shrink_to_the_origin():
    unexplained = settings(quick, phases=[Phase.generate, Phase.shrink])
    found = find(strategies.point_sets("R^2"), lambda rows: len(rows) > 1, settings=unexplained)
    assert found.tolist() == [[0, 0], [0, 0]]


@quick
@given(strategies.psd_matrices(), strategies.indefinite_matrices())
def test_matrices_are_what_they_say(psd, indefinite):
    assert is_psd(psd)
    assert (indefinite == indefinite.T).all()
    assert np.linalg.eigvalsh(indefinite)[0] < -1e-4 * np.abs(indefinite).max()


@quick
@given(strategies.valid_kernels(), strategies.valid_formulas(), strategies.point_sets("R^n"))
def test_random_kernels_are_valid(kernel, formula, rows):
    assert is_psd(kernel.gram(rows))
    assert is_psd(gram(parse_claim(formula, "R^n").formula, rows))


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(InputError, match="unknown domain"):
        strategies.points("Q^2")
    with pytest.raises(InputError, match="sizes"):
        strategies.psd_matrices(5, 2)
