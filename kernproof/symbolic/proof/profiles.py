"""Finds a simpler kernel inside a formula: k(x,z) = g(core(x,z)), however it is written."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import (
    NOUGHT,
    Atom,
    Context,
    Term,
    gather_sums,
    unsigned,
    written_power,
)
from kernproof.claim.expr import COMPARISONS, Expr, X, Z, at, call, transform, walk
from kernproof.claim.functions import is_entrywise
from kernproof.symbolic.forms import BOTH, product, total, written
from kernproof.symbolic.proof.separation import (
    by_points,
    collect,
    factors_by_points,
    formal_inverse,
    is_separable,
    ratio,
    squares,
    written_product,
)

MAX_CORES = 4  # tried as the inner kernel; larger parts are mostly functions of these
MAX_CANDIDATES = 24
MAX_DIVISIONS = 40  # the degree of a polynomial in the core


def cores(context: Context, expr: Expr) -> list[Expr]:
    """Parts of the formula that the whole may be a function of, the smallest first."""
    found: dict[Term, Expr] = {}
    for node in sorted(walk(expr), key=lambda each: len(str(each))):
        if node.points == BOTH and node.op not in COMPARISONS and not context.shape(node):
            for term, form in _cores_of(context, node):
                found.setdefault(term.primitive[1], form)
    return list(found.values())[:MAX_CANDIDATES]


def _cores_of(context: Context, node: Expr) -> Iterator[tuple[Term, Expr]]:
    if node.op == "norm" and len(node.args) == 1 and context.shape(node.args[0]):
        node = node**2
    try:
        term = context.term(node)
    except UnprovedError:
        return  # it belongs to a branch of `where`
    varying = term - by_points(term)[""]
    if term.points != BOTH:
        return
    roots = [atom.args[0] for atom in term.atoms if atom.op in ("group", "abs")]
    if node.op in ("+", "sum", "dot", "^", "@", "min", "max"):
        for factor in [*roots, *(factor for factor, _ in varying.factors[2])]:
            if factor.points == BOTH and factor.primitive[1] != term.primitive[1]:
                bare = factor - by_points(factor)[""]
                yield bare, written(bare)
    if varying != term and node.op == "+":
        yield varying, written(varying)
    yield term, node


class Profile:
    """Rewrites an expression as g(core) and returns g, as a formula in x; None if it cannot."""

    def __init__(self, context: Context, core: Expr) -> None:
        self._context, self._core = context, context.term(core)
        self._known: dict[Expr, Expr | None] = {core: X}
        parts = collect(self._core, lambda atom: atom.points)
        self._leading = max(parts, key=lambda monomial: monomial[::-1])
        self._inverse = formal_inverse(context, parts[self._leading])

    def __call__(self, node: Expr) -> Expr | None:
        if not node.points:
            return node
        if node not in self._known:
            self._known[node] = None
            self._known[node] = self._by_form(node) or self._by_value(node)
        return self._known[node]

    def _by_form(self, node: Expr) -> Expr | None:
        if node.points != BOTH or not is_entrywise(node) or self._context.shape(node):
            return None
        args = []
        for arg in node.args:
            if (found := self(arg)) is None:
                return None
            args.append(found)
        return node.with_args(args)

    def _by_value(self, node: Expr) -> Expr | None:
        if node.points != BOTH or self._context.shape(node):
            return None
        if node.op in COMPARISONS:
            difference = self(node.args[0] - node.args[1])
            return None if difference is None else call(node.op, difference, 0)
        try:
            return self._of_term(self._context.term(node))
        except UnprovedError:
            return None

    def _of_term(self, term: Term) -> Expr | None:
        whole = self._polynomial(term)
        if whole is not None:
            return whole
        parts = []
        for monomial, rest in collect(term, self._is_outer).items():
            logarithm = Term.sum(a.args[0].scaled(e) for a, e in monomial if a.op == "exp")
            pieces = [self._polynomial(rest)]
            pieces += [self._of_atom(atom, e) for atom, e in monomial if atom.op != "exp"]
            if logarithm:
                inner = self._of_term(logarithm)
                pieces.append(None if inner is None else call("exp", inner))
            if any(piece is None for piece in pieces):
                return None
            parts.append(product(piece for piece in pieces if piece is not None))
        return total(parts)

    def _is_outer(self, atom: Atom) -> bool:
        return bool(atom.points and atom.args) and atom not in self._core.atoms

    def _of_atom(self, atom: Atom, exponent: int | Fraction) -> Expr | None:
        if atom.op in ("sum", "prod", "kernel", "function"):
            return None
        inner = self._of_term(atom.args[0]) if atom.op == "group" else self._by_form(atom.expr)
        if inner is None:
            return None
        size = written_power(inner, unsigned(exponent))
        return size if exponent > 0 else 1 / size

    def _polynomial(self, term: Term) -> Expr | None:
        """The term as a polynomial in the core, found by its leading monomials."""
        parts: list[Expr] = []
        for _ in range(MAX_DIVISIONS):
            by_monomial = collect(term, lambda atom: atom.points)
            leading = max(by_monomial, key=lambda monomial: monomial[::-1], default=())
            if not leading:
                return total([written(term), *reversed(parts)])
            degree = Fraction(leading[-1][1]) / self._leading[-1][1]
            is_power = leading == tuple((atom, e * degree) for atom, e in self._leading)
            if not is_power or degree.denominator > 1 or not 0 < degree <= MAX_DIVISIONS:
                return None
            coefficient = by_monomial[leading] * self._inverse ** int(degree)
            coefficient = self._context.algebra.canonical(coefficient)
            parts.append(product([written(coefficient), written_power(X, degree)]))
            rest = collect(term - coefficient * self._core ** int(degree), lambda a: a.points)
            term = Term.sum(Term({m: 1}) * c for m, c in rest.items() if not c.is_zero)
        return None


def profiles(context: Context, expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Pairs (g, core) with a symmetric core, such that the expression is g(core)."""
    count, cosines = 0, [node.args[0] for node in walk(expr) if node.op in ("asin", "acos")]
    for core in cores(context, expr):
        is_tried = core != expr and (count < MAX_CORES or core in cosines)  # as in a deep network
        if not is_tried or (g := Profile(context, core)(expr)) is None:
            continue
        count += 1
        term, swapped = context.term(core), context.term(at(core, Z, X))
        if (term - swapped).is_zero:
            yield g, core
        elif (term + swapped).is_zero:
            yield at(g, call("sqrt", X)), core**2


