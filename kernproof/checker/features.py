"""Confirms a feature map: every feature is defined, and the inner product equals the kernel."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from typing import TypeAlias

from flint import fmpz

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.algebra.normal import against_zero, negation
from kernproof.checker.algebra.signs import Limits
from kernproof.checker.algebra.terms import UNIT, Atom, Rational, Term
from kernproof.checker.failure import insist
from kernproof.claim import Claim
from kernproof.claim.expr import (
    ONE,
    PI,
    Expr,
    X,
    Z,
    add,
    at,
    call,
    multiply,
    number,
    substitute,
    walk,
)

MAX_REDUCED_VALUES = 16  # of one entry; a larger set is rarely met by a polynomial of its degree
MAX_LISTED_POINTS = 64  # each pair of them is compared

Word: TypeAlias = tuple[int, ...]
_Polynomial: TypeAlias = dict[int, Rational]


@dataclass(frozen=True)
class Table:
    """A feature is a row (s, word): scales[s] times the letters that the word lists.

    A million monomials share a few scales and letters, so they stay cheap to hold and to send.
    """

    scales: tuple[Expr, ...]
    letters: tuple[Expr, ...]
    rows: tuple[tuple[int, Word], ...]

    @staticmethod
    def of(features: Sequence[Expr]) -> Table:
        return Table((ONE,), tuple(features), tuple((0, (i,)) for i in range(len(features))))

    def features(self) -> Iterator[Expr]:
        @cache
        def sides(factor: Expr, count: int) -> tuple[list[Expr], list[Expr]]:
            parts = factor.args if factor.op == "/" else (factor, ONE)
            top, bottom = ([] if p == ONE else [p**count if count > 1 else p] for p in parts)
            return top, bottom

        for index, word in self.rows:
            runs = itertools.groupby(word)
            powers = (sides(self.letters[letter], len(list(run))) for letter, run in runs)
            tops, bottoms = zip(sides(self.scales[index], 1), *powers, strict=True)
            above = multiply(itertools.chain(*tops))
            yield above / multiply(itertools.chain(*bottoms)) if any(bottoms) else above

    def kernel(self) -> Expr:
        return add(f if f == ONE else f * at(f, Z) for f in self.features())


def context_for(claim: Claim, limits: Limits) -> Context:
    """The claim's context, with the identities that make features dependent on a discrete set:
    (x - v1)...(x - vm) = 0 on a finite one, and sin(pi x) = 0 on the integers."""
    context = Context(Scope(claim.domain, claim.assumptions), limits)
    if claim.domain.dimension and PI in walk(claim.formula):
        pairs = zip(context.entries(X), claim.domain.lines, strict=True)
        whole = [each for entry, line in pairs if line.integer for each in (entry, at(entry, Z))]
        context = context.given(
            *(fact for entry in whole for fact in _waves_at_multiples_of_pi(entry))
        )
    if claim.domain.dimension:
        for entry, line in zip(context.entries(X), claim.domain.lines, strict=True):
            if 2 < len(line.values) <= MAX_REDUCED_VALUES:
                for atom in context.term(entry + 2 * at(entry, Z)).atoms:
                    _reduce_powers(atom, line.values)
    return context


def _waves_at_multiples_of_pi(whole: Expr) -> Iterator[Expr]:
    half, full = PI * whole, 2 * PI * whole
    yield from (call("==", call("sin", angle), 0) for angle in (half, full))
    yield from (call("==", value, 1) for value in (call("cos", half) ** 2, call("cos", full)))


def _reduce_powers(atom: Atom, values: Sequence[Fraction]) -> None:
    """Has normal forms use (x - v1)...(x - vm) = 0 to lower the powers of an entry."""
    if not atom.period:
        zero = math.prod((atom.term - Term.number(value) for value in values), start=UNIT)
        atom.value = atom.term ** len(values) - zero
        atom.period = len(values)


def require_defined(context: Context, table: Table) -> None:
    for part in (*table.scales, *table.letters):
        insist(not context.shape(part) and "z" not in part.points, f"{part} is not a feature")
        context.require_defined(part)


def confirm(context: Context, kernel: Expr, table: Table) -> None:
    """Raises UnprovedError unless the features exist and their inner product is the kernel."""
    parts = (*table.scales, *table.letters)
    choices = (node for part in parts for node in walk(part) if node.op == "where")
    choice = next((n for n in choices if not n.args[0].points and not context.shape(n)), None)
    if choice is not None:
        return _confirm_cases(context, kernel, table, choice)
    insist(not any(scale.points for scale in table.scales), "a scale depends on the point")
    require_defined(context, table)
    difference = _Expansion(context).difference(kernel, table)
    if difference and not _equal_at_every_pair(context, kernel, table):
        equal = context.equal(difference.expr(), 0) or context.signs.shows(difference, "==")
        insist(equal, "cannot show that the map gives the kernel")


def _confirm_cases(context: Context, kernel: Expr, table: Table, choice: Expr) -> None:
    """Confirms the map for each branch of a `where` on the parameters."""
    condition = choice.args[0]
    context.require_defined(against_zero(condition)[0])
    insist(not context.shape(condition), f"{condition} compares vectors")
    for case, branch in ((condition, 1), (negation(condition), 2)):
        if not context.holds(negation(case)):
            scales, letters = (
                tuple(_with_branch(context, part, condition, branch) for part in parts)
                for parts in (table.scales, table.letters)
            )
            confirm(context.given(case), kernel, Table(scales, letters, table.rows))


def _with_branch(context: Context, expr: Expr, condition: Expr, branch: int) -> Expr:
    """A choice between a vector and a number stays: the number stands for every entry."""
    choices = (node for node in walk(expr) if node.op == "where" and node.args[0] == condition)
    numbers = (choice for choice in choices if not context.shape(choice))
    return substitute(expr, {choice: choice.args[branch] for choice in numbers})


def literal(point: Sequence[Fraction]) -> Expr:
    """The point as an expression."""
    return call("list", *map(number, point)) if len(point) > 1 else number(point[0])


def _equal_at_every_pair(context: Context, kernel: Expr, table: Table) -> bool:
    points = list(map(literal, context.scope.domain.finite_points(MAX_LISTED_POINTS) or ()))
    features = list(table.features()) if points else []
    images = {p: [context.term(at(feature, p)) for feature in features] for p in points}

    def agree(p: Expr, q: Expr) -> bool:
        inner = Term.sum(a * b for a, b in zip(images[p], images[q], strict=True))
        return (inner - context.term(at(kernel, p, q))).is_zero

    return bool(points) and all(agree(p, q) for p in points for q in points)


def multiplied_out(context: Context, expr: Expr) -> Term:
    """A normal form with no product left standing, however large."""
    expansion = _Expansion(context)
    return context.term(expansion.term(expansion(expr)).expr())


class _Expansion:
    """Polynomials in which each unknown is a prime, so that monomials multiply as integers do.

    An unknown is an atom or a root or reciprocal of one, taken from a normal form, hence defined.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._primes: dict[tuple[Atom, Fraction], int] = {}
        self._unused = (n for n in itertools.count(2) if fmpz(n).is_prime())

    def difference(self, kernel: Expr, table: Table) -> Term:
        squares = [self._of_term(self._context.term(scale) ** 2) for scale in table.scales]
        pairs = [_product(self(letter), self(at(letter, Z))) for letter in table.letters]
        rest = self(kernel)
        codes = [monomial for pair in pairs for monomial, c in pair.items() if c == 1 == len(pair)]
        for index, word in table.rows:
            if len(codes) == len(pairs):  # every letter is a monomial
                product: _Polynomial = {math.prod(map(codes.__getitem__, word)): 1}
            else:
                product = reduce(_product, map(pairs.__getitem__, word), {1: 1})
            for monomial, c in _product(squares[index], product).items():
                rest[monomial] = rest.get(monomial, 0) - c
        return self.term(rest)

    def term(self, polynomial: _Polynomial) -> Term:
        unknowns = {prime: unknown for unknown, prime in self._primes.items()}

        def powers(monomial: int) -> Iterator[tuple[Atom, Rational]]:
            for prime, count in fmpz(monomial).factor():
                atom, unit = unknowns[int(prime)]
                yield atom, unit * int(count)

        return Term.sum(Term.of(powers(m), c) for m, c in polynomial.items() if c)

    def __call__(self, node: Expr) -> _Polynomial:
        context, op, args = self._context, node.op, node.args
        if not node.points:
            return self._of_term(context.term(node))
        if op == "+":
            return _total(map(self, args))
        if op == "neg":
            return {monomial: -c for monomial, c in self(args[0]).items()}
        if op == "*":
            return reduce(_product, map(self, args))
        if op == "/":
            return _product(self(args[0]), self._of_term(context.term(1 / args[1])))
        if op == "^" and (count := whole_number(context, args[1])) is not None:
            base = self(args[0])
            if len(base) > 1:
                return reduce(_product, itertools.repeat(base, count), {1: 1})
        if op in ("sum", "dot", "prod") and all(map(context.length, args)):
            entries = map(self, context.entries(multiply(args)))
            return reduce(_product, entries) if op == "prod" else _total(entries)
        return self._of_term(context.term(node))

    def _of_term(self, term: Term) -> _Polynomial:
        return {math.prod(itertools.starmap(self._code, monomial)): c for monomial, c in term}

    def _code(self, atom: Atom, exponent: Rational) -> int:
        count = abs(exponent.numerator)
        unknown = atom, Fraction(exponent) / count
        if unknown not in self._primes:
            self._primes[unknown] = next(self._unused)
        return int(self._primes[unknown] ** count)


def whole_number(context: Context, expr: Expr) -> int | None:
    """Its value, if that is one of 0, 1, 2, ..."""
    value = None if expr.points or context.shape(expr) else context.term(expr).rational
    return int(value) if value is not None and value.denominator == 1 and value >= 0 else None


def _total(polynomials: Iterable[_Polynomial]) -> _Polynomial:
    total: _Polynomial = {}
    for polynomial in polynomials:
        for monomial, c in polynomial.items():
            total[monomial] = total.get(monomial, 0) + c
    return total


def _product(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    product: _Polynomial = {}
    for m, a in left.items():
        for n, b in right.items():
            monomial = m * n
            product[monomial] = product.get(monomial, 0) + a * b
    return product
