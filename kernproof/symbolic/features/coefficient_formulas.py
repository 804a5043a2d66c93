"""Closed forms for the coefficients of a power series, each tested against exact expansion."""

from __future__ import annotations

from dataclasses import dataclass, replace

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import NOUGHT, Context
from kernproof.checker.features import whole_number
from kernproof.claim.expr import ONE, ZERO, Expr, add, call, number, parameter, substitute
from kernproof.claim.numbers import rational_value
from kernproof.symbolic.features.taylor import Taylor, degree
from kernproof.symbolic.forms import factors, powers, product, summands, tidy, total, written

TESTED_TERMS = 12
TESTED_DEGREES = 7  # values of a symbolic degree

K = parameter("·k")  # no formula can have a parameter of this name


@dataclass(frozen=True)
class CoefficientFormula:
    """For K from `first` to `last`, x^(offset + step K) has the coefficient constant * core.

    `core` is never negative. Nothing is said of the powers below the first.
    """

    constant: Expr
    core: Expr
    first: int = 0
    last: Expr | None = None
    offset: int = 0
    step: int = 1

    @property
    def coefficient(self) -> Expr:
        return product([self.constant, self.core])

    @property
    def degree(self) -> Expr:
        return total([product([number(self.step), K]), number(self.offset)])

    @property
    def lowest(self) -> int:
        return self.offset + self.step * self.first


def find_coefficient_formula(context: Context, function: Expr) -> CoefficientFormula | None:
    """One with no negative coefficient that matches the Taylor expansion, or None."""
    try:
        formula = _formula_for(context, function)
        context.require(formula.constant >= 0)
        formula = replace(formula, constant=tidy(context, formula.constant))
        if formula.last is None or whole_number(context, formula.last) is not None:
            _test(context, function, formula)
        else:
            _test_degrees(context, function, formula, formula.last)
    except UnprovedError:
        return None
    return formula


def _test(context: Context, function: Expr, formula: CoefficientFormula) -> None:
    last = None if formula.last is None else whole_number(context, formula.last)
    exact = Taylor(context)(function, formula.lowest + formula.step * TESTED_TERMS)
    for power, coefficient in list(enumerate(exact))[formula.lowest :]:
        k, off = divmod(power - formula.offset, formula.step)
        absent = off or (last is not None and k > last)
        stated = ZERO if absent else substitute(formula.coefficient, {K: number(k)})
        context.require_equal(stated, coefficient.expr())


def _test_degrees(
    context: Context, function: Expr, formula: CoefficientFormula, last: Expr
) -> None:
    """The degree is renamed, so that it can take small values whatever is assumed of it."""
    for value in map(number, range(TESTED_DEGREES)):
        fixed = replace(formula, core=substitute(formula.core, {last: value}), last=value)
        fixed = replace(fixed, constant=substitute(formula.constant, {last: value}))
        _test(context, substitute(function, {last: value}), fixed)


def _formula_for(context: Context, node: Expr) -> CoefficientFormula:
    if node.op == "+":
        return _of_sum(context, summands(node))
    parts = factors(node)
    if len(parts) > 1:
        return _of_product(context, parts)
    if node.op == "^" and not node.args[0].points:
        return _formula_for(context, call("exp", node.args[1] * call("log", node.args[0])))
    for base, exponent in powers(node):
        if base.op not in ("^", "sqrt") or degree(context, base) == 1:
            return _of_power(context, base, exponent)
    insist(len(node.args) == 1, f"no law for {node}")
    c, b, m = _two_terms(context, node.args[0])
    if node.op == "log":
        context.require(b <= 0, c > 0)
        return CoefficientFormula(
            -ONE, product([_raised(tidy(context, -b / c), K), 1 / K]), first=1, step=m
        )
    context.require(b >= 0)
    if node.op == "exp":
        return CoefficientFormula(
            call("exp", c), product([_raised(b, K), 1 / call("factorial", K)]), step=m
        )
    insist(c == ZERO and node.op in ("cosh", "sinh", "asin", "acos"), f"no law for {node}")
    power = 2 * K if node.op == "cosh" else 2 * K + 1
    rest = 1 / call("factorial", power)
    if node.op in ("asin", "acos"):
        rest = call("binomial", 2 * K, K) / (4**K * power)
    core, offset = product([_raised(b, power), rest]), m * (node.op != "cosh")
    return CoefficientFormula(-ONE if node.op == "acos" else ONE, core, offset=offset, step=2 * m)


