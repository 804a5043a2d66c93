"""Finds the parts of a formula: the header, the body, definitions and conditions after it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from kernproof.notation.lexer import Glyph, closing_index, fail, outermost
from kernproof.notation.scripts import tokens_of

_JOINING_WORDS = ("where", "with", "for", "and")
_RELATIONS = ("<", "<=", ">", ">=", "!=", "∈", "⪰", "≻")


@dataclass(frozen=True)
class Definition:
    name: Glyph
    arguments: tuple[str, ...]
    body: list[Glyph]
    is_square: bool = False  # it says what r² is


@dataclass(frozen=True)
class Layout:
    source: str
    function: Glyph | None  # the k of a leading k(s, t) =
    arguments: tuple[str, ...]
    body: list[Glyph]
    definitions: tuple[Definition, ...] = ()
    conditions: tuple[str, ...] = ()  # as typed


def lay_out(source: str) -> Layout:
    tokens = tokens_of(source)
    function, arguments, start = _header(tokens) or (None, (), 0)
    if function and tokens[1].text == "^" and "2" in (tokens[2].text, tokens[3].text):
        fail(source, "the left side must be the kernel itself, and not its square", function)
    body, *clauses = _clauses(tokens[start:])
    definitions, conditions = [], []
    listed: list[Glyph] = []  # the `a` of `a, b > 0`
    for clause in (each for each in clauses if len(each) > 1):
        if header := _header(clause):
            definitions.append(_definition(source, clause, *header))
        elif any(token.text in _RELATIONS for token in clause):
            first = (listed or clause)[0]
            conditions.append(_with_fonts(source, first.start, clause[-1].start))
            listed = []
        elif clause[0].kind == "name" and len(clause) <= 3:
            listed += clause
        else:
            advice = "after the formula, write a definition such as: where r = norm(x-z)"
            fail(source, "this is neither a definition nor a condition", clause[0], advice)
    if listed:
        fail(source, "this is neither a definition nor a condition", listed[0])
    return Layout(source, function, arguments, body, tuple(definitions), tuple(conditions))


def _definition(
    source: str, clause: list[Glyph], name: Glyph, arguments: tuple[str, ...], start: int
) -> Definition:
    scripts = "".join(token.text for token in clause[1:start]).partition("(")[0].strip("=")
    if scripts not in ("", "^2", "^{2}"):
        fail(source, "only a name or its square can be defined", name)
    return Definition(name, arguments, clause[start:], bool(scripts))


def _with_fonts(source: str, start: int, end: int) -> str:
    r"""The text between, with the `\mathbf{` before its first name."""
    is_in_font = source[start - 1 : start] == "{"
    text = source[source.rfind("\\", 0, start) if is_in_font else start : end]
    return text.removesuffix("\\text{").strip()


def _header(tokens: list[Glyph]) -> tuple[Glyph, tuple[str, ...], int] | None:
    """Of `k(s, t) =` or `r =`: the name, the arguments and where the rest starts."""
    if tokens[0].kind != "name":
        return None
    position = 1
    while tokens[position].text in ("_", "^") and position + 2 < len(tokens):
        position = min(closing_index(tokens, position + 1) + 1, len(tokens) - 1)
    if tokens[position].text == "=":
        return tokens[0], (), position + 1
    last = closing_index(tokens, position)
    if (
        tokens[position].text not in ("(", "[")
        or tokens[min(last + 1, len(tokens) - 1)].text != "="
    ):
        return None
    if "".join(each.text for each in tokens[position + 1 : last]) in ("r^2", "r^{2}"):
        return tokens[0], ("r",), last + 2
    names: list[str] = []
    for previous, token in zip(tokens[position:], tokens[position + 1 : last], strict=False):
        if token.text in (";", "|"):  # parameters follow
            break
        if token.text == "'" and names:
            names[-1] += "'"
        elif token.kind == "name" and (not names or previous.text in (",", "-")):
            names.append(token.text)
        elif token.text not in (",", "-"):
            return None
    return tokens[0], tuple(names), last + 2


def _clauses(tokens: list[Glyph]) -> list[list[Glyph]]:
    """The parts between commas and joining words, each with an end of its own."""
    clauses: list[list[Glyph]] = [[]]
    angles = 0
    for index in outermost(tokens):
        token, rest = tokens[index], tokens[index + 1 :]
        if token.text == "<" and (token.side or is_inner_product(tokens, index)):
            angles += 1
        angles -= token.text == ">" and angles > 0
        is_word = token.kind == "name" and token.text in _JOINING_WORDS and rest[0].text != "("
        is_new_line = token.text == "\\\\" and _header(rest)
        if (
            token.kind == "end"
            or is_word
            or is_new_line
            or (token.text in (",", ";") and not angles)
        ):
            clauses[-1].append(replace(token, kind="end", text=""))
            clauses.append([])
        elif token.text != "\\\\":
            clauses[-1] += tokens[index : closing_index(tokens, index) + 1]
    return [clause for clause in clauses if clause]


def is_inner_product(tokens: list[Glyph], opening: int) -> bool:
    """Whether the `<` at this index starts `<a, b>`."""
    stops = (",", "<", ">", "<=", ">=", "=", ")", "]", "}", "&", "")
    found = (tokens[at].text for at in outermost(tokens, opening + 1) if tokens[at].text in stops)
    return next(found, "") == "," and next(found, "") == ">"
