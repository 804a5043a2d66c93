"""Draws the features of a proved kernel, with one construction for each rule of its proof.

`features` is for a PSD kernel k. For a conditionally negative psi, `decays` is for exp(-s*psi), and
`increments` for -psi up to terms in x or z alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from kernproof.checker.rules import PSD
from kernproof.claim.binders import PRODUCT, SUM
from kernproof.claim.expr import INF, X, parameter, substitute, walk
from kernproof.features.construction import leaves, measures
from kernproof.features.construction.columns import (
    Array,
    Columns,
    Values,
    choices,
    normal_vectors,
    product,
    uniform,
)
from kernproof.features.construction.drawing import Drawing, shares_of
from kernproof.features.construction.tree import Node

FEW_DEGREES, MANY_DEGREES = 7, 40  # of a series that has waves for its high degrees, and of another
FAR_ARGUMENT = 12  # at least so far a series that converges everywhere is followed
_ARGUMENT = parameter("#argument")
NEGLIGIBLE = 1e-7  # share of the diagonal, of one node of a quadrature
NODES = 32  # of the quadrature that integrates a feature
MANY_JUMPS = 1e6  # beyond, their number is its mean


def features(node: Node, drawing: Drawing) -> Columns:
    if vectors := leaves.finite_map(node, drawing):
        return leaves.projected(vectors, drawing)
    if node.rule not in FEATURES:
        raise node.refusal()
    return FEATURES[node.rule](node, drawing)


def _rescaled(columns: Columns, factor: Array) -> Columns:
    return lambda points: columns(points).scaled(factor)


def _plus(draw: Callable[[Node, Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    sizes = [drawing.at(each.states, drawing.usual) for each in node.premises]
    diagonals = np.hstack(sizes) if node.step.kind == PSD else np.ones((1, len(sizes)))
    return drawing.sum(
        diagonals, lambda i, own: draw(node.premises[i], drawing.with_count(len(own)))
    )


def _scale(draw: Callable[[Node, Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    return _rescaled(draw(node.premises[0], drawing), np.sqrt(drawing.number(node["factor"])))


def _compose(draw: Callable[[Node, Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    return drawing.through(node["phi"], partial(draw, node.premises[0]))


def _entries(draw: Callable[[Node, Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    def of_entry(index: int, own: Array) -> Columns:
        part = drawing.with_count(len(own))
        return part.of_entry(node["phi"], index, partial(draw, node.premises[0]))

    return drawing.sum(np.ones((1, drawing.width(node["phi"]))), of_entry)


def _cases(draw: Callable[[Node, Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    return draw(node.premises[0 if drawing.number(node["condition"]) else 1], drawing)


def _over_entries(draw: Callable[[Drawing], Columns], node: Node, drawing: Drawing) -> Columns:
    entries = range(drawing.width(node["phi"]))
    return product([drawing.of_entry(node["phi"], index, draw) for index in entries])


def _conjugate(node: Node, drawing: Drawing) -> Columns:
    inner = features(node.premises[0], drawing)

    def columns(points: Array) -> Values:
        found, factor = inner(points).grown(), drawing.at(node["f"], points)
        if np.shape(found.size)[-1:] != (1,) or np.iscomplexobj(found.size) or drawing.count == 1:
            return found.scaled(factor)
        # Waves of one size have that of the diagonal, where both factors may leave the floats.
        size = np.sqrt(drawing.at(node.states, points))
        return Values(size * np.copysign(1, factor) * np.copysign(1, found.size), found.phase)

    return columns


def _power(node: Node, drawing: Drawing) -> Columns:
    count = round(drawing.number(node["exponent"]))
    return product([features(node.premises[0], drawing) for _ in range(count)])


def _growth(kernel: Node, rates: Array, drawing: Drawing) -> Columns:
    """The root of exp(s*k(x,x))."""
    return lambda points: Values(growth=rates * drawing.at(kernel.states, points) / 2)


def _exponential(kernel: Node, rates: Array, drawing: Drawing) -> Columns:
    """For exp(s*k), with a rate s for each column."""
    if kernel.rule == "scale":
        return _exponential(kernel.premises[0], rates * drawing.number(kernel["factor"]), drawing)
    if vectors := leaves.finite_map(kernel, drawing):
        waves = leaves.gaussian_waves(vectors, rates, drawing)
        return product([waves, _growth(kernel, rates, drawing)])
    if kernel.rule == "plus":
        return product([_exponential(each, rates, drawing) for each in kernel.premises])
    if kernel.rule == "sum_of_entries":
        return _over_entries(partial(_exponential, kernel.premises[0], rates), kernel, drawing)
    if kernel.rule == "compose":
        return drawing.through(kernel["phi"], partial(_exponential, kernel.premises[0], rates))
    if kernel.rule == "common_divisors" and not np.ndim(rates):
        return leaves.divisors(kernel["phi"], rates, drawing)
    usual = max(np.nanquantile(drawing.at(kernel.states, drawing.usual), 0.8), 1e-9)
    means = np.clip(rates * usual, 1e-300, MANY_DEGREES)
    degrees = drawing.generator.poisson(means, drawing.count)
    sizes = np.exp(means / 2) * (rates / means) ** (degrees / 2)
    return _rescaled(_powers(kernel, degrees, drawing), sizes)


def _powers(kernel: Node, degrees: Array, drawing: Drawing) -> Columns:
    """For k^n, with a degree n for each column."""
    places = [np.flatnonzero(degrees > n) for n in range(degrees.max())]
    factors = [(own, features(kernel, drawing.with_count(len(own)))) for own in places]

    def columns(points: Array) -> Values:
        found = [(own, each(points).whole()) for own, each in factors]
        size = np.ones((len(points), len(degrees)), np.result_type(float, *(v for _, v in found)))
        for own, values in found:
            size[:, own] *= values
        return Values(size)

    return columns


def _series_inside(node: Node) -> Iterator[Node]:
    for premise in node.premises:
        yield from _series_inside(premise)
    if node.rule == "series" and node.step.kind == PSD:
        yield node


def _series(node: Node, drawing: Drawing) -> Columns:
    function, kernel = node.premises
    profile, (line,) = function.states, function.step.scope.domain.lines
    for inner in _series_inside(kernel):  # a series of series is one series
        whole = substitute(node.states, {inner.premises[1].states: _ARGUMENT})
        if not whole.points and leaves.finite_map(inner.premises[1], drawing):
            profile, kernel = substitute(whole, {_ARGUMENT: X}), inner.premises[1]
            (line,) = inner.premises[0].step.scope.domain.lines
            break
    else:
        if function.is_exponential:
            return _exponential(kernel, 1.0, drawing)
    vectors = leaves.finite_map(kernel, drawing)
    usual = np.nan_to_num(drawing.at(kernel.states, drawing.usual))
    reach = (
        float(line.high) * (1 - 1e-3 * line.high_open)
        if line.high
        else max(usual.max(), FAR_ARGUMENT)
    )
    degrees = FEW_DEGREES if vectors else MANY_DEGREES
    weights = drawing.measure(
        measures.of_series, profile, reach, line.low != 0, degrees, bool(vectors)
    )
    t = (usual / reach).clip(0, 1)
    basis = np.hstack([t ** np.arange(degrees), measures.hyperbolic(t)])[:, : len(weights)]
    used = np.flatnonzero(weights if vectors else shares_of(basis * weights) > NEGLIGIBLE)
    diagonals = (basis * weights)[:, used]

    def term(index: int, own: Array) -> Columns:
        place, part = used[index], drawing.with_count(len(own))
        if place < degrees:
            powers = _powers(kernel, np.full(len(own), place), part)
            return _rescaled(powers, np.sqrt(weights[place] / reach**place))
        assert vectors
        is_odd, which = divmod(place - degrees, len(measures.STEEPNESS))
        steepness = measures.STEEPNESS[which]
        waves = leaves.gaussian_waves(vectors, steepness / reach, part)

        def columns(points: Array) -> Values:
            size = np.exp(steepness * (drawing.at(kernel.states, points) / reach - 1) / 2)
            wave = (np.sin if is_odd else np.cos)(waves(points).phase)
            return Values(np.sqrt(weights[place]) * size * wave)

        return columns

    return drawing.sum(diagonals, term)


def _rates(function: Node, psi: Node, drawing: Drawing) -> tuple[Array, Array]:
    """Of a completely monotone function: a rate for each column, and the size that it gets."""
    usual = np.nan_to_num(drawing.at(psi.states, drawing.usual)[:, 0]).clip(0)
    places, weights = drawing.measure(measures.of_monotone, function.states, usual)
    shares = shares_of(weights * np.exp(-np.outer(usual, places)))
    chosen, chances = choices(shares, drawing.count, drawing.generator)
    return places[chosen], np.sqrt(weights[chosen] / chances)


def _monotone_of(node: Node, drawing: Drawing) -> Columns:
    rates, sizes = _rates(node.premises[0], node.premises[1], drawing)
    return _rescaled(decays(node.premises[1], rates, drawing), sizes)


def _gneiting(node: Node, drawing: Drawing) -> Columns:
    """psi^(-d/2) exp(-s r^2/psi) is the integral of cos(2 sqrt(s) w.r) exp(-psi w^2)/pi^(d/2)."""
    (function, psi), width, generator = node.premises, drawing.width(node["phi"]), drawing.generator
    places, weights = drawing.measure(measures.of_monotone, function.states, np.zeros(1))
    chosen, chances = choices(weights, drawing.count, generator)
    squares, spread = leaves.half_line(width / (2 * drawing.at(psi.states, drawing.usual)), drawing)
    directions = normal_vectors(width, drawing.count, generator)
    frequencies = (
        2 * np.sqrt(places[chosen] * squares) * directions / np.linalg.norm(directions, axis=0)
    )
    shell = squares ** (width / 2 - 1) / math.gamma(width / 2)
    sizes = np.sqrt(weights[chosen] / chances * spread * shell)

    def waves(points: Array) -> Values:
        return Values(sizes, drawing.at(node["phi"], points) @ frequencies)

    return product([waves, decays(psi, squares, drawing)])


def _mixture(node: Node, drawing: Drawing) -> Columns:
    """The premise at some values of the bound variable, by a rule of quadrature."""
    total, (premise,) = node["total"], node.premises
    name, ends = total.args[1].data, total.args[2:]
    if total.op == PRODUCT:
        raise node.refusal()
    low, high = (
        sign * np.inf if INF in walk(end) or end.points else drawing.number(end)
        for sign, end in zip((-1, 1), ends, strict=True)
    )
    places, weights = measures.nodes_between(low, high, is_sum=total.op == SUM)
    parts = [drawing.with_value(name, place) for place in places]
    weights = np.nan_to_num(weights * [each.number(node["weight"]) for each in parts], posinf=0)
    diagonals = weights * np.hstack([each.at(premise.states, each.usual) for each in parts])
    shares = shares_of(diagonals)
    # A node of one feature is cheap to keep, for points further out than the usual ones.
    used = np.flatnonzero(weights > 0 if premise.rule == "rank_one" else shares > NEGLIGIBLE)

    def part(index: int, own: Array) -> Columns:
        drawn = features(premise, parts[used[index]].with_count(len(own)))
        return _rescaled(drawn, np.sqrt(weights[used[index]]))

    return drawing.sum(diagonals[:, used], part)


def _geometric(node: Node, drawing: Drawing) -> Columns:
    return decays(node.premises[0], -np.log(max(drawing.number(node["base"]), 1e-300)), drawing)


def _centre(node: Node, drawing: Drawing) -> Columns:
    steps = increments(node.premises[0], drawing)
    origin = steps(
        np.broadcast_to(drawing.at(node["origin"], drawing.usual[:1]), drawing.usual[:1].shape)
    ).whole()
    return lambda points: Values(steps(points).whole() - origin)


def _combine(node: Node, drawing: Drawing) -> Columns:
    premise = node.premises[0]
    inner = (features if premise.step.kind == PSD else increments)(premise, drawing)
    terms = list(zip(node["maps"].args, node["weights"].args, strict=True))
    return lambda points: Values(
        sum(drawing.at(w, points) * inner(drawing.at(p, points)).whole() for p, w in terms)
    )


def _integrals(node: Node, drawing: Drawing) -> Columns:
    """The premise's features, integrated up to x; and Brownian motion, for a kink."""
    start, (unit, weights) = drawing.number(node.start), np.polynomial.legendre.leggauss(NODES)

    def integral(function: Callable[[Array], Array], points: Array) -> Array:
        halves = (points - start) / 2
        places = (start + halves * (1 + t) for t in unit)
        return halves * sum(w * function(place) for w, place in zip(weights, places, strict=True))

    def height(points: Array) -> Array:
        return integral(partial(drawing.at, node.kink), points)

    def part(index: int, own: Array) -> Columns:
        if index:
            return leaves.indicators(height, drawing.with_count(len(own)))
        inner = features(node.premises[0], drawing.with_count(len(own)))
        return lambda points: Values(integral(lambda place: inner(place).whole(), points))

    whole, rough = drawing.at(node.states, drawing.usual), height(drawing.usual)
    return drawing.sum(np.hstack([whole - rough, *[rough] * bool(rough.any())]), part)


