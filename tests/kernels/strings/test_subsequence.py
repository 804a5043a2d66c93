import math
import os
import subprocess
import sys
import warnings
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from kernproof.errors import InputError
from kernproof.kernels import Spectrum, Subsequence
from kernproof.kernels.strings import vectorised, wide
from kernproof.kernels.strings.symbols import encode

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
ALPHABET = "ab\0é語🙂"
L = sympy.Symbol("L")


def enumerated(s, order, decay):
    features = Counter()
    for places in combinations(range(len(s)), order):
        features["".join(s[i] for i in places)] += decay ** (places[-1] - places[0] + 1)
    return features


def brute_force(s, t, order, decay):
    left, right = enumerated(s, order, decay), enumerated(t, order, decay)
    return sum(weight * right[u] for u, weight in left.items())


def plain_gram(kernel, X, Z):
    return np.array([[kernel._by_textbook(s, t) for t in Z] for s in X])


def random_strings(seed, count, longest):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abc"), n)) for n in rng.integers(0, longest + 1, count)]


@pytest.mark.parametrize(
    ("s", "t", "values"),
    [
        ("bank", "rank", [3 * L**2, 2 * L**4 + L**6, L**6]),
        ("gatta", "cata", [6 * L**2, 2 * L**4 + 2 * L**5 + L**7, 2 * L**7]),
        ("cat", "car", [2 * L**2, L**4, sympy.S.Zero]),
    ],
)
def test_the_textbook_pairs(s, t, values):
    for order, value in enumerate(values, 1):
        assert Subsequence(order, "L")(s, t) == Subsequence(order, L)(s, t) == value
        assert Subsequence(order, 0.5)(s, t) == float(value.subs(L, 0.5))
    assert Subsequence(range(1, 4), L)(s, t) == sum(values)


def test_the_sentences_of_lodhi_and_others():
    pair = "science is organized knowledge", "wisdom is organized life"
    values = [round(Subsequence(p, 0.5, normalize=True)(*pair), 3) for p in range(1, 7)]
    assert values == [0.849, 0.580, 0.478, 0.439, 0.406, 0.369]


@seeded
@given(
    st.text(ALPHABET, max_size=8),
    st.text(ALPHABET[:3], max_size=8),
    st.integers(1, 5),
    st.fractions(Fraction(1, 20), 1, max_denominator=20),
)
def test_the_programme_and_the_features_equal_enumeration_exactly(s, t, order, decay):
    kernel = Subsequence(order, decay)
    assert kernel(s, t) == brute_force(s, t, order, decay)
    assert kernel.features(s) == enumerated(s, order, decay)


@seeded
@given(
    st.lists(st.text(ALPHABET, max_size=14), min_size=1, max_size=11),
    st.lists(st.text(ALPHABET[:2], max_size=20), min_size=1, max_size=3),
    st.dictionaries(st.integers(1, 7), st.floats(0.01, 100), min_size=1, max_size=3),
    st.floats(0.01, 1),
)
def test_the_vectorised_path_equals_the_textbook(X, Z, weights, decay):
    kernel = Subsequence(list(weights), decay, weights=list(weights.values()))
    square, across = plain_gram(kernel, X, X), plain_gram(kernel, X, Z)
    np.testing.assert_allclose(kernel.gram(X), square, rtol=1e-13)
    np.testing.assert_allclose(kernel.gram(X, Z), across, rtol=1e-13)
    np.testing.assert_allclose(kernel.gram(Z, X), across.T, rtol=1e-13)
    np.testing.assert_allclose(kernel.diagonal(X), square.diagonal(), rtol=1e-13)


def test_every_batch_size_gives_the_same_values():
    X, kernel = random_strings(0, 35, 12), Subsequence(range(1, 4), 0.7)
    expected = plain_gram(kernel, X, X)
    for n in range(len(X) + 1):
        np.testing.assert_allclose(kernel.gram(X[:n]), expected[:n, :n], rtol=1e-13)
        np.testing.assert_allclose(kernel.gram(X[:n], X[n:]), expected[:n, n:], rtol=1e-13)


@pytest.mark.parametrize("order", [*range(1, 12), 17, 18, 26])
def test_every_depth_of_sweep_and_several_bands(order):
    X = ["ab" * 15, "aab" * 11, "ba" * 13 + "b"]
    for kernel in Subsequence(order, 0.8), Subsequence(range(1, order + 1), 0.8):
        np.testing.assert_allclose(kernel.gram(X), plain_gram(kernel, X, X), rtol=1e-13)


def test_threads_change_no_bit(monkeypatch):
    X, kernel = random_strings(1, 70, 30), Subsequence(3)
    whole = kernel.gram(X), kernel.gram(X, X[:40]), kernel.diagonal(X)
    monkeypatch.setattr(vectorised, "CELLS_PER_TASK", 1000)
    monkeypatch.setattr("kernproof.kernels.threads.thread_count", lambda: 3)
    parts = kernel.gram(X), kernel.gram(X, X[:40]), kernel.diagonal(X)
    assert all(map(np.array_equal, whole, parts))


