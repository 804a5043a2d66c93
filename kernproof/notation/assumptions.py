"""Translates an assumption as it is printed into the strict language."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from kernproof.claim import Domain, Expr, parse_domain
from kernproof.claim.arrays import Array
from kernproof.claim.declarations import DECLARATION
from kernproof.claim.domains.product import Ends
from kernproof.claim.expr import call, number, parameter
from kernproof.claim.parser import POINTS, Parser
from kernproof.errors import InputError
from kernproof.notation.domains import domain_of, parser_of, parts, words
from kernproof.notation.lexer import Glyph, fail
from kernproof.notation.scripts import tokens_of


@dataclass
class Conditions:
    texts: list[str] = field(default_factory=list)  # in the strict language
    names: list[str] = field(default_factory=list)  # also those that may be any real number
    domain: str | None = None  # from `x, z ∈ [0,1]`


def is_strict_comparison(text: str, symbols: Mapping[str, str | Array]) -> bool:
    with suppress(InputError):
        parser = Parser(text, symbols, POINTS)
        while parser.comparisons() and (parser.accept(",") or parser.accept("and")):
            pass
        return parser.next.kind == "end"
    return False


def translate_assumption(source: str, points: tuple[str, ...] = ()) -> Conditions:
    result, names = Conditions(), []
    for part in parts(tokens_of(source)):
        if (len(part) == 2 and part[0].kind == "name") or words(part[1:]) == "'":
            names.append(words(part))
        elif part[0].kind == "name" and "∈" in words(part[1:3]):
            sign = next(at for at, token in enumerate(part) if token.text == "∈")
            _add_members([*names, words(part[:sign])], source, part[sign + 1 :], points, result)
            names = []
        elif match := re.fullmatch(r"(\w+)([⪰≻])0", words(part)):
            kind = "psd" if match[2] == "⪰" else "definite"
            result.texts += [f"{kind}({name})" for name in (*names, match[1])]
            names = []
        elif match := DECLARATION.fullmatch(words(part)):
            result.texts.append(match[0])
        else:
            result.texts += map(str, _comparisons(source, part, names))
            names = []
    if names:
        raise InputError("expected a comparison", source, suggestion="for example: c >= 0")
    return result


def _comparisons(source: str, tokens: list[Glyph], others: list[str]) -> Iterator[Expr]:
    """With `others`, the `a` of `a, b > 0`, the same is said of each."""
    links = parser_of(source, tokens).comparisons_to_the_end()
    if others and (len(links) > 1 or links[0].args[0].op != "param"):
        fail(source, "it is not clear what this says of each name", tokens[0], "compare each alone")
    yield from (call(links[0].op, parameter(name), links[0].args[1]) for name in others)
    yield from links


def _add_members(
    names: list[str], source: str, tokens: list[Glyph], points: tuple[str, ...], result: Conditions
) -> None:
    if set(names) <= set(points):
        result.domain = domain_of(source, tokens)
        return
    result.names += names
    if match := re.fullmatch(r"R\^\{(\w+)\*(\w+)\}", words(tokens)):
        result.texts += [f"matrix({name}, {match[1]}, {match[2]})" for name in names]
        return
    if re.fullmatch(r"\{[0-9]+,[0-9]+,([0-9]+,)?…\}", words(tokens)):
        first, second = int(tokens[1].text), int(tokens[3].text)
        if second == first + 1:
            result.texts += [text for n in names for text in (f"integer({n})", f"{n} >= {first}")]
            return
    domain = parse_domain(domain_of(source, tokens))
    for name in names:
        result.texts += _membership(parameter(name), domain, source, tokens[0])


def _membership(name: Expr, domain: Domain, source: str, place: Glyph) -> Iterator[str]:
    block = domain.blocks[0]
    line, values = block.line, block.line.values
    has_gaps = values and (not line.integer or len(values) != values[-1] - values[0] + 1)
    if len(domain.blocks) > 1 or block.kind != "box" or has_gaps:
        fail(source, "a parameter ranges over an interval, of reals or of whole numbers", place)
    if block.size != 1:
        yield f"vector({name}, {block.size or block.power or 'n'})"
    if line.integer:
        yield f"integer({name})"
    low, high = (None if end is None else number(end) for end in (line.low, line.high))
    ends = Ends(low, high, *block.open_ends)
    yield from map(str, (block.formulas or ends).bounds(name))
