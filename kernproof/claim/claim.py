"""A claim: a formula, a domain and assumptions, read from text and checked for sense."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernproof.claim.domain import MAX_DIMENSION, Domain, parse_domain
from kernproof.claim.expr import INF, Expr, X, Z, call, parameters, substitute, walk
from kernproof.claim.functions import ARITY
from kernproof.claim.parser import CONSTANTS, POINTS, Parser
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError

MAX_ASSUMPTIONS = 1000

_DECLARATION = re.compile(r"\s*(integer|kernel|function|map|psd)\s*\(([^()]*)\)\s*")
_HEADER = re.compile(r"\w+ \( (\w+(?: ')?) , (\w+(?: ')?) \) =(?= |$)")
_HEADER_TOKENS = 9
_RESTRICT_POINTS = "the domain restricts the points, as in [0,inf)"
_ALWAYS_FINITE = ("num", "param", "pi", "e", "+", "*", "neg")


@dataclass(frozen=True)
class Assumptions:
    """What is assumed of the parameters and the unknowns. `texts` has it as it was typed."""

    comparisons: tuple[Expr, ...] = ()
    integers: frozenset[str] = frozenset()
    unknowns: tuple[tuple[str, str], ...] = ()  # (name, kernel | function | map | psd)
    texts: tuple[str, ...] = field(default=(), compare=False)

    @property
    def parameters(self) -> tuple[str, ...]:
        compared = (name for each in self.comparisons for name in parameters(each))
        return tuple(dict.fromkeys([*compared, *sorted(self.integers)]))


@dataclass(frozen=True)
class Claim:
    """`formula` is a valid kernel on `domain`, for all values that `assumptions` allow."""

    formula: Expr
    domain: Domain
    assumptions: Assumptions = Assumptions()
    conditional: bool = False
    text: str = field(default="", compare=False)  # as typed, unless that used other spellings
    typed: str = field(default="", compare=False)
    domain_inferred: bool = field(default=False, compare=False)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those of the formula, then those that only the assumptions mention."""
        return tuple(dict.fromkeys(parameters(self.formula) + self.assumptions.parameters))

    def to_dict(self) -> dict[str, Any]:
        text = self.text or str(self.formula)
        if _doubtful_parameters(self.formula, self.assumptions):
            text = f"k(x, z) = {self.formula}"
        record = {"formula": text, "domain": str(self.domain), "assume": [*self.assumptions.texts]}
        return {**record, "conditional": True} if self.conditional else record

    @staticmethod
    def from_dict(record: object) -> Claim:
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
    if not has_header:
        _refuse_missing_point(expr, formula, assumptions)
    space = _widest_domain(expr) if domain is None else parse_domain(domain)
    _require_one_number(expr, formula, space)
    text = str(expr) if parser.respelled else " ".join(formula.split())
    return Claim(expr, space, assumptions, conditional, text, formula, domain is None)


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
        taken = name in POINTS | CONSTANTS or (name in ARITY and match[1] not in ("integer", "psd"))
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


def _doubtful_parameters(expr: Expr, assumptions: Assumptions) -> list[Expr]:
    """Parameters that may have been meant for a missing point."""
    free = [node for node in walk(expr) if node.op == "param"]
    free = [node for node in free if node.data == "y" or node.data not in assumptions.parameters]
    missing = 2 - len(expr.points)
    return free if missing and (len(free) >= missing or Expr("param", (), "y") in free) else []


def _refuse_missing_point(expr: Expr, source: str, assumptions: Assumptions) -> None:
    doubtful = _doubtful_parameters(expr, assumptions)
    if not doubtful:
        return
    names = [*sorted(expr.points), *(node.data for node in doubtful[len(expr.points) - 2 :])]
    advice = f"if the points are {names[0]} and {names[1]}, start with k({names[0]}, {names[1]}) ="
    if any(re.fullmatch(r"[xz]_?[0-9]+", node.data) for node in doubtful):
        advice = "write x[0] and z[0] for the entries of the points"
    absent = " and ".join(sorted({"x", "z"} - expr.points))
    message = f"the formula has no {absent}, and {doubtful[-1]} would be a parameter"
    raise InputError(message, source, doubtful[-1].span, suggestion=advice)


def _widest_domain(expr: Expr) -> Domain:
    """R^n if the formula fits it, else the least dimension that its indices and lists allow."""
    sizes = {1}
    for node in walk(expr):
        if node.op == "list":
            sizes.add(len(node.args))
        elif node.op in ("index", "slice"):
            ends = node.data if node.op == "slice" else (node.data,)
            sizes.update(abs(end or 0) + extra for end in ends for extra in (0, 1))
    sizes |= {a + b for a in sizes for b in sizes} if len(sizes) < 20 else set()
    lengths = sorted({len(node.args) for node in walk(expr) if node.op == "list"})
    # A number would broadcast against a list of length scales, but that is not what is meant.
    meant = lengths if any(_scales_a_point(node) for node in walk(expr)) else []
    candidates = [None, *meant, *sorted(size for size in sizes if 1 <= size <= MAX_DIMENSION)]
    fitting = (size for size in candidates if _is_one_number(expr, size))
    return Domain.box(size=next(fitting, max(lengths, default=1)))


def _scales_a_point(node: Expr) -> bool:
    return bool(node.points) and any(arg.op == "list" and not arg.points for arg in node.args)


def _is_one_number(expr: Expr, dimension: int | None) -> bool:
    try:
        return not Shapes(dimension)(expr)
    except ShapeError:
        return False


def _require_one_number(expr: Expr, source: str, domain: Domain) -> None:
    shapes = Shapes(domain.dimension)
    try:
        shape = shapes(expr)
    except ShapeError as error:
        raise InputError(f"on {domain}, {error}", source, error.node.span) from None
    if not shape:
        return
    culprit = next((node for node in walk(expr) if _is_gap(node) and shapes(node)), None)
    gaps = {node: call("norm", node) for node in walk(expr) if _is_gap(node)}
    guesses = [substitute(expr, gaps | {call("abs", gap): gaps[gap] for gap in gaps})]
    guesses += [substitute(expr, {X * Z: call("dot", X, Z)}), call("sum", expr)]
    guess = next((each for each in guesses if _is_one_number(each, domain.dimension)), None)
    count = " x ".join(str(length).removesuffix("()") for length in shape)
    span = _with_brackets(source, (culprit or expr).span)
    raise InputError(
        f"on {domain} this formula gives {count} numbers, not one",
        source,
        span,
        "a vector" if len(shape) == 1 else "a matrix",
        f"did you mean {guess}?" if guess else "",
    )


def _is_gap(node: Expr) -> bool:
    return node in (X - Z, Z - X)


def _with_brackets(source: str, span: tuple[int, int] | None) -> tuple[int, int] | None:
    if span and source[span[0] - 1 : span[0]] + source[span[1] : span[1] + 1] == "()":
        return span[0] - 1, span[1] + 1
    return span
