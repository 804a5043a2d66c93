"""Each operator of each front end means what the real one computes."""

import inspect

import jax  # noqa: F401
import jax.numpy as jnp  # noqa: F401
import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
import pytest
import tensorflow as tf
import torch
from jax import lax

from kernproof.code.fuzzing.calling import Convention, as_array
from kernproof.code.tracing.graphs import jaxpr, pytensor_graph, tensorflow_graph
from kernproof.code.tracing.pytorch import aten
from kernproof.code.tracing.session import UntraceableError
from tests.code.tracing import programs
from tests.libraries.frameworks import LIBRARIES, NAMESPACES, real_values, traced_values

POINTS = np.array([[0.3, 0.8, 0.55], [0.7, 0.15, 0.4]])
MATRIX = np.array([[2.0, 0.5, -1], [0.25, 1.5, 0.75], [1, -0.5, 3]])
LOGICAL = ("and", "or", "xor", "not")


def assert_faithful(framework, step, points=POINTS):
    """`step` gives an array for two vectors; each entry gets a weight of its own."""

    def kernel(x, z):
        xp, cast = NAMESPACES[framework].xp, NAMESPACES[framework].cast
        entries = xp.reshape(cast(step(x, z), "float64"), (-1,))
        return sum(entries[k] * (k + 1.5) for k in range(size))

    batch = Convention("matrix", "vectors", LIBRARIES[framework]).argument(points)
    size = as_array(step(batch[0], batch[1])).size
    expected = real_values(framework, kernel, points)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(traced_values(framework, kernel, points), expected, rtol=1e-9)


def applied(function, arity, ours):
    """At arguments in its domain, on both sides of 0 where it has them."""

    def step(x, z):
        if ours in LOGICAL:
            return function(*(x > 0.5, z > 0.5)[:arity])
        if ours == "where":
            return function(x > z, x, -z)
        if ours in ("log", "sqrt", "rsqrt", "log2", "log10", "^", "besselj", "besseli", "acosh"):
            return function(*(x + z + 1, z)[:arity])
        return function(*(x - 0.9 * z, z - 0.5)[:arity])

    return step


def arity_of(ours):
    binary = "+ - * / ^ < <= > >= == != min max and or xor atan2 fmod remainder floor_divide"
    return 1 + (ours in f"{binary} hypot logaddexp besselj besseli".split())


@pytest.mark.parametrize("name", sorted(jaxpr.ENTRYWISE.keys() - {"add_any"}))
def test_an_entrywise_primitive_of_jax(name):
    function = getattr(lax, f"bitwise_{name}" if name in LOGICAL else name)
    assert_faithful("jax", applied(function, arity_of(ours := jaxpr.ENTRYWISE[name]), ours))


@pytest.mark.parametrize("name", sorted(tensorflow_graph.ENTRYWISE))
def test_an_entrywise_operation_of_tensorflow(name):
    def function(*tensors):
        if name == "BiasAdd":
            return tf.nn.bias_add(tensors[0][None], tensors[1])
        raw = getattr(tf.raw_ops, name)
        return raw(**dict(zip(inspect.signature(raw).parameters, tensors, strict=False)))

    ours = tensorflow_graph.ENTRYWISE[name]
    assert_faithful("tensorflow", applied(function, arity_of(ours), ours))


@pytest.mark.parametrize("name", sorted(n for n in pytensor_graph.ENTRYWISE if hasattr(ps, n)))
def test_an_entrywise_operation_of_pytensor(name):
    scalars = [*vars(ps.basic).values(), *vars(ps.math).values()]
    function = pt.elemwise.Elemwise(
        next(each for each in scalars if type(each) is getattr(ps, name))
    )
    ours = pytensor_graph.ENTRYWISE[name]
    assert_faithful("pytensor", applied(function, arity_of(ours), ours))


@pytest.mark.parametrize(("name", "ours"), sorted(aten.OUR_NAMES.items()))
def test_an_entrywise_operator_of_pytorch(name, ours):
    assert_faithful("torch", applied(getattr(torch, name), arity_of(ours), ours))


