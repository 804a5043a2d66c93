"""feature_map and FeatureMap as users call them."""

import math
import pickle
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernproof as kp
from kernproof.features import transform

x0, x1, x2, z0, z1, c = sympy.symbols("x0 x1 x2 z0 z1 c")
POINTS = np.random.default_rng(0).normal(size=(60, 2))


@pytest.fixture
def phi():
    return kp.feature_map("(dot(x,z) + c)^2", "R^2", ["c >= 0"])


def test_the_features_are_sympy_s_own_expressions():
    phi = kp.feature_map("(dot(x,z) + c)^4", "R^3", ["c >= 0"])
    assert all(feature == sympy.Mul(*sympy.Mul.make_args(feature)) for feature in phi.features)
    squares = sympy.expand(sum(feature**2 for feature in phi.features))
    assert squares == sympy.expand((x0**2 + x1**2 + x2**2 + c) ** 4)


@pytest.mark.parametrize(
    "feature",
    [
        "norm(x) + norm(x, 1) + norm(x, inf)*max(x) - prod(x)",
        "([[1,2],[3,4]] @ x)[1] + dot(x[:1], x[1:])",
        "where(x0 > 0, sinc(x1), erf(x1)) + min(x0, pi) + floor(x1)*e + delta(x0, x1)",
    ],
)
def test_sympy_and_transform_agree(feature):
    psi = kp.FeatureMap([feature], "R^2")
    expected = [float(psi.features[0].subs({x0: a, x1: b})) for a, b in POINTS[:5]]
    np.testing.assert_allclose(psi.transform(POINTS[:5])[:, 0], expected)


@pytest.mark.parametrize("value", [0.0, 1e-200, 0.3, 1e60])
@pytest.mark.parametrize("formula", ["(dot(x,z) + c)^4", "c*dot(x,z)^3 + dot(x,z)^5"])
def test_a_large_batch_has_the_values_of_the_formulas(formula, value, monkeypatch):
    monkeypatch.setattr(transform, "BLOCK_POINTS", 3000)
    points = np.random.default_rng(0).normal(size=(7000, 3))
    phi = kp.feature_map(formula, "R^3", ["c >= 0"])
    columns = sympy.lambdify([x0, x1, x2, c], list(phi.features))(*points.T, value)
    expected = np.column_stack(np.broadcast_arrays(*columns))
    np.testing.assert_allclose(phi.transform(points, c=value), expected, rtol=1e-13, atol=1e-300)


def test_a_scale_beyond_the_floats_factorials_is_right():
    last = kp.feature_map("(x*z)^180/factorial(180)", "R").transform([10.0])[0, 0]
    assert math.log(last) == pytest.approx(180 * math.log(10) - math.lgamma(181) / 2)


def test_transform_takes_frames_sparse_matrices_and_no_points(phi):
    expected = phi.transform(POINTS, c=1)
    for data in (pd.DataFrame(POINTS), scipy.sparse.csr_array(POINTS), POINTS.tolist()):
        np.testing.assert_array_equal(phi.transform(data, c=1), expected)
    assert phi.transform(POINTS[:0], c=1).shape == (0, 6)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(phi)).transform(POINTS, c=1), expected)


@pytest.mark.parametrize(
    ("data", "values", "message"),
    [
        (POINTS, {}, "needs a value for c"),
        (POINTS, {"c": -1}, "assumes c >= 0"),
        (POINTS, {"c": 1, "d": 2}, "no parameter d"),
        (POINTS, {"c": "1"}, "finite number"),
        (POINTS.T, {"c": 1}, r"shape \(points, 2\)"),
        ([[1, 2], [3, np.nan]], {"c": 1}, "point 1 is not finite"),
        ([["a", "b"]], {"c": 1}, "real numbers"),
        ([[1j, 0]], {"c": 1}, "complex"),
    ],
)
def test_transform_names_what_is_wrong(phi, data, values, message):
    with pytest.raises(kp.InputError, match=message):
        phi.transform(data, **values)


def test_a_map_of_the_sphere_refuses_other_points():
    with pytest.raises(kp.InputError, match=r"point 1 does not lie in S\^1"):
        kp.feature_map("(dot(x,z) + 1)^2", "S^1").transform([[0.6, 0.8], [1, 1]])


