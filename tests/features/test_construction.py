"""Maps that are read off proofs: their words, and their samples against the kernel's own values."""

import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from pylatexenc.latexwalker import LatexWalker
from scipy.integrate import quad
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.gaussian_process import kernels as gp
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import kernproof as kp
from benchmarks.sampling import has_values, sample_error
from kernproof.cli import main
from kernproof.kernels import Formula, Spectrum
from kernproof.testing import strategies
from tests.corpus import read_claims
from tests.sampling import sampled

POINTS = np.random.default_rng(0).normal(size=(8, 2))
OUT_OF_REACH = {"mixed-03", "mixed-08", "mixed-10", "sphere-01"}
VALID = [r for r in read_claims("claims") if has_values(r) and r["id"] not in OUT_OF_REACH]
OTHERS = [
    {"id": "bridge", "formula": "min(x,z) - x*z/T", "domain": "[0,T]", "assume": ["T > 0"]},
    *(
        {"id": name, "formula": formula, "domain": domain, "assume": []}
        for name, formula, domain in [
            ("spline", "min(x,z)^2*(3*max(x,z)-min(x,z))/6", "[0,inf)"),
            ("kink", "min(x,z)*(1 + min(x,z)*(3*max(x,z)-min(x,z))/6)", "[0,1]"),
            ("zonal", "(3*dot(x,z)^2 - 1)*exp(dot(x,z))", "S^2"),
            ("origin", "where(sum(x+z) == 0, 1, sum(min(x,z))/sum(max(x,z)))", "{0,1}^n"),
        ]
    ),
    {"id": "warp", "formula": "exp(-norm(tanh(x)-tanh(z))^2)^2", "domain": "R^2", "assume": []},
    {"id": "integral", "formula": "integral(t*cos(t*(x-z)), t, 0, 2)", "domain": "R", "assume": []},
    {"id": "series", "formula": "sum(cos(j*(x-z))/2^j, j, 1, inf)", "domain": "R", "assume": []},
]


def relative_error(features, expected):
    return np.abs(features @ features.T - expected).max() / (np.diag(expected).max() or 1)


@pytest.mark.parametrize("record", [*sampled(VALID, 10, lambda record: record["id"]), *OTHERS])
def test_sampled_features_reproduce_a_gram_matrix(record):
    assert sample_error(record, timeout=None) < 0.1


@settings(max_examples=10, derandomize=True, database=None, deadline=None)
@given(strategies.valid_formulas(max_leaves=3))
def test_so_do_those_of_a_random_valid_kernel(formula):
    features = kp.feature_map(formula, "R^2", timeout=None).sample(40_000).fit_transform(POINTS / 2)
    assert relative_error(features, Formula(formula).gram(POINTS / 2)) < 0.1


@pytest.mark.parametrize(
    ("formula", "domain", "assume", "expected"),
    [
        ("min(x,z)", "[0,inf)", [], "where(t <= x, 1, 0), for t >= 0"),
        ("1/(x+z)", "(0,inf)", [], "exp(-t*x), for t >= 0\n"),
        ("gcd(x,z)", "N+", [], "sqrt(totient(d)) where d divides x, else 0"),
        ("exp(-abs(x-z))", "R", [], "cos(w*x) and sin(w*x), for w in R, with the spectral density"),
        ("k1(x,z) + k2(x,z)", "R", ["kernel(k1, k2)"], "(1) and (2), side by side"),
        ("k1(x,z)*k2(x,z)", "R", ["kernel(k1, k2)"], "all products of a feature of each of (1)"),
        ("2^dot(x,z)", "{0,1}^n", [], "has 2^n features"),
        ("2^dot(x,z)", "{0,1}^2", [], "\n  x1*x0\n"),
        ("min(x,z)", "{1,2,3}", [], "where(x >= 2, 1, 0)\n  where(x == 3, 1, 0)"),
    ],
)
def test_a_map_reads_as_in_a_textbook(formula, domain, assume, expected):
    phi = kp.feature_map(formula, domain, assume, timeout=None)
    assert expected in str(phi)
    LatexWalker(phi.latex(), tolerant_parsing=False).get_latex_nodes()  # raises if it is malformed


