"""The verdict on a kernel, and the hints that come with it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NoReturn

from kernproof.checker import Proved, Refuted
from kernproof.claim import Claim
from kernproof.engine.outcome import Advice, Outcome, Proof, Refutation
from kernproof.errors import InputError
from kernproof.files.certificates import BODY_KEYS, FORMAT
from kernproof.report import headline, verdict_text
from kernproof.report.finding import Basis, Finding, Status
from kernproof.report.finding import Witness as Witness
from kernproof.report.terminal import printable
from kernproof.report.wording import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Proved, refuted or undecided, with the reason. `print` it, or compare its `status`."""

    _finding: Finding
    _body: Any = None  # the checker's result, or the record of a failure that was observed
    _advise: Callable[[], Iterable[Advice]] | None = None
    _hints: dict[str, tuple[Hint, ...]] = field(default_factory=dict, init=False)
    _proved_part: Verdict | None = None  # what a refutation's headline says is valid

    def __post_init__(self) -> None:
        if self.status == "proved" or (self.status == "refuted" and self.basis == "checked"):
            result = Proved if self.status == "proved" else Refuted
            if not isinstance(self._body, result) or self._body.claim != self.claim:
                raise TypeError(f"the checker has not {self.status} this claim")

    @property
    def status(self) -> Status:
        return self._finding.status

    @property
    def basis(self) -> Basis:
        """Checked, for a formula; or observed, for what was seen by running code."""
        return self._finding.basis

    @property
    def claim(self) -> Claim | None:
        """The formula, domain and assumptions; None for code that could not be traced."""
        return self._finding.claim

    @property
    def proof(self) -> tuple[str, ...] | None:
        """The numbered lines of the proof."""
        return tuple(verdict_text.proof_lines(self._finding)) if self.status == "proved" else None

    @property
    def witness(self) -> Witness | None:
        return self._finding.witness

    @property
    def evidence(self) -> dict[str, Any]:
        """What was tried, and why it settled nothing."""
        return copy.deepcopy(dict(self._finding.evidence))

    @property
    def notes(self) -> tuple[str, ...]:
        return self._finding.notes

    @property
    def hints(self) -> tuple[Hint, ...]:
        """What would work. Found on first use, within what is left of the time limit."""
        return tuple(each_hint(self))

    def to_dict(self, hints: bool = True) -> dict[str, Any]:
        """The certificate, ready for JSON. `hints=False` spares the search for hints."""
        finding = self._finding
        record: dict[str, Any] = {"format": FORMAT, "status": self.status, "basis": self.basis}
        if finding.subject:
            record["kernel"] = finding.subject
        if finding.claim:
            record["claim"] = finding.claim.to_dict()
        else:
            record["claim"] = {"formula": None, "domain": finding.domain or None, "assume": []}
            record["claim"] |= {"conditional": True} if finding.conditional else {}
        if self.status != "undecided":
            sealed = isinstance(self._body, Proved | Refuted)
            body = self._body.body() if sealed else copy.deepcopy(self._body)
            record[BODY_KEYS[self.status]] = body
        if finding.held and (self.status == "proved" or self._proved_part is not None):
            record["held"] = list(finding.held)
        if self._proved_part is not None:
            record["valid"] = self._proved_part.to_dict(hints=False)
        if finding.evidence:
            record["evidence"] = self.evidence
        if finding.notes:
            record["notes"] = list(finding.notes)
        return record | {"hints": [hint.to_dict() for hint in self.hints] if hints else []}

    def describe(self, hints: bool = True) -> str:
        """The text that `kernproof check` prints."""
        return verdict_text.describe(self._finding, map(str, self.hints) if hints else ())

    def latex(self, standalone: bool = True) -> str:
        """A document for pdflatex, or only its body, which needs amsmath and amssymb."""
        from kernproof.report.verdict_markup import to_latex

        return to_latex(self._finding, standalone)

    def plot(self) -> Figure:
        """The witness: its points and signed weights, beside its Gram matrix."""
        from kernproof.report.witness_plot import draw

        if self.witness is None:
            raise InputError(f"this verdict is {self.status}: it has no witness to draw")
        claim = self._body.lowered or self.claim if isinstance(self._body, Refuted) else self.claim
        if self.witness.kind == "spectrum" and claim:
            from kernproof.engine.spectrum_picture import draw_transform

            return draw_transform(self._finding, claim, self.witness)
        return draw(self._finding, self.witness, _gram(claim, self.witness, self.basis))

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"<Verdict {summary(self)}>"

    def __bool__(self) -> NoReturn:
        raise TypeError('a verdict has three values: write verdict.status == "proved"')

    def _repr_html_(self) -> str:
        from kernproof.report.verdict_markup import to_html

        return to_html(self._finding, map(str, self.hints))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True)
class Hint:
    """A neighbouring claim that holds. For the dimension, `limit` is where it first fails."""

    kind: str
    text: str
    verdict: Verdict = field(repr=False, compare=False)
    limit: Verdict | None = field(default=None, repr=False, compare=False)

    @property
    def claim(self) -> Claim | None:
        return self.verdict.claim

    def to_dict(self) -> dict[str, Any]:
        """A certificate in its own right."""
        record = {"kind": self.kind, "text": self.text, **self.verdict.to_dict()}
        return record if self.limit is None else {**record, "limit": self.limit.to_dict()}

    def __str__(self) -> str:
        return self.text


def summary(verdict: Verdict) -> str:
    """The first line of the verdict's text."""
    return verdict_text.summary(verdict._finding)


def label(verdict: Verdict) -> str:
    """What the verdict is about, for a list in which its status stands first."""
    return printable(as_text(headline.label(verdict._finding)))


