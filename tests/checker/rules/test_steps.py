"""Each side condition of each rule stops a false step, beside a true one that is accepted."""

from dataclasses import replace

import pytest

from kernproof.checker.failure import UnprovedError
from kernproof.checker.judgements import RULES, SERIES
from kernproof.checker.rules.known import TABLE
from kernproof.claim import parse_domain
from kernproof.claim.expr import parameter
from tests.checker.rules.instances import ROWS, Instance, counterexample
from tests.checker.tables import marked


@pytest.mark.parametrize("row", marked(ROWS, "+"), ids=str)
def test_a_true_step_is_accepted(row):
    instance = Instance.of(row)
    assert instance.conclude() == instance.judgement(instance.statement)


@pytest.mark.parametrize("row", marked(ROWS, "-!"), ids=str)
def test_a_false_step_is_rejected(row):
    with pytest.raises(UnprovedError):
        Instance.of(row).conclude()


@pytest.mark.parametrize("row", marked(ROWS, "?"), ids=str)
def test_a_rule_checks_its_own_conditions(row):
    with pytest.raises(UnprovedError):
        Instance.of(row).build()


@pytest.mark.thorough
@pytest.mark.parametrize("row", marked(ROWS, "-"), ids=str)
def test_the_false_step_has_a_counterexample(row):
    instance = Instance.of(row)
    assert counterexample(instance.judgement(instance.statement))


@pytest.mark.parametrize("marks", ["+", "-"])
def test_every_rule_has_steps_of_both_sorts(marks):
    assert {row.heading for row in marked(ROWS, marks)} == set(RULES)


def test_every_known_function_has_a_step():
    instances = (Instance.of(row) for row in marked(ROWS, "+") if row.heading == "known")
    seen = {(each.step.kind.name, each.data["name"]) for each in instances}
    assert seen == {(kind, name) for kind, names in TABLE.items() for name in names}


def narrowed(judgement):
    """The same statement where it says less: in one case only, or on a smaller domain."""
    scope = judgement.scope
    yield replace(scope, given=(*scope.given, parameter("rarely") > 0))
    if judgement.kind.of_kernels:
        yield replace(scope, domain=parse_domain(f"{{0.125}}^{scope.domain.dimension or 'n'}"))
    if judgement.kind == SERIES:
        yield replace(scope, domain=parse_domain("[0,0.125]"))


@pytest.mark.thorough
@pytest.mark.parametrize("row", [r for r in marked(ROWS, "+") if Instance.of(r).premises], ids=str)
def test_a_premise_that_says_less_does_not_do(row):
    instance = Instance.of(row)
    premises = list(map(instance.judgement, instance.premises))
    for i, premise in enumerate(premises):
        for scope in narrowed(premise):
            with pytest.raises(UnprovedError):
                instance.conclude(
                    [*premises[:i], replace(premise, scope=scope), *premises[i + 1 :]]
                )
