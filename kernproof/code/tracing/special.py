"""The functions of `math` and `scipy.special`, on traced arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from kernproof.claim.functions import FUNCTIONS
from kernproof.code.tracing.array import (
    Traced,
    as_floats,
    cells_of,
    is_constant,
    named,
    operation,
    subtract,
)
from kernproof.code.tracing.functions import NUMPY, norm, total
from kernproof.code.tracing.ufuncs import UNARY, Table, declared_in, exp, log, sqrt


def _on_one_number(function: Any) -> Callable[..., Any]:
    """`math` gives a plain float for constants, as callers expect of it."""

    def traced(*args: Any) -> Any:
        result = function(*(as_floats(arg) if isinstance(arg, Traced) else arg for arg in args))
        return (
            cells_of(result).item() if is_constant(result) else Traced(result._cells.item(), float)
        )

    return traced


# On constants these give whole numbers, so they are traced only for values that vary.
MATH_ON_VALUES: Table = {
    "floor": named("floor"),
    "ceil": UNARY["ceil"],
    "gcd": named("gcd"),
    "lcm": named("lcm"),
    "comb": named("binomial"),
    "factorial": named("factorial"),
}
_gamma = named("gamma")
MATH: Table = {
    name: _on_one_number(function)
    for name, function in {
        **{name: each for name, each in UNARY.items() if name not in MATH_ON_VALUES},
        **{
            name: named(name)
            for name in sorted(FUNCTIONS.keys() & vars(math) - MATH_ON_VALUES.keys())
        },
        "log": lambda t, base=None: log(t) if base is None else log(t) / log(base),
        "pow": named("^"),
        "hypot": lambda *entries: norm(entries),
        "dist": lambda p, q: norm(subtract(p, q)),
        "fsum": lambda terms: total(list(terms)),
        "prod": lambda factors: NUMPY["prod"](list(factors)),
    }.items()
}
_SPECIAL: Table = {
    **{theirs: named(name) for theirs, name in declared_in("special").items()},
    **{name: UNARY[name] for name in ("sinc", "log1p", "expm1")},
    "kn": named("besselk"),
    **{f"{kind}{n}": partial(operation, f"bessel{kind}", n) for kind in "jik" for n in (0, 1)},
    "kve": lambda order, t: operation("besselk", order, t) * exp(t),
    "ive": lambda order, t: operation("besseli", order, t) * exp(-abs(t)),
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "gammaln": lambda t: log(abs(operation("gamma", t))),
    "loggamma": lambda t: log(operation("gamma", t)),
    "hyp2f1": named("hyp2f1"),
    "expit": lambda t: 1 / (1 + exp(-t)),
    "ndtr": lambda t: (1 + operation("erf", t / sqrt(2))) / 2,
}


def _on_floats(function: Callable[..., Traced], *args: Any) -> Traced:
    return function(*map(as_floats, args))


SPECIAL: Table = {name: partial(_on_floats, function) for name, function in _SPECIAL.items()}
