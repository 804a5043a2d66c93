"""Builds the normal form of each operation on terms, by identities whose conditions it checks.

The caller has shown that the operation is defined. Atoms are shared, so that equal values are
equal terms as often as can be had cheaply; two different terms are never taken to differ in value.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from flint import arb, fmpz

from kernproof.checker.algebra.functions import BASIC, RANGES
from kernproof.checker.algebra.intervals import ANY, NONNEGATIVE, POSITIVE, Interval, exactly
from kernproof.checker.algebra.signs import Signs
from kernproof.checker.algebra.terms import NOUGHT, UNIT, Atom, Monomial, Rational, Term, unsigned
from kernproof.checker.failure import insist
from kernproof.claim.domains import Domain
from kernproof.claim.expr import PI, Expr, X, call
from kernproof.claim.shapes import Length

MAX_EXPANDED = 5000  # monomials; a larger product or power is kept as one atom
MAX_NUMBER_BITS = 50_000
MAX_DIVISION_STEPS = 200
MAX_GAMMA_SHIFT = 200
SMOOTH_BITS = 16  # larger prime factors of a radicand are not looked for

# Of these multiples of pi.
_SQUARED_SINES = {Fraction(1, n): Fraction(k, 4) for n, k in ((6, 1), (4, 2), (3, 3))}


class Algebra:
    """Makes the terms of one scope, and owns their atoms."""

    def __init__(self, domain: Domain) -> None:
        self._dimension, self._domain = domain.dimension, domain
        self.signs = Signs(domain, self._sum_of_entry)
        self._atoms: dict[object, Atom] = {}
        self._groups: dict[Term, tuple[int, Atom]] = {}
        self.pi = self.atom("pi", (), lambda: PI, exactly(0).enclose(lambda _: arb.pi()))

    def atom(
        self,
        op: str,
        args: tuple[Term, ...],
        expr: Callable[[], Expr] | None = None,
        bounds: Interval = ANY,
        key: object = None,
    ) -> Atom:
        """The one atom op(args); `key` tells apart those that the arguments do not."""
        if (op, args, key) not in self._atoms:
            written = expr() if expr else call(op, *(arg.expr() for arg in args))
            self._atoms[op, args, key] = Atom(op, args, written, bounds)
        return self._atoms[op, args, key]

    # Products and powers

    def product(self, left: Term, right: Term) -> Term:
        if min(len(left), len(right)) > 1 and len(left) * len(right) > MAX_EXPANDED:
            return self._unexpanded(left).term * self._unexpanded(right).term
        return left * right

    def whole_power(self, base: Term, count: int) -> Term:
        if count < 0:
            content, powers = self._factored(base)
            insist(content, "this divides by 0")  # facts that exclude each other show even 0 != 0
            base = Term.of(((atom, -exponent) for atom, exponent in powers), 1 / Fraction(content))
            count = -count
        if count < 2 or not base:
            return base if count else UNIT
        bits = max(max(abs(c.numerator), c.denominator).bit_length() - 1 for _, c in base)
        grows = len(base) > 1 or bits or any(atom.period for atom in base.atoms)
        if grows and (
            count * (bits + 1) > MAX_NUMBER_BITS
            or math.comb(count + len(base) - 1, count) * (1 + count // 16) > MAX_EXPANDED
        ):
            return Term.of([(self._unexpanded(base), count)])
        return base**count

    def magnitude_power(self, base: Term, exponent: Term) -> Term:
        """|base|^exponent. Where the base can be 0, the exponent is >= 0."""
        if base.is_zero:
            return self.indicator(exponent, "==")
        content, powers = self._factored(base)
        result = self._number_power(unsigned(content), exponent)
        for atom, count in powers:
            size, times = self._magnitude(atom), exponent.scaled(count)
            if times.rational is not None:
                result *= self._atom_power(size, times.rational)
            elif count < 0 or self.signs.shows(size.term, "!="):
                result *= self.exp(times * self._log_of_atom(size))
            else:
                result *= self._power_of_possible_zero(size, times)
        return result

    def signed_power(self, base: Term, exponent: Term) -> Term:
        """base^exponent for an integer exponent, which is >= 0 where the base can be 0."""
        if base.is_zero or not exponent.integer:
            return self._power_atom(self.canonical(base), self.canonical(exponent)).term
        content, powers = self._factored(base)
        whole = all(count.denominator == 1 for _, count in powers)
        factors = [(atom.term, int(count)) for atom, count in powers] if whole else [(base, 1)]
        factors += [(-UNIT, 1)] * (whole and content < 0)
        result = self._number_power(unsigned(content) if whole else 1, exponent)
        for factor, count in factors:
            if self.signs.by_intervals(factor, ">="):
                result *= self.magnitude_power(factor, exponent.scaled(count))
                continue
            pieces = list(
                self._exponent_summands(
                    exponent, count < 0 or self.signs.by_intervals(factor, "!=")
                )
            )
            for piece, times in pieces:
                power = factor if piece == UNIT else self._power_atom(factor, piece).term
                result *= self.whole_power(power, int(times) * count)
        return result

    def _exponent_summands(
        self, exponent: Term, nonzero_base: bool
    ) -> Iterator[tuple[Term, Rational]]:
        """b^(u+v) = b^u b^v, unless b can be 0 while u or v is negative."""
        pieces = [(Term({monomial: 1}), c) for monomial, c in exponent]
        if nonzero_base or all(
            c > 0 and self.signs.by_intervals(piece, ">=") for piece, c in pieces
        ):
            yield from pieces
        else:
            content, core = self.canonical(exponent).primitive
            yield core.scaled(1 if content > 0 else -1), unsigned(content)

    def _power_of_possible_zero(self, base: Atom, exponent: Term) -> Term:
        """base^exponent for a base >= 0 that may be 0, and so has no logarithm."""
        if base.op == "power" and self.signs.by_intervals(base.args[0], ">="):
            return self.magnitude_power(base.args[0], base.args[1] * exponent)
        result = UNIT
        for piece, times in self._exponent_summands(exponent, nonzero_base=False):
            atom = base if piece == UNIT else self._power_atom(base.term, piece)
            atom.bounds = atom.bounds.meet(NONNEGATIVE)
            result *= self._atom_power(atom, times)
        return result

    def _power_atom(self, base: Term, exponent: Term) -> Atom:
        small = self.signs.range(base).magnitude().high <= 1 and self.signs.by_intervals(
            exponent, ">="
        )
        bounds = Interval(-1, 1) if small else ANY
        atom = self.atom("power", (base, exponent), lambda: base.expr() ** exponent.expr(), bounds)
        if base == -UNIT:
            atom.period, atom.value, atom.wraps, atom.bounds = 2, UNIT, True, Interval(-1, 1)
        return atom

    def _atom_power(self, atom: Atom, exponent: Rational) -> Term:
        whole = math.trunc(exponent) if atom.period and exponent > 1 else 0
        return self.whole_power(atom.term, whole) * Term.of([(atom, exponent - whole)])

    def _number_power(self, base: Rational, exponent: Term) -> Term:
        if exponent.rational is not None and exponent.offset.denominator == 1:
            return self.whole_power(Term.number(base), int(exponent.offset))
        return self.exp(exponent * self.log(Term.number(base)))

    # Factors

    def _factored(self, term: Term) -> tuple[Rational, Monomial]:
        """The term as a number times a product of powers of atoms."""
        content, monomial, sums = term.factors
        powers = dict(monomial)
        for factor, count in sums:
            sign, atom = self._group(factor)
            content *= sign**count
            powers[atom] = powers.get(atom, 0) + count
        for cosine in (atom for atom in term.atoms if atom.op == "cos"):
            pair = [self._groups.get(UNIT + cosine.term.scaled(s)) for s in (1, -1)]
            halves = [group[1] for group in pair if group and group[0] == 1]
            if len(halves) == 2 and (both := min(powers.get(half, 0) for half in halves) // 1) > 0:
                (sine,) = self._shifted_sine(0, cosine.args[0]).atoms  # (1 + cos)(1 - cos) = sin^2
                powers |= {half: powers[half] - both for half in halves}
                powers[sine] = powers.get(sine, 0) + 2 * both
        return content, tuple((atom, count) for atom, count in powers.items() if count)

    def _group(self, primitive: Term) -> tuple[int, Atom]:
        """(s, g): an atom g equal to s*primitive, with the sign s that makes it >= 0, if any."""
        if primitive not in self._groups:
            plain = [s for s in (1, -1) if self.signs.by_intervals(primitive.scaled(s), ">=")]
            shown = (s for s in (1, -1) if self.signs.shows(primitive.scaled(s), ">="))
            sign = plain[0] if plain else next(shown, 0)
            value = primitive.scaled(sign or 1)
            bounds = self.signs.range(value).meet(NONNEGATIVE if sign else ANY)
            atom = self.atom("group", (value,), value.expr, bounds)
            atom.period, atom.value, atom.integer = 1, value, value.integer
            self._groups[primitive] = sign or 1, atom
        return self._groups[primitive]

    def refresh(self) -> None:
        """Has the sums that were made atoms take in the ranges that were learned since."""
        for _, atom in self._groups.values():
            atom.bounds = atom.bounds.meet(self.signs.range(atom.args[0]))
        self._groups.clear()
        self.signs.forget_failures()

    def _unexpanded(self, term: Term) -> Atom:
        """An atom that stands for a term too large to multiply out."""
        return self.atom("group", (term,), term.expr, self.signs.range(term), key="unexpanded")

    def _magnitude(self, atom: Atom) -> Atom:
        """An atom equal to |atom|."""
        if atom.bounds.low >= 0:
            return atom
        value = atom.args[0] if atom.op == "group" else atom.term
        if not (atom.op == "group" and atom.period) and self.signs.shows(atom.term, ">="):
            atom.bounds = atom.bounds.meet(NONNEGATIVE)
            return atom
        if atom.op != "group" and self.signs.shows(-value, ">="):
            size = self.atom("group", (-value,), (-value).expr, atom.bounds.magnitude())
            size.period, size.value, size.wraps = 1, -value, True
        else:
            size = self.atom("abs", (value,), bounds=atom.bounds.magnitude())
            size.period, size.value, size.wraps = 2, Term({((atom, 2),): 1}), True
        size.integer = atom.integer
        return size

    def canonical(self, term: Term) -> Term:
        """The term over one denominator, with common factors cancelled."""
        if not any(atom.period for atom, _ in term.fraction[1]):
            return term
        content, monomial, sums = term.factors
        powers, rest = dict(monomial), Term.number(content)
        for factor, count in sums:
            sign, atom = self._groups.get(factor, (1, self.pi))
            if atom.op == "group" and powers.get(atom, 0) < 0:
                powers[atom] += count
                rest = rest.scaled(sign**count)
            else:
                rest *= factor**count
        return rest * Term.of(powers.items())

    def divide_out(self, term: Term) -> Term:
        """The term with each numerator reduced by its denominator: x/(x+z) as 1 - z/(x+z)."""
        for _ in range(MAX_DIVISION_STEPS):
            step = next(filter(None, (_division_step(m, c) for m, c in term)), None)
            if step is None:
                break
            term += step
        return term

    # Functions

    def exp(self, argument: Term) -> Term:
        """exp(a+b) = exp(a) exp(b), exp(c*a) = exp(a)^c and exp(log(a)) = a."""
        result = UNIT
        for monomial, c in self.divide_out(argument):
            if len(monomial) == 1 and monomial[0][0].op == "log" and monomial[0][1] == 1:
                result *= self._atom_power(self._atoms["logarithm of", monomial[0][0]], c)
            else:
                result *= Term.of([(self._function_atom("exp", Term({monomial: 1})), c)])
        return result

    def log(self, argument: Term) -> Term:
        """log(a*b) = log|a| + log|b|, and log(exp(a)) = a."""
        content, powers = self._factored(argument)
        factors = [*self._primes(unsigned(content)), *((self._magnitude(a), e) for a, e in powers)]
        return Term.sum(self._log_of_atom(atom).scaled(count) for atom, count in factors)

    def _log_of_atom(self, positive: Atom) -> Term:
        if positive.op == "exp":
            return positive.args[0]
        positive.bounds = positive.bounds.meet(POSITIVE)
        self.signs.learn(positive.term, POSITIVE)
        logarithm = self._function_atom("log", positive.term)
        self._atoms["logarithm of", logarithm] = positive
        return logarithm.term

    def _primes(self, value: Rational) -> Iterator[tuple[Atom, Rational]]:
        """The factors of a positive number as atoms, so that log(6) is log(2) + log(3)."""
        for whole, sign in ((value.numerator, 1), (value.denominator, -1)):
            for prime, count in fmpz(whole).factor_smooth(SMOOTH_BITS):
                number = Term.number(int(prime))
                atom = self.atom("group", (number,), number.expr, exactly(int(prime)))
                atom.period, atom.value, atom.wraps = 1, number, True
                yield atom, sign * int(count)

    def function(self, name: str, argument: Term) -> Term:
        """A basic function other than exp and log."""
        argument, parity = self.canonical(argument), BASIC[name].parity
        if name in ("sin", "cos"):
            turns = math.floor(2 * argument.parts.get(((self.pi, 1),), 0))
            varying = argument - self.pi.term.scaled(argument.parts.get(((self.pi, 1),), 0))
            if varying.primitive[0] < 0:
                return self.function(name, -argument).scaled(parity)
            return self._shifted_sine(
                turns + (name == "cos"), argument - self.pi.term.scaled(Fraction(turns, 2))
            )
        if parity == -1 and not argument:
            return NOUGHT
        if parity and argument and argument.primitive[0] < 0:
            return self.function(name, -argument).scaled(parity)
        if name == "floor":
            return self._floor(argument)
        return (
            self._gamma(argument) if name == "gamma" else self._function_atom(name, argument).term
        )

    def _shifted_sine(self, quarter_turns: int, angle: Term) -> Term:
        """sin(angle + quarter_turns*pi/2), with sin^2 = 1 - cos^2 and sin(asin(u)) = u."""
        sign = 1 if quarter_turns % 4 < 2 else -1
        if not angle:
            return Term.number(sign * (quarter_turns % 2))
        for share, square in _SQUARED_SINES.items():
            if angle == self.pi.term.scaled(share):
                value = Term.number(1 - square if quarter_turns % 2 else square)
                return self.magnitude_power(value, Term.number(Fraction(1, 2))).scaled(sign)
        if [atom.op for atom in angle.atoms] == ["asin"] and angle == angle.atoms[0].term:
            (u,) = angle.atoms[0].args
            root = self.magnitude_power(UNIT - u * u, Term.number(Fraction(1, 2)))
            return (root if quarter_turns % 2 else u).scaled(sign)
        cosine, sine = self._function_atom("cos", angle), self._function_atom("sin", angle)
        sine.period, sine.value = 2, UNIT - cosine.term**2
        return (cosine if quarter_turns % 2 else sine).term.scaled(sign)

    def _floor(self, argument: Term) -> Term:
        if argument.integer or argument.rational is not None:
            return argument - Term.number(argument.offset % 1)
        atom = self._function_atom("floor", argument)
        atom.integer = True
        atom.bounds = self.signs.range(argument).plus(Interval(-1, 0, True)).integers()
        return (
            Term.number(Fraction(atom.bounds.low))
            if atom.bounds.low == atom.bounds.high
            else atom.term
        )

    def _gamma(self, argument: Term) -> Term:
        """gamma(t+1) = t gamma(t) for t > 0, and Legendre's formula for gamma(2t)."""
        half = argument.scaled(Fraction(1, 2))
        is_double = len(half.points) == 2 and all(c in (1, 2) for m, c in half if m)
        if is_double and self.signs.by_intervals(half, ">"):
            halves = self._gamma(half), self._gamma(half + Term.number(Fraction(1, 2)))
            scale = self._number_power(2, argument - UNIT) * Term.of([(self.pi, Fraction(-1, 2))])
            return self.product(scale, self.product(*halves))
        factor = UNIT
        limit = MAX_GAMMA_SHIFT * (8 if argument.rational else 1)
        shows = self.signs.by_intervals if argument.points else self.signs.shows
        while 1 <= argument.offset <= limit and shows(argument - UNIT, ">"):
            argument -= UNIT
            factor = self.product(factor, argument)
        if argument.rational in (1, Fraction(1, 2)):
            return factor * Term.of([(self.pi, 1 - argument.offset)])
        atom = self._function_atom("gamma", argument)
        atom.bounds = atom.bounds.meet(POSITIVE if shows(argument, ">") else ANY)
        return factor * atom.term

    def _function_atom(self, name: str, argument: Term) -> Atom:
        if (name, (argument,), None) in self._atoms:
            return self._atoms[name, (argument,), None]
        basic, inputs = BASIC[name], self.signs.range(argument)
        bounds = inputs.image(basic.ball) if basic.rising else inputs.enclose(basic.ball)
        return self.atom(name, (argument,), bounds=bounds.meet(RANGES[name]))

    def indicator(self, term: Term, relation: str) -> Term:
        """1 where `term relation 0` holds, else 0, for a relation > or ==."""
        if self.signs.shows(term, relation):
            return UNIT
        if self.signs.shows(term, "!=") if relation == "==" else self.signs.shows(-term, ">="):
            return NOUGHT
        if relation == "==":
            term = self.zero_set(term)
        content, core = self.canonical(term).primitive
        core = core if content > 0 or relation == "==" else -core
        atom = self.atom(
            relation, (core,), lambda: call("where", call(relation, core.expr(), 0), 1, 0)
        )
        atom.period, atom.value, atom.integer = 2, Term({((atom, 1),): 1}), True
        atom.bounds = Interval(0, 1)
        return atom.term

    def zero_set(self, term: Term) -> Term:
        """A simpler term that vanishes at the same places."""
        _, monomial, sums = term.factors
        atoms = [atom for atom, e in monomial if e > 0]
        roots = [a.args[0] if a.op in ("group", "abs") else a.term for a in atoms]
        factors = dict.fromkeys(each.primitive[1] for each in [*roots, *(s for s, _ in sums)])
        return math.prod((f for f in factors if not self.signs.by_intervals(f, "!=")), start=UNIT)

    def sign(self, term: Term) -> Term:
        content, powers = self._factored(term)
        result = Term.number((content > 0) - (content < 0))
        for atom, count in powers:
            sign = self.indicator(atom.term, ">") - self.indicator(-atom.term, ">")
            result *= sign if count % 2 == 1 else sign * sign
        return result

    # Reductions over a generic entry

    def length(self, axis: Length, vector: Expr) -> Term:
        """The number of entries along an axis, of which `vector` is an example."""
        if axis == "n" and self._dimension:
            return Term.number(self._dimension)
        if axis == "n" and (named := self._domain.named_dimension):
            name, *others = named.args or [named]
            atom = self.atom("param", (), lambda: name, Interval(1), key=name)
            atom.integer = True
            return atom.term + Term.number(sum(each.data for each in others))
        if str(axis).isdigit():
            return Term.number(int(axis))
        example = X if axis == "n" and vector.points else vector
        atom = self.atom("length", (), lambda: call("sum", example**0), Interval(1), key=axis)
        atom.points, atom.integer = frozenset(), True
        return atom.term

    def sum(self, entry: Term, length: Term) -> Term:
        """Sum_i is linear, and Sum_i 1 is the length."""
        parts = linear_parts(self.divide_out(entry))
        return Term.sum(c * (length if part == UNIT else self._sum(part)) for c, part in parts)

    def matrix_times(self, matrix: Expr, entry: Term) -> Term:
        """The generic entry of B @ v, if each monomial of v has a generic entry in it."""
        return Term.sum(
            c * self._matrix_entry(matrix, part).term for c, part in linear_parts(entry)
        )

    def _matrix_entry(self, matrix: Expr, part: Term) -> Atom:
        return self.atom("@", (part,), lambda: matrix @ part.expr(), key=matrix)

    def _sum_of_entry(self, entry: Term) -> Term:
        return self.sum(entry, self.length(entry.axis or "", entry.expr()))

    def _sum(self, monomial: Term) -> Term:
        """Sum_i of one monomial, as an atom."""
        (powers,) = monomial.parts
        for image, exponent in powers:
            matrix = image.expr.args[0] if image.op == "@" else PI
            if exponent == 1 and image is self._atoms.get(("@", image.args, matrix)):
                rest = Term({tuple(power for power in powers if power[0] != image): 1})
                if rest.axis and sorted(rest) < sorted(image.args[0]):  # u'Bv = v'Bu
                    monomial = image.args[0] * self._matrix_entry(matrix, rest).term
                    return self._reduction("sum", monomial).term
        atom = self._reduction("sum", monomial)
        atom.bounds = atom.bounds.meet(self.signs.range(monomial).times(Interval(1)))
        return atom.term

    def prod(self, entry: Term, length: Term) -> Term:
        """Prod_i is multiplicative, and Prod_i c is c to the power of the length."""
        if entry.is_zero:
            return NOUGHT
        content, powers = self._factored(entry)
        outside = Term.of((power for power in powers if not power[0].axis), content)
        result = self.signed_power(outside, length)
        for atom, count in powers:
            if atom.op == "exp" and atom.axis:
                result *= self.exp(self.sum(atom.args[0].scaled(count), length))
            elif atom.axis:
                product = self._reduction("prod", atom.term)
                sign = POSITIVE if atom.bounds.shows(">") else NONNEGATIVE
                positive = atom.bounds.low >= 0 or count.denominator > 1
                product.bounds = product.bounds.meet(sign if positive else ANY)
                result *= Term.of([(product, count)])
        return result

    def _reduction(self, op: str, entry: Term) -> Atom:
        atom = self.atom(op, (entry,))
        atom.axis, atom.integer = None, entry.integer
        return atom


def linear_parts(entry: Term) -> Iterator[tuple[Term, Term]]:
    """Each monomial as its factor that is the same for all entries, and the rest."""
    for monomial, c in entry:
        outside = Term({tuple(power for power in monomial if not power[0].axis): c})
        yield outside, Term({tuple(power for power in monomial if power[0].axis): 1})


def _division_step(monomial: Monomial, coefficient: Rational) -> Term | None:
    """A term equal to 0 that cancels this monomial, if a denominator's leading term divides it."""
    powers = dict(monomial)
    for atom, exponent in monomial:
        if atom.op == "group" and atom.period and exponent <= -1 and len(atom.value) > 1:
            leading = max(atom.value.parts, key=lambda m: m[::-1])
            if all(powers.get(base, 0) >= e for base, e in leading):
                rest = {**powers, **{base: powers[base] - e for base, e in leading}}
                factor = Fraction(coefficient) / atom.value.parts[leading]
                raised = Term.of({**rest, atom: exponent + 1}.items(), factor)
                return raised - Term.of(rest.items(), factor) * atom.value
    return None