F = torch.nn.functional
STEPS = {
    "torch": """
        F.softplus(x - z, 2) ; F.gelu(x - z) ; F.gelu(x - z, approximate='tanh') ; F.elu(x - z)
        F.silu(x - z) ; F.leaky_relu(x - z, 0.25) ; F.hardtanh(3 * (x - z), -0.5, 1)
        F.relu(x - z) ; torch.sinc(x - z) ; torch.deg2rad(x) + torch.rad2deg(z)
        torch.lerp(x, z, 0.25) ; torch.addcmul(x, z, x, value=2) ; torch.addcdiv(x, z, x, value=2)
        torch.rsub(x, z, alpha=3) ; torch.add(x, z, alpha=3)
        torch.div(x, z, rounding_mode='floor') ; x**z ; x.clamp(0.35, 0.6)
        x.masked_fill(x > z, 2) ; torch.i0(x) ; torch.special.i1(x) ; torch.special.bessel_j0(x)
        torch.special.bessel_j1(x) ; torch.special.modified_bessel_k0(x) ; x.cumsum(0)
        x.cumprod(0) ; torch.special.modified_bessel_k1(x) ; (x * z).logsumexp(0)
        (x * z).softmax(0) ; x.mean() ; torch.linalg.vector_norm(x - 2 * z, 3)
        torch.cdist(x[None], 2 * z[None], p=1) ; x.dot(z) ; torch.dist(x, 2 * z)
        torch.outer(x, z).trace() ; torch.outer(x, z) @ x ; x.flip(0) * z
        torch.addmm(x, torch.outer(x, z), torch.outer(z, x), alpha=2, beta=3) ; x.repeat(2)
        torch.outer(x, z).tril() ; torch.diag_embed(x) @ z ; F.pad(x, (1, 2)) ; x[[2, 0]] * z[1:]
        torch.bmm(torch.outer(x, z)[None], torch.outer(z, z)[None])
        x.gather(0, (z > 0.5).long())
    """,
    "jax": """
        jnp.cumsum(x * z) ; lax.cumprod(x + z, reverse=True) ; lax.cummax(x - z)
        lax.cummin(x - z) ; jnp.outer(x, z).T[::-1, 1:] ; jnp.split(x * z, [1])[1]
        jnp.stack([x, z], 1) ; jnp.tile(x, 2) ; lax.reshape(jnp.outer(x, z), (9,), (1, 0))
        jnp.pad(x, (1, 2), constant_values=z[0])
        lax.select_n((x > 0.35).astype(int) + (x > 0.6), x, z, -x) ; lax.clamp(0.35, x, 0.6)
        x**-2 ; jnp.einsum('ij,ik->ikj', jnp.outer(x, z), jnp.outer(z, x)) ; x.at[1].set(z[0])
        jnp.sort(x * z) ; x.at[jnp.array([0, 0, 2])].add(z) ; x[jnp.array([2, 0])]
        jnp.diag(x) @ z ; jnp.arange(3) * x
        jnp.asarray(MATRIX)[(x > 0.5).astype(int), (z > 0.5).astype(int)]
        x[(z[0] > 0.5).astype(int)] ; jnp.asarray(MATRIX)[(x > 0.5).astype(int)]
        jnp.linalg.solve(MATRIX, x - z) ; jax.nn.softplus(x - z)
        jax.scipy.linalg.solve_triangular(MATRIX, x - z, lower=True) ; jax.nn.gelu(x - z)
        jax.scipy.linalg.solve_triangular(MATRIX, x - z, trans=1, unit_diagonal=True)
        lax.linalg.triangular_solve(jnp.outer(x, z) + MATRIX, jnp.outer(z, x))
        lax.cond(x[0] > z[1], jnp.sin, jnp.cos, x)
        lax.scan(lambda c, t: (c * t, c + t), z[0], x, reverse=True)[1]
        lax.fori_loop(0, 3, lambda i, t: t * z + i, x)
        jax.grad(lambda t: jnp.tanh(t @ z) * t[0])(x)
        lax.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, s[1] * z), (0, x))[1]
        jax.hessian(lambda t: jnp.exp(-jnp.sum((t - z) ** 2)))(x) ; jax.checkpoint(jnp.sin)(x * z)
        jnp.tanh(jnp.tanh(x @ WIDE + 0.5) @ WIDE.T) * z
    """,
    "tensorflow": """
        tf.cumsum(x * z) ; tf.math.cumprod(x + z) ; tf.reduce_mean(x * z) ; tf.add_n([x, z, x])
        tf.math.squared_difference(x, z) ; tf.nn.relu(x - z) ; tf.nn.leaky_relu(x - z, 0.25)
        tf.nn.elu(x - z) ; tf.transpose(x[:, None] * z)[::-1, 1:] ; tf.split(x * z, [1, 2])[1]
        tf.unstack(x)[2] * z ; tf.stack([x, z], 1) ; tf.tile(x, [2]) ; tf.pad(x, [[1, 2]])
        tf.fill([2], x[0]) ; tf.sort(x * z) ; tf.linalg.diag(x) @ z[:, None]
        tf.linalg.diag_part(x[:, None] * z) ; tf.reverse(x, [0])
        tf.linalg.band_part(x[:, None] * z, 1, 0) ; tf.linalg.set_diag(x[:, None] * z, x)
        tf.gather(x, [2, 0]) ; tf.matmul(x[:, None] * z, z[:, None] + x, transpose_a=True)
        tf.tensordot(x, z, 0)
        tf.matmul((x[:, None] * z)[None], (z[:, None] + x)[None], adjoint_b=True)
        tf.einsum('i,j->ji', x, z) ; tf.gather(MATRIX, tf.cast(x > 0.5, tf.int32), axis=1)
        tf.broadcast_to(x, [2, 3]) * tf.ones_like(z)
        tf.gather(x[:, None] * z, tf.cast(z > 0.5, tf.int32), axis=1, batch_dims=1)
        tf.gather_nd(MATRIX, tf.cast(tf.stack([x, z], 1) > 0.5, tf.int32))
        tf.function(tf.sin)(x * z)
        tf.linalg.triangular_solve(MATRIX, (x - z)[:, None], adjoint=True)
        tf.debugging.check_numerics(x, '') ; tf.cond(x[0] > z[1], lambda: x, lambda: -z)
        tf.tanh(tf.tanh(x[None] @ WIDE + 0.5) @ WIDE.T) * z
    """,
    "pytensor": """
        pt.outer(x, z).T[::-1, 1:] ; pt.stack([x, z], 1) ; pt.concatenate([x, z[1:]])
        pt.alloc(x[0], 2) ; pt.clip(x, 0.35, 0.6) ; pt.dot(MATRIX, x - z) ; pt.dot(x, z)
        pt.outer(x, z) @ MATRIX ; pt.mean(x * z) ; pt.diag(pt.outer(x, z)) ; pt.diag(x) @ z
        pt.set_subtensor(x[1], z[0]) ; x[[2, 0]] ; pt.prod(x + z)
        pt.as_tensor(MATRIX)[(x > 0.5).astype('int64'), (z > 0.5).astype('int64')]
        pt.ones_like(x) * z ; pt.max(pt.outer(x, z), 0) ; pt.stack([x[0], z[1]]) ; pt.eye(3) @ x
        pt.einsum('i,j->ji', x, z)
    """,
}
WIDE = np.random.default_rng(0).normal(size=(3, 40)) / 3


