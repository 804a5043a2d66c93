"""Bounds on one parameter: found from a condition, made as weak as possible, and written out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import permutations
from typing import TypeAlias

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, Scope
from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.expr import call, parameter, parameters, walk
from kernproof.engine.variations import literal
from kernproof.samples import SAMPLING

# Simplest first: where a range is looked for, and where its ends are first tried.
ROUND_VALUES = [Fraction(str(v)) for v in (1, 2, 0.5, -1, 3, 0, -0.5, 0.25, 4, -2, 10, 0.1)]
MIN_STEP = Fraction(1, 16)  # a bound that cannot move by this much is taken to be tight
MAX_REFINEMENTS = 4  # steps between a bound that holds and one that fails
MAX_NUMBERS = 3  # of a condition, whose ratios are tried as its bound


@dataclass(frozen=True)
class Bound:
    """`name` lies above `value` (side -1) or below it (side 1)."""

    name: str
    side: int
    value: Fraction
    strict: bool = False

    @property
    def comparison(self) -> Expr:
        sign = ("<" if self.side > 0 else ">") + "=" * (not self.strict)
        return call(sign, parameter(self.name), literal(self.value))

    def __str__(self) -> str:
        return str(self.comparison)


Condition: TypeAlias = Bound | Expr  # an Expr is a comparison, or integer(d)


def implies(claim: Claim, given: tuple[Expr, ...], conclusion: Expr) -> bool:
    try:
        return Context(Scope(Domain.box(), claim.assumptions, given), SAMPLING).holds(conclusion)
    except UnprovedError:
        return False


def simplified(claim: Claim, condition: Expr) -> Condition:
    """2 - 2*h >= 0 as h <= 1: a bound reads better, and it can be moved."""
    for guess in _plain_forms(claim, condition):
        plain = guess.comparison if isinstance(guess, Bound) else guess
        if implies(claim, (plain,), condition) and implies(claim, (condition,), plain):
            return guess
    return condition


def _plain_forms(claim: Claim, condition: Expr) -> Iterator[Condition]:
    names, values = parameters(condition), {Fraction(0)}
    if len(names) == 1:
        numbers = [1, *[node.data for node in walk(condition) if node.op == "num"][:MAX_NUMBERS]]
        values |= {
            sign * Fraction(a) / b for a in numbers for b in numbers if b for sign in (1, -1)
        }
    for name in names if condition.op != "integer" else ():
        for value in sorted(values, key=lambda value: (abs(value), value)):
            if condition.op in ("==", "!="):
                yield call(condition.op, parameter(name), literal(value))
                continue
            strict = condition.op in ("<", ">") and name not in claim.assumptions.integers
            yield from (Bound(name, side, value, strict) for side in (-1, 1))
    if len(names) == 2 and condition.op in ("<=", ">="):
        yield from (small <= large for small, large in permutations(map(parameter, names)))


def weakest_bound(bound: Bound, holds: Callable[[Condition], bool], whole: bool) -> Condition:
    """Widens a bound while the claim `holds`: by round values, then by finer fractions."""
    if bound.strict:
        nonzero = call("!=", parameter(bound.name), 0)
        if not holds(closed := replace(bound, strict=False)):
            return nonzero if bound.value == 0 and holds(nonzero) else bound
        bound = closed
    step = bound.side * (1 if whole else MIN_STEP)
    if not holds(replace(bound, value=bound.value + step)):
        return bound
    beyond = (v for v in ROUND_VALUES if (v - bound.value) / step >= 1 and not (whole and v % 1))
    for value in sorted(beyond, key=lambda value: value / step):
        if holds(moved := replace(bound, value=value)):
            bound = moved
        elif not whole and holds(opened := replace(moved, strict=True)):
            return opened
        else:
            return _refined(bound, value, holds, whole)
    return bound


def _refined(bound: Bound, failed: Fraction, holds: Callable[[Bound], bool], whole: bool) -> Bound:
    for _ in range(MAX_REFINEMENTS):
        middle = simplest_between(*sorted([bound.value, failed]))
        nudged = replace(bound, value=bound.value + bound.side * (1 if whole else MIN_STEP))
        if (whole and middle % 1) or not holds(nudged):
            break
        if holds(moved := replace(bound, value=middle)):
            bound = moved
        else:
            failed = middle
    return bound


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """A fraction of least denominator strictly between the two, by continued fractions."""
    floor = low.numerator // low.denominator
    if floor + 1 < high:
        return Fraction(max(floor + 1, (low + high) // 2))
    if low == floor:
        return floor + Fraction(1, 1 // (high - floor) + 1)
    return floor + 1 / simplest_between(1 / (high - floor), 1 / (low - floor))


def as_assumptions(conditions: Iterable[Condition]) -> list[str]:
    """Two bounds of one parameter make one chain."""
    texts = {each: str(each) for each in conditions}
    for low, high in permutations([each for each in texts if isinstance(each, Bound)], 2):
        if low.name == high.name and low.side < high.side and {low, high} <= texts.keys():
            chain = f"{literal(low.value)} <{'=' * (not low.strict)} {texts.pop(high)}"
            texts[low] = f"{low.name} == {literal(low.value)}" if low.value == high.value else chain
    return list(texts.values())