def test_in_a_pipeline_the_map_does_what_the_kernel_does(phi):
    labels = (POINTS**2).sum(axis=1) > 1.2
    pipeline = make_pipeline(phi, SVC(kernel="linear", tol=1e-8))
    search = GridSearchCV(pipeline, {"featuremap__c": [0.5, 2.0]}, cv=2).fit(POINTS, labels)
    best = search.best_params_["featuremap__c"]
    peer = SVC(kernel="poly", degree=2, gamma=1, coef0=best, tol=1e-8).fit(POINTS, labels)
    ours = search.decision_function(POINTS)
    np.testing.assert_allclose(ours, peer.decision_function(POINTS), atol=1e-4)
    assert phi.get_params() == {"c": None}
    assert "FeatureMap" in pipeline._repr_html_() and "FeatureMap" in repr(pipeline)


def test_a_pipeline_gives_the_dimension_and_the_names():
    frame = pd.DataFrame(POINTS, range(1, 61), ["stock", "market"])
    pipeline = make_pipeline(StandardScaler(), kp.feature_map("dot(x,z)^2"))
    names = ["stock^2", "sqrt(2)*stock*market", "market^2"]
    assert pipeline.fit(frame).transform(frame).shape == (60, 3)
    assert list(pipeline.get_feature_names_out()) == names
    table = pipeline.set_output(transform="pandas").fit_transform(frame)
    assert list(table.columns) == names and table.index[0] == 1


def test_a_parameter_may_be_called_x0():
    phi = kp.feature_map("(x - x0)*(z - x0)", "R")
    assert phi.features == (sympy.Symbol("x_0") - x0,)
    assert phi.transform([3.0], x0=1) == 2


@pytest.mark.parametrize(
    ("features", "domain", "kernel", "answer"),
    [
        (["x0^2", "x1^2", "sqrt(2)*x0*x1"], None, "dot(x,z)^2", True),
        ([x0**2, x1**2, sympy.sqrt(2) * x0 * x1], None, "dot(x,z)^2", True),
        (["x0^2", "x1^2", "1.41421356237309505*x0*x1"], None, "dot(x,z)^2", False),
        (["x0^2 - x1^2", "2*x0*x1"], "S^1", "2*dot(x,z)^2 - 1", True),
        (["x0^2 - x1^2", "2*x0*x1"], "R^2", "2*dot(x,z)^2 - 1", False),
        (["x", 1], "R^3", "dot(x,z) + 1", True),
        (["cos(x)", "sin(x0)"], None, "cos(x-z)", True),
        (["x"], "R", "x*z + c", False),
        (["x"], "R", "x^2*z/x", False),
        (["x"], "R", "abs(x*z)", False),
    ],
)
def test_whether_a_map_belongs_to_a_kernel(features, domain, kernel, answer):
    assert kp.FeatureMap(features, domain).matches(kernel) is answer


def test_a_found_map_matches_its_own_kernel_only(phi):
    assert phi.matches("(c + x @ z)^2") and not phi.matches("(dot(x,z) + 1)^2")
    assert phi.difference("dot(x,z)^2 + c^2") == -2 * c * x0 * z0 - 2 * c * x1 * z1
    for domain in ("R^2", "R^n"):
        form = kp.feature_map("x @ B @ z", domain, ["psd(B)"])
        assert form.matches("z @ B @ x") and form.difference("1 + x @ B @ z") == 1
        assert "L" in str(form.kernel)
    assert kp.feature_map("dot(x,z)^2").matches("sum(x*z)^2")
    assert not kp.feature_map("exp(x*z)", "R", order=9).matches("exp(x*z)")


def test_agreement_at_points_is_not_taken_for_equality():
    psi = kp.FeatureMap(["x"], "R")
    try:
        assert not psi.matches("x*z + where(x == 12345.678, 1, 0)")
    except kp.InputError as error:
        assert "could not tell" in str(error)


def test_an_invalid_kernel_gets_its_witness():
    with pytest.raises(kp.NoFeatureMapError, match="REFUTED") as caught:
        kp.feature_map("(dot(x,z) + c)^2", "R^2")
    assert kp.verify(caught.value.verdict).status == "refuted"
    assert pickle.loads(pickle.dumps(caught.value)).witness.parameters["c"] < 0


