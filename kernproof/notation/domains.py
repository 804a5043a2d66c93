"""Translates a domain as it is printed into the strict language."""

from __future__ import annotations

import re
from contextlib import suppress
from fractions import Fraction
from typing import NoReturn

from kernproof.claim import Assumptions, Expr, parse_domain
from kernproof.claim.domains.reading import FORMS
from kernproof.claim.expr import INF, ONE, X, call
from kernproof.claim.numbers import rational_value
from kernproof.errors import InputError
from kernproof.notation.functions import function_named
from kernproof.notation.grammar import Grammar
from kernproof.notation.lexer import GREEK, Glyph, closing_index, fail, outermost
from kernproof.notation.scope import Scope
from kernproof.notation.scripts import tokens_of

_LONGEST_LIST = 1000  # of the members of {1, ..., 9}
_POSITIVE, _FROM_ZERO = ("++", ">0", "+*", "*+"), ("+", ">=0")
_LINES = {
    "R": {"": "R", **dict.fromkeys(_FROM_ZERO, "R+"), **dict.fromkeys(_POSITIVE, "(0,inf)")},
    "N": {"": "N", "0": "N", **dict.fromkeys(["*", "+", ">0", ">=1"], "N+")},
    "Z": {"": "Z", ">=0": "N", **dict.fromkeys([">0", ">=1", "++"], "N+")},
}
_LINES["R"] |= {"-": "(-inf,0]", "<0": "(-inf,0)", "<=0": "(-inf,0]"}
_MARKS = re.compile(r"[_^]?(\+\+|[+*-]|\{[-+*<>=01]+\})|_(0)")
_POWER = re.compile(r"\^(?:\{([^{}]*)\}|([0-9]+|[A-Za-z]))")


def translate_domain(source: str) -> str:
    with suppress(InputError):
        parse_domain(source)
        return source
    tokens = tokens_of(source)
    signs = [at for at, token in enumerate(tokens) if token.text == "∈"]
    if signs and tokens[0].text != "{":
        return domain_of(source, tokens[signs[0] + 1 :])
    return domain_of(source, tokens)


def domain_of(source: str, tokens: list[Glyph]) -> str:
    if any(tokens[at].text in ("<", "<=", ">", ">=", "=") for at in outermost(tokens)):
        return _by_condition(source, tokens)
    factors, rest = [], tokens
    while True:
        factor, rest = _factor(source, rest)
        factors.append(factor)
        if not rest:
            fail(source, "this bracket is not closed", tokens[0])
        if rest[0].kind == "end":
            return " x ".join(factors)
        if rest[0].text not in ("*", "x"):
            _unknown(source, rest[0])
        rest = rest[1:]


def _factor(source: str, tokens: list[Glyph]) -> tuple[str, list[Glyph]]:
    """One factor of a product, and the tokens after it."""
    first = tokens[0]
    ends = (at for at, token in enumerate(tokens) if at and token.text in ("]", "[", ")", "}"))
    if first.text in ("[", "(", "{", "]"):
        last = next(ends, 0) if "[" in (first.text, tokens[-2].text) or first.text == "]" else 0
        is_french = last and (first.text == "]" or tokens[last].text == "[")
        last = last if is_french else closing_index(tokens, 0)
        name, scripts, rest = _line(source, tokens[: last + 1]), "", tokens[last + 1 :]
    else:
        name, *script = first.text.split("_", 1)
        scripts, rest = "".join(f"_{each}" for each in script), tokens[1:]
    count = next((at for at in outermost(rest) if _ends_scripts(rest, at)), 0)
    scripts, rest = scripts + words(rest[:count]), rest[count:]
    marks = "".join(a.strip("{}") + b for a, b in _MARKS.findall(_POWER.sub(_keep_marks, scripts)))
    powers = [a or b for a, b in _POWER.findall(scripts) if not _is_mark(a)]
    if _MARKS.sub("", _POWER.sub(_keep_marks, scripts)) or len(powers) > 1:
        _unknown(source, first)
    power = f"^{powers[0]}" if powers else ""
    if name == "S" and re.fullmatch(r"\^[a-zA-Z]-1", power):
        power = "^n"  # the spheres of every dimension
    if name == "Z" and marks == "+":
        fail(source, "some count 0 in Z+, and some do not", first, "write N with 0, or N+ without")
    punctured = words(rest[:4]) in ("∖{0}", "-{0}")
    if (name, marks) == ("R", "*") or punctured:
        return rf"{_LINES.get(name, {}).get(marks, name)}{power} \ {{0}}", rest[4 * punctured :]
    if marks and marks not in _LINES.get(name, {}):
        _unknown(source, first)
    return _LINES.get(name, {}).get(marks, name) + power, rest


def _is_mark(script: str) -> bool:
    return bool(script) and not script.strip("+*-")


