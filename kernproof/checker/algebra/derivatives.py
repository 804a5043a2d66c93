"""Partial derivatives that exist across kinks, and the explicit formula of a `diff`."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from kernproof.checker.algebra.calculus import derivative, interior, require_continuous
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.entries import is_generic
from kernproof.checker.algebra.terms import NOUGHT, Monomial, Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.domains import NAMED_LINES, Block, Line
from kernproof.claim.expr import (
    DIMENSION,
    Expr,
    X,
    Z,
    at,
    call,
    number,
    substitute,
    transform,
    walk,
)
from kernproof.claim.numbers import rational_value

SHORT_STEP = Fraction(1, 1000)  # the interval on which a one-sided derivative is taken

SQUARED_DISTANCE = call("norm", X - Z) ** 2
GAP_SQUARE = call("outer", X - Z, X - Z)


def partial_derivative(context: Context, expr: Expr, variables: Iterable[Expr]) -> Expr:
    """The derivative by each variable in turn. Raises UnprovedError unless each of these exists
    and is continuous on the whole domain; at the end of an interval it is one-sided."""
    for variable in variables:
        if (expr, variable) not in context.derivatives:
            context.derivatives[expr, variable] = _continuous_derivative(context, expr, variable)
        expr = context.derivatives[expr, variable]
    return expr


def _continuous_derivative(context: Context, expr: Expr, variable: Expr) -> Expr:
    """If f and g are continuous, and f' = g except at finitely many places of each line, then
    f' = g everywhere, by the mean value theorem."""
    insist(_can_vary(context, variable), f"{variable} does not range over an interval")
    function = context.term(expr).expr()
    require_continuous(context, function)
    smooth = context
    for kink in _kinks(function, variable):
        if not smooth.holds(call("!=", kink, 0)):
            slope = derivative(kink, variable)
            slopes = (slope, derivative(slope, variable))  # by Rolle, its zeros are then few
            few = any(smooth.holds(call("!=", each, 0)) for each in slopes)
            insist(few, f"cannot differentiate {expr} where {kink} is 0")
            smooth = smooth.given(call(">" if smooth.holds(kink >= 0) else "!=", kink, 0))
    result = _cancelled(smooth, smooth.term(derivative(function, variable))).expr()
    try:
        require_continuous(context, result)
    except UnprovedError as error:
        reason = f"cannot show that {expr} has a continuous derivative by {variable}"
        raise UnprovedError(reason, error.condition, exhausted=error.exhausted) from None
    return result


def _can_vary(context: Context, variable: Expr) -> bool:
    domain = context.scope.domain
    if context.scope.generic or domain.dimension is None:
        return False
    blocks = [block for block in domain.blocks for _ in range(block.size or 0)]
    places = {e: i for point in (X, Z) for i, e in enumerate(context.entries(point))}
    return variable in places and _is_solid(blocks[places[variable]])


def _is_solid(block: Block) -> bool:
    """Whether each entry ranges over an interval with an interior, whatever the others are."""
    line = block.line
    has_length = line.low is None or line.high is None or line.low < line.high
    return block.kind == "box" and has_length and not (line.integer or line.values)


def _kinks(function: Expr, variable: Expr) -> list[Expr]:
    """The arguments at whose zeros the chain rule fails, inner ones first."""
    roots = (
        node.args[0]
        for node in walk(function)
        if node.op in ("abs", "sqrt") or (node.op == "^" and not _is_whole(node.args[1]))
    )
    return sorted((r for r in roots if variable in walk(r)), key=lambda r: len(list(walk(r))))


def _is_whole(expr: Expr) -> bool:
    value = rational_value(expr)
    return value is not None and value.denominator == 1


def _cancelled(context: Context, term: Term) -> Term:
    """The term with the coefficient of each transcendental part over one denominator."""
    parts: dict[Monomial, Term] = defaultdict(lambda: NOUGHT)
    for monomial, c in term:
        key = tuple(p for p in monomial if p[0].args and p[0].op not in ("group", "abs"))
        parts[key] += Term({tuple(p for p in monomial if p not in key): c})
    return Term.sum(Term({m: 1}) * context.algebra.canonical(c) for m, c in parts.items())


def explicit(context: Context, expr: Expr) -> Expr:
    """An equal expression without `diff`. Raises UnprovedError unless every derivative exists."""
    if all(node.op != "diff" for node in walk(expr)):
        return expr
    return transform(expr, partial(_explicit_node, _ambient(context)))


