"""Integrals and series: those that were typed, and the representations of functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, count, permutations

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import Context, Term
from kernproof.checker.rules import (
    PSD,
    REPRESENTATIONS,
    names_in_use,
    over_a_fixed_range,
    variable_of,
)
from kernproof.claim.binders import BINDERS, bind, body_at
from kernproof.claim.expr import (
    ONE,
    ZERO,
    Expr,
    X,
    Z,
    at,
    call,
    number,
    parameter,
    substitute,
    walk,
)
from kernproof.symbolic.forms import (
    BOTH,
    factors,
    negated,
    powers,
    product,
    tidy,
    written,
)
from kernproof.symbolic.proof.profiles import embedding
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    by_points,
    factors_by_points,
    formal_inverse,
    ratio,
    written_product,
)
from kernproof.symbolic.proof.tactics.closure import joined, scaled

# A row of the table, and its arguments in alphabetical order.
Reading = tuple[str, tuple[Expr, ...]]

# The rows whose arguments are those of the function itself.
_ROWS = {
    "gamma": ("gamma",),
    "zeta": ("zeta",),
    "beta": ("beta",),
    "expint": ("expint",),
    "uppergamma": ("uppergamma", "uppergamma by order"),
    "lowergamma": ("lowergamma",),
    "hyp1f1": ("kummer", "kummer series"),
    "hyp2f1": ("gauss series", "euler", "euler swapped"),
    "hyperu": ("tricomi",),
}
_ELEMENTARY_ROWS = {"erfc": ("erfc", "scaled erfc"), "cos": ("sec",), "sin": ("csc",)}
_ELEMENTARY_ROWS |= {"sinh": ("sinh",), "exp": ("exp",), "besseli": ("besseli",)}


def typed_total(goal: Goal) -> Derivation | None:
    """An integral, sum or product whose body lies in the cone."""
    if goal.expr.op not in BINDERS:
        return None
    goal.context.require_defined(goal.expr)
    return _mixture(goal, goal.expr)


def represented(goal: Goal, row: str, *arguments: Expr) -> Derivation:
    """The closed form of a row, in the goal's cone."""
    value, total = _sides(row, arguments)
    entry, context = REPRESENTATIONS[row], goal.context
    values = dict(zip(map(parameter, entry.arguments), arguments, strict=True))
    *special, usual = ([substitute(c, values) for c in case] for case in entry.conditions)
    if not any(all(map(context.holds, case)) for case in special):
        context.require(*usual)
    return _mixture(goal.subgoal(value), total, row=row, arguments=call("list", *arguments))


def _sides(row: str, arguments: tuple[Expr, ...]) -> tuple[Expr, Expr]:
    entry = REPRESENTATIONS[row]
    values = dict(zip(map(parameter, entry.arguments), arguments, strict=True))
    return substitute(entry.sides[0], values), substitute(entry.sides[1], values)


def _mixture(goal: Goal, total: Expr, **data: Expr | str) -> Derivation:
    total = _with_a_free_name(goal, total)
    inside, body = over_a_fixed_range(goal.context, total)
    parts = factors(body_at(total, variable_of(total)))
    weight = product(part for part in parts if not part.points)
    kernel = product(part for part in parts if part.points)
    if not inside.holds(weight >= 0):
        weight, kernel = ONE, product(parts)
    if body.op == "where" and any(end.points for end in total.args[2:]):
        kernel = _cut_off(total, kernel)
    premise = replace(goal.subgoal(kernel), context=inside).prove()
    return goal.by("mixture", premise, total=total, weight=weight, **data)


def _with_a_free_name(goal: Goal, total: Expr) -> Expr:
    own, taken = total.args[1].data, names_in_use(goal.context, total)
    taken |= {node.data for node in walk(total) if node.op == "bound"} - {own}
    letters = "tswv" if BINDERS[total.op] == "integral" else "jmkq"
    names = chain([own] * (own != "t" or "t" in letters), letters, (f"t{n}" for n in count(1)))
    name = next(name for name in names if name not in taken)
    return bind(total.op, body_at(total, parameter(name)), name, *total.args[2:])


def _cut_off(total: Expr, kernel: Expr) -> Expr:
    """With ends max(f(x), f(z)) and min(g(x), g(z)), the cut is a function of each point alone."""
    parts = factors(kernel)
    f = product(part for part in parts if part.points == {"x"})
    for end, op, signs in zip(
        total.args[2:], ("max", "min"), ((">", ">="), ("<", "<=")), strict=True
    ):
        if end.points:
            insist(end.op == op and len(end.args) == 2, f"{end} is no {op} of the two points")
            sign = signs[BINDERS[total.op] != "integral"]
            f = call("where", call(sign, variable_of(total), at(end.args[0], X, X)), f, 0)
    return product([f, at(f, Z), *(part for part in parts if part.points == BOTH)])


