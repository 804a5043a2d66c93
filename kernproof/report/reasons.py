"""Why a basic fact holds, in the one line that a model solution gives it."""

from __future__ import annotations

from typing import cast

from kernproof.checker.algebra import Context
from kernproof.checker.proof import Step
from kernproof.checker.rules import PSD, has_root, weighted_sum
from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr, at, number, parameter, parameters, transform
from kernproof.claim.numbers import rational_value
from kernproof.report.lines import Pieces

MAX_TRANSFORM = 160  # characters

_BASIC_FACTS = {
    "minimum": "min(s,t) is the inner product of the indicators of [0,s] and [0,t]",
    "additive": "weights that sum to zero cancel it",
    "squared_distance": "f(x) + f(z) less twice an inner product",
    "rank_one": "an inner product of one feature",
    "common_divisors": "each that divides both adds the logarithm of its prime",
}
# In a claim about unknown kernels, these are the exercise itself, and so no answer to it.
_CLOSURE = {
    "plus": "w'Kw is the sum of theirs",
    "scale": "w'Kw is scaled with it",
    "times": "the products of a feature of each are features of the product (Schur)",
    "power": "the products of that many features are its features (Schur)",
    "conjugate": "its w'Kw is that of the weights w_i f(x_i)",
    "series": "a limit of sums of powers, with coefficients >= 0",
    "compose": "its Gram matrices are Gram matrices of the images",
}


def because(step: Step, claim: Claim) -> Pieces:
    """What follows the name of the step's rule."""
    kinds = dict(claim.assumptions.unknowns).values()
    reason = _BASIC_FACTS.get(step.rule)
    if step.kind == PSD and "kernel" in kinds:
        reason = reason or _CLOSURE.get(step.rule)
    if step.rule == "assumed" and str(step.data["unknown"]) in dict(claim.assumptions.unknowns):
        reason = f"with {step.data['unknown']} = R'R, it is the inner product of the images under R"
    return (f": {reason}",) if reason else ()


def transform_of(step: Step) -> Pieces:
    """The Fourier transform that a step by Bochner's theorem speaks of, unless it is long."""
    context = Context(step.scope)
    data = (step.data[name] for name in ("families", "rows", "weights"))
    families, rows, weights = cast(tuple[str, Expr, Expr], tuple(data))
    _, term = weighted_sum(context, families, rows, weights, step.kind.dimension)
    term = min(term, context.algebra.canonical(term), key=lambda each: len(str(each.expr())))
    frequency = parameter("w_" if "w" in parameters(step.states) else "w")
    shown = at(term.expr(), frequency if has_root(families) else frequency**2)
    shown = transform(shown, lambda node: _one_power(node, frequency))
    return (", a positive multiple of ", shown, ",") if len(str(shown)) <= MAX_TRANSFORM else ()


def _one_power(node: Expr, frequency: Expr) -> Expr:
    """w^4 for (w^2)^2."""
    is_nested = node.op == "^" and node.args[0] == frequency**2
    count = rational_value(node.args[1]) if is_nested else None
    return frequency ** number(2 * count) if count and count.denominator == 1 else node
