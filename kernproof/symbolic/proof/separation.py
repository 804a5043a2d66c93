"""Takes a normal form apart by the points on which its pieces depend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

from kernproof.checker.algebra import NOUGHT, UNIT, Atom, Context, Monomial, Term
from kernproof.claim.expr import Expr, X, Z, at
from kernproof.symbolic.forms import BOTH, product, written


def collect(term: Term, chosen: Callable[[Atom], object]) -> dict[Monomial, Term]:
    """The term as a polynomial in the chosen atoms: the coefficient of each of its monomials."""
    parts = defaultdict(list)
    for monomial, c in term:
        key = tuple(power for power in monomial if chosen(power[0]))
        parts[key].append((tuple(power for power in monomial if power not in key), c))
    return {key: Term.total(pieces) for key, pieces in parts.items()}


def is_joint(atom: Atom) -> bool:
    """Whether it depends on both x and z."""
    return atom.points == BOTH


def is_separable(term: Term) -> bool:
    return not any(map(is_joint, term.atoms))


def by_points(term: Term) -> dict[str, Term]:
    """The sums of its monomials in no point (""), in "x" alone, in "z" alone and in both ("xz")."""
    parts: dict[str, list[Term]] = {"": [], "x": [], "z": [], "xz": []}
    for monomial, c in term:
        piece = Term({monomial: c})
        parts["".join(sorted(piece.points))].append(piece)
    return {points: Term.sum(pieces) for points, pieces in parts.items()}


def factors_by_points(term: Term) -> dict[str, list[tuple[Term, int]]]:
    """Its factors with their multiplicities, grouped as in `by_points`."""
    content, monomial, sums = term.factors
    parts: dict[str, list[tuple[Term, int]]] = {"": [], "x": [], "z": [], "xz": []}
    pieces = [(Term.number(content), 1), *((Term({(power,): 1}), 1) for power in monomial), *sums]
    for piece, count in pieces:
        parts["".join(sorted(piece.points))].append((piece, count))
    return parts


def written_product(pieces: list[tuple[Term, int]]) -> Expr:
    monomial = UNIT
    for piece, count in pieces:
        monomial *= piece**count if len(piece) <= 1 else UNIT
    sums = [written(p) ** k if k > 1 else written(p) for p, k in pieces if len(p) > 1]
    return product([written(monomial), *sums])


def ratio(context: Context, top: Term, bottom: Term) -> Term | None:
    """The constant c with top = c * bottom, if there is one."""
    above, below = (
        collect(context.algebra.canonical(t), lambda a: a.points) for t in (top, bottom)
    )
    if not below or above.keys() != below.keys():
        return None if above else NOUGHT
    key = min(below, key=lambda each: len(below[each]))
    quotient = above[key] * formal_inverse(context, below[key])
    quotient = context.algebra.canonical(quotient)
    return quotient if (top - quotient * bottom).is_zero else None


def cancelled(context: Context, term: Term) -> Term:
    """The term with the coefficient of each transcendental part over one denominator."""
    parts = collect(term, lambda atom: atom.args and atom.op not in ("group", "abs"))
    return Term.sum(Term({m: 1}) * context.algebra.canonical(c) for m, c in parts.items())


def formal_inverse(context: Context, term: Term) -> Term:
    """1/term, for guesses only: the term is neither shown nor recorded to be nonzero."""
    if len(term) > 1:
        return context.algebra.whole_power(term, -1)
    ((monomial, c),) = term
    return Term.of(((atom, -e) for atom, e in monomial), 1 / Fraction(c))


def rank_one(context: Context, term: Term) -> tuple[Expr, Expr] | None:
    """(c, f) with the term equal to c f(x) f(z), if it has that form."""
    parts = factors_by_points(term)
    if parts["xz"]:
        return None
    f = written_product(parts["x"])
    c = ratio(context, term, context.term(f * at(f, Z)))
    return None if c is None else (written(c), f)


def coefficient_matrix(context: Context, term: Term) -> dict[Monomial, dict[Monomial, Term]]:
    """For a separable term: the coefficient of f(x) g(z), by the monomials f and g of x."""
    split = context.algebra.divide_out
    matrix: dict[Monomial, dict[Monomial, Term]] = defaultdict(dict)
    for right, rest in collect(term, lambda atom: atom.points == {"z"}).items():
        swapped = split(context.term(at(Term({right: 1}).expr(), X, X)))
        for g, b in collect(swapped, lambda atom: atom.points).items():
            for f, a in collect(split(rest), lambda atom: atom.points).items():
                matrix[f][g] = matrix[f].get(g, NOUGHT) + a * b
    rows = {f: {g: c for g, c in row.items() if not c.is_zero} for f, row in matrix.items()}
    return {f: row for f, row in sorted(rows.items()) if row}


def squares(context: Context, term: Term) -> list[tuple[Term, Term]] | None:
    """Pairs (d, f) with the separable term equal to the sum of d f(x) f(z), by elimination."""
    matrix, found = coefficient_matrix(context, term), []
    while matrix:
        pivot = next((f for f, row in matrix.items() if f in row), None)
        if pivot is None:
            return None
        top, inverse = matrix[pivot], formal_inverse(context, matrix[pivot][pivot])
        found.append((top[pivot], Term.sum(Term({g: 1}) * c * inverse for g, c in top.items())))
        for f, row in list(matrix.items()):
            change = {
                g: row.get(g, NOUGHT) - row.get(pivot, NOUGHT) * c * inverse for g, c in top.items()
            }
            rest = {g: context.algebra.canonical(c) for g, c in {**row, **change}.items()}
            matrix[f] = {g: c for g, c in rest.items() if c}
        matrix = {f: row for f, row in matrix.items() if row and f != pivot}
    return found


def polynomial_degree(term: Term) -> int | None:
    """The highest power of a point; None unless it is a polynomial in the points."""
    varying = [(atom, e) for monomial, _ in term for atom, e in monomial if atom.points]
    if any(atom.op != "point" or e < 0 or e.denominator > 1 for atom, e in varying):
        return None
    return int(max((e for _, e in varying), default=0))
