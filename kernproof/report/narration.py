"""Tells a checked proof in words: one idea a line. No verdict depends on this."""

from __future__ import annotations

import string
from collections.abc import Iterator

from kernproof.checker import Proved
from kernproof.checker.proof import Step, read_step
from kernproof.checker.rules import BLOCK, CND, PSD, RULES, SERIES
from kernproof.claim.claim import Claim
from kernproof.claim.domains import Domain
from kernproof.claim.expr import Expr, X, at, parameter
from kernproof.report.lines import Pieces, ProofLine
from kernproof.report.reasons import because, transform_of

MAX_SHOWN_DATUM = 120  # characters; a longer matrix is left to the certificate

_PREDICATES = {
    "cnd": " is conditionally negative",
    "series": " has Taylor coefficients >= 0",
    "monotone": " is completely monotone",
    "bernstein": " has a completely monotone derivative",
    "radial": " is positive definite in dimension {}",
}


def narrate(proved: Proved) -> tuple[ProofLine, ...]:
    claim = proved.claim
    steps = [read_step(each, n, claim.assumptions) for n, each in enumerate(proved.steps, 1)]
    variable = next(
        parameter(n) for n in ("t", "u", "s", "t_") if n not in claim.parameters or n == "t_"
    )
    lines: list[ProofLine] = []
    names: list[Pieces] = []  # how later steps refer to each step
    for number, step in enumerate(steps, 1):
        if step.rule == "known":
            names.append((_shown(step, step.states, variable),))
        elif step.rule == "compose" and step.data["phi"] == X:
            names.append(names[step.premises[0] - 1])
        else:
            premises = [names[index - 1] for index in step.premises]
            reason = (*_reason(step, premises, variable), *because(step, claim))
            statement = _statement(step, claim, variable)
            if why := proved.strictness.get(number):
                statement, reason = (*statement, " is strict"), (*reason, f"; strict, as {why}")
            lines.append(ProofLine(len(lines) + 1, statement, reason))
            names.append((f"({len(lines)})",))
    return tuple(lines)


def _shown(step: Step, expr: Expr, variable: Expr) -> Expr:
    return expr if step.kind.of_kernels else at(expr, variable)


def _statement(step: Step, claim: Claim, variable: Expr) -> Pieces:
    pieces: list[str | Expr] = [_shown(step, step.states, variable)]
    if step.kind == CND and step.states == -claim.formula:
        pieces = [claim.formula, " is conditionally positive"]
    elif step.kind.order:
        pieces.append(f" is conditionally positive of order {step.kind.order}")
    elif step.kind not in (PSD, BLOCK):
        pieces.append(_PREDICATES[step.kind.name].format(step.kind.dimension_formula))
    domain = step.scope.domain
    elsewhere = step.kind.of_kernels and domain != claim.space
    if elsewhere or (step.kind == SERIES and domain != Domain.box()):
        pieces.append(f" on {domain}")
    for index, fact in enumerate(step.scope.given):
        pieces += [" and " if index else " if ", fact]
    return tuple(pieces)


def _reason(step: Step, premises: list[Pieces], variable: Expr) -> Iterator[str | Expr]:
    template = RULES[step.rule].reason
    if str(step.data.get("f")) == "f(x)":  # the user's own f
        template = template.removesuffix(", with f(x) = {f}")
    for text, field, _, _ in string.Formatter().parse(template):
        yield text
        if field == "all":
            for index, premise in enumerate(premises):
                yield "" if index == 0 else " and " if index == len(premises) - 1 else ", "
                yield from premise
        elif field == "after" and step.data["phi"] != X:
            yield from (", after the map ", X, " -> ", step.data["phi"])  # type: ignore[misc]
        elif field == "transform":
            yield from transform_of(step)
        elif field == "function":
            (name,) = premises[0]
            plain = isinstance(name, Expr) and name.args == (variable,) and name.op != "neg"
            yield name.op if isinstance(name, Expr) and plain else name
        elif field and field.isdigit():
            yield from premises[int(field)]
        elif field and field != "after":
            datum = step.data[field]
            if len(str(datum)) > MAX_SHOWN_DATUM:
                yield "..."
            else:
                datum = (
                    at(datum, variable)
                    if field == "g" and step.kind.order and isinstance(datum, Expr)
                    else datum
                )
                yield _shown(step, datum, variable) if isinstance(datum, Expr) else str(datum)
