"""Looks for a proof of a claim. What it returns is plain data, for the checker to replay."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope, against_zero, explicit, negation
from kernproof.checker.proof import write_step
from kernproof.checker.rules import BLOCK, CND, NEGATIVE_TRANSFORM, PSD, Cone, of_order
from kernproof.claim.claim import Claim
from kernproof.claim.domains import Domain
from kernproof.claim.expr import COMPARISONS, ZERO, Expr, parameter, parameters, substitute, walk
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.samples import SAMPLING
from kernproof.symbolic.forms import factors, negated, summands, written
from kernproof.symbolic.proof.search import Derivation, Goal, OutOfEffortError, Search
from kernproof.symbolic.proof.tactics import tactics_for

# Effort counts goals and questions to Z3; a unit takes about two milliseconds.
QUICK_EFFORT = 160
DEFAULT_EFFORT = 1200
FUEL = 5  # derivatives and changes of domain along one branch of the search
MAX_LISTED_DIMENSION = 64  # beyond it, only proofs about a generic entry are looked for
FEW_ENTRIES = 8  # up to here, a formula that picks entries is first tried with all of them listed
MAX_CONDITIONS = 6
PARTS = 5  # a summand or a factor gets at least the effort divided by this


@dataclass(frozen=True)
class Attempt:
    """The result of a search: the steps of a proof, or why there is none.

    After a failure, `conditions` are those on the parameters that a rule asked for in vain, and
    `counter_parameters` are values that violate them.
    """

    steps: list[dict[str, Any]] | None
    stuck: str = ""
    conditions: tuple[Expr, ...] = ()
    counter_parameters: tuple[dict[str, Fraction], ...] = ()
    spectra: tuple[Expr, ...] = ()  # functions of x >= 0 that Bochner's theorem needs to be >= 0


def find_proof(claim: Claim, effort: int = DEFAULT_EFFORT) -> Attempt:
    """Its steps hold in a new context, which knows no facts from other branches of the search."""
    try:
        return _search(claim, effort, replays="proof")
    except UnprovedError:
        return _search(claim, effort, replays="each step")


def draft_proof(claim: Claim, effort: int) -> Attempt:
    """The same without a replay, for a caller who checks the steps anyway. Few drafts fail."""
    return _search(claim, effort, replays="nothing")


def _search(
    claim: Claim, effort: int, replays: Literal["nothing", "proof", "each step"]
) -> Attempt:
    try:
        root = Context(Scope(Domain.box(), claim.assumptions), SAMPLING)
    except UnprovedError as error:
        return Attempt(None, str(error))
    try:
        derivatives = _derivatives(root, claim)
    except UnprovedError as error:
        return Attempt(None, str(error))
    claim = replace(claim, formula=substitute(claim.formula, derivatives))
    size = sum(1 for _ in walk(claim.formula))
    search = Search(root, tactics_for, effort + size, replays == "each step")
    search.derivatives = {formula: node for node, formula in derivatives.items() if formula.points}
    kind, expr = (CND, negated(claim.formula)) if claim.conditional else (PSD, claim.formula)
    if claim.order > 1 or claim.outputs:
        kind, expr = BLOCK if claim.outputs else of_order(claim.order), claim.formula
    search.typed, search.for_each_part = set(_parts(expr)), effort // PARTS
    start, stuck = Goal(search, root, kind, expr, FUEL), ""
    try:
        goals = list(start.each(_scopes(claim), lambda s: replace(start, context=root.within(s))))
        found = start.first(goals, _as_a_whole) or start.first(goals, _by_cases)
        if found:
            if replays != "nothing":
                found.replay()
            return Attempt([write_step(step) for step in found.steps()])
        stuck = start.first(goals[-1:], _undefined_part) or ""
    except (OutOfEffortError, RecursionError):
        stuck = "the search ran out of effort"
    conditions = _conditions(search, claim)
    values = (_values_that_break(root, each) for each in conditions if each.op in COMPARISONS)
    transforms = (f.condition for f in search.failures if f.reason == NEGATIVE_TRANSFORM)
    spectra = tuple(dict.fromkeys(each.args[0] for each in transforms if each))
    stuck = stuck or _describe_dead_end(search, claim)
    return Attempt(None, stuck, conditions, tuple(filter(None, values)), spectra)


def derive(scope: Scope, kind: Cone, expr: Expr) -> Derivation:
    """One statement in any cone and scope. Raises UnprovedError if no derivation is found."""
    root = Context(Scope(Domain.box(), scope.assumptions), SAMPLING)
    search = Search(root, tactics_for, DEFAULT_EFFORT, replay_each_step=True)
    goal = Goal(search, root.within(scope), kind, expr, FUEL)
    with suppress(OutOfEffortError):
        if found := _as_a_whole(goal) or _by_cases(goal):
            return found
    raise UnprovedError("no derivation was found")


def _derivatives(root: Context, claim: Claim) -> dict[Expr, Expr]:
    nodes = [node for node in walk(claim.formula) if node.op == "diff"]
    return {
        node: explicit(root.within(Scope(claim.space, claim.assumptions)), node) for node in nodes
    }


def _parts(expr: Expr) -> Iterator[Expr]:
    """Its summands, their factors, the summands of those, and so on."""
    parts = summands(expr) if expr.op == "+" else factors(expr)
    for part in parts if len(parts) > 1 else ():
        yield from (part, *_parts(part))


def _scopes(claim: Claim) -> Iterator[Scope]:
    """The scopes to try: one symbolic entry for all coordinates, then each coordinate listed."""
    scope, dimension = Scope(claim.space, claim.assumptions), claim.domain.dimension
    generic = (dimension or 0) > 1 and len(claim.domain.blocks) == 1
    if not (generic and _is_generic(claim)):
        yield scope
        return
    picks = any(n.op in ("index", "slice") and n.points for n in walk(claim.formula))
    scopes = [replace(scope, generic=True), scope][: 1 + ((dimension or 0) <= MAX_LISTED_DIMENSION)]
    yield from scopes[::-1] if picks and (dimension or 0) <= FEW_ENTRIES else scopes


def _is_generic(claim: Claim) -> bool:
    try:
        return not Shapes(claim.domain.dimension, generic=True)(claim.formula)
    except ShapeError:
        return False


def _as_a_whole(goal: Goal) -> Derivation | None:
    """Where a parameter may sit on its boundary, effort is kept back for a split into cases."""
    is_closed = any(each.op in ("<=", ">=") for each in goal.context.scope.assumptions.comparisons)
    return goal.attempt_within(3 * goal.search.left // 4) if is_closed else goal.attempt()


def _by_cases(goal: Goal) -> Derivation | None:
    """Splits on a condition of `where`, on one that fails only at its boundary, or on a sign."""
    context = goal.context
    tests = [n.args[0] for n in walk(goal.expr) if n.op == "where" and not n.args[0].points]
    wanted = (failure.condition for failure in goal.search.failures)
    needs = list(dict.fromkeys(c for c in wanted if c and not c.points and parameters(c)))
    for needed in needs:
        if needed.op in ("<", ">"):
            at_boundary = context.holds(Expr(needed.op + "=", needed.args))
            tests += [Expr("!=", needed.args)] * at_boundary
        elif needed.op == ">=" and (negated(needed.args[0]) >= 0) in needs:
            tests.append(needed)
    open_tests = [
        t for t in dict.fromkeys(tests) if not context.holds(t) and not context.holds(negation(t))
    ]

    def split(test: Expr) -> Derivation:
        first, second = (_in_case(goal.with_less_fuel(2), each) for each in (test, negation(test)))
        return goal.by("cases", first, second, condition=test)

    return goal.first(open_tests[:2], split)


def _in_case(goal: Goal, condition: Expr) -> Derivation:
    case = replace(goal, context=goal.context.given(condition))
    names = map(parameter, parameters(goal.expr) if condition.op == "==" else ())
    zeros = {name: ZERO for name in names if case.context.equal(name, 0)}
    plain = (
        case.subgoal(written(case.context.term(substitute(goal.expr, zeros)))) if zeros else case
    )
    return case.restate(plain.attempt() or _by_cases(plain) or plain.prove())


def _undefined_part(goal: Goal) -> str | None:
    try:
        goal.context.require_defined(goal.expr)
    except UnprovedError as error:
        goal.search.failures.insert(0, error)
        return str(error)
    return None


def _describe_dead_end(search: Search, claim: Claim) -> str:
    """The smallest part of the formula, as it was typed, for which nothing was found."""
    typed = set(walk(claim.formula))
    ends = [g for g in search.dead_ends if g.kind.of_kernels and g.expr in typed]
    wanted = [g for g in ends if g.kind == PSD and len(g.expr.points) == 2] or ends
    part = min((g.expr for g in wanted), key=lambda expr: len(str(expr)), default=claim.formula)
    needs = "; ".join(map(str, _conditions(search, claim)[:2]))
    return f"no rule shows that {part} is a kernel" + (f" (tried with {needs})" if needs else "")


def _conditions(search: Search, claim: Claim) -> tuple[Expr, ...]:
    needed = (failure.condition for failure in search.failures if failure.condition is not None)
    own = set(claim.parameters)
    usable = (c for c in needed if not c.points and parameters(c) and own.issuperset(parameters(c)))
    return tuple(dict.fromkeys(usable))[:MAX_CONDITIONS]


def _values_that_break(root: Context, condition: Expr) -> dict[str, Fraction]:
    difference, relation = against_zero(condition)
    try:
        _, values = root.signs.query(root.term(difference), relation).solve()
    except UnprovedError:
        return {}
    return {atom.expr.data: value for atom, value in values.items()}
