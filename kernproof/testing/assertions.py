"""`assert_valid_kernel` and `fuzz`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from kernproof.claim.weights import Conditional, read_conditional
from kernproof.code.checking import check_code
from kernproof.code.dispatch import check_kernel, is_sympy, load_kernel
from kernproof.code.libraries.from_callable import is_strategy
from kernproof.code.reproduction import formula_reproduction
from kernproof.code.request import Request
from kernproof.engine.formulas import DEFAULT_TIMEOUT
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError
from kernproof.notation import read_claim
from kernproof.report.terminal import printable
from kernproof.testing.defaults import STACK


def assert_valid_kernel(
    kernel: object,
    domain: Any = None,
    assume: str | Iterable[str] | None = (),
    *,
    points: Any = None,
    require_proof: bool = False,
    style: str | None = None,
    parameters: Mapping[str, object] | None = None,
    conditional: int = False,
    variogram: bool = False,
    strict: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    seed: int | None = None,
    effort: float | None = None,
) -> Verdict:
    """Fails with a counterexample if the kernel is refuted. The arguments are those of `fuzz`.

    The kernel is proved where it has a formula, and fuzzed where it has none. With
    `require_proof`, a kernel that was only fuzzed fails too. So does a run that tried next to no
    points, for want of time or of finite values.
    """
    __tracebackhide__ = True
    asked = read_conditional(conditional, variogram, strict)
    request = _request(domain, points, assume, asked, timeout, seed, style, parameters, effort)
    verdict = _decide(kernel, request)
    if verdict.status == "refuted":
        raise AssertionError(verdict.describe(hints=False) + _how_to_reproduce(verdict))
    if verdict.status == "undecided" and "too_few_points" in verdict.evidence:
        raise AssertionError(
            f"too few points were tried for a pass: {verdict.evidence['too_few_points']} gave "
            f"finite values\n{verdict.describe(hints=False)}"
        )
    if verdict.status == "undecided" and not verdict.evidence["tried"]:
        raise AssertionError(f"no points were tried\n{verdict.describe(hints=False)}")
    if require_proof and verdict.status != "proved":
        raise AssertionError(f"a proof was required\n{verdict.describe(hints=False)}")
    return verdict


def fuzz(
    kernel: object,
    domain: Any = None,
    assume: str | Iterable[str] | None = (),
    *,
    points: Any = None,
    style: str | None = None,
    parameters: Mapping[str, object] | None = None,
    conditional: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    seed: int | None = None,
    effort: float | None = None,
) -> Verdict:
    """Runs a kernel in search of a failure. The verdict is refuted or undecided, never proved.

    Beside the arguments of `kernproof.check`:

    Args:
        points: In place of a domain, a Hypothesis strategy for one point, or a list of points.
        seed: By default 0, or pytest's `--kernproof-seed`.
        effort: Multiplies the work. By default 1, or pytest's `--kernproof-effort`.
    """
    request = _request(
        domain, points, assume, conditional, timeout, seed, style, parameters, effort
    )
    return _decide(kernel, replace(request, prove=False))


def _request(
    domain: Any,
    points: Any,
    assume: str | Iterable[str] | None,
    conditional: Conditional,
    timeout: float | None,
    seed: int | None,
    style: str | None,
    parameters: Mapping[str, object] | None,
    effort: float | None,
) -> Request:
    if is_strategy(domain) and points is None:
        domain, points = None, domain
    seed = STACK[-1].seed if seed is None else seed
    effort = STACK[-1].effort if effort is None else effort
    request = Request(domain, points, assume, conditional, timeout, seed, style, parameters, effort)
    return (
        replace(request, timeout=timeout * max(1, effort))
        if timeout is DEFAULT_TIMEOUT
        else request
    )


def _decide(kernel: object, request: Request) -> Verdict:
    kernel = load_kernel(kernel) if isinstance(kernel, str) else kernel
    if isinstance(kernel, str) or is_sympy(kernel):
        verdict = _on_formula(kernel, request)
    else:
        verdict = check_code(kernel, request)
    if listener := STACK[-1].listener:
        record = verdict.to_dict(hints=False)
        name = record.get("kernel") or record["claim"]["formula"]
        listener(verdict.status, printable(f"{name} on {record['claim']['domain']}"))
    return verdict


def _on_formula(kernel: object, request: Request) -> Verdict:
    if request.points is not None:
        raise InputError("a formula takes a domain, not points")
    if request.prove or request.style or request.parameters:  # `check` refuses the last two
        return check_kernel(kernel, request)
    if isinstance(kernel, str):
        claim = read_claim(kernel, request.domain, request.assume, request.conditional)
    else:
        from kernproof.code.sympy_claims import sympy_claim

        claim, _ = sympy_claim(kernel, request.domain, request.assume, request.conditional)
    return check_code(claim, replace(request, domain=str(claim.domain)))


def _how_to_reproduce(verdict: Verdict) -> str:
    script = verdict.evidence.get("reproduce")
    if not script and verdict.claim and verdict.witness and not verdict.witness.definitions:
        script = formula_reproduction(verdict.claim, verdict.witness)
    return (
        f"\n\nTo reproduce it without kernproof:\n\n{textwrap.indent(script, '    ')}"
        if script
        else ""
    )
