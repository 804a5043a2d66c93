"""A feature map as plain data, and what is said of it in text and in JSON."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from kernproof.checker.features import Table
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import X, parameter, substitute, transform
from kernproof.files.certificates import FORMAT
from kernproof.report import wording
from kernproof.report.finding import Finding
from kernproof.report.headline import headline as verdict_headline
from kernproof.report.terminal import printable
from kernproof.report.wording import Piece

ALIGNED_WIDTH = 48  # a longer term has its indices on the next line

Row: TypeAlias = tuple[Expr, tuple[Piece, ...]]  # a term, and the values of its indices
Line: TypeAlias = tuple[Expr, tuple[Piece, ...]]  # a kernel, and its features in words
Basis: TypeAlias = Literal["checked", "multinomial", "tested", "first terms", "given", "proof"]

_BASES = {
    "proof": "the checker confirmed the proof, and each line is built from one of its steps",
    "multinomial": "the checker confirmed the kernel's form; the terms follow by multiplying out",
    "tested": "the checker confirmed the kernel's form; the formula for its coefficients was "
    "tested against the first terms of the exact expansion, not proved",
    "first terms": "the kernel is proved, and these terms are from its exact Taylor expansion; "
    "no formula was found for the rest",
}


@dataclass(frozen=True)
class Listing:
    """The features where they can be listed, and the general terms where the list is not all."""

    claim: Claim
    basis: Basis
    kernel: Expr  # the inner product of the features: with an order, the truncated series
    count: Expr | None  # of the whole map; None is infinite
    table: Table | None = None
    minimal: bool = False
    ordered: bool = False
    general: tuple[Row, ...] = ()
    by_degree: tuple[Row, ...] = ()
    vectors: frozenset[str] = frozenset()  # the indices that are vectors
    order: int | None = None  # where an infinite map was cut
    notes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of the entries of a point, if the user gave them
    from_one: Listing | None = None  # a given map in x1, x2, ..., as a textbook counts them
    construction: tuple[Line, ...] = ()  # where the map is read off the proof
    proof: tuple[Mapping[str, Any], ...] = ()  # of the kernel, which sampling follows
    defaults: tuple[tuple[str, Any], ...] = ()  # the values that code gives to the formula's names
    dimension: str = ""  # the parameter that stands for it in the formula of code

    @property
    def left_out(self) -> Expr | None:
        return None if self.order is None else self.claim.formula - self.kernel

    def entry_names(self, point: str = "x") -> tuple[str, ...]:
        if self.names:
            return self.names if point == "x" else tuple(f"{name}'" for name in self.names)
        entries, taken = range(self.claim.domain.dimension or 0), set(self.claim.parameters)
        while any(f"{point}{i}" in taken for i in entries):
            point += "_"
        return tuple(f"{point}{i}" for i in entries)


def named(table: Table, names: Sequence[str]) -> Table:
    """The table with a name in the place of each x[i]. On the line, x keeps its own."""
    symbols = list(map(parameter, names))

    def rename(node: Expr) -> Expr:
        return symbols[node.data] if node.op == "index" and node.args[0] == X else node

    letters = (transform(letter, rename) for letter in table.letters)
    if len(names) == 1 and names[0] != "x0":
        letters = (substitute(letter, {X: symbols[0]}) for letter in letters)
    return replace(table, letters=tuple(letters))


def headline(listing: Listing) -> list[Piece]:
    subject, _, *scope = verdict_headline(Finding("proved", "checked", listing.claim))
    count = listing.count
    if listing.basis == "given":
        return ["A map with ", *_so_many(count), *scope[:2]]
    if listing.basis == "proof":
        return [subject, *scope, " has this map"]
    if listing.basis == "first terms":  # nothing shows that the series goes on for ever
        return [subject, *scope, " has a series of features"]
    return [subject, *scope, " has ", *_so_many(count)]


def _so_many(count: Expr | None) -> list[Piece]:
    if count is None:
        return ["infinitely many features"]
    if count.op == "num":
        return [f"{int(count.data):,} feature{'s' * (count.data != 1)}"]
    return [count, " features"]


def sections(
    listing: Listing, names: Sequence[str], most: int | None = None
) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each list of features, under its title."""
    if listing.general and listing.basis != "first terms":
        yield "general term", iter(listing.general)
    up_to = "" if listing.order is None else f"up to degree {listing.order}"
    if listing.table is not None:
        features = itertools.islice(named(listing.table, names).features(), most)
        yield up_to, ((feature, ()) for feature in features)
    elif listing.basis == "first terms":
        yield up_to or "first terms", iter(listing.general)
    elif listing.by_degree and (up_to or set(listing.by_degree) != set(listing.general)):
        yield up_to or "by degree", iter(listing.by_degree)


