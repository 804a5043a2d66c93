"""Reads a domain from text."""

from __future__ import annotations

import re
import string
import unicodedata
from dataclasses import replace
from fractions import Fraction

from kernproof.claim.domains.geometry import GEOMETRIES
from kernproof.claim.domains.line import NAMED_LINES, Line
from kernproof.claim.domains.product import LATLON, MAX_DIMENSION, Block, Domain, Ends
from kernproof.claim.expr import DIMENSION, INF, Expr, walk
from kernproof.claim.numbers import rational_value
from kernproof.claim.numerals import read_rational
from kernproof.claim.parser import MAX_LENGTH, parse_expression
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError

_BRACKETED = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"  # three deep
_PLACES = {
    "line": r"(?:(?P<name>[A-Za-wyz]+\+?)|\{(?P<values>[^{}]*)\}"
    rf"|(?P<open>[\[(])(?P<ends>(?:[^\[\](){{}}]|{_BRACKETED})*)(?P<close>[\])]))",
    "power": r"(?:\s*(?:\^|\*\*)\s*(?P<power>[0-9]+|dim\(x\)|[A-Za-wy]))?",
}
FORMS = "domains look like R, R^3, R^n, [0,1]^2, (0,inf), Z, N+, {0,1}^n, S^2, ball^3, simplex^3"


def _pattern(spelling: str) -> re.Pattern[str]:
    pieces = (
        r"\s*".join(map(re.escape, text.split(" "))) + _PLACES.get(place or "", "")
        for text, place, _, _ in string.Formatter().parse(spelling)
    )
    return re.compile(rf"\s*{''.join(pieces)}\s*")


_PATTERNS = {kind: _pattern(geometry.spelling) for kind, geometry in GEOMETRIES.items()}


def parse_domain(text: str) -> Domain:
    if not isinstance(text, str):
        raise InputError(f"a domain is text, not {type(text).__name__}", suggestion=FORMS)
    if len(text) > MAX_LENGTH:
        raise InputError(f"the domain is too long: the limit is {MAX_LENGTH:,} characters")
    source = unicodedata.normalize("NFKC", re.sub("([⁰¹²³⁴-⁹ⁿ]+)", r"^\1", text))
    source = source.replace("−", "-").replace("∞", "inf").replace("×", " x ")
    blocks: list[Block] = []
    position = 0
    while True:
        matches = [(kind, pattern.match(source, position)) for kind, pattern in _PATTERNS.items()]
        kind, match = max(matches, key=lambda pair: pair[1].end() if pair[1] else 0)
        position = match.end() if match else position
        if not match or source[position : position + 1] not in ("", "x"):
            raise InputError("unknown domain", source, (position, len(source)), suggestion=FORMS)
        try:
            blocks += LATLON if match[0].strip() == "latlon" else [_read_block(kind, match)]
        except InputError as error:
            raise InputError(error.message, source, match.span(), "", error.suggestion) from None
        if position == len(source):
            break
        position += 1
    domain = Domain(tuple(blocks))
    if sum(block.size is None for block in blocks) > 1:
        raise InputError("only one factor of a product may be of every dimension", source)
    if domain.least_dimension > MAX_DIMENSION:
        raise InputError(f"the dimension is too large: the limit is {MAX_DIMENSION:,}", source)
    return domain


def _read_block(kind: str, match: re.Match[str]) -> Block:
    geometry, power = GEOMETRIES[kind], match["power"] or "1"
    if power == "e":
        raise InputError("e is a constant, and no dimension", suggestion="write ^n or ^d")
    size = int(read_rational(power)) if power.isdigit() else None
    if size == 0:
        raise InputError("a dimension is at least 1")
    if geometry.line and not match["power"]:
        name = match[0].strip()
        raise InputError(f"{name} needs a dimension", suggestion=f"write {name}^2 or {name}^n")
    formulas = None if geometry.line or not match["open"] else _read_formulas(match)
    line = geometry.line or (_rational_part(formulas) if formulas else _read_line(match))
    if kind == "punctured" and (formulas or Fraction(0) not in line or Fraction(1) not in line):
        raise InputError("the origin can only be taken from a set that holds 0 and 1, such as R^n")
    name = "" if size or power == "n" else power
    return Block(kind, size and size + geometry.extra_entries, line, formulas, name)


def _read_formulas(match: re.Match[str]) -> Ends | None:
    """The ends of an interval, unless both are plain numbers."""
    try:
        _read_interval(match)
    except InputError:
        ends = parse_expression("[" + re.sub(r"\boo\b", "inf", match["ends"]) + "]").args
        if len(ends) != 2 or all(each in (INF, -INF) or _is_numeral(each) for each in ends):
            raise
    else:
        return None
    low, high = (None if end == far else end for end, far in zip(ends, (-INF, INF), strict=True))
    for end in filter(None, (low, high)):
        try:
            is_number = not (end.points or Shapes(1)(end) or DIMENSION in walk(end))
        except ShapeError:
            is_number = False
        if not is_number:
            raise InputError(f"{end} cannot be the end of an interval")
    return Ends(low, high, not low or match["open"] == "(", not high or match["close"] == ")")


def _is_numeral(end: Expr) -> bool:
    return all(node.op in ("num", "neg", "/") for node in walk(end))


def _rational_part(ends: Ends) -> Line:
    low, high = (rational_value(end) if end else None for end in (ends.low, ends.high))
    return Line(low, high, low is None or ends.low_open, high is None or ends.high_open)


def _read_line(match: re.Match[str]) -> Line:
    if not (name := match["name"]):
        return _read_interval(match) if match["open"] else _read_set(match)
    if name not in NAMED_LINES:
        names = [*NAMED_LINES, *(each.spelling.partition("{")[0] for each in GEOMETRIES.values())]
        close = [known for known in names if known.lower() == name.lower()]
        advice = f"did you mean {close[0]}?" if close else FORMS
        raise InputError(f"unknown domain {name}", suggestion=advice)
    return NAMED_LINES[name]


def _read_set(match: re.Match[str]) -> Line:
    if not match["values"].strip():
        raise InputError("this set is empty")
    values = tuple(sorted(set(map(read_rational, match["values"].split(",")))))
    integer = all(value.denominator == 1 for value in values)
    return Line(values[0], values[-1], False, False, integer, values)


def _read_interval(match: re.Match[str]) -> Line:
    ends = [end.strip().replace("oo", "inf") for end in match["ends"].split(",")]
    if len(ends) != 2:
        raise InputError("an interval has two ends, as in [0,1]")
    low = None if ends[0] == "-inf" else read_rational(ends[0])
    high = None if ends[1] in ("inf", "+inf") else read_rational(ends[1])
    line = Line(
        low, high, low is None or match["open"] == "(", high is None or match["close"] == ")"
    )
    if low is None or high is None or low < high:
        return line
    if low not in line:
        raise InputError("this interval is empty")
    return replace(line, integer=low.denominator == 1, values=(low,))
