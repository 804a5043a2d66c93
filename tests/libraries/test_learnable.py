"""A proof covers the parameters, the dimension and the mode that a kernel comes with."""

import gpytorch
import numpy as np
import pytest
import torch
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import kernproof as kp
from kernproof.code.preparation import adapt, prepare
from kernproof.code.request import Request
from kernproof.testing import fuzz

kernels, constraints, nn = gpytorch.kernels, gpytorch.constraints, torch.nn


class Mahalanobis(kernels.Kernel):
    def __init__(self):
        super().__init__()
        self.M = nn.Parameter(torch.eye(6))

    def forward(self, x1, x2, diag=False, **options):
        gap = x1 - x2 if diag else x1.unsqueeze(-2) - x2.unsqueeze(-3)
        return torch.exp(-((gap @ self.M) * gap).sum(-1))


class Deep(kernels.Kernel):
    def __init__(self, layer):
        super().__init__()
        torch.manual_seed(0)
        self.net, self.base = nn.Sequential(nn.Linear(2, 4), layer), kernels.RBFKernel()

    def forward(self, x1, x2, **options):
        return self.base.forward(self.net(x1), self.net(x2), **options)


class Weighted(nn.Module):
    def __init__(self, transform):
        super().__init__()
        self.weight, self.transform = nn.Parameter(torch.ones(())), transform

    def forward(self, X, Z):
        return self.transform(self.weight) * (X @ Z.T)


def assert_reproduces(verdict, kernel):
    assert verdict.status == "refuted"
    with pytest.raises(AssertionError):
        exec(verdict.evidence["reproduce"], {"kernel": kernel})


def test_a_constraint_without_a_transform_still_bounds_its_parameter():
    bound = constraints.GreaterThan(0.025, transform=None, initial_value=0.5)
    verdict = kp.check(kernels.RBFKernel(lengthscale_constraint=bound), "R", timeout=60)
    assert verdict.status == "proved"
    assert "lengthscale >= 0.025" in verdict.claim.assumptions.texts


def test_a_free_matrix_is_varied_and_the_users_own_is_left_alone():
    kernel = Mahalanobis()
    verdict = kp.check(kernel, "R^6", timeout=60)
    assert_reproduces(verdict, kernel)
    assert np.linalg.eigvalsh(np.array(verdict.witness.parameters["M"], float))[0] < 0
    assert kernel.M.equal(torch.eye(6))


def test_a_modules_weights_are_named_by_a_proof_and_varied_by_the_fuzzer():
    verdict = kp.check(Weighted(lambda weight: weight**2), "R^2", timeout=60)
    assert verdict.status == "proved"
    assert "weight held at its present value" in str(verdict)
    free = Weighted(lambda weight: weight)
    assert_reproduces(kp.check(free, "R^2", timeout=60), free)
    assert kp.check(free.requires_grad_(False), "R^2", timeout=60).status == "proved"


def test_weights_behind_a_method_are_varied_and_those_behind_a_function_are_named():
    free = Weighted(lambda weight: weight)
    assert_reproduces(fuzz(free.forward, "R^2", effort=0.05, timeout=60), free.forward)
    assert free.weight == 1
    assert prepare(lambda X, Z: free(X, Z), Request()).adapted.learnable_held == ("free.weight",)


@pytest.mark.parametrize(
    ("constraint", "ranges"),
    [
        (constraints.Positive(), True),
        (constraints.Interval(1e-4, 1e-3), True),
        (constraints.LessThan(2), True),
        (constraints.GreaterThan(0.1, transform=torch.exp, inv_transform=torch.log), True),
        (constraints.Positive(transform=torch.exp), False),  # with the inverse of softplus
        (constraints.Positive(transform=torch.sinh, inv_transform=torch.asinh), False),
        (constraints.Positive(transform=torch.sigmoid, inv_transform=torch.logit), False),
    ],
)
def test_bounds_are_believed_only_where_the_transform_matches_them(constraint, ranges):
    adapted = adapt(kernels.RBFKernel(lengthscale_constraint=constraint), {})
    assert bool(adapted.ranges) == ranges
    assert adapted.learnable_held == (() if ranges else ("raw_lengthscale",))


def test_dropout_is_found_in_training_mode_alone():
    kernel = Deep(nn.Dropout(0.5))
    assert_reproduces(fuzz(kernel, "R^2", effort=0.05, timeout=60), kernel)
    assert fuzz(kernel.eval(), "R^2", effort=0.05, timeout=60).status == "undecided"


def gaussian(X, Z):
    return torch.exp(-(X[:, None] - Z[None]).pow(2).sum(-1))


class ShiftedInTraining(kernels.Kernel):
    def forward(self, X, Z, **_):
        return gaussian(X, Z) - (1e-3 if self.training else 0)


class RareDropout(kernels.Kernel):
    def forward(self, X, Z, **_):
        return nn.functional.dropout(gaussian(X, Z), 1e-4, self.training)


@pytest.mark.parametrize("kind", [ShiftedInTraining, RareDropout])
def test_a_kernel_that_depends_on_its_mode_is_proved_only_after_eval(kind):
    assert kp.check(kind(), "R^2", timeout=60).status != "proved"
    assert kp.check(kind().eval(), "R^2", timeout=60).status == "proved"


def test_a_branch_on_a_large_batch_is_not_proved():
    def sparse_when_large(X, Z):
        K = gaussian(X, Z)
        return K * (K > 0.05) if K.numel() > 1e9 else K

    assert kp.check(sparse_when_large, "R^2", timeout=60).status != "proved"


@pytest.mark.thorough
@pytest.mark.parametrize("layer", [nn.BatchNorm1d(4), gpytorch.utils.grid.ScaleToBounds(-1, 1)])
def test_statistics_of_the_batch_in_training_mode_refute_nothing(layer):
    assert fuzz(Deep(layer), "R^2", effort=0.2, timeout=60).status == "undecided"


@pytest.mark.parametrize(
    ("kernel", "domain"),
    [
        (kernels.ScaleKernel(kernels.MaternKernel(ard_num_dims=3)) + kernels.RBFKernel(), "R^3"),
        (kernels.RBFKernel(ard_num_dims=2, active_dims=[0, 3]), "R^4"),
        (ConstantKernel() * RBF(np.ones(100)), "R^100"),
        (lambda x, z, widths=(1, 2, 3): np.exp(-np.sum(np.abs(x - z) / np.array(widths))), "R^3"),
        (
            lambda x, z, widths=(1, 2, 3): sum(np.exp(-abs(x - z).sum() / w) for w in widths),
            "R^n",
        ),
    ],
)
def test_the_stated_dimension_is_the_default_domain(kernel, domain):
    assert prepare(kernel, Request()).where == domain


def test_a_guard_is_no_fault_in_training_mode_or_at_other_weights():
    from botorch.models.kernels import InfiniteWidthBNNKernel

    assert kp.check(InfiniteWidthBNNKernel(depth=1), "R", timeout=20).status != "refuted"
