"""Asks Z3 whether polynomial relations between atoms can hold together.

An atom is a real variable of which Z3 is told only true things. So "unsat" is a proof, while
"sat" may come of what it was not told.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from flint import fmpz

from kernproof.checker.algebra.functions import BASIC
from kernproof.checker.algebra.intervals import Interval
from kernproof.checker.algebra.terms import Atom, Monomial, Rational, Term

RESOURCE_LIMIT = 400_000  # Z3's own count of work: repeatable, and mostly under half a second
BACKSTOP_SECONDS = 1.5  # for the rare query whose work Z3 fails to count
MAX_DEGREE = 24  # a higher power or root becomes a variable of its own
MAX_RELATED = 8  # applications of one function that are compared with each other
_PI = "(declare-const pi Real) (assert (< 3.14159265358979 pi 3.14159265358980))"


class Query:
    """A script for Z3, built up one statement at a time."""

    def __init__(self, square_sum: Callable[[Atom], Iterable[tuple[Term, Term]]]) -> None:
        """`square_sum` gives, for an atom Sum(f*g), pairs Sum(f^2), Sum(g^2)."""
        self._square_sums = square_sum
        self._lines: list[str] = []
        self._names: dict[object, str] = {}
        self._applications: dict[str, dict[str, str]] = {}
        self.atoms: dict[Atom, str] = {}

    def state(self, term: Term, relation: str, truth: bool = True) -> None:
        """Adds `term relation 0`, or its negation."""
        numerator, denominator = term.fraction
        signed = [self._atom(a) for a, e in denominator if e % 2 == 1 and a.bounds.low < 0]
        value = f"(* 1 {self._term(numerator)} {' '.join(signed)})"
        for atom, _ in denominator:
            self._assert(f"(not (= {self._atom(atom)} 0))")
        self._assert(_relation(value, relation) if truth else f"(not {_relation(value, relation)})")

    def bound(self, term: Term, interval: Interval) -> None:
        self._bound(self._term(term), interval)

    def one_of(self, atom: Atom, values: Sequence[Fraction]) -> None:
        self._assert(f"(or {' '.join(f'(= {self._atom(atom)} {_number(v)})' for v in values)})")

    def whole(self, atom: Atom) -> None:
        self._assert(f"(is_int {self._atom(atom)})")

    def solve(
        self, tactic: str = "qfnra-nlsat", seconds: float | None = BACKSTOP_SECONDS
    ) -> tuple[str, dict[Atom, Fraction]]:
        """The answer, "sat", "unsat" or "unknown", and for "sat" the rational parameter values."""
        import z3

        context = z3.Context()
        solver = z3.Tactic(tactic, context).solver()
        solver.set("rlimit", RESOURCE_LIMIT)
        if seconds is not None:
            solver.set("timeout", round(1000 * seconds))
        script = "\n".join(self._lines)
        solver.from_string(_PI + script if "pi" in script else script)
        answer = str(solver.check())
        if answer != "sat":
            return answer, {}
        model = solver.model()
        named = {
            a: model[z3.Real(name, context)] for a, name in self.atoms.items() if a.op == "param"
        }
        return answer, {a: v.as_fraction() for a, v in named.items() if z3.is_rational_value(v)}

    def _assert(self, *formulas: str) -> None:
        self._lines.append(f"(assert (and true {' '.join(formulas)}))")

    def _bound(self, value: str, interval: Interval) -> None:
        if not isinstance(interval.low, float):
            self._assert(f"({'<' if interval.low_open else '<='} {_number(interval.low)} {value})")
        if not isinstance(interval.high, float):
            self._assert(
                f"({'<' if interval.high_open else '<='} {value} {_number(interval.high)})"
            )

    def _variable(self, key: object) -> tuple[str, bool]:
        """The variable for this key, and whether it is new."""
        new = key not in self._names
        if new:
            self._names[key] = f"v{len(self._names)}"
            self._lines.append(f"(declare-const {self._names[key]} Real)")
        return self._names[key], new

    def _term(self, term: Term) -> str:
        products = (f"(* {_number(c)} {self._monomial(monomial)})" for monomial, c in term)
        return f"(+ 0 0 {' '.join(products)})"

    def _monomial(self, monomial: Monomial) -> str:
        factors = [self._power(atom, e) for atom, e in monomial if atom.op != "exp"]
        exponentials = tuple((atom, e) for atom, e in monomial if atom.op == "exp")
        if exponentials:
            alone = len(exponentials) == 1
            value = self._power(*exponentials[0]) if alone else self._variable(exponentials)[0]
            logarithm = Term.sum(atom.args[0].scaled(e) for atom, e in exponentials)
            self._apply("exp", self._term(logarithm), value)
            factors.append(value)
        return f"(* 1 1 {' '.join(factors)})"

    def _power(self, atom: Atom, exponent: Rational) -> str:
        base = self._atom(atom)
        if exponent < 0:
            inverse, new = self._variable((atom, exponent))
            if new:
                self._assert(f"(= 1 (* {inverse} {self._power(atom, -exponent)}))")
            return inverse
        if max(exponent.numerator, exponent.denominator) > MAX_DEGREE:
            value, new = self._variable((atom, exponent))
            if new:
                self._assert(f"(=> (>= {base} 0) (and true {_like_a_power(base, value)}))")
                self._bound(value, atom.bounds.power(exponent))
            return value
        if exponent.denominator > 1:
            root, new = self._variable((atom, Fraction(1, exponent.denominator)))
            if new:
                self._assert(f"(>= {root} 0) (= {base} (* {f'{root} ' * exponent.denominator}))")
            base = root
        return f"(* 1 {f'{base} ' * exponent.numerator})"

    def _atom(self, atom: Atom) -> str:
        if atom.op == "pi":
            return "pi"
        name, new = self._variable(atom)
        if new:
            self.atoms[atom] = name
            self._bound(name, atom.bounds)
            self._define(atom, name)
        return name

    def _define(self, atom: Atom, name: str) -> None:
        """Adds what is known of the atom from its operation."""
        if atom.op == "sum":
            for first, second in self._square_sums(atom):
                self._assert(f"(<= (* {name} {name}) (* {self._term(first)} {self._term(second)}))")
        if atom.op not in BASIC and atom.op not in ("group", "abs", "power", ">", "=="):
            return
        u = self._term(atom.args[0])
        if atom.op == "group":
            self._assert(f"(= {name} {u})")
        elif atom.op == "abs":
            self._assert(f"(or (= {name} {u}) (= {name} (- {u})))")
        elif atom.op == "power":
            exponent = self._term(atom.args[1])
            self._assert(f"(=> (and (>= {u} 0) (> {exponent} 0)) (and {_like_a_power(u, name)}))")
            self._assert(f"(=> (= {exponent} 0) (= {name} 1)) (=> (> {u} 0) (> {name} 0))")
        elif atom.op in BASIC:
            self._apply(atom.op, u, name)
        else:
            self._assert(f"(= {name} (ite {_relation(u, atom.op)} 1 0))")

    def _apply(self, function: str, u: str, v: str) -> None:
        """Adds what is known of v = function(u), also beside its other values."""
        known = self._applications.setdefault(function, {})
        if v in known:
            return
        self._assert(BASIC[function].facts.format(u=u, v=v))
        for other_v, other_u in list(known.items())[:MAX_RELATED]:
            self._assert(f"(=> (= {u} {other_u}) (= {v} {other_v}))")
            if BASIC[function].rising:
                self._assert(f"(= (< {u} {other_u}) (< {v} {other_v}))")
                self._assert(f"(= (> {u} {other_u}) (> {v} {other_v}))")
        partner = {"sin": "cos", "cos": "sin"}.get(function, "")
        for other_v, other_u in self._applications.get(partner, {}).items():
            if other_u == u:
                self._assert(f"(= 1 (+ (* {v} {v}) (* {other_v} {other_v})))")
        known[v] = u


def _like_a_power(base: str, value: str) -> str:
    """True of value = base^a whenever base >= 0 and a > 0."""
    tests = ("(= {} 0)", "(< {} 1)", "(> {} 1)")
    return f"(>= {value} 0) " + " ".join(f"(= {t.format(base)} {t.format(value)})" for t in tests)


def _relation(value: str, relation: str) -> str:
    return f"({ {'==': '=', '!=': 'distinct'}.get(relation, relation) } {value} 0)"


def _number(value: Rational) -> str:
    text = f"(/ {fmpz(abs(value.numerator))}.0 {fmpz(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text
