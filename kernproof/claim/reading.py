"""Reads a claim and its assumptions from text, and checks them for sense."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from kernproof.claim.arrays import ONLY_IN_PROOFS, POINT, Array, Length, length_of, resized
from kernproof.claim.claim import Assumptions, Claim, doubtful_parameters
from kernproof.claim.declarations import DECLARATION, read_declarations, square_matrices
from kernproof.claim.dimension import count_outputs, widest_domain
from kernproof.claim.domains import Domain, parse_domain
from kernproof.claim.domains.parameters import implied_comparisons
from kernproof.claim.expr import DIMENSION, INF, Expr, X, Z, walk
from kernproof.claim.globe import without_great_circles
from kernproof.claim.parser import POINTS, UNKNOWN_ARITY, Parser
from kernproof.claim.shapes import Shape, ShapeError, Shapes
from kernproof.claim.weights import STRICT, VARIOGRAM, Conditional, read_conditional
from kernproof.errors import InputError

MAX_ASSUMPTIONS = 1000

_HEADER = re.compile(r"\w+ \( (\w+(?: ')?) , (\w+(?: ')?) \) =(?= |$)")
_HEADER_TOKENS = 9
_RESTRICT_POINTS = "the domain restricts the points, as in [0,inf)"
_ALWAYS_FINITE = ("num", "param", "pi", "e", "+", "*", "neg")


def claim_from_dict(record: object) -> Claim:
    """Reads the claim of a certificate."""
    return parse_claim(*claim_fields(record))


def claim_fields(record: object) -> tuple[Any, Any, Any, Conditional]:
    """The formula, domain, assumptions and `conditional` of a record. Other keys are ignored."""
    if not isinstance(record, Mapping) or "formula" not in record:
        raise InputError('a claim is an object with a "formula"')
    order = record.get("conditional", False)
    if not isinstance(order, int):
        raise InputError('"conditional" is true or false, or an order such as 2')
    for key in ("variogram", "strict"):
        if not isinstance(record.get(key, False), bool):
            raise InputError(f'"{key}" is true or false')
    conditional = read_conditional(order, record.get("variogram"), record.get("strict"))
    return record["formula"], record.get("domain"), record.get("assume"), conditional


def parse_claim(
    formula: str,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    conditional: Conditional = False,
) -> Claim:
    """Reads a claim. Whether anything satisfies its assumptions is the checker's question."""
    assumptions = parse_assumptions(assume)
    parser, has_header = formula_parser(formula, assumptions)
    expr = parser.whole(parser.sum)
    _refuse_notation_of_proofs(expr, formula)
    fitted = resized(expr, square_matrices(expr, assumptions.arrays, None))
    space = widest_domain(fitted) if domain is None else parse_domain(domain)
    expr, assumptions = _with_sizes(expr, assumptions, space)
    assumptions = _with_domain(assumptions, space, expr)
    if not has_header:
        _refuse_missing_point(expr, formula, assumptions)
    _require_whole_indices(expr, formula, assumptions)
    text = str(expr) if parser.respelled else " ".join(formula.split())
    expr = without_great_circles(expr, formula, space)
    outputs = count_outputs(expr, formula, space)
    if outputs and conditional:
        raise InputError("a kernel with several outputs can only be checked for plain validity")
    claim = Claim(expr, space, assumptions, False, text, formula, domain is None, outputs=outputs)
    if conditional == STRICT:
        return replace(claim, strict=True)
    if conditional == VARIOGRAM:
        return replace(claim, formula=-expr, conditional=True, variogram=True)
    order = conditional if conditional > 1 else 0
    return replace(claim, conditional=bool(conditional), higher_order=order)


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
    parser = Parser(formula, assumptions.symbols, POINTS)
    if parser.next.kind == "end":
        raise InputError("the formula is empty")
    has_header = _name_points(parser)
    for name in sorted(parser.names.keys() & set(assumptions.parameters)):
        message = f"{name} is a point here, and an assumption speaks of parameters only"
        raise InputError(message, suggestion=_RESTRICT_POINTS)
    return parser, has_header


