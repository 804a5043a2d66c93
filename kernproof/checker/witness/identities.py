"""Witnesses that rest on an identity, which balls cannot show: a Gram matrix that is singular."""

from __future__ import annotations

from kernproof.checker.algebra import Context, Scope, expand_angles
from kernproof.checker.witness.conditions import with_definitions
from kernproof.checker.witness.definitions import read_definitions
from kernproof.checker.witness_format import ExactWitness
from kernproof.claim import Assumptions, Claim, Domain, Expr
from kernproof.claim.expr import add, at, call, number
from kernproof.errors import CertificateError

MAX_WEIGHTED = 64  # points; each pair is put in normal form


def why_singular(claim: Claim, witness: ExactWitness) -> str:
    """With weights, w'Kw is 0. Without, there are more points than the kernel has features."""
    points, weights = witness.points, witness.weights
    if not claim.strict or len(set(points)) < len(points):
        raise CertificateError("a singular witness needs a strict claim and distinct points")
    formula = concrete_formula(claim, witness)
    if not weights:
        rank = rank_bound(formula, claim.domain, len(points[0]))
        if rank is None or rank >= len(points):
            raise CertificateError("the rank is not shown to be below the number of points")
        return f"every Gram matrix has rank at most {rank}, and these are {len(points)} points"
    if not any(weights) or len(points) > MAX_WEIGHTED:
        raise CertificateError(f"a singular witness has 1 to {MAX_WEIGHTED} weights, not all 0")
    places = [(call("list", *map(number, p)), w) for p, w in zip(points, weights, strict=True)]
    form = add(number(v * w) * at(formula, x, z) for x, v in places for z, w in places)
    if not free_context(Domain.box(size=len(points[0]))).equal(form, 0):
        raise CertificateError("w'Kw is not shown to be 0")
    return "w'Kw = 0"


def rank_bound(formula: Expr, domain: Domain, dimension: int) -> int | None:
    """The number of products f(x) g(z) that the formula is a sum of; None if it is no such sum."""
    context = free_context(Domain.box(size=dimension) if _is_open(domain) else domain)
    term = context.term(formula)
    term = context.term(expand_angles(context.normal, term.expr()) or formula)
    if any(len(atom.points) == 2 for atom in term.atoms):
        return None
    return len({tuple(power for power in m if "x" in power[0].points) for m, _ in term})


def _is_open(domain: Domain) -> bool:
    return domain.dimension is None or domain.has_formulas


def concrete_formula(claim: Claim, witness: ExactWitness) -> Expr:
    definitions = read_definitions(claim, witness.definitions)
    return with_definitions(claim.formula, definitions, witness.parameters)


def free_context(domain: Domain) -> Context:
    return Context(Scope(domain, Assumptions()))
