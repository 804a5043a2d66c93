"""Side conditions: shows that a term is positive, not negative, not zero, or zero."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from kernproof.checker.algebra.functions import BASIC
from kernproof.checker.algebra.intervals import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    Interval,
    exactly,
    int_if_whole,
)
from kernproof.checker.algebra.solver import BACKSTOP_SECONDS, Query
from kernproof.checker.algebra.terms import Atom, Monomial, Term
from kernproof.claim.domains import Domain

MAX_LEMMAS = 24  # more would slow Z3 down more than they help it
MAX_SOLVED_SIZE = 400  # monomials; Z3's resource count does not cover reading a larger term
MAX_LISTED_VALUES = 64
UNANSWERED_COST = 40  # a query that runs into its limit counts as this many

_ALGEBRAIC = ("param", "point", "group", "abs", "entry")
_RANGE_OF = {">": POSITIVE, ">=": NONNEGATIVE, "==": exactly(0), "!=": ANY}


@dataclass(frozen=True)
class Limits:
    """When to give up on a side condition. Giving up shows nothing, so it needs no trust."""

    # Whether `term relation 0` is not worth trying to show.
    looks_false: Callable[[Signs, Term, str], bool] = lambda signs, term, relation: False
    seconds: float | None = BACKSTOP_SECONDS  # for one question to Z3; None for no limit


DEFAULT_LIMITS = Limits()


class Signs:
    """What is known in one scope. For a generic entry, a relation is one of every entry."""

    def __init__(self, domain: Domain, sum_of: Callable[[Term], Term]) -> None:
        self.domain, self._sum_of = domain, sum_of
        self.limits = DEFAULT_LIMITS
        self.facts: list[tuple[Term, str]] = []
        self.finite: dict[Atom, tuple[Fraction, ...]] = {}
        self.exhausted = False  # whether a limit kept something from being shown
        self.queries = 0
        self._learned: dict[Term, Interval] = {}
        self._answers: dict[tuple[Term, str], bool] = {}

    def assume(self, term: Term, relation: str) -> None:
        """Takes `term relation 0` as a fact."""
        self.facts.append((term, relation))
        self.learn(term, _RANGE_OF[relation])
        self._answers = {(term, relation): True}
        if len(term) == 1 and relation in (">", "!="):  # then none of its factors is 0
            for atom in (atom for atom in term.atoms if atom.bounds.shows(">=")):
                atom.bounds = atom.bounds.meet(POSITIVE)

    def forget_failures(self) -> None:
        self._answers = {question: True for question, shown in self._answers.items() if shown}

    def looks_false(self, term: Term, relation: str) -> bool:
        return self.limits.looks_false(self, term, relation)

    def learn(self, term: Term, interval: Interval) -> None:
        """Remembers a range, which then also bounds a*term + b."""
        if interval == ANY or not term.atoms:
            return
        scale, core = term.varying_part
        interval = interval.plus(exactly(-term.offset)).scaled(int_if_whole(1 / Fraction(scale)))
        interval = interval.meet(self._learned.get(core, ANY))
        self._learned[core] = interval = interval.integers() if core.integer else interval
        if core.parts == {((core.atoms[0], 1),): 1}:
            core.atoms[0].bounds = core.atoms[0].bounds.meet(interval)

    def range(self, term: Term) -> Interval:
        """An interval that holds every value of the term."""
        if not term.atoms:
            return exactly(term.offset)
        parts = [self._monomial_range(monomial).scaled(c) for monomial, c in term]
        interval = reduce(Interval.plus, parts)
        scale, core = term.varying_part
        if core not in self._learned:
            return interval
        return interval.meet(self._learned[core].scaled(scale).plus(exactly(term.offset)))

    def by_intervals(self, term: Term, relation: str) -> bool:
        """Whether intervals show `term relation 0`, for the term or for its factors."""
        if self.range(term).shows(relation):
            return True
        if len(term) < 2:
            return False
        content, monomial, sums = term.factors
        ranges = [self._monomial_range(monomial), *(self.range(s).power(k) for s, k in sums)]
        return reduce(Interval.times, ranges).scaled(content).shows(relation)

    def shows(self, term: Term, relation: str) -> bool:
        """Whether `term relation 0` is shown, for a relation >, >=, == or !=."""
        if self.by_intervals(term, relation):
            return True
        if (term, relation) not in self._answers:
            shown = not self.looks_false(term, relation) and (
                self._by_entries(term, relation)
                or self._by_cauchy_schwarz(term, relation)
                or self._by_solver(term, relation)
            )
            self._answers[term, relation] = shown
            if shown:
                self.learn(term, _RANGE_OF[relation])
        return self._answers[term, relation]

    def contradictory(self) -> bool:
        """Whether the facts are shown to exclude each other."""
        if all(_is_bound(*fact) for fact in self.facts):
            ranges = [fact.atoms[0].bounds for fact, _ in self.facts]
            return any(r.low > r.high or (r.low == r.high and any(r[2:])) for r in ranges)
        query = self.query()
        if query.solve()[0] == "unsat":
            return True
        whole = [atom for atom in query.atoms if atom.integer]
        for atom in whole:
            query.whole(atom)
        return bool(whole) and query.solve("smt")[0] == "unsat"

    def query(self, term: Term | None = None, relation: str = "") -> Query:
        """What is known, with the negation of `term relation 0`."""
        query = Query(self._square_sums)
        if term is not None:
            query.state(term, relation, truth=False)
        for fact in self.facts:
            query.state(*fact)
        present = set(query.atoms)
        lemmas = [
            core
            for core in self._learned
            if present.issuperset(core.atoms)
            and any(atom.op not in _ALGEBRAIC for atom in core.atoms)
            and len(core) <= MAX_LEMMAS
        ]
        for core in sorted(lemmas, key=len)[:MAX_LEMMAS]:
            query.bound(core, self._learned[core])
        for atom, values in self.finite.items():
            if atom in query.atoms and len(values) <= MAX_LISTED_VALUES:
                query.one_of(atom, values)
        return query

    def _monomial_range(self, monomial: Monomial) -> Interval:
        exponentials = [(atom, e) for atom, e in monomial if atom.op == "exp"]
        ranges = [atom.bounds.power(e) for atom, e in monomial if atom.op != "exp"]
        if exponentials:
            logarithm = self.range(Term.sum(atom.args[0].scaled(e) for atom, e in exponentials))
            ranges.append(logarithm.image(BASIC["exp"].ball).meet(POSITIVE))
        return reduce(Interval.times, ranges) if ranges else exactly(1)

    def _by_entries(self, term: Term, relation: str) -> bool:
        """c + Sum_i f_i has the sign that c and every f_i have."""
        entries, rest = gather_sums(term)
        if not entries or term.axis:
            return False
        if relation == "!=":
            return self._by_entries(term, ">") or self._by_entries(-term, ">")
        if relation == ">" and self.by_intervals(rest, ">"):
            return self.shows(entries, ">=")
        weak = "==" if relation == "==" else ">="
        return self.by_intervals(rest, weak) and self.shows(entries, relation)

    def _by_cauchy_schwarz(self, term: Term, relation: str) -> bool:
        """It is at least what is left when each square that it subtracts is at its bound."""
        is_factored = len(term) == 1 and relation in (">", "!=") and self.by_intervals(term, ">=")
        if is_factored:  # such a bound mostly stands under a root
            unknown = [atom for atom in term.atoms if not atom.bounds.shows("!=")]
            return all(a.op == "group" and self._by_cauchy_schwarz(a.args[0], ">") for a in unknown)
        lower = term
        for monomial, c in term:
            atom = next((a for a, e in monomial if a.op == "sum" and e == 2), None)
            if atom is not None and (bound := next(self._square_sums(atom), None)):
                rest = Term({tuple(power for power in monomial if power[0] != atom): c})
                if self.by_intervals(-rest, ">="):
                    lower += rest * (bound[0] * bound[1] - atom.term**2)
        wanted = ">" if relation == "!=" else relation
        return relation != "==" and lower != term and self.by_intervals(lower, wanted)

    def _by_solver(self, term: Term, relation: str) -> bool:
        if not term.atoms or self._range_is_sharp(term):
            return False
        self.queries += 1
        too_large = len(term.fraction[0]) > MAX_SOLVED_SIZE
        answer = "unknown"
        if not too_large:
            answer, _ = self.query(term, relation).solve(seconds=self.limits.seconds)
        if answer == "unknown":
            self.exhausted = True
            self.queries += UNANSWERED_COST
        return answer == "unsat"

    def _range_is_sharp(self, term: Term) -> bool:
        """True of a linear form in independent variables, so Z3 could add nothing."""
        tied = {
            a for fact, sign in self.facts if not _is_bound(fact, sign) for a in fact.nested_atoms
        }
        free = all(a.op in ("param", "point", "entry") and a not in tied for a in term.atoms)
        linear = all(len(m) <= 1 and all(e == 1 for _, e in m) for m in term.parts)
        return free and linear and not any(atom in self.finite for atom in term.atoms)

    def _square_sums(self, atom: Atom) -> Iterator[tuple[Term, Term]]:
        """For Cauchy-Schwarz: Sum(f(x) g(z))^2 <= Sum(f(x)^2) Sum(g(z)^2)."""
        ((monomial, _),) = atom.args[0]
        left = [power for power in monomial if power[0].points == {"x"}]
        right = [power for power in monomial if power[0].points == {"z"}]
        if left and right and len(left) + len(right) == len(monomial):
            f, g = Term.of(left) ** 2, Term.of(right) ** 2
            if f.axis and g.axis:
                yield self._sum_of(f), self._sum_of(g)


def gather_sums(term: Term) -> tuple[Term, Term]:
    """(f, c) such that the term is Sum_i f_i + c, for the sums along one axis."""
    sums = [atom for atom in term.atoms if atom.op == "sum"]
    along = {atom for atom in sums if atom.args[0].axis == sums[0].args[0].axis}
    entries, rest = [], []
    for monomial, coefficient in term:
        found = [(atom, e) for atom, e in monomial if atom in along]
        if len(found) == 1 and found[0][1] == 1:
            others = (power for power in monomial if power != found[0])
            entries.append(Term.of(others, coefficient) * found[0][0].args[0])
        else:
            rest.append((monomial, coefficient))
    return Term.sum(entries), Term.total(rest)


def _is_bound(fact: Term, relation: str) -> bool:
    """Whether the fact only bounds one atom, as a >= 2 does."""
    powers = [monomial for monomial in fact.parts if monomial]
    atoms = fact.nested_atoms
    return relation != "!=" and len(atoms) == 1 and powers == [((atoms[0], 1),)]
