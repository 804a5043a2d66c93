"""Kernels on a sphere that are written in angles, such as latitude and longitude."""

from __future__ import annotations

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import (
    CND,
    PSD,
    Conclusion,
    Judgement,
    at_both,
    premise_on_any_domain,
    rule,
)
from kernproof.claim.domains import parse_domain
from kernproof.claim.expr import PI, ZERO, Expr, X, Z, at, call, substitute, transform, walk

CIRCLE = parse_domain("S^1")


@rule("{0}, at the point {phi} of the sphere")
def in_coordinates(
    context: Context, premise: Judgement, *, phi: Expr, formula: Expr, parts: Expr, values: Expr
) -> Conclusion:
    """As `compose`, for a formula that depends on its points through some `parts` alone, such as
    a haversine. Each part equals its value at phi(x) and phi(z), and with the values in place of
    the parts the formula is that of the premise, whichever inverse function gives its angles."""
    kernel = premise_on_any_domain(context, premise, PSD, CND)
    insist(parts.op == values.op == "list" and len(parts.args) == len(values.args), "bad lists")
    left, right = at_both(context, phi, vector=True)
    context.require_within(left, premise.scope.domain)
    there = context.within(premise.scope)
    for part, value in zip(parts.args, values.args, strict=True):
        insist(not context.shape(part) and not there.shape(value), f"{part} is not one number")
        context.require_equal(part, at(value, left, right))
        context.normal.learn(part, there.signs.range(there.term(value)))
    others = substitute(formula, dict.fromkeys(parts.args, ZERO))
    insist(not others.points, f"{formula} depends on more than these parts")
    template = substitute(formula, dict(zip(parts.args, values.args, strict=True)))
    there.require_defined(template)
    there.require_equal(with_arccosines(there, template), kernel)
    return premise.kind, formula


@rule("{0}, with the line wound around the circle by the angle {phi}")
def wound(context: Context, premise: Judgement, *, g: Expr, phi: Expr, angle: Expr) -> Conclusion:
    """If g(acos(dot(x,z))) is PSD, or conditionally negative, on the circle, so is g at the angle
    between the points (cos(phi), sin(phi)). With u = phi(x) - phi(z) that is acos(cos(u)), the
    lesser of mod(u, 2*pi) and 2*pi less that, and abs(mod(u + pi, 2*pi) - pi)."""
    kernel = premise_on_any_domain(context, premise, PSD, CND)
    insist(premise.scope.domain == CIRCLE and "z" not in g.points, "this is about the circle")
    context.on(CIRCLE).require_equal(kernel, at(g, call("acos", call("dot", X, Z))))
    left, right = at_both(context, phi)
    gaps = left - right, right - left, call("abs", left - right)
    arcs = [call("mod", gap, 2 * PI) for gap in gaps]
    forms = [call("acos", call("cos", gaps[0])), *(call("min", u, 2 * PI - u) for u in arcs)]
    forms += [call("abs", call("mod", gap + PI, 2 * PI) - PI) for gap in gaps]
    insist(any(context.equal(angle, form) for form in forms), f"{angle} is not their angle")
    return premise.kind, at(g, angle)


def with_arccosines(context: Context, expr: Expr) -> Expr:
    """With each angle as the acos of its cosine: equal wherever the expression is defined."""

    def plain(value: Expr) -> Expr:
        return context.algebra.canonical(context.term(value)).expr()

    def from_cosine(cosine: Expr) -> Expr:
        """The angle in [0,pi]; as half of its double, if that takes a root away."""
        if _has_root(plain(cosine)) and context.holds(cosine >= 0):
            return call("acos", plain(2 * cosine**2 - 1)) / 2
        return call("acos", plain(cosine))

    def rewrite(node: Expr) -> Expr:
        if not node.points or not node.args or context.shape(node):
            return node
        first, last = node.args[0], node.args[-1]
        if node.op == "acos" and context.holds(first >= -1):
            return from_cosine(first)
        if node.op == "asin" and context.holds(first >= 0):
            return call("acos", plain(1 - 2 * first**2)) / 2
        if (
            node.op == "atan2"
            and context.holds(first >= 0)
            and context.holds(first**2 + last**2 > 0)
        ):
            return from_cosine(last / call("sqrt", plain(first**2 + last**2)))
        for angle in walk(first) if node.op in ("sin", "cos") else ():
            if angle.op == "acos" and context.holds(call("==", 2 * first, angle)):
                (cosine,) = angle.args
                return call("sqrt", (1 - cosine if node.op == "sin" else 1 + cosine) / 2)
        return node

    return transform(expr, rewrite)


def _has_root(expr: Expr) -> bool:
    return any(n.op == "sqrt" or (n.op == "^" and n.args[1].op != "num") for n in walk(expr))
