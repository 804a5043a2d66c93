"""`check`: one entry for every kind of kernel."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Literal

from kernproof.code import reference
from kernproof.engine.formulas import DEFAULT_TIMEOUT, check_formula
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError


def check(
    kernel: object,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    *,
    conditional: bool = False,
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
        conditional: Ask only about weights that sum to zero.
        timeout: Seconds until the answer is `undecided`; None for no limit.
        seed: The same seed gives the same verdict.
        style: Whether code takes two points (`"pairwise"`) or two batches (`"matrix"`).
            It is detected when left out.
        parameters: For each keyword argument of code, a range such as `"(0,inf)"`, a Hypothesis
            strategy, or a value to hold it at.

    Raises:
        InputError: If the kernel or an argument cannot be read.
    """
    if isinstance(kernel, str):
        kernel = load_kernel(kernel)
    if not isinstance(kernel, str) and not is_sympy(kernel):
        from kernproof.code.deciding import check_code
        from kernproof.code.request import Request

        request = Request(domain, None, assume, conditional, timeout, seed, style, parameters)
        return check_code(kernel, request)
    if style is not None:
        raise InputError("a style is for code, and this kernel is a formula")
    if parameters:
        raise InputError(
            "parameters= is for the keyword arguments of code",
            suggestion='for a formula, write assumptions such as "c >= 0"',
        )
    if isinstance(kernel, str):
        return check_formula(
            kernel, domain, assume, conditional=conditional, timeout=timeout, seed=seed
        )
    from kernproof.code.expressions import check_sympy

    return check_sympy(kernel, domain, assume, conditional, timeout, seed)


def load_kernel(text: str) -> object:
    """The object that a reference names. A formula stays as it is."""
    return reference.load(text) if reference.is_reference(text) else text


def is_sympy(kernel: object) -> bool:
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(kernel, sympy.Basic | sympy.MatrixBase)
