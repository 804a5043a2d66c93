"""What the names in one formula stand for, and what reading it has found out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from kernproof.claim import Assumptions, Domain, Expr
from kernproof.notation.layout import Definition


@dataclass
class Scope:
    source: str
    assumptions: Assumptions
    known: frozenset[str]  # assumed, defined, or given a value
    points: Mapping[str, Expr] = field(default_factory=dict)  # by their names in the text
    entries: Mapping[str, Expr] = field(default_factory=dict)  # as x1 is x[0]
    indices: frozenset[str] = frozenset()  # the letters that count entries, as in x_i
    bare: frozenset[str] = frozenset()  # the names that stand somewhere with no bracket after them
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    domain: Domain | None = None
    points_are_sets: bool = False
    bars_are_norms: bool = False

    # Filled in while reading.
    values: dict[str, Expr | None] = field(default_factory=dict)  # None while it is being read
    expansions: int = 0  # of definitions, each of which may use the next one twice
    declarations: list[str] = field(default_factory=list)  # implied, as vector(w) is by w_i
    dimensions: list[Expr] = field(default_factory=list)  # the n of each sum from 1 to n
