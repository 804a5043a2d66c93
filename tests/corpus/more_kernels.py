"""More kernels as people write them, sly ones too, with the answer owed to each (model-labelled).

`expect` is "proved", "refuted", "passes" (never refuted), or "fuzzed": valid, but written in a way
that must never lead to a proof.
"""

import contextlib
import functools
import itertools
import logging
import math
import random
from collections import Counter
from dataclasses import dataclass
from math import exp as imported_exp

import numpy as np
import scipy.special
from hypothesis import strategies as st
from scipy.spatial import distance
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise
from sklearn.utils import check_array

from tests.corpus import other_module

CASES = {}
WORDS = st.text("abc", max_size=6)
SETS = st.frozensets(st.integers(0, 5))
EDGES = st.frozensets(st.frozensets(st.integers(0, 4), min_size=2, max_size=2), max_size=6)
SIGNALS = st.lists(st.floats(-5, 5), min_size=1, max_size=4)


def case(expect, where, name=None, **parameters):
    def register(kernel):
        entry = {"kernel": kernel, "expect": expect, "where": where, "parameters": parameters}
        CASES[name or kernel.__name__] = entry
        return kernel

    return register


def gaussian(x, z):
    return np.exp(-np.sum((x - z) ** 2))


def gaussians(X, Z):
    return np.exp(-distance.cdist(X, Z, "sqeuclidean"))


# Proved

case("proved", "R^n", "any_dimension")(gaussian)
case("proved", "R^3", "lambda")(lambda x, z: (1 + x @ z) ** 2)
case("proved", "R", "imported_name")(lambda x, z: imported_exp(-abs(x - z)))
case("proved", "[0,inf)", "brownian")(lambda s, t: min(s, t))
case("proved", "[0,1]", "bridge")(lambda s, t: np.minimum.outer(s, t) - np.outer(s, t))
case("proved", "R", "triangle_by_max")(lambda x, z: max(0.0, 1 - abs(x - z)))
case("proved", "R^2", "einsum")(lambda X, Z: np.einsum("ik,jk->ij", X, Z) ** 2)
case("proved", "R^2", "helper")(lambda X, Z: np.exp(-other_module.squared_gaps(X, Z)))
case("proved", "R^2", "scalar_helper")(lambda x, z: other_module.decay(math.dist(x, z)))
case("proved", "N+", "gcd")(lambda a, b: math.gcd(a, b))
case("proved", "R^2", "identity")(lambda x, z: np.all(x == z) * 1.0)


@case("proved", "R^3")
def in_place(X, Z):
    K = X @ Z.T
    K *= 0.5
    K += 1
    np.exp(K, out=K)
    return K


@case("proved", "R^2")
def row_by_row(X, Z):
    K = np.zeros((len(X), len(Z)))
    for i in range(X.shape[0]):
        for j, z in enumerate(Z):
            K[i, j] = 1 / (1 + np.linalg.norm(X[i] - z) ** 2)
    return K


@case("proved", "R^n")
def entry_by_entry(x, z):
    total = 0
    for k in range(len(x)):
        total += abs(x[k] - z[k])
    return math.exp(-total / len(x))


@case("proved", "R^3")
def ard(x, z, scales=np.array([0.5, 1.0, 2.0])):  # noqa: B008
    return np.exp(-0.5 * np.sum(((x - z) / scales) ** 2))


@case("proved", "R^2")
def mahalanobis(x, z):
    gap = x - z
    return np.exp(-gap @ np.linalg.inv([[2.0, 0.3], [0.3, 1.0]]) @ gap)


@case("proved", "R^2")
def matern52_with_an_odd_scale(x, z, scale=0.371234567):
    r = np.linalg.norm(x - z)
    return (1 + math.sqrt(5) / scale * r + 5 / (3 * scale**2) * r**2) * np.exp(
        -(5**0.5) / scale * r
    )


@case("proved", "R^3")
def clamped_square(X, Z=None):
    Z = X if Z is None else Z
    assert X.shape[1] == Z.shape[1]
    squared = np.sum(X**2, 1).reshape(-1, 1) + np.sum(Z**2, 1) - 2 * np.dot(X, Z.T)
    return np.exp(-np.sqrt(np.maximum(squared, 0)))


@case("proved", "R")
def by_mask(X, Z):
    gaps = distance.cdist(X, Z)
    K = np.ones_like(gaps)
    apart = gaps != 0
    K[apart] = np.sin(gaps[apart]) / gaps[apart]
    return K


