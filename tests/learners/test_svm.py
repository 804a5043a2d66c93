import pickle
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from kernproof.errors import InputError
from kernproof.kernels import (
    BagOfWords,
    Bilinear,
    Formula,
    Gaussian,
    Linear,
    Polynomial,
    Subsequence,
)
from kernproof.learners import KernelSVM
from kernproof.numeric.repair import METHODS, repair
from kernproof.testing import strategies

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="the third-party data are absent")
seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)
losses = st.sampled_from(["hinge", "squared_hinge"])

RNG = np.random.default_rng(0)
X, Z = RNG.normal(size=(40, 2)), RNG.normal(size=(15, 2))
Y = np.where(X[:, 0] * X[:, 1] + 0.3 * RNG.normal(size=40) > 0, 1, -1)


def best_dual(K, y, C, squared):
    Q = np.outer(y, y) * K + squared * np.eye(len(y)) / C
    result = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(y)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None if squared else C)] * len(y),
        constraints={"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    return -result.fun


@seeded
@given(
    strategies.valid_kernels(3),
    strategies.point_sets("[-1,1]^2", 4, 10),
    st.floats(0.1, 10),
    losses,
)
def test_it_meets_kkt_and_agrees_with_another_solver(kernel, points, C, loss):
    kernel, y = kernel.normalized(), np.resize([1.0, -1, -1], len(points))
    model = KernelSVM(kernel, C, loss).fit(points, y)
    alpha, margins = model.alpha_[0], y * model.decision_function(points)
    assert abs(alpha @ y) < 1e-9
    if loss == "hinge":
        assert alpha.max() <= C
        assert (margins[alpha < C] > 1 - 1e-5).all() and (margins[alpha > 0] < 1 + 1e-5).all()
    else:
        np.testing.assert_allclose(alpha / C, np.maximum(1 - margins, 0), atol=1e-5)
    other = best_dual(kernel.gram(points), y, C, loss != "hinge")
    assert model.objective_[0] == pytest.approx(other, rel=1e-5)
    assert -1e-9 < model.duality_gap_ < 1e-3 and model.kkt_violation_ < 1e-5


@seeded
@given(st.integers(0, 1000), st.floats(0.1, 10), losses)
def test_a_kernel_and_its_feature_map_give_the_same_classifier(seed, C, loss):
    def phi(P):
        return np.column_stack([P**2, 2**0.5 * P[:, 0] * P[:, 1]])

    points = np.random.default_rng(seed).normal(size=(40, 2))
    implicit = KernelSVM(Polynomial(2, coef0=0), C, loss).fit(points, Y)
    explicit = KernelSVM(Linear(), C, loss).fit(phi(points), Y)
    np.testing.assert_allclose(
        implicit.decision_function(Z), explicit.decision_function(phi(Z)), atol=1e-4
    )


@pytest.mark.parametrize(("loss", "power"), [("hinge", 1), ("squared_hinge", 2)])
def test_an_unfinished_solution_reports_its_true_gap_and_warns(loss, power):
    with pytest.warns(ConvergenceWarning, match="KKT violation"):
        model = KernelSVM(Gaussian(), 5, loss, max_iter=3).fit(X, Y)
    slack = np.maximum(1 - Y * model.decision_function(X), 0)
    primal = model.function().norm() ** 2 / 2 + 5 * np.sum(slack**power) / power
    optimum = best_dual(Gaussian().gram(X), Y, 5, power == 2)
    assert model.duality_gap_ == pytest.approx(primal - model.objective_[0])
    assert model.objective_[0] < optimum < primal and model.kkt_violation_ > 0.1


def test_data_far_from_the_origin_lose_nothing_to_float32():
    near, far = KernelSVM().fit(X, X[:, 0] > 0), KernelSVM().fit(X + 1e4, X[:, 0] > 0)
    np.testing.assert_allclose(far.decision_function(Z + 1e4), near.decision_function(Z), atol=1e-4)


def test_a_large_c_is_solved_past_float32():
    assert KernelSVM(Gaussian(0.3), C=1e5).fit(X, Y).kkt_violation_ < 1e-6


def test_unscaled_data_on_which_libsvm_stalls():
    points, y = load_breast_cancer(return_X_y=True)
    model = KernelSVM().fit(points, y)
    assert model.kkt_violation_ < 1e-6 and abs(model.dual_coef_.sum()) < 1e-9


def test_several_classes_vote_as_in_libsvm():
    points, y = make_blobs(80, centers=5, cluster_std=4, random_state=0)
    grid = np.random.default_rng(0).uniform(-15, 15, (2000, 2))
    model = KernelSVM(Gaussian(0.1)).fit(points, y)
    assert np.array_equal(
        model.predict(grid), SVC(gamma=0.1, tol=1e-7).fit(points, y).predict(grid)
    )
    pair = np.isin(y, model.pairs_[4])
    alone = KernelSVM(Gaussian(0.1)).fit(points[pair], y[pair])
    assert (model.function(4) - alone.function()).norm() < 1e-6
    with pytest.raises(InputError, match="one of the 10 machines"):
        model.function()


def test_an_indefinite_kernel_is_an_error_with_its_witness():
    kernel = Formula("tanh(2*dot(x, z) + 1)")
    with pytest.raises(InputError, match="not even conditionally positive") as caught:
        KernelSVM(kernel).fit(X, Y)
    witness = pickle.loads(pickle.dumps(caught.value)).witness
    weights = np.array(witness.weights, float)
    assert (
        abs(weights.sum()) < 1e-9 and weights @ kernel.gram(X[list(witness.indices)]) @ weights < 0
    )
    with pytest.raises(InputError, match="not symmetric"):
        KernelSVM("x[0]*z[1]").fit(X, Y)


def test_a_conditionally_positive_kernel_is_enough():
    distance = KernelSVM("-norm(x - z)", repair="clip").fit(X, Y)
    brownian = KernelSVM("norm(x) + norm(z) - norm(x - z)").fit(X, Y)
    assert not distance.repaired_
    np.testing.assert_allclose(
        distance.decision_function(Z), brownian.decision_function(Z), atol=1e-5
    )


@pytest.mark.parametrize("method", METHODS)
def test_new_points_get_the_same_repair(method):
    kernel = Formula("tanh(2*dot(x, z) + 1)")
    mended = repair(kernel.gram(X), method)
    peer = SVC(kernel="precomputed", tol=1e-8).fit(mended.matrix, Y)
    model = KernelSVM(kernel, repair=method).fit(X, Y)
    expected = peer.decision_function(mended.extend(kernel.gram(Z, X)))
    assert model.repaired_
    np.testing.assert_allclose(model.decision_function(Z), expected, atol=2e-3)


@pytest.mark.parametrize(
    "kernel",
    [
        Linear(),
        Polynomial(3, 0.5, 0.3),
        2 * Linear() * Bilinear([[2, 1], [1, 1]]) + 1,
        Formula("prod(1 + x*z)/2 + x[1]^2*z[1]^2 + sum(x[:1]*z[:1]) - norm(x - z)^2"),
    ],
)
def test_the_boundary_as_a_polynomial(kernel):
    model = KernelSVM(kernel).fit(X, Y)
    polynomial, variables = model.polynomial(), sympy.symbols("x0 x1")
    assert polynomial.is_polynomial(*variables)
    values = [float(polynomial.subs(zip(variables, z, strict=True))) for z in Z[:4]]
    np.testing.assert_allclose(values, model.decision_function(Z[:4]), atol=1e-10)
    np.testing.assert_allclose(values, model.function()(Z[:4]) + model.intercept_, atol=1e-10)


@pytest.mark.parametrize("kernel", [Gaussian(), Linear().normalized(), "-norm(x - z)"])
def test_other_kernels_have_no_polynomial(kernel):
    with pytest.raises(InputError, match="not known to be a polynomial"):
        KernelSVM(kernel).fit(X, Y).polynomial()


@needs_data
def test_the_promoters_leaving_one_out():
    rows = [
        line.split(",") for line in (DATA / "dna/promoters.data").read_text().split("\n") if line
    ]
    y = np.array([row[0] for row in rows])
    K = Subsequence(5, 0.5, normalize=True).gram([row[2].strip() for row in rows])
    right = 0
    for out in np.eye(len(y), dtype=bool):
        model = KernelSVM("precomputed", C=10).fit(K[~out][:, ~out], y[~out])
        right += model.predict(K[out][:, ~out])[0] == y[out][0]
    assert (right, len(y)) == (100, 106)


@needs_data
@pytest.mark.thorough
def test_the_questions():
    def read(name):
        lines = (DATA / "trec" / name).read_text("latin-1").splitlines()
        return [line.split(" ", 1)[1] for line in lines], [line.split(":")[0] for line in lines]

    assert (
        KernelSVM(BagOfWords()).fit(*read("train_5500.label")).score(*read("TREC_10.label"))
        == 0.874
    )


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 2: 0.3}])
def test_weights_agree_with_scikit_learn(class_weight):
    X, y = make_blobs([30, 12, 20], cluster_std=4, random_state=0)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    ours = KernelSVM(Gaussian(0.1), class_weight=class_weight).fit(X, y, weights)
    theirs = SVC(gamma=0.1, class_weight=class_weight, tol=1e-9, decision_function_shape="ovo")
    machines = np.transpose([ours.function(m)(X) for m in range(3)]) + ours.intercept_
    np.testing.assert_allclose(machines, -theirs.fit(X, y, weights).decision_function(X), atol=1e-4)
    assert ours.duality_gap_ < 1e-4


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_a_whole_weight_repeats_a_point_and_zero_drops_it(loss):
    X, y = make_blobs(40, centers=2, cluster_std=4, random_state=1)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = KernelSVM(Gaussian(0.1), loss=loss).fit(X, y, sample_weight=counts)
    repeated = KernelSVM(Gaussian(0.1), loss=loss).fit(X.repeat(counts, 0), y.repeat(counts))
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=1e-5
    )
    assert counts[weighted.support_].all()


@pytest.mark.parametrize(
    ("sample_weight", "class_weight", "cause"),
    [
        ([1, 1], None, "3 points"),
        ([1, -1, 1], None, "negative"),
        ([1, np.nan, 1], None, "finite"),
        ([0, 1, 1], None, "class 'a' are all zero"),
        (None, "even", "balanced"),
        (None, {"c": 1}, "not in class_weight"),
    ],
)
def test_bad_weights(sample_weight, class_weight, cause):
    with pytest.raises(InputError, match=cause):
        KernelSVM(class_weight=class_weight).fit([[0], [1], [2]], [*"abb"], sample_weight)
