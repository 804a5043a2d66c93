"""Inner products and distances between the rows of dense or sparse matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernproof.kernels.batches import Batch, Floats, dense, is_sparse
from kernproof.numeric.blocks import strips

# A dense product does some hundreds of multiplications in the time of one sparse one.
DENSE_SHARE = 1 / 256
DENSE_CELLS = 1 << 22  # of one dense slab of columns: 32 MB
# Up to this dimension, subtracting the points outright is about as fast as a matrix product.
DIRECT_DIMENSION = 16
# |x|^2 + |z|^2 - 2 x.z keeps all but 6 bits while it is at least this share of |x|^2 + |z|^2.
CANCELLATION = 1 / 64


def inner_products(X: Batch, Z: Batch | None) -> Floats:
    other = X if Z is None else Z
    if not (is_sparse(X) and is_sparse(other)):
        return np.asarray(X @ other.T)
    # A few columns, such as the commonest words, would take most of a sparse product's time.
    left, right = (np.bincount(side.indices, minlength=X.shape[1]) for side in (X, other))
    common = left * right > DENSE_SHARE * X.shape[0] * other.shape[0]
    rare, frequent = np.flatnonzero(~common), np.flatnonzero(common)
    products: Floats = (X[:, rare] @ other[:, rare].T).toarray()
    for part in strips(len(frequent), max(products.shape), DENSE_CELLS):
        slab = X[:, frequent[part]].toarray()
        products += slab @ (slab if Z is None else Z[:, frequent[part]].toarray()).T
    return products


def squared_norms(X: Batch) -> Floats:
    squares = X.multiply(X).sum(axis=1) if is_sparse(X) else np.einsum("ij,ij->i", X, X)
    return np.asarray(squares, float).ravel()


def squared_distances(X: Batch, Z: Batch | None) -> Any:
    """Accurate for close points far from the origin too, where the usual expansion cancels."""
    from scipy.spatial.distance import cdist

    other = X if Z is None else Z
    if X.shape[1] <= DIRECT_DIMENSION:
        return cdist(dense(X), dense(other), "sqeuclidean")
    with np.errstate(over="ignore", invalid="ignore"):  # such entries are computed again below
        sparse = is_sparse(X) or is_sparse(other)
        centre = None if sparse else X.mean(axis=0)
        left, right = (side if sparse or side is None else side - centre for side in (X, Z))
        sizes = np.add.outer(squared_norms(left), squared_norms(left if Z is None else right))
        distances = sizes - 2 * inner_products(left, right)
        doubtful = ~(distances > CANCELLATION * sizes)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        near = np.flatnonzero(doubtful[row])
        distances[row, near] = cdist(dense(X[[row]]), dense(other[near]), "sqeuclidean")
    return distances


def symmetrised(matrix: Floats) -> Floats:
    """For a matrix that is symmetric but for the order in which its sums were rounded."""
    return (matrix + matrix.T) / 2
