"""Tries a witness of the formula on the code, and a failure of the code on the formula."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from kernproof.claim.numbers import rational_value
from kernproof.claim.parser import parse_expression
from kernproof.code.fuzzing.calling import OutOfTimeError
from kernproof.code.fuzzing.campaign import Campaign
from kernproof.code.fuzzing.consistency import tolerance
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.spelling import is_opaque, spelled
from kernproof.code.libraries.ranges import Range, array_values, by_array, exactly
from kernproof.code.preparation import Prepared
from kernproof.code.traced_formula import TracedFormula
from kernproof.engine.formulas import replay
from kernproof.engine.verdict import Verdict, Witness
from kernproof.errors import CertificateError
from kernproof.files.certificates import FORMAT, as_certificate
from kernproof.numeric import evaluate
from kernproof.numeric.scalar_claims import exact_value, literal, scalar_claim
from kernproof.numeric.witness.space import Space

RAY_POINTS = 48
EXACT_ROWS = 8  # of a witness, which may have thousands

Values = Mapping[str, Any]


def entries_at(witness: Witness, ranges: Sequence[Range]) -> dict[str, Fraction]:
    """The entries of the witness's arrays, under the names of their ranges."""
    values: dict[str, Fraction | None] = {}
    for array, group in by_array(ranges).items():
        if text := witness.definitions.get(array.name):
            rows = parse_expression(text).args
            entries = [each for row in rows for each in (row.args if row.op == "list" else [row])]
            values |= {each.name: rational_value(entries[each.index or 0]) for each in group}
    return {name: value for name, value in values.items() if value is not None}


def with_arrays(values: Values, ranges: Sequence[Range]) -> dict[str, Any]:
    """Beside the entries of each array, the whole as nested lists."""
    arrays = array_values((each for each in ranges if each.name in values), values)
    return {**values, **{name: array.tolist() for name, array in arrays.items()}}


def parameters_at(witness: Witness, prepared: Prepared) -> dict[str, Any]:
    """The witness's parameters as the code takes them, and the first value of each other one."""
    values = dict(prepared.target.first)
    given = {**witness.parameters, **entries_at(witness, prepared.adapted.ranges)}
    for each in prepared.adapted.ranges:
        value = given.get(each.name, values[each.name])
        values[each.name] = int(value) if each.line.integer else float(value)
    return values


def code_failure_at(
    witness: Witness, values: Values, traced: TracedFormula, campaign: Campaign
) -> CodeFailure | None:
    """The failure that a fresh copy of the code shows at the witness, if any."""
    conventions = campaign.target.conventions
    with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
        points = list(np.array(_rows(witness), dtype=float))
        space = _space(traced, len(points[0]))
        conventions.setdefault(space, [*conventions.values()][-1])
        if witness.kind == "spectrum":
            return None
        inspector = campaign.fresh_inspector(space, values)
        weights = [float(weight) for weight in witness.weights]
        if witness.kind == "negative":
            gram = inspector.runner.gram(points)
            fails = (
                np.array(weights) @ gram @ weights < 0
                and inspector.negativity(gram) > inspector.calibration.floor * len(points)
                and not inspector.is_near_overflow(points)
                and (not traced.guarded.has_inexact_constant or inspector.is_negative(points))
            )
            found = CodeFailure("negative", "form", points, gram, weights) if fails else None
        else:
            found = getattr(inspector, witness.kind)(points)
        return found and replace(found, parameters=values, dimension=space.dimension)
    return None


def _rows(witness: Witness) -> Sequence[Sequence[Any]]:
    """A spectrum's witness is a frequency. Its points are those of the ray that is transformed."""
    if witness.kind != "spectrum":
        return witness.rows()
    places = (witness.window[0] * Fraction(step, RAY_POINTS) for step in range(RAY_POINTS + 1))
    outputs = [[output] for output in range(len(witness.weights))] or [[]]
    rest = [0] * (len(witness.points[0]) - 1)
    return [[place, *rest, *output] for place in places for output in outputs]


def _space(traced: TracedFormula, width: int) -> Space:
    return Space(scalar_claim(traced.claim, width).domain, width)


def code_agrees_at(
    witness: Witness, values: Values, traced: TracedFormula, campaign: Campaign
) -> bool:
    """Whether the code gives the formula's values at the witness, to within its rounding."""
    with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
        rows = _rows(witness)
        points, width = np.array(rows, dtype=float), len(rows[0])
        inspector = campaign.inspector(_space(traced, width), values)
        gram = inspector.runner.gram(list(points))
        formula = scalar_claim(traced.claim, width).formula
        expected = evaluate.gram(formula, points, None, traced.trace.values(values, width))
        exact = {**values, **witness.parameters, **entries_at(witness, traced.trace.arrays)}
        exact = traced.trace.values(exact, width)
        # Floats may fail the formula just as they fail the code, so some rows are computed exactly.
        for i, j in product(range(min(len(points), EXACT_ROWS)), repeat=2):
            x, z = ([*map(Fraction, rows[k])] for k in (i, j))
            value = exact_value(formula, x, z, exact)
            expected[i, j] = expected[i, j] if value is None else value
        gaps = np.abs(inspector.calibration.relative(gram - expected, gram))
        return bool((gaps <= tolerance(inspector)).all())
    return False


def checked_refutation(
    failure: CodeFailure, traced: TracedFormula, timeout: float | None
) -> Verdict | None:
    """The formula refuted at the points where the code failed, if the checker accepts them."""
    if traced.trace.unknown_names():
        return None
    if traced.trace.dimension or failure.test not in ("form", "swap", "pair"):
        return None
    width = len(failure.points[0])
    points = [*map(_space(traced, width).exact, failure.points)]
    values = {name: exactly(value) for name, value in failure.parameters.items()}
    arrays = array_values(traced.trace.arrays, values)
    witness = Witness(
        failure.kind,
        points,
        [*map(exactly, failure.weights)],
        {name: values[name] for name in values if name in traced.claim.parameters},
        {name: str(literal(array)) for name, array in arrays.items()},
    )
    record = {"format": FORMAT, "status": "refuted", "basis": "checked"}
    record |= {"claim": traced.claim.to_dict(), "witness": witness.to_dict()}
    with suppress(CertificateError):
        verdict = replay(as_certificate(record), timeout, hints=True)
        return verdict if verdict.witness else None
    return None


def observed_witness(failure: CodeFailure, detail: str, prepared: Prepared) -> Witness:
    has_outputs = bool(prepared.blocks)
    if any(map(is_opaque, failure.points)):
        detail = "\n".join(["the points are", *map(spelled, failure.points), detail]).strip()
    weights = [int(each) if each == int(each) else each for each in failure.weights]
    value = float(np.array(failure.weights) @ failure.gram @ failure.weights) if weights else None
    points = [point[:-1] for point in failure.points] if has_outputs else failure.points
    outputs = tuple(int(point[-1]) for point in failure.points if has_outputs)
    values = with_arrays(failure.parameters, prepared.adapted.ranges)
    return Witness(failure.kind, points, weights, values, {}, failure.gram, value, detail, outputs)
