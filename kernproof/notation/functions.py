"""The names that print has for functions, beside those of the strict language."""

from __future__ import annotations

from collections.abc import Callable

from kernproof.claim.expr import ONE, Expr, X, call
from kernproof.claim.functions import ABBREVIATIONS, ARITY, SYNONYMS

# Functions of one argument that read as a short formula in the others.
SHORTHANDS: dict[str, Callable[[Expr], Expr]] = {
    "mean": lambda v: call("sum", v) / call("dim", X if v.points else v),
    "sigmoid": lambda t: ONE / (1 + call("exp", -t)),
    "softplus": lambda t: call("log", 1 + call("exp", t)),
    "relu": lambda t: call("max", 0, t),
    "ceil": lambda t: -call("floor", -t),
    "sech": lambda t: ONE / call("cosh", t),
    "coth": lambda t: call("cosh", t) / call("sinh", t),
    "sec": lambda t: ONE / call("cos", t),
    "csc": lambda t: ONE / call("sin", t),
    "cot": lambda t: call("cos", t) / call("sin", t),
    "log2": lambda t: call("log", t) / call("log", 2),
    "log10": lambda t: call("log", t) / call("log", 10),
}
BESSEL = {"K": "besselk", "J": "besselj", "I": "besseli"}
INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_SPELLINGS = {"Gamma": "gamma", "Γ": "gamma", "sgn": "sign", "tr": "trace", "ch": "cosh"}
_SPELLINGS |= {"sh": "sinh", "pgcd": "gcd", "ppcm": "lcm", "binom": "binomial"}


def function_named(name: str) -> str:
    """The function that this name stands for, in any case of letters; empty if there is none."""
    for spelling in (name, _SPELLINGS.get(name, ""), name.lower() if len(name) > 2 else ""):
        if any(spelling in table for table in (ARITY, SYNONYMS, ABBREVIATIONS, SHORTHANDS)):
            return spelling
    return ""
