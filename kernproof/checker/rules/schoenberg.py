"""Conditionally negative kernels, and completely monotone and Bernstein functions."""

from __future__ import annotations

from kernproof.checker.algebra.calculus import (
    interior,
    require_continuous,
    require_nonnegative,
    slope,
)
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.intervals import Interval
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    BERNSTEIN,
    CND,
    HALF_LINE,
    MONOTONE,
    NEGATIVE_OF,
    OPEN_HALF_LINE,
    POSITIVE_OF,
    PSD,
    Conclusion,
    Judgement,
    at_both,
    premise_in_scope,
    premise_on_any_domain,
    require_constant,
    rule,
)
from kernproof.claim.domains import Domain, Line
from kernproof.claim.domains.line import bounds_of
from kernproof.claim.expr import Expr, X, Z, add, at, call


@rule("the change of {0} over a step of {step}")
def difference(context: Context, premise: Judgement, *, step: Expr) -> Conclusion:
    """For c >= 0, g(t + c) - g(t) is completely monotone if g is a Bernstein function, and
    g(t) - g(t + c) if g is completely monotone: each is an integral of translates of g' or -g'."""
    g = premise_in_scope(context, premise, BERNSTEIN, MONOTONE)
    require_constant(context, step)
    context.require(step >= 0)
    rise = at(g, X + step) - g
    return MONOTONE, rise if premise.kind == BERNSTEIN else -rise


@rule("minus {0}")
def negate(context: Context, premise: Judgement) -> Conclusion:
    """If k is PSD, -k is conditionally negative. If g is completely monotone, so is -g'."""
    value = premise_in_scope(context, premise, PSD, MONOTONE)
    return NEGATIVE_OF[premise.kind], -value


@rule("f(x) + f(z), with f(x) = {f}")
def additive(context: Context, *, f: Expr) -> Conclusion:
    """f(x) + f(z) is conditionally negative: weights that sum to zero do not see it."""
    return CND, add(at_both(context, f))


@rule("a squared distance{after}")
def squared_distance(context: Context, *, phi: Expr) -> Conclusion:
    """norm(phi(x) - phi(z))^2 is conditionally negative. Schoenberg (1938)."""
    left, right = at_both(context, phi, vector=True)
    return CND, call("sum", (left - right) ** 2)


@rule("the distance along a circle of length {period}{after}")
def arc_length(context: Context, *, phi: Expr, period: Expr) -> Conclusion:
    """With u = abs(phi(x) - phi(z)) <= L, min(u, L - u) is conditionally negative: on a circle of
    length L it is half the measure of the points that lie in just one of the half-circles around
    phi(x) and phi(z). Lévy (1965)."""
    left, right = at_both(context, phi)
    require_constant(context, period)
    gap = call("abs", left - right)
    context.require(gap <= period)
    return CND, call("min", gap, period - gap)


@rule("every norm on the plane is conditionally negative{after}")
def planar_norm(context: Context, *, phi: Expr, p: Expr) -> Conclusion:
    """norm(phi(x) - phi(z), p) is conditionally negative if phi maps into the plane and p >= 1
    or p = inf: every normed plane embeds in L1. Herz (1963); Lindenstrauss (1964)."""
    left, right = at_both(context, phi, vector=True)
    insist(context.length(phi) == 2, f"{phi} does not map into the plane")
    if p.op != "inf":
        require_constant(context, p)
        context.require(p >= 1)
    return CND, call("norm", left - right, p)


@rule("the completely monotone {function}, applied to {1}")
def monotone_of(context: Context, function: Judgement, inner: Judgement) -> Conclusion:
    """A completely monotone function of a conditionally negative kernel psi >= 0 is PSD, and of a
    Bernstein function is completely monotone. Berg, Christensen and Ressel, Theorem 3.2.3."""
    value = _premise_in_half_line(context, inner, function.scope.domain.lines[0])
    return POSITIVE_OF[inner.kind], at(premise_on_any_domain(context, function, MONOTONE), value)


@rule("the Bernstein function {function}, applied to {1}")
def bernstein_of(context: Context, function: Judgement, inner: Judgement) -> Conclusion:
    """A Bernstein function of a conditionally negative kernel psi >= 0, or of a Bernstein
    function, is one again. Berg, Christensen and Ressel, Theorem 3.2.9."""
    value = _premise_in_half_line(context, inner, function.scope.domain.lines[0])
    return inner.kind, at(premise_on_any_domain(context, function, BERNSTEIN), value)


def _premise_in_half_line(context: Context, inner: Judgement, half_line: Line) -> Expr:
    """The premise, shown to lie in the half-line. It is least on the diagonal, or at 0."""
    value = least = premise_in_scope(context, inner, CND, BERNSTEIN)
    if inner.kind == CND:
        least = at(value, X, X)
    elif context.scope.domain == Domain.box(HALF_LINE):
        least = at(value, 0)
    context.require(least > 0 if half_line.low_open else least >= 0)
    context.signs.learn(context.term(value), Interval.of(half_line))
    return value


