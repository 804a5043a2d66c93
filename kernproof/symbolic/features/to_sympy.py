"""Builds SymPy expressions from the tree, an entry at a time. No text is evaluated."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cmp_to_key
from itertools import starmap
from typing import Any

import sympy

from kernproof.checker.algebra import Entries, is_generic
from kernproof.checker.features import Table
from kernproof.claim.expr import COMPARISONS, Expr, X, call
from kernproof.claim.functions import FUNCTIONS, in_sums, is_reduction
from kernproof.claim.shapes import Shapes

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "neg": operator.neg,
    "/": operator.truediv,
    "^": operator.pow,
    **{name: function.in_library(sympy) for name, function in FUNCTIONS.items()},
    "where": lambda test, chosen, other: sympy.Piecewise((chosen, test), (other, True)),
}
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E}
_INDEX = sympy.Symbol("i", integer=True)


class Translation:
    """`names` are those of the entries of x and of z. On R^n the entries are x[i] and z[i]."""

    def __init__(self, names: Sequence[str] = (), partners: Sequence[str] = ()) -> None:
        self._symbols = {
            "x": list(map(sympy.Symbol, names)),
            "z": list(map(sympy.Symbol, partners)),
        }
        self._shapes = Shapes(len(names) or None)
        self._entries = Entries(self._shapes, lambda entry: None)
        self.number = cache(self._number)

    def features(self, table: Table) -> tuple[Any, ...]:
        """Monomials have nothing to combine, so their factors are only put in SymPy's order."""
        letters = list(map(self.number, table.letters))
        entries = set(self._symbols["x"])
        if len(entries.intersection(letters)) < len(letters):
            return tuple(map(self.number, table.features()))
        numbers = map(self.number, table.scales)
        scales = [() if scale == 1 else sympy.Mul.make_args(scale) for scale in numbers]
        power = cache(lambda letter, count: letters[letter] ** count)
        rows = [
            [*scales[scale], *starmap(power, Counter(word).items())] for scale, word in table.rows
        ]
        factors = sorted({f for row in rows for f in row}, key=cmp_to_key(sympy.Basic.compare))
        ranks = {factor: -1 if factor.is_Number else rank for rank, factor in enumerate(factors)}
        return tuple(sympy.Mul(*sorted(row, key=ranks.__getitem__), evaluate=False) for row in rows)

    def _number(self, node: Expr) -> Any:
        op, args = node.op, node.args
        if op == "num":
            return sympy.Rational(node.data.numerator, node.data.denominator)
        if op == "point":
            return next(iter(self._symbols[node.data]), sympy.IndexedBase(node.data)[_INDEX])
        if not args:
            return sympy.Symbol(node.data) if op == "param" else _CONSTANTS[op]
        if op == "map":
            return sympy.IndexedBase(str(node))[_INDEX]
        if op == "index" and args[0].op == "point":
            return self._symbols[args[0].data][node.data]
        if op in ("index", "slice", "list", "@"):
            (entry,) = self._entries(node)
            return self.number(call("dot", *args) if entry == node else entry)
        if is_reduction(node):
            return self._reduction(node)
        values = map(self.number, args)
        if op in COMPARISONS:
            return sympy.Rel(*values, op)
        return OPERATIONS[op](*values)

    def _reduction(self, node: Expr) -> Any:
        op, (vector, *others) = node.op, node.args
        if op in ("dot", "norm"):
            return self.number(in_sums(node))
        if op == "delta":
            return sympy.KroneckerDelta(self.number(call("sum", (vector - others[0]) ** 2)), 0)
        entries = list(map(self.number, self._entries(vector)))
        if not is_generic(self._shapes(vector)):
            combine = OPERATIONS.get({"sum": "+", "prod": "*"}.get(op, op))
            return (combine or sympy.Function(node.data))(*entries)
        if op in ("sum", "prod"):
            over = _INDEX, 0, sympy.Symbol("n") - 1
            return (sympy.Sum if op == "sum" else sympy.Product)(entries[0], over)
        whole = sympy.Symbol("x") if vector == X else entries[0].subs(_INDEX, sympy.Symbol(":"))
        return sympy.Function(node.data or op)(whole)
