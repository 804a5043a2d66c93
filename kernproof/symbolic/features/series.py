"""Reads a kernel as g(x) g(z) F(dot(h(x), h(z))), with F a power series or a polynomial."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import Context, Term
from kernproof.claim.expr import ONE, Expr, X, Z, at, call, number, parameter, transform, walk
from kernproof.symbolic.features.coefficient_formulas import (
    TESTED_TERMS,
    CoefficientFormula,
    find_coefficient_formula,
)
from kernproof.symbolic.features.elimination import separated
from kernproof.symbolic.features.roots import root
from kernproof.symbolic.features.taylor import Taylor, analytic_if, degree
from kernproof.symbolic.features.words import MAX_DEGREE, envelope
from kernproof.symbolic.forms import factors, product, raised, summands, total, written
from kernproof.symbolic.proof.separation import by_points, ratio

MAX_CANDIDATES = 12  # for the inner kernel, the shortest first
MAX_INNER_FEATURES = 200  # they are written out in the general term

_SHARE = parameter("·s")


@dataclass(frozen=True)
class Series:
    context: Context
    envelope: Expr  # g
    inner: Expr  # the kernel dot(h(x), h(z))
    vector: Expr  # h
    function: Expr  # F, of x
    formula: CoefficientFormula | None
    degree: int | None  # a bound, if F is a polynomial

    def coefficients(self, count: int) -> list[Term]:
        """The first so many, each shown not to be negative."""
        count = count if self.degree is None else min(count, self.degree + 1)
        terms = Taylor(self.context)(self.function, count)
        self.context.require(*(written(term) >= 0 for term in terms))
        return terms

    def truncated(self, order: int) -> Expr:
        """The kernel of the features up to this degree."""
        terms = total(
            product([written(c), raised(self.inner, number(k)) if k else ONE])
            for k, c in enumerate(self.coefficients(order + 1))
            if c
        )
        return product([terms, self.envelope, at(self.envelope, Z)])


def read_series(context: Context, kernel: Expr, features: Callable[[Expr], list[Expr]]) -> Series:
    """`features` gives the finite map of an inner kernel. Raises UnprovedError if none fits."""
    g, parts = envelope(context, transform(kernel, lambda node: _split_exponential(context, node)))
    rest = product(parts)
    failure = UnprovedError("it shows neither a finite rank nor a power series in an inner product")
    for inner in _candidates(context, rest):
        inner = total(part for part in summands(inner) if part.points)
        try:
            function = _function_of(context, rest, separated(context, inner))
            vector = _vector(context, inner, features)
        except UnprovedError:
            continue
        try:
            context.require_equal(kernel, g * at(g, Z) * at(function, inner))
            formula, bound = find_coefficient_formula(context, function), degree(context, function)
            series = Series(context, g, inner, vector, function, formula, bound)
            _require_expansion(series)
        except UnprovedError as error:
            failure = error
        else:
            return series
    raise failure


def _require_expansion(series: Series) -> None:
    """With no negative coefficient, a series converges up to its first real singularity
    (Pringsheim), and there too if the function is continuous (Abel). By Cauchy-Schwarz the inner
    kernel is largest on the diagonal."""
    within = series.context.given(_SHARE > -1, _SHARE < 1)
    for condition in analytic_if(series.context, series.function):
        shown = within.holds(at(condition, _SHARE * at(series.inner, X, X)))
        insist(shown, "cannot show that the power series converges on the whole domain")
    if series.formula:
        series.coefficients(series.formula.lowest)
    else:
        insist((series.degree or 0) <= MAX_DEGREE, f"a degree is over {MAX_DEGREE:,}")
        series.coefficients(TESTED_TERMS if series.degree is None else series.degree + 1)


def _split_exponential(context: Context, node: Expr) -> Expr:
    """exp(f(x) + f(z) + u) as exp(f(x)) exp(f(z)) exp(u)."""
    if len(node.points) < 2 or context.shape(node):
        return node
    if node.op == "prod" and node.args[0].op == "exp":
        node = call("exp", call("sum", node.args[0].args[0]))
    elif node.op == "^" and not node.args[0].points:
        node = call("exp", node.args[1] * call("log", node.args[0]))
    elif node.op == "^" and all(factor.op == "exp" for factor in factors(node.args[0])):
        node = call("exp", node.args[1] * total(f.args[0] for f in factors(node.args[0])))
    if node.op == "exp":
        with suppress(UnprovedError):
            parts = by_points(separated(context, node.args[0]))
            if parts["x"]:
                pieces = (parts["x"], parts["z"], parts["xz"] + parts[""])
                return product(call("exp", written(piece)) for piece in pieces)
    return node


def _candidates(context: Context, kernel: Expr) -> Iterator[Expr]:
    yield X * Z if context.scope.domain.dimension == 1 else call("dot", X, Z)
    joint = (node for node in walk(kernel) if len(node.points) == 2 and not context.shape(node))
    yield from sorted(joint, key=lambda node: len(str(node)))[:MAX_CANDIDATES]
    yield from (node.args[0] for node in walk(kernel) if node.op == "exp" and node.points)


def _function_of(context: Context, node: Expr, inner: Term) -> Expr:
    """The node with x in the place of the inner kernel."""
    if not node.points:
        return node
    insist(len(node.points) == 2 and not context.shape(node), f"{node} is no function of it")
    if node.op in ("^", "+", "*", "/", "neg"):
        with suppress(UnprovedError):
            return node.with_args(_function_of(context, arg, inner) for arg in node.args)
    term = separated(context, node)
    constant, own = (by_points(each)[""] for each in (term, inner))
    if (slope := ratio(context, term - constant, inner - own)) is not None:
        return total([product([written(slope), X]), written(constant - slope * own)])
    insist(len(node.args) == 1, f"{node} is no function of it")
    return node.with_args([_function_of(context, node.args[0], inner)])


def _vector(context: Context, inner: Expr, features: Callable[[Expr], list[Expr]]) -> Expr:
    g, parts = envelope(context, inner)
    joint = [part for part in parts if part.points]
    if len(joint) == 1 and (h := _mapped_point(context, joint[0])) is not None:
        constant = context.term(product(part for part in parts if not part.points))
        return product([root(context, constant), g, h])
    entries = features(inner)
    insist(0 < len(entries) <= MAX_INNER_FEATURES, f"{inner} has too many features")
    return call("list", *entries) if entries[1:] else entries[0]


def _mapped_point(context: Context, node: Expr) -> Expr | None:
    """h, if the node is dot(h(x), h(z))."""
    if node.op == "sum":
        h, rest = envelope(context, node.args[0])
        return h if not rest and context.shape(h) else None
    if node.op in ("dot", "@") and node.args[0].points == {"x"}:
        return node.args[0] if at(node.args[0], Z) == node.args[1] else None
    return None