def test_a_step_without_a_map_is_named():
    with pytest.raises(kp.NoFeatureMapError, match=r"step 1 .* `bessel_inequality`"):
        kp.feature_map("min(x,z) - x*z/2 - x^2*z^2/9", "[0,1]", timeout=None)


def test_a_finite_map_is_its_own_sample_and_shows_as_a_vector():
    phi = kp.feature_map("dot(x,z)^2", "R^2")
    assert phi.sample(100) is phi
    assert "φ(x) = (" in phi._repr_html_()


@pytest.mark.parametrize("kernel", [2 * gp.Matern([0.5, 3.0]), gp.DotProduct(2.0) ** 2])
def test_a_librarys_kernel_is_sampled_at_its_present_values(kernel):
    features = kp.feature_map(kernel, "R^2", timeout=None).sample(20_001).transform(POINTS)
    assert relative_error(features, kernel(POINTS)) < 0.03


@pytest.mark.parametrize(
    ("formula", "assume"), [("dot(x, A@z)", "psd(A,2)"), ("exp(-dot(x-z, A@(x-z)))", "psd(A,2)")]
)
def test_a_matrix_is_given_its_value_when_the_map_is_used(formula, assume):
    A = np.array([[2, 0.5], [0.5, 1]])
    warped = POINTS @ np.linalg.cholesky(A)
    expected = gp.RBF(0.5**0.5)(warped) if "exp" in formula else warped @ warped.T
    features = kp.feature_map(formula, "R^2", assume).sample(20_000).transform(POINTS, A=A)
    assert relative_error(features, expected) < 0.03


def test_far_points_do_not_overflow_a_gaussians_features():
    sample = kp.feature_map("exp(-norm(x-z)^2)").sample(2000)
    expected = gp.RBF(0.5**0.5)(POINTS)
    assert relative_error(sample.transform(POINTS + 1000), expected) < 0.1


def test_a_sample_is_tuned_in_a_pipeline_and_survives_pickling():
    X, y = make_circles(120, noise=0.05, factor=0.4, random_state=0)
    sample = kp.feature_map("exp(-g*norm(x-z))", "R^2", "g > 0").sample(200)
    search = GridSearchCV(
        make_pipeline(sample, RidgeClassifier()), {"sampledmap__g": [1e-6, 2]}, cv=2
    )
    assert (search.fit(X, y).best_params_, search.best_score_) == ({"sampledmap__g": 2}, 1)
    fitted = search.best_estimator_[0]
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).transform(X), fitted.transform(X)
    )
    with pytest.raises(kp.InputError, match="needs a value for g"):
        clone(sample).transform(X)


def test_the_picture_has_the_plane_that_separates_circles():
    X, y = make_circles(60, noise=0.03, factor=0.4, random_state=0)
    _, images = kp.feature_map("dot(x,z)^2", "R^2").plot(X, y).axes
    assert (images.get_xlabel(), len(images.collections)) == ("$x_{0}^{2}$", 2)


@pytest.mark.parametrize(
    ("formula", "has_formula"),
    [("exp(-2*abs(x-z))", True), ("(1-(x-z)^2)*exp(-(x-z)^2)", True), ("1/cosh(x-z)", False)],
)
def test_a_density_on_the_line_is_the_transform_by_quadrature(formula, has_formula):
    density, kernel = kp.spectral_density(formula), Formula(formula)
    expected = quad(lambda r: kernel.gram([[r]], [[0]]).item(), 0, 60, weight="cos", wvar=1.5)[0]
    assert density(1.5) == pytest.approx(expected / np.pi, rel=1e-6)
    assert (density.formula is not None) == has_formula


