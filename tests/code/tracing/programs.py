"""Seeded random array programs, which any array library can run through a `Namespace`."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernproof.code.tracing.session import UntraceableError
from kernproof.numeric.evaluate import gram

DIMENSION = 3
THRESHOLDS = (-0.5, 0.25, 65.0)


@dataclass(frozen=True)
class Namespace:
    """All that a program asks of a library, beside operators and indexing."""

    xp: Any  # has the functions that the steps call, under NumPy's names
    cast: Callable[[Any, str], Any]  # converts an array to the dtype of this name


NUMPY = Namespace(np, lambda array, dtype: array.astype(dtype))

# Each step makes a vector of DIMENSION entries from two such vectors `a` and `b`, of any types.
# `t` is a threshold. A step is text, so that a program that fails can be read and pasted.
MASKS = [
    "a > t",
    "a <= t",
    "a < b",
    "a == b",
    "(a > t) & (b > t)",
    "(a > t) | ~(b >= t)",
    "(a > t) + (b > t)",
    "xp.logical_or(a, b)",
    "xp.where(a > t, a, b)",
    "xp.where(a > t, 100, -3)",
]
TYPES = [
    *(f"cast(a > t, '{dtype}')" for dtype in ("int8", "uint8", "int32", "int64", "float64")),
    *(f"cast(a, '{dtype}')" for dtype in ("bool", "uint8", "float64")),
    "cast(a > t, 'int8') * 100",
    "cast(a > t, 'uint8') - cast(b > t, 'uint8')",
]
ARITHMETIC = [
    *(f"a {sign} b" for sign in "+-*"),
    *("a + a", "a * 3", "a + 0.5", "1 - a", "-a", "a / 4", "a // 2", "a % 4", "a ** 2", "abs(a)"),
    *(f"xp.{name}(a, b)" for name in ("minimum", "maximum", "add", "multiply")),
    *("xp.square(a)", "xp.clip(a, 0, 1)", "xp.sign(a)"),
]
SLICES = [
    "xp.concatenate([a[1:], b[:1]])",
    "xp.stack([a[0], b[2], a[-1]])",
    "xp.reshape(xp.stack([a, b]), (-1,))[::2]",
    "xp.roll(a, 1)",
]
_SCALARS = [
    *(f"xp.{name}(a)" for name in ("sum", "prod", "max", "min", "any", "all")),
    *("a @ b", "xp.einsum('i,i', a, b)", "xp.sum(a[:2] * b[1:])", "xp.sum(a) / 2"),
]
REDUCTIONS = [*(f"xp.stack([{each}] * {DIMENSION})" for each in _SCALARS), "xp.cumsum(a, 0)"]
BROADCASTS = [
    "xp.sum(a[:, None] * b[None, :], 1)",
    "xp.max(a[:, None] + b, 0)",
    "(a[:, None] > b) @ a",
    "xp.einsum('ij,j->i', a[:, None] <= b, b)",
    "a + b[0]",
]
PORTABLE = (MASKS, TYPES, ARITHMETIC, SLICES, REDUCTIONS, BROADCASTS)
NUMPY_ONLY = [
    *("xp.array([a[0], b[1], True])", "xp.array([a[0], b[1], a[2]], dtype=float)"),
    *("xp.append(a[1:], b[0])", "xp.r_[a[:2], 1]", "xp.diff(xp.tile(a, 2), 3)"),
    *("xp.dot(xp.outer(a, b), b)", "xp.kron(a, b)[::4]", "xp.diag(a) @ b", "xp.cumprod(a)"),
    *("xp.add.outer(a, b)[1]", "xp.add.reduce([a, b])", "xp.maximum.reduce([a, b])"),
    *("xp.sum([a, b], 0, dtype=bool)", "xp.sum([a, b], 0, dtype='int8')", "xp.mean([a, b], 0)"),
    *("xp.einsum('i,j->i', a, b, dtype=float)", "xp.trace(xp.outer(a, b)) + a"),
    *("xp.full_like(a, 2) * b", "xp.ones_like(a) + b", "xp.add(a, b, out=xp.copy(a))"),
    *("a * xp.array([200, 1, 90], 'uint8')", "a + [True, False, True]", "sum([a, b])"),
    *("max(a[0], b[0]) + a", "xp.eye(3, dtype=bool) @ a", "xp.linalg.norm(a, 1) + b"),
]


@dataclass(frozen=True)
class Program:
    source: str

    def kernel(self, namespace):
        """A function of two vectors, which gives a float."""
        scope = {"__name__": __name__, "xp": namespace.xp, "cast": namespace.cast}
        exec(self.source, scope)
        return scope["kernel"]


def random_program(seed, families=PORTABLE, steps=4):
    """A library may reject it, as NumPy does the difference of two masks."""
    rng = random.Random(seed)
    lines = ["v0, v1 = x, z"]
    for count in range(2, steps + 2):
        family = rng.choice([MASKS, TYPES] if count < 4 else families)
        first, second = (
            (count - 2, count - 1) if count < 4 else (count - 1, rng.randrange(2, count))
        )
        lines += [f"a, b, t = v{first}, v{second}, {rng.choice(THRESHOLDS)}"]
        lines += [f"v{count} = {rng.choice(family)}"]
    lines += [f"last = cast(v{steps + 1}, 'float64')", "return last[0] + 3 * last[1] - 7 * last[2]"]
    return Program("\n    ".join(["def kernel(x, z):", *lines]))


def points(seed, count=10):
    """Their entries lie on and beside each threshold, and floats compute with them exactly."""
    values = [0.0, *(each + step for each in THRESHOLDS for step in (-0.125, 0, 0.125))]
    rng = np.random.default_rng(seed)
    return np.stack(
        [rng.permutation(np.resize(rng.permutation(values), count)) for _ in range(DIMENSION)], 1
    )


def traced_gram(found, points):
    """The Gram matrix of a trace, which claims nothing where one of its conditions fails."""
    values = found.values({}, points.shape[1])
    if not all((gram(each, points, None, values) == 1).all() for each in found.conditions):
        raise UntraceableError("a condition fails at these points")
    return gram(found.formula, points, None, values)
