"""Reads a SymPy expression as a formula, with what its symbols are declared to be."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from kernproof.claim.expr import PI, E, Expr, X, Z, add, call, multiply, number
from kernproof.claim.functions import FUNCTIONS
from kernproof.code.sympy_symbols import assign_roles, require_real
from kernproof.code.tracing.constants import decimal, has_tiny_or_rounded_constant, recognise
from kernproof.errors import InputError


def _as_call(node: Any) -> tuple[str, list[Any]] | None:
    """The function of the language that SymPy's node is, and its arguments."""
    if isinstance(node, sympy.KroneckerDelta):
        return "delta", list(node.args)
    for name, function in FUNCTIONS.items():
        if callable(function.sympy):
            wilds = [sympy.Wild(str(index)) for index in range(function.arity)]
            form = function.sympy(sympy, *wilds)
            if type(form) is type(node) and (found := node.match(form)):
                return name, [found[wild] for wild in wilds]
        elif (function.sympy or name, function.arity) == (type(node).__name__, len(node.args)):
            return name, list(node.args)
    return None


@dataclass
class Reading:
    formula: Expr = X
    scalars: dict[Any, Expr] = field(default_factory=dict)  # how each scalar symbol was read
    readings: dict[str, str] = field(default_factory=dict)
    lengths: set[Any] = field(default_factory=set)  # of the points that are matrix symbols


def read_sympy(kernel: Any, assumed: Collection[str] = ()) -> Reading:
    """The points are x and z (or y, or x'); x0, x1, ... or x[0], x[1], ... are their entries."""
    expression = kernel.expr if isinstance(kernel, sympy.Lambda) else kernel
    if isinstance(expression, sympy.MatrixExpr) and expression.shape != (1, 1):
        raise InputError(f"{expression} has the shape {expression.shape}, and is not one number")
    if isinstance(expression, sympy.MatrixBase) and expression.shape == (1, 1):
        expression = expression[0, 0]
    return read_with_roles(expression, assign_roles(kernel, assumed))


def read_with_roles(expression: Any, roles: Mapping[Any, Expr]) -> Reading:
    reader = _Reader(roles)
    reader.reading.formula = reader.read(expression)
    return reader.reading


def has_rounded_float(expression: Any) -> bool:
    return any(
        has_tiny_or_rounded_constant(recognise(float(each)))
        for each in expression.atoms(sympy.Float)
    )


class _Reader:
    def __init__(self, roles: Mapping[Any, Expr]) -> None:
        self._roles = roles
        self.reading = Reading()

    def read(self, node: Any) -> Expr:
        if isinstance(node, sympy.Symbol):
            return self._scalar(node, self._roles[node])
        if isinstance(node, sympy.MatrixSymbol) and self._is_point(node) and 1 in node.shape:
            self.reading.lengths.add(node.rows * node.cols)
            return self._roles[node]
        if isinstance(node, sympy.Indexed) and self._is_point(node.base.label):
            entry = self._roles[node.base.label].entry(self._whole(*node.indices))
            return self._scalar(node, entry)
        if isinstance(node, sympy.matrices.expressions.matexpr.MatrixElement):
            vector = self.read(node.parent)
            return (
                vector
                if node.parent.shape == (1, 1)
                else vector.entry(self._whole(node.i + node.j))
            )
        if isinstance(node, sympy.MatrixBase):
            rows = (Expr("list", tuple(map(self.read, row))) for row in node.tolist())
            return Expr("list", tuple(rows))
        if isinstance(node, sympy.Rational):
            return number(Fraction(node.p, node.q))
        if isinstance(node, sympy.Float):
            exact = recognise(float(node))
            if exact != decimal(float(node)):
                self.reading.readings[str(exact)] = repr(float(node))
            return exact
        if node in (sympy.pi, sympy.E):
            return PI if node == sympy.pi else E
        return self._compound(node)

    def _compound(self, node: Any) -> Expr:
        name = type(node).__name__
        if name == "Piecewise":
            if node.args[-1].cond is not sympy.true:
                raise InputError("the last condition of a Piecewise must be True")
            value = self.read(node.args[-1].expr)
            for piece in reversed(node.args[:-1]):
                value = self._where(piece.cond, self.read(piece.expr), value)
            return value
        if name in ("Sum", "Product") and not (expanded := node.doit()).has(type(node)):
            return self.read(expanded)
        if name == "Transpose" and isinstance(node.arg, sympy.MatrixSymbol | sympy.MatAdd):
            return self.read(node.arg)
        if name == "MatMul":
            scale, matrices = node.as_coeff_matrices()
            product = reduce(lambda a, b: a @ b, map(self.read, matrices))
            return product if scale == 1 else self.read(scale) * product
        if name in ("Mul", "Pow"):
            return self._product(node)
        if name in ("Add", "MatAdd"):
            return add(map(self.read, node.as_ordered_terms() if name == "Add" else node.args))
        if name in ("Min", "Max"):
            return reduce(lambda a, b: call(name.lower(), a, b), map(self.read, node.args))
        if name == "Heaviside":
            t, middle = map(self.read, node.args)
            return call("where", t > 0, 1, call("where", t < 0, 0, middle))
        if name == "ceiling":
            return -call("floor", -self.read(node.args[0]))
        found = _as_call(node)
        if found is None or isinstance(node, sympy.core.function.AppliedUndef):
            raise InputError(f"the claim language has nothing for SymPy's {node}")
        return call(found[0], *map(self.read, found[1]))

    def _product(self, node: Any) -> Expr:
        if node.is_Mul and node.as_coeff_Mul()[0].is_negative:
            return -self.read(sympy.Mul(-node.args[0], *node.args[1:]))
        top, bottom = [], []
        for factor in sympy.Mul.make_args(node):
            if factor.is_Rational:
                top += [number(factor.p)] * (factor.p != 1)
                bottom += [number(factor.q)] * (factor.q != 1)
            elif not factor.is_Pow:
                top.append(self.read(factor))
            elif factor.exp.is_Rational and factor.exp < 0:
                bottom.append(self._power(factor.base, -factor.exp))
            else:
                top.append(self._power(factor.base, factor.exp))
        return multiply(top) / multiply(bottom) if bottom else multiply(top)

    def _power(self, base: Any, exponent: Any) -> Expr:
        if exponent == sympy.S.Half:
            return call("sqrt", self.read(base))
        return self.read(base) if exponent == 1 else self.read(base) ** self.read(exponent)

    def _where(self, test: Any, chosen: Expr, otherwise: Expr) -> Expr:
        if isinstance(test, sympy.And):
            return reduce(
                lambda value, part: self._where(part, value, otherwise), test.args, chosen
            )
        if isinstance(test, sympy.Or):
            return reduce(
                lambda value, part: self._where(part, chosen, value), test.args, otherwise
            )
        if not test.is_Relational:
            raise InputError(f"the claim language has nothing for the condition {test}")
        return call("where", call(test.rel_op, *map(self.read, test.args)), chosen, otherwise)

    def _whole(self, *indices: Any) -> int:
        if len(indices) != 1 or not indices[0].is_Integer:
            raise InputError(
                f"an entry of a point has one whole number for an index, not {indices}"
            )
        return int(indices[0])

    def _is_point(self, symbol: Any) -> bool:
        return self._roles.get(symbol) in (X, Z)

    def _scalar(self, symbol: Any, role: Expr) -> Expr:
        require_real(symbol)
        self.reading.scalars[symbol] = role
        return role
