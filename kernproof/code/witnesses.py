"""Tries a witness of the formula on the code, and a failure of the code on the formula."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from kernproof.claim.claim import Claim
from kernproof.code.fuzzing.calling import OutOfTimeError
from kernproof.code.fuzzing.campaign import Campaign
from kernproof.code.fuzzing.consistency import tolerance
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.spelling import is_opaque, spelled
from kernproof.code.libraries.ranges import exactly
from kernproof.code.preparation import Prepared
from kernproof.code.traced_formula import TracedFormula
from kernproof.engine.formulas import replay
from kernproof.engine.verdict import Verdict, Witness
from kernproof.errors import CertificateError
from kernproof.files.certificates import FORMAT, as_certificate
from kernproof.numeric import evaluate
from kernproof.numeric.witness.space import Space

EXACT_ROWS = 8  # of a witness, which may have thousands

Values = Mapping[str, Any]


def parameters_at(witness: Witness, prepared: Prepared) -> dict[str, Any]:
    """The witness's parameters as the code takes them, and the first value of each other one."""
    values = dict(prepared.target.first)
    for each in prepared.adapted.ranges:
        value = witness.parameters.get(each.name, values[each.name])
        values[each.name] = int(value) if each.line.integer else float(value)
    return values


def code_failure_at(
    witness: Witness, values: Values, traced: TracedFormula, campaign: Campaign
) -> CodeFailure | None:
    """The failure that a fresh copy of the code shows at the witness, if any."""
    conventions = campaign.target.conventions
    with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
        points = list(np.array(witness.points, dtype=float))
        space = Space(traced.claim.domain, len(points[0]))
        conventions.setdefault(space, [*conventions.values()][-1])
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


def code_agrees_at(witness: Witness, values: Values, claim: Claim, campaign: Campaign) -> bool:
    """Whether the code gives the formula's values at the witness, to within its rounding."""
    from kernproof.checker.witness import float_value

    with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
        points = np.array(witness.points, dtype=float)
        inspector = campaign.inspector(Space(claim.domain, points.shape[1]), values)
        gram = inspector.runner.gram(list(points))
        expected = evaluate.gram(claim.formula, points, None, values)
        exact = {name: Fraction(value) for name, value in {**values, **witness.parameters}.items()}
        # Floats may fail the formula just as they fail the code, so some rows are computed exactly.
        for i, j in product(range(min(len(points), EXACT_ROWS)), repeat=2):
            x, z = ([*map(Fraction, witness.points[row])] for row in (i, j))
            value = float_value(claim.formula, x, z, exact)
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
    space = Space(traced.claim.domain, len(failure.points[0]))
    points = [space.exact(point) for point in failure.points]
    values = {name: exactly(value) for name, value in failure.parameters.items()}
    witness = Witness(failure.kind, points, [*map(exactly, failure.weights)], values)
    record = {"format": FORMAT, "status": "refuted", "basis": "checked"}
    record |= {"claim": traced.claim.to_dict(), "witness": witness.to_dict()}
    with suppress(CertificateError):
        verdict = replay(as_certificate(record), timeout)
        return verdict if verdict.witness else None
    return None


def observed_witness(failure: CodeFailure, detail: str) -> Witness:
    if any(map(is_opaque, failure.points)):
        detail = "\n".join(["the points are", *map(spelled, failure.points), detail]).strip()
    weights = [int(each) if each == int(each) else each for each in failure.weights]
    value = float(np.array(failure.weights) @ failure.gram @ failure.weights) if weights else None
    return Witness(
        failure.kind, failure.points, weights, failure.parameters, {}, failure.gram, value, detail
    )