def steps(listing: Listing) -> Iterator[list[Piece]]:
    """The lines of a construction. A single one needs neither a number nor its kernel."""
    for number, (kernel, pieces) in enumerate(listing.construction, 1):
        yield [f"({number}) ", kernel, ":  ", *pieces] if listing.construction[1:] else [*pieces]


def remarks(listing: Listing, most: int | None = None) -> Iterator[tuple[str, list[Piece]]]:
    table = listing.table
    if table is not None and most is not None and len(table.rows) > most:
        yield "not shown", [f"{len(table.rows) - most:,} more"]
    if listing.basis == "given":
        if table is not None and (most is None or len(table.rows) <= most):
            yield "kernel", [listing.kernel]
        return
    if listing.left_out is not None:
        yield "left out", [f"the degrees from {(listing.order or 0) + 1} on, ", listing.left_out]
    if listing.basis != "checked":
        yield "basis", [_BASES[listing.basis]]
    if table is not None:
        whole = "kernel" if listing.order is None else "truncated series"
        yield "checked", [f"the inner product of the listed features equals the {whole}"]
    if listing.basis == "checked" and not listing.ordered:
        yield "minimal", ["yes, the features are independent" if listing.minimal else "not shown"]
    for note in listing.notes:
        yield "note", [note]


def lines(listing: Listing, most: int | None = None) -> Iterator[str]:
    yield printable(wording.as_text(headline(listing)))
    for title, rows in sections(listing, listing.entry_names(), most):
        yield ""
        yield from [f"  {title}:"] if title else []
        indent = "    " if title else "  "
        for term, indices in rows:
            text = indent + printable(str(term))
            gap = "    " if len(text) <= ALIGNED_WIDTH else f"\n{indent}    "
            yield f"{text}{gap}for {wording.as_text(indices)}" if indices else text
    yield from [""] * bool(listing.construction)
    yield from (printable(f"  {wording.as_text(pieces)}") for pieces in steps(listing))
    yield ""
    for label, pieces in remarks(listing, most):
        yield printable(f"  {label}: {wording.as_text(pieces)}")


def to_dict(listing: Listing) -> dict[str, Any]:
    table, count = listing.table, listing.count
    terms = table.features() if table is not None else (term for term, _ in listing.general)
    record: dict[str, Any] = {
        "format": FORMAT,
        "status": "found",
        "basis": listing.basis,
        "claim": listing.claim.to_dict(),
        "listed": table is not None,
        "features": list(map(str, terms)),
        "count": "inf" if count is None else int(count.data) if count.op == "num" else str(count),
        "minimal": listing.minimal,
    }
    if listing.basis in ("first terms", "proof"):
        record["count"] = None
    if listing.construction:
        lines = listing.construction
        record["construction"] = [
            {"kernel": str(k), "features": wording.as_text(f)} for k, f in lines
        ]
    start = "first_terms" if listing.basis == "first terms" else "general"
    for key, rows in ((start, listing.general), ("by_degree", listing.by_degree)):
        if rows:
            record[key] = [{"term": str(t), "for": wording.as_text(each)} for t, each in rows]
    if listing.order is not None:
        record |= {"order": listing.order, "left_out": str(listing.left_out)}
    if listing.basis == "given":
        record["kernel"] = str(listing.kernel)
    if listing.names and table is not None:
        record["names"] = list(map(str, named(table, listing.names).features()))
    return record | ({"notes": list(listing.notes)} if listing.notes else {})
