"""The general term of a map that cannot be listed: on R^n, of a symbolic degree, or infinite."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import Context, Term
from kernproof.checker.features import context_for, whole_number
from kernproof.claim import Claim, Domain
from kernproof.claim.expr import (
    ONE,
    ZERO,
    Expr,
    X,
    Z,
    at,
    call,
    number,
    parameter,
    substitute,
    walk,
)
from kernproof.claim.functions import is_entrywise
from kernproof.samples import SAMPLING
from kernproof.symbolic.features.coefficient_formulas import CoefficientFormula, K
from kernproof.symbolic.features.probe import has_interior
from kernproof.symbolic.features.roots import root, square_root
from kernproof.symbolic.features.series import Series, read_series
from kernproof.symbolic.features.words import envelope
from kernproof.symbolic.forms import factors, folded, product, raised, summands, total

MAX_FAMILIES = 200
LISTED_DEGREE = 4  # up to here a polynomial is shown degree by degree as well
FIRST_DEGREES = 4  # shown by default of a series without a coefficient formula

Phrase: TypeAlias = tuple[str | Expr, ...]  # prose and mathematics
FiniteMap: TypeAlias = Callable[[Context, Expr], list[Expr]]


@dataclass(frozen=True)
class Family:
    """A feature for each value of some indices. No count means infinitely many."""

    term: Expr
    indices: Phrase = ()
    count: Expr | None = ONE


@dataclass(frozen=True)
class GeneralMap:
    families: tuple[Family, ...]  # the whole map, or its start if not `complete`
    by_degree: tuple[Family, ...]  # its first features; nothing if the degree is symbolic
    truncated: Expr | None  # the kernel of those
    count: Expr | None
    complete: bool = True
    vectors: frozenset[str] = frozenset()  # the indices that are vectors of whole numbers
    # Its coefficient formula was only tested against the first Taylor coefficients.
    tested: bool = False
    independent: bool = False  # its features are distinct monomials, and the domain has interior


class GeneralTermFinder:
    def __init__(
        self, claim: Claim, finite: FiniteMap, order: int | None, ordered: bool = False
    ) -> None:
        self._claim, self._finite, self._order, self._ordered = claim, finite, order, ordered
        self._taken = {*claim.parameters, *dict(claim.assumptions.unknowns)}
        self.dimension = self._fresh("n", "dim")

    def _fresh(self, *names: str) -> Expr:
        numbered = (f"{names[0]}{i}" for i in itertools.count(1))
        name = next(name for name in itertools.chain(names, numbered) if name not in self._taken)
        self._taken.add(name)
        return parameter(name)

    def __call__(self, context: Context, kernel: Expr) -> GeneralMap:
        with suppress(UnprovedError):
            features = self._finite(context, kernel)
            families = tuple(map(Family, features))
            return GeneralMap(families, families, kernel, number(len(features)))
        taken = set(self._taken)
        try:
            series = read_series(context, kernel, lambda inner: self._finite(context, inner))
            whole = self.of_series(series)
        except UnprovedError:
            if (general := self._by_parts(context, kernel)) is None:
                raise
            return general
        if not whole.complete and self._order is None:  # its parts may each have a formula
            self._taken, used = taken, self._taken
            if (general := self._by_parts(context, kernel)) and general.complete:
                return general
            self._taken = used
        return whole

    def _by_parts(self, context: Context, kernel: Expr) -> GeneralMap | None:
        try:
            return self._by_form(context, kernel)
        except UnprovedError:
            return None

    def _by_form(self, context: Context, kernel: Expr) -> GeneralMap | None:
        if kernel.op == "+":
            return _sum([self(context, part) for part in summands(kernel)])
        g, parts = envelope(context, kernel)
        if parts != [kernel] and all(len(part.points) != 1 for part in parts):
            return _product([self(context, part) for part in [g * at(g, Z), *parts]])
        if kernel.op in ("sum", "prod") and context.length(kernel.args[0]):
            entries = [self(context, entry) for entry in context.entries(kernel.args[0])]
            return _sum(entries) if kernel.op == "sum" else _product(entries)
        if kernel.op in ("sum", "prod") and all(map(is_entrywise, walk(kernel.args[0]))):
            return self._of_entries(context, kernel)
        return None

    def _of_entries(self, context: Context, kernel: Expr) -> GeneralMap:
        """A sum or product, over the entries, of a kernel of finite rank on the line."""
        line = replace(self._claim, domain=Domain.box(context.scope.domain.lines[0]))
        features, n = self._finite(context_for(line, SAMPLING), kernel.args[0]), self.dimension
        if kernel.op == "sum":
            i = self._fresh("i", "j")
            each = (i, " from 0 to ", n - 1)
            families = tuple(Family(_entry(f, i), each, n) for f in features)
            return GeneralMap(families, families, kernel, product([number(len(features)), n]))
        a = self._fresh("a", "b")
        chosen = features[-1]
        for index, f in reversed(list(enumerate(features[:-1]))):
            chosen = call("where", call("==", a, index), f, chosen)
        chosen = features[0] ** a if features[1:] == [ONE] else chosen
        indices = ("each vector ", a, " of ", n, f" whole numbers from 0 to {len(features) - 1}")
        family = Family(call("prod", chosen), indices, len(features) ** n)
        return GeneralMap((family,), (family,), kernel, family.count, vectors=frozenset([a.data]))

    def of_series(self, series: Series) -> GeneralMap:
        context, formula, top = series.context, series.formula, series.degree
        terms = _MultinomialFamilies(series, self._length(series), self._fresh, self._ordered)
        symbolic = formula is not None and formula.last is not None and top is None
        order = top if top is not None else FIRST_DEGREES if self._order is None else self._order
        wanted = self._order is not None if top is None else top <= LISTED_DEGREE
        by_degree = terms.by_degree(order + 1) if not formula or (wanted and not symbolic) else ()
        families = by_degree
        if formula and not (top is not None and len(by_degree) == 1):
            families = (*terms.by_degree(formula.lowest), terms.of_formula(formula))
        count = _count(families) if formula or top is not None else None
        if top is not None and by_degree:
            full = len(by_degree) == top + 1 and not self._ordered
            count = _binomial(terms.length + top, number(top)) if full else _count(by_degree)
        whole = series.envelope * at(series.envelope, Z) * at(series.function, series.inner)
        truncated = series.truncated(order) if top is None and not symbolic else whole
        return GeneralMap(
            families,
            by_degree,
            None if symbolic else truncated,
            count and _folded(context, count),
            formula is not None or top is not None,
            frozenset([terms.a.data]),
            formula is not None and formula.last is None,
            series.vector == X and has_interior(context.scope.domain),
        )

    def _length(self, series: Series) -> Expr:
        length = series.context.length(series.vector)
        if length is not None:
            return number(length)
        is_like_x = series.context.shape(series.vector) == ("n",)
        return self.dimension if is_like_x else self._fresh("m")


class _MultinomialFamilies:
    """dot(h(x), h(z))^k is the sum over |a| = k of k!/a! h(x)^a h(z)^a."""

    def __init__(
        self, series: Series, length: Expr, fresh: Callable[..., Expr], ordered: bool
    ) -> None:
        self._series, self.length, self._ordered = series, length, ordered
        self.k, self.a, self._i = fresh("k", "j"), fresh("a", "b"), fresh("i")

    def by_degree(self, count: int) -> tuple[Family, ...]:
        coefficients = enumerate(self._series.coefficients(count))
        return tuple(self._of_degree(c, k) for k, c in coefficients if not c.is_zero)

    def _of_degree(self, weight: Term, k: int) -> Family:
        h, g, n = self._series.vector, self._series.envelope, self.length
        scale = root(self._series.context, weight)
        if k == 0 or n == ONE:
            return Family(product([scale, raised(h, number(k)) if k else ONE, g]))
        if k == 1 or self._ordered:
            names = [parameter(f"{self._i}{j}") for j in range(1, k + 1)] if k > 1 else [self._i]
            listed = [piece for name in names for piece in (", ", name)][1:]
            term = product([scale, *(_entry(h, name) for name in names), g])
            return Family(term, (*listed, " from 0 to ", folded(n - 1)), raised(n, number(k)))
        scale = root(self._series.context, weight.scaled(math.factorial(k)))
        repeats = call("sqrt", call("prod", call("factorial", self.a)))
        term = product([scale, call("prod", h**self.a), g, 1 / repeats])
        return Family(term, self._vectors(number(k)), _binomial(n + (k - 1), number(k)))

    def _vectors(self, degree: Expr) -> Phrase:
        sized = call("==", call("sum", self.a), degree)
        return "each vector ", self.a, " of ", self.length, " whole numbers with ", sized

    def of_formula(self, formula: CoefficientFormula) -> Family:
        h, g, n, k = self._series.vector, self._series.envelope, self.length, self.k
        weight, degree = (
            substitute(each, {K: k}) for each in (formula.coefficient, formula.degree)
        )
        indices: Phrase = (k, f" = {formula.first}, {formula.first + 1}, {formula.first + 2}, ...")
        if formula.last is not None:
            indices = (k, f" from {formula.first} to ", formula.last)
        alone = formula.last is not None and any(
            f.op == "^" and f.args[0] == ZERO for f in factors(weight)
        )
        if alone and formula.last is not None:  # (b x)^d has its last term only
            kept = (f for f in factors(weight) if f.op != "binomial" and f.args[:1] != (ZERO,))
            weight, degree = (
                substitute(each, {k: formula.last}) for each in (product(kept), degree)
            )
            indices = ()
        count = self._formula_count(formula, degree, alone)
        if n == ONE:
            return Family(product([square_root(weight), h**degree, g]), indices, count)
        indices += (", and ",) if indices else ()
        if self._ordered:
            term = product([square_root(weight), call("prod", _entry(h, self._i)), g])
            lists = ("each list ", self._i, " of ", degree, " indices from 0 to ", folded(n - 1))
            return Family(term, indices + lists, count)
        weight = _with_multinomial(weight, degree, self.a, formula.last)
        term = product([square_root(weight), call("prod", h**self.a), g])
        return Family(term, indices + self._vectors(degree), count)

    def _formula_count(self, formula: CoefficientFormula, degree: Expr, alone: bool) -> Expr | None:
        n, d = self.length, formula.last
        if d is None:
            return None
        if n == ONE:
            return ONE if alone else total([d, number(1 - formula.first)])
        if alone:
            top = folded(n - 1) + degree if n.op == "num" else n + folded(degree - 1)
            return n**degree if self._ordered else _binomial(top, degree)
        insist(formula.step == 1 and not formula.offset, "cannot count the features")
        if self._ordered:
            count = (n ** folded(d + 1) - (n**formula.first if formula.first else 1)) / folded(
                n - 1
            )
            return count if n.op == "num" else call("where", n > 1, count, d + (1 - formula.first))
        below = number(formula.first - 1)
        return (
            _binomial(n + d, d) - _binomial(n + below, below)
            if formula.first
            else _binomial(n + d, d)
        )


def _with_multinomial(weight: Expr, degree: Expr, a: Expr, last: Expr | None) -> Expr:
    """The weight times degree!/a!, with the factorial cancelled where it can be."""
    parts, top = factors(weight), call("factorial", degree)
    if last is not None and (choose := call("binomial", last, degree)) in parts:
        parts.remove(choose)
        parts = [folded(call("factorial", last)), *parts, 1 / call("factorial", last - degree)]
    elif 1 / top in parts:
        parts.remove(1 / top)
    else:
        parts.append(top)
    return product([*parts, 1 / call("prod", call("factorial", a))])


def _entry(vector: Expr, index: Expr) -> Expr:
    if all(map(is_entrywise, walk(vector))):
        return at(vector, Expr("index", (X,), index.data))
    return Expr("index", (vector,), index.data)


def _binomial(top: Expr, bottom: Expr) -> Expr:
    if bottom in (ZERO, ONE):
        return ONE if bottom == ZERO else folded(top)
    return call("binomial", folded(top), bottom)


def _folded(context: Context, count: Expr) -> Expr:
    with suppress(UnprovedError):
        if (whole := whole_number(context, count)) is not None:
            return number(whole)
    return count


def _count(families: Sequence[Family]) -> Expr | None:
    counts = [family.count for family in families if family.count is not None]
    return folded(total(counts)) if len(counts) == len(families) else None


def _sum(parts: Sequence[GeneralMap]) -> GeneralMap:
    return _joined(parts, lambda lists: itertools.chain(*lists), total)


def _product(parts: Sequence[GeneralMap]) -> GeneralMap:
    def products(lists: list[tuple[Family, ...]]) -> Iterator[Family]:
        for chosen in itertools.product(*lists):
            counts = [family.count for family in chosen if family.count is not None]
            ranges = [piece for f in chosen if f.indices for piece in ("; ", *f.indices)][1:]
            count = product(counts) if len(counts) == len(chosen) else None
            yield Family(product(family.term for family in chosen), tuple(ranges), count)

    return _joined(parts, products, product)


def _joined(
    parts: Sequence[GeneralMap],
    of_families: Callable[[list[tuple[Family, ...]]], Iterator[Family]],
    of_values: Callable[[list[Expr]], Expr],
) -> GeneralMap:
    def families(lists: list[tuple[Family, ...]]) -> tuple[Family, ...]:
        joined = tuple(itertools.islice(of_families(lists), MAX_FAMILIES + 1))
        insist(len(joined) <= MAX_FAMILIES, "the general term has too many cases")
        return joined

    def value(values: list[Expr | None]) -> Expr | None:
        known = [each for each in values if each is not None]
        return of_values(known) if len(known) == len(values) else None

    listed = all(part.by_degree for part in parts)
    return GeneralMap(
        families([part.families for part in parts]),
        families([part.by_degree for part in parts]) if listed else (),
        value([part.truncated for part in parts]),
        value([part.count for part in parts]),
        all(part.complete for part in parts),
        frozenset().union(*(part.vectors for part in parts)),
        any(part.tested for part in parts),
    )
