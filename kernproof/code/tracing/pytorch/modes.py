"""Calls code on real tensors that stand for symbols, under modes that see all that it does to them.

The modes belong to this thread, and no module is patched.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping
from types import CodeType, FrameType
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from kernproof.code.tracing.array import Traced, cells_of
from kernproof.code.tracing.executed import (
    branches_by_order,
    inspect_code,
    is_called_by_user,
    users_code_on_stack,
)
from kernproof.code.tracing.pytorch.calls import Call, tensors_in
from kernproof.code.tracing.pytorch.interpreter import SELECTS, Interpreter
from kernproof.code.tracing.pytorch.memory import storage_of
from kernproof.code.tracing.session import UntraceableError, current

# These reach a tensor's numbers without an operator.
_ESCAPES = frozenset(
    [
        *("tolist", "numpy", "__array__", "__dlpack__", "data_ptr", "storage", "untyped_storage"),
        *("apply_", "map_", "map2_", "__reduce_ex__", "__deepcopy__", "__repr__", "__format__"),
    ]
)
_FROM_LISTS = ("tensor", "as_tensor", "asarray", "new_tensor")
_SIZES = ("shape", "size", "numel", "__len__")


class SymbolicCall:
    """`weights` are by name: the trace notes which of them went into unknown functions alone."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._interpreter = Interpreter(weights)
        self._refusal: UntraceableError | None = None
        self.may_branch_on_size = self.may_depend_on_mode = False

    def tensor(self, symbols: Any, numbers: Any, dtype: Any = None) -> Any:
        """A tensor that stands for the symbols. The real operators run on `numbers`."""
        cells = cells_of(symbols)
        tensor = torch.tensor(np.resize(np.asarray(numbers, dtype=float), cells.shape), dtype=dtype)
        self._interpreter.memory.write(tensor, cells)
        return tensor

    def run(self, function: Callable[[], Any]) -> Traced | None:
        functions = _Functions(self, sys._getframe())
        with warnings.catch_warnings(action="ignore"), functions, _Operators(self):
            result = function()
            result = result.to_dense() if hasattr(result, "to_dense") else result
        inspect_code(callers := functions.callers)
        self.may_branch_on_size = functions.reads_size and any(map(branches_by_order, callers))
        self.may_depend_on_mode = functions.drops or any("training" in c.co_names for c in callers)
        if self._refusal:  # the code has caught it, and gone another way
            raise self._refusal
        if not isinstance(result, torch.Tensor):
            return None if result is None else Traced(cells_of(result))
        current().unknowns.read |= self._interpreter.memory.weights_among([result])
        return Traced(self._interpreter.read(result))

    def watched(self, action: Callable[..., Any], *args: Any) -> Any:
        try:
            with torch._C.DisableTorchFunction():
                return action(self._interpreter, *args)
        except UntraceableError as error:
            self._refusal = self._refusal or error
            raise


def _name_of(function: Any) -> str:
    name = getattr(function, "__name__", "")
    return str(function.__self__.__name__ if name == "__get__" else name)


def _inspect(interpreter: Interpreter, name: str, args: tuple[Any, ...]) -> None:
    if name == "linear" and len(args) > 1:
        interpreter.networks.add_layer(args[1])
    elif name in _ESCAPES or name in _FROM_LISTS:
        held = (
            args if name in _ESCAPES else [each for each in args if isinstance(each, list | tuple)]
        )
        if any(map(interpreter.is_symbolic, tensors_in(held))):
            raise UntraceableError(f"it takes the numbers out of a tensor, by {name}")
        current().unknowns.read |= interpreter.memory.weights_among([*tensors_in(held)])
    elif name in _SIZES:
        if storage_of(args[0]) in interpreter.memory.masks:
            raise UntraceableError(SELECTS)
        current().positions.reads_length |= current().free_dimension is not None


class _Functions(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, call: SymbolicCall, entry: FrameType) -> None:
        super().__init__()
        self._call, self._entry = call, entry
        self.callers: set[CodeType] = set()
        self.reads_size = self.drops = False

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.callers.update(users_code_on_stack(self._entry))
        name = _name_of(function)
        self.reads_size |= name in _SIZES and is_called_by_user()
        self.drops |= "dropout" in name and (kwargs or {}).get("p") != 0
        self._call.watched(_inspect, name, (*args, *(kwargs or {}).values()))
        return function(*args, **kwargs or {})


class _Operators(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, call: SymbolicCall) -> None:
        super().__init__()
        self._call = call

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which would import the compiler, for seconds

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self._call.watched(Interpreter.run, Call.bind(operator, args, kwargs or {}))
