"""Equality of values that may be square matrices, also with as many rows as a point has entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kernproof.checker.algebra.context import Context
from kernproof.checker.algebra.entries import is_generic
from kernproof.checker.algebra.terms import Monomial, Term
from kernproof.checker.failure import insist
from kernproof.claim.expr import ONE, ZERO, Expr

# A matrix of generic size is a combination of the identity (None) and of outer products of
# monomials in the generic entries, and of parameters. This is the number in front of each.
Coefficients = dict[tuple[Monomial, Monomial] | Expr | None, Expr]


def require_same(context: Context, left: Expr, right: Expr) -> None:
    """The two are defined and equal, as numbers or as matrices."""
    shape = context.shape(left)
    insist(shape == context.shape(right), f"{left} and {right} have different shapes")
    if len(shape) == 2 and is_generic(shape):
        a, b = _coefficients(context, left), _coefficients(context, right)
        pairs = [(a.get(key, ZERO), b.get(key, ZERO)) for key in a | b]
    elif len(shape) == 2:
        pairs = list(zip(context.entries(left), context.entries(right), strict=True))
    else:
        pairs = [(left, right)]
    for pair in pairs:
        context.require_equal(*pair)


def rows_of(context: Context, matrix: Expr) -> list[list[Expr]]:
    """The entries of a square matrix of fixed size."""
    shape = context.shape(matrix)
    fixed = len(shape) == 2 and shape[0] == shape[1] and not is_generic(shape)
    insist(fixed, f"{matrix} is not a square matrix of fixed size")
    entries, size = context.entries(matrix), int(shape[0])
    return [entries[i : i + size] for i in range(0, len(entries), size)]


def _coefficients(context: Context, matrix: Expr) -> Coefficients:
    op, args = matrix.op, matrix.args
    if not context.shape(matrix):
        return {((), ()): matrix}  # a number is added to every entry
    if op in ("eye", "array"):
        return {None if op == "eye" else matrix: ONE}
    if op == "outer":
        sums = defaultdict(list)
        for p, c in _linear_parts(context.term(args[0])):
            for q, d in _linear_parts(context.term(args[1])):
                sums[p, q].append(c * d)
        # The 0 keeps a factor that is undefined from vanishing with a vector that is 0.
        return {None: ZERO, **{key: Term.sum(terms).expr() for key, terms in sums.items()}}
    matrices = [i for i, arg in enumerate(args) if context.shape(arg)]
    if op == "+" or (op == "where" and 0 not in matrices):
        matrices = list(range(op == "where", len(args)))
    else:
        scaled = len(matrices) == 1 and (op in ("*", "neg") or (op == "/" and matrices == [0]))
        insist(scaled, f"cannot work with {matrix} in every dimension")
    parts = {i: _coefficients(context, args[i]) for i in matrices}
    keys = dict.fromkeys(key for part in parts.values() for key in part)
    return {
        key: matrix.with_args(
            parts[i].get(key, ZERO) if i in parts else arg for i, arg in enumerate(args)
        )
        for key in keys
    }


def _linear_parts(entry: Term) -> Iterator[tuple[Monomial, Term]]:
    """Each monomial as its factor that varies with the entry, and the rest."""
    for monomial, c in entry:
        rest = Term({tuple(power for power in monomial if not power[0].axis): c})
        yield tuple(power for power in monomial if power[0].axis), rest
