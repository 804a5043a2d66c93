"""Sampled features for the rules that need no other kernel."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import numpy as np
from scipy import special

from kernproof.claim import Expr
from kernproof.claim.expr import X, Z, call
from kernproof.features.construction import measures
from kernproof.features.construction.columns import (
    Array,
    Columns,
    Values,
    choices,
    normal_vectors,
    uniform,
)
from kernproof.features.construction.drawing import Drawing
from kernproof.features.construction.tree import Node

Vectors = Callable[[Array], Array]  # a finite map, with a row for each point


def finite_map(node: Node, drawing: Drawing) -> Vectors | None:
    """Of a step whose features are few, and all known."""
    parts = [
        finite_map(each, drawing) for each in node.premises if each.step.kind == node.step.kind
    ]
    known = [each for each in parts if each]
    match node.rule:
        case "constant":
            return lambda points: np.sqrt(drawing.at(node.states, points).clip(0))
        case "rank_one" | "inner_product":
            return lambda points: drawing.at(node["f" if "f" in node.step.data else "phi"], points)
        case "plane_wave":
            waves = call("list", call("cos", node["f"]), call("sin", node["f"]))
            return lambda points: drawing.at(waves, points)
        case "quadratic_form":
            root = _root(_matrix(node["matrix"], drawing, drawing.width(node["features"])))
            return lambda points: drawing.at(node["features"], points) @ root
        case "assumed" if node["unknown"].op == "psd" and node["unknown"].data in drawing.values:
            root = _root(np.asarray(drawing.values[node["unknown"].data], dtype=float))
            return lambda points: drawing.at(node["phi"], points) @ root
        case "gram_matrix":
            every = np.array(node.step.scope.domain.finite_points(10**6), dtype=float)
            projection = np.linalg.pinv(_root(drawing.gram(node.states, every, every)), 1e-7).T
            return lambda points: drawing.gram(node.states, points, every) @ projection
        case "plus" if all(parts):
            return lambda points: np.hstack([each(points) for each in known])
        case "scale" if all(parts):
            return lambda points: known[0](points) * np.sqrt(drawing.number(node["factor"]))
        case "conjugate" if all(parts):
            return lambda points: known[0](points) * drawing.at(node["f"], points)
    return None


def _matrix(matrix: Expr, drawing: Drawing, size: int) -> Array:
    return drawing.gram(X @ matrix @ Z, np.eye(size), np.eye(size))


def _root(matrix: Array) -> Array:
    eigenvalues, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(eigenvalues.clip(0))


def projected(vectors: Vectors, drawing: Drawing) -> Columns:
    """Onto directions whose entries have size 1, which keeps products of such features small."""
    width = vectors(drawing.usual[:1]).shape[1]
    if width == 1:
        return lambda points: Values(vectors(points))
    turns = [uniform(drawing.count, drawing.generator) for _ in range(width)]
    directions = np.exp(2j * np.pi * np.array(turns))
    return lambda points: Values(vectors(points) @ directions)


def gaussian_waves(vectors: Vectors, variances: Array, drawing: Drawing) -> Columns:
    """For exp(-v |phi(x) - phi(z)|^2 / 2), with a variance v for each column."""
    width = vectors(drawing.usual[:1]).shape[1]
    frequencies = normal_vectors(width, drawing.count, drawing.generator) * np.sqrt(variances)
    return lambda points: Values(phase=vectors(points) @ frequencies)


def radial_waves(profile: Expr, phi: Expr, drawing: Drawing) -> Columns:
    width, generator = drawing.width(phi), drawing.generator
    lows, highs, weights = drawing.measure(measures.of_radial, profile, width)
    chosen, chances = choices(weights, drawing.count, generator)
    sizes = lows[chosen] + (highs - lows)[chosen] * uniform(drawing.count, generator)
    directions = normal_vectors(width, drawing.count, generator)
    frequencies = directions * sizes / np.linalg.norm(directions, axis=0)
    scales = np.sqrt(weights[chosen] / chances)
    return lambda points: Values(scales, drawing.at(phi, points) @ frequencies)


def half_line(usual: Array, drawing: Drawing) -> tuple[Array, Array]:
    """Numbers t >= 0 over all the sizes of the usual ones and beyond, and 1 over their density."""
    sizes = usual[np.isfinite(usual) & (usual > 0)]
    scales = np.quantile(sizes, [0.05, 0.3, 0.6, 0.9, 1]) if sizes.size else np.ones(1)
    place = uniform(drawing.count, drawing.generator) * len(scales)
    t = scales[place.astype(int) % len(scales)] * (place % 1) / (1 - place % 1)
    return t, 1 / np.mean(scales[:, None] / (scales[:, None] + t) ** 2, axis=0)


def indicators(height: Vectors, drawing: Drawing) -> Columns:
    """For min(height(x), height(z))."""
    t, weights = half_line(height(drawing.usual), drawing)
    return lambda points: Values(np.where(t <= height(points), np.sqrt(weights), 0))


def _minimum(node: Node, drawing: Drawing) -> Columns:
    return indicators(lambda points: drawing.at(node["phi"], points), drawing)


def _markov(node: Node, drawing: Drawing) -> Columns:
    def height(points: Array) -> Array:
        return np.nan_to_num(drawing.at(node["u"] / node["v"], points), posinf=0)

    steps = indicators(height, drawing)
    return lambda points: steps(points).scaled(drawing.at(node["v"], points))


def _white_noise(node: Node, drawing: Drawing) -> Columns:
    """Each value has random signs of its own."""
    seed = int(drawing.generator.integers(2**32))
    phi = node["phi"] if "phi" in node.step.data else X

    def signs(value: Array) -> Array:
        own = np.random.default_rng([seed, zlib.crc32((value + 0.0).tobytes())])
        return own.choice([-1.0, 1.0], drawing.count)

    def columns(points: Array) -> Values:
        sizes = np.sqrt(drawing.at(node.states, points))
        return Values(sizes * np.array([*map(signs, drawing.at(phi, points))]))

    return columns


def _zonal(node: Node, drawing: Drawing) -> Columns:
    """A zonal harmonic reproduces itself, so its features are its values at random poles."""
    degree, size = round(drawing.number(node["degree"])), drawing.usual.shape[1]
    poles = normal_vectors(size, drawing.count, drawing.generator).T
    poles /= np.linalg.norm(poles, axis=1, keepdims=True)
    harmonics = special.comb(degree + size - 1, degree) - special.comb(
        degree + size - 3, degree - 2
    )
    scale = np.sqrt(harmonics / drawing.number(node.states))
    return lambda points: Values(scale * drawing.gram(node.states, points, poles))


def divisors(phi: Expr, power: float, drawing: Drawing) -> Columns:
    """For gcd^power, which is the sum of Jordan's totient over the common divisors."""
    from sympy import primefactors

    t, weights = half_line(drawing.at(phi, drawing.usual), drawing)
    whole = np.ceil(t)
    distinct, places = np.unique(whole, return_inverse=True)
    totients = [d**power * np.prod([1 - p**-power for p in primefactors(int(d))]) for d in distinct]
    sizes = np.sqrt(weights * np.array(totients)[places])
    return lambda points: Values(np.where(drawing.at(phi, points) % whole == 0, sizes, 0))


def _autoregression(node: Node, drawing: Drawing) -> Columns:
    """Its spectral density is the Poisson kernel, which a Cauchy variable wraps to."""
    base, width = drawing.number(node["base"]), drawing.width(node["phi"])
    turns = np.array([uniform(drawing.count, drawing.generator) for _ in range(width)]) - 0.5
    frequencies = 2 * np.arctan2((1 - base) * np.tan(np.pi * turns), 1 + base)
    return lambda points: Values(phase=drawing.at(node["phi"], points) @ frequencies)


LEAVES: dict[str, Callable[[Node, Drawing], Columns]] = {
    "isotropic": lambda node, drawing: radial_waves(node.premises[0].states, node["phi"], drawing),
    "minimum": _minimum,
    "markov": _markov,
    "white_noise": _white_noise,
    "varying_noise": _white_noise,
    "gegenbauer": _zonal,
    "autoregression": _autoregression,
}
