"""The entrywise functions of the language on arrays of floats: NaN where they are undefined."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from kernproof.claim.expr import fold
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.hypergeometric import HYPERGEOMETRIC
from kernproof.claim.functions.record import Function, conjuncts

Array: TypeAlias = NDArray[np.float64]

# What a few roundings cost. A cosine of 1 + ROUNDING is 1, and not outside the domain of acos.
ROUNDING = 8 * float(np.finfo(float).eps)
MAX_GAPS = 20_000  # values in one array that are taken from Arb: about a second
LARGEST_WHOLE = 2.0**53  # beyond it a float no longer says which integer it means


def _only(defined: Any, value: Any) -> Any:
    return value if np.all(defined) else np.where(defined, value, np.nan)


def _is_whole(t: Array) -> Any:
    return t == np.floor(t)


def _special(function: Function) -> Callable[..., Any]:
    def value(*args: Array) -> Any:
        import scipy.special  # slow to load, and few formulas need it

        return function.in_numpy(np, scipy.special)(*args)

    return value


def _with_gaps_filled(function: Function, value: Any, inside: Any, args: tuple[Array, ...]) -> Any:
    """SciPy's hypergeometric functions leave out parts of their domains, which Arb has."""
    filled, *operands = np.broadcast_arrays(value, *args)
    gaps = inside & ~np.isfinite(filled) & np.isfinite(sum(operands))
    if not 0 < np.count_nonzero(gaps) <= MAX_GAPS:
        return value
    filled, columns = filled.copy(), (operand[gaps].tolist() for operand in operands)
    filled[gaps] = [float(function.ball(*map(arb, row))) for row in zip(*columns, strict=True)]
    return filled


def _on_its_domain(function: Function) -> Callable[..., Any]:
    is_in_numpy = isinstance(function.numpy, str) and function.numpy.startswith("np.")
    value: Callable[..., Any] = function.in_numpy(np, None) if is_in_numpy else _special(function)
    # Outside a closed domain NumPy gives NaN by itself.
    is_closed = all(part.op in ("<=", ">=") for part in conjuncts(function.condition))
    ends = [
        (index, float(end))
        for index in range(function.arity)
        for sign, end in function.bounds(index).items()
        if end and "=" in sign
    ]

    def at_ends(*given: Array) -> Any:
        args = list(given)
        for index, end in ends:
            is_near = np.abs(args[index] - end) <= ROUNDING * abs(end)
            args[index] = np.where(is_near, end, args[index])
        return value(*args) if is_closed and is_in_numpy else checked(*args)

    def checked(*args: Array) -> Any:
        known = dict(zip(function.arguments, args, strict=True))
        inside = fold(
            function.condition,
            _IN_CONDITIONS,
            lambda leaf: known[leaf] if leaf in known else np.float64(leaf.data),
        )
        if function in HYPERGEOMETRIC:
            return _only(inside, _with_gaps_filled(function, value(*args), inside, args))
        return _only(inside, value(*args))

    return value if function.is_total else at_ends


def _power(base: Array, exponent: Array) -> Any:
    if exponent.size == 1 and exponent.item() > 0:
        return base ** exponent.item()  # NumPy has fast paths for a plain number
    defined = (base == base) & (exponent == exponent) & ((base != 0) | (exponent >= 0))
    return _only(defined, base**exponent)


def _settled_sum(*terms: Array) -> Any:
    """A sum that is zero where it cancels to within rounding, as 1 - dot(x,x)^2 on a sphere."""
    total, size = reduce(np.add, terms), reduce(np.add, map(np.abs, terms))
    return np.where(np.abs(total) < ROUNDING * size, 0.0, total)


def _binomial(n: Array, k: Array) -> Any:
    binom = _special(FUNCTIONS["binomial"])
    reflected = (-1.0) ** k * binom(k - n - 1, k)
    value = np.where((n < 0) & _is_whole(n), reflected, binom(n, k))
    return np.where((k < 0) & _is_whole(k) & (n == n), 0.0, value)


def _gcd(a: Array, b: Array) -> Any:
    defined = _is_whole(a) & _is_whole(b) & (np.maximum(np.abs(a), np.abs(b)) <= LARGEST_WHOLE)
    whole = [np.where(defined, t, 0).astype(np.int64) for t in (a, b)]
    return _only(defined, np.gcd(*whole).astype(float))


def _comparison(test: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Any]:
    return lambda a, b: _only((a == a) & (b == b), test(a, b).astype(float))


_TESTS: dict[str, Any] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_TESTS |= {"==": np.equal, "!=": np.not_equal}
ENTRYWISE: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "settled sum": _settled_sum,
    "*": lambda *factors: reduce(np.multiply, factors),
    "neg": np.negative,
    "/": lambda a, b: _only(b != 0, a / b),
    "^": _power,
    **{sign: _comparison(test) for sign, test in _TESTS.items()},
    "where": lambda test, a, b: _only(test == test, np.where(test == 1, a, b)),
    **{name: _on_its_domain(function) for name, function in FUNCTIONS.items()},
    "tan": np.tan,  # no float is a pole
    "sinc": lambda t: np.where(t == 0, 1.0, np.sin(t) / t),
    "binomial": _binomial,
    "gcd": _gcd,
    "lcm": lambda a, b: np.abs(a) / np.maximum(_gcd(a, b), 1) * np.abs(b),
}
_IN_CONDITIONS: dict[str, Callable[..., Any]] = {
    **ENTRYWISE,
    **_TESTS,
    "and": lambda *parts: reduce(np.logical_and, parts),
    "or": lambda *parts: reduce(np.logical_or, parts),
    "whole": _is_whole,
    "fractional": lambda t: ~_is_whole(t),
}
