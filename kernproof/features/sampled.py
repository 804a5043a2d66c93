"""`SampledMap`: finitely many features of a proved kernel."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kernproof.claim.expr import DIMENSION
from kernproof.errors import InputError
from kernproof.features.construction.drawing import Drawing
from kernproof.features.construction.finite import real_features
from kernproof.features.construction.tree import tree_of
from kernproof.features.listing import Listing
from kernproof.features.transform import read_points, read_values
from kernproof.numeric.concrete_domain import concrete
from kernproof.numeric.transformer import Transformer, numbered
from kernproof.numeric.witness.space import Space

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_COMPONENTS = 10**7
USUAL_POINTS, USUAL_SCALES = 64, (0.3, 1.0, 1.0, 2.0)
_SETTINGS = ("n_components", "seed")


class SampledMap(Transformer):
    """Features whose inner product tends to the kernel as their number grows.

    It is a scikit-learn transformer. `fit` is optional: it spends the features where they matter
    for points like those given, and not for points of size about 1.
    """

    n_components: int
    seed: int

    def __init__(self, listing: Listing, n_components: int, seed: int) -> None:
        self._listing, self._values = listing, dict(listing.defaults)
        self._usual: Any = None
        self._drawn: tuple[object, Callable[[Any], Any]] | None = None
        self.set_params(n_components=n_components, seed=seed)

    def fit(self, X: Any, y: Any = None) -> Self:
        points = self._points(X, self._values)
        self._usual, self._drawn = points[:: max(1, len(points) // USUAL_POINTS)], None
        self.n_features_in_ = points.shape[1]
        return self

    def transform(self, X: Any, /, **parameters: Any) -> Any:
        """A row of `n_components` features for each row of X."""
        values = self._checked({**self._values, **parameters})
        points = self._points(X, values)
        if self._usual is not None and points.shape[1] != self.n_features_in_:
            raise InputError(f"the map was fitted on points of {self.n_features_in_} entries")
        with np.errstate(all="ignore"):
            draw = self._features(points.shape[1], values)
            features = draw(points) if len(points) else np.empty((0, self.n_components))
        if not np.isfinite(features.sum()):
            raise InputError("the features of these points are too large for floats")
        return self._as_output(features, X)

    def fit_transform(self, X: Any, y: Any = None, **parameters: Any) -> Any:
        return self.fit(X).transform(X, **parameters)

    def plot(self, X: Any, y: Any = None) -> Figure:
        """The points beside their images; with labels `y`, also a plane that separates those."""
        from kernproof.features.picture import draw_images

        return draw_images(self._listing.claim, self._points(X, self._values), y, self)

    def _points(self, X: Any, values: Mapping[str, Any]) -> Any:
        return read_points(X, self._domain(values))

    def _domain(self, values: Mapping[str, Any]) -> Any:
        domain = self._listing.claim.domain
        return concrete(domain, values) if domain.has_formulas else domain

    def _features(self, size: int, values: Mapping[str, Any]) -> Callable[[Any], Any]:
        key = size, repr({name: np.asarray(each).tolist() for name, each in values.items()})
        if self._drawn is None or self._drawn[0] != key:
            claim, generator = self._listing.claim, np.random.default_rng(self.seed)
            names = [
                DIMENSION.data,
                self._listing.dimension,
                *(b.power for b in claim.domain.blocks),
            ]
            values = {**dict.fromkeys(names, size), **values}
            if missing := [
                n for n in (*claim.parameters, *claim.assumptions.symbols) if n not in values
            ]:
                advice = f"call transform(X, {missing[0]}=...) or set_params({missing[0]}=...)"
                raise InputError(
                    f"the map needs a value for {', '.join(missing)}", suggestion=advice
                )
            usual = self._usual_points(size, values) if self._usual is None else self._usual
            drawing = Drawing(values, generator, usual, self.n_components)
            self._drawn = key, real_features(tree_of(claim, self._listing.proof), drawing)
        return self._drawn[1]

    def _usual_points(self, size: int, values: Mapping[str, Any]) -> Any:
        space, generator = Space(self._domain(values), size), np.random.default_rng(0)
        count = USUAL_POINTS // len(USUAL_SCALES)
        return np.vstack([space.random(generator, count, scale) for scale in USUAL_SCALES])

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        claim = self._listing.claim
        others = {*claim.assumptions.symbols, *dict(self._listing.defaults)} - set(claim.parameters)
        numbers = {name: value for name, value in given.items() if name not in others}
        return {**given, **read_values(claim, numbers, claim.parameters)}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {name: self._values.get(name) for name in self._listing.claim.free_parameters}
        return own | {"n_components": self.n_components, "seed": self.seed}

    def set_params(self, /, **parameters: Any) -> Self:
        for name, least in zip(_SETTINGS, (1, 0), strict=True):
            value = parameters.pop(name, getattr(self, name, None))
            if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
                raise InputError(f"{name} is a whole number from {least}, not {value!r}")
            if name == "n_components" and int(value) > MAX_COMPONENTS:
                raise InputError(f"at most {MAX_COMPONENTS:,} features are sampled")
            setattr(self, name, int(value))
        given = {k: v for k, v in (self._values | parameters).items() if v is not None}
        self._values, self._drawn = self._checked(given), None
        return self

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        return numbered("feature", self.n_components)

    def __len__(self) -> int:
        return self.n_components

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_drawn": None}  # the seed gives the same features again

    def __sklearn_clone__(self) -> Self:
        clone = copy.copy(self)
        clone._usual = None
        vars(clone).pop("n_features_in_", None)
        return clone

    def __repr__(self) -> str:
        return f"<SampledMap {self.n_components:,} features of {self._listing.claim.text}>"
