"""Sums and products with an index, over the entries of the points or over a range.

While its sum is being read, `x_i` is a leaf "indexed" that holds the name, the index, and the
point if it is one.
"""

from __future__ import annotations

from kernproof.claim.arrays import POINT, Array, entry
from kernproof.claim.binders import PRODUCT, SUM, bind
from kernproof.claim.expr import DIMENSION, ONE, ZERO, Expr, call, parameter, substitute, walk
from kernproof.claim.parser import is_vector
from kernproof.errors import InputError
from kernproof.notation.scope import Scope


def indexed(name: str, index: str, point: Expr | None) -> Expr:
    return Expr("indexed", (), (name, index, point))


def indexed_in(expr: Expr) -> list[Expr]:
    return [node for node in walk(expr) if node.op == "indexed"]


def reduction(
    op: str, body: Expr, index: str, ends: tuple[Expr, Expr] | None, scope: Scope
) -> Expr:
    """`op` is sum, prod, min or max. Without an index, the body's own counts."""
    leaves = indexed_in(body)
    index = index or next((leaf.data[1] for leaf in leaves), "")
    own = [leaf for leaf in leaves if leaf.data[1] == index]
    if not index and is_vector(body):
        return call(op, body)
    if any(leaf.data[2] for leaf in own):
        if len(own) < len(leaves) or is_vector(body) or parameter(index) in walk(body):
            raise InputError(f"each term must be a formula in the entries number {index} alone")
        scope.dimensions += [_count(*ends)] if ends else []
        return call(op, substitute(body, {leaf: _vector(leaf, POINT, scope) for leaf in own}))
    if not ends or op not in ("sum", "prod"):
        raise InputError("this needs entries such as x_i, or a range such as ∑_{j=1}^{3}")
    return _over_range(SUM if op == "sum" else PRODUCT, body, own, parameter(index), ends, scope)


def _count(low: Expr, high: Expr) -> Expr:
    count = high if low == ONE else None
    if low == ZERO and high.op == "+" and high.args[1:] == (-ONE,):
        count = high.args[0]
    if count is None or count.op not in ("param", "num"):
        raise InputError("a sum over entries takes them all, as from 1 to n")
    return count


def _over_range(
    op: str, body: Expr, own: list[Expr], index: Expr, ends: tuple[Expr, Expr], scope: Scope
) -> Expr:
    low, high = ends
    if not own:
        return bind(op, body, index.data, low, high)
    if low != ONE or high.op not in ("param", "num"):
        raise InputError(f"parameters with the index {index} must run from 1 to a name or a number")
    entries = {leaf: entry(_vector(leaf, str(high), scope), index) for leaf in own}
    return bind(op, substitute(body, {**entries, index: index + 1}), index.data, 0, high - 1)


def _vector(leaf: Expr, size: str, scope: Scope) -> Expr:
    """The vector that the leaf is an entry of. It has the name by which it is assumed."""
    stem, index, point = leaf.data
    if point:
        return point  # type: ignore[no-any-return]
    is_one_vector = isinstance(scope.assumptions.symbols.get(stem), Array) or stem not in scope.bare
    name = stem if is_one_vector and f"{stem}_{index}" not in scope.known else f"{stem}_{index}"
    if not isinstance(scope.assumptions.symbols.get(name), Array):
        size = size if size != POINT else DIMENSION.data
        scope.declarations.append(f"vector({name}, {size})".replace(f", {DIMENSION})", ")"))
    return Array(name, "vector", (POINT,)).expr
