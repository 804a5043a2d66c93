"""The state of a proof search: goals, the derivations found for them, and the work that is left."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope, Term
from kernproof.checker.proof import Step, conclude
from kernproof.checker.rules import RULES, Cone, Judgement
from kernproof.claim.domains import Domain, Line
from kernproof.claim.expr import Expr, walk
from kernproof.samples import SAMPLING
from kernproof.symbolic.proof.pruning import numeric_failures

MAX_DEPTH = 60  # nested goals; Python's own stack holds about twice as many
PARTLY_FALSE_EFFORT = 60  # for a goal that fails at some parameters: enough to learn the conditions
MAX_DERIVATIVE_SIZE = 48  # monomials; derivatives that grow past this only go on growing
BARELY_TRIED = 10  # a goal that is cut off after so little effort may be tried again
NODES_PER_GOAL = 12  # a larger formula counts as several goals
QUERY_COST = 2  # a question to Z3 takes about as long as this many goals

Option = TypeVar("Option")
Result = TypeVar("Result")
Tactic: TypeAlias = "Callable[[Goal], Derivation | None]"


class OutOfEffortError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Derivation:
    """A step that the checker's rule has accepted, with the derivations of its premises."""

    step: Step
    premises: tuple[Derivation, ...]

    @property
    def expr(self) -> Expr:
        return self.step.states

    @property
    def judgement(self) -> Judgement:
        return Judgement(self.step.kind, self.step.states, self.step.scope)

    def steps(self) -> list[Step]:
        """In order, each once, with the premises numbered."""
        numbers: dict[Judgement, int] = {}
        steps: list[Step] = []

        def visit(node: Derivation) -> int:
            if node.judgement not in numbers or node is self:
                steps.append(replace(node.step, premises=tuple(map(visit, node.premises))))
                numbers[node.judgement] = len(steps)
            return numbers[node.judgement]

        visit(self)
        return steps

    def replay(self) -> None:
        """Checks the steps in a new context, which knows no facts from other branches."""
        root = Context(Scope(Domain.box(), self.step.scope.assumptions), SAMPLING)
        proved: list[Judgement] = []
        for step in self.steps():
            proved.append(conclude(root, step, [proved[number - 1] for number in step.premises]))


@dataclass
class Search:
    root: Context
    tactics: Callable[[Goal], Sequence[Tactic]]
    effort: int
    replay_each_step: bool  # replays every derivation as it is made, which is slow
    goals: int = 0
    depth: int = 0
    refunded: int = 0  # what the proofs of the formula's own summands and factors have cost
    typed: set[Expr] = field(default_factory=set)  # those summands and factors
    for_each_part: int = 0  # the least effort that one of them gets, however deep it lies
    found: dict[tuple[Scope, Cone, Expr], Derivation] = field(default_factory=dict)
    derivatives: dict[Expr, Expr] = field(default_factory=dict)  # each `diff`, by its formula
    failures: list[UnprovedError] = field(default_factory=list)
    dead_ends: list[Goal] = field(default_factory=list)
    tried: set[object] = field(default_factory=set)

    @property
    def spent(self) -> int:
        queries = sum(context.signs.queries for context in self.root.relatives.values())
        return self.goals + QUERY_COST * queries - self.refunded

    @property
    def left(self) -> int:
        return self.effort - self.spent

    def spend(self, expr: Expr) -> None:
        self.goals += 1 + sum(1 for _ in walk(expr)) // NODES_PER_GOAL
        if self.spent > self.effort:
            raise OutOfEffortError