@rule("the change in {function} over a step of {1} below f(x) + f(z), with f(x) = {f}")
def increment(context: Context, function: Judgement, step: Judgement, *, f: Expr) -> Conclusion:
    """If k is PSD, and a = f(x) + f(z) and a - k lie in the domain of g, then g(a) - g(a - k) is
    PSD for a Bernstein function g, and g(a - k) - g(a) for a completely monotone one: both are
    mixtures of k and of exp(-s*a) (exp(s*k) - 1). Houdré and Villa (2003)."""
    g, (line, *_) = (
        premise_on_any_domain(context, function, BERNSTEIN, MONOTONE),
        function.scope.domain.lines,
    )
    upper = add(at_both(context, f))
    lower = upper - premise_in_scope(context, step, PSD)
    context.require(*bounds_of(upper, line), *bounds_of(lower, line))
    rise = at(g, upper) - at(g, lower)
    return PSD, rise if function.kind == BERNSTEIN else -rise


@rule("exp of minus {0} (Schoenberg)")
def schoenberg(context: Context, premise: Judgement) -> Conclusion:
    """exp(-psi) is PSD if psi is conditionally negative, whatever its sign; so for a Bernstein
    function. Berg, Christensen and Ressel, Theorem 3.2.2."""
    value = premise_in_scope(context, premise, CND, BERNSTEIN)
    return POSITIVE_OF[premise.kind], call("exp", -value)


@rule("{base} to the power {0}")
def geometric(context: Context, premise: Judgement, *, base: Expr) -> Conclusion:
    """r^psi is PSD for 0 <= r <= 1 and a conditionally negative psi >= 0: Schoenberg's theorem,
    and at r = 0 its limit."""
    require_constant(context, base)
    context.require(base >= 0, base <= 1)
    insist(premise.kind == CND, "this needs a conditionally negative kernel")
    return PSD, base ** _premise_in_half_line(context, premise, HALF_LINE)


@rule("{0}, centred at {origin}")
def centre(context: Context, premise: Judgement, *, origin: Expr) -> Conclusion:
    """If psi is conditionally negative and o lies in its domain, then psi(x,o) + psi(o,z)
    - psi(x,z) - psi(o,o) is PSD. Berg, Christensen and Ressel, Lemma 3.2.1."""
    psi = premise_in_scope(context, premise, CND)
    o = origin_point(context, origin)
    insist(context.shape(o) == context.shape(X), f"{origin} has not the dimension of the points")
    context.require_within(o, context.scope.domain)
    return PSD, at(psi, X, o) + at(psi, o, Z) - psi - at(psi, o, o)


def origin_point(context: Context, origin: Expr) -> Expr:
    """A fixed point; one number stands for all its entries."""
    insist(not origin.points, f"{origin} is not a fixed point")
    return 0 * X + origin if context.shape(X) and not context.shape(origin) else origin


@rule("its derivative is {0}")
def integrate(context: Context, premise: Judgement, *, f: Expr) -> Conclusion:
    """A continuous f whose derivative is completely monotone is a Bernstein function, but for its
    sign. Schilling, Song and Vondraček, Definition 3.1."""
    require_continuous(context, f)
    inside = interior(context)
    inside.require_equal(slope(inside, f), premise_on_any_domain(context, premise, MONOTONE))
    return BERNSTEIN, f


@rule("it is >= 0, and minus its derivative is {0}")
def falling(context: Context, premise: Judgement, *, f: Expr) -> Conclusion:
    """A continuous f >= 0 is completely monotone if -f' is.
    Schilling, Song and Vondraček, Definition 1.3."""
    require_continuous(context, f)
    require_nonnegative(context, f)
    inside = interior(context)
    inside.require_equal(-slope(inside, f), premise_on_any_domain(context, premise, MONOTONE))
    return MONOTONE, f


@rule("a weighted mean of {0} over the scales below its argument")
def average(context: Context, premise: Judgement, *, f: Expr, a: Expr) -> Conclusion:
    """If h is completely monotone on [0,inf), a > 0, and the continuous f has f(0) = 0 and
    f'(t) = t^(a-1) h(t), then f(t)/t^a is completely monotone, with the value h(0)/a at 0: it is
    the integral of s^(a-1) h(s*t) over 0 < s < 1."""
    h, closed = premise_on_any_domain(context, premise, MONOTONE), context.on(HALF_LINE)
    insist(premise.scope == closed.scope, "the premise must hold at 0 too")
    require_constant(context, a)
    context.require(a > 0)
    require_continuous(closed, f)
    closed.require_equal(at(f, 0), 0)
    inside = interior(closed)
    inside.require_equal(slope(inside, f), X ** (a - 1) * h)
    return MONOTONE, call("where", call("==", X, 0), at(h, 0) / a, f / X**a)


@rule("a mixture of plane waves{after}, damped by {1}, and scaled as {function}")
def gneiting(context: Context, function: Judgement, inner: Judgement, *, phi: Expr) -> Conclusion:
    """psi^(-d/2) g(norm(phi(x) - phi(z))^2/psi) is PSD if g is completely monotone on [0,inf),
    psi > 0 is conditionally negative and phi maps into R^d. For g = exp(-t) it is the integral of
    cos(w.(phi(x) - phi(z))) exp(-psi |w|^2/4). Gneiting (2002); Paciorek and Schervish (2004)."""
    g = premise_on_any_domain(context, function, MONOTONE)
    insist(function.scope.domain == Domain.box(HALF_LINE), "the function must be finite at 0")
    insist(inner.kind == CND, "this needs a conditionally negative kernel")
    psi = _premise_in_half_line(context, inner, OPEN_HALF_LINE)
    left, right = at_both(context, phi, vector=True)
    dimension = call("sum", left**0)
    return PSD, at(g, call("sum", (left - right) ** 2) / psi) / psi ** (dimension / 2)
