"""Finds a linear operator on both sides of a simpler kernel, typed with `diff` or written out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product as each_of

from kernproof.checker.algebra import (
    NOUGHT,
    Term,
    extended_to_zero,
    interior,
    partial_derivative,
    rows_of,
)
from kernproof.checker.rules import BLOCK, HALF_LINE, MONOTONE, PSD
from kernproof.claim.expr import (
    ONE,
    ZERO,
    Expr,
    X,
    Z,
    add,
    at,
    call,
    parameter,
    substitute,
    transform,
    walk,
)
from kernproof.symbolic.forms import BOTH, negated, powers, product, raised, tidy, written
from kernproof.symbolic.proof.search import Derivation, Goal
from kernproof.symbolic.proof.separation import by_points, cancelled, is_separable, ratio, squares
from kernproof.symbolic.proof.tactics.closure import joined, scaled, up_to_a_factor
from kernproof.symbolic.proof.tactics.profile import simplify_substitution

F = parameter("f_")  # the function that an operator is shown on
MAX_GUESSES = 6  # at the kernel under an operator, and at its coefficients
MAX_OUTPUTS = 12


def typed_derivatives(goal: Goal) -> Derivation | None:
    """Reads each diff(k, x, z) as a symbol at x times one at z, and completes squares."""
    if not goal.search.derivatives:
        return None
    typed = substitute(goal.expr, goal.search.derivatives)
    bodies = {node.args[0] for node in walk(typed) if node.op == "diff"}
    if len(bodies) != 1 or not goal.context.scope.domain.dimension:
        return None
    (kernel,) = bodies
    context, meanings = goal.context, {}

    def symbol(meaning: Expr, point: Expr) -> Expr:
        meanings[f"·{meaning}"] = meaning
        return Expr("function", (point,), f"·{meaning}")

    def product_of_symbols(variables: list[Expr]) -> Expr:
        sides = ([at(v, X, X) for v in variables if v.points == point.points] for point in (X, Z))
        left, right = (call("diff", F, *sorted(by, key=str)) if by else F for by in sides)
        return symbol(left, X) * symbol(right, Z)

    def with_symbols(node: Expr) -> Expr:
        choices = each_of(*map(context.entries, node.args[1:]))
        entries = [product_of_symbols(list(variables)) for variables in choices]
        *_, width = shape = context.shape(node) or (1,)
        rows = [
            call("list", *entries[i:][: int(width)]) for i in range(0, len(entries), int(width))
        ]
        return call("list", *rows) if len(shape) == 2 else rows[0] if entries[1:] else entries[0]

    symbols = {node: with_symbols(node) for node in walk(typed) if node.op == "diff"}
    form = substitute(typed, {**symbols, kernel: product_of_symbols([])})
    rows = rows_of(context, form) if goal.kind == BLOCK else [[form]]
    marks = [Expr("function", (X,), f"·{index}") for index in range(len(rows))]
    term = context.term(
        add(
            u * entry * at(v, Z)
            for u, row in zip(marks, rows, strict=True)
            for v, entry in zip(marks, row, strict=True)
        )
    )

    def with_meaning(node: Expr) -> Expr:
        return meanings.get(node.data, node) if node.op == "function" else node

    found = []
    for weight, side in (squares(context, term) or []) if is_separable(term) else []:
        picks = ({each: ONE if each == mark else ZERO for each in marks} for mark in marks)
        parts = [written(context.term(substitute(side.expr(), pick))) for pick in picks]
        operator = call("list", *parts) if goal.kind == BLOCK else parts[0]
        step = _applied(goal, kernel, transform(operator, with_meaning))
        found.append(scaled(goal, written(weight), step))
    return joined(goal, "plus", found) if found else None


def _applied(goal: Goal, kernel: Expr, operator: Expr) -> Derivation:
    premise = goal.with_less_fuel().subgoal(kernel, PSD).prove()
    return goal.stating("linear_operator", premise, f=F, operator=operator)


def values_and_slopes(goal: Goal) -> Derivation | None:
    """A process beside its derivatives, which follow it or come before it."""
    rows, entries = rows_of(goal.context, goal.expr), goal.context.entries(X)
    first = [call("diff", F, entry) for entry in entries]
    orders = [[call("diff", F, *[entry] * count) for entry in entries] for count in (2, 3)]
    operators = [F, *first, *orders[0], *orders[1]][: len(rows)]
    if len(rows) > MAX_OUTPUTS or (len(rows) - 1) % len(entries) or len(operators) < len(rows):
        return None
    options = [(rows[0][0], operators), (rows[-1][-1], [*operators[1:], F])]
    return goal.first(
        options, lambda option: goal.restate(_applied(goal, option[0], call("list", *option[1])))
    )


def vector_field(goal: Goal) -> Derivation | None:
    """a I + b h h', where a and b are functions of the distance: curl-free or divergence-free."""
    line, found = goal.context.on(HALF_LINE), _isotropic_parts(goal)
    if found is None:
        return None
    inside, dimension = interior(line), goal.context.term(call("sum", X**0)).expr()
    a, b = (written(cancelled(inside, inside.term(each))) for each in found)
    slopes = [extended_to_zero(line, tidy(inside, sign * b / 2)) for sign in (1, -1)]

    def by(rule: str) -> Derivation:
        slope = slopes[rule != "curl_free"]
        function = a if rule == "curl_free" else _antiderivative_guess(goal, a, b, dimension)
        return goal.by(rule, goal.subgoal(function, MONOTONE, HALF_LINE).prove(), slope=slope)

    return goal.first(["curl_free", "divergence_free"], by)


