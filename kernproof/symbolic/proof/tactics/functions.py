"""A function applied to something simpler: exp, a power, log, or one with a known series."""

from __future__ import annotations

from fractions import Fraction

from kernproof.checker import UnprovedError
from kernproof.checker.rules import (
    BERNSTEIN,
    CND,
    HALF_LINE,
    MONOTONE,
    NEGATIVE_OF,
    OPEN_HALF_LINE,
    PSD,
    SERIES,
    Cone,
    formula_of,
)
from kernproof.claim.domains import REALS, Line
from kernproof.claim.expr import ONE, ZERO, E, Expr, X, Z, at, call
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.record import Function
from kernproof.symbolic.forms import (
    distributed,
    factors,
    negated,
    powers,
    product,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, is_joint, rank_one, ratio
from kernproof.symbolic.proof.tactics.closure import plus_slack, scaled


def symmetric(radius: Fraction | int, is_open: bool = False) -> Line:
    return Line(-Fraction(radius), Fraction(radius), is_open, is_open)


def _domain_of(series: Function) -> Line:
    ends = series.bounds(0)
    if not ends:
        return REALS
    return symmetric(ends["<"], is_open=True) if "<" in ends else symmetric(ends["<="])


CLOSED_DISC, OPEN_DISC = symmetric(1), symmetric(1, is_open=True)
BELOW_HALF_PI = symmetric(Fraction("1.57079632"))
_SERIES_ON = {"tan": BELOW_HALF_PI} | {
    name: _domain_of(function) for name, function in FUNCTIONS.items() if function.positive_series
}
_MAYBE_EVEN = ("cosh", "sec", "besseli")


def known(
    goal: Goal, kind: Cone, name: str, on: Line, a: Expr = ZERO, b: Expr = ZERO
) -> Derivation:
    function = goal.subgoal(formula_of(kind, name, a, b), kind, on)
    return function.by("known", name=name, **{k: v for k, v in (("a", a), ("b", b)) if v != ZERO})


def series_of(goal: Goal, name: str, on: Line, inner: Expr, a: Expr = ZERO) -> Derivation:
    """The known series, applied to `inner`, which is to lie in the goal's cone."""
    if inner == X and goal.kind == SERIES:
        return known(goal, SERIES, name, goal.context.scope.domain.lines[0], a)
    function = known(goal, SERIES, name, on, a)
    return goal.subgoal(at(function.expr, inner)).by(
        "series", function, goal.subgoal(inner).prove()
    )


def half_line_function_of(goal: Goal, name: str, inner: Expr, a: Expr = ZERO) -> Derivation | None:
    """The known completely monotone or Bernstein function, whichever the goal needs, of `inner`."""
    kind, rule = (
        (MONOTONE, "monotone_of") if goal.kind.multiplicative else (BERNSTEIN, "bernstein_of")
    )
    if goal.kind not in (PSD, CND, MONOTONE, BERNSTEIN):
        return None
    if inner == X and goal.kind == kind:
        return known(goal, kind, name, goal.context.scope.domain.lines[0], a)
    singular = (kind, name) in ((MONOTONE, "power"), (BERNSTEIN, "log")) or name in (
        "beta",
        "besselk",
    )
    function = known(goal, kind, name, OPEN_HALF_LINE if singular else HALF_LINE, a)
    argument = goal.subgoal(inner, NEGATIVE_OF.get(goal.kind, goal.kind)).prove()
    return goal.subgoal(at(function.expr, inner)).by(rule, function, argument)


def identity(goal: Goal) -> Derivation | None:
    return goal.by("known", name="identity") if goal.expr == X else None


def exponential(goal: Goal) -> Derivation | None:
    op, args = goal.expr.op, goal.expr.args
    if op == "exp" or (op == "^" and args[0] == E):
        return exp_of(goal, args[-1])
    if op == "/" and args[0] == ONE and args[1].op == "exp":
        return exp_of(goal, negated(args[1].args[0]))
    if op != "^" or args[0].points or not args[1].points:
        return None
    base, exponent = args
    if goal.context.holds(base > 0):
        return exp_of(goal, product([call("log", base), exponent]))
    if goal.kind != PSD:
        return None
    if goal.context.holds(base >= 0):
        return goal.by("geometric", goal.subgoal(exponent, CND).prove(), base=base)
    return goal.by("autoregression", phi=X, base=base)


def exp_of(goal: Goal, argument: Expr) -> Derivation | None:
    def by_series() -> Derivation | None:
        parts = by_points(goal.context.term(argument))
        if goal.kind != PSD or parts["xz"] == goal.context.term(argument):
            return series_of(goal, "exp", REALS, argument)
        if not parts["xz"]:
            return None
        core = series_of(goal, "exp", REALS, written(parts["xz"]))
        f = call("exp", written(parts["x"] + parts[""].scaled(Fraction(1, 2))))
        return goal.by("conjugate", core, f=f)

    def by_schoenberg() -> Derivation | None:
        if goal.kind not in NEGATIVE_OF:
            return None
        return goal.by(
            "schoenberg", goal.subgoal(negated(argument), NEGATIVE_OF[goal.kind]).prove()
        )

    if goal.kind == MONOTONE and argument == -X:
        return goal.by("known", name="exp")
    atoms = goal.context.term(argument).atoms
    polynomial = all(atom.op in ("sum", "kernel") for atom in atoms if len(atom.points) == 2)
    rising = goal.kind != MONOTONE and (polynomial or argument.op != "neg")
    return goal.first([by_series, by_schoenberg][:: 1 if rising else -1], lambda way: way())


def power(goal: Goal) -> Derivation | None:
    return goal.first(reversed(list(powers(goal.expr))), lambda pair: _power(goal, *pair))


def _power(goal: Goal, base: Expr, exponent: Expr) -> Derivation | None:
    context = goal.context
    if exponent == ONE:
        return goal.subgoal(base).attempt()
    if base.op == "/" and not base.args[0].points and base.args[0] != ONE:
        top, bottom = (tidy(context, base.args[0] ** exponent), base.args[1] ** negated(exponent))
        return scaled(goal, top, goal.subgoal(bottom).prove())
    if not goal.kind.multiplicative:
        if base.op == "+" and not context.holds(exponent <= 1):
            return _power_of_power_sum(goal, base, exponent) or _bernstein_power(
                goal, base, exponent
            )
        return _bernstein_power(goal, base, exponent)
    if context.holds(exponent <= 0):
        a = tidy(context, negated(exponent))
        ways = [_binomial_series, _reciprocal_power, _by_logarithm, _after_normalising]
        return goal.first(ways, lambda way: way(goal, base, a))
    if context.normal.is_integer(exponent):
        return goal.by("power", goal.subgoal(base).prove(), exponent=exponent)
    goal.search.failures.append(UnprovedError("", call("integer", exponent)))
    return _by_logarithm(goal, base, negated(exponent))


def _bernstein_power(goal: Goal, base: Expr, exponent: Expr) -> Derivation | None:
    return half_line_function_of(goal, "power", base, tidy(goal.context, exponent))


def _power_of_power_sum(goal: Goal, base: Expr, exponent: Expr) -> Derivation | None:
    """(c + w u^a)^p for p up to 1/a, as a power of (1 + v^a)^(1/a) with v a multiple of u."""
    context, parts = goal.context, summands(base)
    c = total(part for part in parts if not part.points)
    varying = [each for part in parts if part.points for each in factors(part)]
    readings = [list(powers(each)) for each in varying if each.points]
    if c == ZERO or len(readings) != 1 or not readings[0]:
        return None
    u, a = readings[0][-1][0], tidy(context, readings[0][-1][1])
    if not context.holds(exponent * a <= 1):
        return None
    w = tidy(context, product([1 / c, *(each for each in varying if not each.points)]))
    inner = half_line_function_of(goal, "power sum", u if w == ONE else w ** (1 / a) * u, a)
    if inner is None:
        return None
    function = known(goal, BERNSTEIN, "power", HALF_LINE, tidy(context, exponent * a))
    found = goal.subgoal(at(function.expr, inner.expr)).by("bernstein_of", function, inner)
    return scaled(goal, c**exponent, found)


def _below_a_constant(goal: Goal, expr: Expr) -> tuple[Expr, Expr] | None:
    """(c, k) with the expression equal to c*(1 - k), for its constant part c."""
    term = goal.context.term(expr)
    c = by_points(term)[""]
    if not c or goal.kind == MONOTONE or not goal.context.signs.shows(c, ">"):
        return None
    return written(c), tidy(goal.context, 1 - expr / written(c))


def _binomial_series(goal: Goal, base: Expr, a: Expr) -> Derivation | None:
    split = _below_a_constant(goal, base)
    if split is None:
        return None
    found = series_of(goal, "binomial", OPEN_DISC, split[1], a)
    return scaled(goal, tidy(goal.context, split[0] ** negated(a)), found)


def _after_normalising(goal: Goal, base: Expr, a: Expr) -> Derivation | None:
    """(f(x) f(z) - k)^(-a) is a series in the normalised kernel k/(f(x) f(z))."""
    context, parts = goal.context, summands(base)
    lone = [part for part in parts if not any(map(is_joint, context.term(part).atoms))]
    lone = [part for part in lone if all(len(each.points) < 2 for each in factors(part))]
    split = rank_one(context, context.term(total(lone))) if 0 < len(lone) < len(parts) else None
    if goal.kind != PSD or split is None or not split[1].points:
        return None
    c, f = split
    f = tidy(context, call("sqrt", c) * call("abs", f))
    rest = total(negated(part) for part in parts if part not in lone)
    found = series_of(goal, "binomial", OPEN_DISC, product([1 / f, rest, 1 / at(f, Z)]), a)
    return goal.by("conjugate", found, f=f ** negated(a))


def _reciprocal_power(goal: Goal, base: Expr, a: Expr) -> Derivation | None:
    return half_line_function_of(goal, "power", base, a)


def _by_logarithm(goal: Goal, base: Expr, a: Expr) -> Derivation | None:
    """base^(-a) as exp(-a*log(base)), for a base whose logarithm is known."""
    if base.op not in ("gcd", "where") and not _raised_cosh(base):
        return None
    return exp_of(goal, product([negated(a), call("log", base)]))


def logarithm(goal: Goal) -> Derivation | None:
    """log(u) in the negative cones, -log(1 - k) and log(gcd) in the others."""
    expr, context = goal.expr, goal.context
    if goal.kind.multiplicative and expr.op == "neg" and expr.args[0].op == "log":
        split = _below_a_constant(goal, expr.args[0].args[0])
        return series_of(goal, "log", OPEN_DISC, split[1]) if split and split[0] == ONE else None
    if expr.op != "log":
        return None
    (inner,) = expr.args
    if goal.kind == PSD and inner.op == "gcd":
        return goal.by("common_divisors", phi=at(inner.args[0], X, X))
    if goal.kind.multiplicative:
        return None
    if found := _raised_cosh(inner):
        return half_line_function_of(goal, "log cosh", tidy(context, found[0] ** 2), found[1])
    return half_line_function_of(goal, "log", inner)


def _raised_cosh(expr: Expr) -> tuple[Expr, Expr] | None:
    """(u, a), if it is cosh(u) + a."""
    parts = summands(expr)
    varying = [part for part in parts if part.points]
    if [part.op for part in varying] != ["cosh"]:
        return None
    return varying[0].args[0], total(part for part in parts if not part.points)


def known_series(goal: Goal) -> Derivation | None:
    expr = goal.expr
    if expr.op in _SERIES_ON:
        name, on, inner, a = expr.op, _SERIES_ON[expr.op], expr.args[0], ZERO
    elif expr.op == "besseli" and not expr.args[0].points:
        name, on, inner, a = "besseli", REALS, expr.args[1], expr.args[0]
    elif expr.op == "/" and expr.args[0] == ONE and expr.args[1].op == "cos":
        name, on, inner, a = "sec", BELOW_HALF_PI, expr.args[1].args[0], ZERO
    elif expr.op == "/" and (expr.args[0].op, expr.args[1].op) == ("sin", "cos"):
        name, on, inner, a = "tan", BELOW_HALF_PI, expr.args[0].args[0], ZERO
    else:
        return None
    inners = [inner, _unsigned(goal, inner)] if name in _MAYBE_EVEN else [inner]
    return goal.first(
        dict.fromkeys(inners), lambda each: goal.restate(series_of(goal, name, on, each, a))
    )


def _unsigned(goal: Goal, expr: Expr) -> Expr:
    """The expression without the sign of its constant factor, which an even function ignores."""
    parts = factors(expr)
    c = product(part for part in parts if not part.points)
    if goal.context.holds(c >= 0):
        return expr
    return product([tidy(goal.context, call("abs", c)), *(part for part in parts if part.points)])


def gamma_ratio(goal: Goal) -> Derivation | None:
    """gamma(u)/gamma(u + a)."""
    parts = factors(goal.expr)
    above = [part for part in parts if part.op == "gamma"]
    below = [part.args[1] for part in parts if part.op == "/" and part.args[1].op == "gamma"]
    if not (len(parts) == 2 and above and below):
        return None
    (u,), (v,) = above[0].args, below[0].args
    return half_line_function_of(goal, "beta", u, written(goal.context.term(v - u)))


def constant_less_root(goal: Goal) -> Derivation | None:
    """c - b (1 - k)^a is (c - b) + b (1 - (1 - k)^a), a series in k."""
    context, parts = goal.context, distributed(goal.expr)
    varying = [part for part in parts if part.points]
    roots = [each for part in varying for each in factors(part) if each.points]
    if len(roots) != 1 or len(parts) < 2:
        return None
    for base, exponent in list(powers(roots[0]))[:1]:
        if (split := _below_a_constant(goal, base)) and context.holds(exponent <= 1):
            found = series_of(goal, "root", CLOSED_DISC, split[1], exponent)
            weight = ratio(context, context.term(varying[0]), context.term(found.expr - 1))
            if weight:
                slack = goal.term - weight * context.term(found.expr)
                return plus_slack(goal, [scaled(goal, written(weight), found)], slack)
    return None
