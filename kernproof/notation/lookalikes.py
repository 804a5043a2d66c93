"""Refuses what parses but is seldom meant so, such as a name that looks like a product."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from kernproof.claim.expr import Expr, X, Z, at, parameters, walk
from kernproof.claim.functions import ABBREVIATIONS, RESERVED, SYNONYMS
from kernproof.claim.parser import UNKNOWN_ARITY, is_vector
from kernproof.errors import InputError
from kernproof.notation.lexer import GREEK
from kernproof.notation.names import row_of, spelling_key
from kernproof.notation.products import is_linear

# These functions have names that people also give to numbers.
_ALSO_PARAMETERS = {"gamma", "delta", "γ", "δ", "power", "minimum", "maximum", "iv", "jv", "kv"}
_SYNONYMS = [other for other, name in SYNONYMS.items() if name in RESERVED]
_FUNCTIONS = {name.lower() for name in (*RESERVED, *_SYNONYMS, *ABBREVIATIONS)} - _ALSO_PARAMETERS
_PRINTED_WITHOUT_BRACKETS = re.compile("(?:sin|cos|tan)h?|exp|log|ln|sqrt")
_SUBSCRIPT = "(?:_?[0-9]+|_[a-z]|[ij])"
_SHARED_SUBSCRIPT = r"[a-z]|_\w+"  # on one point alone these are plain names, such as x_max
_TRANSPOSE_MARKS = ("T", "t")
_FRACTION_AS_EXPONENT = re.compile(r"\^ ?((1|[-−][0-9]+)/[0-9]+)(?![.\w])")
_E_WITHOUT_BRACKETS = re.compile(r"\be\^[-−].*/")
_COEFFICIENT_OR_FUNCTION = re.compile(r"(?<![\w\\.])(gamma|zeta)(\s*)\(")


@dataclass(frozen=True)
class TypedFormula:
    source: str
    expr: Expr
    points: Mapping[str, Expr]  # by the names that the text has for them
    declared: frozenset[str]

    @cached_property
    def undeclared(self) -> dict[str, Expr]:
        """The names that are parameters only because they are nothing else."""
        nodes = (node for node in walk(self.expr) if node.op == "param")
        return {node.data: node for node in nodes if node.data not in self.declared}

    def lacks(self, point: str) -> bool:
        return point in self.points and self.points[point].data not in self.expr.points

    def error(self, name: str, message: str, advice: str) -> InputError:
        advice += f"; for a parameter, mention {name} in an assumption"
        return InputError(message, self.source, self.undeclared[name].span, suggestion=advice)


def refuse_lookalikes(typed: TypedFormula, subscripts: bool = True) -> None:
    """`subscripts` is false for a feature, which may have `x1`."""
    _refuse_function_names(typed)
    _refuse_fractions_as_exponents(typed.source)
    _refuse_coefficients_as_functions(typed)
    _refuse_transposes(typed)
    _refuse_glued_names(typed)
    _refuse_undefined_distance(typed)
    if subscripts:
        _refuse_subscripted_points(typed)


def has_other_meaning(typed: TypedFormula) -> bool:
    """Whether the strict grammar has read a piece of print as something that nobody means."""
    nodes = list(walk(typed.expr))
    unused = {spelling_key(name) for name in typed.declared.difference(parameters(typed.expr))}
    unused -= {spelling_key(node.data) for node in nodes if node.op in UNKNOWN_ARITY}
    has_bars = "|" in typed.source and bool(set("·⋅∙") & set(typed.source))
    return (
        any(spelling_key(name) in unused for name in typed.undeclared)  # σ, where sigma is assumed
        or ("gamma" in unused and any(node.op == "gamma" for node in nodes))  # gamma(x-z)^2
        or any(node.op == "entry" and node.args[0].op in ("param", "num") for node in nodes)
        or (has_bars and any(n.op == "dot" and not all(map(is_linear, n.args)) for n in nodes))
        or _has_glued_letters(typed)
        or bool(_E_WITHOUT_BRACKETS.search(typed.source))
    )


def _has_glued_letters(typed: TypedFormula) -> bool:
    """As `γx` and `aσ` have. Greek letters make no words."""
    rows = (name for name in typed.undeclared if name.isalpha() and len(name) > 1)
    return any(set(name) & {*GREEK.values()} and set(name) & {*typed.points} for name in rows)


def _refuse_undefined_distance(typed: TypedFormula) -> None:
    for name in typed.undeclared if not typed.expr.points else ():
        if spelling_key(name) in ("r", "d", "h", "tau"):
            message = f"{name} looks like a distance, and would be a parameter here"
            advice = f"end with: where {name} = norm(x-z)"
            raise typed.error(name, message, advice)


def _refuse_function_names(typed: TypedFormula) -> None:
    for name in typed.undeclared:
        if name.lower() in _FUNCTIONS:
            message = f"{name} is a function, and has no argument here"
            raise typed.error(name, message, f"write {name.lower()}(...)")


def _refuse_fractions_as_exponents(source: str) -> None:
    """In `t^1/2` the fraction is meant as the exponent, but a power binds tighter than `/`."""
    if match := _FRACTION_AS_EXPONENT.search(source):
        whole, part = (
            f"{source[: match.start(1)]}({match[group]}){source[match.end(group) :]}"
            for group in (1, 2)
        )
        message, advice = "it is not clear where this exponent ends", f"write {whole} or {part}"
        raise InputError(message, source, match.span(1), suggestion=advice)


def _refuse_coefficients_as_functions(typed: TypedFormula) -> None:
    """`gamma(x-z)^2` and `gamma (x·z)` are products far more often than calls."""
    for match in _COEFFICIENT_OR_FUNCTION.finditer(typed.source):
        name = match[1]
        arguments = [node.args[0] for node in walk(typed.expr) if node.op == name]
        if arguments and (match[2] or {X - Z, Z - X} & {*arguments}):
            message = f"{name} could be a coefficient or the {name} function"
            advice = f"write {name}*(...) to multiply"
            raise InputError(message, typed.source, match.span(1), suggestion=advice)


def _refuse_transposes(typed: TypedFormula) -> None:
    """`x^T*z` and `x^T*x*z^T*z` are inner products, but `x^T*z^T` and `x^T + z^T` are powers."""
    if typed.undeclared.keys().isdisjoint(_TRANSPOSE_MARKS):
        return
    for factors in _products(typed.expr):
        for factor in factors if len(factors) > 1 else ():
            if not _looks_transposed(factor, typed):
                continue
            if at(factor, Z, X) not in factors or factor.args[0] in factors:
                mark = factor.args[1].data
                message = f"{mark} looks like a transpose, and would be an exponent here"
                raise typed.error(mark, message, "write dot(x,z), or x @ B @ z with a matrix")


def _products(expr: Expr) -> Iterator[list[Expr]]:
    """For each whole product in the expression, the factors that hold a point."""
    factors = [factor for factor in _factors(expr) if factor.points]
    yield factors
    for operand in dict.fromkeys(arg for factor in factors for arg in factor.args):
        yield from _products(operand)


def _factors(expr: Expr) -> Iterator[Expr]:
    if expr.op not in ("*", "/", "@", "dot", "neg"):
        yield expr
        return
    for arg in expr.args:
        yield from _factors(arg)


def _looks_transposed(node: Expr, typed: TypedFormula) -> bool:
    if node.op != "^":
        return False
    base, mark = node.args
    is_mark = mark.op == "param" and mark.data in _TRANSPOSE_MARKS and mark.data in typed.undeclared
    return is_mark and is_vector(base) and _is_sum_of_one_point_terms(base)


def _is_sum_of_one_point_terms(expr: Expr) -> bool:
    """True of `x - z` and `(x - z)/l`; false of `1 + x*z`, whose powers are kernels."""
    varying = [arg for arg in expr.args if arg.points]
    is_linear = expr.op == "+" or (expr.op in ("*", "/", "@", "neg") and len(varying) == 1)
    return len(expr.points) < 2 or (is_linear and all(map(_is_sum_of_one_point_terms, varying)))


def _refuse_glued_names(typed: TypedFormula) -> None:
    points = set(typed.points)
    for name in typed.undeclared:
        pieces = row_of(name, points, {*typed.declared, "pi"})
        if len(pieces) > 1 or (pieces := _coefficient_and_points(name, points, typed)):
            message = f"{name} looks like a product, and would be one parameter here"
            raise typed.error(name, message, f"put * or @ between {' and '.join(pieces)}")
        if not typed.expr.points and name.isupper() and row_of(name.lower(), points):
            message = f"{name} looks like {name.lower()}, and would be a parameter here"
            raise typed.error(name, message, f"write the points as {' and '.join(typed.points)}")
        function = _PRINTED_WITHOUT_BRACKETS.match(name)
        if function and (pieces := row_of(name[function.end() :], points)):
            message = f"{name} looks like a call, and would be one parameter here"
            raise typed.error(name, message, f"write {function[0]}({'*'.join(pieces)})")


def _coefficient_and_points(name: str, points: set[str], typed: TypedFormula) -> list[str]:
    """One unknown letter among points. It takes a further sign, since `lx` is a fine parameter."""
    letters = set(name) - points - set("0123456789_")
    pieces = row_of(name, points, letters) if len(letters) == 1 else []
    found = [piece for piece in pieces if piece not in letters]
    if not found or len(pieces) != len(found) + 1:
        return []
    products = (node for node in walk(typed.expr) if node.op in ("dot", "@"))
    used_as_vector = any(typed.undeclared[name] in node.args for node in products)
    has_both_points = typed.points.keys() <= set(found) and "x" in typed.points
    is_product = used_as_vector or has_both_points or _is_taken_from_its_twin(name, typed)
    return pieces if is_product or any(map(typed.lacks, found)) else []


def _is_taken_from_its_twin(name: str, typed: TypedFormula) -> bool:
    """As `wz` is in `cos(wx - wz)`."""
    first, second = typed.points
    twin = typed.undeclared.get(second.join(p.replace(second, first) for p in name.split(first)))
    sums = (node.args for node in walk(typed.expr) if node.op == "+")
    return any(twin in terms and -typed.undeclared[name] in terms for terms in sums)


def _refuse_subscripted_points(typed: TypedFormula) -> None:
    """`x1` is a parameter beside a bare `x`, as a centre is, unless `z` has a subscript too."""
    first, second = typed.points
    for name in typed.undeclared:
        ending = name.removeprefix(first)
        is_pair = ending != name and second + ending in typed.undeclared
        if is_pair and re.fullmatch(_SHARED_SUBSCRIPT, ending):
            message = f"{name} looks like an entry of {first}, and would be a parameter here"
            raise typed.error(name, message, f"write {first}[0], {first}[1], ... for the entries")
    subscripted = {
        point: name
        for name in reversed(typed.undeclared)
        for point in typed.points
        if re.fullmatch(re.escape(point) + _SUBSCRIPT, name)
    }
    for point, name in subscripted.items():
        if len(subscripted) == 2 or (typed.lacks(point) and len(typed.undeclared) > 1):
            message = f"{name} looks like an entry of {point}, and would be a parameter here"
            advice = f"write {point}[0], {point}[1], ... for the entries"
            raise typed.error(name, message, advice)
