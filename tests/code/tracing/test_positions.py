import numpy as np
import pytest

from kernproof.claim.domains import parse_domain
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.libraries.from_callable import adapt_callable
from kernproof.code.trace import trace
from kernproof.code.tracing.session import UntraceableError
from kernproof.numeric.evaluate import gram

WEIGHTS = np.array([1.0] * 11 + [-1.0])
LONG = [1] * 300 + [-1]
SPLIT, FAR = np.int64(10), np.int64(5000)
SIDE = 4


def formula(function, style="pairwise"):
    specimen = np.zeros((2, 3) if style == "matrix" else 3)
    adapted = adapt_callable(function, {}, ())
    return trace(adapted, parse_domain("R^n"), Convention(style), specimen).formula


def counting(limit):
    def kernel(x, z):
        total, count = 0.0, 0
        for a, b in zip(x, z, strict=True):
            count += 1  # noqa: SIM113 (a plain int, unlike the counter of enumerate)
            total += -a * b if count > limit else a * b
        return total

    return kernel


def decaying(x, z):
    total, level = 0.0, 1.0
    for product in x * z:
        level *= 0.999
        total += product if level > 0.5 else -product
    return total


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, z: sum(WEIGHTS[i] * x[i] * z[i] for i in range(len(x))),
        lambda x, z: sum(LONG[i] * x[i] * z[i] for i in range(len(x))),
        lambda x, z: sum(w * a * b for w, a, b in zip(WEIGHTS, x, z, strict=False)),
        lambda x, z: sum(a for a, _ in zip(x * z, range(SIDE**4), strict=False)),
        lambda x, z: (WEIGHTS[: len(x)] * x) @ z,
        lambda x, z: LONG[x.shape[0]] * x @ z,
        lambda x, z: x[:SPLIT] @ z[:SPLIT],
        lambda x, z: x[-FAR:] @ z[-FAR:],
        lambda x, z: x[: 20 - len(x)] @ z[: 20 - len(x)],
        lambda x, z: sum(list(x * z)[: SIDE * SIDE]),
        lambda x, z: sum(list(x * z)[:FAR]),
        lambda x, z: np.roll(x, 35) @ z,
        lambda x, z: x @ z * (-1 if sum(1 for _ in x) == 9 else 1),
        lambda x, z: x @ z * (-1 if np.outer(x, z).size > 100 else 1),
        *map(counting, (10, 100_000, 500.0)),
        decaying,
    ],
)
def test_code_that_changes_its_ways_in_a_high_dimension_has_no_trace(kernel):
    with pytest.raises(UntraceableError, match="dimension"):
        formula(kernel)


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, z: 50_000 * x @ z,
        lambda x, z: sum(50_000 * x[i] * z[i] for i in range(len(x))) + 12,
        lambda x, z: sum((a > 5000) * (b > 5000) for a, b in zip(x, z, strict=True)) + 1,
        lambda x, z: x[0] * z[0] + x[1:] @ z[1:],
        lambda x, z: np.exp(-np.sum((x - z) ** 2) / (200 * len(x))),
        lambda x, z: (x @ z / len(x)) * np.linspace(0, 1, 100)[-1],
    ],
)
def test_code_that_does_the_same_in_every_dimension_keeps_its_trace(kernel):
    points = np.random.default_rng(0).normal(size=(3, 90))
    expected = [[kernel(x, z) for z in points] for x in points]
    np.testing.assert_allclose(gram(formula(kernel), points, None, {"n": 90}), expected)


def test_a_slice_of_the_batch_is_not_measured_against_the_dimension():
    def kernel(X, Z):
        matrix = X @ Z.T
        matrix[:, :] = X[:5] @ Z.T
        return matrix

    with pytest.raises(UntraceableError, match="size of the batch"):
        formula(kernel, "matrix")


def test_a_list_that_is_cut_at_a_computed_place_is_traced_past_it():
    side = 12

    def kernel(x, z):
        return x @ z - 2 * sum([a * b for a, b in zip(x, z, strict=True)][side * side :])

    with pytest.raises(UntraceableError, match="depends on the dimension"):
        formula(kernel)
