"""What is printed parses back to the same tree, and any text is read or refused."""

import contextlib
import pickle
import random
from fractions import Fraction

import pytest

from kernproof.claim import Expr, parse_claim, parse_expression
from kernproof.claim.expr import COMPARISONS, PI, E, X, Z, call, number, parameter
from kernproof.claim.numerals import read_rational, write_rational
from kernproof.claim.reading import claim_from_dict
from kernproof.errors import InputError

LEAVES = [X, Z, PI, E, number(1), number(2), Expr("num", (), Fraction(1, 10**7))]
LEAVES += map(parameter, ["a", "gamma", "np", "y", "e1"])
PIECES = (
    "x z y x' a T 1 2.5 e pi inf + - * / ^ ** @ ( ( ) ) [ ] , : < > == = | || ‖ _1 · ᵀ .T ² √ ' . "
    "exp( norm( dot( min( where( np. k(s,t)= .dot( [1,2] [[1,2],[3,4]] [0] [:1]"
).split()


def random_tree(rng, depth):
    def part():
        return random_tree(rng, depth - 1)

    forms = [
        lambda: rng.choice(LEAVES),
        lambda: call(rng.choice("+*"), *(part() for _ in range(rng.choice([2, 3])))),
        lambda: call(rng.choice("+*/^@"), part(), part()),
        lambda: call(rng.choice(["neg", "neg", "exp", "list"]), part()),
        lambda: call("where", call(rng.choice(COMPARISONS), part(), part()), part(), part()),
        lambda: rng.choice([part().entry(-1), Expr("slice", (part(),), (None, 2))]),
    ]
    return rng.choice(forms if depth else forms[:1])()


def test_a_tree_parses_back():
    rng = random.Random(0)
    for tree in (random_tree(rng, 3) for _ in range(600)):
        assert parse_expression(str(tree)) == tree


@pytest.mark.parametrize("formula", ["x·z/1e-700", "(x·z)^1e-700", "x·z/1e-3990"])
def test_a_long_decimal_stays_one_number(formula):
    claim = parse_claim(formula, "R")
    assert claim_from_dict(claim.to_dict()) == claim


@pytest.mark.parametrize("value", ["0", "-3/7", "1/8", "-1e-9", "120", "1e-700", f"1/{2**5000}"])
def test_a_number_reads_back(value):
    assert read_rational(write_rational(Fraction(value))) == Fraction(value)


def test_a_tree_survives_pickling():
    tree = parse_expression("exp(-a*norm(x[:2] - z[:2])^2)")
    assert {tree: 1}[pickle.loads(pickle.dumps(tree))] == 1


def test_any_text_is_refused_or_makes_a_claim_that_reads_back():
    rng, claims = random.Random(0), []
    for _ in range(4000):
        with contextlib.suppress(InputError):
            claims.append(parse_claim("".join(rng.choices(PIECES, k=rng.randrange(1, 7)))))
    assert len(claims) > 100
    for claim in claims:
        assert claim_from_dict(claim.to_dict()) == claim, claim.typed
