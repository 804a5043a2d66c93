"""The first sentence of a verdict. Readers copy it, so it must be true by itself."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from kernproof.claim import Claim, Expr
from kernproof.claim.arrays import length_text
from kernproof.claim.expr import parameter, parameters
from kernproof.claim.weights import is_plain
from kernproof.report.finding import Finding, Witness, are_vectors
from kernproof.report.wording import Chain, Piece, formula, show, show_point

MAX_NAMED = 4  # parameters in a headline; a network has dozens
MAX_SHOWN = 24  # characters of a value or a point in a headline

_UNKNOWNS = {
    "kernel": "kernel",
    "function": "function",
    "map": "map",
    "psd": "PSD matrix",
    "vector": "vector",
    "matrix": "matrix",
    "definite": "positive definite",
}
_VERBS = {"proved": "is", "refuted": "is not", "undecided": "may or may not be"}
_MISBEHAVIOUR = {
    "negative": "gives a Gram matrix with a negative quadratic form",
    "asymmetric": "is not symmetric",
    "inconsistent": "gives inconsistent results",
    "undefined": "gives no finite value",
}


def headline(finding: Finding) -> list[Piece]:
    witness = finding.witness
    if witness and finding.formula_proved:
        valid = f" is {_adjective(finding)}"
        opening = ["the formula of ", _subject(finding), valid, *_where_proved(finding)]
        return [*opening, ", but its code ", *_how_code_fails(witness)]
    if witness and witness.kind == "undefined" and finding.basis == "checked":
        return [
            "as written, ",
            _subject(finding),
            " is undefined",
            *_where_undefined(finding, witness),
        ]
    if witness and witness.kind in ("undefined", "inconsistent"):
        return ["the code of ", _subject(finding), " ", *_how_code_fails(witness)]
    noun = f" {_VERBS[finding.status]} {_property(finding)}"
    return [_subject(finding), noun, *_on_domain(finding), *_qualifiers(finding)]


def label(finding: Finding) -> list[Piece]:
    """The headline as it stands after its status in a list: without the words that repeat it."""
    witness = finding.witness
    if witness and (finding.formula_proved or witness.kind in ("undefined", "inconsistent")):
        return headline(finding)
    conditionally = [f" ({_adjective(finding)})"] * (_adjective(finding) != "valid")
    return [_subject(finding), *conditionally, *_on_domain(finding), *_qualifiers(finding)]


def _subject(finding: Finding) -> Piece:
    return finding.subject or (formula(finding.claim) if finding.claim else "this")


def _is_conditional(finding: Finding) -> bool:
    return finding.conditional or bool(finding.claim and finding.claim.conditional)


def _adjective(finding: Finding) -> str:
    if finding.claim and finding.claim.variogram:
        return "a valid variogram"
    if finding.claim and finding.claim.order > 1:
        return f"conditionally positive of order {finding.claim.order}"
    if finding.claim and finding.claim.strict:
        return "strictly positive definite"
    return "conditionally positive" if _is_conditional(finding) else "valid"


def _property(finding: Finding) -> str:
    is_kernel = finding.claim is None or is_plain(finding.claim.asked)
    outputs = finding.claim.outputs if finding.claim else 0
    several = f" with {length_text(outputs)} outputs" if outputs not in (0, 1) else ""
    return f"a {_adjective(finding)} kernel{several}" if is_kernel else _adjective(finding)


def _on_domain(finding: Finding) -> list[Piece]:
    domain = finding.domain or (finding.claim.domain if finding.claim else "")
    return [" on ", domain] if domain else []


def _where_proved(finding: Finding, claim: Claim | None = None) -> list[Piece]:
    """The conditions of a proof that the headline cites. R^n goes without saying."""
    claim = claim or finding.claim
    assert claim is not None
    domain = [] if str(claim.domain) == "R^n" else _on_domain(finding)
    return [*_scope(claim), *domain, *_held(finding.held)]


def _qualifiers(finding: Finding) -> list[Piece]:
    if finding.witness:
        return list(_where_it_fails(finding, finding.witness))
    scope = _scope(finding.claim) if finding.claim and finding.basis == "checked" else ()
    return [*scope, *_held(finding.held if finding.status == "proved" else ())]


def _where_it_fails(finding: Finding, witness: Witness) -> Iterator[Piece]:
    """A witness refutes one setting in one dimension; others may well be valid."""
    claim = finding.claim
    dimension = len(witness.points[0]) if are_vectors(witness.points) else 0
    yield from _setting(claim, witness)
    if witness.kind == "asymmetric":
        yield ": it is not symmetric"
    elif witness.kind == "diagonal":
        yield ": it is not 0 at x = z"
    elif claim and claim.domain.dimension is None and dimension > 1:
        yield from (": it fails on ", claim.domain.with_dimension(dimension))


def _where_undefined(finding: Finding, witness: Witness) -> list[Piece]:
    """Where the formula is undefined; and where it is valid, if the checker has proved that."""
    claim, valid = finding.claim, finding.valid_if
    if claim and valid:
        added = set(valid.assumptions.comparisons) - set(claim.assumptions.comparisons)
        names = {name for each in added for name in parameters(each)}
        names |= valid.assumptions.integers - claim.assumptions.integers
        values = {name: value for name, value in witness.parameters.items() if name in names}
        opening = f"; {'its formula' if finding.subject else 'it'} is {_adjective(finding)}"
        return [*_listed(" at ", _values(values)), opening, *_where_proved(finding, valid)]
    points = [show_point(witness.points[0]), show_point(witness.points[-1])]
    where: list[list[Piece]] = [[f"x = {points[0]}, z = {points[1]}"]]
    if max(map(len, points)) > MAX_SHOWN or witness.definitions:
        where = [["some points", *_on_domain(finding)]]
    return [*_listed(" at ", where), *_setting(claim, witness)]


def _how_code_fails(witness: Witness) -> list[Piece]:
    seen = _MISBEHAVIOUR[witness.kind]
    if raised := re.search(r"^the code (raises \w+)", witness.detail, re.MULTILINE):
        seen = raised[1]
    elif value := re.search(r"^the code gives (nan|-?inf)", witness.detail, re.MULTILINE):
        seen = f"returns {value[1].replace('nan', 'NaN')}"
    return [f"{seen} at these points", *_listed(" for ", _values(witness.parameters))]


def _setting(claim: Claim | None, witness: Witness) -> Iterator[Piece]:
    unknowns = claim.assumptions.unknowns if claim else ()
    parts: list[list[Piece]] = [
        [f"some {_UNKNOWNS[kind]} ", parameter(name)] for name, kind in unknowns
    ]
    return _listed(" for ", [*parts, *_values(witness.shown_parameters())])


def _values(values: Mapping[str, Any]) -> list[list[Piece]]:
    shown = {name: show(value) for name, value in values.items()}
    if len(shown) > MAX_NAMED or any(len(text) > MAX_SHOWN for text in shown.values()):
        return [["some values of its parameters"]]
    return [[f"{name} = {text}"] for name, text in shown.items()]


def _listed(opening: str, parts: Iterable[Sequence[Piece]]) -> Iterator[Piece]:
    for index, part in enumerate(parts):
        yield ", " if index else opening
        yield from part


def _held(names: Sequence[str]) -> list[Piece]:
    if len(names) < 2:
        return [f", with {name} held at its present value" for name in names]
    if len(names) > MAX_NAMED:
        names = [*names[: MAX_NAMED - 1], f"{len(names) - MAX_NAMED + 1} more parameters"]
    return [f", with {', '.join(names[:-1])} and {names[-1]} held at their present values"]


def _scope(claim: Claim) -> Iterator[Piece]:
    assumptions = claim.assumptions
    parts: list[list[Piece]] = [
        [f"every {_UNKNOWNS[kind]} ", parameter(name)] for name, kind in assumptions.unknowns
    ]
    parts += [["integer ", parameter(name)] for name in sorted(assumptions.integers)]
    parts += [[chain] for chain in _chains(assumptions.comparisons + assumptions.conditions)]
    free = [name for name in claim.parameters if name not in assumptions.parameters]
    parts += [["every ", parameter(name)] for name in free]
    return _listed(" for ", parts)


def _chains(comparisons: Iterable[Expr]) -> list[Chain]:
    chains: list[list[Expr]] = []
    for link in comparisons:
        last = chains[-1][-1] if chains else None
        if last and last.args[1] == link.args[0] != link.args[1] and _same_way(last, link):
            chains[-1].append(link)
        else:
            chains.append([link])
    return [Chain(tuple(links)) for links in chains]


def _same_way(first: Expr, second: Expr) -> bool:
    return first.op[0] == second.op[0] and first.op[0] in "<>" and second.args[0].op != "num"
