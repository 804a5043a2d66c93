"""Code is refuted by its own faults, and not by floats, caches or points that it never takes."""

import functools
import math

import numpy as np
import pytest

import kernproof as kp
from kernproof.testing import assert_valid_kernel, fuzz

QUICK = {"effort": 0.1, "timeout": 60}


def squares(X, Z):
    return ((X[:, None] - Z[None]) ** 2).sum(-1)


@pytest.mark.parametrize(
    ("radius", "name", "scaled"),
    [
        (6371, "km", lambda d, km: (d / km) ** 2),
        (6371e3, "gamma", lambda d, gamma: gamma * d**2),
    ],
)
def test_a_scale_is_searched_near_the_size_of_the_domain(radius, name, scaled):
    def gaussian(A, B, **scale):
        A, B = np.radians(A)[:, None], np.radians(B)[None]
        half = np.sin((A - B) / 2) ** 2
        h = half[..., 0] + np.cos(A[..., 0]) * np.cos(B[..., 0]) * half[..., 1]
        return np.exp(-scaled(2 * radius * np.arcsin(np.sqrt(np.clip(h, 0, 1))), scale[name]))

    witness = fuzz(gaussian, "[-90,90] x [-180,180]", parameters={name: "(0,inf)"}, **QUICK).witness
    points, weights = np.array(witness.points, float), np.array(witness.weights, float)
    assert weights @ gaussian(points, points, **witness.parameters) @ weights < 0


@pytest.mark.parametrize(("power", "status"), [(1, "undecided"), (2, "refuted")])
def test_a_cache_that_keeps_its_arrays_is_a_note_and_hides_nothing(power, status):
    kept = {}

    def cached(X, Z):
        if (id(X), id(Z)) not in kept:
            kept[id(X), id(Z)] = X, Z, np.exp(-(squares(X, Z) ** power))
        return kept[id(X), id(Z)][2]

    verdict = fuzz(cached, "R^2", **QUICK)
    assert verdict.status == status
    if status == "refuted":
        assert verdict.witness.kind == "negative"
    else:
        assert "misses an edit in place" in str(verdict)


class Derived:
    """1 - (x-z)^2 / (2 l^2 + (x-z)^2), with a part computed once."""

    def __init__(self, scale=1.0):
        self.scale, self._twice = scale, 2 * scale**2

    def __call__(self, X, Z):
        return 2 * self.scale**2 / self._twice - squares(X, Z) / (self._twice + squares(X, Z))


class Lazy(Derived):
    def __init__(self):
        self.scale = 1.0

    @functools.cached_property
    def _twice(self):
        return 2 * self.scale**2


@pytest.mark.parametrize("kind", [Derived, Lazy])
def test_what_an_object_derives_follows_its_parameters(kind):
    kernel = kind()
    kernel(np.ones((1, 1)), np.ones((1, 1)))
    assert fuzz(kernel, "R", parameters={"scale": (0.1, 3)}, **QUICK).status == "undecided"
    assert (kernel.scale, kernel._twice) == (1, 2)


def test_a_finite_value_after_an_overflow_does_not_refute():
    def gaussian(X, Z):
        return np.exp(X @ Z.T) / np.sqrt(np.exp(X**2) * np.exp(Z**2).T)

    assert fuzz(gaussian, "R", effort=0.3, timeout=60).status == "undecided"


def test_one_batch_is_compared_at_drawn_parameters():
    def forgetful(X, Z=None, variance=1.0):
        if Z is None:
            return np.exp(-squares(X, X))
        return variance * np.exp(-squares(X, Z))

    verdict = fuzz(forgetful, "R", parameters={"variance": "(0,inf)"}, **QUICK)
    assert verdict.witness.kind == "inconsistent" and verdict.witness.parameters["variance"] != 1


def test_an_exception_is_reported_as_one():
    def picky(X, Z):
        if len(X) == len(Z) > 1 and (X[::-1] == Z).all() and (X != Z).any():
            raise RuntimeError("no such block")
        return X @ Z.T

    text = str(fuzz(picky, "R^2", **QUICK))
    assert "the code raises RuntimeError" in text and "changes its arguments" not in text


