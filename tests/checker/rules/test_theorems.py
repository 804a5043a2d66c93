"""Whatever any rule concludes from true premises survives the search for a counterexample."""

import random
import re
from dataclasses import replace
from itertools import chain, islice

import pytest

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.judgements import RULES, Judgement, require_well_formed
from kernproof.checker.steps import data_types
from kernproof.claim import Domain
from kernproof.errors import InputError
from tests.checker.rules.instances import ROWS, Instance, counterexample

STAGES = 1
QUICK, THOROUGH = (4, 2), (40, 3)  # draws, and how many of the accepted ones are attacked
NUMBERS = ["0", "1", "2", "3", "(1/2)", "(3/2)", "(-1)"]


def draw(rule, rng):
    """A true step of the table, crossed with another step, with some of its numbers moved."""
    rows = [row for row in ROWS if row.heading == rule and row.mark != "?"]
    assert any(row.mark == "+" for row in rows), f"steps.txt has no instance of {rule}"
    base = Instance.of(rng.choice([row for row in rows if row.mark == "+"]))
    other = Instance.of(rng.choice(rows))

    def moved(name, text):
        text = rng.choice([text, text, other.data.get(name, text)])
        if data_types(rule)[name] == "int":
            return str(rng.randrange(6))
        return re.sub(r"\d+", lambda old: rng.choice([old[0], old[0], rng.choice(NUMBERS)]), text)

    frame = rng.choice([base, base, other])
    data = {name: moved(name, text) for name, text in base.data.items()}
    return replace(frame, data=data, assume=tuple({*frame.assume, *base.assume}))


def conclusion(instance):
    """What the rule builds, whatever the step states; None if it refuses."""
    try:
        step = instance.step
        context = Context(Scope(Domain.box(), step.scope.assumptions)).within(step.scope)
        require_well_formed(context, step.kind, step.states)
        kind, built = instance.build()
        require_well_formed(context, kind, built)
        context.require_defined(built)
    except (UnprovedError, InputError):
        return None
    return Judgement(kind, built, step.scope)


def distinct(items):
    seen = set()
    return (item for item in items if item and item not in seen and not seen.add(item))


@pytest.mark.parametrize(
    ("draws", "instances"), [QUICK, pytest.param(*THOROUGH, marks=pytest.mark.thorough)]
)
@pytest.mark.parametrize("rule", RULES)
def test_what_a_rule_concludes_has_no_counterexample(rule, draws, instances):
    rng = random.Random(rule)
    drawn = (draw(rule, rng) for _ in range(draws))
    # Hardly a draw keeps an antiderivative right, so the table's own steps make up the number.
    listed = (Instance.of(row) for row in ROWS if row.heading == rule and row.mark == "+")
    fitting = (each for each in chain(drawn, listed) if rule != "constant" or not each.premises)
    conclusions = list(islice(distinct(map(conclusion, fitting)), instances))
    assert conclusions, f"no instance of {rule} was accepted"
    for each in conclusions:
        assert counterexample(each, STAGES) is None, each
