"""The formula of each kernel of GPyTorch, whose code centres every batch and so cannot be traced.

A formula is used for that very class alone, and is then compared with the code.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping
from functools import partial, reduce
from itertools import combinations
from operator import add, mul
from typing import Any

from kernproof.code.libraries.gpytorch_subclasses import trace_forward
from kernproof.code.tracing.array import DIMENSION, Traced, as_traced, operation
from kernproof.code.tracing.clone import has_hooks
from kernproof.code.tracing.constants import SINGLE
from kernproof.code.tracing.distances import cdist
from kernproof.code.tracing.functions import NUMPY, norm, total
from kernproof.code.tracing.session import UntraceableError, current
from kernproof.code.tracing.stand_ins import fixed
from kernproof.code.tracing.ufuncs import exp, sqrt

sin, cos = NUMPY["sin"], NUMPY["cos"]


_ON_MATRICES = ("ScaleKernel", "AdditiveKernel", "ProductKernel")


def is_own(kernel: Any) -> bool:
    """Whether its class is the library's, and no subclass."""
    return getattr(sys.modules["gpytorch.kernels"], type(kernel).__name__, None) is type(kernel)


class Reader:
    """Takes two points, or two batches where some part is the user's own."""

    def __init__(self, root: Any, values: Mapping[str, Any]) -> None:
        self._symbols = {id(root.get_parameter(key)): value for key, value in values.items()}

    def value(self, kernel: Any, name: str) -> Traced:
        """A parameter as a number or a flat vector, of symbols if it ranges."""
        raw = getattr(kernel, f"raw_{name}", getattr(kernel, name))
        if id(raw) in self._symbols:
            return as_traced(self._symbols[id(raw)])
        held = getattr(kernel, name).detach().numpy().ravel().squeeze()
        short = held.round(2)  # 1, set in single precision, comes back as 0.9999999995
        return as_traced(fixed(short if (abs(short - held) <= SINGLE * abs(held)).all() else held))

    def called(self, kernel: Any, x: Traced, z: Traced) -> Any:
        if not type(kernel).__call__.__module__.startswith("gpytorch."):
            raise UntraceableError(f"{type(kernel).__name__} has a __call__ of its own")
        if kernel.active_dims is not None:
            if DIMENSION in current().sizes.values():
                raise UntraceableError("it picks entries: give a fixed dimension, such as R^3")
            x, z = (point[..., kernel.active_dims.tolist()] for point in (x, z))
        return self.forward(kernel, x, z)

    def forward(self, kernel: Any, x: Traced, z: Traced) -> Any:
        kind = type(kernel)
        patched = any(callable(getattr(kind, name, None)) for name in vars(kernel))
        if patched or has_hooks(kernel):
            raise UntraceableError(f"this {kind.__name__} has methods or hooks of its own")
        if not is_own(kernel) and x.ndim == 2:
            return trace_forward(kernel, self._symbols, self.called, x, z)
        if not is_own(kernel) or kind.__name__ not in _FORMULAS:
            raise UntraceableError(f"no formula is known for {kind.__name__}")
        formula = partial(_FORMULAS[kind.__name__], self, kernel)
        if x.ndim == 2 and kind.__name__ not in _ON_MATRICES:
            return cdist(x, z, formula)
        return formula(x, z)

    def distance(self, kernel: Any, x: Traced, z: Traced) -> Any:
        return norm((x - z) / self.value(kernel, "lengthscale"))