def _antiderivative_guess(goal: Goal, a: Expr, b: Expr, dimension: Expr) -> Expr:
    """The divergence-free field of g has a + t*b = (d - 1) g."""
    larger = interior(goal.context.on(HALF_LINE)).given(dimension > 1)
    return written(cancelled(larger, larger.term((a + X * b) / (dimension - 1))))


def _isotropic_parts(goal: Goal) -> tuple[Expr, Expr] | None:
    """(a, b) as functions of the squared distance, read off at a point on the first axis."""
    context, root = goal.context, call("sqrt", X)
    size = context.scope.domain.dimension
    if context.shape(goal.expr) != context.shape(call("outer", X, X)) or size == 1:
        return None
    if size:
        rows, rest = rows_of(context, goal.expr), [ZERO] * (size - 1)
        ends = call("list", root, *rest), call("list", 0, *rest)
        return at(rows[1][1], *ends), at(rows[0][0] - rows[1][1], *ends) / X

    def part(op: str) -> Expr:
        matrices = (node for node in walk(goal.expr) if node.op in ("eye", "outer"))
        kept = {
            n: (ONE if op == "eye" else _outer_weight(goal, n)) * int(n.op == op) for n in matrices
        }
        return at(substitute(goal.expr, kept), root, ZERO)

    return part("eye"), part("outer")


def _outer_weight(goal: Goal, node: Expr) -> Expr:
    """c, from c*outer(x-z, x-z)."""
    if node.op != "outer":
        return ZERO
    gap = goal.context.term(X - Z)
    weights = (ratio(goal.context, goal.context.term(arg), gap) for arg in node.args)
    left, right = (written(weight) if weight else ZERO for weight in weights)
    return left * right


def first_order(goal: Goal) -> Derivation | None:
    """A Stein kernel, or a derivative along a direction, that is written out."""
    term = goal.term
    if len(term) < 3 or not goal.fuel or not goal.first_try("operator", term):
        return None
    kernels = list(dict.fromkeys(_kernels_inside(goal)))[:MAX_GUESSES]
    if not kernels:
        return None
    lone = [node for node in walk(goal.expr) if node.points == {"x"} and len(str(node)) < 60]
    is_bare = all(node.op in ("point", "index", "slice") for node in lone)
    if is_bare and not goal.context.term(at(goal.expr, X, X)).points:
        return None  # a coefficient x would show on the diagonal
    return goal.first(kernels, lambda k: _stein(goal, k, lone) or _directional(goal, k, lone))


def _kernels_inside(goal: Goal) -> Iterator[Expr]:
    """Exponentials and powers of x - z. A derivative lowers a power by 1 or 2."""
    for node in walk(goal.expr):
        if node.points != BOTH or goal.context.shape(node) or node.op not in ("exp", "^", "sqrt"):
            continue
        if node.op == "exp":
            yield node
        for base, exponent in list(powers(node))[:1]:
            if base.op == "+" and any(not arg.points for arg in base.args):
                guesses = (sign * exponent + step for sign in (1, -1) for step in (0, 1, 2))
                tidied = (tidy(goal.context, guess) for guess in guesses)
                yield from (raised(base, e) for e in tidied if goal.context.holds(e < 0))


