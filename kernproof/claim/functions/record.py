"""The record that declares a function, and the conditions in which its domain is stated."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

from kernproof.claim.expr import Expr, Operand, call, lift, parameter
from kernproof.claim.numbers import rational_value

# A condition is a comparison, or one of these. Of alternatives, put the usual one last: a failed
# proof asks for it. What is compared must be defined everywhere, and have rational constants.
all_of, any_of = partial(call, "and"), partial(call, "or")
whole, fractional = partial(call, "whole"), partial(call, "fractional")


def everywhere(*_: Expr) -> Expr:
    return all_of()


class Range(NamedTuple):
    low: Fraction | float = -math.inf
    high: Fraction | float = math.inf
    low_open: bool = False
    high_open: bool = False


@dataclass(frozen=True)
class Function:
    """A real function that acts entry by entry. What is left out is not known, which is safe."""

    name: str
    arity: int
    domain: Callable[..., Expr]  # the condition that holds exactly where it has a finite value
    _: KW_ONLY
    failure: str = "is outside its domain"
    synonyms: tuple[str, ...] = ()

    # What proofs may use. Parity, `rising`, `values` and `facts` are for one argument.
    definition: Callable[..., Expr] | None = None  # an equal formula, which normal forms put in
    range: Range = field(default_factory=Range)
    ranges: Callable[..., Sequence[tuple[Expr, Range]]] | None = None  # each under a condition
    parity: int = 0  # 1 for even, -1 for odd
    rising: bool = False  # strictly, over the whole domain
    continuous: bool = False  # on its domain, in all arguments together
    continuous_in_last: bool = False  # on its domain, with the other arguments held
    # By each argument, or None. They must be undefined wherever the function is not smooth.
    derivatives: Callable[..., Sequence[Expr | None]] | None = None
    positive_series: bool = False  # on all its domain it is a power series with coefficients >= 0
    values: Mapping[int, Operand] = field(default_factory=dict)
    facts: str = "true"  # for Z3, with {u} the argument and {v} the value

    # The same function in each library, under `name` unless stated. Where a library has none with
    # these arguments, give a formula, which takes the modules first. It need hold only on `domain`.
    numpy: str | Callable[..., Any]  # "np.arcsin", "special.erf", or lambda np, special, t: ...
    sympy: str | Callable[..., Any] = ""
    mpmath: str | Callable[..., Any] = ""
    arb: Callable[..., Any] | None = None  # on balls; else the last one's method

    symbol: str = ""  # in LaTeX and MathML; one letter is set in italics
    subscripts: int = 0  # how many of the first arguments are set below the symbol
    cost: int = 1  # of a value in floats, in multiplications

    @cached_property
    def arguments(self) -> tuple[Expr, ...]:
        return tuple(parameter(f"argument {index}") for index in range(self.arity))

    @cached_property
    def condition(self) -> Expr:
        """The domain, in terms of `arguments`."""
        return self.domain(*self.arguments)

    @property
    def is_total(self) -> bool:
        return self.domain is everywhere

    def bounds(self, index: int) -> dict[str, Fraction]:
        """The numbers that the domain always holds one argument to, by the comparison's sign."""
        return {
            part.op: bound
            for part in conjuncts(self.condition)
            if part.op in ("<", "<=", ">", ">=") and part.args[0] == self.arguments[index]
            if (bound := rational_value(part.args[1])) is not None
        }

    def partials(self, *args: Expr) -> Sequence[Expr | None]:
        return self.derivatives(*args) if self.derivatives else [None] * self.arity

    def exact_value(self, t: Fraction | int | None) -> Expr | None:
        if t is None or t.denominator != 1:
            return None
        if int(t) in self.values:
            return lift(self.values[int(t)])
        known = self.parity and -int(t) in self.values
        return self.parity * lift(self.values[-int(t)]) if known else None

    def ball(self, *args: Any) -> Any:
        return self.arb(*args) if self.arb else getattr(args[-1], self.name)(*args[:-1])

    def in_numpy(self, np: Any, special: Any) -> Any:
        if callable(self.numpy):
            return partial(self.numpy, np, special)
        module, name = self.numpy.split(".")
        return getattr(np if module == "np" else special, name)

    def in_library(self, module: Any) -> Any:
        """In SymPy or in mpmath."""
        form = getattr(self, module.__name__)
        return partial(form, module) if callable(form) else getattr(module, form or self.name)


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    return condition.args if condition.op == "and" else (condition,)
