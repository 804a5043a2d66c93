"""The title of a picture, with its formulas typeset by Matplotlib."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from kernproof.report.figure import plain
from kernproof.report.finding import Finding
from kernproof.report.headline import headline
from kernproof.report.latex import LATEX
from kernproof.report.wording import Piece, as_text

WIDTH = 110  # characters that fit over a picture
# Matplotlib knows only the short names of these.
_SPELLINGS = {r"\lvert": "|", r"\rvert": "|", r"\lVert": r"\|", r"\rVert": r"\|"}
_SPELLINGS |= {r"\le ": r"\leq ", r"\ge ": r"\geq ", r"\ne ": r"\neq "}


def typeset(pieces: Iterable[Piece], width: int = WIDTH) -> str:
    """A text that is too long stays plain, so that it can be cut."""
    pieces = list(pieces)
    if len(text := as_text(pieces)) > width:
        return plain(text, width)
    return "".join(plain(each, width) if isinstance(each, str) else _math(each) for each in pieces)


def verdict_title(finding: Finding) -> str:
    """It leaves out the values of the parameters where the caption below it gives them."""
    pieces = [f"{finding.status.upper()}  ", *headline(finding)]
    is_captioned = finding.witness and finding.witness.kind == "negative"
    if is_captioned and not finding.formula_proved:
        pieces = [*takewhile(lambda piece: piece != " for ", pieces)]
    return typeset(pieces)


def _math(piece: Piece) -> str:
    from matplotlib.mathtext import MathTextParser

    assert not isinstance(piece, str)
    source = LATEX.piece(piece)
    for long, short in _SPELLINGS.items():
        source = source.replace(long, short)
    try:
        MathTextParser("path").parse(f"${source}$")
    except ValueError:  # it has no matrices, for one
        return plain(as_text([piece]), WIDTH)
    return f"${source}$"
