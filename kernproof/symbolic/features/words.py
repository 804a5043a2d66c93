"""Follows the form of a kernel: a sum joins the features of its terms, a product multiplies them.

A feature is a weight and a word, the list of the functions of x (letters) whose product it is.
Sorting the words merges x0*x1 with x1*x0; leaving them as they come gives the ordered map.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import TypeAlias

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import UNIT, Context, Term
from kernproof.checker.features import Table, Word, whole_number
from kernproof.claim.expr import Expr, Z, add, at, multiply
from kernproof.symbolic.features.elimination import Square, by_coefficients
from kernproof.symbolic.features.roots import root
from kernproof.symbolic.forms import factors, product

MAX_FEATURES = 1_000_000
MAX_DEGREE = 1000  # the middle coefficient of (x*z + 1)^1000 is near the largest float
MAX_COUNTED = 20_000  # terms of a base; a power of a larger one only gets a bound on its count
MAX_MERGED = 10_000  # features; elimination on more would outlast the time limit
MAX_EAGER = 500  # features; up to here they are computed at once, which makes their count exact

Weights: TypeAlias = dict[Word, Term]


class TooManyFeaturesError(Exception):
    """More than MAX_FEATURES features: `count` of them, or at most so many."""

    def __init__(self, count: int, exact: bool) -> None:
        super().__init__(count, exact)
        self.count, self.exact = count, exact


@dataclass(frozen=True)
class _LazyFeatures:
    """Features that can be counted before they are worked out."""

    weights: Callable[[], Weights]
    count: int
    exact: bool
    letters: frozenset[int]
    degree: int


def _computed(weights: Weights) -> _LazyFeatures:
    weights = {word: weight for word, weight in weights.items() if weight.parts}
    letters = frozenset(letter for word in weights for letter in word)
    return _LazyFeatures(
        lambda: weights, len(weights), True, letters, max(map(len, weights), default=0)
    )


def _disjoint(sets: Sequence[frozenset[int]]) -> bool:
    return sum(map(len, sets)) == len(frozenset().union(*sets))


def envelope(context: Context, kernel: Expr) -> tuple[Expr, list[Expr]]:
    """(g, rest) with the kernel equal to g(x) g(z) times the product of the rest."""
    parts = factors(kernel)
    g, h = (product(part for part in parts if part.points == {point}) for point in "xz")
    if at(g, Z) == h or context.equal(at(g, Z), h):
        return g, [part for part in parts if len(part.points) != 1]
    return product([]), parts


class TableBuilder:
    """Builds the table of a finite map, and counts its features before computing them."""

    def __init__(self, context: Context, ordered: bool = False) -> None:
        self._context, self._ordered = context, ordered
        self._letters: dict[Expr, int] = {}
        # A million words share a few weights.
        self._times = cache(Term.__mul__)
        self._plus = cache(Term.__add__)

    def of_kernel(self, kernel: Expr, rising: bool = False) -> Table:
        part = self._read(kernel)
        if part.count > MAX_FEATURES:
            raise TooManyFeaturesError(part.count, part.exact)
        weights = part.weights()
        words = sorted(weights)
        words.sort(key=len, reverse=not rising)
        try:
            return self._table((word, weights[word]) for word in words)
        except UnprovedError as error:
            raise UnprovedError(error.reason, exhausted=len(words) > MAX_MERGED) from None

    def of_squares(self, squares: Iterable[Square]) -> Table:
        return self._table(self._as_word(weight, f) for weight, f in squares)

    def _table(self, weights: Iterable[tuple[Word, Term]]) -> Table:
        scales: list[Expr] = []

        @cache
        def place(weight: Term) -> int | None:
            if weight.is_zero or (weight.atoms and self._context.signs.shows(weight, "==")):
                return None
            scales.append(root(self._context, weight))
            return len(scales) - 1

        rows = tuple((s, word) for word, weight in weights if (s := place(weight)) is not None)
        return Table(tuple(scales), tuple(self._letters), rows)

    def _as_word(self, weight: Term, f: Expr) -> tuple[Word, Term]:
        word: list[int] = []
        for factor in factors(f):
            if not factor.points:
                weight *= self._context.term(factor) ** 2
                continue
            count = whole_number(self._context, factor.args[1]) if factor.op == "^" else None
            letter, count = (
                (factor.args[0], count) if count and count <= MAX_DEGREE else (factor, 1)
            )
            word += [self._letters.setdefault(letter, len(self._letters))] * count
        return tuple(word if self._ordered else sorted(word)), weight

    def _read(self, node: Expr) -> _LazyFeatures:
        if not node.points:
            return _computed({(): self._context.term(node)})
        try:
            if part := self._by_form(node):
                return part
        except UnprovedError:
            pass  # the whole may be a kernel though its parts are not, as (x + z)^2 - x^2 - z^2
        squares, _ = by_coefficients(self._context, node)
        return self._sum([_computed(dict([self._as_word(*square)])) for square in squares])

    def _by_form(self, node: Expr) -> _LazyFeatures | None:
        context, op, args = self._context, node.op, node.args
        insist(len(node.points) == 2, f"{node} has one point only")
        if op == "+":
            return self._sum(list(map(self._read, args)))
        if op in ("sum", "dot", "prod") and all(map(context.length, args)):
            parts = list(map(self._read, context.entries(multiply(args))))
            return reduce(self._product, parts) if op == "prod" else self._sum(parts)
        if op == "@" and all(len(context.shape(a)) == 1 and context.length(a) for a in args):
            pairs = zip(*map(context.entries, args), strict=True)
            return self._read(add(a * b for a, b in pairs)) if "x" not in args[1].points else None
        if op == "^" and (count := whole_number(context, args[1])) is not None:
            return self._power(self._read(args[0]), count)
        if op in ("*", "/", "neg"):
            g, rest = envelope(context, node)
            if rest != [node] and all(len(part.points) != 1 for part in rest):
                parts = [*map(self._read, rest), _computed(dict([self._as_word(UNIT, g)]))]
                return reduce(self._product, parts)
        return None

    def _lazy(
        self,
        work: Callable[[], Weights],
        count: int,
        exact: bool,
        of: Sequence[_LazyFeatures],
        degree: int,
    ) -> _LazyFeatures:
        letters = frozenset().union(*(part.letters for part in of))
        if not (exact or self._ordered):
            count = min(count, math.comb(len(letters) + degree, degree))
        if count <= MAX_EAGER:
            return _computed(work())
        return _LazyFeatures(cache(work), count, exact, letters, degree)

    def _sum(self, parts: Sequence[_LazyFeatures]) -> _LazyFeatures:
        def work() -> Weights:
            total: Weights = {}
            for part in parts:
                for word, w in part.weights().items():
                    total[word] = self._plus(total[word], w) if word in total else w
            return total

        if all(part.count <= MAX_EAGER for part in parts):
            return _computed(work())
        degree = max(part.degree for part in parts)
        return self._lazy(work, sum(part.count for part in parts), False, parts, degree)

    def _product(self, left: _LazyFeatures, right: _LazyFeatures) -> _LazyFeatures:
        def work() -> Weights:
            return self._multiply({}, left.weights(), right.weights())

        apart = 1 in (left.count, right.count) or not left.letters & right.letters
        exact = left.exact and right.exact and apart
        count, degree = left.count * right.count, left.degree + right.degree
        return self._lazy(work, count, exact, (left, right), degree)

    def _multiply(self, total: Weights, left: Weights, right: Weights) -> Weights:
        """Adds the product to the total."""
        times, plus, ordered = self._times, self._plus, self._ordered
        for first, a in left.items():
            for second, b in right.items():
                word = first + second if ordered else tuple(sorted(first + second))
                weight = a if b is UNIT else times(a, b)
                total[word] = plus(total[word], weight) if word in total else weight
        return total

    def _power(self, base: _LazyFeatures, exponent: int) -> _LazyFeatures:
        if not exponent or not base.count:
            return base if exponent else _computed({(): UNIT})
        insist(min(exponent, base.count) <= MAX_COUNTED, "there are too many features to count")
        words = list(base.weights()) if base.count <= MAX_COUNTED else []
        exact = bool(words) and _disjoint(list(map(frozenset, words)))
        count = math.comb(base.count + exponent - 1, exponent)
        if self._ordered and exponent <= MAX_DEGREE:
            varying = base.count - (() in words)
            count = sum(varying**k for k in range(0 if () in words else exponent, exponent + 1))
        insist(exponent <= MAX_DEGREE or count > MAX_FEATURES, f"a degree is over {MAX_DEGREE:,}")

        def work() -> Weights:
            if not self._ordered:
                return self._multinomial(base.weights(), exponent)
            copies = [base.weights()] * exponent
            return reduce(lambda left, right: self._multiply({}, left, right), copies)

        return self._lazy(work, count, exact, [base], base.degree * exponent)

    def _multinomial(self, base: Weights, exponent: int) -> Weights:
        """The binomial theorem, a term at a time: powers[k] is (the terms so far)^k."""
        powers: list[Weights] = [{(): UNIT}, *({} for _ in range(exponent))]
        for place, (word, weight) in enumerate(base.items(), 1):
            raised = [UNIT]
            for _ in range(exponent):
                raised.append(self._times(raised[-1], weight))
            for k in [exponent] if place == len(base) else range(exponent, 0, -1):
                for j in (j for j in range(1, k + 1) if powers[k - j]):
                    factor = self._times(raised[j], Term.number(math.comb(k, j)))
                    step = {word * j: UNIT if factor == UNIT else factor}
                    self._multiply(powers[k], powers[k - j], step)
        return powers[exponent]
