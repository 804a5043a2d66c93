"""Two formulas of traced code: as written, and as meant, without its guards against rounding."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr, X, at, parameter
from kernproof.claim.reading import parse_claim
from kernproof.code.fuzzing.calling import Floats
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.rounding import least_gap
from kernproof.code.guard_facts import SampledFacts
from kernproof.code.libraries.ranges import by_array
from kernproof.code.preparation import Prepared
from kernproof.code.trace import Trace, as_matrix
from kernproof.code.tracing.constants import has_rounded_constant
from kernproof.code.tracing.guards import Guard, has_stray_epsilon, without_guards
from kernproof.code.tracing.tidying import tidy
from kernproof.engine.verdict import Witness
from kernproof.numeric.scalar_claims import scalar_claim, scalar_gram
from kernproof.numeric.witness.space import Space

DRAWN_SETTINGS = 3  # of the parameters, at which a guard is told from a cap
ANY_DIMENSION = 5  # tidying asks only whether a value is a vector
NEARBY = 1e-4  # of the least gap: near enough for a limit, and far enough for floats at 0/0
MAX_SHOWN = 60  # characters of a guard in a note

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Guarded:
    written: Claim
    meant: Claim
    guards: tuple[Guard, ...] = ()
    obligations: tuple[Expr, ...] = ()  # those of the trace, without their guards

    @property
    def has_inexact_constant(self) -> bool:
        """Whether a rounded constant or an unrecognised guard might cause a tiny failure."""
        return has_stray_epsilon(self.meant.formula) or has_rounded_constant(self.meant.formula)

    def notes(self) -> list[str]:
        return [f"left out a guard against rounding: {_reading(each)}" for each in self.guards]

    def causes(self, failure: CodeFailure, values: Values) -> bool:
        """Whether the formula has the code's fault with its guards, and loses it without them."""
        if self.guards and failure.test == "diagonal":  # that path needs no guard
            points = np.array(failure.points, dtype=float)
            effect = scalar_gram(self.written, points, None, values)
            effect -= self._gram_without_guards(points, values)
            return bool(failure.gap <= 2 * np.abs(np.diag(effect)).max())
        if not self.guards or failure.test not in ("form", "form alone", "swap"):
            return False
        assert failure.gram is not None
        points, weights = np.array(failure.points, dtype=float), np.array(failure.weights)

        def fault(gram: Floats) -> float:
            if failure.kind == "asymmetric":
                return float(abs(gram[0, 1] - gram[1, 0]))
            return float(-weights @ gram @ weights)

        written = fault(scalar_gram(self.written, points, None, values))
        return written >= fault(failure.gram) / 2 and not (
            fault(self._gram_without_guards(points, values)) >= written / 2
        )

    def _gram_without_guards(self, points: Floats, values: Values) -> Floats:
        """The Gram matrix without guards. Where it is undefined, values from nearby stand in."""
        space = Space(scalar_claim(self.meant, points.shape[1]).domain, points.shape[1])
        step = NEARBY * min(least_gap(points), 1) * np.cos(np.arange(points.shape[1]))
        near, nearer = space.project(points + 2 * step), space.project(points + step)
        gram = scalar_gram(self.meant, points, None, values)
        for other in (near, nearer):
            nearby = scalar_gram(self.meant, near, other, values)
            gram = np.where(np.isfinite(gram), gram, nearby)
        return gram

    def effect_at(self, witness: Witness, values: Values) -> str:
        """What the guards do at a pair of points where the formula is undefined without them."""
        values = {**{name: float(each) for name, each in witness.parameters.items()}, **values}
        pair = np.array(witness.rows(), dtype=float)[[0, -1]]
        value = scalar_gram(self.written, pair, None, values)[0, 1] + 0.0
        x, z = (
            ", ".join(f"{entry:g}" for entry in point)
            for point in pair[:, : len(witness.points[0])]
        )
        where = f"x = {x}, z = {z}" if pair.shape[1] == 1 else f"x = ({x}), z = ({z})"
        where += "".join(f", {name} = {values[name]:g}" for name in witness.parameters)
        return f"without its guard it is undefined at {where}, where the guard makes it {value:g}"


def guarded(written: Claim, found: Trace, prepared: Prepared, timeout: float | None) -> Guarded:
    """`written` is the claim about the traced formula; `timeout` is for each side condition."""
    facts = SampledFacts(written, partial(_settings, prepared, found), timeout)
    rows = found.formula.args if found.outputs else ()
    entries = [entry for row in rows for entry in row.args] or [found.formula]
    unguarded = {entry: without_guards(entry, facts) for entry in dict.fromkeys(entries)}
    guards = tuple(dict.fromkeys(guard for _, own in unguarded.values() for guard in own))
    if not guards:
        return Guarded(written, written)
    names = [each.name for each in prepared.adapted.ranges if each.is_positive]
    groups = by_array(found.arrays).items()
    arrays = {array.expr for array, group in groups if all(each.is_positive for each in group)}
    tidied = partial(
        tidy,
        dimension=written.domain.dimension or ANY_DIMENSION,
        positive={parameter(name) for name in (*names, found.dimension) if name} | arrays,
    )
    known = {entry: tidied(bare) for entry, (bare, _) in unguarded.items()}
    formula = as_matrix([*map(known.__getitem__, entries)]) if rows else known[found.formula]
    known |= {tidied(at(entry, X, X)): tidied(at(bare, X, X)) for entry, bare in known.items()}
    obligations = tuple(
        each.with_args(known.get(a) or tidied(without_guards(a, facts)[0]) for a in each.args)
        for each in found.obligations
    )
    text = f"k(x, z) = {formula}"
    meant = parse_claim(text, prepared.where, written.assumptions.texts, written.conditional)
    meant = replace(meant, typed=meant.text, domain_inferred=written.domain_inferred)
    return Guarded(written, meant, guards, obligations)


def _settings(prepared: Prepared, found: Trace, dimension: int) -> list[Values]:
    target, generator = prepared.target, np.random.default_rng(0)
    drawn = [target.draw(generator) for _ in range(DRAWN_SETTINGS)] if target.draw else []
    width = dimension + bool(found.outputs)
    return [found.values({**target.first, **each}, width) for each in ({}, *drawn)]


def _reading(guard: Guard) -> str:
    written, meant = map(str, guard)
    if len(written) > MAX_SHOWN and meant in written:
        return f"{_shown(written.replace(meant, '...'))} is read as {_shown(meant)}"
    return f"{_shown(written)} is read as {_shown(meant)}"


def _shown(text: str) -> str:
    half = MAX_SHOWN // 2
    return text if len(text) <= MAX_SHOWN else f"{text[:half]} ... {text[-half:]}"
