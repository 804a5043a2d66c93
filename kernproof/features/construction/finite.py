"""Turns drawn columns into real features, or takes a few for each entry by quadrature."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from kernproof.features.construction.columns import Array, Values
from kernproof.features.construction.drawing import Drawing
from kernproof.features.construction.sampling import features
from kernproof.features.construction.tree import Node

FEW_PER_ENTRY = 16  # up to here, the leading eigenfunctions of an entry's kernel do far better
SPARE_NODES = 2
RANK_TOLERANCE = 1e-13


def real_features(node: Node, drawing: Drawing) -> Callable[[Array], Array]:
    """`drawing.count` of them, whose inner product tends to the kernel."""
    count = drawing.count
    if node.rule == "sum_of_entries" and 1 <= count // drawing.width(node["phi"]) <= FEW_PER_ENTRY:
        return _by_quadrature(node, drawing)
    columns = features(node, drawing.with_count(-(-count // 2)))
    if not columns(drawing.usual[:1]).is_real:
        return lambda points: _parts(columns(points).grown(), len(points), count)
    real = features(node, drawing)

    def transform(points: Array) -> Array:
        return np.broadcast_to(real(points).whole().real, (len(points), count)) / np.sqrt(count)

    return transform


def _parts(values: Values, rows: int, count: int) -> Array:
    """The real parts, then the imaginary ones. An odd column takes the sum of both."""
    half = -(-count // 2)
    result = np.empty((rows, 2 * half))
    real, imaginary = result[:, :half], result[:, half:]
    if np.iscomplexobj(values.size):
        whole = values.whole() / np.sqrt(half)
        real[...], imaginary[...] = whole.real, whole.imag
    else:
        for part, wave in ((real, np.cos), (imaginary, np.sin)):
            wave(values.phase, out=part)
            part *= values.size / np.sqrt(half)
    if count % 2:
        real[:, -1] += imaginary[:, -1]
    return result[:, :count]


def _by_quadrature(node: Node, drawing: Drawing) -> Callable[[Array], Array]:
    """Nyström's features for the kernel of one entry, turned to its leading eigenfunctions."""
    kernel, width = node.premises[0].states, drawing.width(node["phi"])
    rank, usual = drawing.count // width, drawing.at(node["phi"], drawing.usual).reshape(-1, 1)
    usual = np.quantile(usual, np.linspace(0, 1, 400))[:, None]
    rest, chosen = drawing.gram(kernel, usual, usual), []
    for _ in range(rank + SPARE_NODES):  # each node is where most is left to explain
        gains = (rest**2).sum(axis=0) / np.diag(rest).clip(
            RANK_TOLERANCE * np.abs(rest).max() + 1e-300
        )
        chosen.append(best := int(gains.argmax()))
        rest = rest - np.outer(rest[best], rest[best]) / max(rest[best, best], 1e-300)
    nodes = usual[chosen]
    eigenvalues, vectors = np.linalg.eigh(drawing.gram(kernel, nodes, nodes))
    whitening = vectors / np.sqrt(
        np.where(eigenvalues > RANK_TOLERANCE * eigenvalues[-1], eigenvalues, np.inf)
    )
    turn = np.linalg.svd(drawing.gram(kernel, usual, nodes) @ whitening, full_matrices=False)[2]
    projection = whitening @ turn[:rank].T

    def transform(points: Array) -> Array:
        entries = drawing.at(node["phi"], points).reshape(-1, 1)
        found = (drawing.gram(kernel, nodes, entries).T @ projection).reshape(len(points), -1)
        return (
            np.pad(found, [(0, 0), (0, drawing.count % width)]) if drawing.count % width else found
        )

    return transform