def _ambient(context: Context) -> Context:
    """On a sphere or on the integers, a formula is differentiated in the space around them."""
    domain = replace(context.scope.domain, blocks=tuple(map(_around, context.scope.domain.blocks)))
    return context.within(replace(context.scope, domain=domain, generic=False))


def _around(block: Block) -> Block:
    box = replace(block, kind="box")
    if _is_solid(box) and block.geometry.equation_degree is None:
        return box
    return replace(box, line=Line(), formulas=None)


def _explicit_node(context: Context, node: Expr) -> Expr:
    if node.op != "diff":
        return node
    body, *variables = node.args
    if context.scope.domain.dimension is None:
        return _of_radial(context, body, variables)
    shape = context.shape(node)
    entries = [
        partial_derivative(context, entry, by)
        for entry, *by in itertools.product(*map(context.entries, node.args))
    ]
    if len(shape) == 2:
        width = int(shape[1])
        entries = [call("list", *entries[i : i + width]) for i in range(0, len(entries), width)]
    return call("list", *entries) if shape else entries[0]


def _of_radial(context: Context, body: Expr, variables: list[Expr]) -> Expr:
    """The gradient of g(norm(x-z)^2) by x is 2 g' (x-z). If g' is continuous at 0, that has a
    derivative on the diagonal too."""
    fits = len(variables) <= 2 and {X, Z}.issuperset(variables) and not context.shape(body)
    insist(fits and is_generic(context.shape(X)), f"cannot differentiate {body} in every dimension")
    half_line = context.on(NAMED_LINES["R+"])
    profile = at(body, call("sqrt", X), 0)
    context.require_equal(of_distance(half_line.term(profile).expr()), body)
    first = partial_derivative(half_line, profile, [X])
    sign = -1 if variables.count(Z) % 2 else 1
    if len(variables) == 1:
        return 2 * sign * of_distance(first) * (X - Z)
    second = partial_derivative(interior(half_line), first, [X])
    return sign * isotropic_matrix(context, 2 * first, 4 * extended_to_zero(half_line, second))


def extended_to_zero(half_line: Context, function: Expr) -> Expr:
    """A function of x > 0, with the value 0 at 0 unless it has one there."""
    try:
        half_line.require_defined(function)
    except UnprovedError:
        return call("where", call("==", X, 0), 0, function)
    return function


def of_distance(profile: Expr) -> Expr:
    """g(norm(x-z)^2), from g(x)."""
    return at(profile, SQUARED_DISTANCE)


def isotropic_matrix(context: Context, a: Expr, b: Expr) -> Expr:
    """a I + b h h', for h = x - z and functions a and b of its squared length."""
    size = context.scope.domain.dimension
    identity = call("eye", number(size) if size else DIMENSION)
    return of_distance(a) * identity + of_distance(b) * GAP_SQUARE


def corner(context: Context, node: Expr, values: dict[Expr, Fraction]) -> str:
    """Why a `diff` has no value where the entries of the points have these values, if it is
    shown that two one-sided derivatives differ there; else the empty text."""
    context = _ambient(context)
    body, *variables = (explicit(context, arg) for arg in node.args)
    for entry, *by in itertools.product(*map(context.entries, (body, *variables))):
        for variable in by:
            try:
                entry = partial_derivative(context, entry, [variable])
            except UnprovedError:
                left, right = _one_sided(context, entry, variable, values)
                if context.holds(call("!=", left, right)):
                    return f"the derivative by {variable} is {left} from below, {right} from above"
                break
    return ""


def _one_sided(
    context: Context, function: Expr, variable: Expr, values: dict[Expr, Fraction]
) -> Iterator[Expr]:
    """The derivatives from below and from above."""
    step = context.on(replace(NAMED_LINES["R+"], high=SHORT_STEP, high_open=False))
    function = context.term(function).expr()
    for sign in (-1, 1):
        moved = {entry: number(value) for entry, value in values.items()}
        moved[variable] += sign * X
        for point in (X, Z):
            place = call("list", *(moved[entry] for entry in context.entries(point)))
            step.require_within(place, context.scope.domain)
        slope = partial_derivative(step, substitute(function, moved), [X])
        yield step.term(sign * at(slope, 0)).expr()
