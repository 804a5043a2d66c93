"""The tables of the subsequence kernel's dynamic programme, as text, HTML and a picture."""

from __future__ import annotations

import html
import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kernproof.kernels.strings.textbook import Grid
from kernproof.report.figure import POSITIVE, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
CELL_INCHES = 0.42
CHARACTER_INCHES = 0.075  # of a digit at the size that cells are written in
PANEL_ROW_INCHES = 13.0  # panels wrap at about the width of a slide
MOST_ORDERS = 6
LONGEST_WRITTEN_SIDE = 16  # symbols; larger tables are shaded only, or they would fill a wall
SHADING_DECAY = 0.5  # a symbolic decay is shaded as if it were this
WIDEST_LABEL = 14


@dataclass(frozen=True, repr=False)
class StringTable:
    """`cells[p][i][j]` weighs the common subsequences of length p that end at rows[i], columns[j].

    `totals[p]`, the sum of that table, is the kernel of order p before any normalisation.

    `auxiliary[p][i][j]` is K'_p of Lodhi et al.: it weighs those that lie within the prefixes up to
    there, as if each ran on to both ends. A match of order p + 1 is decay^2 times its upper left
    neighbour in that table.
    """

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    cells: dict[int, Grid]
    totals: dict[int, Any]
    auxiliary: dict[int, Grid] = field(default_factory=dict)

    def _panels(self, most_orders: int | None = None) -> list[tuple[str, Grid]]:
        """The titled tables of the highest orders, then the auxiliary ones that they come from."""
        orders = list(self.cells)[-(most_orders or 0) :]
        return [(f"order {p}: {_written(self.totals[p])}", self.cells[p]) for p in orders] + [
            (f"auxiliary K' of order {p - 1}", self.auxiliary[p - 1])
            for p in orders
            if p - 1 in self.auxiliary
        ]

    def _lines(self, grid: Grid) -> list[list[str]]:
        body = zip(self.rows, grid, strict=True)
        return [
            ["", *map(_label, self.columns)],
            *([_label(symbol), *(_written(v) if v else "." for v in row)] for symbol, row in body),
        ]

    def __repr__(self) -> str:
        blocks = []
        for title, grid in self._panels():
            lines = self._lines(grid)
            widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
            aligned = (
                "".join(" " * (2 + w - _width(c)) + c for c, w in zip(line, widths, strict=True))
                for line in lines
            )
            blocks.append("\n".join([title, *aligned]))
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        tables = []
        for title, grid in self._panels():
            head, *body = ([html.escape(cell) for cell in line] for line in self._lines(grid))
            rows = ["".join(f"<th>{cell}</th>" for cell in head)] + [
                f"<th>{label}</th>" + "".join(f"<td>{cell}</td>" for cell in cells)
                for label, *cells in body
            ]
            tables.append(
                '<table class="tex2jax_ignore mathjax_ignore" '
                'style="display:inline-table;margin-right:2em">'
                f"<caption>{html.escape(title)}</caption>"
                + "".join(f"<tr>{row}</tr>" for row in rows)
                + "</table>"
            )
        return "".join(tables)

    def plot(self) -> Figure:
        """A panel for each table (of the six highest orders), darker where it is larger."""
        panels = self._panels(MOST_ORDERS)
        written = max(len(self.rows), len(self.columns)) <= LONGEST_WRITTEN_SIDE
        entries = [_written(v) for _, grid in panels for row in grid for v in row]
        longest = max(len(term) for entry in entries for term in _stacked(entry).split("\n"))
        tallest = max(_stacked(entry).count("\n") + 1 for entry in entries)
        across = max(CELL_INCHES, CHARACTER_INCHES * (longest + 1)) if written else CELL_INCHES / 3
        down = max(CELL_INCHES, tallest * CELL_INCHES / 3) if written else CELL_INCHES / 3
        margin = 0.5 + CHARACTER_INCHES * max(len(_label(s)) for s in self.rows + self.columns)
        width, height = (across * len(self.columns) + margin, down * len(self.rows) + margin + 0.3)
        abreast = max(1, min(len(panels), int(PANEL_ROW_INCHES // width)))
        tiers = math.ceil(len(panels) / abreast)
        figure = new_figure(abreast * max(width, 2.2), tiers * height)
        for place, (title, grid) in enumerate(panels, 1):
            self._draw(figure.add_subplot(tiers, abreast, place), title, grid, written)
        return figure

    def _draw(self, axes: Any, title: str, grid: Grid, written: bool) -> None:
        from matplotlib.colors import LinearSegmentedColormap

        sizes = [[_size(value) for value in row] for row in grid]
        largest = max(map(max, sizes)) or 1
        # The root, and the floor of a fifth, keep a small value apart from no match at all.
        shades = [[s and 0.2 + 0.8 * math.sqrt(s / largest) for s in row] for row in sizes]
        colours = LinearSegmentedColormap.from_list("weight", ["white", POSITIVE])
        axes.pcolormesh(shades, cmap=colours, vmin=0, vmax=1, edgecolors="0.88", linewidth=0.5)
        for axis, symbols in ((axes.xaxis, self.columns), (axes.yaxis, self.rows)):
            labels = [plain(_label(symbol), WIDEST_LABEL) for symbol in symbols]
            axis.set_ticks(
                [i + 0.5 for i in range(len(symbols))], labels, size=10 if written else 8
            )
        axes.xaxis.tick_top()
        axes.tick_params(length=0)
        axes.tick_params(axis="x", labelrotation=90 if max(map(len, self.columns)) > 4 else 0)
        axes.invert_yaxis()
        axes.set_xlabel(plain(_raised(title), 44))
        for i, row in enumerate(grid if written else []):
            for j, value in enumerate(row):
                if value:
                    colour = "white" if shades[i][j] > 0.7 else "black"
                    text = _raised(_stacked(_written(value))).replace("$", r"\$")
                    axes.text(j + 0.5, i + 0.5, text, ha="center", va="center", size=8, c=colour)


def _is_symbolic(value: Any) -> bool:
    return bool(getattr(value, "free_symbols", False))


def _written(value: Any) -> str:
    if not _is_symbolic(value):
        return f"{value:.4g}" if isinstance(value, float) else str(value)
    (decay,) = value.free_symbols
    terms = reversed(value.as_poly(decay).terms())
    return " + ".join(f"{f'{count} ' * (count != 1)}{decay}^{power}" for (power,), count in terms)


def _stacked(entry: str) -> str:
    return entry.replace(" + ", "\n+ ")


def _raised(text: str) -> str:
    return re.sub(r"\^(\d+)", lambda power: power[1].translate(SUPERSCRIPTS), text)


def _size(value: Any) -> float:
    if _is_symbolic(value):
        value = value.subs(dict.fromkeys(value.free_symbols, SHADING_DECAY))
    return float(value)


def _label(symbol: str) -> str:
    if symbol == " ":
        return "␣"
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in symbol)


def _width(text: str) -> int:
    """The columns that a terminal gives it."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