@pytest.mark.parametrize(
    ("framework", "text"),
    [
        (framework, text.strip())
        for framework, lines in STEPS.items()
        for line in lines.strip().splitlines()
        for text in line.split(" ; ")
    ],
)
def test_another_operator(framework, text):
    assert_faithful(framework, eval(f"lambda x, z: {text}"))


@pytest.mark.parametrize(
    ("framework", "step", "name"),
    [
        ("torch", lambda x, z: torch.digamma(x + z), "aten::digamma"),
        ("jax", lambda x, z: lax.digamma(x + z), "primitive digamma"),
        ("tensorflow", lambda x, z: tf.math.digamma(x + z), "operation Digamma"),
        ("tensorflow", lambda x, z: x + tf.random.normal([3], dtype="float64"), "is random"),
        ("pytensor", lambda x, z: pt.psi(x + z), "operation Psi"),
    ],
)
def test_an_unknown_operator_ends_the_trace_by_name(framework, step, name):
    with pytest.raises(UntraceableError, match=name):
        assert_faithful(framework, step)


@pytest.mark.parametrize(
    ("framework", "count"), [("torch", 150), ("jax", 60), ("tensorflow", 300), ("pytensor", 50)]
)
def test_the_trace_of_a_random_program_is_its_code(framework, count):
    compared = 0
    for seed in range(count):
        program = programs.random_program(seed)
        kernel, points = program.kernel(NAMESPACES[framework]), programs.points(seed, 4)
        try:
            expected = real_values(framework, kernel, points)
            traced = traced_values(framework, kernel, points)
        except Exception:  # the library has no such operation for these types, or it is refused
            continue
        np.testing.assert_allclose(traced, expected, rtol=1e-6, atol=1e-6, err_msg=program.source)
        compared += 1
    assert compared >= 25
