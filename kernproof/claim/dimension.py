"""The dimensions in which a formula gives one number, or a square matrix."""

from __future__ import annotations

from kernproof.claim.arrays import Length, arrays_in, length_text
from kernproof.claim.domains import MAX_DIMENSION, Domain
from kernproof.claim.expr import Expr, X, Z, call, substitute, walk
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError


def widest_domain(expr: Expr) -> Domain:
    """R^n if the formula fits it, else the least dimension that its indices and lists allow."""
    sizes = {1}
    for node in walk(expr):
        if node.op == "list":
            sizes.add(len(node.args))
        elif node.op == "array":
            sizes.update(size for size in node.data.sizes if isinstance(size, int))
        elif node.op in ("index", "slice"):
            ends = node.data if node.op == "slice" else (node.data,)
            sizes.update(abs(end or 0) + extra for end in ends for extra in (0, 1))
    sizes |= {a + b for a in sizes for b in sizes} if len(sizes) < 20 else set()
    lengths = sorted({len(node.args) for node in walk(expr) if node.op == "list"})
    # A number would broadcast against a list of length scales, but that is not what is meant.
    meant = lengths if any(_scales_a_point(node) for node in walk(expr)) else []
    if any(_scales_a_point(node, "array") for node in walk(expr)):
        meant += [n for each in arrays_in(expr) for n in each.sizes if isinstance(n, int)]
    candidates = [None, *meant, *sorted(size for size in sizes if 1 <= size <= MAX_DIMENSION)]
    tests = (is_one_number, _is_square)
    fitting = (size for fits in tests for size in candidates if fits(expr, size))
    return Domain.box(size=next(fitting, max(lengths, default=1)))


def _scales_a_point(node: Expr, op: str = "list") -> bool:
    return (
        bool(node.points)
        and node.op != "entry"
        and any(arg.op == op and not arg.points for arg in node.args)
    )


def is_one_number(expr: Expr, dimension: int | None) -> bool:
    try:
        return not Shapes(dimension)(expr)
    except ShapeError:
        return False


def _is_square(expr: Expr, dimension: int | None) -> bool:
    try:
        shape = Shapes(dimension)(expr)
    except ShapeError:
        return False
    return len(shape) == 2 and shape[0] == shape[1] != "psd"


def count_outputs(expr: Expr, source: str, domain: Domain) -> Length:
    """The rows of a formula that is a square matrix; 0 for a number. Anything else is an error."""
    shapes = Shapes(domain.dimension)
    try:
        shape = shapes(expr)
    except ShapeError as error:
        raise InputError(f"on {domain}, {error}", source, error.node.span) from None
    if not shape or _is_square(expr, domain.dimension):
        return shape[0] if shape else 0
    culprit = next((node for node in walk(expr) if _is_gap(node) and shapes(node)), None)
    gaps = {node: call("norm", node) for node in walk(expr) if _is_gap(node)}
    guesses = [substitute(expr, gaps | {call("abs", gap): gaps[gap] for gap in gaps})]
    guesses += [substitute(expr, {X * Z: call("dot", X, Z)}), call("sum", expr)]
    guess = next((each for each in guesses if is_one_number(each, domain.dimension)), None)
    count = " x ".join(map(length_text, shape))
    span = _with_brackets(source, (culprit or expr).span)
    raise InputError(
        f"on {domain} this formula gives {count} numbers, not one"
        + " or a square" * (len(shape) == 2),
        source,
        span,
        "a vector" if len(shape) == 1 else "a matrix",
        f"did you mean {guess}?" if guess else "",
    )


def _is_gap(node: Expr) -> bool:
    return node in (X - Z, Z - X)


def _with_brackets(source: str, span: tuple[int, int] | None) -> tuple[int, int] | None:
    if span and source[span[0] - 1 : span[0]] + source[span[1] : span[1] + 1] == "()":
        return span[0] - 1, span[1] + 1
    return span
