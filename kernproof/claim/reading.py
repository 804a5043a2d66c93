"""Reads a claim and its assumptions from text, and checks them for sense."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from kernproof.claim.binders import BINDERS
from kernproof.claim.claim import Assumptions, Claim, doubtful_parameters
from kernproof.claim.dimension import require_one_number, widest_domain
from kernproof.claim.domains import Domain, parse_domain
from kernproof.claim.domains.parameters import implied_comparisons
from kernproof.claim.expr import DIMENSION, INF, Expr, X, Z, walk
from kernproof.claim.functions import RESERVED
from kernproof.claim.parser import CONSTANTS, POINTS, Parser
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError

MAX_ASSUMPTIONS = 1000

_DECLARATION = re.compile(r"\s*(integer|kernel|function|map|psd)\s*\(([^()]*)\)\s*")
_HEADER = re.compile(r"\w+ \( (\w+(?: ')?) , (\w+(?: ')?) \) =(?= |$)")
_HEADER_TOKENS = 9
_RESTRICT_POINTS = "the domain restricts the points, as in [0,inf)"
_ALWAYS_FINITE = ("num", "param", "pi", "e", "+", "*", "neg")


def claim_from_dict(record: object) -> Claim:
    """Reads the claim of a certificate."""
    return parse_claim(*claim_fields(record))


def claim_fields(record: object) -> tuple[Any, Any, Any, bool]:
    """The formula, domain, assumptions and `conditional` of a record. Other keys are ignored."""
    if not isinstance(record, Mapping) or "formula" not in record:
        raise InputError('a claim is an object with a "formula"')
    conditional = record.get("conditional", False)
    if not isinstance(conditional, bool):
        raise InputError('"conditional" is true or false')
    return record["formula"], record.get("domain"), record.get("assume"), conditional


def parse_claim(
    formula: str,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    conditional: bool = False,
) -> Claim:
    """Reads a claim. Whether anything satisfies its assumptions is the checker's question."""
    assumptions = parse_assumptions(assume)
    parser, has_header = formula_parser(formula, assumptions)
    expr = parser.whole(parser.sum)
    space = widest_domain(expr) if domain is None else parse_domain(domain)
    assumptions = _with_domain(assumptions, space, expr)
    if not has_header:
        _refuse_missing_point(expr, formula, assumptions)
    require_one_number(expr, formula, space)
    text = str(expr) if parser.respelled else " ".join(formula.split())
    return Claim(expr, space, assumptions, conditional, text, formula, domain is None)


def _with_domain(assumptions: Assumptions, domain: Domain, expr: Expr) -> Assumptions:
    """The assumptions, with what the domain implies for its parameters and for `dim(x)`."""
    for name in sorted(set(domain.parameters) & dict(assumptions.unknowns).keys()):
        raise InputError(f"the domain needs a number for {name}")
    uses_dimension = DIMENSION in walk(expr) or DIMENSION.data in assumptions.parameters
    whole = {block.power for block in domain.blocks if block.power}
    return replace(
        assumptions,
        comparisons=(*assumptions.comparisons, *implied_comparisons(domain, uses_dimension)),
        integers=assumptions.integers.union(whole, [DIMENSION.data] * uses_dimension),
    )


def formula_parser(formula: str, assumptions: Assumptions) -> tuple[Parser, bool]:
    """A parser that knows the names of the points, and whether a header gave them."""
    if not isinstance(formula, str):
        raise InputError(f"a formula is text, not {type(formula).__name__}")
    parser = Parser(formula, dict(assumptions.unknowns), POINTS)
    if parser.next.kind == "end":
        raise InputError("the formula is empty")
    has_header = _name_points(parser)
    for name in sorted(parser.names.keys() & set(assumptions.parameters)):
        message = f"{name} is a point here, and an assumption speaks of parameters only"
        raise InputError(message, suggestion=_RESTRICT_POINTS)
    return parser, has_header