@pytest.mark.parametrize("first", [0, 101])
def test_a_lookup_by_row_number_is_judged_on_its_rows(first):
    table = np.eye(5) + 1
    rows = {first + 2 * index: index for index in range(5)}
    report = kp.check_gram(lambda i, j: table[rows[int(i)], rows[int(j)]], [*rows], timeout=60)
    assert (report.status, report.verdict.status) == ("definite", "undecided")
    table[0, 1] = table[1, 0] = 3
    report = kp.check_gram(lambda i, j: table[rows[int(i)], rows[int(j)]], [*rows], timeout=60)
    assert (report.status, report.verdict.witness.kind) == ("indefinite", "negative")


ROWS = np.random.default_rng(0).uniform(0.1, 1, (6, 3))
SHARES = ROWS / ROWS.sum(axis=1, keepdims=True)
BITS = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [1, 1, 1]], dtype=float)


@pytest.mark.parametrize(
    ("kernel", "data"),
    [
        (lambda x, z: 1 - np.abs(x - z).sum().item() / 2, SHARES),
        (lambda x, z: float(x @ z / (x @ x + z @ z - x @ z)), BITS),
        (lambda x, z: float(x @ z / np.sqrt((x @ x) * (z @ z))), ROWS - 0.5),
    ],
)
def test_a_fault_at_points_unlike_the_data_does_not_refute(kernel, data):
    assert kp.check(kernel, "R^3", timeout=60).status == "refuted"
    assert kp.check_gram(kernel, data, timeout=60).verdict.status == "undecided"


def test_a_formula_without_a_value_elsewhere_is_not_called_invalid():
    report = kp.check_gram("dot(x,z)/(norm(x)*norm(z))", ROWS - 0.5, timeout=60)
    assert "can fail to give a value" in report.diagnosis


def test_an_overflow_that_scipy_does_not_report_does_not_refute():
    from scipy.special import gamma

    def normalised(x, z):
        return gamma(x + z) / np.sqrt(gamma(2 * x) * gamma(2 * z))

    assert fuzz(normalised, "(0,inf)", **QUICK).status == "undecided"
    assert fuzz(normalised, "[0,inf)", **QUICK).witness.kind == "undefined"  # a pole is real


@pytest.mark.parametrize("domain", ["N", "[0,inf)"])
def test_factorials_that_overflow_do_not_refute(domain):
    from scipy import special

    def pascal(x, z):
        x, z = np.asarray(x), np.asarray(z)
        return special.gamma(x + z + 1) / special.gamma(x + 1) / special.gamma(z + 1)

    assert fuzz(pascal, domain, **QUICK).status == "undecided"


@pytest.mark.thorough
def test_a_witness_with_the_dimension_as_a_symbol_is_not_carried_over():
    verdict = kp.check(lambda x, z: (x @ z) * min(1, 100.5 - len(x)), timeout=60)
    assert verdict.status == "undecided"


def test_a_fault_beside_a_threshold_is_not_taken_for_rounding():
    verdict = fuzz(lambda x, z: -1.0 if int(x) == 201 else 1.0, "R", **QUICK)
    assert verdict.status == "refuted"


def test_the_headline_says_that_a_cross_covariance_raises():
    def square_only(X, Z):
        return np.linalg.inv(np.eye(len(X), len(Z))) @ X @ Z.T

    verdict = fuzz(square_only, "R^2", style="matrix", **QUICK)
    assert "raises LinAlgError" in verdict.describe(hints=False).splitlines()[0]


def test_a_search_that_never_began_is_no_pass():
    with pytest.raises(AssertionError, match="points were tried"):
        assert_valid_kernel("tanh(x*z)", timeout=1e-9)
    with pytest.raises(AssertionError, match="points were tried"):
        assert_valid_kernel(lambda x, z: np.tanh(x * z), "R", timeout=1e-9)


def test_a_run_on_next_to_no_points_is_no_pass():
    def gaussian(x, z):
        return math.exp(-(float(x - z) ** 2))

    with pytest.raises(AssertionError, match="too few points"):
        assert_valid_kernel(gaussian, "R", timeout=1e-9)
    with pytest.raises(AssertionError, match="too few points"):
        assert_valid_kernel(gaussian, points=[1.0])
    assert assert_valid_kernel(gaussian, points=[0.0, 1.0]).status == "undecided"