def _stein(goal: Goal, kernel: Expr, lone: list[Expr]) -> Derivation | None:
    context, size = goal.context, goal.context.scope.domain.dimension
    is_listed = size and size > 1 and not context.scope.generic
    rest = [ZERO] * ((size or 1) - 1)
    ends = (call("list", call("sqrt", X), *rest), call("list", 0, *rest)) if is_listed else None
    profile = simplify_substitution(at(kernel, *(ends or (call("sqrt", X), ZERO))))
    line = context.on(HALF_LINE)
    function = goal.subgoal(tidy(line, profile), MONOTONE, HALF_LINE).attempt_doubtful()
    if function is None:
        return None
    shaped = [node for node in lone if context.shape(node) == context.shape(X)]
    scores = [*_scores_from_diagonal(goal, kernel), *sorted(shaped, key=lambda n: -len(str(n)))]
    guesses = [each for score in scores[:MAX_GUESSES] for each in (negated(score), score)]
    return goal.first(
        dict.fromkeys([*guesses, -X]),
        lambda score: up_to_a_factor(goal, goal.stating("stein", function, score=score)),
    )


def _scores_from_diagonal(goal: Goal, kernel: Expr) -> Iterator[Expr]:
    """K(x,x) is |s(x)|^2 k(x,x) plus a constant, which shows a score that is linear, or on the
    line any that is a product."""
    context = goal.context
    diagonal = context.term(at(goal.expr, X, X) / at(kernel, X, X))
    square = diagonal - context.term(at(written(diagonal), 0 * X))
    if slope := ratio(context, square, context.term(call("sum", X**2))):
        yield tidy(context, call("sqrt", written(slope))) * X
    if not square or context.shape(X):
        return
    content, monomial, sums = square.factors
    halves = [(Term({((atom, 1),): 1}), e) for atom, e in monomial] + list(sums)
    if content > 0 and all(e % 2 == 0 for _, e in halves):
        roots = (written(part) ** (e // 2) for part, e in halves)
        yield tidy(context, product([call("sqrt", content), *roots]))


def _directional(goal: Goal, kernel: Expr, lone: list[Expr]) -> Derivation | None:
    context = goal.context
    if context.scope.generic or not context.scope.domain.dimension:
        return None
    atoms = {atom.expr for atom in context.term(kernel).nested_atoms}
    variables = [entry for entry in context.entries(X) if entry in atoms]
    directions = [n for n in lone if len(context.entries(n)) == len(variables)]

    def along(direction: Expr) -> Derivation | None:
        pairs = zip(context.entries(direction), variables, strict=True)
        operator = add(c * call("diff", F, variable) for c, variable in pairs)
        return up_to_a_factor(goal, _applied(goal, kernel, operator))

    return goal.first(directions[:MAX_GUESSES], along)


def double_integral(goal: Goal) -> Derivation | None:
    """On the line, the output of a first-order equation that starts at 0: its kernel vanishes
    there, and with the decay divided out, its mixed derivative is that of the input."""
    context = goal.context
    is_smooth = any(atom.op in ("erf", "erfc", "atan", "log") for atom in goal.term.atoms)
    if context.shape(X) or not is_smooth or not context.equal(at(goal.expr, ZERO, Z), 0):
        return None
    decays = (node.args[0] for node in walk(goal.expr) if node.op == "exp")
    rates = (by_points(context.term(each))["x"] for each in decays)
    linear = [rate for rate in rates if ratio(context, rate, context.term(X))]

    def after_dividing(rate: Term) -> Derivation | None:
        f = call("exp", written(rate)) if rate else ONE
        inner = goal.subgoal(written(context.term(goal.expr / (f * at(f, Z)))))
        mixed = written(context.term(partial_derivative(context, inner.expr, [X, Z])))
        premise = goal.with_less_fuel(2).subgoal(mixed).prove()
        found = inner.by("integrated", premise, kernel=inner.expr, origin=ZERO)
        return goal.by("conjugate", found, f=f) if rate else found

    return goal.first(list(dict.fromkeys([*linear, NOUGHT]))[:3], after_dividing)
