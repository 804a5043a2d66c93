"""Functions of one number, by their derivatives and by their limits at 0."""

from __future__ import annotations

from kernproof.checker.algebra import Term, interior, interval_of, negation, slope
from kernproof.checker.rules import (
    BERNSTEIN,
    HALF_LINE,
    MONOTONE,
    OPEN_HALF_LINE,
    SERIES,
    formula_of,
    inner_interval,
    taylor_polynomial,
)
from kernproof.claim.domains import REALS
from kernproof.claim.expr import ONE, ZERO, Expr, X, at, call, number, substitute, transform, walk
from kernproof.symbolic.forms import (
    HOLE,
    factors,
    is_defined,
    negated,
    product,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import (
    cancelled,
    collect,
    polynomial_degree,
    ratio,
)
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.functions import half_line_function_of
from kernproof.symbolic.proof.tactics.profile import simplify_substitution


def _derivative(goal: Goal, function: Expr) -> Expr:
    inside = interior(goal.context)
    return written(cancelled(inside, inside.term(slope(inside, written(inside.term(function))))))


def _is_polynomial_times_exponential(term: Term) -> bool:
    varying = [(atom, e) for monomial, _ in term for atom, e in monomial if atom.points]
    return all(atom.op == "exp" or (atom.op == "point" and e > 0) for atom, e in varying)


def _derivative_cost(goal: Goal) -> int:
    """A derivative costs nothing while it lowers the degree of a polynomial part."""
    parts = collect(goal.term, lambda atom: atom.points and atom.op != "point")
    shrinks = any(c.points for m, c in parts.items() if not m or len(parts) == 1)
    shrinks &= goal.kind == MONOTONE or () in parts
    return 0 if shrinks and _is_polynomial_times_exponential(goal.term) else 1


def monotone_by_derivative(goal: Goal) -> Derivation | None:
    """f is completely monotone if f >= 0 and -f' is completely monotone."""
    if not (goal.fuel and goal.first_try("derivative", goal.term)):
        return None
    f = _smooth_form(goal)
    premise = goal.derivative(
        _derivative(goal, -f), MONOTONE, OPEN_HALF_LINE, _derivative_cost(goal)
    )
    return goal.by("falling", premise.prove(), f=f)


def bernstein_by_derivative(goal: Goal) -> Derivation | None:
    """f is a Bernstein function if f >= 0 and f' is completely monotone."""
    if not (goal.fuel and goal.first_try("derivative", goal.term)):
        return None
    f = _smooth_form(goal)
    premise = goal.derivative(_derivative(goal, f), MONOTONE, OPEN_HALF_LINE, 1)
    return goal.by("integrate", premise.prove(), f=f)


def series_by_derivative(goal: Goal) -> Derivation | None:
    """f has no negative coefficient if f(0) >= 0 and f' has none."""
    if not (goal.fuel and goal.first_try("derivative", goal.term)):
        return None
    f = _smooth_form(goal)
    goal.context.require(at(f, 0) >= 0)
    line = inner_interval(interval_of(goal.context))
    premise = goal.derivative(_derivative(goal, f), SERIES, line, _derivative_cost(goal))
    premise.context.require_defined(premise.expr)
    return goal.by("integrate_series", premise.prove(), f=f)


def series_minus_polynomial(goal: Goal) -> Derivation | None:
    """A series minus a polynomial that its first terms cover, as exp(x) - 1 - x."""
    context, parts = goal.context, summands(goal.expr)
    degrees = {part: polynomial_degree(context.term(part)) for part in parts}
    f = total(part for part in parts if degrees[part] is None)
    order = 1 + max((degree for degree in degrees.values() if degree is not None), default=-1)
    if not (order and f.points and goal.first_try("tail", goal.term)):
        return None
    head = context.term(taylor_polynomial(context, f, order))
    rest = goal.term - context.term(f) + head
    found = [goal.subgoal(written(rest)).prove()] if rest else []
    tail = goal.subgoal(f - written(head)).by("tail", goal.subgoal(f).prove(), order=order)
    return joined(goal, "plus", [tail, *found])


def periodic_derivatives(goal: Goal) -> Derivation | None:
    """Four derivatives bring sin(b*x) and cos(b*x) back, times b^4, so they drop out."""
    waves = [atom for atom in goal.term.atoms if atom.op in ("sin", "cos") and atom.points]
    if not (waves and goal.fuel and goal.first_try("recurrence", goal.term)):
        return None
    line, f = goal.context.on(REALS), _smooth_form(goal)
    factor = written(line.term(slope(line, written(waves[0].args[0])) ** 4))
    if factor.points:
        return None
    fourth = f
    for _ in range(4):
        goal.context.require(at(fourth, 0) >= 0)
        fourth = slope(line, fourth)
    rest = goal.derivative(written(line.term(fourth - factor * f)), SERIES, REALS, 1)
    return goal.by("recurrence", rest.prove(), f=f, order=4, factor=factor)


def _smooth_form(goal: Goal) -> Expr:
    """The normal form if the formula has an abs, min or the like, which may cancel there."""
    kinked = any(node.op in ("abs", "min", "max", "where", "norm") for node in walk(goal.expr))
    return written(goal.term) if kinked else goal.expr


def as_cosh_and_sinh(goal: Goal) -> Derivation | None:
    """exp(-u) as cosh(u) - sinh(u), where it stands beside exp(u)."""
    parts, waves = [], dict[Term, tuple[Term, Term]]()
    for monomial, c in collect(goal.term, lambda atom: atom.op == "exp" and atom.points).items():
        u = Term.sum(atom.args[0].scaled(e) for atom, e in monomial)
        sign = 1 if u.primitive[0] > 0 else -1
        even, odd = waves.get(u.scaled(sign), (Term({}), Term({})))
        waves[u.scaled(sign)] = even + c, odd + c.scaled(sign)
        parts.append(sign)
    if -1 not in parts or not goal.first_try("hyperbolic", goal.term):
        return None
    terms = [
        product([written(c), call(name, written(u)) if u else ONE])
        for u, pair in waves.items()
        for name, c in zip(("cosh", "sinh") if u else ("cosh",), pair, strict=False)
        if c
    ]
    return goal.subgoal(total(terms)).attempt()


def even_series_at_sqrt(goal: Goal) -> Derivation | None:
    """An even series at sqrt(x)."""
    if call("sqrt", X) not in walk(written(goal.term)) or not goal.first_try("root", goal.term):
        return None
    even = goal.context.on(HALF_LINE).term(at(goal.expr, X**2))
    return goal.by("even_series", goal.subgoal(written(even), on=REALS).prove())


def series_divided_by_x(goal: Goal) -> Derivation | None:
    """where(x == 0, f'(0), f(x)/x)."""
    if goal.expr.op != "where":
        return None
    away = goal.context.given(call("!=", X, 0))
    f = written(away.algebra.canonical(away.term(X * goal.expr)))
    return goal.by("divide_series", goal.with_less_fuel().subgoal(f).prove())


def quotient_by_power(goal: Goal) -> Derivation | None:
    """f(x)/x^a, where f(0) = 0."""
    inside = interior(goal.context)
    term = inside.term(goal.expr)
    a = -min((e for atom, e in term.fraction[1] if atom.op == "point"), default=0)
    if not a or not goal.first_try("average", goal.term):
        return None
    f = written(inside.term(X ** number(a)) * term)
    closed = goal.subgoal(
        written(inside.term(_derivative(goal, f) * X ** number(1 - a))), on=HALF_LINE
    )
    closed.context.require_equal(at(f, 0), 0)
    closed.context.require_defined(closed.expr)
    return goal.by("average", closed.with_less_fuel(min(closed.fuel, 1)).prove(), f=f, a=number(a))


def remove_singularity(goal: Goal) -> Derivation | None:
    """A quotient such as sin(u)/u or u^a besselk(a,u), as the function that is continuous at 0."""
    inside = interior(goal.context)
    away = written(inside.term(goal.expr))
    if not goal.first_try("filled", inside.term(goal.expr)):
        return None
    holes: dict[Expr, Expr] = {}

    def with_hole(node: Expr) -> Expr:
        form = _through_a_regular_function(goal, node) if node.points else None
        if form is None:
            return node
        hole = Expr("param", (), f"·{len(holes)}")
        holes[hole] = form[1]
        return substitute(form[0], {HOLE: hole})

    open_form = transform(goal.expr if goal.expr.op != "where" else away, with_hole)
    if not holes:
        return None
    positive = inside.given(*(hole > 0 for hole in holes))
    regular = written(positive.algebra.canonical(positive.term(open_form)))
    parts = factors(simplify_substitution(substitute(regular, holes)))
    for part in parts:
        goal.first_try("filled", inside.term(part))
    return goal.with_less_fuel().subgoal(product(parts)).attempt()


def _through_a_regular_function(goal: Goal, node: Expr) -> tuple[Expr, Expr] | None:
    """The node in terms of a hole, and the function, regular at 0, for which the hole stands."""
    op, args, radial = node.op, node.args, goal.kind.name == "radial"
    if op == "besselk" and not radial:
        a, u = args
        return HOLE / u**a, at(formula_of(MONOTONE, "matern", a), u**2)
    if op == "besselj" and radial and args[0] != ZERO:
        a, u = args
        return HOLE * u**a, at(formula_of(goal.kind, "besselj", a), u)
    if op == "sin" and radial:
        return HOLE * args[0], call("sinc", args[0])
    if op == "cos" and radial and not any(n.op == "sin" for n in walk(goal.expr)):
        return 1 - (args[0] * HOLE) ** 2 / 2, call("sinc", args[0] / 2)
    return None


def damped_polynomial(goal: Goal) -> Derivation | None:
    """A polynomial times one exponential, such as a Matérn function. Its terms fail alone."""
    inner = [atom for atom in goal.term.atoms if atom.points and atom.args]
    if len(goal.term) < 2 or [atom.op for atom in inner] != ["exp"]:
        return None
    exponents = {dict(monomial).get(inner[0]) for monomial, _ in goal.term}
    return monotone_by_derivative(goal) if len(exponents) == 1 else None


def matern_function(goal: Goal) -> Derivation | None:
    """The forms of u^a besselk(a,u) that `remove_singularity` writes."""
    bessel = [node for node in walk(goal.expr) if node.op == "besselk"]
    if len(bessel) != 1 or bessel[0].args[0].points:
        return None
    a, u = bessel[0].args
    context = goal.context
    square = written(interior(context).term(u**2))
    options = [("matern", square, a), ("rough matern", u, a)]
    if context.holds(u > 0):
        options += [("besselk", square, a), ("besselk", square, negated(a))]
    for name, inner, order in options:
        form = at(formula_of(MONOTONE, name, order), inner)
        if not name.endswith("matern") or context.holds(order > 0):
            inside = interior(context)
            c = ratio(inside, inside.term(goal.expr), inside.term(form))
            if c and (found := _if_proved(goal, name, inner, order)):
                return scaled(goal, written(c), found)
    return None


def _if_proved(goal: Goal, name: str, inner: Expr, a: Expr) -> Derivation | None:
    return goal.first([name], lambda each: half_line_function_of(goal, each, inner, a))


def continuous_form(goal: Goal) -> Derivation | None:
    """A function with its own case at 0, where its normal form needs none."""
    if goal.expr.op != "where" or not goal.first_try("continuous", goal.expr):
        return None
    inside = interior(goal.context)

    def upside_down(node: Expr) -> Expr:
        """A power of what is infinite at 0, as one of its reciprocal, whose range is plain."""
        if node.op != "^" or node.args[0].op != "+" or is_defined(goal.context, node.args[0]):
            return node
        base = written(inside.algebra.canonical(inside.term(1 / node.args[0])))
        return base ** tidy(inside, -node.args[1])

    def restated(form: Expr) -> Derivation | None:
        goal.context.require_equal(form, goal.expr)
        return goal.subgoal(form).attempt()

    test, then, otherwise = goal.expr.args
    if inside.holds(test) or inside.holds(negation(test)):
        typed = transform(then if inside.holds(test) else otherwise, upside_down)
        return goal.first([typed, written(inside.term(typed))], restated)
    return None


def hyperbolic_quotient(goal: Goal) -> Derivation | None:
    """Powers of 1/cosh(u) and of u/sinh(u), however they are written with exponentials."""
    inside = interior(goal.context)
    term = inside.term(goal.expr)
    sums = [(atom.args[0], e) for atom, e in term.factors[1] if atom.op == "group" and e < 0]
    sums = [(base, e) for base, e in sums if len(base) == 2 and base.offset and base.points]
    if not sums or any(atom.op != "exp" for base, _ in sums for atom in base.atoms):
        return None
    if not goal.first_try("hyperbolic", goal.term):
        return None
    base, exponent = sums[0]
    (monomial,) = (m for m in base.parts if m)
    u = written(Term.sum(atom.args[0].scaled(e) for atom, e in monomial))

    def with_factor(option: tuple[str, Expr]) -> Derivation | None:
        name, half = option
        square = written(inside.term(half**2))
        logarithm = half_line_function_of(goal.subgoal(goal.expr, BERNSTEIN), name, square)
        assert logarithm is not None
        logarithm = scaled(goal.subgoal(goal.expr, BERNSTEIN), number(-exponent), logarithm)
        factor = goal.subgoal(call("exp", -logarithm.expr)).by("schoenberg", logarithm)
        rest = written(inside.algebra.canonical(inside.term(goal.expr / factor.expr)))
        goal.context.require_defined(rest)
        return goal.by("times", factor, goal.with_less_fuel().subgoal(rest).prove())

    return goal.first(
        [("log sinh", u), ("log sinh", u / 2), ("log cosh", u / 2)][::-1], with_factor
    )
