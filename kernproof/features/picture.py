"""Draws points beside their images under a feature map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kernproof.claim import Claim, Expr
from kernproof.errors import InputError
from kernproof.report.figure import NEGATIVE, NEUTRAL, POSITIVE, new_figure
from kernproof.report.mathtext import typeset
from kernproof.report.wording import formula

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_FEATURES = 500  # of an infinite map
LABEL_WIDTH = 30
ELEVATION, ASKEW = 15, 10  # degrees
GRID = 120  # points along each side, for the boundary
HARD_MARGIN = 1e3  # the C of the SVM, for images of size 1


def draw_images(
    claim: Claim, points: Any, y: Any, mapping: Any, features: Sequence[Expr] = ()
) -> Figure:
    """Images of more than three features are shown in their three most telling directions."""
    if points.shape[1] > 2 or len(points) < 2:
        raise InputError("the picture needs two points or more, on the line or in the plane")
    images = np.asarray(mapping.transform(points))
    signs = None if y is None else _signs(y, len(points))
    plane = None if signs is None else _plane(images, signs)
    directions, names = _directions(images, plane, features)
    colours = NEUTRAL if signs is None else np.where(signs > 0, POSITIVE, NEGATIVE)
    figure = new_figure(10, 4.6)
    figure.suptitle(typeset(["the feature map of ", formula(claim)]), fontsize=12)
    left = figure.add_subplot(1, 2, 1, title="the points")
    right: Any = figure.add_subplot(1, 2, 2, projection="3d" if len(names) == 3 else None)
    right.set(
        title="their images",
        **{f"{a}label": n for a, n in zip("xyz", names, strict=False)},
    )
    if len(names) == 3:
        right.set_box_aspect(None, zoom=0.85)  # or its labels are cut off
        right.locator_params(nbins=4)
        right.tick_params(pad=-2, labelsize=8)
    shown = images @ directions
    panels: list[tuple[Any, Any]] = [(left, points), (right, shown)]
    for axes, rows in panels:
        axes.scatter(*_padded(rows).T, c=colours, s=18)
    left.set(
        xlabel="$x_0$" if points.shape[1] > 1 else "$x$", ylabel="$x_1$" * (points.shape[1] > 1)
    )
    if plane:
        _draw_boundary(
            left, points, lambda grid: np.asarray(mapping.transform(grid)) @ plane[0] + plane[1]
        )
        _draw_plane(right, shown, plane[0] @ directions, plane[1])
    return figure


def _signs(y: Any, count: int) -> Any:
    classes, places = np.unique(np.asarray(y), return_inverse=True)
    if len(classes) != 2 or places.shape != (count,):
        raise InputError(f"the labels are one for each of the {count} points, of two classes")
    return 2 * places - 1


def _plane(images: Any, signs: Any) -> tuple[Any, float]:
    from sklearn.svm import SVC

    size = images.var(axis=0).sum() or 1
    machine = SVC(kernel="linear", C=HARD_MARGIN / size, max_iter=10**6).fit(images, signs)
    return machine.coef_[0], float(machine.intercept_[0])


def _directions(
    images: Any, plane: tuple[Any, float] | None, features: Sequence[Expr]
) -> tuple[Any, list[str]]:
    if images.shape[1] <= 3:
        names = [typeset([each], LABEL_WIDTH) for each in features]
        numbered = [f"feature {index + 1}" for index in range(images.shape[1])]
        return np.eye(images.shape[1]), names or numbered
    spread, normals = images - images.mean(axis=0), []
    if plane and plane[0].any():
        normals = [plane[0] / np.linalg.norm(plane[0])]
        spread = spread - np.outer(spread @ normals[0], normals[0])
    leading = np.linalg.svd(spread, full_matrices=False)[2][: 3 - len(normals)]
    names = [f"principal direction {index + 1}" for index in range(len(leading))]
    return np.array([*leading, *normals]).T, names + ["across the plane"] * len(normals)


def _padded(rows: Any) -> Any:
    return np.column_stack([rows, np.zeros(len(rows))]) if rows.shape[1] == 1 else rows


def _draw_boundary(axes: Any, points: Any, decision: Any) -> None:
    """Inside the box of the points, which the domain need not fill."""
    sides = np.linspace(points.min(axis=0), points.max(axis=0), GRID).T
    grid = np.meshgrid(*sides)
    try:
        values = decision(np.column_stack([each.ravel() for each in grid])).reshape(grid[0].shape)
    except InputError:
        return
    if len(sides) == 2:
        axes.contour(*grid, values, [0], colors=NEUTRAL, linewidths=1)
        axes.use_sticky_edges = False
    for place in sides[0][1:][np.diff(np.sign(values)) != 0] if len(sides) == 1 else ():
        axes.axvline(place, color=NEUTRAL, linewidth=1)


def _draw_plane(axes: Any, shown: Any, normal: Any, offset: float) -> None:
    if not normal.any():
        return
    low, high = shown.min(axis=0), shown.max(axis=0)
    steep = int(np.argmax(np.abs(normal) * (high - low)))
    others = [axis for axis in range(len(normal)) if axis != steep]
    if not others:
        axes.axvline(-offset / normal[0], color=NEUTRAL, linewidth=1)
        return
    grids = np.meshgrid(*(np.linspace(low[axis], high[axis], 30) for axis in others))
    solved = (
        -(offset + sum(normal[a] * g for a, g in zip(others, grids, strict=True))) / normal[steep]
    )
    solved = np.where((low[steep] <= solved) & (solved <= high[steep]), solved, np.nan)
    coordinates = [*grids[:steep], solved, *grids[steep:]]
    if len(normal) == 2:
        axes.plot(*coordinates, color=NEUTRAL, linewidth=1)
    else:
        axes.plot_surface(*coordinates, color=NEUTRAL, alpha=0.25, linewidth=0)
        axes.view_init(ELEVATION, _azimuth_along(normal * (high - low) / axes.get_box_aspect()))


def _azimuth_along(normal: Any) -> float:
    """Of a view that sees the plane nearly edge on, with a class on each side."""
    level = np.hypot(normal[0], normal[1]) or 1
    cosine = np.clip(-normal[2] * np.tan(np.radians(ELEVATION)) / level, -1, 1)
    return float(np.degrees(np.arctan2(normal[1], normal[0]) - np.arccos(cosine))) + ASKEW
