"""Sees overflow and underflow in the libraries that, unlike NumPy, do not report them."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import Any

from kernproof.code.fuzzing.calling import Points, Runner

_NEVER_ZERO = frozenset(["exp", "exp2", "softplus", "sigmoid", "expit", "erfc", "softmax"])
_NEVER_ONE = frozenset(["sigmoid", "expit", "tanh", "erf"])
_PRODUCTS = frozenset(["mul", "rmul", "imul", "pow", "rpow", "square", "prod"])
_GROWING = frozenset(["exp", "exp2", "expm1", "cosh", "sinh"])


def overflows_in_scipy(runner: Runner, points: Points) -> bool:
    """The special functions keep quiet about an overflow unless asked."""
    special = sys.modules.get("scipy.special")
    with special.errstate(overflow="raise", underflow="raise") if special else nullcontext():
        return type(runner.run(points).error).__name__ == "SpecialFunctionError"


def overflows_in_torch(runner: Runner, points: Points) -> bool:
    """Runs the code again, and looks at the result of each operation."""
    if "torch" not in sys.modules:
        return False
    torch, seen = sys.modules["torch"], []

    class Watch(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
        def __torch_function__(
            self, function: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            name = getattr(function, "__name__", "").removeprefix("special_").strip("_")
            result = function(*args, **(kwargs or {}))
            if torch.is_tensor(result) and result.is_floating_point():
                seen.append(_is_out_of_range(name, args, result))
            return result

    with Watch():
        runner.run(points)
    return any(seen)


def _is_out_of_range(name: str, arguments: Any, result: Any) -> bool:
    if name not in _NEVER_ZERO | _NEVER_ONE | _PRODUCTS | _GROWING:
        return False
    torch = sys.modules["torch"]
    operands = [
        torch.as_tensor(each)
        for each in arguments
        if torch.is_tensor(each) or isinstance(each, float)
    ]
    if not all(each.isfinite().all() for each in operands):
        return False
    lost = result.isinf() | (result.abs() < torch.finfo(result.dtype).tiny)
    if name == "prod":
        return bool(lost.any() and operands[0].all())
    if name not in _NEVER_ZERO:
        for each in operands:  # a zero that goes in explains a zero or a pole that comes out
            lost = lost & (each != 0)
    return bool(lost.any() or (name in _NEVER_ONE and (result.abs() == 1).any()))
