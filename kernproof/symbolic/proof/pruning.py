"""Spots false goals early, by testing a small Gram matrix in floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations_with_replacement

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Atom, Context, Term
from kernproof.checker.rules import BERNSTEIN, MONOTONE, Cone
from kernproof.claim.expr import Expr, walk
from kernproof.samples import Sample, point_of, samples_of

POINTS = 6
MAX_SIZE = 60  # monomials; a larger term costs more to sample than it is likely to save

_HALF_LINE = (0.02, 0.1, 0.3, 0.7, 1.6, 4.0)
_UNIT_INTERVAL = (0.0, 0.3, 0.55, 0.75, 0.95, -0.6)


def numeric_failures(context: Context, kind: Cone, expr: Expr) -> list[bool]:
    """Whether the goal is seen to fail, for each of a few choices of the parameters."""
    if kind.order or context.scope.domain.has_formulas or _has_angles(expr):
        return [False]
    try:
        term = context.term(expr)
    except UnprovedError:
        return [False]
    if kind in (MONOTONE, BERNSTEIN) and any(map(_waves_or_kinks, term.atoms)):
        return [True]
    if not (term.points and samples_of(context.signs)) or len(term) > MAX_SIZE:
        return [False]
    chosen = _representatives(samples_of(context.signs), term)
    return [_fails(_entry_sampler(context, kind, sample), term, kind) for sample in chosen]


def _waves_or_kinks(atom: Atom) -> bool:
    """A completely monotone function does neither; one with its own case at 0 has no kink."""
    if atom.op in ("abs", ">") or (atom.op == "where" and atom.expr.args[0].op != "=="):
        return bool(atom.args[0].points) and any(not Term({m: c}).points for m, c in atom.args[0])
    return atom.op in ("sin", "cos") and bool(atom.points)


def _has_angles(expr: Expr) -> bool:
    """Whether it may be a root or an inverse sine of a haversine. To show that that is defined
    takes the sphere, and Z3 would spend long in vain."""
    inverses = (n for n in walk(expr) if n.op in ("sqrt", "asin", "acos") and len(n.points) == 2)
    return any(
        sum(part.op in ("sin", "cos") and bool(part.points) for part in walk(node)) > 2
        for node in inverses
    )


def _representatives(samples: list[Sample], term: Term) -> list[Sample]:
    """The first sample of the parameters, and those with the least and greatest sum."""
    total = Term.sum(atom.term for atom in term.nested_atoms if atom.op == "param")
    ends = (pick(samples, key=lambda sample: sample.value(total)) for pick in (min, max))
    return list({sample.seed: sample for sample in (samples[0], *ends)}.values())


def _entry_sampler(context: Context, kind: Cone, sample: Sample) -> Callable[[int, int], Sample]:
    """The point at which to evaluate entry (i, j) of the goal's test matrix."""
    domain = context.scope.domain
    if kind.of_kernels:
        return lambda i, j: sample.moved(point_of(domain, i), point_of(domain, j))
    if kind.name == "series":
        (line,) = domain.lines
        reach = float(min(line.high or 1, 1))
        places = [abs(t) if line.low == 0 else t for t in _UNIT_INTERVAL]
        return lambda i, j: sample.moved([reach * places[i] * places[j]], [0])
    sign = -1 if kind.dimension else 1
    return lambda i, j: sample.moved([abs(_HALF_LINE[i] + sign * _HALF_LINE[j])], [0])


def _fails(place: Callable[[int, int], Sample], term: Term, kind: Cone) -> bool:
    gram = [[0.0] * POINTS for _ in range(POINTS)]
    noise = [0.0] * POINTS
    for i, j in combinations_with_replacement(range(POINTS), 2):
        value, error = place(i, j).measure(term)
        if not math.isfinite(value + error):
            return False
        gram[i][j] = gram[j][i] = value
        noise[i], noise[j] = noise[i] + error, noise[j] + error
    if not kind.multiplicative:
        rows = range(POINTS)
        gram = [[gram[i][0] + gram[0][j] - gram[i][j] - gram[0][0] for j in rows] for i in rows]
        noise = [sum(noise)] * POINTS
    for i in range(POINTS):
        gram[i][i] += 100 * noise[i] + 1e-9
    return not _has_cholesky_factor(gram)


def _has_cholesky_factor(gram: list[list[float]]) -> bool:
    while gram:
        (pivot, *top), *rest = gram
        if pivot <= 0:
            return False
        gram = [[a - row[0] * b / pivot for a, b in zip(row[1:], top, strict=True)] for row in rest]
    return True
