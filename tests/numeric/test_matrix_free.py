import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info

from kernproof.errors import InputError
from kernproof.numeric import lazy_matrix
from kernproof.numeric.blocks import blockwise_diagonal
from kernproof.numeric.matrix_free import survey
from kernproof.numeric.pivoted import expansion, factorise
from tests.sampling import sampled

POINTS = np.random.default_rng(0).normal(size=(2500, 3))


def from_kernel(block, points, diagonal=None):
    def from_blocks(batch):
        return blockwise_diagonal(lambda rows: block(batch[rows], batch[rows]), len(batch))

    return lazy_matrix.from_kernel(block, points, diagonal or from_blocks)


def gaussian(left, right):
    return np.exp(-cdist(left, right, "sqeuclidean") / 2)


def linear(left, right):
    return left @ right.T


def ones(points):
    return np.ones(len(points))


def tampered(i, j, change, mirrored=True):
    """The linear kernel, but for one pair of points."""

    def kernel(left, right):
        hit = np.outer(left[:, 0] == POINTS[i, 0], right[:, 0] == POINTS[j, 0])
        if mirrored:
            hit |= np.outer(left[:, 0] == POINTS[j, 0], right[:, 0] == POINTS[i, 0])
        return np.where(hit, linear(left, right) + change, linear(left, right))

    return kernel


def test_products_in_the_background_change_nothing_and_the_kernel_stays_in_its_thread():
    threads = set()

    def spy(left, right):
        threads.add(threading.current_thread())
        return gaussian(left, right)

    matrix, limits = from_kernel(spy, POINTS, ones), threadpool_info()
    few, many = (
        factorise(replace(matrix, strip=strip), 100, np.random.default_rng(0), lambda rows: False)
        for strip in (len(POINTS), 50)
    )
    np.testing.assert_allclose(many.features, few.features, atol=1e-9)
    np.testing.assert_allclose(many.remaining, 1 - (many.features**2).sum(axis=1), atol=1e-9)
    assert threads == {threading.current_thread()}
    assert threadpool_info() == limits


def test_the_coverage_is_what_was_evaluated():
    seen = np.eye(len(POINTS), dtype=bool)

    def spy(left, right):
        seen[np.ix_(left, right)] = seen[np.ix_(right, left)] = True
        return gaussian(POINTS[left], POINTS[right])

    found, _ = survey(from_kernel(spy, np.arange(len(POINTS)), ones), 50)
    assert found.status == "undecided"
    assert found.seen <= seen.mean() < 0.2
    assert found.seen > seen.mean() / 2


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", sampled(range(3), 3))
def test_only_a_full_pass_shows_that_a_matrix_is_psd(dtype, seed):
    matrix = from_kernel(linear, POINTS.astype(dtype))
    assert survey(matrix, 20, seed=seed)[0].status == "undecided"
    found, _ = survey(matrix, 20, full=True, seed=seed)
    assert (found.status, found.rank, found.seen) == ("semidefinite", 3, 1)


def test_a_full_pass_that_leaves_too_much_gives_a_true_bound():
    found, _ = survey(from_kernel(gaussian, POINTS[:900]), 20, full=True)
    assert found.status == "undecided"
    assert -900 < found.bound < 0


def test_one_wrong_entry_is_missed_honestly_and_found_by_a_full_pass():
    matrix = from_kernel(tampered(17, 2301, 1e-4), POINTS)
    glance, _ = survey(matrix, 20)
    assert (glance.status, glance.remaining < 1e-12) == ("undecided", True)
    witness = survey(matrix, 20, full=True)[0].witness
    assert {17, 2301} <= set(witness.indices)
    skewed = from_kernel(tampered(17, 2301, 1e-4, mirrored=False), POINTS)
    witness = survey(skewed, 20, full=True)[0].witness
    assert (witness.kind, witness.indices) == ("asymmetric", (17, 2301))


@pytest.mark.parametrize(
    "kernel",
    [lambda a, b: np.tanh(a @ b.T), lambda a, b: np.exp(-(cdist(a, b) ** 2.1)), cdist],
    ids=["tanh", "power", "distance"],
)
def test_a_negative_pivot_gives_a_witness(kernel):
    found, _ = survey(from_kernel(kernel, POINTS), 200)
    rows, weights = POINTS[list(found.witness.indices)], np.array(found.witness.weights)
    assert found.status == "indefinite"
    assert weights @ kernel(rows, rows) @ weights == pytest.approx(found.witness.value)
    assert found.witness.value < 0


def test_conditional():
    def distances(power):
        return from_kernel(lambda a, b: -(cdist(a, b) ** power), POINTS)

    found, _ = survey(distances(2), 20, conditional=True, full=True)
    assert (found.status, found.rank) == ("semidefinite", 3)
    assert sum(survey(distances(2.5), 20, conditional=True)[0].witness.weights) == 0


def test_nan_is_named_with_its_place():
    with pytest.raises(InputError, match=r"row 17, column 2301 .* NaN"):
        survey(from_kernel(tampered(17, 2301, np.nan), POINTS), 20, full=True)


def test_white_noise_stands_on_the_diagonal_alone():
    points = POINTS[:30]
    factor = survey(from_kernel(linear, points, lambda a: (a**2).sum(axis=1) + 0.5), 30)[1]
    expected = points @ points.T + 0.5 * np.eye(30)
    np.testing.assert_allclose(factor.features @ factor.features.T, expected, atol=1e-12)


def test_the_features_are_a_nystroem_approximation_in_its_eigenvectors():
    points = POINTS[:800]
    factor = survey(from_kernel(gaussian, points, ones), 90)[1]
    found = expansion(factor, 800)
    columns = gaussian(points, points[factor.pivots])
    nystroem = columns @ np.linalg.solve(columns[factor.pivots], columns.T)
    np.testing.assert_allclose(found.features @ found.features.T, nystroem, atol=1e-9)
    np.testing.assert_allclose(
        found.features.T @ found.features, np.diag(found.spectrum[0]), atol=1e-9
    )
    np.testing.assert_allclose(columns @ found.projection, found.features, atol=1e-9)
    assert found.error == pytest.approx(800 - nystroem.trace())
    assert np.linalg.norm(gaussian(points, points) - nystroem) <= found.error


def test_small_clusters_get_pivots():
    random = np.random.default_rng(1)
    islands = np.repeat(30 * random.normal(size=(10, 3)), 5, axis=0)
    factor = survey(from_kernel(gaussian, np.vstack([islands, POINTS / 10]), ones), 40)[1]
    assert len({pivot // 5 for pivot in factor.pivots if pivot < 50}) == 10


def test_the_seed_fixes_the_pivots():
    matrix = from_kernel(gaussian, POINTS, ones)
    first, again, other = (survey(matrix, 20, seed=seed)[1].pivots.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_work_and_memory_are_linear():
    n, rank, evaluated = 100_000, 60, []

    def counted(left, right):
        evaluated.append(len(left) * len(right))
        return gaussian(left, right)

    points = np.random.default_rng(2).normal(size=(n, 3))
    tracemalloc.start()
    found = expansion(survey(from_kernel(counted, points, ones), rank)[1], n)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.35 * found.features.nbytes
    assert sum(evaluated) < 1.3 * n * rank
