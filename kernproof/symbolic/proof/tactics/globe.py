"""Finds the sphere in a formula of latitudes and longitudes, however that is spelled."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, expand_angles
from kernproof.checker.rules import COSINE, HALF_LINE, with_arccosines
from kernproof.claim.domains import Block, Domain, parse_domain
from kernproof.claim.expr import PI, ZERO, Expr, X, Z, add, at, call, substitute, transform, walk
from kernproof.claim.functions import in_sums
from kernproof.symbolic.forms import product, tidy, written
from kernproof.symbolic.proof.profiles import Profile
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, ratio
from kernproof.symbolic.proof.tactics import profile

MAX_CHARTS = 8  # guesses at the latitude and the longitude

_KINKS = ("max", "min", "where")
_GLOBE = parse_domain("S^2")


def from_angles(goal: Goal) -> Derivation | None:
    """Moves the goal to S^2, times a line for each other entry that it uses."""
    angles = [n.args[0] for n in walk(goal.expr) if _is_wave(n)]
    if len(angles) < 3 or (goal.context.scope.domain.dimension or 0) < 2:
        return None
    if any(map(goal.context.shape, angles)):
        formula = transform(goal.expr, lambda node: _by_entries(goal.context, node))
        angles = [n.args[0] for n in walk(formula) if _is_wave(n)]
    else:
        formula = goal.expr
    formula = transform(formula, _grouped)
    charts = islice(_charts(goal.context, angles), MAX_CHARTS)
    return goal.first(charts, lambda chart: _in_chart(goal, formula, *chart))


def respelled_angle(goal: Goal) -> Derivation | None:
    """An angle from atan2; on a sphere also one from asin, or the sine of half an angle."""
    domain = goal.context.scope.domain
    ops = {node.op for node in walk(goal.expr) if node.points}
    is_sphere = any(block.kind == "sphere" for block in domain.blocks)
    if not (is_sphere or "atan2" in ops):
        return None
    if not (ops & {"asin", "atan2"} or ("acos" in ops and ops & {"sin", "cos"})):
        return None
    plain = (_readable if is_sphere else with_arccosines)(goal.context, goal.expr)
    if goal.context.equal(plain, goal.expr):
        return None
    found = goal.subgoal(plain).prove()
    whole = call("list", goal.expr)
    return goal.by("in_coordinates", found, phi=X, formula=goal.expr, parts=whole, values=whole)


def compactly_supported(goal: Goal) -> Derivation | None:
    """A function of the angle that vanishes from some range on. Its factors are no kernels."""
    angle = call("acos", COSINE)
    nodes = list(walk(goal.expr))
    ops = {node.op for node in nodes if node.points}
    if "acos" not in ops or ops.isdisjoint(_KINKS) or not goal.context.shape(X):
        return None
    g, line = Profile(goal.context, angle)(goal.expr), goal.context.on(HALF_LINE)
    if g is None:
        return None
    kinks = [n.args[0].args if n.op == "where" else n.args for n in walk(g) if n.op in _KINKS]
    gaps = [by_points(line.term(kink[0] - kink[-1])) for kink in kinks]
    slopes = [(gap[""], ratio(line, gap["x"], line.term(X))) for gap in gaps]
    ranges = [tidy(line, written(-start) / written(slope)) for start, slope in slopes if slope]
    powers = [n.args[1] for n in walk(g) if n.op == "^" and n.points and not n.args[1].points]
    ways = [partial(goal.by, "geodesic_askey", c=c, a=a) for c in ranges for a in powers]
    ways += [partial(goal.by, "geodesic_spherical", c=c) for c in ranges]
    return goal.first(ways, lambda way: way()) or profile.on_a_sphere(goal)


def _is_wave(node: Expr) -> bool:
    return (
        node.op in ("sin", "cos")
        and bool(node.points)
        and not any(each.op in ("asin", "acos", "atan2") for each in walk(node))
    )


def _by_entries(context: Context, node: Expr) -> Expr:
    """An entry of sin(x) as the sine of an entry."""
    return context.entries(node)[0] if node.op == "index" else node


def _grouped(node: Expr) -> Expr:
    """With the square of a norm and the waves of a sum each as one node."""
    if node.op == "norm" and len(node.args) == 1 and any(map(_is_wave, walk(node))):
        return in_sums(node)
    if node.op != "+":
        return node
    waves = [term for term in node.args if any(map(_is_wave, walk(term)))]
    rest = [term for term in node.args if term not in waves]
    return Expr("+", (add(waves), *rest)) if waves[1:] and any(t.points for t in rest) else node


def _charts(context: Context, angles: list[Expr]) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a latitude and a longitude. The cosine of a latitude occurs for each point."""
    alone = [angle for angle in angles if angle.points == {"x"}]
    gaps = [written(by_points(context.term(a))["x"]) for a in angles if len(a.points) == 2]
    longitudes = [*(2 * gap for gap in reversed(gaps)), *gaps, *alone]
    pairs = [(a, b) for a in alone for b in longitudes if _entries(a).isdisjoint(_entries(b))]
    if not alone:  # cos(a)*cos(b) was written with the sum and the difference
        pairs = [
            (2 * a, b) for a in gaps for b in longitudes if _entries(a).isdisjoint(_entries(b))
        ]
    yield from dict.fromkeys(pairs)
    yield from dict.fromkeys((PI / 2 - a, b) for a, b in pairs)


