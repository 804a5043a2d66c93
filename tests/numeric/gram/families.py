"""Seeded families of faulty matrices, each made in the way that its name says."""

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist, pdist, squareform


def size(random):
    return int(random.choice([20, 30, 50, 100, 150]))


def points(random, dimensions=(1, 2, 3, 5, 10)):
    return random.normal(size=(size(random), random.choice(dimensions)))


def distances(random, dimensions=(2, 3, 5, 10)):
    gaps = pdist(points(random, dimensions))
    return squareform(gaps / np.median(gaps))


def gaussian(random):
    return np.exp(-(distances(random, (1, 2, 3, 5)) ** 2) * random.uniform(0.3, 2))


def observations(random, n=None):
    n = n or size(random)
    factors = random.integers(1, 6)
    loadings = random.normal(size=(factors, n)) + random.choice([0, 1])
    rows = int(n * random.uniform(1.2, 4))
    return random.normal(size=(rows, factors)) @ loadings + random.normal(size=(rows, n))


def symmetrised(K):
    return (K + K.T) / 2


def posterior(random, dtype=np.float32):
    dimension, length = random.integers(1, 3), random.uniform(0.5, 2)
    train, test = (random.uniform(0, 5, (n, dimension)) for n in (size(random), size(random)))
    variance = random.choice([1, 0.69, 30])

    def prior(A, B):
        return (variance * np.exp(-cdist(A, B, "sqeuclidean") / 2 / length**2)).astype(dtype)

    noisy = prior(train, train) + dtype(variance * random.choice([0.1, 0.01, 0.001])) * np.eye(
        len(train), dtype=dtype
    )
    cross = prior(train, test)
    if random.random() < 0.5:
        half = solve_triangular(np.linalg.cholesky(noisy), cross, lower=True)
        return prior(test, test) - half.T @ half
    return prior(test, test) - cross.T @ np.linalg.solve(noisy, cross)


def with_noise(random, K):
    noise = np.triu(random.normal(size=K.shape), 1) * 10 ** random.uniform(-3, -1.3)
    return K + noise + noise.T


def shots(random):
    count = random.choice([100, 1000, 1024, 8192])
    upper = np.triu(random.binomial(count, gaussian(random)) / count, 1)
    return upper + upper.T + np.eye(len(upper))


def with_gaps(random):
    data = observations(random)
    data[random.random(data.shape) < random.uniform(0.1, 0.4)] = np.nan
    return pd.DataFrame(data)


def double_centred(K):
    return K - K.mean(0) - K.mean(1)[:, None] + K.mean()


def refilled(random, offset):
    n = int(random.choice([5, 6, 8, 12, 30, 100]))
    K = (np.corrcoef if offset else np.cov)(observations(random, n).T)
    source, target = np.triu_indices(n, offset), np.tril_indices(n, -offset)
    source, target = (source, target) if random.random() < 0.5 else (target, source)
    wrong = K.copy()
    wrong[target] = wrong.T[target] = K[source]
    return wrong


def both_triangles_alike(random):
    K = gaussian(random)
    K[np.tril_indices(len(K), -1)] = K[np.triu_indices(len(K), 1)]
    return K


def edited(random):
    K = np.corrcoef(observations(random, int(random.choice([5, 8, 20, 50]))).T)
    for _ in range(random.integers(1, 4)):
        i, j = random.choice(len(K), 2, replace=False)
        K[i, j] = K[j, i] = random.choice([-0.9, 0.9])
    return K


def guessed(random):
    n = random.choice([4, 5, 6, 10, 30])
    upper = np.triu(random.uniform(-0.7, 0.9, (n, n)).round(1), 1)
    return upper + upper.T + np.eye(n)


def sigmoid(random):
    X = points(random)
    return np.tanh(X @ X.T / X.shape[1] + random.choice([0, 1]))


def cut_off(random):
    K = gaussian(random)
    return K * (K > random.uniform(0.01, 0.3))


def neighbours(random):
    D = distances(random)
    near = np.sort(D)[:, 5:6] >= D
    return np.exp(-(D**2)) * (near | near.T)


