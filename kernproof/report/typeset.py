"""Lays an expression out as mathematics, in a notation that LaTeX or MathML spells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from kernproof.claim import Block, Domain, Expr
from kernproof.claim.binders import BINDERS, INTEGRAL, SUM
from kernproof.claim.expr import COMPARISONS, INF, walk
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.numerals import write_rational
from kernproof.claim.parser import has_matrix
from kernproof.report.wording import Chain, Typed

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))

_COMPARISON, _SUM, _NEGATION, _PRODUCT, _POWER, _ATOM = range(6)
_LEVELS = {"+": _SUM, "neg": _NEGATION, "*": _PRODUCT, "@": _PRODUCT, "/": _POWER, "^": _POWER}
_LEVELS |= dict.fromkeys(COMPARISONS, _COMPARISON) | {"factorial": _POWER}
_LEVELS |= dict.fromkeys(BINDERS, _NEGATION)
_RELATIONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠"}
_CONSTANTS = {"pi": "π", "e": "e", "inf": "∞"}
_FENCES = {"abs": "||", "floor": "⌊⌋", "dot": "⟨⟩"}
_SETS = {"R": "ℝ", "Z": "ℤ", "N": "ℕ"}


class Notation(Protocol):
    """The few constructions that mathematics is made of. Signs are given in Unicode."""

    def number(self, digits: str) -> str: ...
    def name(self, text: str, upright: bool = False) -> str: ...
    def sign(self, character: str) -> str: ...
    def prose(self, text: str) -> str: ...
    def row(self, *parts: str) -> str: ...
    def fraction(self, top: str, bottom: str) -> str: ...
    def root(self, inside: str) -> str: ...
    def above(self, base: str, script: str) -> str: ...
    def below(self, base: str, script: str) -> str: ...
    def between(self, sign: str, low: str, high: str) -> str: ...
    def fence(self, brackets: str, inside: str, tall: bool) -> str: ...
    def table(self, rows: Sequence[Sequence[str]], left: bool = False) -> str: ...


@dataclass(frozen=True)
class Typesetter:
    notation: Notation

    def piece(self, piece: Expr | Typed | Chain | Domain) -> str:
        n = self.notation
        if isinstance(piece, Domain):
            return self._joined("×", list(map(self._block, piece.blocks)))
        if isinstance(piece, Chain):
            parts = [self(piece.links[0].args[0])]
            for link in piece.links:
                parts += [n.sign(_RELATIONS[link.op]), self(link.args[1])]
            return n.row(*parts)
        return self(piece.expr if isinstance(piece, Typed) else piece)

    def __call__(self, expr: Expr) -> str:
        n, op, args = self.notation, expr.op, expr.args
        if op == "num":
            return self.number(write_rational(expr.data))
        if not args:
            return self.name(_CONSTANTS.get(op) or str(expr.data))
        if op == "+":
            rest = (part for term in args[1:] for part in self._term(term))
            return n.row(self._operand(args[0], _NEGATION), *rest)
        if op == "neg":
            return n.row(*self._term(expr))
        if op == "*":
            return self._product(args)
        if op == "/":
            return n.fraction(self(args[0]), self(args[1]))
        if op == "^":
            return n.above(self._operand(args[0], _ATOM), self(args[1]))
        if op == "@":
            return self._matrix_product(*args)
        if op in COMPARISONS:
            return self._joined(_RELATIONS[op], list(map(self, args)))
        if op in ("index", "slice"):
            ends = expr.data if op == "slice" else (expr.data,)
            place = [n.row() if end is None else self.number(str(end)) for end in ends]
            return n.below(self._operand(args[0], _ATOM), self._joined(":", place))
        if op in ("entry", "any entry"):
            indices = [self(arg) for arg in args[1:]] or [n.sign("*")]
            return n.below(self._operand(args[0], _ATOM), self._joined(",", indices))
        if op == "transpose":
            return n.above(self._operand(args[0], _ATOM), n.sign("⊤"))
        if op == "list":
            rows = [row.args if row.op == "list" else (row,) for row in args]
            return self.matrix([list(map(self, row)) for row in rows])
        return self._binder(op, *args) if op in BINDERS else self._function(expr)

    def _binder(self, op: str, body: Expr, variable: Expr, low: Expr, high: Expr) -> str:
        n, inside = self.notation, self._operand(body, _PRODUCT)
        if op == INTEGRAL:
            measure = n.sign(" "), n.name("d", upright=True), self(variable)
            return n.row(n.between(n.sign("∫"), self(low), self(high)), inside, *measure)
        start = self._joined("=", [self(variable), self(low)])
        return n.row(n.between(n.sign("∑" if op == SUM else "∏"), start, self(high)), inside)

    def number(self, text: str) -> str:
        """From "-3/7", "0.25" or "1.5e-9"; anything else stays as it is."""
        n = self.notation
        match = re.fullmatch(r"(-?)([0-9.]+)(?:/([0-9]+)|e\+?(-?[0-9]+))?", text)
        if not match:
            return n.prose(text)
        minus, digits, bottom, exponent = match.groups()
        body = n.fraction(n.number(digits), n.number(bottom)) if bottom else n.number(digits)
        if exponent:
            power = n.above(n.number("10"), self.number(str(int(exponent))))
            body = power if digits == "1" else n.row(body, n.sign("×"), power)
        return n.row(n.sign("−"), body) if minus else body

    def name(self, text: str) -> str:
        """sigma_f as σ with a subscript f, k1 as k with a subscript 1; a word stays a word."""
        match = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|([1-9][0-9]*|0))?", text)
        letter = GREEK.get(match[1], match[1]) if match else ""
        if not match or len(unicodedata.normalize("NFC", letter)) != 1:
            return self.notation.name(text)
        base, script = self.notation.name(letter), match[2] or match[3]
        if not script:
            return base
        index = self.number(script) if script.isdigit() else self.name(script)
        return self.notation.below(base, index)

    def matrix(self, cells: Sequence[Sequence[str]]) -> str:
        return self.notation.fence("()", self.notation.table(cells), tall=True)

    def _operand(self, expr: Expr, least: int) -> str:
        scientific = expr.op == "num" and "e" in write_rational(expr.data)
        level = _PRODUCT if scientific else _LEVELS.get(expr.op, _ATOM)
        level = _SUM if expr.op == "where" else level
        return self(expr) if level >= least else self._fenced("()", expr)

    def _fenced(self, brackets: str, *args: Expr) -> str:
        tall = any(node.op in ("/", "list", "where") for arg in args for node in walk(arg))
        return self.notation.fence(brackets, self._joined(",", list(map(self, args))), tall)

    def _joined(self, sign: str, parts: Sequence[str]) -> str:
        between = self.notation.sign(sign)
        return self.notation.row(*[each for part in parts for each in (between, part)][1:])

    def _term(self, term: Expr) -> tuple[str, str]:
        sign, body = ("−", term.args[0]) if term.op == "neg" else ("+", term)
        return self.notation.sign(sign), self._operand(body, _PRODUCT)

    def _product(self, factors: Sequence[Expr]) -> str:
        parts = [self._operand(factors[0], _PRODUCT)]
        for factor in factors[1:]:
            first = factor.args[0] if factor.op in ("^", "factorial") else factor
            # Side by side, 2 3 would read as 23, and 2 1/2 as two and a half.
            parts.append(self.notation.sign("·" if first.op in ("num", "/", "*") else " "))
            parts.append(self._operand(factor, _PRODUCT))
        return self.notation.row(*parts)

    def _matrix_product(self, left: Expr, right: Expr) -> str:
        n = self.notation
        if left.op == "@" or has_matrix(left):
            return n.row(self._operand(left, _PRODUCT), n.sign(" "), self._operand(right, _POWER))
        transposed = n.above(self._operand(left, _ATOM), n.sign("⊤"))
        return n.row(transposed, self._operand(right, _POWER))

    def _function(self, expr: Expr) -> str:
        n, op, args = self.notation, expr.op, expr.args
        if op in _FENCES:
            return self._fenced(_FENCES[op], *args)
        if op == "sqrt":
            return n.root(self(args[0]))
        if op == "norm":
            bars = self._fenced("‖‖", args[0])
            return n.below(bars, self(args[1])) if args[1:] else bars
        if op == "factorial":
            return n.row(self._operand(args[0], _ATOM), n.sign("!"))
        if op == "binomial":
            return self.matrix([[self(arg)] for arg in args])
        if op == "where":
            first = [self(args[1]), n.row(n.prose("if "), self(args[0]))]
            cases = n.table([first, [self(args[2]), n.prose("otherwise")]], left=True)
            return n.fence("{.", cases, tall=True)
        if op not in FUNCTIONS:
            letter = expr.data or {"delta": "δ"}.get(op)
            name = self.name(letter) if letter else n.name(op, upright=True)
            return n.row(name, self._fenced("()", *args))
        symbol, count = FUNCTIONS[op].symbol or op, FUNCTIONS[op].subscripts
        name = n.name(symbol, upright=len(symbol) > 1)
        if count:
            name = n.below(name, self._joined(",", list(map(self, args[:count]))))
        return n.row(name, self._fenced("()", *args[count:]))

    def _block(self, block: Block) -> str:
        n = self.notation
        if block.kind == "punctured":
            origin = n.fence("{}", n.number("0"), tall=False)
            return n.row(self._block(replace(block, kind="box")), n.sign("∖"), origin)
        base, _, power = str(replace(block, formulas=None)).partition("^")
        if block.formulas:
            text, (low, high) = str(block.formulas), block.ends
            ends = [self(low or -INF), self(high or INF)]
            shown = n.fence(text[0] + text[-1], self._joined(",", ends), tall="/" in text)
        elif base.rstrip("+") in _SETS:
            shown = n.name(_SETS[base[0]])
            shown = n.below(shown, n.sign("+")) if base.endswith("+") else shown
        elif base.isalpha():
            shown = n.name(base, upright=len(base) > 1)
        else:
            ends = [self._end(text) for text in base[1:-1].split(",")]
            shown = n.fence(base[0] + base[-1], self._joined(",", ends), tall="/" in base)
        return (
            n.above(shown, n.number(power) if power.isdigit() else n.name(power))
            if power
            else shown
        )

    def _end(self, text: str) -> str:
        n = self.notation
        if text.endswith("inf"):
            return n.row(*[n.sign("−")] * text.startswith("-"), n.name("∞"))
        return self.number(text)
