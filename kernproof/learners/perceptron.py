"""The perceptron, primal and dual, with the R^2 update of the bias.

Cristianini and Shawe-Taylor, "An Introduction to Support Vector Machines", Tables 2.1 and 2.2.
From a zero start the learning rate only scales the solution. So both learn and decide at rate 1,
and no rounding of the rate can tip a point that lies exactly on the boundary.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from kernproof.kernels.batches import Batch, Floats, finite
from kernproof.kernels.compiling import compiled
from kernproof.kernels.parameters import require_whole
from kernproof.kernels.products import squared_norms
from kernproof.learners.classifier import Classifier, require_positive
from kernproof.learners.expansion import KernelExpansion

Indices = NDArray[np.intp]
# Takes the signs, and the weights with the bias at their end, which it updates; gives the mistakes.
Epoch = Callable[[Floats, Floats], Indices]


class Perceptron(Classifier):
    """When y (w.x + b) <= 0: w += eta y x and b += eta y R^2, with R the largest norm of a point.

    With more than two classes, each has a machine against the rest. After `fit`: `coef_`,
    `intercept_`, `radius_`, `converged_`, `n_iter_` (epochs), and `mistakes_`, which lists for each
    machine the points that it got wrong, in order.
    """

    def __init__(self, learning_rate: float = 1.0, max_iter: int = 1000) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        points, classes = self._read_examples(X, y)
        rows = csr_array(points)
        squared_radius = float(finite(squared_norms(points), "the squared norms").max())
        arrays = (rows.data.copy(), rows.indices.astype(np.intp), rows.indptr.astype(np.intp))
        epoch = partial(_primal_epoch, *arrays, squared_radius)
        self._solution = _train(self, epoch, classes, points.shape[1], squared_radius)
        self._rate = self.learning_rate
        self.coef_ = self._rate * self._solution[:, :-1]
        self.intercept_ = self._rate * self._solution[:, -1]
        return self

    def _scores(self, X: Batch) -> Floats:
        return np.asarray(self._rate * (X @ self._solution[:, :-1].T + self._solution[:, -1]))


class KernelPerceptron(KernelExpansion):
    """When y (sum_j alpha_j y_j k(x_j, x) + b) <= 0: alpha += eta and b += eta y R^2.

    R^2 is the largest k(x, x). It makes the mistakes of `Perceptron` on the kernel's features, and
    has its attributes, with `alpha_`, `support_` and `dual_coef_` in place of `coef_`.
    """

    def __init__(
        self, kernel: Any = None, learning_rate: float = 1.0, max_iter: int = 1000
    ) -> None:
        self.kernel = kernel
        self.learning_rate = learning_rate
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        points, classes = self._read_examples(X, y)
        gram = np.require(self._gram(points), requirements=["C", "W"])
        squared_radius = max(float(gram.diagonal().max()), 0.0)
        epoch = partial(_dual_epoch, gram, squared_radius)
        solution = _train(self, epoch, classes, len(gram), squared_radius)
        self._rate, self._bias = self.learning_rate, solution[:, -1]
        self._counts = self._keep_support(points, solution[:, :-1])
        self.alpha_ = self._rate * np.abs(solution[:, :-1])
        self.dual_coef_ = self._rate * self._counts
        self.intercept_ = self._rate * self._bias
        return self

    def _scores(self, X: Batch) -> Floats:
        return np.asarray(self._rate * (self._sums(X, self._counts) + self._bias))


def _train(
    model: Classifier, epoch: Epoch, classes: Indices, size: int, squared_radius: float
) -> Floats:
    """A row of weights and bias for each machine. Records on `model` how the training went."""
    require_positive("learning_rate", model.learning_rate)
    require_whole("max_iter", model.max_iter, 1)
    positives = [1] if len(model.classes_) == 2 else range(len(model.classes_))
    solution = np.zeros((len(positives), size + 1))
    model.radius_, model.n_iter_, model.mistakes_ = squared_radius**0.5, 0, []
    unfinished = []
    for positive, weights in zip(positives, solution, strict=True):
        signs = np.where(classes == positive, 1.0, -1.0)
        epochs = [epoch(signs, weights)]
        while len(epochs[-1]) and len(epochs) < model.max_iter:
            epochs.append(epoch(signs, weights))
        model.mistakes_.append(np.concatenate(epochs))
        model.n_iter_ = max(model.n_iter_, len(epochs))
        if len(epochs[-1]):
            unfinished.append(str(model.classes_[positive]))
    model.converged_ = not unfinished
    if unfinished:
        warnings.warn(
            f"stopped after {model.max_iter} epochs, still making mistakes on class "
            f"{', '.join(unfinished)}: the data may not be separable. Raise max_iter, or use "
            "KernelSVM, which allows for mistakes",
            ConvergenceWarning,
            stacklevel=3,
        )
    return solution


@compiled
def _primal_epoch(
    entries: Floats, columns: Indices, ends: Indices, squared_radius: float, y: Floats, w: Floats
) -> Indices:
    wrong = np.zeros(len(y), np.bool_)
    for i in range(len(y)):
        score = 0.0
        for k in range(ends[i], ends[i + 1]):
            score += w[columns[k]] * entries[k]
        if not y[i] * (score + w[-1]) > 0:
            wrong[i] = True
            for k in range(ends[i], ends[i + 1]):
                w[columns[k]] += y[i] * entries[k]
            w[-1] += y[i] * squared_radius
    return np.flatnonzero(wrong)


@compiled
def _dual_epoch(gram: Floats, squared_radius: float, y: Floats, counts: Floats) -> Indices:
    """`counts[j]` is alpha_j y_j. Each score is summed afresh, so that rounding cannot build up."""
    wrong = np.zeros(len(y), np.bool_)
    support, size = np.empty(len(y), np.intp), 0
    for j in range(len(y)):
        if counts[j]:
            support[size], size = j, size + 1
    for i in range(len(y)):
        score = 0.0
        for k in range(size):
            score += counts[support[k]] * gram[i, support[k]]
        if not y[i] * (score + counts[-1]) > 0:
            wrong[i] = True
            if not counts[i]:
                support[size], size = i, size + 1
            counts[i] += y[i]
            counts[-1] += y[i] * squared_radius
    return np.flatnonzero(wrong)
