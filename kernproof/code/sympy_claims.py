"""Decides a kernel that is given as a SymPy expression."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import sympy

from kernproof.claim.claim import Assumptions, Claim
from kernproof.claim.domains import Domain, parse_domain
from kernproof.claim.expr import PI, E, walk
from kernproof.claim.reading import parse_claim
from kernproof.claim.weights import Conditional
from kernproof.code.from_sympy import Reading, has_rounded_float, read_sympy
from kernproof.code.sympy_symbols import (
    NAME_THE_POINTS,
    admits,
    declared_assumptions,
    declared_line,
)
from kernproof.engine.formulas import check_claim
from kernproof.engine.verdict import Verdict, Witness, attributed_to, undecided
from kernproof.errors import InputError
from kernproof.notation import domain_text, read_assumptions
from kernproof.numeric import evaluate
from kernproof.numeric.witness.subsets import NOISE, negative_direction


def sympy_claim(
    expression: object,
    domain: str | None,
    assume: str | Iterable[str] | None,
    conditional: Conditional,
) -> tuple[Claim, list[str]]:
    """With notes on how it was read. What a symbol is declared to be is assumed of it."""
    assumptions, domain = read_assumptions(assume), domain and domain_text(domain)
    reading = read_sympy(expression, assumptions.parameters)
    if not isinstance(expression, sympy.Lambda):
        _refuse_missing_point(reading, assumptions)
    declared = [
        text
        for symbol, role in reading.scalars.items()
        if role.op == "param"
        for text in declared_assumptions(symbol, role.data)
    ]
    texts = [*declared, *assumptions.texts]
    text = f"k(x, z) = {reading.formula}"
    claim = parse_claim(text, domain, texts, conditional)
    if domain is None:
        inferred = str(_declared_domain(reading, claim))
        claim = replace(parse_claim(text, inferred, texts, conditional), domain_inferred=True)
    _refuse_taken_names(reading, claim, assumptions)
    notes = [f"read {typed} as {exact}" for exact, typed in reading.readings.items()]
    notes += [
        f"the symbol {symbol} is the parameter {role}"
        for symbol, role in reading.scalars.items()
        if role.op == "param" and role.data != symbol.name
    ]
    return replace(claim, typed=claim.text), notes


def _refuse_missing_point(reading: Reading, assumptions: Assumptions) -> None:
    """With a point missing, any two symbols may have been meant for the points."""
    names = [
        str(symbol)
        for symbol, role in reading.scalars.items()
        if role.op != "param" or role.data not in assumptions.parameters
    ]
    if len(reading.formula.points) < 2 and len(names) + bool(reading.lengths) > 1:
        message = f"it is not clear which of {', '.join(sorted(names))} are the two points"
        raise InputError(message, suggestion=f"call them x and z, or {NAME_THE_POINTS}")


def _refuse_taken_names(reading: Reading, claim: Claim, assumptions: Assumptions) -> None:
    """A symbol is not a parameter if its name means a constant or the dimension elsewhere."""
    compared = (node for comparison in assumptions.comparisons for node in walk(comparison))
    constants = {str(node) for node in compared if node in (E, PI)}
    is_n_taken = not claim.domain_inferred and claim.domain.dimension is None
    dimensions = {symbol for length in reading.lengths for symbol in length.free_symbols}
    for symbol, role in reading.scalars.items():
        if symbol.name in constants:
            message = f"in an assumption, {symbol} is the constant and not your symbol"
            raise InputError(message, suggestion="give the symbol another name")
        is_n = is_n_taken and role.data == "n" and "n" not in assumptions.parameters
        if is_n or symbol in dimensions:
            message = f"{symbol} is the dimension, and would be an unrelated parameter here"
            raise InputError(message, suggestion="fix the dimension and write it as a number")


def _declared_domain(reading: Reading, claim: Claim) -> Domain:
    """Each entry ranges over what its symbols are declared to be."""
    lines: dict[int, str] = {}
    for symbol, role in reading.scalars.items():
        index, line = role.data if role.op == "index" else 0, declared_line(symbol)
        if role.points and lines.setdefault(index, line) != line:
            message = f"{symbol} ranges over {line}, but in the other point over {lines[index]}"
            raise InputError(message, suggestion="declare both alike, or give a domain")
    sizes = [node.data + 1 for node in walk(claim.formula) if node.op == "index"]
    sizes += [int(length) for length in reading.lengths if length.is_Integer]
    size = max([*sizes, claim.domain.dimension or 0, int(bool(lines))]) or None
    if size and len(set(lines.values())) > 1:
        return parse_domain(" x ".join(lines.get(index, "R") for index in range(size)))
    (shared,) = parse_domain(next(iter(lines.values()), "R")).lines
    return Domain.box(shared, size=size)


def check_sympy(
    expression: object,
    domain: str | None,
    assume: str | Iterable[str] | None,
    conditional: Conditional,
    timeout: float | None,
    seed: int,
) -> Verdict:
    assume = read_assumptions(assume).texts
    claim, notes = sympy_claim(expression, domain, assume, conditional)
    verdict = check_claim(claim, timeout=timeout, seed=seed)
    if verdict.witness and has_rounded_float(expression) and _is_slight(claim, verdict.witness):
        reason = "it fails only by as little as the rounding of its floats: use exact numbers"
        return undecided("", reason, claim=claim, notes=notes)
    if verdict.witness:
        reading = read_sympy(expression, read_assumptions(assume).parameters)
        if symbol := _excluded(reading, claim, verdict.witness):
            reason = f"the counterexample has a value that the declaration of {symbol} excludes"
            return undecided("", reason, claim=claim, notes=notes)
    return attributed_to(verdict, notes=notes)


def _excluded(reading: Reading, claim: Claim, witness: Witness) -> str | None:
    """A symbol that cannot have its value in the witness. A stated domain rules the points."""
    for symbol, role in reading.scalars.items():
        if role.op == "param":
            values = [witness.parameters[role.data]] if role.data in witness.parameters else []
        else:
            index = role.data if role.op == "index" else 0
            values = [point[index] for point in witness.points if claim.domain_inferred]
        if not all(admits(symbol, value) for value in values):
            return str(symbol)
    return None


def _is_slight(claim: Claim, witness: Witness) -> bool:
    if witness.kind == "undefined":
        return False
    values = {name: evaluate.to_float(value) for name, value in witness.parameters.items()}
    points = np.array([list(map(evaluate.to_float, point)) for point in witness.points])
    gram = evaluate.gram(claim.formula, points, None, values)
    if witness.kind == "spectrum":  # rounding moves the transform by this much at most
        volume = (2 * float(witness.window[0])) ** points.shape[1]
        return bool(-float(witness.value) <= NOISE * abs(gram[0, 0]) * volume)
    if witness.kind == "asymmetric":
        return bool(np.allclose(gram, gram.T, rtol=NOISE, atol=0))
    return negative_direction(np.nan_to_num(gram), NOISE, claim.conditional) is None
