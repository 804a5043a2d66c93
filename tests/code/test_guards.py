"""A guard against rounding neither refutes nor costs the proof. A real cap or floor refutes."""

import numpy as np
import pytest

import kernproof as kp
from kernproof.code.tracing.session import UntraceableError

norm = np.linalg.norm
SINGLE = np.finfo(np.float32).eps


def squares(A, B):
    return (A**2).sum(1)[:, None] + (B**2).sum(1)[None, :] - 2 * A @ B.T


def matern(r):
    return (1 + np.sqrt(3) * r) * np.exp(-np.sqrt(3) * r)


def sinc_with_its_series(x, z):
    d = np.abs(x - z)
    return np.where(d < 1e-4, 1 - d**2 / 6, np.sin(d) / np.where(d < 1e-4, 1, d))


def gower_matern(A, B, scales=(1.0, 1.0, 1.0)):
    U, V = A[:, :2] / scales[:2], B[:, :2] / scales[:2]
    r = np.sqrt(5 * np.maximum(squares(U, V) + (A[:, 2:] != B[:, 2:].T) / scales[2], 1e-36))
    return (1 + r + r**2 / 3) * np.exp(-r)


def scaled_matern(A, B, scale=1.0):
    return matern(np.sqrt(np.maximum(squares(A / scale, B / scale), 1e-12)))


def cosine(x, z):
    return x @ z / (norm(x) * norm(z) + SINGLE)


def case(name, kernel, domain=None, slow=True, **options):
    marks = [pytest.mark.thorough] * slow
    return pytest.param(kernel, {"domain": domain, **options}, id=name, marks=marks)


GUARDED = [
    case("floor", lambda A, B: matern(np.sqrt(np.maximum(squares(A, B), 1e-36))), slow=False),
    case("floor on a scaled distance", scaled_matern, parameters={"scale": "(0,inf)"}),
    case("floor on a root", lambda x, z: np.exp(-np.maximum(norm(x - z), 1e-6))),
    case("floor in Python", lambda x, z: np.exp(-max(abs(x - z), 1e-7)), "R"),
    case("clip from below", lambda A, B: np.exp(-np.sqrt(np.clip(squares(A, B), 1e-12, None)))),
    case("clip on both sides", lambda x, z: np.exp(-np.clip((x - z) ** 2, 1e-12, 1e12)), "R"),
    case("epsilon under a root", lambda x, z: matern(np.sqrt(np.sum((x - z) ** 2) + 1e-12))),
    case("epsilon on a distance", lambda x, z: matern(norm(x - z) + 1e-8)),
    case("epsilon on a difference", lambda x, z: np.exp(-norm(x - z + 1e-6)), slow=False),
    case("epsilon in a square", lambda x, z: np.exp(-((x - z + 1e-6) ** 2)), "R"),
    case("epsilon on a divisor", lambda x, z: 2 * x * z / (x + z + 1e-8), "(0,inf)"),
    case("floor on a divisor", lambda x, z: min(x, z) / max(max(x, z), 1e-9), "(0,inf)"),
    case("stand-in for 0", lambda x, z: matern(np.where(x == z, 1e-10, abs(x - z))), "R"),
    case("edge", lambda x, z: np.pi - np.arccos(np.clip(x @ z, -1 + 1e-9, 1 - 1e-9)), "S^2"),
    case("wide edge", lambda x, z: np.exp(-np.arccos(np.clip(x @ z, -1 + 1e-6, 1 - 1e-6))), "S^2"),
    case("shrunk argument", lambda x, z: np.pi - np.arccos((1 - 1e-7) * (x @ z)), "S^2"),
    case("cap", lambda x, z: 1 / np.cosh(np.clip(x - z, -700, 700)), "R", slow=False),
    case("cap on an exponent", lambda x, z: np.exp(-np.minimum(np.sum((x - z) ** 2), 50))),
    case("floor on an exponent", lambda x, z: np.exp(np.maximum(-np.sum((x - z) ** 2), -700))),
    case("floor on the result", lambda x, z: np.maximum(np.exp(-((x - z) ** 2)), 1e-300), "R"),
    case("cut-off", lambda x, z: np.where(abs(x - z) > 40, 0, np.exp(-abs(x - z))), "R"),
    case("series", sinc_with_its_series, "R"),
    case("mixed", gower_matern, "R^2 x {1,2,3}", parameters={"scales": "(0,inf)^3"}),
]
INVALID = [
    case("floor", lambda x, z: np.exp(-max(abs(x - z), 0.3)), "R", slow=False),
    case("small floor", lambda x, z: np.exp(-max(abs(x - z), 1e-3)), "R"),
    case("cap", lambda x, z: np.exp(-min((x - z) ** 2, 0.5)), "R", slow=False),
    case("high cap", lambda x, z: np.exp(-min((x - z) ** 2, 9)), "R"),
    case("cap on a product", lambda x, z: np.minimum(x * z, 700), "R"),
    case("cap on a growing exponent", lambda x, z: np.exp(np.minimum(x * z, 50)), "R"),
    case("cut-off", lambda x, z: np.where(abs(x - z) > 2, 0, np.exp(-((x - z) ** 2))), "R"),
    case("rectifier", lambda x, z: np.maximum(x @ z, 1e-9), "R^3"),
    case("clip well inside", lambda x, z: np.pi - np.arccos(np.clip(x @ z, -0.9, 0.9)), "S^2"),
    case("beside a clip", lambda x, z: np.exp(-(np.arccos(min(x @ z, 1 - 1e-6)) ** 2)), "S^2"),
    case("added term", lambda x, z: x * z - 1e-6, "R", slow=False),
    case("tiny added term", lambda x, z: x * z - 1e-12, "R"),
    case("beside a guard", lambda x, z: np.exp(-(np.maximum(norm(x - z), 1e-9) ** 3)), slow=False),
    case("beside an undefined point", lambda x, z: np.tanh(3 * cosine(x, z)), "R^2"),
    case("thin plate", lambda x, z: (x - z) ** 2 * np.log(abs(x - z) + 1e-12), "R"),
]
UNDEFINED = [
    case("cosine", cosine, "R^2", slow=False),
    case("cosine with a floor", lambda x, z: x @ z / max(norm(x) * norm(z), 1e-8), "R^2"),
    case("sinc", lambda x, z: np.sin(abs(x - z)) / (abs(x - z) + 1e-12), "R"),
]


