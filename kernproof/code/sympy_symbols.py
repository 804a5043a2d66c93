"""Tells which SymPy symbols are points, entries and parameters, and what each is declared to be."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from itertools import count
from typing import Any

import sympy

from kernproof.claim.expr import Expr, X, Z, parameter
from kernproof.code.libraries.ranges import RESERVED
from kernproof.errors import InputError

NAME_THE_POINTS = "name the two points with Lambda((s, t), expression)"

_SECOND_POINTS = ("z", "y", "x'")
_ENTRY = re.compile(r"([xyz])('?)_?\{?([0-9]+)\}?('?)")
_GLUED = re.compile(r"(?:[xyz](?:_?[0-9]+)?){2,}")
_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<="}
_LINES = {">": "(0,inf)", "<": "(-inf,0)", ">=": "[0,inf)", "<=": "(-inf,0]"}


def assign_roles(kernel: Any, assumed: Collection[str]) -> dict[Any, Expr]:
    """A point, an entry or a parameter for each symbol, and never the same for two of them.

    A symbol whose name is in `assumed` is a parameter.
    """
    is_lambda = isinstance(kernel, sympy.Lambda)
    free = (kernel.expr if is_lambda else kernel).free_symbols
    symbols = sorted((s for s in free if not isinstance(s, sympy.Indexed)), key=_order)
    candidates = [symbol for symbol in symbols if symbol.name not in assumed]
    roles = _of_lambda(kernel, candidates) if is_lambda else _by_name(candidates)
    for role, times in Counter(roles.values()).items():
        if times > 1:
            twins = " and ".join(sympy.srepr(each) for each in roles if roles[each] == role)
            advice = "use one symbol for it, or give the other a new name"
            raise InputError(f"{twins} differ, but both would be {role}", suggestion=advice)
    return roles | name_parameters([each for each in symbols if each not in roles], assumed)


def _order(symbol: Any) -> tuple[bool, str, str]:
    """Plain names come first, so that they keep their spelling."""
    return _identifier(symbol) != symbol.name, symbol.name, sympy.srepr(symbol)


def _spelling(symbol: Any) -> str:
    return unicodedata.normalize("NFKC", symbol.name).replace("′", "'")


def _of_lambda(kernel: Any, symbols: list[Any]) -> dict[Any, Expr]:
    if len(kernel.signature) != 2:
        raise InputError("a SymPy Lambda for a kernel takes two points")
    roles: dict[Any, Expr] = {}
    for argument, point in zip(kernel.signature, (X, Z), strict=True):
        if isinstance(argument, sympy.Tuple):
            roles |= {entry: point.entry(index) for index, entry in enumerate(argument)}
        else:
            roles[argument.label if isinstance(argument, sympy.IndexedBase) else argument] = point
    if not roles.keys().isdisjoint(kernel.expr.free_symbols):
        return roles
    points = {_spelling(symbol): role for symbol, role in roles.items()}
    for symbol in symbols:
        if _spelling(symbol) in points:
            raise InputError(f"{sympy.srepr(symbol)} is not the Lambda's own {symbol.name}")
    return _entries(symbols, points)


def _by_name(symbols: list[Any]) -> dict[Any, Expr]:
    """Beside a whole point, `x0` is a parameter, as a centre is, unless `z0` occurs too."""
    names = set(map(_spelling, symbols))
    for name in sorted(filter(_GLUED.fullmatch, names)):
        advice = f"for a parameter, mention {name} in an assumption"
        raise InputError(f"the symbol {name} looks like a product of points", suggestion=advice)
    owners = {entry[0] for entry in map(_as_entry, symbols) if entry}
    uses_entries = "x" in owners and "x" not in names
    present = owners if uses_entries else names
    points = {"x": X, next((name for name in _SECOND_POINTS if name in present), "z"): Z}
    whole = {symbol: points[_spelling(symbol)] for symbol in symbols if _spelling(symbol) in points}
    if whole and owners >= points.keys():
        advice = f"write the points either whole or by their entries, or {NAME_THE_POINTS}"
        raise InputError("the points occur both whole and with subscripts", suggestion=advice)
    return whole or _entries(symbols, points)


def _as_entry(symbol: Any) -> tuple[str, int] | None:
    match = _ENTRY.fullmatch(_spelling(symbol))
    return (match[1] + match[2] + match[4], int(match[3])) if match else None


def _entries(symbols: list[Any], points: dict[str, Expr]) -> dict[Any, Expr]:
    """They count from 1, unless an entry 0 occurs."""
    entries = {each: entry for each in symbols if (entry := _as_entry(each)) and entry[0] in points}
    first = int(all(index > 0 for _, index in entries.values()))
    return {each: points[name].entry(index - first) for each, (name, index) in entries.items()}


def name_parameters(symbols: list[Any], assumed: Collection[str]) -> dict[Any, Expr]:
    """Names that the parser reads back as they are, with a number where two would be alike."""
    wanted = {symbol: _identifier(symbol) for symbol in symbols}
    times = Counter(wanted.values())
    names: dict[Any, str] = {}
    for symbol, name in wanted.items():
        if name in assumed and times[name] > 1:
            raise InputError(f"an assumption names {name}, which could be {times[name]} symbols")
        if name in names.values() or (name in RESERVED and name not in assumed):
            taken = {*names.values(), *times}
            spellings = (f"{name}_{index if index > 1 else ''}" for index in count(1))
            name = next(spelling for spelling in spellings if spelling not in taken)
        names[symbol] = name
    return {symbol: parameter(name) for symbol, name in names.items()}


def _identifier(symbol: Any) -> str:
    name = re.sub(r"\W", "", _spelling(symbol).replace("'", "_prime").replace("π", "pi"))
    return name if name.isidentifier() else f"p{name}"


def require_real(symbol: Any) -> None:
    if symbol.is_real is False or not symbol.is_commutative:
        raise InputError(f"{symbol} is declared not to be a real number, and a kernel's are real")


def _sign(symbol: Any) -> str:
    holding = (sign for name, sign in _SIGNS.items() if getattr(symbol, f"is_extended_{name}"))
    return "==" if symbol.is_zero else next(holding, "!=" if symbol.is_zero is False else "")


def declared_assumptions(symbol: Any, name: str) -> list[str]:
    """As much of the declaration as assumptions can say; `admits` knows the rest."""
    texts = {
        f"{name} {_sign(symbol)} 0": _sign(symbol),
        f"integer({name})": symbol.is_integer,
        f"{name} >= 2": symbol.is_prime or symbol.is_composite,
    }
    return [text for text, holds in texts.items() if holds]


def declared_line(symbol: Any) -> str:
    """The least line of the language that holds all values of a point's symbol."""
    if symbol.is_integer:
        return {">": "N+", ">=": "N"}.get(_sign(symbol), "Z")
    return _LINES.get(_sign(symbol), "R")


def admits(symbol: Any, value: Fraction) -> bool:
    """Whether the value is surely all that the symbol is declared to be: even, say, or prime."""
    number = sympy.Rational(value)
    facts = symbol.assumptions0.items()
    return all(getattr(number, f"is_{fact}", None) is holds for fact, holds in facts)
