"""`check`: one entry for every kind of kernel."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from kernproof.claim.weights import read_conditional
from kernproof.code.dispatch import check_kernel
from kernproof.code.request import Request
from kernproof.engine.formulas import DEFAULT_TIMEOUT
from kernproof.engine.verdict import Verdict


def check(
    kernel: object,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    *,
    conditional: int = False,
    variogram: bool = False,
    strict: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    seed: int = 0,
    style: Literal["pairwise", "matrix"] | str | None = None,
    parameters: Mapping[str, object] | None = None,
) -> Verdict:
    """Proves or refutes that a kernel is symmetric and positive semidefinite.

    Args:
        kernel: A formula in `x` and `z`, a SymPy expression, a function, a kernel of kernproof,
            scikit-learn, GPyTorch or tinygp, or `"file.py:name"` or `"package.module:name"`
            (which runs that module).
        domain: Where the points lie, such as `"R^3"`. By default, the widest that fits.
        assume: Conditions on the parameters, such as `["c >= 0"]`.
        conditional: Ask only about weights that sum to zero. An order m from 2 asks only about
            those that annihilate the polynomials of degree below m.
        variogram: Ask whether it is 0 on the diagonal, and minus it is conditionally positive.
        strict: Ask whether w'Kw > 0 at distinct points, for all weights that are not all 0.
        timeout: Seconds until the answer is `undecided`; None for no limit.
        seed: The same seed gives the same verdict.
        style: Whether code takes two points (`"pairwise"`) or two batches (`"matrix"`).
            It is detected when left out.
        parameters: For each keyword argument of code, a range such as `"(0,inf)"`, a Hypothesis
            strategy, or a value to hold it at.

    Raises:
        InputError: If the kernel or an argument cannot be read.
    """
    asked = read_conditional(conditional, variogram, strict)
    request = Request(domain, None, assume, asked, timeout, seed, style, parameters)
    return check_kernel(kernel, request)
