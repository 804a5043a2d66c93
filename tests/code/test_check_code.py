import json
import time

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as gp

import kernproof as kp
from kernproof import kernels
from kernproof.cli import main
from kernproof.code.evaluator import batch_evaluator
from kernproof.testing import assert_valid_kernel, fuzz
from tests.corpus.user_kernels import CASES


def polynomial(x, z, c=1.0, degree=2):
    return (x @ z + c) ** degree


def notes(verdict):
    return "\n".join(verdict.notes)


def test_the_verdict_says_what_ranged_and_what_was_held():
    verdict = kp.check(polynomial, "R^2", parameters={"c": "[0,inf)"})
    assert (verdict.status, verdict.claim.text) == ("proved", "(dot(x,z) + c)^2")
    assert verdict.notes == ("ranged: c in [0,inf)", "held fixed: degree = 2")
    assert kp.verify(json.dumps(verdict.to_dict())).status == "proved"


def test_a_parameter_ranges_by_assumption_or_is_held():
    assert (
        kp.check(polynomial, "R^2", ["c >= 0", "integer(degree)", "degree >= 1"]).status == "proved"
    )
    assert kp.check(polynomial, "R^2", parameters={"c": (-1, 1)}).witness.parameters["c"] < 0
    assert kp.check(polynomial, "R^2", parameters={"c": -1}).status == "refuted"


def test_recognised_constants_are_reported():
    verdict = kp.check(lambda x, z: 5 / 3 * np.sqrt(5) * x * z, "R")
    assert "sqrt(5)" in notes(verdict)


def test_a_value_outside_its_bounds_is_checked_too():
    verdict = kp.check(gp.ConstantKernel(-1.0), "R")
    assert (verdict.status, verdict.to_dict(hints=False)["kernel"]) == ("refuted", "ConstantKernel")


def test_the_bounds_decide_and_not_the_present_value():
    assert kp.check(gp.ConstantKernel(1.0, (0.5, 2)), "R").status == "proved"
    verdict = kp.check(gp.ConstantKernel(1.0, (-1, 2)), "R")
    assert verdict.witness.parameters["constant_value"] < 0
    assert "present values" not in notes(verdict)


@pytest.mark.parametrize(
    ("kernel", "domain"),
    [
        (lambda x, z: x @ z, "R^n"),
        (lambda x, z: np.exp(-((x - z) ** 2)), "R"),
        (lambda x, z: x[1] * z[1], "R^2"),
        (gp.RBF([1.0, 2.0, 3.0]), "R^3"),
    ],
)
def test_the_domain_is_inferred(kernel, domain):
    verdict = kp.check(kernel)
    assert (verdict.status, str(verdict.claim.domain)) == ("proved", domain)
    assert "no domain was given" in notes(verdict)


def test_conditional():
    def negative_distance(x, z):
        return -float(np.linalg.norm(x - z))

    assert fuzz(negative_distance, "R^2").status == "refuted"
    assert fuzz(negative_distance, "R^2", conditional=True, effort=0.1).status == "undecided"
    witness = fuzz(lambda x, z: -(float(abs(x - z)) ** 3), "R", conditional=True).witness
    assert sum(witness.weights) == 0 > witness.value


def test_nan_is_blamed_on_the_formula_or_on_the_code():
    verdict = kp.check(CASES["laplace_by_expanded_square"]["kernel"], "R^3")
    assert "only the code is at fault" in verdict.witness.detail
    assert "the formula itself is undefined" in notes(kp.check(lambda x, z: np.sqrt(x * z), "R"))
    assert "the formula itself" in fuzz(lambda x, z: np.sqrt(x * z), "R").witness.detail


def test_overflow_is_a_hint():
    verdict = fuzz(lambda x, z: np.exp(x * z), "R", effort=0.3)
    assert verdict.status == "undecided"
    assert "overflows" in notes(verdict)


def test_a_seed_fixes_the_witness():
    first, second = (fuzz(CASES["gaussian_rounded"]["kernel"], "R^2", seed=3) for _ in range(2))
    assert first.to_dict() == second.to_dict()


