"""Sends a kernel to the reader of its kind: a formula, a SymPy expression, or code."""

from __future__ import annotations

import sys

from kernproof.code import reference
from kernproof.code.request import Request
from kernproof.engine.formulas import check_formula
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError


def check_kernel(kernel: object, request: Request) -> Verdict:
    if isinstance(kernel, str):
        kernel = load_kernel(kernel)
    if not isinstance(kernel, str) and not is_sympy(kernel):
        from kernproof.code.checking import check_code

        return check_code(kernel, request)
    if request.style is not None:
        raise InputError("a style is for code, and this kernel is a formula")
    if request.parameters:
        raise InputError(
            "parameters= is for the keyword arguments of code",
            suggestion='for a formula, write assumptions such as "c >= 0"',
        )
    domain, assume, conditional = request.domain, request.assume, request.conditional
    timeout, seed = request.timeout, request.seed
    if isinstance(kernel, str):
        return check_formula(
            kernel, domain, assume, conditional=conditional, timeout=timeout, seed=seed
        )
    from kernproof.code.sympy_claims import check_sympy

    return check_sympy(kernel, domain, assume, conditional, timeout, seed)


def load_kernel(text: str) -> object:
    """The object that a reference names. A formula stays as it is."""
    return reference.load(text) if reference.is_reference(text) else text


def is_sympy(kernel: object) -> bool:
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(kernel, sympy.Basic | sympy.MatrixBase)
