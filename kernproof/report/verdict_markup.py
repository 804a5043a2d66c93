"""A verdict with typeset mathematics: HTML for notebooks, and LaTeX for papers."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from kernproof.report import latex, mathml, wording
from kernproof.report.finding import Finding, Witness, are_vectors, is_number
from kernproof.report.headline import headline
from kernproof.report.terminal import printable
from kernproof.report.typeset import Typesetter
from kernproof.report.wording import Piece

MAX_TYPESET = 300  # characters; a longer formula cannot be broken across lines, so it stays text

_COLOURS = {"proved": "#0072B2", "refuted": "#D55E00", "undecided": "#777777"}
_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠", "->": "↦", " * ": " · "}
_TYPED_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_LEFT = 'style="text-align:left"'
_DOCUMENT = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\begin{document}
%s
\end{document}"""


@dataclass(frozen=True)
class _Medium:
    typesetter: Typesetter
    prose: Callable[[str], str]
    math: Callable[[str], str]

    def sentence(self, pieces: Iterable[Piece]) -> str:
        return "".join(map(self._piece, pieces))

    def step(self, pieces: Iterable[Piece]) -> str:
        return self.sentence(_with_real_signs(p) if isinstance(p, str) else p for p in pieces)

    def _piece(self, piece: Piece) -> str:
        text = wording.as_text([piece])
        if isinstance(piece, str) or len(text) > MAX_TYPESET:
            return self.prose(text)
        return self.math(self.typesetter.piece(piece))

    def witness(self, witness: Witness) -> Iterator[str]:
        """A line at a time."""
        n, name = self.typesetter.notation, self.typesetter.name
        values = [
            self._equation(name(key), value) for key, value in witness.shown_parameters().items()
        ]
        values += [self.prose(f"{key} = {text}") for key, text in witness.definitions.items()]
        if values:
            yield "Take " + ", ".join(values) + "."
        if witness.kind == "spectrum":
            yield self.prose(f"Then {wording.negative_transform(witness)}.")
            return
        if wording.is_large(witness):
            points, weights = wording.pattern(witness)
            yield self.prose(f"{points}{weights and '; weights '}{weights}. The JSON lists them.")
        else:
            yield "Points " + self._list("p", witness.points) + "."
            if witness.outputs:
                yield "Their outputs are " + ", ".join(map(str, witness.outputs)) + "."
            if witness.weights:
                yield "Weights " + self._list("w", witness.weights) + "."
        if sides := wording.two_values(witness):
            one, other = (self._k(*order) for order in [(1, 2), (2, 1)])
            yield f"Then {self._equation(one, sides[0])}, but {self._equation(other, sides[1])}."
        elif witness.gram is not None and not wording.is_large(witness):
            cells = [[self._number(entry) for entry in row] for row in witness.gram]
            exact = all(wording.is_exact(entry) for row in witness.gram for entry in row)
            sign = n.sign("=" if exact else "≈")
            yield self.math(n.row(name("K"), sign, self.typesetter.matrix(cells)))
        if witness.kind == "negative" and witness.value is not None:
            form = n.row(n.above(name("w"), n.sign("⊤")), name("K"), name("w"))
            sign = n.sign("=" if wording.is_exact(witness.value) else "≈")
            total = self._number(witness.value)
            yield self.math(n.row(form, sign, total, n.sign("<"), n.number("0")))
        yield from map(self.prose, witness.detail.splitlines())

    def _k(self, first: int, second: int) -> str:
        n, name = self.typesetter.notation, self.typesetter.name
        pair = n.row(name(f"p{first}"), n.sign(","), name(f"p{second}"))
        return n.row(name("k"), n.fence("()", pair, False))

    def _list(self, letter: str, values: Iterable[Any]) -> str:
        shown = []
        for index, value in enumerate(values, 1):
            name = self.typesetter.name(f"{letter}{index}")
            if is_number(value) or (are_vectors([value]) and len(value) == 1):
                shown.append(self._equation(name, wording.show_point(value)))
            else:
                shown.append(self.math(name) + self.prose(f" = {wording.show(value)}"))
        return ", ".join(shown)

    def _equation(self, left: str, value: Any) -> str:
        n = self.typesetter.notation
        return self.math(n.row(left, n.sign("="), self._number(value)))

    def _number(self, value: Any) -> str:
        return self.typesetter.number(wording.show_entry(value))


def _with_real_signs(prose: str) -> str:
    """>= as ≥, and so on. Only for a proof's own prose, never for a user's text."""
    return _TYPED_SIGN.sub(lambda match: _SIGNS[match[0]], prose)


def _html_prose(text: str) -> str:
    # A notebook's MathJax would read what stands between two dollar signs of one element.
    text = html.escape(printable(text))
    return text.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


HTML = _Medium(mathml.MATHML, _html_prose, mathml.math)
LATEX = _Medium(latex.LATEX, latex.escape, "${}$".format)


def html_block(parts: Iterable[str]) -> str:
    return '<div class="kernproof tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"


def latex_document(parts: Iterable[str], standalone: bool) -> str:
    body = "\\begin{flushleft}\n" + "\n\n".join(parts) + "\n\\end{flushleft}"
    return _DOCUMENT % body if standalone else body


def to_html(finding: Finding, hints: Iterable[str] = ()) -> str:
    say, step = HTML.sentence, HTML.step
    badge = f'<strong style="color:{_COLOURS[finding.status]}">{finding.status.upper()}</strong>'
    parts = [f"<p>{badge}&ensp;{say(headline(finding))}</p>"]
    parts += [
        f"<p><em>{label}:</em> {say([what])}</p>" for label, what in wording.preamble(finding)
    ]
    rows = [
        f"<tr><td>({line.number})</td><td {_LEFT}>{step(line.statement)}</td>"
        f"<td {_LEFT}>{step(line.reason)}</td></tr>"
        for line in finding.lines
    ]
    parts += [f"<table>{''.join(rows)}</table>"] if rows else []
    parts += [f"<p>{line}</p>" for line in HTML.witness(finding.witness)] if finding.witness else []
    remarks = wording.remarks(finding, hints)
    parts += [f"<p><em>{label}:</em> {say([text])}</p>" for label, text in remarks]
    return html_block(parts)


def to_latex(finding: Finding, standalone: bool = True) -> str:
    say, step = LATEX.sentence, LATEX.step
    title = "Undecided" if finding.status == "undecided" else "Proposition"
    title = "Observation" if finding.status == "refuted" and finding.basis != "checked" else title
    parts = [rf"\noindent\textbf{{{title}.}} {say(headline(finding))}."]
    parts += (
        [f"Its formula is {say([wording.formula(finding.claim)])}."]
        if finding.claim and finding.subject
        else []
    )
    if finding.lines:
        items = [
            rf"\item[({line.number})] {step(line.statement)}\\ \textit{{{step(line.reason)}}}"
            for line in finding.lines
        ]
        opening = (
            r"\medskip\noindent\textit{Proof.} Each line is a valid kernel, unless it says more."
        )
        closing = r"\hfill$\square$"
        parts.append(
            "\n".join([opening, r"\begin{enumerate}", *items, closing, r"\end{enumerate}"])
        )
    if finding.witness:
        lines = "\n\n\\smallskip\\noindent ".join(LATEX.witness(finding.witness))
        parts.append(rf"\medskip\noindent\textit{{Counterexample.}} {lines}")
    remarks = wording.remarks(finding)
    parts += [
        rf"\noindent\textit{{{label.capitalize()}:}} {say([text])}" for label, text in remarks
    ]
    return latex_document(parts, standalone)