def _entries(expr: Expr) -> set[Expr]:
    return {node for node in walk(expr) if node.op == "index"}


def _in_chart(goal: Goal, formula: Expr, latitude: Expr, longitude: Expr) -> Derivation | None:
    context, width = goal.context, call("cos", latitude)
    place = [width * call("cos", longitude), width * call("sin", longitude), call("sin", latitude)]
    cosine = add(each * at(each, Z) for each in place)
    values: dict[Expr, Expr] = {}
    unknown = Expr("param", (), "the cosine")

    def visit(node: Expr) -> None:
        if len(node.points) < 2 or _is_wave(node):
            return
        for arg in node.args:
            visit(arg)
        is_least = node.op in ("+", "sum", "dot", "@") and values.keys().isdisjoint(walk(node))
        if is_least and (value := _in_cosine(context, node, cosine, unknown)):
            values[node] = value

    visit(formula)
    rest = substitute(formula, dict.fromkeys(values, ZERO))
    if not values or (any(map(_is_wave, walk(rest))) and _entries(rest) & _entries(cosine)):
        return None
    others = sorted({entry.data for entry in _entries(rest) if entry.args[0].op == "point"})
    lines = context.scope.domain.lines
    domain = Domain((*_GLOBE.blocks, *(Block("box", 1, lines[i]) for i in others)))
    points = [Expr("slice", (p,), (None, 3)) if others else p for p in (X, Z)]
    values = {k: substitute(v, {unknown: call("dot", *points)}) for k, v in values.items()}
    values |= {p.entry(i): p.entry(3 + j) for j, i in enumerate(others) for p in (X, Z)}
    there = goal.with_less_fuel().subgoal(ZERO, on=domain)
    found = there.subgoal(_readable(there.context, substitute(formula, values))).prove()
    return goal.by(
        "in_coordinates",
        found,
        phi=call("list", *place, *map(X.entry, others)),
        formula=formula,
        parts=call("list", *values),
        values=call("list", *values.values()),
    )


def _in_cosine(context: Context, node: Expr, cosine: Expr, unknown: Expr) -> Expr | None:
    """The node as a + b*c or a + b*c^2, where c is the cosine of the angle between the points."""
    if context.shape(node) or not any(map(_is_wave, walk(node))):
        return None
    trio = call("list", node, at(node, X, X), cosine)
    try:
        term, diagonal, c = map(context.term, (expand_angles(context.normal, trio) or trio).args)
    except UnprovedError:
        return None
    for basis, shown in ((c, unknown), (c * c, unknown**2)) if not diagonal.points else ():
        slope = ratio(context, term - diagonal, basis - context.term(1))
        if slope is not None and not slope.points:
            if diagonal.is_zero:
                return written(-slope) * (1 - shown)
            return written(diagonal - slope) + written(slope) * shown
    return None


def _readable(context: Context, template: Expr) -> Expr:
    """With its angles as acos(dot(x,z)), its chords as norm(x-z), and no idle clipping."""
    size = next((block.size for block in context.scope.domain.blocks if block.kind == "sphere"), 0)
    whole = len(context.scope.domain.blocks) == 1
    x, z = (p if whole else Expr("slice", (p,), (None, size)) for p in (X, Z))
    cosine, chord = call("dot", x, z), call("norm", x - z)

    def plain(node: Expr) -> Expr:
        if len(node.points) < 2 or context.shape(node):
            return node
        if node.op == "acos" and context.holds(call("==", node.args[0], cosine)):
            return call("acos", cosine)
        if node.op in ("*", "/") and (ops := {n.op for n in walk(node) if n.points}) & {"acos"}:
            angle = call("acos", cosine)
            if ops <= {"*", "/", "acos", "dot", "point", "slice"} and angle in walk(node):
                factor = ratio(context, context.term(node), context.term(angle))
                if factor is not None:
                    return product([written(factor), angle])
        if node.op in ("min", "max") and len(node.args) == 2:
            a, b = node.args
            for low, high in ((a, b), (b, a)):
                if context.holds(low <= high):
                    return low if node.op == "min" else high
        if node.op == "sqrt" and context.holds(node.args[0] >= 0):
            factor = ratio(context, context.term(node.args[0]), context.term(chord**2))
            if factor is not None and not factor.points:
                return tidy(context, call("sqrt", written(factor))) * chord
        return node

    return transform(with_arccosines(context, template), plain)
