"""The result of `mercer_map`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kernproof.errors import InputError
from kernproof.matrices.expansion import mercer_expansion
from kernproof.matrices.sources import MatrixSource
from kernproof.numeric.blocks import spans
from kernproof.numeric.gram.entries import Floats, Indices, as_array, axis_labels, is_frame
from kernproof.numeric.gram.labels import align
from kernproof.numeric.lazy_matrix import STRIP_ROWS
from kernproof.numeric.mercer import Expansion
from kernproof.numeric.repair import Repair
from kernproof.numeric.transformer import Transformer, numbered

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class MercerMap(Transformer):
    """Features F, a row for each point, with F @ F.T equal to the Gram matrix up to `error`.

    If `orthogonal`, the columns are eigenvectors times the roots of `eigenvalues`. `error` is the
    Frobenius norm of what is left out. Where the matrix was never formed it is the trace of that,
    which bounds the norm if the kernel is valid. `distance` is how far a repair moved it.

    `MercerMap(kernel, rank=20)` is a scikit-learn transformer, which `fit` makes the map of its
    points, as `mercer_map` does. Without a kernel it takes Gram matrices.
    """

    _settings: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, kernel: Any = None, *, rank: int | None = None, repair: str | None = None):
        self._settings = {"kernel": kernel, "rank": rank, "repair": repair}

    def fit(self, X: Any, y: Any = None) -> Self:
        options = self.get_params()
        subject = (X, None) if (kernel := options.pop("kernel")) is None else (kernel, X)
        self._hold(*mercer_expansion(*subject, **options))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._as_output(self.fit(X).features, X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        if self._settings:
            return dict(self._settings)
        kernel = self._kernel and self._kernel.evaluator.kernel  # it was stored without them
        return {"kernel": kernel, "rank": self.rank, "repair": self._repair and self._repair.method}

    def set_params(self, **settings: Any) -> Self:
        for name in settings.keys() - self.get_params().keys():
            raise InputError(f"a MercerMap has kernel, rank and repair, and no {name}")
        self._settings = self.get_params() | settings
        return self

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        return numbered("feature", self.rank)

    def __sklearn_clone__(self) -> MercerMap:
        return MercerMap(**self.get_params()).set_output(transform=self._output)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "features")

    def _hold(
        self,
        expansion: Expansion,
        source: MatrixSource,
        pivots: Indices | None = None,
        repair: Repair | None = None,
    ) -> None:
        """Takes what a fit has found."""
        self.features: Floats = expansion.features
        self.orthogonal: bool = expansion.orthogonal
        self.rank: int = expansion.features.shape[1]
        self.error: float = expansion.error
        self.explained: float = expansion.explained
        self.distance: float = 0.0 if repair is None else repair.distance
        self.labels = source.labels
        self._expansion, self._repair = expansion, repair
        self._kernel, self._notes = source.kernel, source.notes
        self._matrix_free = pivots is not None
        self._landmarks = slice(None) if pivots is None else pivots

    @property
    def eigenvalues(self) -> Floats:
        """Of F @ F.T, the largest first."""
        return self._expansion.spectrum[0]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or guessed in reading a file."""
        return self._notes

    def transform(self, new: Any) -> Any:
        """The features of new points.

        A map made from a kernel takes the points. One made from a matrix takes the kernel's
        values: a row for each new point, and a column for each old one.
        """
        if not self.__sklearn_is_fitted__():
            raise InputError("this map is not fitted yet", suggestion="call fit with the points")
        return self._as_output(self._features_of(new), new)

    def _features_of(self, new: Any) -> Floats:
        if self._kernel is None:
            rows = self._kernel_rows(new)
            features = self._project(np.atleast_2d(rows)[:, self._landmarks])
            return features if rows.ndim == 2 else features.ravel()
        points, landmarks = self._kernel.new_points(new), self._kernel.points[self._landmarks]
        features = np.zeros((len(points), self.rank))
        for part in spans(len(points), STRIP_ROWS) if self.rank else ():
            features[part] = self._project(self._kernel.block(points[part], landmarks))
        return features

    def plot(self) -> Figure:
        """The eigenvalues, beside the first features."""
        from kernproof.matrices.plots import CURVES, mercer_figure

        labels, line = self.labels, None
        if self._kernel is not None:
            points = self._kernel.points
            line = points[:, 0] if points.shape[1:] == (1,) else None
            labels = labels or (tuple(points) if isinstance(points[0], str) else None)
        leading = self.features @ self._expansion.spectrum[1][:, :CURVES]
        return mercer_figure(leading, self.eigenvalues, labels, line)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        kind = "the trace of what is left out" if self._matrix_free else "Frobenius norm"
        lines = [
            f"{len(self.features):,} points, {self.rank:,} feature{'s' * (self.rank != 1)}",
            f"  explained  {100 * self.explained:.6g}% of the trace",
            f"  error      {self.error:.3g} ({kind})",
        ]
        if self._repair is not None:
            lines.append(
                f"  repair     {self._repair.method}, which moved it by {self.distance:.6g}"
            )
        return "\n".join([*lines, *(f"  note: {note}" for note in self._notes)])

    def __repr__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return f"MercerMap({self._settings['kernel']!r}, rank={self._settings['rank']})"
        return f"<MercerMap n={len(self.features)}, rank={self.rank}, error={self.error:.3g}>"

    def _project(self, rows: Any) -> Floats:
        if not np.isfinite(rows).all():
            raise InputError("a kernel value of a new point is NaN or infinite")
        repaired: Floats = rows if self._repair is None else self._repair.extend(rows)
        return repaired @ self._expansion.projection

    def _kernel_rows(self, new: Any) -> Floats:
        try:
            rows = as_array(new).astype(float, copy=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"expected kernel values for the new points: {error}") from error
        if rows.ndim not in (1, 2) or rows.shape[-1] != len(self.features):
            raise InputError(
                f"expected a row for each new point, with its kernel values against the "
                f"{len(self.features):,} old ones, and got the shape {rows.shape}"
            )
        order = align(self.labels, axis_labels(new.columns))[1] if is_frame(new) else None
        return rows if order is None else rows[:, order]
