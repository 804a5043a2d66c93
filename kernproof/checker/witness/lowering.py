"""Restates a claim with derivatives or several outputs as one about a plain scalar kernel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import Claim, Expr
from kernproof.claim.arrays import POINT, Length, entry, parameter_of, resized
from kernproof.claim.binders import BINDERS
from kernproof.claim.expr import X, Z, at, call, number, parameter, walk
from kernproof.errors import CertificateError

MAX_OUTPUTS = 1000


def lowered(claim: Claim, dimension: int, parameters: Mapping[str, Fraction]) -> Claim:
    """The claim in one dimension, without `diff`. A kernel with m outputs on D is the scalar kernel
    on D x {0..m-1}; where m is a parameter, it has its value in `parameters`.

    Raises UnprovedError unless the derivatives are shown to exist.
    """
    claim = _in_dimension(claim, dimension, parameters)
    formula = claim.formula
    if any(node.op == "diff" for node in walk(formula)):
        from kernproof.checker.algebra import Context, Scope, explicit  # few witnesses need these

        formula = explicit(Context(Scope(claim.domain, claim.assumptions)), formula)
    if not claim.outputs:
        return replace(claim, formula=formula)
    x, z = (
        p.entry(0) if dimension == 1 else Expr("slice", (p,), (None, dimension)) for p in (X, Z)
    )
    formula = entry(at(formula, x, z), X.entry(dimension), Z.entry(dimension))
    domain = claim.domain.with_outputs(dimension, int(claim.outputs))
    return replace(claim, formula=formula, domain=domain, outputs=0)


def _in_dimension(claim: Claim, dimension: int, parameters: Mapping[str, Fraction]) -> Claim:
    domain, facts = claim.domain, []
    if dimension < domain.least_dimension or domain.dimension not in (None, dimension):
        raise CertificateError(f"the points of the witness are not in {domain}")
    if named := claim.space.named_dimension:
        facts.append(call("==", named, dimension))
    lengths: dict[Length, Length] = {POINT: dimension}
    if name := parameter_of(claim.outputs):
        if not 1 <= parameters[name] <= MAX_OUTPUTS:
            raise CertificateError(f"a witness has from 1 to {MAX_OUTPUTS:,} outputs")
        lengths[claim.outputs] = int(parameters[name])
        facts.append(call("==", parameter(name), number(int(parameters[name]))))
    if isinstance(outputs := lengths.get(claim.outputs, claim.outputs), str):
        raise CertificateError("the number of outputs has no name")
    assumptions = claim.assumptions.resized(lengths)
    return replace(
        claim,
        formula=resized(claim.formula, lengths),
        domain=domain if domain.dimension else domain.with_dimension(dimension),
        assumptions=replace(assumptions, comparisons=(*assumptions.comparisons, *facts)),
        outputs=outputs,
    )


def missing_derivative(claim: Claim, witness: ExactWitness) -> str:
    """Why a `diff` has no value at the two points of the witness; empty if that is not shown."""
    from kernproof.checker.algebra import Context, Scope, corner

    dimension = len(witness.points[0]) - bool(claim.outputs)
    claim = _in_dimension(claim, dimension, witness.parameters)
    pinned = (call("==", parameter(name), value) for name, value in witness.parameters.items())
    context = Context(Scope(claim.domain, claim.assumptions, tuple(pinned)))
    values = {
        variable: value
        for point, entries in zip((X, Z), witness.points, strict=True)
        for variable, value in zip(context.entries(point), entries, strict=False)
    }
    nodes = list(walk(claim.formula))
    if any(node.op in ("where", *BINDERS) for node in nodes):
        return ""  # the derivative may be in a branch that is not taken, or in an empty sum
    return next(filter(None, (corner(context, n, values) for n in nodes if n.op == "diff")), "")
