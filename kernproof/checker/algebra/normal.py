"""Turns an expression into its normal form, showing on the way that every part is defined."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from kernproof.checker.algebra.arrays import Arrays
from kernproof.checker.algebra.conditions import Conditions
from kernproof.checker.algebra.entries import (
    Entries,
    has_unknown_matrix,
    is_generic,
    needs_array_entries,
)
from kernproof.checker.algebra.functions import BASIC, RANGES
from kernproof.checker.algebra.intervals import ANY, NONNEGATIVE, Interval
from kernproof.checker.algebra.operations import Algebra
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Atom, Rational, Term
from kernproof.checker.failure import UnprovedError, insist
from kernproof.claim.binders import BINDERS, INTEGRAL, SUM, body_at, is_infinite
from kernproof.claim.domains import Domain
from kernproof.claim.expr import Expr, add, call, multiply, walk
from kernproof.claim.functions import FUNCTIONS, in_sums
from kernproof.claim.shapes import Shape, ShapeError, Shapes

_NEGATION = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_CLOSED_ON_INTEGERS = ("+", "*", "neg", "abs", "min", "max", "sum", "prod", "dot")
# Ranges that the definitions do not show at a glance.
_HIDDEN = {name: r for name, r in RANGES.items() if FUNCTIONS[name].definition and r != ANY}
_RANGE_BY_FORM = (
    "/",
    "^",
    *_HIDDEN,
)  # their form can show more of the range than one monomial does
MAX_FALLING_FACTORS = 64
# A claim on R^n may have lemmas on the line. Its arrays keep their length there.
_OF_CLAIM = "dim()"
MAX_WRITTEN_OUT = 64  # terms of a sum or product with a bound variable


def negation(comparison: Expr) -> Expr:
    return Expr(_NEGATION[comparison.op], comparison.args)


def against_zero(comparison: Expr) -> tuple[Expr, str]:
    """(d, r) such that the comparison says `d r 0`, with r one of >, >=, == and !=."""
    insist(comparison.op in _NEGATION, f"{comparison} is not a comparison")
    left, right = comparison.args
    if comparison.op in ("<", "<="):
        return right - left, comparison.op.replace("<", ">")
    return left - right, comparison.op


class Normaliser:
    """Called with an expression, gives its term. Raises UnprovedError unless that is defined."""

    identify_binder: Callable[[Expr], tuple[object, Interval]]  # the context provides it

    def __init__(
        self,
        domain: Domain,
        generic: bool,
        integers: frozenset[str],
        branch_range: Callable[[Expr, Expr], Interval],
    ) -> None:
        self._lines, self._integers, self._branch_range = domain.lines, integers, branch_range
        self._shapes = Shapes(domain.dimension, generic, domain.dimension and _OF_CLAIM)
        self.conditions = Conditions(self)
        self.arrays = Arrays(self, self.conditions, self._shapes, domain)
        self.entries = Entries(self._shapes, self)
        self.algebra = Algebra(domain)
        self.signs = self.algebra.signs
        self._known: dict[Expr, Term] = {}
        self._equations: list[tuple[Atom, Rational, Term]] = []

    def shape(self, expr: Expr) -> Shape:
        try:
            return self._shapes(expr)
        except ShapeError as error:
            raise UnprovedError(f"in {error.node}, {error}") from None

    def __call__(self, node: Expr) -> Term:
        if node not in self._known:
            shape = self.shape(node)
            insist(len(shape) < 2 and (not shape or is_generic(shape)), f"{node} is not a number")
            term = self._by_equations(self._build(node))
            if node.args and (len(term) > 1 + bool(term.offset) or node.op in _RANGE_BY_FORM):
                self.signs.learn(term, self._range_by_form(node, term))
            self._known[node] = term
        return self._known[node]

    def assume(self, fact: Expr) -> None:
        difference, relation = against_zero(fact)
        term = self(difference)
        self.signs.assume(term, relation)
        if relation == "==":
            self._solve_for_an_atom(self.algebra.zero_set(term))
        self._known.clear()

    def learn(self, node: Expr, interval: Interval) -> None:
        """Takes in a range, which can make other normal forms simpler."""
        self.signs.learn(self(node), interval)
        self.algebra.refresh()
        self._known.clear()

    def _solve_for_an_atom(self, zero: Term) -> None:
        """Keeps an equation as a rule atom^k -> value, where it has that form."""
        for monomial, c in sorted(zero, reverse=True):
            rest = zero - Term({monomial: c})
            if len(monomial) == 1 and monomial[0][0] not in rest.nested_atoms:
                ((atom, degree),) = monomial
                if degree > 0 and (atom.points or (atom.op == "param" and not rest.points)):
                    self._equations.append((atom, degree, rest.scaled(-1 / Fraction(c))))
                    return

    def _by_equations(self, term: Term) -> Term:
        """The term, rewritten by the equations that were assumed."""
        for atom, degree, value in self._equations:
            if atom in term.atoms:
                parts = []
                for monomial, c in term:
                    turns = max(0, dict(monomial).get(atom, 0) // degree)
                    rest = Term.of([*monomial, (atom, -turns * degree)], c)
                    parts.append(rest * self.algebra.whole_power(value, turns))
                term = Term.sum(parts)
        return term

    def _range_by_form(self, node: Expr, term: Term) -> Interval:
        """What the form shows and multiplying out would hide, such as (x-z)^2 >= 0."""
        if node.op == "where" and all(arg in self._known for arg in node.args[1:]):
            return reduce(Interval.hull, (self.signs.range(self._known[a]) for a in node.args[1:]))
        if node.op in _HIDDEN or not all(arg in self._known for arg in node.args):
            return _HIDDEN.get(node.op, ANY)
        ranges = [self.signs.range(self._known[arg]) for arg in node.args]
        if node.op in ("+", "*"):
            return reduce(Interval.plus if node.op == "+" else Interval.times, ranges)
        if node.op == "/":
            divided = self.signs.range(self.algebra.divide_out(term))
            return ranges[0].times(ranges[1].power(-1)).meet(divided)
        if node.op == "^" and (exponent := self._known[node.args[1]].rational) is not None:
            return ranges[0].power(exponent)
        if node.op == "^" and ranges[0].low >= 0 and ranges[1].low >= 0:
            return Interval(0, 1) if ranges[0].high <= 1 else NONNEGATIVE
        if node.op in ("min", "max"):
            sign = 1 if node.op == "min" else -1
            return reduce(Interval.minimum, (each.scaled(sign) for each in ranges)).scaled(sign)
        if node.op in BASIC and BASIC[node.op].rising:
            return ranges[0].image(BASIC[node.op].ball).meet(RANGES[node.op])
        return {"sum": ranges[0].times(Interval(1)), "abs": NONNEGATIVE}.get(node.op, ANY)

    def need(self, comparison: Expr, node: Expr) -> None:
        """The comparison must hold for the node to be defined."""
        if not self.shows(comparison):
            reason = f"cannot show that {node} is defined: that needs {comparison}"
            raise UnprovedError(reason, comparison)

    def _need_domain(self, condition: Expr, node: Expr) -> None:
        op, parts = condition.op, condition.args
        if op == "and":
            for part in parts:
                self._need_domain(part, node)
        elif op == "or":
            if not any(map(self._meets, parts[:-1])):
                self._need_domain(parts[-1], node)
        elif op in _NEGATION:
            self.need(condition, node)
        else:
            kind = "integers" if op == "whole" else "a number that is no integer"
            insist(self._meets(condition), f"{node} needs {kind}")

    def _meets(self, condition: Expr) -> bool:
        op, parts = condition.op, condition.args
        if op in ("and", "or"):
            return (all if op == "and" else any)(map(self._meets, parts))
        if op == "fractional":
            value = self(parts[0]).rational
            return value is not None and value.denominator != 1
        return self.is_integer(parts[0]) if op == "whole" else self.shows(condition)

    def shows(self, comparison: Expr) -> bool:
        difference, relation = against_zero(comparison)
        return self.signs.shows(self(difference), relation)

    def is_integer(self, node: Expr) -> bool:
        if self(node).integer:
            return True
        parts = (entry for arg in node.args for entry in self.entries(arg))
        return node.op in _CLOSED_ON_INTEGERS and all(map(self.is_integer, parts))

    def _build(self, node: Expr) -> Term:
        op, args = node.op, node.args
        if needs_array_entries(node, self._shapes):
            return self.arrays.term(node)
        if not args:
            return self._leaf(node)
        if op in ("index", "slice", "list", "@"):
            return self._entry_or_product(node)
        if op in ("kernel", "function", "map"):
            return self._unknown(node)
        if op in BINDERS:
            return self._binder(node)
        if op in ("sum", "prod", "norm") or (op in ("min", "max") and len(args) == 1):
            return self._reduction(node)
        if op in FUNCTIONS:
            return self._function(node)
        if op == "dot":
            return self(in_sums(node))
        if op == "delta":
            return self(call("where", call("==", call("sum", (args[0] - args[1]) ** 2), 0), 1, 0))
        if op == "where":
            return self._where(node)
        terms = [self(arg) for arg in args]
        if op == "+":
            return Term.sum(terms)
        if op == "neg":
            return -terms[0]
        if op == "*":
            return reduce(self.algebra.product, terms)
        if op == "/":
            self.need(call("!=", args[1], 0), node)
            return self.algebra.product(terms[0], self.algebra.whole_power(terms[1], -1))
        insist(op == "^", f"{node} is not a number")
        return self._power(node, *terms)

    def _leaf(self, node: Expr) -> Term:
        if node.op in ("num", "pi", "e"):
            constant = self.algebra.pi.term if node.op == "pi" else self.algebra.exp(UNIT)
            return Term.number(node.data) if node.op == "num" else constant
        if node.op == "point":
            return self.coordinate(node, 0)
        insist(node.op == "param", f"{node} is not a number")
        atom = self.algebra.atom("param", (), lambda: node, key=node)
        atom.integer = node.data in self._integers
        return atom.term

    def coordinate(self, node: Expr, index: int) -> Term:
        line = self._lines[index]
        atom = self.algebra.atom("point", (), lambda: node, Interval.of(line), key=node)
        atom.axis, atom.integer = next(iter(self.shape(node)), None), line.integer
        if line.values:
            self.signs.finite[atom] = line.values
        if len(line.values) == 2 and not atom.period:  # (x-a)(x-b) = 0
            a, b = line.values
            atom.period, atom.value = 2, atom.term.scaled(a + b) - Term.number(a * b)
        return atom.term

    def _entry_or_product(self, node: Expr) -> Term:
        if has_unknown_matrix(node):
            return self._unknown_matrix_times(node)
        if node.op == "@" and self.shape(node.args[0]) and is_generic(self.shape(node.args[0])):
            return self(call("dot", *node.args))
        (entry,) = self.entries(node)
        if entry != node:
            return self(entry)
        if node.args[0].op == "point":
            return self.coordinate(node, node.data)
        return self._unknown_matrix_times(node.args[0], node)

    def _power(self, node: Expr, base: Term, exponent: Term) -> Term:
        (b, e), value = node.args, exponent.rational
        if value is not None and value.denominator == 1:
            if value < 0:
                self.need(call("!=", b, 0), node)
            return self.algebra.whole_power(base, int(value))
        if self.is_integer(e) and not self.shows(b >= 0):
            if not self.shows(call("!=", b, 0)):
                self.need(e >= 0, node)
            return self.algebra.signed_power(base, exponent)
        self.need(b >= 0, node)
        if not self.signs.by_intervals(exponent, ">=") and not self.shows(b > 0):
            self.need(e >= 0 if value is None else b > 0, node)
        return self.algebra.magnitude_power(base, exponent)

    def _function(self, node: Expr) -> Term:
        op, args, function = node.op, node.args, FUNCTIONS[node.op]
        defined_as = [function.definition(*args)] if function.definition else args
        terms = [self(each) for each in defined_as]
        self._need_domain(function.domain(*args), node)
        if function.definition:
            return terms[0]
        if function.arity == 1:
            return self._unary(node, *terms)
        if op == "binomial":
            return self._binomial(args[0], args[1], terms[1].rational)
        if op in ("gcd", "lcm"):
            return self._gcd_or_lcm(node, *terms)
        if op == "gegenbauer" and terms[1].rational == Fraction(1, 2):
            return self(call("legendre", args[0], args[2]))
        operands = tuple(map(self.algebra.canonical, terms))
        if op in ("besselj", "besseli"):
            return self._bessel(node, *operands)
        if op == "besselk" and operands[0].primitive[0] < 0:
            operands = -operands[0], operands[1]
        bounds = self._range_here(node)
        if not (node.points or bounds.shows("!=")):  # only for a sign: these balls can be slow
            first, *others = map(self.signs.range, operands)
            bounds = bounds.meet(first.enclose(function.ball, *others))
        return self.algebra.atom(op, operands, bounds=bounds).term

    def _range_here(self, node: Expr) -> Interval:
        """The range of a function of several arguments, by the conditions that these meet."""
        ranges = FUNCTIONS[node.op].ranges
        met = (
            Interval(*r) for case, r in (ranges(*node.args) if ranges else ()) if self._meets(case)
        )
        return reduce(Interval.meet, met, RANGES[node.op])

    def _unary(self, node: Expr, argument: Term) -> Term:
        op, (inner,) = node.op, node.args
        if op in ("exp", "log"):
            return self.algebra.exp(argument) if op == "exp" else self.algebra.log(argument)
        if op == "sign":
            return self.algebra.sign(argument)
        if op == "abs":
            return self.algebra.magnitude_power(argument, UNIT)
        for angle in walk(inner) if op in ("sin", "cos") else ():
            if angle.op == "acos" and self._known.get(angle) == argument.scaled(2):
                (cosine,) = angle.args  # half an angle in [0,pi]
                return self(call("sqrt", (1 - cosine if op == "sin" else 1 + cosine) / 2))
        if op == "sinc" and self.shows(call("!=", inner, 0)):
            return self(call("sin", inner) / inner)
        argument = self.algebra.canonical(argument)
        value = FUNCTIONS[op].exact_value(argument.rational)
        return self.algebra.function(op, argument) if value is None else self(value)

    def _binomial(self, n: Expr, k: Expr, count: Rational | None) -> Term:
        if count is not None and count.denominator == 1 and count <= MAX_FALLING_FACTORS:
            falling = multiply(n - i for i in range(int(count)))
            return NOUGHT if count < 0 else self(falling / math.factorial(int(count)))
        return self(call("factorial", n) / (call("factorial", k) * call("factorial", n - k)))

    def _gcd_or_lcm(self, node: Expr, first: Term, second: Term) -> Term:
        a, b = node.args
        if first == second:
            return self(call("abs", a))
        if first.rational is not None and second.rational is not None:
            function = math.gcd if node.op == "gcd" else math.lcm
            return Term.number(function(int(first.offset), int(second.offset)))
        nonzero = self.shows(call("!=", a, 0)) or self.shows(call("!=", b, 0))
        if node.op == "lcm" and nonzero:
            return self(call("abs", a * b) / call("gcd", a, b))
        pair = tuple(sorted((first, second), key=lambda term: sorted(term)))
        atom = self.algebra.atom(node.op, pair, bounds=Interval(int(nonzero)))
        atom.integer = True
        return atom.term

    def _bessel(self, node: Expr, order: Term, argument: Term) -> Term:
        if not argument:
            return self.algebra.indicator(order, "==")
        sign = 1
        if order.rational is not None and order.integer and argument.primitive[0] < 0:
            sign, argument = -1 if order.offset % 2 else 1, -argument
        bounds = Interval(1) if node.op == "besseli" and not order else self._range_here(node)
        return self.algebra.atom(node.op, (order, argument), bounds=bounds).term.scaled(sign)

    def _where(self, node: Expr) -> Term:
        condition, chosen, other = node.args
        difference, relation = against_zero(condition)
        if relation in (">=", "!="):
            return self(call("where", negation(condition), other, chosen))
        taken = self.algebra.indicator(self(difference), relation)
        if taken.rational is not None:
            return self(chosen if taken else other)
        try:
            return taken * self(chosen) + (UNIT - taken) * self(other)
        except UnprovedError:
            bounds = self._branch_range(condition, chosen)
            bounds = bounds.hull(self._branch_range(negation(condition), other))
        atom = self.algebra.atom("where", (self(difference),), lambda: node, bounds, key=node)
        atom.points, atom.axis = node.points, next(iter(self.shape(node)), None)
        return atom.term

    def _reduction(self, node: Expr) -> Term:
        op, vector = node.op, node.args[0]
        if op == "norm":
            if node.args[1:] and node.args[1].op != "inf":
                self.need(node.args[1] > 0, node)
            if not node.args[1:]:  # once multiplied out, it no longer shows that it is squares
                self.signs.learn(self(call("sum", vector**2)), NONNEGATIVE)
            return self(in_sums(node))
        shape = self.shape(vector)
        if not is_generic(shape):
            entries = self.entries(vector)
            if op in ("sum", "prod"):
                return self(add(entries) if op == "sum" else multiply(entries))
            return self(reduce(lambda a, b: call(op, a, b), entries))
        if op == "sum":
            return self.arrays.sum(vector)
        entry, length = self(vector), self.arrays.length(shape[0], vector)
        if op == "prod":
            return self.algebra.prod(entry, length)
        atom = self.algebra.atom(op, (entry,), lambda: node, self.signs.range(entry), key=shape)
        atom.axis = None
        return atom.term

    def _binder(self, node: Expr) -> Term:
        low, high = (None if is_infinite(end) else self(end).rational for end in node.args[2:])
        if node.op != INTEGRAL and low is not None and high is not None:
            first, last = math.ceil(low), math.floor(high)
            if last - first < MAX_WRITTEN_OUT:
                parts = [body_at(node, j) for j in range(first, last + 1)]
                return self(add(parts) if node.op == SUM else multiply(parts))
        key, bounds = self.identify_binder(node)
        return self.algebra.atom(node.op, (), lambda: node, bounds, key).term

    def _unknown(self, node: Expr) -> Term:
        """The value of an unknown kernel, function or map, as an atom."""
        vectors = [
            tuple(self.algebra.canonical(self(e)) for e in self.entries(a)) for a in node.args
        ]
        vectors.sort(key=lambda terms: [sorted(term) for term in terms])  # a kernel is symmetric
        bounds = NONNEGATIVE if len(vectors) == 2 and vectors[0] == vectors[1] else ANY
        key = node.data, self.shape(node.args[0])
        atom = self.algebra.atom(node.op, sum(vectors, ()), lambda: node, bounds, key)
        atom.axis = next(iter(self.shape(node)), None)
        self.conditions.assume_at_arguments(node)
        return atom.term

    def _unknown_matrix_times(self, node: Expr, entry: Expr | None = None) -> Term:
        """B @ v, which is linear in v and equal to v @ B, or its entry `entry`."""
        matrix, vector = sorted(node.args, key=lambda arg: arg.op != "psd")
        shape = self.shape(vector)
        terms = tuple(map(self, self.entries(vector)))
        if not is_generic(shape) or not all(any(a.axis for a, _ in m) for m in terms[0].parts):
            key = matrix, shape, entry and entry.data
            atom = self.algebra.atom("@", terms, lambda: entry or node, key=key)
            atom.axis = shape[0] if is_generic(shape) else None
            return atom.term
        return self.algebra.matrix_times(matrix, terms[0])
