"""Hands the proof or the witness of a certificate to the checker."""

from __future__ import annotations

from typing import Any

from kernproof.checker import ExactWitness, UnprovedError
from kernproof.checker.proof import check_proof
from kernproof.checker.witness import check_witness
from kernproof.claim import Claim
from kernproof.engine.assumptions import require_satisfiable
from kernproof.engine.outcome import Outcome, Proof, Refutation, Undecided
from kernproof.engine.retired_steps import without_retired_rules
from kernproof.errors import BrokenCertificateError, CertificateError, InputError
from kernproof.samples import SAMPLING


def replay(claim: Claim, status: str, body: Any) -> Outcome:
    try:
        require_satisfiable(claim)
        if status == "proved":
            steps = without_retired_rules(body, claim.assumptions)
            return Proof.of(check_proof(claim, steps, SAMPLING))
        return Refutation.of(check_witness(claim, ExactWitness.from_dict(body)))
    except InputError as error:
        raise BrokenCertificateError(*error.args) from None
    except UnprovedError as error:
        if not error.exhausted:
            raise CertificateError(error.reason) from None
        return Undecided(f"the checker could not tell: {error.reason}")
    except RecursionError:
        return Undecided("the checker could not tell: the certificate builds too deep a formula")
