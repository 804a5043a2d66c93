"""Where a kernel is proved, refuted or undecided, as a table and as a picture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING, Any

from kernproof.claim import Claim
from kernproof.claim.numerals import write_rational
from kernproof.report.terminal import printable
from kernproof.report.wording import Piece, as_text, formula, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKS = {"proved": "+", "refuted": "-", "undecided": "?", "excluded": "."}
MAX_TICKS = 13  # more labels than this run into each other


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Fraction, ...]
    is_dimension: bool = False

    @property
    def label(self) -> str:
        return f"dimension {self.name}" if self.is_dimension else self.name


@dataclass(frozen=True)
class Region:
    """A status at each point of a grid. "excluded" marks a point that breaks the assumptions."""

    claim: Claim
    axes: tuple[Axis, ...]
    cells: Mapping[tuple[Fraction, ...], str]

    @property
    def headline(self) -> list[Piece]:
        assumed = ", ".join(self.claim.assumptions.texts)
        scope = f" for {assumed}" * bool(assumed) + ", conditionally" * self.claim.conditional
        return [formula(self.claim), " on ", self.claim.domain, scope]

    @property
    def title(self) -> str:
        return as_text(self.headline)

    @property
    def statuses(self) -> list[str]:
        return [status for status in MARKS if status in self.cells.values()]

    def to_dict(self) -> dict[str, Any]:
        names = [axis.name for axis in self.axes]
        cells = [
            {"at": dict(zip(names, map(write_rational, place), strict=True)), "status": status}
            for place, status in self.cells.items()
        ]
        return {"claim": self.claim.to_dict(), "vary": names, "cells": cells}


def table(region: Region) -> str:
    body = _runs(region) if len(region.axes) == 1 else _grid(region)
    return "\n".join(map(printable, [region.title, "", *(f"  {line}".rstrip() for line in body)]))


def _runs(region: Region) -> list[str]:
    (axis,) = region.axes
    lines = []
    for status, run in groupby(axis.values, key=lambda value: region.cells[value,]):
        lines.append(f"{status:<9}  {axis.name} = {', '.join(map(show, run))}")
    return lines


def _grid(region: Region) -> list[str]:
    across, up = region.axes
    rows = [[f"{up.name} \\ {across.name}", *map(show, across.values)]]
    rows += [
        [show(b), *(MARKS[region.cells[a, b]] for a in across.values)] for b in reversed(up.values)
    ]
    first = max(len(row[0]) for row in rows)
    width = max(map(len, rows[0][1:])) + 2
    lines = [row[0].rjust(first) + "".join(cell.rjust(width) for cell in row[1:]) for row in rows]
    return [*lines, "", "    ".join(f"{MARKS[status]} {status}" for status in region.statuses)]


def draw(region: Region) -> Figure:
    """A marker at each point that was checked: nothing is claimed about the space between."""
    from kernproof.report.figure import NEGATIVE, NEUTRAL, POSITIVE, new_figure, plain
    from kernproof.report.mathtext import typeset

    styles: dict[str, dict[str, Any]] = {
        "proved": {"color": POSITIVE, "marker": "o"},
        "refuted": {"color": NEGATIVE, "marker": "X"},
        "undecided": {"edgecolors": "black", "facecolors": "white", "marker": "s"},
        "excluded": {"color": NEUTRAL, "marker": "."},
    }
    flat = len(region.axes) == 1
    figure = new_figure(7, 2.2 if flat else 5)
    axes = figure.subplots()
    size = min(13.0, 230 / max(len(axis.values) for axis in region.axes)) ** 2
    for status in region.statuses:
        places = [place for place, found in region.cells.items() if found == status]
        heights = [0.0 if flat else float(place[1]) for place in places]
        axes.scatter([float(p[0]) for p in places], heights, size, label=status, **styles[status])
    axes.set_yticks([])
    for axis, side in zip(region.axes, (axes.xaxis, axes.yaxis), strict=False):
        stride = -(-len(axis.values) // MAX_TICKS)
        ticks = axis.values[axis.values.index(min(axis.values, key=abs)) % stride :: stride]
        side.set_ticks(list(map(float, ticks)), list(map(show, ticks)))
        side.set_label_text(plain(axis.label))
    axes.spines[["top", "right", *["left"] * flat]].set_visible(False)
    axes.set_title(typeset(region.headline, 80), fontsize=11)
    figure.legend(loc="outside lower center", ncols=len(MARKS), frameon=False)
    return figure
