"""Draws a witness: its points and signed weights, beside its Gram matrix."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kernproof.report import wording
from kernproof.report.figure import NEGATIVE, NEUTRAL, POSITIVE, new_figure, plain
from kernproof.report.finding import Finding, Witness, are_vectors
from kernproof.report.mathtext import WIDTH, verdict_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

MAX_ANNOTATED = 6  # a larger matrix has no room for its numbers
MAX_DRAWN = 1000  # rows of a matrix; a picture has no more pixels
LABEL_WIDTH = 16
FAR_AWAY = 1e100  # beyond this, and within its inverse, an axis cannot be drawn to scale


def as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def draw(finding: Finding, witness: Witness, gram: Any) -> Figure:
    figure = new_figure(10, 4.6)
    figure.suptitle(f"{verdict_title(finding)}\n{_caption(witness)}", fontsize=12)
    left, right = figure.subplots(1, 2)
    _draw_points(left, witness)
    if gram is None:
        right.set_axis_off()
    else:
        _draw_matrix(figure, right, np.array([list(map(as_float, row)) for row in gram]))
    return figure


def _caption(witness: Witness) -> str:
    settings = plain("".join(f"{each}     " for each in wording.settings(witness)), WIDTH // 2)
    if witness.kind == "negative" and witness.value is not None:
        return rf"{settings}$w^\top K w$ = {plain(wording.show_entry(witness.value), 40)} < 0"
    if sides := wording.two_values(witness):
        one, other = (plain(side, 30) for side in sides)
        return f"{settings}$k(p_1, p_2)$ = {one}, but $k(p_2, p_1)$ = {other}"
    return settings + plain(witness.detail or witness.kind, WIDTH - len(settings))


def _draw_points(axes: Axes, witness: Witness) -> None:
    count = len(witness.points)
    weights, weight_label = _weights(witness)
    colours = [POSITIVE if w > 0 else NEGATIVE if w < 0 else NEUTRAL for w in weights]
    places = _coordinates(witness.points)
    axes.spines[["top", "right"]].set_visible(False)
    if places is None or places.shape[1] == 1:
        across = np.arange(count, dtype=float) if places is None else places[:, 0]
        spots = np.column_stack([across, weights])
        axes.axhline(0, color=NEUTRAL, linewidth=0.8)
        axes.vlines(across, 0, weights, colors=colours, linewidth=min(2, 60 / max(count, 1)))
        axes.scatter(across, weights, min(50, 1500 / max(count, 1)), c=colours, zorder=3)
        axes.set(xlabel="point", ylabel=weight_label)
        if not witness.weights:
            axes.set_yticks([])
        if places is None and not wording.is_large(witness):
            names = [plain(wording.show_point(point), LABEL_WIDTH) for point in witness.points]
            axes.set_xticks(across, names, rotation=20, ha="right")
    else:
        spots = _in_the_plane(axes, places)
        share = np.abs(weights) / np.abs(weights).max() if weights.any() else np.full(count, 0.3)
        axes.scatter(
            spots[:, 0], spots[:, 1], min(400, 9000 / count) * (0.04 + share), c=colours, alpha=0.85
        )
        axes.set_aspect("equal", adjustable="datalim")
        if witness.weights:
            axes.set_title(
                "the points: blue for a positive weight, orange for a negative one", fontsize=10
            )
    axes.margins(0.15)
    if not wording.is_large(witness):
        _name_points(axes, spots, witness)


def _weights(witness: Witness) -> tuple[Floats, str]:
    if not witness.weights:
        return np.zeros(len(witness.points)), ""
    largest = max(map(abs, witness.weights))
    if 1 / FAR_AWAY < largest < FAR_AWAY or not largest:
        return np.array(list(map(as_float, witness.weights))), "weight"
    return np.array([as_float(w / largest) for w in witness.weights]), "weight / largest"


def _coordinates(points: Sequence[Any]) -> Floats | None:
    """None where the points are no vectors, or floats cannot tell them apart."""
    if not are_vectors(points):
        return None
    places = np.array([list(map(as_float, point)) for point in points])
    distinct = len({tuple(map(Fraction, point)) for point in points})
    in_range = np.abs(places).max() < FAR_AWAY
    return places if in_range and len(np.unique(places, axis=0)) == distinct else None


def _in_the_plane(axes: Axes, places: Floats) -> Floats:
    if places.shape[1] == 2:
        axes.set(xlabel="$x_0$", ylabel="$x_1$")
        return places
    axes.set_xlabel(f"{places.shape[1]} dimensions, projected on a plane")
    # Not the principal axes: a lattice seen along its own axes hides most of its points.
    plane = np.linalg.qr(np.random.default_rng(0).normal(size=(places.shape[1], 2)))[0]
    centred = places - places.mean(axis=0)
    if np.linalg.matrix_rank(centred) <= 2 <= len(places):
        plane = np.linalg.svd(centred, full_matrices=False)[2][:2].T
    return np.asarray(centred @ plane)


def _name_points(axes: Axes, spots: Floats, witness: Witness) -> None:
    names: dict[tuple[float, float], list[str]] = {}
    for index, (across, up) in enumerate(spots):
        weight = f": {wording.show(witness.weights[index])}" if witness.weights else ""
        name = plain(f"p{index + 1}{weight}", LABEL_WIDTH)
        output = f" (output {witness.outputs[index]})" if witness.outputs else ""
        names.setdefault((across, up), []).append(name + output)
    for spot, texts in names.items():
        axes.annotate(", ".join(texts), spot, (8, 8), textcoords="offset points", fontsize=9)


def _draw_matrix(figure: Figure, axes: Axes, gram: Floats) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    count, finite = len(gram), gram[np.abs(gram) < FAR_AWAY]
    reach = float(np.abs(finite).max(initial=0)) or 1.0
    shades = LinearSegmentedColormap.from_list("signed", [NEGATIVE, "white", POSITIVE])
    image = axes.imshow(
        np.clip(gram, -reach, reach),
        cmap=shades.with_extremes(bad=NEUTRAL),
        vmin=-reach,
        vmax=reach,
        extent=(0.5, count + 0.5, count + 0.5, 0.5),
        interpolation="nearest",
    )
    axes.set_title(
        "Gram matrix $K$" + f", first {count:,} rows" * (count == MAX_DRAWN), fontsize=10
    )
    if count > MAX_ANNOTATED:
        figure.colorbar(image, ax=axes, shrink=0.85)
        axes.locator_params(integer=True)
        return
    names = [f"p{index + 1}" for index in range(count)]
    axes.set(xticks=range(1, count + 1), yticks=range(1, count + 1))
    axes.set(xticklabels=names, yticklabels=names)
    for (row, column), entry in np.ndenumerate(gram):
        dark = np.mean(image.to_rgba(np.array([entry]))[0, :3]) < 0.55
        colour = "white" if dark and not math.isnan(entry) else "black"
        text = "undefined" if math.isnan(entry) else f"{entry:.4g}"
        axes.text(
            column + 1, row + 1, text, ha="center", va="center", color=colour, size=14 - count
        )
