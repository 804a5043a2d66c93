import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import kernproof as kp
from kernproof.kernels import Gaussian, Spectrum

POINTS = np.random.default_rng(0).normal(size=(2600, 2))


def gaussian(left, right):
    return np.exp(-cdist(left, right, "sqeuclidean") / 2)


def pairwise(x, z):
    return np.exp(-np.sum((x - z) ** 2) / 2)


KERNELS = ["exp(-norm(x-z)^2/2)", gaussian, RBF(1.0), Gaussian(gamma=0.5)]


@pytest.mark.parametrize("kernel", [*KERNELS, pairwise])
def test_any_kernel_gives_the_same_matrix(kernel):
    points, new = POINTS[[*range(12), 3]], POINTS[20:23]
    report = kp.check_gram(kernel, points)
    assert (report.status, report.rank) == ("semidefinite", 12)
    assert report.causes[0].finding == "duplicate rows: 12 repeats 3"
    mercer = kp.mercer_map(kernel, points)
    np.testing.assert_allclose(
        mercer.transform(new) @ mercer.features.T, gaussian(new, points), atol=1e-9
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_any_kernel_on_many_points(kernel):
    mercer = kp.mercer_map(kernel, POINTS, rank=150)
    some = mercer.features[:300]
    assert abs(some @ some.T - gaussian(POINTS[:300], POINTS[:300])).max() <= mercer.error < 1e-2
    np.testing.assert_allclose(mercer.transform(POINTS[:300]), some, atol=1e-7)


def test_is_it_my_kernel_or_my_data():
    report = kp.check_gram("dot(x, z)", POINTS[:9])
    assert (report.verdict.status, report.diagnosis) == ("proved", "the data: the kernel is valid")
    assert "PROVED" in str(report)
    assert "PROVED" in report._repr_html_()
    report = kp.check_gram("tanh(dot(x, z))", POINTS[:30])
    assert (report.status, report.verdict.status) == ("indefinite", "refuted")
    assert report.diagnosis.startswith("the kernel:")
    report = kp.check_gram("tanh(dot(x, z))", np.eye(2))
    assert (report.status, report.to_dict()["verdict"]["status"]) == ("definite", "refuted")


def test_the_verdict_is_conditional_when_the_test_is():
    report = kp.check_gram("dot(x, z) - 1", POINTS[:9], conditional=True)
    assert (report.is_psd, report.verdict.status) == (True, "proved")


def test_a_kernel_is_judged_where_the_data_lie():
    assert kp.check_gram("min(x, z)", [1, 2, 3]).verdict.status == "proved"
    assert kp.check_gram("min(x, z)", [-1, 2, 3]).verdict.status == "refuted"


def test_a_factor_and_its_eigenvectors_are_one_approximation():
    plain, turned = (kp.mercer_map(gaussian, POINTS, rank=30, orthogonal=o) for o in (False, True))
    np.testing.assert_allclose(plain.eigenvalues, turned.eigenvalues)
    np.testing.assert_allclose(
        plain.features[:9] @ plain.features.T, turned.features[:9] @ turned.features.T, atol=1e-12
    )
    np.testing.assert_allclose(plain.transform(POINTS[:9]), plain.features[:9], atol=1e-10)


def test_a_map_can_be_pickled():
    mercer = kp.mercer_map("exp(-norm(x-z))", POINTS[:9])
    again = pickle.loads(pickle.dumps(mercer))
    np.testing.assert_array_equal(again.transform(POINTS[9:12]), mercer.transform(POINTS[9:12]))


def test_white_noise_counts():
    assert kp.check_gram(RBF(1.0) + WhiteKernel(0.1), POINTS[[0, 0, 1]]).status == "definite"


def test_many_points_are_undecided_until_a_full_pass():
    stages = set()
    report = kp.check_gram("dot(x, z)^2", POINTS)
    assert (report.status, report.min_eigenvalue, report.rank) == ("undecided", None, None)
    assert report.coverage["entries"] < 0.1
    report = kp.check_gram(
        "dot(x, z)^2", POINTS, full=True, progress=lambda stage, *_: stages.add(stage)
    )
    assert (report.status, report.rank, report.coverage["entries"]) == ("semidefinite", 3, 1)
    assert stages == {"factoring", "checking every entry"}


def test_a_witness_among_many_points_has_their_labels():
    frame = pd.DataFrame(POINTS, index=[f"p{index}" for index in range(len(POINTS))])
    with pytest.raises(kp.IndefiniteError) as refusal:
        kp.mercer_map("max(0, 1 - norm(x-z))", frame, rank=100)
    witness = refusal.value.witness
    points, weights = frame.loc[list(witness.labels)], np.array(witness.weights)
    assert weights @ np.maximum(0, 1 - cdist(points, points)) @ weights < 0


def test_many_strings():
    random = np.random.default_rng(1)
    strings = ["".join(random.choice(list("acgt"), 12)) for _ in range(2100)]
    kernel = Spectrum(order=2)
    mercer = kp.mercer_map(kernel, strings, rank=50)
    assert mercer.rank == 16
    np.testing.assert_allclose(
        mercer.transform(["gattaca"]) @ mercer.features.T,
        kernel.gram(["gattaca"], strings),
        atol=1e-9,
    )


@pytest.mark.parametrize("n", [9, len(POINTS)])
def test_nan_is_named_with_its_place_and_whose_fault_it_is(n):
    points = np.vstack([POINTS[: n - 1], [30, 30]])
    with pytest.raises(kp.InputError, match=rf"(?s)row {n - 1}, .* infinite.*the data.*PROVED"):
        kp.check_gram("exp(dot(x, z))", points)


def test_new_points_must_be_like_the_old():
    with pytest.raises(kp.InputError, match="of 2 numbers"):
        kp.mercer_map("dot(x, z)", POINTS[:5]).transform(np.ones((4, 3)))


def test_code_runs_in_the_precision_of_the_points():
    def gaussian(X, Z):
        return np.exp(-((X - Z.T) ** 2))

    X = np.linspace(0, 1, 60, dtype=np.float32)[:, None]
    single, double = kp.check_gram(gaussian, X), kp.check_gram(gaussian, X.astype(float))
    assert single.jitter == kp.check_gram(gaussian(X, X)).jitter > 1e6 * double.jitter
    assert "float32" in single.notes[0] and not double.notes
