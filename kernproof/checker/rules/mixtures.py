"""Integrals, series and products over a variable."""

from __future__ import annotations

from kernproof.checker.algebra.binders import has_ordered_ends, range_facts
from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    Conclusion,
    Judgement,
    premise_in_scope,
    require_constant,
    rule,
)
from kernproof.checker.rules.representations import REPRESENTATIONS
from kernproof.claim.binders import BINDERS, INTEGRAL, PRODUCT, body_at
from kernproof.claim.expr import ONE, ZERO, Expr, call, parameter, parameters, substitute


@rule("{total}, a mixture of {0} with weights >= 0")
def mixture(
    context: Context,
    premise: Judgement,
    *,
    total: Expr,
    weight: Expr = ONE,
    row: str = "",
    arguments: Expr = ZERO,
) -> Conclusion:
    """If k lies in a cone for each t in a range, and w(t) >= 0, so does the integral or the sum of
    w(t) k over t, if it converges everywhere: each cone is closed under limits. So does a finite
    product, where the cone allows products. A row of the table below gives the total a closed form.
    An end that depends on the points is a factor of k: 1 within the range, and 0 beyond."""
    insist(total.op in BINDERS and not context.shape(total), f"{total} has no bound variable")
    insist(total.op != PRODUCT or premise.kind.multiplicative, "this is not closed under products")
    t = variable_of(total)
    insist(t.data not in names_in_use(context, total, arguments), f"{t} has another meaning here")
    inside, body = over_a_fixed_range(context, total)
    require_constant(inside, weight)
    inside.require(weight >= 0)
    inside.require_equal(body, weight * premise_in_scope(inside, premise))
    insist(total.op != INTEGRAL or has_ordered_ends(context, total), "the ends are in no order")
    return premise.kind, _closed_form(context, total, row, arguments) if row else total


def variable_of(total: Expr) -> Expr:
    """The parameter that stands for the bound variable in the premise and in the weight."""
    return parameter(total.args[1].data)


def names_in_use(context: Context, *formulas: Expr) -> set[object]:
    scope = context.scope
    names = {name for expr in (*formulas, *scope.given) for name in parameters(expr)}
    sizes = {size for array in scope.assumptions.arrays for size in array.sizes}
    known = {*scope.assumptions.parameters, *scope.assumptions.symbols, *scope.domain.parameters}
    return {*names, *sizes, *known}


def over_a_fixed_range(context: Context, total: Expr) -> tuple[Context, Expr]:
    """The context of the premise, and the body there, cut off at ends that depend on the points."""
    t = variable_of(total)
    facts, body = range_facts(total, t), body_at(total, t)
    for fact in facts:
        if fact.points:
            body = call("where", fact, body, int(total.op == PRODUCT))
    return context.given(*(fact for fact in facts if not fact.points)), body


def _closed_form(context: Context, total: Expr, row: str, arguments: Expr) -> Expr:
    insist(row in REPRESENTATIONS, f"no representation is called {row[:40]!r}")
    entry, t = REPRESENTATIONS[row], variable_of(total)
    fits = arguments.op == "list" and len(arguments.args) == len(entry.arguments)
    insist(fits and not any(map(context.shape, arguments.args)), "the arguments do not fit")
    context.require_defined(arguments)
    values = dict(zip(map(parameter, entry.arguments), arguments.args, strict=True))
    *special, usual = ([substitute(c, values) for c in case] for case in entry.conditions)
    if not any(all(map(context.holds, case)) for case in special):
        context.require(*usual)
    value, stated = (substitute(side, values) for side in entry.sides)
    insist((total.op, total.args[2:]) == (stated.op, stated.args[2:]), "the range is another")
    context.given(*range_facts(total, t)).require_equal(body_at(total, t), body_at(stated, t))
    return value
