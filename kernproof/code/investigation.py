"""Gathers the evidence on code, cheapest first, and words the verdict that `decide` reaches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kernproof.claim.claim import Claim
from kernproof.code import notes, witnesses
from kernproof.code.clock import FOR_FIRST_LOOK, FOR_FORMULA, FOR_GUARD, FOR_KNOWN_FAILURE, Clock
from kernproof.code.decision import Decision, FormulaEvidence, decide
from kernproof.code.fuzzing.campaign import Campaign
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.graph_trace import compiled_paths
from kernproof.code.libraries.adapted import TRAINING
from kernproof.code.libraries.ranges import gathered
from kernproof.code.obligations import are_shown
from kernproof.code.preparation import Prepared
from kernproof.code.reproduction import reproduction
from kernproof.code.request import Request
from kernproof.code.traced_formula import TracedFormula, trace_formula
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.warps import warp_in
from kernproof.engine.formulas import check_claim
from kernproof.engine.verdict import Verdict, Witness, attributed_to, observed, undecided
from kernproof.kernels import Kernel

GUARDS_REACH = 1e-3  # the effect of 1e-6 under a square root
FIRST_LOOK = 0.15  # of the effort: enough to compare code with its formula on each kind of set


class Investigation:
    def __init__(self, prepared: Prepared, request: Request, clock: Clock, kernel: Any) -> None:
        self.prepared, self._request, self._clock = prepared, request, clock
        self._given_claim = kernel if isinstance(kernel, Claim) else None
        self._traced: TracedFormula | None = None
        self._warps: dict[str, Any] = {}
        self._evidence = FormulaEvidence()
        self._formula_verdict: Verdict | None = None
        self._failure_at_witness: CodeFailure | None = None
        self._why_undecided = "it states no formula that is proved"
        if not isinstance(kernel, Claim | Kernel):
            try:
                self._traced = trace_formula(prepared, request, clock.share(FOR_GUARD))
            except UntraceableError as error:
                self._why_undecided = f"not traced: {error}"
        if not request.prove:
            self._why_undecided = "no proof was sought"
        formula = self._traced.gram if self._traced else None
        target = replace(prepared.target, formula=formula, is_excused=self._is_guards_fault)
        if self._traced:
            library = next(iter(target.conventions.values())).library
            target = replace(
                target, faster_paths=compiled_paths(prepared.adapted, library, prepared.blocks)
            )
        self._runs = Campaign(target, int(request.seed))

    def verdict(self) -> Verdict:
        """Run the code briefly, check its formula, and fuzz at length only if neither decides."""
        runs, effort = self._runs, self._request.effort
        if self._traced and self._request.prove:
            runs.run(effort * FIRST_LOOK, self._clock.after(FOR_FIRST_LOOK), steered=False)
            self._check_formula(self._traced)
        if self._decision() is Decision.UNDECIDED:
            runs.run(effort, self._clock.deadline, steered=True)
        match self._decision():
            case Decision.PROVED:
                return self._said_of_code()
            case Decision.REFUTED_BY_CHECKER:
                return self._refuted_by_checker()
            case Decision.REFUTED_BY_RUNNING:
                return self._refuted_by_running()
            case Decision.UNDECIDED:
                return self._undecided()

    def present_values(self) -> tuple[dict[str, Any], str]:
        """Of the names in the formula; and the name of the dimension, which has no value."""
        if self._traced is None:
            return {}, ""
        found = replace(self._traced.trace, dimension=None)
        values = found.values(self.prepared.target.first, 0) | self._warps
        return values, self._traced.trace.dimension or ""

    def _decision(self) -> Decision:
        return decide(self._evidence, self._runs)

    # Gathering evidence on the formula

    def _check_formula(self, traced: TracedFormula) -> None:
        failure = self._runs.failure
        if self._runs.mismatch or (failure and not self._is_formulas_fault(failure)):
            return
        is_abstract = bool(traced.trace.unknown_names())  # then it can only prove
        if is_abstract and failure:
            return
        if not failure and self._is_proved_for_any_warp(traced.claim):
            return self._tie_proof_to_code(traced)
        verdict = self._check(traced.claim, FOR_KNOWN_FAILURE if failure else FOR_FORMULA)
        if is_abstract and verdict.status == "refuted":
            self._why_undecided = "its formula fails for some functions in place of its layers"
            return
        self._record(verdict)
        if witness := verdict.witness:
            self._try_on_code(witness, traced)
        is_refuted = self._decision() is Decision.REFUTED_BY_CHECKER
        if failure:
            if not (witness and is_refuted and len(witness.points) <= len(failure.points)):
                self._try_on_formula(failure, traced)
            return
        if verdict.status != "proved" and not is_refuted and traced.guarded.guards:
            # 1/(r + 1e-9) is valid as it stands, though 1/r is undefined at r = 0.
            verdict = self._check(traced.guarded.written, FOR_KNOWN_FAILURE)
            if verdict.status == "proved":
                self._traced = traced = traced.with_guards_kept()
                self._record(verdict)
        if verdict.status == "proved":
            self._tie_proof_to_code(traced)

    def _is_proved_for_any_warp(self, claim: Claim) -> bool:
        if not (warp := warp_in(claim)):
            return False
        verdict = self._check(warp.generalised(claim), FOR_KNOWN_FAILURE)
        timeout = self._clock.share(FOR_KNOWN_FAILURE)
        if verdict.status != "proved" or not are_shown(claim, (warp.definedness,), timeout):
            return False
        note = f"{warp.unknown} stands for {warp.of_x}, which is defined on the whole domain"
        self._record(attributed_to(verdict, notes=[note]))
        self._warps = warp.definitions()
        return True

    def _check(self, claim: Claim, share: float) -> Verdict:
        timeout, rest = self._clock.share(share), self._clock.share(1 - share) or 0
        return check_claim(claim, timeout=timeout, seed=self._request.seed, for_hints=rest)

    def _record(self, verdict: Verdict, failure: CodeFailure | None = None) -> None:
        self._formula_verdict, self._failure_at_witness = verdict, failure
        self._evidence = FormulaEvidence(verdict.status, code_fails_at_witness=bool(failure))

    def _try_on_code(self, witness: Witness, traced: TracedFormula) -> None:
        values = witnesses.parameters_at(witness, self.prepared)
        self._runs.meter.deadline = self._clock.deadline
        failure = witnesses.code_failure_at(witness, values, traced, self._runs)
        if failure and not self._is_guards_fault(failure):
            self._failure_at_witness = failure
            self._evidence = replace(self._evidence, code_fails_at_witness=True)
            return
        self._why_undecided = (
            "its formula fails only where the code does not, or by less than rounding"
        )
        if witness.kind != "undefined":
            agrees = traced.is_exact and witnesses.code_agrees_at(
                witness, values, traced, self._runs
            )
            self._evidence = replace(
                self._evidence, is_exact=traced.is_exact, code_agrees_at_witness=agrees
            )
        elif traced.guarded.guards:
            self._why_undecided = traced.guarded.effect_at(
                witness, traced.trace.values(values, len(witness.rows()[0]))
            )

    def _try_on_formula(self, failure: CodeFailure, traced: TracedFormula) -> None:
        verdict = witnesses.checked_refutation(failure, traced, self._clock.share(FOR_FORMULA))
        if verdict is not None:
            self._record(verdict, failure)

    def _tie_proof_to_code(self, traced: TracedFormula) -> None:
        runs = self._runs
        if not runs.finished:
            runs.run(self._request.effort * FIRST_LOOK, self._clock.deadline, steered=False)
        if runs.failure or runs.mismatch:
            return
        if not runs.compared:
            self._why_undecided = (
                "its formula is proved, but the code could not be compared with it"
            )
        elif traced.covers_every_call(self._clock.share(FOR_FORMULA)):
            self._evidence = replace(self._evidence, covers_every_call=True)
        else:
            self._why_undecided = "its formula is proved, but k(X) or k(X, X) may be another kernel"

    def _is_guards_fault(self, failure: CodeFailure) -> bool:
        if self._traced is None:
            return False
        values = {name: each for name, each in failure.parameters.items() if name != TRAINING}
        if self.prepared.target.is_varied(values):  # at other weights the formula cannot tell
            return bool(self._traced.guarded.guards) and failure.depth < GUARDS_REACH
        return self._traced.excuses(failure)

    def _is_formulas_fault(self, failure: CodeFailure) -> bool:
        claim, values = self._claim(failure), failure.parameters
        if claim is None:
            return False
        if failure.kind != "undefined":
            return failure.test in ("form", "swap")
        if self._traced:
            values = self._traced.trace.values(values, len(failure.points[0]))
        else:
            values = gathered(self.prepared.adapted.ranges, values)
        return notes.is_undefined(claim, failure.points, values)

    def _claim(self, failure: CodeFailure | None = None) -> Claim | None:
        """None if the code differs from it, or failed at other weights or in another mode."""
        if self._runs.mismatch or (failure and self._runs.target.is_varied(failure.parameters)):
            return None
        return self._traced.claim if self._traced else self._given_claim

    # Wording the verdict

    def _notes(self) -> list[str]:
        lines = notes.on_parameters(self.prepared, self._request)
        if self._traced:
            lines += [*notes.on_trace(self._traced.trace), *self._traced.guarded.notes()]
        return lines

    def _heading(self, failure: CodeFailure | None = None) -> dict[str, Any]:
        claim, conditional = self._claim(failure), bool(self._request.conditional)
        return {"domain": self.prepared.where, "claim": claim, "conditional": conditional}

    def _said_of_code(self, first_notes: Sequence[str] = (), evidence: Any = None) -> Verdict:
        """The checker's verdict on the formula, under the name of the code."""
        assert self._formula_verdict is not None
        witness, ranges = self._formula_verdict.witness, self.prepared.adapted.ranges
        entries = witnesses.entries_at(witness, ranges) if witness else {}
        is_refuted = self._evidence.status == "refuted"  # then what else was run does not matter
        return attributed_to(
            self._formula_verdict,
            self.prepared.adapted.name,
            notes=[
                *first_notes,
                *self._notes(),
                *(() if is_refuted else self._runs.remarks.values()),
            ],
            tried=() if is_refuted else notes.tried(self._runs),
            evidence=evidence,
            held=self._held(),
            arrays=witnesses.with_arrays(entries, ranges),
        )

    def _held(self) -> tuple[str, ...]:
        """The weights of layers that unknown functions stand for may have any values."""
        unknowns = self._traced.trace.unknowns if self._traced else None
        free = unknowns.absorbed - unknowns.read if unknowns else set()
        held = (*self.prepared.adapted.learnable_held, *sorted(unknowns.read if unknowns else ()))
        return tuple(name for name in dict.fromkeys(held) if name not in free)

    def _refuted_by_checker(self) -> Verdict:
        failure = self._failure_at_witness
        if failure is None:
            assert self._formula_verdict is not None
            witness = self._formula_verdict.witness
            is_spectral = witness is not None and witness.kind == "spectrum"
            return self._said_of_code(
                [notes.ON_THE_RAY if is_spectral else notes.HIDDEN_BY_ROUNDING]
            )
        lines = notes.on_present_values(self.prepared, self._runs.failure or failure)
        lines += [notes.FORMULA_AT_FAULT] * (failure.kind == "undefined")
        return self._said_of_code(lines, {"reproduce": reproduction(self.prepared, failure)})

    def _refuted_by_running(self) -> Verdict:
        failure = self._runs.failure
        assert failure
        detail = failure.detail
        if failure.kind == "undefined":
            has_formula = self._claim(failure) is not None
            detail += "\n" + notes.blame(has_formula, self._is_formulas_fault(failure))
        return observed(
            self.prepared.adapted.name,
            witnesses.observed_witness(failure, detail, self.prepared),
            **self._heading(failure),
            notes=[*notes.on_present_values(self.prepared, failure), *self._notes()],
            evidence={"reproduce": reproduction(self.prepared, failure)},
        )

    def _undecided(self) -> Verdict:
        runs, was_checked = self._runs, self._formula_verdict is not None
        too_few = {"too_few_points": runs.points_judged} if runs.is_too_short else {}
        if was_checked and self._evidence.status == "undecided" and not runs.mismatch:
            return self._said_of_code(evidence=too_few)
        why = f"not traced: {runs.mismatch}" if runs.mismatch else self._why_undecided
        return undecided(
            self.prepared.adapted.name,
            f"the code ran without a failure, which proves nothing; {why}",
            **self._heading(),
            tried=notes.tried(runs),
            notes=[*self._notes(), *runs.remarks.values()],
            evidence={"examples": runs.sets} | too_few,
        )
