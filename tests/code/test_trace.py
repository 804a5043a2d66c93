import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import distance

from kernproof.claim.domains import parse_domain
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.trace import trace
from kernproof.code.tracing.constants import recognise
from kernproof.code.tracing.functions import NUMPY
from kernproof.code.tracing.session import UntraceableError
from kernproof.code.tracing.special import MATH, SPECIAL
from kernproof.numeric.evaluate import gram

POINTS = np.random.default_rng(0).uniform(0.1, 0.9, (4, 3))
MATRIX = np.array([[1.0, 2.0], [0.0, -1.5], [3.0, 1.0]])


def formula(function, domain="R^3", style="pairwise"):
    specimen = POINTS if style == "matrix" else POINTS[0] if "^" in domain else POINTS[0, 0]
    adapted = adapt_callable(function, {}, ())
    return trace(adapted, parse_domain(domain), Convention(style), specimen).formula


def assert_faithful(function):
    expected = [[function(x, z) for z in POINTS] for x in POINTS]
    np.testing.assert_allclose(gram(formula(function), POINTS), expected, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (lambda x, z: x[0] * z[0] + x[1] * z[1] + x[2] * z[2], "dot(x,z)"),
        (lambda x, z: np.sqrt(x @ x + z @ z - 2 * x @ z), "norm(x-z)"),
        (lambda x, z: np.linalg.norm(x / [1, 2, 3] - z / [1, 2, 3]), "norm((x-z)/[1,2,3])"),
        (lambda x, z: np.abs(x - z).max(), "norm(x-z, inf)"),
        (lambda x, z: distance.minkowski(x, z, 3), "norm(x-z, 3)"),
        (lambda x, z: np.prod(np.cos(x - z)), "prod(cos(x-z))"),
        (lambda x, z: x[:2] @ z[:2] + x[2] * z[2] ** 2, "dot(x[:2],z[:2]) + x[2]*z[2]^2"),
        (lambda x, z: np.cos((x - z) @ MATRIX).sum(), "sum(cos((x-z) @ [[1,2], [0,-1.5], [3,1]]))"),
    ],
)
def test_formulas_read_as_a_person_writes_them(function, text):
    assert str(formula(function)) == text
    assert_faithful(function)


def plain_functions():
    for module, table in ((np, NUMPY), (math, MATH), (scipy.special, SPECIAL)):
        for name in table:
            function = getattr(module, name, None)
            if (
                isinstance(function, np.ufunc)
                and not function.signature
                and name not in ("gcd", "lcm", "isfinite", "isnan", "isinf")
            ):
                yield pytest.param(function, function.nin, id=f"{module.__name__}.{name}")
            elif module is math and function and name not in ("dist", "fsum", "prod"):
                yield pytest.param(
                    function, 1 + (name in ("pow", "hypot", "atan2")), id=f"math.{name}"
                )


@pytest.mark.parametrize(("function", "arity"), [*plain_functions()])
def test_each_function_means_what_its_library_means(function, arity):
    shift = 1 if "acosh" in function.__name__ or "arccosh" in function.__name__ else 0
    first = 2 if function is scipy.special.kn else None
    if arity == 1:
        assert_faithful(lambda x, z: 1.0 * function(x[0] + shift))
    else:
        constants = (0.5, 1.5)[: arity - 2]
        assert_faithful(lambda x, z: 1.0 * function(*constants, first or x[0] + shift, z[1]))


@pytest.mark.parametrize("metric", ["cosine", "chebyshev", "cityblock", "hamming", "euclidean"])
def test_each_metric_means_what_scipy_means(metric):
    assert_faithful(lambda x, z: distance.cdist([x], [z], metric)[0, 0])


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / 2.5 - b / 2.5,
    lambda a, b: 3 * a - 3 * b,
    lambda a, b: -a / (1 + b**2),
    lambda a, b: 0 * a + b,
    lambda a, b: a * [1, 1, 1] + np.array([2.0, 0.0, -1.0]),
    lambda a, b: np.sum(a * b),
    lambda a, b: np.sum(-2 * a / 3),
    lambda a, b: np.prod(a),
    lambda a, b: np.sqrt(np.sum((a / 0.5) ** 2)),
    lambda a, b: np.sqrt(2 * np.abs(a) ** 2 / 3),
    lambda a, b: np.maximum(np.sum(a**2) + np.sum(b**2) - 2 * np.sum(a * b), 0),
    lambda a, b: np.where(a < b, np.sin(b - a), np.sin(a - b)),
    lambda a, b: np.where(np.linalg.norm(np.ravel(a - b)) == 0, 1, np.exp(a - b)),
    lambda a, b: np.max(np.abs(a)) + np.min(b),
    lambda a, b: ((a > b) | (a < 0.5)) * b,
    lambda a, b: MATRIX @ np.tanh((a + np.zeros(3)) @ MATRIX),
    lambda a, b: np.flip(a),
    lambda a, b: np.add.reduce(np.ravel(a > b)),
    lambda a, b: np.r_[1, a, 2.5] @ np.r_[b, [1, 2]] if np.shape(a) == np.shape(b) else a,
    lambda a, b: np.subtract.reduce(np.c_[np.ravel(a), np.ravel(a) ** 2], axis=1),
    lambda a, b: np.tile(a, (2, 1)).sum(),
    lambda a, b: MATRIX @ np.linalg.solve(MATRIX[:2], (a + np.zeros(3))[:2]),
]


