"""Values of terms at a few places, in floats.

They only ever spare work on something that is plainly false. Nothing is shown by them, so an
error here can lose a proof and cannot make one.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from weakref import WeakKeyDictionary

from flint import arb

from kernproof.checker.algebra import Atom, Interval, Limits, Signs, Term
from kernproof.claim.domains import Block, Domain
from kernproof.claim.functions import FUNCTIONS

NOISE = 1e-9  # relative to the size of a term's monomials, far above their rounding
STEP = Fraction(1, 64)  # of a sample's entries: this far from an open edge, floats are accurate
FREE_DIMENSION = 3
MAX_DIMENSION = 64
LONG, PERIOD = 8, 4  # a longer point of a box repeats a few entries, and costs no more than they do
SAMPLES, MAX_DRAWS = 12, 60  # the draws that miss the assumptions are dropped

# Short binary fractions, so that polynomials come out exactly.
_ROUND = (0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.25, 0.75, 1.5, -1.25, 3.0, 0.125, -0.375, 4.5)


def _by_balls(name: str) -> Callable[..., float]:
    return lambda *args: float(FUNCTIONS[name].ball(*map(arb, args)))


_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name, None) or _by_balls(name) for name in FUNCTIONS},
    "pi": lambda: math.pi,
    "group": float,
    "abs": abs,
    "power": math.pow,
    ">": lambda t: float(t > 0),
    "==": lambda t: float(t == 0),
    "gcd": lambda a, b: math.gcd(round(a), round(b)),
    "lcm": lambda a, b: math.lcm(round(a), round(b)),
}
_REDUCTIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "prod": math.prod,
    "min": min,
    "max": max,
}

_UNKNOWN = ("kernel", "map", "root")  # atoms that have no value in a sample

Point = Sequence[float]


@dataclass
class Sample:
    """Two points, and by `seed` a value for each parameter. What has no value is NaN."""

    seed: int
    x: Point
    z: Point
    _values: dict[tuple[Atom, int], float] = field(default_factory=dict)

    def moved(self, x: Point, z: Point) -> Sample:
        """At other points, with the values that the parameters have had here."""
        kept = {key: value for key, value in self._values.items() if key[0].op == "param"}
        return Sample(self.seed, x, z, kept)

    def measure(self, term: Term, entry: int = 0) -> tuple[float, float]:
        """The value, and the size of the rounding that it may carry."""
        try:
            parts = []
            for monomial, c in term.parts.items():
                part = float(c)
                for atom, exponent in monomial:
                    part *= math.pow(self._atom(atom, entry), exponent)
                parts.append(part)
            return math.fsum(parts), NOISE * math.fsum(map(abs, parts))
        except (ValueError, OverflowError):
            return math.nan, math.nan

    def value(self, term: Term, entry: int = 0) -> float:
        value, noise = self.measure(term, entry)
        return 0.0 if abs(value) < noise * 1e-6 else value

    def meets(self, term: Term, relation: str) -> bool:
        value = self.value(term)
        return {">": value > 0, ">=": value >= 0, "==": value == 0, "!=": abs(value) > 0}[relation]

    def breaks(self, term: Term, relation: str) -> bool:
        value, noise = self.measure(term)
        if relation == "==":
            return abs(value) > noise + NOISE
        exact_zero = value == 0 and all(atom.op in ("param", "point", "sum") for atom in term.atoms)
        return (relation != ">=" and exact_zero) or (relation != "!=" and value < -noise - NOISE)

    def _entrywise(self, term: Term) -> list[float]:
        count = len(self.x)
        repeats = count > LONG and all(p[PERIOD:] == p[:-PERIOD] for p in (self.x, self.z))
        values = [self.value(term, i) for i in range(PERIOD if repeats else count)]
        return (values * (count // len(values) + 1))[:count]

    def _atom(self, atom: Atom, entry: int) -> float:
        key = atom, entry if atom.axis else 0
        if key not in self._values:
            self._values[key] = self._compute(*key)
        return self._values[key]

    def _compute(self, atom: Atom, entry: int) -> float:
        if atom.op == "param":
            return _drawn(self.seed, atom.expr.data, atom.bounds, atom.integer)
        if atom.op == "function":  # any values will do, if equal arguments get equal ones
            places = range(len(self.x) if atom.args[0].axis == "n" else 1)
            values = [self.value(arg, i) + 0.0 for arg in atom.args for i in places]
            if atom.args[0].axis in (None, "n") and not any(map(math.isnan, values)):
                name = f"{atom.expr.data} {[round(value, 9) for value in values]}"
                return _drawn(self.seed, name, atom.bounds, integer=False)
        if atom.op == "length" and atom.expr.args[0].args[0].op == "point":
            return len(self.x)
        if atom.op == "image" and atom.axis == atom.args[0].axis == "n":
            return self.value(atom.args[0], entry)  # each matrix is the identity
        if atom.op == "entry" and not atom.points:
            return _drawn(self.seed, f"{atom.expr} {entry}", atom.bounds, integer=False)
        if atom.op == "point" and atom.expr.op in ("point", "index"):
            index = atom.expr.data if atom.expr.op == "index" else entry
            return (self.x if "x" in atom.points else self.z)[index]
        if atom.op in _REDUCTIONS and atom.args[0].axis == "n":
            return _REDUCTIONS[atom.op](self._entrywise(atom.args[0]))
        if atom.op in _FUNCTIONS and atom.op not in _REDUCTIONS:
            values = [self.value(arg, entry) for arg in atom.args]
            return math.nan if any(map(math.isnan, values)) else _FUNCTIONS[atom.op](*values)
        return math.nan


_DRAWN: WeakKeyDictionary[Signs, dict[int, list[Sample]]] = WeakKeyDictionary()


def samples_of(signs: Signs) -> list[Sample]:
    """A few places where the facts of a scope hold, some of them on the diagonal."""
    domain, facts, drawn = signs.domain, signs.facts, _DRAWN.setdefault(signs, {})
    if len(facts) not in drawn:  # facts are only ever added
        is_cheap = (domain.dimension or 0) <= MAX_DIMENSION or _repeats(domain)
        draws = range(MAX_DRAWS if is_cheap else 0)
        places = (Sample(n, point_of(domain, n), point_of(domain, n + (n % 4 < 3))) for n in draws)
        tested = [fact for fact in facts if all(a.op not in _UNKNOWN for a in fact[0].nested_atoms)]
        fitting = (each for each in places if all(each.meets(*fact) for fact in tested))
        drawn[len(facts)] = list(islice(fitting, SAMPLES))
    return drawn[len(facts)]


def _looks_false(signs: Signs, term: Term, relation: str) -> bool:
    return any(sample.breaks(term, relation) for sample in samples_of(signs))


SAMPLING = Limits(_looks_false)  # has the checker skip the conditions that a sample breaks


def _generator(seed: int, name: str) -> random.Random:
    return random.Random(f"{seed} {name}")


@lru_cache(maxsize=4096)
def _drawn(seed: int, name: str, bounds: Interval, integer: bool) -> float:
    return _generator(seed, name).choice(_pool(bounds, integer))


@lru_cache(maxsize=256)
def _pool(bounds: Interval, integer: bool) -> tuple[float, ...]:
    """Round values in the interval, some at and near its ends."""
    try:
        low, high = float(bounds.low), float(bounds.high)
    except OverflowError:
        return (math.nan,)
    width = min(high - low, 4.0)
    steps = [0, 1, 2, 5] if integer else [width * share for share in (0, 0.125, 0.375, 0.5, 0.875)]
    near_ends = [*(low + step for step in steps), *(high - step for step in steps)]
    values = [v for v in (*_ROUND, *near_ends) if math.isfinite(v) and (v % 1 == 0 or not integer)]
    inside = [
        v
        for v in values
        if (low < v < high)
        or (v == low and not bounds.low_open)
        or (v == high and not bounds.high_open)
    ]
    moderate = [v for v in inside if v == 0 or 0.01 < abs(v) < 100]  # others overflow or cancel
    return tuple(sorted(set(moderate or inside))) or (math.nan,)


@lru_cache(maxsize=1024)
def point_of(domain: Domain, seed: int) -> Point:
    generator = _generator(seed, "point")
    entries = [entry for block in domain.blocks for entry in _entries(block, generator)]
    return [entries[i % PERIOD] for i in range(len(entries))] if _repeats(domain) else entries


def _repeats(domain: Domain) -> bool:
    return len(domain.blocks) == 1 and domain.is_box and (domain.dimension or 0) > LONG


def _entries(block: Block, generator: random.Random) -> list[float]:
    line, size = block.line, block.size or FREE_DIMENSION
    pool = [float(v) for v in line.values] or _pool(Interval.of(line), line.integer)
    entries = [generator.choice(pool) for _ in range(size)]
    if block.kind == "box":
        return entries
    return list(map(float, block.nearest(list(map(Fraction, entries)), STEP)))
