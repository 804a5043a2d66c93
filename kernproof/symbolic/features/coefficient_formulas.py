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
class Law:
    """From K = first to last, x^(offset + step K) has the coefficient constant * core.

    The core is never negative. The law says nothing of the powers below its first.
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


def find_law(context: Context, function: Expr) -> Law | None:
    """A law with no negative coefficient, if the function's form gives one and it passes."""
    try:
        law = _law(context, function)
        context.require(law.constant >= 0)
        law = replace(law, constant=tidy(context, law.constant))
        if law.last is None or whole_number(context, law.last) is not None:
            _test(context, function, law)
        else:
            _test_degrees(context, function, law, law.last)
    except UnprovedError:
        return None
    return law


def _test(context: Context, function: Expr, law: Law) -> None:
    last = None if law.last is None else whole_number(context, law.last)
    exact = Taylor(context)(function, law.lowest + law.step * TESTED_TERMS)
    for power, coefficient in list(enumerate(exact))[law.lowest :]:
        k, off = divmod(power - law.offset, law.step)
        absent = off or (last is not None and k > last)
        stated = ZERO if absent else substitute(law.coefficient, {K: number(k)})
        context.require_equal(stated, coefficient.expr())


def _test_degrees(context: Context, function: Expr, law: Law, last: Expr) -> None:
    """The degree is renamed, so that it can take small values whatever is assumed of it."""
    for value in map(number, range(TESTED_DEGREES)):
        fixed = replace(law, core=substitute(law.core, {last: value}), last=value)
        fixed = replace(fixed, constant=substitute(law.constant, {last: value}))
        _test(context, substitute(function, {last: value}), fixed)


def _law(context: Context, node: Expr) -> Law:
    if node.op == "+":
        return _of_sum(context, summands(node))
    parts = factors(node)
    if len(parts) > 1:
        return _of_product(context, parts)
    if node.op == "^" and not node.args[0].points:
        return _law(context, call("exp", node.args[1] * call("log", node.args[0])))
    for base, exponent in powers(node):
        if base.op not in ("^", "sqrt") or degree(context, base) == 1:
            return _of_power(context, base, exponent)
    insist(len(node.args) == 1, f"no law for {node}")
    c, b, m = _two_terms(context, node.args[0])
    if node.op == "log":
        context.require(b <= 0, c > 0)
        return Law(-ONE, product([_raised(tidy(context, -b / c), K), 1 / K]), first=1, step=m)
    context.require(b >= 0)
    if node.op == "exp":
        return Law(call("exp", c), product([_raised(b, K), 1 / call("factorial", K)]), step=m)
    insist(c == ZERO and node.op in ("cosh", "sinh", "asin", "acos"), f"no law for {node}")
    power = 2 * K if node.op == "cosh" else 2 * K + 1
    rest = 1 / call("factorial", power)
    if node.op in ("asin", "acos"):
        rest = call("binomial", 2 * K, K) / (4**K * power)
    core, offset = product([_raised(b, power), rest]), m * (node.op != "cosh")
    return Law(-ONE if node.op == "acos" else ONE, core, offset=offset, step=2 * m)


def _of_power(context: Context, base: Expr, p: Expr) -> Law:
    c, b, m = _two_terms(context, base)
    if context.normal.is_integer(p) and context.holds(p >= 0):
        context.require(b >= 0, c >= 0)
        rest = _raised(c, call("+", p, -K))
        return Law(ONE, product([call("binomial", p, K), rest, _raised(b, K)]), last=p, step=m)
    context.require(b <= 0, c > 0)
    ratio, shifted = _raised(tidy(context, -b / c), K), total([K, tidy(context, -p - 1)])
    if context.holds(p <= 0):
        count = ONE if shifted == K else call("binomial", shifted, K)
        return Law(c**p, product([shifted if rational_value(p) == -2 else count, ratio]), step=m)
    context.require(p >= 0, p <= 1)
    core = product([call("binomial", shifted, K - 1), ratio, 1 / K])
    return Law(-(p * c**p), core, first=1, step=m)


def _of_product(context: Context, parts: list[Expr]) -> Law:
    """Constants, a power of x and one function with a law."""
    varying = [part for part in parts if part.points]
    main = next((part for part in varying if degree(context, part) is None), varying[-1])
    parts.remove(main)
    law, rest = _law(context, main), product(parts)
    if not rest.points:
        return replace(law, constant=rest * law.constant)
    c, b, m = _two_terms(context, rest)
    insist(c == ZERO, f"no law for a product with {rest}")
    return replace(law, constant=b * law.constant, offset=law.offset + m)


def _of_sum(context: Context, parts: list[Expr]) -> Law:
    """A polynomial changes only the first coefficients; other laws must have the same powers."""
    degrees = [degree(context, part) for part in parts]
    laws = [_law(context, part) for part, d in zip(parts, degrees, strict=True) if d is None]
    insist(len({(law.offset, law.step, law.last) for law in laws}) == 1, "the powers differ")
    law = replace(laws[0], first=max(law.first for law in laws))
    if laws[1:]:
        context.require(*(each.constant >= 0 for each in laws))
        terms = (product([tidy(context, each.constant), each.core]) for each in laws)
        law = replace(law, constant=ONE, core=add(terms))
    while law.lowest <= max(-1 if d is None else d for d in degrees):
        law = replace(law, first=law.first + 1)
    return law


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
