"""Writes a point of any kind as text that shows its contents and is the same in every run."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np


def spelled(point: Any) -> str:
    if isinstance(point, set | frozenset):
        return repr(sorted(map(repr, point)))
    if isinstance(point, np.ndarray):
        return repr(point.tolist())
    return _contents(point) if is_opaque(point) else repr(point)


def is_opaque(point: Any) -> bool:
    """Whether its repr is only an address."""
    return hasattr(point, "__dict__") and repr(point) == object.__repr__(point)


def _contents(point: Any) -> str:
    """Python that builds the point, or else a description in angle brackets."""
    name, networkx = type(point).__name__, sys.modules.get("networkx")
    if networkx is None or not isinstance(point, networkx.Graph):
        return f"<{name} {vars(point)}>"
    edges = f"{name}({networkx.to_dict_of_dicts(point)})"
    labels = {node: data for node, data in point.nodes(data=True) if data}
    return f"<{edges} with {labels or point.graph}>" if labels or point.graph else edges