def read_assumption_texts(assume: str | Iterable[str] | None) -> list[str]:
    if assume is not None and (isinstance(assume, Mapping) or not isinstance(assume, Iterable)):
        raise InputError('assumptions are a list of texts, such as ["c >= 0"]')
    texts = [assume] if isinstance(assume, str) else list(assume or ())
    if not all(isinstance(text, str) for text in texts):
        raise InputError('each assumption is text, such as "c >= 0"')
    if len(texts) > MAX_ASSUMPTIONS:
        raise InputError(f"there are too many assumptions: the limit is {MAX_ASSUMPTIONS:,}")
    return texts


def parse_assumptions(assume: str | Iterable[str] | None) -> Assumptions:
    texts = read_assumption_texts(assume)
    matches = [DECLARATION.fullmatch(text) for text in texts]
    declared = read_declarations([match for match in matches if match])
    stated = [
        comparison
        for text, match in zip(texts, matches, strict=True)
        if not match
        for comparison in _read_comparisons(text, declared.symbols)
    ]
    implied = [each for each in declared.comparisons if each not in stated]
    return replace(
        declared,
        comparisons=tuple(each for each in stated + implied if not _has_unknowns(each)),
        conditions=tuple(filter(_has_unknowns, stated)),
        texts=tuple(" ".join(text.split()) for text in texts),
    )


def _has_unknowns(expr: Expr) -> bool:
    return any(node.op in (*UNKNOWN_ARITY, "array") for node in walk(expr))


def _read_comparisons(text: str, unknowns: Mapping[str, str | Array]) -> Iterator[Expr]:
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
    """Points may only be the very arguments of unknowns, as in f(x) > 0."""
    _refuse_notation_of_proofs(comparison, text)
    for node in walk(comparison):
        if node.op == "psd":
            advice = f"give it a size, as in psd({node}, 3)"
            raise InputError(f"nothing more can be assumed of {node}", text, node.span, "", advice)
        for arg in node.args:
            if node.op in UNKNOWN_ARITY and arg.op != "point":
                message = "an assumption on an unknown holds at every point, as f(x) > 0 does"
                raise InputError(message, text, arg.span)
            if node.op not in UNKNOWN_ARITY and arg.op == "point":
                message = "an assumption speaks of parameters only"
                raise InputError(message, text, arg.span, "", _RESTRICT_POINTS)
    if not _has_unknowns(comparison) and _shape(comparison, text, 1):
        raise InputError("an assumption compares numbers, not vectors", text)


def _shape(expr: Expr, text: str, dimension: int | None) -> Shape:
    try:
        return Shapes(dimension)(expr)
    except ShapeError as error:
        raise InputError(str(error), text, error.node.span) from None


def _refuse_notation_of_proofs(expr: Expr, text: str) -> None:
    for node in walk(expr):
        if node.op in ONLY_IN_PROOFS:
            raise InputError(f"{node} is for the steps of a proof, not for claims", text, node.span)


def _require_whole_indices(expr: Expr, text: str, assumptions: Assumptions) -> None:
    """The i of x[i]*z[i] is seldom meant as a parameter."""
    indices = (index for node in walk(expr) if node.op == "entry" for index in node.args[1:])
    for index in indices:
        if index.op == "param" and index.data not in assumptions.integers:
            advice = f"sum over it, as in sum(..., {index}, 0, 2), or assume integer({index})"
            raise InputError("an index is a whole number", text, index.span, suggestion=advice)


def _with_sizes(expr: Expr, assumptions: Assumptions, domain: Domain) -> tuple[Expr, Assumptions]:
    """The same, where the arrays have the sizes that the formula and the domain give them."""
    dimension, named = domain.dimension, domain.named_dimension
    if named and named.op == "param":
        same: dict[Length, Length] = {length_of(named.data): POINT}
        expr, assumptions = resized(expr, same), assumptions.resized(same)
    fixed: dict[Length, Length] = {POINT: dimension or POINT}
    for lengths in (square_matrices(expr, assumptions.arrays, dimension), fixed):
        expr, assumptions = resized(expr, lengths), assumptions.resized(lengths)
    for condition in assumptions.conditions:
        _shape(condition, str(condition), dimension)
    return expr, assumptions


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
