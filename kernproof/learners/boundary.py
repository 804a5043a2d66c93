"""Draws the regions that a classifier gives to its classes, in the plane or on the line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kernproof.errors import InputError
from kernproof.report.figure import NEGATIVE, POSITIVE, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

GRID = 300  # points along each axis: finer than a drawn line is wide
PADDING = 0.12  # of the data's extent, so that no point sits on the frame
COLOURS = (NEGATIVE, POSITIVE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
MARKERS = "os^DvP<X>"  # one more than the colours, so that no pair of the two repeats soon


def plot_boundary(
    decide: Callable[[Floats], Floats],
    points: Floats,
    classes: NDArray[np.intp],
    names: Sequence[str],
    *,
    support: Floats | None,
    margins: bool,
    title: str,
) -> Figure:
    """`decide` gives one score a point for two classes, else one for each class."""
    if points.shape[1] > 2:
        raise InputError(f"a boundary can be drawn in 1 or 2 dimensions, not {points.shape[1]}")
    figure = new_figure(7.0, 4.8)
    axes: Any = figure.subplots()
    extent = np.ptp(points, axis=0)
    pad = PADDING * np.where(extent > 0, extent, 1)
    ticks = np.linspace(points.min(axis=0) - pad, points.max(axis=0) + pad, GRID).T
    if points.shape[1] == 2:
        _draw_regions(axes, decide, ticks, margins)
    else:
        _draw_scores(axes, decide, ticks[0], margins)
        points, support = (_on_axis(points), None if support is None else _on_axis(support))
    handles = [
        axes.scatter(*points[classes == c].T, s=26, c=_colour(c), marker=MARKERS[c % len(MARKERS)])
        for c in range(len(names))
    ]
    labels = [plain(name, 24) for name in names]
    if support is not None:
        handles.append(axes.scatter(*support.T, s=110, fc="none", ec="0.15", linewidths=0.8))
        labels.append("support")
    figure.legend(handles, labels, loc="outside right upper", frameon=False)
    axes.set_title(plain(title, 70), size=10)
    return figure


def _draw_regions(
    axes: Any, decide: Callable[[Floats], Floats], ticks: Floats, margins: bool
) -> None:
    mesh = np.meshgrid(*ticks)
    scores = decide(np.column_stack([side.ravel() for side in mesh])).reshape(GRID, GRID, -1)
    binary = scores.shape[2] == 1
    # For each class, a height that is positive exactly on its region.
    winners = scores.argmax(axis=2)
    heights = (
        [-scores[..., 0], scores[..., 0]]
        if binary
        else [(winners == c) - 0.5 for c in range(scores.shape[2])]
    )
    for c, height in enumerate(heights):
        if height.max() > 0:
            axes.contourf(*mesh, height, [0, np.inf], colors=[_colour(c)], alpha=0.13)
        if height.min() < 0 < height.max():
            axes.contour(*mesh, height, [0], colors="0.15", linewidths=1.2)
    if binary and margins:
        levels = [level for level in (-1, 1) if scores.min() < level < scores.max()]
        if levels:
            axes.contour(
                *mesh, scores[..., 0], levels, colors="0.4", linewidths=0.8, linestyles="--"
            )
    axes.set(xlabel="x0", ylabel="x1")


def _draw_scores(
    axes: Any, decide: Callable[[Floats], Floats], ticks: Floats, margins: bool
) -> None:
    scores = decide(ticks[:, None]).reshape(GRID, -1)
    binary = scores.shape[1] == 1
    winners = scores[:, 0] > 0 if binary else scores.argmax(axis=1)
    for c in np.unique(winners.astype(int)):
        band = axes.get_xaxis_transform()
        axes.fill_between(ticks, 0, 1, winners == c, transform=band, fc=_colour(c), alpha=0.13)
    for c, score in enumerate(scores.T):
        axes.plot(ticks, score, c="0.15" if binary else _colour(c), linewidth=1.2)
    for level in (-1, 0, 1) if binary and margins else (0,):
        axes.axhline(level, c="0.4", linewidth=0.8, linestyle="--" if level else "-")
    axes.set(xlabel="x0", ylabel="decision function", xlim=(ticks[0], ticks[-1]))


def _on_axis(points: Floats) -> Floats:
    return np.column_stack([points, np.zeros(len(points))])


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
