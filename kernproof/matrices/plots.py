"""Draws a spectrum with its tolerance band, and Mercer features."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kernproof.report.figure import NEGATIVE, NEUTRAL, POSITIVE, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

CURVES = 4  # features drawn against a point on the line; more tangle
NAMED_POINTS = 40  # more labels overlap
DRAWN_POINTS = 5000  # more add only ink
MAX_DECADES = 20  # of the spectrum's axis; float64 has no more


def spectrum_figure(eigenvalues: Floats, tolerance: float, title: str) -> Figure:
    """The axis is logarithmic on both sides, and linear inside the band."""
    figure = new_figure()
    axes = figure.subplots()
    values = np.sort(eigenvalues)[::-1]
    sizes = abs(values)
    largest = float(sizes.max(initial=0)) or 1.0
    # With no tolerance to speak of, the linear part ends at the least eigenvalue that is not noise.
    has_band = tolerance > largest * 10.0**-MAX_DECADES
    edge = tolerance if has_band else float(sizes[sizes > 1e-14 * largest].min(initial=largest))
    linear = 10.0 ** np.ceil(np.log10(edge)) if has_band else 10.0 ** np.floor(np.log10(edge))
    decades = max(1.0, np.log10(largest / linear))
    axes.set_yscale("symlog", linthresh=linear, linscale=max(1.0, decades / 6))
    axes.axhline(0, color="black", linewidth=0.6)
    if has_band:
        label = f"tolerance ±{tolerance:.2g}"
        axes.axhspan(-tolerance, tolerance, color=NEUTRAL, alpha=0.3, linewidth=0, label=label)
    zero = tolerance if has_band else 1e-14 * largest
    places = np.arange(1, len(values) + 1)
    for name, colour, chosen in (
        ("positive", POSITIVE, values > zero),
        ("within the tolerance" if has_band else "zero", "#555555", sizes <= zero),
        ("negative", NEGATIVE, values < -zero),
    ):
        if chosen.any():
            size = 6 if len(values) <= 50 or chosen.sum() <= 5 else 2.5
            label = f"{chosen.sum():,} {name}"
            axes.plot(places[chosen], values[chosen], "o", color=colour, ms=size, label=label)
    step = int(decades // 6) + 1
    ticks = linear * 10.0 ** np.arange(0, decades + step, step)
    low, high = min(values.min(initial=0), -linear / 2), max(values.max(initial=0), linear)
    axes.set_yticks([*-ticks[::-1], 0, *ticks])
    axes.set_ylim(low * 3**step, high * 3**step)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="index", ylabel="eigenvalue", title=plain(title))
    if len(values):
        axes.legend(loc="best")
    return figure


def mercer_figure(
    features: Floats,
    eigenvalues: Floats,
    labels: Sequence[Hashable] | None = None,
    points: NDArray[Any] | None = None,
) -> Figure:
    """The eigenvalues, beside the first features: as curves where the points lie on a line."""
    figure = new_figure(9.5, 4.0)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    left.plot(np.arange(1, len(eigenvalues) + 1), eigenvalues, "o", color=POSITIVE, ms=3.5)
    if len(eigenvalues) and eigenvalues[0] > 100 * eigenvalues[-1] > 0:
        left.set_yscale("log")
    else:
        left.set_ylim(bottom=0)
    left.locator_params(axis="x", integer=True, min_n_ticks=1)
    left.set(xlabel="feature", ylabel="eigenvalue", title=f"rank {len(eigenvalues):,}")
    shown = slice(None, None, -(-len(features) // DRAWN_POINTS))
    if points is not None:
        _curves(right, points[shown], features[shown])
    else:
        _scatter(right, features[shown], labels if len(features) <= NAMED_POINTS else None)
    return figure


def _curves(axes: Axes, points: NDArray[Any], features: Floats) -> None:
    order = np.argsort(points)
    for index, feature in enumerate(features.T[:CURVES], 1):
        axes.plot(points[order], feature[order], label=f"feature {index}")
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel="x", ylabel="value", title="Mercer features")
    if features.shape[1]:
        axes.legend(loc="best")


def _scatter(axes: Axes, features: Floats, labels: Sequence[Hashable] | None) -> None:
    plane = np.zeros((len(features), 2))
    plane[:, : features.shape[1]] = features[:, :2]
    size = np.clip(2000 / max(len(plane), 1), 6, 25)
    axes.scatter(plane[:, 0], plane[:, 1], s=size, color=POSITIVE, alpha=0.7, linewidths=0)
    for label, (x, y) in zip(labels or (), plane.tolist(), strict=False):
        axes.annotate(plain(str(label), 20), (x, y), xytext=(4, 4), textcoords="offset points")
    axes.margins(0.12)
    axes.set(xlabel="feature 1", ylabel="feature 2", title="the points in feature space")
