"""Linear operators, applied to a kernel on both sides."""

from __future__ import annotations

from kernproof.checker.algebra.calculus import interior, require_continuous
from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.derivatives import (
    isotropic_matrix,
    of_distance,
    partial_derivative,
)
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    BLOCK,
    HALF_LINE,
    MONOTONE,
    PSD,
    Conclusion,
    Judgement,
    at_both,
    premise_in_scope,
    premise_on_any_domain,
    require_constant,
    rule,
)
from kernproof.claim.expr import ONE, ZERO, Expr, X, Z, add, at, call, substitute, walk

# The coefficient of each derivative, which is named by its variables.
Operator = dict[tuple[Expr, ...], Expr]


@rule("{0}, with the operator {f} -> {operator} on both sides")
def linear_operator(context: Context, premise: Judgement, *, f: Expr, operator: Expr) -> Conclusion:
    """If k is PSD and L is a sum of derivatives with any functions of x as coefficients, L_x L_z k
    is PSD, provided that each derivative of k in it is continuous, across the diagonal too: it is
    a limit of combinations of values of k. A list of operators gives a kernel with one output for
    each. Berlinet and Thomas-Agnan, Theorem 73; Särkkä (2011)."""
    kernel, several = premise_in_scope(context, premise, PSD), operator.op == "list"
    rows = [_read(context, f, each) for each in (operator.args if several else [operator])]

    def entry(left: Operator, right: Operator) -> Expr:
        return add(
            c * at(d, Z) * partial_derivative(context, kernel, [*a, *(at(each, Z) for each in b)])
            for a, c in left.items()
            for b, d in right.items()
        )

    if not several:
        return PSD, entry(rows[0], rows[0])
    return BLOCK, call("list", *(call("list", *(entry(a, b) for b in rows)) for a in rows))


def _read(context: Context, f: Expr, operator: Expr) -> Operator:
    """From what it makes of a function f, as in diff(f, x) - x*f."""
    insist(f.op == "param" and operator.points <= {"x"}, f"{operator} is not an operator on x")
    nodes = {node: node.args[1:] for node in walk(operator) if node.op == "diff"}
    insist(all(node.args[0] == f for node in nodes), f"only {f} may be differentiated")
    nodes[f] = ()
    zeros = dict.fromkeys(nodes, ZERO)
    coefficients = {by: substitute(operator, zeros | {node: ONE}) for node, by in nodes.items()}
    for coefficient in coefficients.values():
        at_both(context, coefficient)
    return {by: c for by, c in coefficients.items() if context.term(c)}


@rule("it vanishes at {origin}, and its derivative by x and z is {0}")
def integrated(context: Context, premise: Judgement, *, kernel: Expr, origin: Expr) -> Conclusion:
    """On an interval that holds o, if k(o,z) and k(x,o) are 0 and the mixed derivative of k is
    continuous and PSD, so is k: it is the double integral of that kernel from o."""
    require_constant(context, origin)
    insist(not context.shape(X), "this needs an interval")
    context.require_within(origin, context.scope.domain)
    context.require_equal(at(kernel, origin, Z), 0)
    context.require_equal(at(kernel, X, origin), 0)
    mixed = partial_derivative(context, kernel, [X, Z])
    context.require_equal(mixed, premise_in_scope(context, premise, PSD))
    return PSD, kernel


@rule("curl-free: the gradients of a mixture of Gaussians, from {0}")
def curl_free(context: Context, premise: Judgement, *, slope: Expr) -> Conclusion:
    """If a is completely monotone on [0,inf), then a I + 2 a' h h', for h = x - z and at its
    squared length, is PSD in every dimension: it is a mixture of the second derivatives of
    Gaussians by x and z. `slope` is a', with any value at 0. Narcowich and Ward (1994)."""
    return BLOCK, isotropic_matrix(context, _with_slope(context, premise, slope), 2 * slope)


@rule("divergence-free: the curls of a mixture of Gaussians, from {0}")
def divergence_free(context: Context, premise: Judgement, *, slope: Expr) -> Conclusion:
    """For the curl-free kernel H of the same a, trace(H) I - H is PSD: it is the sum of A H A'
    over the matrices A = e_i e_j' - e_j e_i' with i < j. Narcowich and Ward (1994)."""
    a = _with_slope(context, premise, slope)
    return BLOCK, isotropic_matrix(
        context, (_dimension(context) - 1) * a + 2 * X * slope, -2 * slope
    )


def _dimension(context: Context) -> Expr:
    dimension = context.term(call("sum", X**0)).expr()
    insist(not dimension.points, "the dimension has no name here")
    return dimension


def _with_slope(context: Context, premise: Judgement, slope: Expr) -> Expr:
    """The completely monotone function, of which `slope` is the derivative on (0,inf)."""
    insist(not context.scope.generic, "a matrix needs its entries listed")
    a, half_line = premise_on_any_domain(context, premise, MONOTONE), context.on(HALF_LINE)
    insist(premise.scope.domain == half_line.scope.domain, "the function needs a value at 0")
    at_both(half_line, slope)
    inside = interior(half_line)
    inside.require_equal(partial_derivative(inside, a, [X]), slope)
    return a


@rule("the Stein kernel of {0} at the squared distance, with the score {score}")
def stein(context: Context, premise: Judgement, *, score: Expr) -> Conclusion:
    """If g is completely monotone with a finite derivative at 0, and k is g(norm(x-z)^2), the sum
    over the entries of (d/dx_i + s_i(x)) (d/dz_i + s_i(z)) k is PSD for any map s: each term has
    one operator on both sides. Oates, Girolami and Chopin (2017); Gorham and Mackey (2017)."""
    g, half_line = premise_on_any_domain(context, premise, MONOTONE), context.on(HALF_LINE)
    insist(premise.scope.domain == half_line.scope.domain, "the function needs a value at 0")
    left, right = at_both(context, score, vector=True)
    insist(context.shape(left) == context.shape(X), f"{score} is not as long as a point")
    first = partial_derivative(half_line, g, [X])
    inside = interior(half_line)
    bend = inside.term(X * partial_derivative(inside, first, [X])).expr()
    require_continuous(half_line, bend)  # then it is 0 at 0, or else g' would be unbounded
    cross = call("sum", X**0) + call("dot", left - right, X - Z)
    return PSD, add(
        [
            call("dot", left, right) * of_distance(g),
            -2 * cross * of_distance(first),
            -4 * of_distance(bend),
        ]
    )
