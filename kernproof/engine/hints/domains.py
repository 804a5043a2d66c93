"""Finds a lower dimension, or a smaller domain, on which the claim holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from kernproof.claim import Block, Claim, Domain, Expr, Line
from kernproof.claim.domains import NAMED_LINES
from kernproof.claim.domains.geometry import GEOMETRIES
from kernproof.claim.expr import X, Z, walk
from kernproof.claim.numbers import rational_value
from kernproof.engine.hints.trials import MODEST, Trials
from kernproof.engine.outcome import Advice, Refutation

HIGHEST_TRIED = 16  # where no witness says in which dimension the claim fails
MAX_FACTORS = 3  # of a product domain, each narrowed on its own
SMALLEST = Fraction(1, 100)  # a shorter interval is of use to nobody

_UNIT = Line(Fraction(-1), Fraction(1))


def in_fewer_dimensions(trials: Trials) -> Advice | None:
    domain = trials.claim.domain
    if len(domain.blocks) > 1:
        return None
    failing = len(trials.refutation.witness.points[0]) if trials.refutation else domain.dimension
    least = 1 + bool(domain.blocks[0].geometry.equation_degree)  # an equation fixes a lone entry
    low, high, best = least - 1, failing or HIGHEST_TRIED + 1, None
    while low + 1 < high:  # by doubling, then by halving
        entries = min(max(2 * low, least), (low + high) // 2)
        claim = trials.variant(domain=domain.with_dimension(entries))
        if claim and (proof := trials.prove(claim)):
            low, best = entries, (claim, proof)
        else:
            high = entries
    if best is None:
        return None
    text = f"proved on {best[0].domain}"
    if limit := _first_failure(trials, high, failing):
        text += f", refuted {'from' if _embeds(trials.claim) else 'on'} {limit[0].domain}"
    return Advice("dimension", text, *best, limit)


def _first_failure(
    trials: Trials, entries: int, known: int | None
) -> tuple[Claim, Refutation] | None:
    for size in dict.fromkeys([entries, known or entries]):
        claim = trials.variant(domain=trials.claim.domain.with_dimension(size))
        if claim is None or (claim == trials.claim and not trials.refutation):
            continue
        if refutation := trials.refute(claim):
            return claim, refutation
    return None


def _embeds(claim: Claim) -> bool:
    """Whether a witness survives one more entry, and so refutes every higher dimension."""
    has_zero = Fraction(0) in claim.domain.lines[0]
    harmless = {X - Z, Z - X, *([X, Z, X + Z] if has_zero else [])}

    def vanishes(vector: Expr) -> bool:
        op, args = vector.op, vector.args
        if op == "*":
            return all(vanishes(arg) or not arg.points for arg in args) and bool(vector.points)
        if op == "^":
            return vanishes(args[0]) and (rational_value(args[1]) or 0) > 0
        if op == "/":
            return vanishes(args[0]) and not args[1].points
        return vector in harmless or (op in ("abs", "neg", "sin") and vanishes(args[0]))

    def ignores_it(node: Expr) -> bool:
        if node.op in ("norm", "sum", "dot"):
            return all(map(vanishes, node.args[: 1 + (node.op == "dot")]))
        return node.op != "point" and all(map(ignores_it, node.args))

    return ignores_it(claim.formula)


def on_a_smaller_domain(trials: Trials) -> Advice | None:
    domains = list(dict.fromkeys(_smaller_domains(trials.claim)))
    claims = [claim for domain in domains if (claim := trials.variant(domain=domain))]
    for claim in claims:
        # One failure on a narrow domain spares the search on all that hold it.
        narrowest = next(each for each in reversed(claims) if _holds(claim.domain, each.domain))
        if trials.prove(narrowest, MODEST) and (proof := trials.prove(claim)):
            return Advice("domain", f"proved on {claim.domain}", claim, proof)
    return None


def _holds(outer: Domain, inner: Domain) -> bool:
    boxes = outer.is_box and inner.is_box
    return outer == inner or (boxes and all(map(_covers, outer.lines, inner.lines)))


def _covers(wide: Line, narrow: Line) -> bool:
    return wide == narrow or (not narrow.values and _overlap(narrow, wide) == narrow)


def _smaller_domains(claim: Claim) -> Iterator[Domain]:
    """Widest first."""
    blocks = claim.domain.blocks
    indexed = any(node.op == "index" for node in walk(claim.formula))
    splits = [blocks]
    if indexed and len(blocks) == 1 and claim.domain.is_box:
        size = blocks[0].size or 1
        splits.insert(0, (replace(blocks[0], size=1),) * (size if size <= MAX_FACTORS else 0))
    for window in _windows(claim):
        for factors in splits:
            for index, block in enumerate(factors[:MAX_FACTORS]):
                if block.kind == "box" and (line := _within(block.line, window)):
                    narrowed = replace(block, line=line)
                    yield Domain((*factors[:index], narrowed, *factors[index + 1 :]))
        if window == _UNIT and len(blocks) == 1 and blocks[0].size != 1:
            yield from _named_subsets(blocks[0])


def _windows(claim: Claim) -> Iterator[Line]:
    zero = Fraction(0)
    yield from (
        replace(line, low_open=True, high_open=True)
        for line in claim.domain.lines[:1]
        if not line.values
    )
    for low in (zero, Fraction(1)):
        yield from (Line(low, low_open=False), Line(low))
    yield from (Line(None, zero, high_open=False), Line(None, zero))
    numbers = {
        node.data for node in walk(claim.formula) if node.op == "num" and node.data >= SMALLEST
    }
    ends = {end for line in claim.domain.lines[:1] for end in (line.low, line.high) if end}
    sizes = {Fraction(1), *sorted(numbers)[:3], *(Fraction(abs(int(end))) for end in ends)} - {zero}
    for size in sorted(sizes, reverse=True):
        yield from (Line(-size, size, False, False), Line(-size, size))
        for low_open, high_open in [(False, False), (True, False), (False, True), (True, True)]:
            yield Line(zero, size, low_open, high_open)


def _within(line: Line, window: Line) -> Line | None:
    """The part of the line in the window, if that is a smaller domain of more than one point."""
    if line.values:
        values = tuple(value for value in line.values if value in window)
        narrowed = (
            replace(line, low=values[0], high=values[-1], values=values) if values[1:] else None
        )
    elif line.integer:
        name = "N" if Fraction(0) in window and Fraction(0) in line else "N+"
        narrowed = NAMED_LINES[name] if window.high is None and window.low is not None else None
    else:
        narrowed = _overlap(line, window)
    return None if narrowed == line else narrowed


def _overlap(line: Line, window: Line) -> Line | None:
    lows = [(each.low, each.low_open) for each in (line, window) if each.low is not None]
    highs = [(each.high, not each.high_open) for each in (line, window) if each.high is not None]
    low, low_open = max(lows, default=(None, True))
    high, high_closed = min(highs, default=(None, False))
    empty = low is not None and high is not None and low >= high
    return None if empty else Line(low, high, low_open, not high_closed)


def _named_subsets(block: Block) -> Iterator[Domain]:
    if block.kind == "box" and not block.line.integer and not block.line.values:
        for kind, geometry in GEOMETRIES.items():
            line = geometry.line
            if line and all(end is not None and end in block.line for end in (line.low, line.high)):
                yield Domain((Block(kind, block.size, line),))
