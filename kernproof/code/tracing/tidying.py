"""Simplifies a traced formula to what a person would write. No step changes a value or a shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Set
from fractions import Fraction
from itertools import permutations

from kernproof.claim.expr import (
    INF,
    ONE,
    ZERO,
    Expr,
    add,
    call,
    multiply,
    number,
    substitute,
    transform,
    walk,
)
from kernproof.claim.functions import FUNCTIONS, is_entrywise
from kernproof.claim.numbers import rational_value
from kernproof.claim.shapes import Shapes
from kernproof.code.tracing.constants import rational

TWO = number(2)
_LENGTHS = ("norm", "abs", "sqrt")
_AT_ZERO = {name: value for name, each in FUNCTIONS.items() if (value := each.exact_value(0))}
_AT_ZERO |= {"norm": ZERO, "sum": ZERO}


def tidy(expr: Expr, dimension: int, positive: Set[Expr] = frozenset()) -> Expr:
    """`positive` holds the parameters that are known to be so."""
    return _Tidier(dimension, positive).whole(expr)


def _split(term: Expr) -> tuple[Fraction, Expr]:
    """A term as its number and the rest."""
    if term.op == "neg":
        factor, rest = _split(term.args[0])
        return -factor, rest
    if term.op == "*" and (value := rational_value(term.args[0])) is not None:
        return value, multiply(term.args[1:])
    return Fraction(1), term


def _is_square(node: Expr) -> bool:
    return node.op == "^" and node.args[1] == TWO


def _length_in(node: Expr) -> Expr:
    """The one factor that depends on the points, if there is but one."""
    varying = [each for each in node.args if each.points]
    return _length_in(varying[0]) if node.op in ("*", "/") and len(varying) == 1 else node


def _is_factor(part: Expr, node: Expr) -> bool:
    factors = node.args if node.op == "*" else node.args[:1] if node.op == "/" else ()
    return node == part or any(_is_factor(part, each) for each in factors)


def _signed_sine(node: Expr) -> Expr | None:
    """sin(t/p) for sin(abs(t)/p), which has the same size."""
    size = _length_in(node.args[0]) if node.op == "sin" else node
    return substitute(node, {size: size.args[0]}) if size is not node and size.op == "abs" else None


def _diagonal_of(matrix: Expr) -> list[Expr]:
    """Empty unless it is square, and 0 elsewhere."""
    rows = [row.args for row in matrix.args]
    others = (entry for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j)
    is_diagonal = all(len(row) == len(rows) for row in rows) and all(
        each == ZERO for each in others
    )
    return [row[i] for i, row in enumerate(rows)] if is_diagonal else []


class _Tidier:
    def __init__(self, dimension: int, positive: Set[Expr]) -> None:
        self._shape, self._positive = Shapes(dimension), positive
        self._rules: dict[str, Callable[..., Expr | None]] = {
            "+": self._sum_of_terms,
            "*": self._product,
            "/": self._quotient,
            "^": self._power,
            "neg": self._negative,
            "sqrt": self._root,
            "abs": self._size,
            "sum": self._total,
            "norm": self._norm,
            "max": self._greatest,
            "dot": self._dot,
            "where": self._choice,
            "prod": self._all_equal,
            "@": self._matrix_product,
        }

    def whole(self, expr: Expr) -> Expr:
        return transform(expr, self._visit)

    def _visit(self, node: Expr) -> Expr:
        if is_entrywise(node) and any(arg.points and self._shape(arg) for arg in node.args):
            node = node.with_args(map(self._one_value, node.args))
        if node.op in _AT_ZERO and node.args[0] == ZERO:
            return _AT_ZERO[node.op]
        if node.op in ("/", "^") and (value := rational_value(node)) is not None:
            return min(node, rational(value), key=lambda each: len(str(each)))
        rule = self._rules.get(node.op)
        return (rule(*node.args) if rule else None) or node

    def _make(self, op: str, *args: Expr) -> Expr:
        return self._visit(call(op, *args))

    def _one_value(self, node: Expr) -> Expr:
        return node.args[0] if node.op == "list" and len(set(node.args)) == 1 else node

    def _is_positive(self, node: Expr) -> bool:
        if node.op in ("*", "/", "+", "sqrt", "list"):
            return all(map(self._is_positive, node.args))
        if node.op == "^":
            return self._is_positive(node.args[0])
        plain = node.op in ("pi", "e", "exp") or (node.op == "num" and node != ZERO)
        return plain or node in self._positive

    def _is_nonnegative(self, node: Expr) -> bool:
        if node.op in ("*", "/", "+", "sum"):
            return all(map(self._is_nonnegative, node.args))
        if node.op == "^":
            return node.args[1] == TWO or self._is_nonnegative(node.args[0])
        return node.op in ("norm", "abs", "sqrt", "num") or self._is_positive(node)

    def _is_defined(self, expr: Expr) -> bool:
        def safe(node: Expr) -> bool:
            if node.op == "/":
                return self._is_positive(node.args[1])
            if node.op == "^":
                whole = node.args[1].op == "num" and node.args[1].data.denominator == 1
                return whole or self._is_positive(node.args[0])
            if node.op == "sqrt":
                return self._is_nonnegative(node.args[0])
            return node.op not in FUNCTIONS or FUNCTIONS[node.op].is_total

        return all(map(safe, walk(expr)))

    def _negative(self, inner: Expr) -> Expr | None:
        return inner.args[0] if inner.op == "neg" else ZERO if inner == ZERO else None

    def _sum_of_terms(self, *operands: Expr) -> Expr:
        flat = add(operands)
        terms = [term for term in (flat.args if flat.op == "+" else [flat]) if term != ZERO]
        if len(terms) == 2 and terms[1].op == "neg":
            return self._difference(terms[0], terms[1].args[0])
        return self._completed_square(terms) or self._angle_between(terms) or add(terms)

    def _angle_between(self, terms: list[Expr]) -> Expr | None:
        """dot(cos(a), cos(b)) + dot(sin(a), sin(b)), as Fourier features give sum(cos(a - b))."""
        for term in terms:
            product = _length_in(term)
            if product.op != "dot" or any(each.op != "cos" for each in product.args):
                continue
            a, b = (each.args[0] for each in product.args)
            twin = substitute(term, {product: call("dot", call("sin", a), call("sin", b))})
            if twin in terms and _is_factor(product, term):
                others = list(terms)
                others.remove(term)
                others.remove(twin)
                waves = call("sum", call("cos", self._difference(a, b)))
                return add([substitute(term, {product: waves}), *others])
        return None

    def _difference(self, left: Expr, right: Expr) -> Expr:
        if left == right and not self._shape(left) and self._is_defined(left):
            return ZERO
        if left.op == right.op in ("/", "@", "*") and left.points and right.points:
            if left.args[1:] == right.args[1:] and not any(arg.points for arg in left.args[1:]):
                gap = self._difference(left.args[0], right.args[0])
                return self._make(left.op, gap, *left.args[1:])
            shared = left.args[:-1]
            if left.op == "*" and shared == right.args[:-1] and not multiply(shared).points:
                return self._make("*", *shared, self._difference(left.args[-1], right.args[-1]))
        return left - right

    def _completed_square(self, terms: list[Expr]) -> Expr | None:
        """norm(a)^2 + norm(b)^2 - 2 dot(a, b), as code computes a distance."""
        for cross in terms:
            factor, rest = _split(cross)
            if factor != -2 or rest.op not in ("dot", "*") or len(rest.args) != 2:
                continue
            squares = [self._square(each, rest.op == "dot") for each in rest.args]
            if squares[0] != squares[1] and all(square in terms for square in squares):
                others = list(terms)
                for used in (cross, *squares):
                    others.remove(used)
                return add([self._square(self._difference(*rest.args), rest.op == "dot"), *others])
        return None

    def _square(self, value: Expr, summed: bool) -> Expr:
        return self._make("^", self._make("norm", value) if summed else value, TWO)

    def _product(self, *operands: Expr) -> Expr:
        """Its number comes first, then its parameters; those that divide it come last."""
        sign, numbers, factors, divisors, pending = 1, [], [], [], list(operands)
        while pending:
            factor = pending.pop(0)
            if factor.op in ("*", "neg"):
                sign *= -1 if factor.op == "neg" else 1
                pending[:0] = factor.args
            elif factor.op != "^" and rational_value(factor) is not None:
                numbers.append(factor)
            elif factor.op == "/" and self._is_constant(factor.args[1]):
                pending.insert(0, factor.args[0])
                divisors.append(factor.args[1])
            else:
                factors.append(factor)
        for root in [each for each in dict.fromkeys(factors) if each.op == "sqrt"]:
            if factors.count(root) == 2 and self._is_nonnegative(root.args[0]):
                factors = [root.args[0], *(each for each in factors if each != root)]
        factors.sort(key=lambda factor: bool(factor.points))
        scale = rational_value(multiply(numbers))
        if (
            scale == 0
            and not self._shape(multiply(factors))
            and all(map(self._is_defined, operands))
        ):
            return ZERO
        if len(factors) == 2 and factors[0] == factors[1]:
            factors = [self._make("^", factors[0], TWO)]
        if scale is not None and (len(numbers) > 1 or scale == 1):
            sign, numbers = -sign if scale < 0 else sign, [rational(abs(scale))] * (abs(scale) != 1)
        size = multiply([*numbers, *factors])
        size = self._make("/", size, self._product(*divisors)) if divisors else size
        return self._make("neg", size) if sign < 0 else size

    def _is_constant(self, node: Expr) -> bool:
        return not node.points and not self._shape(node)

    def _quotient(self, top: Expr, bottom: Expr) -> Expr | None:
        if bottom == ONE or (top == ZERO and self._is_positive(bottom) and not self._shape(bottom)):
            return top
        if top.op == "neg":
            return self._make("neg", self._make("/", top.args[0], bottom))
        if bottom.op == "neg":
            return self._make("neg", self._make("/", top, bottom.args[0]))
        if bottom.op == "/" and not bottom.points and self._is_positive(bottom.args[1]):
            return self._make("/", self._product(bottom.args[1], top), bottom.args[0])
        if top.op == "/" and top.points and all(map(self._is_constant, (top.args[1], bottom))):
            return top.args[0] / self._product(top.args[1], bottom)
        return None

    def _matrix_product(self, left: Expr, right: Expr) -> Expr | None:
        if right.op == "list" and (diagonal := _diagonal_of(right)) and len(set(diagonal)) == 1:
            return self._make("*", diagonal[0], left)
        return -(left.args[0] @ right) if left.op == "neg" else None

    def _power(self, base: Expr, exponent: Expr) -> Expr | None:
        if exponent == ONE or (base == ZERO and exponent == TWO):
            return base
        if base == ONE and not self._shape(exponent) and self._is_defined(exponent):
            return ONE
        if rational_value(exponent) == Fraction(1, 2):
            return self._make("sqrt", base)
        if exponent == TWO and base.op in ("*", "/") and _length_in(base).op in _LENGTHS:
            return self._make(base.op, *(self._make("^", each, TWO) for each in base.args))
        if exponent == TWO and (wave := _signed_sine(base)):
            return wave**TWO
        if exponent == TWO and base.op == "abs":
            return self._make("^", base.args[0], TWO)
        if exponent == TWO and base.op == "sqrt" and self._is_nonnegative(base.args[0]):
            return base.args[0]
        if base.op == "sum" and base.args[0].op == "^" and base.args[0].args[0].op == "abs":
            sizes, order = base.args[0].args
            value = rational_value(order)
            inverse = exponent == 1 / order or (value and rational_value(exponent) == 1 / value)
            if inverse and not order.points and not self._shape(order) and self._is_positive(order):
                return self._make("norm", sizes.args[0], order)
        return None

    def _root(self, inner: Expr) -> Expr | None:
        if _is_square(inner):
            return self._make("abs", inner.args[0])
        if inner.op in ("*", "/") and _is_square(_length_in(inner)) and self._is_nonnegative(inner):
            return self._make(inner.op, *(self._make("sqrt", each) for each in inner.args))
        root = math.isqrt(int(inner.data)) if inner.op == "num" else -1
        return number(root) if root**2 == inner.data else None

    def _size(self, inner: Expr) -> Expr | None:
        return inner if self._is_nonnegative(inner) else self._unscaled("abs", inner)

    def _norm(self, vector: Expr, *order: Expr) -> Expr | None:
        terms = vector.args if vector.op == "+" else ()
        if len(terms) == 2 and terms[1] == -terms[0] and self._is_defined(vector):
            return ZERO
        return self._unscaled("norm", vector, *order)

    def _unscaled(self, op: str, value: Expr, *order: Expr) -> Expr | None:
        """norm(v/l) is norm(v)/l, for a number l > 0."""
        if value.op not in ("/", "*"):
            return None
        inner, scale = (
            value.args if value.op == "/" else (value.args[-1], multiply(value.args[:-1]))
        )
        if scale.points or self._shape(scale) or not self._is_positive(scale):
            return None
        return self._make(value.op, self._make(op, inner, *order), scale)

    def _total(self, vector: Expr) -> Expr | None:
        if vector.op == "neg":
            return self._make("neg", self._make("sum", vector.args[0]))
        if vector.op == "abs":
            return self._make("norm", vector.args[0], ONE)
        if _is_square(vector) and vector.args[0].op != "sin":
            return self._square(vector.args[0], summed=True)
        if vector.op == "/" and not self._shape(vector.args[1]):
            return self._make("/", self._make("sum", vector.args[0]), vector.args[1])
        if vector.op != "*":
            return None
        numbers = [factor for factor in vector.args if not self._shape(factor)]
        vectors = [factor for factor in vector.args if self._shape(factor)]
        if len(vectors) == 2 and len(vectors[0].points) == len(vectors[1].points) > 0:
            return self._make("*", *numbers, self._make("dot", *vectors))
        if numbers:
            return self._make("*", *numbers, self._make("sum", self._product(*vectors)))
        return None

    def _dot(self, left: Expr, right: Expr) -> Expr | None:
        if left.op == "neg":
            return self._make("neg", self._make("dot", left.args[0], right))
        if left.op == "@" and right.op != "@":
            return left @ right
        if right.op == "@" and left.op != "@":
            rows = zip(*(row.args for row in right.args[1].args), strict=True)
            return left @ Expr("list", tuple(Expr("list", row) for row in rows)) @ right.args[0]
        return None

    def _greatest(self, *operands: Expr) -> Expr | None:
        if len(operands) == 1:
            (vector,) = operands
            return self._make("norm", vector.args[0], INF) if vector.op == "abs" else None
        for value, floor in permutations(operands):
            if floor == ZERO and self._is_nonnegative(value):
                return value
        return None

    def _all_equal(self, vector: Expr) -> Expr | None:
        if vector.op == "where" and vector.args[0].op == "==" and vector.args[1:] == (ONE, ZERO):
            return call("delta", *vector.args[0].args)
        return None

    def _choice(self, test: Expr, chosen: Expr, otherwise: Expr) -> Expr | None:
        if self._shape(test) or self._shape(chosen) or self._shape(otherwise):
            return None
        if test.args[0] == test.args[1] and self._is_defined(test):
            return chosen if test.op in ("==", "<=", ">=") else otherwise
        inner = [node for node in walk(otherwise) if node.op == "where" and node.args[0] == test]
        if inner:
            otherwise = self.whole(substitute(otherwise, {node: node.args[2] for node in inner}))
        return (
            self._needless_guard(test, chosen, otherwise)
            or self._by_symmetry(test, chosen, otherwise)
            or call("where", test, chosen, otherwise)
        )

    def _needless_guard(self, test: Expr, chosen: Expr, otherwise: Expr) -> Expr | None:
        """where(norm(v) == 0, a, b) is b, if the two agree at v = 0."""
        size = test.args[0].args[0] if _is_square(test.args[0]) else test.args[0]
        if test.op != "==" or test.args[1] != ZERO or not size.args or size.op == "^":
            return None
        vector = size.args[0] if size.op in ("norm", "abs") else size
        sizes = [node for node in walk(chosen + otherwise) if node.op in ("norm", "abs")]
        zeros = {node: ZERO for node in sizes if node.args[0] == vector}
        agree = self.whole(substitute(chosen, zeros)) == self.whole(substitute(otherwise, zeros))
        return otherwise if agree and self._is_defined(test) else None

    def _by_symmetry(self, test: Expr, chosen: Expr, otherwise: Expr) -> Expr | None:
        """where(a < b, f(b - a), f(a - b)) is f(abs(a - b))."""
        if test.op not in ("<", "<=") or not self._is_defined(test):
            return None
        low, high = test.args
        gap = call("abs", low - high)
        first = substitute(chosen, {high - low: gap})
        return first if first == substitute(otherwise, {low - high: gap}) else None
