"""Kernels on documents as bags of words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.kernels.batches import Batch
from kernproof.kernels.parameters import require_callable, require_flags
from kernproof.kernels.products import inner_products, squared_norms
from kernproof.kernels.statement import ClaimWriter
from kernproof.kernels.text import TextKernel
from kernproof.kernels.wide_array import WideArray

Tokenizer = Callable[[str], Iterable[str]]


class WordKernel(TextKernel):
    """Words are what white space separates, unless a tokenizer or a list of tokens says more."""

    binary: bool
    lowercase: bool
    tokenizer: Tokenizer | None

    def __post_init__(self) -> None:
        require_flags(binary=self.binary, lowercase=self.lowercase, normalize=self.normalize)
        if self.tokenizer is not None:
            require_callable("tokenizer", self.tokenizer)

    def _word_orders(self) -> list[int]:
        return [int(self.tokenizer is None)]

    def _counts(self, X: Batch, Z: Batch | None = None) -> tuple[Any, Any, list[str]]:
        """A sparse row of counts for each document of X and of Z, and the word of each column."""
        from scipy.sparse import csr_array

        split = self.tokenizer or str.split
        known: dict[str, int] = {}
        columns: list[int] = []
        ends = [0]
        for document in X if Z is None else [*X, *Z]:
            if isinstance(document, str):
                words = split(document.lower() if self.lowercase else document)
            else:
                words = map(str.lower if self.lowercase else str, document)
            columns += [known.setdefault(word, len(known)) for word in words]
            ends.append(len(columns))
        counts = csr_array((np.ones(len(columns)), columns, ends), (len(ends) - 1, len(known)))
        counts.sum_duplicates()
        if self.binary:
            counts.data[:] = 1
        return counts[: len(X)], None if Z is None else counts[len(X) :], list(known)


@dataclass(frozen=True, eq=False, repr=False)
class BagOfWords(WordKernel):
    """The inner product of word counts or, with `binary`, the number of words in common."""

    binary: bool = False
    normalize: bool = False
    lowercase: bool = True
    tokenizer: Tokenizer | None = None

    def counts(self, documents: Any) -> tuple[Any, list[str]]:
        """The explicit features: a sparse row for each document, and the word of each column."""
        counts, _, words = self._counts(self._checked(documents))
        return counts, words

    def _unnormalised(self, X: Batch, Z: Batch | None) -> WideArray:
        left, right, _ = self._counts(X, Z)
        return WideArray(inner_products(left, right))

    def _unnormalised_diagonal(self, X: Batch) -> WideArray:
        return WideArray(squared_norms(self._counts(X)[0]))

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return self._as_assumed_kernel(writer, x, z, "an inner product of word counts")
