"""Traces code, checks its formula and runs it, and weighs the three into one verdict."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kernproof.claim.claim import Claim
from kernproof.claim.reading import parse_claim
from kernproof.code import notes as code_notes
from kernproof.code.fuzzing.calling import Floats, OutOfTimeError
from kernproof.code.fuzzing.campaign import Campaign
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.fuzzing.pools import origin
from kernproof.code.fuzzing.spelling import is_opaque, spelled
from kernproof.code.guarding import Guarded, agrees, guarded
from kernproof.code.libraries.ranges import exactly
from kernproof.code.obligations import all_hold
from kernproof.code.reproduction import reproduction
from kernproof.code.request import Request
from kernproof.code.subject import Prepared
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.tracing.trace import Trace, trace
from kernproof.engine import worker
from kernproof.engine.formulas import check_claim, verify
from kernproof.engine.verdict import Verdict, Witness, attributed_to, observed, undecided
from kernproof.errors import CertificateError, InputError
from kernproof.files.certificates import FORMAT
from kernproof.kernels.base import Kernel
from kernproof.numeric import evaluate
from kernproof.numeric.witness.space import Space

FIRST_LOOK = 0.15  # of the effort: enough to compare code with its formula on each kind of set
# Shares of the time that is left. The fuzzer needs the rest if the formula stays undecided.
FOR_FIRST_LOOK, FOR_FORMULA, FOR_KNOWN_FAILURE = 0.4, 0.75, 0.3
FOR_GUARD = 0.1


class Clock:
    def __init__(self, timeout: float | None) -> None:
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout

    def share(self, part: float) -> float | None:
        left = self.deadline - time.monotonic()
        return None if left == math.inf else max(left * part, 1e-3)

    def after(self, part: float) -> float:
        return time.monotonic() + (self.share(part) or math.inf)


class Inquiry:
    def __init__(self, prepared: Prepared, request: Request, clock: Clock, kernel: Any) -> None:
        self._prepared, self._request, self._clock = prepared, request, clock
        self._notes = code_notes.on_parameters(prepared, request)
        self._trace: Trace | None = None
        self._guarded: Guarded | None = None
        self._claim = kernel if isinstance(kernel, Claim) else None
        self._reason = (
            "no proof was sought" if not request.prove else "it states no formula that is proved"
        )
        if not isinstance(kernel, Claim | Kernel):
            try:
                self._trace, self._claim = self._traced()
            except UntraceableError as error:
                self._reason = f"not traced: {error}" if request.prove else self._reason
        formula = self._formula_values if self._trace else None
        subject = replace(prepared.subject, formula=formula, is_excused=self._is_guards_fault)
        self._campaign = Campaign(subject, int(request.seed))

    def verdict(self) -> Verdict:
        campaign, effort = self._campaign, self._request.effort
        stated = None
        if self._trace and self._request.prove:
            campaign.run(effort * FIRST_LOOK, self._clock.after(FOR_FIRST_LOOK), steered=False)
            stated = self._on_formula()
            if stated is not None and stated.status != "undecided":
                return stated
        if not campaign.failure:
            campaign.run(effort, self._clock.deadline, steered=True)
        if campaign.mismatch:
            self._claim, self._reason = None, f"not traced: {campaign.mismatch}"
        if campaign.failure:
            return self._observed(campaign.failure)
        if stated is not None and not campaign.mismatch:
            return self._about(stated)
        too_few = {"too_few_points": campaign.points_judged} if campaign.is_too_short else {}
        return undecided(
            self._prepared.adapted.name,
            f"the code ran without a failure, which proves nothing; {self._reason}",
            **self._heading(),
            tried=code_notes.tried(campaign),
            notes=[*self._notes, *campaign.hints.values()],
            evidence={"examples": campaign.sets} | too_few,
        )

    def _traced(self) -> tuple[Trace, Claim]:
        prepared = self._prepared
        if prepared.domain is None:
            raise UntraceableError("its points are not those of a domain")
        if prepared.has_changed():
            raise UntraceableError("it keeps state between calls")
        if prepared.adapted.strategies:
            raise UntraceableError("a parameter comes from a strategy, not a range")
        space, convention = [*prepared.subject.conventions.items()][-1]
        assert space is not None
        specimen = convention.specimen([origin(space)] * 2)
        found = trace(prepared.adapted, prepared.domain, convention.style, specimen)
        assume = [text for each in prepared.adapted.ranges for text in each.assumptions()]
        assume += [f"{found.dimension} >= 1"] * bool(found.dimension)
        assume = [*dict.fromkeys([*assume, *prepared.assumptions.texts])]
        try:
            text = f"k(x, z) = {found.formula}"
            claim = parse_claim(text, prepared.where, assume, bool(self._request.conditional))
            claim = replace(claim, typed=claim.text, domain_inferred=self._request.domain is None)
            self._guarded = guarded(claim, found, prepared, self._clock.share(FOR_GUARD))
        except InputError as error:
            raise UntraceableError(f"its formula is beyond the limits ({error.message})") from None
        self._notes += code_notes.on_trace(found)
        self._notes += self._guarded.notes()
        return found, self._guarded.meant

    def _parameters(self, values: Mapping[str, Any], dimension: int) -> dict[str, Any]:
        name = self._trace and self._trace.dimension
        return {**values, name: dimension} if name else dict(values)

    def _formula_values(self, values: Mapping[str, Any], points: Floats) -> Floats:
        """With its guards, so that their effect is no difference from the code."""
        assert self._guarded
        values = self._parameters(values, points.shape[1])
        return evaluate.gram(self._guarded.written.formula, points, None, values)

    def _is_guards_fault(self, failure: CodeFailure) -> bool:
        if self._guarded is None or self._prepared.subject.is_varied(failure.parameters):
            return False
        values = self._parameters(failure.parameters, len(failure.points[0]))
        return self._guarded.causes(failure, values)

    def _on_formula(self) -> Verdict | None:
        """The verdict on the formula, where it carries over to the code."""
        campaign, failure = self._campaign, self._campaign.failure
        assert self._claim and self._trace
        if campaign.mismatch or (failure and not self._is_formulas_fault(failure)):
            return None
        timeout = self._clock.share(FOR_KNOWN_FAILURE if failure else FOR_FORMULA)
        stated = check_claim(self._claim, timeout=timeout, seed=self._request.seed)
        witness = stated.witness
        carried = self._carried_over(stated, witness) if witness else None
        if failure and (
            not witness or carried is None or len(failure.points) < len(witness.points)
        ):
            own = self._confirmed(failure)
            return carried if own is None else own
        if stated.status != "proved" and carried is None and not failure:
            stated = self._with_guards_if_proved(stated)
        if stated.status != "proved":
            return carried if witness else stated
        if not campaign.finished:
            campaign.run(self._request.effort * FIRST_LOOK, self._clock.deadline, steered=False)
        if campaign.failure or campaign.mismatch:
            return None
        if not campaign.compared:
            self._reason = "its formula is proved, but the code could not be compared with it"
        elif not self._obligations_hold():
            self._reason = "its formula is proved, but k(X) or k(X, X) may be another kernel"
        else:
            return self._about(stated)
        return None

    def _with_guards_if_proved(self, without: Verdict) -> Verdict:
        """1/(r + 1e-9) is valid as it stands, though 1/r is undefined at r = 0."""
        assert self._guarded
        if not self._guarded.guards:
            return without
        written, timeout = self._guarded.written, self._clock.share(FOR_KNOWN_FAILURE)
        stated = check_claim(written, timeout=timeout, seed=self._request.seed)
        if stated.status != "proved":
            return without
        self._notes = [note for note in self._notes if note not in self._guarded.notes()]
        self._claim, self._guarded = written, Guarded(written, written)
        return stated

    def _confirmed(self, failure: CodeFailure) -> Verdict | None:
        """The fuzzer's own failure, if the checker finds it in the formula too."""
        assert self._claim and self._trace
        if self._trace.dimension or failure.test not in ("form", "swap", "pair"):
            return None
        space = Space(self._claim.domain, len(failure.points[0]))
        points = [space.exact(point) for point in failure.points]
        values = {name: exactly(value) for name, value in failure.parameters.items()}
        witness = Witness(failure.kind, points, [*map(exactly, failure.weights)], values)
        record = {"format": FORMAT, "status": "refuted", "basis": "checked"}
        record |= {"claim": self._claim.to_dict(), "witness": witness.to_dict()}
        with suppress(CertificateError):
            stated = verify(record, timeout=self._clock.share(FOR_FORMULA))
            return self._refuted(stated, failure) if stated.witness else None
        return None

    def _refuted(self, stated: Verdict, shown: CodeFailure) -> Verdict:
        notes = code_notes.on_present_values(self._prepared, self._campaign.failure or shown)
        notes += [code_notes.FORMULA_AT_FAULT] * (shown.kind == "undefined")
        return self._about(stated, notes, {"reproduce": reproduction(self._prepared, shown)})

    def _obligations_hold(self) -> bool:
        assert self._claim and self._trace and self._guarded
        if not self._trace.obligations:
            return True
        with suppress(worker.GaveUpError):
            timeout = self._clock.share(FOR_FORMULA)
            ways = filter(None, (self._guarded.obligations, self._trace.obligations))
            return any(worker.run(all_hold, self._claim, each, timeout=timeout) for each in ways)
        return False

    def _is_formulas_fault(self, failure: CodeFailure) -> bool:
        if self._prepared.subject.is_varied(failure.parameters):
            return False
        if failure.kind != "undefined":
            return failure.test in ("form", "swap")
        assert self._claim
        values = self._parameters(failure.parameters, len(failure.points[0]))
        return code_notes.is_undefined(self._claim, failure.points, values)

    def _carried_over(self, stated: Verdict, witness: Witness) -> Verdict | None:
        """A fault of the formula is the code's if the code shows it, or floats cannot hide it."""
        assert self._claim and self._trace and self._guarded
        shown = self._replayed(witness)
        if shown and self._is_guards_fault(shown):
            shown = None
        if shown is None and witness.kind == "undefined" and self._guarded.guards:
            self._reason = self._guarded.effect_at(witness, self._values_at(witness))
            return None
        if shown is None:
            if (
                self._campaign.failure
                or self._guarded.guards
                or self._guarded.has_fine_constant
                or self._trace.dimension
                or witness.kind == "undefined"
                or not self._agrees_at(witness)
            ):
                self._reason = (
                    "its formula fails only where the code does not, or by less than rounding"
                )
                return None
            return self._about(
                stated, ["at these points the code cannot show the fault: it is beyond floats"]
            )
        return self._refuted(stated, shown)

    def _values_at(self, witness: Witness) -> dict[str, Any]:
        values = dict(self._prepared.subject.first)
        for each in self._prepared.adapted.ranges:
            value = witness.parameters.get(each.name, values[each.name])
            values[each.name] = int(value) if each.line.integer else float(value)
        return values

    def _agrees_at(self, witness: Witness) -> bool:
        """Whether the code gives the formula's exact values there, to within its rounding."""
        assert self._claim
        with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
            points = list(np.array(witness.points, dtype=float))
            space, values = Space(self._claim.domain, len(points[0])), self._values_at(witness)
            inspector = self._campaign.inspector(space, values)
            return agrees(inspector, self._claim.formula, witness, values)
        return False

    def _replayed(self, witness: Witness) -> CodeFailure | None:
        conventions, domain = self._prepared.subject.conventions, self._prepared.domain
        assert domain
        with suppress(OutOfTimeError, OverflowError), np.errstate(all="ignore"):
            points = list(np.array(witness.points, dtype=float))
            space = Space(domain, len(points[0]))
            conventions.setdefault(space, [*conventions.values()][-1])
            values = self._values_at(witness)
            self._campaign.meter.deadline = self._clock.deadline
            inspector = self._campaign.fresh_inspector(space, values)
            weights = [float(weight) for weight in witness.weights]
            if witness.kind == "negative":
                gram = inspector.runner.gram(points)
                shown = np.array(weights) @ gram @ weights < 0
                least = inspector.gauge.floor * len(points)
                shown = shown and inspector.negativity(gram) > least
                shown = shown and not inspector.is_near_overflow(points)
                if shown and self._guarded and self._guarded.has_fine_constant:
                    shown = inspector.is_negative(points)
                found = CodeFailure("negative", "form", points, gram, weights) if shown else None
            else:
                found = getattr(inspector, witness.kind)(points)
            return found and replace(found, parameters=values, dimension=space.dimension)
        return None

    def _about(
        self, stated: Verdict, notes: list[str] | None = None, evidence: Any = None
    ) -> Verdict:
        refuted = stated.status == "refuted"  # then what was excused is beside the point
        hints = () if refuted else self._campaign.hints.values()
        return attributed_to(
            stated,
            self._prepared.adapted.name,
            notes=[*(notes or ()), *self._notes, *hints],
            tried=() if refuted else code_notes.tried(self._campaign),
            evidence=evidence,
            held=self._prepared.adapted.learnable_held,
        )

    def _heading(self) -> dict[str, Any]:
        conditional = bool(self._request.conditional)
        return {"domain": self._prepared.where, "claim": self._claim, "conditional": conditional}

    def _observed(self, failure: CodeFailure) -> Verdict:
        if self._prepared.subject.is_varied(failure.parameters):
            self._claim = None  # it was read at other weights, or in another mode
        detail = failure.detail
        if failure.kind == "undefined":
            at_fault = self._claim is not None and self._is_formulas_fault(failure)
            detail += "\n" + code_notes.blame(self._claim is not None, at_fault)
        if any(map(is_opaque, failure.points)):
            detail = "\n".join(["the points are", *map(spelled, failure.points), detail]).strip()
        weights = [int(each) if each == int(each) else each for each in failure.weights]
        value = (
            float(np.array(failure.weights) @ failure.gram @ failure.weights) if weights else None
        )
        witness = Witness(
            failure.kind,
            failure.points,
            weights,
            failure.parameters,
            {},
            failure.gram,
            value,
            detail,
        )
        return observed(
            self._prepared.adapted.name,
            witness,
            **self._heading(),
            notes=[*code_notes.on_present_values(self._prepared, failure), *self._notes],
            evidence={"reproduce": reproduction(self._prepared, failure)},
        )