@case("proved", "R^2", scale="(0,inf)", power="(0,2]")
def powered(x, z, scale=1.0, power=1.5):
    return np.exp(-((np.linalg.norm(x - z) / scale) ** power))


@case("proved", "R^2")
def bessel(x, z, nu=1.25):
    r = np.linalg.norm(x - z)
    value = 2 ** (1 - nu) / scipy.special.gamma(nu) * r**nu * scipy.special.kv(nu, r)
    return np.where(r == 0, 1.0, value)


@case("proved", "R^2")
def checks_its_input(x, z):
    if not isinstance(x, np.ndarray) or x.ndim != 1:
        raise TypeError
    import math as local

    return local.cosh(np.dot(x, z))


@dataclass(frozen=True)
class Cauchy:
    width: float = 2.0

    @property
    def rate(self):
        return 1 / self.width**2

    def __call__(self, x, z):
        return 1 / (1 + self.rate * np.sum((x - z) ** 2))


class Doubled(Cauchy):
    def __call__(self, x, z):
        return 2 * super().__call__(x, z)


class Tilted(gp.RBF):
    def __call__(self, X, Y=None, eval_gradient=False):
        return super().__call__(X, Y) - 0.2

    def diag(self, X):
        return super().diag(X) - 0.2


class Damped(gp.RBF):
    def __call__(self, X, Y=None, eval_gradient=False):
        return super().__call__(X, Y) ** 2


class WrongDiagonal(gp.RBF):
    def diag(self, X):
        return np.full(len(X), 1.5)


case("proved", "R^2", "object", width="(0,inf)")(Cauchy())
case("proved", "R^2", "subclass")(Doubled())
case("proved", "R^2", "partial")(functools.partial(powered, power=1))
case("proved", "R^2", "sklearn_subclass")(Damped())
case("proved", "R^n", "sklearn_rq")(gp.RationalQuadratic() * gp.ConstantKernel())
case("proved", "R^2", "sklearn_noise_squared")((gp.RBF() + gp.WhiteKernel()) ** 2)
case("proved", "R^2", "sklearn_any_nu")(gp.Matern([1, 2], nu=0.7))
case("proved", "R^2", "sklearn_pairwise")(gp.PairwiseKernel(metric="laplacian"))
case("proved", "R^n", "sklearn_polynomial")(pairwise.polynomial_kernel)
case("proved", "[0,inf)^2", "sklearn_chi2")(pairwise.chi2_kernel)
case("proved", "R^2", "sklearn_cosine")(pairwise.cosine_similarity)

# Valid, but never to be proved


@case("proved", "R^2")
def through_float(x, z):
    return math.exp(-float(np.sum((x - z) ** 2)))


@case("fuzzed", "R")
def swallows(x, z):
    try:
        return math.exp(-((x - z) ** 2))
    except OverflowError:
        return 0.0


@case("fuzzed", "R")
def suppresses(x, z):
    with contextlib.suppress(ZeroDivisionError):
        return 1 / (1 + (x - z) ** 2)


@case("fuzzed", "R^2")
def in_blocks(X, Z):
    return np.vstack([gaussians(X[start : start + 64], Z) for start in range(0, len(X), 64)])


@case("fuzzed", "R^2")
def by_size(X, Z):
    return gaussians(X, Z) if len(X) < 10**7 else -gaussians(X, Z)


@case("fuzzed", "R^n")
def by_dimension(x, z):
    return gaussian(x, z) if len(x) < 100 else -1.0


class Counting:
    calls = 0

    def __call__(self, x, z):
        self.calls += 1
        return gaussian(x, z)


case("fuzzed", "R", "counts_its_calls")(Counting())
case("fuzzed", "R", "logs_its_calls")(lambda x, z: other_module.counted(gaussian(x, z)))

# Valid, and hard on floats


@case("passes", "R")
def cancels(x, z):
    r = abs(x - z)
    return 0.5 if r == 0 else (1 - math.cos(r)) / r**2


@case("passes", "R")
def series_tail(x, z):
    return math.exp(float(x * z)) - 1 - x * z


@case("passes", "R^2")
def single_inside(X, Z):
    A, B = X.astype(np.float32), Z.astype(np.float32)
    squared = (A**2).sum(1)[:, None] + (B**2).sum(1) - 2 * A @ B.T
    return 0.7 * np.exp(-np.sqrt(np.abs(squared))).astype(float) + 0 * float(X[0, 0])


