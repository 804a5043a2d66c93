"""Adapts george's kernels. They are compiled, so they are only run, at varied parameters."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.tunable import Tunable, moved, variations
from kernproof.code.tracing.session import UntraceableError


def adapt(kernel: Any) -> Adapted:
    present = kernel.get_parameter_dict()
    tunables = [
        Tunable(
            name,
            np.asarray(value),
            -math.inf if low is None else low,
            math.inf if high is None else high,
        )
        for (name, value), (low, high) in zip(
            present.items(), kernel.get_parameter_bounds(), strict=True
        )
    ]

    def paths(values: Mapping[str, Any]) -> Paths:
        changed = copy.deepcopy(kernel)
        for name, value in moved(tunables, values).items():
            changed.set_parameter(name, float(value))
        return Paths(changed.get_value, changed.get_value, partial(changed.get_value, diag=True))

    def source(values: Mapping[str, Any]) -> CallSource:
        changes = moved(tunables, values).items()
        setup = ["import copy", "kernel = copy.deepcopy(kernel)"]
        setup += [f"kernel.set_parameter({name!r}, {float(value)})" for name, value in changes]
        calls = ("{}, {}", "{}", "{}, diag=True")
        return CallSource(tuple(setup), *(f"kernel.get_value({each})" for each in calls))

    return Adapted(
        type(kernel).__name__,
        paths,
        source,
        held=dict(present),
        style="matrix",
        array_paths=_refuse,
        learnable_held=tuple(present),
        variations=partial(variations, tunables),
        dimensions=(kernel.ndim,),
    )


def _refuse(*_: object) -> Paths:
    raise UntraceableError("george computes in compiled code")
