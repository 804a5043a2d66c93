"""A feature map with typeset mathematics: HTML for notebooks, and LaTeX for papers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kernproof.claim.expr import Expr, parameter, transform, walk
from kernproof.features.listing import Listing, headline, remarks, sections, steps
from kernproof.report.verdict_markup import HTML, LATEX, html_block, latex_document
from kernproof.report.wording import Piece

MAX_SHOWN = 50  # features in a notebook
MAX_IN_A_ROW = 12


def to_html(listing: Listing) -> str:
    say = HTML.sentence
    parts = [f"<p><strong>Feature map.</strong>&ensp;{say(headline(listing))}</p>"]
    for title, rows in _sections(listing, MAX_SHOWN):
        parts += [f"<p><em>{title}:</em></p>"] if title else []
        if listing.table and title != "general term" and len(listing.table.rows) <= MAX_IN_A_ROW:
            listed = [piece for row in rows for piece in (", ", *row)][1:]
            parts.append(f"<p>{say(['φ(x) = (', *listed, ')'])}</p>")
            continue
        parts.append("<ul>" + "".join(f"<li>{HTML.step(row)}</li>" for row in rows) + "</ul>")
    parts += [
        f"<p><em>{label}:</em> {say(what)}</p>" for label, what in _remarks(listing, MAX_SHOWN)
    ]
    return html_block(parts)


def to_latex(listing: Listing, standalone: bool = True) -> str:
    say = LATEX.sentence
    parts = [rf"\noindent\textbf{{Feature map.}} {say(headline(listing))}."]
    for title, rows in _sections(listing, None):
        parts += [rf"\medskip\noindent\textit{{{title.capitalize()}:}}"] if title else []
        if items := [rf"\item {LATEX.step(row)}" for row in rows]:
            parts.append("\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]))
    parts += [
        rf"\noindent\textit{{{label.capitalize()}:}} {say(what)}."
        for label, what in _remarks(listing, None)
    ]
    return latex_document(parts, standalone)


def _sections(listing: Listing, most: int | None) -> Iterator[tuple[str, list[list[Piece]]]]:
    names = [re.sub(r"\W", "_", name) for name in listing.entry_names()]
    if listing.construction:
        yield "", [*steps(listing)]
    for title, rows in sections(listing, names, most):
        yield (
            title,
            [[_by_vectors(listing, t), *([" for ", *each] if each else [])] for t, each in rows],
        )


def _by_vectors(listing: Listing, term: Expr) -> Expr:
    """The notation of multi-indices: x^a for prod(x^a), and a! for prod(factorial(a))."""
    vectors = set(map(parameter, listing.vectors))

    def shorten(node: Expr) -> Expr:
        inside = node.args[0] if node.op == "prod" else node
        return inside if inside.op in ("^", "factorial") and inside.args[-1] in vectors else node

    return transform(term, shorten) if vectors else term


def _remarks(listing: Listing, most: int | None) -> Iterator[tuple[str, list[Piece]]]:
    used = {node.data for term, _ in listing.general for node in walk(term) if node.op == "param"}
    if listing.vectors & used:
        yield "notation", ["a vector's power or factorial is the product of those of its entries"]
    yield from remarks(listing, most)
