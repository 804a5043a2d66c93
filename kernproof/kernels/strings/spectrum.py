"""The spectrum kernel, which counts common contiguous substrings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.kernels.batches import Batch, batch_of_one
from kernproof.kernels.parameters import require_flags
from kernproof.kernels.products import inner_products, squared_norms
from kernproof.kernels.statement import ClaimWriter
from kernproof.kernels.strings.orders import Orders, weighted_orders
from kernproof.kernels.strings.symbols import Text, encode, feature_name, split
from kernproof.kernels.text import TextKernel
from kernproof.kernels.wide_array import WideArray


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(TextKernel):
    """The inner product of the counts of substrings of length `order`.

    Leslie, Eskin and Noble, "The spectrum kernel", PSB 2002. A list of orders gives their sum, with
    `weights` if given. With `words`, the symbols are what white space separates, or the items of a
    list of tokens.
    """

    order: Orders = 3
    normalize: bool = False
    words: bool = False
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        weighted_orders(self.order, self.weights)
        require_flags(normalize=self.normalize, words=self.words)

    def features(self, string: Text) -> dict[str, Any]:
        """The explicit feature map: two strings' features have the kernel as inner product."""
        symbols = split(self._checked(batch_of_one(string))[0], self.words)
        found = {
            feature_name(run, self.words): count if weight == 1 else count * weight**0.5
            for p, weight in weighted_orders(self.order, self.weights).items()
            for run, count in Counter(
                symbols[i : i + p] for i in range(len(symbols) - p + 1)
            ).items()
        }
        norm = sum(value**2 for value in found.values()) ** 0.5
        return {run: value / norm for run, value in found.items()} if self.normalize else found

    def _counts(self, strings: Batch) -> Iterator[tuple[float, Any]]:
        """For each order its weight, and a sparse row of counts for each string."""
        from scipy.sparse import csr_array

        weights = weighted_orders(self.order, self.weights)
        encoded = encode(strings, self.words)
        alphabet = int(encoded.codes.max(initial=0)) + 1
        owners = np.repeat(np.arange(len(encoded)), encoded.lengths)
        ends = encoded.starts + encoded.lengths
        starts = np.arange(len(owners))
        names = np.zeros(len(owners), np.int64)
        for p in range(1, min(max(weights), encoded.lengths.max()) + 1):
            # A substring is named by the name of its prefix and its last symbol: no hash, no clash.
            fits = starts + p <= ends[owners]
            starts, owners = starts[fits], owners[fits]
            longer = names[fits] * alphabet + encoded.codes[starts + p - 1]
            distinct, names = np.unique(longer, return_inverse=True)
            if p in weights:
                shape = len(encoded), len(distinct)
                yield (float(weights[p]), csr_array((np.ones(len(names)), (owners, names)), shape))

    def _unnormalised(self, X: Batch, Z: Batch | None) -> WideArray:
        n = len(X)
        total = np.zeros((n, n if Z is None else len(Z)))
        for weight, counts in self._counts(X if Z is None else np.concatenate([X, Z])):
            total += weight * inner_products(counts[:n], None if Z is None else counts[n:])
        return WideArray(total)

    def _unnormalised_diagonal(self, X: Batch) -> WideArray:
        terms = (weight * squared_norms(counts) for weight, counts in self._counts(X))
        return WideArray(sum(terms, np.zeros(len(X))))

    def _word_orders(self) -> list[int]:
        return [max(weighted_orders(self.order, self.weights)) * self.words]

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return self._as_assumed_kernel(writer, x, z, "an inner product of substring counts")
