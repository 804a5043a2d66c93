"""Reads a domain from text."""

from __future__ import annotations

import re
import string
import unicodedata
from dataclasses import replace

from kernproof.claim.domains.geometry import GEOMETRIES
from kernproof.claim.domains.line import NAMED_LINES, Line
from kernproof.claim.domains.product import MAX_DIMENSION, Block, Domain
from kernproof.claim.numerals import read_rational
from kernproof.claim.parser import MAX_LENGTH
from kernproof.errors import InputError

_PLACES = {
    "line": r"(?:(?P<name>[A-Za-wyz]+\+?)|\{(?P<values>[^{}]*)\}"
    r"|(?P<open>[\[(])(?P<ends>[^\[\](){}]*)(?P<close>[\])]))",
    "power": r"(?:\s*(?:\^|\*\*)\s*(?P<power>[0-9]+|[a-wyz]))?",
}
_FORMS = "domains look like R, R^3, R^n, [0,1]^2, (0,inf), Z, N+, {0,1}^n, S^2, ball^3, simplex^3"


def _pattern(spelling: str) -> re.Pattern[str]:
    pieces = (
        r"\s*".join(map(re.escape, text.split(" "))) + _PLACES.get(place or "", "")
        for text, place, _, _ in string.Formatter().parse(spelling)
    )
    return re.compile(rf"\s*{''.join(pieces)}\s*")


_PATTERNS = {kind: _pattern(geometry.spelling) for kind, geometry in GEOMETRIES.items()}


def parse_domain(text: str) -> Domain:
    if not isinstance(text, str):
        raise InputError(f"a domain is text, not {type(text).__name__}", suggestion=_FORMS)
    if len(text) > MAX_LENGTH:
        raise InputError(f"the domain is too long: the limit is {MAX_LENGTH:,} characters")
    source = unicodedata.normalize("NFKC", re.sub("([⁰¹²³⁴-⁹ⁿ]+)", r"^\1", text))
    source = source.replace("−", "-").replace("∞", "inf").replace("×", " x ")
    blocks, position = [], 0
    while True:
        matches = [(kind, pattern.match(source, position)) for kind, pattern in _PATTERNS.items()]
        kind, match = max(matches, key=lambda pair: pair[1].end() if pair[1] else 0)
        position = match.end() if match else position
        if not match or source[position : position + 1] not in ("", "x"):
            raise InputError("unknown domain", source, (position, len(source)), suggestion=_FORMS)
        try:
            blocks.append(_read_block(kind, match))
        except InputError as error:
            raise InputError(error.message, source, match.span(), "", error.suggestion) from None
        if position == len(source):
            break
        position += 1
    domain = Domain(tuple(blocks))
    if len(blocks) > 1 and any(block.size is None for block in blocks):
        raise InputError("the factors of a product need fixed dimensions, not ^n", source)
    if (domain.dimension or 0) > MAX_DIMENSION:
        raise InputError(f"the dimension is too large: the limit is {MAX_DIMENSION:,}", source)
    return domain


def _read_block(kind: str, match: re.Match[str]) -> Block:
    geometry, power = GEOMETRIES[kind], match["power"] or "1"
    if not power.isdigit() and power != "n":
        raise InputError(f"unknown dimension {power}", suggestion="write ^n for every dimension")
    size = None if power == "n" else int(read_rational(power))
    if size == 0:
        raise InputError("a dimension is at least 1")
    if geometry.line and not match["power"]:
        name = match[0].strip()
        raise InputError(f"{name} needs a dimension", suggestion=f"write {name}^2 or {name}^n")
    return Block(kind, size and size + geometry.extra_entries, geometry.line or _read_line(match))


def _read_line(match: re.Match[str]) -> Line:
    if not (name := match["name"]):
        return _read_interval(match) if match["open"] else _read_set(match)
    if name not in NAMED_LINES:
        names = [*NAMED_LINES, *(each.spelling.partition("{")[0] for each in GEOMETRIES.values())]
        close = [known for known in names if known.lower() == name.lower()]
        advice = f"did you mean {close[0]}?" if close else _FORMS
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
