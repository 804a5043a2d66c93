"""Unknown functions of one point, which stand for the outputs of a network in a formula."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernproof.claim.expr import Expr

# The values of an unknown at the points in the rows, given those of the formula's other names.
Definition = Callable[[Any, Mapping[str, Any]], Any]


@dataclass
class Unknowns:
    """Those of all runs of one trace. The same computation always gets the same name."""

    definitions: dict[str, Definition] = field(default_factory=dict)
    absorbed: set[str] = field(default_factory=set)  # the weights that went into them
    read: set[str] = field(default_factory=set)  # the weights whose values went into the formula
    _names: dict[Hashable, str] = field(default_factory=dict)

    def at(self, point: str, computation: Hashable, definition: Definition) -> Expr:
        """The computation must be defined everywhere, and depend on nothing but this point."""
        name = self._names.setdefault(computation, f"net_{len(self._names)}")
        self.definitions.setdefault(name, definition)
        return Expr("function", (Expr("point", (), point),), name)
