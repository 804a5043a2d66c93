"""The condition on the parameters under which a Fourier transform is >= 0."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from kernproof.checker.algebra import Context, Scope, Term
from kernproof.checker.rules import HALF_LINE
from kernproof.claim import Domain, Expr
from kernproof.claim.expr import call, number, walk
from kernproof.engine.hints.necessity import is_necessary
from kernproof.engine.hints.trials import Trials
from kernproof.engine.outcome import Advice
from kernproof.numeric.evaluate import at_points
from kernproof.samples import SAMPLING
from kernproof.symbolic.forms import written
from kernproof.symbolic.proof.separation import collect

WAVES = ("sin", "cos")  # without them, or several outputs, a search for bounds does as well
MAX_CONDITIONS = 2  # more tell a reader less than the bound that the next family looks for
MAX_DENOMINATOR = 1000  # of a bound
SPAN = np.concatenate([[0], np.geomspace(1e-6, 1e12, 400)])  # of the squared frequency


def by_the_spectrum(trials: Trials) -> Advice | None:
    assumptions = trials.claim.assumptions
    is_candidate = trials.claim.outputs or any(n.op in WAVES for n in walk(trials.claim.formula))
    if not (is_candidate and trials.claim.parameters):
        return None
    line = Context(Scope(Domain.box(HALF_LINE), assumptions), SAMPLING)
    for spectrum in trials.spectra():
        top = line.term(spectrum).fraction[0]
        for conditions, places in (_bound(top), (list(_coefficients(line, top)), [])):
            claim = trials.variant(assume=[*assumptions.texts, *map(str, conditions)])
            if 0 < len(conditions) <= MAX_CONDITIONS and claim and (proof := trials.prove(claim)):
                text = f"proved if {' and '.join(map(str, conditions))}, by its spectrum"
                if is_necessary(trials.claim, conditions, proof, places):
                    text += "; that is also necessary"
                return Advice("parameters", text, claim, proof)
    return None


def _bound(spectrum: Term) -> tuple[list[Expr], list[Fraction]]:
    """A(x) - p B(x) is >= 0 up to the least A/B, where p is a power of one parameter.

    The condition comes with an x near that least value.
    """
    parts = collect(spectrum, lambda atom: atom.op == "param")
    plain = parts.pop((), None)
    if plain is None or len(parts) != 1:
        return [], []
    ((power, weight),) = parts.items()
    ratio, places = plain.expr() / -weight.expr(), SPAN
    for _ in range(4):
        values = at_points(ratio, places[:, None])
        best = int(np.argmin(np.where(values > 0, values, np.inf)))
        least, place = values[best], Fraction(places[best]).limit_denominator(MAX_DENOMINATOR)
        places = np.linspace(places[max(best - 1, 0)], places[min(best + 1, len(places) - 1)], 200)
    if not 0 < least < np.inf:
        return [], []
    bound = Fraction(least).limit_denominator(MAX_DENOMINATOR)
    bound = bound if abs(bound / least - 1) < 1e-9 else Fraction(f"{least * 0.9995:.4g}")
    return [written(Term({power: 1})) <= number(bound)], [place]


def _coefficients(line: Context, spectrum: Term) -> Iterator[Expr]:
    """Each coefficient is >= 0. For a polynomial of degree 1 that is also necessary."""
    needed = []
    for coefficient in collect(spectrum, lambda atom: atom.points).values():
        content, monomial, sums = coefficient.factors
        rest = Term.number(1 if content > 0 else -1)
        for factor, count in (*((Term({(power,): 1}), 1) for power in monomial), *sums):
            rest *= factor**count if not line.signs.shows(factor**count, ">=") else Term.number(1)
        needed += [rest] * (not line.signs.shows(rest, ">="))
    if len(needed) == 2:
        middle, gap = ((needed[0] + needed[1].scaled(s)).scaled(Fraction(1, 2)) for s in (1, -1))
        if len(middle) == len(gap) == 1:
            yield written(line.term(call("abs", gap.expr()))) <= written(middle)
            return
    yield from (written(each) >= 0 for each in needed)
