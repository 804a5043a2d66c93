"""Writes Python that rebuilds the points of a failure, which may be objects of any kind."""

from __future__ import annotations

import ast
import builtins
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kernproof.code.fuzzing.spelling import is_opaque, spelled
from kernproof.code.libraries.from_callable import literal

_OF_NUMPY = ("array", "nan", "inf")  # as they stand in a repr


def assignment(name: str, points: Sequence[Any]) -> list[str]:
    """Lines that follow `import numpy as np`. Points whose text is not Python are pickled."""
    text = f"[{', '.join(spelled(each) if is_opaque(each) else literal(each) for each in points)}]"
    homes = dict.fromkeys(_OF_NUMPY, "numpy") | {
        kind.__name__: kind.__module__
        for kind in map(type, points)
        if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    }
    with suppress(SyntaxError, KeyError):
        used = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
        needed = sorted(used - {"np", *vars(builtins)})
        return [*(f"from {homes[each]} import {each}" for each in needed), f"{name} = {text}"]
    with suppress(pickle.PicklingError, AttributeError, TypeError):  # a local class, say
        return ["import pickle", f"{name} = pickle.loads({pickle.dumps(list(points))!r})"]
    return [f"{name} = {text}"]