def special_function(goal: Goal) -> Derivation | None:
    """A special function that the table represents, times anything else in the cone."""
    return _by_readings(goal, chain(_special_readings(goal), _poisson_kernels(goal)))


def elementary_function(goal: Goal) -> Derivation | None:
    """The same for functions that other rules mostly take care of."""
    readings = (_elementary_readings, _divided_differences)
    return _by_readings(goal, (each for read in readings for each in read(goal)))


def convex_function(goal: Goal) -> Derivation | None:
    """Minus a power above 1, or minus u log(u): mixtures of what is linear in u or exp(-t*u)."""
    nodes = [node for node in _outer_nodes(goal.expr) if node.points == BOTH]
    readings: list[tuple[Reading, Expr]] = []
    for node in nodes if len(nodes) == 1 or goal.expr.op != "+" else ():
        if node.op == "log":
            readings.append((("entropy", node.args), node))
        elif node.op == "^" and not node.args[1].points and goal.context.holds(goal.expr <= 0):
            readings.append((("convex power", node.args[::-1]), node))
    return _by_readings(goal, iter(readings))


def _by_readings(goal: Goal, readings: Iterator[tuple[Reading, Expr]]) -> Derivation | None:
    fresh = (each for each in readings if goal.first_try("representation", goal.expr, each[0]))
    return goal.first(fresh, lambda each: _as_a_factor(goal, *each))


def _as_a_factor(goal: Goal, reading: Reading, sign: Expr) -> Derivation | None:
    """`sign` is the function whose presence shows that the row was not divided out."""
    value, context = _sides(reading[0], reading[1])[0], goal.context
    if goal.expr == value:
        return represented(goal, reading[0], *reading[1])
    tests = [node.args[0] for node in walk(value) if node.op == "where"][:1]
    away = context.given(*(call("!=", *test.args) for test in tests if test.op == "=="))
    if not away.term(value):
        return None
    rest = _quotient(away, away.term(goal.expr), away.term(value))
    if rest is None or any(node.op == sign.op and node.points for node in walk(rest)):
        return None
    context.require_equal(product([rest, value]), goal.expr)
    if not rest.points:
        context.require(rest >= 0)
        return scaled(goal, rest, represented(goal, reading[0], *reading[1]))
    other = goal.with_less_fuel().subgoal(rest).attempt_doubtful()
    return other and joined(goal, "times", [represented(goal, reading[0], *reading[1]), other])


def _quotient(context: Context, top: Term, bottom: Term) -> Expr | None:
    constant = ratio(context, top, bottom)
    if constant is not None:
        return written(constant)
    rest = context.algebra.canonical(top * formal_inverse(context, bottom))
    return written(rest) if rest else None


def _outer_nodes(expr: Expr) -> Iterator[Expr]:
    """The factors that depend on a point, seen through divisors, differences and cases."""
    if expr.op in ("*", "/", "neg", "+", "where"):
        for arg in expr.args[expr.op == "where" :]:
            yield from _outer_nodes(arg)
    elif expr.points:
        yield expr


def _special_readings(goal: Goal) -> Iterator[tuple[Reading, Expr]]:
    context, nodes = goal.context, list(dict.fromkeys(_outer_nodes(goal.expr)))
    nodes = [n for n in nodes if n.points == BOTH or not goal.kind.of_kernels]
    for first, second in permutations((node for node in nodes if node.op == "expint"), 2):
        (order, near), far = first.args, second.args[1]
        if (c := ratio(context, context.term(far), context.term(near))) and not order.points:
            yield ("expint band", (order, ONE, written(c), near)), first
    for node in nodes:
        if node.op in ("gamma", "factorial") and node != goal.expr:
            continue  # in a product it is tried as a factor
        yield from (((row, node.args), node) for row in _ROWS.get(node.op, ()))
        if node.op == "besselj" and node.args[0] == ZERO and goal.kind == PSD:
            yield from _bessel_series(goal, node)
        if node.op == "factorial":
            yield ("gamma", (node.args[0] + 1,)), node
        if node.op == "besselk" and node.args[0].points and goal.kind == PSD:
            yield ("matern", node.args), node
            for b in _wave_orders(goal, node):
                yield ("matern spectrum", (node.args[0], b, node.args[1])), node


def _wave_orders(goal: Goal, bessel: Expr) -> Iterator[Expr]:
    """Guesses at b, from a factor gamma(order + b + 1) and from the dimension of the distance."""
    context, (order, distance) = goal.context, bessel.args
    for node in walk(goal.expr):
        if node.op == "gamma" and not (b := context.term(node.args[0] - order - 1)).points:
            yield written(b)
    found = embedding(context, distance**2)
    if found and (dimension := context.length(found[1])):
        yield number(Fraction(dimension, 2) - 1)


