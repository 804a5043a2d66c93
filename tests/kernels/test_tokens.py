"""A list of tokens is the document that its words spell."""

from fractions import Fraction

import numpy as np
import pytest

from kernproof.errors import InputError
from kernproof.kernels import BagOfWords, Lexical, Spectrum, Subsequence
from kernproof.learners import KernelSVM

TEXTS = ["the Cat sat down", "the cat lay down", "a dog", "cat", ""]
TOKENS = [text.split() for text in TEXTS]
OF_PHRASES = [
    Subsequence(2, words=True),
    Subsequence([1, 2], Fraction(1, 2), words=True),
    Spectrum([1, 2], words=True, normalize=True),
    (2 * Subsequence(2, words=True) + BagOfWords() + 1).normalized(),
]
OF_WORDS = [BagOfWords(), Spectrum(1, words=True), Lexical([[1, 0.5], [0.5, 1]], ["cat", "dog"])]


@pytest.mark.parametrize("kernel", OF_PHRASES + OF_WORDS, ids=repr)
def test_batches_of_token_lists(kernel):
    expected = kernel.gram(TEXTS)
    assert np.array_equal(kernel.gram(TOKENS), expected)
    assert np.array_equal(kernel(np.array(TOKENS[:2]), TEXTS), expected[:2])
    assert np.allclose(kernel.diagonal(TOKENS).astype(float), expected.diagonal().astype(float))
    assert [kernel.pair(TOKENS[1], each) for each in TOKENS] == expected[1].tolist()


@pytest.mark.parametrize("kernel", OF_PHRASES, ids=repr)
@pytest.mark.parametrize("container", [list, tuple, np.array])
def test_two_lists_of_tokens_are_two_points(kernel, container):
    assert kernel(container(TOKENS[0]), container(TOKENS[1])) == kernel(TEXTS[0], TEXTS[1]) > 0


@pytest.mark.parametrize("kernel", OF_WORDS, ids=repr)
def test_single_words_can_be_documents_too_so_a_warning_says_so(kernel):
    with pytest.warns(UserWarning, match=r"k\.pair"):
        assert kernel(["cat", "dog"], ["cat"]).shape == (2, 1)


def test_a_token_is_not_split_again():
    kernel = Spectrum(2, words=True)
    tokens = ["a b", "c", "a", "b c"]
    assert sum(value**2 for value in kernel.features(tokens).values()) == 3
    assert kernel.pair(tokens, tokens) == 3


def test_a_kernel_on_characters_refuses_tokens():
    with pytest.raises(InputError, match="words=True"):
        Subsequence(2).gram(TOKENS)
    assert Subsequence(2)(["bank", "rank"], ["tank"]).shape == (2, 1)


def test_a_learner_takes_tokens():
    model = KernelSVM(Subsequence([1, 2], words=True), C=100).fit(TOKENS[:4], [0, 0, 1, 1])
    assert model.predict(TOKENS[:4]).tolist() == [0, 0, 1, 1]