def parse_assumptions(assume: str | Iterable[str] | None) -> Assumptions:
    if assume is not None and (isinstance(assume, Mapping) or not isinstance(assume, Iterable)):
        raise InputError('assumptions are a list of texts, such as ["c >= 0"]')
    texts = [assume] if isinstance(assume, str) else list(assume or ())
    if not all(isinstance(text, str) for text in texts):
        raise InputError('each assumption is text, such as "c >= 0"')
    if len(texts) > MAX_ASSUMPTIONS:
        raise InputError(f"there are too many assumptions: the limit is {MAX_ASSUMPTIONS:,}")
    declarations = [_DECLARATION.fullmatch(text) for text in texts]
    kinds: dict[str, str] = {}
    for match in filter(None, declarations):
        for name in _declared_names(match):
            if kinds.setdefault(name, match[1]) != match[1]:
                raise InputError(f"{name} cannot be both {kinds[name]} and {match[1]}", match[0])
    unknowns = {name: kind for name, kind in kinds.items() if kind != "integer"}
    comparisons = [
        comparison
        for text, declaration in zip(texts, declarations, strict=True)
        if not declaration
        for comparison in _read_comparisons(text, unknowns)
    ]
    return Assumptions(
        tuple(comparisons),
        frozenset(kinds.keys() - unknowns.keys()),
        tuple(sorted(unknowns.items())),
        tuple(" ".join(text.split()) for text in texts),
    )


def _declared_names(match: re.Match[str]) -> Iterator[str]:
    for text in match[2].split(","):
        tokens = Parser(text, {}, {}).tokens
        name = tokens[0].text
        taken = name in POINTS | CONSTANTS or (
            name in RESERVED and match[1] not in ("integer", "psd")
        )
        if len(tokens) != 2 or tokens[0].kind != "name" or taken:
            raise InputError(f"{match[1]}(...) needs a name of your own", match[0], match.span(2))
        yield name


def _read_comparisons(text: str, unknowns: Mapping[str, str]) -> Iterator[Expr]:
    parser = Parser(text, unknowns, POINTS)
    while True:
        for comparison in parser.comparisons().args:
            if not _is_open_end(comparison):
                _require_parameters_only(comparison, text)
                yield comparison
        if not (parser.accept(",") or parser.accept("and")):
            return parser.expect("")


def _is_open_end(comparison: Expr) -> bool:
    """Whether it says nothing, as the last link of 0 < c < inf."""
    left, right = comparison.args
    if comparison.op not in ("<", "<=") or (left == -INF) == (right == INF):
        return False
    return all(node.op in _ALWAYS_FINITE for node in walk(left if right == INF else right))


def _require_parameters_only(comparison: Expr, text: str) -> None:
    for node in walk(comparison):
        if node.op in BINDERS:
            raise InputError("an assumption cannot have a bound variable", text, node.span)
        if node.op in ("point", "kernel", "function", "map", "psd"):
            advice = _RESTRICT_POINTS if node.points else ""
            raise InputError("an assumption speaks of parameters only", text, node.span, "", advice)
    try:
        if Shapes(1)(comparison):
            raise InputError("an assumption compares numbers, not vectors", text)
    except ShapeError as error:
        raise InputError(str(error), text, error.node.span) from None


def _name_points(parser: Parser) -> bool:
    """Tells the parser what the points are called; true if a leading `k(s, t) =` said so."""
    words = [token.text for token in parser.tokens]
    header = _HEADER.match(" ".join(words[:_HEADER_TOKENS]))
    if header:
        first, second = (name.replace(" ", "") for name in header.groups())
        if first == second or not (first[0].isalpha() and second[0].isalpha()):
            parser.fail("the two points need two different names", parser.next)
        parser.position = len(header[0].split())
    else:
        first = "x"
        second = "z" if "z" in words else "x'" if "'" in words and "y" not in words else "y"
        if second not in words and second != "x'":
            second = "z"
    parser.names = {first: X, second: Z}
    parser.respelled |= bool(header) or second != "z"
    return bool(header)


def _refuse_missing_point(expr: Expr, source: str, assumptions: Assumptions) -> None:
    doubtful = doubtful_parameters(expr, assumptions)
    if not doubtful:
        return
    names = [*sorted(expr.points), *(node.data for node in doubtful[len(expr.points) - 2 :])]
    advice = f"if the points are {names[0]} and {names[1]}, start with k({names[0]}, {names[1]}) ="
    if any(re.fullmatch(r"[xz]_?[0-9]+", node.data) for node in doubtful):
        advice = "write x[0] and z[0] for the entries of the points"
    absent = " and ".join(sorted({"x", "z"} - expr.points))
    message = f"the formula has no {absent}, and {doubtful[-1]} would be a parameter"
    raise InputError(message, source, doubtful[-1].span, suggestion=advice)
