"""The lexical kernel: documents compared through a similarity of their words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, Floats, dense, finite
from kernproof.kernels.parameters import require_whole
from kernproof.kernels.products import inner_products, squared_norms, symmetrised
from kernproof.kernels.statement import ClaimWriter, NoFormulaError
from kernproof.kernels.wide_array import WideArray
from kernproof.kernels.words import BagOfWords, Tokenizer, WordKernel
from kernproof.numeric.blocks import spans

# A function is called for every pair of words: this many take minutes, and 800 MB.
MAX_WORDS = 10_000
DOCUMENTS_AT_ONCE = 512  # for the diagonal, whose memory must not grow with their number
DENSE_SVD_SIDE = 500  # up to here the full SVD is quick, and it has no trouble with equal values
# What LSA leaves of a word outside its topics is rounding, which has no direction.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class _Lexicon:
    """The similarities of known words: `matrix` itself, or the inner products of its rows."""

    index: dict[str, int]
    matrix: Floats
    is_vectors: bool = False

    def factors(self, counts: Any, words: list[str]) -> tuple[Any, Any, Any]:
        """(A, B, rest), where documents i and j have the kernel A[i].B[j] + rest[i].rest[j]."""
        places = np.array([self.index.get(word, -1) for word in words], dtype=int)
        known, rest = (counts[:, np.flatnonzero(mask)] for mask in (places >= 0, places < 0))
        rows = places[places >= 0]
        if self.is_vectors:
            sums = known @ self.matrix[rows]
            return sums, sums, rest
        return known @ self.matrix[np.ix_(rows, rows)], known, rest


@dataclass(frozen=True, eq=False, repr=False)
class Lexical(WordKernel):
    """The sum of s(v, w) over the words v of one document and w of the other.

    It is valid for all documents exactly when s is positive semidefinite, so s is tested.
    `similarity` is a function of two words, a matrix over `words`, a labelled DataFrame, or a
    mapping from words to vectors. A function without `words` is tested on the words of each call.
    Otherwise the vocabulary is fixed, and a word outside it is similar to itself alone.
    """

    similarity: Any
    words: Sequence[str] | None = None
    repair: str | None = None
    binary: bool = False
    normalize: bool = False
    lowercase: bool = False
    tokenizer: Tokenizer | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["_lexicon"] = lexicon = self._fixed_lexicon()
        vars(self)["_recent"] = _Lexicon({}, np.zeros((0, 0)))
        if self.lowercase and lexicon and (word := _first_capital(lexicon)):
            raise InputError(f"with lowercase=True, no document can hold the word {word!r}")

    @classmethod
    def from_vectors(
        cls, vectors: Mapping[str, Any], cosine: bool = True, **options: Any
    ) -> Lexical:
        """s(v, w) is the cosine of the two words' vectors, or else their inner product."""
        if not isinstance(vectors, Mapping):
            raise InputError("word vectors are a mapping from each word to its vector")
        matrix = _vectors(vectors, list(vectors))
        if cosine:
            norms = np.linalg.norm(matrix, axis=1, keepdims=True)
            matrix = matrix / np.where(norms > 0, norms, 1)
        return cls(dict(zip(vectors, matrix, strict=True)), **options)

    @classmethod
    def from_lsa(cls, documents: Any, rank: int = 100, **options: Any) -> Lexical:
        """Cosines of words in the `rank` leading singular directions of the documents' counts."""
        require_whole("rank", rank, 1)
        options = {"lowercase": True} | options
        reading = {key: options[key] for key in options.keys() & BagOfWords().get_params().keys()}
        counts, words = BagOfWords(**reading).counts(documents)
        if not words:
            raise InputError("LSA needs documents with at least one word")
        if min(counts.shape) <= max(DENSE_SVD_SIDE, rank):
            _, values, axes = np.linalg.svd(counts.toarray(), full_matrices=False)
        else:
            from scipy.sparse.linalg import svds

            _, values, axes = svds(counts, rank, random_state=0)
        vectors = axes[:rank].T * values[:rank]
        kept = np.linalg.norm(vectors, axis=1) > NEGLIGIBLE * values.max()
        known = {word: vectors[row] for row, word in enumerate(words) if kept[row]}
        return cls.from_vectors(known, **options)

    def _fixed_lexicon(self) -> _Lexicon | None:
        similarity = self.similarity
        words = None if self.words is None else _distinct(self.words)
        if isinstance(similarity, Mapping):
            words = _distinct(similarity) if words is None else words
            return _Lexicon(_positions(words), _vectors(similarity, words), is_vectors=True)
        if callable(similarity):
            if words is None and self.repair is not None:
                raise InputError(
                    "a repair needs words=: one that depends on the words of each call "
                    "would be a different kernel each time"
                )
            return None if words is None else self._valid_lexicon(words, self._tabulated(words))
        if hasattr(similarity, "columns") and words is None:
            words = _distinct(similarity.columns)
            if set(similarity.index) == set(words):
                similarity = similarity.loc[words]
        if words is None:
            raise InputError(
                "the similarity must be a function of two words, a mapping from words to vectors, "
                "or a matrix with words= to name its rows"
            )
        matrix = finite(dense(similarity), "the word similarities")
        if matrix.shape != (len(words), len(words)):
            raise InputError(f"there are {len(words)} words, and a matrix of shape {matrix.shape}")
        return self._valid_lexicon(words, matrix)

    def _tabulated(self, words: list[str]) -> Floats:
        if len(words) > MAX_WORDS:
            raise InputError(
                f"a similarity function can be tested on {MAX_WORDS:,} words, not {len(words):,}",
                suggestion="pass the commonest as words=, or use word vectors",
            )
        matrix = np.empty((len(words), len(words)))
        for row, v in enumerate(words):
            values = [self.similarity(v, w) for w in words]
            try:
                matrix[row] = values
            except (TypeError, ValueError) as error:
                raise InputError(f"the similarities of {v!r} must be numbers: {error}") from error
            for column in np.flatnonzero(~np.isfinite(matrix[row])):
                raise InputError(
                    f"the similarity of {v!r} and {words[column]!r} is {values[column]}"
                )
        return matrix

    def _valid_lexicon(self, words: list[str], matrix: Floats) -> _Lexicon:
        from kernproof.numeric.gram import analyse
        from kernproof.numeric.repair import repair

        if self.repair is not None:
            matrix = repair(matrix, self.repair).matrix
        elif not (analysis := analyse(matrix, labels=words)).is_psd:
            raise InputError(
                f"the word similarity is {analysis.status}, so the lexical kernel is not valid: "
                f"{analysis.witness}",
                suggestion='repair="clip", with words=, takes the nearest valid similarity',
            )
        return _Lexicon(_positions(words), symmetrised(matrix))

    def _factors(self, counts: Any, words: list[str]) -> tuple[Any, Any, Any]:
        lexicon: _Lexicon = vars(self)["_lexicon"] or vars(self)["_recent"]
        if vars(self)["_lexicon"] is None and not lexicon.index.keys() >= set(words):
            lexicon = vars(self)["_recent"] = self._valid_lexicon(words, self._tabulated(words))
        return lexicon.factors(counts, words)

    def _unnormalised(self, X: Batch, Z: Batch | None) -> WideArray:
        counts, _, words = self._counts(X if Z is None else np.concatenate([X, Z]))
        left, right, rest = self._factors(counts, words)
        if Z is None:
            return WideArray(symmetrised(inner_products(left, right)) + inner_products(rest, None))
        n = len(X)
        return WideArray(inner_products(left[:n], right[n:]) + inner_products(rest[:n], rest[n:]))

    def _unnormalised_diagonal(self, X: Batch) -> WideArray:
        parts = []
        for rows in spans(len(X), DOCUMENTS_AT_ONCE):
            counts, _, words = self._counts(X[rows])
            left, right, rest = self._factors(counts, words)
            parts.append((left * dense(right)).sum(axis=1) + squared_norms(rest))
        return WideArray(np.maximum(np.concatenate(parts), 0))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        lexicon = vars(self)["_lexicon"]
        if lexicon is None:
            raise NoFormulaError  # it was tested on some words only, and may fail on others
        if lexicon.is_vectors:
            why = "an inner product of sums of word vectors"
        else:
            why = f"whose similarity of {len(lexicon.index):,} words passed the Gram test"
        return self._as_assumed_kernel(writer, x, z, why)


def _distinct(words: Any) -> list[str]:
    listed = [] if isinstance(words, str) else list(words)
    if not listed or not all(isinstance(word, str) for word in listed):
        raise InputError("the words must be a list of strings, with at least one")
    ((word, count),) = Counter(listed).most_common(1)
    if count > 1:
        raise InputError(f"the word {word!r} is listed {count} times")
    return [str(word) for word in listed]


def _positions(words: list[str]) -> dict[str, int]:
    return {word: position for position, word in enumerate(words)}


def _first_capital(lexicon: _Lexicon) -> str | None:
    return next((word for word in lexicon.index if word.lower() not in lexicon.index), None)


def _vectors(vectors: Mapping[str, Any], words: list[str]) -> Floats:
    if missing := [word for word in words if word not in vectors]:
        raise InputError(f"the word {missing[0]!r} has no vector")
    matrix = finite([vectors[word] for word in words], "the word vectors")
    if matrix.ndim != 2:
        raise InputError("word vectors are a mapping from each word to a vector, all of one length")
    return matrix
