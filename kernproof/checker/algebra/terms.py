"""Normal forms: sums of products of atoms, with rational coefficients and exponents.

A term always has a value, on the whole domain: an atom gets a negative exponent only once it is
known not to vanish, and a fractional one only once it is known not to be negative.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from flint import fmpq_mpoly_ctx

from kernproof.checker.algebra.intervals import ANY, Interval, int_if_whole
from kernproof.checker.failure import UnprovedError
from kernproof.claim.expr import ONE, Expr, add, call, multiply, number
from kernproof.claim.shapes import Length

Rational: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple["Atom", Rational], ...]  # sorted by atom

MAX_PRODUCT = 50_000  # pairs of monomials in one multiplication: a fraction of a second
MAX_FACTORED_DEGREE = 64  # factoring is only ever an aid, and slows down steeply with degree
MAX_FACTORED_ATOMS = 40

_SERIAL = itertools.count()


class Atom(int):
    """A value that arithmetic does not look into, such as x, sin(x-z) or the group (1+x*z).

    It is an int, its serial number, so that monomials sort and hash at the speed of tuples.
    """

    op: str
    args: tuple[Term, ...]
    expr: Expr
    points: frozenset[str]
    axis: Length | None  # the length of its vector, if it is a generic entry
    bounds: Interval
    integer: bool = False
    # atom^period equals `value`; if `wraps`, that also lifts negative exponents.
    period: Rational = 0
    value: Term
    wraps: bool = False

    def __new__(cls, op: str, args: tuple[Term, ...], expr: Expr, bounds: Interval = ANY) -> Atom:
        atom = super().__new__(cls, next(_SERIAL))
        atom.op, atom.args, atom.expr, atom.bounds = op, args, expr, bounds
        atom.points = frozenset().union(*(arg.points for arg in args)) if args else expr.points
        atom.axis = next((arg.axis for arg in args if arg.axis), None)
        return atom

    def __repr__(self) -> str:
        return repr(self.expr)

    @property
    def term(self) -> Term:
        return Term.of(((self, 1),))


class Term:
    """A sum of monomials: `parts` maps each to its coefficient, which is never 0."""

    def __init__(self, parts: dict[Monomial, Rational]) -> None:
        self.parts = parts

    @staticmethod
    def number(value: Rational) -> Term:
        return Term({(): int_if_whole(value)} if value else {})

    @staticmethod
    def of(powers: Iterable[tuple[Atom, Rational]], coefficient: Rational = 1) -> Term:
        """The coefficient times the product of these powers of atoms."""
        return Term.total(_reduced(_merged((), tuple(powers)), int_if_whole(coefficient)))

    @staticmethod
    def total(parts: Iterable[tuple[Monomial, Rational]]) -> Term:
        """The sum of these monomials with their coefficients."""
        sums: dict[Monomial, Rational] = {}
        for monomial, coefficient in parts:
            sums[monomial] = sums[monomial] + coefficient if monomial in sums else coefficient
        return Term({monomial: int_if_whole(value) for monomial, value in sums.items() if value})

    @staticmethod
    def sum(terms: Iterable[Term]) -> Term:
        return Term.total(part for term in terms for part in term)

    def __iter__(self) -> Iterator[tuple[Monomial, Rational]]:
        return iter(self.parts.items())

    def __len__(self) -> int:
        return len(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return repr(self.expr())

    def __add__(self, other: Term) -> Term:
        return Term.sum((self, other))

    def __sub__(self, other: Term) -> Term:
        return self + -other

    def __neg__(self) -> Term:
        return self.scaled(-1)

    def __mul__(self, other: Term) -> Term:
        if len(self) * len(other) > MAX_PRODUCT:
            raise UnprovedError("the formula is too large to multiply out", exhausted=True)
        pairs = ((_merged(m, n), a * b) for m, a in self for n, b in other)
        return Term.total(part for pair in pairs for part in _reduced(*pair))

    def __pow__(self, count: int) -> Term:
        """A power with a whole exponent >= 0."""
        if len(self) == 1:
            ((monomial, coefficient),) = self
            return Term.of(((atom, e * count) for atom, e in monomial), coefficient**count)
        return math.prod(itertools.repeat(self, count), start=UNIT)

    def scaled(self, factor: Rational) -> Term:
        return Term({m: int_if_whole(c * factor) for m, c in self} if factor else {})

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.parts.items()))

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(sorted({atom for monomial in self.parts for atom, _ in monomial}))

    @cached_property
    def nested_atoms(self) -> tuple[Atom, ...]:
        """Its atoms and those within them, inner ones first."""
        inner = (each for atom in self.atoms for arg in atom.args for each in arg.nested_atoms)
        return tuple(sorted({*self.atoms, *inner}))

    @cached_property
    def points(self) -> frozenset[str]:
        return frozenset().union(*(atom.points for atom in self.atoms))

    @property
    def axis(self) -> Length | None:
        return next((atom.axis for atom in self.atoms if atom.axis), None)

    @property
    def rational(self) -> Rational | None:
        """Its value, if it is a rational number."""
        return None if self.atoms else self.offset

    @property
    def offset(self) -> Rational:
        """Its constant term."""
        return self.parts.get((), 0)

    @property
    def integer(self) -> bool:
        """Whether its form shows that its value is always an integer."""
        return all(
            c.denominator == 1 and all(a.integer and e.denominator == 1 and e > 0 for a, e in m)
            for m, c in self
        )

    @cached_property
    def primitive(self) -> tuple[Rational, Term]:
        """(c, p) with c*p equal to the term, and the same p for all its rational multiples."""
        if not self:
            return 1, self
        values = self.parts.values()
        top = math.gcd(*[c.numerator for c in values])
        bottom = math.lcm(*[c.denominator for c in values])
        top = top if self.parts[min(self.parts)] > 0 else -top
        if top == bottom == 1:
            return 1, self
        parts = {m: c.numerator // top * (bottom // c.denominator) for m, c in self}
        return top if bottom == 1 else Fraction(top, bottom), Term({**parts})

    @cached_property
    def varying_part(self) -> tuple[Rational, Term]:
        """(a, p) with a*p + offset equal to the term, and p primitive."""
        return (Term({m: c for m, c in self if m}) if self.offset else self).primitive

    @cached_property
    def fraction(self) -> tuple[Term, Monomial]:
        """(n, d) with n*d equal to the term: d has only negative exponents, and n has none."""
        lowest: dict[Atom, Rational] = {}
        for atom, exponent in itertools.chain.from_iterable(self.parts):
            if exponent < lowest.get(atom, 0):
                lowest[atom] = math.floor(exponent) if atom.period else exponent
        clearing = tuple((atom, -exponent) for atom, exponent in sorted(lowest.items()))
        return self * Term({clearing: 1}) if lowest else self, tuple(sorted(lowest.items()))

    @property
    def is_zero(self) -> bool:
        return not self.fraction[0]

    @cached_property
    def factors(self) -> tuple[Rational, Monomial, tuple[tuple[Term, int], ...]]:
        """A number, a monomial, and powers of primitive sums, whose product is the term."""
        numerator, denominator = self.fraction
        if not numerator:
            return 0, (), ()
        rows = [dict(monomial) for monomial in numerator.parts]
        common = tuple((a, e) for a in rows[0] if (e := min(row.get(a, 0) for row in rows)))
        inverse = tuple((atom, -exponent) for atom, exponent in common)
        content, rest = Term({_merged(m, inverse): c for m, c in numerator}).primitive
        sign, sums = _irreducible_factors(rest) if rest.atoms else (1, ())
        return content * sign, _merged(common, denominator), sums

    def expr(self) -> Expr:
        parts = sorted(self, key=lambda part: (part[1] < 0, part[0]))
        return add(-_written(m, -c) if c < 0 else _written(m, c) for m, c in parts)


def unsigned(value: Rational) -> Rational:
    """abs(value), with a type that mypy can follow."""
    return -value if value < 0 else value


def _merged(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    if not right:
        return left
    powers = dict(left)
    for atom, exponent in right:
        powers[atom] = int_if_whole(powers.get(atom, 0) + exponent)
    return tuple(sorted(pair for pair in powers.items() if pair[1]))


def _reduced(monomial: Monomial, coefficient: Rational) -> Iterable[tuple[Monomial, Rational]]:
    """The monomial with each exponent brought below its atom's period."""
    for atom, exponent in reversed(monomial):
        if atom.period and (exponent >= atom.period or (exponent < 0 and atom.wraps)):
            turns = exponent // atom.period
            rest = Term({_merged(monomial, ((atom, -turns * atom.period),)): coefficient})
            if len(atom.value) > 1:
                return rest * atom.value**turns
            ((powers, factor),) = atom.value
            turned = tuple((base, e * turns) for base, e in powers)
            return rest * Term({turned: Fraction(factor) ** turns})
    return ((monomial, coefficient),)


