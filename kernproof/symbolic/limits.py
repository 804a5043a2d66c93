"""SymPy's guess at a limit. Nothing here is trusted: what comes of it is checked as a new claim."""

from __future__ import annotations

from typing import Any

import sympy

from kernproof.claim import Expr, parse_expression
from kernproof.claim.expr import E, parameter, substitute, walk
from kernproof.claim.functions import is_entrywise
from kernproof.errors import InputError
from kernproof.symbolic.features.to_sympy import OPERATIONS

_SYMPY_FAILURES = (NotImplementedError, ValueError, TypeError, ArithmeticError, sympy.PoleError)


def limit_at_zero(expr: Expr, gap: Expr) -> Expr | None:
    """The finite limit as the part `gap` goes to 0 and the other parts stay as they are."""
    translation = _Translation(gap)
    one_sided = gap.op in ("norm", "abs", "sqrt", "^")
    try:
        formula = translation.forth(expr)
        limit = _from_above(formula, translation.gap)
        other = limit if one_sided else sympy.limit(formula, translation.gap, 0, "-")
    except _SYMPY_FAILURES:
        return None
    # Where the other side is not real, the domain does not reach it.
    return translation.back(limit) if other == limit or other.has(sympy.I) else None


def _from_above(formula: Any, gap: Any) -> Any:
    """SymPy cannot expand K of a symbolic order, so its leading term is put in (DLMF 10.30.2)."""
    leading = formula.replace(
        lambda node: isinstance(node, sympy.besselk) and node.order.is_positive,
        lambda node: sympy.gamma(node.order) / 2 * (node.argument / 2) ** -node.order,
    )
    positive = sympy.Dummy(positive=True)
    return sympy.simplify(sympy.limit(leading.subs(gap, positive), positive, 0, "+"))


def without_the_hole(expr: Expr, gap: Expr) -> Expr | None:
    """The formula with the vanishing factor cancelled, as sin(t)/t is sinc(t), if it can be."""
    translation = _Translation(gap)
    formula = translation.forth(expr).replace(sympy.sin, lambda t: t * sympy.sinc(t))
    for candidate in (formula, sympy.factor(formula)):
        if sympy.denom(sympy.together(candidate)).subs(translation.gap, 0).is_nonzero:
            return None if candidate.has(sympy.besselk, sympy.log) else translation.back(candidate)
    return None


class _Translation:
    """Parts that do not hold the gap travel as symbols, so SymPy never meets a vector."""

    def __init__(self, gap: Expr) -> None:
        self.gap = sympy.Symbol("t0", real=True)
        self._part = gap
        self._symbols = {gap: self.gap}

    def forth(self, node: Expr) -> Any:
        if node.op == "num":
            return sympy.Rational(node.data)
        if node.op in ("pi", "e"):
            return sympy.pi if node.op == "pi" else sympy.E
        opened = node != self._part and (not node.points or self._part in walk(node))
        if opened and node.op in OPERATIONS and is_entrywise(node) and node.op != "where":
            return OPERATIONS[node.op](*map(self.forth, node.args))
        if node not in self._symbols:
            if self._part in walk(node):
                raise NotImplementedError(node.op)
            self._symbols[node] = sympy.Symbol(f"t{len(self._symbols)}", positive=True)
        return self._symbols[node]

    def back(self, formula: Any) -> Expr | None:
        if formula.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.I):
            return None
        parts = {parameter(symbol.name): node for node, symbol in self._symbols.items()}
        try:
            return substitute(parse_expression(str(formula)), parts | {parameter("E"): E})
        except InputError:
            return None
