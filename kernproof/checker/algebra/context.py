"""A scope, and what can be shown in it: that an expression is defined, a sign, an equality."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from kernproof.checker.algebra import rewrites
from kernproof.checker.algebra.binders import identify
from kernproof.checker.algebra.intervals import Interval
from kernproof.checker.algebra.normal import Normaliser, against_zero, negation
from kernproof.checker.algebra.signs import DEFAULT_LIMITS, Limits
from kernproof.checker.algebra.terms import Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.binders import whole_fact
from kernproof.claim.claim import Assumptions
from kernproof.claim.domains import Domain, Line
from kernproof.claim.domains.line import bounds_of
from kernproof.claim.expr import Expr, Operand, X, Z, call, lift, multiply, parameters, walk
from kernproof.claim.functions import is_entrywise
from kernproof.claim.shapes import Shape

MAX_CASE_DEPTH = 6  # nested case distinctions in one equality; each multiplies the work by three


@dataclass(frozen=True)
class Scope:
    """Both points lie in the domain, and the assumptions and the `given` comparisons hold.

    `generic` changes no meaning: in a fixed dimension, it has normal forms speak of one generic
    entry, as they do on R^n, instead of listing all entries.
    """

    domain: Domain
    assumptions: Assumptions
    given: tuple[Expr, ...] = ()
    generic: bool = False


class Context:
    """Shows things in one scope, and remembers them. `relatives` holds the contexts of the other
    scopes that were reached from the same root, so that each is built once."""

    def __init__(
        self,
        scope: Scope,
        limits: Limits = DEFAULT_LIMITS,
        relatives: dict[Scope, Context] | None = None,
    ) -> None:
        self.scope = scope
        self.relatives = {} if relatives is None else relatives
        insist(not scope.generic or len(scope.domain.blocks) == 1, "these entries are not alike")
        whole = {f: f.args[1].data for f in scope.given if _says_whole(f)}
        integers = frozenset(whole.values()) | scope.assumptions.integers
        self.normal = Normaliser(scope.domain, scope.generic, integers, self._branch_range)
        self.normal.identify_binder = partial(identify, self, scope.given)
        self.algebra, self.signs = self.normal.algebra, self.normal.algebra.signs
        self.signs.limits = limits
        self.derivatives: dict[tuple[Expr, Expr], Expr] = {}  # by function and variable
        self._equalities: dict[tuple[Expr, Expr], bool] = {}
        assumed = [
            fact for each in scope.assumptions.comparisons for fact in _with_definedness(each)
        ]
        assumed += scope.assumptions.conditions
        given = [fact for fact in scope.given if fact not in whole]
        self._assume([*assumed, *_domain_constraints(scope.domain), *given])
        for block, part in scope.domain.parts():
            for point in (X, Z) if block.formulas else ():
                for bound in block.bounds(_part(point, scope.domain, part)):
                    for entry in self.entries(bound):
                        self.normal.assume(entry)
        self.relatives[scope] = self

    def _assume(self, facts: list[Expr]) -> None:
        """Takes in the facts, each once those that make it defined are in."""
        while facts:
            waiting, error = [], None
            for fact in facts:
                is_condition = fact in self.scope.assumptions.conditions
                insist(is_condition or not self.shape(fact), f"{fact} compares vectors")
                try:
                    (self.normal.conditions.add if is_condition else self.normal.assume)(fact)
                except UnprovedError as failure:
                    waiting.append(fact)
                    error = failure
            if error and len(waiting) == len(facts):
                error.exhausted |= self.signs.exhausted
                raise error
            facts = waiting

    def within(self, scope: Scope) -> Context:
        """The context of another scope."""
        return self.relatives.get(scope) or Context(scope, self.signs.limits, self.relatives)

    def given(self, *comparisons: Expr) -> Context:
        """The same scope, in the case that the comparisons hold."""
        return self.within(replace(self.scope, given=self.scope.given + comparisons))

    def on(self, domain: Domain | Line) -> Context:
        """The same parameters, with points from another domain."""
        domain = Domain.box(domain) if isinstance(domain, Line) else domain
        given = tuple(fact for fact in self.scope.given if not fact.points)
        generic = self.scope.generic and domain.dimension == self.scope.domain.dimension
        return self.within(Scope(domain, self.scope.assumptions, given, generic))

    def shape(self, expr: Expr) -> Shape:
        return self.normal.shape(expr)

    def length(self, vector: Expr) -> int | None:
        """The number of its entries, if that is fixed."""
        return self.normal.arrays.count((self.shape(vector) or (1,))[0])

    def entries(self, expr: Expr) -> list[Expr]:
        self.shape(expr)
        return self.normal.entries(expr)

    def term(self, expr: Operand) -> Term:
        """The normal form of a number or a generic entry. It exists only if that is defined."""
        return self.normal(lift(expr))

    def require_defined(self, expr: Expr) -> None:
        self.normal.arrays.require_defined(expr)

    def holds(self, comparison: Expr) -> bool:
        """Whether the comparison is shown to be defined and true, for every entry."""
        try:
            return all(self._holds(entry) for entry in self.entries(comparison))
        except UnprovedError as error:
            self.signs.exhausted |= error.exhausted
            return False

    def _holds(self, comparison: Expr, depth: int = 0) -> bool:
        if comparison.op == "==":
            return self.equal(comparison.args[0], comparison.args[1])
        difference, relation = against_zero(comparison)
        term = self.term(difference)
        if self.signs.shows(term, relation):
            return True
        cases = self._cases(rewrites.cases(term, ("where",)), depth)
        return bool(cases) and all(case._holds(comparison, depth + 1) for case in cases)

    def _cases(self, cover: list[Expr], depth: int) -> list[Context]:
        """A context for each comparison of a cover that can hold; none if that leads nowhere."""
        if depth >= MAX_CASE_DEPTH or set(cover) & set(self.scope.given):
            return []
        possible = (case for case in cover if not self.normal.shows(negation(case)))
        return [self.given(case) for case in possible]

    def require(self, *comparisons: Expr) -> None:
        for comparison in comparisons:
            if not self.holds(comparison):
                raise UnprovedError(f"cannot show that {comparison}", comparison)

    def require_integer(self, expr: Expr) -> None:
        if not all(map(self.normal.is_integer, self.entries(expr))):
            raise UnprovedError(f"cannot show that {expr} is an integer", call("integer", expr))

    def require_within(self, point: Expr, domain: Domain) -> None:
        """The value of `point` always lies in `domain`."""
        shape = self.shape(point)
        self.require_defined(point)
        fits = domain.dimension is None or self.length(point) == domain.dimension
        insist(len(shape) < 2 and fits, f"{point} does not have the dimension of {domain}")
        if domain.dimension is None and len(domain.blocks) > 1:
            same = domain.least_dimension <= self.scope.domain.least_dimension
            insist(same and shape == self.shape(X), f"{point} may be too short for {domain}")
        if named := domain.named_dimension:
            self.require(call("==", call("sum", 0 * point + 1), named))
        for block, part in domain.parts():
            entries = _part(point, domain, part)
            self.require(*block.bounds(entries))
            if not block.geometry.implies_line:
                self._require_on_line(entries, block.line)
            self.require(*block.geometry.constraints(entries))

    def _require_on_line(self, entries: Expr, line: Line) -> None:
        self.require(*bounds_of(entries, line))
        if line.values:
            self.require(call("==", multiply(entries - value for value in line.values), 0))
        elif line.integer:
            self.require_integer(entries)

    def equal(self, left: Operand, right: Operand, depth: int = 0) -> bool:
        """Whether the two are shown to be equal. Raises unless both are defined."""
        pair = lift(left), lift(right)
        if pair not in self._equalities:
            self._equalities[pair] = self._equal(*pair, depth)
        return self._equalities[pair]

    def _equal(self, left: Expr, right: Expr, depth: int) -> bool:
        difference = self.term(left) - self.term(right)
        if rewrites.vanishes(difference):
            return True
        if self.signs.looks_false(difference, "=="):
            return False
        expanded = rewrites.expand_angles(self.normal, left - right)
        if expanded is not None and rewrites.vanishes(self.term(expanded)):
            return True
        if cases := self._cases(rewrites.cases(difference), depth):
            return all(case.equal(left, right, depth + 1) for case in cases)
        tied = self.signs.finite or any(relation == "==" for _, relation in self.signs.facts)
        return bool(tied) and self.signs.shows(difference, "==")

    def require_equal(self, left: Operand, right: Operand) -> None:
        insist(self.equal(left, right), f"cannot show that {left} equals {right}")

    def _branch_range(self, condition: Expr, branch: Expr) -> Interval:
        """The range of a branch of `where`, which need only be defined under its condition."""
        insist(condition not in self.scope.given, f"cannot show that {branch} is defined")
        context = self
        if self.shape(condition):
            # A fact about one entry must not reach the other entries, inside a reduction.
            nodes = [*walk(condition), *walk(branch)]
            insist(all(map(is_entrywise, nodes)), f"cannot show that {branch} is defined")
            context = self.on(self.scope.domain.lines[0])
        context = context.given(condition)
        return context.signs.range(context.term(branch))


def _says_whole(fact: Expr) -> bool:
    return fact.op == "==" and fact.args[1].op == "param" and fact == whole_fact(fact.args[1])


def _with_definedness(assumption: Expr) -> Iterator[Expr]:
    """An assumption that holds is defined: a/b >= 1 also says that b != 0."""
    nodes = list(walk(assumption))
    if all(node.op != "where" for node in nodes):
        for node in reversed(nodes):
            relation = {"/": "!=", "log": ">", "sqrt": ">="}.get(node.op)
            if relation and parameters(node.args[-1]):
                yield call(relation, node.args[-1], 0)
    yield assumption


def _domain_constraints(domain: Domain) -> Iterator[Expr]:
    """What is known of the two points beyond the range of each entry, as on a sphere."""
    for block, part in domain.parts():
        x, z = _part(X, domain, part), _part(Z, domain, part)
        yield from (*block.geometry.constraints(x), *block.geometry.constraints(z))
        yield from block.geometry.consequences(x, z)


def _part(point: Expr, domain: Domain, part: slice) -> Expr:
    """The entries of the point that belong to one block of the domain."""
    return point if len(domain.blocks) == 1 else Expr("slice", (point,), (part.start, part.stop))
