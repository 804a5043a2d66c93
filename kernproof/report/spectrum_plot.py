"""Draws a function of the frequency."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kernproof.report.figure import NEGATIVE, NEUTRAL, POSITIVE, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_spectrum(
    title: str,
    frequencies: NDArray[np.float64],
    values: NDArray[np.float64],
    label: str,
    negative_at: tuple[float, float] | None = None,
) -> Figure:
    """With a negative value to show, the scale is logarithmic on both sides of 0."""
    figure = new_figure(8, 4.4)
    figure.suptitle(title, fontsize=12)
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(0, color=NEUTRAL, linewidth=0.8)
    axes.plot(frequencies, values, color=POSITIVE)
    axes.fill_between(frequencies, np.minimum(values, 0), color=NEGATIVE, linewidth=0)
    axes.set(xlabel="angular frequency $w$", ylabel=label)
    if negative_at:
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(-negative_at[1])))
        axes.scatter(*negative_at, color=NEGATIVE, zorder=3)
        text = f"{negative_at[1]:.3g} at $w$ = {negative_at[0]:g}"
        axes.annotate(text, negative_at, (0, -16), textcoords="offset points", ha="center")
        axes.set_ylim(bottom=10 * np.nanmin(values))  # room for that text
    return figure