def _with_origin(node: Node, drawing: Drawing) -> Columns:
    away = drawing.usual[drawing.usual.any(axis=1)]
    inner = features(node.premises[0], replace(drawing, usual=away))
    signs = drawing.generator.choice([-1.0, 1.0], drawing.count)

    def columns(points: Array) -> Values:
        is_away = points.any(axis=1, keepdims=True)
        own = np.sqrt(drawing.at(node.states, points)) * signs
        return Values(np.where(is_away, inner(np.where(is_away, points, away[0])).whole(), own))

    return columns


def decays(psi: Node, rates: Array, drawing: Drawing) -> Columns:
    """For exp(-s*psi), with a rate s for each column, or one for all."""

    def of_premise(node: Node, part: Drawing) -> Columns:
        return decays(node, rates, part)

    match psi.rule:
        case "constant" | "additive":
            return _growth(psi, -rates, drawing)
        case "squared_distance":
            return leaves.gaussian_waves(partial(drawing.at, psi["phi"]), 2 * rates, drawing)
        case "scale":
            return decays(psi.premises[0], rates * drawing.number(psi["factor"]), drawing)
        case "plus":
            return product([decays(each, rates, drawing) for each in psi.premises])
        case "negate":
            return _exponential(psi.premises[0], rates, drawing)
        case "planar_norm":
            return _planar_waves(psi, rates, drawing)
        case "sum_of_entries":
            return _over_entries(partial(of_premise, psi.premises[0]), psi, drawing)
        case "compose" | "cases":
            return (_compose if psi.rule == "compose" else _cases)(of_premise, psi, drawing)
        case "bernstein_of":
            return _subordinated(psi.premises[0], psi.premises[1], rates, drawing)
    raise psi.refusal()


