"""Power series with coefficients that are not negative."""

from __future__ import annotations

import math
from dataclasses import replace

from kernproof.checker.algebra.calculus import (
    derivative,
    interior,
    interval_of,
    require_continuous,
    slope,
)
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.intervals import Interval
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    PSD,
    SERIES,
    Conclusion,
    Judgement,
    premise_in_scope,
    premise_on_any_domain,
    require_constant,
    require_well_formed,
    rule,
)
from kernproof.claim.domains import REALS, Domain, Line
from kernproof.claim.domains.line import bounds_of
from kernproof.claim.expr import Expr, X, add, at, call

MAX_ORDER = 16  # each derivative is put in normal form


@rule("{function} of {1}")
def series(context: Context, function: Judgement, inner: Judgement) -> Conclusion:
    """If f is a series with coefficients >= 0 and k is PSD, with values where f converges, then
    f(k) is PSD: a limit of sums of products. So for the other cones that are closed under products.
    By Cauchy-Schwarz, the diagonal bounds a kernel.
    Berg, Christensen and Ressel, Corollary 3.1.14."""
    outer, value = (
        premise_on_any_domain(context, function, SERIES),
        premise_in_scope(context, inner),
    )
    insist(inner.kind.multiplicative, f"{inner.kind} is not closed under products")
    (line,) = function.scope.domain.lines
    if inner.kind == PSD and line.high is not None:
        context.require(*bounds_of(at(value, X, X), replace(line, low=None)))
        reach = Interval(-line.high, line.high, line.high_open, line.high_open)
        context.signs.learn(context.term(value), reach)
    context.require(*bounds_of(value, line))
    return inner.kind, at(outer, value)


@rule("its derivative is {0}, and it is >= 0 at 0")
def integrate_series(context: Context, premise: Judgement, *, f: Expr) -> Conclusion:
    """If f is continuous, f(0) >= 0, and inside the interval f' is a series with coefficients >= 0,
    then so is f: term by term, and at the ends by monotone convergence."""
    line = interval_of(context)
    inside = Domain.box(inner_interval(line))
    insist(premise.scope.domain == inside, f"the derivative must be a series on {inside}")
    require_continuous(context, f)
    context.require(at(f, 0) >= 0)
    interior(context).require_equal(
        slope(interior(context), f), premise_on_any_domain(context, premise, SERIES)
    )
    return SERIES, f


@rule("its derivative of order {order} is {factor} times itself plus {0}, and it starts >= 0")
def recurrence(
    context: Context, premise: Judgement, *, f: Expr, order: int, factor: Expr
) -> Conclusion:
    """Let the m-th derivative of f on the line be c f + g, where c >= 0 and g is an entire series
    with coefficients >= 0. If the lower derivatives are >= 0 at 0, f is such a series too: the
    equation has one solution, and gives its coefficients in turn."""
    line = context.on(REALS)
    insist(premise.scope.domain == line.scope.domain, "this needs a series on the whole line")
    insist(1 <= order <= MAX_ORDER, f"the order must be from 1 to {MAX_ORDER}")
    require_constant(context, factor)
    context.require(factor >= 0)
    require_well_formed(line, SERIES, f)
    highest = f
    for _ in range(order):
        context.require(at(highest, 0) >= 0)
        highest = slope(line, highest)
    line.require_equal(highest, factor * f + premise_on_any_domain(context, premise, SERIES))
    return SERIES, f


@rule("{0}, without its terms below degree {order}")
def tail(context: Context, premise: Judgement, *, order: int) -> Conclusion:
    """A series with coefficients >= 0 is one without its first terms, which Taylor's formula
    gives."""
    f = premise_in_scope(context, premise, SERIES)
    return SERIES, f - taylor_polynomial(context, f, order)


def taylor_polynomial(context: Context, f: Expr, order: int) -> Expr:
    """The terms below that degree, at 0. A derivative there is its limit from inside."""
    insist(1 <= order <= MAX_ORDER, f"the order must be from 1 to {MAX_ORDER}")
    derivatives = [f]
    while len(derivatives) < order:
        derivatives.append(slope(interior(context), derivatives[-1]))
    for each in derivatives:
        require_continuous(context.on(inner_interval(interval_of(context))), each)
    return add(at(each, 0) * X**k / math.factorial(k) for k, each in enumerate(derivatives))


def inner_interval(line: Line) -> Line:
    """The interval of a series without its outer ends."""
    return replace(line, low_open=line.low != 0, high_open=True)


@rule("the even series {0}, taken at the square root")
def even_series(context: Context, premise: Judgement) -> Conclusion:
    """If the series f(t) is even and entire, f(sqrt(t)) is a series with the same coefficients."""
    f = premise_on_any_domain(context, premise, SERIES)
    insist(premise.scope.domain == Domain.box(REALS), "this needs a series on the whole line")
    context.on(REALS).require_equal(f, at(f, -X))
    context.require(X >= 0)
    return SERIES, at(f, call("sqrt", X))


@rule("{0}, divided by its argument")
def divide_series(context: Context, premise: Judgement) -> Conclusion:
    """If f is a series with f(0) = 0, so is f(t)/t, with the value f'(0) at 0."""
    f = premise_in_scope(context, premise, SERIES)
    context.require_equal(at(f, 0), 0)
    return SERIES, call("where", call("==", X, 0), at(derivative(f), 0), f / X)
