"""Reads a kernel as a function of a simpler one, and asks what that function must then be."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from kernproof.checker.algebra import NOUGHT, Interval, Term, expand_angles
from kernproof.checker.rules import (
    BERNSTEIN,
    CND,
    COSINE,
    HALF_LINE,
    MONOTONE,
    OPEN_HALF_LINE,
    PSD,
    SERIES,
    Cone,
    gegenbauer_coefficients,
    mean_power,
    radial,
    sphere_dimension,
)
from kernproof.claim.domains import REALS, Line
from kernproof.claim.expr import ONE, ZERO, Expr, X, Z, at, call, substitute, transform, walk
from kernproof.symbolic.forms import (
    BOTH,
    HOLE,
    distributed,
    factors,
    is_defined,
    negated,
    powers,
    product,
    raised,
    summands,
    tidy,
    total,
    written,
)
from kernproof.symbolic.proof.profiles import Profile, embedding, profiles
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, collect, ratio
from kernproof.symbolic.proof.tactics.closure import joined, scaled
from kernproof.symbolic.proof.tactics.functions import CLOSED_DISC, OPEN_DISC, symmetric


def function_of_inner_kernel(goal: Goal) -> Derivation | None:
    if not goal.first_try("profile", goal.expr):
        return None
    ways = [_by_half_line, _by_series, _by_distance] if goal.kind == PSD else [_by_half_line]
    options = ((way, pair) for pair in profiles(goal.context, goal.expr) for way in ways)
    return goal.first(options, lambda option: option[0](goal, *option[1]))


def _either_sign(g: Expr, core: Expr) -> Iterator[tuple[Expr, Expr]]:
    yield g, core
    yield at(g, -X), negated(core)


def _by_half_line(goal: Goal, profile: Expr, inner: Expr) -> Derivation | None:
    context = goal.context
    kind, rule = (MONOTONE, "monotone_of") if goal.kind == PSD else (BERNSTEIN, "bernstein_of")
    for g, core in _either_sign(profile, inner):
        diagonal = at(core, X, X)
        if context.holds(diagonal >= 0) and (psi := goal.subgoal(core, CND).attempt()):
            line = OPEN_HALF_LINE if context.holds(diagonal > 0) else HALF_LINE
            function = goal.subgoal(simplify_substitution(g), kind, line)
            function.context.require_defined(function.expr)
            is_doubtful = context.scope.domain.named_dimension  # the dimension is likely to matter
            found = function.attempt_doubtful() if is_doubtful else function.attempt()
            return found and goal.by(rule, found, psi)
    return None


def _by_series(goal: Goal, profile: Expr, inner: Expr) -> Derivation | None:
    context = goal.context
    for g, core in _either_sign(profile, inner):
        diagonal = at(core, X, X)
        if context.term(diagonal) and context.holds(diagonal >= 0):
            kernel = goal.subgoal(core).attempt()
            if kernel:
                function = goal.subgoal(
                    simplify_substitution(g, nonnegative=False),
                    SERIES,
                    series_interval(goal, core),
                )
                function.context.require_defined(function.expr)
                found = function.attempt_doubtful()  # a core further out may still need the effort
                if found and not is_defined(context, goal.expr):
                    # It may be defined by the bound on the core, which earlier forms did not have.
                    context.normal.learn(core, Interval.of(function.context.scope.domain.lines[0]))
                return found and goal.by("series", found, kernel)
    return None


def below_a_sill(goal: Goal) -> Derivation | None:
    """g(c - k), for a kernel k whose diagonal is c, where -g is a Bernstein function."""
    roots = (node.args[0] for node in walk(goal.expr) if node.op == "sqrt" or _is_root(node))
    gaps = (each for root in roots for each in factors(root) if each.op == "+")
    return goal.first(
        dict.fromkeys(gap for gap in gaps if gap.points == BOTH), lambda gap: _by_sill(goal, gap)
    )


def _is_root(node: Expr) -> bool:
    return node.op == "^" and not node.args[1].points and node.args[1].op != "num"


def _by_sill(goal: Goal, gap: Expr) -> Derivation | None:
    context, g = goal.context, substitute(goal.expr, {gap: HOLE})
    c = total(part for part in summands(gap) if not part.points)
    if g.points or c == ZERO or context.shape(gap) or context.term(at(gap, X, X)):
        return None
    floor = tidy(context, substitute(g, {HOLE: c}))
    context.require(floor >= 0)
    function = goal.subgoal(negated(substitute(g, {HOLE: X})), BERNSTEIN, HALF_LINE).prove()
    kernel = goal.subgoal(total(negated(part) for part in summands(gap) if part.points)).prove()
    rise = goal.subgoal(total([goal.expr, negated(floor)]))
    found = rise.by("increment", function, kernel, f=tidy(context, c / 2))
    return goal.by("plus", goal.subgoal(floor).prove(), found)


def series_interval(goal: Goal, kernel: Expr) -> Line:
    """An interval for a series that holds the values of a PSD kernel."""
    context, diagonal = goal.context, at(kernel, X, X)
    bounds = context.signs.range(context.term(diagonal))
    if bounds.bounded and Fraction(bounds.high).denominator < 10**6 and bounds.high:
        line = symmetric(Fraction(bounds.high), bounds.high_open)
    else:
        line = REALS
    if line.high is None or line.high >= 1:
        line = (
            OPEN_DISC
            if context.holds(diagonal < 1)
            else CLOSED_DISC
            if context.holds(diagonal <= 1)
            else line
        )
    if context.signs.by_intervals(context.term(kernel), ">="):
        return Line(Fraction(0), line.high, False, line.high_open)
    return line


def _by_distance(goal: Goal, g: Expr, core: Expr) -> Derivation | None:
    found = embedding(goal.context, core)
    kind = found and _radial_cone(goal, found[1])
    if not (found and kind):
        return None
    c, phi = found
    function = goal.subgoal(simplify_substitution(at(g, product([c, X**2]))), kind, HALF_LINE)
    function.context.require_defined(function.expr)
    return goal.by("isotropic", function.prove(), phi=phi)


def _radial_cone(goal: Goal, phi: Expr) -> Cone | None:
    if length := goal.context.length(phi):
        return radial(length)
    named = goal.context.scope.domain.named_dimension
    if named is None:
        return None
    name, *others = named.args or [named]
    return radial(1 + sum(int(each.data) for each in others), name.data)


def simplify_substitution(function: Expr, nonnegative: bool = True) -> Expr:
    """Undoes what substitution leaves behind, such as sqrt(x)^2."""
    root = call("sqrt", X)
    plainer = {call("neg", -X): X, root**2: X}
    if nonnegative:
        plainer |= {call("abs", X): X, call("abs", root): root, call("sqrt", X**2): X}
    return transform(function, lambda node: plainer.get(node, node))


def on_a_sphere(goal: Goal) -> Derivation | None:
    (block, *others) = goal.context.scope.domain.blocks
    if block.kind != "sphere" or block.size is None or others:
        return None
    dimension = sphere_dimension(goal.context)
    return goal.first([_gegenbauer, _geodesic, _mean_distance], lambda way: way(goal, dimension))


def _gegenbauer(goal: Goal, dimension: int) -> Derivation | None:
    g = Profile(goal.context, COSINE)(goal.expr)
    if g is None:
        return None
    line = goal.context.on(CLOSED_DISC)
    (t,) = line.term(X).atoms
    parts = collect(line.term(expand_angles(line.normal, g) or g), lambda atom: atom.points)
    if any(atom != t or e.denominator > 1 or e < 0 for m in parts for atom, e in m):
        return None
    coefficients = {int(m[0][1]) if m else 0: c for m, c in parts.items()}
    found = []
    for degree in range(max(coefficients, default=0), -1, -1):
        basis = gegenbauer_coefficients(degree, dimension)
        weight = coefficients.get(degree, NOUGHT).scaled(1 / basis[-1])
        for k, c in enumerate(basis):
            coefficients[k] = coefficients.get(k, NOUGHT) - weight.scaled(c)
        if not weight.is_zero:
            polynomial = Term.sum((t.term**k).scaled(c) for k, c in enumerate(basis))
            basic = goal.subgoal(at(written(polynomial), COSINE)).by("gegenbauer", degree=degree)
            found.append(scaled(goal, written(weight), basic))
    return joined(goal, "plus", found) if found else None


def _geodesic(goal: Goal, dimension: int) -> Derivation | None:
    g = Profile(goal.context, call("acos", COSINE))(goal.expr)
    if g is None:
        return None
    return goal.by("geodesic", goal.subgoal(g, radial(dimension | 1), HALF_LINE).prove())


def _mean_distance(goal: Goal, dimension: int) -> Derivation | None:
    """A constant less a multiple of a power of the distance."""
    context, constant = goal.context, by_points(goal.term)[""]
    exponents = (e for node in walk(goal.expr) if node.points == BOTH for _, e in powers(node))

    def with_exponent(a: Expr) -> Derivation | None:
        power = call("norm", X - Z) ** a
        c = ratio(context, constant - goal.term, context.term(power))
        if not c:
            return None
        mean = context.term(mean_power(dimension, a))
        found = goal.subgoal(written(mean) - tidy(context, power)).by("mean_distance", a=a)
        rest = [goal.subgoal(written(slack)).prove()] if (slack := constant - c * mean) else []
        return joined(goal, "plus", [scaled(goal, written(c), found), *rest])

    return goal.first(dict.fromkeys(tidy(context, 2 * e) for e in exponents), with_exponent)


def scales_outside_matrices(goal: Goal) -> Derivation | None:
    """u @ inv(c*S) @ v as (u @ inv(S) @ v)/c, and det(c*S) as c^n det(S), where c varies."""
    context = goal.context

    def outside(node: Expr) -> Expr:
        left = node.args[0] if node.op == "@" and node.args[0].op == "@" else None
        if left and (inverse := left.args[1]).op == "inv" and inverse.points:
            c, core = context.normal.arrays.scale_and_matrix(inverse.args[0])
            return node if c == ONE else left.args[0] @ call("inv", core) @ node.args[1] / c
        if node.op == "det" and node.points:
            c, core = context.normal.arrays.scale_and_matrix(node.args[0])
            rows = context.normal.arrays.length(context.shape(core)[0], X)
            return node if c == ONE else c ** written(rows) * call("det", core)
        return node

    plainer = transform(goal.expr, outside)
    return None if plainer == goal.expr else goal.subgoal(plainer).attempt()


def varying_scale(goal: Goal) -> Derivation | None:
    """A distance divided by a scale that depends on both points: Gibbs, Paciorek, Gneiting."""
    quotients = [node for node in walk(goal.expr) if node.op in ("*", "/") and node != goal.expr]
    return goal.first(quotients, lambda node: _varying_scale(goal, node))


def _varying_scale(goal: Goal, quotient: Expr) -> Derivation | None:
    context, parts = goal.context, factors(quotient)
    joint = [part for part in parts if part.points]
    if context.shape(quotient) or len(joint) < 2 or any(part.points != BOTH for part in joint):
        return None
    gaps = [part for part in joint if part.op != "/" and not context.term(at(part, X, X))]
    if len(gaps) != 1:
        return None
    scale = product(
        1 / part if part.op != "/" else part.args[1] for part in joint if part != gaps[0]
    )
    if scale.op == "/" and scale.args[1].op == "+":
        scale = written(context.algebra.canonical(context.term(scale)))
    for base, exponent in [(gaps[0], ONE), *powers(gaps[0])]:
        if found := embedding(context, base):
            c, phi = found
            root, times = next(powers(scale), (scale, ONE))
            psi = raised(root, tidy(context, times / exponent))
            t = product([*(p for p in parts if not p.points), raised(product([c, X]), exponent)])
            return _gneiting(goal, quotient, t, psi, phi)
    return None


def _gneiting(goal: Goal, quotient: Expr, t: Expr, psi: Expr, phi: Expr) -> Derivation | None:
    """`quotient` is the function `t` of norm(phi(x) - phi(z))^2/psi."""
    context = goal.context
    parts = [each for part in factors(goal.expr) for each in _exponentials_apart(part)]
    inside = [part for part in parts if quotient in walk(part)]
    g = substitute(product(inside), {quotient: HOLE})
    length = context.term(call("sum", phi**0))
    if g.points or length.expr().points:
        return None
    function = goal.subgoal(substitute(g, {HOLE: t}), MONOTONE, HALF_LINE).prove()
    weight = raised(psi, written(length.scaled(Fraction(1, 2))))
    mixture = goal.subgoal(product([*inside, 1 / weight]))
    found = [mixture.by("gneiting", function, goal.subgoal(psi, CND).prove(), phi=phi)]
    outside = [part for part in parts if part not in inside]
    rest = written(context.algebra.canonical(context.term(product([*outside, weight]))))
    for base, exponent in powers(product(outside)):
        if base == psi and rest != ONE:  # a normal form would take its whole powers apart
            rest = psi ** tidy(context, exponent + written(length) / 2)
    found += [] if rest == ONE else [goal.with_less_fuel().subgoal(rest).prove()]
    return joined(goal, "times", found)


def _exponentials_apart(factor: Expr) -> list[Expr]:
    if factor.op != "exp":
        return [factor]
    return [call("exp", part) for part in distributed(factor.args[0])]
