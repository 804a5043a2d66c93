"""The gap-weighted subsequence kernel."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, batch_of_one
from kernproof.kernels.parameters import require_flags, require_real
from kernproof.kernels.statement import ClaimWriter
from kernproof.kernels.strings import textbook
from kernproof.kernels.strings.orders import Orders, weighted_orders
from kernproof.kernels.strings.symbols import Text, encode, feature_name, split
from kernproof.kernels.text import TextKernel
from kernproof.kernels.wide_array import WideArray

if TYPE_CHECKING:
    from kernproof.kernels.strings.table import StringTable

MAX_FEATURES = 200_000  # listed in about a second; the kernel itself needs none of them
MAX_TABLE_SIDE = 60  # symbols of a string, beyond which nobody can read the table


@dataclass(frozen=True, eq=False, repr=False)
class Subsequence(TextKernel):
    """Common subsequences of length `order`; an occurrence weighs decay^(the length it spans).

    A list of orders gives their sum, with `weights` if given. With `words`, the symbols are what
    white space separates, or the items of a list of tokens. A `Fraction` as the decay gives exact
    values, and a name or a SymPy symbol gives polynomials in it.
    """

    order: Orders = 3
    decay: Any = 0.5
    normalize: bool = False
    words: bool = False
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        weighted_orders(self.order, self.weights)
        require_flags(normalize=self.normalize, words=self.words)
        if not self._is_symbolic:
            require_real("decay", self.decay)
            if not 0 < self.decay <= 1:
                raise InputError(f"decay must be above 0 and at most 1, not {self.decay}")

    def features(self, string: Text) -> dict[str, Any]:
        """The explicit feature map: two strings' features have the kernel as inner product."""
        symbols = self._symbols(string)
        weights = weighted_orders(self.order, self.weights)
        n, alphabet = len(symbols), len(set(symbols))
        if sum(min(math.comb(n, p), alphabet**p) for p in weights) > MAX_FEATURES:
            raise InputError(
                f"this string may have over {MAX_FEATURES:,} features: use a shorter one"
            )
        norm = self._root(self._by_textbook(symbols, symbols)) if self.normalize else None
        found = {}
        for p, weight in weights.items():
            for subsequence, value in textbook.features(symbols, p, self._working_decay()).items():
                feature = self._as_sympy(value) * self._root(weight)
                name = feature_name(subsequence, self.words)
                found[name] = feature if norm is None else feature / norm
        return dict(sorted(found.items()))

    def table(self, s: Text, t: Text) -> StringTable:
        """The tables of the dynamic programme, one for each order up to the highest."""
        from kernproof.kernels.strings.table import StringTable

        rows, columns = self._symbols(s), self._symbols(t)
        if not 0 < min(len(rows), len(columns)) <= max(len(rows), len(columns)) <= MAX_TABLE_SIDE:
            raise InputError(f"a table needs two strings of 1 to {MAX_TABLE_SIDE} symbols each")
        highest = min(max(weighted_orders(self.order, self.weights)), len(rows), len(columns))
        table = StringTable(rows, columns, {}, {}, {})
        programme = textbook.tables(rows, columns, highest, self._working_decay())
        for p, (endings, carried) in enumerate(programme, 1):
            table.cells[p] = [list(map(self._as_sympy, row)) for row in endings]
            table.auxiliary[p] = [list(map(self._as_sympy, row)) for row in carried]
            table.totals[p] = self._as_sympy(sum(map(sum, endings)))
        return table

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        if not self._is_exact:
            return super()._matrix(X, Z)
        return np.array([[self._exact(s, t) for t in (X if Z is None else Z)] for s in X], object)

    def _diagonal(self, X: Batch) -> Any:
        if not self._is_exact:
            return super()._diagonal(X)
        return np.array([self._exact(s, s) for s in X], object)

    def _unnormalised(self, X: Batch, Z: Batch | None) -> WideArray:
        from kernproof.kernels.strings import float_range

        strings = encode(X if Z is None else [*X, *Z], self.words)
        rows = strings.select(slice(len(X)))
        columns = None if Z is None else strings.select(slice(len(X), None))
        weights = weighted_orders(self.order, self.weights)
        return float_range.matrix(rows, columns, weights, float(self.decay))

    def _unnormalised_diagonal(self, X: Batch) -> WideArray:
        from kernproof.kernels.strings import float_range

        weights = weighted_orders(self.order, self.weights)
        return float_range.diagonal(encode(X, self.words), weights, float(self.decay))

    def _word_orders(self) -> list[int]:
        return [max(weighted_orders(self.order, self.weights)) * self.words]

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        return self._as_assumed_kernel(writer, x, z, "an inner product of subsequence weights")

    # Exact and symbolic values, by the textbook's dynamic programme.

    @property
    def _is_symbolic(self) -> bool:
        if isinstance(self.decay, str):
            return self.decay.isidentifier()
        return bool(getattr(self.decay, "is_Symbol", False))

    @property
    def _is_exact(self) -> bool:
        return self._is_symbolic or (
            isinstance(self.decay, numbers.Rational)
            and not isinstance(self.decay, int | np.integer)
        )

    def _symbols(self, string: Text) -> tuple[str, ...]:
        return split(self._checked(batch_of_one(string))[0], self.words)

    def _working_decay(self) -> Any:
        """The decay, as the type of number that the textbook's programme works in."""
        if self._is_symbolic:
            from flint import fmpz_poly

            return fmpz_poly([0, 1])
        return Fraction(self.decay) if self._is_exact else float(self.decay)

    def _as_sympy(self, value: Any) -> Any:
        if not self._is_symbolic:
            return value
        import sympy

        decay = sympy.Symbol(self.decay) if isinstance(self.decay, str) else self.decay
        return sympy.Add(*(int(count) * decay**power for power, count in enumerate(value.coeffs())))

    def _root(self, value: Any) -> Any:
        if value == 1:
            return 1
        if not self._is_exact:
            return math.sqrt(value)
        import sympy

        return sympy.sqrt(value)

    def _by_textbook(self, s: Sequence[str], t: Sequence[str]) -> Any:
        weights = weighted_orders(self.order, self.weights)
        grids = textbook.tables(s, t, min(max(weights), len(s), len(t)), self._working_decay())
        terms = (
            (Fraction(str(weights[p])) if self._is_exact else weights[p])
            * self._as_sympy(sum(map(sum, grid)))
            for p, (grid, _) in enumerate(grids, 1)
            if p in weights
        )
        return sum(terms, self._as_sympy(self._working_decay() * 0))

    def _exact(self, first: Text, second: Text) -> Any:
        s, t = split(first, self.words), split(second, self.words)
        value = self._by_textbook(s, t)
        if not self.normalize or value == 0:
            return value
        return (
            1 if s == t else value / self._root(self._by_textbook(s, s) * self._by_textbook(t, t))
        )