def _keep_marks(power: re.Match[str]) -> str:
    return power[0] if _is_mark(power[1] or "") else ""


def _ends_scripts(tokens: list[Glyph], at: int) -> bool:
    """A star ends them if it is the sign of a product."""
    word = tokens[at].text
    if word == "*":
        is_script = at > 0 and tokens[at - 1].text in ("^", "_")
        return not is_script and tokens[at + 1].text not in ("", "^", "_", "+", "*", "x")
    is_operand = at > 0 and tokens[at - 1].text in ("^", "_")
    return tokens[at].kind == "end" or not (is_operand or word in ("^", "_", "+"))


def _line(source: str, tokens: list[Glyph]) -> str:
    opening, closing = tokens[0].text, tokens[-1].text
    end = Glyph("end", "", tokens[-1].start, tokens[-1].end)
    items = parts([*tokens[1:-1], end])
    if opening != "{":
        low_and_high = ",".join(str(_value(source, part)) for part in items)
        return f"{'[' if opening == '[' else '('}{low_and_high}{']' if closing == ']' else ')'}"
    dots = [at for at, part in enumerate(items) if part[0].text == "…"]
    values = [rational_value(_value(source, part)) for part in items if part[0].text != "…"]
    if dots == [len(items) - 1] and values in ([0, 1], [0, 1, 2], [1, 2], [1, 2, 3]):
        return "N+" if values[0] else "N"
    members = [value for value in values if value is not None]
    if len(members) < len(values) or (dots and not _is_run(members, dots, len(items))):
        fail(source, "a finite set lists numbers, as {1,2,3} and {1,...,9} do", tokens[0])
    listed = range(int(members[0]), int(members[-1]) + 1) if dots else members
    return "{" + ",".join(map(str, listed)) + "}"


def _is_run(members: list[Fraction], dots: list[int], count: int) -> bool:
    if dots != [count - 2] or len(members) < 2 or any(each.denominator > 1 for each in members):
        return False
    is_counting = all(each == members[0] + step for step, each in enumerate(members[:-1]))
    return is_counting and 0 < members[-1] - members[-2] <= _LONGEST_LIST


def _by_condition(source: str, tokens: list[Glyph]) -> str:
    """`‖x‖ < 1`, `|x| ≤ 1` and `x, z > 0`."""
    *names, last = parts(tokens)
    if len(names) == 1 and len(names[0]) > 3:  # as in 0 < x, z < 1
        last, names = [*names[0][:-1], *last[1 + (last[1].text == "'") :]], []
    points = dict.fromkeys(("x", "y", "z", "s", "t"), X)
    last = [token for token in last if token.text != "'"]
    links = parser_of(source, last, points).comparisons_to_the_end()
    ends = {"low": "(-inf", "high": "inf)"}
    for link in links:
        op, (left, right) = link.op, link.args
        if right.points:
            op, left, right = op.translate(str.maketrans("<>", "><")), right, left
        if (left, right, len(links)) == (call("norm", X), ONE, 1) and op in ("<", "=="):
            return "ball^n" if op == "<" else "S^n"
        opening, closing = "[]" if "=" in op else "()"
        if right.points or right == INF or op in ("==", "!=") or any(len(n) > 3 for n in names):
            _unknown(source, tokens[0])
        elif left == call("abs", X) and op[0] == "<":
            ends = {"low": f"{opening}{-right}", "high": f"{right}{closing}"}
        elif left == X:
            ends |= {"high": f"{right}{closing}"} if op[0] == "<" else {"low": f"{opening}{right}"}
        else:
            _unknown(source, tokens[0])
    return f"{ends['low']},{ends['high']}"


def _unknown(source: str, place: Glyph) -> NoReturn:
    fail(source, "unknown domain", place, FORMS)


def parts(tokens: list[Glyph]) -> list[list[Glyph]]:
    """Those between the outermost commas, each with an end of its own."""
    cuts = [at for at in outermost(tokens) if tokens[at].text in (",", ";", "and", "")]
    return [
        [*tokens[start + 1 : stop], Glyph("end", "", tokens[stop].start, tokens[stop].end)]
        for start, stop in zip([-1, *cuts], cuts, strict=False)
    ] or [tokens]


def words(tokens: list[Glyph]) -> str:
    return "".join(token.text for token in tokens)


def parser_of(source: str, tokens: list[Glyph], points: dict[str, Expr] | None = None) -> Grammar:
    names = frozenset(token.text for token in tokens if token.kind == "name")
    known = frozenset(name for name in names if not function_named(name) or name in GREEK)
    return Grammar(Scope(source, Assumptions(), known), tokens, points or {})


def _value(source: str, tokens: list[Glyph]) -> Expr:
    parser = parser_of(source, tokens)
    return parser.whole(parser.sum)
