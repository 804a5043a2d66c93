"""Exact points of a domain and exact parameter values, edges and zeros first among them."""

from fractions import Fraction

from kernproof.checker.witness.check import meets

# Binary fractions, which mpmath holds exactly.
NUMBERS = [
    Fraction(t) for t in "0 1 -1 2 -2 1/2 -1/2 3 -3 1/4 3/4 -3/4 3/2 -5/4 5 1/64 7/2".split()
]
FREE_SIZES = (1, 2, 3)
DRAWS = 2000


def draw_entry(line, rng):
    ends = [end for end in (line.low, line.high) if end is not None]
    near = [end + step for end in ends for step in (0, 0, Fraction(1, 64), Fraction(-1, 64))]
    return rng.choice(line.values or [t for t in NUMBERS + near if t in line])


def _draw_block(block, size, rng):
    if block.kind == "box":
        return [draw_entry(block.line, rng) for _ in range(size)]
    if block.kind == "simplex":
        cuts = sorted(Fraction(rng.randrange(9), 8) for _ in range(size - 1))
        return [high - low for low, high in zip([0, *cuts], [*cuts, 1], strict=True)]
    plane = [rng.choice(NUMBERS) for _ in range(size - (block.kind == "sphere"))]
    square = sum(t * t for t in plane)
    if block.kind == "ball":
        return [t / (1 + square) * Fraction(63, 32) for t in plane]
    return [2 * t / (1 + square) for t in plane] + [(square - 1) / (1 + square)]


def draw_points(domain, count, rng):
    free = rng.choice(FREE_SIZES) + (domain.blocks[0].kind == "sphere")
    points = [
        tuple(
            Fraction(t) for each in domain.blocks for t in _draw_block(each, each.size or free, rng)
        )
        for _ in range(count)
    ]
    assert all(point in domain for point in points)
    return points


def draw_parameters(names, assumptions, rng, given=()):
    for _ in range(DRAWS):
        values = {name: rng.choice(NUMBERS) for name in (*names, *assumptions.parameters)}
        whole = all(values[name].denominator == 1 for name in assumptions.integers)
        if whole and all(meets(each, values) for each in (*assumptions.comparisons, *given)):
            return values
    raise AssertionError(f"no values drawn for {assumptions.texts}")
