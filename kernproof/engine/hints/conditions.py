"""Finds conditions on the parameters under which the claim holds, as weak as it can."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import permutations

from kernproof.checker.algebra import negation
from kernproof.checker.witness import float_value
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import COMPARISONS, call, parameter, parameters, walk
from kernproof.engine.hints.bounds import (
    ROUND_VALUES,
    Bound,
    Condition,
    as_assumptions,
    implies,
    simplified,
    weakest_bound,
)
from kernproof.engine.hints.domains import on_a_smaller_domain
from kernproof.engine.hints.trials import MODEST, QUICK, THOROUGH, Trials
from kernproof.engine.outcome import Advice

MAX_ROUNDS = 8  # of asking the proof search what else it needs
MAX_COMPARED = 3  # parameters that are tried one below another
MAX_SEARCHED = 4  # parameters whose range is searched

Conditions = tuple[Condition, ...]


def on_parameters(trials: Trials) -> Advice | None:
    for start in _first_guesses(trials):
        if conditions := _with_needed_conditions(trials, start):
            conditions = _weakened(trials, conditions)
            claim = _assuming(trials, conditions)
            if claim and (proof := trials.prove(claim)):
                return Advice("parameters", f"proved if {_in_words(conditions)}", claim, proof)
    return None


def where_defined(trials: Trials) -> Advice | None:
    """A short search, since the verdict waits for it: the conditions are not made weakest."""
    if not _parameters_break_it(trials):
        return None
    for start in dict.fromkeys([(), _usual_signs(trials.claim)]):
        conditions = _with_needed_conditions(trials, start, MODEST)
        claim = _assuming(trials, conditions) if conditions else None
        if claim and conditions and (proof := trials.prove(claim, MODEST)):
            return Advice("parameters", f"proved if {_in_words(conditions)}", claim, proof)
    return None


def _parameters_break_it(trials: Trials) -> bool:
    """Whether a part without x and z is undefined at the witness, or is 0 in a denominator."""
    assert trials.refutation
    witness, nodes = trials.refutation.witness, list(walk(trials.claim.formula))
    divisors = [node.args[1] for node in nodes if node.op == "/"]
    divisors += [node.args[0] for node in nodes if node.op == "^" and node.args[1].op != "num"]
    below = {part for divisor in divisors for part in walk(divisor)}
    for node in nodes:
        if not node.points and node.op not in COMPARISONS and parameters(node):
            value = float_value(node, witness.points[0], witness.points[-1], witness.parameters)
            if value is not None and (math.isnan(value) or (value == 0 and node in below)):
                return True
    return False


def on_parameters_and_domain(trials: Trials) -> Advice | None:
    """Conditions and a smaller domain together, as s*min(x,z) needs."""
    signs = _usual_signs(trials.claim)
    if not signs or (signed := _assuming(trials, signs)) is None:
        return None
    narrowed = on_a_smaller_domain(Trials(signed, None, trials.seed))
    claim = trials.variant(domain=narrowed.claim.domain) if narrowed else None
    if claim and (advice := on_parameters(Trials(claim, None, trials.seed))):
        return replace(advice, text=advice.text.replace("proved", f"proved on {claim.domain}", 1))
    return None


def _first_guesses(trials: Trials) -> Iterator[Conditions]:
    """Conditions to start from, the likeliest first.

    None at all; positive parameters; integer exponents; one parameter below another; one parameter
    at a round value.
    """
    claim = trials.claim
    names = parameters(claim.formula)
    if not names:
        return
    yield ()
    signs = _usual_signs(claim)
    yield signs
    for name in sorted(_exponents(claim).keys() - claim.assumptions.integers):
        yield (call("integer", parameter(name)), *signs)
    for small, large in permutations(map(parameter, names[:MAX_COMPARED]), 2):
        yield (call("abs", small) <= large, *(each for each in signs if each.name != small.data))
    for name in names[:MAX_SEARCHED]:
        trials.renew_budget()
        others = tuple(each for each in signs if each.name != name)
        for value in filter(None, ROUND_VALUES):  # at 0 most formulas hold trivially
            ends = (Bound(name, -1, value), Bound(name, 1, value))
            if trials.prove(_assuming(trials, (*others, *ends))):
                yield (*others, *ends)
                break


def _usual_signs(claim: Claim) -> tuple[Bound, ...]:
    positive = (Bound(name, -1, Fraction(0), strict=True) for name in parameters(claim.formula))
    return tuple(each for each in positive if _is_independent(claim, each.comparison))


def _exponents(claim: Claim) -> dict[str, Expr]:
    """The parameters that stand in an exponent, each with its base."""
    powers = [node.args for node in walk(claim.formula) if node.op == "^"]
    return {name: base for base, exponent in powers for name in parameters(exponent)}


def _with_needed_conditions(
    trials: Trials, conditions: Conditions, deepest: int = THOROUGH
) -> Conditions | None:
    """Adds what the proof search asks for, until it asks no more."""
    for _ in range(MAX_ROUNDS):
        if (claim := _assuming(trials, conditions)) is None:
            return None
        if trials.prove(claim, MODEST):
            return conditions
        needs = (need for depth in (QUICK, MODEST) for need in trials.needs(claim, depth))
        if (need := next(filter(partial(_is_independent, claim), needs), None)) is None:
            return conditions if trials.prove(claim, deepest) else None
        conditions = (*conditions, simplified(claim, need))
    return None


def _is_independent(claim: Claim, condition: Expr) -> bool:
    """Whether the assumptions neither imply the condition nor rule it out."""
    if condition.op == "integer":
        return condition.args[0].op == "param"
    return not any(implies(claim, (), each) for each in (condition, negation(condition)))


def _weakened(trials: Trials, conditions: Conditions) -> Conditions:
    depth = trials.depth_of(_assuming(trials, conditions))

    def holds(others: Conditions, *more: Condition) -> bool:
        return trials.prove(_assuming(trials, (*others, *more)), depth) is not None

    for condition in conditions:
        trials.renew_budget()
        rest = tuple(each for each in conditions if each is not condition)
        if holds(rest):
            conditions = rest
        elif isinstance(condition, Bound):
            whole = condition.name in (_assuming(trials, rest) or trials.claim).assumptions.integers
            weaker = weakest_bound(condition, partial(holds, rest), whole)
            from_zero = Bound(condition.name, -1, Fraction(0))
            if weaker == from_zero and condition.name in _kept_nonzero(trials.claim, rest):
                weaker = replace(from_zero, strict=True)
            conditions = tuple(weaker if each is condition else each for each in conditions)
    trials.renew_budget()
    return conditions


def _kept_nonzero(claim: Claim, conditions: Conditions) -> set[str]:
    """Parameters for which a hint should exclude 0: exponents of a distance, and divisors."""
    names = {name for name, base in _exponents(claim).items() if base.op in ("norm", "abs")}
    nodes = (node for each in conditions if isinstance(each, Expr) for node in walk(each))
    return names | {name for node in nodes if node.op == "/" for name in parameters(node.args[1])}


def _assuming(trials: Trials, conditions: Conditions) -> Claim | None:
    return trials.variant(assume=[*trials.claim.assumptions.texts, *as_assumptions(conditions)])


def _in_words(conditions: Conditions) -> str:
    whole = [each for each in conditions if isinstance(each, Expr) and each.op == "integer"]
    rest = as_assumptions(each for each in conditions if each not in whole)
    return " and ".join([*(f"{each.args[0]} is an integer" for each in whole), *rest])
