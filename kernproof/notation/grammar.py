"""The operands of print: names, calls, fractions, sums, integrals, cases and sizes of sets."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from kernproof.claim.binders import INTEGRAL, bind
from kernproof.claim.expr import ONE, ZERO, Expr, call, number, parameter
from kernproof.claim.functions import MODULES
from kernproof.claim.parser import CONSTANTS, MAX_LENGTH, UNKNOWN_ARITY, is_vector
from kernproof.claim.tokens import Token
from kernproof.errors import InputError
from kernproof.notation import cases
from kernproof.notation.functions import BESSEL, INVERSES, SHORTHANDS, function_named
from kernproof.notation.layout import Definition
from kernproof.notation.lexer import Glyph, closing_index, outermost
from kernproof.notation.names import spelling_key, split_script
from kernproof.notation.operators import BRACKETS, Operators
from kernproof.notation.products import varies
from kernproof.notation.reductions import indexed, indexed_in, reduction

MAX_EXPANSIONS = 200

# Before a bracket, these letters are factors even if nothing is assumed of them. Others, such as
# f or σ, are as often functions.
_COEFFICIENTS = "a b c l m n s t v w alpha beta gamma lambda mu nu omega tau epsilon eta kappa"
_REDUCTIONS = {"∑": "sum", "Σ": "sum", "∏": "prod", "Π": "prod"}
_REDUCTIONS |= {name: name for name in ("sum", "prod", "min", "max")}
_ROUNDING = {"⌊": "⌋", "⌈": "⌉"}
_SET_OPERATIONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "∩": lambda a, b: call("min", a, b),
    "∪": lambda a, b: call("max", a, b),
    "∖": lambda a, b: a * (1 - b),
    "∆": lambda a, b: call("abs", a - b),
}
_BEFORE_A_CONDITION = (",", "&", "if", "for", "when")


class Grammar(Operators):
    def value(self) -> Expr:
        """A sum, or Python's `u if a < b else v`."""
        value = self.sum()
        if not self.accept("if"):
            return value
        condition = self.comparisons()
        self.expect("else")
        return cases.where(condition.args, value, self.value())

    def _atom(self) -> Expr:
        token = self.next
        text = token.text
        if text in BRACKETS:
            return self._group(token)
        self.take()
        is_indicator = (
            text in ("1", "I") and self.next.text in BRACKETS and self._holds_comparison()
        )
        if text == "𝟙" or (text == "1" and self.next.text == "_") or is_indicator:
            return self._indicator(token)
        if token.kind == "number":
            return Expr("num", (), self._number(token))
        if text in _REDUCTIONS and self._is_reduction(token):
            return self._reduction(token)
        if token.kind == "name":
            return self._name(token)
        if text in ("|", "‖"):
            return self._size_of_set(token) if self._set_follows() else self.bars(token)
        return self._after_sign(token)

    def _after_sign(self, token: Glyph) -> Expr:
        if token.text in ("frac", "binom"):
            return call("/" if token.text == "frac" else "binomial", self._atom(), self._atom())
        if token.text == "√":
            return self._root(token)
        if token.text == "<" and token.side and self._bar_follows():
            left = self._between(replace(token, text="|"))
            return self._function("dot", token, [left, *self._arguments(">")])
        if token.text == "<":
            return self._function("dot", token, self._arguments(">"))
        if token.text in _ROUNDING:
            inside = self._only(self._arguments(_ROUNDING[token.text]), token)
            return call("floor", inside) if token.text == "⌊" else SHORTHANDS["ceil"](inside)
        if token.text == "cases":
            return self._cases(token)
        if token.text == "∫":
            return self._integral(token)
        if token.kind == "end":
            self.fail("the text ends where a value should follow", token)
        self.fail(f"expected a value, not {token.text!r}", token)

    def _bar_follows(self) -> bool:
        """As in ⟨x|z⟩."""
        words = [self.glyphs[at].text for at in outermost(self.glyphs, self.position)]
        inside = words[: words.index(">")] if ">" in words else []
        return inside.count("|") == 1 and "," not in inside

    def _group(self, opening: Glyph) -> Expr:
        if opening.text == "(":
            self.take()
            with self.within():
                inner = self.value()
            self.expect(")", opened=opening)
            return inner
        entries = self.bracket()
        is_list = opening.text == "[" and (
            len(entries) > 1 or (entries[:1] and entries[0].op == "list")
        )
        return call("list", *entries) if is_list else self._only(entries, opening)

    def _only(self, values: list[Expr], place: Token) -> Expr:
        if len(values) != 1:
            self.fail("these brackets must hold one value", place)
        return values[0]

    def _indicator(self, token: Glyph) -> Expr:
        self.accept("_")
        value = self._only(self.bracket(), token) if self.next.text in BRACKETS else ZERO
        if value.op != "where" or value.args[2] != ZERO:
            self.fail("an indicator needs a condition, as in 𝟙[x < z]", token)
        return value

    def _root(self, sign: Glyph) -> Expr:
        if self.is_latex and self.next.text == "[":
            degree = self._atom()
            return self._atom() ** (ONE / degree)
        radicand = self._atom() if sign.whole or self.next.text == "{" else self._power()
        if self.previous.kind == self.next.kind == "name" and self.previous.end == self.next.start:
            self.fail("it is not clear where this root ends", self.next, "write √(...)")
        return call("sqrt", radicand)

    def _name(self, token: Glyph) -> Expr:
        name, scope = token.text, self.scope
        stem, script = split_script(name.removesuffix("'"))
        if name in MODULES and self.next.text == ".":
            return self._named(token)
        if name in self.names:
            if scope.points_are_sets:
                self.fail(f"{name} is a set here", token, f"write |{name}| for its size")
            return self.names[name]
        if name in scope.entries:
            return scope.entries[name]
        if name in scope.definitions:
            return self._defined(scope.definitions[name], token)
        if script in scope.indices and not self._is_call_of_unknown(name):
            point = self.names.get(stem + "'" * name.endswith("'"))
            return indexed(stem, script, point)
        if self._is_call_of_unknown(name):
            return self._unknown(token)
        if name == "dim" and self.next.text == "(":
            return self._named(token)
        if spelling_key(stem) == "delta" and (value := self._kronecker_delta(script)):
            return value
        if self._is_function(token):
            return self._applied(function_named(name), token)
        if stem in BESSEL and name not in scope.known and (order := self._bessel_order(token)):
            return self._function(BESSEL[stem], token, [order, *self.bracket()])
        if self.next.text == "(" and not self._is_coefficient(name):
            self._unknown_function(token)
        return self._symbol(name, token)

    def _is_call_of_unknown(self, name: str) -> bool:
        at = self.position
        if self.next.text == "^" and self._after_next.text != "T":
            at = min(closing_index(self.glyphs, at + 1) + 1, len(self.glyphs) - 1)
        kind = self.unknowns.get(name)
        return isinstance(kind, str) and kind in UNKNOWN_ARITY and self.glyphs[at].text in BRACKETS

    def _unknown(self, token: Glyph) -> Expr:
        """`f(x)`, or `f²(x)`."""
        power = self.exponent() if self.accept("^") else None
        if power and power.op == "neg":
            self.fail("this could be the inverse or the reciprocal", self.previous)
        kind, arguments = str(self.unknowns[token.text]), self.bracket()
        self._count(token.text, token, len(arguments), (UNKNOWN_ARITY[kind],))
        value = Expr(kind, tuple(arguments), token.text)
        return value**power if power else value

    def _is_function(self, token: Glyph) -> bool:
        name = token.text
        if not function_named(name):
            return False
        if self._has_several_arguments():
            return True
        is_letter = token.letter or name in ("δ", "Γ", "Gamma", "gamma", "delta", "beta", "zeta")
        if is_letter:
            is_called = self.next.text in BRACKETS and name not in self.scope.known
            return is_called and not token.letter and name != "beta"
        return name not in self.scope.known and (len(name) > 2 or name in ("ln", "tr"))

    def _has_several_arguments(self) -> bool:
        if self.next.text not in BRACKETS:
            return False
        inside = self.glyphs[self.position + 1 : closing_index(self.glyphs, self.position)]
        words = [inside[at].text for at in outermost(inside)]
        return words.count(",") > words.count(">")

    def _is_coefficient(self, name: str) -> bool:
        if self._has_several_arguments():
            return False
        if name in CONSTANTS or name in self.scope.known or name in self.scope.bare:
            return True
        inside = closing_index(self.glyphs, self.position) - self.position - 1
        is_spaced = not self.is_latex and self.previous.end < self.next.start
        is_usual = spelling_key(split_script(name)[0]) in _COEFFICIENTS.split()
        return inside > 1 and (is_usual or is_spaced)

    def _unknown_function(self, token: Glyph) -> None:
        name = token.text
        if len(split_script(name)[0]) > 1 and not token.letter:
            self._call(name, token)  # for its error
        advice = f"assume function({name}) or map({name}), or write {name}*(...) to multiply"
        if spelling_key(name) == "delta":
            advice = "write delta(x,z) for 1 where the points agree, and 0 elsewhere"
        elif name == "i":
            advice = "only real kernels are read; the real part of exp(i*t) is cos(t)"
        elif self._has_several_arguments():
            advice = f"assume kernel({name}), or end with its definition: where {name}(x,z) = ..."
        self.fail(f"unknown function {name}", token, advice)

    def _kronecker_delta(self, script: str) -> Expr | None:
        points = list(self.scope.points)
        if script and script in ("".join(points), "".join(split_script(p)[1] for p in points)):
            return call("delta", *self.scope.points.values())
        if self.next.text == "_" and self._after_next.text == "{":
            token = self.take()
            arguments = self.bracket()
            glued = arguments[0].args if len(arguments) == 1 and arguments[0].op == "*" else ()
            return self._function("delta", token, list(glued or arguments))
        return None

    def _bessel_order(self, token: Glyph) -> Expr | None:
        if self.next.text == "_":
            self.take()
            return self._atom() if self.glyphs[self.position].text == "{" else None
        script = split_script(token.text)[1]
        is_plain = self.source[token.start : token.end] == token.text and "_" not in token.text
        if (
            not script
            or is_plain
            or self.next.text not in BRACKETS
            or self._has_several_arguments()
        ):
            return None
        known = (each for each in self.scope.known if spelling_key(each) == spelling_key(script))
        return number(int(script)) if script.isdigit() else parameter(min(known, default=script))

    def _applied(self, name: str, token: Glyph) -> Expr:
        """A call, with the base of `log_2`, the power of `sin^2`, and perhaps no brackets."""
        base = self._atom() if name == "log" and self.accept("_") else None
        power = self.exponent() if name != "exp" and self.accept("^") else None
        if power == -ONE:
            if name not in INVERSES:
                self.fail("this could be the inverse or the reciprocal", self.previous)
            name, power = INVERSES[name], None
        if name == "where" and self.next.text == "(":
            with self.within():
                return self._call(name, token)
        arguments = self.bracket() if self.next.text in BRACKETS else [self._bare_argument(token)]
        if name in SHORTHANDS:
            self._count(name, token, len(arguments), (1,))
            value = SHORTHANDS[name](self._entrywise(name, arguments[0], token))
        elif name in ("min", "max") and len(arguments) > 2:
            value = reduce(lambda left, right: call(name, left, right), arguments)
        elif name in _REDUCTIONS and len(arguments) == 1 and indexed_in(arguments[0]):
            value = self._reduced(name, arguments[0], "", None, token)
        else:
            value = self._function(name, token, arguments)
        value = value / call("log", base) if base else value
        return value**power if power else value

    def _entrywise(self, name: str, argument: Expr, token: Glyph) -> Expr:
        is_indexed = name == "mean" and indexed_in(argument)
        return self._reduced("sum", argument, "", None, token).args[0] if is_indexed else argument

    def _bare_argument(self, function: Glyph) -> Expr:
        """The `2πx` of `sin 2πx cos 2πz`."""
        if not self.starts_factor():
            name = function_named(function.text)
            self.fail(
                f"{name} is a function, and has no argument here", function, f"write {name}(...)"
            )
        factors = [self._factor()]
        while self.starts_factor() and not self._function_follows():
            if self.next.kind == "sign" and any(varies(each.expr) for each in factors):
                break
            factors.append(self._factor())
        is_followed = self.next.text == "/" or self.next.text in BRACKETS
        if is_followed or any(each.is_row for each in factors[-1:]):
            advice = f"put the argument of {function.text} in brackets"
            self.fail("it is not clear where the argument ends", self.next, advice)
        return self._multiply(factors)

    def _function_follows(self) -> bool:
        token = self.next
        if token.kind != "name":
            return False
        is_named = function_named(token.text) and not token.letter and len(token.text) > 1
        return bool(is_named) or token.text == "e" or token.text in self.unknowns

    def _defined(self, definition: Definition, token: Glyph) -> Expr:
        name, values = definition.name.text, self.scope.values
        if name in values and values[name] is None:
            self.fail(f"{name} is defined by itself", token)
        self.scope.expansions += 1
        if self.scope.expansions > MAX_EXPANSIONS:
            self.fail(f"definitions are used too often: the limit is {MAX_EXPANSIONS}", token)
        names = dict(self.scope.points)
        if definition.arguments:
            arguments = self.bracket() if self.next.text in BRACKETS else []
            self._count(name, token, len(arguments), (len(definition.arguments),))
            names |= zip(definition.arguments, arguments, strict=True)
        values[name] = None
        inner = Grammar(self.scope, list(definition.body), names)
        inner._nesting = self._nesting
        value = inner.whole(inner.value)
        if len(str(value)) > MAX_LENGTH:
            self.fail(f"written out, this passes the limit of {MAX_LENGTH:,} characters", token)
        values[name] = value
        return call("sqrt", value) if definition.is_square else value

    def _is_reduction(self, token: Glyph) -> bool:
        if token.kind == "sign":
            return True
        if token.text in self.scope.known:
            return False
        return self.next.text == "_" or (token.text in ("Σ", "Π") and self.starts_factor())

    def _reduction(self, token: Glyph) -> Expr:
        index, low, high = self._limits()
        if (low is None) != (high is None) or (index and index in self.names):
            self.fail("write the range as in ∑_{i=1}^{n}, with an index that is no point", token)
        outer = self.scope.indices
        self.scope.indices |= {index} - {""}
        body = self._term()
        self.scope.indices = outer
        op = _REDUCTIONS[token.text]
        last = body.args[-1] if body.op in ("*", "/") else body
        if op != "sum" and last is not body and not indexed_in(last) and indexed_in(body):
            self.fail(f"it is not clear whether {last} is inside", token, "put brackets around one")
        return self._reduced(op, body, index, (low, high) if low and high else None, token)

    def _term(self) -> Expr:
        """A product, which ends before the second sum of `∑a / ∑b`."""
        for at in outermost(self.glyphs, self.position):
            word, after = self.glyphs[at].text, self.glyphs[min(at + 1, len(self.glyphs) - 1)]
            if word in (")", "]", "}"):
                break
            if word == "/" and after.text in _REDUCTIONS and after.text not in ("min", "max"):
                return self._up_to(at, self._product)
        return self._product()

    def _up_to(self, index: int, part: Callable[[], Expr]) -> Expr:
        hidden, self.glyphs[index] = (
            self.glyphs[index],
            replace(self.glyphs[index], kind="end", text=""),
        )
        try:
            return part()
        finally:
            self.glyphs[index] = hidden

    def _limits(self) -> tuple[str, Expr | None, Expr | None]:
        index, low, high = "", None, None
        for _ in range(2):
            if self.accept("^"):
                high = self._limit()
            elif self.accept("_"):
                closing = BRACKETS[self.take().text] if self.next.text in BRACKETS else ""
                if self.next.kind != "name":
                    self.fail("the index is a letter, as in ∑_i", self.next)
                index = self.take().text
                if closing and self.next.text in ("=", ">="):
                    high = CONSTANTS["inf"] if self.take().text == ">=" else high
                    low = self.sum()
                if closing:
                    self.expect(closing)
        return index, low, high

    def _limit(self) -> Expr:
        """One name here is never a function, whatever follows it."""
        if self.next.kind == "name" and self.next.text not in self.scope.definitions:
            return self._symbol(self.next.text, self.take())
        return -self._atom() if self.accept("-") else self._atom()

    def _reduced(
        self, op: str, body: Expr, index: str, ends: tuple[Expr, Expr] | None, token: Token
    ) -> Expr:
        try:
            return reduction(op, body, index, ends, self.scope)
        except InputError as error:
            self.fail(error.message, token)

    def _integral(self, token: Glyph) -> Expr:
        ends: dict[str, Expr] = {}
        while self.next.text in ("_", "^"):
            mark = self.take().text
            ends[mark] = self._limit()
        words = [each.text for each in self.glyphs]
        places = outermost(self.glyphs, self.position)
        at = next((at for at in places if re.fullmatch(r"d\w?", words[at])), None)
        if len(ends) < 2 or at is None or not (words[at][1:] or words[at + 1].isalpha()):
            self.fail("write an integral with both ends, as in ∫_0^1 t dt", token)
        body = self._up_to(at, self.sum) if at > self.position else ONE
        self.expect(words[at])
        variable = self._symbol(words[at][1:] or self.take().text, token)
        if variable.op != "param":
            self.fail(f"{variable} cannot be the variable of an integral", token)
        return bind(INTEGRAL, body, variable.data, ends["_"], ends["^"])

    def _cases(self, opening: Glyph) -> Expr:
        rows: list[cases.Row] = []
        with self.within():
            while not self.accept("end of cases"):
                value = self.sum()
                while self.next.text in _BEFORE_A_CONDITION:
                    self.take()
                is_last = self.accept("otherwise") or self.accept("else")
                rows.append((value, () if is_last else self.comparisons().args))
                while self.next.text in (",", ".", ";", "\\\\"):
                    self.take()
        if not rows or not (expr := cases.piecewise(rows)):
            self.fail("these cases may leave a gap", opening, 'let the last one be "otherwise"')
        return expr

    def _set_follows(self) -> bool:
        first = next(each for each in self.glyphs[self.position :] if each.text != "(")
        return self.scope.points_are_sets and first.text in self.names

    def _size_of_set(self, opening: Glyph) -> Expr:
        members = self._set()
        self.expect(opening.text, opened=opening)
        return call("sum", members)

    def _set(self) -> Expr:
        """Its indicator vector."""
        left, sign = self._one_set(), self.next.text
        while sign in _SET_OPERATIONS and self.accept(sign):
            left = _SET_OPERATIONS[sign](left, self._one_set())
        if self.next.text in _SET_OPERATIONS:
            self.fail("it is not clear which operation comes first", self.next, "add brackets")
        return left

    def _one_set(self) -> Expr:
        token = self.take()
        if token.text == "(":
            members = self._set()
            self.expect(")", opened=token)
            return members
        if token.text not in self.names or not is_vector(self.names[token.text]):
            self.fail("expected one of the two sets", token)
        return self.names[token.text]
