"""Rebuilds a callable object with other attribute values, so that derived values are not stale."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from kernproof.code.libraries.modules import is_module


class Template:
    """The object as it was handed over. `keys` name the attributes that will be set."""

    def __init__(self, kernel: Any, keys: set[str]) -> None:
        self._kernel = kernel
        self.cached = [
            name
            for name in (vars(kernel) if keys else ())
            if isinstance(getattr(type(kernel), name, None), cached_property)
        ]
        # The constructor's arguments, where it derives more from them and can be run again.
        self.arguments: list[str] = []
        if keys and not is_module(kernel):
            with suppress(Exception):  # the user's constructor
                self.arguments = self._repeatable_arguments(keys)

    def built(self, fields: Mapping[str, Any]) -> Any:
        if not fields:
            return self._kernel
        if self.arguments:
            with suppress(Exception):  # it may refuse these values, or traced ones
                return self._constructed(self.arguments, fields)
        changed = copy.copy(self._kernel)
        if not is_module(changed):  # which is a private copy already
            with suppress(TypeError, copy.Error):  # it holds a lock or a file
                changed = copy.deepcopy(changed)
        for name in self.cached:
            vars(changed).pop(name, None)
        for key, value in fields.items():
            object.__setattr__(changed, key, value)  # frozen dataclasses too
        return changed

    def _constructed(self, names: list[str], fields: Mapping[str, Any]) -> Any:
        present = copy.deepcopy({name: vars(self._kernel)[name] for name in names})
        return type(self._kernel)(**present | dict(fields))

    def _repeatable_arguments(self, keys: set[str]) -> list[str]:
        names, state = [*inspect.signature(type(self._kernel)).parameters], vars(self._kernel)
        if not keys <= set(names) < state.keys():
            return []
        again = vars(self._constructed(names, {}))
        is_same = state.keys() - self.cached == again.keys() and all(
            (name not in names and _is_empty_cache(value)) or np.array_equal(value, state[name])
            for name, value in again.items()
        )
        return names if is_same else []


def _is_empty_cache(value: Any) -> bool:
    return value is None or (isinstance(value, dict) and not value)
