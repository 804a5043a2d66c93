"""A step of a proof, and its form in a certificate."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from kernproof.checker import judgements
from kernproof.checker.algebra.context import Scope
from kernproof.checker.judgements import Cone
from kernproof.checker.rules import RULES
from kernproof.claim.claim import Assumptions
from kernproof.claim.domains import MAX_DIMENSION, parse_domain
from kernproof.claim.expr import Expr
from kernproof.claim.parser import POINTS, Parser
from kernproof.claim.weights import MAX_ORDER
from kernproof.errors import BrokenCertificateError, InputError

MAX_TEXT = 200_000  # characters of one formula in a step, which may be multiplied out

_FIXED_KEYS = ("rule", "from", "is", "states", "on", "given", "generic")
_KINDS = (
    judgements.PSD,
    judgements.CND,
    judgements.BLOCK,
    judgements.SERIES,
    judgements.MONOTONE,
    judgements.BERNSTEIN,
    *map(judgements.of_order, range(2, MAX_ORDER + 1)),
)


@dataclass(frozen=True)
class Step:
    """By `rule`, from the steps numbered `premises` and from `data`, `states` is of `kind`."""

    rule: str
    premises: tuple[int, ...]
    kind: Cone
    states: Expr
    scope: Scope
    data: Mapping[str, Expr | int | str]


@cache
def data_types(rule: str) -> dict[str, str]:
    """The type of each datum of a rule, by its name."""
    parameters = inspect.signature(RULES[rule].build).parameters.values()
    return {p.name: p.annotation for p in parameters if p.kind is p.KEYWORD_ONLY}


def write_step(step: Step) -> dict[str, Any]:
    record: dict[str, Any] = {"rule": step.rule}
    if step.premises:
        record["from"] = list(step.premises)
    record |= {name: str(v) if isinstance(v, Expr) else v for name, v in step.data.items()}
    record |= {"states": str(step.states), "is": str(step.kind), "on": str(step.scope.domain)}
    if step.scope.given:
        record["given"] = list(map(str, step.scope.given))
    if step.scope.generic:
        record["generic"] = True
    return record


def read_step(record: object, number: int, assumptions: Assumptions) -> Step:
    try:
        return _read(record, number, assumptions)
    except InputError as error:
        raise BrokenCertificateError(f"step {number} of the proof: {error}") from None


def _read(record: object, number: int, assumptions: Assumptions) -> Step:
    if not isinstance(record, dict):
        raise InputError("a step is an object")

    def field(name: str, expected: type, default: object = None) -> Any:
        value = record.get(name, default)
        if type(value) is not expected:
            raise InputError(f'"{name}" is missing, or is not of type {expected.__name__}')
        return value

    def formula(text: object, comparison: bool = False) -> Expr:
        if not isinstance(text, str):
            raise InputError("a formula is text")
        return _parsed(text, assumptions, comparison)

    name, premises = field("rule", str), field("from", list, [])
    if name not in RULES:
        raise InputError(f"there is no rule {name[:40]!r}")
    if not all(type(each) is int and 0 < each < number for each in premises):
        raise InputError('"from" lists the numbers of earlier steps')
    data = {}
    for key in record:
        if key not in _FIXED_KEYS:
            datum = data_types(name).get(key)
            if datum not in ("Expr", "int", "str"):
                raise InputError(f"the rule {name} takes no {str(key)[:40]!r}")
            value = field(key, int if datum == "int" else str)
            data[key] = formula(value, key == "condition") if datum == "Expr" else value
    given = tuple(formula(text, comparison=True) for text in field("given", list, []))
    scope = Scope(parse_domain(field("on", str)), assumptions, given, field("generic", bool, False))
    kind = _read_kind(field("is", str))
    return Step(name, tuple(premises), kind, formula(field("states", str)), scope, data)


@lru_cache(maxsize=256)  # a proof is read again to be told in words
def _parsed(text: str, assumptions: Assumptions, comparison: bool) -> Expr:
    parser = Parser(text, assumptions.symbols, POINTS, MAX_TEXT)
    expr = parser.whole(parser.comparisons if comparison else parser.sum)
    if comparison and len(expr.args) != 1:
        raise InputError("expected one comparison, not a chain")
    return expr.args[0] if comparison else expr


def _read_kind(text: str) -> Cone:
    match = re.fullmatch(r"radial ([1-9][0-9]{0,5})", text)
    if match and int(match[1]) <= MAX_DIMENSION:
        return judgements.radial(int(match[1]))
    if match := re.fullmatch(r"radial (dim\(x\)|[^\W\d]\w*)(?: ?\+ ?([1-9][0-9]?))?", text):
        return judgements.radial(1 + int(match[2] or 0), match[1])
    if Cone(text) not in _KINDS:
        raise InputError(f"a step cannot state that something is {text[:40]!r}")
    return Cone(text)
