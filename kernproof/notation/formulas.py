"""Translates a formula as it is printed into the strict language."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

from kernproof.claim import Assumptions, Domain, Expr
from kernproof.claim.dimension import is_one_number
from kernproof.claim.expr import DIMENSION, X, Z, call, substitute, walk
from kernproof.claim.parser import POINTS
from kernproof.errors import InputError
from kernproof.notation.grammar import Grammar
from kernproof.notation.layout import Layout
from kernproof.notation.lexer import Glyph, fail
from kernproof.notation.names import (
    SET_SIGNS,
    Vocabulary,
    guess_points,
    spelling_key,
    split_script,
    with_primes,
)
from kernproof.notation.reductions import indexed_in
from kernproof.notation.scope import Scope

DISTANCES = ("r", "d", "h", "rho")
_VECTOR_OPERATIONS = ("dot", "norm", "@", "sum", "prod")


@dataclass(frozen=True)
class Translation:
    expr: Expr
    points: dict[str, Expr]
    declarations: tuple[str, ...] = ()  # assumptions that the notation implies
    domain: str | None = None  # likewise


def translate(
    layout: Layout, assumptions: Assumptions, domain: Domain | None, declared: Collection[str]
) -> Translation:
    """`|v|` is the norm only where the domain or the rest of the formula makes v a vector."""
    first = _translate(layout, assumptions, domain, declared, bars_are_norms=False)
    dimension = domain.dimension if domain else None
    has_vectors = domain or any(node.op in _VECTOR_OPERATIONS for node in walk(first.expr))
    if not has_vectors or is_one_number(first.expr, dimension):
        return first
    second = _translate(layout, assumptions, domain, declared, bars_are_norms=True)
    return second if is_one_number(second.expr, dimension) else first


def _translate(
    layout: Layout,
    assumptions: Assumptions,
    domain: Domain | None,
    declared: Collection[str],
    bars_are_norms: bool,
) -> Translation:
    defined = [name for each in layout.definitions for name in (each.name.text, *each.arguments)]
    if len(layout.arguments) == 1 and layout.arguments[0] in defined:
        layout = replace(layout, arguments=())  # as in k(r) = ... where r = ...
    one_argument = layout.arguments if len(layout.arguments) == 1 else ()
    known = frozenset([*declared, *assumptions.parameters, *assumptions.symbols, *one_argument])
    tokens = [*layout.body, *(token for each in layout.definitions for token in each.body)]
    names = _names_of_points(layout, tokens, known)
    vocabulary = Vocabulary(
        layout.source,
        tuple(dict.fromkeys(name.removesuffix("'") for name in names)),
        known.union(defined).difference(names),
        frozenset(token.text for token in tokens if token.kind == "name"),
    )

    def prepared(tokens: list[Glyph]) -> list[Glyph]:
        return list(with_primes(vocabulary.separate(tokens), [*names, *defined]))

    definitions = {
        each.name.text: replace(each, body=prepared(each.body)) for each in layout.definitions
    }
    body = prepared(layout.body)
    tokens = [*body, *(token for each in definitions.values() for token in each.body)]
    points = dict(zip(names, (X, Z), strict=False))
    scope = Scope(layout.source, assumptions, vocabulary.known, points, definitions=definitions)
    scope.bars_are_norms = bars_are_norms
    _find_entries(scope, tokens)
    if one_argument:
        scope.points = {one_argument[0]: _lag(layout, body)}
    parser = Grammar(scope, body, scope.points)
    expr = parser.whole(parser.value)
    _require_all_used(expr, scope, layout)
    expr, implied = _with_dimension(expr, scope, domain)
    return Translation(expr, points or POINTS, tuple(dict.fromkeys(scope.declarations)), implied)


def _names_of_points(layout: Layout, tokens: list[Glyph], known: frozenset[str]) -> tuple[str, ...]:
    if not layout.arguments:
        return guess_points(tokens, layout.source, known)
    if len(layout.arguments) == 1:
        return ()
    names = layout.arguments[:2]
    if layout.function and names[0] == names[1]:
        fail(layout.source, "the two points need two different names", layout.function)
    for name in sorted(known.intersection(names)):
        message = f"{name} is a point here, and an assumption speaks of parameters only"
        raise InputError(message, suggestion="the domain restricts the points, as in [0,inf)")
    return names


def _lag(layout: Layout, body: list[Glyph]) -> Expr:
    """What the one argument of `k(r) =` stands for."""
    (name,) = layout.arguments
    uses = [index for index, token in enumerate(body) if token.text == name]
    is_bold = any(body[index].bold for index in uses)
    is_in_bars = uses and all(body[index - 1].text in ("|", "‖") for index in uses)
    is_transposed = any(body[index + 1].text == "ᵀ" for index in uses)
    if spelling_key(name) == "tau" or is_bold or is_transposed or (is_in_bars and name != "r"):
        return X - Z
    if spelling_key(name) not in DISTANCES:
        assert layout.function
        advice = "name it r for norm(x-z), or τ for x-z"
        fail(layout.source, f"{name} could be a distance or a difference", layout.function, advice)
    return call("norm", X - Z)


def _find_entries(scope: Scope, tokens: list[Glyph]) -> None:
    """Tells the scope which names are entries, indices and sets."""
    pairs = pairwise(tokens)
    scope.bare = frozenset(a.text for a, b in pairs if a.kind == "name" and b.text != "(")
    scope.points_are_sets = any(token.text in SET_SIGNS for token in tokens)
    written = {token.text for token in tokens if token.kind == "name"}
    scripted = {}
    for name in sorted(written - scope.known - scope.points.keys()):
        stem, script = split_script(name.removesuffix("'"))
        if script and (point := scope.points.get(stem + "'" * name.endswith("'"))):
            scripted[name] = point, script
    scope.indices = frozenset(s for _, s in scripted.values() if len(s) == 1 and s.isalpha())
    numbered = {name: (p, int(s)) for name, (p, s) in scripted.items() if s.isdigit()}
    of_x, of_z = ({n for p, n in numbered.values() if p == point} for point in (X, Z))
    if of_x & of_z or (of_x and of_z and written.isdisjoint(scope.points)):
        first = min(1, *of_x, *of_z)
        scope.entries = {name: point.entry(n - first) for name, (point, n) in numbered.items()}


def _require_all_used(expr: Expr, scope: Scope, layout: Layout) -> None:
    for name, definition in scope.definitions.items():
        if name not in scope.values:
            fail(
                scope.source, f"{name} is defined, but the formula does not use it", definition.name
            )
    for leaf in indexed_in(expr):
        name, index, _ = leaf.data
        message = f"{name}_{index} stands outside any sum or product over {index}"
        raise InputError(message, scope.source, leaf.span)
    for node in (node for node in walk(expr) if node.op == "param"):
        if node.data not in scope.known and (meaning := _usual_meaning(node.data, scope)):
            message = f"{node} looks like {meaning}, and would be a real parameter here"
            advice = f"for a parameter, mention {node} in an assumption"
            raise InputError(message, scope.source, node.span, suggestion=advice)
    if not layout.arguments and "y" in scope.points and _pairs_entries_of_one_point(expr):
        advice = "start with k(x, y) = if the points are x and y, or else write x[0] - z[0]"
        raise InputError("the points could be x and y, or (x1, y1) and (x2, y2)", suggestion=advice)


def _usual_meaning(name: str, scope: Scope) -> str:
    numbered_points = {split_script(each)[0] for each in scope.points if split_script(each)[1]}
    if split_script(name)[0] in numbered_points:
        return "a third point"
    return {"i": "the imaginary unit", "I": "the identity matrix"}.get(name, "")


def _pairs_entries_of_one_point(expr: Expr) -> bool:
    """As `(x1 - x2)^2 + (y1 - y2)^2` and `x1*x2 + y1*y2` do."""
    gaps = [{point.entry(0), -point.entry(1)} for point in (X, Z)]
    products = [{point.entry(0), point.entry(1)} for point in (X, Z)]
    sums, terms = ([{*node.args} for node in walk(expr) if node.op == op] for op in "+*")
    return all(each in sums for each in gaps) or all(each in terms for each in products)


def _with_dimension(expr: Expr, scope: Scope, domain: Domain | None) -> tuple[Expr, str | None]:
    """The upper end of a sum over entries is the dimension."""
    implied = "{0,1}^n" if scope.points_are_sets else None
    if implied and domain and not all(set(line.values or [2]) <= {0, 1} for line in domain.lines):
        raise InputError(f"sets are points of {{0,1}}^n, and not of {domain}")
    for count in dict.fromkeys(scope.dimensions):
        if count.op == "param" and count.data not in scope.known:
            expr = substitute(expr, {count: DIMENSION})
        elif domain is None and implied in (None, f"R^{count}") and str(count) != "n":
            implied = f"R^{count}"
        elif not domain or str(count) not in (str(domain.named_dimension), str(domain.dimension)):
            message = f"a sum runs over {count} entries, which need not be all of them"
            raise InputError(
                message, suggestion=f"state a domain of that dimension, such as R^{count}"
            )
    return expr, implied
