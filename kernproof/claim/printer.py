"""Expressions as text that parses back to the same tree."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Protocol

from kernproof.claim.numerals import write_rational

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BINDERS = {"integral": "integral", "sum over": "sum", "prod over": "prod"}  # with their spelling

_COMPARISON, _SUM, _NEGATION, _PRODUCT, _POWER, _ATOM = range(6)
_PRECEDENCE = {
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    "+": _SUM,
    "neg": _NEGATION,
    **dict.fromkeys("*/@", _PRODUCT),
    "^": _POWER,
}


class Node(Protocol):
    """What printing reads of an `Expr`, whose own `repr` is built on this module."""

    def __hash__(self) -> int: ...
    @property
    def op(self) -> str: ...
    @property
    def args(self) -> tuple[Node, ...]: ...
    @property
    def data(self) -> Any: ...


@lru_cache(maxsize=1 << 14)  # each side condition words its failure before it is tested
def to_text(expr: Node, nested: bool = False) -> str:
    op, args = expr.op, expr.args
    if op == "num":
        text = write_rational(expr.data)
        return f"({text})" if "/" in text else text
    if not args:
        return str(expr.data or op)
    if op == "+":
        return _sum(args, nested)
    if op == "neg":
        return "-" + _operand(args[0], _PRODUCT)
    if op in ("*", "/", "@"):
        first = _operand(args[0], _POWER if op == args[0].op == "*" else _PRODUCT)
        sign = " @ " if op == "@" else op
        return sign.join([first, *(_operand(arg, _POWER) for arg in args[1:])])
    if op == "^":
        exponent = _operand(args[1], _ATOM)
        if exponent.startswith(("T(", "T[")):  # x^T(z) is a transpose
            exponent = f"({exponent})"
        return f"{_operand(args[0], _ATOM)}^{exponent}"
    if op in COMPARISONS:
        return f"{to_text(args[0], nested)} {op} {to_text(args[1], nested)}"
    if op in ("index", "slice"):
        ends = expr.data if op == "slice" else (expr.data,)
        place = ":".join("" if end is None else str(end) for end in ends)
        return f"{_operand(args[0], _ATOM)}[{place}]"
    if op in ("transpose", "any entry"):
        return _operand(args[0], _ATOM) + (".T" if op == "transpose" else "[*]")
    if op == "entry":
        return f"{_operand(args[0], _ATOM)}[{','.join(to_text(arg, True) for arg in args[1:])}]"
    comma = "," if all(map(_is_short, args)) else ", "
    inside = comma.join(to_text(arg, nested=True) for arg in args)
    return f"[{inside}]" if op == "list" else f"{expr.data or BINDERS.get(op, op)}({inside})"


def _operand(expr: Node, least: int) -> str:
    text = to_text(expr, nested=True)
    return text if _PRECEDENCE.get(expr.op, _ATOM) >= least else f"({text})"


def _sum(terms: tuple[Node, ...], nested: bool) -> str:
    gap = "" if nested and all(map(_is_short, terms)) else " "
    text = _operand(terms[0], _NEGATION)
    for term in terms[1:]:
        sign, body = ("-", term.args[0]) if term.op == "neg" else ("+", term)
        text += f"{gap}{sign}{gap}{_operand(body, _PRODUCT)}"
    return text


def _is_short(expr: Node) -> bool:
    return not expr.args or (expr.op in ("neg", "index", "slice") and _is_short(expr.args[0]))