def test_a_large_invalid_kernel_gets_its_witness_too():
    with pytest.raises(kp.NoFeatureMapError, match="REFUTED"):
        kp.feature_map("(dot(x,z) - 1)^4", "R^25")


@pytest.mark.parametrize(
    ("formula", "domain", "ordered", "count"),
    [
        ("(dot(x,z) + 1)^10", "R^100", False, math.comb(110, 10)),
        ("(dot(x,z) + 1)^5", "R^39", False, math.comb(44, 5)),
        ("(dot(x,z) + 1)^5*(dot(x,z) + 2)^5 - 32", "R^100", False, math.comb(110, 10) - 1),
        ("prod(1 + x*z)", "R^30", False, 2**30),
        ("dot(x,z)^7", "R^10", True, 10**7),
        ("(x*z + 1)^1000000000", "R", False, 10**9 + 1),
    ],
)
def test_too_many_features_are_refused_with_their_count(formula, domain, ordered, count):
    with pytest.raises(kp.InputError, match=f"has {count:,} features"):
        kp.feature_map(formula, domain, ordered=ordered)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kp.feature_map("exp(dot(x,z))", "R^50", order=10), "features: the limit"),
        (lambda: kp.feature_map("exp(x*z)", "R", order=-1), "the order"),
        (lambda: kp.feature_map("exp(x*z)", "R").features, "order="),
        (lambda: len(kp.feature_map("dot(x,z)")), "fix the dimension"),
        (lambda: kp.feature_map("dot(x,z)", "R^3", names=["a", "b"]), "2 names"),
        (lambda: kp.feature_map("dot(x,z)", names=["a", "a"]), "same name"),
        (lambda: kp.feature_map("c^2*dot(x,z)", names=["a", "c"]), "both"),
        (lambda: kp.feature_map("c*x*z", "R", ["c > 1", "c < 0"]), "no values"),
        (lambda: kp.feature_map("min(x,z) - x*z/2 - x^2*z^2/9", "[0,1]"), "is a valid kernel"),
        (lambda: kp.feature_map("(dot(x,z)+1)^3*(x[0]*z[0]+1)", "R^500"), "has up to"),
        (lambda: kp.feature_map("log(x)*log(z)", "(0,inf)").transform([1, 0]), r"at x = \[0"),
        (lambda: kp.FeatureMap(["k(x,x)"], "R", ["kernel(k)"]).transform([1]), "k is unknown"),
        (lambda: kp.FeatureMap([]), "at least one"),
        (lambda: kp.FeatureMap([None]), "NoneType"),
        (lambda: kp.FeatureMap(["x*z"]), "x alone"),
        (lambda: kp.FeatureMap(["x0", "x2"], "R^2"), "no such entry"),
        (lambda: kp.FeatureMap(["log(x0)"], "R"), "defined"),
        (lambda: kp.FeatureMap(["__import__('os')"]), "."),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(kp.InputError, match=message):
        call()


def shown_maps():
    names = ["<b>$\\input{a}%", "stock price\x1b[31m"]
    yield kp.feature_map("(dot(x,z) + 1)^2", names=names)
    yield kp.feature_map("(dot(x,z) + σ)^d", "R^n", ["σ >= 0", "integer(d)", "d >= 1"])
    yield kp.feature_map("(dot(x,z) + 1)^2", "R^n", ordered=True)
    yield kp.feature_map("exp(-norm(x-z)^2/2)", "R^2", order=2)
    yield kp.FeatureMap(["where(x0 > 0, 1, 0)", "x1"])


def test_a_notebook_gets_mathematics_and_names_stay_text():
    for phi in shown_maps():
        html = phi._repr_html_()
        tags = {node.tag for node in ElementTree.fromstring(html.replace("&ensp;", " ")).iter()}
        assert "math" in tags and "b" not in tags
        assert "\x1b" not in html + str(phi) + repr(phi) and "\\input" not in phi.latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    first, *others = shown_maps()
    more = "\n".join(phi.latex(standalone=False) for phi in others)
    source = first.latex().replace(r"\end{document}", more + r"\end{document}")
    (tmp_path / "maps.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "maps.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-500:]
