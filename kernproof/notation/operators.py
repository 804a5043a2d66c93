"""The operators of print: products without a sign, powers, transposes, brackets and bars."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import NoReturn

from kernproof.claim.expr import COMPARISONS, ONE, ZERO, E, Expr, call, number
from kernproof.claim.numbers import rational_value
from kernproof.claim.parser import MAX_DEPTH, Parser, has_matrix, is_vector
from kernproof.errors import InputError
from kernproof.notation import cases
from kernproof.notation.layout import is_inner_product
from kernproof.notation.lexer import Glyph, closing_index, is_latex, outermost
from kernproof.notation.names import WORDS
from kernproof.notation.products import Factor, is_linear, multiply, transpose, varies
from kernproof.notation.scope import Scope

BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_SIGNS = (*BRACKETS, "⌊", "⌈", "√", "∑", "∏", "∫", "𝟙", "frac", "binom", "cases")
_LARGEST_MATRIX_POWER = 4


class Operators(Parser):
    """The strict grammar, in which factors that stand side by side bind tighter than `/`."""

    def __init__(self, scope: Scope, tokens: list[Glyph], names: Mapping[str, Expr]) -> None:
        super().__init__(scope.source, scope.assumptions.symbols, names, tokens=tokens)
        self.scope, self.glyphs, self.is_latex = scope, tokens, is_latex(scope.source)
        self._open_bar = ""  # the bar that would close here, and so starts no factor

    @property
    def next(self) -> Glyph:
        return self.glyphs[self.position]

    @property
    def previous(self) -> Glyph:
        return self.glyphs[self.position - 1]

    def sum(self) -> Expr:
        left = super().sum()
        return left / super().sum() if self.accept("over") else left

    def comparisons(self) -> Expr:
        sides, signs = [self.sum()], []
        while self.next.text in (*COMPARISONS, "="):
            signs.append("==" if (sign := self.take().text) == "=" else sign)
            sides.append(self.sum())
        if not signs:
            self.fail("expected a comparison", self.next, "for example: c >= 0")
        links = [call(sign, *pair) for sign, pair in zip(signs, pairwise(sides), strict=True)]
        return call("list", *links, *(self.comparisons().args if self.accept("and") else ()))

    def comparisons_to_the_end(self) -> tuple[Expr, ...]:
        return self.whole(self.comparisons).args

    def _product(self) -> Expr:
        start, negative = self.next.start, self._signs()
        inner, factors = self.next.start, self._side_by_side()
        while self.next.text in ("*", "/", "@", "·"):
            sign, is_negated = self.take().text, self._signs()
            first, *others = right = self._side_by_side()
            if sign == "/":
                self._require_clear_divisor(factors, right)
                divisor = self._multiply(right)
                quotient = self._multiply(factors) / (-divisor if is_negated else divisor)
                factors = [Factor(self._node(inner, quotient), inner, self.previous.end)]
            else:
                first = replace(first, expr=-first.expr) if is_negated else first
                factors += [replace(first, sign=sign), *others]
        product = self._node(inner, self._multiply(factors))
        if self.next.text in ("∧", "∨"):
            if negative or len(factors) > 1:
                self.fail("it is not clear how far ∧ or ∨ reaches", self.next, "add brackets")
            return call("min" if self.take().text == "∧" else "max", product, self._product())
        return self._node(start, -product) if negative else product

    def _multiply(self, factors: list[Factor]) -> Expr:
        return multiply(factors, self.fail_at)

    def _side_by_side(self) -> list[Factor]:
        factors = [self._factor()]
        while self.starts_factor():
            token = self.next
            factors.append(self._factor())
            last, before = factors[-1].expr, factors[-2].expr
            is_mixed_number = before.op == "num" and last.op == "/" and last.args[0].op == "num"
            if (token.kind == "number" and last.op != "^") or (
                is_mixed_number and rational_value(last) and token.text == "frac"
            ):
                advice = "write * to multiply" + ", or ^ for a power" * (token.kind == "number")
                self.fail("an operator is missing here", token, advice)
        return factors

    def starts_factor(self) -> bool:
        token = self.next
        if token.text in ("|", "‖"):
            return token.side == "left" or (not token.side and token.text != self._open_bar)
        if token.text == "<":
            return bool(token.side) or is_inner_product(self.glyphs, self.position)
        if token.kind == "name":
            return token.text not in WORDS
        return token.kind == "number" or token.text in _OPERAND_SIGNS

    def _require_clear_divisor(self, above: list[Factor], below: list[Factor]) -> None:
        """Print has `r²/2σ²` and `sin(πr)/πr`, but also `1/2‖v‖²` and `2/π asin(t)`."""
        is_coefficient = not any(varies(each.expr) for each in above)
        for count, factor in enumerate(below[1:], 1):
            if any(varies(each.expr) for each in below[:count]):
                return
            is_set_apart = not self.is_latex and below[count - 1].end < factor.start
            is_set_apart |= is_coefficient or self.source[below[0].start] == "("
            is_call = factor.expr.op not in ("point", "+", "^", "norm", "abs", "indexed")
            is_fraction = count == 1 and above[-1].expr.op == below[0].expr.op == "num"
            if is_fraction or (varies(factor.expr) and (is_set_apart or is_call)):
                inside = self.mended(below[0].start, below[-1].end)
                outside = self.mended(above[0].start, below[count - 1].end)
                self.fail_at(
                    "this could be in the divisor or not", factor, _either(outside, inside)
                )

    def _factor(self) -> Factor:
        self._nesting += 1
        if self._nesting > MAX_DEPTH + 1:
            self._too_deep()
        start = self.next.start
        base = self._node(start, self._suffixes(start, self._atom()))
        factor = Factor(base, start, self.previous.end)
        if self._takes_transpose(base):
            factor = transpose(factor)
        elif self.next.text == "^":
            factor = replace(factor, expr=self._node(start, self._raised(base)))
        self._nesting -= 1
        return replace(factor, end=self.previous.end)

    def _power(self) -> Expr:
        return self._multiply([self._factor()])

    def _suffixes(self, start: int, expr: Expr) -> Expr:
        while True:
            if self.next.text == "[" and self._is_subscript(expr):
                self.take()
                expr = self._subscript(self._node(start, expr))
            elif self.accept("."):
                expr = self._method(self._node(start, expr))
            elif self.accept("!"):
                expr = call("factorial", expr)
            elif self._takes_plus():
                expr = call("max", ZERO, expr)
            else:
                return expr

    def _takes_plus(self) -> bool:
        found = self.next.text == "_" and self._after_next.text == "+"
        if self.next.text == "^" and self._after_next.text == "+" and self.previous.text == ")":
            after = self.glyphs[self.position + 2]
            found = after.kind != "number" and after.text not in self.scope.known
        self.position += 2 * found
        return found

    def _is_subscript(self, owner: Expr) -> bool:
        inside = self.glyphs[self.position + 1 : closing_index(self.glyphs, self.position)]
        words = "".join(each.text for each in inside)
        is_whole = words.replace(":", "").replace("-", "").isdigit() or words == ":"
        return owner.op == "array" or (is_vector(owner) and (is_whole or len(inside) == 1))

    def _takes_transpose(self, base: Expr) -> bool:
        if not (is_vector(base) or has_matrix(base)):
            return False
        if self.accept("ᵀ") or self.accept("'"):
            return True
        mark = self._after_next.text
        if self.next.text != "^" or mark not in ("T", "t") or mark in self.scope.known:
            return False
        is_transpose = (is_linear(base) or has_matrix(base)) and mark not in self.names
        self.position += 2 * is_transpose
        return is_transpose

    def _raised(self, base: Expr) -> Expr:
        self.take()
        first = self.next
        exponent = self.exponent()
        words = [each.text for each in self.glyphs[self.position - 5 : self.position]]
        if base.op == "point" and words[:2] + words[3:] == ["{", "(", ")", "}"]:
            self.fail("this looks like a label, and would be a power here", first)
        if first.text not in BRACKETS:
            self._require_clear_exponent(base, first)
        if self._takes_plus():
            base = call("max", ZERO, base)
        if has_matrix(base):
            return self._matrix_power(base, exponent, first)
        return call("exp", exponent) if base == E else base**exponent

    def exponent(self) -> Expr:
        start, negative = self.next.start, self._signs()
        is_group = self.next.text == "{"
        value = self._atom()
        if self.next.text == "[" and not is_group and self._is_subscript(value):
            value = self._suffixes(start, value)
        if not is_group and self.accept("^"):
            value **= self.exponent()
        return self._node(start, -value if negative else value)

    def _require_clear_exponent(self, base: Expr, first: Glyph) -> None:
        """Typed without brackets, `e^-2x` and `|x|^2H` may mean a longer exponent."""
        is_glued = self.starts_factor() and self.previous.end == self.next.start
        if self.is_latex or not (is_glued or (self.next.text == "/" and first.text == "-")):
            return
        is_plain = first.kind == "number" and base != E and base.op != "num"
        is_parameter = self.next.kind == "name" and self.next.text not in self.names
        is_last = self._after_next.text not in ("^", "(")
        if is_plain and not (varies(base) and is_parameter and is_last):
            return
        if base == E or is_glued:
            end = self.previous.end
            self.accept("/")
            longer = self.mended(first.start, self._side_by_side()[-1].end)
            place = replace(first, end=self.previous.end)
            advice = _either(longer, self.mended(first.start, end))
            self.fail("it is not clear where this exponent ends", place, advice)

    def _matrix_power(self, matrix: Expr, exponent: Expr, place: Glyph) -> Expr:
        power = rational_value(exponent)
        if not power or power.denominator > 1 or abs(power) > _LARGEST_MATRIX_POWER:
            self.fail("a matrix can only have a small whole power", place)
        if power < 0 and matrix.op == "psd":
            self.fail(f"{matrix} may have no inverse", place, f"assume definite({matrix})")
        base = call("inv", matrix) if power < 0 else matrix
        return reduce(Expr.__matmul__, [base] * abs(int(power)))

    @contextmanager
    def within(self, bar: str = "") -> Iterator[None]:
        outer, self._open_bar = self._open_bar, bar
        try:
            yield
        finally:
            self._open_bar = outer

    def _arguments(self, closing: str) -> list[Expr]:
        with self.within():
            return super()._arguments(closing)

    def bracket(self) -> list[Expr]:
        """What stands between brackets of any kind. A condition counts as 1 where it holds."""
        opening = self.next
        if opening.text not in BRACKETS:
            self.fail("an argument in brackets must follow", opening)
        is_condition = self._holds_comparison()
        self.take()
        if not is_condition:
            return self._arguments(BRACKETS[opening.text])
        with self.within():
            condition = self.comparisons()
        self.expect(BRACKETS[opening.text], opened=opening)
        return [cases.where(condition.args, ONE, ZERO)]

    def _holds_comparison(self) -> bool:
        inside = self.glyphs[self.position + 1 : closing_index(self.glyphs, self.position)]
        words = [inside[at].text for at in outermost(inside)]
        return "," not in words and "if" not in words and bool({*COMPARISONS, "="} & {*words})

    def bars(self, opening: Glyph) -> Expr:
        """After an opening bar. Two open a norm, unless it fails to close, as in ||x| - |z||."""
        position, nesting = self.position, self._nesting
        if opening.text == self.next.text == "|" and position not in self._not_norms:
            try:
                self.take()
                inner = self._between(opening)
                self.expect("|")
            except InputError:
                self._not_norms.add(position)
                self.position, self._nesting = position, nesting
                if len(self._not_norms) > MAX_DEPTH:
                    raise
            else:
                return self._norm(inner)
        if self.next.text == "+":
            self.fail("it is not clear which bars belong together", opening, "write abs(...)")
        is_bold = self.next.bold
        inner = self._between(opening)
        if has_matrix(inner) and opening.text == "|":
            return call("det", inner)
        is_norm = (self.scope.bars_are_norms or is_bold) and is_linear(inner)
        has_order = self._norm_order_follows() and is_vector(inner)
        return (
            self._norm(inner) if opening.text == "‖" or is_norm or has_order else call("abs", inner)
        )

    def _between(self, opening: Glyph) -> Expr:
        with self.within(opening.text):
            inner = self.sum()
        self.expect(opening.text, opened=opening)
        return inner

    def _norm_order_follows(self) -> bool:
        is_lowered = self.next.kind == "name" and self.next.text.isdigit()
        return is_lowered or (self.next.text == "_" and self._after_next.text != "+")

    def _norm(self, inner: Expr) -> Expr:
        """With the subscript that follows, before or after a power."""
        if self.next.text == "^":
            after = closing_index(self.glyphs, self.position + 1) + 1
            if after < len(self.glyphs) - 1 and self.glyphs[after].text == "_":
                end = closing_index(self.glyphs, after + 1) + 1
                power = self.glyphs[self.position : after]
                self.glyphs[self.position : end] = [*self.glyphs[after:end], *power]
        if not self._norm_order_follows():
            return call("norm", inner)
        order = self._atom() if self.accept("_") else number(self._number(self.take()))
        if has_matrix(order):
            return call("sqrt", inner @ order @ inner)
        if order.op == "param" and order.data[0].isupper() and order.data not in self.scope.known:
            self.fail(f"{order} could be a number or a matrix", self.previous, "assume which")
        return call("norm", inner) if order == number(2) else call("norm", inner, order)

    def mended(self, start: int, end: int) -> str:
        """The whole text, with brackets around this part."""
        return f"{self.source[:start]}({self.source[start:end]}){self.source[end:]}"

    def fail_at(self, message: str, factor: Factor, suggestion: str) -> NoReturn:
        raise InputError(message, self.source, (factor.start, factor.end), suggestion=suggestion)


def _either(first: str, second: str) -> str:
    return f"write {first} or {second}"
