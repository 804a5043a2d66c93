"""The result of `check_gram`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import asdict, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kernproof.claim import Claim
from kernproof.engine.formulas import check_claim
from kernproof.errors import InputError
from kernproof.matrices import text as view
from kernproof.numeric.gram import Analysis, MatrixWitness
from kernproof.numeric.gram.causes import Cause, causes
from kernproof.numeric.gram.entries import Floats
from kernproof.numeric.gram.exact import MAX_EXACT_ROWS
from kernproof.numeric.gram.labels import Labels
from kernproof.numeric.matrix_free import Survey

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kernproof.engine.verdict import Verdict

STRICT_SECONDS = 3.0
GRADED = 1e4  # rows whose tolerances differ by more than this deserve a word


class GramReport:
    """What a Gram test found. Only the status and the witness are worked out in advance.

    Where the matrix was never formed, what would need all of it is None.
    """

    def __init__(
        self,
        result: Analysis | Survey,
        labels: Labels | None = None,
        notes: tuple[str, ...] = (),
        judge: Callable[[], Verdict] | None = None,
        has_repeats: bool = False,
    ) -> None:
        self._has_repeats = has_repeats
        self._result, self._notes, self._judge = result, notes, judge
        self._whole = result if isinstance(result, Analysis) else None
        self.status: str = result.status
        self.n: int = result.n
        self.labels = labels
        self.witness: MatrixWitness | None = result.witness
        self.tolerance: float = result.tolerance

    @property
    def is_psd(self) -> bool:
        """Whether the matrix was shown to be positive semidefinite."""
        return self.status in ("definite", "semidefinite")

    @property
    def min_eigenvalue(self) -> float | None:
        return None if self._whole is None else self._whole.min_eigenvalue

    @property
    def eigenvalues(self) -> Floats | None:
        return None if self._whole is None else self._whole.eigenvalues

    @property
    def rank(self) -> int | None:
        return self._result.rank

    @property
    def jitter(self) -> float | None:
        """The least j, to a step of 1, 2, 5, with which Cholesky succeeds on K + j*I."""
        return None if self._whole is None else self._whole.jitter

    @property
    def coverage(self) -> dict[str, Any] | None:
        """How much a matrix-free test saw."""
        if isinstance(result := self._result, Analysis):
            return None
        return {
            "entries": result.seen,
            "pivots": result.pivots,
            "remaining_trace": result.remaining,
            "eigenvalue_bound": result.bound,
        }

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        if self._examined is None:
            return ()
        found = causes(self._examined, is_computed=self._judge is not None)
        kinds = {cause.kind for cause in found}
        if self._judge is not None and not self._has_repeats and {"float32", "low rank"} <= kinds:
            found = tuple(c for c in found if c.kind != "duplicate rows")  # they are only close
        # That some rows pass when centred says nothing of the others.
        return tuple(c for c in found if self._whole is not None or c.kind != "conditional")

    @cached_property
    def verdict(self) -> Verdict | None:
        """The verdict of `check` on the kernel, if the matrix came from one."""
        return None if self._judge is None else self._judge()

    @property
    def diagnosis(self) -> str | None:
        """Is it the kernel or the data?"""
        if self.verdict is None:
            return None
        slight = any(cause.kind in ("cancellation", "float32") for cause in self.causes)
        return _diagnosis(self.verdict, self.status, slight)

    @cached_property
    def singularity(self) -> str | None:
        """Is a valid kernel's matrix singular by nature, or only badly conditioned?

        None if the matrix is not singular to rounding, or the answer is not known.
        """
        verdict = self.verdict
        if self.status != "semidefinite" or verdict is None or verdict.status != "proved":
            return None
        if self._has_repeats:
            return "a point is repeated, which makes the matrix singular"
        return _by_strictness(verdict.claim)

    @property
    def notes(self) -> tuple[str, ...]:
        notes, whole = list(self._notes), self._whole
        if self.witness is not None and self.labels is None:
            notes.append("rows are counted from 0")
        if whole is not None and whole.rationals is None:
            if whole.band.given == 0 or (
                whole.band.given is None and whole.entries.exact is not None
            ):
                notes.append(
                    f"tested in floats: exact arithmetic stops at {MAX_EXACT_ROWS} rows, and "
                    "sooner with long numbers"
                )
            live = whole.band.slack[whole.entries.values.diagonal() != 0]
            if live.size and self.tolerance > GRADED * live.min():
                notes.append("the rows differ in size, and smaller ones had a smaller tolerance")
        if self.status == "undecided" and self.coverage is not None:
            notes.append(
                "a small remainder on the diagonal proves nothing of the entries that were not "
                "seen; a full pass (--full, full=True) looks at all, in quadratic time"
                if self.coverage["eigenvalue_bound"] is None
                else "the factor leaves too much to bound the rest: try a higher rank"
            )
        return tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        result = self._result
        report = {
            "format": 1,
            "status": self.status,
            "n": self.n,
            "conditional": result.conditional,
            "min_eigenvalue": self.min_eigenvalue,
            "rank": self.rank,
            "tolerance": self.tolerance,
            "precision": result.precision,
            "jitter": self.jitter,
            "witness": None if self.witness is None else _witness_dict(self.witness),
            "causes": [asdict(cause) for cause in self.causes],
            "notes": list(self.notes),
            "coverage": self.coverage,
        }
        if self.verdict is not None:
            report |= {"diagnosis": self.diagnosis, "singularity": self.singularity}
            report |= {"verdict": self.verdict.to_dict(hints=False)}
        return report

    def plot(self) -> Figure:
        """The spectrum, with the band inside which an eigenvalue counts as zero."""
        from kernproof.matrices.plots import spectrum_figure

        result, title = self._result, f"{self.status}: {self.n:,} x {self.n:,}"
        if self._examined is not None:
            title += ", centred" * result.conditional
            title += ", symmetric part" * (self.status == "asymmetric")
            title += f", on {self._examined.n:,} of the rows" * (self._whole is None)
            return spectrum_figure(self._examined.eigenvalues, self.tolerance, title)
        assert isinstance(result, Survey)
        title += f", from a factor of rank {result.pivots:,}"
        return spectrum_figure(result.eigenvalues, self.tolerance, title)

    def __str__(self) -> str:
        verdict = "" if self.verdict is None else self.verdict.describe(hints=False)
        return view.as_text(self.to_dict(), self._block(), verdict)

    def _repr_html_(self) -> str:
        verdict = "" if self.verdict is None else self.verdict._repr_html_()
        return view.as_html(self.to_dict(), self._block(), verdict)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __repr__(self) -> str:
        return f"<GramReport {self.status}, n={self.n}>"

    def __bool__(self) -> bool:
        raise TypeError("a report is not true or false: use report.is_psd or report.status")

    @property
    def _examined(self) -> Analysis | None:
        return self._result if isinstance(self._result, Analysis) else self._result.failure

    def _block(self) -> list[list[str]]:
        analysis = self._examined
        if analysis is None or analysis.witness is None:
            return []
        rows, entries = analysis.witness.indices, analysis.entries
        if len(rows) > view.SHOWN_ROWS:
            return []
        given = entries.values if entries.exact is None else entries.exact
        block = given[np.ix_(rows, rows)].tolist()
        # Enough digits for the reader to see the fault, where that takes more than six.
        weights = np.abs(np.array(analysis.witness.weights or (1, 1), dtype=object))
        size = sum(weights[i] ** 2 * abs(Fraction(row[i])) for i, row in enumerate(block))
        short = abs(analysis.witness.value) * 10**4 > size
        return [[_entry(value, 6 if short else 17) for value in row] for row in block]


class IndefiniteError(InputError):
    """A matrix that has no Mercer features. `report` says why."""

    def __init__(self, report: GramReport) -> None:
        super().__init__(
            f"the matrix is {report.status}, so it has no Mercer features: {report.witness}",
            suggestion="repair='clip' takes the nearest matrix that has"
            if report.coverage is None
            else "check_gram(kernel, X) tells whether the kernel is at fault",
        )
        self.report, self.witness = report, report.witness

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args  # the report may hold the user's kernel


def _entry(value: int | float | Fraction, digits: int) -> str:
    if isinstance(value, float):
        return min(f"{value:.{digits}g}", repr(value), key=len)
    decimal = repr(float(value)).removesuffix(".0")
    return decimal if Fraction(decimal) == value else view.short_label(value)


def _witness_dict(witness: MatrixWitness) -> dict[str, Any]:
    return {
        "kind": witness.kind,
        "indices": list(witness.indices),
        "labels": list(map(_json_label, witness.labels)),
        "weights": list(witness.weights),
        "value": witness.value,
    }


def _json_label(label: Hashable) -> str | int:
    return label if isinstance(label, int) else str(label)


def _by_strictness(claim: Claim | None) -> str | None:
    if claim is None or claim.asked or claim.outputs:
        return None
    if len(claim.assumptions.unknowns) > len(claim.assumptions.arrays):
        return None
    status = check_claim(replace(claim, strict=True), timeout=STRICT_SECONDS).status
    some = " for some of its parameters" * bool(claim.free_parameters)
    return {
        "proved": "only badly conditioned: the kernel is strictly positive definite, so the exact "
        "matrix is invertible",
        "refuted": f"the kernel is not strictly positive definite{some}, so its matrices can be "
        "singular by nature",
    }.get(status)


def _diagnosis(verdict: Verdict, status: str, slight: bool) -> str:
    failed = status in ("indefinite", "asymmetric")
    if verdict.status == "refuted":
        has_no_value = verdict.witness and verdict.witness.kind in ("undefined", "inconsistent")
        if has_no_value and not failed:
            return "no fault showed in this matrix, but the kernel can fail to give a value"
        if failed:
            return "the kernel: it is not valid, and these points show it"
        return "the kernel is not valid, though no fault showed on these points"
    if verdict.status == "proved":
        if failed:
            return (
                "the data: the kernel is valid, so the arithmetic lost digits on these points, "
                "or they lie outside its domain"
            )
        if status == "undecided":
            return "the kernel is valid, so only rounding can spoil this matrix"
        return "neither" if status == "definite" else "the data: the kernel is valid"
    if not failed:
        return "no fault was found in either, and the kernel is not proved"
    if slight:
        return "probably the data: the fault is slight, and none was found in the kernel"
    return "the kernel: these points are a counterexample"
