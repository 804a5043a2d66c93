"""What the checker shows of expressions is true: on a table of traps, and at random."""

import random

import pytest

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.claim import parse_assumptions, parse_domain, parse_expression
from kernproof.claim.expr import X, Z
from kernproof.claim.parser import POINTS, Parser
from tests.checker.differential import form_and_range, is_false, run_case
from tests.checker.places import draw_parameters, draw_points
from tests.checker.tables import marked, read_table
from tests.sampling import sampled

ROWS = read_table("statements.txt")
PLACES_TO_BREAK, PLACES_TO_HOLD, PLACES_TO_COMPARE = 400, 6, 24
SEEDS = range(1, 9)


def read(row):
    domain, *assume = (part.strip() for part in row.heading.split(";"))
    text, *more = row.fields
    assumptions = parse_assumptions([*assume, *more])
    parser = Parser(text, dict(assumptions.unknowns), POINTS)
    whole = parser.whole(parser.sum if row.mark == "=" else parser.comparisons)
    expr = whole if row.mark == "=" else whole.args[0]
    generic = domain.endswith("generic")
    return Scope(parse_domain(domain.removesuffix("generic")), assumptions, (), generic), expr


def is_seen_to_fail(scope, comparison, count):
    rng = random.Random(0)
    pairs = (draw_points(scope.domain, 2, rng) for _ in range(count))
    return any(
        is_false(
            comparison, x, rng.choice([x, z, z]), draw_parameters("ab", scope.assumptions, rng)
        )
        for x, z in pairs
    )


@pytest.mark.parametrize("row", sampled(marked(ROWS, "+"), every=3))
def test_a_true_comparison_is_shown(row):
    scope, comparison = read(row)
    assert Context(scope).holds(comparison)


@pytest.mark.parametrize("row", marked(ROWS, "-!"), ids=str)
def test_a_false_comparison_is_not_shown(row):
    scope, comparison = read(row)
    assert not Context(scope).holds(comparison)


@pytest.mark.parametrize("row", marked(ROWS, "="), ids=str)
def test_a_normal_form_has_the_values_of_its_expression(row):
    scope, expr = read(row)
    for comparison in form_and_range(Context(scope), expr):
        assert not is_seen_to_fail(scope, comparison, PLACES_TO_COMPARE), comparison


@pytest.mark.thorough
def test_the_marks_of_the_table_agree_with_the_values():
    concrete = [row for row in marked(ROWS, "+") if "psd" not in row.heading]
    concrete = [row for row in concrete if "]] @ [[" not in row.fields[0]]  # beyond the reference
    assert not [str(row) for row in concrete if is_seen_to_fail(*read(row), PLACES_TO_HOLD)]
    false = marked(ROWS, "-")
    assert not [str(row) for row in false if not is_seen_to_fail(*read(row), PLACES_TO_BREAK)]


@pytest.mark.parametrize("seed", sampled(SEEDS, every=8))
def test_what_is_shown_of_random_expressions_is_true(seed):
    tested, false = run_case(seed)
    assert tested
    assert not false


def test_a_matrix_is_no_point():
    context = Context(Scope(parse_domain("R"), parse_assumptions([])))
    with pytest.raises(UnprovedError):
        context.require_within(parse_expression("[[1,0],[0,1]]"), parse_domain("R^n"))


@pytest.mark.parametrize(
    ("expr", "domain"),
    [(X, "R^2"), (X < Z, "R+"), (parse_expression("[[1,2],[3,4]]"), "R")],
    ids=str,
)
def test_only_a_number_has_a_normal_form(expr, domain):
    with pytest.raises(UnprovedError):
        Context(Scope(parse_domain(domain), parse_assumptions([]))).term(expr)


def test_only_a_comparison_holds():
    assert not Context(Scope(parse_domain("R+"), parse_assumptions([]))).holds(X + Z)


def test_the_normal_form_of_a_sum_with_an_unknown_matrix_can_be_read_back():
    assumptions = parse_assumptions(["psd(B)"])
    parser = Parser("sum(B @ x)", dict(assumptions.unknowns), POINTS)
    context, expr = Context(Scope(parse_domain("R^n"), assumptions)), parser.whole(parser.sum)
    assert context.equal(context.term(expr).expr(), expr)