def test_densities_in_more_dimensions_are_the_published_ones():
    w, scale = sympy.symbols("w l")
    laplace = kp.spectral_density("exp(-norm(x-z)/l)", "R^3", "l > 0").formula
    plain = laplace.subs({each: sympy.Symbol(each.name) for each in laplace.free_symbols})
    assert sympy.simplify(plain - scale**3 / (sympy.pi * (1 + (scale * w) ** 2)) ** 2) == 0
    at = np.array([[0.5, 1.0]])
    expected = 2 / (2 * np.pi) * np.exp(-(0.25 + 4) / 2)
    assert kp.spectral_density(gp.RBF([1.0, 2.0]))(at) == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "why"), [("min(x,z)^2", "not stationary"), ("cos(x-z)", "atoms")]
)
def test_a_kernel_without_a_density_is_refused(formula, why):
    with pytest.raises(kp.InputError, match=why):
        kp.spectral_density(formula)


def test_the_commands(tmp_path, capsys):
    picture = tmp_path / "density.png"
    words = ["spectrum", "exp(-abs(x-z)/l)", "--assume", "l > 0", "--set", "l=2"]
    assert main([*words, "--plot", str(picture)]) == 0
    assert picture.stat().st_size and "S(w) = " in capsys.readouterr().out
    assert main(["mercer", "--kernel", "min(x,z)", "--domain", "[0,1]", "--rank", "1"]) == 0
    assert "0.40528" in capsys.readouterr().out
    (points := tmp_path / "points.csv").write_text("0.25\n0.5\n")
    words = [
        "features",
        "min(x,z)",
        "--domain",
        "[0,1]",
        "--sample",
        "900",
        "--points",
        str(points),
    ]
    assert main([*words, "-o", str(tmp_path / "features.npy")]) == 0
    assert relative_error(np.load(tmp_path / "features.npy"), [[0.25, 0.25], [0.25, 0.5]]) < 0.02


def test_brownian_motion_has_its_published_eigenvalues_and_functions():
    found = kp.mercer_map("min(x,z)", domain="[0,1]", rank=5)
    frequencies, points = (np.arange(1, 6) - 0.5) * np.pi, np.linspace(0, 1, 7)
    gaps = np.abs(found.eigenvalues - frequencies**-2)
    assert (gaps < 1e-4 * found.eigenvalues).all()
    assert ((gaps < found.errors) & (found.errors < 10 * gaps)).all()
    expected = 2**0.5 * np.sin(np.outer(points, frequencies))
    np.testing.assert_allclose(found.eigenfunctions(points), expected, atol=1e-3)


def test_the_eigenvalues_on_a_box_are_products():
    found = kp.mercer_map("prod(1 + 3*x*z)", domain="[-1,1]^2", rank=9)
    np.testing.assert_allclose(found.eigenvalues, [4, 4, 4, 4])
    with pytest.raises(kp.IndefiniteError):
        kp.mercer_map("abs(x-z)", domain="[0,pi]")


def test_a_mercer_map_of_strings_works_in_a_pipeline():
    texts = [f"{a}{b}{c}" for a in ("cat ", "dog ") for b in "abcdef" for c in "xy"]
    labels = [text.startswith("cat") for text in texts]
    pipeline = make_pipeline(kp.MercerMap(Spectrum(2), rank=3), RidgeClassifier())
    search = GridSearchCV(pipeline, {"mercermap__rank": [2, 6]}, cv=2).fit(texts, labels)
    assert search.predict(["cat zz", "dog zz"]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("formula", "points", "why"),
    [
        ("exp(-(x-z)^2)", np.linspace(0, 1, 30), "only badly conditioned"),
        ("cos(x-z)", np.linspace(0, 1, 5), "singular by nature"),
        ("exp(-(x-z)^2)", [0, 1, 1], "a point is repeated"),
    ],
)
def test_a_gram_report_says_why_a_matrix_is_singular(formula, points, why):
    assert why in kp.check_gram(formula, points, timeout=None).singularity


def test_a_constant_summand_of_the_profile_breaks_no_search_for_a_series():
    formula = "(1 + (1 - b/g)*norm(x-z)^a)*(1 + norm(x-z)^a)^(-b/a - 1)"
    phi = kp.feature_map(formula, "R^2", ["0 < a <= 2", "b > 0", "g >= 2"], timeout=None)
    assert phi.to_dict()["basis"] == "proof"