def _irreducible_factors(term: Term) -> tuple[Rational, tuple[tuple[Term, int], ...]]:
    rows = [dict(monomial) for monomial in term.parts]
    if len(term.atoms) > MAX_FACTORED_ATOMS:
        return 1, ((term, 1),)
    roots = {a: math.lcm(*(row.get(a, 0).denominator for row in rows)) for a in term.atoms}
    degrees = [tuple(int(row.get(a, 0) * root) for a, root in roots.items()) for row in rows]
    if not 1 < max(map(sum, degrees)) <= MAX_FACTORED_DEGREE:
        return 1, ((term, 1),)
    ring = fmpq_mpoly_ctx.get(("a", len(roots)), "lex")
    unit, found = ring.from_dict(dict(zip(degrees, term.parts.values(), strict=True))).factor()

    def monomial(degree: Iterable[int]) -> Monomial:
        pairs = zip(roots.items(), map(int, degree), strict=True)
        return tuple((atom, int_if_whole(Fraction(k, root))) for (atom, root), k in pairs if k)

    sign: Rational = Fraction(int(unit.p), int(unit.q))
    factors = []
    for polynomial, count in found:
        parts = ((monomial(d), Fraction(int(c.p), int(c.q))) for d, c in polynomial.terms())
        content, factor = Term.total(parts).primitive
        sign *= content ** int(count)
        factors.append((factor, int(count)))
    return int_if_whole(sign), tuple(factors)


