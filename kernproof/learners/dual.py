"""Solves the dual of one two-class SVM with LIBSVM, and measures how well it was solved."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from kernproof.kernels.batches import Floats

REFINING_STEPS = 2000  # each frees or fixes one point, and LIBSVM leaves few in the wrong state
REFINING_WORK = 2e10  # multiplications, roughly: a few seconds at most
POLISHING_WORK = 1e8  # so cheap a step is always taken: it gives all the digits that float32 lost
DAMPING = 1e-15  # for each point, as a share of the largest entry: just above their rounding


@dataclass(frozen=True)
class Solution:
    alpha: Floats
    bias: float
    objective: float
    duality_gap: float
    violations: Floats
    iterations: int

    @property
    def kkt_violation(self) -> float:
        return float(self.violations.max())


@dataclass(frozen=True)
class Problem:
    """Maximise sum a_i - 1/2 sum a_i a_j y_i y_j K_ij, with 0 <= a_i <= C_i and sum a_i y_i = 0.

    Squared slacks, which cost sum C_i xi_i^2/2, drop the upper bound and add 1/C_i to K_ii.
    """

    gram: Floats
    y: Floats
    C: Floats
    squared: bool

    @cached_property
    def ridge(self) -> Floats:
        return 1 / self.C if self.squared else np.zeros(len(self.y))

    @cached_property
    def ceiling(self) -> Floats:
        # With squared slacks a_i = C_i xi_i, and w = 0 shows that sum C_i xi_i^2 <= sum C_i.
        return 2 * np.sqrt(self.C) * math.sqrt(self.C.sum()) if self.squared else self.C

    def solve(self, tolerance: float, max_iter: int) -> Solution:
        # LIBSVM holds the matrix in float32. Centring it and scaling it by a power of two change
        # no solution, and keep those few digits for what matters.
        means, matrix = _centred(self.gram)
        matrix[np.diag_indices_from(matrix)] += self.ridge
        scale = math.ldexp(1, math.frexp(np.abs(matrix).max())[1])
        matrix /= scale
        solver = SVC(kernel="precomputed", C=scale, tol=tolerance, max_iter=max_iter)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the caller judges by the result
            solver.fit(matrix, self.y, sample_weight=self.ceiling)
        alpha = np.zeros(len(self.y))
        alpha[solver.support_] = np.abs(solver.dual_coef_[0]) / scale
        bias = float(solver.intercept_[0] - means @ (alpha * self.y))
        solution = self.measured(alpha, bias, int(solver.n_iter_[0]))
        return self._refined(solution, tolerance, min(max_iter, REFINING_STEPS))

    def measured(self, alpha: Floats, bias: float, iterations: int) -> Solution:
        sums = self.gram @ (alpha * self.y)
        shortfall = 1 - self.y * (sums + bias)
        slack = np.maximum(shortfall, 0)
        half_square = (alpha * self.y) @ sums / 2
        primal = half_square + self.C @ (slack**2 / 2 if self.squared else slack)
        dual = alpha.sum() - half_square - self.ridge @ alpha**2 / 2
        # KKT: where the dual rises with a_i it is at its ceiling, and where it falls a_i is 0.
        slope = shortfall - self.ridge * alpha
        violations = np.abs(slope) * np.where(slope > 0, alpha < self.ceiling, alpha > 0)
        return Solution(alpha, bias, float(dual), float(primal - dual), violations, iterations)

    def _refined(self, solution: Solution, tolerance: float, steps: int) -> Solution:
        """Active-set steps in float64, where float32 left LIBSVM short of the tolerance.

        Nocedal and Wright, "Numerical Optimization", Algorithm 16.3.
        """
        best, work = solution, 0.0
        free = (solution.alpha > 0) & (solution.alpha < self.ceiling)
        for count in range(steps):
            work += np.count_nonzero(free) ** 3 + self.gram.size
            is_polishing = count == 0 and work < POLISHING_WORK
            if (best.kkt_violation <= tolerance and not is_polishing) or work > REFINING_WORK:
                break
            if not free.any():
                free[solution.violations.argmax()] = True
            members = np.flatnonzero(free)
            try:
                step, bias = self._newton_step(solution, members)
            except np.linalg.LinAlgError:  # the matrix is PSD only to a coarser rounding
                break
            alpha = solution.alpha.copy()
            ceiling = self.ceiling[members]
            bounds = np.where(step > 0, ceiling, 0)
            room = np.full(len(step), np.inf)
            np.divide(bounds - alpha[members], step, out=room, where=step != 0)
            first = room.argmin()
            alpha[members] = np.clip(alpha[members] + min(room[first], 1) * step, 0, ceiling)
            if room[first] < 1:
                alpha[members[first]], free[members[first]] = bounds[first], False
                bias = solution.bias
            solution = self.measured(alpha, bias, solution.iterations)
            if room[first] >= 1:
                free[solution.violations.argmax()] = True
            best = min(best, solution, key=lambda each: each.kkt_violation)
        return best

    def _newton_step(self, solution: Solution, members: Any) -> tuple[Floats, float]:
        """The change in these a_i, and the bias, that put all their points on the margin."""
        signed, y = solution.alpha * self.y, self.y[members]
        block = self.gram[np.ix_(members, members)] + np.diag(self.ridge[members])
        misses = y - self.gram[members] @ signed - (self.ridge * signed)[members]
        # Centred, the step keeps sum a_i y_i = 0. Where the dual is flat, the damping makes it a
        # long step uphill, which a bound then cuts short.
        means, centred = _centred(block)
        size = np.abs(block).max() or 1.0
        centred += size / len(members) + DAMPING * size * len(members) * np.eye(len(members))
        step = cho_solve(cho_factor(centred), misses - misses.mean())
        step -= step.mean()
        return y * step, float(misses.mean() - means @ step)


def _centred(matrix: Floats) -> tuple[Floats, Floats]:
    """The means of the rows, and the Gram matrix of the points less their centroid."""
    means = matrix.mean(axis=0)
    return means, matrix - means - (means - means.mean())[:, None]
