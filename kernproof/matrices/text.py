"""Shows the report on a Gram matrix as text and as HTML."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from kernproof.report.terminal import printable

Report = Mapping[str, Any]  # as `kernproof gram --json` prints it
WitnessEntries = Sequence[Sequence[str]]  # the entries on the rows of the witness

SHOWN_ROWS = 6  # of a witness with its entries; more do not fit a line
LISTED_ROWS = 24  # of a witness without them; the JSON has all
LABEL_WIDTH = 24  # a label may be a whole document
LINE_WIDTH = 96

_COLOURS = {"definite": "#1a7f37", "semidefinite": "#1a7f37", "undecided": "#9a6700"}
_FAILED = "#cf222e"


def as_text(report: Report, block: WitnessEntries = (), verdict: str = "") -> str:
    parts = [[f"{report['status'].upper()}  {_headline(report)}"]]
    if report["witness"]:
        parts.append([*_aligned(_witness_table(report, block)), _conclusion(report)])
    parts.append([f"{name:<16}  {value}" for name, value in _figures(report)])
    parts.append(
        [
            line
            for name, text in _remarks(report)
            for line in textwrap.wrap(
                f"{name}: {printable(text)}", LINE_WIDTH, subsequent_indent=" " * (len(name) + 2)
            )
        ]
    )
    parts.append(verdict.splitlines())
    head, *rest = ("\n".join(part) for part in parts if part)
    return "\n\n".join([head, *(textwrap.indent(part, "  ") for part in rest)])


def as_html(report: Report, block: WitnessEntries = (), verdict: str = "") -> str:
    """`verdict` is HTML already. The classes keep MathJax away from labels with dollar signs."""
    colour = _COLOURS.get(report["status"], _FAILED)
    status = f'<b style="color:{colour}">{report["status"].upper()}</b>'
    parts = [f"<p>{status} {_html(_headline(report))}</p>"]
    if witness := report["witness"]:
        parts.append(_html_table(_witness_table(report, block), "right"))
        if witness["kind"] == "negative":
            form = "<msup><mi>w</mi><mi>T</mi></msup><mi>K</mi><mi>w</mi>"
            value = f"<mo>=</mo><mn>{witness['value']:.6g}</mn><mo>&lt;</mo><mn>0</mn>"
            parts.append(f"<p><math>{form}{value}</math></p>")
        else:
            parts.append(f"<p>{_html(_conclusion(report))}</p>")
    parts.append(_html_table(_figures(report), "left"))
    parts += [f"<p><b>{name}:</b> {_html(text)}</p>" for name, text in _remarks(report)]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>{verdict}'


def short_label(label: object) -> str:
    text = printable(str(label))
    return text if len(text) <= LABEL_WIDTH else text[: LABEL_WIDTH - 3] + "..."


def _headline(report: Report) -> str:
    subject = f"this {report['n']:,} x {report['n']:,} matrix"
    positive = "conditionally positive" if report["conditional"] else "positive"
    return {
        "definite": f"{subject} is {positive} definite",
        "semidefinite": f"{subject} is {positive} semidefinite"
        + ("" if report["rank"] is None else ", and singular"),
        "indefinite": f"{subject} is not {positive} semidefinite",
        "asymmetric": f"{subject} is not symmetric",
        "undecided": f"no fault was found in {subject}, and none is ruled out",
    }[report["status"]]


def _witness_table(report: Report, block: WitnessEntries) -> list[list[str]]:
    witness = report["witness"]
    labels = [short_label(label) for label in witness["labels"][:LISTED_ROWS]]
    weights = [_weight(weight) for weight in witness["weights"][:LISTED_ROWS]]
    table = [["row", *(["weight"] if weights else []), *(labels if block else [])]]
    for place, label in enumerate(labels):
        table.append([label, *weights[place : place + 1], *(block[place] if block else [])])
    if (more := len(witness["labels"]) - len(labels)) > 0:
        table.append([f"and {more:,} more", "..."])
    return table


def _weight(weight: int | float) -> str:
    text = str(weight).removesuffix(".0")
    return text if len(text) <= 2 * LABEL_WIDTH else f"{text[:12]}... ({len(text)} digits)"


def _conclusion(report: Report) -> str:
    witness = report["witness"]
    if witness["kind"] == "negative":
        return f"w'Kw = {witness['value']:.6g} < 0"
    i, j = map(short_label, witness["labels"])
    return f"K[{i}, {j}] - K[{j}, {i}] = {witness['value']:.6g}"


def _figures(report: Report) -> list[tuple[str, str]]:
    figures = []
    if report["min_eigenvalue"] is not None and report["status"] != "asymmetric":
        centred = " (centred)" if report["conditional"] else ""
        figures.append(("least eigenvalue", f"{report['min_eigenvalue']:.6g}{centred}"))
    if report["rank"] is not None and report["status"] in ("definite", "semidefinite"):
        figures.append(("rank", f"{report['rank']:,}"))
    if report["status"] == "semidefinite" and report["jitter"] == 0:
        figures.append(("jitter", "0 (Cholesky succeeds, but only by the luck of rounding)"))
    elif report["jitter"]:
        figures.append(("jitter", f"{report['jitter']:.3g} (Cholesky succeeds on K + jitter*I)"))
    if seen := report["coverage"]:
        figures.append(("entries seen", f"{100 * seen['entries']:.3g}%"))
        if not report["witness"]:
            left = f"{100 * seen['remaining_trace']:.3g}% of the trace"
            figures.append(("factor", f"rank {seen['pivots']:,}, which leaves {left}"))
        if seen["eigenvalue_bound"] is not None:
            figures.append(("least eigenvalue", f"at least {seen['eigenvalue_bound']:.3g}"))
    figures.append(("tolerance", f"{report['tolerance']:.2g} ({report['precision']})"))
    return figures


def _remarks(report: Report) -> list[tuple[str, str]]:
    remarks = []
    for cause in report["causes"]:
        name = "but" if cause["kind"] == "conditional" else "cause"
        remarks += [(name, cause["finding"]), ("remedy", cause["remedy"])]
    remarks += [("note", note) for note in report["notes"]]
    if report.get("diagnosis"):
        remarks.append(("kernel or data", report["diagnosis"]))
    if report.get("singularity"):
        remarks.append(("why singular", report["singularity"]))
    return remarks


def _aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table
    ]


def _html(text: str) -> str:
    # Some notebooks look for dollar signs before they look at classes.
    return escape(printable(text)).replace("$", "<span>$</span>")


def _html_table(rows: Sequence[Sequence[str]], align: str) -> str:
    lines = (
        f'<tr><th style="text-align:left">{_html(first)}</th>'
        + "".join(f'<td style="text-align:{align}">{_html(cell)}</td>' for cell in rest)
        + "</tr>"
        for first, *rest in rows
    )
    return f"<table>{''.join(lines)}</table>"