def _elementary_readings(goal: Goal) -> Iterator[tuple[Reading, Expr]]:
    divisors = [part.args[1] for part in factors(goal.expr) if part.op == "/"]
    for node in dict.fromkeys(_outer_nodes(goal.expr)):
        if node.points != BOTH:
            continue
        is_used = {"cos": node in divisors, "sin": node in divisors}.get(node.op, True)
        if is_used and (node.op not in ("exp", "sinh") or divisors or goal.expr.op == "where"):
            yield from (((row, node.args), node) for row in _ELEMENTARY_ROWS.get(node.op, ()))
        if node.op == "erf":
            yield from (((row, node.args), node) for row in _ELEMENTARY_ROWS["erfc"])
        if node.op == "besselk":
            yield ("besselk", node.args), node
    for part in factors(goal.expr):
        for base, exponent in list(powers(part))[-1:]:
            if base.op == "+" and goal.context.holds(exponent < 0):
                a = tidy(goal.context, negated(exponent))
                yield from ((("binomial", (a, u, v)), base) for u, v in _dominated(goal, base))


def _divided_differences(goal: Goal) -> Iterator[tuple[Reading, Expr]]:
    """Of a power or of the logarithm, at f(x) and f(z)."""
    tests = (node.args[0] for node in factors(goal.expr) if node.op == "where")
    for test in (test for test in tests if test.op in ("==", "!=") and test.points == BOTH):
        gap = by_points(goal.context.term(test.args[0] - test.args[1]))
        u = written(gap["x"].primitive[1])
        if gap["xz"] or goal.context.shape(test):
            continue
        for node in walk(goal.expr):
            if node.op == "log" and node.points:
                yield ("log quotient", (u, at(u, Z))), node
            for base, a in powers(node):
                if base == u:
                    yield ("power quotient", (a, u, at(u, Z))), test


def _poisson_kernels(goal: Goal) -> Iterator[tuple[Reading, Expr]]:
    """u/(u^2 + a squared distance)^a, in space and time or on a half-plane."""
    parts = factors(goal.expr)
    if goal.kind != PSD or len(parts) < 2 or any(part.points != BOTH for part in parts):
        return
    for divisor in (part for part in parts if part.op in ("/", "^")):
        u = product(part for part in parts if part is not divisor)
        for base, exponent in (pair for pair in powers(divisor) if pair[0].op == "+"):
            if not goal.context.holds(call("==", at(base - u**2, X, X), 0)):
                continue
            pieces = factors_by_points(goal.context.term(base - u**2))
            c, square = written_product(pieces.pop("")), written_product([*chain(*pieces.values())])
            if not goal.context.holds(c >= 0):
                c, square = negated(c), negated(square)
            if square.points and (found := embedding(goal.context, square)):
                c, phi = product([c, found[0]]), found[1]
                v = product([tidy(goal.context, call("sqrt", c)), call("norm", phi - at(phi, Z))])
                yield ("poisson", (tidy(goal.context, -exponent - Fraction(3, 2)), u, v)), divisor


def _bessel_series(goal: Goal, bessel: Expr) -> Iterator[tuple[Reading, Expr]]:
    if goal.expr.op == "where" and goal.expr.args[1].op == "besseli":
        left, right = goal.expr.args[0].args
        yield ("bessel series", (tidy(goal.context, left - right),)), bessel
    cosine = call("dot", X, Z)
    try:
        square = goal.context.term(bessel.args[1] ** 2), goal.context.term(1 - cosine**2)
    except UnprovedError:
        return
    if a := ratio(goal.context, *square):
        yield ("legendre series", (tidy(goal.context, call("sqrt", written(a))), cosine)), bessel


def _dominated(goal: Goal, base: Expr) -> Iterator[tuple[Expr, Expr]]:
    """(u, v) with the base equal to u - v, where v may be PSD and u have PSD negative powers."""
    context = goal.context
    negative = [arg.args[0] for arg in base.args if arg.op == "neg" and arg.points == BOTH]
    if negative:
        u = base.with_args(arg for arg in base.args if arg.op != "neg" or arg.points != BOTH)
        v = Expr("+", tuple(negative))
        yield u.args[0] if len(u.args) == 1 else u, v.args[0] if len(negative) == 1 else v
    parts = by_points(context.term(base))
    if context.scope.domain.dimension == 1 and parts["x"] and context.holds(X > 0):
        root = context.term(call("sqrt", written(parts["x"]))).expr()
        u = (root + at(root, Z)) ** 2 + written(parts[""])
        if excess := context.term(u - base):
            yield tidy(context, u) if parts[""] else u.args[0], written(excess)