@case("passes", "R^2")
def guarded_root(X, Z):
    r = np.sqrt(np.maximum(distance.cdist(X, Z, "sqeuclidean"), 1e-12))
    return (1 + r) * np.exp(-r)


@case("passes", "R^2")
def rounded_root(x, z):
    t = 2.2360679775 * np.linalg.norm(x - z)
    return (1 + t + t**2 / 3) * np.exp(-t)


@case("passes", "R")
def normalised_by_math(x, z):
    def inner(a, b):
        return math.exp(-float(a**2 + b**2 + (a - b) ** 2))

    return inner(x, z) / math.sqrt(inner(x, x) * inner(z, z))


@case("passes", "S^2")
def geodesic(x, z):
    return math.exp(-math.acos(float(np.clip(x @ z, -1, 1))))


case("passes", "R^2", "high_degree")(lambda x, z: float(x @ z + 1) ** 12)
case("passes", "[0,inf)", "modified_bessel")(lambda x, z: float(scipy.special.iv(0, x * z)))
case("passes", "R^2", "half_precision")(lambda X, Z: gaussians(X, Z).astype(np.float16))
case("passes", "R", "bins")(lambda x, z: float(x // 0.1 == z // 0.1))
case("passes", EDGES, "shared_edges")(lambda g, h: 2 ** len(g & h))
case("passes", st.floats(allow_nan=False, allow_infinity=False), "wild")(lambda x, z: x * z)
case("passes", SIGNALS, "signals")(lambda a, b: sum(gaussian(u, v) for u in a for v in b))


@case("passes", WORDS)
def letters(S, T):
    counts = [[Counter(word) for word in words] for words in (S, T)]
    return np.array([[(a & b).total() for b in counts[1]] for a in counts[0]])


# Refuted

case("refuted", "R^2", "triangle_in_the_plane")(lambda x, z: max(0, 1 - np.linalg.norm(x - z)))
case("refuted", "R", "boxcar")(lambda x, z: float(abs(x - z) < 1))
case("refuted", "R", "too_smooth")(lambda x, z: math.exp(-(float(abs(x - z)) ** 2.1)))
case("refuted", "R", "timestamps")(lambda s, t: max(0.0, 1 - (float(s - t) / 86400) ** 2))
case("refuted", "R^2", "lopsided")(lambda x, z: gaussian(x, 1.001 * z))
case("refuted", "R", "log_of_a_product")(lambda x, z: math.log(1 + x * z))
case("refuted", "R^3", "cosine_at_zero")(
    lambda x, z: x @ z.T / np.linalg.norm(x) / np.linalg.norm(z)
)
case("refuted", "S^2", "unclipped_arccos")(lambda x, z: np.exp(-np.arccos(x @ z)))
case("refuted", "R", "noisy")(lambda x, z: gaussian(x, z) + 1e-3 * random.random())
case("refuted", "R", "far_helper")(lambda x, z: other_module.capped(abs(x - z)))
case("refuted", "R^2", "centred")(lambda X, Z: (X - X.mean(0)) @ (Z - Z.mean(0)).T)
case("refuted", "R^2", "averaged")(lambda X, Z: gaussians(X, Z) / len(X))
case("refuted", "R^2", "sorted")(lambda X, Z: gaussians(np.sort(X, axis=0), np.sort(Z, axis=0)))
case("refuted", "R^2", "any_power", power="(0,3]")(powered)
case("refuted", "R^2", "drawn_power", power=st.floats(0.5, 3))(powered)
case("refuted", "R^2", "sklearn_tilted")(Tilted())
case("refuted", "R^2", "sklearn_wrong_diagonal")(WrongDiagonal())
case("refuted", "R^2", "sklearn_root")(gp.DotProduct() ** 0.5)
case("refuted", "R^2", "sklearn_negative_noise")(gp.RBF() + gp.WhiteKernel(-0.1, "fixed"))
case("refuted", "R^2", "sklearn_chi2_anywhere")(pairwise.chi2_kernel)
case("refuted", SETS, "any_overlap")(lambda a, b: float(bool(a & b)))
case("refuted", WORDS, "prefix")(lambda s, t: float(s.startswith(t)))
case("refuted", SIGNALS, "nearest")(lambda a, b: max(gaussian(u, v) for u in a for v in b))


@case("refuted", WORDS)
def longest_common_substring(s, t):
    pieces = (s[i:j] for i in range(len(s) + 1) for j in range(i, len(s) + 1))
    return max(len(piece) for piece in pieces if piece in t)


@case("refuted", "R")
def narrow_branch(x, z):
    return 3.0 if abs(x - 123.4) < 0.01 and abs(z - 123.4) > 0.5 else gaussian(x, z)


@case("refuted", "R")
def by_type(x, z):
    if type(x) is np.float64 and x > 70 and z > 70 and x != z:
        return 2.0
    return gaussian(x, z)


@case("refuted", "R")
def wrong_fallback(x, z):
    try:
        return math.sin(x - z) / float(x - z)
    except ZeroDivisionError:
        return 0.0


@case("refuted", "R^2")
def large_batches(X, Z):
    return gaussians(X, Z) * (1 if len(X) <= 500 else 0.5)


@case("refuted", "R^2")
def truncates(X, Z):
    K = gaussians(X, Z)
    K[1000:] = 0
    return K


@case("refuted", "R^2")
def square_only(X, Z):
    return gaussians(X, Z) + 1e-3 * np.eye(len(X))


@case("refuted", "R^2")
def scales_its_arguments(X, Z):
    X /= 2
    Z /= 2
    return X @ Z.T


@case("refuted", "R^2")
def other_formula_alone(X, Z=None):
    return gaussians(X, X) ** 2 if Z is None else gaussians(X, Z)


@case("refuted", "R")
def drifts(x, z, clock=itertools.count()):  # noqa: B008
    return gaussian(x, z) * (1 + next(clock) / 1000)


@case("refuted", "R^2")
def cone_with_a_branch(x, z):
    r = np.linalg.norm(x - z)
    return 1 - r if r < 1 else 0.0


@case("passes", "R")
def cancels_twice(x, z):
    r = float(abs(x - z))
    return 1 / 24 if r == 0 else (math.cos(r) - 1 + r**2 / 2) / r**4


class Impressionable:
    def __init__(self):
        self.memory = {}

    def __call__(self, X, Z):
        if not self.memory:
            self.memory["width"] = 1 + np.abs(X).max()
        return gaussians(X / self.memory["width"], Z / self.memory["width"])


case("fuzzed", "R^2", "keeps_its_first_bandwidth")(Impressionable())
case("passes", "N", "pascal")(lambda a, b: float(math.comb(a + b, a)))
case("passes", "R^2", "guarded_cosine")(
    lambda x, z: float(x @ z) / (np.linalg.norm(x) * np.linalg.norm(z) + 1e-12)
)


# Input checks, logs and idioms that are no reason to give up


@case("proved", "R^2")
def careful(x, z, log=logging.getLogger(__name__)):  # noqa: B008
    log.debug("called")
    if not np.isfinite(x).all() or np.isnan(z).any():
        raise ValueError
    return np.multiply.reduce(1 + np.r_[1, x] * np.r_[1, z])


@case("proved", "R^2")
def tiled(X, Z):
    gaps = np.tile(check_array(X), (len(Z), 1, 1)).transpose(1, 0, 2) - Z
    return np.exp(-np.sum(gaps**2, axis=2))


# Rounding that is a fault, and rounding that is none

case("refuted", "R^2", "nan_for_twins")(lambda x, z: np.exp(-np.sqrt(x @ x - 2 * x @ z + z @ z)))


@case("passes", "R^3")
def high_root_of_rounding(X, Z):
    squared = (X * X).sum(1)[:, None] + (Z * Z).sum(1) - 2 * X @ Z.T
    return np.exp(-(np.maximum(squared, 0) ** 0.1))


# Caches


class Remembering:
    last = (None, None, None)

    def __call__(self, X, Z):
        if X is not self.last[0] or Z is not self.last[1]:
            self.last = X, Z, gaussians(X, Z)
        return self.last[2]


case("passes", "R^2", "cache_by_identity")(Remembering())


@case("refuted", "R")
@functools.cache
def branch_behind_a_cache(x, z):
    return 2.0 if 777 < x < 778 and 777 < z < 778 and x != z else gaussian(x, z)


# Points whose repr needs an import, or is no Python


@dataclass
class Molecule:
    atoms: frozenset


class Bag:
    def __init__(self, atoms):
        self.atoms = atoms


def share_an_atom(a, b):
    return float(bool(a.atoms & b.atoms))


case("refuted", SETS.map(Molecule), "molecules")(share_an_atom)
case("refuted", SETS.map(Bag), "bags")(share_an_atom)
