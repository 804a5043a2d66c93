"""The formulas that a witness puts in for unknown kernels, functions, maps and matrices."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq, fmpq_mat

from kernproof.checker.semidefinite import is_semidefinite
from kernproof.checker.witness.ball_numbers import rational
from kernproof.checker.witness_format import Definition
from kernproof.claim import Claim, Domain, Expr, parse_expression
from kernproof.claim.arrays import ONLY_IN_PROOFS, RANKS
from kernproof.claim.expr import X, Z, call, walk
from kernproof.claim.numbers import rational_value
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import BrokenCertificateError, CertificateError, InputError

MAX_TEXT = 200_000  # characters: an array has all its entries written out
EVERY_DIMENSION = Domain.box(size=None)  # whatever the arguments of an unknown are, they lie here


def read_definitions(claim: Claim, definitions: Mapping[str, Definition]) -> dict[str, Expr]:
    """The formula of each unknown, once it is seen to be what the claim assumes."""
    kinds = dict(claim.assumptions.unknowns)
    for name in sorted(kinds.keys() ^ definitions.keys()):
        fault = "has no definition" if name in kinds else "is no unknown of the claim"
        raise CertificateError(f"in the witness, {name[:40]!r} {fault}")
    return {name: read_definition(name, kind, definitions[name]) for name, kind in kinds.items()}


def read_definition(name: str, kind: str, definition: Definition) -> Expr:
    names = {} if kind in RANKS else {"x": X, "z": Z} if kind == "kernel" else {"x": X}
    try:
        formula = parse_expression(definition.formula, names=names, max_length=MAX_TEXT)
        rank = len(Shapes(None)(formula))
    except (InputError, ShapeError) as error:
        raise BrokenCertificateError(f"the definition of {name} cannot be read: {error}") from None
    if any(node.op in ("param", *ONLY_IN_PROOFS) for node in walk(formula)):
        raise BrokenCertificateError(f"the definition of {name} has a name without a value")
    if rank not in ((0, 1) if kind in ("map", "vector") else (RANKS.get(kind, 0),)):
        raise CertificateError(f"the definition of {name} has the wrong shape for a {kind}")
    if (definition.proof is not None) != (kind == "kernel"):
        raise BrokenCertificateError(f"{name}: kernels, and only they, come with a proof")
    if definition.proof is not None:
        from kernproof.checker.proof import check_proof  # few witnesses need the rules

        check_proof(Claim(formula, EVERY_DIMENSION), definition.proof)
    if kind in RANKS:
        _require_kind(
            name, kind, _matrix(name, call("list", formula) if kind == "vector" else formula)
        )
    return formula


def _require_kind(name: str, kind: str, matrix: fmpq_mat) -> None:
    if kind in ("psd", "definite") and not is_semidefinite(matrix):
        raise CertificateError(f"the definition of {name} is not symmetric and PSD")
    if kind == "definite" and matrix.det() == 0:
        raise CertificateError(f"the definition of {name} is singular")


def _matrix(name: str, formula: Expr) -> fmpq_mat:
    rows: list[list[fmpq]] = []
    for row in formula.args:
        values = [rational_value(entry) for entry in row.args]
        if formula.op != "list" or row.op != "list" or None in values:
            raise BrokenCertificateError(
                f"{name} is a list of rational numbers, or of rows of them"
            )
        rows.append([rational(value) for value in values if value is not None])
    return fmpq_mat(rows)