def difference(random):
    D = distances(random)
    return np.exp(-(D**2)) - random.uniform(0.3, 0.9) * np.exp(-D * random.uniform(0.5, 2))


def warping(random):
    series = random.normal(size=(min(size(random), 50), 10)).cumsum(axis=1)
    cost = np.full((11, 11, len(series), len(series)), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(10, 10):
        before = np.minimum(cost[i, j], np.minimum(cost[i + 1, j], cost[i, j + 1]))
        cost[i + 1, j + 1] = before + abs(series[:, i, None] - series[:, j])
    return np.exp(-cost[10, 10] / np.median(cost[10, 10]))


def shuffled_columns(random):
    K = gaussian(random)
    return K[:, random.permutation(len(K))]


def one_side_centred(random):
    K = gaussian(random)
    return K - K.mean(0)


def mean_removed(random):
    K = gaussian(random)
    return K - K.mean()


def noisy_linear(random):
    X = points(random)
    return with_noise(random, X @ X.T)


# For each kind of cause, the families that have it.
CAUSED = {
    "cancellation": {
        "posterior": posterior,
        "symmetrised posterior": lambda r: symmetrised(posterior(r)),
        "posterior cast to float64": lambda r: symmetrised(posterior(r).astype(float)),
        "rescaled posterior": lambda r: symmetrised(posterior(r)) * np.float32(1.7),
        "posterior in float64": lambda r: posterior(r, np.float64),
    },
    "sampling noise": {
        "shots": shots,
        "noisy Gaussian": lambda r: with_noise(r, gaussian(r)),
        "noisy linear": noisy_linear,
    },
    "pairwise": {
        "correlations with gaps": lambda r: with_gaps(r).corr().to_numpy(),
        "covariances with gaps": lambda r: (with_gaps(r) * 3).cov().to_numpy(),
    },
    "centring": {
        "centred": lambda r: double_centred(np.exp(-distances(r))),
        "centred and rounded": lambda r: symmetrised(double_centred(np.exp(-distances(r)))).round(
            4
        ),
        "scaling of city blocks": lambda r: double_centred(
            -(squareform(pdist(points(r, (3, 5)), "cityblock")) ** 2) / 2
        ),
        "one side centred": one_side_centred,
        "mean removed": mean_removed,
    },
    "triangle order": {
        "refilled": lambda r: refilled(r, 1),
        "refilled with the diagonal": lambda r: refilled(r, 0),
        "both triangles alike": both_triangles_alike,
    },
}
# These have none of those causes.
OTHERS = {
    "sigmoid": sigmoid,
    "sigmoid in float32": lambda r: np.float32(sigmoid(r)),
    "exp(-d^3)": lambda r: np.exp(-(distances(r, (1, 2, 5, 10)) ** 3)),
    "exp(-d^2.1) in float32": lambda r: np.float32(np.exp(-(distances(r) ** 2.1))),
    "exp(-d^3) with 3 decimals": lambda r: np.exp(-(distances(r) ** 3)).round(3),
    "triangular": lambda r: np.maximum(1 - distances(r) / r.uniform(0.5, 2), 0),
    "Epanechnikov": lambda r: np.maximum(1 - distances(r) ** 2, 0),
    "boxcar": lambda r: 1.0 * (distances(r) < 1),
    "cosine of the distance": lambda r: np.cos(distances(r) * r.uniform(1, 5)),
    "periodic": lambda r: np.exp(-2 * np.sin(distances(r, (2, 3)) * r.uniform(1, 3)) ** 2),
    "largest coordinate": lambda r: np.exp(
        -(squareform(pdist(points(r, (3, 5)), "chebyshev")) ** 2) / 4
    ),
    "cut off": cut_off,
    "nearest neighbours": neighbours,
    "difference of kernels": difference,
    "difference in float32": lambda r: np.float32(difference(r)),
    "time warping": warping,
    "edited": edited,
    "guessed": guessed,
    "rounded": lambda r: gaussian(r).round(r.integers(2, 5)),
    "cast from float16": lambda r: np.float16(gaussian(r)).astype(np.float32),
    "shuffled columns": shuffled_columns,
    "low rank": lambda r: np.cov(points(r, (3, 5, 10))),
}