def _of_power(context: Context, base: Expr, p: Expr) -> CoefficientFormula:
    c, b, m = _two_terms(context, base)
    if context.normal.is_integer(p) and context.holds(p >= 0):
        context.require(b >= 0, c >= 0)
        rest = _raised(c, call("+", p, -K))
        return CoefficientFormula(
            ONE, product([call("binomial", p, K), rest, _raised(b, K)]), last=p, step=m
        )
    context.require(b <= 0, c > 0)
    ratio, shifted = _raised(tidy(context, -b / c), K), total([K, tidy(context, -p - 1)])
    if context.holds(p <= 0):
        count = ONE if shifted == K else call("binomial", shifted, K)
        return CoefficientFormula(
            c**p, product([shifted if rational_value(p) == -2 else count, ratio]), step=m
        )
    context.require(p >= 0, p <= 1)
    core = product([call("binomial", shifted, K - 1), ratio, 1 / K])
    return CoefficientFormula(-(p * c**p), core, first=1, step=m)


def _of_product(context: Context, parts: list[Expr]) -> CoefficientFormula:
    """Constants, a power of x and one function with known coefficients."""
    varying = [part for part in parts if part.points]
    insist(varying, "a constant has no series")
    main = next((part for part in varying if degree(context, part) is None), varying[-1])
    parts.remove(main)
    formula, rest = _formula_for(context, main), product(parts)
    if not rest.points:
        return replace(formula, constant=rest * formula.constant)
    c, b, m = _two_terms(context, rest)
    insist(c == ZERO, f"no law for a product with {rest}")
    return replace(formula, constant=b * formula.constant, offset=formula.offset + m)


def _of_sum(context: Context, parts: list[Expr]) -> CoefficientFormula:
    """A polynomial changes only the first coefficients; the series must have the same powers."""
    degrees = [degree(context, part) for part in parts]
    formulas = [
        _formula_for(context, part) for part, d in zip(parts, degrees, strict=True) if d is None
    ]
    insist(
        len({(formula.offset, formula.step, formula.last) for formula in formulas}) == 1,
        "the powers differ",
    )
    formula = replace(formulas[0], first=max(formula.first for formula in formulas))
    if formulas[1:]:
        context.require(*(each.constant >= 0 for each in formulas))
        terms = (product([tidy(context, each.constant), each.core]) for each in formulas)
        formula = replace(formula, constant=ONE, core=add(terms))
    while formula.lowest <= max(-1 if d is None else d for d in degrees):
        formula = replace(formula, first=formula.first + 1)
    return formula


def _two_terms(context: Context, node: Expr) -> tuple[Expr, Expr, int]:
    """(c, b, m) with the node equal to c + b x^m."""
    bound = degree(context, node)
    insist(bound and bound <= TESTED_TERMS, f"{node} is not a small polynomial")
    c, *rest = Taylor(context)(node, (bound or 0) + 1)
    terms = [(m, b) for m, b in enumerate(rest, 1) if b != NOUGHT]
    insist(len(terms) == 1, f"{node} does not have two terms")
    return written(c), written(terms[0][1]), terms[0][0]


def _raised(base: Expr, exponent: Expr) -> Expr:
    if base.op == "/" and base.args[0] == ONE:
        return 1 / base.args[1] ** exponent
    return ONE if base == ONE else base**exponent