@dataclass(frozen=True)
class Goal:
    """To show that `expr` lies in the cone `kind`.

    `fuel` is how many more steps may be taken that make a goal no simpler, such as derivatives.
    """

    search: Search
    context: Context
    kind: Cone
    expr: Expr
    fuel: int
    is_derivative: bool = False  # then its parts are not differentiated again

    @property
    def term(self) -> Term:
        return self.context.term(self.expr)

    def subgoal(
        self, expr: Expr, kind: Cone | None = None, on: Domain | Line | None = None
    ) -> Goal:
        """A subgoal, by default in the same cone and on the same domain."""
        context = self.context if on is None else self.context.on(on)
        return Goal(
            self.search, context, kind or self.kind, expr, 0 if self.is_derivative else self.fuel
        )

    def derivative(self, expr: Expr, kind: Cone, on: Line, cost: int) -> Goal:
        if self.fuel < max(cost, 1) or len(self.context.on(on).term(expr)) > MAX_DERIVATIVE_SIZE:
            raise UnprovedError("this leads too far")
        return replace(self.subgoal(expr, kind, on), fuel=self.fuel - cost, is_derivative=True)

    def with_less_fuel(self, fuel: int = 1) -> Goal:
        """The same goal with less fuel. Raises UnprovedError if too little is left."""
        if self.fuel < fuel:
            raise UnprovedError("this leads too far")
        return replace(self, fuel=self.fuel - fuel)

    def first_try(self, *key: object) -> bool:
        """True only on the first call with this key, cone and scope, so that no tactic loops."""
        key = (self.context.scope, self.kind, self.fuel > 0, *key)
        fresh = key not in self.search.tried
        self.search.tried.add(key)
        return fresh

    def attempt(self) -> Derivation | None:
        """A derivation by any tactic, or None. Results are remembered."""
        search, key = self.search, (self.context.scope, self.kind, self.expr)
        if key in search.found or search.depth >= MAX_DEPTH or not self.first_try(self.expr):
            return search.found.get(key)
        before = search.spent
        search.depth += 1
        try:
            search.spend(self.expr)
            fails = numeric_failures(self.context, self.kind, self.expr)
            if all(fails):
                found = None
            elif any(fails):
                found = self._with_effort_limit(Goal._by_any_tactic, PARTLY_FALSE_EFFORT)
            else:
                found = self._by_any_tactic()
        except OutOfEffortError:
            if search.spent - before < BARELY_TRIED:
                search.tried.discard((*key[:2], self.fuel > 0, self.expr))
            raise
        finally:
            search.depth -= 1
        if found is None:
            search.dead_ends.append(self)
        else:
            search.found[key] = found
        return found

    def attempt_doubtful(self) -> Derivation | None:
        """As `attempt`, with half of the remaining effort, for a goal that may be false."""
        return self.attempt_within(self.search.left // 2)

    def attempt_part(self, pieces: Iterable[Expr]) -> Derivation | None:
        """As `attempt_doubtful`, for a sum or product of some pieces of a larger one.

        Pieces of the formula as it was typed are proved at no cost to the rest of the search.
        """
        search, effort, before = self.search, self.search.effort, self.search.spent
        if not search.typed.issuperset(pieces):
            return self.attempt_doubtful()
        allowance = max(search.left // 2, search.for_each_part)
        search.effort = max(effort, before + allowance)
        try:
            found = self.attempt_within(allowance)
        finally:
            search.effort = effort
        search.refunded += (search.spent - before) * bool(found)
        return found

    def attempt_within(self, effort: int) -> Derivation | None:
        return self._with_effort_limit(Goal.attempt, effort)

    def _by_any_tactic(self) -> Derivation | None:
        return self.first(self.search.tactics(self), self._by_tactic)

    def _with_effort_limit(self, tactic: Tactic, allowance: int) -> Derivation | None:
        search, effort = self.search, self.search.effort
        search.effort = min(effort, search.spent + allowance)
        try:
            return tactic(self)
        except OutOfEffortError:
            return None
        finally:
            search.effort = effort

    def _by_tactic(self, tactic: Tactic) -> Derivation | None:
        at_the_top = self.search.depth == 1
        found = (
            self._with_effort_limit(tactic, self.search.left // 2) if at_the_top else tactic(self)
        )
        return self.restate_if_found(found)

    def prove(self) -> Derivation:
        """As `attempt`, but raises UnprovedError in place of None."""
        found = self.attempt()
        if found is None:
            raise UnprovedError("no derivation was found")
        return found

    def first(
        self, options: Iterable[Option], use: Callable[[Option], Result | None]
    ) -> Result | None:
        """The first result that an option gives. Why the others failed is kept for the report."""
        return next(self.each(options, use), None)

    def each(
        self, options: Iterable[Option], use: Callable[[Option], Result | None]
    ) -> Iterator[Result]:
        for option in options:
            try:
                result = use(option)
            except UnprovedError as failure:
                self.search.failures.append(failure)
            else:
                if result is not None:
                    yield result

    def by(self, rule: str, *premises: Derivation, **data: Expr | int | str) -> Derivation:
        """Derives the goal by one rule. Raises UnprovedError if the checker refuses the step."""
        step = Step(rule, (), self.kind, self.expr, self.context.scope, data)
        conclude(self.search.root, step, [premise.judgement for premise in premises])
        found = Derivation(step, premises)
        if self.search.replay_each_step:
            found.replay()
        return found

    def stating(self, rule: str, *premises: Derivation, **data: Expr | str) -> Derivation:
        """The step that states whatever the rule builds, which need not be the goal."""
        judgements = [premise.judgement for premise in premises]
        _, built = RULES[rule].build(self.context, *judgements, **data)
        return replace(self, expr=built).by(rule, *premises, **data)

    def restate_if_found(self, found: Derivation | None) -> Derivation | None:
        return found and self.restate(found)

    def restate(self, found: Derivation) -> Derivation:
        """Turns a derivation of an equal expression into one that states the goal as written."""
        if found.expr == self.expr:
            return found
        return self.by(found.step.rule, *found.premises, **found.step.data)
