"""Hypothesis strategies for points, matrices and kernels, to test kernels and learners with."""

from __future__ import annotations

import math
import operator
import re
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from kernproof.claim.domains import Block, Domain, Line
from kernproof.errors import InputError
from kernproof.notation import read_domain
from kernproof.numeric.concrete_domain import concrete

if TYPE_CHECKING:
    from kernproof.kernels import Kernel

__all__ = [
    "indefinite_matrices",
    "point_sets",
    "points",
    "psd_matrices",
    "valid_formulas",
    "valid_kernels",
]

Floats: TypeAlias = NDArray[np.float64]

REACH = 10  # how far an unbounded entry goes: products of kernels stay far from overflow
RESOLUTION = 2**20  # steps across an interval: fine, and yet no entry is so small as to underflow
MAX_FREE_DIMENSION = 5  # for ^n


def points(domain: str = "R^3") -> st.SearchStrategy[Floats]:
    """Points of a domain, as 1-D arrays. For `^n` the dimension varies from one to the next."""
    return _fixed_dimensions(read_domain(domain)).flatmap(_points)


def point_sets(
    domain: str = "R^3", min_size: int = 1, max_size: int = 8
) -> st.SearchStrategy[Floats]:
    """Arrays with a point of the domain in each row. Rows are often repeated."""
    _require_sizes(min_size, max_size, least=0)

    @st.composite
    def sets(draw: st.DrawFn, space: Domain) -> Floats:
        rows = draw(st.lists(_points(space), min_size=min_size, max_size=max_size))
        if len(rows) > 1 and draw(st.integers(0, 3)) == 3:
            rows[-1] = rows[draw(st.integers(0, len(rows) - 2))]
        return np.array(rows, dtype=float).reshape(len(rows), space.dimension or 0)

    return _fixed_dimensions(read_domain(domain)).flatmap(sets)


def psd_matrices(min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Floats]:
    """Matrices of every rank that are exactly symmetric and positive semidefinite."""
    _require_sizes(min_size, max_size, least=1)
    return _matrices(min_size, max_size, indefinite=False)


def indefinite_matrices(min_size: int = 1, max_size: int = 8) -> st.SearchStrategy[Floats]:
    """Symmetric matrices with a negative eigenvalue that no rounding explains."""
    _require_sizes(min_size, max_size, least=1)
    return _matrices(min_size, max_size, indefinite=True)


def valid_kernels(max_leaves: int = 4) -> st.SearchStrategy[Kernel]:
    """Kernel objects on R^n, built by the closure rules from at most `max_leaves` plain ones."""
    from kernproof import kernels

    _require_sizes(1, max_leaves, least=1)
    scales = st.sampled_from([1.0, 0.5, 2.0, 0.125, 3.0])
    leaves = st.one_of(
        st.builds(kernels.Linear),
        st.builds(kernels.Gaussian, gamma=scales),
        st.builds(kernels.Polynomial, degree=st.integers(1, 3), coef0=scales),
        st.builds(kernels.Constant, scales),
    )

    def closed(inner: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
        return st.one_of(
            st.builds(operator.add, inner, inner),
            st.builds(operator.mul, inner, inner),
            st.builds(operator.mul, scales, inner),
            inner.map(lambda k: k.normalized()),
            inner.map(lambda k: k.normalized() ** 2),
            inner.map(lambda k: k.normalized().exp()),
            inner.map(lambda k: k.weighted(_wave)),
            inner.map(lambda k: k.compose(np.tanh)),
        )

    return st.recursive(leaves, closed, max_leaves=max_leaves)


def valid_formulas(max_leaves: int = 4) -> st.SearchStrategy[str]:
    """Formulas that are valid kernels on R^n, built by the closure rules."""
    _require_sizes(1, max_leaves, least=1)
    scales = st.sampled_from(["2", "0.5", "3"])
    leaves = st.sampled_from(
        ["dot(x,z)", "1", "exp(-norm(x-z)^2)", "exp(dot(sin(x),sin(z)))", "sum(x)*sum(z)"]
    )

    def closed(inner: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
        return st.one_of(
            st.builds("{} + {}".format, inner, inner),
            st.builds("({})*({})".format, inner, inner),
            st.builds("{}*({})".format, scales, inner),
            inner.map("({})^2".format),
            inner.map("cos(sum(x))*({})*cos(sum(z))".format),
            inner.map(lambda k: re.sub(r"\b[xz]\b", r"tanh(\g<0>)", k)),
        )

    return st.recursive(leaves, closed, max_leaves=max_leaves)


def _wave(point: Floats) -> float:
    return math.cos(np.sum(point))


def _require_sizes(smallest: int, largest: int, least: int) -> None:
    whole = isinstance(smallest, int) and isinstance(largest, int)
    if not whole or not least <= smallest <= largest:
        raise InputError(f"sizes are whole numbers from {least} up, not {smallest} to {largest}")


def _fixed_dimensions(domain: Domain) -> st.SearchStrategy[Domain]:
    if domain.dimension:
        return st.just(domain)
    return st.integers(domain.least_dimension, MAX_FREE_DIMENSION).map(domain.with_dimension)


def _points(domain: Domain) -> st.SearchStrategy[Floats]:
    return st.tuples(*map(_block, concrete(domain).blocks)).map(np.concatenate)


def _block(block: Block) -> st.SearchStrategy[Floats]:
    size = block.size or 1
    entries = st.lists(_entries(block.line), min_size=size, max_size=size).map(np.array)
    if block.geometry.equation_degree:
        return entries.map(lambda point: block.geometry.project(np, point))

    def inside(point: Floats) -> Floats:
        exact = list(map(Fraction, point))
        if block.geometry.contains(exact):
            return point
        return np.array(block.nearest(exact, Fraction(1, RESOLUTION)), dtype=float)

    return entries.map(inside)


def _entries(line: Line) -> st.SearchStrategy[float]:
    if line.values:
        return st.sampled_from([float(value) for value in line.values])
    low = float(line.low if line.low is not None else min(0, line.high or 0) - REACH)
    high = float(line.high if line.high is not None else max(0, line.low or 0) + REACH)
    first, last = math.ceil(low), math.floor(high)
    first, last = first + (Fraction(first) not in line), last - (Fraction(last) not in line)
    whole = st.integers(first, last).map(float) if first <= last else st.nothing()
    steps = st.integers(0, RESOLUTION).map(lambda step: low + (high - low) * step / RESOLUTION)
    return whole if line.integer else whole | steps.filter(lambda t: Fraction(t) in line)


@st.composite
def _matrices(draw: st.DrawFn, min_size: int, max_size: int, indefinite: bool) -> Floats:
    """Whole numbers times a power of two, so that the floats have the property exactly."""
    size = draw(st.integers(min_size, max_size))
    rank = draw(st.integers(0, size))
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    reach = draw(st.integers(1, 9))
    factor = generator.integers(-reach, reach + 1, (size, rank)).astype(float)
    matrix = factor @ factor.T
    if indefinite:
        direction = generator.integers(-1, 2, size).astype(float)
        direction[generator.integers(size)] = 1
        excess = direction @ matrix @ direction / (direction @ direction) ** 2
        matrix -= (math.floor(excess) + 2) * np.outer(direction, direction)
    return np.asarray(np.ldexp(matrix, draw(st.integers(-8, 8))))
