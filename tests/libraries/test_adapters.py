"""What each library lets its parameters be, its outputs, its networks, and the other jobs."""

import json

import equinox
import george
import gpflow
import gpjax
import GPy
import gstools
import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytest
import tensorflow as tf
import tinygp
import torch
from tensorflow_probability import bijectors

import kernproof as kp
from kernproof.cli import main
from kernproof.learners import KernelSVM
from kernproof.testing import fuzz

POINTS = np.random.default_rng(0).normal(size=(12, 2))
GAUSSIAN = np.exp(-((POINTS[:, None] - POINTS) ** 2).sum(-1) / 2)
GAUSSIANS = {
    "gpjax": gpjax.kernels.RBF,
    "tinygp": tinygp.kernels.ExpSquared,
    "gpflow": gpflow.kernels.RBF,
    "pymc": lambda: pm.gp.cov.ExpQuad(2, ls=1.0),
    "gstools": lambda: gstools.Gaussian(dim=2, rescale=0.5**0.5),
    "GPy": lambda: GPy.kern.RBF(2),
    "george": lambda: george.kernels.ExpSquaredKernel(1.0, ndim=2),
}


def check(kernel, domain=None, **options):
    return kp.check(kernel, domain, timeout=60, **options)


def assert_refuted_by_the_library_alone(kernel, domain=None):
    verdict = check(kernel, domain)
    assert verdict.status == "refuted"
    with pytest.raises(AssertionError):
        exec(verdict.evidence["reproduce"], {"kernel": kernel})
    return verdict


@pytest.mark.parametrize("library", GAUSSIANS)
def test_the_other_jobs_take_the_same_object(library):
    kernel = GAUSSIANS[library]()
    report = kp.check_gram(kernel, POINTS)
    assert report.min_eigenvalue == pytest.approx(np.linalg.eigvalsh(GAUSSIAN)[0], rel=1e-4)
    assert fuzz(kernel, "R^2", effort=0.1, timeout=60).status == "undecided"
    labels = np.sign(POINTS[:, 0])
    ours = KernelSVM(kernel).fit(POINTS, labels).decision_function(POINTS + 0.1)
    expected = KernelSVM("exp(-norm(x-z)^2/2)").fit(POINTS, labels).decision_function(POINTS + 0.1)
    np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_a_random_variable_ranges_over_its_support():
    with pm.Model():
        scales, positive, real = pm.Gamma("l", 2, 1, shape=2), pm.Beta("b", 2, 2), pm.Normal("r")
    assert check((1 - positive) * pm.gp.cov.Matern32(2, ls=scales)).status == "proved"
    verdict = assert_refuted_by_the_library_alone(real * pm.gp.cov.ExpQuad(1, ls=1.0))
    assert verdict.witness.parameters["r"] < 0


def test_a_random_variable_may_have_a_greek_name():
    with pm.Model():
        scale, size = pm.Gamma("ℓ", 2, 1), pm.HalfCauchy("η", 1)
    assert check(size**2 * pm.gp.cov.Matern52(1, scale)).status == "proved"


@pytest.mark.parametrize("cut", [pm.Censored, pm.Truncated])
def test_a_support_that_the_transform_does_not_tell_is_refused(cut):
    with pm.Model():
        size = cut("size", pm.StudentT.dist(3), lower=0, upper=None)
    with pytest.raises(kp.InputError, match="support of size"):
        check(size * pm.gp.cov.ExpQuad(1, ls=1.0))


def test_a_transform_that_is_not_monotone_gives_no_range():
    kernel = gpflow.kernels.RBF()
    kernel.variance = gpflow.Parameter(1.0, transform=bijectors.Square())
    verdict = check(kernel, "R")
    assert (verdict.status, verdict.to_dict(hints=False)["held"]) == ("proved", ["variance"])


def test_an_entry_that_gpy_fixes_keeps_its_value():
    kernel = GPy.kern.Linear(2, ARD=True)
    kernel.variances[[0]].fix(warning=False)
    assert check(kernel).status == "proved"


def test_white_noise_of_gpjax_is_not_refuted_at_a_repeated_point():
    assert check(gpjax.kernels.White(), "R").status != "refuted"


def test_a_guard_that_the_diagonal_path_lacks_is_no_inconsistency():
    assert check(pm.gp.cov.Matern12(1, ls=1.0) + pm.gp.cov.WhiteNoise(0.1)).status == "proved"


def test_a_power_ranges_only_where_gpjax_learns_it():
    powered, parameters = gpjax.kernels.PoweredExponential, gpjax.parameters
    assert check(powered(power=parameters.SigmoidBounded(1.0, high=2.0)), "R").status == "proved"
    assert_refuted_by_the_library_alone(powered(power=parameters.PositiveReal(1.0)), "R")


def test_a_constraint_of_gpy_is_a_range():
    kernel = GPy.kern.Bias(1) + GPy.kern.Linear(1)
    assert check(kernel).status == "proved"
    kernel.bias.variance.constrain_bounded(-1, 2, warning=False)
    assert_refuted_by_the_library_alone(kernel)
    kernel.bias.variance.fix(warning=False)
    assert check(kernel).status == "proved"


