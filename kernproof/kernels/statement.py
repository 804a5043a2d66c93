"""A kernel object written out as a claim, for the checker to prove from its construction."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, field
from typing import Any

from kernproof.claim import parse_expression
from kernproof.errors import InputError

_LETTERS = {"kernel": "k", "function": "f", "map": "phi", "psd": "B"}


@dataclass(frozen=True)
class Statement:
    """A kernel object as a claim. A proof of the claim holds for the object.

    If the claim is `exact`, so does a refutation. Otherwise it has unknown kernels, functions or
    maps in the place of the object's own, and `notes` says what each of them stands for.
    """

    formula: str
    domain: str | None
    assume: tuple[str, ...]
    notes: tuple[str, ...]
    exact: bool
    runs_user_code: bool


class NoFormulaError(Exception):
    """A part of the kernel has no known formula."""


@dataclass
class ClaimWriter:
    """Collects what the parts of one kernel assume, while they write their formulas."""

    domain: str | None
    own_domains: set[str] = field(default_factory=set)
    dimension_domain: str | None = None
    unknowns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    runs_user_code: bool = False

    def statement(self, kernel: Any) -> Statement:
        # Read and written again, it loses the brackets that the parts put in for safety.
        formula = str(parse_expression(self.part(kernel, "x", "z"), self.unknowns))
        if kernel.takes == "strings":
            self.notes.append("the points are strings; R^n stands in for them, as any set would")
            domain: str | None = "R^n"
        elif self.domain is None and len(self.own_domains) > 1:
            listed = " and ".join(sorted(self.own_domains))
            raise InputError(f"this kernel has parts on {listed}: say on which domain to check it")
        else:
            domain = self.domain or next(iter(self.own_domains), self.dimension_domain)
        assume = tuple(f"{kind}({name})" for name, kind in self.unknowns.items())
        notes = tuple(self.notes)
        return Statement(formula, domain, assume, notes, not assume, self.runs_user_code)

    def part(self, kernel: Any, x: str, z: str) -> str:
        """The formula of one part. `_state` is never inherited: a subclass may compute anything."""
        patched = any(callable(getattr(type(kernel), name, None)) for name in vars(kernel))
        if "_state" not in vars(type(kernel)) or patched:
            raise NoFormulaError
        return str(kernel._state(self, x, z))

    def assume(self, kind: str, meaning: str, user_code: bool = False) -> str:
        """A new name for an unknown of that kind."""
        name = f"{_LETTERS[kind]}{list(self.unknowns.values()).count(kind) + 1}"
        self.unknowns[name] = kind
        self.notes.append(f"{name} is {'an assumed kernel: ' * (kind == 'kernel')}{meaning}")
        self.runs_user_code |= user_code
        return name


def described(function: Any) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    return f"the function {name}, assumed to give the same finite value whenever it sees a point"


def number(value: Any) -> str:
    """A float is read as its shortest decimal."""
    if isinstance(value, numbers.Rational):
        return str(value) if value.denominator == 1 else f"({value})"
    return repr(float(value) + 0.0).removesuffix(".0")