def _matern(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    t = sqrt(2 * kernel.nu) * read.distance(kernel, x, z)
    return {0.5: 1, 1.5: 1 + t, 2.5: 1 + t + t**2 / 3}[kernel.nu] * exp(-t)


def _rational_quadratic(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    alpha = read.value(kernel, "alpha")
    return (1 + read.distance(kernel, x, z) ** 2 / (2 * alpha)) ** -alpha


def _periodic(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    waves = sin(math.pi * (x - z) / read.value(kernel, "period_length")) ** 2
    return exp(-2 * total(waves / read.value(kernel, "lengthscale")))


def _piecewise_polynomial(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    r, j = read.distance(kernel, x, z), x.shape[0] // 2 + kernel.q + 1
    polynomial = sys.modules[type(kernel).__module__]._get_cov(r, j, kernel.q)
    return operation("max", 0, 1 - r) ** (j + kernel.q) * polynomial


def _spectral_mixture(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    weights, means, scales = (
        read.value(kernel, f"mixture_{name}").reshape(kernel.num_mixtures, -1)
        for name in ("weights", "means", "scales")
    )
    waves = exp(-2 * math.pi**2 * (scales * (x - z)) ** 2) * cos(2 * math.pi * means * (x - z))
    return total(weights * waves, 0).prod()


def _fourier_features(frequencies: Any, gap: Traced) -> Any:
    return cos(gap @ frequencies).mean()


def _spectral_delta(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    gap = 2 * math.pi * (x - z) / read.value(kernel, "lengthscale")
    return _fourier_features(read.value(kernel, "Z").reshape(-1, len(x)).T, gap)


def _random_features(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    frequencies = read.value(kernel, "randn_weights").reshape(len(x), -1)
    return _fourier_features(frequencies, (x - z) / read.value(kernel, "lengthscale"))


def _arc(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    if getattr(kernel.delta_func, "__func__", None) is not type(kernel).default_delta_func:
        raise UntraceableError("it has a delta_func of its own")
    radius, angle, scale = (read.value(kernel, name) for name in ("radius", "angle", "lengthscale"))
    images = (
        NUMPY["concatenate"](
            [radius * wave(math.pi * angle * point / scale) for wave in (sin, cos)]
        )
        for point in (x, z)
    )
    return read.called(kernel.base_kernel, *images)


def _cylindrical(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    alpha, beta = read.value(kernel, "alpha"), read.value(kernel, "beta")
    radii = [norm(NUMPY["where"](point == 0, kernel.eps, point)) for point in (x, z)]
    cosine = (x / radii[0]) @ (z / radii[1])
    weights = read.value(kernel, "angular_weights").reshape(-1)
    angular = reduce(add, (weight * cosine**p if p else weight for p, weight in enumerate(weights)))
    warped = ((1 - (1 - r**alpha + kernel.eps) ** beta).reshape(1) for r in radii)
    return read.called(kernel.radial_base_kernel, *warped) * angular


def _each_dimension(read: Reader, kernel: Any, x: Traced, z: Traced) -> list[Any]:
    base = kernel.base_kernel
    if any(getattr(part, "ard_num_dims", None) not in (None, 1) for part in base.modules()):
        raise UntraceableError("its base kernel has a length scale for each dimension")
    return [read.called(base, x[k : k + 1], z[k : k + 1]) for k in range(len(x))]


def _newton_girard(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    parts = _each_dimension(read, kernel, x, z)
    return sum(
        scale * sum(reduce(mul, chosen) for chosen in combinations(parts, degree))
        for degree, scale in enumerate(read.value(kernel, "outputscale").reshape(-1), 1)
    )


def _symmetrized_kl(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    half = x.shape[0] // 2
    u, v = (1e-8 + exp(point[half:]) for point in (x, z))
    squares = (x[:half] - z[:half]) ** 2
    divergence = total((u + squares) / v + (v + squares) / u - 2) / 2
    return exp(-divergence / read.value(kernel, "lengthscale"))


def _hamming(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    alpha, letters = read.value(kernel, "alpha"), x.shape[0] // kernel.vocab_size
    differences = operation("max", 0, letters - x @ z)
    return ((1 + alpha) / (alpha + differences)) ** read.value(kernel, "beta")


def _index(read: Reader, kernel: Any, x: Traced, z: Traced) -> Any:
    variances = read.value(kernel, "var").reshape(-1)
    factor = read.value(kernel, "covar_factor").reshape(len(variances), -1)
    left, right = (point[0] == [*range(len(variances))] for point in (x, z))
    return (left @ factor) @ (right @ factor) + total(variances * left * right)


_FORMULAS: dict[str, Callable[[Reader, Any, Traced, Traced], Any]] = {
    "RBFKernel": lambda read, k, x, z: exp(-(read.distance(k, x, z) ** 2) / 2),
    "MaternKernel": _matern,
    "RQKernel": _rational_quadratic,
    "PeriodicKernel": _periodic,
    "CosineKernel": lambda read, k, x, z: cos(
        math.pi * norm(x - z) / read.value(k, "period_length")
    ),
    "LinearKernel": lambda read, k, x, z: total(read.value(k, "variance") * x * z),
    "PolynomialKernel": lambda read, k, x, z: (x @ z + read.value(k, "offset")) ** k.power,
    "ConstantKernel": lambda read, k, x, z: read.value(k, "constant"),
    "PiecewisePolynomialKernel": _piecewise_polynomial,
    "SpectralMixtureKernel": _spectral_mixture,
    "SpectralDeltaKernel": _spectral_delta,
    "RFFKernel": _random_features,
    "ArcKernel": _arc,
    "IndexKernel": _index,
    "HammingIMQKernel": _hamming,
    "CylindricalKernel": _cylindrical,
    "GaussianSymmetrizedKLKernel": _symmetrized_kl,
    "ScaleKernel": lambda read, k, x, z: (
        read.value(k, "outputscale") * read.forward(k.base_kernel, x, z)
    ),
    "AdditiveKernel": lambda read, k, x, z: reduce(add, (read.called(p, x, z) for p in k.kernels)),
    "ProductKernel": lambda read, k, x, z: reduce(mul, (read.called(p, x, z) for p in k.kernels)),
    "AdditiveStructureKernel": lambda *args: reduce(add, _each_dimension(*args)),
    "ProductStructureKernel": lambda *args: reduce(mul, _each_dimension(*args)),
    "NewtonGirardAdditiveKernel": _newton_girard,
}
