"""`check_code`: the entry for a function, a library's kernel or one of our kernel objects."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kernproof.claim.weights import is_plain
from kernproof.code.clock import FOR_FORMULA, FOR_KNOWN_FAILURE, Clock
from kernproof.code.decision import holds_for_kernel_object
from kernproof.code.investigation import FIRST_LOOK, Investigation
from kernproof.code.libraries.from_gpytorch import members_of
from kernproof.code.preparation import prepare, short_name
from kernproof.code.request import Request
from kernproof.engine import jobs, worker
from kernproof.engine.formulas import check_formula
from kernproof.engine.verdict import Verdict, attributed_to, despite_proof
from kernproof.errors import InputError
from kernproof.kernels import Kernel
from kernproof.kernels.statement import Statement


def check_code(kernel: Any, request: Request) -> Verdict:
    clock = Clock(request.timeout)
    if not is_plain(request.conditional):
        raise InputError("a variogram and a higher order are checked for formulas only")
    request = request.in_strict_language()
    if isinstance(kernel, Kernel):
        return _check_object(kernel, request, clock)
    if members := members_of(kernel):
        return _check_batch(members, request, clock)
    return _investigate(kernel, request, clock)


def _check_batch(members: Sequence[Any], request: Request, clock: Clock) -> Verdict:
    """The verdict on the first member that is refuted, or else on one that is not proved."""
    verdicts = []
    for member in members:
        verdicts.append(_investigate(member, request, clock))
        if verdicts[-1].status == "refuted":
            return verdicts[-1]
    if unproved := [each for each in verdicts if each.status != "proved"]:
        return unproved[0]
    note = f"each of the {len(members)} kernels of its batch is proved; this is the first"
    return attributed_to(verdicts[0], notes=[note])


def check_with_values(kernel: Any, request: Request) -> tuple[Verdict, dict[str, Any], str]:
    """The verdict, the present values of its formula's names, and the name of the dimension."""
    if isinstance(kernel, Kernel):
        return check_code(kernel, request), {}, ""
    if members_of(kernel):
        raise InputError("this is a batch of kernels", suggestion="pass one of them")
    verdict, found = _investigation(kernel, request.in_strict_language(), Clock(request.timeout))
    return verdict, *found.present_values()


def _investigate(kernel: Any, request: Request, clock: Clock) -> Verdict:
    verdict, investigation = _investigation(kernel, request, clock)
    held = investigation.prepared.adapted.learnable_held
    return _with_proof_of_formula(verdict, held, clock) if request.prove else verdict


def _investigation(kernel: Any, request: Request, clock: Clock) -> tuple[Verdict, Investigation]:
    prepared = prepare(kernel, request)
    narrower = prepared.adapted.holding_more if request.prove and not request.assume else None
    first = Investigation(prepared, request, clock.halved() if narrower else clock, kernel)
    verdict = first.verdict()
    if narrower and verdict.status == "undecided":
        second = Investigation(prepare(kernel, request, narrower()), request, clock, kernel)
        if (held := second.verdict()).status != "undecided":
            return held, second
    return verdict, first


def _with_proof_of_formula(verdict: Verdict, held: Sequence[str], clock: Clock) -> Verdict:
    """Where only the code was seen to fail, a proof of its formula tells the user what to mend."""
    claim, witness = verdict.claim, verdict.witness
    if verdict.basis != "observed" or claim is None or witness is None:
        return verdict
    if held and witness.kind in ("negative", "asymmetric"):
        return verdict  # the formula may well fail too, at other values of what was held
    with suppress(worker.GaveUpError):
        if proof := worker.run(jobs.prove, claim, timeout=clock.share(FOR_KNOWN_FAILURE)):
            return despite_proof(verdict, claim, proof, held)
    return verdict


def _check_object(kernel: Kernel, request: Request, clock: Clock) -> Verdict:
    """A kernel object states its formula. It is run if that is not enough, or for user code."""
    if kernel.takes == "strings" and request.domain is not None:
        raise InputError(f"{short_name(kernel)} takes strings, not points of {request.domain}")
    if request.parameters or request.assume:
        raise InputError(f"the parameters of {short_name(kernel)} have values: none can range")
    statement = kernel.statement(request.domain)
    if statement is None or not request.prove:
        return _investigate(kernel, _with_points(kernel, statement, request), clock)
    stated = _check_statement(kernel, statement, request, clock)
    if not holds_for_kernel_object(stated.status, statement.exact, request.points is not None):
        return _investigate(kernel, _with_points(kernel, statement, request), clock)
    if stated.status == "refuted" or not statement.runs_user_code:
        return stated
    brief = replace(_with_points(kernel, statement, request), effort=request.effort * FIRST_LOOK)
    try:
        ran = _investigate(kernel, brief, clock)
    except InputError:
        if request.domain or request.points is not None:
            raise
        return attributed_to(
            stated, notes=["its own functions were not run: give points that they take"]
        )
    return ran if ran.status == "refuted" else attributed_to(stated, tried=ran.evidence["tried"])


def _check_statement(
    kernel: Kernel, statement: Statement, request: Request, clock: Clock
) -> Verdict:
    verdict = check_formula(
        statement.formula,
        statement.domain,
        statement.assume,
        conditional=request.conditional,
        timeout=clock.share(FOR_FORMULA),
        seed=request.seed,
    )
    where = "strings" if kernel.takes == "strings" else None
    return attributed_to(
        verdict, short_name(kernel), domain=where, notes=statement.notes, hints=statement.exact
    )


def _with_points(kernel: Kernel, statement: Statement | None, request: Request) -> Request:
    if request.points is None and kernel.takes == "strings":
        from hypothesis import strategies

        return replace(request, points=strategies.text("abc ", max_size=8))
    if request.points is None and statement:
        return replace(request, domain=statement.domain)
    return request