@pytest.mark.parametrize("name", ["RatQuad", "Sinc", "Cosine"])
def test_gpys_cap_on_the_distance_is_a_guard(name):
    assert check(getattr(GPy.kern, name)(1)).status == "proved"


def test_a_parameter_without_a_value_is_refused():
    with pytest.raises(kp.InputError, match="variances"):
        check(GPy.kern.Integral(1))


def test_a_free_length_scale_is_assumed_not_to_be_zero():
    verdict = check(gpflow.kernels.Cosine(lengthscales=[1.0, 2.0]))
    assert verdict.status == "proved"
    assert "lengthscales != 0" in verdict.claim.assumptions.texts


def test_a_task_index_picks_from_a_learnt_matrix():
    tasks = gpflow.kernels.Coregion(3, 1, active_dims=[1])
    assert check(gpflow.kernels.RBF(active_dims=[0]) * tasks, "R x {0,1,2}").status == "proved"
    assert check(GPy.kern.Coregionalize(1, 2), "{0,1}").status == "proved"
    with pytest.raises(kp.InputError, match="takes an entry as an index"):
        check(GPy.kern.Coregionalize(1, 2))


def test_gstools_states_the_globe():
    verdict = check(gstools.Exponential(latlon=True))
    assert (verdict.status, str(verdict.claim.domain)) == ("proved", "latlon")


def test_a_model_is_refused_with_what_to_pass():
    with pytest.raises(kp.InputError, match=r"pass its \.kern\b"):
        check(GPy.models.GPRegression(POINTS, POINTS[:, :1]))
    with pytest.raises(kp.InputError, match=r"pass its \.kernel\b"):
        check(gpflow.models.GPR((POINTS, POINTS[:, :1]), gpflow.kernels.RBF()))


class Gibbs(gpjax.kernels.AbstractKernel):
    scale: equinox.Module
    has_prefactor: bool = equinox.field(static=True)

    def __init__(self, has_prefactor):
        super().__init__()
        key, self.has_prefactor = jax.random.key(0), has_prefactor
        self.scale = equinox.nn.MLP(1, "scalar", 200, 2, jax.nn.gelu, jax.nn.softplus, key=key)

    def __call__(self, x, y):
        a, b = self.scale(x), self.scale(y)
        prefactor = jnp.sqrt(2 * a * b / (a**2 + b**2)) if self.has_prefactor else 1
        return prefactor * jnp.exp(-jnp.sum((x - y) ** 2) / (a**2 + b**2))


def test_a_proof_holds_for_all_weights_of_a_network():
    verdict = check(Gibbs(has_prefactor=True), "R")
    assert verdict.status == "proved"
    assert "held" not in verdict.to_dict(hints=False)
    assert_refuted_by_the_library_alone(Gibbs(has_prefactor=False), "R")


def test_a_proof_names_a_variable_that_it_holds():
    weight = tf.Variable(2.0, dtype="float64", name="weight")
    verdict = check(lambda X, Z: weight * tf.matmul(X, Z, transpose_b=True), "R^2")
    assert (verdict.status, verdict.to_dict(hints=False)["held"]) == ("proved", ["weight"])


def test_a_graph_counts_the_entries_of_a_point():
    verdict = check(lambda x, z: jnp.exp(-jnp.mean((x - z) ** 2)), "R^n")
    assert verdict.status == "proved"
    assert "n is the dimension" in verdict.notes


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, z: x @ z - 2 * x[20:] @ z[20:],
        lambda X, Z: X @ Z.T * (1 if len(X) < 100_000 else -1) + jnp.zeros(()),
    ],
)
def test_a_graph_for_small_sizes_proves_nothing_of_large_ones(kernel):
    assert check(lambda a, b: kernel(jnp.asarray(a), jnp.asarray(b)), "R^n").status != "proved"


@pytest.mark.parametrize("library", [jnp, torch])
def test_a_python_function_of_the_dimension_is_not_taken_for_a_constant(library):
    def kernel(X, Z):
        X, Z = library.asarray(X), library.asarray(Z)
        return min(1, 1000 - X.shape[-1]) * (X @ Z.T)

    assert check(kernel, "R^n").status != "proved"
    assert check(kernel, "R^3").status == "proved"


def test_the_audit_builds_a_class_whose_metaclass_hides_its_arguments(tmp_path, capsys):
    (path := tmp_path / "kernels.py").write_text("from GPy.kern import RBF\n__all__ = ['RBF']")
    assert main(["audit", str(path), "--json", "--timeout", "60"]) == 0
    assert {each["status"] for each in json.loads(capsys.readouterr().out)["results"]} == {"proved"}


def test_derivatives_by_jax_are_a_kernel_with_outputs():
    def gaussian(x, z):
        return jnp.exp(-jnp.sum((x - z) ** 2))

    verdict = check(jax.jacfwd(jax.grad(gaussian, 0), 1), "R^2")
    assert (verdict.status, verdict.claim.outputs) == ("proved", 2)


def test_tinygps_matern_needs_the_euclidean_distance():
    assert_refuted_by_the_library_alone(tinygp.kernels.Matern32(), "R^2")
    mended = tinygp.kernels.Matern32(distance=tinygp.kernels.L2Distance())
    assert check(mended, "R^2").status == "proved"
