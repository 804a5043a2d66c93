"""Values of the parameters that meet the assumptions: plain ones, and those at the edges."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import ctx, fmpq

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope
from kernproof.checker.witness import PRECISIONS, BallEvaluator, ImpreciseError, UndefinedError
from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.expr import parameters
from kernproof.numeric.evaluate import at_points, to_float
from kernproof.numeric.float_functions import Array
from kernproof.numeric.witness.roots import critical_parts, find_roots, rational_guesses
from kernproof.numeric.witness.space import fractions

Values: TypeAlias = dict[str, Fraction]

PLAIN = fractions("1 -1 0 2 1/2 3 10 1/10 3/2 -2 -1/2 5 5/2 100 1/100 -10 3/5")
EXTREME = fractions("1e4 1e-4 1e8 1e-8 1e16 1e-16")  # tried last, where the assumptions allow
INSIDE = (Fraction(1, 10), Fraction(1, 1000), Fraction(1, 10**9))  # from an edge, relative to it
SLOPES = [Fraction(-top, bottom) for bottom in (1, 2, 3, 5, 20) for top in (1, 2, 3, 5, 20, 7, -1)]
WALK_STEPS = 200
MAX_TESTS = 10_000  # of an assumption, in all: about a third of a second
REPAIR_TESTS = 300  # for one setting, besides a few for each assumption
REPAIR_DEPTH = 4  # parameters moved in answer to one that was moved


class Parameters:
    def __init__(self, claim: Claim) -> None:
        self.names = claim.parameters
        self._formula = claim.formula
        named = claim.space.named_dimension
        self._dimensions = parameters(named) if named else ()
        self._has_unknowns = bool(claim.assumptions.unknowns)
        self._assumptions = claim.assumptions
        self._integers = claim.assumptions.integers
        self._comparisons = {each: parameters(each) for each in claim.assumptions.comparisons}
        self._known_roots: dict[tuple[object, ...], list[Fraction]] = {}
        self._tests = 0
        self._repair_limit = 0

    def allow(self, values: Mapping[str, Fraction]) -> bool:
        whole = all(values[name].denominator == 1 for name in self._integers)
        return whole and all(self._meets(each, values) for each in self._comparisons)

    def completed(self, some: Mapping[str, Fraction]) -> Values | None:
        """Allowed values for all parameters; the given ones are kept if that can be done."""
        values = {name: Fraction(some.get(name, 1)) for name in self.names}
        return self._repaired(values, frozenset(some)) or self._repaired(values, frozenset())

    def settings(self, rng: np.random.Generator) -> Iterator[Values]:
        """A plain setting, then each parameter moved by itself, then a walk among the edges."""
        if not self.names:
            yield {}
            return
        base = self.completed({}) or self._solved() or self._on_conic()
        if base is None:
            return
        seen = set()
        for values in self._walk(base, rng):
            if values is not None and (key := tuple(values.values())) not in seen:
                seen.add(key)
                yield values

    def _walk(self, base: Values, rng: np.random.Generator) -> Iterator[Values | None]:
        yield base
        used = [*dict.fromkeys([*parameters(self._formula), *self._dimensions])]
        moves = [self._moves(base, name) for name in used] + [self._secants(base)]
        while moves and self._tests < MAX_TESTS:
            for each in list(moves):
                if (values := next(each, None)) is None:
                    moves.remove(each)
                yield values
        values = base
        for _ in range(WALK_STEPS if len(self.names) > 1 and used else 0):
            if self._tests > MAX_TESTS:
                return
            for name in rng.choice(self.names, 2):
                edges = self._edges(values, name)
                pool = edges if edges and rng.random() < 0.5 else PLAIN
                moved = {**values, str(name): pool[rng.integers(len(pool))]}
                values = self._repaired(moved, frozenset([name])) or values
            yield values

    def _moves(self, base: Values, name: str) -> Iterator[Values]:
        edges = self._edges(base, name)
        nearest = [value for value in edges[: len(edges) // 2] if abs(value) > INSIDE[0]]
        options = itertools.chain(
            nearest, PLAIN[:5], self._zeros(base, name), edges, PLAIN, EXTREME
        )
        seen = {base[name]}
        for value in options:
            if value not in seen:
                seen.add(value)
                if values := self._repaired({**base, name: value}, frozenset([name])):
                    yield values

    def _secants(self, base: Values) -> Iterator[Values]:
        """A line through a rational point of a conic meets it in another one."""
        for comparison, names in self._comparisons.items():
            if comparison.op != "==" or len(names) < 2:
                continue
            gap, (u, v) = comparison.args[0] - comparison.args[1], names[:2]
            for slope in SLOPES:
                ends = ({**base, u: base[u] + t, v: base[v] + t * slope} for t in (1, -1))
                ahead, behind = (_rational(gap, values) for values in ends)
                if ahead is not None and behind is not None and ahead + behind != 0:
                    t = (behind - ahead) / (ahead + behind)
                    if self.allow(values := {**base, u: base[u] + t, v: base[v] + t * slope}):
                        yield values

    def _edges(self, values: Values, name: str) -> list[Fraction]:
        """Where an assumption begins to fail as this parameter moves, and just to either side."""
        gaps = [c.args[0] - c.args[1] for c, names in self._comparisons.items() if name in names]
        roots = [root for gap in gaps for root in self._roots(gap, values, name)]
        return self._around(sorted(set(roots), key=lambda root: -abs(root)), name)

    def _zeros(self, values: Values, name: str) -> Iterator[Fraction]:
        for part in critical_parts(self._formula):
            if not (part.expr.points or self._has_unknowns) and name in parameters(part.expr):
                yield from self._around(self._roots(part.expr, values, name), name)

    def _around(self, roots: list[Fraction], name: str) -> list[Fraction]:
        if name in self._integers:
            steps = (0, 1, -1, 2, -2)
            return [Fraction(math.floor(root) + step) for step in steps for root in roots]
        beside = [
            root + side * share * (min(abs(root), Fraction(1)) or 1)
            for share in (INSIDE[1], INSIDE[0], *INSIDE[2:])
            for root in roots
            for side in (1, -1)
        ]
        return roots + beside

    def _roots(self, expr: Expr, values: Values, name: str) -> list[Fraction]:
        key = (expr, name, *(values[other] for other in parameters(expr) if other != name))
        if key not in self._known_roots:
            self._known_roots[key] = self._find_roots(expr, values, name)
        return self._known_roots[key]

    def _find_roots(self, expr: Expr, values: Values, name: str) -> list[Fraction]:
        samples = [_rational(expr, {**values, name: Fraction(t)}) for t in (0, 1, 7, -3)]
        a, b, c, d = samples
        if a is not None and b is not None and a != b and (c, d) == (7 * b - 6 * a, 4 * a - 3 * b):
            return [a / (a - b)]
        floats = {other: to_float(value) for other, value in values.items()}
        self._tests += 30

        def along(t: Array) -> Array:
            found = at_points(expr, np.zeros((len(t), 1)), {**floats, name: t})
            return found if found.ndim == 1 else np.abs(found).min(axis=1)

        def as_rational(root: float) -> Fraction:
            guesses = rational_guesses(root)
            exact = (each for each in guesses if _rational(expr, {**values, name: each}) == 0)
            return next(exact, Fraction(f"{root:.12g}"))

        return list(map(as_rational, find_roots(along)))

    def _repaired(self, values: Values, fixed: frozenset[str]) -> Values | None:
        """Allowed values near these, found by moving parameters that are not fixed."""
        self._repair_limit = self._tests + REPAIR_TESTS + 30 * len(self._comparisons)
        return self._repair(values, fixed, 0)

    def _repair(self, values: Values, fixed: frozenset[str], depth: int) -> Values | None:
        if any(values[name].denominator != 1 for name in self._integers):
            return None
        for comparison, names in self._comparisons.items():
            if self._tests > self._repair_limit:
                return None
            if self._meets(comparison, values):
                continue
            for name in (name for name in reversed(names) if name not in fixed):
                own = [c for c, its in self._comparisons.items() if {*its} <= {name, *fixed}]
                options = [*PLAIN[:6], *self._edges(values, name), *PLAIN[6:]]
                moves = ({**values, name: option} for option in options)
                good = (m for m in moves if all(self._meets(c, m) for c in [comparison, *own]))
                deeper = depth + (len(names) > 1)
                for moved in itertools.islice(good, 3 if deeper <= REPAIR_DEPTH else 0):
                    if repaired := self._repair(moved, fixed | {name}, deeper):
                        return repaired
            return None
        return values

    def _solved(self) -> Values | None:
        """Z3's guess. It knows little of what is not polynomial, so the values are tested."""
        try:
            query = Context(Scope(Domain.box(), self._assumptions)).signs.query()
        except UnprovedError:
            return None
        whole = [atom for atom in query.atoms if atom.integer]
        for atom in whole:
            query.whole(atom)
        _, values = query.solve("smt") if whole else query.solve()
        return self.completed({atom.expr.data: value for atom, value in values.items()})

    def _on_conic(self) -> Values | None:
        """Z3's solutions of a^2 + b^2 == 1 are seldom rational; secants find those that are."""
        starts = (
            {**dict.fromkeys(self.names, Fraction(0)), name: one}
            for name in self.names
            for one in PLAIN[:2]
        )
        return next(
            itertools.chain.from_iterable(map(self._secants, itertools.islice(starts, 8))), None
        )

    def _meets(self, comparison: Expr, values: Mapping[str, Fraction]) -> bool:
        self._tests += 1
        return _rational(comparison, values) == 1


def _rational(expr: Expr, values: Mapping[str, Fraction]) -> Fraction | None:
    try:
        with ctx.workprec(PRECISIONS[0]):
            value = BallEvaluator(values)(expr)
    except (UndefinedError, ImpreciseError):
        return None
    return Fraction(int(value.p), int(value.q)) if isinstance(value, fmpq) else None