@pytest.mark.thorough
def test_a_processor_without_wide_vectors_gives_the_same_values():
    script = """
import numpy as np
from kernproof.kernels import Subsequence
from kernproof.kernels.strings.lanes import LANES
from tests.kernels.strings.test_subsequence import plain_gram
X = ["abcab"[: i % 5 + 1] * (i + 1) for i in range(7)]
for p in range(1, 12):
    k = Subsequence(range(1, p + 1), 0.7)
    np.testing.assert_allclose(k.gram(X), plain_gram(k, X, X), rtol=1e-13)
print(LANES)
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run(
        [sys.executable, "-c", script], env=generic, capture_output=True, text=True
    )
    assert run.stdout == "4\n", run.stderr


@pytest.mark.parametrize("kind", [Subsequence, Spectrum])
@pytest.mark.parametrize("normalize", [False, True])
def test_empty_and_short_strings_give_zero(kind, normalize):
    kernel = kind(3, normalize=normalize)
    K = kernel.gram(["", "ab", "abc"])
    assert K[2, 2] > 0 and np.count_nonzero(K) == 1
    assert kernel("", "") == kernel("ab", "ab") == kernel("abc", "") == 0
    assert list(kernel.diagonal(["", "ab", "abc"])) == list(K.diagonal())
    assert kernel.features("ab") == {}


def test_words_are_symbols():
    kernel = Subsequence(2, words=True)
    assert kernel("the cat  sat down", "a cat\tsat down") == Subsequence(2)("bank", "rank")
    assert list(kernel.features("b a c")) == ["a c", "b a", "b c"]


def test_a_character_is_not_its_bytes():
    assert Subsequence(1)("é", "è") == Subsequence(1)("\ud800", "\ud801") == 0


@pytest.mark.parametrize("kind", [Subsequence, Spectrum])
@pytest.mark.parametrize("normalize", [False, True])
def test_features_have_the_kernel_as_inner_product(kind, normalize):
    kernel = kind([1, 3], normalize=normalize, weights=[2, 0.5])
    left, right = kernel.features("gattaca"), kernel.features("cattac")
    product = sum(value * right.get(u, 0) for u, value in left.items())
    assert product == pytest.approx(kernel("gattaca", "cattac"))


def test_a_symbolic_kernel_can_be_normalised():
    assert sympy.simplify(Subsequence(2, L, normalize=True)("cat", "car").subs(L, 1)) == Fraction(
        1, 3
    )


@seeded
@given(st.text("abc", max_size=12), st.text("abc", max_size=12), st.floats(1e-200, 1))
def test_wide_numbers_equal_exact_ones(s, t, decay):
    pair = encode([s, t], words=False)
    mantissa, exponent = wide.kernel_value(
        pair.string(0), pair.string(1), np.array([0, 0, 2.0]), decay
    )
    exact = 2 * sum(
        int(count) * Fraction(decay) ** power
        for (power,), count in sympy.Poly(Subsequence(3, L)(s, t), L).terms()
    )
    assert abs(Fraction(mantissa) * Fraction(2) ** exponent - exact) <= exact / 10**13


def test_values_above_the_range_of_floats():
    # With no decay, runs of one letter give products of binomial coefficients: here about 1e350.
    X = ["a" * 620, "a" * 600 + "b", "b"]
    with pytest.raises(InputError, match="above 1e308"):
        Subsequence(250, 1.0).gram(X)
    square = math.comb(600, 250) ** 2
    cosine = math.sqrt(Fraction(square, square + math.comb(600, 249) ** 2))
    expected = [[1, cosine, 0], [cosine, 1, 0], [0, 0, 0]]
    np.testing.assert_allclose(Subsequence(250, 1.0).normalized().gram(X), expected, rtol=1e-12)


def test_values_below_the_range_of_floats():
    X = ["ab" * 30, "ba" * 30]
    with pytest.warns(RuntimeWarning, match="underflow"):
        assert Subsequence(50, 1e-6)(*X) == 0
    assert Subsequence(50, 1e-9, normalize=True)(*X) == pytest.approx(60 / 61)


def test_a_long_gap_is_not_lost_silently():
    far = "a" + "x" * 1500 + "b"
    with pytest.warns(RuntimeWarning, match="underflow"):
        assert Subsequence(2)(far, "ab") == 0
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert Subsequence(2)(far, "ba") == 0
        weighty = Subsequence(2, weights=[2.0**1000])
        assert (
            weighty(far, "ab")
            == weighty.gram(["ab", "", far[:1100] + "b"])[0, 2] / 2**401
            == 2.0**-504
        )


def test_long_strings_keep_their_accuracy():
    n, decay = 3000, 0.9
    feature = math.fsum((n - gap) * decay ** (gap + 1) for gap in range(1, n))
    assert Subsequence(2, decay)("a" * n, "a" * n) == pytest.approx(feature**2, rel=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 0}, "integer >= 1"),
        ({"order": 2.5}, "integer >= 1"),
        ({"order": []}, "must list"),
        ({"order": range(1, 10**12)}, "must list"),
        ({"order": 10**6}, "highest order"),
        ({"order": [2, 2]}, "twice"),
        ({"decay": 0}, "above 0"),
        ({"decay": 1.5}, "at most 1"),
        ({"decay": float("nan")}, "finite number"),
        ({"decay": "0.5"}, "finite number"),
        ({"normalize": "no"}, "True or False"),
        ({"order": [1, 2], "weights": [1]}, "one number for each"),
        ({"order": [1, 2], "weights": [1, -1]}, ">= 0"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Subsequence(**options)


def test_work_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(InputError, match="4 GiB"):
        Subsequence(9000).gram(["a" * 100_000])


def test_teaching_aids_refuse_long_strings():
    with pytest.raises(InputError, match="shorter"):
        Subsequence(8).features("the quick brown fox jumps over the lazy dog")
    with pytest.raises(InputError, match="1 to 60"):
        Subsequence().table("a" * 61, "a")
