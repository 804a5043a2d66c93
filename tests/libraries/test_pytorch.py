"""GPyTorch, PyTorch, JAX and tinygp, as installed."""

import gpytorch
import networkx
import numpy as np
import pytest
import torch

import kernproof as kp
from kernproof.testing import assert_valid_kernel, fuzz


@pytest.fixture
def kernels():
    return gpytorch.kernels


def test_gpytorch_ranges_over_its_constraints_and_is_left_as_it_was(kernels):
    from gpytorch.constraints import Interval

    base = kernels.RBFKernel(active_dims=[1], lengthscale_constraint=Interval(0.1, 2))
    kernel = kernels.ScaleKernel(base) + kernels.LinearKernel()
    before = {name: value.clone() for name, value in kernel.state_dict().items()}
    verdict = kp.check(kernel, "R^2", timeout=60)
    assert verdict.status == "proved"
    assert "0.1 < lengthscale < 2" in verdict.claim.assumptions.texts
    assert kernel.training
    assert all(value.equal(before[name]) for name, value in kernel.state_dict().items())


def test_a_subclass_or_a_patched_kernel_is_not_taken_for_its_parent(kernels):
    class RBFKernel(kernels.RBFKernel):
        def forward(self, x1, x2, **options):
            return 1 - super().forward(x1, x2, **options)

    patched = kernels.RBFKernel()
    patched.covar_dist = lambda *args, **options: -kernels.RBFKernel().covar_dist(*args, **options)
    for kernel in (kernels.ScaleKernel(RBFKernel()), patched):
        verdict = kp.check(kernel, "R", timeout=60)
        assert verdict.status == "refuted"


def test_a_subclass_is_traced_over_its_own_parameters(kernels):
    from gpytorch.constraints import Interval

    class Powered(kernels.Kernel):
        has_lengthscale = True

        def __init__(self, highest):
            super().__init__()
            self.inner = kernels.LinearKernel()
            self.register_parameter("raw_power", torch.nn.Parameter(torch.tensor(-2.0)))
            self.register_constraint("raw_power", Interval(1, highest))

        def forward(self, x1, x2, **options):
            power = self.raw_power_constraint.transform(self.raw_power)
            r = self.covar_dist(x1.div(self.lengthscale), x2.div(self.lengthscale), **options)
            return r.pow(power).neg_().exp_() + self.inner(x1, x2, **options).to_dense()

    kernel = kernels.ScaleKernel(Powered(2)) + kernels.RBFKernel(active_dims=[0])
    verdict = kp.check(kernel, "R^2", timeout=60)
    assert verdict.status == "proved"
    assert "^power" in verdict.claim.text
    assert kp.check(Powered(3), "R^2", timeout=60).witness.parameters["power"] > 2


def test_a_subclass_that_learns_from_its_first_batch_is_not_proved(kernels):

    class Lazy(kernels.Kernel):
        def __init__(self):
            super().__init__()
            self.register_buffer("scale", torch.tensor(0.0))

        def forward(self, x1, x2, **options):
            if self.scale == 0:
                self.scale.fill_(x1.abs().max())
            return self.scale * x1 @ x2.mT

    verdict = assert_valid_kernel(kernels.ScaleKernel(Lazy()), "R", effort=0.05)
    assert verdict.status == "undecided"
    assert "not traced" in verdict.evidence["reason"]


def test_hamming_is_proved_on_the_simplex_that_holds_its_letters(kernels):
    assert kp.check(kernels.HammingIMQKernel(3), "simplex^3", timeout=60).status == "proved"


def test_gpytorchs_cosine_fails_in_the_plane(kernels):
    kernel = kernels.CosineKernel()
    with pytest.raises(AssertionError):
        exec(kp.check(kernel, "R^2", timeout=60).evidence["reproduce"], {"kernel": kernel})


def test_functions_on_tensors():
    weights = torch.tensor([[1.0, 0.3], [0.2, 2.0]])

    def single(X, Z):
        return torch.exp(-torch.cdist(X @ weights, Z @ weights))

    assert fuzz(single, "R^2", effort=0.3).status == "undecided"
    assert kp.check(single, "R^2", timeout=60).status == "proved"
    assert fuzz(lambda x, z: torch.tanh(torch.dot(x, z)), "R^2").status == "refuted"


def test_a_torch_module_is_traced_with_its_hooks():

    class Gaussian(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.log_scale = torch.nn.Parameter(torch.zeros(2))

        def forward(self, X, Z):
            X, Z = X.float() / self.log_scale.exp(), Z.float() / self.log_scale.exp()
            squares = X.pow(2).sum(1).view(-1, 1) + Z.pow(2).sum(1).view(1, -1)
            return torch.exp(2 * X @ Z.transpose(0, 1) - squares)

    module = Gaussian()
    verdict = kp.check(module, "R^2", timeout=60)
    assert verdict.status == "proved"
    assert "log_scale = [0.0, 0.0]" in verdict.notes[0]
    module.register_forward_hook(lambda _, __, matrix: matrix + 2)
    assert kp.check(module, "R^2", timeout=60).claim.text.endswith("+ 2")


def test_graphs_are_written_out():
    graphs = [networkx.path_graph(size) for size in range(1, 6)]

    def similar(g, h):
        return float(abs(len(g) - len(h)) <= 1)

    verdict = fuzz(similar, points=graphs)
    assert "Graph({0: {1: {}}, 1: {0: {}}})" in verdict.witness.detail
    with pytest.raises(AssertionError):
        exec(verdict.evidence["reproduce"], {"kernel": similar})


def test_trying_tensors_on_numpy_code_gives_no_warning(recwarn):
    with pytest.raises(kp.InputError, match="cannot be called"):
        kp.check(lambda x, z: np.exp(x - z), "R^2")
    assert not [each for each in recwarn if "__array_wrap__" in str(each.message)]
