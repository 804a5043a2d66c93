"""Mercer's expansion of a kernel on an interval or a box, by quadrature."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.linalg import eigh

from kernproof.claim.domains import Domain
from kernproof.code.evaluator import batch_evaluator
from kernproof.errors import InputError
from kernproof.matrices.report import GramReport, IndefiniteError
from kernproof.notation import read_domain
from kernproof.numeric import evaluate
from kernproof.numeric.gram.analysis import analyse
from kernproof.numeric.gram.entries import read_entries
from kernproof.numeric.transformer import Transformer, numbered

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_RANK = 10
NODES = 1600  # in all
MAX_DIMENSION = 4
NOISE = 1e-13  # of the largest eigenvalue: a smaller one is 0
PLOTTED = 400


class DomainExpansion(Transformer):
    """k(x,z) is the sum of eigenvalue * f(x) f(z), for functions f of norm 1 over the domain.

    `errors` estimates how far each of the `eigenvalues` is off, by a rule with half as many nodes
    along each axis. `explained` is their share of the trace. It is a scikit-learn transformer.
    """

    def __init__(self, kernel: Any, domain: str, rank: int, style: str | None = None) -> None:
        self._given, self._domain = (kernel, domain, rank, style), read_domain(domain)
        self._ends = _ends_of(self._domain)
        side = round(NODES ** (1 / len(self._ends)))
        coarse, _, _, _ = self._solve(side // 2, rank)
        values, self._nodes, self._projection, trace = self._solve(side, rank)
        self.eigenvalues = values
        self.errors = np.abs(values - np.append(coarse, np.zeros(rank))[: len(values)])
        self.rank, self.explained = len(values), float(values.sum() / trace) if trace else 1.0

    def _solve(self, side: int, rank: int) -> tuple[Any, Any, Any, float]:
        kernel, _, _, style = self._given
        unit, weights = np.polynomial.legendre.leggauss(side)
        halves = np.diff(self._ends)[:, 0] / 2
        sides = self._ends.mean(axis=1)[:, None] + halves[:, None] * unit
        nodes = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, len(sides))
        roots = np.sqrt(reduce(np.kron, halves[:, None] * weights))
        self._evaluator = batch_evaluator(kernel, nodes, style=style)
        if self._evaluator.outputs:
            raise InputError("an expansion on a domain is of a kernel with one output")
        gram = self._evaluator.block(nodes, nodes)
        if not (analysis := analyse(read_entries(gram))).is_psd:
            raise IndefiniteError(GramReport(analysis, None, ("its points are quadrature nodes",)))
        matrix, count = roots[:, None] * gram * roots, min(rank, len(nodes))
        values, vectors = eigh(matrix, subset_by_index=(len(nodes) - count, len(nodes) - 1))
        kept = np.flatnonzero(values > NOISE * values[-1])[::-1]
        vectors = vectors[:, kept]
        first = np.argmax(np.abs(vectors) > 0.1 * np.abs(vectors).max(axis=0), axis=0)
        vectors *= np.sign(vectors[first, range(len(kept))])  # each starts upwards
        return values[kept], nodes, roots[:, None] * vectors / values[kept], float(np.trace(matrix))

    def eigenfunctions(self, X: Any) -> Any:
        """A row for each point, and a column for each eigenvalue."""
        points = np.asarray(X, dtype=float)
        points = points[:, None] if points.ndim == 1 and len(self._ends) == 1 else points
        if points.shape[1:] != (len(self._ends),):
            raise InputError(f"on {self._domain}, a point is a row of {len(self._ends)} numbers")
        return self._evaluator.block(points, self._nodes) @ self._projection

    def transform(self, X: Any) -> Any:
        """The eigenfunctions, times the roots of their eigenvalues."""
        return self._as_output(self.eigenfunctions(X) * np.sqrt(self.eigenvalues), X)

    def fit(self, X: Any, y: Any = None) -> Self:
        """There is nothing to learn."""
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.transform(X)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        return numbered("feature", self.rank)

    def __sklearn_clone__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return DomainExpansion, self._given

    def diagonal_points(self) -> Any:
        """Evenly along the interval, or along the diagonal of the box."""
        low, high = self._ends.T
        return np.linspace(low, high, PLOTTED + 2)[1:-1]

    def plot(self) -> Figure:
        """The eigenvalues, beside the first eigenfunctions; on a box, along its diagonal."""
        from kernproof.matrices.plots import mercer_figure

        points = self.diagonal_points()
        figure = mercer_figure(self.eigenfunctions(points), self.eigenvalues, None, points[:, 0])
        along = "" if len(self._ends) == 1 else " along the diagonal"
        figure.axes[1].set(title=f"the first eigenfunctions{along}", ylabel="")
        return figure

    def __str__(self) -> str:
        lines = [f"the integral operator on {self._domain}, by {len(self._nodes):,} nodes", ""]
        lines.append(f"  {'':>3}  {'eigenvalue':<14}error, about")
        rows = enumerate(zip(self.eigenvalues, self.errors, strict=True), 1)
        lines += [f"  {k:>3}  {value:<14.7g}{error:.1g}" for k, (value, error) in rows]
        return "\n".join([*lines, "", f"  explained  {100 * self.explained:.6g}% of the trace"])

    def __repr__(self) -> str:
        return f"<DomainExpansion on {self._domain}, rank={self.rank}>"


def _ends_of(domain: Domain) -> Any:
    """A row for each axis."""
    ends = []
    for block in domain.blocks:
        line = block.line
        pair = [
            evaluate.constant(f) if f and not domain.parameters else end
            for f, end in zip(block.ends, (line.low, line.high), strict=True)
        ]
        if None in pair or block.kind != "box" or line.integer or line.values or not block.size:
            raise InputError(
                f"an expansion needs a bounded interval or box, such as [0,1]^2, not {domain}"
            )
        ends += [pair] * block.size
    if len(ends) > MAX_DIMENSION:
        advice = "give points drawn from it in place of the domain"
        raise InputError(f"a box has at most {MAX_DIMENSION} dimensions here", suggestion=advice)
    return np.array(ends, dtype=float)