def _planar_waves(psi: Node, rates: Array, drawing: Drawing) -> Columns:
    """The norm is a sum of distances along lines, and each of those has Cauchy frequencies."""
    angles, weights = measures.of_planar_norm(
        np.inf if psi["p"].op == "inf" else drawing.number(psi["p"])
    )
    cauchy = np.tan(
        np.pi * (np.array([uniform(drawing.count, drawing.generator) for _ in angles]) - 0.5)
    )
    frequencies = rates * (weights * np.array([np.cos(angles), np.sin(angles)]) @ cauchy)
    return lambda points: Values(phase=drawing.at(psi["phi"], points) @ frequencies)


def _subordinated(function: Node, psi: Node, rates: Array, drawing: Drawing) -> Columns:
    """exp(-s*g(t)) is the mean of exp(-u*t), where u adds up the jumps of g's Lévy measure."""
    diagonal = drawing.at(psi.states, drawing.usual)
    least = diagonal.min() if np.allclose(diagonal, diagonal.min()) else 0.0
    start, (jumps, sizes) = drawing.measure(measures.of_bernstein, function.states, least)
    means = np.broadcast_to(rates, drawing.count)[:, None] * sizes
    drawn = drawing.generator.poisson(means.clip(0, MANY_JUMPS))
    total = np.where(means > MANY_JUMPS, means, drawn) @ jumps
    constant = Values(growth=(total * least - rates * start) / 2)
    return product([decays(psi, total, drawing), lambda _: constant])


