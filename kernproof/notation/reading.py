"""Turns typed text into a claim, unless the strict parser would take it for something else."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from kernproof.claim import Assumptions, Claim, Expr, parse_assumptions, parse_claim, parse_domain
from kernproof.claim.expr import DIMENSION, PI, E, parameters, walk
from kernproof.claim.parser import POINTS, Parser
from kernproof.claim.reading import formula_parser
from kernproof.claim.weights import Conditional
from kernproof.errors import InputError
from kernproof.notation.lookalikes import TypedFormula, refuse_lookalikes, refuse_subscripted_points


def read_claim(
    formula: str,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    conditional: Conditional = False,
    *,
    declared: Collection[str] = (),
) -> Claim:
    """A name is surely a parameter if an assumption mentions it, or if it is in `declared`."""
    assumptions = read_assumptions(assume)
    declared = [*declared, DIMENSION.data, *(parse_domain(domain).parameters if domain else ())]
    parser, _ = formula_parser(formula, assumptions)
    typed = _parse(parser, assumptions, declared)
    refuse_lookalikes(typed)
    refuse_subscripted_points(typed)
    claim = parse_claim(formula, domain, assumptions.texts, conditional)
    if domain is not None and claim.domain.dimension is None:
        _refuse_dimension_as_parameter(claim, typed)
    return claim


def read_feature(text: str, assumptions: Assumptions, entry_names: Collection[str]) -> Expr:
    """One feature of a map. The names of the point's entries come out as parameters."""
    typed = _parse(Parser(text, assumptions.symbols, POINTS), assumptions, entry_names)
    refuse_lookalikes(typed)
    return typed.expr


def read_assumptions(assume: str | Iterable[str] | None) -> Assumptions:
    """A constant may bound a parameter, as in `a < pi`, but `e > 0` would restrict nothing."""
    assumptions = parse_assumptions(assume)
    for comparison in assumptions.comparisons:
        constant = next((node for node in walk(comparison) if node in (E, PI)), None)
        if constant and not parameters(comparison):
            raise InputError(
                f"{constant} is a constant, so {comparison} assumes nothing of a parameter",
                suggestion=f"if {constant} is meant as a parameter, give it another name",
            )
    return assumptions


def _parse(parser: Parser, assumptions: Assumptions, declared: Collection[str]) -> TypedFormula:
    known = frozenset([*declared, *assumptions.parameters, *dict(assumptions.unknowns)])
    return TypedFormula(parser.source, parser.whole(parser.sum), parser.names, known)


def _refuse_dimension_as_parameter(claim: Claim, typed: TypedFormula) -> None:
    message = f"n is the dimension of {claim.domain}, and would be an unrelated parameter here"
    advice = "fix the dimension and write it as a number, or give the parameter another name"
    if "n" in typed.undeclared:
        raise typed.error("n", message, advice)
    if "n" in claim.assumptions.parameters and "n" not in parameters(claim.formula):
        raise InputError(f"in the assumptions, {message}", suggestion=advice)
