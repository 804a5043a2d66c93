"""Tidies what is raised or lowered: primes, transposes, and subscripts that belong to a name."""

from __future__ import annotations

import re
from dataclasses import replace

from kernproof.notation.lexer import Glyph, closing_index, fail, is_latex, lex

# Their subscript is an index or a base, and no part of a name.
_OPERATORS = ("sum", "prod", "Σ", "min", "max", "log")
_OPERATOR_WITH_INDEX = re.compile(f"({'|'.join(_OPERATORS)})_([^\\W_]+)")
_LABEL = re.compile(r"(?<!\S)x \^ \{ \( ([ij]) \) ([Tᵀ] )?\}$")


def tokens_of(source: str) -> list[Glyph]:
    tokens = lex(source)
    if is_latex(source):
        tokens = _one_character_arguments(tokens)
    return _join_subscripts(source, _marks(tokens))


def _one_character_arguments(tokens: list[Glyph]) -> list[Glyph]:
    r"""LaTeX takes one character where there are no braces: \frac12, x_iz_i, x^Tz, \sqrt3r."""
    for index, token in enumerate(tokens):
        is_word = index > 0 and tokens[index - 1].text.isalpha() and not tokens[index - 1].letter
        if token.text == "_" and is_word and len(tokens[index - 1].text) > 3:
            continue  # as in length_scale
        count = {"frac": 2, "binom": 2, "_": 1, "^": 1}.get(token.text, 0)
        count += token.text == "√" and token.whole
        position = index + 1
        for _ in range(count if token.kind == "sign" else 0):
            if position >= len(tokens):
                break
            argument = tokens[position]
            splits = argument.kind == "name" or (argument.kind == "number" and count == 2)
            if splits and not argument.whole and len(argument.text) > 1:
                middle = argument.start + 1
                rest = replace(argument, text=argument.text[1:], start=middle)
                rest = replace(rest, kind="number") if rest.text.isdigit() else rest
                first = replace(argument, text=argument.text[0], end=middle)
                tokens[position : position + 1] = [first, rest]
            position = closing_index(tokens, position) + 1
    return tokens


def _marks(tokens: list[Glyph]) -> list[Glyph]:
    r"""`^{\prime}` is a prime, `^{\top}` a transpose, and `x^{(i)}` the point `x_i`."""
    result: list[Glyph] = []
    for token in tokens:
        result.append(token)
        words = [each.text for each in result[-5:]]
        if words[-3::2] == ["{", "}"] and (words[-2] in ("'", "ᵀ", "T", "+", "*")):
            result[-3:] = [replace(result[-2], end=token.end)]
        elif words[-5:-3] == ["^", "{"] and words[-3:] in (["'", "ᵀ", "}"], ["'", "T", "}"]):
            result[-5:] = [result[-3], replace(result[-2], kind="sign", text="ᵀ")]
        elif label := _LABEL.search(" ".join(each.text for each in result[-8:])):
            first = result[-len(label[0].split())]
            point = replace(first, text=f"x_{label[1]}", end=token.end, whole=True)
            transposed = [replace(token, text="ᵀ")] if label[2] else []
            result[-len(label[0].split()) :] = [point, *transposed]
        if [each.text for each in result[-2:]] in (["^", "'"], ["^", "ᵀ"]):
            del result[-2]
    return result


def _join_subscripts(source: str, tokens: list[Glyph]) -> list[Glyph]:
    r"""`\sigma_{f}` and `\sigma^2_f` have the name `sigma_f`, and `x'_i` is `x_i` with a prime."""
    result: list[Glyph] = []
    index = 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        if token.kind == "accent":
            last = closing_index(tokens, index)
            inner = [each for each in tokens[index : last + 1] if each.text not in ("{", "}")]
            if len(inner) != 1 or inner[0].kind != "name":
                fail(source, "an accent can only stand on one letter", token)
            name = f"{inner[0].text}_{token.text}"
            token, index = replace(inner[0], text=name, start=token.start, whole=True), last + 1
        if token.kind == "name" and (match := _OPERATOR_WITH_INDEX.fullmatch(token.text)):
            kind = "number" if match[2].isdigit() else "name"
            result += [replace(token, text=match[1]), replace(token, kind="sign", text="_")]
            token = replace(token, kind=kind, text=match[2])
        owner = _owner(result) if token.text == "_" else None
        last = closing_index(tokens, index) if owner is not None else index
        script = _script_text(tokens[index : last + 1]) if owner is not None else ""
        if owner is not None and script and not _is_call_with_order(result[owner], tokens, last):
            name = f"{result[owner].text}_{script}"
            result[owner] = replace(result[owner], text=name, end=tokens[last].end)
            index = last + 1
        elif token.text == "}" and _is_braced_name(result):
            opening = max(at for at, each in enumerate(result) if each.text == "{")
            del result[opening]
        else:
            result.append(token)
    return result


def _is_braced_name(tokens: list[Glyph]) -> bool:
    """Whether they end in `{x` or `{x'`, where the braces do nothing."""
    tokens = tokens[-4:-1] if tokens and tokens[-1].text == "'" else tokens[-3:]
    if len(tokens) < 2 or tokens[-2].text != "{" or tokens[-1].kind != "name":
        return False
    is_one_name = tokens[-1].whole or re.fullmatch(r".(_\w+)?", tokens[-1].text)
    return bool(is_one_name) and (len(tokens) < 3 or tokens[-3].text in (*"(,+-=<|‖·ᵀ", "{"))


def _owner(tokens: list[Glyph]) -> int | None:
    """The name that a subscript here belongs to, past a prime or a power."""
    words = [each.text for each in tokens[-5:]]
    back = 5 if words[-4:-2] == ["^", "{"] and words[-1] == "}" else 1
    back = 3 if words[-2:-1] == ["^"] else 2 if words[-1:] in (["'"], ["ᵀ"]) else back
    owner = len(tokens) - back
    is_name = owner >= 0 and tokens[owner].kind == "name"
    return owner if is_name and tokens[owner].text not in _OPERATORS else None


def _script_text(tokens: list[Glyph]) -> str:
    words = [each.text for each in tokens if each.text not in ("{", "}")]
    if words == ["*"]:
        return "star"
    return "".join(words) if all(word.replace("_", "").isalnum() for word in words) else ""


def _is_call_with_order(owner: Glyph, tokens: list[Glyph], last: int) -> bool:
    r"""As K_{2\nu}(r) is, whose subscript is a formula."""
    is_one_token = tokens[last].text != "}" or tokens[last - 2].text == "{"
    return owner.text in ("K", "J", "I") and not is_one_token
