"""Expressions as MathML, which browsers typeset with no script."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from kernproof.report.typeset import Typesetter


class _MathML:
    def number(self, digits: str) -> str:
        return f"<mn>{digits}</mn>"

    def name(self, text: str, upright: bool = False) -> str:
        style = ' style="font-style:italic"' if len(text) > 1 and not upright else ""
        return f"<mi{style}>{escape(text)}</mi>"

    def sign(self, character: str) -> str:
        return (
            '<mspace width="0.17em"></mspace>'
            if character == " "
            else f"<mo>{escape(character)}</mo>"
        )

    def prose(self, text: str) -> str:
        return f"<mtext>{escape(text).replace(' ', '&#160;')}</mtext>"

    def row(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def fraction(self, top: str, bottom: str) -> str:
        return f"<mfrac>{top}{bottom}</mfrac>"

    def root(self, inside: str) -> str:
        return f"<msqrt>{inside}</msqrt>"

    def above(self, base: str, script: str) -> str:
        return f"<msup>{base}{script}</msup>"

    def below(self, base: str, script: str) -> str:
        return f"<msub>{base}{script}</msub>"

    def between(self, sign: str, low: str, high: str) -> str:
        tag = "msubsup" if "∫" in sign else "munderover"
        return f"<{tag}>{sign}{low}{high}</{tag}>"

    def fence(self, brackets: str, inside: str, tall: bool) -> str:
        left, right = (
            "" if bracket == "." else f'<mo stretchy="{str(tall).lower()}">{bracket}</mo>'
            for bracket in brackets
        )
        return f"<mrow>{left}{inside}{right}</mrow>"

    def table(self, rows: Sequence[Sequence[str]], left: bool = False) -> str:
        cell = '<mtd style="text-align:left">{}</mtd>' if left else "<mtd>{}</mtd>"
        body = "".join(f"<mtr>{''.join(map(cell.format, row))}</mtr>" for row in rows)
        return f"<mtable>{body}</mtable>"


MATHML = Typesetter(_MathML())


def math(content: str) -> str:
    return f'<math displaystyle="true">{content}</math>'