def each_hint(verdict: Verdict) -> Iterator[Hint]:
    """The hints as they are found. A search that ran to its end is not run again."""
    if "found" in verdict._hints or verdict._advise is None:
        yield from verdict._hints.get("found", ())
        return
    found = []
    for advice in verdict._advise():
        limit = checked(*advice.limit) if advice.limit else None
        found.append(Hint(advice.kind, advice.text, checked(advice.claim, advice.proof), limit))
        yield found[-1]
    verdict._hints["found"] = tuple(found)


def checked(
    claim: Claim, outcome: Outcome, advise: Callable[[], Iterable[Advice]] | None = None
) -> Verdict:
    """The verdict for what the checker answered. Raises TypeError if that was of another claim."""
    if isinstance(outcome, Proof):
        return Verdict(Finding("proved", "checked", claim, outcome.lines), outcome.proved)
    if isinstance(outcome, Refutation):
        finding = Finding("refuted", "checked", claim, witness=_witness(outcome))
        valid = (
            checked(outcome.valid_if.claim, outcome.valid_if.proof) if outcome.valid_if else None
        )
        finding = finding if valid is None else replace(finding, valid_if=valid.claim)
        return Verdict(finding, outcome.refuted, advise, valid)
    return Verdict(Finding("undecided", "checked", claim, evidence=outcome.to_dict()), None, advise)


def _witness(refutation: Refutation) -> Witness:
    witness, refuted = refutation.witness, refutation.refuted
    several = bool(refuted.claim.outputs)
    return Witness(
        witness.kind,
        [point[:-1] for point in witness.points] if several else witness.points,
        witness.weights,
        dict(witness.parameters),
        {name: definition.formula for name, definition in witness.definitions.items()},
        [[_number(text, "." not in text) for text in row] for row in refutation.gram] or None,
        _number(refuted.value, refuted.exact) if refuted.value else None,
        refuted.cause,
        tuple(int(point[-1]) for point in witness.points if several),
        witness.window,
    )


def _number(text: str, exact: bool) -> Fraction | Decimal | str:
    try:
        return Fraction(text) if exact and "e" not in text else Decimal(text)
    except (InvalidOperation, ValueError):  # an exponent beyond even Decimal's range
        return text


def _gram(claim: Claim | None, witness: Witness, basis: Basis) -> Any:
    """The witness's own matrix; that of a large one is evaluated in floats."""
    if witness.gram is not None or claim is None or witness.definitions or basis != "checked":
        return witness.gram
    import numpy as np

    from kernproof.numeric.evaluate import gram
    from kernproof.report.witness_plot import MAX_DRAWN, as_float

    points = np.array([list(map(as_float, point)) for point in witness.points[:MAX_DRAWN]])
    points = np.column_stack([points, witness.outputs[:MAX_DRAWN]]) if witness.outputs else points
    values = {name: as_float(value) for name, value in witness.parameters.items()}
    return gram(claim.formula, points, parameters=values)


def observed(
    subject: str,
    witness: Witness,
    *,
    domain: str = "",
    claim: Claim | None = None,
    conditional: bool = False,
    notes: Sequence[str] = (),
    evidence: Mapping[str, Any] | None = None,
) -> Verdict:
    """A failure that was seen by running code."""
    finding = Finding("refuted", "observed", claim, witness=witness, conditional=conditional)
    verdict = Verdict(finding, witness.to_dict())
    return attributed_to(verdict, subject, domain=domain, notes=notes, evidence=evidence)


def despite_proof(failed: Verdict, claim: Claim, proof: Proof, held: Sequence[str]) -> Verdict:
    """A failure of code whose formula is proved, with the parameters `held` at their values."""
    finding = replace(failed._finding, formula_proved=True, held=tuple(held))
    return Verdict(finding, failed._body, None, checked(claim, proof))


def undecided(
    subject: str,
    reason: str,
    *,
    domain: str = "",
    claim: Claim | None = None,
    conditional: bool = False,
    tried: Sequence[str] = (),
    notes: Sequence[str] = (),
    evidence: Mapping[str, Any] | None = None,
) -> Verdict:
    """Code that was run and did not fail, which proves nothing."""
    doubt = {"reason": reason, "tried": []}
    verdict = Verdict(
        Finding("undecided", "observed", claim, evidence=doubt, conditional=conditional)
    )
    return attributed_to(
        verdict, subject, domain=domain, notes=notes, tried=tried, evidence=evidence
    )


def attributed_to(
    verdict: Verdict,
    subject: str | None = None,
    *,
    domain: str | None = None,
    notes: Sequence[str] = (),
    tried: Sequence[str] = (),
    evidence: Mapping[str, Any] | None = None,
    hints: bool = True,
    held: Sequence[str] = (),
    arrays: Mapping[str, Any] | None = None,
) -> Verdict:
    """The same verdict, said of the code that its formula was read from.

    `held` names the parameters whose present values went into the formula. `arrays` are those of
    the witness, as wholes and by entries. They join its parameters.
    """
    old = verdict._finding
    if old.witness and arrays:
        parameters = {**old.witness.parameters, **arrays}
        old = replace(old, witness=replace(old.witness, parameters=parameters))
    merged = {**old.evidence, **(evidence or {})}
    if tried:
        merged["tried"] = [*merged.get("tried", ()), *tried]
    finding = replace(
        old,
        subject=subject or old.subject,
        domain=domain or old.domain,
        notes=(*old.notes, *notes),
        evidence=merged,
        held=(*old.held, *held),
    )
    return Verdict(finding, verdict._body, verdict._advise if hints else None, verdict._proved_part)
