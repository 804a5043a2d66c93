"""Exact Taylor coefficients at 0 of a function of one number, which is written x."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from kernproof.checker import insist
from kernproof.checker.algebra import NOUGHT, UNIT, Context, Term
from kernproof.checker.features import whole_number
from kernproof.claim.expr import Expr, X, call, walk
from kernproof.claim.functions import FUNCTIONS, is_reduction


class Taylor:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: dict[Expr, list[Term]] = {}

    def __call__(self, node: Expr, count: int) -> list[Term]:
        """The first `count` coefficients."""
        for size in range(len(self._known.get(node, ())) + 1, count + 1):
            # One at a time: a function's next coefficient needs only its derivative's last.
            coefficient = self._coefficient(node, size - 1)
            self._known.setdefault(node, []).append(self._context.algebra.canonical(coefficient))
        return self._known.get(node, [])[:count]

    def _coefficient(self, node: Expr, k: int) -> Term:
        context, op, args = self._context, node.op, node.args
        if not node.points:
            return NOUGHT if k else context.term(node)
        if node == X:
            return UNIT if k == 1 else NOUGHT
        if op == "+":
            return Term.sum(self(arg, k + 1)[k] for arg in args)
        if op == "neg":
            return -self(args[0], k + 1)[k]
        if op == "*":
            rest = node.with_args(args[1:]) if args[2:] else args[1]
            return _convolved(self(args[0], k + 1), self(rest, k + 1))
        if op == "/":
            return _convolved(self(args[0], k + 1), self(args[1] ** -1, k + 1))
        if op == "^":
            return self._of_power(node, k)
        is_smooth = op in FUNCTIONS and op != "abs" and not is_reduction(node)
        partials = FUNCTIONS[op].partials(*args) if is_smooth else [None] * len(args)
        varying = [(a, d) for a, d in zip(args, partials, strict=True) if a.points and d]
        insist(len(varying) == sum(bool(a.points) for a in args), f"{op} has no power series")
        if not k:
            return context.term(call(op, *(self(arg, 1)[0].expr() for arg in args)))
        return Term.sum(
            _convolved(
                [c.scaled(Fraction(j, k)) for j, c in enumerate(self(arg, k + 1))][1:],
                self(partial, k),
            )
            for arg, partial in varying
        )

    def _of_power(self, node: Expr, k: int) -> Term:
        context, (base, exponent) = self._context, node.args
        if exponent.points:
            return self(call("exp", exponent * call("log", base)), k + 1)[k]
        whole = whole_number(context, exponent)
        if whole is not None and whole < 2:
            return self(base, k + 1)[k] if whole else NOUGHT if k else UNIT
        if whole is not None:
            halves = (self(base**part, k + 1) for part in (whole // 2, whole - whole // 2))
            return _convolved(*halves)
        u = self(base, k + 1)
        if not k:
            return context.term(u[0].expr() ** exponent)
        # From u w' = p u' w, for w = u^p.
        p, w = context.term(exponent), self(node, k)
        parts = ((p.scaled(j) - Term.number(k - j)) * u[j] * w[k - j] for j in range(1, k + 1))
        return Term.sum(parts) * context.term(1 / (k * u[0].expr()))


def _convolved(left: list[Term], right: list[Term]) -> Term:
    return Term.sum(a * b for a, b in zip(left, reversed(right), strict=True) if a and b)


def degree(context: Context, node: Expr) -> int | None:
    """A bound on its degree, if it has the form of a polynomial."""
    if not node.points or node == X:
        return len(node.points)
    degrees = [bound for arg in node.args if (bound := degree(context, arg)) is not None]
    if len(degrees) < len(node.args):
        return None
    if node.op in ("+", "neg", "*") or (node.op == "/" and not degrees[1]):
        return sum(degrees) if node.op == "*" else max(degrees)
    whole = whole_number(context, node.args[1]) if node.op == "^" else None
    return None if whole is None else degrees[0] * whole


def analytic_if(context: Context, function: Expr) -> Iterator[Expr]:
    """Comparisons that keep x away from every singularity of the function."""
    for node in walk(function):
        if not (node.points and node.args):
            continue
        inner = node.args[-1 if node.op == "/" else 0]
        if node.op == "/" and inner.points:
            yield call("!=", inner, 0)
        elif node.op == "^" and not node.args[1].points and context.normal.is_integer(node.args[1]):
            if not context.holds(node.args[1] >= 0):
                yield call("!=", inner, 0)
        elif node.op in ("^", "sqrt", "log"):
            yield inner > 0
        elif node.op in ("asin", "acos"):
            yield from (inner > -1, inner < 1)
        elif node.op == "tan":
            yield call("!=", call("cos", inner), 0)
