"""A cause is named where the matrix shows it and seldom elsewhere, and its remedy works."""

import re

import numpy as np
import pytest
from sklearn.preprocessing import KernelCenterer

import kernproof as kp
from tests.numeric.gram import families
from tests.numeric.gram.families import CAUSED, OTHERS

FAMILIES = [(kind, name) for kind, named in CAUSED.items() for name in named]
SEEDS = [12, pytest.param(100, marks=pytest.mark.thorough)]


def explained(family, seeds):
    """The matrices that have a cause, each with its report."""
    for seed in range(seeds):
        K = family(np.random.default_rng(seed))
        if (report := kp.check_gram(K)).causes:
            yield K, report


def named(kind, name, seeds=8):
    found = [
        each for each in explained(CAUSED[kind][name], seeds) if each[1].causes[0].kind == kind
    ]
    assert found
    return found


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize(("kind", "name"), FAMILIES)
def test_a_cause_is_named_where_it_is(kind, name, seeds):
    reports = [report for _, report in explained(CAUSED[kind][name], seeds)]
    faulty = [each for each in reports if kind == "centring" or not each.is_psd]
    firsts = [each.causes[0] for each in faulty]
    assert np.mean([kind == each.kind or kind in each.finding for each in firsts]) >= 0.5


@pytest.mark.parametrize("seeds", SEEDS)
def test_a_cause_is_seldom_named_where_it_is_not(seeds):
    reports = [report for family in OTHERS.values() for _, report in explained(family, seeds)]
    assert np.mean([each.causes[0].kind in CAUSED for each in reports]) <= 0.02


def test_a_kernel_on_points_is_not_blamed_on_sampling():
    K = named("sampling noise", "shots")[0][0]
    report = kp.check_gram(lambda i, j: K[int(i), int(j)], np.arange(len(K)))
    assert report.causes[0].kind == "inconsistent"


@pytest.mark.parametrize("name", CAUSED["cancellation"])
def test_the_remedy_for_cancellation(name):
    for K, report in named("cancellation", name):
        stated = re.search(r"\+ (\S+)\*I", report.causes[0].remedy)
        jitter = float(stated[1]) if stated else report.jitter
        np.linalg.cholesky((K + K.T) / 2 + K.dtype.type(jitter) * np.eye(len(K), dtype=K.dtype))


@pytest.mark.parametrize("name", ["refilled", "refilled with the diagonal"])
def test_the_code_in_the_remedy_fills_the_triangle_rightly(name):
    for K, report in named("triangle order", name):
        exec(report.causes[0].remedy.partition(": ")[2], {"np": np, "K": K})
        assert np.array_equal(K, K.T) or np.allclose(K, K.T)
        assert np.linalg.eigvalsh(K)[0] > 0


@pytest.mark.parametrize("name", ["one side centred", "mean removed", "centred and rounded"])
def test_the_code_in_the_remedy_centres_the_matrix(name):
    for K, report in named("centring", name):
        centred = eval(report.causes[0].remedy[report.causes[0].remedy.index("K - ") :], {"K": K})
        assert np.linalg.eigvalsh(centred)[0] > -1e-12


@pytest.mark.parametrize(
    ("name", "method"),
    [("correlations with gaps", "correlation"), ("covariances with gaps", "covariance")],
)
def test_the_advised_repair_keeps_the_diagonal(name, method):
    for K, report in named("pairwise", name):
        assert f"'{method}'" in report.causes[0].remedy
        repaired = kp.repair(K, method)
        assert np.allclose(repaired.diagonal(), K.diagonal()) and kp.check_gram(repaired).is_psd


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize(
    ("block", "status"),
    [
        ([[1, 1.1], [1.1, 1]], "indefinite"),
        ([[1, 0.9], [0.5, 1]], "asymmetric"),
        ([[1, 0.95, 0.95], [0.95, 1, 0.6], [0.95, 0.6, 1]], "indefinite"),
    ],
)
def test_a_small_block_is_held_to_its_own_tolerance(block, status, conditional):
    x = np.linspace(0, 1, 300)
    K = np.float16(np.exp(-(np.subtract.outer(x, x) ** 2)))
    assert kp.check_gram(K, conditional=conditional).is_psd
    K[: len(block), : len(block)] = block
    report = kp.check_gram(K, conditional=conditional)
    assert report.status == status
    if status == "indefinite":
        rows, w = list(report.witness.indices), np.array(report.witness.weights, float)
        assert w @ K[np.ix_(rows, rows)].astype(float) @ w < 0


@pytest.mark.parametrize("seed", range(8))
def test_rounding_to_half_precision_raises_no_alarm(seed):
    random = np.random.default_rng(seed)
    X = families.points(random) * 10 ** random.uniform(-3, 1)
    for K in (families.gaussian(random), X @ X.T):
        assert kp.check_gram(np.float16(K)).is_psd
        assert kp.check_gram(np.float16(K), conditional=True).is_psd


def test_digits_lost_in_centring():
    K = np.float32(np.exp(-(families.distances(np.random.default_rng(0), (2,)) ** 2) / 100))
    report = kp.check_gram(KernelCenterer().fit_transform(K))
    assert [cause.kind for cause in report.causes] == ["cancellation", "centring"]


@pytest.mark.parametrize("correlation", [-0.34, -0.6])
def test_equal_correlations_were_not_centred(correlation):
    K = np.full((4, 4), correlation) + (1 - correlation) * np.eye(4)
    assert "centring" not in [cause.kind for cause in kp.check_gram(K).causes]
