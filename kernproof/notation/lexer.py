"""Splits plain, Unicode or LaTeX text into tokens that keep their place in it.

A macro is only looked up, and stands for a sign or a name. None is ever run.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, NoReturn

from kernproof.claim.functions import ARITY, SYNONYMS
from kernproof.claim.parser import MAX_DEPTH, MAX_LENGTH
from kernproof.claim.tokens import Token
from kernproof.errors import InputError

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))
OPENING, CLOSING = ("(", "[", "{", "⌊", "⌈", "cases"), (")", "]", "}", "⌋", "⌉", "end of cases")

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿⁱᵈᵖᵏᵐᵃᵇᶜˣʸᶻᵅᵝᵞᵗᴴᐟ⁽⁾"
_LOWERED = "ᵢⱼₖₙₐₓₘₚₛₜ"
_NO_LETTER = _RAISED + "ᵀπΣ½¼¾𝟙"
_NUMBER = r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)"
_COMMON = rf"""(?P<space>[\s\u200b\ufeff\u2061\u2062~$]+)|(?P<raised>[{_RAISED}]+)
    |(?P<sign>\*\*|<=|>=|==|!=|:=|\.\.\.|₊|[πΣ½¼¾ᵀ𝟙_]|[^\w\s\\])"""
_PLAIN = re.compile(
    rf"""(?P<number>{_NUMBER}(?:[eE][-+−]?[0-9]+)?)|{_COMMON}
    |(?P<name>[^\W\d{_NO_LETTER}](?:[^\W_{_NO_LETTER}]|_(?=[^\W{_NO_LETTER}]))*)""",
    re.VERBOSE,
)
_LATEX = re.compile(
    rf"(?P<number>{_NUMBER})|{_COMMON}|(?P<name>[^\W\d_{_NO_LETTER}]+[0-9]*)", re.VERBOSE
)
_SET_DIFFERENCE = re.compile(r"[|(]\s*[A-Z]\s*([\\Δ])\s*[A-Z]\s*(?=[|)])|[\w}]\s*(\\)\s*\{0\}")

_SIGNS = dict(zip("∥⋅∙•×∗÷−–—⊤⊺′’∣△⊖≜≡", "‖···**/---ᵀᵀ''|∆∆==", strict=True))
_SIGNS |= {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", ":=": "=", "...": "…"}
_SIGNS |= {"**": "^", "⋯": "…", "≽": "⪰", "⊙": "*", "∊": "∈", "⁄": "/", "∕": "/"}
_WORDS = {"π": "pi", "∞": "inf", "Σ": "Σ"}
_FRACTIONS = {"½": "0.5", "¼": "0.25", "¾": "0.75"}
_SIDES = {**dict.fromkeys("⟨〈〈", ("<", "left")), **dict.fromkeys("⟩〉〉", (">", "right"))}

_MACROS = {"|": "‖", "ne": "≠", "lt": "<", "gt": ">", "colon": ":", "coloneqq": "=", "T": "ᵀ"}
_MACROS |= {"triangle": "∆", "bigtriangleup": "∆", "backslash": "∖", "land": "∧", "lor": "∨"}
_MACROS |= {"\\": "\\\\", "dfrac": "frac", "tfrac": "frac", "cfrac": "frac"}
_MACROS |= {"nicefrac": "frac", "dbinom": "binom", "tbinom": "binom", "star": "*", "_": "_"}
_MACROS |= {"lbrack": "[", "rbrack": "]", "succeq": "⪰", "succ": "≻", "transpose": "ᵀ"}
_MACROS |= {name: name for name in ("frac", "binom", "over")}
_NUMBER_SETS = ("R", "N", "Z")
_IGNORED = {*" ,;:!>()[]\n", "quad", "qquad", "displaystyle", "textstyle", "limits", "nolimits"}
_IGNORED |= {"nonumber", "notag", "rm", "it", "thinspace", "enspace", "middle"}
_SIZE = re.compile("left|right|[bB]igg?[lrm]?|mleft|mright")
_UPRIGHT = {"text", "textrm", "textit", "texttt", "mathrm", "mathit", "operatorname", "mbox"}
_BOLD = {"mathbf", "boldsymbol", "bm", "vec", "bf", "textbf", "pmb", "bold", "underline"}
_FONTS = {*_UPRIGHT, *_BOLD, "mathbb", "mathcal", "mathsf", "mathscr", "mathds", "mathbbm"}
_ACCENTS = ("hat", "bar", "tilde", "widehat", "widetilde", "overline")
_WITH_IGNORED_ARGUMENT = ("label", "tag", "hspace", "phantom")
_ENVIRONMENTS = re.compile(r"(equation|align|aligned|split|gather|multline|displaymath)\*?")


@dataclass(frozen=True)
class Glyph(Token):
    """A token, with what print adds to it."""

    side: str = ""  # left or right, where a bar or an angle says which it is
    whole: bool = False  # a name that is no row of letters, as in \text{rate} or \alpha
    letter: bool = False  # a Greek letter, so that \gamma is not the function gamma
    bold: bool = False


def is_latex(source: str) -> bool:
    return "$" in source or bool(re.search(r"\\[a-zA-Z]{2}|\\[|,]|\\\}", source))


def fail(source: str, message: str, token: Token, suggestion: str = "") -> NoReturn:
    raise InputError(message, source, (token.start, token.end), suggestion=suggestion)


def lex(source: str) -> list[Glyph]:
    if len(source) > MAX_LENGTH:
        raise InputError(f"{len(source):,} characters are too many: the limit is {MAX_LENGTH:,}")
    tokens = list(_scan(source))
    depths = accumulate((each.text in OPENING) - (each.text in CLOSING) for each in tokens)
    for token in (token for token, depth in zip(tokens, depths, strict=True) if depth > MAX_DEPTH):
        fail(source, f"this is nested too deeply: the limit is a depth of {MAX_DEPTH}", token)
    tokens = _without_layout(source, _with_fonts(tokens))
    while tokens and tokens[-1].text in (".", ",", ";", "\\\\"):  # the end of a sentence
        tokens.pop()
    return [*tokens, Glyph("end", "", len(source), len(source) + 1)]


def closing_index(tokens: list[Glyph], opening: int) -> int:
    """Where the bracket at this index closes, or else the last index."""
    depth = 0
    for index in range(opening, len(tokens)):
        if tokens[index].kind == "sign":
            depth += (tokens[index].text in OPENING) - (tokens[index].text in CLOSING)
        if depth <= 0:
            return index
    return len(tokens) - 1


def outermost(tokens: list[Glyph], start: int = 0) -> Iterator[int]:
    """The indices from `start` on, without those after an opening bracket up to its closing one."""
    while start < len(tokens):
        yield start
        start = closing_index(tokens, start) + 1


def _scan(source: str) -> Iterator[Glyph]:
    pattern, position = _LATEX if is_latex(source) else _PLAIN, 0
    between_sets = {match.start(match.lastindex or 0) for match in _SET_DIFFERENCE.finditer(source)}
    while position < len(source):
        if position in between_sets:
            yield Glyph("sign", "∆" if source[position] == "Δ" else "∖", position, position + 1)
            position += 1
        elif source[position] == "\\":
            macro = _macro(source, position)
            yield macro
            position = macro.end
        else:
            stop = min((each for each in between_sets if each > position), default=len(source))
            match = pattern.match(source, position, stop)
            if not match:
                place = Token("sign", "", position, position + 1)
                fail(source, f"unexpected character {source[position]!r}", place)
            yield from _glyphs(str(match.lastgroup), match[0], position, match.end())
            position = match.end()


def _glyphs(kind: str, text: str, start: int, end: int) -> Iterator[Glyph]:
    if kind == "raised":
        power = unicodedata.normalize("NFKC", text).replace("ᐟ", "/")
        yield from (Glyph("sign", sign, start, end) for sign in "^{")
        yield from (replace(each, start=start, end=end) for each in _scan(power))
        yield Glyph("sign", "}", start, end)
    elif text == "₊":
        yield from (Glyph("sign", sign, start, end) for sign in "_+")
    elif text in _WORDS:
        yield Glyph("name", _WORDS[text], start, end, whole=True)
    elif text in _FRACTIONS:
        yield Glyph("number", _FRACTIONS[text], start, end, whole=True)
    elif text in _SIDES:
        yield Glyph("sign", _SIDES[text][0], start, end, side=_SIDES[text][1])
    elif kind == "sign":
        yield Glyph(kind, _SIGNS.get(text, text), start, end)
    elif kind != "space":
        bold = "BOLD" in unicodedata.name(text[0], "")
        text = re.sub(f"([{_LOWERED}]+)", r"_\1", text).replace("−", "-")
        yield Glyph(kind, unicodedata.normalize("NFKC", text), start, end, bold=bold)


@lru_cache(maxsize=1)
def _walker(source: str) -> Any:
    from pylatexenc.latexwalker import LatexWalker

    return LatexWalker(source, tolerant_parsing=False)


def _macro(source: str, position: int) -> Glyph:
    from pylatexenc.latexwalker import LatexWalkerError

    place = Token("macro", "", position, position + 1)
    if position + 1 == len(source):
        fail(source, "unexpected character '\\'", place)
    try:
        token = _walker(source).get_token(position)
    except LatexWalkerError:
        fail(source, "this is not LaTeX that can be read", place)
    end = len(source[: token.pos + token.len].rstrip()) if token.arg.strip() else position + 2
    if token.tok.endswith("_environment"):
        return Glyph(token.tok, token.arg, position, end)
    return Glyph("macro", token.arg.removeprefix("\\") or "\\", position, end)


def _with_fonts(tokens: list[Glyph]) -> list[Glyph]:
    """Drops each font with its braces, and leaves its mark on the names within."""
    dropped = set()
    for index, font in enumerate(tokens[:-1]):
        if font.kind != "macro" or font.text not in (*_FONTS, *_WITH_IGNORED_ARGUMENT):
            continue
        last = closing_index(tokens, index + 1) if tokens[index + 1].text == "{" else index + 1
        is_group = last > index + 1 and tokens[last].text == "}"
        dropped |= {index, index + 1, last} if is_group else {index}
        if font.text in _WITH_IGNORED_ARGUMENT:
            dropped |= set(range(index, last))
        for inner in range(index + 1, last + 1):
            token = tokens[inner]
            if (
                token.text == "1"
                and last <= index + 3
                and font.text in ("mathbb", "mathbf", "mathds", "mathbbm")
            ):
                tokens[inner] = replace(token, kind="sign", text="𝟙")
            elif font.text in _BOLD:
                tokens[inner] = replace(token, bold=True)
            elif font.text in _UPRIGHT:
                tokens[inner] = replace(token, whole=True)
    return [token for index, token in enumerate(tokens) if index not in dropped]


def _without_layout(source: str, tokens: list[Glyph]) -> list[Glyph]:
    """Turns macros into signs and names, and drops sizes, spacing and alignment."""
    result: list[Glyph] = []
    size, cases, remaining = "", 0, iter(tokens)
    for token in remaining:
        text = token.text
        if token.kind.endswith("_environment"):
            begins = token.kind.startswith("begin")
            if text == "array" and (not begins or (result and result[-1].text == "{")):
                text = "cases"  # drawn by hand, as in \left\{ \begin{array}{ll}
                if begins:
                    result.pop()
                    next((each for each in remaining if each.text == "}"), None)
            if text in ("cases", "dcases"):
                cases += 1 if begins else -1
                result.append(replace(token, kind="sign", text=(CLOSING, OPENING)[begins][-1]))
            elif not _ENVIRONMENTS.fullmatch(text):
                fail(source, f"the environment {text} cannot be read", token)
        elif token.kind == "macro" and _SIZE.fullmatch(text):
            size = {"left": "left", "right": "right"}.get(text) or text[-1]
        elif (token.kind == "macro" and text in _IGNORED) or (text == "&" and not cases):
            continue
        else:
            token = _meaning(source, token) if token.kind == "macro" else token
            side = {"l": "left", "r": "right", "g": "", "m": ""}.get(size, size)
            if not (size and token.text == "."):
                result.append(replace(token, side=side or token.side))
            size = ""
    return result


def _meaning(source: str, macro: Glyph) -> Glyph:
    name = macro.text
    letter = name.removeprefix("var") if name.removeprefix("var") in GREEK else ""
    if letter:
        return replace(macro, kind="name", text=letter, whole=True, letter=letter != "Gamma")
    if name in _ACCENTS:
        return replace(macro, kind="accent")
    if name == "sqrt":
        return replace(macro, kind="sign", text="√", whole=True)
    if name in (*ARITY, *SYNONYMS, *_NUMBER_SETS, "cot", "sec", "csc", "sech", "coth"):
        kind, text = ("sign", "∑∏"[name == "prod"]) if name in ("sum", "prod") else ("name", name)
        return replace(macro, kind=kind, text=text, whole=True)
    sign = _MACROS.get(name) or _unicode_sign(name)
    if not sign:
        fail(source, f"the macro \\{name} cannot be read", macro, "write out what it stands for")
    glyph = next(_glyphs("sign", sign, macro.start, macro.end))
    side = {"l": "left", "r": "right"}[name[0]] if re.fullmatch("[lr][vV]ert", name) else ""
    return replace(glyph, side=side or glyph.side)


@cache
def _unicode_signs() -> dict[str, str]:
    from pylatexenc.latex2text import get_default_latex_context_db

    specs = get_default_latex_context_db().iter_macro_specs()
    return {s.macroname: s.simplify_repl for s in specs if isinstance(s.simplify_repl, str)}


def _unicode_sign(name: str) -> str:
    sign = _unicode_signs().get(name, "")
    return sign if len(sign) == 1 and not sign.isalnum() else ""
