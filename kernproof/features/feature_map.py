"""Explicit feature maps: from a kernel to its map, and from a map to its kernel."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from kernproof.checker.features import Table
from kernproof.claim.expr import ZERO
from kernproof.claim.reading import parse_assumptions
from kernproof.errors import InputError
from kernproof.features import listing as report
from kernproof.features import search
from kernproof.features.listing import Listing
from kernproof.features.search import FEATURE_TIMEOUT
from kernproof.numeric.transformer import Transformer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kernproof.features.sampled import SampledMap
    from kernproof.features.transform import Plan
    from kernproof.numeric.float_functions import Array
    from kernproof.symbolic.features.to_sympy import Translation

MAX_PRINTED = 100  # features in str(); `describe` and `to_dict` give all


def from_listing(listing: Listing, timeout: float | None) -> FeatureMap:
    return FeatureMap.__new__(FeatureMap)._initialise(listing, timeout)


def _column_names(data: Any) -> list[str] | None:
    names = list(getattr(data, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


NOT_LISTED = "this map has no list of features: sample(n) gives n of them"


class FeatureMap(Transformer):
    """Features of a point, given as formulas in x0, x1, ... It is a scikit-learn transformer."""

    def __init__(
        self,
        features: Iterable[Any],
        domain: str | None = None,
        assume: str | Iterable[str] | None = (),
        *,
        names: str | Iterable[str] | None = None,
        timeout: float | None = FEATURE_TIMEOUT,
    ) -> None:
        self._initialise(search.read_map(features, domain, assume, names, timeout), timeout)

    def _initialise(self, listing: Listing, timeout: float | None) -> Self:
        self._listing, self._timeout = listing, timeout
        own = listing.claim.parameters
        self._values: dict[str, Any] = {k: v for k, v in listing.defaults if k in own}
        self._instances: dict[object, FeatureMap] = {}
        self._fitted_size: int | None = None
        self._columns: list[str] | None = None
        self._output = "default"
        return self

    # The mathematics

    @cached_property
    def features(self) -> tuple[Any, ...]:
        """SymPy expressions in x0, x1, ... and the parameters."""
        return self._translation().features(self._table)

    @cached_property
    def kernel(self) -> Any:
        """The inner product of the features, in SymPy: x0, x1, ... against z0, z1, ..."""
        return self._translation().number(self._listing.kernel)

    @property
    def count(self) -> Any:
        """The size of the whole map, in SymPy: 6, binomial(d + n, d) or oo. None if unknown."""
        import sympy

        if self._listing.basis in ("first terms", "proof"):
            return None
        count = self._listing.count
        return sympy.oo if count is None else self._translation().number(count)

    @property
    def left_out(self) -> Any:
        """The kernel less the inner product of the features: 0 unless `order` cut the map."""
        return self._translation().number(self._listing.left_out or ZERO)

    @property
    def minimal(self) -> bool:
        """Whether it was shown that no shorter map serves."""
        return self._listing.minimal

    def matches(self, kernel: str) -> bool:
        """Whether this is a map of that kernel. Both answers are checked; else it raises."""
        return search.mismatch(*search.beside(self._listing, kernel), self._timeout) is None

    def difference(self, kernel: str) -> Any:
        """That kernel less the inner product of the features, multiplied out, in SymPy."""
        listing, claim = search.beside(self._listing, kernel)
        rest = search.difference(listing, claim, self._timeout)
        return self._translation().number(search.renumbered(rest, listing, self._listing))

    def _translation(self) -> Translation:
        from kernproof.symbolic.features.to_sympy import Translation

        return Translation(*map(self._listing.entry_names, "xz"))

    @property
    def _table(self) -> Table:
        listing = self._listing
        if listing.table is not None:
            return listing.table
        if listing.basis == "proof":
            raise InputError(NOT_LISTED)
        if listing.count is None and listing.order is None:
            raise InputError(
                "this map is infinite: pass order= for its first features, or use sample(n)"
            )
        raise InputError(
            "this map has a general term and no list of features",
            suggestion='fix the dimension, as in "R^3", and the degree, as in "d == 2"',
        )

    def __len__(self) -> int:
        return len(self._table.rows)

    def __bool__(self) -> bool:
        return True

    # Numbers

    def transform(self, X: Any, /, **parameters: float) -> Any:
        """The features of each row of X. Parameters that are not given come from `set_params`."""
        from kernproof.features.transform import read_points, read_values

        if self._listing.basis == "proof":
            raise InputError(NOT_LISTED)
        claim, from_one = self._listing.claim, self._listing.from_one
        if from_one and getattr(X, "shape", ())[1:] == (from_one.claim.domain.dimension,):
            return from_listing(from_one, self._timeout).transform(X, **self._values | parameters)
        points = read_points(X, claim.domain)
        if self._fitted_size not in (None, points.shape[1]):
            raise InputError(f"the map was fitted on points of {self._fitted_size} entries")
        values = read_values(claim, self._values | parameters, self._parameters)
        instance = self._instance(points.shape[1], values)
        result = instance._evaluate(points, values)
        if self._output == "default":
            return result
        import pandas

        names = instance.get_feature_names_out(_column_names(X))
        return pandas.DataFrame(result, getattr(X, "axes", [None])[0], names, copy=False)

    def sample(self, n_components: int, seed: int = 0) -> SampledMap | Self:
        """A finite map whose inner product tends to the kernel. A finite map returns itself.

        It follows the proof: random Fourier features for a stationary kernel, and their like for
        the others.
        """
        from kernproof.features.sampled import SampledMap

        listing = self._listing
        if listing.count is not None:
            return self
        proved = listing if listing.proof else search.with_proof(listing, self._timeout)
        return SampledMap(proved, n_components, seed).set_params(**self._values)

    def plot(self, X: Any, y: Any = None) -> Figure:
        """The points beside their images; with labels `y`, also a plane that separates those."""
        from kernproof.features.picture import PLOTTED_FEATURES, draw_images
        from kernproof.features.transform import read_points

        claim, table = self._listing.claim, self._listing.table
        finite = self if table else self.sample(PLOTTED_FEATURES)
        points = read_points(X, claim.domain)
        features = list(table.features()) if table and len(table.rows) <= 3 else []
        return draw_images(claim, points, y, copy.copy(finite).fit(points), features)

    def _evaluate(self, points: Array, values: Mapping[str, float]) -> Array:
        if missing := [name for name in self._plan.parameters if name not in values]:
            advice = f"call transform(X, {missing[0]}=...) or set_params({missing[0]}=...)"
            raise InputError(f"the map needs a value for {', '.join(missing)}", suggestion=advice)
        return self._plan(points, values)

    @cached_property
    def _plan(self) -> Plan:
        from kernproof.features.transform import Plan

        return Plan(self._table)

    @cached_property
    def _parameters(self) -> tuple[str, ...]:
        own = self._plan.parameters if self._listing.table else ()
        return tuple(dict.fromkeys(self._listing.claim.parameters + own))

    def _instance(self, size: int | None, values: Mapping[str, float]) -> FeatureMap:
        """A map with only a general term gets its dimension from the data, and its degree too."""
        listing, claim = self._listing, self._listing.claim
        if listing.table is not None or (listing.count is None and listing.order is None):
            return self
        whole = sorted(claim.assumptions.integers & values.keys())
        fixed = tuple(f"{name} == {int(values[name])}" for name in whole)
        if (size, fixed) not in self._instances:
            domain = claim.domain if claim.domain.dimension else claim.domain.with_dimension(size)
            assumptions = parse_assumptions(claim.assumptions.texts + fixed)
            claim = replace(claim, domain=domain, assumptions=assumptions)
            found = search.find_for(claim, listing.order, listing.ordered, self._timeout)
            self._instances[size, fixed] = from_listing(
                replace(found, names=listing.names), self._timeout
            )
        return self._instances[size, fixed]

    # As a transformer

    def fit(self, X: Any, y: Any = None) -> Self:
        """There is nothing to learn but the number of entries."""
        from kernproof.features.transform import read_points

        self._fitted_size = read_points(X, self._listing.claim.domain).shape[1]
        self.n_features_in_, self._columns = self._fitted_size, _column_names(X)
        return self

    def fit_transform(self, X: Any, y: Any = None, **parameters: float) -> Any:
        return self.fit(X).transform(X, **parameters)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        import numpy as np

        instance = self._instance(self._fitted_size, self._values)
        names = instance._listing.entry_names()
        input_features = self._columns if input_features is None else input_features
        if input_features is not None and not self._listing.names:
            given = tuple(map(str, input_features))
            if names and len(given) != len(names):
                raise InputError(f"a point has {len(names)} entries, not {len(given)}")
            names = given
        features = report.named(instance._table, names).features()
        return np.array(list(map(str, features)), dtype=object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: self._values.get(name) for name in self._parameters}

    def set_params(self, /, **parameters: float | None) -> Self:
        """Values for the parameters of the formula, which a grid search can then vary."""
        from kernproof.features.transform import read_values

        values = {k: v for k, v in (self._values | parameters).items() if v is not None}
        read_values(self._listing.claim, values, self._parameters)
        self._values = values
        return self

    def __sklearn_clone__(self) -> Self:
        clone = copy.copy(self)
        clone._fitted_size = clone._columns = None
        vars(clone).pop("n_features_in_", None)
        return clone

    # Showing it

    def to_dict(self) -> dict[str, Any]:
        """What `kernproof features --json` prints."""
        return report.to_dict(self._listing)

    def describe(self) -> str:
        """What `kernproof features` prints."""
        return "\n".join(report.lines(self._listing))

    def latex(self, standalone: bool = True) -> str:
        """A document for pdflatex, or only its body, which needs amsmath and amssymb."""
        from kernproof.features.markup import to_latex

        return to_latex(self._listing, standalone)

    def __str__(self) -> str:
        return "\n".join(report.lines(self._listing, MAX_PRINTED))

    def __repr__(self) -> str:
        return f"<FeatureMap {next(report.lines(self._listing))}>"

    def _repr_html_(self) -> str:
        from kernproof.features.markup import to_html

        return to_html(self._listing)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
