"""`check_gram` answers at the precision in which a model runs."""

import gpytorch
import pytest
import torch

import kernproof as kp

X = 5 * torch.rand(300, 2, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("points", [X, X.double().numpy()], ids=["tensor", "array"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_the_jitter_lets_pytorch_factor_the_models_own_matrix(points, dtype):
    kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel()).to(dtype)
    kernel.base_kernel.lengthscale = 2
    jitter = kp.check_gram(kernel, points).jitter
    K = kernel(X.to(dtype)).to_dense().detach()
    torch.linalg.cholesky(K + jitter * torch.eye(len(K), dtype=dtype))
    assert jitter < 1e4 * torch.finfo(dtype).eps
    assert kernel.raw_outputscale.dtype == dtype
