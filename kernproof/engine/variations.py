"""Variants of a claim: with another formula, another domain or other assumptions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from kernproof.claim import Claim, Domain, Expr, parse_claim
from kernproof.claim.expr import DIMENSION, call, number, parameter, substitute
from kernproof.claim.numerals import write_rational
from kernproof.claim.weights import Conditional
from kernproof.errors import InputError


def restated(
    claim: Claim,
    *,
    formula: Expr | None = None,
    domain: Domain | None = None,
    assume: Iterable[str] | None = None,
    conditional: Conditional | None = None,
) -> Claim:
    """The claim with some parts changed. It is parsed again, so a certificate can state it."""
    text = claim.text if formula is None else str(formula)
    changed = parse_claim(
        f"k(x, z) = {claim.stated if formula is None else formula}",
        str(domain or claim.domain),
        claim.assumptions.texts if assume is None else assume,
        claim.asked if conditional is None else conditional,
    )
    return replace(changed, text=text, typed=text)


def assuming(claim: Claim, conditions: Iterable[object]) -> Claim:
    return restated(claim, assume=[*claim.assumptions.texts, *map(str, conditions)])


def pinned(claim: Claim, values: Mapping[str, Fraction]) -> Claim:
    """The claim at some values of its parameters. Its assumptions may then be unsatisfiable."""
    assumptions = claim.assumptions
    numbers = {parameter(name): literal(value) for name, value in values.items()}
    whole = all(values[name].denominator == 1 for name in assumptions.integers & values.keys())
    assume = [f"{kind}({name})" for name, kind in assumptions.unknowns]
    assume += [
        f"integer({name})" for name in sorted(assumptions.integers - {*values, DIMENSION.data})
    ]
    assume += [
        str(substitute(each, numbers)) for each in assumptions.comparisons + assumptions.conditions
    ]
    try:
        if (
            whole
            and not assumptions.arrays
            and not values.keys() & {DIMENSION.data, *claim.domain.parameters}
        ):
            return restated(claim, formula=substitute(claim.stated, numbers), assume=assume)
    except InputError:
        pass  # such as norm(v, 0), which is a claim only while the 0 is a parameter's value
    return assuming(claim, [call("==", name, value) for name, value in numbers.items()])


def literal(value: Fraction) -> Expr:
    """A decimal where there is one: 0.1 and not 1/10."""
    if "/" in write_rational(value):
        return number(value)
    return -literal(-value) if value < 0 else Expr("num", (), value)
