"""Code with array parameters, and code that gives a block for each pair of points."""

import pickle

import numpy as np
import pytest
from sklearn.gaussian_process import kernels as gp

import kernproof as kp
from kernproof.testing import fuzz

VALID, INDEFINITE = np.array([[2.0, 1], [1, 2]]), np.array([[1.0, 2], [2, 1]])
POINTS = np.random.default_rng(0).normal(size=(5, 2))


def check(kernel, domain=None, assume=(), **options):
    return kp.check(kernel, domain, assume, timeout=None, **options)


def gaussian(X, Z):
    return np.exp(-((X[:, None] - Z[None]) ** 2).sum(-1))


def mahalanobis(x, z, A=np.eye(6)):  # noqa: B008
    return np.exp(-(x - z) @ A @ (x - z))


def scaled(x, z, scale=1.0):
    return np.exp(-np.sum(((x - z) / scale) ** 2))


def curl_free(x, z):
    return (np.eye(len(x)) - np.outer(x - z, x - z)) * np.exp(-(x - z) @ (x - z) / 2)


LAYOUTS = {
    "pairwise": lambda B: lambda x, z: B * np.exp(-np.sum((x - z) ** 2)),
    "by point": lambda B: lambda X, Z: np.kron(gaussian(X, Z), B),
    "by output": lambda B: lambda X, Z: np.kron(B, gaussian(X, Z)),
    "outputs last": lambda B: lambda X, Z: gaussian(X, Z)[:, :, None, None] * B,
    "outputs between": lambda B: lambda X, Z: gaussian(X, Z)[:, None, :, None] * B[:, None, :],
}


def test_a_hundred_length_scales_are_one_vector():
    verdict = check(gp.ConstantKernel() * gp.Matern(np.ones(100), nu=2.5) + gp.WhiteKernel())
    assert verdict.status == "proved"
    assert "vector(length_scale, 100)" in verdict.claim.assumptions.texts
    assert kp.verify(verdict.to_dict()).status == "proved"


def test_a_witness_holds_the_matrix_and_its_entries():
    witness = check(mahalanobis, "R^6", parameters={"A": "R"}).witness
    A = np.array([float(witness.parameters[f"A_{k}"]) for k in range(36)]).reshape(6, 6)
    points, weights = np.array(witness.points, float), np.array(witness.weights, float)
    assert A.tolist() == eval(witness.definitions["A"])
    assert weights @ [[mahalanobis(x, z, A) for z in points] for x in points] @ weights < 0


@pytest.mark.parametrize(
    ("kernel", "domain", "assume", "status"),
    [
        (mahalanobis, "R^6", ["psd(A, 6)"], "proved"),
        (mahalanobis, "R^6", ["matrix(A, 6, 6)", "A >= 0"], "refuted"),
        (scaled, "R^40", ["vector(scale)", "scale > 0"], "proved"),
        (scaled, "R^3", ["vector(scale)"], "refuted"),
    ],
)
def test_an_assumption_declares_an_array(kernel, domain, assume, status):
    assert check(kernel, domain, assume).status == status


def test_an_array_of_any_length_cannot_be_run():
    with pytest.raises(kp.InputError, match=r"as in vector\(scale, 3\)"):
        check(scaled, "R^n", ["vector(scale)"])


@pytest.mark.parametrize(("last", "status"), [("[0,1]", "proved"), ("[-1,1]", "refuted")])
def test_each_entry_keeps_its_own_range(last, status):
    def weighted(x, z, w):
        return np.sum(w * x * z)

    assert check(weighted, "R^3", parameters={"w": f"[1,2]^2 x {last}"}).status == status


def test_an_assumption_may_name_one_entry():
    verdict = check(gp.RBF(np.ones(2)), assume="length_scale_0 >= length_scale_1")
    assert (verdict.status, verdict.claim.assumptions.arrays) == ("proved", ())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_blocks_are_read_in_each_layout(layout):
    verdict = check(LAYOUTS[layout](VALID), "R^2")
    assert (verdict.status, verdict.claim.outputs) == ("proved", 2)
    report = kp.check_gram(LAYOUTS[layout](INDEFINITE), POINTS)
    least = np.linalg.eigvalsh(np.kron(gaussian(POINTS, POINTS), INDEFINITE))[0]
    assert report.min_eigenvalue == pytest.approx(least)
    assert "(output 1)" in str(report)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("decide", [check, fuzz])
def test_a_failure_names_outputs_and_its_script_shows_it(layout, decide):
    kernel = LAYOUTS[layout](INDEFINITE)
    verdict = decide(kernel, "R^2")
    assert (verdict.status, set(verdict.witness.outputs)) == ("refuted", {0, 1})
    assert {len(point) for point in verdict.witness.points} == {2}
    with pytest.raises(AssertionError):
        exec(verdict.evidence["reproduce"], {"kernel": kernel})


def test_a_block_as_large_as_a_batch_is_no_gram_matrix():
    verdict = check(lambda x, z: np.diag([1.0, 2, 3]) * np.exp(-np.sum((x - z) ** 2)), "R^2")
    assert (verdict.status, verdict.claim.outputs) == ("proved", 3)


def test_a_block_need_not_be_symmetric():
    assert check(lambda x, z: np.outer(x, z), "R^2").status == "proved"
    assert check(lambda x, z: np.outer(z, x), "R^2").status == "refuted"


def test_outputs_that_grow_with_the_dimension_need_a_fixed_one():
    verdict = check(curl_free)
    assert (verdict.status, str(verdict.claim.domain)) == ("proved", "R^2")
    with pytest.raises(kp.InputError, match="give a fixed one"):
        check(curl_free, "R^n")


def test_an_unknown_layout_is_refused():
    def shuffled(X, Z):
        return np.kron(gaussian(X, Z), VALID)[::-1, ::-1]

    with pytest.raises(kp.InputError, match="cannot be called"):
        check(shuffled, "R^2")


@pytest.mark.parametrize(
    ("formula", "assume", "status"),
    [
        ("[[1, r], [r, 1]]*exp(-norm(x-z))", ["0 <= r <= 2"], "refuted"),
        ("[[1, r], [r, 1]]*exp(-norm(x-z))", ["0 <= r <= 1"], "undecided"),
        ("diff(exp(-norm(x-z)^2), x, x)", [], "refuted"),
        ("exp(-(x-z) @ A @ (x-z))", ["matrix(A, 2, 2)"], "refuted"),
        ("exp(-(x-z) @ A @ (x-z))", ["psd(A, 2)"], "undecided"),
    ],
)
def test_the_fuzzer_runs_a_formula_with_outputs_or_arrays(formula, assume, status):
    verdict = fuzz(formula, "R^2", assume, effort=0.2)
    assert verdict.status == status
    if status == "refuted":
        with pytest.raises(AssertionError):
            exec(verdict.evidence["reproduce"], {})


def test_the_gram_matrix_of_a_derivative_is_that_of_its_written_form():
    report = kp.check_gram("diff(exp(-norm(x-z)^2/2), x, z)", POINTS)
    written = np.block([[curl_free(x, z) for z in POINTS] for x in POINTS])
    assert report.min_eigenvalue == pytest.approx(np.linalg.eigvalsh(written)[0])
    assert pickle.loads(pickle.dumps(report)).labels == report.labels
