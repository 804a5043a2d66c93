"""What is asked about a kernel that is written as code."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from kernproof.claim.weights import Conditional
from kernproof.engine.formulas import DEFAULT_TIMEOUT, require_settings
from kernproof.errors import InputError
from kernproof.notation import domain_text, read_assumptions

if TYPE_CHECKING:  # a formula is checked without loading NumPy
    from kernproof.code.fuzzing.calling import Convention


@dataclass(frozen=True)
class Request:
    domain: str | None = None
    points: Any = None  # a Hypothesis strategy for one point, or a list of points
    assume: str | Iterable[str] | None = ()
    conditional: Conditional = False
    timeout: float | None = DEFAULT_TIMEOUT
    seed: int = 0
    style: str | None = None
    parameters: Mapping[str, Any] | None = None
    effort: float = 1.0
    prove: bool = True
    convention: Convention | None = None  # how the code takes `points`, where that is known

    def __post_init__(self) -> None:
        require_settings(self.timeout, self.seed)
        if self.style not in (None, "pairwise", "matrix"):
            raise InputError(f'the style is "pairwise" or "matrix", not {self.style!r}')
        if self.parameters is not None and not isinstance(self.parameters, Mapping):
            raise InputError('parameters are a dict, such as {"scale": "(0,inf)"}')
        if not isinstance(self.effort, Real) or not 0 < float(self.effort) < math.inf:
            raise InputError(f"the effort is a positive number, not {self.effort!r}")
        if self.domain is not None and self.points is not None:
            raise InputError("give a domain or points, not both")

    def in_strict_language(self) -> Request:
        """For code, whose formula is generated. A typed formula is read with its conditions."""
        domain = None if self.domain is None else domain_text(self.domain)
        return replace(self, domain=domain, assume=read_assumptions(self.assume).texts)
