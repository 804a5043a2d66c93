import math

import numpy as np
import pytest

from kernproof.claim.domains import parse_domain
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.trace import trace
from kernproof.code.tracing.session import UntraceableError
from kernproof.numeric.evaluate import gram
from tests.code.tracing import programs


def formula(function, domain="R^3", specimen=np.zeros(3)):  # noqa: B008
    return trace(
        adapt_callable(function, {}, ()), parse_domain(domain), Convention("pairwise"), specimen
    ).formula


def values(function, points):
    return np.array([[function(x, z) for z in points] for x in points], dtype=float)


@pytest.mark.parametrize(
    "seeds", [range(80), pytest.param(range(80, 5000), marks=pytest.mark.thorough)]
)
def test_the_trace_of_a_random_program_is_its_code(seeds):
    compared = 0
    for seed in seeds:
        program = programs.random_program(seed, (*programs.PORTABLE, *[programs.NUMPY_ONLY] * 2))
        kernel, points = program.kernel(programs.NUMPY), programs.points(seed)
        try:
            with np.errstate(all="ignore"):
                expected = values(kernel, points)
        except (TypeError, OverflowError):  # NumPy has no such operation for these types
            continue
        try:
            adapted, style = adapt_callable(kernel, {}, ()), Convention("pairwise")
            found = trace(adapted, parse_domain("R^3"), style, np.zeros(3))
            traced = programs.traced_gram(found, points)
        except UntraceableError:
            continue
        np.testing.assert_allclose(  # terms of 1e7 may cancel
            traced, expected, atol=1e-7, err_msg=program.source
        )
        compared += 1
    assert compared > 0.7 * len(seeds)


def writes_to_a_mask(x, z):
    mask = x > 0
    mask[0] = z[0]
    mask += z > 1
    return mask.sum()


def counts_in_a_byte(x, z):
    counts = np.zeros(3, np.uint8)
    counts[x > 0] = 200
    counts += (z > 0) * np.uint8(100)
    return counts.mean()


@pytest.mark.parametrize(
    "kernel",
    [
        writes_to_a_mask,
        counts_in_a_byte,
        lambda x, z: (math.fabs(x[0]) > 1) + (math.fabs(z[0]) > 1),
        lambda x, z: np.dot(np.int8(100), np.int8(2)) * x[0] * z[0],
        lambda x, z: np.array([x[0] > 0, x[1]]) @ np.array([z[0] > 0, z[1]]),
        lambda x, z: np.hypot((x > 0) * np.int16(300), z > 0).sum(),
    ],
)
def test_types_are_followed(kernel):
    points = programs.points(0)
    np.testing.assert_allclose(gram(formula(kernel), points), values(kernel, points), rtol=1e-6)


@pytest.mark.parametrize(("specimen", "value"), [(0.0, 2), (np.float64(0), 1)])
def test_comparisons_of_python_floats_add_as_numbers(specimen, value):
    assert gram(formula(lambda x, z: (x > 0) + (z > 0), "R", specimen), np.ones((1, 1))) == value


def test_a_count_of_entries_wraps_in_a_high_dimension():
    def kernel(x, z):
        return (x > 0).astype(np.int8) @ (z > 0).astype(np.int8)

    assert gram(formula(kernel, "R^n"), np.ones((1, 130))) == kernel(*np.ones((2, 130))) == -126
    with pytest.raises(UntraceableError, match="may overflow"):
        formula(lambda x, z: 2 ** np.sum((x > 0) & (z > 0)), "R^n")
