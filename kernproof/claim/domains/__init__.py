"""Domains: the sets that the points range over."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from kernproof.claim.numerals import read_rational, write_rational
from kernproof.claim.parser import MAX_LENGTH
from kernproof.errors import InputError

MAX_DIMENSION = 10_000


@dataclass(frozen=True)
class Line:
    """The values of one entry: an interval, its integers, or a finite set. None is infinite."""

    low: Fraction | None = None
    high: Fraction | None = None
    low_open: bool = True
    high_open: bool = True
    integer: bool = False
    values: tuple[Fraction, ...] = ()  # sorted; empty unless the set is finite

    def __contains__(self, value: Fraction) -> bool:
        if self.values:
            return value in self.values
        above = self.low is None or value > self.low or (value == self.low and not self.low_open)
        below = (
            self.high is None or value < self.high or (value == self.high and not self.high_open)
        )
        return above and below and (value.denominator == 1 or not self.integer)

    def __str__(self) -> str:
        if self.values:
            return "{" + ",".join(map(_write_end, self.values)) + "}"
        if self.integer or self == REALS:
            return next(name for name, line in NAMED_LINES.items() if line == self)
        low = "-inf" if self.low is None else _write_end(self.low)
        high = "inf" if self.high is None else _write_end(self.high)
        return f"{'(' if self.low_open else '['}{low},{high}{')' if self.high_open else ']'}"


REALS = Line()
NAMED_LINES = {
    "R": REALS,
    "R+": Line(Fraction(0), low_open=False),
    "Z": Line(integer=True),
    "N": Line(Fraction(0), low_open=False, integer=True),
    "N+": Line(Fraction(1), low_open=False, integer=True),
}


@dataclass(frozen=True)
class Block:
    """`size` entries (None for any number), each in `line`; all but a box tie them together."""

    kind: Literal["box", "sphere", "ball", "simplex"]
    size: int | None
    line: Line

    def __contains__(self, point: Sequence[Fraction]) -> bool:
        if not all(entry in self.line for entry in point):
            return False
        if self.kind == "sphere":
            return len(point) >= 2 and sum(entry**2 for entry in point) == 1
        if self.kind == "ball":
            return sum(entry**2 for entry in point) < 1
        return self.kind == "box" or sum(point) == 1

    def __str__(self) -> str:
        power = "n" if self.size is None else self.size - (self.kind == "sphere")
        if self.kind == "box":
            return f"{self.line}^{power}" if power != 1 else str(self.line)
        return f"{'S' if self.kind == 'sphere' else self.kind}^{power}"


_ROUND = {
    "S": Block("sphere", None, Line(Fraction(-1), Fraction(1), False, False)),
    "ball": Block("ball", None, Line(Fraction(-1), Fraction(1))),
    "simplex": Block("simplex", None, Line(Fraction(0), Fraction(1), False, False)),
}


@dataclass(frozen=True)
class Domain:
    """A product of blocks. One block alone may be of every dimension."""

    blocks: tuple[Block, ...]

    @staticmethod
    def box(line: Line = REALS, size: int | None = 1) -> Domain:
        return Domain((Block("box", size, line),))

    @property
    def dimension(self) -> int | None:
        """The number of entries of a point; None for every dimension at once."""
        return sum(block.size or 0 for block in self.blocks) or None

    @property
    def lines(self) -> tuple[Line, ...]:
        """The line of each entry; of the one generic entry where the dimension is free."""
        return tuple(block.line for block in self.blocks for _ in range(block.size or 1))

    def with_dimension(self, entries: int | None) -> Domain:
        """The member of the same family (R^n, S^n) whose points have so many entries."""
        (block,) = self.blocks
        return Domain((replace(block, size=entries),))

    def parts(self) -> Iterator[tuple[Block, slice]]:
        """Each block, with the entries of a point that it holds."""
        start = 0
        for block in self.blocks:
            yield block, slice(start, block.size and start + block.size)
            start += block.size or 0

    def finite_points(self, limit: int) -> list[tuple[Fraction, ...]] | None:
        """All points, if there are at most `limit`."""
        count = math.prod(len(line.values) for line in self.lines)
        if self.dimension is None or not 0 < count <= limit:
            return None
        return list(itertools.product(*(line.values for line in self.lines)))

    def __contains__(self, point: Sequence[Fraction]) -> bool:
        fits = len(point) == self.dimension if self.dimension else len(point) >= 1
        return fits and all(point[part] in block for block, part in self.parts())

    def __str__(self) -> str:
        return " x ".join(map(str, self.blocks))


_BLOCK = re.compile(
    r"""\s*(?:(?P<name>(?:simplex|[A-Za-wyz]+)\+?)
    |(?P<open>[\[(])(?P<ends>[^\[\](){}]*)(?P<close>[\])])|\{(?P<values>[^{}]*)\})
    \s*(?:(?:\^|\*\*)\s*(?P<power>[0-9]+|[a-wyz]))?\s*""",
    re.VERBOSE,
)
_FORMS = "domains look like R, R^3, R^n, [0,1]^2, (0,inf), Z, N+, {0,1}^n, S^2, ball^3, simplex^3"


def parse_domain(text: str) -> Domain:
    if not isinstance(text, str):
        raise InputError(f"a domain is text, not {type(text).__name__}", suggestion=_FORMS)
    if len(text) > MAX_LENGTH:
        raise InputError(f"the domain is too long: the limit is {MAX_LENGTH:,} characters")
    source = unicodedata.normalize("NFKC", re.sub("([⁰¹²³⁴-⁹ⁿ]+)", r"^\1", text))
    source = source.replace("−", "-").replace("∞", "inf").replace("×", " x ")
    blocks, position = [], 0
    while True:
        match = _BLOCK.match(source, position)
        position = match.end() if match else position
        if not match or source[position : position + 1] not in ("", "x"):
            raise InputError("unknown domain", source, (position, len(source)), suggestion=_FORMS)
        try:
            blocks.append(_read_block(match))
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


def _read_block(match: re.Match[str]) -> Block:
    name, power = match["name"], match["power"] or "1"
    if not power.isdigit() and power != "n":
        raise InputError(f"unknown dimension {power}", suggestion="write ^n for every dimension")
    size = None if power == "n" else int(read_rational(power))
    if size == 0:
        raise InputError("a dimension is at least 1")
    if name in _ROUND:
        if not match["power"]:
            raise InputError(f"{name} needs a dimension", suggestion=f"write {name}^2 or {name}^n")
        return replace(_ROUND[name], size=size and size + (name == "S"))
    if name and name not in NAMED_LINES:
        close = [known for known in (*NAMED_LINES, *_ROUND) if known.lower() == name.lower()]
        advice = f"did you mean {close[0]}?" if close else _FORMS
        raise InputError(f"unknown domain {name}", suggestion=advice)
    if name:
        return Block("box", size, NAMED_LINES[name])
    return Block("box", size, _read_interval(match) if match["open"] else _read_set(match))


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


def _write_end(value: Fraction) -> str:
    return min(write_rational(value), str(value), key=len)
