"""How fast a term grows or falls as one parameter t runs to infinity, with all else held."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from kernproof.checker.algebra.operations import Algebra
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Atom, Monomial, Rational, Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.expr import Expr, call, parameters

_LOG = (0, 1)


class Growth(NamedTuple):
    """log|f| <= Sum c t^p log(t)^q + o(log(t)), for the c in `rates` by (p, q); if `sharp`, =."""

    rates: dict[tuple[Rational, Rational], Term]
    sharp: bool = True

    def times(self, other: Growth) -> Growth:
        keys = self.rates.keys() | other.rates.keys()
        rates = {key: self.rates.get(key, NOUGHT) + other.rates.get(key, NOUGHT) for key in keys}
        return Growth(rates, self.sharp and other.sharp)

    def raised(self, exponent: Term) -> Growth:
        """For a sharp growth, or an exponent >= 0."""
        return Growth({key: c * exponent for key, c in self.rates.items()}, self.sharp)


STEADY, BOUNDED = Growth({}), Growth({}, sharp=False)


def falls_faster_than(algebra: Algebra, term: Term, t: Expr, power: int) -> bool:
    """Whether the term is O(t^p) for some p below `power`. The scope has t > 1."""
    tail, limit = _Tail(algebra, t), Growth({_LOG: Term.number(power)})
    return all(tail.is_below(tail.of_monomial(m), limit, ">") for m in tail.collected(term))


@dataclass(frozen=True)
class _Tail:
    algebra: Algebra
    t: Expr

    def varies(self, atom: Atom) -> bool:
        return self.t.data in parameters(atom.expr)

    def collected(self, term: Term) -> dict[Monomial, Term]:
        """The coefficient, free of t, of each product of atoms that vary with t."""
        parts: dict[Monomial, Term] = defaultdict(lambda: NOUGHT)
        for monomial, c in term:
            varying = tuple(power for power in monomial if self.varies(power[0]))
            parts[varying] += Term({tuple(p for p in monomial if p not in varying): c})
        return parts

    def is_below(self, growth: Growth, limit: Growth, relation: str) -> bool:
        """The first rate that differs decides."""
        gaps = limit.times(growth.raised(-UNIT)).rates
        for key in sorted(gaps, reverse=True):
            if self.algebra.signs.shows(gaps[key], ">"):
                return True
            if not self.algebra.signs.shows(gaps[key], ">="):
                return False
        return relation == ">="

    def of_term(self, term: Term) -> Growth:
        parts = [(self.of_monomial(m), c) for m, c in self.collected(term).items()]
        for index, (top, c) in enumerate(parts):
            others = [growth for growth, _ in parts[:index] + parts[index + 1 :]]
            if all(self.is_below(other, top, ">=") for other in others):
                is_alone = all(self.is_below(other, top, ">") for other in others)
                sharp = top.sharp and is_alone and self.algebra.signs.shows(c, "!=")
                return Growth(top.rates, sharp)
        raise UnprovedError(f"cannot tell how {term} grows")

    def of_monomial(self, monomial: Monomial) -> Growth:
        logarithm = Term.sum(atom.args[0].scaled(e) for atom, e in monomial if atom.op == "exp")
        total = self._of_exp(logarithm)
        for atom, exponent in monomial:
            if atom.op != "exp":
                total = total.times(self._power(self._of_atom(atom), Term.number(exponent)))
        return total

    def _power(self, growth: Growth, exponent: Term) -> Growth:
        insist(growth.sharp or self.algebra.signs.shows(exponent, ">="), "a divisor may vanish")
        return growth.raised(exponent)

    def _order(self, monomial: Monomial) -> tuple[Rational, Rational] | None:
        """(p, q), if it is t^p log(t)^q."""
        powers = {atom.expr: exponent for atom, exponent in monomial}
        order = powers.pop(self.t, 0), powers.pop(call("log", self.t), 0)
        return None if powers else order

    def _of_exp(self, logarithm: Term) -> Growth:
        total, rest, signs = STEADY, NOUGHT, self.algebra.signs
        for monomial, c in self.collected(logarithm).items():
            order = self._order(monomial)
            if order is not None:
                total = total.times(Growth({order: c} if order >= _LOG else {}))
            elif [(atom.op, e) for atom, e in monomial] == [("log", 1)]:
                total = total.times(self._power(self.of_term(monomial[0][0].args[0]), c))
            elif not signs.range(Term({monomial: 1})).bounded:
                rest += Term({monomial: 1}) * c
        insist(signs.shows(-rest, ">="), f"cannot tell how {rest} grows")
        return total.times(BOUNDED if rest else STEADY)

    def _of_atom(self, atom: Atom) -> Growth:
        if atom.expr == self.t:
            return Growth({_LOG: UNIT})
        if atom.op in ("group", "abs"):
            return self.of_term(atom.args[0])
        if atom.op == "log":
            inner = self.of_term(atom.args[0])
            insist(inner.sharp and set(inner.rates) <= {_LOG}, f"cannot tell how {atom} grows")
            return BOUNDED
        if atom.op == "power":
            return self._of_power(*atom.args)
        if atom.op == "gamma":
            return self._of_gamma(atom.args[0])
        insist(self.algebra.signs.range(atom.term).bounded, f"cannot tell how {atom} grows")
        return BOUNDED

    def _of_power(self, base: Term, exponent: Term) -> Growth:
        if not any(map(self.varies, exponent.atoms)):
            return self._power(self.of_term(base), exponent)
        insist(not any(map(self.varies, base.atoms)), f"cannot tell how a power of {base} grows")
        slope, _ = self._linear(exponent)
        size = self.algebra.magnitude_power(base, UNIT)
        return Growth({(1, 0): slope * (size - UNIT)}, sharp=False)  # log(b) <= b - 1

    def _of_gamma(self, argument: Term) -> Growth:
        """By Stirling's formula."""
        slope, offset = self._linear(argument)
        rate = slope * (self.algebra.log(slope) - UNIT)
        return Growth({(1, 1): slope, (1, 0): rate, _LOG: offset - Term.number(Fraction(1, 2))})

    def _linear(self, term: Term) -> tuple[Term, Term]:
        """(a, b) for a*t + b, with a > 0."""
        parts = {self._order(monomial): c for monomial, c in self.collected(term).items()}
        slope, offset = parts.pop((1, 0), NOUGHT), parts.pop((0, 0), NOUGHT)
        insist(not parts and self.algebra.signs.shows(slope, ">"), f"{term} is not linear")
        return slope, offset
