"""What a step of a proof can state, and the register of the rules that build such statements."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ParamSpec

from kernproof.checker.algebra.calculus import interval_of
from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import insist
from kernproof.claim.domains import NAMED_LINES, Line
from kernproof.claim.expr import Expr, X, Z, add, at, number, parameter


@dataclass(frozen=True)
class Cone:
    """A convex cone, of kernels k(x, z) or of functions g(x) of one number.

    psd        k is symmetric and positive semidefinite.
    cnd        k is symmetric, and w'Kw <= 0 for all weights that sum to zero.
    block      k is a square matrix, k(x,z) is the transpose of k(z,x), and the matrices of such
               blocks are positive semidefinite.
    series     g is the sum of a power series with coefficients >= 0, on the whole of an interval
               that starts at 0 or is symmetric about it.
    monotone   g is completely monotone on (0,inf), and continuous at 0 if its domain holds 0.
    bernstein  g' is completely monotone, with the same continuity; g may be negative.
    radial     g is continuous on [0,inf), and g(norm(x-z)) is PSD on R^dimension. The dimension
               is a number, or a whole parameter from 1 with or without a number added.
    order m    k is symmetric, and w'Kw >= 0 for all weights that annihilate the polynomials of
               degree below m.
    """

    name: str
    dimension: int = 0  # where it has a name, the least that it can be
    named: str = ""  # a whole parameter from 1; the dimension is then that plus `dimension` - 1

    @property
    def dimension_formula(self) -> Expr:
        if not self.named:
            return number(self.dimension)
        return add([parameter(self.named), *[number(self.dimension - 1)] * (self.dimension > 1)])

    def higher(self, dimensions: int) -> Cone:
        return replace(self, dimension=self.dimension + dimensions)

    def __str__(self) -> str:
        return f"{self.name} {self.dimension_formula}" if self.dimension else self.name

    @property
    def of_kernels(self) -> bool:
        return self in (PSD, CND, BLOCK) or bool(self.order)

    @property
    def order(self) -> int:
        return int(self.name.removeprefix("order ")) if self.name.startswith("order ") else 0

    @property
    def multiplicative(self) -> bool:
        """Whether products stay in the cone."""
        return self not in (CND, BERNSTEIN) and not self.order


PSD, CND, BLOCK = Cone("psd"), Cone("cnd"), Cone("block")
SERIES, MONOTONE, BERNSTEIN = Cone("series"), Cone("monotone"), Cone("bernstein")
NEGATIVE_OF = {PSD: CND, MONOTONE: BERNSTEIN}
POSITIVE_OF = {negative: positive for positive, negative in NEGATIVE_OF.items()}

HALF_LINE = NAMED_LINES["R+"]
OPEN_HALF_LINE = Line(HALF_LINE.low)


def of_order(order: int) -> Cone:
    return Cone(f"order {order}")


def radial(dimension: int, named: str = "") -> Cone:
    return Cone("radial", dimension, named)


@dataclass(frozen=True)
class Judgement:
    """`expr` lies in the cone `kind`, for all parameter values that the scope allows."""

    kind: Cone
    expr: Expr
    scope: Scope


def require_well_formed(context: Context, kind: Cone, expr: Expr) -> None:
    """The expression and the domain are of the sort that the cone speaks of."""
    shape = context.shape(expr)
    if kind == BLOCK:
        insist(len(shape) == 2 and shape[0] == shape[1] != "psd", f"{expr} is no square matrix")
    else:
        insist(not shape, f"{expr} is not one number")
    insist(not any(fact.points for fact in context.scope.given), "only parameters can be given")
    if kind.of_kernels:
        return
    insist("z" not in expr.points, f"{expr} is not a function of one number")
    if kind.named:
        context.require_integer(parameter(kind.named))
        context.require(parameter(kind.named) >= 1)
    line = interval_of(context)
    if kind == SERIES:
        mirrored = line.high is not None and line.low == -line.high
        symmetric = line == Line() or (mirrored and line.low_open == line.high_open)
        insist(symmetric or (line.low == 0 and not line.low_open), "a series is centred at 0")
    else:
        allowed = (HALF_LINE,) if kind.dimension else (HALF_LINE, OPEN_HALF_LINE)
        insist(line in allowed, f"this is a statement about the half-line, not {line}")


def premise_in_scope(context: Context, premise: Judgement, *kinds: Cone) -> Expr:
    """The expression of a premise from this very scope, of one of the kinds if any are named."""
    insist(premise.scope == context.scope, "a premise speaks of another domain or case")
    return premise_on_any_domain(context, premise, *kinds)


def premise_on_any_domain(context: Context, premise: Judgement, *kinds: Cone) -> Expr:
    """The same for a premise about another domain, with the same parameters."""
    insist(premise.scope.given == context.scope.given, "a premise speaks of another case")
    insist(not kinds or premise.kind in kinds, f"a premise that is {premise.kind} does not fit")
    return premise.expr


def require_constant(context: Context, *values: Expr) -> None:
    """Each value is one number that is defined and depends on no point."""
    for value in values:
        insist(not value.points and not context.shape(value), f"{value} is not a constant")
        context.require_defined(value)


def at_both(context: Context, function: Expr, vector: bool = False) -> tuple[Expr, Expr]:
    """f(x) and f(z), for a function of one point that is defined on the whole domain."""
    insist("z" not in function.points, f"{function} is not a function of x alone")
    insist(len(context.shape(function)) <= vector, f"{function} has the wrong shape")
    context.require_defined(function)
    return at(function, X), at(function, Z)


Conclusion = tuple[Cone, Expr]
_Arguments = ParamSpec("_Arguments")


@dataclass(frozen=True)
class Rule:
    """`build` takes the context, the premises and, by keyword, the data of a step."""

    build: Callable[..., Conclusion]
    reason: str  # how a step reads: {0} is its first premise, {f} its datum f, {all} all premises


RULES: dict[str, Rule] = {}


def rule(
    reason: str,
) -> Callable[[Callable[_Arguments, Conclusion]], Callable[_Arguments, Conclusion]]:
    """Registers a function as the rule of that name."""

    def register(build: Callable[_Arguments, Conclusion]) -> Callable[_Arguments, Conclusion]:
        RULES[build.__name__] = Rule(build, reason)
        return build

    return register
