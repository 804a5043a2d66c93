"""What a verdict on code says beside its answer: what ranged, what was read, what was run."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from kernproof.claim.claim import Claim
from kernproof.code.fuzzing.calling import Points
from kernproof.code.fuzzing.campaign import Campaign
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.libraries.adapted import TRAINING
from kernproof.code.libraries.ranges import Range, by_array
from kernproof.code.preparation import Prepared, short_name
from kernproof.code.request import Request
from kernproof.code.trace import Trace
from kernproof.numeric import evaluate
from kernproof.numeric.scalar_claims import exact_value, scalar_claim
from kernproof.numeric.witness.space import Space

MAX_LISTED = 12
FORMULA_AT_FAULT = "the formula itself is undefined at these points, not only the code"
ON_THE_RAY = "the code agrees with the formula at the distances that the transform covers"
HIDDEN_BY_ROUNDING = "at these points the code cannot show the fault: it is beyond floats"


def _listed(items: list[str]) -> str:
    more = len(items) - MAX_LISTED
    return ", ".join(items[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _value(value: Any) -> str:
    if not hasattr(value, "shape") or not hasattr(value, "tolist"):
        return short_name(value)
    size = math.prod(value.shape)
    return short_name(value.tolist()) if size <= MAX_LISTED else f"{size} numbers"


def _ranged(ranges: Sequence[Range]) -> Iterator[str]:
    alike = {a: len(g) for a, g in by_array(ranges).items() if len({each.line for each in g}) == 1}
    for each in ranges:
        path = f" ({each.key})" if "__" in each.key or "." in each.key else ""
        if each.array not in alike:
            yield f"{each.name}{path} in {each.line}"
        elif each.array and each.index == 0:
            yield f"{each.array}{path} in {each.line}^{alike[each.array]}"


def on_parameters(prepared: Prepared, request: Request) -> list[str]:
    adapted, notes = prepared.adapted, []
    ranging = [*_ranged(adapted.ranges)]
    ranging += [f"{name} from {short_name(each)}" for name, each in adapted.strategies.items()]
    if ranging:
        within = f", with {', '.join(prepared.assumptions.texts)}" * bool(
            prepared.assumptions.texts
        )
        notes.append(f"ranged: {_listed(ranging)}{within}")
    if held := [f"{name} = {_value(value)}" for name, value in adapted.held.items()]:
        notes.append(f"held fixed: {_listed(held)}")
    if prepared.domain and request.domain is None:
        stated = prepared.domain.dimension in adapted.dimensions or adapted.domain
        why = "has the dimension that it states" if stated else "is the widest that the code takes"
        notes.append(f"no domain was given, and {prepared.domain} {why}")
    return notes


def on_trace(found: Trace) -> list[str]:
    text = str(found.formula)
    readings = [
        f"{typed} as {exact}"
        for exact, typed in found.readings.items()
        if exact in text or exact == "symmetric"
    ] or [f"{typed} as {exact}" for exact, typed in found.readings.items()]
    notes = [f"read {_listed(readings)}"] * bool(readings)
    if names := found.unknown_names():
        notes.append(f"any functions stand for the outputs of its layers: {_listed([*names])}")
    notes += [f"{found.dimension} is the dimension"] * bool(found.dimension)
    if any(each.op == ">=" for each in found.obligations):
        notes.append("the formula is k(X, Z); k(X) may add white noise to the diagonal")
    return notes


def on_present_values(prepared: Prepared, failure: CodeFailure | None) -> list[str]:
    ranges = prepared.adapted.ranges
    if failure and prepared.target.is_varied(failure.parameters):
        if failure.parameters.get(TRAINING):
            return ["it fails in training mode, in which it was handed over and is fitted"]
        return ["it fails at other values of its learnable parameters, which fitting may reach"]
    if failure and ranges and all(failure.parameters[each.name] == each.present for each in ranges):
        return ["it fails at the present values of its parameters"]
    return []


def tried(campaign: Campaign) -> list[str]:
    sets = "1 set" if campaign.sets == 1 else f"{campaign.sets} sets"
    lines = [
        f"ran the code on {sets} of up to {campaign.largest} points "
        f"({', '.join(campaign.kinds) or 'none'}), {campaign.meter.entries:,} values in all"
    ]
    if len(campaign.settings) > 1:
        lines[0] += f", with {len(campaign.settings)} settings of its parameters"
    if campaign.compared and not campaign.mismatch:
        lines[0] += "; it agrees with the formula"
    return lines + ["the time limit ended the run early"] * (not campaign.finished)


def is_undefined(claim: Claim, points: Points, values: Mapping[str, Any]) -> bool:
    """In exact arithmetic, since floats may fail the formula just as they fail the code."""
    if any(map(callable, values.values())):  # a network has no exact values
        return False
    claim = scalar_claim(claim, len(points[0]))
    gram = evaluate.gram(claim.formula, np.array(points), None, values)
    space = Space(claim.domain, len(points[0]))
    pairs = [(i, j) for i, j in product(range(len(points)), repeat=2) if np.isnan(gram[i, j])]
    for i, j in pairs[:MAX_LISTED]:
        value = exact_value(claim.formula, space.exact(points[i]), space.exact(points[j]), values)
        if value is not None and math.isnan(value):
            return True
    return False


def blame(has_formula: bool, formula_at_fault: bool) -> str:
    if not has_formula:
        return "no formula was read from the code, so the fault may lie in either"
    if formula_at_fault:
        return FORMULA_AT_FAULT
    return "the formula is defined at these points: only the code is at fault"
