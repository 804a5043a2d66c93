"""Private copies of a PyTorch module, with other values for its parameters or in another mode."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from kernproof.code.libraries.adapted import is_instance


def is_module(kernel: object) -> bool:
    return is_instance(kernel, "torch.nn", "Module")


def is_layer(module: Any) -> bool:
    """Whether it is a building block of PyTorch's own, and more than a container."""
    origin = type(module).__module__
    return origin.startswith("torch.nn.") and not origin.endswith(".container")


def private_copy(module: Any) -> Any:
    """A deep copy that skips `__deepcopy__`, which may share parts or forget the mode."""
    torch = sys.modules["torch"]
    parts = [each for each in module.modules() if not isinstance(each, torch.jit.ScriptModule)]
    memo: dict[int, Any] = {id(part): object.__new__(type(part)) for part in parts}
    for part in parts:
        for value in (*vars(part).values(), *part.buffers(recurse=False)):
            if isinstance(value, torch.Tensor) and not value.is_leaf:  # deepcopy refuses these
                memo[id(value)] = value.detach().clone()
    for part in parts:
        for name, value in vars(part).items():
            try:
                vars(memo[id(part)])[name] = copy.deepcopy(value, memo)
            except (TypeError, RuntimeError):  # a lock or a library, say, which can be shared
                vars(memo[id(part)])[name] = value
    return copy.deepcopy(module, memo)


def modes_of(module: Any) -> dict[str, bool]:
    return {path: part.training for path, part in module.named_modules()}


class Refitted:
    """A copy with new raw values, brought up to date as a step of fitting would do it.

    A module may cache what it derives from its parameters. Some drop that when their mode
    changes, and others compute it anew on each call in training mode: so both happen, once.
    """

    def __init__(self, module: Any, raws: Mapping[str, Any], modes: Mapping[str, bool]) -> None:
        self.module, self._modes, self._is_current = private_copy(module), modes, False
        for key, raw in raws.items():
            self.module.get_parameter(key).data.copy_(raw)

    def ready(self, step: Callable[[], object]) -> Any:
        """`step` calls the module as fitting does."""
        if not self._is_current:
            self._is_current = True
            self.module.train()
            for part in [*self.module.modules()][1:]:
                if is_layer(part) or not [*part.parameters()]:
                    part.training = False  # no dropout in a cache, and no new running statistics
            with suppress(Exception):  # the call that follows reports a failure that matters
                step()
            self.module.train(self._modes[""])
            for path, part in self.module.named_modules():
                part.training = self._modes.get(path, part.training)
        return self.module


def has_single_weights(module: Any) -> bool | None:
    types = {str(each.dtype) for each in module.parameters()}
    return types == {"torch.float32"} if types else None
