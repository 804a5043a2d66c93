"""The soft-margin support vector machine, which refuses a kernel that it cannot be solved with."""

from __future__ import annotations

import warnings
from dataclasses import replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight

from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, Floats, finite
from kernproof.kernels.parameters import require_whole
from kernproof.learners.classifier import bad_input, require_positive
from kernproof.learners.dual import Problem
from kernproof.learners.expansion import KernelExpansion
from kernproof.numeric.gram import analyse
from kernproof.numeric.repair import Repair, repair, require_method

LOSSES = ("hinge", "squared_hinge")
USUAL_TOLERANCE = 1e-3  # LIBSVM's own default: a solution this good is worth no warning


class IndefiniteKernelError(InputError):
    """Its `witness` has the `indices` and `weights` of training points that show the fault."""

    witness: Any


class KernelSVM(KernelExpansion):
    """Minimises |f|^2/2 + C sum xi_i or, with `loss="squared_hinge"`, |f|^2/2 + C/2 sum xi_i^2.

    As in scikit-learn's `SVC`, each point's C is multiplied by its `sample_weight` and by its entry
    of `class_weight`, which is a dict by class or "balanced".

    The problem is convex only if the Gram matrix is conditionally positive. If it is not, `fit`
    raises with a witness, unless `repair` names a method of `kernproof.repair`.

    With more than two classes, each pair in `pairs_` has a machine, and they vote as in LIBSVM.
    After `fit`: `alpha_`, `support_`, `dual_coef_`, `intercept_`, `objective_` (of the dual),
    `repaired_`, and the largest `duality_gap_` and `kkt_violation_` of any machine.
    """

    _has_margins = True
    class_weight: Any = None  # for models that were stored without it

    def __init__(
        self,
        kernel: Any = None,
        C: float = 1.0,
        loss: str = "hinge",
        repair: str | None = None,
        tol: float = 1e-6,
        max_iter: int = 1_000_000,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.loss = loss
        self.repair = repair
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_settings()
        points, classes = self._read_examples(X, y)
        costs = float(self.C) * self._weights(classes, sample_weight)
        gram = self._gram(points)
        # A precomputed matrix is judged at the precision that it came in.
        coarse = self.kernel_ is None and getattr(X, "dtype", None) == np.float32
        repaired = self._repair_if_needed(gram.astype(np.float32) if coarse else gram)
        gram = gram if repaired is None else repaired.matrix

        pairs = list(combinations(range(len(self.classes_)), 2))
        weights, solutions = np.zeros((len(pairs), len(gram))), []
        for row, (negative, positive) in zip(weights, pairs, strict=True):
            members = np.flatnonzero(np.isin(classes, (negative, positive)) & (costs > 0))
            signs = np.where(classes[members] == positive, 1.0, -1.0)
            block = gram if len(members) == len(gram) else gram[np.ix_(members, members)]
            problem = Problem(block, signs, costs[members], self.loss == "squared_hinge")
            solutions.append(problem.solve(self.tol, self.max_iter))
            row[members] = solutions[-1].alpha * signs

        self.pairs_ = self.classes_[np.array(pairs)]
        self.alpha_ = np.abs(weights)
        self.repaired_ = repaired is not None
        if repaired is not None:
            # New points get the same repair: a linear map of their rows, folded into the weights.
            weights = weights @ replace(repaired, shift=None).extend(np.eye(len(gram))).T
        self.dual_coef_ = self._keep_support(points, weights)
        self.intercept_ = np.array([each.bias for each in solutions])
        self.objective_ = np.array([each.objective for each in solutions])
        self.n_iter_ = np.array([each.iterations for each in solutions])
        self.duality_gap_ = max(each.duality_gap for each in solutions)
        self.kkt_violation_ = max(each.kkt_violation for each in solutions)
        if self.kkt_violation_ > max(self.tol, USUAL_TOLERANCE):
            warnings.warn(
                f"the solver stopped with a KKT violation of {self.kkt_violation_:.3g}: scale the "
                "data, normalise the kernel, lower C or raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _check_settings(self) -> None:
        require_positive("C", self.C)
        require_positive("tol", self.tol)
        require_whole("max_iter", self.max_iter, 1)
        if self.loss not in LOSSES:
            raise InputError(f"loss must be {' or '.join(map(repr, LOSSES))}, not {self.loss!r}")
        if self.repair is not None:
            require_method(self.repair)

    def _weights(self, classes: Any, sample_weight: Any) -> Floats:
        """The factor on C of each point."""
        given = np.ones(len(classes)) if sample_weight is None else np.asarray(sample_weight)
        weights = finite(given, "sample_weight")
        if weights.shape not in ((), classes.shape):
            raise InputError(
                f"sample_weight has the shape {weights.shape}, for {len(classes)} points"
            )
        with bad_input():
            by_class = compute_class_weight(
                self.class_weight,
                classes=self.classes_,
                y=self.classes_[classes],
            )
        self.class_weight_ = finite(by_class, "class_weight")
        if min(weights.min(), self.class_weight_.min()) < 0:
            raise InputError("sample_weight and class_weight must not be negative")
        combined: Floats = weights * self.class_weight_[classes]
        for label in self.classes_[np.bincount(classes, combined) == 0].tolist():
            raise InputError(f"the weights of the class {label!r} are all zero: leave it out")
        return combined

    def _repair_if_needed(self, gram: Any) -> Repair | None:
        analysis = analyse(gram, conditional=True)
        if analysis.is_psd:
            return None
        if self.repair is not None:
            return repair(gram, self.repair)
        fault = "symmetric" if analysis.status == "asymmetric" else "even conditionally positive"
        error = IndefiniteKernelError(
            f"the Gram matrix is not {fault}, so the SVM is not convex: {analysis.witness}",
            suggestion='use a valid kernel, or choose a repair such as KernelSVM(repair="clip")',
        )
        error.witness = analysis.witness
        raise error

    def _scores(self, X: Batch) -> Floats:
        scores = self._sums(X, self.dual_coef_) + self.intercept_
        if len(self.classes_) == 2:
            return np.asarray(scores)
        negative, positive = np.eye(len(self.classes_))[
            np.array(np.triu_indices(len(self.classes_), 1))
        ]
        votes = (scores >= 0) @ positive + (scores < 0) @ negative
        confidence = scores @ (positive - negative)
        # As in scikit-learn, confidence adds less than a third of a vote. But LIBSVM gives a tie to
        # the first class, and half a vote makes the highest score say so too.
        result: Floats = votes + confidence / (3 * (np.abs(confidence) + 1))
        tied = np.flatnonzero((votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1)
        result[tied, votes[tied].argmax(axis=1)] = votes[tied].max(axis=1) + 0.5
        return result
