"""Decides a formula, and replays a certificate, each within a time limit."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral, Real

from kernproof.claim import Claim
from kernproof.claim.weights import Conditional
from kernproof.engine import jobs, worker
from kernproof.engine.outcome import Advice, Outcome, Undecided
from kernproof.engine.verdict import Verdict, checked
from kernproof.errors import InputError
from kernproof.files.certificates import Certificate
from kernproof.notation import read_claim

DEFAULT_TIMEOUT = 10.0


def check_formula(
    formula: str,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    *,
    conditional: Conditional = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    seed: int = 0,
) -> Verdict:
    claim = read_claim(formula, domain, assume, conditional)
    return check_claim(claim, timeout=timeout, seed=seed)


def check_claim(
    claim: Claim, *, timeout: float | None = DEFAULT_TIMEOUT, seed: int = 0, for_hints: float = 0
) -> Verdict:
    """Hints get what is left of `timeout`, and `for_hints` seconds more."""
    require_settings(timeout, seed)
    timeout, seed = None if timeout is None else float(timeout), int(seed)
    start = time.monotonic()
    outcome, finished = _decide(claim, timeout, seed)
    left = None if timeout is None else timeout + for_hints - (time.monotonic() - start)
    if not finished or (left is not None and left <= 0):
        return checked(claim, outcome)
    return checked(claim, outcome, partial(_advise, claim, outcome, left, seed))


def _decide(claim: Claim, timeout: float | None, seed: int) -> tuple[Outcome, bool]:
    """The outcome, and whether the searches ran to their end."""
    outcome: Outcome = Undecided("")
    try:
        for latest in worker.stream_with_retry(jobs.decide, claim, seed, timeout=timeout):
            outcome = latest
    except worker.GaveUpError as error:
        return replace(outcome, reason=str(error)) if isinstance(
            outcome, Undecided
        ) else outcome, False
    return outcome, True


def _advise(claim: Claim, outcome: Outcome, left: float | None, seed: int) -> Iterator[Advice]:
    with suppress(worker.GaveUpError):
        yield from worker.stream_with_retry(jobs.advise, claim, outcome, seed, timeout=left)


def require_settings(timeout: object, seed: object = 0) -> None:
    is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and timeout > 0):  # type: ignore[operator]
        raise InputError(f"the timeout is a positive number of seconds, not {timeout!r}")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"the seed is a whole number from 0, not {seed!r}")


def replay(certificate: Certificate, timeout: float | None, hints: bool = False) -> Verdict:
    require_settings(timeout)
    claim, status = certificate.claim, certificate.status
    if status == "undecided":
        return checked(claim, Undecided("the certificate holds neither a proof nor a witness"))
    try:
        outcome = worker.run(jobs.replay, claim, status, certificate.body, timeout=timeout)
    except worker.GaveUpError as error:
        outcome = Undecided(f"the checker could not tell: {error}")
    return checked(claim, outcome, partial(_advise, claim, outcome, timeout, 0) if hints else None)
