"""Finds a finite map, has the checker confirm it, and shows that it is minimal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import Context, Monomial
from kernproof.checker.features import MAX_LISTED_POINTS, Table, confirm, literal
from kernproof.claim import Domain
from kernproof.claim.expr import Expr, X, at, walk
from kernproof.symbolic.features.elimination import by_coefficients, by_values
from kernproof.symbolic.features.probe import SPARE_POINTS, Probe, are_reduced, has_interior
from kernproof.symbolic.features.words import MAX_MERGED, TableBuilder

MAX_HIDDEN_RANK = 12  # on an infinite domain, of a kernel whose form shows no finite rank
MAX_KEPT_FORM = 60  # features; on a sphere or a finite set, eliminating more is faster than probing


@dataclass(frozen=True)
class Finite:
    """A map that the checker has confirmed. `minimal` is False where that was not shown."""

    table: Table
    minimal: bool


def separable_maps(
    context: Context, kernel: Expr, probe: Probe, ordered: bool = False, rising: bool = False
) -> Iterator[Finite]:
    """Checked maps, each shorter than the last. Raises UnprovedError if there is none."""
    fewest = None
    try:
        table = _by_form(context, kernel, ordered, rising)
        confirm(context, kernel, table)
    except UnprovedError as error:
        if error.exhausted:
            raise
    else:
        worth_probing = has_interior(context.scope.domain) or len(table.rows) <= MAX_KEPT_FORM
        minimal = not ordered and (
            _plainly_minimal(context, table, probe) or (worth_probing and probe.independent(table))
        )
        yield Finite(table, minimal)
        if minimal or ordered or len(table.rows) > MAX_MERGED:
            return
        fewest = len(table.rows)
    try:
        squares, basis = by_coefficients(context, kernel)
        table = TableBuilder(context).of_squares(squares)
        confirm(context, kernel, table)
    except UnprovedError:
        if fewest is None:
            raise
        return
    by_cases = any(node.op == "where" for letter in table.letters for node in walk(letter))
    plain = not by_cases and _are_monomials(context, basis) and probe.nonzero(table.scales)
    minimal = plain or probe.independent(table)
    if fewest is None or minimal or len(table.rows) < fewest:
        yield Finite(table, minimal)


def _by_form(context: Context, kernel: Expr, ordered: bool, rising: bool) -> Table:
    """First on the box around a sphere or simplex, where sqrt(x2) is not sqrt(1 - x0 - x1)."""
    domain = context.scope.domain
    if any(block.geometry.equation_degree for block in domain.blocks):
        box = Domain(tuple(replace(block, kind="box") for block in domain.blocks))
        with suppress(UnprovedError):
            return TableBuilder(context.on(box), ordered).of_kernel(kernel, rising)
    return TableBuilder(context, ordered).of_kernel(kernel, rising)


def newton_map(context: Context, kernel: Expr, probe: Probe) -> Finite:
    """For a kernel whose rank is finite only on this domain, or piecewise, as max(0, x*z)."""
    domain = context.scope.domain
    insist(domain.dimension, "the dimension is not fixed")
    listed = domain.finite_points(MAX_LISTED_POINTS)
    points = list(map(literal, listed or probe.points(SPARE_POINTS)))
    most = len(listed) if listed else MAX_HIDDEN_RANK
    if not listed:
        some = probe.points(SPARE_POINTS)[-most - 1 :]
        columns = Table.of([at(kernel, X, literal(point)) for point in some])
        insist(not probe.independent(columns, some), f"the rank is more than {most}")
    table = TableBuilder(context).of_squares(by_values(context, kernel, points, most))
    confirm(context, kernel, table)
    return Finite(table, minimal=True)  # each is zero at the pivots before its own, and not there


def _plainly_minimal(context: Context, table: Table, probe: Probe) -> bool:
    """True of distinct monomials, also if all of them have one exponential as a factor."""
    entries, words = _entries(context), [word for _, word in table.rows]
    for index, letter in enumerate(table.letters):
        counts = set() if letter in entries else {word.count(index) for word in words}
        if counts - {0} and (len(counts) > 1 or letter.op != "exp"):
            return False
    places = [entries.get(letter, -1) for letter in table.letters]
    monomials = (map(places.__getitem__, word) for word in words)
    return are_reduced(context.scope.domain, monomials) and probe.nonzero(table.scales)


def _entries(context: Context) -> dict[Expr, int]:
    entries = context.entries(X) if context.scope.domain.dimension else []
    return {entry: index for index, entry in enumerate(entries)}


def _are_monomials(context: Context, basis: list[Monomial]) -> bool:
    entries = _entries(context)
    powers = (power for monomial in basis for power in monomial)
    if not all(atom.expr in entries and isinstance(e, int) and e > 0 for atom, e in powers):
        return False
    words = ([entries[atom.expr] for atom, e in f for _ in range(int(e))] for f in basis)
    return are_reduced(context.scope.domain, words)