def embedding(context: Context, core: Expr) -> tuple[Expr, Expr] | None:
    """(c, phi) with the core equal to c * norm(phi(x) - phi(z))^2, if it is a squared distance."""
    term = context.term(core)
    differences = [
        node for node in walk(core) if node.points == BOTH and node.op in ("+", "/", "*")
    ]
    maps = [each for each in (X, *map(_of_x_alone, differences)) if each]
    if core.op == "^" and core.args[0].op == "+" and not context.shape(core):
        maps.append(written(by_points(context.term(core.args[0]))["x"]))
    distances = {phi: call("sum", (phi - at(phi, Z)) ** 2) for phi in maps}
    for phi, distance in (*distances.items(), *_circles(context, core)):
        try:
            c = ratio(context, term, context.term(distance))
        except UnprovedError:
            continue
        if c is not None:
            return written(c), phi
    cross = by_points(term)["xz"]
    with suppress(UnprovedError):
        if found := _under_one_sum(context, term, cross):
            return found
    if not is_separable(cross) or context.term(at(core, X, X)) != NOUGHT:
        return None
    parts = squares(context, cross.scaled(Fraction(-1, 2))) or []
    entries = [
        product([written(context.term(call("sqrt", d.expr()))), written(f)]) for d, f in parts
    ]
    return (written(Term.number(1)), call("list", *entries)) if entries else None


def _circles(context: Context, core: Expr) -> Iterator[tuple[Expr, Expr]]:
    """sin(f(x) - f(z)) is half the chord between the angles 2f(x) and 2f(z): the map to those
    points of the circle, and the square of the chord."""
    sines = [node for node in walk(core) if node.op == "sin" and node.points == BOTH]
    if len(sines) == 1 and not context.shape(sines[0]):
        angle = transform(sines[0].args[0], lambda n: n.args[0] if n.op == "abs" else n)
        parts = by_points(context.term(angle))
        if not parts["xz"]:
            turn = written(parts["x"].scaled(2))
            yield call("list", call("cos", turn), call("sin", turn)), 4 * sines[0] ** 2


def _under_one_sum(context: Context, term: Term, cross: Term) -> tuple[Expr, Expr] | None:
    """Reads phi from the mixed part, -2*sum(w*f(x)*f(z)): weights and matrices show in it."""
    entries, rest = gather_sums(cross)
    parts = factors_by_points(entries)
    if rest or not entries or parts["xz"]:
        return None
    weights = written_product([piece for piece in parts[""] if piece[0].axis])
    phi = product([written(context.term(call("sqrt", weights))), written_product(parts["x"])])
    c = ratio(context, term, context.term(call("sum", (phi - at(phi, Z)) ** 2)))
    return None if c is None else (written(c), phi)


def _of_x_alone(node: Expr) -> Expr | None:
    """f(x) from f(x) - f(z), also under constant factors."""
    if node.op == "+":
        parts = [arg for arg in node.args if arg.points == {"x"}]
        return total(parts) if parts else None
    varying = [arg for arg in node.args if arg.points]
    inner = (
        _of_x_alone(varying[0]) if len(varying) == 1 and varying[0].op in ("+", "/", "*") else None
    )
    return (
        None if inner is None else node.with_args(inner if arg.points else arg for arg in node.args)
    )
