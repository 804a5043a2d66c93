"""A radial kernel's spectral density in closed form, from the checker's table of transforms."""

from __future__ import annotations

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context
from kernproof.checker.rules import HALF_LINE, spectrum_of
from kernproof.claim import Expr
from kernproof.claim.expr import PI, ZERO, X, Z, add, at, call, substitute
from kernproof.symbolic.forms import written
from kernproof.symbolic.proof.tactics.spectra import members_of


def density_formula(context: Context, kernel: Expr, frequency: Expr) -> Expr:
    """S, with k(x,z) the integral of S(|w|) cos(w.(x-z)) over all w. Raises UnprovedError."""
    size, line = context.scope.domain.dimension, context.on(HALF_LINE)
    if not size:
        raise UnprovedError("the dimension is not fixed")
    rest = [ZERO] * (size - 1)
    ends = (call("list", X, *rest), call("list", 0, *rest)) if rest else (X, ZERO)
    profile = at(kernel, *ends)
    members = members_of(line, line.term(profile))
    if not members:
        raise UnprovedError("the table of transforms does not have it")
    terms = [
        (weight.expr(), spectrum_of(line, family, call("list", k, written(a), written(b)), size))
        for (family, k, a, b), weight in members.items()
    ]
    function = add(weight * pair.function for weight, pair in terms)
    context.require_equal(kernel, at(function, call("norm", X - Z)))
    transform = add(weight * pair.unit * pair.transform for weight, pair in terms)
    density = written(line.term(at(transform, X**2) / (2 * PI) ** size))
    return substitute(density, {X: frequency})
