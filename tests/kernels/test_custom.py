"""A user's own function or subclass joins the algebra, and is never taken on trust."""

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF

import kernproof as kp
from kernproof.kernels import Custom, Gaussian, Kernel, Linear, Spectrum

WORDS = ["banana", "bandana", "cabana", ""]


def shared_letters(s, t):
    return len(set(s) & set(t))


class Shared(Kernel):
    takes = "strings"

    def __init__(self, scale=1.0):
        self.scale = scale

    def pair(self, x, z):
        return self.scale * shared_letters(x, z)


@pytest.mark.parametrize("own", [shared_letters, Custom(shared_letters), Shared()])
def test_sums_and_products_on_strings(own):
    base = Spectrum(2)
    letters = np.array([[shared_letters(s, t) for t in WORDS] for s in WORDS])
    for kernel, expected in [
        (base + own, base.gram(WORDS) + letters),
        (own + base, base.gram(WORDS) + letters),
        (own * base, base.gram(WORDS) * letters),
    ]:
        assert np.array_equal(kernel.gram(WORDS), expected)
        assert np.array_equal(kernel.diagonal(WORDS), expected.diagonal())
        assert kernel("banana", "cabana") == expected[0, 2]


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5])
def test_functions_of_points_and_of_batches(dimension):
    X = np.random.default_rng(0).normal(size=(6, dimension))
    for own in (np.dot, lambda A, B: A @ B.T):
        assert np.allclose((Linear() + own).gram(X, X[:2]), 2 * X @ X[:2].T)
    assert np.allclose((Linear() * RBF()).diagonal(X), (X**2).sum(axis=1))


def test_the_function_is_checked_and_not_assumed():
    assert kp.check(Spectrum(4) + (lambda s, t: -shared_letters(s, t))).status == "refuted"
    assert (Spectrum(4) + shared_letters).statement() is None


def test_a_subclass_has_parameters_and_its_own_values():
    class Constant(Gaussian):
        def pair(self, x, z):
            return 7

    assert (Shared() + Spectrum()).set_params(k1__scale=2)("ab", "ba") == 4
    assert Constant().gram([0, 1]).tolist() == [[7, 7], [7, 7]]
    assert Constant().diagonal([0, 1]).tolist() == [7, 7]


def test_mistakes_are_named():
    for mistake, cause in [
        (lambda: Spectrum() + Linear, r"Linear\(\)"),
        (lambda: type("Empty", (Kernel,), {})().gram([1]), "must define pair"),
        (lambda: Custom(lambda x, z: x * z).gram(np.eye(2)), "one number"),
    ]:
        with pytest.raises(kp.InputError, match=cause):
            mistake()
