"""Replays a proof, step by step. Nothing else can make a `Proved`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import Any

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.judgements import CND, PSD, RULES, Judgement, require_well_formed
from kernproof.checker.lines import ProofLine
from kernproof.checker.narration import narrate
from kernproof.checker.steps import Step, data_types, read_step, write_step
from kernproof.claim.claim import Claim
from kernproof.claim.domains import Domain
from kernproof.errors import BrokenCertificateError, CertificateError

MAX_STEPS = 20_000

_SEAL = object()


@dataclass(frozen=True)
class Proved:
    """A claim with a proof that was replayed: as a certificate has it, and as a person reads it."""

    claim: Claim
    steps: list[dict[str, Any]]
    lines: tuple[ProofLine, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only check_proof makes a Proved")


def check_proof(claim: Claim, records: object) -> Proved:
    """Raises CertificateError if the proof fails, UnprovedError if resources ran out first."""
    if not isinstance(records, list) or not 0 < len(records) <= MAX_STEPS:
        raise BrokenCertificateError(f"a proof is a list of 1 to {MAX_STEPS:,} steps")
    steps = [read_step(each, number, claim.assumptions) for number, each in enumerate(records, 1)]
    contexts: dict[Scope, Context] = {}
    proved: list[Judgement] = []
    try:
        root = Context(Scope(Domain.box(), claim.assumptions), contexts)
        for step in steps:
            proved.append(conclude(root, step, [proved[number - 1] for number in step.premises]))
        _require_claim(root, proved[-1], claim)
    except UnprovedError as error:
        place = f"step {len(proved) + 1}" if len(proved) < len(steps) else "the conclusion"
        if error.exhausted or any(context.signs.exhausted for context in contexts.values()):
            raise UnprovedError(f"{place}: {error}", error.condition, exhausted=True) from None
        raise CertificateError(f"{place} does not hold: {error}") from None
    except RecursionError:
        raise UnprovedError("the proof is nested too deeply", exhausted=True) from None
    return Proved(claim, list(map(write_step, steps)), narrate(steps, claim), _SEAL)


def conclude(root: Context, step: Step, premises: Sequence[Judgement]) -> Judgement:
    """Applies the step's rule; what that builds must be what the step states."""
    context, build = root.within(step.scope), RULES[step.rule].build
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
    context.require_equal(built, step.states)
    return Judgement(kind, step.states, step.scope)


def _require_claim(root: Context, last: Judgement, claim: Claim) -> None:
    insist(last.scope.domain == claim.domain, "it is about another domain")
    insist(not last.scope.given, "it is about one case only")
    insist(last.kind == PSD or (claim.conditional and last.kind == CND), "it is not about PSD")
    formula = claim.formula if last.kind == PSD else -claim.formula
    root.within(last.scope).require_equal(last.expr, formula)
