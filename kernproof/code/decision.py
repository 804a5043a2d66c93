"""The one place that decides whether code is proved or refuted.

The checker decides formulas. This module says when its verdict holds for the code that the formula
was read from. It runs nothing: `investigation.py` gathers the evidence.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from kernproof.code.fuzzing.campaign import Campaign


class Decision(Enum):
    PROVED = auto()
    REFUTED_BY_CHECKER = auto()  # with a checked witness of the formula
    REFUTED_BY_RUNNING = auto()  # with a failure that was observed, and again on a fresh copy
    UNDECIDED = auto()


@dataclass(frozen=True)
class FormulaEvidence:
    """What is known of the traced formula. The defaults are those of code that has none."""

    status: str = "undecided"  # the checker's verdict on it
    # The checker has shown that k(X), k(X, X) and the diagonal are this kernel too, up to noise.
    covers_every_call: bool = False
    # No guard was left out, no constant looks rounded, and the dimension is not a symbol.
    is_exact: bool = False
    code_fails_at_witness: bool = False
    code_agrees_at_witness: bool = False  # with the formula's exact values, to within rounding


def decide(formula: FormulaEvidence, runs: Campaign) -> Decision:
    if (
        formula.status == "proved"
        and formula.covers_every_call
        and runs.compared > 0  # the code's values were compared with the formula's,
        and not runs.mismatch  # they never differed,
        and not runs.failure  # and the code never failed
    ):
        return Decision.PROVED
    if formula.status == "refuted" and not runs.mismatch:
        hidden_by_rounding = formula.is_exact and formula.code_agrees_at_witness
        if formula.code_fails_at_witness or (hidden_by_rounding and not runs.failure):
            return Decision.REFUTED_BY_CHECKER
    return Decision.REFUTED_BY_RUNNING if runs.failure else Decision.UNDECIDED


def holds_for_kernel_object(status: str, is_exact: bool, on_given_points: bool) -> bool:
    """Whether the checker's verdict on the formula that a kernel object states is the object's.

    A formula with unknown functions in place of the object's parts is not exact: it can prove, but
    not refute. Nor does a witness in the whole domain refute the object on given points.
    """
    return status == "proved" or (status == "refuted" and is_exact and not on_given_points)
