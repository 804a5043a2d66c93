"""Turns typed text into a claim: by the strict grammar if that is meant, and else as print."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from kernproof.claim import (
    Assumptions,
    Claim,
    Domain,
    Expr,
    parse_assumptions,
    parse_claim,
    parse_domain,
)
from kernproof.claim.declarations import DECLARATION
from kernproof.claim.expr import (
    DIMENSION,
    PI,
    E,
    X,
    number,
    parameter,
    parameters,
    substitute,
    walk,
)
from kernproof.claim.parser import POINTS, Parser
from kernproof.claim.reading import formula_parser, read_assumption_texts
from kernproof.claim.weights import Conditional
from kernproof.errors import InputError
from kernproof.notation.assumptions import Conditions, is_strict_comparison, translate_assumption
from kernproof.notation.domains import translate_domain
from kernproof.notation.formulas import Translation, translate
from kernproof.notation.layout import Layout, lay_out
from kernproof.notation.lookalikes import TypedFormula, has_other_meaning, refuse_lookalikes

_TWO_NAMES_BETWEEN_BOUNDS = re.compile(r"(.+?)(<=?|≤)\s*(\w+)\s*,\s*(\w+)\s*(<=?|≤)([^,<≤]+)")


def read_claim(
    formula: str,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    conditional: Conditional = False,
    *,
    declared: Collection[str] = (),
) -> Claim:
    """A name is surely a parameter if an assumption mentions it, or if it is in `declared`."""
    typed = read_assumption_texts(assume)
    conditions = _translate_assumptions(typed)
    conditions.names += [*declared, DIMENSION.data]
    conditions.domain = None if domain is None else domain_text(domain)
    claim = _as_written(formula, conditions, conditional) or _as_printed(
        formula, conditions, conditional
    )
    _refuse_bound_on_dimension(claim)
    return replace(claim, notes=tuple(filter(None, map(_note_on_other_reading, typed))))


def _as_written(formula: str, conditions: Conditions, conditional: Conditional) -> Claim | None:
    """The strict reading, if there is one and nothing in it looks like something else."""
    assumptions, domain = _strict(conditions)
    if not isinstance(formula, str) or not formula.strip():
        formula_parser(formula, assumptions)  # for its error
    with suppress(InputError):
        parser, _ = formula_parser(formula, assumptions)
        known = _known(conditions, assumptions, domain)
        typed = TypedFormula(formula, parser.whole(parser.sum), parser.names, known)
        refuse_lookalikes(typed)
        if not has_other_meaning(typed) and not _has_dimension_as_n(typed.expr, known, domain):
            return parse_claim(formula, conditions.domain, conditions.texts, conditional)
    return None


def _as_printed(formula: str, conditions: Conditions, conditional: Conditional) -> Claim:
    layout = lay_out(formula)
    _add_conditions_of(layout, conditions)
    assumptions, domain = _strict(conditions)
    known = _known(conditions, assumptions, domain)
    reading = translate(layout, assumptions, domain, known)
    refuse_lookalikes(TypedFormula(formula, reading.expr, reading.points, known))
    expr = reading.expr
    if layout.conditions and not expr.points:
        advice = "write cases as where(r < 1, u, 0), with r = norm(x-z)"
        raise InputError("this formula has a condition, but no point", formula, suggestion=advice)
    if _has_dimension_as_n(expr, known, domain):
        expr = substitute(expr, {parameter("n"): DIMENSION})
    if domain and domain.dimension:
        expr = substitute(expr, {DIMENSION: number(domain.dimension)})
    has_header = layout.arguments or (expr.points != {"x"} and "y" in parameters(expr))
    text = f"k(x, z) = {expr}" if has_header else str(expr)
    texts = [*conditions.texts, *reading.declarations]
    try:
        claim = parse_claim(text, conditions.domain or reading.domain, texts, conditional)
    except InputError as error:
        raise _in_the_users_text(error, formula, conditions, reading, text) from None
    return replace(claim, typed=formula, domain_inferred=conditions.domain is None)


def _in_the_users_text(
    error: InputError, formula: str, conditions: Conditions, reading: Translation, text: str
) -> InputError:
    """The strict reading's error, if that is the same reading. It points into the user's text."""
    with suppress(InputError):
        parser, _ = formula_parser(formula, parse_assumptions(conditions.texts))
        if parser.whole(parser.sum) == reading.expr:
            try:
                parse_claim(formula, conditions.domain, conditions.texts)
            except InputError as original:
                return original
    message = error.message + (", in the formula as it was read" if error.source == text else "")
    return InputError(message, error.source, error.span, error.label, error.suggestion)


def _add_conditions_of(layout: Layout, conditions: Conditions) -> None:
    """Those after the formula, as in `(x·z + c)², c ≥ 0`."""
    points = layout.arguments if len(layout.arguments) == 2 else ("x", "y", "z", "x'")
    defined = {*layout.arguments, *(each.name.text for each in layout.definitions)}
    for source in layout.conditions:
        stated = translate_assumption(source, points)
        if stated.domain and conditions.domain:
            raise InputError("the domain is stated twice, once in the formula", source)
        if defined.intersection(parse_assumptions(stated.texts).parameters):
            advice = "write cases as where(r < 1, u, 0), or state a domain"
            raise InputError("a condition speaks of parameters only", source, suggestion=advice)
        conditions.texts += stated.texts
        conditions.names += stated.names
        conditions.domain = conditions.domain or stated.domain


def _strict(conditions: Conditions) -> tuple[Assumptions, Domain | None]:
    domain = None if conditions.domain is None else parse_domain(conditions.domain)
    return _refuse_assumed_constants(parse_assumptions(conditions.texts)), domain


def _known(
    conditions: Conditions, assumptions: Assumptions, domain: Domain | None
) -> frozenset[str]:
    of_domain = domain.parameters if domain else ()
    return frozenset([*conditions.names, *of_domain, *assumptions.parameters, *assumptions.symbols])


def _has_dimension_as_n(expr: Expr, known: frozenset[str], domain: Domain | None) -> bool:
    return _is_of_dimension_n(domain) and "n" in parameters(expr) and "n" not in known


def _is_of_dimension_n(domain: Domain | None) -> bool:
    return bool(domain and domain.dimension is None and not domain.named_dimension)


def _refuse_bound_on_dimension(claim: Claim) -> None:
    is_unused = "n" in claim.assumptions.parameters and "n" not in parameters(claim.formula)
    if is_unused and not claim.domain_inferred and _is_of_dimension_n(claim.domain):
        raise InputError(
            f"in the assumptions, n is the dimension of {claim.domain}, "
            "and would be an unrelated parameter here",
            suggestion="write dim(x) for it, as in dim(x) <= 3",
        )


def read_feature(text: str, assumptions: Assumptions, entry_names: Collection[str]) -> Expr:
    """One feature of a map. The names of the point's entries come out as parameters."""
    known = frozenset([*entry_names, *assumptions.parameters, *assumptions.symbols])
    with suppress(InputError):
        parser = Parser(text, assumptions.symbols, POINTS)
        typed = TypedFormula(text, parser.whole(parser.sum), POINTS, known)
        refuse_lookalikes(typed, subscripts=False)
        return typed.expr
    layout = replace(lay_out(text), arguments=("x", "z"))
    expr = translate(layout, assumptions, None, known).expr
    refuse_lookalikes(TypedFormula(text, expr, {"x": X, "z": POINTS["z"]}, known), subscripts=False)
    return expr


