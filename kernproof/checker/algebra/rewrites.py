"""The identities that are tried when two normal forms differ: sums, angles and cases."""

from __future__ import annotations

import math
from fractions import Fraction

from kernproof.checker.algebra.normal import Normaliser
from kernproof.checker.algebra.signs import gather_sums
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Monomial, Term
from kernproof.checker.failure import UnprovedError
from kernproof.claim.expr import Expr, call, transform, walk

MAX_ANGLE_MULTIPLE = 32  # cos(k*a) has degree k in cos(a)
MAX_ANGLE_SIZE = 2000  # monomials in the sine of one sum


def vanishes(term: Term) -> bool:
    """Whether the term is 0, if need be after joining its sums over the entries into one."""
    if term.is_zero:
        return True
    entries, rest = gather_sums(term)
    return not term.axis and rest.is_zero and entries.is_zero


def cases(term: Term, ops: tuple[str, ...] = ("abs", ">", "==", "where", "sinc")) -> list[Expr]:
    """Comparisons that cover the domain, and in each of which one atom of the term is simpler."""
    for atom in term.nested_atoms:
        if atom.op in ops and not atom.args[0].axis:
            value = atom.args[0].expr()
            if atom.op in ("==", "sinc") or (atom.op == "where" and atom.expr.args[0].op == "=="):
                return [call("!=", value, 0), call("==", value, 0)]
            return [value > 0, value < 0, call("==", value, 0)]
    return []


def expand_angles(normal: Normaliser, expr: Expr) -> Expr | None:
    """The expression after the addition formulas for sin and cos; None if none applies."""
    angles = {}
    for node in walk(expr):
        if node.op in ("sin", "cos", "tan", "sinc"):  # away from 0, sinc is a sine
            try:
                angles[node.args[0]] = normal(node.args[0])
            except UnprovedError:
                continue  # a vector, or part of a branch that is not always defined
    units: dict[Monomial, Fraction] = {}
    for monomial, c in (part for angle in angles.values() for part in angle):
        unit = units.get(monomial, Fraction([atom.op for atom, _ in monomial] == ["asin"]))
        top, bottom = unit.numerator * c.denominator, c.numerator * unit.denominator
        units[monomial] = Fraction(math.gcd(top, bottom), unit.denominator * c.denominator)

    def expand(node: Expr) -> Expr:
        if node.op not in ("sin", "cos", "tan") or node.args[0] not in angles:
            return node
        angle = angles[node.args[0]]
        counts = {monomial: int(c / units[monomial]) for monomial, c in angle}
        size = math.prod(abs(count) + 1 for count in counts.values())
        too_large = (
            size > MAX_ANGLE_SIZE or max(map(abs, counts.values()), default=0) > MAX_ANGLE_MULTIPLE
        )
        if size <= 2 or too_large:
            return node
        cosine, sine = UNIT, NOUGHT
        for monomial, count in counts.items():
            step = Term({monomial: 1}).scaled(units[monomial] * (1 if count > 0 else -1))
            c, s = (normal.algebra.function(name, step) for name in ("cos", "sin"))
            for _ in range(abs(count)):
                cosine, sine = cosine * c - sine * s, sine * c + cosine * s
        forms = {"cos": cosine.expr(), "sin": sine.expr()}
        form = forms.get(node.op) or forms["sin"] / forms["cos"]
        # Equal entries can come out as one number, which a sum around them would count once.
        return form if normal.shape(form) == normal.shape(node) else node

    expanded = transform(expr, expand)
    return None if expanded == expr else expanded