def increments(psi: Node, drawing: Drawing) -> Columns:
    match psi.rule:
        case "constant" | "additive":
            return lambda points: Values(np.zeros((len(points), 1)))
        case "squared_distance":
            return leaves.projected(lambda points: 2**0.5 * drawing.at(psi["phi"], points), drawing)
        case "negate":
            return features(psi.premises[0], drawing)
        case "bernstein_of":
            function, inner = psi.premises
            _, (jumps, intensities) = drawing.measure(measures.of_bernstein, function.states, 0.0)
            gaps = np.nan_to_num(drawing.gram(inner.states, drawing.usual, drawing.usual[:8]))
            shares = shares_of(-intensities * np.expm1(-np.outer(gaps.ravel(), jumps)))
            chosen, chances = choices(shares, drawing.count, drawing.generator)
            return _rescaled(
                decays(inner, jumps[chosen], drawing), np.sqrt(intensities[chosen] / chances)
            )
        case rule if rule in _LINEAR:
            return _LINEAR[rule](increments, psi, drawing)
    raise psi.refusal()


_LINEAR = {
    "plus": _plus,
    "scale": _scale,
    "compose": _compose,
    "sum_of_entries": _entries,
    "cases": _cases,
}
FEATURES: dict[str, Callable[[Node, Drawing], Columns]] = {
    **leaves.LEAVES,
    **{rule: partial(each, features) for rule, each in _LINEAR.items()},
    "times": lambda node, drawing: product([features(each, drawing) for each in node.premises]),
    "power": _power,
    "conjugate": _conjugate,
    "product_of_entries": lambda node, drawing: _over_entries(
        partial(features, node.premises[0]), node, drawing
    ),
    "series": _series,
    "monotone_of": _monotone_of,
    "schoenberg": lambda node, drawing: decays(node.premises[0], 1.0, drawing),
    "geometric": _geometric,
    "mixture": _mixture,
    "integrated": _integrals,
    "mixed_derivative": _integrals,
    "with_origin": _with_origin,
    "gneiting": _gneiting,
    "centre": _centre,
    "combine": _combine,
}
