"""What every learner shares: reading points and labels, predicting, and drawing its boundary."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, Floats, as_batch, dense
from kernproof.kernels.parameters import require_real

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives `fit` and `_scores`."""

    _has_margins = False

    def decision_function(self, X: Any) -> Floats:
        """Positive for `classes_[1]` if there are two classes; else a score for each class."""
        check_is_fitted(self)
        scores = self._scores(self._read_points(X, reset=False))
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def plot(self, X: Any = None, y: Any = None) -> Figure:
        """The decision boundary in 1 or 2 dimensions, over X and y or else the training points."""
        from kernproof.learners.boundary import plot_boundary

        check_is_fitted(self)
        if self._drawn is None:
            raise InputError("a boundary can be drawn only for vectors of 1 or 2 dimensions")
        points, classes = self._drawn
        if X is not None:
            points = dense(self._read_points(X, reset=False))
            labels = self.predict(X) if y is None else np.ravel(y)
            if len(labels) != len(points) or not np.isin(labels, self.classes_).all():
                raise InputError("y must give each point one of the classes that were fitted")
            classes = np.searchsorted(self.classes_, labels)
        return plot_boundary(
            self._scores,
            points,
            classes,
            [str(label) for label in self.classes_],
            support=self._drawn[0][self.support_] if hasattr(self, "support_") else None,
            margins=self._has_margins,
            title=" ".join(repr(self).split()),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _scores(self, X: Batch) -> Floats:
        """One column for two classes, else one for each."""
        raise NotImplementedError

    def _read_points(self, X: Any, reset: bool) -> Batch:
        with bad_input():
            return as_batch(validate_data(self, X, reset=reset, accept_sparse="csr", dtype=float))

    def _read_examples(self, X: Any, y: Any) -> tuple[Batch, NDArray[np.intp]]:
        """Forgets any earlier fit. Returns the points, and the index of each one's class."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        points = self._read_points(X, reset=True)
        with bad_input():
            labels = column_or_1d(y, warn=True)
            if labels.dtype.kind == "f" and not np.isfinite(labels).all():
                raise InputError("the labels y contain NaN or infinity")
            if labels.dtype != object:
                check_classification_targets(labels)
        try:
            self.classes_, classes = np.unique(labels, return_inverse=True)
        except TypeError as error:
            raise InputError(
                f"the labels must be of one type, and none missing: {error}"
            ) from error
        if len(labels) != points.shape[0]:
            raise InputError(f"there are {points.shape[0]} points and {len(labels)} labels")
        if len(self.classes_) < 2:
            raise InputError(f"y has {len(self.classes_)} class, and a classifier needs two")
        drawable = points.ndim == 2 and points.shape[1] <= 2
        self._drawn = (dense(points).copy(), classes) if drawable else None
        return points, classes


@contextmanager
def bad_input() -> Iterator[None]:
    """scikit-learn's complaints about data, as our own error."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def require_positive(name: str, value: Any) -> None:
    require_real(name, value)
    if value <= 0:
        raise InputError(f"{name} must be above 0, not {value}")
