"""A verdict as plain text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from kernproof.report import wording
from kernproof.report.finding import Finding, Witness
from kernproof.report.headline import headline
from kernproof.report.terminal import printable, printable_lines
from kernproof.report.wording import as_text, show, show_entry

PAGE_WIDTH = 100
STATEMENT_WIDTH = 52  # a longer statement has its reason on the next line
GAP = " " * 5


def describe(finding: Finding, hints: Iterable[str] = ()) -> str:
    top = [summary(finding)]
    top += [f"  {label}: {as_text([piece])}" for label, piece in wording.preamble(finding)]
    body = proof_lines(finding) or (_witness(finding.witness) if finding.witness else [])
    blocks = [top, [f"  {line}" for line in body], list(_labelled(wording.remarks(finding)))]
    blocks.append([hint_line(text) for text in hints])
    return "\n\n".join(_join(block) for block in blocks if block)


def _join(lines: Iterable[str]) -> str:
    return "\n".join(map(printable_lines, lines))


def summary(finding: Finding) -> str:
    return printable(f"{finding.status.upper()}  {as_text(headline(finding))}")


def hint_line(text: str) -> str:
    return printable(f"  hint: {text}")


def _labelled(remarks: Iterable[tuple[str, str]]) -> Iterator[str]:
    for label, text in remarks:
        yield f"  {label}: " + text.replace("\n", "\n" + " " * (len(label) + 4))


def proof_lines(finding: Finding) -> list[str]:
    digits = len(str(len(finding.lines)))
    statements = [f"{line.number:>{digits}}. {as_text(line.statement)}" for line in finding.lines]
    width = max((len(text) for text in statements if len(text) <= STATEMENT_WIDTH), default=0)
    column = width + 6
    return [
        (text.ljust(column) if len(text) <= width else f"{text}\n  {'':{column}}")
        + as_text(line.reason)
        for text, line in zip(statements, finding.lines, strict=True)
    ]


def _witness(witness: Witness) -> list[str]:
    points, parts = wording.points_of(witness), wording.settings(witness)
    if witness.kind == "spectrum":
        return [*[GAP.join(parts)] * bool(parts), wording.negative_transform(witness)]
    if wording.is_large(witness):
        described, weights = wording.pattern(witness)
        parts += [f"{described} (the JSON lists them)", *[f"weights {weights}"] * bool(weights)]
    else:
        parts += [f"points  {', '.join(points)}"] * bool(points)
        parts += [f"weights  {', '.join(map(show, witness.weights))}"] * bool(witness.weights)
    lines = [GAP.join(parts)] if len(GAP.join(parts)) <= PAGE_WIDTH else parts
    if values := wording.two_values(witness):
        p, q = points if len("".join(points)) <= PAGE_WIDTH // 4 else ("p1", "p2")
        lines.append(f"k({p}, {q}) = {values[0]}, but k({q}, {p}) = {values[1]}")
    elif witness.gram is not None and not wording.is_large(witness):
        lines += _matrix(witness.gram)
    if witness.kind == "negative" and witness.value is not None:
        total = f"w'Kw = {show_entry(witness.value)} < 0"
        if lines[-1].endswith("]]") and len(lines[-1] + total) + 7 <= PAGE_WIDTH:
            lines[-1] += " " * 7 + total
        else:
            lines.append(total)
    return [line for line in lines + witness.detail.splitlines() if line]


def _matrix(gram: Any) -> list[str]:
    cells = [list(map(show_entry, row)) for row in gram]
    widths = [max(map(len, column)) for column in zip(*cells, strict=False)]
    rows = [", ".join(map(str.rjust, row, widths)) for row in cells]
    return ("K = [[" + "],\n     [".join(rows) + "]]").split("\n")