def test_the_time_limit_stops_slow_code():
    calls = []

    def slow(x, z):
        calls.append(time.sleep(0.01))
        return x * z

    verdict = fuzz(slow, "R", timeout=0.2)
    assert "time limit" in verdict.evidence["tried"][-1]
    assert len(calls) < 40


@settings(max_examples=1, database=None, deadline=None)
@given(st.just(2))
def test_it_runs_inside_a_test_of_hypothesis(rate):
    assert fuzz(lambda x, z: rate * x * z, "R", effort=0.05).status == "undecided"


def test_assertions():
    branch = CASES["triangle_with_a_branch"]["kernel"]
    assert assert_valid_kernel(branch, "R", effort=0.05).status == "undecided"
    with pytest.raises(AssertionError, match=r"(?s)a proof was required.*branches on a value"):
        assert_valid_kernel(branch, "R", effort=0.05, require_proof=True)


@pytest.mark.parametrize("kernel", ["max(x,z) + c*norm(x-z)^2", "x*z + x", lambda x, z: x * z - 1])
def test_a_failure_comes_with_a_script_that_fails(kernel):
    with pytest.raises(AssertionError, match="points") as failure:
        assert_valid_kernel(kernel, "R")
    script = str(failure.value).partition("without kernproof:\n")[2]
    with pytest.raises(AssertionError):
        exec("if True:" + script, {"kernel": kernel})


def test_a_fault_in_a_higher_dimension_is_shown_on_the_code():
    def kernel(x, z):
        return x @ z - np.sum(x) * np.sum(z) / 3

    verdict = kp.check(kernel, "R^n")
    assert len(verdict.witness.points[0]) >= 4
    with pytest.raises(AssertionError):
        exec(verdict.evidence["reproduce"], {"kernel": kernel})


def test_fuzz_takes_a_formula():
    assert fuzz("(x*z + c)^2", "R").status == "refuted"
    assert fuzz("(x*z + c)^2", "R", "c >= 0", effort=0.1).status == "undecided"


def test_sympy():
    x, z, c = sympy.symbols("x z c")
    x0, x1, y0, y1 = sympy.symbols("x0 x1 y0 y1")
    s, t, rate = sympy.symbols("s t rate", positive=True)
    u, v = (sympy.MatrixSymbol(name, 2, 1) for name in "xz")
    for expression, status, domain in [
        (sympy.exp(-rate * (x - z) ** 2 / 2), "proved", "R"),
        ((x * z + c) ** 2, "refuted", "R"),
        ((x0 * y0 + x1 * y1) ** 2, "proved", "R^2"),
        (sympy.Lambda((s, t), sympy.Min(s, t)), "proved", "(0,inf)"),
        (sympy.Piecewise((1, sympy.Abs(x - z) < 1), (0, True)), "refuted", "R"),
        (u.T * sympy.Matrix([[1, 2], [2, 1]]) * v, "refuted", "R^2"),
    ]:
        verdict = kp.check(expression)
        assert (verdict.status, str(verdict.claim.domain)) == (status, domain), expression
    with pytest.raises(kp.InputError, match="airyai"):
        kp.check(sympy.airyai(x * z))


def test_our_own_objects():
    class Shifted(kernels.Linear):
        def _matrix(self, X, Z):
            return super()._matrix(X, Z) - 1

    assert kp.check(kernels.Gaussian(2) + kernels.Linear()).status == "proved"
    assert kp.check(kernels.Spectrum(2)).status == "proved"
    assert kp.check(kernels.Lexical(lambda a, b: 1 if a == b else -0.9)).status == "refuted"
    assert kp.check(Shifted(), "R^2").status == "refuted"
    assert kp.check(kernels.Linear().weighted(lambda x: np.log(x[0])), "R").status == "refuted"


