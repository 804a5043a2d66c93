"""`greatcircle`, written out for the domain that its points lie in."""

from __future__ import annotations

from kernproof.claim.domains import Domain
from kernproof.claim.domains.product import LATLON
from kernproof.claim.expr import PI, Expr, call, substitute, walk
from kernproof.errors import InputError


def great_circles(expr: Expr, source: str, domain: Domain) -> dict[Expr, Expr]:
    """The formula that each `greatcircle` in the expression stands for."""
    return {node: _angle(node, source, domain) for node in walk(expr) if node.op == "greatcircle"}


def without_great_circles(expr: Expr, source: str, domain: Domain) -> Expr:
    angles = great_circles(expr, source, domain)
    return substitute(expr, angles) if angles else expr


def _angle(node: Expr, source: str, domain: Domain) -> Expr:
    first, second = (_entries(arg, domain) for arg in node.args)
    parts = list(domain.parts())
    for index, (block, part) in enumerate(parts if first[1] == second[1] else ()):
        entries = range(domain.least_dimension)[part]
        if block.kind == "sphere" and entries == first[1]:
            return call("acos", call("dot", *node.args))
        if domain.blocks[index : index + 2] == LATLON and first[1] == range(
            part.start, part.start + 2
        ):
            return _by_haversines(first[0], second[0], part.start)
    raise InputError(
        "greatcircle takes two points of latlon or of a sphere",
        source,
        node.span,
        suggestion="state the domain latlon or S^2; on latlon x R, write greatcircle(x[:2], z[:2])",
    )


def _entries(arg: Expr, domain: Domain) -> tuple[Expr, range]:
    """The point that the argument is a part of, and which entries; none if it is no such part."""
    entries = range(domain.least_dimension)
    if arg.op == "slice" and arg.args[0].op == "point" and domain.dimension:
        return arg.args[0], entries[slice(*arg.data)]
    is_whole = arg.op == "point" and (domain.dimension or len(domain.blocks) == 1)
    return arg, entries if is_whole else range(0)


def _by_haversines(p: Expr, q: Expr, start: int) -> Expr:
    """Exactly 0 at p = q. The haversine is at most 1, and `min` keeps it so in floats."""
    north, east = (call("sin", (p.entry(i) - q.entry(i)) * PI / 360) for i in (start, start + 1))
    widths = [call("cos", point.entry(start) * PI / 180) for point in (p, q)]
    haversine = north**2 + widths[0] * widths[1] * east**2
    return 2 * call("asin", call("sqrt", call("min", haversine, 1)))