def _written(monomial: Monomial, coefficient: Rational) -> Expr:
    """One monomial as an expression."""
    above = [number(coefficient.numerator)] * (coefficient.numerator != 1)
    below = [number(coefficient.denominator)] * (coefficient.denominator != 1)
    logarithm, exponents = _exponentials(monomial)
    for atom, exponent in sorted(monomial, key=lambda power: sorted(power[0].points)):
        if exponents and atom.op != "exp" and atom.term in exponents:
            exponents[atom.term] += Term.number(exponent)
        elif atom.op != "exp":
            (above if exponent > 0 else below).append(written_power(atom.expr, unsigned(exponent)))
    above += [base.expr() ** exponent.expr() for base, exponent in exponents.items()]
    above += [call("exp", logarithm.expr())] if logarithm else []
    return multiply(above) / multiply(below) if below else multiply(above)


def _exponentials(monomial: Monomial) -> tuple[Term, dict[Term, Term]]:
    """The logarithm of its exponentials, and apart from them each exp(a*log(b)), as a by b."""
    logarithm, exponents = NOUGHT, dict[Term, Term]()
    for powers, c in (part for a, e in monomial if a.op == "exp" for part in a.args[0].scaled(e)):
        logs = [atom for atom, e in powers if atom.op == "log" and e == 1]
        rest = Term({tuple(power for power in powers if power[0] not in logs): c})
        if len(logs) == 1 and not rest.points:
            base = logs[0].args[0]
            exponents[base] = exponents.get(base, NOUGHT) + rest
        else:
            logarithm += Term({powers: c})
    return logarithm, exponents


def written_power(base: Expr, exponent: Rational) -> Expr:
    """base^exponent as a person writes it: with sqrt, and without an exponent of 0 or 1."""
    if exponent in (0, 1):
        return base if exponent else ONE
    return call("sqrt", base) if 2 * exponent == 1 else base**exponent


# 0 and 1 as terms; ZERO and ONE are expressions.
NOUGHT, UNIT = Term.number(0), Term.number(1)
