"""Expressions and prose as LaTeX, for pdflatex with amsmath and amssymb, and for MathJax."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from kernproof.report.typeset import GREEK, Typesetter

_SYMBOLS = {letter: f"\\{name} " for name, letter in GREEK.items()}
_SYMBOLS |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_SYMBOLS |= {"ς": r"\varsigma ", "∞": r"\infty ", "−": "-", "·": r"\cdot ", "×": r"\times "}
_SYMBOLS |= {"∖": r"\setminus "}
_SYMBOLS |= {"≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "⊤": r"\top ", "≈": r"\approx "}
_SYMBOLS |= {"‖": r"\|", "⟨": r"\langle ", "⟩": r"\rangle ", "⌊": r"\lfloor ", "⌋": r"\rfloor "}
_SYMBOLS |= {"ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ℕ": r"\mathbb{N}", "↦": r"\mapsto "}
_SYMBOLS |= {"∫": r"\int ", "∑": r"\sum ", "∏": r"\prod "}
_SIGNS = _SYMBOLS | {" ": r"\,", "{": r"\{", "}": r"\}", ":": "{:}"}
_OPENING, _CLOSING = {"|": r"\lvert ", "‖": r"\lVert "}, {"|": r"\rvert ", "‖": r"\rVert "}

_PROSE = {character: f"\\{character}" for character in "#$%&_"}
_PROSE |= {character: f"\\ensuremath{{{character}}}" for character in "<>|"}
_PROSE |= {"{": r"\ensuremath{\{}", "}": r"\ensuremath{\}}", "\\": r"\ensuremath{\backslash}"}
_PROSE |= {"^": r"\^{}", "~": r"\~{}", '"': "''", "`": "{`}", "[": "{[}", "]": "{]}", "-": "-{}"}
_PROSE |= {"ß": r"{\ss}", "ø": r"{\o}", "æ": r"{\ae}"}
_PROSE |= {symbol: f"\\ensuremath{{{code.strip()}}}" for symbol, code in _SYMBOLS.items()}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True)
)


def escape(text: str) -> str:
    """Any text as prose. A character that TeX's base fonts lack is given by its code point."""
    return "".join(map(_escape_character, text))


def _escape_character(character: str) -> str:
    if character in _PROSE:
        return _PROSE[character]
    if " " <= character <= "~":
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return " " if character.isspace() else f"{{[U+{ord(character):04X}]}}"


class _Latex:
    def number(self, digits: str) -> str:
        return digits

    def name(self, text: str, upright: bool = False) -> str:
        if text in _SYMBOLS:
            return _SYMBOLS[text]
        if not text.isascii():
            return f"\\textit{{{escape(text)}}}"
        word = text.replace("_", r"\_")
        return word if len(word) == 1 else f"\\{'mathrm' if upright else 'mathit'}{{{word}}}"

    def sign(self, character: str) -> str:
        return _SIGNS.get(character, character)

    def prose(self, text: str) -> str:
        return f"\\text{{{escape(text)}}}"

    def row(self, *parts: str) -> str:
        return "".join(parts)

    def fraction(self, top: str, bottom: str) -> str:
        return f"\\frac{{{top}}}{{{bottom}}}"

    def root(self, inside: str) -> str:
        return f"\\sqrt{{{inside}}}"

    def above(self, base: str, script: str) -> str:
        return f"{base}^{{{script}}}"

    def below(self, base: str, script: str) -> str:
        return f"{{{base}}}_{{{script}}}" if base.endswith("}") else f"{base}_{{{script}}}"

    def between(self, sign: str, low: str, high: str) -> str:
        return f"{sign}_{{{low}}}^{{{high}}}"

    def fence(self, brackets: str, inside: str, tall: bool) -> str:
        left = _OPENING.get(brackets[0]) or self.sign(brackets[0])
        right = _CLOSING.get(brackets[1]) or self.sign(brackets[1])
        return f"\\left{left}{inside}\\right{right}" if tall else f"{left}{inside}{right}"

    def table(self, rows: Sequence[Sequence[str]], left: bool = False) -> str:
        columns = ("l" if left else "c") * len(rows[0])
        body = r" \\ ".join(" & ".join(row) for row in rows)
        return f"\\begin{{array}}{{{columns}}}{body}\\end{{array}}"


LATEX = Typesetter(_Latex())
