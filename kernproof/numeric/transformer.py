"""What scikit-learn asks of a transformer. Inheriting it would load scikit-learn for everyone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from kernproof.errors import InputError


class Transformer:
    _output = "default"

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> Any:
        raise NotImplementedError

    def set_output(self, *, transform: str | None = None) -> Self:
        if transform not in (None, "default", "pandas"):
            raise InputError(f'the output is "default" or "pandas", not {transform!r}')
        self._output = transform or self._output
        return self

    def _as_output(self, features: Any, X: Any) -> Any:
        if self._output == "default":
            return features
        import pandas

        index = getattr(X, "axes", [None])[0]
        return pandas.DataFrame(features, index, self.get_feature_names_out(), copy=False)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(), requires_fit=False)


def numbered(stem: str, count: int) -> Any:
    import numpy as np

    return np.array([f"{stem}{index}" for index in range(count)], dtype=object)
