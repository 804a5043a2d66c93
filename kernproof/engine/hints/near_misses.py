"""Finds a valid kernel that differs from the formula by a common mistake."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice

from kernproof.claim import Expr
from kernproof.claim.expr import X, Z, add, at, call, substitute, transform, walk
from kernproof.claim.numbers import rational_value
from kernproof.engine.hints.trials import Trials
from kernproof.engine.outcome import Advice
from kernproof.engine.variations import literal

MAX_EDITS = 40  # a long formula has hundreds, and each costs a trial
ROUNDING = Fraction(1, 20)  # the most by which a number is moved to a rounder one

_DISTANCE = call("norm", X - Z)


def conditionally(trials: Trials) -> Advice | None:
    if trials.failure not in ("negative", ""):
        return None
    claim = trials.variant(conditional=True)
    if claim and (proof := trials.prove(claim)):
        text = "conditionally positive, which is enough for an SVM with a bias"
        return Advice("conditional", text, claim, proof)
    return None


def with_another_distance(trials: Trials) -> Advice | None:
    formula = trials.claim.formula
    if trials.failure not in ("negative", ""):
        return None
    if advice := _with_the_chord(trials):
        return advice
    guesses = {
        "with the Euclidean norm": transform(formula, _euclidean),
        "with the chordal distance": transform(formula, _chordal),
        "as a product over the coordinates": _separable(formula),
    }
    for how, guess in guesses.items():
        if advice := _advice(trials, guess, f"proved {how}: {guess}"):
            return advice
    return None


def _with_the_chord(trials: Trials) -> Advice | None:
    """For a great circle in latitude and longitude: each angle t becomes its chord, 2*sin(t/2)."""
    formula = trials.claim.formula
    guess = transform(formula, _chord_in_angles)
    if guess == formula:
        return None
    how = "the chord 2*sin(t/2) in place of the great-circle angle t"
    return _advice(trials, guess, f"proved with {how}")


def _chord_in_angles(node: Expr) -> Expr:
    waves = sum(part.op in ("sin", "cos") and bool(part.points) for part in walk(node))
    if node.op not in ("acos", "asin", "atan2") or waves < 3:
        return node
    first, last = node.args[0], node.args[-1]
    if node.op == "acos":
        return call("sqrt", 2 - 2 * first)
    # The haversine formula has half the angle; Vincenty's has all of it, with its cosine last.
    return first if last.op == "sqrt" or node.op == "asin" else call("sqrt", 2 - 2 * last)


def _euclidean(node: Expr) -> Expr:
    if node.op == "norm":
        return call("norm", node.args[0])
    if node.op in ("sum", "max") and len(node.args) == 1 and node.args[0].op == "abs":
        return call("norm", node.args[0].args[0])
    parts = [term.args[0] for term in node.args if term.op == "abs"]
    if node.op in ("+", "max") and len(parts) == len(node.args) > 1:
        return call("sqrt", add(part**2 for part in parts))
    return node


def _chordal(node: Expr) -> Expr:
    inner = (call("dot", X, Z), call("dot", Z, X), X @ Z, Z @ X)
    return _DISTANCE if node.op == "acos" and node.args[0] in inner else node


def _separable(formula: Expr) -> Expr:
    """f(norm(x-z)) as prod(f(abs(x-z))): valid in every dimension if f is on the line."""
    norms = [node for node in walk(formula) if node.op == "norm"]
    entrywise = substitute(formula, {node: call("abs", node.args[0]) for node in norms})
    return call("prod", entrywise) if norms else formula


def as_a_distance(trials: Trials) -> Advice | None:
    """A distance was given where a similarity was meant."""
    formula = trials.claim.formula
    if trials.failure != "negative" or len(formula.points) < 2 or formula.op == "neg":
        return None
    if not any(node in (X - Z, Z - X) or node.op == "acos" for node in walk(formula)):
        return None
    guess = call("exp", -formula)
    if trials.prove(trials.variant(formula=-formula, conditional=True)):
        return _advice(trials, guess, f"it acts as a distance, and {guess} is proved")
    return None


def with_one_change(trials: Trials) -> Advice | None:
    formula = trials.claim.formula
    if trials.failure == "asymmetric":
        guess = (formula + at(formula, Z, X)) / 2
        if trials.prove(trials.variant(formula=-guess)):  # then nothing but 0 could be left
            return None
        return _advice(trials, guess, f"its symmetric part is proved: {guess}")
    for change in (_rounder_number, _other_sign, _squared_parameter, _other_power):
        for old, new, guess in islice(_edits(formula, change), MAX_EDITS):
            short = old != formula and len(str(old)) <= len(str(formula)) // 2
            how = f"with {new} in place of {old}" if short else "with one change"
            if advice := _advice(trials, guess, f"proved {how}: {guess}"):
                return advice
    return None


Change = Callable[[Expr], Iterator[Expr]]


def _edits(node: Expr, change: Change) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Each way to change one occurrence: the old part, the new part, and the new whole."""
    for new in change(node):
        yield node, new, new
    for index, arg in enumerate(node.args):
        for old, new, whole in _edits(arg, change):
            yield old, new, node.with_args([*node.args[:index], whole, *node.args[index + 1 :]])


def _rounder_number(node: Expr) -> Iterator[Expr]:
    if node.op == "num":
        value = node.data
        near = dict.fromkeys(round(value, digits) for digits in range(3))
        yield from (literal(each) for each in near if 0 < abs(each - value) <= ROUNDING * value)


def _other_power(node: Expr) -> Iterator[Expr]:
    """The square, or a whole power next to the one given."""
    if node.op == "^" and node.points and (value := rational_value(node.args[1])) and value > 0:
        near = dict.fromkeys([math.floor(value), math.ceil(value), 2])
        yield from (node.args[0] ** each for each in near if 0 < each != value)


def _other_sign(node: Expr) -> Iterator[Expr]:
    if node.op == "exp":
        yield call("exp", _negated(node.args[0]))
    elif node.op == "+":
        for index, term in enumerate(node.args[1:], 1):
            yield node.with_args([*node.args[:index], _negated(term), *node.args[index + 1 :]])


def _negated(expr: Expr) -> Expr:
    return expr.args[0] if expr.op == "neg" else -expr


def _squared_parameter(node: Expr) -> Iterator[Expr]:
    if node.op == "param":
        yield node**2


def _advice(trials: Trials, guess: Expr, text: str) -> Advice | None:
    claim = trials.variant(formula=guess)
    proof = trials.prove(claim)
    return Advice("near miss", text, claim, proof) if claim and proof else None
