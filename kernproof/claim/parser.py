"""Reads text as an expression. It only builds a tree: nothing in the text can run."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import NoReturn

from kernproof.claim.arrays import Array, entry, transposed
from kernproof.claim.binders import BINDERS, bind
from kernproof.claim.expr import (
    COMPARISONS,
    DIMENSION,
    INF,
    PI,
    E,
    Expr,
    X,
    Z,
    call,
    number,
    parameter,
)
from kernproof.claim.functions import ABBREVIATIONS, ARITY, MODULES, SYNONYMS, is_reduction
from kernproof.claim.numbers import rational_value
from kernproof.claim.numerals import read_rational
from kernproof.claim.tokens import Token, tokenize
from kernproof.errors import InputError

MAX_LENGTH = 10_000
MAX_DEPTH = 100

POINTS = {"x": X, "z": Z}
CONSTANTS = {"pi": PI, "e": E, "inf": INF}
UNKNOWN_ARITY = {"kernel": 2, "function": 1, "map": 1}


def parse_expression(
    source: str,
    unknowns: Mapping[str, str | Array] | None = None,
    names: Mapping[str, Expr] = POINTS,
    max_length: int = MAX_LENGTH,
) -> Expr:
    """One expression. `unknowns` gives the kind of each unknown, `names` what else is bound."""
    parser = Parser(source, unknowns or {}, names, max_length)
    return parser.whole(parser.sum)


class Parser:
    """Recursive descent with Python's precedence, `^` being a power."""

    def __init__(
        self,
        source: str,
        unknowns: Mapping[str, str | Array],
        names: Mapping[str, Expr],
        max_length: int = MAX_LENGTH,
        tokens: Sequence[Token] = (),
    ) -> None:
        if len(source) > max_length:
            raise InputError(
                f"{len(source):,} characters are too many: the limit is {max_length:,}"
            )
        self.source, self.unknowns, self.names = source, unknowns, names
        self.tokens = tokens or tokenize(source)
        self.position = 0
        self.respelled = not source.isascii()
        self._nesting = 0
        self._depths: dict[Expr, int] = {}
        self._not_norms: set[int] = set()

    def whole(self, part: Callable[[], Expr]) -> Expr:
        try:
            expr = part()
        except RecursionError:
            self._too_deep()
        self.expect("")
        return expr

    def comparisons(self) -> Expr:
        """A chain `a < b <= c`, as a list of its comparisons."""
        start, sides, signs = self.next.start, [self.sum()], []
        while self.next.text in COMPARISONS:
            signs.append(self.take().text)
            sides.append(self.sum())
        if not signs:
            advice = "write == to compare" if self.next.text == "=" else "for example: c >= 0"
            self.fail("expected a comparison", self.next, advice)
        links = zip(signs, pairwise(sides), strict=True)
        return self._node(start, call("list", *(call(sign, *pair) for sign, pair in links)))

    def sum(self) -> Expr:
        start, terms = self.next.start, [self._product()]
        while self.next.text in ("+", "-"):
            terms.append(self._product())
        return self._node(start, call("+", *terms)) if len(terms) > 1 else terms[0]

    def _product(self) -> Expr:
        start, negative = self.next.start, self._signs()
        inner, factors = self.next.start, [self._power()]
        while self.next.text in ("*", "/", "@", "·"):
            sign, right = self.take().text, self._signed_power()
            if sign == "·":
                sign = "dot" if is_vector(call("*", *factors)) and is_vector(right) else "*"
            if sign == "*":
                factors.append(right)
            else:
                left = call("*", *factors) if len(factors) > 1 else factors[0]
                factors = [self._node(inner, call(sign, self._node(inner, left), right))]
        product = self._node(inner, call("*", *factors)) if len(factors) > 1 else factors[0]
        return self._node(start, -product) if negative else product

    def _signs(self) -> bool:
        negative = False
        while self.next.text in ("+", "-"):
            negative ^= self.take().text == "-"
        return negative

    def _signed_power(self) -> Expr:
        start, negative = self.next.start, self._signs()
        power = self._power()
        return self._node(start, -power) if negative else power

    def _power(self) -> Expr:
        self._nesting += 1
        if self._nesting > MAX_DEPTH + 1:
            self._too_deep()
        start = self.next.start
        base = self._node(start, self._suffixes(start, self._atom()))
        if self._transposed():
            base = self._inner_product(start, base)
        elif self.next.kind == "superscript":
            base = self._node(start, base ** number(self._number(self.take())))
        elif self.next.text in ("^", "**"):
            self.take()
            base = self._node(start, base ** self._signed_power())
        self._nesting -= 1
        return base

    def _transposed(self) -> bool:
        """Takes the mark of `xᵀz`, `x'z` or `x^T z`."""
        caret = [token.text for token in self.tokens[self.position : self.position + 2]] == [
            "^",
            "T",
        ]
        if caret and _starts_operand(self.tokens[self.position + 2]):
            self.position += 2
        elif self.next.text == "ᵀ" or (self.next.text == "'" and _starts_operand(self._after_next)):
            self.position += 1
        else:
            return False
        self.respelled = True
        return True

    def _inner_product(self, start: int, left: Expr) -> Expr:
        left = _transpose(left)
        if self.next.text == "@":
            return left
        self.accept("*")
        right = self._suffixes(self.next.start, self._atom())
        if has_matrix(left) and left.op not in ("list", "psd"):
            return self._node(start, left @ right)
        if has_matrix(right):
            self.accept("@")
            return self._node(start, left @ right @ self._suffixes(self.next.start, self._atom()))
        if self.next.text in ("^", "**") or self.next.kind == "superscript":
            advice = f"write dot({left},{right})^p or dot({left},{right}^p)"
            self.fail("it is not clear what is raised to this power", self.next, advice)
        return self._node(start, call("dot", left, right))

    def _suffixes(self, start: int, expr: Expr) -> Expr:
        while self.next.text in ("[", "."):
            expr = self._node(start, expr)
            expr = self._subscript(expr) if self.take().text == "[" else self._method(expr)
        return expr

    def _subscript(self, vector: Expr) -> Expr:
        after = self.tokens[self.position + (self.next.text == "-") :][:2]
        is_literal = after[0].kind == "number" and after[-1].text in ("]", ":")
        first = self._whole_number() if is_literal else None
        if self.accept(":"):
            result = Expr("slice", (vector,), (first, self._whole_number()))
        elif first is not None:
            result = vector.entry(first)
        elif self.accept("*"):
            result = call("any entry", vector)
        elif self.next.text == "]":
            self.fail("an index is a whole number, as in x[0]", self.next)
        else:
            indices = [self.sum(), *([self.sum()] if self.accept(",") else [])]
            if self.next.text == ":":
                self.fail("the ends of a slice are whole numbers, as in x[:2]", self.next)
            result = entry(vector, *indices)
        self.expect("]")
        return result

    def _whole_number(self) -> int | None:
        if self.next.text != "-" and self.next.kind != "number":
            return None
        sign, token = -1 if self.accept("-") else 1, self.take()
        if not (token.kind == "number" and token.text.isdigit()):
            self.fail("an index is a whole number, as in x[0]", token)
        return sign * int(self._number(token))

    def _method(self, owner: Expr) -> Expr:
        self.respelled, token = True, self.take()
        if token.text == "T" and owner.op != "psd":
            return _transpose(owner)
        if token.text not in ("dot", "sum", "prod", "min", "max") or not self.accept("("):
            self.fail(f".{token.text} is not part of the formula language", token)
        args = [owner, *self._arguments(")")]
        if token.text != "dot" and len(args) > 1:  # NumPy would read an axis
            self.fail(f".{token.text}() takes no argument", token)
        return self._function(token.text, token, args)

    def _atom(self) -> Expr:
        token = self.take()
        if token.kind == "number":
            return Expr("num", (), self._number(token))
        if token.kind == "name":
            return self._named(token)
        if token.text == "(":
            inner = self.sum()
            self.expect(")", opened=token)
            return inner
        if token.text == "[":
            entries = self._arguments("]")
            return call("list", *entries) if entries else self.fail("this list is empty", token)
        self.respelled = True
        if token.text == "√":
            return call("sqrt", self._power())
        if token.text == "<":
            return self._function("dot", token, self._arguments(">"))
        if token.text in ("|", "‖"):
            return self._bars(token)
        if token.kind == "end":
            self.fail("the text ends where a value should follow", token)
        self.fail(f"expected a value, not {token.text!r}", token)

    def _bars(self, opening: Token) -> Expr:
        if opening.text == "‖":
            inner = self.sum()
            self.expect("‖", opened=opening)
            return self._norm(inner)
        position, nesting = self.position, self._nesting
        if self.next.text == "|" and position not in self._not_norms:
            # Two bars open a norm, unless it fails to close, as in ||x| - |z||.
            try:
                self.take()
                inner = self.sum()
                self.expect("|")
                self.expect("|")
            except InputError:
                self._not_norms.add(position)
                self.position, self._nesting = position, nesting
                if len(self._not_norms) > MAX_DEPTH:
                    raise
            else:
                return self._norm(inner)
        inner = self.sum()
        self.expect("|", opened=opening)
        return call("abs", inner)

    def _norm(self, inner: Expr) -> Expr:
        subscript = self.next.kind == "name" and (
            self.next.text[0] == "_" or self.next.text.isdigit()
        )
        if not subscript:
            return call("norm", inner)
        token = self.take()
        text = token.text.removeprefix("_")
        if text.isdigit():
            return call("norm", inner, self._number(replace(token, text=text)))
        return call("norm", inner, self._symbol(text, token) if text else self._atom())

    def _named(self, token: Token) -> Expr:
        name, modules = token.text, []
        while name in MODULES and self.next.text == "." and self._after_next.kind == "name":
            self.respelled, self.position = True, self.position + 1
            modules.append(name)
            token = replace(self.take(), start=token.start)
            name = token.text
        if self.next.text == "'" and name + "'" in self.names:
            return self.names[name + self.take().text]
        if name == "dim" and self.next.text == "(" and name not in self.unknowns:
            self.take()
            if [arg.op for arg in self._arguments(")")] != ["point"]:
                self.fail("dim takes a point, as in dim(x)", token)
            return DIMENSION
        if self.next.text == "(" and name not in self.names and name not in CONSTANTS:
            from_numpy = name == "sinc" and modules and modules[0] != "sympy"
            return self._call("np.sinc" if from_numpy else name, token)
        if modules and name not in CONSTANTS:
            self.fail(f"{name} is not a constant that formulas know", token)
        return self._symbol(name, token)

    def _symbol(self, name: str, token: Token) -> Expr:
        kind = self.unknowns.get(name)
        if name in self.names:
            return self.names[name]
        if isinstance(kind, Array):
            return kind.expr
        if kind == "kernel":
            self.respelled = True
            return Expr(kind, (X, Z), name)
        if kind == "psd":
            return Expr(kind, (), name)
        if kind:
            self.fail(f"the {kind} {name} needs an argument", token, f"write {name}(x)")
        if name in POINTS:
            self.fail(f"{name} is the name of a point, and cannot be a parameter here", token)
        if not name.isidentifier() or "ᵀ" in name:
            self.fail(f"{name!r} is not a name", token)
        return CONSTANTS.get(name) or parameter(name)

    def _call(self, name: str, token: Token) -> Expr:
        kind = self.unknowns.get(name)
        if kind not in UNKNOWN_ARITY and name not in ARITY | SYNONYMS | ABBREVIATIONS:
            self.fail(f"unknown function {name}", token, _function_advice(name))
        self.take()
        if name == "where":
            conditions = self.comparisons()
            self.expect(",")
            branches = self._arguments(")")
            self._count("where", token, len(branches) + 1, (3,))
            inward = reversed(conditions.args)
            return reduce(lambda u, c: call("where", c, u, branches[1]), inward, branches[0])
        args = self._arguments(")")
        if isinstance(kind, str) and kind in UNKNOWN_ARITY:
            self._count(name, token, len(args), (UNKNOWN_ARITY[kind],))
            return Expr(kind, tuple(args), name)
        return self._function(name, token, args)

    def _function(self, name: str, token: Token, args: list[Expr]) -> Expr:
        self.respelled |= name not in ARITY
        if name in ABBREVIATIONS:
            arity, build = ABBREVIATIONS[name]
            self._count(name, token, len(args), (arity,))
            return build(*args)
        name = SYNONYMS.get(name, name)
        self._count(name, token, len(args), ARITY[name])
        if name in BINDERS.values() and len(args) > 1:
            return self._binder(name, token, *args)
        return call(name, *args)

    def _binder(self, name: str, token: Token, body: Expr, variable: Expr, *ends: Expr) -> Expr:
        if variable.op != "param":
            advice = f"write {name}(body, t, a, b), with a name t that is no point or constant"
            self.fail(f"{variable} cannot be the variable of {name}", token, advice)
        op = next(op for op, spelling in BINDERS.items() if spelling == name)
        return bind(op, body, variable.data, *ends)

    def _count(self, name: str, token: Token, given: int, allowed: tuple[int, ...]) -> None:
        if given not in allowed:
            wanted = " or ".join(map(str, allowed)) + " argument" + "s" * (allowed != (1,))
            self.fail(f"{name} takes {wanted}, not {given}", token)

    def _arguments(self, closing: str) -> list[Expr]:
        opening, args = self.tokens[self.position - 1], []
        while self.next.text != closing:
            args.append(self.sum())
            if not self.accept(","):
                break
        self.expect(closing, opened=opening)
        return args

    def _number(self, token: Token) -> Fraction:
        try:
            return read_rational(token.text)
        except InputError as error:
            self.fail(error.message, token)

    def _node(self, start: int, expr: Expr) -> Expr:
        """The node with its place in the text, once it is within the limits."""
        span = (start, self.tokens[self.position - 1].end)
        if self._depth(expr) > MAX_DEPTH + 1:
            self._too_deep()
        try:
            rational_value(expr)
        except InputError as error:
            raise InputError(error.message, self.source, span) from None
        return expr if expr.span else Expr(expr.op, expr.args, expr.data, span)

    def _depth(self, expr: Expr) -> int:
        if expr not in self._depths:
            self._depths[expr] = 1 + max(map(self._depth, expr.args), default=0)
        return self._depths[expr]

    def _too_deep(self) -> NoReturn:
        self.fail(f"this is nested too deeply: the limit is a depth of {MAX_DEPTH}", self.next)

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    @property
    def _after_next(self) -> Token:
        return self.tokens[min(self.position + 1, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.next
        self.position += token.kind != "end"
        return token

    def accept(self, text: str) -> bool:
        return self.next.text == text and bool(self.take())

    def expect(self, text: str, opened: Token | None = None) -> None:
        token = self.next
        if self.accept(text):
            return
        if _starts_operand(token):
            mended = f"{self.source[: token.start].rstrip()}*{self.source[token.start :]}"
            advice = f"did you mean {mended}?" if mended.isprintable() and len(mended) < 70 else ""
            if token.text in ("if", "and", "or"):
                advice = "write where(a < b, u, v) for a case, and one assumption at a time"
            self.fail("an operator is missing here", token, advice or "write * to multiply")
        if opened and token.kind == "end":
            self.fail(f"this {opened.text} is never closed", opened)
        if token.text == "'":
            self.fail("x' is the second point only where there is no z", token)
        advice = "write where(a < b, 1, 0)" if token.text in COMPARISONS else ""
        wanted = f"expected {text!r}, not" if text else "unexpected"
        self.fail(f"{wanted} {token.text!r}", token, advice)

    def fail(self, message: str, token: Token, suggestion: str = "") -> NoReturn:
        raise InputError(message, self.source, (token.start, token.end), suggestion=suggestion)


def _starts_operand(token: Token) -> bool:
    return token.kind in ("name", "number") or token.text in ("(", "[", "√", "‖")


def is_vector(expr: Expr) -> bool:
    if expr.op in ("point", "list", "map"):
        return True
    if expr.op == "array":
        return len(expr.data.sizes) == 1
    if expr.op in ("index", "entry", "det", "trace"):
        return expr.op in ("index", "entry") and len(expr.args) < 3 and has_matrix(expr.args[0])
    if expr.op == "@":
        return has_matrix(expr.args[0]) != has_matrix(expr.args[1])
    return not is_reduction(expr) and any(map(is_vector, expr.args))


def has_matrix(expr: Expr) -> bool:
    if expr.op == "list":
        return expr.args[0].op == "list"
    if expr.op == "array":
        return len(expr.data.sizes) == 2
    if expr.op in ("index", "entry", "det", "trace", "outer", "eye", "diag"):
        return expr.op in ("outer", "eye", "diag")
    if expr.op == "@":
        return all(map(has_matrix, expr.args))
    return expr.op == "psd" or (not is_reduction(expr) and any(map(has_matrix, expr.args)))


def _transpose(expr: Expr) -> Expr:
    """Vectors have no orientation, so only a matrix changes."""
    if expr.op not in ("list", "psd") and has_matrix(expr):
        return transposed(expr)
    if expr.op != "list" or len({(row.op, len(row.args)) for row in expr.args}) > 1:
        return expr
    columns = zip(*(row.args for row in expr.args), strict=True)
    return call("list", *(call("list", *c) for c in columns)) if has_matrix(expr) else expr


def _function_advice(name: str) -> str:
    close = difflib.get_close_matches(name.lower(), ARITY, n=1, cutoff=0.7)
    if close:
        return f"did you mean {close[0]}?"
    if name.startswith("_"):
        return "a formula is mathematics, not Python code"
    return f"assume kernel({name}), function({name}) or map({name}) to speak of every such {name}"
