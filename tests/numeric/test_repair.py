import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

from kernproof.errors import InputError
from kernproof.numeric.gram import analyse
from kernproof.numeric.repair import METHODS, repair

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
randoms = st.integers(0, 2**32).map(np.random.default_rng)


def symmetric(random, n):
    matrix = random.normal(size=(n, n))
    return matrix + matrix.T


@pytest.mark.parametrize("method", METHODS)
@seeded
@given(randoms, st.integers(1, 25), st.sampled_from([0, 2, 8]), st.booleans())
def test_the_result_passes(method, random, n, spread, skewed):
    scale = 10 ** random.uniform(-spread, spread if method != "correlation" else 1, n)
    matrix = (symmetric(random, n) + skewed * np.tri(n)) * np.outer(scale, scale)
    if method == "covariance":
        np.fill_diagonal(matrix, scale**2)
    repaired = repair(matrix, method)
    assert np.array_equal(repaired.matrix, repaired.matrix.T)
    assert analyse(repaired.matrix).is_psd
    assert repaired.distance == pytest.approx(np.linalg.norm(repaired.matrix - matrix))


@pytest.mark.parametrize("method", METHODS)
def test_old_points_given_as_new_get_the_repaired_rows(method):
    matrix = symmetric(np.random.default_rng(0), 12)
    np.fill_diagonal(matrix, abs(matrix.diagonal()))
    repaired = repair(matrix, method)
    np.testing.assert_allclose(repaired.extend(matrix[3:7]), repaired.matrix[3:7], atol=1e-9)


def test_each_method_against_its_definition():
    matrix = symmetric(np.random.default_rng(1), 9)
    absolute = scipy.linalg.polar(matrix)[1]
    expected = {
        "clip": (matrix + absolute) / 2,
        "flip": absolute,
        "shift": matrix - np.linalg.eigvalsh(matrix)[0] * np.eye(9),
        "square": matrix @ matrix,
    }
    for method, result in expected.items():
        np.testing.assert_allclose(repair(matrix, method).matrix, result, atol=1e-12)
    new = np.arange(9.0)[None]
    np.testing.assert_array_equal(repair(matrix, "shift").extend(new), new)


@pytest.mark.parametrize("method", ["clip", "flip", "shift", "correlation", "covariance"])
def test_a_valid_matrix_stays_as_it_is(method):
    assert repair(np.ones((4, 4)), method).distance == 0


@seeded
@given(randoms, st.integers(2, 20), st.sampled_from([0.3, 1, 100]))
def test_the_nearest_correlation_matrix_meets_its_optimality_conditions(random, n, size):
    matrix = size * symmetric(random, n)
    nearest = repair(matrix, "correlation").matrix
    assert np.all(nearest.diagonal() == 1)
    multiplier = nearest - matrix
    multiplier -= np.diag((multiplier @ nearest).diagonal())
    assert np.linalg.eigvalsh(multiplier)[0] > -1e-8 * size
    assert abs(multiplier @ nearest).max() < 1e-8 * size


def test_highams_example():
    nearest = repair([[1, 1, 0], [1, 1, 1], [0, 1, 1]], "correlation").matrix
    np.testing.assert_allclose(nearest[0], [1, 0.7607, 0.1573], atol=5e-5)


def test_a_covariance_keeps_its_variances_in_any_units():
    deviations = np.array([1e-4, 3, 1e5, 0])
    correlations = np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
    matrix = correlations * np.outer(deviations, deviations)
    repaired = repair(matrix, "covariance").matrix
    assert np.array_equal(repaired.diagonal(), matrix.diagonal()) and not repaired[3].any()
    higham = repaired[0, :3] / deviations[0] / deviations[:3]
    np.testing.assert_allclose(higham, [1, 0.7607, 0.1573], atol=5e-5)
    with pytest.raises(InputError, match=r"row 1 .* variance -2"):
        repair(np.diag([1, -2]), "covariance")


def test_bad_input():
    with pytest.raises(InputError, match="no repair 'trim': choose from clip"):
        repair([[1]], "trim")
    with pytest.raises(InputError, match="NaN"):
        repair([[np.nan]])
    with pytest.raises(InputError, match="too large"):
        repair([[1e200]], "square")
