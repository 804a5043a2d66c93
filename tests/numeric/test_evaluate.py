import itertools
import subprocess
import sys
import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kernproof.claim import parse_expression
from kernproof.numeric.evaluate import at_points, constant, diagonal, gram, grams, paired
from tests.checker.test_balls import FORMULAS, VECTOR_FORMULAS
from tests.reference_evaluator import reference_value

VALUES = [0, 1, -1, 2, -3, 0.5, -0.5, 2.25, -1.25, 12]


def assert_agrees_with_mpmath(text, points):
    expr = parse_expression(text)
    with mp.workdps(25):
        values = [reference_value(expr, x, z) for x, z in itertools.product(points, points)]
    expected = [np.nan if value is None else float(value) for value in values]
    accuracy = 1e-8 if "hyperu" in text else 1e-11  # SciPy's own
    np.testing.assert_allclose(gram(expr, points).ravel(), expected, rtol=accuracy, atol=1e-14)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [*FORMULAS, "log(x)^0", "1^log(x)", "where(log(x) > 0, 1, 2)"])
def test_each_function_agrees_with_mpmath(text):
    assert_agrees_with_mpmath(text, [[value] for value in VALUES])


@pytest.mark.parametrize("text", VECTOR_FORMULAS)
def test_vectors_agree_with_mpmath(text):
    assert_agrees_with_mpmath(text, [VALUES[i : i + 3] for i in range(8)] + [[0, 0, 0]])


@pytest.mark.parametrize(
    ("text", "metric", "factor"),
    [
        ("norm(x-z)", "euclidean", 1),
        ("norm((z-x)/2)", "euclidean", 0.5),
        ("sum((x-z)^2)", "sqeuclidean", 1),
        ("dot(x-z, x-z)", "sqeuclidean", 1),
        ("norm(x-z, 1)", "cityblock", 1),
        ("1 - sum(x*z)/(norm(x)*norm(z))", "cosine", 1),
    ],
)
def test_large_batches_keep_the_accuracy_of_close_pairs(text, metric, factor):
    rng = np.random.default_rng(0)
    xs = rng.standard_normal((500, 12)) + 1000
    zs = np.vstack([xs[:200], xs[:200] + 1e-7, rng.standard_normal((10, 12))])
    expected = factor * cdist(xs, zs, metric)
    tolerance = 1e-14 * (metric == "cosine")
    np.testing.assert_allclose(gram(parse_expression(text), xs, zs), expected, 1e-12, tolerance)


@pytest.mark.parametrize("text", ["exp(-norm(x-z)^2)", "dot(x,z)^2", "sum(min(x,z))"])
def test_memory_does_not_grow_with_pairs_times_dimension(text):
    points = np.random.default_rng(0).random((300, 200))
    tracemalloc.start()
    gram(parse_expression(text), points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 300 * 200 * 8 / 10


def test_every_way_of_pairing_points_gives_the_same_values():
    expr, values = parse_expression("(dot(x,z) + c)^2 + x[0]"), {"c": 0.5}
    sets = np.random.default_rng(0).standard_normal((2, 4, 3))
    xs, zs = sets
    expected = (xs @ zs.T + 0.5) ** 2 + xs[:, :1]
    np.testing.assert_allclose(gram(expr, xs, zs, values), expected)
    np.testing.assert_allclose(paired(expr, xs, zs, values), np.diag(expected))
    np.testing.assert_allclose(diagonal(expr, xs, values), np.diag(gram(expr, xs, None, values)))
    each = grams(expr, sets, {"c": np.array([0.5, 2])})
    np.testing.assert_allclose(each[1], gram(expr, zs, None, {"c": 2}))


def test_expressions_of_one_point_or_none():
    points = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    np.testing.assert_array_equal(at_points(parse_expression("2*z"), points), 2 * points)
    np.testing.assert_array_equal(at_points(parse_expression("sum(x)"), points), [3, 7, 11])
    np.testing.assert_array_equal(gram(parse_expression("3"), points), np.full((3, 3), 3))
    assert constant(parse_expression("c^2 + 1"), {"c": 2}) == 5
    assert gram(parse_expression("dot(x,z)"), np.empty((0, 2)), points).shape == (0, 3)


@pytest.mark.parametrize(
    "text", ["acos(dot(x,z))", "sqrt(1 - dot(x,z)^2)", "(dot(x,x) - 2*dot(x,z) + dot(z,z))^0.5"]
)
def test_rounding_makes_no_nan_on_the_sphere(text):
    points = np.random.default_rng(0).standard_normal((200, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    np.testing.assert_array_equal(np.diag(gram(parse_expression(text), points)), 0)


def test_a_search_without_special_functions_loads_no_scipy_and_no_z3():
    program = (
        "import sys; from kernproof.claim import parse_claim;"
        "from tests.witness_search import find_witness;"
        "assert find_witness(parse_claim('tanh(a*dot(x,z))', assume='a > 0'));"
        "assert not {'scipy', 'sympy', 'z3'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
