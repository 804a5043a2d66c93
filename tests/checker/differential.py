"""Random expressions, and what the checker says of them against their values in mpmath.

For a long run: python -m tests.checker.differential FIRST_SEED COUNT
"""

import random
import sys
from functools import lru_cache

import mpmath as mp
from flint import ctx

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.failure import UnprovedError
from kernproof.checker.witness.ball_numbers import ImpreciseError, UndefinedError
from kernproof.checker.witness.balls import BallEvaluator
from kernproof.claim import parse_assumptions, parse_domain, parse_expression
from kernproof.claim.expr import call, lift
from kernproof.errors import InputError
from kernproof.samples import SAMPLING
from tests.checker.places import draw_parameters, draw_points
from tests.reference_evaluator import reference_value

DIGITS = 40
ROUNDING = mp.mpf(10) ** -20
PLACES = 8

LINES = "R R R+ (0,inf) (-inf,0) [0,1] (0,1) [-1,1] (-1,1) [-2,-1] Z N N+ {0,1} {-1,1} {-1,0,2}"
SPACES = "R^2 [0,1]^2 Z^2 S^1 S^2 ball^2 simplex^2 simplex^3 {0,1}^2 Rx(0,inf)"
FAMILIES = "R^n R+^n (0,inf)^n [-1,1]^n (-inf,0)^n N^n {0,1}^n {-1,1}^n S^n ball^n simplex^n"
ASSUMPTIONS = [
    *([], [], ["a > 0"], ["a >= 0", "b >= 0"], ["a < 0", "b > 0"], ["0 <= a <= 1", "b != 0"]),
    *(["integer(a)"], ["integer(a, b)", "a >= 0"], ["integer(b)", "b < 0", "a > 0"]),
    *(["a*b >= 1"], ["a == 2*b"], ["a^2 == 1"], ["a/b > 0"], ["a^2 + b^2 <= 1"], ["a < b"]),
]
CONSTANTS = "0 1 1 2 2 3 (1/2) (-1) (3/2) pi (pi/2) e a a b".split()
EXPONENTS = "2 2 3 (-1) (-2) (1/2) (3/2) (-1/2) (1/3) 0 a b (a+1) (a-1) (2*a) (a+b) (-a)".split()
FUNCTIONS = (
    "abs abs abs sqrt sqrt exp exp log log sign floor sin cos tan asin acos atan sinh cosh tanh "
    "asinh sinc erf erfc gamma factorial"
).split()
PAIRS = "min max min max gcd lcm binomial besselj besseli besselk delta".split()
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")


def _grow(leaves, rng, count, pairs=PAIRS):
    """Expressions that share their parts, so that much cancels."""
    grown = []

    def part():
        return rng.choice(rng.choice([leaves, grown[-3:] or leaves, grown or leaves, CONSTANTS]))

    for _ in range(count):
        forms = [
            f"({part()} {rng.choice('+-')} {part()})",
            f"({part()} {rng.choice('+-**/')} {part()})",
            f"({part()} {rng.choice('-**/')} {part()})",
            f"({part()}^{rng.choice(EXPONENTS)})",
            f"({part()}^{rng.choice([*EXPONENTS, part(), part(), part()])})",
            f"{rng.choice(FUNCTIONS)}({part()})",
            f"{rng.choice(FUNCTIONS)}({part()})",
            f"{rng.choice(pairs)}({part()}, {part()})",
            f"where({part()} {rng.choice(RELATIONS)} {part()}, {part()}, {part()})",
        ]
        grown.append(rng.choice(forms))
    return grown


def draw_case(rng):
    """A scope, and the texts of some numbers in it."""
    domain = parse_domain(rng.choice(rng.choice([LINES, LINES, SPACES, FAMILIES]).split()))
    generic = len(domain.blocks) == 1 and domain.dimension != 1 and rng.random() < 0.3
    leaves = ["x", "z", "x", "z", "(x - z)", "(x*z)"]
    if domain.dimension != 1:
        vectors = leaves + _grow(leaves, rng, 4, PAIRS[:-1])
        reductions = (
            "sum({}) sum({}) prod({}) min({}) max({}) norm({}) norm({},1) dot({},z)".split()
        )
        leaves = [rng.choice(reductions).format(rng.choice(vectors)) for _ in range(4)]
        leaves += [rng.choice(reductions).format(vectors[-1]), "dot(x,z)", "sum(x^2)"]
        leaves += ["x[0]", "x[1]", "z[-1]"] if domain.dimension and not generic else []
    scope = Scope(domain, parse_assumptions(rng.choice(ASSUMPTIONS)), generic=generic)
    return scope, leaves + _grow(leaves, rng, 8)


def statements(context, expr, others):
    """All that the checker says of one expression, as comparisons. Each says that it is defined."""
    try:
        context.term(expr)
    except UnprovedError:
        return
    for other in (0, 1, *others):
        for relation in ("==", ">=", ">", "<=", "!="):
            if context.holds(comparison := call(relation, expr, other)):
                yield comparison
    if context.normal.is_integer(expr):
        yield call("==", expr, call("floor", expr + lift(1) / 4))
    yield from form_and_range(context, expr)


def form_and_range(context, expr):
    term = context.term(expr)
    yield call("==", expr, term.expr())
    bounds = context.signs.range(term)
    if not isinstance(bounds.low, float):
        yield call(">" if bounds.low_open else ">=", expr, bounds.low)
    if not isinstance(bounds.high, float):
        yield call("<" if bounds.high_open else "<=", expr, bounds.high)


@lru_cache(maxsize=4096)
def _value(expr, x, z, parameters):
    return reference_value(expr, x, z, dict(parameters))


def is_false(comparison, x, z, parameters):
    """mpmath finds the suspects; balls clear those that come of rounding at a jump or a pole."""
    with mp.workdps(DIGITS):
        left, right = (_value(side, x, z, (*parameters.items(),)) for side in comparison.args)
        if left is not None and right is not None:
            gap = left - right
            sign = 0 if abs(gap) <= ROUNDING * (1 + abs(left)) else mp.sign(gap)
            if {"==": sign == 0, "!=": sign != 0}.get(comparison.op, False):
                return False
            if sign == {">": 1, "<": -1}.get(comparison.op[0]):
                return False
    try:
        with ctx.workprec(256):
            return BallEvaluator(parameters)(comparison, x, z) == 0
    except UndefinedError:
        return True
    except ImpreciseError:
        return False


def run_case(seed):
    """The number of statements that were tested, and the false ones."""
    rng = random.Random(seed)
    scope, texts = draw_case(rng)
    places = [
        (points[0], points[rng.random() < 0.75], draw_parameters("ab", scope.assumptions, rng))
        for points in (draw_points(scope.domain, 2, rng) for _ in range(PLACES))
    ]
    try:
        exprs = list(dict.fromkeys(map(parse_expression, texts)))
    except InputError:  # a number past the limit
        return 0, []
    context = Context(scope, SAMPLING)
    said = [each for e in exprs[-8:] for each in statements(context, e, rng.sample(exprs, 1))]
    return len(said), [
        f"seed {seed}, {scope.domain}, {scope.assumptions.texts}: {comparison} fails at {place}"
        for comparison in said
        for place in [next((each for each in places if is_false(comparison, *each)), None)]
        if place
    ]


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(*run_case(seed)[1], sep="\n", end="", flush=True)