@pytest.mark.parametrize("step", STEPS)
def test_each_step_keeps_its_value(step):
    assert_faithful(lambda x, z: np.sum(step(x, z)))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 9), st.integers(0, 9)), max_size=3)
)
def test_random_programs_keep_their_values(program):
    def function(x, z):
        values = [x, z]
        for step, first, second in program:
            values.append(step(values[-1 - first % len(values)], values[second % len(values)]))
        return np.sum(values[-1])

    assert_faithful(function)


def remembers(x, z, seen={}):  # noqa: B006
    seen[len(seen)] = 1
    return x @ z


def overwrites(x, z):
    x -= z
    return x @ x


@pytest.mark.parametrize(
    ("function", "style", "reason"),
    [
        (lambda x, z: x @ z if x[0] > 0 else 0, "pairwise", "branches on a value"),
        (lambda x, z: (x @ z).item(), "pairwise", "into a float"),
        (lambda x, z: x @ z * (time.time() > 0), "pairwise", "calls time"),
        (lambda x, z: x @ z + 0 * np.random.rand(), "pairwise", "calls"),
        (lambda x, z: x @ z * (id(x) > 0), "pairwise", "uses id"),
        (lambda x, z: x.astype(np.float16) @ z, "pairwise", "converts values"),
        (lambda x, z: np.sort(x) @ z, "pairwise", "calls numpy.sort"),
        (lambda x, z: np.sum(x[x > 0]), "pairwise", "selects entries"),
        (lambda x, z: x @ z * (x.__class__ is not list), "pairwise", "type of a value"),
        (lambda x, z: x @ np.linalg.solve(np.outer(x, z), z), "pairwise", "solves a system"),
        (lambda x, z: np.float64(x @ z), "pairwise", "compiled code"),
        (remembers, "pairwise", "keeps state"),
        (overwrites, "pairwise", "outlives the call"),
        (lambda X, Z: X @ Z.T / X.max(), "matrix", "rest of the batch"),
        (lambda X, Z: X @ Z.T * np.sqrt(len(X)), "matrix", "rest of the batch"),
        (lambda X, Z: X @ Z.T * (1 - len(X) // 10**6), "matrix", "size of the batch"),
        (lambda X, Z: X @ Z.T * (X.size < 10**6), "matrix", "size of the batch"),
        (lambda X, Z: X[: 10**6] @ Z.T, "matrix", "size of the batch"),
        (lambda X, Z: [(i < 99) * Z @ x for i, x in enumerate(X)], "matrix", "size of the batch"),
    ],
)
def test_it_gives_up_and_says_why(function, style, reason):
    with pytest.raises(UntraceableError, match=reason):
        formula(function, style=style)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (5 / 3, "5/3"),
        (math.sqrt(5), "sqrt(5)"),
        (-2 * math.pi**2, "-2*pi^2"),
        (0.1 + 0.2, "0.3"),
        (math.sqrt(3) / 0.7, "10*sqrt(3)/7"),
        (2.2360679775, "2.2360679775"),
        (5 / 3 + 1e-13, "1.6666666666667667"),
    ],
)
def test_constants(value, text):
    assert str(recognise(value)) == text


def test_threads_trace_at_once_and_no_module_changes():
    modules = (math, np, distance, sys.modules[__name__])
    before = [dict(vars(module)) for module in modules]

    def traced(rate):
        assert type(math.exp(1.0)) is float
        return str(formula(lambda x, z: math.exp(-rate * distance.euclidean(x, z))))

    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(traced, range(2, 22)))
    assert texts == [f"exp(-{rate}*norm(x-z))" for rate in range(2, 22)]
    for module, names in zip(modules, before, strict=True):
        assert all(vars(module)[name] is value for name, value in names.items())
