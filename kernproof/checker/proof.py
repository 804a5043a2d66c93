"""Replays a proof, step by step. Nothing else can make a `Proved`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.algebra.derivatives import explicit
from kernproof.checker.algebra.signs import DEFAULT_LIMITS, Limits
from kernproof.checker.algebra.square_matrices import require_same
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.judgements import BLOCK, CND, PSD, RULES, Judgement, require_well_formed
from kernproof.checker.results import SEAL, Proved
from kernproof.checker.steps import Step, data_types, read_step, write_step
from kernproof.checker.strictness import NOT_STRICT, strict_steps
from kernproof.claim.claim import Assumptions, Claim
from kernproof.claim.domains import Domain
from kernproof.claim.expr import X, at
from kernproof.errors import BrokenCertificateError, CertificateError

__all__ = [
    "NOT_STRICT",
    "Step",
    "check_proof",
    "conclude",
    "read_step",
    "root_context",
    "write_step",
]

MAX_STEPS = 20_000

# A map of the points changes which weights count, so most rules do not keep a higher order.
_FOR_HIGHER_ORDERS = frozenset(
    "constant plus scale cases higher_order annihilated micchelli thin_plate".split()
)

# The other rules take their premises for numbers.
_FOR_MATRICES = frozenset(
    "plus scale cases compose constant_matrix outer_product entrywise congruence delays cramer "
    "linear_operator curl_free divergence_free".split()
)

_T = TypeVar("_T")


def check_proof(claim: Claim, records: object, limits: Limits = DEFAULT_LIMITS) -> Proved:
    """Raises CertificateError if the proof fails, UnprovedError if resources ran out first."""
    if not isinstance(records, list) or not 0 < len(records) <= MAX_STEPS:
        raise BrokenCertificateError(f"a proof is a list of 1 to {MAX_STEPS:,} steps")
    steps = [read_step(each, number, claim.assumptions) for number, each in enumerate(records, 1)]
    proved: list[Judgement] = []
    try:
        root = root_context(claim.assumptions, limits)
        for step in steps:
            premises = [proved[number - 1] for number in step.premises]
            proved.append(_check(root, partial(conclude, step=step, premises=premises)))
        _check(root, partial(_require_claim, last=proved[-1], claim=claim))
        reasons = _check(root, partial(strict_steps, steps=steps)) if claim.strict else {}
    except UnprovedError as error:
        place = f"step {len(proved) + 1}" if len(proved) < len(steps) else "the conclusion"
        if error.exhausted:
            reason = f"{place} reached a limit on the checker's work: {error}"
            raise UnprovedError(reason, error.condition, exhausted=True) from None
        raise CertificateError(f"{place} does not hold: {error}") from None
    except RecursionError:
        raise UnprovedError("the proof is nested too deeply", exhausted=True) from None
    return Proved(SEAL, claim, list(map(write_step, steps)), reasons)


def root_context(assumptions: Assumptions, limits: Limits) -> Context:
    """The context of the assumptions alone. Raises UnprovedError unless they are defined."""
    scope = Scope(Domain.box(), assumptions)
    with suppress(UnprovedError):
        return Context(scope, limits)
    return Context(scope, replace(limits, seconds=None))


def _check(root: Context, check: Callable[[Context], _T]) -> _T:
    """Runs the check of one step, which neither earlier work nor the clock can make fail.

    The steps of a proof share `root`, for speed. A step that fails there runs again in a new
    context, where only a count of its work stops Z3.
    """
    with suppress(UnprovedError):
        return check(root)
    alone = Context(root.scope, replace(root.signs.limits, seconds=None))
    try:
        return check(alone)
    except UnprovedError as error:
        error.exhausted |= any(context.signs.exhausted for context in alone.relatives.values())
        raise


def conclude(root: Context, step: Step, premises: Sequence[Judgement]) -> Judgement:
    """Applies the step's rule; what that builds must be what the step states."""
    context, build = root.within(step.scope), RULES[step.rule].build
    if step.kind.order or any(premise.kind.order for premise in premises):
        insist(step.rule in _FOR_HIGHER_ORDERS, f"the rule {step.rule} is not for higher orders")
    if BLOCK in (step.kind, *(premise.kind for premise in premises)):
        insist(step.rule in _FOR_MATRICES, f"the rule {step.rule} is not for several outputs")
    data: dict[str, object] = dict(step.data)
    if "kind" in data_types(step.rule):
        data["kind"] = step.kind
    try:
        inspect.signature(build).bind(context, *premises, **data)
    except TypeError:
        raise UnprovedError(f"the premises and data do not fit the rule {step.rule}") from None
    require_well_formed(context, step.kind, step.states)
    kind, built = build(context, *premises, **data)
    insist(kind == step.kind, f"the rule shows that something is {kind}, not {step.kind}")
    require_well_formed(context, kind, built)
    require_same(context, built, step.states)
    return Judgement(kind, step.states, step.scope)


def _require_claim(root: Context, last: Judgement, claim: Claim) -> None:
    insist(last.scope.domain == claim.space, "it is about another domain")
    insist(not last.scope.given, "it is about one case only")
    order = {PSD: 0, BLOCK: 0, CND: 1}.get(last.kind, last.kind.order or None)
    insist(order is not None and order <= claim.order, "it is not about PSD")
    context = root.within(last.scope)
    formula = explicit(context, claim.formula)
    if claim.variogram:
        context.require_equal(at(formula, X, X), 0)
    require_same(context, last.expr, -formula if last.kind == CND else formula)