def domain_text(domain: str) -> str:
    """The domain in the strict language."""
    return translate_domain(domain) if isinstance(domain, str) else str(parse_domain(domain))


def read_domain(domain: str) -> Domain:
    return parse_domain(domain_text(domain))


def read_assumptions(assume: str | Iterable[str] | None) -> Assumptions:
    return _strict(_translate_assumptions(read_assumption_texts(assume)))[0]


def _translate_assumptions(texts: list[str]) -> Conditions:
    """One that the strict grammar reads stays as it is."""
    with suppress(InputError):
        parse_assumptions(texts)
        return Conditions(list(texts))
    result = Conditions()
    declarations = [text for text in texts if DECLARATION.fullmatch(text) and "\\" not in text]
    symbols = parse_assumptions(declarations).symbols
    for text in texts:
        stated = Conditions([text])
        if text not in declarations and not is_strict_comparison(text, symbols):
            stated = translate_assumption(text)
        result.texts += stated.texts
        result.names += stated.names
    return result


def _refuse_assumed_constants(assumptions: Assumptions) -> Assumptions:
    """A constant may bound a parameter, as in `a < pi`, but `e > 0` would restrict nothing."""
    for comparison in assumptions.comparisons:
        constant = next((node for node in walk(comparison) if node in (E, PI)), None)
        if constant and not parameters(comparison):
            raise InputError(
                f"{constant} is a constant, so {comparison} assumes nothing of a parameter",
                suggestion=f"if {constant} is meant as a parameter, give it another name",
            )
    return assumptions


def _note_on_other_reading(assumption: str) -> str:
    if not (match := _TWO_NAMES_BETWEEN_BOUNDS.fullmatch(assumption)):
        return ""
    low, above, first, second, below, high = (group.strip() for group in match.groups())
    both = ", ".join(f"{low} {above} {name} {below} {high}" for name in (first, second))
    return f"{assumption} was read as two comparisons; to bound both names, write {both}"