def check(kernel, options):
    return kp.check(kernel, timeout=60, **options)


def guard_notes(verdict):
    return [note for note in verdict.notes if "guard" in note]


@pytest.mark.parametrize(("kernel", "options"), GUARDED)
def test_a_guard_does_not_cost_the_proof(kernel, options):
    verdict = check(kernel, options)
    assert verdict.status == "proved", verdict
    assert guard_notes(verdict)


@pytest.mark.parametrize(("kernel", "options"), INVALID)
def test_a_real_fault_refutes(kernel, options):
    verdict = check(kernel, options)
    assert verdict.status == "refuted", verdict


@pytest.mark.parametrize(("kernel", "options"), UNDEFINED)
def test_where_only_a_guard_gives_a_value_it_is_undecided(kernel, options):
    verdict = check(kernel, options)
    assert verdict.status == "undecided", verdict
    assert "where the guard makes it 0" in " ".join(str(verdict).split())


@pytest.mark.thorough
@pytest.mark.parametrize(("kernel", "options"), [*GUARDED, *UNDEFINED[:2]])
def test_a_guard_does_not_refute_code_that_is_only_run(kernel, options, monkeypatch):
    def refuse(*_):
        raise UntraceableError("it is compiled")

    monkeypatch.setattr("kernproof.code.traced_formula.trace", refuse)
    verdict = check(kernel, options)
    assert verdict.status == "undecided", verdict


def test_a_kernel_that_is_valid_with_its_guard_is_proved_as_it_stands():
    verdict = check(lambda x, z: x / (abs(x) + 1e-9) * z / (abs(z) + 1e-9), {"domain": "R"})
    assert verdict.status == "proved"
    assert not guard_notes(verdict)


def test_a_floor_as_wide_as_the_length_scale_is_no_guard():
    verdict = kp.check(lambda x, z: np.exp(-np.maximum((x - z) ** 2, 1e-6) / 1e-6), "R", timeout=60)
    assert verdict.status != "proved"


def test_the_epsilon_of_single_precision_is_a_guard_in_code_that_is_only_run():
    def kernel(x, z):
        return float(x @ z) / (norm(x) * norm(z) + np.finfo(np.float32).eps)

    assert kp.check(kernel, "R^2", timeout=60).status == "undecided"


@pytest.mark.parametrize(
    ("scale", "cap", "status"), [(1, 1e8, "proved"), (1, 1e3, "refuted"), (1e7, 1e8, "refuted")]
)
def test_a_cap_is_a_guard_only_a_million_scales_away(scale, cap, status):
    def kernel(x, z):
        return np.cos(np.minimum(np.abs(x - z), cap) / scale)

    assert kp.check(kernel, "R", timeout=None).status == status
