"""Unknown functions of one point, which stand for the outputs of a network in a formula."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernproof.claim.expr import Expr, X

FEW_OUTPUTS = 4  # more of them are written as one map, where the formula treats them alike
MAX_PLAIN_WEIGHTS = 64  # a larger matrix counts as a layer, even if no library calls it one

# The values of an unknown at the points in the rows, given those of the formula's other names.
Definition = Callable[[Any, Mapping[str, Any]], Any]


@dataclass
class Unknowns:
    """Those of all runs of one trace. The same computation always gets the same name."""

    definitions: dict[str, Definition] = field(default_factory=dict)
    absorbed: set[str] = field(default_factory=set)  # the weights that went into them
    read: set[str] = field(default_factory=set)  # the weights whose values went into the formula
    maps: dict[tuple[str, ...], str] = field(default_factory=dict)  # by the names of their entries
    _stems: dict[Hashable, str] = field(default_factory=dict)

    def outputs(self, computation: Hashable, width: int, definition: Definition) -> list[Expr]:
        """A function of x for each column that `definition` gives.

        The computation must be defined everywhere, and depend on nothing but its point.
        """
        stem = self._stems.setdefault(computation, f"net{len(self._stems) or ''}")
        names = [f"{stem}_{column}" for column in range(width)] if width > 1 else [stem]
        if names[0] not in self.definitions:
            self.definitions[stem] = definition
            self.definitions |= {
                name: partial(_column, definition, k) for k, name in enumerate(names)
            }
            self.maps |= {tuple(names): stem} if width > FEW_OUTPUTS else {}
        return [Expr("function", (X,), name) for name in names]


def _column(definition: Definition, column: int, points: Any, values: Mapping[str, Any]) -> Any:
    return definition(points, values)[:, column]
