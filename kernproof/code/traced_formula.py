"""Reads a claim from code by tracing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from kernproof.claim.claim import Claim
from kernproof.claim.expr import walk
from kernproof.claim.reading import parse_claim
from kernproof.code.fuzzing.calling import Floats
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.pools import origin
from kernproof.code.guarding import Guarded, guarded
from kernproof.code.libraries.ranges import Range
from kernproof.code.obligations import are_shown
from kernproof.code.packing import Packing
from kernproof.code.preparation import Prepared
from kernproof.code.request import Request
from kernproof.code.trace import Trace, trace
from kernproof.code.tracing.conditions import BRANCHES
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.warps import warp_in
from kernproof.errors import InputError
from kernproof.numeric.scalar_claims import scalar_gram
from kernproof.numeric.witness.space import Space


@dataclass(frozen=True)
class TracedFormula:
    trace: Trace
    guarded: Guarded
    divisors: tuple[Range, ...] = ()  # learnable parameters that are assumed not to be 0

    @property
    def claim(self) -> Claim:
        return self.guarded.meant

    @property
    def is_exact(self) -> bool:
        return not (
            self.guarded.guards or self.guarded.has_inexact_constant or self.trace.dimension
        )

    def with_guards_kept(self) -> TracedFormula:
        return replace(self, guarded=Guarded(self.guarded.written, self.guarded.written))

    def gram(self, values: Mapping[str, Any], points: Floats) -> Floats:
        """The Gram matrix that the code should give, so with its guards."""
        values = self.trace.values(values, points.shape[1])
        return scalar_gram(self.guarded.written, points, None, values)

    def excuses(self, failure: CodeFailure) -> bool:
        """Whether a guard causes it, or a value that the claim leaves out."""
        if any(failure.parameters[each.name] == 0 for each in self.divisors):
            return True
        values = self.trace.values(failure.parameters, len(failure.points[0]))
        return self.guarded.causes(failure, values)

    def covers_every_call(self, timeout: float | None) -> bool:
        """Whether the checker shows that each way of calling the code gives this kernel."""
        if not self.trace.obligations:
            return True
        forms = filter(None, (self.guarded.obligations, self.trace.obligations))
        return any(are_shown(self.claim, each, timeout) for each in forms)


def trace_formula(prepared: Prepared, request: Request, timeout: float | None) -> TracedFormula:
    """Raises UntraceableError. `timeout` is for each side condition of a guard."""
    if prepared.domain is None:
        raise UntraceableError("its points are not those of a domain")
    if prepared.has_changed():
        raise UntraceableError("it keeps state between calls")
    if prepared.adapted.strategies:
        raise UntraceableError("a parameter comes from a strategy, not a range")
    space, convention = [*prepared.target.conventions.items()][-1]
    assert space is not None
    if prepared.blocks:
        space, convention = Space(prepared.domain, space.dimension - 1), prepared.blocks
    specimen = convention.specimen([origin(space)] * 2)
    found, assume = _with_arrays(
        trace(prepared.adapted, prepared.domain, convention, specimen), prepared
    )
    needs_whole = any(node.op == "floor" for each in found.conditions for node in walk(each))
    if needs_whole and request.domain is None and prepared.adapted.style:
        advice = 'give the values of that entry in a domain, such as "R x {0,1}"'
        raise InputError(f"{prepared.adapted.name} takes an entry as an index", suggestion=advice)
    divisors = {} if request.parameters or request.assume else _free_divisors(found, prepared)
    assume += [f"{name} != 0" for name in divisors.values()]
    assume += [f"{found.dimension} >= 1"] * bool(found.dimension)
    assume += [f"{kind}({name})" for name, kind in found.unknown_names().items()]
    assume = [*dict.fromkeys([*assume, *prepared.assumptions.texts])]
    try:
        text = f"k(x, z) = {found.formula}"
        claim = parse_claim(text, prepared.where, assume, bool(request.conditional))
        claim = replace(claim, typed=claim.text, domain_inferred=request.domain is None)
        _require_conditions(claim, found, timeout)
        return TracedFormula(found, guarded(claim, found, prepared, timeout), tuple(divisors))
    except InputError as error:
        raise UntraceableError(f"its formula is beyond the limits ({error.message})") from None


def _with_arrays(found: Trace, prepared: Prepared) -> tuple[Trace, list[str]]:
    """The trace, and the assumptions that give its parameters their ranges."""
    ranges, assumed = prepared.adapted.ranges, prepared.assumptions
    packing = Packing(ranges, assumed.parameters, [each.name for each in assumed.arrays])
    (formula, *rest), arrays = packing.packed(
        [found.formula, *found.obligations, *found.conditions]
    )
    count = len(found.obligations)
    packed = replace(
        found,
        formula=formula,
        obligations=tuple(rest[:count]),
        conditions=tuple(rest[count:]),
        arrays=tuple(each for each in ranges if each.array in arrays),
    )
    return packed, packing.assumptions(arrays)


def _free_divisors(found: Trace, prepared: Prepared) -> dict[Range, str]:
    """With their names in the formula. A library may let them pass 0, but no fit lands on it."""
    below = {node.args[1] for node in walk(found.formula) if node.op == "/"}
    names = {str(part) for each in below for part in (each, *each.args[: each.op == "^"])}
    ranges = (each for each in prepared.adapted.ranges if Fraction(0) in each.line and each.present)
    own = {each: str(each.array) if each in found.arrays else each.name for each in ranges}
    return {each: name for each, name in own.items() if name in names}


def _require_conditions(claim: Claim, found: Trace, timeout: float | None) -> None:
    attempts = [(claim, found.conditions)]
    if found.conditions and (warp := warp_in(claim)):
        general = (warp.definedness, *map(warp.replaced_in, found.conditions))
        attempts.insert(0, (warp.generalised(claim), general))
    if not found.conditions or any(are_shown(*each, timeout) for each in attempts):
        return
    raise UntraceableError(f"{BRANCHES}, or indexes by one, that the domain does not settle")
