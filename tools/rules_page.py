"""Writes docs/rules.md: its introduction from here, and each rule from its docstring."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from kernproof.checker.judgements import RULES, Cone
from kernproof.checker.rules import FAMILIES, REPRESENTATIONS, TRANSFORMS
from kernproof.checker.rules.known import TABLE

HERE = Path(__file__).parent


def page() -> str:
    frame = (HERE / "rules_frame.md").read_text(encoding="utf-8")
    return frame.replace("{kinds}", _kinds()).replace("{rules}", "\n".join(_rules()))


def _kinds() -> str:
    table = inspect.getdoc(Cone).split("\n\n")[1]
    rows = (row.split(None, 1) for row in re.split(r"\n(?=\S)", table))
    return "\n".join(f"| `{name}` | {_cell(meaning)} |" for name, meaning in rows)


def _rules() -> Iterator[str]:
    for family in FAMILIES:
        title, *notes = inspect.getdoc(family).split("\n\n")
        yield from (f"### {title.rstrip('.')}", "", *(f"{note}\n" for note in notes))
        yield from ("| rule | statement and source |", "| --- | --- |")
        for name, rule in RULES.items():
            if rule.build.__module__ == family.__name__:
                yield f"| `{name}` | {_cell(inspect.getdoc(rule.build))} |"
        yield ""
        if family.__name__.endswith("known"):
            yield from _known()
        if family.__name__.endswith("spectrum"):
            yield from _transforms()
        if family.__name__.endswith("mixtures"):
            yield from _representations()


def _known() -> Iterator[str]:
    yield from ("| cone | function of x | if, throughout the domain | source |", "| --- " * 4 + "|")
    for cone, entries in TABLE.items():
        for entry in entries.values():
            conditions = [*entry.conditions, *["integer(a)"] * entry.whole]
            shown = ", ".join(f"`{condition}`" for condition in conditions)
            yield f"| {cone} | `{entry.formula}` | {shown} | {entry.source} |"
    yield ""


def _transforms() -> Iterator[str]:
    yield from ("| family | function of the distance r, and its transform |", "| --- | --- |")
    yield from (
        f"| `{name}` | {_cell(inspect.getdoc(each))} |" for name, each in TRANSFORMS.items()
    )
    yield ""


def _representations() -> Iterator[str]:
    yield from ("| function | equals | if | source |", "| --- " * 4 + "|")
    for row in REPRESENTATIONS.values():
        cases = "; or ".join(f"`{case}`" for case in row.cases if case)
        yield f"| `{row.value}` | `{row.total}` | {cases} | {row.source} |"
    yield ""


def _cell(text: str) -> str:
    return re.sub(r"([|*_<\[])", r"\\\1", " ".join(text.split()))


if __name__ == "__main__":
    (HERE.parent / "docs" / "rules.md").write_text(page(), encoding="utf-8")
