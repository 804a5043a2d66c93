"""The formula of any kernel that `check` takes, for the jobs that work on a formula."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernproof.claim import Claim
from kernproof.code.dispatch import is_sympy, load_kernel
from kernproof.code.request import Request
from kernproof.engine.verdict import Verdict
from kernproof.notation import read_claim


@dataclass(frozen=True)
class Reading:
    """Code has a claim only if it is proved; else its verdict says why not."""

    claim: Claim | None
    values: Mapping[str, Any] = field(default_factory=dict)  # of its names, as the code has them
    dimension: str = ""  # the parameter that stands for it
    verdict: Verdict | None = None


def formula_of(
    kernel: Any, domain: str | None, assume: str | Iterable[str] | None, timeout: float | None
) -> Reading:
    kernel = load_kernel(kernel) if isinstance(kernel, str) else kernel
    if isinstance(kernel, str):
        return Reading(read_claim(kernel, domain, assume))
    if is_sympy(kernel):
        from kernproof.code.sympy_claims import sympy_claim

        return Reading(sympy_claim(kernel, domain, assume, False)[0])
    from kernproof.code.checking import check_with_values

    verdict, values, dimension = check_with_values(
        kernel, Request(domain, None, assume, False, timeout)
    )
    return Reading(
        verdict.claim if verdict.status == "proved" else None, values, dimension, verdict
    )