@pytest.mark.parametrize(
    ("kernel", "options", "cause"),
    [
        (42, {}, "unlike a"),
        (gp.RBF, {}, "is a class"),
        (gp.RBF([1, 2], [(1, 2)] * 3), {}, "cannot be read"),
        (lambda x: x, {}, "does not take two points"),
        (lambda x, z, scale: x @ z, {}, "needs a value for scale"),
        (lambda x, z: x - z, {"domain": "R^3"}, r"shape \(3,\)"),
        (lambda x, z: None, {"domain": "R^3"}, "returned None"),
        (lambda x, z: x[4] * z[4], {"domain": "R^3"}, "IndexError"),
        (polynomial, {"parameters": {"sigma": "R"}}, "no parameter sigma"),
        (polynomial, {"parameters": {"c": "(0,"}}, "range of c"),
        (polynomial, {"assume": ["c > 1", "c < 0"]}, "assumptions"),
        (polynomial, {"style": "batch"}, "style"),
        (lambda x, z: np.sum((x - z) ** 2), {"style": "matrix"}, r"batches, .* shape \(\)"),
        (polynomial, {"seed": -1}, "seed"),
        ("x*z", {"style": "matrix"}, "style is for code"),
    ],
)
def test_bad_input(kernel, options, cause):
    with pytest.raises(kp.InputError, match=cause):
        kp.check(kernel, **options)


def test_files_and_modules(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    (tmp_path / "beside_it.py").write_text("def good(x, z):\n    return x @ z\n")
    (tmp_path / "mine.py").write_text("from beside_it import good\nbad = lambda x, z: -good(x, z)")
    (tmp_path / "broken.py").write_text("\nimport no_such_module\n")
    (tmp_path / "exits.py").write_text("raise SystemExit(0)")
    for reference, status, text in [
        ("mine.py:good", 0, "PROVED"),
        ("mine.py:bad", 1, "REFUTED"),
        ("beside_it:good", 0, "PROVED"),
        ("mine.py:goood", 2, "did you mean good"),
        ("mine.py", 2, "mine.py:my_kernel"),
        ("absent.py:k", 2, "no file"),
        ("broken.py:k", 2, "No module named 'no_such_module' (line 2)"),
        ("exits.py:k", 2, "exits when"),
    ]:
        assert main(["check", reference, "--domain", "R^2"]) == status
        assert text in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "kernel",
    [
        "exp(-norm(x-z)^2/2)",
        lambda x, z: np.exp(-np.sum((x - z) ** 2) / 2),
        gp.RBF(),
        kernels.Gaussian(0.5),
    ],
)
def test_any_kernel_is_a_batch_evaluator(kernel):
    data = np.random.default_rng(0).normal(size=(5, 2))
    expected = np.exp(-((data[:, None] - data) ** 2).sum(-1) / 2)
    evaluator = batch_evaluator(kernel, data.tolist())
    np.testing.assert_allclose(evaluator.block(data[:2], data), expected[:2])
    np.testing.assert_allclose(evaluator.gram(evaluator.points), expected)
    np.testing.assert_allclose(evaluator.diagonal(data), 1)
    assert evaluator.verdict().status == "proved"


def test_the_evaluator_takes_its_domain_from_the_data():
    verdict = batch_evaluator(lambda x, z: np.sqrt(x) @ np.sqrt(z), [[1, 2], [0, 3]]).verdict()
    assert (verdict.status, str(verdict.claim.domain)) == ("proved", "[0,inf)^2")
    sets = [{1}, {2}, {1, 2}]
    assert batch_evaluator(CASES["overlap"]["kernel"], sets).verdict().status == "refuted"


TASKS = np.array([[2.0, 1], [1, 2]])


@pytest.mark.parametrize(
    ("kernel", "settled", "unsettled"),
    [
        (lambda x, z: float(TASKS[int(x), int(z)]), "{0,1}", "[0,1]"),
        (lambda x, z: np.where(np.isnan(np.log(x)), x * z - 1e-9, x * z), "(0,inf)", "R"),
        (lambda x, z: np.nan_to_num(np.sqrt(x * z)), "[0,inf)", "[-1e-9,1]"),
    ],
)
def test_what_a_trace_takes_for_granted_must_hold_on_the_domain(kernel, settled, unsettled):
    assert kp.check(kernel, settled, timeout=60).status == "proved"
    assert kp.check(kernel, unsettled, timeout=60).status != "proved"
